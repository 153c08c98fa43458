//! Weights as one flat vector, and parallel arithmetic on such vectors.

use std::ops::Range;
use std::sync::Arc;

use super::kernel::{add_dense, mix_dense, precise_dot};
use crate::error::Result;
use crate::memory;
use crate::work::Work;

/// Elements per task. It is fixed, so sums round the same way for any number of workers.
const SLICE: usize = 1 << 13;

/// A value per feature and output, each feature's padded to whole SIMD vectors; then the biases,
/// padded likewise.
pub type Vector = Arc<Vec<f32>>;

/// A task on a range of a vector's indices and the slice at that range.
type VectorTask<'a, R> = &'a (dyn Fn(Range<usize>, &mut [f32]) -> R + Sync);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions {
    pub features: usize,
    pub outputs: usize,
}

impl Dimensions {
    /// The number of outputs, with padding.
    #[inline]
    pub fn lanes(self) -> usize {
        if self.outputs == 1 { 1 } else { self.outputs.next_multiple_of(4) }
    }

    /// Where the biases begin.
    #[inline]
    pub fn biases(self) -> usize {
        self.features.saturating_mul(self.lanes())
    }

    pub fn length(self) -> usize {
        self.biases().saturating_add(self.lanes())
    }

    pub fn zeros(self) -> Result<Vec<f32>> {
        memory::zeroed(self.length())
    }

    fn slice(self) -> usize {
        (SLICE / self.lanes()).max(1) * self.lanes()
    }

    /// Runs the task on slices of whole features, and returns its results in order.
    pub fn fill<R: Default + Send>(
        self,
        vector: &mut [f32],
        work: &Work,
        task: VectorTask<R>,
    ) -> Vec<R> {
        let mut parts: Vec<_> =
            vector.chunks_mut(self.slice()).map(|part| (part, R::default())).collect();
        work.each(&mut parts, |at, (part, result)| {
            *result = task(at * self.slice()..at * self.slice() + part.len(), part);
        });
        parts.into_iter().map(|(_, result)| result).collect()
    }

    /// [`Self::fill`], with the results summed.
    pub fn fill_and_sum(self, vector: &mut [f32], work: &Work, task: VectorTask<f64>) -> f64 {
        self.fill(vector, work, task).iter().sum()
    }

    /// Sums `task` over slices of `0..length`. Each call gets zeroed scratch as long as its range.
    pub fn sum(self, length: usize, work: &Work, task: VectorTask<f64>) -> f64 {
        let mut sums = vec![0.0; length.div_ceil(self.slice())];
        work.each(&mut sums, |at, sum| {
            let places = at * self.slice()..length.min((at + 1) * self.slice());
            *sum = task(places.clone(), &mut vec![0.0; places.len()]);
        });
        sums.iter().sum()
    }

    /// Σ aᵢbᵢ. If the mask `only` (of −1, 0 or 1) is given, the sum skips its zeros.
    pub fn dot(self, a: &[f32], b: &[f32], only: Option<&[f32]>, work: &Work) -> f64 {
        self.sum(a.len(), work, &|places, kept| {
            let Some(only) = only else { return precise_dot(&a[places.clone()], &b[places]) };
            let pairs = a[places.clone()].iter().zip(&only[places.clone()]);
            kept.iter_mut().zip(pairs).for_each(|(kept, (a, sign))| *kept = a * sign.abs());
            precise_dot(kept, &b[places])
        })
    }

    /// to ← kept·to + times·from, with `from` masked by `only`. Returns to·other, which is computed
    /// while `to` is in the cache.
    pub fn mix(
        self,
        (kept, to): (f64, &mut [f32]),
        (times, from): (f64, &[f32]),
        only: Option<&[f32]>,
        other: &[f32],
        work: &Work,
    ) -> f64 {
        self.fill_and_sum(to, work, &|places, to| {
            let from = &from[places.clone()];
            let kept = kept as f32;
            let times = times as f32;
            match only {
                None => mix_dense((kept, to), (times, from)),
                Some(only) => to
                    .iter_mut()
                    .zip(from)
                    .zip(&only[places.clone()])
                    .for_each(|((to, from), s)| *to = kept * *to + times * from * s.abs()),
            }
            other.get(places).map_or(0.0, |other| precise_dot(to, other))
        })
    }

    /// a + times·b, and its inner product with `other`.
    pub fn combined(
        self,
        a: &[f32],
        (times, b): (f64, &[f32]),
        other: &[f32],
        work: &Work,
    ) -> Result<(Vec<f32>, f64)> {
        let mut sum = self.zeros()?;
        let times = times as f32;
        let product = self.fill_and_sum(&mut sum, work, &|places, sum| {
            sum.copy_from_slice(&a[places.clone()]);
            add_dense(sum, &b[places.clone()], times);
            other.get(places).map_or(0.0, |other| precise_dot(sum, other))
        });
        Ok((sum, product))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    pub dimensions: Dimensions,
    pub values: Vector,
}

impl Weights {
    /// Calls `fill` with each feature's index and its weights, which start at zero.
    pub fn new(
        features: usize,
        bias: &[f64],
        mut fill: impl FnMut(usize, &mut [f32]),
    ) -> Result<Self> {
        let dimensions = Dimensions { features, outputs: bias.len() };
        let mut values = dimensions.zeros()?;
        let (weights, biases) = values.split_at_mut(dimensions.biases());
        for (j, weights) in weights.chunks_exact_mut(dimensions.lanes()).enumerate() {
            fill(j, &mut weights[..bias.len()]);
        }
        biases.iter_mut().zip(bias).for_each(|(to, &bias)| *to = bias as f32);
        Ok(Self { dimensions, values: values.into() })
    }

    /// A feature's weight in each output.
    #[inline]
    pub fn of(&self, feature: usize) -> &[f32] {
        &self.values[feature * self.dimensions.lanes()..][..self.dimensions.outputs]
    }

    pub fn bias(&self) -> Vec<f64> {
        self.of(self.dimensions.features).iter().map(|&bias| bias.into()).collect()
    }
}
