//! Runs SGD over rows. A pass is cut into segments, with the penalty applied between them, and a
//! segment into parallel rounds or sequential stretches.

use super::constraint::{Constraint, PROJECTIONS};
use super::descent::{Chunk, Damping, Descent, Ramp, Tally, WeightTable};
use super::order;
use super::parallel::{CombinerBasis, Coordinates, Round, Rounds};
use super::penalty::Penalties;
use super::schedule::Rates;
use super::space::Space;
use crate::constants::{CURVATURE_ROWS, SEGMENT_DECAY, STRETCH_WORK};
use crate::error::{Error, Result};
use crate::model::{Combiner, RowCounts, Settings};
use crate::objective::{Criterion, Examples, Penalty};
use crate::random::Random;
use crate::work::Work;
use crate::{error, memory, simd};

/// A chunk with everything that is computed once and reused in each pass.
pub struct Prepared {
    pub chunk: Chunk,
    /// The rows without outliers, which are the only ones that SGD learns.
    pub rows: Vec<u32>,
    run_length: usize,
    coordinates: Vec<Coordinates>,
}

pub struct Learner {
    settings: Settings,
    criterion: Criterion,
    threads: usize,
    /// Whether L2 is applied at every row.
    is_textbook: bool,
    pub space: Space,
    pub table: WeightTable,
    pub penalties: Penalties,
    pub constraint: Option<Constraint>,
    rounds: Option<Rounds>,
    /// The recent mean of the curvature's bound × damping, weighted by ‖x̃‖².
    pub curvature: f64,
    pub counts: RowCounts,
    pub rows_by_worker: Vec<u64>,
    /// For progress: the rows that will have been learned at the end, or 0 if that is not known.
    pub planned_rows: u64,
}

impl Learner {
    pub fn new(
        settings: &Settings,
        criterion: Criterion,
        penalty: &Penalty,
        space: Space,
        table: WeightTable,
        threads: usize,
    ) -> Result<Self> {
        Ok(Self {
            settings: settings.clone(),
            criterion,
            threads,
            is_textbook: !settings.conditioning && threads == 1 && penalty.roots.is_empty(),
            penalties: Penalties::new(penalty, &space, table.outputs())?,
            table,
            space,
            constraint: None,
            rounds: None,
            curvature: 2.0 * criterion.typical_curvature(),
            counts: RowCounts::default(),
            rows_by_worker: Vec::new(),
            planned_rows: 0,
        })
    }

    /// Frees the threads' copies of the weights, and prepares no more rounds.
    pub fn retire(&mut self) {
        self.threads = 1;
        self.rounds = None;
    }

    /// The rows must already have been through [`Space::embed`]. The first chunk determines the basis.
    pub async fn prepare(&mut self, examples: Examples, work: &Work) -> Result<Prepared> {
        let chunk = Chunk::new(examples, &self.space, work).await?;
        self.prepare_chunk(chunk, work).await
    }

    pub async fn prepare_chunk(&mut self, chunk: Chunk, work: &Work) -> Result<Prepared> {
        let rows = chunk.ordinary_rows(&self.space)?;
        let Settings { combiner, seed, asynchronous, loss, .. } = self.settings;
        if self.threads > 1 && self.rounds.is_none() && !rows.is_empty() {
            let basis =
                CombinerBasis::find(combiner, &chunk, &rows, &self.space, seed, work).await?;
            self.rounds = Some(Rounds::new(basis, combiner, asynchronous, &self.table)?);
        }
        let coordinates = match &self.rounds {
            Some(rounds) => rounds.basis.coordinates(&chunk, &self.space, work).await?,
            None => Vec::new(),
        };
        let run_length = order::run_length(&chunk, loss.is_regression());
        Ok(Prepared { chunk, rows, run_length, coordinates })
    }

    /// One pass, shuffled by the random stream `stream`. Returns the sum of the rows' weighted losses.
    pub async fn learn(
        &mut self,
        prepared: &Prepared,
        stream: u64,
        rates: Rates,
        work: &Work,
    ) -> Result<f64> {
        let textbook = self.is_textbook;
        let mut random = Random::stream(self.settings.seed, stream);
        let rows = match self.settings.shuffle {
            true => order::shuffled(&prepared.rows, prepared.run_length, &mut random)?,
            false => memory::copied(&prepared.rows)?,
        };
        let mut done = 0;
        let mut ended = 0.0;
        let mut loss = 0.0;
        while done < rows.len() {
            let start = rates.at(done);
            if textbook && start * self.penalties.l2 >= 1.0 {
                return Err(error!(
                    Diverged,
                    "learningRate × l2 is 1 or more, so each row would undo the weights"
                ));
            }
            let length = self.segment_rows(prepared, start, rows.len(), rows.len() - done);
            let ramp = rates.segment(done, length);
            let next = length as f64 * 0.5 * (ramp.start + ramp.at(length - 1));
            self.penalties.apply(&mut self.table, &self.space, ended, next, !textbook, work);
            loss += self
                .learn_segment(prepared, &rows[done..done + length], ramp, textbook, work)
                .await?;
            done += length;
            ended = next;
            self.constraint
                .iter_mut()
                .for_each(|it| it.project(&mut self.table, &self.space, false));
        }
        self.penalties.apply(&mut self.table, &self.space, ended, 0.0, !textbook, work);
        self.constraint.iter_mut().for_each(|it| it.project(&mut self.table, &self.space, true));
        let finite = simd::all_finite(self.table.cells());
        if finite && self.table.bias.iter().all(|&bias| (bias as f32).is_finite()) {
            Ok(loss)
        } else {
            Err(self.diverged())
        }
    }

    pub fn diverged(&self) -> Error {
        let mend = match &self.settings {
            Settings { update_frequency: Some(_), .. } if self.threads > 1 => {
                "lower updateFrequency or learningRate, or leave them on 'auto'"
            }
            Settings { conditioning: false, .. } => {
                "lower learningRate, scale the features, or leave conditioning on"
            }
            Settings { learning_rate: Some(_), .. } => "lower learningRate, or leave it on 'auto'",
            _ => "the values are too large for float32, so scale the features or the targets",
        };
        error!(Diverged, "training diverged: {mend}")
    }

    fn row_work(&self, prepared: &Prepared) -> f64 {
        prepared.chunk.row_work(&self.table)
    }

    /// Sequential SGD on `chunk` with no penalty, in this learner's space.
    pub fn descent<'a>(&'a self, chunk: &'a Chunk) -> Descent<'a> {
        Descent::new(self.criterion, &self.space, chunk, self.settings.conditioning)
    }

    /// Rows until the penalty is next applied: few enough that no weight decays much and that L1 is
    /// applied several times a pass, but not so few that the penalty costs more than learning.
    fn segment_rows(&self, prepared: &Prepared, rate: f64, all: usize, left: usize) -> usize {
        let decay = rate * self.penalties.fastest_decay();
        let affordable = 2.0 * self.table.cells().len() as f64 / self.row_work(prepared);
        let accurate = (SEGMENT_DECAY.0 / decay).min(if self.penalties.has_l1() {
            all as f64 / 16.0
        } else {
            f64::MAX
        });
        let longest = accurate.max(affordable.min(SEGMENT_DECAY.1 / decay)).max(1.0);
        let longest = if self.constraint.is_some() {
            longest.min(all.div_ceil(PROJECTIONS) as f64)
        } else {
            longest
        };
        left.div_ceil((left as f64 / longest).ceil().max(1.0) as usize)
    }

    /// The fastest round over the first rows of `left`; `None` if sequential SGD is about as fast.
    #[inline(never)]
    fn next_round<'a>(
        &self,
        prepared: &'a Prepared,
        left: &'a [u32],
        ramp: Ramp,
    ) -> Option<Round<'a>> {
        let rounds = self.rounds.as_ref()?;
        if self.settings.update_frequency.is_some() {
            return Some(self.plan_round(rounds, prepared, left, ramp, self.threads).0);
        }
        // More blocks must each be shorter, so merging them can cost more than they save.
        let counts = std::iter::successors(Some(self.threads), |&count| {
            (count > 2).then(|| count.div_ceil(2))
        });
        let plans = counts.map(|blocks| self.plan_round(rounds, prepared, left, ramp, blocks));
        let (round, time) = plans.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (time < 0.95).then_some(round)
    }

    /// Plans a round of `blocks` blocks, and estimates its time as a share of sequential SGD's.
    ///
    /// The combiner's error, relative to a block's own change, is about α·h·λ·B·(T − 1), for
    /// learning rate α, curvature h, T blocks of B rows, and λ the largest eigenvalue that the
    /// combiner neglects. B is chosen to bound it.
    fn plan_round<'a>(
        &self,
        rounds: &Rounds,
        prepared: &'a Prepared,
        left: &'a [u32],
        ramp: Ramp,
        blocks: usize,
    ) -> (Round<'a>, f64) {
        let x = prepared.chunk.x();
        let threads = blocks as f64;
        let row_work = self.row_work(prepared);
        let costs =
            rounds.costs(&self.table, prepared.chunk.examples().entries_per_row(), row_work);
        let sound = |bound: f64, eigenvalue: f64, meetings_a_pass: f64| {
            let rows = bound / (ramp.start * self.curvature * eigenvalue * (threads - 1.0));
            rows.min(x.rows() as f64 / (meetings_a_pass * threads))
        };
        let given = self.settings.update_frequency.map(|block| block.saturating_mul(blocks));
        let length = given.unwrap_or_else(|| {
            // The subspace combiner tolerates an error of about 4. A random projection adds noise,
            // and a plain sum has no margin.
            let bound = if self.settings.combiner == Combiner::Subspace { 1.0 } else { 0.5 };
            let responsive =
                (2.0 * STRETCH_WORK / threads).max(8.0 * (costs.fixed + costs.merge)) / row_work;
            let longest =
                (threads * sound(bound, rounds.basis.neglected, 4.0).min(responsive)).max(1.0);
            // Equal rounds, so that the segment does not end on one too short to be worth it.
            left.len().div_ceil((left.len() as f64 / longest).ceil() as usize)
        });
        let rows = &left[..length.min(left.len())];
        let block = rows.len() as f64 / threads;
        // With `updateFrequency` set, all weights are merged after every round.
        let apart = if given.is_some() { block } else { sound(0.5, rounds.basis.rare, 1.0) };
        let (exchange, exchanging) = costs.cheapest_exchange(block, apart, threads);
        let combining = costs.combining.min(0.5 * row_work) * block * (threads - 1.0) / threads;
        let time = block * row_work + combining + costs.fixed + exchanging;
        let lead = if given.is_some() { 0.0 } else { (costs.combining / row_work).min(1.0) };
        let round = Round {
            rows,
            blocks: blocks.min(rows.len()),
            ramp,
            coordinates: &prepared.coordinates,
            lead,
            exchange,
            patience: (apart * threads).ceil() as usize,
        };
        (round, time / (rows.len() as f64 * row_work))
    }

    async fn learn_segment(
        &mut self,
        prepared: &Prepared,
        rows: &[u32],
        ramp: Ramp,
        textbook: bool,
        work: &Work,
    ) -> Result<f64> {
        let mut done = 0;
        let mut loss = 0.0;
        while done < rows.len() {
            let left = &rows[done..];
            let ramp = ramp.after(done);
            let round = self.next_round(prepared, left, ramp);
            let mut stretch = (STRETCH_WORK / self.row_work(prepared)) as usize + 1;
            if self.rounds.is_some() {
                // Keep it short, to check soon whether the curvature has fallen enough for a round.
                stretch = stretch.min(CURVATURE_ROWS as usize);
            }
            let now = round.map_or(&left[..stretch.min(left.len())], |round| round.rows);
            let mut descent = Descent::new(
                self.criterion,
                &self.space,
                &prepared.chunk,
                self.settings.conditioning,
            );
            if self.settings.conditioning && self.penalties.has_l1() {
                descent.damping = Damping::Clipped;
            }
            if textbook {
                descent.l2_per_row = self.penalties.l2;
            }
            let tally = match (&mut self.rounds, round) {
                (Some(rounds), Some(round)) => {
                    self.counts.parallel_rows += now.len() as u64;
                    self.counts.blocks += round.blocks as u64;
                    rounds.run(&mut self.table, &descent, round, &mut self.rows_by_worker, work)?
                }
                (rounds, _) => {
                    rounds.iter_mut().for_each(|rounds| rounds.settle(&mut self.table, work));
                    memory::widen(&mut self.rows_by_worker, 0, 0, Work::current_worker() + 1)?;
                    self.rows_by_worker[Work::current_worker()] += now.len() as u64;
                    descent.run(&mut self.table, None, now, ramp, None)
                }
            };
            self.note(tally, now.len())?;
            done += now.len();
            loss += tally.loss;
            work.report(self.counts.rows, self.planned_rows);
            work.pause().await?;
        }
        self.rounds.iter_mut().for_each(|rounds| rounds.settle(&mut self.table, work));
        Ok(loss)
    }

    fn note(&mut self, tally: Tally, rows: usize) -> Result<()> {
        if !tally.loss.is_finite() {
            return Err(self.diverged());
        }
        self.counts.rows += rows as u64;
        self.curvature +=
            (tally.bound / tally.norm - self.curvature) * (rows as f64 / CURVATURE_ROWS).min(1.0);
        Ok(())
    }
}
