//! The settings that training used, as reported to the user.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Combiner, Method, Model, Pass, Stop, Training};
use crate::features::statistics::PenaltyShape;
use crate::objective::{Loss, Task};
use crate::warning::Warning;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Info {
    pub loss: Loss,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub huber_delta: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantile: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tweedie_power: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub monotone: BTreeMap<String, i8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keep: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f64>,
    pub multilabel: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    pub rows: f64,
    pub passes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    pub converged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<Stop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_pass: Option<u32>,
    pub learning_rate: f64,
    pub conditioning: bool,
    pub l2: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub l2_shape: Option<PenaltyShape>,
    pub l1: f64,
    pub threads: usize,
    pub combiner: Combiner,
    pub asynchronous: bool,
    /// The rows per block: as given, or else the mean; 0 if no round was parallel.
    pub update_frequency: f64,
    pub parallel_share: f64,
    pub shuffle: bool,
    pub seed: f64,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PassReport {
    pass: usize,
    method: Method,
    loss: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    validation_loss: Option<f64>,
    learning_rate: f64,
}

/// The passes from number `after + 1` on.
pub fn report_passes(history: &[Pass], after: usize) -> Vec<PassReport> {
    let report = |(pass, &Pass { method, loss, validation_loss, learning_rate, .. })| PassReport {
        pass,
        method,
        loss,
        validation_loss,
        learning_rate,
    };
    (1..).zip(history).skip(after).map(report).collect()
}

/// A setting's name as the user spells it.
pub fn name_of(variant: &dyn std::fmt::Debug) -> String {
    format!("{variant:?}").to_ascii_lowercase()
}

impl Model {
    pub fn info(&self) -> Info {
        let blank = Training::blank(self.loss, self.classes.len());
        let Training { settings, tuning, counts, history, warnings, .. } =
            self.training.as_deref().unwrap_or(&blank);
        let training = self.training.as_ref();
        Info {
            loss: self.loss,
            huber_delta: (self.loss == Loss::Huber && tuning.loss_scale > 0.0)
                .then_some(tuning.loss_scale),
            quantile: (self.loss == Loss::Quantile)
                .then(|| self.loss.function().parameter(self.loss_option)),
            tweedie_power: (self.loss == Loss::Tweedie)
                .then(|| self.loss.function().parameter(self.loss_option)),
            monotone: settings.monotone.iter().cloned().collect(),
            keep: self.caution.abstention.map(|it| it.keep),
            coverage: self.caution.intervals.as_ref().map(|it| it.coverage),
            multilabel: self.task == Task::Labels,
            threshold: self.threshold,
            rows: tuning.rows + tuning.rows_left_out,
            gap: training.and_then(|training| training.gap),
            temperature: training.and_then(|training| training.temperature),
            passes: history.len(),
            converged: training.is_some_and(|training| training.converged),
            stopped_by: training.and_then(|training| training.stop),
            best_pass: training.and_then(|training| training.best_pass),
            learning_rate: tuning.learning_rate,
            conditioning: settings.conditioning,
            l2: settings.l2.unwrap_or(tuning.l2),
            l2_shape: tuning.shape,
            l1: settings.l1,
            threads: tuning.threads,
            combiner: settings.combiner,
            asynchronous: settings.asynchronous,
            update_frequency: settings.update_frequency.map_or_else(
                || (counts.parallel_rows as f64 / counts.blocks.max(1) as f64).round(),
                |given| given as f64,
            ),
            parallel_share: counts.parallel_rows as f64 / counts.rows.max(1) as f64,
            shuffle: settings.shuffle,
            seed: settings.seed as f64,
            warnings: warnings.clone(),
        }
    }
}
