//! Models for JavaScript.

use std::sync::Arc;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::host::{from_js, to_js, to_js_with_nulls};
use super::job::Job;
use super::labels::{label_array, label_from_js, pack_labels};
use super::recipe::Recipe;
use super::registry::Registry;
use super::tensor::Tensor;
use crate::data::Dataset;
use crate::error::Result;
use crate::formats::liblinear::{read_liblinear, write_liblinear};
use crate::formats::model::{read_model, write_and_measure, write_model};
use crate::model::{self, Detail, Keep, Parameters, Patch, Scored, report_passes};
use crate::tensor::Matrix;
use crate::train::{Reach, partial_fit};
use crate::work::{Work, finish};

/// The result of `partial_fit`, for `apply`; `None` if the model is unchanged.
#[wasm_bindgen]
pub struct Update(Option<(model::Model, Option<Patch>)>);

#[wasm_bindgen]
pub struct Model(Parameters);

impl Model {
    pub fn new(model: model::Model) -> Result<Self> {
        Parameters::new(model).map(Self)
    }

    /// A snapshot of the current model, unaffected by later writes.
    pub fn frozen(&self) -> Result<model::Model> {
        self.0.frozen()
    }

    /// Makes a job from the model and the rows. If the rows are few, it runs at once on the live
    /// weights to save copying them, so its result must not keep a reference to them.
    fn job_on(&self, data: Data, create: &dyn Fn(model::Model, Dataset) -> Job) -> Result<Job> {
        let data = Dataset::from(data);
        Ok(match self.0.outweighs(&data) {
            true => create(self.0.glance(), data).finished(),
            false => create(self.frozen()?, data),
        })
    }
}

#[wasm_bindgen]
impl Model {
    #[wasm_bindgen(js_name = fromBytes)]
    pub fn from_bytes(bytes: Bytes) -> Result<Model> {
        read_model(&bytes.into_vec()).and_then(Self::new)
    }

    #[wasm_bindgen(js_name = toBytes)]
    pub fn to_bytes(&self) -> Result<Bytes> {
        write_model(&self.frozen()?).map(Bytes::from)
    }

    #[wasm_bindgen(js_name = fromLiblinear)]
    pub fn from_liblinear(bytes: Bytes) -> Result<Model> {
        read_liblinear(&bytes.into_vec()).and_then(Self::new)
    }

    #[wasm_bindgen(js_name = toLiblinear)]
    pub fn to_liblinear(&self) -> Result<Bytes> {
        Ok(write_liblinear(&self.frozen()?)?.into_bytes().into())
    }

    pub fn recipe(&self) -> Recipe {
        (*self.0.outline().recipe).clone().into()
    }

    #[wasm_bindgen(js_name = takesRecords)]
    pub fn takes_records(&self) -> bool {
        matches!(*self.0.outline().recipe, crate::features::Recipe::Columns(_))
    }

    /// The model's approximate size in memory.
    pub fn bytes(&self) -> f64 {
        let model = self.0.outline();
        (4.0 * model.outputs() as f64 + 2.0) * model.features as f64 + self.recipe().bytes()
    }

    pub fn classes(&self) -> Array {
        label_array(&self.0.outline().classes)
    }

    pub fn weights(&self) -> Tensor {
        self.0.weights().into()
    }

    pub fn bias(&self) -> Tensor {
        self.0.bias().into()
    }

    pub fn registry(&mut self) -> Result<Registry> {
        self.0.registry().map(Registry::from)
    }

    #[wasm_bindgen(js_name = sizeReport)]
    pub fn size_report(&self) -> Result<JsValue> {
        to_js(&write_and_measure(&self.frozen()?)?.1)
    }

    pub fn history(&self) -> Result<JsValue> {
        let training = self.0.outline().training.as_ref();
        to_js(&report_passes(training.map_or(&[], |training| &training.history), 0))
    }

    pub fn info(&self) -> Result<JsValue> {
        to_js(&self.0.outline().info())
    }

    /// A job that gives the labels and the warnings.
    pub fn predict(&self, data: Data) -> Result<Job> {
        self.job_on(data, &|model, data| {
            let body = |work| async move {
                let scored = model.score(&data, Detail::default(), &work).await?;
                Ok((model.labels_of(&scored)?, scored.warnings))
            };
            Job::converting(body, |(labels, warnings)| {
                Ok(Array::of2(&pack_labels(&labels), &to_js(&warnings)?).into())
            })
        })
    }

    /// A job that gives the scores or the probabilities, and the warnings.
    pub fn scores(&self, data: Data, as_probabilities: bool) -> Result<Job> {
        self.job_on(data, &|model, data| {
            let body = move |work| async move {
                let Scored { scores, warnings, .. } =
                    model.score(&data, Detail::default(), &work).await?;
                let (columns, values) = match as_probabilities {
                    true => (model.classes.len(), model.probabilities_of(&scores, &work).await?),
                    false => (model.outputs(), scores),
                };
                Ok((Matrix::dense(data.rows(), columns, values.into())?, warnings))
            };
            Job::converting(body, |(x, warnings)| {
                Ok(Array::of2(&Tensor::from(x).into(), &to_js(&warnings)?).into())
            })
        })
    }

    #[wasm_bindgen(js_name = predictOne)]
    pub fn predict_one(&self, data: Data, detail: JsValue) -> Result<JsValue> {
        finish(self.0.glance().predict_one(&data.into(), from_js(detail)?, &Work::default()))
            .and_then(|prediction| to_js_with_nulls(&prediction))
    }

    pub fn evaluate(&self, data: Data, options: JsValue) -> Result<Job> {
        let model = self.frozen()?;
        let data = Dataset::from(data);
        let options = from_js(options)?;
        Ok(Job::converting(
            move |work| async move { model.evaluate(&data, options, &work).await },
            |metrics| to_js_with_nulls(&metrics),
        ))
    }

    /// A job that gives an `Update`, for `apply`.
    #[wasm_bindgen(js_name = partialFit)]
    pub fn partial_fit(&self, batch: Data, grows: bool) -> Result<Job> {
        self.job_on(batch, &|model, batch| {
            // `frozen` drops the scale of a weight that was set to zero, which makes the histogram
            // stale.
            let scales = |model: &model::Model| {
                model.training.as_ref().map(|training| Arc::as_ptr(&training.profile.scales))
            };
            let is_current = scales(&model) == scales(self.0.outline());
            let histogram = self.0.histogram.clone().filter(|_| is_current);
            Job::new(move |work| async move {
                let grown = if grows { model.grown(&batch, &work).await? } else { None };
                let reach = if grown.is_some() { Reach::All } else { Reach::Fewest(histogram) };
                let next =
                    partial_fit(grown.as_ref().unwrap_or(&model), &batch, 0, reach, &work).await?;
                let record = |model: &model::Model| model.training.as_ref().map(Arc::as_ptr);
                let is_new = grown.is_some() || record(&next.model) != record(&model);
                Ok(Update(is_new.then_some((next.model, next.patch))))
            })
        })
    }

    /// Applies an update. Returns whether the weights were reallocated for more features or
    /// classes.
    pub fn apply(&mut self, update: Update) -> Result<bool> {
        match update.0 {
            Some((model, None)) => self.0.update(model),
            Some((outline, Some(patch))) => self.0.patch(outline, patch).map(|()| false),
            None => Ok(false),
        }
    }

    pub fn prune(&self, fraction: Option<f64>, count: usize) -> Result<Model> {
        self.frozen()?
            .prune(fraction.map_or(Keep::Count(count), Keep::Fraction))
            .and_then(Self::new)
    }

    pub fn curve(&self, column: JsValue, label: JsValue) -> Result<JsValue> {
        let label = (!label.is_undefined()).then(|| label_from_js(&label)).transpose()?;
        to_js(&self.frozen()?.curve(&super::host::from_js(column)?, label.as_ref())?)
    }

    pub fn effects(&self, label: JsValue, interval: f64) -> Result<JsValue> {
        let label = (!label.is_undefined()).then(|| label_from_js(&label)).transpose()?;
        to_js_with_nulls(&self.frozen()?.effects(label.as_ref(), interval)?)
    }

    #[wasm_bindgen(js_name = topFeatures)]
    pub fn top_features(&self, count: usize, label: JsValue) -> Result<JsValue> {
        let label = (!label.is_undefined()).then(|| label_from_js(&label)).transpose()?;
        to_js(&self.frozen()?.top_features(count, label.as_ref())?)
    }
}
