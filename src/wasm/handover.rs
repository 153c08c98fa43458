//! Thresholds, calibration, and model import and export, for JavaScript.

use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::host::{from_js, to_js_with_nulls};
use super::job::Job;
use super::model::Model;
use crate::data::{Dataset, Features};
use crate::error;
use crate::error::Result;
use crate::formats::model::{read_model_json, write_model_json};
use crate::formats::onnx::write_onnx;
use crate::model::{self, Foreign};
use crate::train::with_intervals;

fn adopt(model: model::Model) -> Result<JsValue> {
    Ok(Model::new(model)?.into())
}

#[wasm_bindgen]
impl Model {
    #[wasm_bindgen(js_name = withThreshold)]
    pub fn with_threshold(&self, threshold: f64) -> Result<Model> {
        self.frozen()?.with_threshold(threshold).and_then(Self::new)
    }

    #[wasm_bindgen(js_name = withThresholdFor)]
    pub fn with_threshold_for(&self, data: Data, aim: JsValue) -> Result<Job> {
        let model = self.frozen()?;
        let data = Dataset::from(data);
        let aim = from_js(aim)?;
        Ok(Job::converting(
            move |work| async move { model.with_threshold_for(&data, aim, &work).await },
            adopt,
        ))
    }

    pub fn abstaining(&self, data: Data, keep: f64) -> Result<Job> {
        let model = self.frozen()?;
        let data = Dataset::from(data);
        Ok(Job::converting(
            move |work| async move { model.abstaining(&data, keep, &work).await },
            adopt,
        ))
    }

    #[wasm_bindgen(js_name = withIntervals)]
    pub fn with_intervals(&self, data: Data, coverage: f64) -> Result<Job> {
        let model = self.frozen()?;
        let data = Dataset::from(data);
        Ok(Job::converting(
            move |work| async move { with_intervals(&model, &data, coverage, &work).await },
            adopt,
        ))
    }

    /// A job that gives what a report needs besides the metrics.
    pub fn review(&self, data: Data) -> Result<Job> {
        let model = self.frozen()?;
        let data = Dataset::from(data);
        Ok(Job::converting(
            |work| async move { model.review(&data, &work).await },
            |review| to_js_with_nulls(&review),
        ))
    }

    pub fn calibrated(&self, data: Data) -> Result<Job> {
        let model = self.frozen()?;
        let data = Dataset::from(data);
        Ok(Job::converting(|work| async move { model.calibrated(&data, &work).await }, adopt))
    }

    /// `weights` has a row for each output.
    #[wasm_bindgen(js_name = fromWeights)]
    pub fn from_weights(weights: Data, rest: JsValue) -> Result<Model> {
        match Dataset::from(weights).features() {
            Features::Numeric { x, .. } => from_js::<Foreign>(rest)?.model(x).and_then(Self::new),
            Features::Table(_) => Err(error!(InvalidOption, "weights must be rows of numbers")),
        }
    }

    #[wasm_bindgen(js_name = fromJson)]
    pub fn from_json(text: Bytes) -> Result<Model> {
        read_model_json(&text.into_vec()).and_then(Self::new)
    }

    #[wasm_bindgen(js_name = toJson)]
    pub fn to_json(&self) -> Result<Bytes> {
        write_model_json(&self.frozen()?).map(Bytes::from)
    }

    #[wasm_bindgen(js_name = toOnnx)]
    pub fn to_onnx(&self) -> Result<Bytes> {
        write_onnx(&self.frozen()?).map(Bytes::from)
    }
}
