//! ln(1 + e⁻ᵐ) of the margin m. For more than two classes, [`Criterion`] takes the softmax.

use wide::f32x4;

use super::{Link, LossFunction};
use crate::objective::{Criterion, Point};
use crate::simd::{exp_negative, polynomial, splat};

/// ln(1 + x) for x in [0, 1], by the series of 2·atanh(x / (2 + x)).
#[inline]
fn ln_one_plus(x: f32x4) -> f32x4 {
    let s = x / (splat(2.0) + x);
    s * polynomial(s * s, [2.0, 2.0 / 3.0, 0.4, 2.0 / 7.0, 2.0 / 9.0, 0.2])
}

pub struct Logistic;

impl LossFunction for Logistic {
    fn link(&self) -> Link {
        Link::Logit
    }

    #[inline(always)]
    fn at(&self, _: &Criterion, score: f32x4, target: f32x4) -> Point<f32x4> {
        let sign = target + target - f32x4::ONE;
        let margin = sign * score;
        let odds = exp_negative(margin.abs());
        let likelier = f32x4::ONE / (f32x4::ONE + odds);
        let is_wrong = margin.simd_lt(f32x4::ZERO);
        let wrong = is_wrong.select(likelier, odds * likelier);
        let curvature = odds * likelier * likelier;
        Point {
            loss: ln_one_plus(odds) - (is_wrong & margin),
            slope: -sign * wrong,
            curvature,
            bound: is_wrong.select(f32x4::HALF * wrong, curvature),
        }
    }

    fn typical_curvature(&self, _: &Criterion) -> f64 {
        0.25
    }
}
