//! A loss as the solvers use it: at one score, at four, or at all of a row's outputs.

use wide::f32x4;

use super::{Loss, Task};
use crate::simd::{MAX_EXPONENT, exp_negative, larger, splat, total, update, vector};

/// A loss function with its parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Criterion {
    pub task: Task,
    pub loss: Loss,
    /// Measured on the labels, such as Huber's width or the mean count.
    pub scale: f32,
    /// Given by the user, such as the quantile.
    pub parameter: f32,
}

/// A loss ℓ and its derivatives with respect to the score, at one score or at four.
#[derive(Clone, Copy, Debug)]
pub struct Point<T = f32> {
    pub loss: T,
    /// ℓ′.
    pub slope: T,
    /// ℓ″.
    pub curvature: T,
    /// An approximate upper bound on the curvature that a step from here can meet. For a badly
    /// misclassified row ℓ″ is 0, but the step heads towards the curved part of the loss.
    pub bound: T,
}

impl Point<f32x4> {
    /// max(ℓ″, 0.05·min(bound, ℓ′²/ℓ)), for a preconditioner. Where the loss is linear, the floor
    /// is a tenth of the curvature of the parabola with the same value and slope and a minimum of
    /// 0.
    #[inline(always)]
    pub fn floored_curvature(self) -> f32x4 {
        let parabola = self.slope * (self.slope / (self.loss + splat(f32::MIN_POSITIVE)));
        self.curvature.fast_max(splat(0.05) * self.bound.fast_min(parabola))
    }
}

impl Criterion {
    /// `option` is the value of the loss's own option.
    pub fn new(task: Task, loss: Loss, option: Option<f64>, scale: f64) -> Self {
        let parameter = loss.function().parameter(option) as f32;
        Self { task, loss, scale: (scale as f32).max(1e-30), parameter }
    }

    pub fn typical_curvature(&self) -> f64 {
        self.loss.function().typical_curvature(self)
    }

    pub fn max_counted(&self) -> f32 {
        self.loss.function().max_counted(self)
    }

    /// Whether the loss is a softmax, which is unchanged by adding a constant to a row's scores.
    pub fn is_softmax(&self, outputs: usize) -> bool {
        self.task == Task::Classes && self.loss == Loss::Logistic && outputs > 1
    }

    #[inline(always)]
    pub fn at(&self, score: f32, target: f32) -> Point {
        let Point { loss, slope, curvature, bound } = self.at_four(splat(score), splat(target));
        let [loss, slope, curvature, bound] =
            [loss, slope, curvature, bound].map(|x| x.to_array()[0]);
        Point { loss, slope, curvature, bound }
    }

    /// The loss and the curvature bound of a row with several outputs; `truth` lists the true ones.
    /// Overwrites `scores` with slopes and fills `curvatures`. Both are padded to whole vectors.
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
        // `curvatures` holds the targets at first. Padding gets a score so low that its loss is 0.
        curvatures.fill(0.0);
        truth.iter().for_each(|&output| curvatures[output as usize] = 1.0);
        scores[outputs..].fill(-2.0 * MAX_EXPONENT);
        let mut loss = f32x4::ZERO;
        let mut bound = f32x4::ZERO;
        for (score, curvature) in
            scores.as_chunks_mut().0.iter_mut().zip(curvatures.as_chunks_mut().0)
        {
            let point = self.at_four(f32x4::new(*score), f32x4::new(*curvature));
            *score = point.slope.to_array();
            *curvature = point.floored_curvature().to_array();
            loss += point.loss;
            bound = bound.fast_max(point.bound);
        }
        (total(loss), bound.to_array().into_iter().fold(0.0, larger))
    }
}

#[inline(always)]
fn softmax(scores: &mut [f32], curvatures: &mut [f32], classes: usize, class: usize) -> (f32, f32) {
    let first = scores[0];
    let vectors = scores.len() / 4;
    scores[classes..].fill(first);
    let tops = (0..vectors).fold(splat(first), |top, at| top.fast_max(vector(scores, at)));
    let top = tops.to_array().into_iter().fold(first, larger);
    let behind = top - scores[class];
    update(scores, |_, score| exp_negative(splat(top) - score));
    scores[classes..].fill(0.0);
    // Sum the other classes separately, or a confident row's small loss would be rounded away.
    let own = std::mem::take(&mut scores[class]);
    let others = total((0..vectors).fold(f32x4::ZERO, |sum, at| sum + vector(scores, at)));
    let share = 1.0 / (own + others);
    update(scores, |_, odds| odds * splat(share));
    update(curvatures, |at, _| vector(scores, at) * (f32x4::ONE - vector(scores, at)));
    let right = own * share;
    let wrong = others * share;
    let loss = behind + libm::log1pf(others + (own - 1.0));
    scores[class] = -wrong;
    curvatures[class] = wrong * larger(right, 0.05 / (1.0 + loss));
    (loss, wrong * larger(right, 0.5))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::probabilities;

    fn criterion(loss: Loss) -> Criterion {
        Criterion { task: loss.usual_task(), loss, scale: 0.75, parameter: 0.8 }
    }

    fn close(actual: f32, expected: f64, tolerance: f64) {
        assert!((f64::from(actual) - expected).abs() <= tolerance, "{actual} is not {expected}");
    }

    #[test]
    fn logistic_loss_matches_its_formula() {
        for score in (-3000..3000).map(|step| step as f32 / 100.0) {
            let point = criterion(Loss::Logistic).at(score, 1.0);
            let z = f64::from(score);
            let loss = (-z).exp().ln_1p();
            let wrong = 1.0 / (1.0 + z.exp());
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
        for loss in Loss::ALL.iter().copied().map(criterion) {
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
