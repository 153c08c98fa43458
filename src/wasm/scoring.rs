//! Scoring and evaluating a source chunk by chunk.

use wasm_bindgen::prelude::*;

use super::dataset::Data;
use super::host::{from_js, to_js, to_js_with_nulls};
use super::job::Job;
use super::model::Model;
use super::slot::Slot;
use crate::data::Dataset;
use crate::error::Result;
use crate::{memory, model};

#[wasm_bindgen]
pub struct Scored(model::Model, model::Scored);

#[wasm_bindgen]
impl Scored {
    /// A job that scores `data` and returns a `Scored`.
    pub fn of(model: &Model, data: Data, detail: JsValue) -> Result<Job> {
        let model = model.frozen()?;
        let data = Dataset::from(data);
        let detail = from_js(detail)?;
        Ok(Job::new(move |work| async move {
            let scored = model.score(&data, detail, &work).await?;
            Ok(Scored(model, scored))
        }))
    }

    pub fn warnings(&self) -> Result<JsValue> {
        to_js(&self.1.warnings)
    }

    pub fn predictions(&self, start: usize, end: usize) -> Result<JsValue> {
        let mut all = memory::with_capacity(end - start)?;
        for row in start..end {
            all.push(self.0.prediction_at(&self.1, row)?);
        }
        to_js_with_nulls(&all)
    }
}

#[wasm_bindgen]
pub struct Evaluator(Slot<model::Evaluator>);

#[wasm_bindgen]
impl Evaluator {
    #[wasm_bindgen(constructor)]
    pub fn new(model: &Model, options: JsValue) -> Result<Evaluator> {
        Ok(Self(Slot::new(Some(model::Evaluator::new(model.frozen()?, from_js(options)?)?))))
    }

    pub fn add(&self, data: Data) -> Result<Job> {
        let mut evaluator = self.0.lend()?;
        let data = Dataset::from(data);
        Ok(Job::new(|work| async move { evaluator.add(&data, &work).await.map(|()| true) }))
    }

    pub fn finish(&self) -> Result<Job> {
        let evaluator = self.0.take()?;
        Ok(Job::converting(
            |work| async move { evaluator.finish(&work).await },
            |all| to_js_with_nulls(&all),
        ))
    }
}
