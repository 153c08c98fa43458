//! What a reviewer wants beside the metrics: a baseline, the residuals, and the worst rows.

use serde::Serialize;

use super::metrics::{EvaluationOptions, Metrics, Sums};
use super::{Caution, Detail, Model, Prediction, Scored};
use crate::data::{Dataset, Label};
use crate::error::Result;
use crate::memory;
use crate::objective::{LabelCounts, Link, Task, UNKNOWN, label_lists, regression_targets};
use crate::work::Work;

const WORST_ROWS: usize = 10;
const PLOTTED_ROWS: usize = 600;

#[derive(Serialize)]
pub struct Review {
    /// The metrics of giving every row the same answer: the best one for these rows.
    baseline: Metrics,
    worst: Vec<Disagreement>,
    /// For a regression, a sample of `[prediction, label − prediction]`.
    residuals: Vec<[f64; 2]>,
}

#[derive(Serialize)]
struct Disagreement {
    row: usize,
    place: String,
    actual: Label,
    prediction: Prediction,
}

impl Model {
    /// The scores of the best constant answer, which an exposure still multiplies.
    fn constant_scores(&self, data: &Dataset, scored: &Scored) -> Result<Vec<f32>> {
        let counts = LabelCounts::of(data, self.loss)?;
        let offset = |row: usize| scored.offsets.get(row).copied().unwrap_or(0.0);
        let share = |class: &Label| (counts.total_of(class) / counts.total).clamp(1e-9, 1.0 - 1e-9);
        let constants: Vec<f64> = match self.loss.link() {
            Link::Identity => vec![counts.mean()],
            Link::Log => {
                let exposure: f64 =
                    (0..data.rows()).map(|row| data.weight(row) * libm::exp(offset(row))).sum();
                vec![libm::log((counts.sum / exposure).max(1e-30))]
            }
            _ if self.task == Task::Classes && self.outputs() > 1 => {
                self.classes.iter().map(|class| libm::log(share(class))).collect()
            }
            _ => {
                let shares = self.classes[self.classes.len() - self.outputs()..].iter().map(share);
                shares.map(|share| libm::log(share / (1.0 - share))).collect()
            }
        };
        let outputs = constants.len();
        memory::collected(
            (0..scored.scores.len())
                .map(|at| (constants[at % outputs] + offset(at / outputs)) as f32),
        )
    }

    pub async fn review(&self, data: &Dataset, work: &Work) -> Result<Review> {
        let data = &data.labelled(self.wanted())?;
        let labels = data.labels()?;
        let scored =
            self.score(data, Detail { explain: Some(3), ..Detail::default() }, work).await?;

        let plain = Self { threshold: None, caution: Caution::default(), ..self.clone() };
        let mut sums = Sums::new(&plain, &EvaluationOptions::default())?;
        sums.add(&plain, data, &self.constant_scores(data, &scored)?, work).await?;
        let baseline = sums.finish(&plain, work).await?;

        let mut rows = memory::collected(0..data.rows())?;
        rows.retain(|&row| data.weight(row) > 0.0);
        let mut residuals = Vec::new();
        let losses = if self.task == Task::Regression {
            let targets = regression_targets(labels)?;
            let point = |row: usize| {
                let prediction = self.loss.expected(scored.scores[row]);
                [prediction, targets[row] - prediction]
            };
            residuals
                .extend(rows.iter().step_by(rows.len() / PLOTTED_ROWS + 1).map(|&row| point(row)));
            memory::collected((0..data.rows()).map(|row| point(row)[1].abs()))?
        } else {
            let (lists, _) = label_lists(labels, &self.classes)?;
            rows.retain(|&row| lists.row(row) != [UNKNOWN]);
            let loss = |row: usize| {
                if lists.row(row) == [UNKNOWN] {
                    0.0
                } else {
                    self.class_loss(scored.scores_at(row), lists.row(row))
                }
            };
            memory::collected((0..data.rows()).map(loss))?
        };
        rows.sort_by(|&a, &b| losses[b].total_cmp(&losses[a]));
        let disagreement = |&row: &usize| {
            Ok(Disagreement {
                row,
                place: data.place(row),
                actual: labels.get(row),
                prediction: self.prediction_at(&scored, row)?,
            })
        };
        let worst = rows.iter().take(WORST_ROWS).map(disagreement).collect::<Result<_>>()?;
        Ok(Review { baseline, worst, residuals })
    }
}
