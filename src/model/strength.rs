//! Feature importance and pruning, by strength = |weight| · feature spread, which is free of units.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::{Model, Training};
use crate::data::Label;
use crate::error::Result;
use crate::features::Monotone;
use crate::model::Stop;
use crate::model::profile::Profile;
use crate::objective::{Task, place_of};
use crate::{ensure, error, memory};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StrongFeature {
    /// The word or column, or else the feature's number.
    pub name: String,
    pub feature: usize,
    pub weight: f32,
    /// The class that the weight favours.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Label>,
}

#[derive(Clone, Copy, Debug)]
pub enum Keep {
    Fraction(f64),
    Count(usize),
}

impl Model {
    fn strength(&self, place: usize, weight: f64) -> f64 {
        let spread =
            |training: &Arc<super::Training>| training.profile.spread(place % self.features);
        weight.abs() * self.training.as_ref().map_or(1.0, spread)
    }

    /// The indices of the weights with a positive strength, strongest first.
    fn ranked(&self, strength: &dyn Fn(usize, f64) -> f64) -> Result<Vec<u64>> {
        let mut keys =
            memory::with_capacity(self.weights.iter().filter(|&&weight| weight != 0.0).count())?;
        for (place, &weight) in
            self.weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0)
        {
            let strength = strength(place, weight.into());
            if strength > 0.0 {
                keys.push(u64::from(!(strength as f32).to_bits()) << 32 | place as u64);
            }
        }
        keys.sort_unstable();
        keys.iter_mut().for_each(|key| *key &= u64::from(u32::MAX));
        Ok(keys)
    }

    /// The features that move the training rows' scores most, for `label` or for any class.
    pub fn top_features(&self, count: usize, label: Option<&Label>) -> Result<Vec<StrongFeature>> {
        let find = |label| {
            place_of(&self.classes, label)
                .ok_or_else(|| error!(InvalidOption, "{label} is not one of the model's classes"))
        };
        let wanted = label.map(find).transpose()?;
        let class_at = |place: usize, weight: f64| match self.outputs() {
            1 if self.task != Task::Labels => Some(usize::from(weight > 0.0)),
            _ => (weight > 0.0).then_some(place / self.features),
        };
        // A curve's outer knots have large weights, and no row.
        let profile = self.recipe.columns().and(self.training.as_ref()).map(|it| &it.profile);
        let is_unused = |j: usize| profile.is_some_and(|profile| profile.scales[j] == [0, 0]);
        let ranked = self.ranked(&|place, weight| match class_at(place, weight) {
            _ if is_unused(place % self.features) => 0.0,
            Some(class) if wanted.is_none_or(|wanted| wanted == class) => {
                self.strength(place, weight)
            }
            _ => 0.0,
        })?;
        memory::collected(ranked.iter().take(count).map(|&place| {
            let feature = place as usize % self.features;
            let weight = self.weights[place as usize];
            let label = class_at(place as usize, weight.into())
                .and_then(|class| self.classes.get(class).cloned());
            let name = self.recipe.feature_name(feature).unwrap_or_else(|| feature.to_string());
            StrongFeature { name, feature, weight, label }
        }))
    }

    /// Keeps the strongest weights. For a centred feature, a dropped weight's mean contribution
    /// moves into the bias.
    pub fn prune(&self, keep: Keep) -> Result<Self> {
        let count = match keep {
            Keep::Count(count) => count,
            Keep::Fraction(fraction) => {
                ensure!(
                    (0.0..=1.0).contains(&fraction),
                    InvalidOption,
                    "fraction must be from 0 to 1, not {fraction}"
                );
                (fraction * self.weights.len() as f64).round() as usize
            }
        };
        let monotone =
            self.training.as_ref().map_or(&[][..], |training| &training.settings.monotone);
        let constrained: BTreeSet<usize> =
            Monotone::new(&self.recipe, self.features, monotone)?.features().collect();
        // Dropping part of a monotone curve would bend it, so those weights always stay.
        let ranked = self.ranked(&|place, weight| {
            if constrained.contains(&place) { f64::MAX } else { self.strength(place, weight) }
        })?;
        let count =
            count.max(constrained.iter().filter(|&&place| self.weights[place] != 0.0).count());
        let mut weights = memory::copied(&self.weights)?;
        let mut bias: Vec<f64> = self.bias.iter().map(|&bias| bias.into()).collect();
        for place in ranked.iter().skip(count).map(|&place| place as usize) {
            let mean = self
                .training
                .as_ref()
                .map_or(0.0, |training| training.profile.mean(place % self.features));
            bias[place / self.features] += f64::from(std::mem::take(&mut weights[place])) * mean;
        }
        self.with_weights(weights.into(), bias.into_iter().map(|bias| bias as f32).collect())
    }

    /// The same model with other weights, of the same shape.
    pub fn with_weights(&self, weights: Arc<Vec<f32>>, bias: Vec<f32>) -> Result<Self> {
        let mut model = Self { weights, bias, ..self.clone() };
        model.check()?;
        // The file format stores scales only for non-zero weights, so drop the rest to round-trip
        // exactly.
        if let Some(mut training) = model.training.take() {
            let Training { profile: Profile { scales, .. }, checkpoint, stop, .. } =
                Arc::make_mut(&mut training);
            // A checkpoint has biases of its own, so resuming would silently undo the change.
            if model.bias != self.bias && checkpoint.take().is_some() {
                *stop = Some(Stop::Passes);
            }
            for j in 0..scales.len() {
                if scales[j] != [0, 0] && !model.has_weight(j) {
                    memory::unshared(scales)?[j] = [0, 0];
                }
            }
            model.training = Some(training);
        }
        Ok(model)
    }
}
