//! A model's record of how it was trained.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::LabelRange;
use super::profile::Profile;
use super::settings::Settings;
use crate::constants::ASSUMED_ROWS;
use crate::features::statistics::PenaltyShape;
use crate::objective::Loss;
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    /// The optimality gap was met, or float32 can get no nearer.
    Gap,
    /// More passes of SymSGD would gain too little.
    Tolerance,
    /// The pass limit was reached, whether given or automatic.
    Passes,
    Validation,
    /// The rows could be read only once.
    Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Method {
    Symsgd,
    Lbfgs,
    Backfit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pass {
    pub method: Method,
    /// The mean loss. For SymSGD, each row's loss is measured just before its update.
    pub loss: f64,
    /// `loss` plus the penalty at the end of the pass.
    pub objective: f64,
    pub validation_loss: Option<f64>,
    /// The rate at the pass's first row; for L-BFGS, the step length that was tried.
    pub learning_rate: f64,
}

/// Counts of the rows processed, which do not depend on the worker pool.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowCounts {
    pub rows: u64,
    pub parallel_rows: u64,
    pub blocks: u64,
    /// Rows read by L-BFGS or backfitting, which `rows` does not include.
    pub swept_rows: u64,
}

/// The values in force for the settings that may be `'auto'`.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub l2: f64,
    /// The per-feature scaling of an automatic `l2`; `None` if the user gave `l2`.
    pub shape: Option<PenaltyShape>,
    /// An automatic `l2` as a multiple of the default for the data. This is what carries over to
    /// more rows.
    pub relative_l2: f64,
    /// If early stopping replaces the penalty: the sum over passes of the mean learning rate.
    pub total_rate: Option<f64>,
    /// If a table's terms were chosen: each column's or cross's ridge, relative to the summed loss.
    /// A wide column that shares the run's ridge has 0.
    pub term_ridges: Vec<f32>,
    /// The criterion's scale; 0 where the loss has none, or it is not known.
    pub loss_scale: f64,
    pub learning_rate: f64,
    pub threads: usize,
    /// The rows in one pass, plus the rows of later online updates.
    pub rows: f64,
    /// The rows that an imported model is assumed to have been trained on.
    pub assumed_rows: f64,
    /// Rows of small batches, whose penalty was applied only to the features that they had.
    pub lazy_rows: f64,
    /// The rows that `rows` does not count: copies, and those of weight 0 or with a stray label.
    pub rows_left_out: f64,
    pub labels: Option<LabelRange>,
    /// The factor by which exposures have raised the rows' total weight.
    pub exposure_weight: Option<f64>,
}

/// A model's training record, with what it takes to continue. It depends on no clock or worker
/// pool.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    pub settings: Settings,
    pub tuning: Tuning,
    pub class_weights: Vec<f64>,
    pub mean_weight: f64,
    pub history: Vec<Pass>,
    pub best_pass: Option<u32>,
    /// None while the run is unfinished.
    pub stop: Option<Stop>,
    /// The last estimate of the optimality gap: (objective − optimum) / objective.
    pub gap: Option<f64>,
    /// The factor that was folded into the weights.
    pub temperature: Option<f64>,
    pub converged: bool,
    pub counts: RowCounts,
    pub profile: Profile,
    pub warnings: Vec<Warning>,
    pub checkpoint: Option<Arc<Checkpoint>>,
}

/// What an interrupted run needs besides its model. Opaque outside `train`.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub state: String,
    pub arrays: Vec<Arc<Vec<f32>>>,
    pub solver: Vec<u8>,
}

impl Training {
    /// Rows learned, counting SGD's repeats but only one sweep of another solver. An imported model's assumed rows count a hundred times.
    pub fn rows_seen(&self) -> f64 {
        let swept = (self.counts.swept_rows as f64).min(self.tuning.rows);
        self.counts.rows as f64 + swept + 100.0 * self.tuning.assumed_rows
    }

    /// The model's distinct training rows after a further batch of `rows`.
    pub fn rows_with(&self, rows: f64) -> f64 {
        if self.rows_seen() == 0.0 {
            rows
        } else {
            self.tuning.rows + self.tuning.assumed_rows + rows
        }
    }

    /// A record for online learning on an imported model. Assumed rows keep the learning rate low,
    /// to preserve its weights, and there is no penalty, since the original one is unknown.
    pub fn blank(loss: Loss, classes: usize) -> Self {
        Self {
            settings: Settings { loss, l2: Some(0.0), ..Settings::default() },
            tuning: Tuning {
                l2: 0.0,
                shape: None,
                total_rate: None,
                term_ridges: Vec::new(),
                loss_scale: 0.0,
                relative_l2: 1.0,
                learning_rate: 0.0,
                threads: 1,
                rows: 0.0,
                assumed_rows: ASSUMED_ROWS,
                lazy_rows: 0.0,
                rows_left_out: 0.0,
                labels: None,
                exposure_weight: None,
            },
            class_weights: vec![1.0; classes],
            mean_weight: 1.0,
            history: Vec::new(),
            best_pass: None,
            stop: Some(Stop::Source),
            gap: None,
            temperature: None,
            converged: false,
            counts: RowCounts::default(),
            profile: Profile::default(),
            warnings: Vec::new(),
            checkpoint: None,
        }
    }
}
