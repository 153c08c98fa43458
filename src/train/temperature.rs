//! Temperature scaling (Guo and others, 2017): z ← b + factor·(z − b) + shift for each score z,
//! where b is the score of the bias-only model.
//!
//! A few passes of SGD rank rows well but leave the scores under- or overconfident. The factor and
//! the shift are fitted on held-out rows to calibrate them, then folded into the weights.

use serde::{Deserialize, Serialize};
use wide::f32x4;

use crate::data::IdLists;
use crate::error::Result;
use crate::memory;
use crate::objective::{Criterion, Examples, Weights, kernel};
use crate::simd::{splat, total, update, vector};
use crate::solver::lbfgs::Problem;
use crate::solver::symsgd::descent::WeightTable;

const MAX_FACTOR: f64 = 8.0;
/// Gaussian priors that hold the factor near 1 and the shift near 0, with strengths in rows.
const PRIOR_ROWS: [f64; 2] = [1.0, 40.0];
const MAX_NEWTON_STEPS: usize = 16;
/// Newton's method ends when a step gains less than this share of the loss.
const TOLERANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Temperature {
    pub factor: f64,
    pub shift: f64,
}

impl Temperature {
    pub const NEUTRAL: Self = Self { factor: 1.0, shift: 0.0 };

    /// Whether it changes the loss by under about 0.5%, so that a rough value will do.
    pub fn is_mild(self) -> bool {
        libm::log(self.factor).abs() < 0.15
    }

    /// Extrapolates from a model of a `share` of the rows to one of all rows: a factor above 1
    /// becomes factor^share, since more rows make a model more confident anyway.
    pub fn for_all_rows(self, share: f64) -> Self {
        Self { factor: libm::pow(self.factor, share).min(self.factor), ..self }
    }
}

/// A linear model as the solvers hold it: `stride` numbers for each feature, its weights first.
pub struct Linear<'a> {
    cells: &'a [f32],
    stride: usize,
    bias: Vec<f64>,
}

impl<'a> From<&'a WeightTable> for Linear<'a> {
    fn from(table: &'a WeightTable) -> Self {
        Self { cells: table.cells(), stride: table.stride(), bias: table.bias.clone() }
    }
}

impl<'a> From<&'a Weights> for Linear<'a> {
    fn from(weights: &'a Weights) -> Self {
        Self { cells: &weights.values, stride: weights.dimensions.lanes(), bias: weights.bias() }
    }
}

/// The loss and the baseline that scores are evaluated with.
#[derive(Clone, Copy)]
pub struct HeldOutLoss<'a> {
    pub criterion: Criterion,
    /// b, for each output.
    pub baseline: &'a [f64],
}

/// Scores minus b, with the rows' targets and weights.
#[derive(Default)]
pub struct Scores {
    /// Row-major. With several outputs, each row is padded to whole SIMD vectors.
    pub values: Vec<f32>,
    pub targets: Vec<f32>,
    pub weights: Vec<f32>,
    /// With several outputs, each row's true classes.
    pub truths: IdLists,
}

/// The loss summed over rows, with its derivatives in the factor and the shift.
#[derive(Clone, Copy, Default)]
struct TemperatureSums {
    loss: f64,
    gradient: [f64; 2],
    /// The diagonal, and then the mixed derivative.
    hessian: [f64; 3],
}

impl Scores {
    pub fn of(
        model: &Linear,
        examples: &Examples,
        rows: &[u32],
        judge: HeldOutLoss,
    ) -> Result<Self> {
        let lanes = judge.lanes();
        let values = memory::zeroed(rows.len().saturating_mul(lanes))?;
        let mut scores = Self { values, ..Self::default() };
        assert!(examples.x.columns() * model.stride <= model.cells.len());
        for (&row, own) in rows.iter().zip(scores.values.chunks_exact_mut(lanes)) {
            let row = row as usize;
            let x = examples.x.row(row);
            match x.indices() {
                // SAFETY: asserted above, and nothing is written.
                Some(indices) => unsafe {
                    let cells = model.cells.as_ptr().cast_mut();
                    match model.stride {
                        1 => own[0] = kernel::dot_sparse::<1>(cells, indices, x.values()),
                        2 => own[0] = kernel::dot_sparse::<2>(cells, indices, x.values()),
                        _ => kernel::dot_wide(cells, indices, x.values(), own),
                    }
                },
                None if lanes == 1 => {
                    x.for_each(|j, x| own[0] += model.cells[j * model.stride] * x)
                }
                None => {
                    x.for_each(|j, x| kernel::add_dense(own, &model.cells[j * lanes..][..lanes], x))
                }
            }
            for ((score, bias), baseline) in own.iter_mut().zip(&model.bias).zip(judge.baseline) {
                *score += (bias - baseline) as f32;
            }
            memory::push(&mut scores.targets, examples.facts[row].target)?;
            memory::push(&mut scores.weights, examples.facts[row].weight)?;
            if lanes > 1 {
                scores.truths.push(examples.truth(row, &mut [0]))?;
            }
        }
        Ok(scores)
    }

    pub fn append(&mut self, other: &Self) -> Result<()> {
        memory::extend(&mut self.values, &other.values)?;
        memory::extend(&mut self.targets, &other.targets)?;
        memory::extend(&mut self.weights, &other.weights)?;
        (0..other.truths.ends.len()).try_for_each(|row| self.truths.push(other.truths.row(row)))
    }

    /// The weighted loss, summed over the rows.
    pub fn loss(&self, judge: HeldOutLoss, temperature: Temperature) -> f64 {
        self.sums(judge, temperature).loss
    }

    /// The summed loss of the bias-only model, whose scores are b.
    pub fn baseline_loss(&self, judge: HeldOutLoss) -> f64 {
        let lanes = judge.lanes();
        let zeros = vec![0.0; lanes];
        self.sums_of(
            std::iter::repeat_n(&zeros[..], self.weights.len()),
            judge,
            Temperature::NEUTRAL,
        )
        .loss
    }

    /// Σ gradient² / Σ curvature of the loss, weighted over the rows.
    pub fn dispersion(&self, judge: HeldOutLoss) -> f64 {
        let outputs = judge.baseline.len();
        let mut slopes = vec![0.0; judge.lanes()];
        let mut curvatures = slopes.clone();
        let mut sums = [0.0, f64::MIN_POSITIVE];
        for (row, own) in self.values.chunks_exact(judge.lanes()).enumerate() {
            slopes
                .iter_mut()
                .zip(own)
                .zip(judge.baseline)
                .for_each(|((to, u), &b)| *to = u + b as f32);
            if outputs == 1 {
                let point = judge.criterion.at(slopes[0], self.targets[row]);
                slopes[0] = point.slope;
                curvatures[0] = point.curvature;
            } else {
                judge.criterion.at_outputs(
                    &mut slopes,
                    &mut curvatures,
                    outputs,
                    self.truths.row(row),
                );
            }
            let weight = f64::from(self.weights[row]);
            sums[0] += weight * kernel::precise_dot(&slopes, &slopes);
            sums[1] += weight * f64::from(curvatures.iter().sum::<f32>());
        }
        sums[0] / sums[1]
    }

    /// The temperature with the least loss, by Newton's method, and that loss.
    pub fn fit(&self, judge: HeldOutLoss) -> (Temperature, f64) {
        let mut best = Temperature::NEUTRAL;
        let mut sums = self.sums(judge, best);
        let rows = self.weights.len().max(1) as f64;
        let priors = [0, 1].map(|at| PRIOR_ROWS[at] * sums.hessian[at] / rows);
        let objective = |sums: TemperatureSums, at: Temperature| {
            sums.loss + 0.5 * (priors[0] * (at.factor - 1.0).powi(2) + priors[1] * at.shift.powi(2))
        };
        let mut length = 1.0;
        for _ in 0..MAX_NEWTON_STEPS {
            let slope = sums.gradient[0] + priors[0] * (best.factor - 1.0);
            let shift_slope = sums.gradient[1] + priors[1] * best.shift;
            let curvature = sums.hessian[0] + priors[0];
            let shift_curvature = (sums.hessian[1] + priors[1]).max(f64::MIN_POSITIVE);
            let mixed = sums.hessian[2];
            let step = (slope - mixed * shift_slope / shift_curvature)
                / (curvature - mixed * mixed / shift_curvature);
            let factor = (best.factor - length * step).clamp(1.0 / MAX_FACTOR, MAX_FACTOR);
            let shift_step =
                (length * shift_slope + mixed * (factor - best.factor)) / shift_curvature;
            let next = Temperature { factor, shift: best.shift - shift_step };
            if !(factor + next.shift).is_finite() {
                break;
            }
            let next_sums = self.sums(judge, next);
            let gain = objective(sums, best) - objective(next_sums, next);
            if gain > 0.0 {
                best = next;
                sums = next_sums;
            }
            length = if gain > 0.0 { 1.0 } else { 0.25 * length };
            if gain.abs() < TOLERANCE * sums.loss {
                break;
            }
        }
        (best, sums.loss)
    }

    fn sums(&self, judge: HeldOutLoss, temperature: Temperature) -> TemperatureSums {
        self.sums_of(self.values.chunks_exact(judge.lanes()), judge, temperature)
    }

    fn sums_of<'a>(
        &self,
        rows: impl Iterator<Item = &'a [f32]>,
        judge: HeldOutLoss,
        temperature: Temperature,
    ) -> TemperatureSums {
        let lanes = judge.lanes();
        let factor = temperature.factor as f32;
        let mut pivots = vec![0.0; lanes];
        for (pivot, baseline) in pivots.iter_mut().zip(judge.baseline) {
            *pivot = (baseline + temperature.shift) as f32;
        }
        let mut scratch = [vec![0.0; lanes], vec![0.0; lanes]];
        let mut sums = TemperatureSums::default();
        for (row, own) in rows.enumerate() {
            let terms = if let [u] = *own {
                let point = judge
                    .criterion
                    .at_four(splat(pivots[0] + factor * u), splat(self.targets[row]));
                let [loss, slope, curvature] =
                    [point.loss, point.slope, point.floored_curvature()].map(|x| x.to_array()[0]);
                [loss, slope * u, slope, curvature * u * u, curvature, curvature * u]
            } else {
                update(&mut scratch[0], |at, _| {
                    vector(&pivots, at) + splat(factor) * vector(own, at)
                });
                judge.terms_of_outputs(own, self.truths.row(row), &mut scratch)
            };
            let weight = f64::from(self.weights[row]);
            let totals =
                [&mut sums.loss].into_iter().chain(&mut sums.gradient).chain(&mut sums.hessian);
            totals.zip(terms).for_each(|(total, term)| *total += weight * f64::from(term));
        }
        sums
    }
}

impl<'a> HeldOutLoss<'a> {
    pub fn of(problem: &'a Problem) -> Self {
        Self { criterion: problem.criterion, baseline: &problem.baseline.bias }
    }

    fn lanes(self) -> usize {
        crate::objective::Dimensions { features: 0, outputs: self.baseline.len() }.lanes()
    }

    /// One row's terms of [`TemperatureSums`]. `u` is its raw scores minus b, and `scores` the
    /// scaled ones.
    fn terms_of_outputs(
        self,
        u: &[f32],
        truth: &[u32],
        [scores, curvatures]: &mut [Vec<f32>; 2],
    ) -> [f32; 6] {
        let outputs = self.baseline.len();
        let (loss, _) = self.criterion.at_outputs(scores, curvatures, outputs, truth);
        let slopes = &*scores;
        let sum = |term: &dyn Fn(usize) -> f32x4| {
            total((0..u.len() / 4).fold(f32x4::ZERO, |sum, at| sum + term(at)))
        };
        let slope = kernel::dot_dense(slopes, u);
        if self.criterion.is_softmax(outputs) {
            // The curvature is the variance of u under the probabilities, and a shift changes nothing.
            let own = splat(u[truth[0] as usize]);
            let square =
                sum(&|at| vector(slopes, at) * (vector(u, at) - own) * (vector(u, at) - own));
            return [loss, slope, 0.0, (square - slope * slope).max(0.0), 0.0, 0.0];
        }
        [
            loss,
            slope,
            sum(&|at| vector(slopes, at)),
            sum(&|at| vector(curvatures, at) * vector(u, at) * vector(u, at)),
            sum(&|at| vector(curvatures, at)),
            kernel::dot_dense(curvatures, u),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::{Loss, probabilities};
    use crate::random::Random;

    /// Rows whose classes are drawn from the recorded scores scaled by `truth`.
    fn drawn(baseline: &[f64], truth: Temperature) -> Scores {
        let mut random = Random::new(5);
        let mut scores = Scores::default();
        for _ in 0..20_000 {
            let own: Vec<f32> = baseline.iter().map(|_| 3.0 * random.unit() as f32 - 1.5).collect();
            let true_score =
                |(&u, b): (&f32, &f64)| (b + truth.factor * f64::from(u) + truth.shift) as f32;
            let true_scores: Vec<f32> = own.iter().zip(baseline).map(true_score).collect();
            let mut chances = vec![0.0; baseline.len().max(2)];
            probabilities(&true_scores, &mut chances);
            let mut left = random.unit();
            let class = chances.iter().position(|chance| {
                left -= chance;
                left < 0.0
            });
            let class = class.unwrap_or(0);
            scores.values.extend(own);
            scores.targets.push(class as f32);
            scores.weights.push(1.0);
            scores.truths.push(&[class as u32]).unwrap();
        }
        scores
    }

    #[test]
    fn the_temperature_that_made_the_rows_is_found() {
        let loss = Loss::Logistic;
        let criterion = Criterion { task: loss.usual_task(), loss, scale: 1.0, parameter: 0.5 };
        for (baseline, factor, shift) in
            [(&[-1.0][..], 2.5, 0.4), (&[0.0], 0.5, 0.0), (&[1.0, 0.0, -1.0, -2.0], 2.0, 0.0)]
        {
            let scores = drawn(baseline, Temperature { factor, shift });
            let (found, _) = scores.fit(HeldOutLoss { criterion, baseline });
            assert!((found.factor / factor - 1.0).abs() < 0.06, "{found:?}");
            assert!((found.shift - shift).abs() < 0.06, "{found:?}");
        }
    }
}
