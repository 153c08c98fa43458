//! A model as JSON: all that scoring needs, and no record of training.

use serde::{Deserialize, Serialize};

use super::head::Head;
use super::recipe::SavedRecipe;
use crate::error::Result;
use crate::model::{Model, Moments, Summary};
use crate::{ensure, error, json, memory};

const FORMAT: &str = "symsgd-model";
const VERSION: u32 = 2;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mark {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: String,
    version: u32,
    head: Head,
    recipe: SavedRecipe,
    bias: Vec<f32>,
    weights: Vec<OutputWeights>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    moments: Vec<Moments>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    errors: Vec<f32>,
}

/// One output's weights: dense, or with `indices` only the non-zero ones.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputWeights {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    indices: Option<Vec<usize>>,
    values: Vec<f32>,
}

impl OutputWeights {
    fn of(weights: &[f32]) -> Result<Self> {
        let used = || (0..weights.len()).filter(|&j| weights[j] != 0.0);
        if used().count() >= weights.len() / 2 {
            return Ok(Self { indices: None, values: memory::copied(weights)? });
        }
        let mut indices = Vec::new();
        used().try_for_each(|j| memory::push(&mut indices, j))?;
        Ok(Self {
            values: memory::collected(indices.iter().map(|&j| weights[j]))?,
            indices: Some(indices),
        })
    }

    fn fits(&self, features: usize) -> bool {
        self.indices.as_ref().map_or(self.values.len() == features, |indices| {
            indices.len() == self.values.len()
                && indices.is_sorted_by(|a, b| a < b)
                && indices.last().is_none_or(|&last| last < features)
        })
    }
}

pub fn write_model_json(model: &Model) -> Result<Vec<u8>> {
    let document = Document {
        format: FORMAT.into(),
        version: VERSION,
        head: Head::of(model),
        recipe: SavedRecipe::of(&model.recipe)?,
        bias: model.bias.clone(),
        moments: memory::copied(&model.summary.moments)?,
        errors: memory::copied(&model.summary.errors)?,
        weights: (0..model.outputs())
            .map(|output| OutputWeights::of(model.weights_of(output)))
            .collect::<Result<_>>()?,
    };
    let mut text = Vec::new();
    json::append(&mut text, &document)?;
    Ok(text)
}

pub fn read_model_json(text: &[u8]) -> Result<Model> {
    // The parser cannot report running out of memory, so check first: `0,` becomes four bytes in a
    // vector that doubles.
    memory::check_room(text.len().saturating_mul(4))?;
    let Mark { format, version } = json::parse(text).unwrap_or_default();
    ensure!(
        format == FORMAT,
        InvalidModel,
        "this is not what toJSON gives, whole, with its format \"{FORMAT}\": for plain weights use Model.from"
    );
    ensure!(
        (1..=VERSION).contains(&version),
        InvalidModel,
        "the JSON has version {version} and this release reads 1 to {VERSION}: upgrade symsgd"
    );
    let Document { head, recipe, bias, weights: lines, moments, errors, .. } = json::parse(text)
        .map_err(|cause| error!(InvalidModel, "the model's JSON is wrong: {cause}"))?;
    let features = head.features;
    ensure!(
        lines.len() == bias.len() && lines.iter().all(|line| line.fits(features)),
        InvalidModel,
        "the model's JSON must have weights for each bias: {features} values, or as many as their rising indices"
    );
    let model = head.restore(recipe.restore()?, bias, |count| {
        let mut weights = memory::zeroed(count)?;
        for (output, OutputWeights { indices, values }) in lines.iter().enumerate() {
            for (at, &value) in values.iter().enumerate() {
                weights[output * features + indices.as_ref().map_or(at, |indices| indices[at])] =
                    value;
            }
        }
        Ok(weights)
    })?;
    let model = Model { summary: Summary { moments, errors }.into(), ..model };
    model.check().map(|()| model)
}
