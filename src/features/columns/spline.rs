//! A number as features: the value itself, or a piecewise-linear spline basis.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use super::number::rise;
use crate::data::Table;
use crate::simd::{larger, smaller, splat, total};

/// With no knots the one feature is the value, and with two it is the value clipped to them. With
/// more, each knot has a hat function: a feature that is 1 there and 0 at the neighbouring knots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Spline {
    pub knots: Vec<f32>,
}

/// The fractional index of `x` among two or more ascending knots, such as 2.25, clamped to the
/// ends.
pub fn position_among(knots: &[f32], x: f32) -> f32 {
    let x = smaller(larger(x, knots[0]), knots[knots.len() - 1]);
    // Counting has no branch to mispredict, as a search would.
    let (quads, rest) = knots[1..].as_chunks::<4>();
    let below = quads
        .iter()
        .fold(f32x4::ZERO, |sum, &quad| sum + (f32x4::new(quad).simd_lt(splat(x)) & f32x4::ONE));
    let at = total(below) as usize + rest.iter().filter(|&&knot| knot < x).count();
    let [x, low, high] = [x, knots[at], knots[at + 1]].map(f64::from);
    (at as f64 + (x - low) / (high - low)) as f32
}

/// The shortest decimal for `knots[at] + offset` that tells it from its neighbours.
pub fn spell_knot(knots: &[f32], at: usize, offset: f64) -> String {
    let knot = f64::from(knots[at]);
    let others = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|other| knots.get(other));
    let gap = others.map(|&other| (f64::from(other) - knot).abs()).fold(f64::MAX, f64::min);
    let value = knot + offset;
    let is_near =
        |text: &String| text.parse().is_ok_and(|short: f64| (short - value).abs() <= 0.1 * gap);
    let short = (0..12).map(|decimals| format!("{value:.decimals$}")).find(is_near);
    short
        .map_or_else(|| format!("{value:.2e}"), |text| if text == "-0" { "0".into() } else { text })
}

/// A plain line goes on past the training values for this many times their range.
const REACH: f64 = 2.0;
/// Fewer rows than this say little of a column's range.
const MIN_BOUNDED_ROWS: usize = 20;

impl Spline {
    /// A line that levels off some way beyond `low` and `high`, if `table` shows the range. The
    /// slope in a column that `is_narrow` may be noise, so it is always bounded.
    pub fn bounded(low: f64, high: f64, table: &Table, is_narrow: bool) -> Self {
        let reach = REACH * (high - low);
        let knots = vec![(low - reach) as f32, (high + reach) as f32];
        let is_known = is_narrow || table.rows() >= MIN_BOUNDED_ROWS;
        if is_known && rise(&knots) { Self { knots } } else { Self::default() }
    }

    /// Whether `x` is further beyond the outer knots than they are apart.
    pub fn is_far_from(&self, x: f32) -> bool {
        matches!(self.knots[..], [low, .., high] if x < low - (high - low) || x > high + (high - low))
    }

    pub fn is_curved(&self) -> bool {
        self.knots.len() > 2
    }

    pub fn features(&self) -> usize {
        if self.is_curved() { self.knots.len() } else { 1 }
    }

    pub fn is_valid(&self) -> bool {
        self.knots.len() != 1 && rise(&self.knots)
    }

    /// For a line, the clipped value; for a curve, the value's position among the knots.
    #[inline]
    pub fn place(&self, x: f32) -> f32 {
        match self.knots[..] {
            _ if x.is_nan() => x,
            [] => x,
            [low, high] => x.clamp(low, high),
            _ => position_among(&self.knots, x),
        }
    }

    /// Emits the features for a result of [`Self::place`].
    #[inline]
    pub fn encode(&self, place: f32, mut emit: impl FnMut(usize, f32)) {
        if self.is_curved() { super::cross::functions_at(place, emit) } else { emit(0, place) }
    }
}
