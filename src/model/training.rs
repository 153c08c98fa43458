//! A model's record of how it was trained.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::profile::Profile;
use super::settings::Settings;
use crate::constants::ASSUMED_ROWS;
use crate::features::statistics::PenaltyShape;
use crate::objective::Loss;
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    /// The gap was met, or float32 can bring it no nearer.
    Gap,
    /// More passes of SymSGD would gain too little.
    Tolerance,
    /// The passes given, or the most that `'auto'` runs.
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
    /// The mean loss of the rows: for SymSGD each taken just before it was learned.
    pub loss: f64,
    /// That loss and the penalty at the pass's end.
    pub objective: f64,
    pub validation_loss: Option<f64>,
    /// At the pass's first row; for L-BFGS, the share of its step that was tried.
    pub learning_rate: f64,
}

/// How the rows have been learned, by counts that are the same on any pool.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowCounts {
    pub rows: u64,
    pub parallel_rows: u64,
    pub blocks: u64,
    /// Read by L-BFGS, and not among the others.
    pub swept_rows: u64,
}

/// The values in force for the settings that may be `'auto'`.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub l2: f64,
    /// Where `l2` was chosen, and so falls on rescaled features.
    pub shape: Option<PenaltyShape>,
    /// A chosen `l2` as a multiple of the usual one for such rows, which is what carries over to more.
    pub relative_l2: f64,
    /// Where stopping early takes the penalty's place: the sum over the passes of the rate that a row meets.
    pub total_rate: Option<f64>,
    /// Where a table's terms were chosen: for each block of its recipe, the ridge against the sum of the losses.
    pub term_ridges: Vec<f32>,
    /// The criterion's scale; 0 where the loss has none, or it is not known.
    pub loss_scale: f64,
    pub learning_rate: f64,
    pub threads: usize,
    /// In a pass, with those of online updates since.
    pub rows: f64,
    /// Rows that a model trained elsewhere is taken to have seen besides.
    pub assumed_rows: f64,
    /// Rows of small batches, whose penalty fell only on the features that they had.
    pub lazy_rows: f64,
}

/// How a model came about, and what it takes to go on. Nothing here depends on a clock or a pool.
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
    /// How far the objective was last found to be above its optimum, as a share of it.
    pub gap: Option<f64>,
    /// The factor that was folded into the weights.
    pub temperature: Option<f64>,
    pub converged: bool,
    pub counts: RowCounts,
    pub profile: Profile,
    pub warnings: Vec<Warning>,
    pub checkpoint: Option<Arc<Checkpoint>>,
}

/// What an interrupted run needs besides its model. Only `train` knows what these mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    pub state: String,
    pub arrays: Vec<Arc<Vec<f32>>>,
    pub solver: Vec<u8>,
}

impl Training {
    /// How often rows have been learned, with those that a model trained elsewhere is assumed to have.
    pub fn rows_seen(&self) -> f64 {
        self.counts.rows as f64 + 100.0 * self.tuning.assumed_rows
    }

    /// The distinct rows that the model rests on, once it has learned a batch of `rows` more.
    pub fn rows_with(&self, rows: f64) -> f64 {
        if self.rows_seen() == 0.0 {
            rows
        } else {
            self.tuning.rows + self.tuning.assumed_rows + rows
        }
    }

    /// For online learning on a model that has no record: gentle, since its weights are worth
    /// keeping, and with no penalty, since the one it was trained with is not known.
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
