//! The `trng` section: the training record. Unknown fields are skipped, and a new one needs a
//! default.

use serde::{Deserialize, Serialize};

use crate::features::statistics::PenaltyShape;
use crate::model::{LabelRange, Method, Model, Pass, RowCounts, Settings, Stop, Training, Tuning};
use crate::warning::Warning;

/// JSON has no infinity or NaN, which a run that went wrong can leave in its record.
fn finite(x: f64) -> f64 {
    if x.is_finite() { x } else { f64::MAX }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedTraining {
    settings: Settings,
    l2: f64,
    l2_shape: Option<PenaltyShape>,
    loss_scale: f64,
    relative_l2: f64,
    total_rate: Option<f64>,
    temperature: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    term_ridges: Vec<f32>,
    learning_rate: f64,
    threads: usize,
    rows: f64,
    assumed_rows: f64,
    #[serde(default)]
    lazy_rows: f64,
    #[serde(default)]
    rows_left_out: f64,
    labels: Option<LabelRange>,
    exposure_weight: Option<f64>,
    class_weights: Vec<f64>,
    mean_weight: f64,
    history: Vec<SavedPass>,
    best_pass: Option<u32>,
    stopped_by: Option<Stop>,
    gap: Option<f64>,
    converged: bool,
    rows_learned: u64,
    parallel_rows: u64,
    blocks: u64,
    swept_rows: u64,
    warnings: Vec<Warning>,
}

/// The method, the loss, the objective, the validation loss and the learning rate.
#[derive(Serialize, Deserialize)]
struct SavedPass(Method, f64, f64, Option<f64>, f64);

impl SavedTraining {
    pub fn of(training: &Training) -> Self {
        let Training { tuning, counts, .. } = training;
        let pass = |pass: &Pass| {
            let [loss, objective, rate] =
                [pass.loss, pass.objective, pass.learning_rate].map(finite);
            SavedPass(pass.method, loss, objective, pass.validation_loss.map(finite), rate)
        };
        Self {
            settings: training.settings.clone(),
            l2: finite(tuning.l2),
            l2_shape: tuning.shape,
            loss_scale: finite(tuning.loss_scale),
            assumed_rows: finite(tuning.assumed_rows),
            lazy_rows: finite(tuning.lazy_rows),
            rows_left_out: finite(tuning.rows_left_out),
            labels: tuning.labels,
            exposure_weight: tuning.exposure_weight,
            relative_l2: finite(tuning.relative_l2),
            total_rate: tuning.total_rate.map(finite),
            temperature: training.temperature,
            term_ridges: tuning.term_ridges.clone(),
            learning_rate: finite(tuning.learning_rate),
            threads: tuning.threads,
            rows: finite(tuning.rows),
            class_weights: training.class_weights.iter().copied().map(finite).collect(),
            mean_weight: finite(training.mean_weight),
            history: training.history.iter().map(pass).collect(),
            best_pass: training.best_pass,
            stopped_by: training.stop,
            gap: training.gap.map(finite),
            converged: training.converged,
            rows_learned: counts.rows,
            parallel_rows: counts.parallel_rows,
            blocks: counts.blocks,
            swept_rows: counts.swept_rows,
            warnings: training.warnings.clone(),
        }
    }

    /// Without the profile and the checkpoint, which have sections of their own.
    pub fn restore(self, model: &Model) -> Training {
        let Self { l2, relative_l2, learning_rate, threads, rows, parallel_rows, blocks, .. } =
            self;
        let pass = |SavedPass(method, loss, objective, validation_loss, learning_rate)| Pass {
            method,
            loss,
            objective,
            validation_loss,
            learning_rate,
        };
        Training {
            settings: Settings { loss: model.loss, ..self.settings },
            tuning: Tuning {
                l2,
                shape: self.l2_shape,
                loss_scale: self.loss_scale,
                assumed_rows: self.assumed_rows,
                lazy_rows: self.lazy_rows,
                rows_left_out: self.rows_left_out,
                labels: self.labels,
                exposure_weight: self.exposure_weight,
                relative_l2,
                total_rate: self.total_rate,
                term_ridges: self.term_ridges,
                learning_rate,
                threads,
                rows,
            },
            class_weights: self.class_weights,
            mean_weight: self.mean_weight,
            history: self.history.into_iter().map(pass).collect(),
            best_pass: self.best_pass,
            stop: self.stopped_by,
            gap: self.gap,
            temperature: self.temperature,
            converged: self.converged,
            counts: RowCounts {
                rows: self.rows_learned,
                parallel_rows,
                blocks,
                swept_rows: self.swept_rows,
            },
            profile: Default::default(),
            warnings: self.warnings,
            checkpoint: None,
        }
    }
}
