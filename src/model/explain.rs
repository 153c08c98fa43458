//! Predictions row by row, with the likeliest classes and the reasons for a score.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Model, Prediction};
use crate::data::terms::Terms;
use crate::data::{Dataset, Features, Label};
use crate::error::Result;
use crate::objective::Task;
use crate::tensor::Matrix;
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, memory};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub top: Option<usize>,
    pub explain: Option<usize>,
    pub strict: bool,
}

#[derive(Serialize)]
pub struct Candidate {
    label: Label,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f64>,
}

#[derive(Serialize)]
pub struct Reason {
    name: String,
    contribution: f64,
}

/// Rows that a model has scored.
pub struct Scored {
    pub(super) rows: Features,
    /// For a table, each input's column.
    pub(super) columns: Vec<Option<usize>>,
    pub x: Matrix,
    /// The logarithms of the rows' exposures, which `scores` include; empty if there are none.
    pub(super) offsets: Vec<f64>,
    /// Rows × outputs.
    pub scores: Vec<f32>,
    /// How the rows differ from the training rows, and what their reader guessed.
    pub warnings: Vec<Warning>,
    detail: Detail,
}

impl Scored {
    pub fn scores_at(&self, row: usize) -> &[f32] {
        let outputs = self.scores.len() / self.x.rows();
        &self.scores[row * outputs..][..outputs]
    }
}

impl Model {
    pub async fn score(&self, data: &Dataset, detail: Detail, work: &Work) -> Result<Scored> {
        ensure!(
            detail.top.is_none() || self.task != Task::Regression,
            InvalidOption,
            "top needs classes, and this model is a regression"
        );
        let rows = data.features().clone();
        let (x, mut warnings) = self.recipe.apply_checked(&rows, detail.strict, work).await?;
        // The recipe decides what each column is, so the reader's own guesses about that play no part.
        let matters = |warning: &&Warning| {
            warning.rows.is_some() || (warning.column.is_none() && warning.code != "MORE_WARNINGS")
        };
        warnings.extend(data.warnings().iter().filter(matters).cloned());
        let mut scores = self.scores_of(&x, work).await?;
        let mut columns = Vec::new();
        let mut offsets = Vec::new();
        if let Some((recipe, table)) = self.recipe.with_table(&rows) {
            columns = recipe.columns_in(table)?;
            offsets = recipe.exposures(table)?.unwrap_or_default();
            offsets.iter_mut().for_each(|exposure| *exposure = libm::log(*exposure));
            scores
                .iter_mut()
                .zip(&offsets)
                .for_each(|(score, offset)| *score = (f64::from(*score) + offset) as f32);
        }
        Ok(Scored { scores, rows, columns, x, offsets, warnings, detail })
    }

    /// `scored` must come from this model.
    pub fn prediction_at(&self, scored: &Scored, row: usize) -> Result<Prediction> {
        let scores = scored.scores_at(row);
        let mut prediction = self.prediction_of(scores)?;
        prediction.label.take_if(|_| !self.answers(scored, row));
        [prediction.low, prediction.high] =
            self.interval_at(scored, row).map_or([None; 2], |ends| ends.map(Some));
        prediction.set = self
            .set_at(scored, row)
            .map(|set| set.into_iter().map(|class| self.classes[class].clone()).collect());
        prediction.top = scored.detail.top.map(|count| self.likeliest(scores, &prediction, count));
        if let Some(count) = scored.detail.explain {
            let output = super::predict::highest(scores);
            let typical = self.mean_effect(output, 0..self.features);
            prediction.baseline = Some((f64::from(self.bias[output]) + typical) as f32);
            prediction.reasons = Some(self.reasons(scored, row, output, count)?);
        }
        Ok(prediction)
    }

    fn likeliest(&self, scores: &[f32], prediction: &Prediction, count: usize) -> Vec<Candidate> {
        // A binary model's one score is the second class's; the first class gets its negation.
        let pair = [-scores[0], scores[0]];
        let scores = if scores.len() < self.classes.len() { &pair } else { scores };
        let candidate = |class: usize| Candidate {
            label: self.classes[class].clone(),
            score: scores[class],
            probability: prediction.probabilities.as_ref().map(|all| all[class]),
        };
        largest_first(scores.iter().map(|&score| score.into())).take(count).map(candidate).collect()
    }

    /// The mean contribution of `features` to the training rows' scores.
    pub(super) fn mean_effect(&self, output: usize, features: Range<usize>) -> f64 {
        let weights = self.weights_of(output);
        let moments = &self.summary.moments[self.summary.places(features)];
        moments
            .iter()
            .map(|own| f64::from(weights[own.feature as usize]) * f64::from(own.mean))
            .sum()
    }

    /// The largest contributions to a row's score, relative to the training mean. The features of
    /// one word, column or cross are summed.
    fn reasons(
        &self,
        scored: &Scored,
        row: usize,
        output: usize,
        count: usize,
    ) -> Result<Vec<Reason>> {
        let own_names = match self.recipe.with_table(&scored.rows) {
            Some((recipe, table)) => recipe.names_in_row(table, &scored.columns, row)?,
            None => Vec::new(),
        };
        let offset = scored.offsets.get(row);
        let row = scored.x.row(row);
        let weights = self.weights_of(output);
        // (feature, contribution) pairs. Any feature of a column or cross serves to name it.
        let mut parts = Vec::new();
        match self.recipe.columns() {
            Some(recipe) => {
                let blocks = recipe.blocks().into_iter();
                parts.extend(blocks.map(|block| (block.start, -self.mean_effect(output, block))));
            }
            None => {
                let listed = self.summary.moments.iter().map(|own| own.feature as usize);
                parts.extend(listed.map(|j| (j, -self.mean_effect(output, j..j + 1))));
            }
        }
        memory::reserve(&mut parts, row.values().len())?;
        row.for_each(|j, value| {
            parts.push((j, f64::from(*weights.get(j).unwrap_or(&0.0)) * f64::from(value)))
        });
        parts.retain(|&(_, contribution)| contribution != 0.0);
        parts.sort_by_key(|&(feature, _)| feature);
        let mut sums = memory::zeroed::<f64>(parts.len() + 1)?;
        let mut names = Terms::default();
        for (feature, contribution) in parts {
            let own = own_names
                .binary_search_by_key(&feature, |own| own.0)
                .map(|at| own_names[at].1.clone());
            let name = own
                .ok()
                .or_else(|| self.recipe.reason_name(feature))
                .unwrap_or_else(|| feature.to_string());
            sums[names.add(&name)?] += contribution;
        }
        if let Some((offset, exposure)) =
            offset.zip(self.recipe.columns().and_then(|recipe| recipe.exposure.as_ref()))
        {
            sums[names.add(&exposure.title())?] += offset;
        }
        let order = largest_first(sums[..names.len()].iter().map(|sum| sum.abs()));
        let reason = |at: usize| Reason { name: names.get(at).into(), contribution: sums[at] };
        Ok(order.take(count).map(reason).collect())
    }
}

/// The indices of the values in descending order; ties keep their order.
fn largest_first(values: impl Iterator<Item = f64>) -> std::vec::IntoIter<usize> {
    let mut keys: Vec<_> =
        values.map(|value| !crate::tensor::sortable(value + 0.0)).zip(0u32..).collect();
    keys.sort_unstable();
    keys.into_iter().map(|(_, place)| place as usize).collect::<Vec<_>>().into_iter()
}
