//! Each loss and its derivatives with respect to a row's scores, four at a time.

use std::f32::consts::{LN_2, LOG2_E};

use wide::{f32x4, u32x4};

use super::{Loss, Task};
use crate::constants::{HUBER_WIDTH, MOST_COUNTED_RESIDUAL, QUANTILE_WIDTH};
use crate::simd::{larger, splat, total, update, vector};

/// A loss with all that it needs to judge a score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criterion {
    pub task: Task,
    pub loss: Loss,
    /// Huber's width, half the width of the quantile loss's corner, or the mean count.
    pub scale: f32,
    pub quantile: f32,
}

/// A loss ℓ at one score, or at four.
#[derive(Clone, Copy, Debug)]
pub struct Point<T = f32> {
    pub loss: T,
    /// ℓ′.
    pub slope: T,
    /// ℓ″.
    pub curvature: T,
    /// About the most curvature that a step from here can meet. Far on the wrong side ℓ″ is 0,
    /// but a step there is heading for the corner.
    pub bound: T,
}

/// Adding this leaves a small number's nearest integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;
/// Beyond this e⁻ˣ is 0: subnormals are slow, and an outlier would magnify any other floor.
const MOST_EXPONENT: f32 = 40.0;
/// Keeps an expected count finite.
const MOST_LOG_COUNT: f32 = 70.0;
/// Of f² to f⁵, in a polynomial for 2ᶠ between −½ and ½.
const EXP2_TERMS: [f32; 4] = [0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_473];

/// e⁻ˣ for x ≥ 0, to 3 parts in 10⁷, without the branches of a general `exp`. NaN passes through.
#[inline(always)]
pub fn exp_negative(x: f32x4) -> f32x4 {
    let power = splat(MOST_EXPONENT).fast_min(x) * splat(-LOG2_E);
    let rounded = power + splat(ROUNDER);
    let f = power - (rounded - splat(ROUNDER));
    let ([c2, c3, c4, c5], f2) = (EXP2_TERMS, f * f);
    let low = (f32x4::ONE + splat(LN_2) * f) + f2 * (splat(c2) + splat(c3) * f);
    let exponent = bytemuck::cast::<_, u32x4>(rounded + splat(127.0)) << 23;
    let value =
        (low + f2 * f2 * (splat(c4) + splat(c5) * f)) * bytemuck::cast::<_, f32x4>(exponent);
    value & !x.simd_gt(splat(MOST_EXPONENT))
}

#[inline(always)]
fn polynomial<const N: usize>(x: f32x4, terms: [f32; N]) -> f32x4 {
    terms[..N - 1].iter().rev().fold(splat(terms[N - 1]), |sum, &term| sum * x + splat(term))
}

/// ln(1 + x) for x in [0, 1], by the series of 2·atanh(x / (2 + x)).
#[inline(always)]
fn ln_one_plus(x: f32x4) -> f32x4 {
    let s = x / (splat(2.0) + x);
    s * polynomial(s * s, [2.0, 2.0 / 3.0, 0.4, 2.0 / 7.0, 2.0 / 9.0, 0.2])
}

#[inline(always)]
fn clamp(x: f32x4, least: f32, most: f32) -> f32x4 {
    splat(most).fast_min(splat(least).fast_max(x))
}

#[inline(always)]
fn logistic(margin: f32x4, sign: f32x4) -> Point<f32x4> {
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

#[inline(always)]
fn hinge(margin: f32x4, sign: f32x4) -> Point<f32x4> {
    let shortfall = clamp(f32x4::ONE - margin, 0.0, 1.0);
    let bound = margin.simd_lt(f32x4::ONE) & f32x4::ONE;
    Point {
        loss: shortfall * (f32x4::ONE - margin - f32x4::HALF * shortfall),
        slope: -sign * shortfall,
        curvature: margin.simd_gt(f32x4::ZERO) & bound,
        bound,
    }
}

#[inline(never)]
fn poisson(score: f32x4, count: f32x4) -> Point<f32x4> {
    let mean = clamp(score, -MOST_LOG_COUNT, MOST_LOG_COUNT).exp();
    let u = score - count.fast_max(splat(f32::MIN_POSITIVE)).ln();
    // The loss is y·(eᵘ − 1 − u), whose terms nearly cancel at a good fit.
    let near = u * u * polynomial(u, [0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
    let far = (mean - count * (f32x4::ONE + u)).abs();
    Point {
        loss: (u.abs().simd_lt(splat(0.2)) & count.simd_gt(f32x4::ZERO)).select(count * near, far),
        slope: mean - count,
        curvature: mean,
        bound: mean.fast_max(count),
    }
}

#[inline(always)]
fn huber(error: f32x4, width: f32) -> Point<f32x4> {
    let slope = clamp(error, -width, width);
    Point {
        loss: slope * (error - f32x4::HALF * slope),
        slope,
        curvature: error.abs().simd_le(splat(width)) & f32x4::ONE,
        bound: splat(width) / error.abs().fast_max(splat(width)),
    }
}

/// The pinball loss averaged over errors within `width`, less a constant that keeps its least at 0.
#[inline(always)]
fn pinball(error: f32x4, width: f32, quantile: f32) -> Point<f32x4> {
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

impl Point<f32x4> {
    /// The curvature for a preconditioner. Where the loss is straight, it is a tenth of that of the
    /// parabola with the same value and slope.
    #[inline(always)]
    pub fn floored_curvature(self) -> f32x4 {
        let parabola = self.slope * (self.slope / (self.loss + splat(f32::MIN_POSITIVE)));
        self.curvature.fast_max(splat(0.05) * self.bound.fast_min(parabola))
    }
}

impl Criterion {
    /// The curvature that a row is expected to have, or the most that it can.
    pub fn typical_curvature(&self) -> f64 {
        match self.loss {
            Loss::Logistic => 0.25,
            Loss::Hinge | Loss::Squared | Loss::Huber => 1.0,
            Loss::Poisson => self.scale.into(),
            // The normal density at its mean.
            Loss::Quantile => 0.4 * QUANTILE_WIDTH / f64::from(self.scale),
        }
    }

    /// The most of a row's loss that counts towards the scale of the gap.
    pub fn most_counted(&self) -> f32 {
        let scale = f64::from(self.scale);
        match self.loss {
            Loss::Huber => (MOST_COUNTED_RESIDUAL / HUBER_WIDTH * scale * scale) as f32,
            Loss::Quantile => (MOST_COUNTED_RESIDUAL / QUANTILE_WIDTH * scale) as f32,
            _ => f32::MAX,
        }
    }

    /// Whether adding one number to all of a row's scores changes nothing.
    pub fn is_softmax(&self, outputs: usize) -> bool {
        self.task == Task::Classes && self.loss == Loss::Logistic && outputs > 1
    }

    /// For scores that are judged each on its own. A class's target is 0 or 1.
    #[inline(always)]
    pub fn at_four(&self, score: f32x4, target: f32x4) -> Point<f32x4> {
        let (sign, error) = (target + target - f32x4::ONE, score - target);
        match self.loss {
            Loss::Logistic => logistic(sign * score, sign),
            Loss::Hinge => hinge(sign * score, sign),
            Loss::Squared => Point {
                loss: f32x4::HALF * error * error,
                slope: error,
                curvature: f32x4::ONE,
                bound: f32x4::ONE,
            },
            Loss::Poisson => poisson(score, target),
            Loss::Huber => huber(error, self.scale),
            Loss::Quantile => pinball(error, self.scale, self.quantile),
        }
    }

    #[inline(always)]
    pub fn at(&self, score: f32, target: f32) -> Point {
        let Point { loss, slope, curvature, bound } = self.at_four(splat(score), splat(target));
        let [loss, slope, curvature, bound] =
            [loss, slope, curvature, bound].map(|x| x.to_array()[0]);
        Point { loss, slope, curvature, bound }
    }

    /// For a row of several outputs, of which those in `truth` are right. Turns `scores` into slopes
    /// and fills `curvatures`, both padded to whole vectors. Gives the loss and the curvature bound.
    #[inline(never)]
    pub fn at_outputs(
        &self,
        scores: &mut [f32],
        curvatures: &mut [f32],
        outputs: usize,
        truth: &[u32],
    ) -> (f32, f32) {
        if self.is_softmax(outputs) {
            return softmax(scores, curvatures, outputs, truth[0] as usize);
        }
        // The targets, until each is replaced. Padding is so far on the right side that it adds 0.
        curvatures.fill(0.0);
        truth.iter().for_each(|&output| curvatures[output as usize] = 1.0);
        scores[outputs..].fill(-2.0 * MOST_EXPONENT);
        let (mut loss, mut bound) = (f32x4::ZERO, f32x4::ZERO);
        for (score, curvature) in
            scores.as_chunks_mut().0.iter_mut().zip(curvatures.as_chunks_mut().0)
        {
            let point = self.at_four(f32x4::new(*score), f32x4::new(*curvature));
            (*score, *curvature) = (point.slope.to_array(), point.floored_curvature().to_array());
            (loss, bound) = (loss + point.loss, bound.fast_max(point.bound));
        }
        (total(loss), bound.to_array().into_iter().fold(0.0, larger))
    }
}

#[inline(always)]
fn softmax(scores: &mut [f32], curvatures: &mut [f32], classes: usize, class: usize) -> (f32, f32) {
    let (first, vectors) = (scores[0], scores.len() / 4);
    scores[classes..].fill(first);
    let tops = (0..vectors).fold(splat(first), |top, at| top.fast_max(vector(scores, at)));
    let top = tops.to_array().into_iter().fold(first, larger);
    let behind = top - scores[class];
    update(scores, |_, score| exp_negative(splat(top) - score));
    scores[classes..].fill(0.0);
    // The other classes are summed apart, or a sure row's small loss would be rounded away.
    let own = std::mem::take(&mut scores[class]);
    let others = total((0..vectors).fold(f32x4::ZERO, |sum, at| sum + vector(scores, at)));
    let share = 1.0 / (own + others);
    update(scores, |_, odds| odds * splat(share));
    update(curvatures, |at, _| vector(scores, at) * (f32x4::ONE - vector(scores, at)));
    let (right, wrong) = (own * share, others * share);
    let loss = behind + libm::log1pf(others + (own - 1.0));
    (scores[class], curvatures[class]) = (-wrong, wrong * larger(right, 0.05 / (1.0 + loss)));
    (loss, wrong * larger(right, 0.5))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::probabilities;

    fn criterion(loss: Loss) -> Criterion {
        Criterion { task: loss.usual_task(), loss, scale: 0.75, quantile: 0.8 }
    }

    fn close(actual: f32, expected: f64, tolerance: f64) {
        assert!((f64::from(actual) - expected).abs() <= tolerance, "{actual} is not {expected}");
    }

    #[test]
    fn logistic_loss_matches_its_formula() {
        for score in (-3000..3000).map(|step| step as f32 / 100.0) {
            let (point, z) = (criterion(Loss::Logistic).at(score, 1.0), f64::from(score));
            let (loss, wrong) = ((-z).exp().ln_1p(), 1.0 / (1.0 + z.exp()));
            close(point.loss, loss, 3e-6 * loss);
            close(-point.slope, wrong, 3e-6 * wrong);
            close(point.curvature, wrong * (1.0 - wrong), 1e-6);
        }
    }

    #[test]
    fn poisson_loss_is_half_the_deviance() {
        for count in [0.0, 0.5, 3.0, 1000.0f64] {
            for score in (-50..100).map(|step| step as f32 / 10.0) {
                let mean = f64::from(score).exp();
                let own = if count > 0.0 { count * (count / mean).ln() } else { 0.0 };
                let loss = own - count + mean;
                let actual = criterion(Loss::Poisson).at(score, count as f32).loss;
                close(actual, loss, 2e-4 * loss + 1e-7);
            }
        }
    }

    #[test]
    fn derivatives_match_finite_differences() {
        use Loss::*;
        for loss in [Logistic, Hinge, Squared, Poisson, Huber, Quantile].map(criterion) {
            for (score, target) in [(-1.5, 1.0), (0.4, 1.0), (-0.3, 0.0), (2.0, 1.0), (2.0, 0.0)] {
                let [before, here, after] = [-0.01, 0.0, 0.01].map(|h| loss.at(score + h, target));
                close(here.slope, f64::from(after.loss - before.loss) / 0.02, 1e-3);
                close(here.curvature, f64::from(after.slope - before.slope) / 0.02, 1e-3);
            }
        }
    }

    #[test]
    fn softmax_survives_very_low_scores() {
        let mut output = [0.0; 3];
        probabilities(&[-1000.0, -1001.0, -1002.0], &mut output);
        assert_eq!(output.map(|p| (p * 1000.0).round()), [665.0, 245.0, 90.0]);
        let mut slopes = [-1000.0, -1001.0, -1002.0, 0.0];
        let (loss, _) = criterion(Loss::Logistic).at_outputs(&mut slopes, &mut [0.0; 4], 3, &[1]);
        close(loss, -output[1].ln(), 1e-6);
        for (slope, expected) in
            slopes.into_iter().zip([output[0], output[1] - 1.0, output[2], 0.0])
        {
            close(slope, expected, 1e-6);
        }
    }
}
