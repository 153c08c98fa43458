//! Finds pairwise interactions. Every pair is screened on a coarse grid, and the best get grids as
//! fine as their evidence supports.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::variable::VariableKind;
use super::{MIN_EVIDENCE, MIN_FAMILY_EVIDENCE, Role, TermSelection};
use crate::error::Result;
use crate::features::{Basis, Cross, Factor};
use crate::solver::backfit::{Grid, Side, Term};

/// The limit on crosses after each round. Each round screens the pairs on the current residuals.
const ROUNDS: [usize; 3] = [8, 24, 64];
/// Only this many variables are paired: the ones with the largest main effects.
const MAX_VARIABLES: usize = 24;
/// Slots per side of a coarse grid, for a number and for a category.
const COARSE_KNOTS: usize = 6;
const COARSE_LEVELS: usize = 11;
const MAX_SLOTS: usize = 32;
/// (minimum log evidence per output, cells of the grid).
const GRIDS: [(f64, usize); 3] = [(60.0, 200), (20.0, 81), (f64::MIN, 36)];
/// The most cells of a user-requested cross that is backfitted. A larger one is left to SymSGD.
const MAX_ASKED_CELLS: usize = 400;

struct CrossCandidate {
    variables: [usize; 2],
    evidence: f64,
    ridge: Option<f64>,
}

/// A cache of grid sides, keyed by variable and slot count.
type Sides = BTreeMap<(usize, usize), (Factor, Arc<Side>)>;

/// The log evidence that the next cross needs: a multiple-testing bar that falls with each find.
fn min_evidence(pairs: usize, found: usize) -> f64 {
    (MIN_FAMILY_EVIDENCE + libm::log(pairs as f64 / (1 + found) as f64)).max(MIN_EVIDENCE)
}

/// For each side of a grid, its variable and its number of slots.
type GridSides = [(usize, usize); 2];

impl TermSelection<'_> {
    /// Fits the `asked` crosses that are small enough, removing them from the list, then seeks
    /// more.
    pub(super) async fn fit_crosses(&mut self, asked: &mut Vec<Cross>) -> Result<()> {
        let mut sides = Sides::new();
        let mut candidates = self.pairs();
        let pairs = candidates.len();
        let mut wanted = Vec::new();
        asked.retain(|cross| {
            let [Some(a), Some(b)] = cross.0.each_ref().map(|factor| self.variable_of(factor))
            else {
                return true;
            };
            candidates.retain(|candidate| candidate.variables != [a.min(b), a.max(b)]);
            let slots = cross.0.each_ref().map(|factor| factor.basis.size());
            let fits = cross.features() <= MAX_ASKED_CELLS
                && slots.iter().all(|&slots| slots <= MAX_SLOTS);
            wanted.extend(fits.then_some(([(a, slots[0]), (b, slots[1])], None)));
            !fits
        });
        for (factors, term) in self.judged(&wanted, &mut sides, true).await? {
            self.terms.add(Role::Cross(factors), term);
        }
        self.cycles(usize::from(!wanted.is_empty())).await?;

        let mut found = 0;
        for most in ROUNDS {
            self.measure();
            let dispersion = self.terms.fit.dispersion;
            self.scan(&mut candidates, &mut sides).await?;
            let promising = (found..most)
                .zip(&candidates)
                .take_while(|(found, it)| it.evidence >= min_evidence(pairs, *found));
            let best: Vec<_> = promising.map(|(_, it)| (self.fine_grid(it), it.ridge)).collect();
            let before = found;
            let mut untaken = Vec::new();
            let tried: Vec<_> = candidates.drain(..best.len()).collect();
            for ((factors, term), candidate) in
                self.judged(&best, &mut sides, true).await?.into_iter().zip(tried)
            {
                self.terms.add(Role::Cross(factors), term);
                let number = self.terms.roles.len() - 1;
                // Test again: the crosses fitted since screening may explain the same signal.
                self.terms.fit.visit(number, Some(min_evidence(pairs, found)), self.work)?;
                if self.terms.fit.terms[number].is_kept() {
                    found += 1;
                } else {
                    self.terms.roles.pop();
                    self.terms.fit.terms.pop();
                    untaken.push(candidate);
                }
                self.work.pause().await?;
            }
            if found == before {
                break;
            }
            self.cycles(1).await?;
            self.judge_all().await?;
            if most == ROUNDS[ROUNDS.len() - 1] {
                break;
            }
            self.cycles(1).await?;
            // A pair without evidence is dropped, unless the residual noise has fallen.
            let is_quieter = self.terms.fit.dispersion < 0.8 * dispersion;
            candidates.retain(|candidate| is_quieter || candidate.evidence > MIN_EVIDENCE);
            candidates.append(&mut untaken);
        }
        Ok(())
    }

    fn variable_of(&self, factor: &Factor) -> Option<usize> {
        let part = match factor.basis {
            Basis::Hats(_) => VariableKind::Number,
            Basis::Levels(_) => VariableKind::Category,
            Basis::Hour => VariableKind::Hour,
            Basis::Weekday => VariableKind::Weekday,
            Basis::Month => VariableKind::Season,
        };
        let variables = &self.terms.variables;
        variables
            .iter()
            .position(|it| it.input == factor.input && it.part == part && it.max_slots() > 1)
    }

    fn pairs(&self) -> Vec<CrossCandidate> {
        let strengths = self.terms.strengths();
        let mut chosen: Vec<usize> = (0..strengths.len()).collect();
        chosen.retain(|&at| self.terms.variables[at].max_slots() > 1 && !self.monotone[at]);
        chosen.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
        chosen.truncate(MAX_VARIABLES);
        chosen.sort_unstable();
        let with_later = |(at, &a): (usize, &usize)| {
            chosen[at + 1..].iter().map(move |&b| CrossCandidate {
                variables: [a, b],
                evidence: 0.0,
                ridge: None,
            })
        };
        chosen.iter().enumerate().flat_map(with_later).collect()
    }

    /// Scores the candidates on coarse grids, and sorts them by descending evidence.
    async fn scan(&mut self, candidates: &mut [CrossCandidate], sides: &mut Sides) -> Result<()> {
        let coarse = |at: usize| (at, self.coarse_slots(at));
        let grids: Vec<_> =
            candidates.iter().map(|it| (it.variables.map(coarse), it.ridge)).collect();
        for (candidate, (_, term)) in
            candidates.iter_mut().zip(self.judged(&grids, sides, false).await?)
        {
            candidate.evidence = term.evidence;
            candidate.ridge = term.ridge;
        }
        candidates.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        Ok(())
    }

    fn coarse_slots(&self, variable: usize) -> usize {
        let variable = &self.terms.variables[variable];
        variable.max_slots().min(if variable.part == VariableKind::Number {
            COARSE_KNOTS
        } else {
            COARSE_LEVELS
        })
    }

    /// Each side's variable and slot count. Cells that one side cannot use go to the other.
    fn fine_grid(&self, candidate: &CrossCandidate) -> [(usize, usize); 2] {
        let evidence = candidate.evidence / self.terms.outputs() as f64;
        let cells = GRIDS.iter().find(|&&(least, _)| evidence >= least).map_or(0, |grid| grid.1);
        let most =
            candidate.variables.map(|at| self.terms.variables[at].max_slots().min(MAX_SLOTS));
        [0, 1].map(|side| {
            let variable = candidate.variables[side];
            let slots = cells / most[1 - side].min(cells.isqrt());
            (variable, slots.min(most[side]).max(self.coarse_slots(variable)))
        })
    }

    /// A term for each grid, with its evidence. The search for its ridge starts at the given value.
    async fn judged(
        &self,
        grids: &[(GridSides, Option<f64>)],
        sides: &mut Sides,
        to_fit: bool,
    ) -> Result<Vec<([Factor; 2], Term)>> {
        let mut lacking: Vec<_> =
            grids.iter().flat_map(|grid| grid.0).filter(|key| !sides.contains_key(key)).collect();
        lacking.sort_unstable();
        lacking.dedup();
        let mut made: Vec<_> = lacking.iter().map(|_| None).collect();
        let terms = &*self.terms;
        self.work.each(&mut made, |at, made| {
            let (variable, slots) = lacking[at];
            *made = Some(terms.variables[variable].side(slots, &terms.weights));
        });
        for (key, side) in lacking.into_iter().zip(made.into_iter().flatten()) {
            sides.insert(key, side?);
        }
        let mut all = Vec::new();
        for &(keys, ridge) in grids {
            let [(a, first), (b, second)] = keys.map(|key| sides[&key].clone());
            let mut term =
                Term::new(Arc::new(Grid { first, second: Some(second) }), terms.outputs())?;
            term.ridge = ridge;
            all.push(([a, b], term));
        }
        terms
            .fit
            .judge_all(all.iter_mut().map(|(_, term)| term).collect(), to_fit, self.work)
            .await?;
        Ok(all)
    }
}
