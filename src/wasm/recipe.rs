//! Recipes for JavaScript.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::host::to_js;
use super::job::Job;
use super::tensor::Tensor;
use crate::data::{self, Dataset, Ngrams};
use crate::error::Result;
use crate::features::{self, ColumnPlace, ColumnRecipe, Encoding, Text};

#[wasm_bindgen]
pub struct Recipe(features::Recipe);

impl From<features::Recipe> for Recipe {
    fn from(recipe: features::Recipe) -> Self {
        Self(recipe)
    }
}

impl From<Recipe> for features::Recipe {
    fn from(recipe: Recipe) -> Self {
        recipe.0
    }
}

#[wasm_bindgen]
impl Recipe {
    /// For a function that takes a recipe by value. It shares the vocabulary.
    pub fn copy(&self) -> Recipe {
        Self(self.0.clone())
    }

    /// The approximate size in memory: for each feature, a term and its hash table slot.
    pub fn bytes(&self) -> f64 {
        let features::Recipe::Columns(recipe) = &self.0 else { return 0.0 };
        recipe.inputs().map(|(_, _, features)| 64.0 * features as f64).sum()
    }

    /// The label and each column that is used.
    pub fn columns(&self) -> Result<JsValue> {
        let mut columns = Vec::new();
        if let features::Recipe::Columns(recipe) = &self.0 {
            let label = recipe.label().map(|place| (place, data::Kind::Label, 0));
            let exposure = recipe.exposure.as_ref().map(|place| (place, data::Kind::Exposure, 0));
            for (ColumnPlace { name, position }, kind, features) in
                label.into_iter().chain(exposure).chain(recipe.inputs())
            {
                columns.push(RecipeColumn {
                    name,
                    position: *position,
                    kind: kind.name(),
                    features,
                });
            }
        }
        to_js(&columns)
    }

    /// The splines, the crosses and the n-grams.
    pub fn design(&self) -> Result<JsValue> {
        let mut design = DesignReport::default();
        for recipe in self.0.columns().into_iter() {
            for input in &recipe.inputs {
                match &input.encoding {
                    Encoding::Date(date) if date.trend.is_curved() => {
                        design.curves.push(input.title())
                    }
                    Encoding::Number(number)
                        if number.spline.is_curved() || !number.knots.is_empty() =>
                    {
                        design.curves.push(input.title())
                    }
                    Encoding::Text(Text { ngrams, .. }) if *ngrams != Ngrams::default() => {
                        let word_ngrams = ngrams.words;
                        let char_ngrams = ngrams.characters;
                        design.ngrams.push(Runs {
                            column: input.title(),
                            word_ngrams,
                            char_ngrams,
                        });
                    }
                    _ => {}
                }
            }
            design.crosses = recipe.crosses.iter().map(|cross| recipe.cross_name(cross)).collect();
        }
        to_js(&design)
    }

    /// UTF-8, with a line feed after each name.
    #[wasm_bindgen(js_name = featureNames)]
    pub fn feature_names(&self) -> Result<Bytes> {
        let names = self.0.columns().map(ColumnRecipe::feature_names).transpose()?;
        Ok(names.unwrap_or_default().into_bytes().into())
    }

    /// A job that gives a recipe.
    pub fn fit(data: Data) -> Job {
        let data = Dataset::from(data);
        Job::new(
            |work| async move { Ok(Self(features::Recipe::fit(data.features(), &work).await?.0)) },
        )
    }

    /// A job that gives the rows' features, as a compressed tensor.
    pub fn transform(&self, data: Data) -> Job {
        let recipe = self.0.clone();
        let data = Dataset::from(data);
        let body = |work| async move {
            let x = recipe.apply(data.features(), &work).await?;
            if x.is_dense() { x.moved(x.columns(), |j| Some(j as u32)) } else { Ok(x) }
        };
        Job::converting(body, |x| Ok(Tensor::from(x).into()))
    }
}

#[derive(Default, Serialize)]
struct DesignReport {
    curves: Vec<String>,
    crosses: Vec<String>,
    ngrams: Vec<Runs>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Runs {
    column: String,
    word_ngrams: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    char_ngrams: Option<(u32, u32)>,
}

#[derive(Serialize)]
struct RecipeColumn<'a> {
    name: &'a str,
    position: u32,
    kind: String,
    features: usize,
}
