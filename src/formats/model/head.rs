//! The `HEAD` section: what the scores mean. An unknown field could change that, so it is refused.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sections::damaged;
use crate::data::{Label, MAX_FEATURES, MAX_WEIGHTS};
use crate::ensure;
use crate::error::Result;
use crate::features::Recipe;
use crate::model::{Abstention, Caution, Intervals, Model};
use crate::objective::{Loss, Task};

/// The most weights that a file may ask room for: 2 GiB.

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Head {
    pub loss: Loss,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loss_option: Option<f64>,
    pub classes: Vec<Label>,
    pub features: usize,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multilabel: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub abstention: Option<Abstention>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intervals: Option<Arc<Intervals>>,
}

impl Head {
    pub fn of(model: &Model) -> Self {
        Self {
            loss: model.loss,
            loss_option: model.loss_option,
            classes: model.classes.clone(),
            features: model.features,
            multilabel: model.task == Task::Labels,
            threshold: model.threshold,
            abstention: model.caution.abstention,
            intervals: model.caution.intervals.clone(),
        }
    }

    /// Builds the model. `read(count)` loads the weights, after `count` has been checked against
    /// the limit.
    pub fn restore(
        self,
        recipe: Recipe,
        bias: Vec<f32>,
        read: impl FnOnce(usize) -> Result<Vec<f32>>,
    ) -> Result<Model> {
        let Self { loss, classes, features, threshold, .. } = self;
        let count = (features as u64).saturating_mul(bias.len() as u64);
        ensure!(
            features <= MAX_FEATURES && count <= MAX_WEIGHTS,
            LimitExceeded,
            "the model is over the limit of {MAX_FEATURES} features or {MAX_WEIGHTS} weights"
        );
        let weights = read(count as usize)?;
        if weights.len() as u64 != count {
            return Err(damaged());
        }
        let weights = weights.into();
        let recipe = recipe.into();
        let task = if self.multilabel { Task::Labels } else { loss.usual_task() };
        Ok(Model {
            task,
            loss,
            loss_option: self.loss_option,
            classes,
            features,
            weights,
            bias,
            threshold,
            caution: Caution { abstention: self.abstention, intervals: self.intervals },
            recipe,
            summary: Default::default(),
            training: None,
        })
    }
}
