//! One thread's part of a sweep. It scores a batch of rows, and adds their gradients while they are
//! still in the cache.

use std::ops::Range;

use wide::{f32x4, f64x2};

use super::kernel::{self, Strided};
use super::{Criterion, CurvatureMoments, Dimensions, Examples, Gather, Weights};
use crate::error::Result;
use crate::memory;
use crate::simd::{Private, splat, total, update, vector};
use crate::tensor::Matrix;

const BATCH: usize = 32;

/// Invariant: the examples have no more columns than the weights have features.
pub struct ShardJob<'a> {
    pub criterion: Criterion,
    pub weights: &'a Weights,
    pub examples: &'a Examples,
    pub gather: Gather,
    /// Rows after which the float32 accumulators are flushed into the float64 ones.
    pub flush_rows: usize,
}

/// Aligned so that two shards' running sums never share a cache line.
#[repr(align(128))]
pub struct Shard {
    dimensions: Dimensions,
    pub loss: f64,
    pub counted: f64,
    /// The gradient summed over the last `recent_rows` rows, and over the rows flushed before them.
    recent: Private,
    recent_rows: usize,
    earlier: Vec<f64>,
    pub moments: Option<CurvatureMoments>,
    /// For each row of a batch and each lane: the slope (at first the score), and the curvature.
    slopes: Private,
    curvatures: Private,
    /// A batch's dense rows, copied into one contiguous matrix.
    packed: Vec<f32>,
}

impl Shard {
    pub fn new(dimensions: Dimensions, gather: Gather) -> Result<Self> {
        let mut moments = None;
        if gather == Gather::Curvature {
            let squares = if dimensions.outputs > 1 { dimensions.zeros()? } else { Vec::new() };
            moments = Some(CurvatureMoments {
                shared: memory::zeroed(dimensions.features + 1)?,
                squares,
            });
        }
        Ok(Self {
            dimensions,
            loss: 0.0,
            counted: 0.0,
            recent: Private::try_zeros(if gather > Gather::Loss {
                dimensions.length()
            } else {
                0
            })?,
            recent_rows: 0,
            earlier: Vec::new(),
            moments,
            slopes: Private::zeros(BATCH * dimensions.lanes()),
            curvatures: Private::zeros(BATCH * dimensions.lanes()),
            packed: Vec::new(),
        })
    }

    /// Allocates everything that adding rows of `x` needs, here where failure can be reported.
    pub fn make_room(&mut self, x: &Matrix, are_many: bool, flush_rows: usize) -> Result<()> {
        if are_many || self.recent_rows > flush_rows {
            memory::widen(&mut self.earlier, 0.0, 0, self.recent.len())?;
        }
        if x.is_dense() && self.dimensions.outputs > 1 {
            memory::widen(&mut self.packed, 0.0, 0, x.columns().saturating_mul(BATCH))?;
        }
        Ok(())
    }

    /// means += share·gradient, where `means` covers only `places`.
    pub fn add_gradient(&self, places: Range<usize>, share: f64, means: &mut [f32]) {
        let recent = &self.recent[places.clone()];
        match self.earlier.get(places) {
            None => kernel::add_dense(means, recent, share as f32),
            Some(earlier) => {
                means.iter_mut().zip(recent).zip(earlier).for_each(|((mean, &recent), earlier)| {
                    *mean += ((earlier + f64::from(recent)) * share) as f32;
                })
            }
        }
    }

    /// All of the shard's accumulators: the float64 ones, and the float32 ones.
    pub fn sums(&mut self) -> ([&mut [f64]; 3], [&mut [f32]; 2]) {
        for (recent, earlier) in self.recent.iter_mut().zip(std::mem::take(&mut self.earlier)) {
            *recent = (f64::from(*recent) + earlier) as f32;
        }
        let (shared, squares) = match &mut self.moments {
            Some(CurvatureMoments { shared, squares }) => {
                (shared.as_flattened_mut(), &mut squares[..])
            }
            None => Default::default(),
        };
        let one = std::slice::from_mut;
        ([one(&mut self.loss), one(&mut self.counted), shared], [&mut self.recent, squares])
    }

    /// Accumulates `rows`. If curvature is gathered, each row's is written to `row_curvatures`.
    pub fn add(&mut self, job: &ShardJob, rows: &[u32], row_curvatures: &mut [f32]) {
        let mut outputs = row_curvatures.chunks_mut(BATCH);
        for batch in rows.chunks(BATCH) {
            if self.dimensions.outputs == 1 {
                self.add_narrow(job, batch);
            } else {
                self.add_wide(job, batch);
            }
            if let Some(curvatures) = outputs.next() {
                self.add_moments(&job.examples.x, batch, curvatures);
            }
            self.recent_rows += batch.len();
            if self.recent_rows >= job.flush_rows && !self.earlier.is_empty() {
                for (earlier, recent) in self.earlier.iter_mut().zip(&mut *self.recent) {
                    *earlier += f64::from(std::mem::take(recent));
                }
                self.recent_rows = 0;
            }
        }
    }

    /// For one output.
    #[inline(never)]
    fn add_narrow(&mut self, job: &ShardJob, batch: &[u32]) {
        let x = &job.examples.x;
        let weights = &job.weights.values[..];
        let bias = weights[weights.len() - 1];
        let [mut scores, mut targets, mut shares] = [[0.0; BATCH]; 3];
        for (at, &row) in batch.iter().enumerate() {
            let facts = job.examples.facts[row as usize];
            let row = x.row(row as usize);
            let dot = match row.indices() {
                // SAFETY: by the job's invariant. Nothing is stored.
                Some(indices) => unsafe {
                    kernel::dot_sparse::<1>(weights.as_ptr().cast_mut(), indices, row.values())
                },
                None => kernel::dot_dense(&weights[..x.columns()], row.values()),
            };
            scores[at] = dot + bias;
            targets[at] = facts.target;
            shares[at] = facts.weight;
        }
        let most = job.criterion.max_counted();
        let [mut loss, mut counted, mut slope] = [f32x4::ZERO; 3];
        for at in 0..batch.len().div_ceil(4) {
            let point = job.criterion.at_four(vector(&scores, at), vector(&targets, at));
            // A row of zero weight adds nothing, even if its loss is not finite.
            let weighted =
                |x: f32x4| (x * vector(&shares, at)) & vector(&shares, at).simd_gt(f32x4::ZERO);
            loss += weighted(point.loss);
            counted += weighted(splat(most).fast_min(point.loss));
            slope += weighted(point.slope);
            self.slopes.as_chunks_mut().0[at] = weighted(point.slope).to_array();
            self.curvatures.as_chunks_mut().0[at] = weighted(point.floored_curvature()).to_array();
        }
        self.loss += f64::from(total(loss));
        self.counted += f64::from(total(counted));
        if job.gather == Gather::Loss {
            return;
        }
        let gradient = &mut *self.recent;
        gradient[weights.len() - 1] += total(slope);
        for (&row, &slope) in batch.iter().zip(&*self.slopes).filter(|&(_, &slope)| slope != 0.0) {
            let row = x.row(row as usize);
            match row.indices() {
                // SAFETY: by the job's invariant.
                Some(indices) => unsafe {
                    kernel::add_sparse(gradient.as_mut_ptr(), indices, row.values(), slope)
                },
                None => kernel::add_dense(gradient, row.values(), slope),
            }
        }
    }

    /// For several outputs.
    #[inline(never)]
    fn add_wide(&mut self, job: &ShardJob, batch: &[u32]) {
        let examples = job.examples;
        let weights = &job.weights.values[..];
        let dimensions = self.dimensions;
        let x = &examples.x;
        let lanes = dimensions.lanes();
        let slopes = &mut self.slopes[..batch.len() * lanes];
        for (at, (&row, scores)) in batch.iter().zip(slopes.chunks_exact_mut(lanes)).enumerate() {
            let row = x.row(row as usize);
            match row.indices() {
                // SAFETY: by the job's invariant. Nothing is stored.
                Some(indices) => unsafe {
                    kernel::dot_wide(weights.as_ptr().cast_mut(), indices, row.values(), scores);
                },
                None => {
                    self.packed[at * x.columns()..][..x.columns()].copy_from_slice(row.values());
                    scores.fill(0.0);
                }
            }
        }
        if x.is_dense() {
            let rows = Strided { values: &self.packed, line_stride: x.columns(), step_stride: 1 };
            kernel::multiply_add(slopes, rows, &weights[..x.columns() * lanes], lanes);
        }
        let lines = slopes.chunks_exact_mut(lanes).zip(self.curvatures.chunks_exact_mut(lanes));
        for (&row, (scores, curvatures)) in batch.iter().zip(lines) {
            let mut class = [0];
            let weight = examples.facts[row as usize].weight;
            update(scores, |at, dot| dot + vector(&weights[dimensions.biases()..], at));
            let truth = examples.truth(row as usize, &mut class);
            let (loss, _) = job.criterion.at_outputs(scores, curvatures, dimensions.outputs, truth);
            update(scores, |_, slope| slope * splat(weight));
            update(curvatures, |_, curvature| curvature * splat(weight));
            self.loss += f64::from(weight) * f64::from(loss);
        }
        self.counted = self.loss;
        if job.gather > Gather::Loss {
            scatter::<false>(x, batch, &self.packed, slopes, &mut self.recent);
        }
        if let Some(CurvatureMoments { squares, .. }) = &mut self.moments {
            self.packed.iter_mut().for_each(|x| *x *= *x);
            scatter::<true>(x, batch, &self.packed, &self.curvatures[..slopes.len()], squares);
        }
    }

    #[inline(never)]
    fn add_moments(&mut self, x: &Matrix, batch: &[u32], row_curvatures: &mut [f32]) {
        let Some(CurvatureMoments { shared, .. }) = &mut self.moments else { return };
        let shared = &mut shared[..];
        let lines = self.curvatures.chunks_exact(self.dimensions.lanes());
        assert!(x.columns() < shared.len());
        for ((&row, own), line) in batch.iter().zip(row_curvatures).zip(lines) {
            *own = line.iter().sum();
            if *own == 0.0 {
                continue;
            }
            let row = x.row(row as usize);
            let h = f64::from(*own);
            let add = |sums: &mut [f64; 2], x: f32| {
                let x = f64::from(x);
                *sums =
                    (f64x2::new(*sums) + f64x2::new([h, h * x]) * f64x2::new([x, x])).to_array();
            };
            match row.indices() {
                Some(indices) => {
                    kernel::for_each_entry(indices, row.values(), |j, x| {
                        // SAFETY: the sums cover the matrix's columns.
                        add(unsafe { shared.get_unchecked_mut(j) }, x)
                    })
                }
                None => shared.iter_mut().zip(row.values()).for_each(|(sums, &x)| add(sums, x)),
            }
            add(&mut shared[self.dimensions.features], 1.0);
        }
    }
}

/// sums += Xᵀ·factors over the batch, with X's entries squared if `SQUARED`. `sums` is laid out
/// like the weights. For dense rows, `packed` holds X, already squared if need be.
#[inline(always)]
fn scatter<const SQUARED: bool>(
    x: &Matrix,
    batch: &[u32],
    packed: &[f32],
    factors: &[f32],
    sums: &mut [f32],
) {
    let lanes = factors.len() / batch.len();
    let (sums, biases) = sums.split_at_mut(sums.len() - lanes);
    let sums = &mut sums[..x.columns() * lanes];
    for (&row, line) in batch.iter().zip(factors.chunks_exact(lanes)) {
        update(biases, |at, sum| sum + vector(line, at));
        let row = x.row(row as usize);
        if let Some(indices) = row.indices() {
            let value = |_, x: f32| if SQUARED { x * x } else { x };
            // SAFETY: the sums cover the matrix's columns.
            unsafe { kernel::add_wide(sums.as_mut_ptr(), value, indices, row.values(), line) };
        }
    }
    if x.is_dense() {
        let columns = Strided { values: packed, line_stride: 1, step_stride: x.columns() };
        kernel::multiply_add(sums, columns, factors, lanes);
    }
}
