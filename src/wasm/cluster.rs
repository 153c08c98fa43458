//! One process of a cluster, for JavaScript. Each job returns the output bytes of its [`Stage`].

use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::job::Job;
use super::model::Model;
use super::slot::Slot;
use super::train::{Plan, Snapshot};
use crate::error::Result;
use crate::train::cluster::{self, Stage};

#[wasm_bindgen]
pub struct Member(Slot<Box<cluster::Member>>);

#[wasm_bindgen]
impl Member {
    #[wasm_bindgen(constructor)]
    pub fn new(plan: &Plan) -> Self {
        Self(Slot::new(Some(cluster::Member::new(plan.plan.clone()).into())))
    }

    #[wasm_bindgen(js_name = setPilot)]
    pub fn set_pilot(&self, model: &Model) -> Result<()> {
        self.0.lend()?.set_pilot(model.frozen()?.training);
        Ok(())
    }

    pub fn pack(&self, data: Data) -> Result<Job> {
        self.job(Stage::Pack(data.into()))
    }

    pub fn request(&self) -> Result<Job> {
        self.job(Stage::Request)
    }

    pub fn begin(&self, request: Bytes, partition: u32, rows: f64) -> Result<Job> {
        self.job(Stage::Begin(request.into_vec(), partition, rows))
    }

    pub fn learn(&self, rows: Bytes) -> Result<Job> {
        self.job(Stage::Learn(rows.into_vec()))
    }

    pub fn write(&self) -> Result<Job> {
        self.job(Stage::Write)
    }

    pub fn merge(&self, sums: Bytes) -> Result<Job> {
        self.job(Stage::Merge(sums.into_vec()))
    }

    pub fn end(&self) -> Result<Job> {
        self.job(Stage::End)
    }

    pub fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(self.0.lend()?.snapshot().map(Snapshot::of_run))
    }
}

impl Member {
    fn job(&self, step: Stage) -> Result<Job> {
        let mut member = self.0.lend()?;
        Ok(Job::new(|work| async move { member.step(step, &work).await.map(Bytes::from) }))
    }
}
