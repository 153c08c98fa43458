//! A trained linear model.

mod alignment;
mod info;
mod merge;
mod metrics;
mod parameters;
mod predict;
mod strength;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use info::{Info, name_of};
pub use merge::merge_models;
pub use metrics::Metrics;
pub use parameters::Parameters;
pub use predict::Prediction;
pub use strength::{Keep, StrongFeature};

use super::learner::Counts;
use super::profile::Profile;
use super::run::Checkpoint;
use super::targets::{MOST_CLASSES, outputs_for};
use super::{Loss, Pass, Settings, Stop};
use crate::data::{Label, MOST_FEATURES, Recipe};
use crate::ensure;
use crate::error::Result;

/// Frozen, and cheap to clone. [`Model::check`] states its invariants.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub loss: Loss,
    /// In order; none for regression. Of two, a positive score means the second.
    pub classes: Vec<Label>,
    pub features: usize,
    /// One line of `features` for each output, in the user's units.
    pub weights: Arc<Vec<f32>>,
    pub bias: Vec<f32>,
    pub recipe: Arc<Recipe>,
    /// None for a model that was not trained here.
    pub training: Option<Arc<Training>>,
}

/// The values in force for the settings that may be `'auto'`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    pub l2: f64,
    /// Whether `l2` was chosen, and so falls on rescaled features.
    pub rescaled: bool,
    /// A chosen `l2` as a multiple of the usual one for such rows, which is what carries over to more.
    pub relative_l2: f64,
    pub learning_rate: f64,
    pub threads: usize,
    /// In a pass, with those of online updates since.
    pub rows: f64,
}

/// How a model came about, and what it takes to go on. Nothing here depends on a clock or a pool.
/// The order of the fields, here and within, is part of the model format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub settings: Settings,
    pub tuning: Tuning,
    pub class_weights: Vec<f64>,
    pub mean_weight: f64,
    pub history: Vec<Pass>,
    pub best_pass: Option<u32>,
    /// None while the run is unfinished.
    pub stop: Option<Stop>,
    pub converged: bool,
    pub counts: Counts,
    pub profile: Profile,
    pub checkpoint: Option<Arc<Checkpoint>>,
}

impl Training {
    /// For online learning on a model that has no record: gentle, since its weights are worth
    /// keeping, and with no penalty, since the one it was trained with is not known.
    pub(super) fn blank(model: &Model) -> Self {
        const ASSUMED_ROWS: u64 = 10_000;
        Self {
            settings: Settings { loss: model.loss, l2: Some(0.0), ..Settings::default() },
            tuning: Tuning {
                l2: 0.0,
                rescaled: false,
                relative_l2: 1.0,
                learning_rate: 0.0,
                threads: 1,
                rows: ASSUMED_ROWS as f64,
            },
            class_weights: vec![1.0; model.classes.len()],
            mean_weight: 1.0,
            history: Vec::new(),
            best_pass: None,
            stop: Some(Stop::Source),
            converged: false,
            counts: Counts { rows: 100 * ASSUMED_ROWS, ..Counts::default() },
            profile: Profile::default(),
            checkpoint: None,
        }
    }
}

impl Model {
    #[inline]
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn weights_of(&self, output: usize) -> &[f32] {
        &self.weights[output * self.features..][..self.features]
    }

    /// Whether any output uses the feature.
    #[inline(always)]
    pub fn has_weight(&self, feature: usize) -> bool {
        (0..self.outputs()).any(|output| self.weights[output * self.features + feature] != 0.0)
    }

    /// For a model put together from anything but training, such as a file.
    pub fn check(&self) -> Result<()> {
        self.recipe.check()?;
        let classes = self.classes.len();
        let mut sound = if self.loss == Loss::Squared {
            classes == 0
        } else {
            (2..=MOST_CLASSES).contains(&classes)
        };
        sound &= self.classes.windows(2).all(|pair| pair[0].compare(&pair[1]).is_lt());
        sound &= self.features <= MOST_FEATURES && self.outputs() == outputs_for(&self.classes);
        sound &= self.features.checked_mul(self.outputs()) == Some(self.weights.len());
        if let Some(training) = &self.training {
            let Training { settings, tuning, profile, .. } = &**training;
            sound &= settings.loss == self.loss && settings.check().is_ok();
            sound &=
                Settings { threads: Some(tuning.threads), ..Settings::default() }.check().is_ok();
            sound &=
                training.class_weights.len() == classes && profile.scales.len() == self.features;
            sound &=
                profile.centred.iter().all(|centred| (centred.feature as usize) < self.features);
        }
        ensure!(
            sound,
            InvalidModel,
            "the model's classes, weights and settings do not fit together"
        );
        let finite =
            self.weights.iter().chain(&self.bias).fold(true, |finite, x| finite & x.is_finite());
        ensure!(finite, InvalidModel, "the model has a weight that is NaN or infinite");
        Ok(())
    }
}
