//! The smoothed hinge loss of the margin m: 0 from m = 1, (1 − m)²/2 down to m = 0, and then ½ − m.
//! Its corner is rounded because a combiner needs a second derivative.

use wide::f32x4;

use super::{Link, LossFunction};
use crate::objective::{Criterion, Point};
use crate::simd::clamp;

pub struct Hinge;

impl LossFunction for Hinge {
    fn link(&self) -> Link {
        Link::Margin
    }

    #[inline(always)]
    fn at(&self, _: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let sign = target + target - f32x4::ONE;
        let margin = sign * score;
        let shortfall = clamp(f32x4::ONE - margin, 0.0, 1.0);
        let bound = margin.simd_lt(f32x4::ONE) & f32x4::ONE;
        Point {
            loss: shortfall * (f32x4::ONE - margin - f32x4::HALF * shortfall),
            slope: -sign * shortfall,
            curvature: margin.simd_gt(f32x4::ZERO) & bound,
            bound,
        }
    }

    fn expected_curvature(&self, _: &Criterion, point: Point<f32x4>) -> f32x4 {
        point.floored_curvature()
    }
}
