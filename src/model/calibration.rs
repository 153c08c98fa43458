//! Probability calibration by Platt scaling: a slope on the scores, and a new bias for each class.
//! Both fold into the weights, so the result is an ordinary logistic model.

use std::sync::Arc;

use super::{Model, Stop};
use crate::data::Dataset;
use crate::error::Result;
use crate::objective::{ClassWeight, Loss, Task, UNKNOWN, classes_of, label_lists};
use crate::work::Work;
use crate::{ensure, memory};

const MAX_STEPS: usize = 200;

/// Rows of one class each, whose scores are `score(row, class)`.
struct CalibrationRows<'a> {
    /// Each row's index, class and weight.
    known: Vec<(usize, usize, f64)>,
    classes: usize,
    score: &'a (dyn Fn(usize, usize) -> f64 + Sync),
}

/// The loss, and Newton's step. Parameters are the classes' biases and then the slope.
struct Found {
    loss: f64,
    step: Vec<f64>,
}

impl CalibrationRows<'_> {
    /// Evaluates `parameters`. `doubts` is each class's label smoothing: the mass given to other
    /// classes.
    fn at(&self, parameters: &[f64], doubts: &[f64]) -> Found {
        let classes = self.classes;
        let slope = parameters[self.classes];
        // For each bias: its gradient, its curvature, and its mixed derivative with the slope.
        let mut sums = vec![[0.0, 1e-12, 0.0]; classes];
        let mut odds = vec![0.0; classes];
        let mut loss = 0.0;
        let mut gradient = 0.0;
        let mut curvature = 1e-12;
        for &(row, class, weight) in &self.known {
            let logit = |k: usize| slope * (self.score)(row, k) + parameters[k];
            let top = (0..classes).map(logit).fold(f64::MIN, f64::max);
            (0..classes).for_each(|k| odds[k] = libm::exp(logit(k) - top));
            let total: f64 = odds.iter().sum();
            let mean = (0..classes).map(|k| odds[k] * (self.score)(row, k)).sum::<f64>() / total;
            loss += weight * (top + libm::log(total));
            for (k, sums) in sums.iter_mut().enumerate() {
                let target = if k == class {
                    1.0 - doubts[class]
                } else {
                    doubts[class] / (classes - 1) as f64
                };
                let p = odds[k] / total;
                let away = (self.score)(row, k) - mean;
                loss -= weight * target * logit(k);
                gradient += weight * (p - target) * away;
                curvature += weight * p * away * away;
                // Twice the diagonal bounds the biases' Hessian, and is exact for two classes.
                let own = [p - target, 2.0 * p * (1.0 - p), p * away];
                sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += weight * own);
            }
        }
        for [own, bend, mixed] in &sums {
            gradient -= mixed * own / bend;
            curvature -= mixed * mixed / bend;
        }
        let along = gradient / curvature.max(1e-12);
        let step =
            sums.iter().map(|[own, bend, mixed]| (own - mixed * along) / bend).chain([along]);
        Found { loss, step: step.collect() }
    }

    async fn fit(&self, work: &Work) -> Result<Vec<f64>> {
        let mut counts = vec![0.0; self.classes];
        self.known.iter().for_each(|&(_, class, _)| counts[class] += 1.0);
        // Platt's smoothed targets, which keep the slope finite on separable rows.
        let doubts: Vec<f64> = counts.iter().map(|count| 1.0 / (count + 2.0)).collect();
        let mut parameters = vec![0.0; self.classes + 1];
        let mut share = 1.0;
        let mut best = self.at(&parameters, &doubts);
        for _ in 0..MAX_STEPS {
            let trial: Vec<f64> =
                parameters.iter().zip(&best.step).map(|(at, step)| at - share * step).collect();
            let found = self.at(&trial, &doubts);
            if (best.loss - found.loss).abs() <= 1e-11 * best.loss {
                break;
            }
            if found.loss < best.loss {
                parameters = trial;
                best = found;
                share = (2.0 * share).min(1.0);
            } else {
                share *= 0.25;
            }
            work.pause().await?;
        }
        Ok(parameters)
    }
}

impl Model {
    pub async fn calibrated(&self, data: &Dataset, work: &Work) -> Result<Self> {
        ensure!(
            self.task != Task::Regression,
            Unsupported,
            "only a classifier has probabilities to calibrate"
        );
        let data = &data.labelled(self.wanted())?;
        let (lists, _) = label_lists(data.labels()?, &self.classes)?;
        let scores = self.scores(data, work).await?;
        let outputs = self.outputs();
        let rows_by = |class_of: &dyn Fn(&[u32]) -> u32| -> Result<Vec<_>> {
            let mut known = memory::collected(
                (0..data.rows())
                    .map(|row| (row, class_of(lists.row(row)) as usize, data.weight(row))),
            )?;
            known.retain(|&(_, class, weight)| class != UNKNOWN as usize && weight > 0.0);
            Ok(known)
        };
        // Each output's slope and added bias.
        let mut lines = Vec::new();
        if self.task == Task::Classes {
            classes_of(data.labels()?)?;
            let known = rows_by(&|own| own[0])?;
            let classes = self.classes.len();
            ensure!(
                known.iter().any(|row| row.1 != known[0].1),
                InvalidData,
                "calibration needs rows of at least two of the model's classes"
            );
            let score = |row: usize, class: usize| match outputs {
                1 => f64::from(scores[row]) * class as f64,
                _ => scores[row * outputs + class].into(),
            };
            let fitted = CalibrationRows { known, classes, score: &score }.fit(work).await?;
            let origin = if outputs == 1 { fitted[0] } else { 0.0 };
            lines.extend(
                fitted[classes - outputs..classes]
                    .iter()
                    .map(|bias| (fitted[classes], bias - origin)),
            );
        }
        for output in (0..outputs).filter(|_| self.task == Task::Labels) {
            let known = rows_by(&|own| own.contains(&(output as u32)).into())?;
            // A label that all rows have, or none, cannot be calibrated.
            if known.iter().all(|row| row.1 == known[0].1) {
                lines.push((1.0, 0.0));
                continue;
            }
            let score =
                |row: usize, class: usize| f64::from(scores[row * outputs + output]) * class as f64;
            let fitted = CalibrationRows { known, classes: 2, score: &score }.fit(work).await?;
            lines.push((fitted[2], fitted[1] - fitted[0]));
        }
        // Abstention and sets go by the scores, so they are chosen again.
        let mut model = self.rescaled(&lines)?;
        if let Some(abstention) = self.caution.abstention {
            model = model.abstaining(data, abstention.keep, work).await?;
        }
        if let Some(intervals) = &self.caution.intervals {
            model = model.with_sets(data, intervals.coverage, work).await?;
        }
        Ok(model)
    }

    /// Applies each output's (slope, added bias). The threshold moves along, so that the decisions
    /// stay. The class weights belong to the old probabilities, and are reset.
    fn rescaled(&self, lines: &[(f64, f64)]) -> Result<Self> {
        let mut model = Self { loss: Loss::Logistic, ..self.clone() };
        let least = f64::from(self.min_positive()).clamp(-1e30, 1e30);
        let moved = lines.iter().map(|(slope, more)| slope * least + more).sum::<f64>()
            / lines.len() as f64;
        model.threshold = self.threshold.map(|_| model.threshold_at(moved));
        let mut summary = self.summary.moved(|feature| feature, true)?;
        summary
            .errors
            .iter_mut()
            .zip(lines.iter().cycle())
            .for_each(|(error, line)| *error *= line.0.abs() as f32);
        model.summary = summary.into();
        if let Some(training) = model.training.as_mut().map(Arc::make_mut) {
            let settings = &mut training.settings;
            settings.loss = Loss::Logistic;
            settings.positive_weight = 1.0;
            settings.class_weight = ClassWeight::Equal;
            training.class_weights.fill(1.0);
            training.checkpoint = None;
            training.stop = training.stop.or(Some(Stop::Passes));
        }
        let scaled = self
            .weights
            .iter()
            .enumerate()
            .map(|(at, &weight)| lines[at / self.features].0 as f32 * weight + 0.0);
        let bias = self
            .bias
            .iter()
            .zip(lines)
            .map(|(&bias, (slope, more))| (slope * f64::from(bias) + more) as f32);
        model.with_weights(memory::collected(scaled)?.into(), bias.collect())
    }
}
