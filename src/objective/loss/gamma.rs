//! Half the gamma deviance of an amount y with the mean μ = eˢ: ln(μ/y) + y/μ − 1.

use wide::f32x4;

use super::{Link, LossFunction, Metric};
use crate::objective::{Criterion, Point};
use crate::simd::{clamp, polynomial, splat};

/// Keeps y/μ finite in float32.
const MAX_LOG_RATIO: f32 = 60.0;

fn deviance(amount: f64, score: f64, _: f64) -> f64 {
    let log_ratio = libm::log(amount) - score;
    2.0 * (libm::expm1(log_ratio) - log_ratio)
}

/// eˣ − 1 − x, given eˣ. Near 0 its terms would cancel, so a series is used.
#[inline]
pub fn exp_excess(x: f32x4, exp: f32x4) -> f32x4 {
    let near = x * x * polynomial(x, [0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
    x.abs().simd_lt(splat(0.2)).select(near, exp - f32x4::ONE - x)
}

pub struct Gamma;

impl LossFunction for Gamma {
    fn link(&self) -> Link {
        Link::Log
    }

    #[inline]
    fn at(&self, _: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let log_ratio = target.fast_max(splat(f32::MIN_POSITIVE)).ln() - score;
        let ratio = clamp(log_ratio, -MAX_LOG_RATIO, MAX_LOG_RATIO).exp();
        Point {
            loss: exp_excess(log_ratio, ratio).abs(),
            slope: f32x4::ONE - ratio,
            curvature: ratio,
            bound: ratio.fast_max(f32x4::ONE),
        }
    }

    fn refuses(&self, label: f64) -> Option<&'static str> {
        (label <= 0.0).then_some("amounts above 0: with zeros, use 'tweedie'")
    }

    /// The Fisher information, which is the same in every row.
    fn expected_curvature(&self, _: &Criterion, _: Point<f32x4>) -> f32x4 {
        f32x4::ONE
    }

    fn metrics(&self) -> &'static [Metric] {
        &[Metric { name: "gammaDeviance", of: deviance }]
    }
}
