//! What is fixed during a run, and conversion between the solver's weights and a model's.

use std::sync::Arc;

use super::temperature::Temperature;
use crate::constants::MIN_MEASURED_PASSES;
use crate::error::Result;
use crate::features::Recipe;
use crate::memory;
use crate::model::profile::{Centred, Profile};
use crate::model::short::shortened;
use crate::model::{Caution, Model, Settings, Summary, Tuning};
use crate::objective::{Targets, Weights};
use crate::solver::symsgd::descent::WeightTable;
use crate::warning::Warning;

#[derive(Clone, Copy, PartialEq)]
pub enum Solver {
    /// Cycles over a table's terms, where they were chosen on all its rows.
    Backfit,
    /// Passes of SymSGD alone: stopped early on wide rows, or as many as were asked for.
    Symsgd,
    /// Two passes of SymSGD, and then L-BFGS to the optimum.
    Exact,
    /// On a cluster: L-BFGS, with the ridge that shrinks weights as stopping early would.
    EquivalentRidge,
}

#[derive(Clone)]
pub struct Setup {
    pub settings: Settings,
    pub tuning: Tuning,
    pub targets: Targets,
    pub recipe: Arc<Recipe>,
    /// The model's feature count. If features were renumbered, `used` maps each index in the weight
    /// table (a "place") to its feature in the model.
    pub features: usize,
    pub used: Option<Vec<u32>>,
    /// Features whose mean is subtracted from the rows, with the mean. Export folds it into the
    /// bias.
    pub shifted: Vec<(u32, f32)>,
    /// Feature scales, indexed as in the weight table.
    pub profile: Profile,
    /// A hash of the training data, checked on resuming. The lowest bit marks a validation set.
    pub fingerprint: u32,
    /// An upper bound on a plausible starting loss. A loss far above it means divergence.
    pub worst_sane_loss: f64,
    /// Whether modifiers change the weights between passes.
    pub is_modified: bool,
    /// Whether a finite optimum exists. With only one class, the bias would grow without bound.
    pub has_optimum: bool,
    pub is_sharded: bool,
    /// The biases of the bias-only model.
    pub baseline: Vec<f64>,
    pub summary: Arc<Summary>,
    /// Whether the passes are cycles of backfitting.
    pub is_backfitting: bool,
    /// How the initial model answers.
    pub threshold: Option<f64>,
    pub caution: Caution,
    pub warnings: Vec<Warning>,
}

/// The optimality gap at which a cluster stops if temperature scaling follows.
const TEMPERED_GAP: f64 = 1e-2;

fn rounding_error(bias: f64) -> f64 {
    f64::from(bias as f32) - bias
}

impl Setup {
    /// The one place that says how a run learns.
    pub fn solver(&self) -> Solver {
        match self.tuning.total_rate {
            _ if self.is_backfitting => Solver::Backfit,
            _ if self.settings.passes.is_some() => Solver::Symsgd,
            Some(_) if self.is_sharded => Solver::EquivalentRidge,
            _ if self.has_goal() => Solver::Exact,
            _ => Solver::Symsgd,
        }
    }

    /// Whether L-BFGS follows SymSGD.
    pub fn ends_exactly(&self) -> bool {
        matches!(self.solver(), Solver::Exact | Solver::EquivalentRidge)
    }

    /// Whether the run aims at the optimum, and so is judged by its optimality gap.
    pub fn has_goal(&self) -> bool {
        self.has_optimum
            && !self.is_modified
            && self.settings.monotone.is_empty()
            && self.tuning.total_rate.is_none()
    }

    /// Whether the finished model leaves out its words' weakest weights, and shortens the rest.
    /// With one output, the words themselves take most of the room.
    pub fn is_thinned(&self) -> bool {
        self.solver() == Solver::Symsgd
            && self.tuning.total_rate.is_some()
            && self.settings.passes.is_none()
            && self.settings.loss.has_probabilities()
            && !self.is_modified
            && self.targets.outputs() > 1
            && self.word_places().next().is_some()
    }

    /// The places of the words that are not centred, and so have no part in the bias.
    pub fn word_places(&self) -> impl Iterator<Item = usize> {
        let place = |j: usize| {
            self.used.as_ref().map_or(j, |used| used.partition_point(|&k| (k as usize) < j))
        };
        let words = self.recipe.text_features().into_iter();
        words
            .flat_map(move |words| place(words.start)..place(words.end))
            .filter(|&at| self.profile.mean(at) == 0.0)
    }

    /// The optimality gap at which L-BFGS or backfitting stops.
    pub fn gap(&self) -> f64 {
        if self.tuning.total_rate.is_some() { TEMPERED_GAP } else { self.settings.gap() }
    }

    /// Whether a run without L-BFGS should measure its final optimality gap.
    pub fn measures_gap(&self) -> bool {
        let Settings { passes, tolerance, gap, .. } = self.settings;
        let is_affordable = tolerance != Some(0.0) && passes >= Some(MIN_MEASURED_PASSES);
        (is_affordable || gap.is_some()) && self.has_goal()
    }

    #[inline]
    fn feature_of(&self, place: usize) -> usize {
        self.used.as_ref().map_or(place, |used| used[place] as usize)
    }

    /// The model's biases, before rounding to float32.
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

    /// Each output's bias, and the weight that was moved by a few steps of float32 to suit it. A bias
    /// that cancels a feature's very large mean would otherwise be lost in rounding.
    fn roundable(
        &self,
        own: &Weights,
        temperature: Option<Temperature>,
    ) -> Vec<(f64, Option<(u32, f32)>)> {
        /// Below this ratio of mean to spread, the bias's rounding error is under 1% of the effect.
        const MIN_RATIO: f64 = 1e5;
        const MAX_STEPS: i32 = 128;
        let factor = temperature.map_or(1.0, |it| it.factor as f32);
        let is_far = |&&(j, mean): &&(u32, f32)| {
            f64::from(mean).abs() > MIN_RATIO * self.profile.spread(j as usize)
        };
        let each = self.bias_for(own, temperature).into_iter().enumerate().map(|(output, bias)| {
            let weight = |j: u32| factor * own.of(j as usize)[output];
            let size = |&&(j, mean): &&(u32, f32)| (weight(j) * mean).abs().to_bits();
            let Some(&(j, mean)) = self.shifted.iter().filter(is_far).max_by_key(size) else {
                return (bias, None);
            };
            let moved = |steps: i32| {
                let near = weight(j) * (1.0 + steps as f32 * f32::EPSILON) + 0.0;
                (bias - (f64::from(near) - f64::from(weight(j))) * f64::from(mean), Some((j, near)))
            };
            (0..MAX_STEPS)
                .map(moved)
                .min_by_key(|&(bias, _)| rounding_error(bias).abs().to_bits())
                .unwrap_or((bias, None))
        });
        each.collect()
    }

    /// Each bias's float32 rounding error, which matters when features have very large means.
    pub fn bias_errors(&self, own: &Weights) -> Vec<f64> {
        self.roundable(own, None).into_iter().map(|(bias, _)| rounding_error(bias)).collect()
    }

    /// As [`Self::export`], for the end of a run, when the weights need not be exactly the solver's.
    pub fn export_finished(
        &self,
        own: &Weights,
        temperature: Option<Temperature>,
    ) -> Result<Model> {
        let mut model = self.export(own, temperature)?;
        if self.is_thinned() {
            let words: Vec<usize> =
                self.word_places().map(|place| self.feature_of(place)).collect();
            for line in memory::unshared(&mut model.weights)?.chunks_exact_mut(self.features) {
                words.iter().for_each(|&j| line[j] = shortened(line[j]));
            }
        }
        for (output, (bias, moved)) in self.roundable(own, temperature).into_iter().enumerate() {
            if let Some((j, weight)) = moved {
                memory::unshared(&mut model.weights)?
                    [output * self.features + self.feature_of(j as usize)] = weight;
                model.bias[output] = bias as f32;
            }
        }
        Ok(model)
    }

    /// Converts the solver's weights to a model, without a training record.
    pub fn export(&self, own: &Weights, temperature: Option<Temperature>) -> Result<Model> {
        let factor = temperature.map_or(1.0, |it| it.factor as f32);
        let places = own.dimensions.features;
        let lanes = own.dimensions.lanes();
        let mut weights = memory::zeroed(self.features.saturating_mul(own.dimensions.outputs))?;
        // Transpose in blocks of features that stay in the cache across outputs.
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
            threshold: self.threshold,
            caution: self.caution.clone(),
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

    /// Loads a model's weights into the table, which has `inserted` extra features at the front.
    pub fn load(&self, model: &Model, inserted: usize, table: &mut WeightTable) {
        let bias = model.bias.iter().map(|&bias| f64::from(bias) - self.targets.offset);
        self.load_weights(&model.weights, bias, inserted, table);
    }

    /// As [`Self::load`], for output-major weights and biases with the target offset subtracted.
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
