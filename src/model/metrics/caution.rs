//! How often a model answers, and how often its intervals or sets hold the truth.

use std::collections::BTreeMap;

use crate::data::Dataset;
use crate::error::Result;
use crate::memory;
use crate::model::{Caution, Model, Scored};
use crate::objective::{Task, class_ids, regression_targets};

/// Weighted sums over the rows.
#[derive(Clone, Copy, Default)]
pub struct CautionSums {
    answered: f64,
    answered_right: f64,
    covered: f64,
    /// Of the intervals' widths, or of the sets' sizes.
    size: f64,
}

impl CautionSums {
    /// Each row's own; none if the model neither abstains nor has intervals.
    pub fn of_rows(model: &Model, data: &Dataset, scored: &Scored) -> Result<Vec<Self>> {
        if model.caution == Caution::default() {
            return Ok(Vec::new());
        }
        if model.task == Task::Regression {
            let labels = regression_targets(data.labels()?)?;
            return memory::collected((0..data.rows()).map(|row| {
                let [low, high] = model.interval_at(scored, row).unwrap_or_default();
                let weight = data.weight(row);
                let covered = weight * f64::from((low..=high).contains(&labels[row]));
                Self { covered, size: weight * (high - low), ..Self::default() }
            }));
        }
        let ids = class_ids(data.labels()?, &model.classes)?;
        memory::collected((0..data.rows()).map(|row| {
            let weight = data.weight(row);
            let class = ids[row] as usize;
            let answered = weight * f64::from(model.answers(scored, row));
            let is_right = model.class_of(scored.scores_at(row), model.min_positive()) == class;
            let set = model.set_at(scored, row).unwrap_or_default();
            Self {
                answered,
                answered_right: answered * f64::from(is_right),
                covered: weight * f64::from(set.contains(&class)),
                size: weight * set.len() as f64,
            }
        }))
    }

    pub fn add(&mut self, more: &Self) {
        self.answered += more.answered;
        self.answered_right += more.answered_right;
        self.covered += more.covered;
        self.size += more.size;
    }

    /// The metrics that apply to `model`, by name.
    pub fn finish(self, model: &Model, weight: f64) -> BTreeMap<&'static str, f64> {
        let mut metrics = BTreeMap::new();
        if model.caution.abstention.is_some() {
            metrics.insert("answered", self.answered / weight);
            metrics.extend(
                (self.answered > 0.0)
                    .then(|| ("answeredAccuracy", self.answered_right / self.answered)),
            );
        }
        if model.caution.intervals.is_some() {
            metrics.insert("intervalCoverage", self.covered / weight);
            metrics.insert(
                if model.task == Task::Regression { "intervalWidth" } else { "setSize" },
                self.size / weight,
            );
        }
        metrics
    }
}
