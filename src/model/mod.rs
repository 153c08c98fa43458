//! A trained linear model.

mod calibration;
mod caution;
mod effects;
mod explain;
mod foreign;
mod growth;
mod histogram;
mod info;
mod label_range;
mod merge;
mod metrics;
mod option;
mod parameters;
mod predict;
pub mod profile;
mod review;
mod settings;
mod strength;
mod summary;
mod threshold;
mod training;

use std::sync::Arc;

pub use caution::{Abstention, Caution, Intervals, Spread, conformal_quantile};
pub use explain::{Detail, Scored};
pub use foreign::Foreign;
pub use histogram::Histogram;
pub use info::{Info, name_of, report_passes};
pub use label_range::LabelRange;
pub use merge::merge_models;
pub use metrics::{EvaluationOptions, Evaluator, Metrics};
pub use option::UserOption;
pub use parameters::{Parameters, Patch};
pub use predict::Prediction;
pub use settings::{Combiner, MAX_THREADS, Settings};
pub use strength::{Keep, StrongFeature};
pub use summary::{Moments, Summary};
pub use training::{Checkpoint, Method, Pass, RowCounts, Stop, Training, Tuning};

use crate::data::{Label, MAX_FEATURES, Wanted};
use crate::ensure;
use crate::error::Result;
use crate::features::Recipe;
use crate::objective::{Criterion, Loss, MAX_CLASSES, Task};

/// An immutable model, cheap to clone. [`Model::check`] states its invariants.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub task: Task,
    pub loss: Loss,
    /// The value of the loss's own option, such as the quantile, if one was given.
    pub loss_option: Option<f64>,
    /// Empty for regression. Sorted, except that of two classes the positive one is the second.
    pub classes: Vec<Label>,
    pub features: usize,
    /// Output-major, `features` weights for each output, in the user's units.
    pub weights: Arc<Vec<f32>>,
    pub bias: Vec<f32>,
    /// The lowest probability, or for hinge loss the lowest score, that counts as positive.
    pub threshold: Option<f64>,
    pub caution: Caution,
    pub recipe: Arc<Recipe>,
    pub summary: Arc<Summary>,
    /// `None` for an imported model.
    pub training: Option<Arc<Training>>,
}

impl Model {
    #[inline]
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn weights_of(&self, output: usize) -> &[f32] {
        &self.weights[output * self.features..][..self.features]
    }

    pub fn criterion(&self) -> Criterion {
        let scale = self.training.as_ref().map_or(1.0, |training| training.tuning.loss_scale);
        Criterion::new(self.task, self.loss, self.loss_option, scale)
    }

    /// What the model needs a table's labels to be read as.
    pub fn wanted(&self) -> Wanted<'_> {
        if self.task == Task::Regression { Wanted::Numbers } else { Wanted::Classes(&self.classes) }
    }

    /// Whether any output uses the feature.
    #[inline]
    pub fn has_weight(&self, feature: usize) -> bool {
        (0..self.outputs()).any(|output| self.weights[output * self.features + feature] != 0.0)
    }

    /// Checks the invariants of a model that did not come from training, such as one from a file.
    pub fn check(&self) -> Result<()> {
        self.recipe.check()?;
        let classes = self.classes.len();
        let mut sound = match self.task {
            Task::Regression => classes == 0,
            Task::Classes => (2..=MAX_CLASSES).contains(&classes),
            Task::Labels => (1..=MAX_CLASSES).contains(&classes),
        };
        sound &= self.loss.is_regression() == (self.task == Task::Regression);
        sound &= self.threshold.is_none_or(|threshold| self.check_threshold(threshold).is_ok());
        let is_pair = self.task == Task::Classes && classes == 2;
        sound &= self
            .classes
            .windows(2)
            .map(|pair| pair[0].compare(&pair[1]))
            .all(|order| order.is_lt() || (is_pair && order.is_gt()));
        sound &= self.caution.fits(self);
        sound &= self.features <= MAX_FEATURES && self.outputs() == self.task.outputs(classes);
        sound &= self.features.checked_mul(self.outputs()) == Some(self.weights.len());
        sound &= self.summary.fits(self.features, self.outputs());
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
