//! Scores, labels and probabilities for rows.

use serde::Serialize;

use super::Model;
use super::explain::{Candidate, Detail, Reason, Scored};
use crate::data::{Dataset, IdLists, Label, Labels};
use crate::error::Result;
use crate::objective::{
    Criterion, Link, Loss, Task, UNKNOWN, class_ids, label_lists, probabilities, regression_targets,
};
use crate::tensor::Matrix;
use crate::work::Work;
use crate::{ensure, memory};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prediction {
    /// `None` if the model abstains.
    pub label: Option<Label>,
    /// The only score, or the chosen class's.
    pub score: f32,
    /// In class order, for logistic loss.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probabilities: Option<Vec<f64>>,
    /// For multilabel: all the labels that apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<Label>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub low: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub high: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<Vec<Label>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top: Option<Vec<Candidate>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasons: Option<Vec<Reason>>,
}

/// The output with the highest score; a tie goes to the first.
pub(super) fn highest(scores: &[f32]) -> usize {
    (1..scores.len())
        .fold(0, |best, output| if scores[output] > scores[best] { output } else { best })
}

impl Model {
    /// Scores, rows × outputs. Features that the model lacks are ignored.
    pub async fn scores_of(&self, x: &Matrix, work: &Work) -> Result<Vec<f32>> {
        let outputs = self.outputs();
        let mut scores = memory::zeroed(x.rows().saturating_mul(outputs))?;
        work.fill_rows(
            &mut scores,
            outputs,
            x.rows_holding((1 << 17) / outputs),
            |rows, scores| {
                for (row, scores) in rows.zip(scores.chunks_exact_mut(outputs)) {
                    for (output, score) in scores.iter_mut().enumerate() {
                        // In float64, since a feature's large offset must cancel against the bias.
                        let weights = self.weights_of(output);
                        let mut sum = f64::from(self.bias[output]);
                        x.row(row).for_each(|j, value| {
                            sum += f64::from(*weights.get(j).unwrap_or(&0.0)) * f64::from(value)
                        });
                        *score = sum as f32;
                    }
                }
            },
        )
        .await?;
        // A NaN or an infinity in a row shows in its scores, whatever its weight.
        if let Some(row) = scores.iter().position(|score| !score.is_finite()).map(|at| at / outputs)
        {
            x.check_finite(row..row + 1)?;
            self.check()?;
            ensure!(false, InvalidData, "the score of row {row} is too large for float32");
        }
        Ok(scores)
    }

    pub async fn scores(&self, data: &Dataset, work: &Work) -> Result<Vec<f32>> {
        Ok(self.score(data, Detail::default(), work).await?.scores)
    }

    pub fn check_threshold(&self, threshold: f64) -> Result<()> {
        ensure!(
            self.task == Task::Labels || self.classes.len() == 2,
            InvalidOption,
            "a threshold needs two classes or several labels a row, and this model has {}",
            if self.classes.is_empty() {
                "none".into()
            } else {
                format!("{} classes", self.classes.len())
            }
        );
        ensure!(
            if self.loss.has_probabilities() {
                (0.0..=1.0).contains(&threshold)
            } else {
                threshold.is_finite()
            },
            InvalidOption,
            "threshold must be {}, not {threshold}",
            if self.loss.has_probabilities() {
                "a probability from 0 to 1"
            } else {
                "a finite score"
            }
        );
        Ok(())
    }

    /// The lowest score that counts as positive.
    pub(super) fn min_positive(&self) -> f32 {
        match self.threshold {
            None => 0f32.next_up(),
            Some(p) if self.loss.has_probabilities() => libm::log(p / (1.0 - p)) as f32,
            Some(score) => score as f32,
        }
    }

    /// The predicted class or, for multilabel, the likeliest label.
    pub(super) fn class_of(&self, scores: &[f32], min_positive: f32) -> usize {
        match scores {
            [score] if self.task == Task::Classes => usize::from(*score >= min_positive),
            _ => highest(scores),
        }
    }

    /// A regression's prediction: the inverse link of its score.
    pub(super) fn number(&self, score: f32) -> Result<f64> {
        let number = self.loss.expected(score);
        ensure!(
            number.is_finite(),
            InvalidData,
            "a row's expected value is too large for a number"
        );
        Ok(number)
    }

    /// Writes one probability per class into `each`.
    pub(super) fn fill_probabilities(&self, scores: &[f32], each: &mut [f64]) {
        if self.task != Task::Labels {
            return probabilities(scores, each);
        }
        for (probability, &score) in each.iter_mut().zip(scores) {
            *probability = 1.0 / (1.0 + libm::exp(-f64::from(score)));
        }
    }

    /// The rows' predictions. Where the model abstains, the id is [`UNKNOWN`].
    pub fn labels_of(&self, scored: &Scored) -> Result<Labels> {
        let scores = &scored.scores;
        let least = self.min_positive();
        let rows = scores.chunks_exact(self.outputs());
        let names = self.classes.clone();
        match self.task {
            Task::Regression => {
                let mut numbers = memory::with_capacity(scores.len())?;
                for &score in scores {
                    numbers.push(self.number(score)?);
                }
                Ok(Labels::Numbers(numbers))
            }
            Task::Classes => {
                let ids = memory::collected(rows.enumerate().map(|(row, scores)| {
                    if self.answers(scored, row) {
                        self.class_of(scores, least) as u32
                    } else {
                        UNKNOWN
                    }
                }))?;
                Ok(Labels::Named { names, ids })
            }
            Task::Labels => {
                let mut lists = IdLists::default();
                for scores in rows {
                    let applying = (0..).zip(scores).filter(|&(_, &score)| score >= least);
                    lists.push(&applying.map(|(id, _)| id).collect::<Vec<_>>())?;
                }
                Ok(Labels::Sets { names, lists })
            }
        }
    }

    /// Rows × classes.
    pub async fn probabilities_of(&self, scores: &[f32], work: &Work) -> Result<Vec<f32>> {
        ensure!(
            self.loss.has_probabilities(),
            Unsupported,
            "only logistic loss has probabilities: use scores"
        );
        let outputs = self.outputs();
        let classes = self.classes.len();
        let mut all = memory::zeroed((scores.len() / outputs).saturating_mul(classes))?;
        work.fill_rows(&mut all, classes, (1 << 15) / classes, |rows, all| {
            let mut exact = vec![0.0; classes];
            for (row, rounded) in rows.zip(all.chunks_exact_mut(classes)) {
                self.fill_probabilities(&scores[row * outputs..][..outputs], &mut exact);
                rounded
                    .iter_mut()
                    .zip(&exact)
                    .for_each(|(rounded, &exact)| *rounded = exact as f32);
            }
        })
        .await?;
        Ok(all)
    }

    /// For a data set of one row.
    pub async fn predict_one(
        &self,
        data: &Dataset,
        detail: Detail,
        work: &Work,
    ) -> Result<Prediction> {
        ensure!(data.rows() == 1, ShapeMismatch, "predictOne takes one row, not {}", data.rows());
        self.prediction_at(&self.score(data, detail, work).await?, 0)
    }

    pub(super) fn prediction_of(&self, scores: &[f32]) -> Result<Prediction> {
        let least = self.min_positive();
        let class = self.class_of(scores, least);
        let score = scores[class.min(scores.len() - 1)];
        let label = match self.classes.get(class) {
            Some(label) => label.clone(),
            None => Label::Number(self.number(score)?),
        };
        let probabilities = (self.loss.has_probabilities()).then(|| {
            let mut each = vec![0.0; self.classes.len()];
            self.fill_probabilities(scores, &mut each);
            each
        });
        let applying = self.classes.iter().zip(scores).filter(|&(_, &score)| score >= least);
        let labels =
            (self.task == Task::Labels).then(|| applying.map(|(label, _)| label.clone()).collect());
        Ok(Prediction {
            label: Some(label),
            low: None,
            high: None,
            set: None,
            score,
            probabilities,
            labels,
            top: None,
            baseline: None,
            reasons: None,
        })
    }

    /// One row's loss in full precision. `truth` has the indices of its classes.
    pub(super) fn class_loss(&self, scores: &[f32], truth: &[u32]) -> f64 {
        let criterion = self.criterion();
        if criterion.is_softmax(scores.len()) {
            let top = f64::from(scores[highest(scores)]);
            let total: f64 = scores.iter().map(|&score| libm::exp(f64::from(score) - top)).sum();
            return libm::log(total) + (top - f64::from(scores[truth[0] as usize]));
        }
        let classes = (self.classes.len() - scores.len()) as u32..;
        let losses = classes.zip(scores).map(|(class, &score)| {
            let margin = if truth.contains(&class) { score } else { -score };
            match self.loss {
                Loss::Logistic => {
                    libm::log1p(libm::exp((-margin.abs()).into())) - f64::from(margin.min(0.0))
                }
                _ => criterion.at(margin, 1.0).loss.into(),
            }
        });
        losses.sum()
    }

    /// The weighted mean of the training loss over `data`, whose features are `x`.
    /// Rows of a class that the model does not have are left out.
    pub async fn mean_loss(
        &self,
        criterion: Criterion,
        x: &Matrix,
        data: &Dataset,
        work: &Work,
    ) -> Result<f64> {
        let scores = self.scores_of(x, work).await?;
        let labels = data.labels()?;
        let mut sum = 0.0;
        let mut total = 0.0;
        let mut add = |row: usize, loss: f64| {
            let weight = data.weight(row);
            sum += weight * loss;
            total += weight;
        };
        let rows = scores.chunks_exact(self.outputs()).enumerate();
        match self.task {
            Task::Regression => {
                for (row, (&target, &score)) in
                    regression_targets(labels)?.iter().zip(&scores).enumerate()
                {
                    let error = f64::from(score) - target;
                    add(
                        row,
                        match self.loss.link() {
                            Link::Log => criterion.at(score, target as f32).loss.into(),
                            // Subtract in float64 first, since float32 would round a large label.
                            _ => criterion.at(error as f32, 0.0).loss.into(),
                        },
                    );
                }
            }
            Task::Classes => {
                let ids = class_ids(labels, &self.classes)?;
                for (row, scores) in rows.filter(|&(row, _)| ids[row] != UNKNOWN) {
                    add(row, self.class_loss(scores, &ids[row..=row]));
                }
            }
            Task::Labels => {
                let (lists, _) = label_lists(labels, &self.classes)?;
                rows.for_each(|(row, scores)| add(row, self.class_loss(scores, lists.row(row))));
            }
        }
        ensure!(
            total > 0.0,
            InvalidData,
            "no validation row has a weight and one of the model's classes"
        );
        Ok(sum / total)
    }
}
