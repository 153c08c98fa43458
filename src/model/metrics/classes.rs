//! Classification metrics, for single-label and multilabel models.

use serde::Serialize;

use super::curves::{CurveSums, Curves};
use super::ranking::{Ranking, areas};
use crate::data::{Dataset, Label};
use crate::error::Result;
use crate::memory;
use crate::model::Model;
use crate::objective::{Loss, Task, UNKNOWN, classes_of, label_lists};
use crate::work::Work;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Classification {
    pub rows: usize,
    /// A row of an unknown class counts as wrong here, and is left out of the other metrics. For
    /// multilabel, all of a row's labels must be right.
    pub accuracy: f64,
    /// For more than two classes, the macro average of one-vs-rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub average_precision: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_loss: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brier: Option<f64>,
    /// Of the positive class; for more than two, the macro average over classes that occur or are
    /// predicted.
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub micro_f1: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macro_f1: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision_at1: Option<f64>,
    pub per_class: Vec<ClassMetrics>,
    /// Indexed by true class, then predicted class; empty for multilabel.
    pub confusion: Vec<Vec<f64>>,
    pub unknown_classes: Vec<Label>,
    #[serde(flatten)]
    pub curves: Option<Curves>,
}

#[derive(Debug, Serialize)]
pub struct ClassMetrics {
    label: Label,
    precision: f64,
    recall: f64,
    f1: f64,
    support: f64,
}

/// One class's weighted counts: actual rows, predicted rows, and true positives.
#[derive(Clone, Copy, Default)]
struct ClassTally {
    actual: f64,
    predicted: f64,
    hits: f64,
}

impl ClassTally {
    /// Precision, recall and F1, with 0/0 taken as 0.
    fn retrieval(self) -> [f64; 3] {
        let Self { actual, predicted, hits } = self;
        [predicted, actual, 0.5 * (actual + predicted)]
            .map(|whole| if whole > 0.0 { hits / whole } else { 0.0 })
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Weighted sums over the rows.
#[derive(Default)]
pub struct ClassSums {
    known: f64,
    right: f64,
    first_right: f64,
    loss: f64,
    brier: f64,
    tallies: Vec<ClassTally>,
    confusion: Vec<Vec<f64>>,
    /// For each output.
    rankings: Vec<Ranking>,
    curves: Option<CurveSums>,
    unknown: Vec<Label>,
}

impl ClassSums {
    pub fn new(model: &Model, curves: bool, max_ranked: usize) -> Result<Self> {
        let classes = model.classes.len();
        let lines = if model.task == Task::Classes { classes } else { 0 };
        Ok(Self {
            tallies: vec![ClassTally::default(); classes],
            confusion: (0..lines).map(|_| memory::zeroed(classes)).collect::<Result<_>>()?,
            rankings: vec![Ranking::new(max_ranked / model.outputs()); model.outputs()],
            curves: curves.then(|| CurveSums::new(max_ranked)),
            ..Self::default()
        })
    }

    pub async fn add(
        &mut self,
        model: &Model,
        data: &Dataset,
        scores: &[f32],
        work: &Work,
    ) -> Result<()> {
        if model.task == Task::Classes {
            classes_of(data.labels()?)?;
        }
        let (lists, unknown) = label_lists(data.labels()?, &model.classes)?;
        self.unknown.extend(unknown);
        self.unknown.sort_by(Label::compare);
        self.unknown.dedup();
        let outputs = model.outputs();
        let mut probabilities = vec![0.0; model.classes.len()];
        for (row, scores) in scores.chunks_exact(outputs).enumerate() {
            if model.task == Task::Labels || lists.row(row) != [UNKNOWN] {
                if model.loss == Loss::Logistic {
                    model.fill_probabilities(scores, &mut probabilities);
                }
                self.add_row(model, scores, &probabilities, lists.row(row), data.weight(row))?;
            }
            if (row * outputs) % (1 << 15) < outputs {
                work.pause().await?;
            }
        }
        Ok(())
    }

    fn add_row(
        &mut self,
        model: &Model,
        scores: &[f32],
        probabilities: &[f64],
        truth: &[u32],
        weight: f64,
    ) -> Result<()> {
        let least = model.min_positive();
        let loss = model.class_loss(scores, truth);
        let first = model.class_of(scores, least);
        let mut is_right = !truth.contains(&UNKNOWN);
        for (class, tally) in self.tallies.iter_mut().enumerate() {
            let is_actual = truth.contains(&(class as u32));
            let is_predicted =
                if model.task == Task::Labels { scores[class] >= least } else { class == first };
            tally.actual += weight * f64::from(is_actual);
            tally.predicted += weight * f64::from(is_predicted);
            tally.hits += weight * f64::from(is_actual && is_predicted);
            is_right &= is_actual == is_predicted;
        }
        if model.task == Task::Classes {
            self.confusion[truth[0] as usize][first] += weight;
        }
        self.known += weight;
        self.right += weight * f64::from(is_right);
        self.first_right += weight * f64::from(truth.contains(&(first as u32)));
        self.loss += weight * loss;
        let is_softmax = model.criterion().is_softmax(scores.len());
        let classes = model.classes.len() - scores.len()..;
        for ((class, &score), ranking) in classes.zip(scores).zip(&mut self.rankings) {
            let is_actual = truth.contains(&(class as u32));
            let probability = probabilities[class];
            // Under softmax, rows are ranked by the logarithm of their probability.
            let rank = if is_softmax {
                (f64::from(score) - f64::from(scores[truth[0] as usize]) - loss) as f32
            } else {
                score
            };
            ranking.add(rank, is_actual, weight)?;
            self.brier += weight * (probability - f64::from(is_actual)).powi(2);
            if let Some(curves) = &mut self.curves {
                curves.add(rank, probability, is_actual, weight)?;
            }
        }
        Ok(())
    }

    pub async fn finish(
        self,
        model: &Model,
        rows: usize,
        weight: f64,
        work: &Work,
    ) -> Result<Classification> {
        let mut each = Vec::new();
        for ranking in self.rankings {
            each.push(areas(&ranking.cuts()?));
            work.pause().await?;
        }
        let [auc, average_precision] =
            [0, 1].map(|which| mean(each.iter().filter_map(|areas| areas[which])));
        let judged = &self.tallies[model.classes.len() - model.outputs()..];
        let present = || judged.iter().filter(|tally| tally.actual + tally.predicted > 0.0);
        let [precision, recall, f1] = [0, 1, 2]
            .map(|which| mean(present().map(|tally| tally.retrieval()[which])).unwrap_or(0.0));
        let pooled = judged.iter().fold(ClassTally::default(), |all, own| ClassTally {
            actual: all.actual + own.actual,
            predicted: all.predicted + own.predicted,
            hits: all.hits + own.hits,
        });
        let per_class = model.classes.iter().zip(&self.tallies).map(|(label, tally)| {
            let [precision, recall, f1] = tally.retrieval();
            ClassMetrics { label: label.clone(), precision, recall, f1, support: tally.actual }
        });
        let of_probabilities =
            |sum: f64| (model.loss == Loss::Logistic && self.known > 0.0).then(|| sum / self.known);
        let of_labels = |figure: f64| (model.task == Task::Labels).then_some(figure);
        Ok(Classification {
            rows,
            accuracy: self.right / weight,
            auc,
            average_precision,
            log_loss: of_probabilities(self.loss),
            brier: of_probabilities(self.brier),
            precision,
            recall,
            f1,
            micro_f1: of_labels(pooled.retrieval()[2]),
            macro_f1: of_labels(f1),
            precision_at1: of_labels(self.first_right / weight),
            per_class: per_class.collect(),
            confusion: self.confusion,
            unknown_classes: self.unknown,
            curves: self.curves.map(|curves| curves.finish(model)).transpose()?,
        })
    }
}
