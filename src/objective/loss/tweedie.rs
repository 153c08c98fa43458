//! Half the Tweedie deviance of an amount y with the mean μ = eˢ and a variance like μᵖ, 1 < p < 2:
//! μ²⁻ᵖ/(2 − p) + y·μ¹⁻ᵖ/(p − 1) − y²⁻ᵖ/((2 − p)(p − 1)).

use wide::f32x4;

use super::gamma::exp_excess;
use super::{Link, LossFunction, Metric};
use crate::objective::{Criterion, Point};
use crate::simd::{clamp, splat};

/// Keeps the powers of the mean finite in float32.
const MAX_SCORE: f32 = 42.0;

fn deviance(amount: f64, score: f64, power: f64) -> f64 {
    let [up, down] = [2.0 - power, power - 1.0];
    2.0 * (libm::exp(up * score) / up + amount * libm::exp(-down * score) / down
        - libm::pow(amount, up) / (up * down))
}

pub struct Tweedie;

impl LossFunction for Tweedie {
    fn link(&self) -> Link {
        Link::Log
    }

    #[inline]
    fn at(&self, criterion: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let up = splat(2.0 - criterion.parameter);
        let down = splat(criterion.parameter - 1.0);
        let score = clamp(score, -MAX_SCORE, MAX_SCORE);
        let log_target =
            clamp(target.fast_max(splat(f32::MIN_POSITIVE)).ln(), -MAX_SCORE, MAX_SCORE);
        let u = score - log_target;
        let rising = (up * score).exp();
        let falling = target * (-down * score).exp();
        // In u = ln(μ/y), the loss is a sum of two terms that do not cancel.
        let unit = (up * log_target).exp();
        let excess =
            exp_excess(up * u, rising / unit) / up + exp_excess(-down * u, falling / unit) / down;
        let curvature = up * rising + down * falling;
        Point {
            loss: target.simd_gt(f32x4::ZERO).select(unit * excess.abs(), rising / up),
            slope: rising - falling,
            curvature,
            bound: curvature.fast_max(unit),
        }
    }

    fn option(&self) -> Option<&'static str> {
        Some("tweediePower")
    }

    fn parameter(&self, power: Option<f64>) -> f64 {
        power.unwrap_or(1.5)
    }

    fn exposure_power(&self, power: Option<f64>) -> f64 {
        2.0 - self.parameter(power)
    }

    fn refuses(&self, label: f64) -> Option<&'static str> {
        (label < 0.0).then_some("amounts of 0 or more")
    }

    fn typical_curvature(&self, criterion: &Criterion) -> f64 {
        libm::pow(criterion.scale.into(), 2.0 - f64::from(criterion.parameter))
    }

    /// The Fisher information, μ²⁻ᵖ.
    fn expected_curvature(&self, criterion: &Criterion, point: Point<f32x4>) -> f32x4 {
        (point.curvature + splat(criterion.parameter - 1.0) * point.slope).abs()
    }

    fn metrics(&self) -> &'static [Metric] {
        &[Metric { name: "tweedieDeviance", of: deviance }]
    }
}
