//! What does not change during a run, and the way between its weights and a model's.

use std::sync::Arc;

use super::temperature::Temperature;
use crate::constants::MIN_MEASURED_PASSES;
use crate::error::Result;
use crate::features::Recipe;
use crate::memory;
use crate::model::profile::{Centred, Profile};
use crate::model::{Model, Settings, Summary, Tuning};
use crate::objective::{Targets, Weights};
use crate::solver::symsgd::descent::WeightTable;
use crate::warning::Warning;

#[derive(Clone)]
pub struct Setup {
    pub settings: Settings,
    pub tuning: Tuning,
    pub targets: Targets,
    pub recipe: Arc<Recipe>,
    /// The model's features, and those among them that the table has, if not all.
    pub features: usize,
    pub used: Option<Vec<u32>>,
    /// Means that the table's bias takes as subtracted from the rows.
    pub shifted: Vec<(u32, f32)>,
    /// Of the table's features.
    pub profile: Profile,
    /// Of the rows, so that a run is not resumed on others. Its lowest bit says there is validation.
    pub fingerprint: u32,
    /// The most loss that a run could sensibly start from.
    pub worst_sane_loss: f64,
    /// Whether modifiers change the weights between passes.
    pub is_modified: bool,
    /// Whether there is an optimum to find. With rows of one class, the bias could grow for ever.
    pub has_optimum: bool,
    /// Whether a cluster's sweeps stand in for the passes of a total rate.
    pub is_spread: bool,
    /// The biases of a model without weights.
    pub baseline: Vec<f64>,
    pub summary: Arc<Summary>,
    /// Whether the passes are cycles of backfitting.
    pub is_backfitting: bool,
    pub warnings: Vec<Warning>,
}

/// How near its optimum a cluster takes a model that a temperature will follow.
const TEMPERED_GAP: f64 = 1e-2;

impl Setup {
    /// Whether L-BFGS follows SymSGD.
    pub fn ends_exactly(&self) -> bool {
        self.settings.passes.is_none() && (self.has_goal() || self.is_spread)
    }

    /// Whether the run is judged by how near the optimum it ends.
    pub fn has_goal(&self) -> bool {
        self.has_optimum && !self.is_modified && self.tuning.total_rate.is_none()
    }

    /// The gap at which sweeps end.
    pub fn gap(&self) -> f64 {
        if self.tuning.total_rate.is_some() { TEMPERED_GAP } else { self.settings.gap() }
    }

    /// Whether a run of SymSGD alone is to say how near the optimum it ends.
    pub fn measures_gap(&self) -> bool {
        let Settings { passes, tolerance, gap, .. } = self.settings;
        let is_affordable = tolerance != Some(0.0) && passes >= Some(MIN_MEASURED_PASSES);
        (is_affordable || gap.is_some()) && self.has_goal()
    }

    #[inline]
    fn feature_of(&self, place: usize) -> usize {
        self.used.as_ref().map_or(place, |used| used[place] as usize)
    }

    /// The model's biases, before they are rounded.
    fn bias_for(&self, own: &Weights, temperature: Option<Temperature>) -> Vec<f64> {
        let factor = temperature.map_or(1.0, |it| it.factor as f32);
        let each = own.bias().into_iter().enumerate().map(|(output, bias)| {
            let bias = temperature.map_or(bias, |Temperature { factor, shift }| {
                self.baseline[output] + factor * (bias - self.baseline[output]) + shift
            });
            let shift = |&(j, mean): &(u32, f32)| {
                f64::from(factor * own.of(j as usize)[output]) * f64::from(mean)
            };
            bias + self.targets.offset - self.shifted.iter().map(shift).sum::<f64>()
        });
        each.collect()
    }

    /// How far rounding moves each bias, which matters beside features with vast offsets.
    pub fn bias_errors(&self, own: &Weights) -> Vec<f64> {
        self.bias_for(own, None).into_iter().map(|bias| f64::from(bias as f32) - bias).collect()
    }

    /// The weights as a model without a record of training.
    pub fn export(&self, own: &Weights, temperature: Option<Temperature>) -> Result<Model> {
        let factor = temperature.map_or(1.0, |it| it.factor as f32);
        let places = own.dimensions.features;
        let lanes = own.dimensions.lanes();
        let mut weights = memory::zeroed(self.features.saturating_mul(own.dimensions.outputs))?;
        // Few enough features at a time that their weights stay in the cache for every output.
        for first in (0..places).step_by(256) {
            for (output, line) in weights.chunks_exact_mut(self.features).enumerate() {
                for place in first..places.min(first + 256) {
                    // Adding zero turns −0 into 0.
                    line[self.feature_of(place)] =
                        factor * own.values[place * lanes + output] + 0.0;
                }
            }
        }
        let bias = self.bias_for(own, temperature).into_iter().map(|bias| bias as f32);
        Ok(Model {
            task: self.targets.task,
            threshold: None,
            loss: self.settings.loss,
            loss_option: self.settings.loss_option(),
            classes: self.targets.classes.clone(),
            features: self.features,
            weights: weights.into(),
            bias: bias.collect(),
            recipe: self.recipe.clone(),
            summary: self.summary.clone(),
            training: None,
        })
    }

    /// Puts a model's weights in the table; the table has `inserted` features before its first.
    pub fn load(&self, model: &Model, inserted: usize, table: &mut WeightTable) {
        let bias = model.bias.iter().map(|&bias| f64::from(bias) - self.targets.offset);
        self.load_weights(&model.weights, bias, inserted, table);
    }

    /// The same for weights that lie output after output, and biases that are less the targets' offset.
    pub fn load_weights(
        &self,
        weights: &[f32],
        bias: impl Iterator<Item = f64>,
        inserted: usize,
        table: &mut WeightTable,
    ) {
        let features = weights.len() / table.outputs();
        for place in 0..table.features() {
            let feature = self.feature_of(place).checked_sub(inserted).filter(|&j| j < features);
            for (output, weight) in table.weights_mut(place).iter_mut().enumerate() {
                *weight = feature.map_or(0.0, |j| weights[output * features + j]);
            }
        }
        table.bias = bias.zip(table.dot(&self.shifted)).map(|(bias, shift)| bias + shift).collect();
    }

    pub fn profile_for(&self, model: &Model) -> Result<Profile> {
        let mut scales = memory::zeroed(self.features)?;
        for (place, &scale) in self.profile.scales.iter().enumerate() {
            let feature = self.feature_of(place);
            scales[feature] = if model.has_weight(feature) { scale } else { [0, 0] };
        }
        let moved = |centred: &Centred| Centred {
            feature: self.feature_of(centred.feature as usize) as u32,
            ..*centred
        };
        Ok(Profile {
            rows: self.profile.rows,
            centred: self.profile.centred.iter().map(moved).collect(),
            scales: scales.into(),
        })
    }
}
