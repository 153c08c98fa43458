//! Half the deviance of a count y with the mean μ = eˢ: y·ln(y/μ) − y + μ.

use wide::f32x4;

use super::{Link, LossFunction, Metric};
use crate::objective::{Criterion, Point};
use crate::simd::{clamp, polynomial, splat};

/// Keeps the mean finite in float32.
const MAX_SCORE: f32 = 70.0;

fn deviance(count: f64, score: f64, _: f64) -> f64 {
    let log_ratio = if count > 0.0 { libm::log(count) - score } else { 0.0 };
    2.0 * (count * log_ratio - (count - libm::exp(score)))
}

pub struct Poisson;

impl LossFunction for Poisson {
    fn link(&self) -> Link {
        Link::Log
    }

    #[inline]
    fn at(&self, _: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let count = target;
        let mean = clamp(score, -MAX_SCORE, MAX_SCORE).exp();
        let u = score - count.fast_max(splat(f32::MIN_POSITIVE)).ln();
        // The loss is y·(eᵘ − 1 − u), whose terms nearly cancel at a good fit.
        let near = u * u * polynomial(u, [0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
        let far = (mean - count * (f32x4::ONE + u)).abs();
        Point {
            loss: (u.abs().simd_lt(splat(0.2)) & count.simd_gt(f32x4::ZERO))
                .select(count * near, far),
            slope: mean - count,
            curvature: mean,
            bound: mean.fast_max(count),
        }
    }

    fn exposure_power(&self, _: Option<f64>) -> f64 {
        1.0
    }

    fn refuses(&self, label: f64) -> Option<&'static str> {
        (label < 0.0).then_some("counts of 0 or more")
    }

    fn typical_curvature(&self, criterion: &Criterion) -> f64 {
        criterion.scale.into()
    }

    fn metrics(&self) -> &'static [Metric] {
        &[Metric { name: "poissonDeviance", of: deviance }]
    }
}
