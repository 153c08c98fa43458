//! A smaller model, at a given price of a byte.
//!
//! A weight's worth is the mean square of what it adds to the scores. A weight, its full precision
//! and a whole term are each kept if they are worth their bytes.

use std::sync::Arc;

use super::Model;
use super::profile::{Centred, decode};
use super::short::shortened;
use crate::error::Result;
use crate::features::{Monotone, Recipe};
use crate::memory;

const SHORT_BYTES: f64 = 2.0;
const LONG_BYTES: f64 = 5.0;
/// A term's bytes besides its letters: a line end, a count of rows, and a scale.
const TERM_BYTES: f64 = 7.0;
/// The mean square of a short weight's relative error.
const SHORT_ERROR: f64 = 7e-4;
/// Beyond this ratio of mean to spread, a weight cancels against the bias and must stay exact.
const MAX_OFFSET: f64 = 100.0;

#[derive(Clone, Copy)]
struct Feature {
    mean: f64,
    /// The variance; infinite for a weight that may not change.
    square: f64,
    /// What is saved if it has no weights, and so can leave the recipe.
    bytes: f64,
}

pub struct Compression<'a> {
    model: &'a Model,
    features: Vec<Feature>,
}

impl<'a> Compression<'a> {
    pub fn of(model: &'a Model) -> Result<Self> {
        let training = model.training.as_deref();
        let mut features = memory::collected((0..model.features).map(|j| {
            let Some(profile) = training.map(|training| &training.profile) else {
                return Feature { mean: 0.0, square: 1.0, bytes: 0.0 };
            };
            let sums = decode(profile.scales[j]);
            let mean = match profile.mean(j) {
                0.0 => (sums.count * sums.squares).sqrt() / profile.rows.max(1.0),
                mean => mean,
            };
            let spread = profile.spread(j);
            let square =
                if mean.abs() > MAX_OFFSET * spread { f64::INFINITY } else { spread * spread };
            // Only a recipe's sparse features are known to be positive.
            let is_known = profile.mean(j) != 0.0 || model.recipe.columns().is_some();
            Feature { mean: if is_known { mean } else { 0.0 }, square, bytes: 0.0 }
        }))?;
        let monotone = training.map_or(&[][..], |training| &training.settings.monotone);
        for j in Monotone::new(&model.recipe, model.features, monotone)?.features() {
            features[j].square = f64::INFINITY;
        }
        // Intervals have weights of their own on the features, so all of those must stay.
        if let Some(recipe) = model.recipe.columns().filter(|_| model.caution.intervals.is_none()) {
            for (input, block) in recipe.inputs.iter().zip(recipe.blocks()) {
                let listed =
                    input.text().map(|text| &text.vocabulary).filter(|it| it.hash_bits == 0);
                for (j, term) in block.zip(listed.iter().flat_map(|it| it.terms.iter())) {
                    features[j].bytes = term.len() as f64 + TERM_BYTES;
                }
            }
        }
        Ok(Self { model, features })
    }

    fn worth(&self, j: usize, weight: f32) -> f64 {
        if weight == 0.0 { 0.0 } else { f64::from(weight).powi(2) * self.features[j].square }
    }

    /// A price at which nothing that can go is kept.
    pub fn max_price(&self) -> f64 {
        let each = self
            .model
            .weights
            .iter()
            .enumerate()
            .map(|(at, &weight)| self.worth(at % self.features.len(), weight));
        each.filter(|worth| worth.is_finite()).fold(f64::MIN_POSITIVE, f64::max)
    }

    /// Which features stay in the recipe.
    pub fn kept(&self, price: f64) -> Result<Vec<bool>> {
        let mut gains = memory::zeroed::<f64>(self.features.len())?;
        for output in 0..self.model.outputs() {
            for (j, &weight) in self.model.weights_of(output).iter().enumerate() {
                gains[j] += (self.worth(j, weight) - SHORT_BYTES * price).max(0.0);
            }
        }
        let each = gains.iter().zip(&self.features);
        memory::collected(each.map(|(&gain, own)| own.bytes == 0.0 || gain > own.bytes * price))
    }

    pub fn at(&self, price: f64) -> Result<Model> {
        let model = self.model;
        let kept = self.kept(price)?;
        let count = kept.iter().filter(|&&is_kept| is_kept).count();
        let mut weights = memory::with_capacity(count * model.outputs())?;
        let mut bias = Vec::new();
        for output in 0..model.outputs() {
            let mut sum = f64::from(model.bias[output]);
            for (j, &weight) in model.weights_of(output).iter().enumerate() {
                let new = match self.worth(j, weight) {
                    worth if !kept[j] || worth <= SHORT_BYTES * price => 0.0,
                    worth if SHORT_ERROR * worth <= (LONG_BYTES - SHORT_BYTES) * price => {
                        shortened(weight)
                    }
                    _ => weight,
                };
                sum += f64::from(weight - new) * self.features[j].mean;
                weights.extend(kept[j].then_some(new));
            }
            bias.push(sum as f32);
        }
        model.with_features(&kept)?.with_weights(weights.into(), bias)
    }
}

impl Model {
    /// The model with only the `kept` features of its text columns, and with its weights still to be set.
    fn with_features(&self, kept: &[bool]) -> Result<Self> {
        let Recipe::Columns(recipe) = &*self.recipe else { return Ok(self.clone()) };
        let mut recipe = (**recipe).clone();
        recipe.keep_terms(kept)?;
        let mut places = memory::with_capacity(kept.len())?;
        let mut features = 0;
        for &is_kept in kept {
            places.push(features);
            features += usize::from(is_kept);
        }
        let mut model = Self {
            features,
            recipe: Recipe::Columns(recipe.into()).into(),
            summary: self.summary.moved(|j| places[j], true)?.into(),
            ..self.clone()
        };
        if let Some(training) = model.training.as_mut().map(Arc::make_mut) {
            let profile = &mut training.profile;
            let mut scales = memory::copied(&profile.scales)?;
            let mut each = kept.iter();
            scales.retain(|_| each.next() == Some(&true));
            profile.scales = scales.into();
            profile.centred.retain(|centred| kept[centred.feature as usize]);
            for Centred { feature, .. } in &mut profile.centred {
                *feature = places[*feature as usize] as u32;
            }
        }
        Ok(model)
    }
}
