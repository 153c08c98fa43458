//! The penalty on the weights: l2/2·Σ(rⱼwⱼ)² + l1·Σ|wⱼ|. Biases have none.

use std::ops::Range;

use super::{Dimensions, Vector, Weights, kernel};
use crate::simd::{splat, update};
use crate::work::Work;

#[derive(Clone, Debug, Default)]
pub struct Penalty {
    pub l2: f64,
    pub l1: f64,
    /// r, or empty if every rⱼ is 1. Roots are stored since r² could be out of float32's range.
    pub roots: Vector,
}

impl Penalty {
    /// The L2 term's second derivative in any one of the feature's weights.
    #[inline]
    pub fn curvature(&self, feature: usize) -> f64 {
        self.l2 * self.roots.get(feature).map_or(1.0, |&root| f64::from(root).powi(2))
    }

    /// gradient += times·∇L2, where `gradient` covers only `places`. Returns the L2 term over `places`.
    #[inline(never)]
    pub(super) fn add_l2(
        &self,
        dimensions: Dimensions,
        weights: &[f32],
        places: Range<usize>,
        times: f64,
        gradient: &mut [f32],
    ) -> f64 {
        if self.l2 == 0.0 {
            return 0.0;
        }
        let lanes = dimensions.lanes();
        let l2 = times * self.l2;
        let weights = &weights[places.start..places.end.min(dimensions.biases())];
        let mut own = weights.to_vec();
        let first = places.start / lanes;
        match (lanes, &self.roots[..]) {
            (_, []) => kernel::mix_dense((0.0, &mut own), (l2 as f32, weights)),
            (1, roots) => {
                kernel::multiply_dense(&mut own, &roots[first..], 1.0);
                kernel::multiply_dense(&mut own, &roots[first..], l2 as f32);
            }
            (_, roots) => {
                own.chunks_exact_mut(lanes).zip(&roots[first..]).for_each(|(line, &root)| {
                    let factor = (l2 * f64::from(root)) as f32;
                    update(line, |_, w| splat(factor) * (splat(root) * w));
                })
            }
        }
        kernel::add_dense(gradient, &own, 1.0);
        0.5 * kernel::precise_dot(&own, weights) / times
    }

    #[inline(never)]
    pub fn value(&self, Weights { dimensions, values }: &Weights, work: &Work) -> f64 {
        dimensions.sum(values.len(), work, &|places, unused| {
            self.add_l2(*dimensions, values, places.clone(), 1.0, unused)
                + self.l1_value(*dimensions, values, places)
        })
    }

    /// The L1 term over `places`.
    pub(super) fn l1_value(
        &self,
        dimensions: Dimensions,
        weights: &[f32],
        places: Range<usize>,
    ) -> f64 {
        if self.l1 == 0.0 {
            return 0.0;
        }
        let weights = &weights[places.start..places.end.min(dimensions.biases())];
        self.l1 * weights.iter().map(|&weight| f64::from(weight.abs())).sum::<f64>()
    }

    /// gradient += times·∇L2 at `weights`. Returns the L2 term.
    pub fn add_gradient(
        &self,
        dimensions: Dimensions,
        weights: &[f32],
        times: f64,
        gradient: &mut [f32],
        work: &Work,
    ) -> f64 {
        dimensions.fill_and_sum(gradient, work, &|places, part| {
            self.add_l2(dimensions, weights, places, times, part)
        })
    }
}
