//! Backfitting: a sum of small terms, fitted one after another, each by a Newton step under its own prior.
//!
//! The objective is Σ weight·loss + Σ over terms of ½·ridge·‖θ‖². To *judge* a term is to measure
//! its Hessian and choose its ridge by the evidence. To *visit* it is to take a Newton step with
//! that Hessian, which costs only two light sweeps of the rows.

mod evidence;
mod grid;
mod rows;
mod shapes;

use std::sync::Arc;

pub use grid::{Axis, Grid, Side};
pub use shapes::{Levels, Lines, TermShape};

use crate::constants::MIN_LOGISTIC_DISPERSION;
use crate::error::Result;
use crate::memory;
use crate::objective::Link;
use crate::objective::kernel::{add_dense, precise_dot};
use crate::objective::{Criterion, Examples, Loss, spread_of};
use crate::random::Random;
use crate::work::Work;
use evidence::{Posterior, Solution, System, add_scaled, dot};
use rows::{ScoreShard, Totals};

/// With a non-identity link, caps on a weight's change in one visit and on the prior's variance.
/// Without them, the scores of a separable class would grow without bound.
const MAX_LOGIT_STEP: f64 = 3.0;
const MAX_LOGIT_VARIANCE: f64 = 100.0;
/// A term with less log evidence than this, and a weight over that, may be separating the classes.
const CLEAR_EVIDENCE: f64 = 20.0;
const SATURATING_LOGIT: f64 = 2.5;
/// Changes under this share of the objective are lost in float32's rounding.
const ROUNDING: f64 = 1e-6;
const MAX_HALVINGS: usize = 5;
/// A term with more coefficients has its variances estimated from `PROBES` random probes.
const MAX_EXACT_COEFFICIENTS: usize = 130;
const PROBES: usize = 32;

pub struct Term {
    pub shape: Arc<dyn TermShape>,
    /// Each coefficient's ridge, as a multiple of the term's.
    pub precisions: Vec<f64>,
    /// All of one output's coefficients, then the next output's.
    coefficients: Vec<f64>,
    /// Where the next search for the best ridge starts.
    pub ridge: Option<f64>,
    /// The log evidence when the term was last judged.
    pub evidence: f64,
    /// `None` while the term is left out.
    solution: Option<Solution>,
    /// The step length, as a multiple of the Newton step, that the last line search found best.
    step: f64,
}

impl Term {
    pub fn new(shape: Arc<dyn TermShape>, outputs: usize) -> Result<Self> {
        Ok(Self {
            precisions: memory::filled(1.0, shape.coefficients())?,
            coefficients: memory::zeroed(shape.coefficients() * outputs)?,
            shape,
            ridge: None,
            evidence: 0.0,
            solution: None,
            step: 1.0,
        })
    }

    pub fn is_kept(&self) -> bool {
        self.solution.is_some()
    }

    /// Drops the term: its next visit sets its coefficients to zero.
    pub fn leave_out(&mut self) {
        self.solution = None;
    }

    pub fn coefficients(&self, output: usize) -> &[f64] {
        &self.coefficients[output * self.precisions.len()..][..self.precisions.len()]
    }

    pub fn weights(&self, output: usize) -> Vec<f64> {
        self.shape.weights(self.coefficients(output))
    }

    /// Each weight's posterior variance with the other terms held fixed, divided by the dispersion.
    pub fn variances(&self, output: usize) -> Vec<f64> {
        let size = self.precisions.len();
        let mut variances = self.shape.weights(&vec![0.0; size]);
        let Some(factor) = self.solution.as_ref().map(|it| &it.factors[output]) else {
            return variances;
        };
        if let Some(diagonal) = factor.inverse_diagonal().filter(|_| size > 1) {
            return diagonal.collect();
        }
        let is_exact = size <= MAX_EXACT_COEFFICIENTS;
        let mut random = Random::new(0);
        for probe in 0..if is_exact { size } else { PROBES } {
            let entry = |at| match is_exact {
                true => f64::from(at == probe),
                false => f64::from(random.sign()) / (PROBES as f64).sqrt(),
            };
            let mut draw: Vec<f64> = (0..size).map(entry).collect();
            factor.backward(&mut draw);
            variances.iter_mut().zip(self.shape.weights(&draw)).for_each(|(sum, x)| *sum += x * x);
        }
        variances
    }

    /// The penalty at coefficients + step·direction.
    fn penalty_along(&self, direction: &[f64], step: f64) -> f64 {
        let Some(solution) = &self.solution else { return 0.0 };
        let moved =
            self.coefficients.iter().zip(direction).map(|(own, change)| own + step * change);
        let squares =
            moved.zip(self.precisions.iter().cycle()).map(|(x, precision)| precision * x * x);
        0.5 * solution.ridge * squares.sum::<f64>()
    }

    fn penalty(&self) -> f64 {
        self.penalty_along(&self.coefficients, 0.0)
    }
}

/// The fit at the start of a cycle.
struct Anchor {
    objective: f64,
    scores: Vec<Vec<f32>>,
    coefficients: Vec<Vec<f64>>,
}

pub struct Backfit {
    pub criterion: Criterion,
    pub terms: Vec<Term>,
    /// var(ℓ′) / ℓ″. For the squared loss it is the variance of the noise.
    pub dispersion: f64,
    outputs: usize,
    rows: usize,
    shards: Vec<ScoreShard>,
    /// The loss of the initial, bias-only model.
    first_loss: f64,
    anchor: Option<Anchor>,
}

impl Backfit {
    /// Only the examples' targets and weights are read. Every row starts with the scores `bias`.
    pub fn new(
        criterion: Criterion,
        examples: &Examples,
        bias: &[f64],
        work: &Work,
    ) -> Result<Self> {
        let mut fit = Self {
            criterion,
            terms: Vec::new(),
            dispersion: 1.0,
            outputs: bias.len(),
            rows: examples.rows(),
            shards: rows::shards(examples, bias)?,
            first_loss: 0.0,
            anchor: None,
        };
        fit.evaluate(work);
        fit.first_loss = fit.loss();
        Ok(fit)
    }

    pub fn push(&mut self, term: Term) {
        self.terms.push(term);
        self.anchor = None;
    }

    pub fn evaluate(&mut self, work: &Work) {
        work.each(&mut self.shards, |_, shard| shard.evaluate(self.criterion));
    }

    /// Adds each shard's row count to the worker that last evaluated it.
    pub fn count_rows(&self, rows_by_worker: &mut Vec<u64>) -> Result<()> {
        for shard in &self.shards {
            memory::widen(rows_by_worker, 0, 0, shard.worker + 1)?;
            rows_by_worker[shard.worker] += shard.rows.len() as u64;
        }
        Ok(())
    }

    /// The weighted loss, summed over the rows.
    pub fn loss(&self) -> f64 {
        Totals::of(&self.shards).loss
    }

    pub fn objective(&self) -> f64 {
        self.loss() + self.terms.iter().map(Term::penalty).sum::<f64>()
    }

    /// The Fisher information of the mean score: 1 / its variance.
    pub fn information(&self) -> f64 {
        Totals::of(&self.shards).curvature / (self.dispersion * self.outputs as f64)
    }

    /// A robust standard deviation of a regression's residuals.
    pub fn residual_spread(&self) -> f64 {
        let step = self.shards[0].rows.len();
        spread_of(self.rows, &|row| {
            let shard = &self.shards[row / step];
            f64::from(shard.targets[row % step] - shard.scores[row % step])
        })
    }

    /// Re-estimates the dispersion as Σℓ′² / Σℓ″.
    pub fn measure_dispersion(&mut self) {
        let totals = Totals::of(&self.shards);
        let squares: f64 =
            self.shards.iter().map(|shard| precise_dot(&shard.slopes, &shard.slopes)).sum();
        let variance = match self.criterion.loss {
            // Judging a term with the others held fixed understates its evidence, more so the
            // closer the fit. Σℓ′² then falls below its expectation, and the lower dispersion
            // compensates.
            Loss::Logistic => {
                squares.min(totals.expected).max(MIN_LOGISTIC_DISPERSION * totals.expected)
            }
            // At the evidence's maximum, twice a term's penalty is the squared error that it has
            // overfitted.
            _ => {
                let penalty: f64 = self.terms.iter().map(Term::penalty).sum();
                squares + 2.0 * penalty * totals.curvature / (self.rows * self.outputs) as f64
            }
        };
        let least = 1e-9 * self.first_loss / self.rows as f64 + 1e-30;
        self.dispersion = (variance / totals.curvature.max(f64::MIN_POSITIVE)).max(least);
        self.anchor = None;
    }

    /// The dispersion averaged over the term's weights instead of over the rows, if that is larger.
    /// Noise often grows towards a column's extremes, where few rows determine a weight.
    fn local_dispersion(&self, term: &Term) -> Result<f64> {
        if !self.criterion.loss.is_regression() || term.precisions[0] == 0.0 {
            return Ok(self.dispersion);
        }
        let count = term.shape.sums().0;
        let mut sums = [memory::zeroed::<f32>(count)?, memory::zeroed::<f32>(count)?];
        for shard in &self.shards {
            let squares = memory::collected(
                shard.slopes.iter().map(|slope| slope * slope / self.dispersion as f32),
            )?;
            term.shape.gather_slopes(shard.rows.clone(), &squares, &mut sums[0]);
            term.shape.gather_slopes(shard.rows.clone(), &shard.curvatures, &mut sums[1]);
        }
        // The curvature of two mean rows: a weight with fewer is determined mostly by its prior.
        let prior = 2.0 * Totals::of(&self.shards).curvature / self.rows as f64;
        let [found, expected] = sums.each_ref().map(|own| {
            own.iter()
                .zip(&sums[1])
                .map(|(&own, &curvature)| f64::from(own) / (f64::from(curvature) + prior))
                .sum::<f64>()
        });
        Ok(self.dispersion * (found / expected).max(1.0))
    }

    /// For each output, the negative gradient of the loss and, if asked for, the Hessian.
    fn gather(
        &self,
        shape: &dyn TermShape,
        with_hessian: bool,
        work: &Work,
    ) -> Result<Vec<[Vec<f64>; 2]>> {
        let (slopes, curvatures) = shape.sums();
        let count = slopes + if with_hessian { curvatures } else { 0 };
        let mut parts: Vec<Result<Vec<f32>>> = self.shards.iter().map(|_| Ok(Vec::new())).collect();
        work.each(&mut parts, |at, part| {
            let shard = &self.shards[at];
            *part = memory::zeroed(count * self.outputs).map(|mut sums| {
                for (first, sums) in (0..).step_by(shard.width).zip(sums.chunks_mut(count)) {
                    let (own, rest) = sums.split_at_mut(slopes);
                    shape.gather_slopes(shard.rows.clone(), &shard.slopes[first..], own);
                    if with_hessian {
                        shape.gather_curvatures(
                            shard.rows.clone(),
                            &shard.curvatures[first..],
                            rest,
                        );
                    }
                }
                sums
            });
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        let mut found: Vec<Result<[Vec<f64>; 2]>> =
            (0..self.outputs).map(|_| Ok(Default::default())).collect();
        work.each(&mut found, |output, found| {
            *found = memory::zeroed::<f64>(count).and_then(|mut sums| {
                for part in &parts {
                    sums.iter_mut()
                        .zip(&part[output * count..])
                        .for_each(|(sum, &x)| *sum += f64::from(x));
                }
                let rest = sums.split_off(slopes);
                Ok([shape.gradient(sums), if with_hessian { shape.hessian(rest)? } else { rest }])
            });
        });
        found.into_iter().collect()
    }

    /// Measures the term's Hessian, and stores its factor at the ridge with the most evidence.
    fn judge(&self, term: &mut Term, work: &Work) -> Result<()> {
        if term.precisions.is_empty() {
            return Ok(());
        }
        let gathered = self.gather(&*term.shape, true, work)?.into_iter().enumerate();
        let systems = gathered.map(|(output, [descent, hessian])| {
            System::new(hessian, descent, term.coefficients(output))
        });
        let posterior = Posterior {
            systems: systems.collect(),
            precisions: &term.precisions,
            dispersion: self.local_dispersion(term)?,
        };
        let min_ridge = if self.has_link() { self.dispersion / MAX_LOGIT_VARIANCE } else { 0.0 };
        let solution = posterior.best(term.ridge, min_ridge)?;
        term.ridge = Some(solution.ridge);
        term.evidence = solution.evidence;
        let complexity = solution.complexity;
        term.solution = Some(solution);
        // Where a term separates the classes the loss is flat around the fit, and the quadratic
        // sees no evidence (the Hauck-Donner effect). The likelihood ratio does.
        if self.has_link()
            && term.evidence < CLEAR_EVIDENCE
            && let Some(loss) = self.loss_without(term)
        {
            let gain = loss - self.loss() - term.penalty();
            term.evidence = term.evidence.max(gain / self.dispersion - complexity);
        }
        Ok(())
    }

    /// The loss if the term's weights were zero; `None` unless one is large enough to saturate a score.
    fn loss_without(&self, term: &Term) -> Option<f64> {
        let weights: Vec<_> = (0..self.outputs).map(|output| term.weights(output)).collect();
        let saturating =
            if self.criterion.loss.link() == Link::Margin { 0.5 } else { SATURATING_LOGIT };
        weights.iter().flatten().find(|weight| weight.abs() > saturating)?;
        let tables: Vec<_> = weights.iter().map(|weights| term.shape.table(weights)).collect();
        let loss = |shard: &ScoreShard| {
            let mut shard = shard.clone();
            for (scores, table) in shard.scores.chunks_mut(shard.width).zip(&tables) {
                term.shape.add(shard.rows.clone(), table, -1.0, scores);
            }
            shard.evaluate(self.criterion);
            shard.totals.loss
        };
        Some(self.shards.iter().map(loss).sum())
    }

    /// [`Self::judge`] for `self.terms[number]`.
    pub fn judge_term(&mut self, number: usize, work: &Work) -> Result<()> {
        let mut terms = std::mem::take(&mut self.terms);
        let judged = self.judge(&mut terms[number], work);
        self.terms = terms;
        judged
    }

    /// [`Self::judge`] for `self.terms[first..]`.
    pub async fn judge_from(&mut self, first: usize, work: &Work) -> Result<()> {
        let mut terms = self.terms.split_off(first);
        let judged = self.judge_all(terms.iter_mut().collect(), true, work).await;
        self.terms.append(&mut terms);
        judged
    }

    /// [`Self::judge`] for many terms in parallel. Unless `to_fit`, their factors are discarded.
    pub async fn judge_all(&self, terms: Vec<&mut Term>, to_fit: bool, work: &Work) -> Result<()> {
        let mut tasks: Vec<_> = terms.into_iter().map(|term| (term, Ok(()))).collect();
        // The largest first, so that the workers end together.
        tasks.sort_by_key(|(term, _)| std::cmp::Reverse(term.precisions.len()));
        let wave = work.workers() * ((1 << 20) / (self.rows * self.outputs)).clamp(4, 64);
        for tasks in tasks.chunks_mut(wave) {
            work.each(tasks, |_, (term, outcome)| {
                *outcome = self.judge(term, &Work::default());
                if !to_fit {
                    term.leave_out();
                }
            });
            work.pause().await?;
        }
        tasks.into_iter().try_for_each(|(_, outcome)| outcome)
    }

    fn has_link(&self) -> bool {
        self.criterion.loss.link() != Link::Identity
    }

    /// The Newton step, and twice the decrease in the objective that it predicts.
    fn newton_step(
        &self,
        term: &Term,
        solution: &Solution,
        work: &Work,
    ) -> Result<(Vec<f64>, f64)> {
        let mut steps: Vec<_> = self
            .gather(&*term.shape, false, work)?
            .into_iter()
            .map(|[descent, _]| (descent, 0.0))
            .collect();
        work.each(&mut steps, |output, (step, gain)| {
            for ((step, own), precision) in
                step.iter_mut().zip(term.coefficients(output)).zip(&term.precisions)
            {
                *step -= solution.ridge * precision * own;
            }
            solution.factors[output].forward(step);
            *gain = dot(step, step);
            solution.factors[output].backward(step);
        });
        let gain = steps.iter().map(|(_, gain)| gain).sum();
        Ok((steps.into_iter().flat_map(|(step, _)| step).collect(), gain))
    }

    /// Takes a Newton step in `self.terms[number]`. The term is left out if its evidence is now
    /// under `min_evidence`, since terms visited before it may have explained the same signal.
    pub fn visit(&mut self, number: usize, min_evidence: Option<f64>, work: &Work) -> Result<()> {
        let term = &self.terms[number];
        let (direction, gain) = match &term.solution {
            Some(solution) => self.newton_step(term, solution, work)?,
            None if term.coefficients.iter().all(|&x| x == 0.0) => return Ok(()),
            None => (term.coefficients.iter().map(|x| -x).collect(), f64::INFINITY),
        };
        let evidence = term.solution.as_ref().map(|it| 0.5 * gain / it.dispersion - it.complexity);
        if min_evidence.is_some() && evidence < min_evidence {
            self.terms[number].leave_out();
            return Ok(());
        }
        let before = self.loss() + term.penalty();
        if gain <= 0.1 * ROUNDING * before {
            return Ok(());
        }
        let mut tables = vec![(Vec::new(), 0.0); self.outputs];
        work.each(&mut tables, |output, (table, largest)| {
            let size = term.precisions.len();
            let weights = term.shape.weights(&direction[output * size..][..size]);
            *largest = weights.iter().fold(0.0, |largest: f64, x| largest.max(x.abs()));
            *table = term.shape.table(&weights);
        });
        let largest = tables.iter().fold(0.0, |all: f64, (_, largest)| all.max(*largest));
        let mut step = match term.is_kept() {
            true if self.has_link() => term.step.min(MAX_LOGIT_STEP / largest),
            true => term.step,
            false => 1.0,
        };
        let mut taken = 0.0;
        let mut best_step = term.step;
        for halvings in 0.. {
            work.each(&mut self.shards, |_, shard| {
                for (scores, (table, _)) in shard.scores.chunks_mut(shard.width).zip(&tables) {
                    term.shape.add(shard.rows.clone(), table, (step - taken) as f32, scores);
                }
                shard.evaluate(self.criterion);
            });
            taken = step;
            let fall =
                before - Totals::of(&self.shards).loss - term.penalty_along(&direction, step);
            if !term.is_kept() || step == 0.0 {
                break;
            }
            // Fit a parabola to the objective's two known values and its initial slope.
            if gain > 10.0 * ROUNDING * before {
                best_step =
                    (0.5 * step * step / (step - fall / gain).max(1e-9)).clamp(0.1 * step, 2.0);
            }
            if fall >= -ROUNDING * before {
                break;
            }
            step = if halvings < MAX_HALVINGS { best_step.min(0.5 * step) } else { 0.0 };
        }
        let term = &mut self.terms[number];
        add_scaled(&mut term.coefficients, taken, &direction);
        if best_step.is_finite() {
            term.step = best_step.max(0.1);
        }
        Ok(())
    }

    /// Visits every term, then extrapolates along the change since the previous cycle began.
    /// Correlated terms converge slowly in that direction (the method of parallel tangents).
    pub async fn cycle(&mut self, work: &Work) -> Result<()> {
        let start = Anchor {
            objective: self.objective(),
            scores: self
                .shards
                .iter()
                .map(|shard| memory::copied(&shard.scores))
                .collect::<Result<_>>()?,
            coefficients: self
                .terms
                .iter()
                .map(|term| memory::copied(&term.coefficients))
                .collect::<Result<_>>()?,
        };
        let is_settled = self
            .terms
            .iter()
            .all(|term| term.is_kept() || term.coefficients.iter().all(|&x| x == 0.0));
        for number in 0..self.terms.len() {
            self.visit(number, None, work)?;
            work.pause().await?;
        }
        if let Some(anchor) = self.anchor.take() {
            self.extrapolate(anchor, work);
        }
        self.anchor = is_settled.then_some(start);
        Ok(())
    }

    fn extrapolate(&mut self, mut anchor: Anchor, work: &Work) {
        const TRIAL_STEP: f64 = 0.5;
        let here = self.objective();
        if anchor.objective - here < 10.0 * ROUNDING * here {
            return;
        }
        // From here on, `anchor` holds the current fit minus the anchored one.
        for (change, term) in anchor.coefficients.iter_mut().zip(&self.terms) {
            change
                .iter_mut()
                .zip(&term.coefficients)
                .for_each(|(change, own)| *change = own - *change);
        }
        work.each(&mut anchor.scores, |at, change| {
            change
                .iter_mut()
                .zip(&self.shards[at].scores)
                .for_each(|(change, own)| *change = own - *change);
        });
        let mut go = |step: f64| {
            for (term, change) in self.terms.iter_mut().zip(&anchor.coefficients) {
                add_scaled(&mut term.coefficients, step, change);
            }
            work.each(&mut self.shards, |at, shard| {
                add_dense(&mut shard.scores, &anchor.scores[at], step as f32);
                shard.evaluate(self.criterion);
            });
            self.objective()
        };
        let behind = anchor.objective - here;
        let ahead = go(TRIAL_STEP) - here;
        let bend = (behind + ahead / TRIAL_STEP) / (1.0 + TRIAL_STEP);
        let best =
            if bend > 0.0 { (0.5 * (behind / bend - 1.0)).clamp(0.0, 4.0) } else { TRIAL_STEP };
        if go(best - TRIAL_STEP) > here {
            go(-best);
        }
    }
}
