//! The rows' scores, with the loss's slope and curvature at each, in shards for the pool.

use std::ops::Range;

use wide::f32x4;

use crate::error::Result;
use crate::memory;
use crate::objective::{Criterion, Examples, Loss};
use crate::simd::{exp_negative, splat, total};
use crate::work::Work;

/// The fewest scores in a shard. Shards depend only on the data's size, so sums round the same way
/// for any number of workers.
const MIN_SHARD_SCORES: usize = 2048;
const MAX_SHARDS: usize = 8;

/// Sums over rows and outputs.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub loss: f64,
    pub curvature: f64,
    /// The expectation of the sum of squared slopes under log-loss: Σ weight²·ℓ″.
    pub expected: f64,
}

/// A range of rows. Its arrays hold `width` values per output, padded with rows of zero weight.
#[derive(Clone)]
pub struct ScoreShard {
    pub rows: Range<usize>,
    pub width: usize,
    pub scores: Vec<f32>,
    /// −weight·ℓ′ and weight·ℓ″.
    pub slopes: Vec<f32>,
    pub curvatures: Vec<f32>,
    pub targets: Vec<f32>,
    weights: Vec<f32>,
    pub totals: Totals,
    /// The worker that last evaluated the shard.
    pub worker: usize,
}

pub fn shards(examples: &Examples, bias: &[f64]) -> Result<Vec<ScoreShard>> {
    let outputs = bias.len();
    let affordable = (examples.rows() * outputs / MIN_SHARD_SCORES).clamp(1, MAX_SHARDS);
    let step = examples.rows().div_ceil(1 << affordable.ilog2()).next_multiple_of(4);
    let shard = |start: usize| {
        let rows = start..examples.rows().min(start + step);
        let width = rows.len().next_multiple_of(4);
        let zeros = || memory::zeroed::<f32>(width * outputs);
        let mut scores = zeros()?;
        scores.chunks_mut(width).zip(bias).for_each(|(line, &bias)| line.fill(bias as f32));
        let mut targets = zeros()?;
        let mut weights = memory::zeroed(width)?;
        for (at, row) in rows.clone().enumerate() {
            weights[at] = examples.facts[row].weight;
            if outputs == 1 {
                targets[at] = examples.facts[row].target;
            } else {
                examples
                    .truth(row, &mut [0])
                    .iter()
                    .for_each(|&k| targets[k as usize * width + at] = 1.0);
            }
        }
        let totals = Totals::default();
        Ok(ScoreShard {
            rows,
            width,
            scores,
            slopes: zeros()?,
            curvatures: zeros()?,
            targets,
            weights,
            totals,
            worker: 0,
        })
    };
    (0..examples.rows()).step_by(step).map(shard).collect()
}

/// Vectors summed in float32 before the sum is flushed to float64.
const RUN: usize = 64;

fn vectors(values: &[f32]) -> &[[f32; 4]] {
    values.as_chunks().0
}

impl ScoreShard {
    /// Computes the slopes, the curvatures and the totals from the scores.
    pub fn evaluate(&mut self, criterion: Criterion) {
        self.totals = Totals::default();
        self.worker = Work::current_worker();
        match criterion.loss {
            _ if criterion.is_softmax(self.scores.len() / self.width) => self.evaluate_softmax(),
            // Specialise the loop for the two commonest losses.
            Loss::Squared => self.evaluate_each(Criterion { loss: Loss::Squared, ..criterion }),
            Loss::Logistic => self.evaluate_each(Criterion { loss: Loss::Logistic, ..criterion }),
            _ => self.evaluate_each(criterion),
        }
    }

    #[inline(always)]
    fn evaluate_each(&mut self, criterion: Criterion) {
        let weights = vectors(&self.weights);
        for first in (0..self.scores.len()).step_by(self.width) {
            let scores = vectors(&self.scores[first..][..self.width]);
            let targets = vectors(&self.targets[first..][..self.width]);
            let slopes = self.slopes[first..][..self.width].as_chunks_mut::<4>().0;
            let curvatures = self.curvatures[first..][..self.width].as_chunks_mut::<4>().0;
            for start in (0..weights.len()).step_by(RUN) {
                let mut sums = [f32x4::ZERO; 3];
                for at in start..weights.len().min(start + RUN) {
                    let weight = f32x4::new(weights[at]);
                    let point = criterion.at_four(f32x4::new(scores[at]), f32x4::new(targets[at]));
                    let curvature = weight * criterion.expected_curvature(point);
                    let slope = -weight * point.slope;
                    slopes[at] = slope.to_array();
                    curvatures[at] = curvature.to_array();
                    sums[0] += weight * point.loss;
                    sums[1] += curvature;
                    sums[2] += weight * curvature;
                }
                self.totals.add(sums);
            }
        }
    }

    fn evaluate_softmax(&mut self) {
        let lanes = self.width / 4;
        let scores = vectors(&self.scores);
        let targets = vectors(&self.targets);
        let slopes = self.slopes.as_chunks_mut::<4>().0;
        let curvatures = self.curvatures.as_chunks_mut::<4>().0;
        for (start, weights) in (0..).step_by(RUN).zip(vectors(&self.weights).chunks(RUN)) {
            let mut sums = [f32x4::ZERO; 3];
            for (first, &weight) in (start..).zip(weights) {
                let weight = f32x4::new(weight);
                let classes = (first..scores.len()).step_by(lanes);
                let top = classes
                    .clone()
                    .fold(splat(f32::MIN), |top, at| top.fast_max(scores[at].into()));
                let mut odds = f32x4::ZERO;
                let mut behind = f32x4::ZERO;
                for at in classes.clone() {
                    let gap = top - f32x4::new(scores[at]);
                    let own = exp_negative(gap);
                    slopes[at] = own.to_array();
                    odds += own;
                    behind += gap * f32x4::new(targets[at]);
                }
                let share = f32x4::ONE / odds;
                let mut bend = f32x4::ZERO;
                for at in classes {
                    let chance = f32x4::new(slopes[at]) * share;
                    let curvature = weight * chance * (f32x4::ONE - chance).fast_max(f32x4::ZERO);
                    slopes[at] = (weight * (f32x4::new(targets[at]) - chance)).to_array();
                    curvatures[at] = curvature.to_array();
                    bend += curvature;
                }
                sums[0] += weight * (behind + odds.ln());
                sums[1] += bend;
                sums[2] += weight * bend;
            }
            self.totals.add(sums);
        }
    }
}

impl Totals {
    fn add(&mut self, [loss, curvature, expected]: [f32x4; 3]) {
        self.loss += f64::from(total(loss));
        self.curvature += f64::from(total(curvature));
        self.expected += f64::from(total(expected));
    }

    pub fn of(shards: &[ScoreShard]) -> Self {
        shards.iter().fold(Self::default(), |sum, ScoreShard { totals, .. }| Self {
            loss: sum.loss + totals.loss,
            curvature: sum.curvature + totals.curvature,
            expected: sum.expected + totals.expected,
        })
    }
}
