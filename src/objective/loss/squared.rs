//! The squared loss of the error e: e²/2.

use wide::f32x4;

use super::{Link, LossFunction};
use crate::objective::{Criterion, Point};

pub struct Squared;

impl LossFunction for Squared {
    fn link(&self) -> Link {
        Link::Identity
    }

    #[inline(always)]
    fn at(&self, _: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let error = score - target;
        Point {
            loss: f32x4::HALF * error * error,
            slope: error,
            curvature: f32x4::ONE,
            bound: f32x4::ONE,
        }
    }

    fn is_quadratic(&self) -> bool {
        true
    }
}
