//! The objective and its gradient over all rows, which may come chunk by chunk.
//!
//! Rows are split among a fixed number of shards, whose sums are added in order, so the result is
//! bit-identical for any number of workers.

use super::shard::{Shard, ShardJob};
use super::{Criterion, Examples, Penalty, Vector, Weights};
use crate::constants::STRETCH_WORK;
use crate::error::Result;
use crate::memory;
use crate::work::Work;

/// The work of learning one row, in the unit that `constants.rs` defines.
pub fn row_work(entries_per_row: f64, outputs: usize, dense: bool) -> f64 {
    match outputs {
        1 => 20.0 + entries_per_row * if dense { 0.3 } else { 1.0 },
        _ => 30.0 + outputs as f64 * 2.0 + entries_per_row * (0.6 + outputs as f64 / 6.0),
    }
}

/// What a sweep computes. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Gather {
    Loss,
    Gradient,
    Curvature,
}

/// Means over the rows, with h a row's curvature summed over the outputs.
pub struct CurvatureMoments {
    /// The means of h·x and h·x², for each feature and then for the bias, whose x is 1.
    pub shared: Vec<[f64; 2]>,
    /// The mean of each output's curvature times x², laid out like the weights; empty for one output.
    pub squares: Vec<f32>,
}

pub struct Evaluation {
    /// The mean loss, and the same with each row capped at [`Criterion::max_counted`].
    pub loss: f64,
    pub counted: f64,
    pub penalty: f64,
    /// The gradient of the loss and the L2 term, without L1.
    pub gradient: Vector,
    pub moments: Option<CurvatureMoments>,
}

pub struct Sweep {
    criterion: Criterion,
    weights: Weights,
    gather: Gather,
    shards: Vec<Shard>,
}

impl Sweep {
    pub fn new(
        criterion: Criterion,
        weights: Weights,
        gather: Gather,
        shards: usize,
    ) -> Result<Self> {
        assert_eq!(weights.values.len(), weights.dimensions.length());
        let shards = (0..shards).map(|_| Shard::new(weights.dimensions, gather));
        Ok(Self { criterion, gather, shards: shards.collect::<Result<_>>()?, weights })
    }

    /// Accumulates `rows`, and counts them in `rows_by_worker`. If curvature is gathered, returns
    /// each row's weighted curvature.
    pub async fn add(
        &mut self,
        examples: &Examples,
        rows: &[u32],
        rows_by_worker: &mut Vec<u64>,
        work: &Work,
    ) -> Result<Vec<f32>> {
        let x = &examples.x;
        let dimensions = self.weights.dimensions;
        let count = self.shards.len();
        assert!(x.columns() <= dimensions.features);
        let each = row_work(examples.entries_per_row(), dimensions.outputs, x.is_dense());
        let waves = (rows.len() as f64 * each / (STRETCH_WORK * count as f64)).ceil().max(1.0);
        let step = rows.len().div_ceil(waves as usize * count).max(1);
        // Flush often enough that float32 sums stay accurate, but rarely enough to be cheap.
        let flush_rows = x.rows_holding(dimensions.features.saturating_mul(64)).clamp(512, 1 << 16);
        for shard in &mut self.shards {
            shard.make_room(x, rows.len().div_ceil(count) + step > flush_rows, flush_rows)?;
        }
        let job = ShardJob {
            criterion: self.criterion,
            weights: &self.weights,
            examples,
            gather: self.gather,
            flush_rows,
        };
        let mut curvatures =
            memory::zeroed(if self.gather == Gather::Curvature { rows.len() } else { 0 })?;
        let mut outputs = curvatures.chunks_mut(step);
        for wave in rows.chunks(step * count) {
            let parts = self.shards.iter_mut().zip(wave.chunks(step));
            let mut parts: Vec<_> =
                parts.map(|(shard, rows)| (shard, rows, outputs.next(), 0)).collect();
            work.each(&mut parts, |_, (shard, rows, curvatures, worker)| {
                shard.add(&job, rows, curvatures.take().unwrap_or_default());
                *worker = Work::current_worker();
            });
            for (_, rows, _, worker) in parts {
                memory::widen(rows_by_worker, 0, 0, worker + 1)?;
                rows_by_worker[worker] += rows.len() as u64;
            }
            work.pause().await?;
        }
        Ok(curvatures)
    }

    /// The sum of the rows' weighted losses, with those of outlying targets capped.
    pub fn counted(&self) -> f64 {
        self.shards.iter().map(|shard| shard.counted).sum()
    }

    /// Adds all shards into the first, and returns its accumulators.
    pub fn sums(&mut self) -> ([&mut [f64]; 3], [&mut [f32]; 2]) {
        while let Some(mut last) = (self.shards.len() > 1).then(|| self.shards.pop()).flatten() {
            let mut to = self.shards[0].sums();
            let from = last.sums();
            for (sums, more) in to.0.iter_mut().zip(&from.0) {
                sums.iter_mut().zip(&**more).for_each(|(sum, more)| *sum += more);
            }
            for (sums, more) in to.1.iter_mut().zip(&from.1) {
                sums.iter_mut().zip(&**more).for_each(|(sum, more)| *sum += more);
            }
        }
        self.shards[0].sums()
    }

    /// `rows` is the total weight of the rows that were added.
    pub fn finish(mut self, rows: f64, penalty: &Penalty, work: &Work) -> Result<Evaluation> {
        let dimensions = self.weights.dimensions;
        let weights = &self.weights.values;
        let share = 1.0 / rows;
        let mut gradient = dimensions.zeros()?;
        let penalty = dimensions.fill_and_sum(&mut gradient, work, &|places, gradient| {
            self.shards
                .iter()
                .for_each(|shard| shard.add_gradient(places.clone(), share, gradient));
            penalty.add_l2(dimensions, weights, places.clone(), 1.0, gradient)
                + penalty.l1_value(dimensions, weights, places)
        });
        let loss = self.shards.iter().map(|shard| shard.loss).sum::<f64>();
        let counted = self.counted();
        let moments = self
            .shards
            .iter_mut()
            .filter_map(|shard| shard.moments.take())
            .reduce(CurvatureMoments::plus);
        let moments = moments.map(|sums| sums.times(share));
        Ok(Evaluation {
            loss: loss * share,
            counted: counted * share,
            penalty,
            gradient: gradient.into(),
            moments,
        })
    }
}

impl CurvatureMoments {
    fn plus(mut self, other: Self) -> Self {
        let shared = self.shared.as_flattened_mut().iter_mut().zip(other.shared.as_flattened());
        shared.for_each(|(sum, more)| *sum += more);
        self.squares.iter_mut().zip(other.squares).for_each(|(sum, more)| *sum += more);
        self
    }

    fn times(mut self, factor: f64) -> Self {
        self.shared.as_flattened_mut().iter_mut().for_each(|sum| *sum *= factor);
        self.squares.iter_mut().for_each(|sum| *sum *= factor as f32);
        self
    }
}
