//! Sums, means, extremes and norms, of a whole tensor or along an axis.

use std::convert::identity;

use wide::f64x2;

use super::direct::Reducer;
use super::{Dense, Dtype, Shape, Tensor};
use crate::error::Result;
use crate::simd::pair;
use crate::{ensure, error, memory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Mean,
    Min,
    Max,
    Norm1,
    Norm2,
    NormInfinity,
}

/// Magnitudes whose squares neither overflow nor underflow.
const SAFE_TO_SQUARE: std::ops::Range<f64> = 1e-140..1e140;

impl Reduction {
    pub fn norm(order: f64) -> Result<Self> {
        match order {
            1.0 => Ok(Self::Norm1),
            2.0 => Ok(Self::Norm2),
            f64::INFINITY => Ok(Self::NormInfinity),
            _ => Err(error!(InvalidOption, "a norm's order is 1, 2 or Infinity, not {order:?}")),
        }
    }
}

/// Unlike `f64::max`, this keeps a NaN: the mask of a true comparison is one.
#[inline]
fn most(so_far: f64x2, value: f64x2) -> f64x2 {
    #[cfg(target_arch = "wasm32")]
    let larger = so_far.fast_max(value);
    // Only in wasm is `fast_max` sure to keep a NaN on its left.
    #[cfg(not(target_arch = "wasm32"))]
    let larger = value.simd_gt(so_far).select(value, so_far);
    larger | value.is_nan()
}

#[inline]
fn sum(so_far: f64x2, value: f64x2) -> f64x2 {
    so_far + value
}

impl Tensor {
    /// A float64 tensor without the axis, or of rank 0. Zeros that are not stored count too.
    pub fn reduce(&self, reduction: Reduction, axis: Option<usize>) -> Result<Self> {
        let results = self.reduce_to_vec(reduction, axis)?;
        Ok(Self::Dense(Dense::new(results.into(), self.shape_without(axis)?, false)?))
    }

    fn shape_without(&self, axis: Option<usize>) -> Result<Shape> {
        axis.map_or_else(|| Shape::new(&[]), |axis| self.shape().without(axis))
    }

    pub(super) fn reduce_to_vec(
        &self,
        reduction: Reduction,
        axis: Option<usize>,
    ) -> Result<Vec<f64>> {
        match reduction {
            Reduction::Sum => self.fold(axis, Reducer { start: 0.0, term: identity, join: sum }),
            Reduction::Mean => {
                let mut means = self.reduce_to_vec(Reduction::Sum, axis)?;
                let each = self.reduced_count(axis);
                ensure!(each > 0, ShapeMismatch, "there is no mean of no elements");
                means.iter_mut().for_each(|mean| *mean /= each as f64);
                Ok(means)
            }
            Reduction::Min => self.extreme::<-1>(axis),
            Reduction::Max => self.extreme::<1>(axis),
            Reduction::Norm1 => {
                self.fold(axis, Reducer { start: 0.0, term: f64x2::abs, join: sum })
            }
            Reduction::NormInfinity => {
                self.fold(axis, Reducer { start: 0.0, term: f64x2::abs, join: most })
            }
            Reduction::Norm2 if self.is_safe_to_square()? => {
                let mut norms =
                    self.fold(axis, Reducer { start: 0.0, term: |x| x * x, join: sum })?;
                norms.iter_mut().for_each(|norm| *norm = norm.sqrt());
                Ok(norms)
            }
            Reduction::Norm2 => {
                let mut norms = memory::zeroed(Dense::checked_size(&self.shape_without(axis)?)?)?;
                self.fold_by_walk(axis, &mut norms, &libm::hypot).map(|()| norms)
            }
        }
    }

    /// How many elements each result stands for. The axis must exist.
    fn reduced_count(&self, axis: Option<usize>) -> u64 {
        axis.map_or(self.shape().size(), |axis| self.shape()[axis] as u64)
    }

    fn is_safe_to_square(&self) -> Result<bool> {
        let term = |x: f64x2| {
            let start = pair(SAFE_TO_SQUARE.start);
            let end = pair(SAFE_TO_SQUARE.end);
            x.abs() & !(x.abs().simd_ge(start) & x.abs().simd_lt(end))
        };
        Ok(self.dtype() != Dtype::Float64
            || self.fold(None, Reducer { start: 0.0, term, join: sum })?[0] == 0.0)
    }

    /// The greatest elements, or with a `SIGN` of −1 the least.
    fn extreme<const SIGN: i8>(&self, axis: Option<usize>) -> Result<Vec<f64>> {
        let sign = f64::from(SIGN);
        let term = |x: f64x2| x * pair(SIGN.into());
        let mut results =
            self.fold(axis, Reducer { start: f64::NEG_INFINITY, term, join: most })?;
        let each = self.reduced_count(axis);
        ensure!(each > 0, ShapeMismatch, "there is no least or greatest of no elements");
        if !self.is_dense() && results.iter().any(|&result| result < 0.0) {
            let stored =
                self.fold(axis, Reducer { start: 0.0, term: |_| f64x2::ONE, join: sum })?;
            for (result, count) in results.iter_mut().zip(stored) {
                if count < each as f64 && *result < 0.0 {
                    *result = 0.0 * sign;
                }
            }
        }
        results.iter_mut().for_each(|result| *result *= sign);
        Ok(results)
    }

    /// Folds the stored entries into one result for each position of the other axes.
    fn fold(
        &self,
        axis: Option<usize>,
        fold: Reducer<impl Fn(f64x2) -> f64x2, impl Fn(f64x2, f64x2) -> f64x2>,
    ) -> Result<Vec<f64>> {
        let shape = self.shape_without(axis)?;
        let mut results = memory::filled(fold.start, Dense::checked_size(&shape)?)?;
        if !fold.directly(self, axis, &mut results)? {
            self.fold_by_walk(axis, &mut results, &|so_far, value| fold.step(so_far, value))?;
        }
        Ok(results)
    }

    fn fold_by_walk(
        &self,
        axis: Option<usize>,
        results: &mut [f64],
        step: &dyn Fn(f64, f64) -> f64,
    ) -> Result<()> {
        let mut strides = Dense::packed_strides(&self.shape_without(axis)?, false);
        if let Some(axis) = axis {
            strides.insert(axis, 0);
        }
        self.for_each(&mut |at, value| {
            let result = &mut results[at.iter().zip(&strides).map(|(i, s)| i * s).sum::<usize>()];
            *result = step(*result, value);
            Ok(())
        })
    }
}
