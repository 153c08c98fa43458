//! The Huber loss of the error e: e²/2 up to a width (the criterion's scale), and linear beyond.

use wide::f32x4;

use super::{Link, LossFunction, MAX_COUNTED_RESIDUAL};
use crate::objective::{Criterion, Point};
use crate::simd::{clamp, splat};

/// In standard deviations: Huber's own choice, 95% as efficient as least squares on normal errors.
const WIDTH: f64 = 1.345;

pub struct Huber;

impl LossFunction for Huber {
    fn link(&self) -> Link {
        Link::Identity
    }

    #[inline]
    fn at(&self, criterion: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let error = score - target;
        let width = criterion.scale;
        let slope = clamp(error, -width, width);
        Point {
            loss: slope * (error - f32x4::HALF * slope),
            slope,
            curvature: error.abs().simd_le(splat(width)) & f32x4::ONE,
            bound: splat(width) / error.abs().fast_max(splat(width)),
        }
    }

    fn option(&self) -> Option<&'static str> {
        Some("huberDelta")
    }

    fn scale(&self, delta: Option<f64>, _: f64, deviation: f64) -> f64 {
        delta.unwrap_or(WIDTH * deviation)
    }

    fn needs_residuals(&self, delta: Option<f64>) -> bool {
        delta.is_none()
    }

    fn constant(&self, _: &Criterion, _: f64, quantile: &dyn Fn(f64) -> f64) -> f64 {
        quantile(0.5)
    }

    fn expected_curvature(&self, _: &Criterion, point: Point<f32x4>) -> f32x4 {
        point.floored_curvature()
    }

    /// Capped at width², since no slope exceeds the width, even for an outlier.
    fn dispersion(&self, criterion: &Criterion, loss: f64, _: f64) -> f64 {
        (2.0 * loss).min(f64::from(criterion.scale).powi(2))
    }

    fn max_counted(&self, criterion: &Criterion) -> f32 {
        (MAX_COUNTED_RESIDUAL / WIDTH * f64::from(criterion.scale).powi(2)) as f32
    }
}
