//! The pinball loss, smoothed by averaging over errors within ± the criterion's scale, minus a
//! constant that keeps its minimum at 0.

use wide::f32x4;

use super::{Link, LossFunction, MAX_COUNTED_RESIDUAL, Metric};
use crate::objective::{Criterion, Point};
use crate::simd::{clamp, splat};

/// The half-width of the smoothing, in standard deviations. It biases the quantile by O(`WIDTH`²).
const WIDTH: f64 = 0.1;

fn pinball(label: f64, score: f64, quantile: f64) -> f64 {
    (label - score) * (quantile - f64::from(label < score))
}

pub struct Quantile;

impl LossFunction for Quantile {
    fn link(&self) -> Link {
        Link::Identity
    }

    #[inline]
    fn at(&self, criterion: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let error = score - target;
        let width = criterion.scale;
        let quantile = criterion.parameter;
        let steepness = splat(0.5 / width);
        let shifted = error + splat(width * (1.0 - 2.0 * quantile));
        let slope = clamp(shifted * steepness, -quantile, 1.0 - quantile);
        Point {
            loss: slope * (shifted - splat(width) * slope),
            slope,
            curvature: error.abs().simd_le(splat(width)) & steepness,
            bound: f32x4::ONE / error.abs().fast_max(splat(2.0 * width)),
        }
    }

    fn option(&self) -> Option<&'static str> {
        Some("quantile")
    }

    fn parameter(&self, quantile: Option<f64>) -> f64 {
        quantile.unwrap_or(0.5)
    }

    fn scale(&self, _: Option<f64>, _: f64, deviation: f64) -> f64 {
        WIDTH * deviation
    }

    fn needs_residuals(&self, _: Option<f64>) -> bool {
        true
    }

    fn constant(&self, criterion: &Criterion, _: f64, quantile: &dyn Fn(f64) -> f64) -> f64 {
        quantile(criterion.parameter.into())
    }

    /// The density of normal residuals at their mean, 0.4/σ.
    fn typical_curvature(&self, criterion: &Criterion) -> f64 {
        0.4 * WIDTH / f64::from(criterion.scale)
    }

    /// Few rows lie in the smoothed corner, so every row gets the mean curvature.
    fn expected_curvature(&self, criterion: &Criterion, _: Point<f32x4>) -> f32x4 {
        splat(self.typical_curvature(criterion) as f32)
    }

    fn dispersion(&self, criterion: &Criterion, _: f64, _: f64) -> f64 {
        let quantile = criterion.parameter;
        f64::from(quantile * (1.0 - quantile)) / self.typical_curvature(criterion)
    }

    fn max_counted(&self, criterion: &Criterion) -> f32 {
        (MAX_COUNTED_RESIDUAL / WIDTH * f64::from(criterion.scale)) as f32
    }

    fn metrics(&self) -> &'static [Metric] {
        &[
            Metric { name: "pinballLoss", of: pinball },
            Metric { name: "coverage", of: |label, score, _| f64::from(label <= score) },
        ]
    }
}
