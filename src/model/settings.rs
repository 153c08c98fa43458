//! The settings that a model was trained with.

use serde::Serialize;

use super::name_of;
use crate::constants::{BASIS_WORK, DEFAULT_GAP};
use crate::data::Label;
use crate::ensure;
use crate::error::Result;
use crate::objective::{ClassOptions, ClassWeight, Criterion, Loss, Task};

pub const MOST_THREADS: usize = 256;
/// Each block has a copy of the weights. By default they take no more than this between them.
const MAX_COPIED_BYTES: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Combiner {
    Subspace,
    Projection,
    None,
    /// Too slow to offer; the oracle for the others.
    #[cfg(test)]
    Exact,
}

/// `None` stands for `'auto'`.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub loss: Loss,
    pub huber_delta: Option<f64>,
    pub quantile: Option<f64>,
    pub passes: Option<u32>,
    pub gap: Option<f64>,
    pub tolerance: Option<f64>,
    pub learning_rate: Option<f64>,
    pub conditioning: bool,
    pub l2: Option<f64>,
    pub l1: f64,
    pub threads: Option<usize>,
    pub update_frequency: Option<usize>,
    pub combiner: Combiner,
    pub asynchronous: bool,
    pub positive_weight: f64,
    pub class_weight: ClassWeight,
    pub shuffle: bool,
    pub seed: u64,
    pub classes: Option<Vec<Label>>,
    pub validation: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: Loss::Logistic,
            passes: None,
            huber_delta: None,
            quantile: None,
            gap: None,
            tolerance: None,
            learning_rate: None,
            conditioning: true,
            l2: None,
            l1: 0.0,
            threads: None,
            update_frequency: None,
            combiner: Combiner::Subspace,
            asynchronous: false,
            positive_weight: 1.0,
            class_weight: ClassWeight::Equal,
            shuffle: true,
            seed: 0,
            classes: None,
            validation: None,
        }
    }
}

impl Settings {
    /// Refuses a setting that would be ignored, and any that only a damaged model could hold.
    pub fn check(&self) -> Result<()> {
        if self.loss.is_regression() {
            let weighted = self.positive_weight != 1.0 || self.class_weight != ClassWeight::Equal;
            ensure!(
                !weighted && self.classes.is_none(),
                InvalidOption,
                "positiveWeight, classWeight and classes need classes, and loss '{}' is regression",
                name_of(&self.loss)
            );
        }
        ensure!(
            self.huber_delta.is_none() || self.loss == Loss::Huber,
            InvalidOption,
            "huberDelta needs loss: 'huber'"
        );
        ensure!(
            self.quantile.is_none_or(|quantile| self.loss == Loss::Quantile
                && quantile > 0.0
                && quantile < 1.0),
            InvalidOption,
            "quantile needs loss: 'quantile'"
        );
        if let ClassWeight::Given(weights) = &self.class_weight {
            for (label, weight) in weights {
                ensure!(
                    (0.0..=1e30).contains(weight),
                    InvalidOption,
                    "classWeight for {label} must be a number from 0 to 1e30, not {weight}"
                );
            }
        }
        ensure!(
            self.threads.is_none_or(|threads| (1..=MOST_THREADS).contains(&threads))
                && self.update_frequency != Some(0),
            InvalidOption,
            "threads and updateFrequency are out of range"
        );
        Ok(())
    }

    pub fn class_options(&self) -> ClassOptions<'_> {
        ClassOptions {
            classes: self.classes.as_deref(),
            class_weight: &self.class_weight,
            positive_weight: self.positive_weight,
        }
    }

    pub fn gap(&self) -> f64 {
        self.gap.unwrap_or(DEFAULT_GAP)
    }

    pub fn quantile(&self) -> f64 {
        self.quantile.unwrap_or(0.5)
    }

    pub fn criterion(&self, task: Task, scale: f64) -> Criterion {
        Criterion {
            task,
            loss: self.loss,
            scale: (scale as f32).max(1e-30),
            quantile: self.quantile() as f32,
        }
    }

    /// Whether the user has asked for the optimum of a penalised objective.
    pub fn asks_for_optimum(&self) -> bool {
        self.l2.is_some() || self.l1 > 0.0 || self.gap.is_some()
    }

    /// The blocks in a round or a sweep, for a model of that many weights. Unless told, each thread gets
    /// at least the work that finding a basis costs. Work is in entries learned for one output.
    pub fn threads_for(&self, cores: usize, work_per_pass: f64, weights: f64) -> usize {
        let passes = f64::from(self.passes.unwrap_or(12));
        let by_work = match self.update_frequency {
            Some(_) => f64::MAX,
            None => 1.0 + (passes - 1.0).max(0.5) * work_per_pass / BASIS_WORK,
        };
        let useful = by_work.min(MAX_COPIED_BYTES / (4.0 * weights)) as usize;
        self.threads.unwrap_or(cores.min(useful).clamp(1, MOST_THREADS))
    }
}
