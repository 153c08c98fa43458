//! Distributed training on partitioned rows. The caller carries the messages between processes.
//!
//! Every stage is a map and a reduce. Each task begins with the driver's request, reads its
//! partition and writes its sums; the driver then merges the sums in order, perhaps after tasks
//! have merged some. Stage one is the survey, stage two is a pass of SymSGD on each partition, and
//! the rest are L-BFGS sweeps.

mod share;
mod summary;
mod wire;

use std::sync::Arc;

use super::plan::Source;
use super::{Plan, Snapshot};
use crate::data::{Dataset, Features};
use crate::error::Result;
use crate::model::Training;
use crate::tensor::Matrix;
use crate::work::Work;
use share::Share;
use summary::ShardSurvey;
use wire::{MessageReader, MessageWriter, damaged};

pub enum Stage {
    /// Serialises rows for `Learn`.
    Pack(Dataset),
    /// Returns the request for the next stage.
    Request,
    /// Starts a task: the request, the partition's index and its row count.
    Begin(Vec<u8>, u32, f64),
    Learn(Vec<u8>),
    /// Returns the sums accumulated since `Begin`.
    Write,
    Merge(Vec<u8>),
    /// Once all sums are merged: ends the survey, or ends a pass and returns its objective and gap.
    End,
}

/// One process of a cluster: the driver, or an executor's.
pub struct Member {
    plan: Plan,
    summary: ShardSurvey,
    share: Option<Share>,
}

fn matrix_of(data: &Dataset) -> Result<&Matrix> {
    match data.features() {
        Features::Numeric { x, .. } => Ok(x),
        Features::Table(_) => Err(damaged()),
    }
}

impl Member {
    pub fn new(plan: Plan) -> Self {
        let plan = Plan { source: Source::Shards { pilot: None }, ..plan };
        Self { plan, summary: ShardSurvey::default(), share: None }
    }

    pub fn set_pilot(&mut self, pilot: Option<Arc<Training>>) {
        if let Some(pilot) = pilot.as_ref().filter(|_| self.plan.chooses_loss) {
            self.plan.settings.loss = pilot.settings.loss;
            self.plan.chooses_loss = false;
        }
        self.plan.source = Source::Shards { pilot };
    }

    /// `None` until the survey is over.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.share.as_ref().map(|share| share.run.snapshot())
    }

    pub async fn step(&mut self, step: Stage, work: &Work) -> Result<Vec<u8>> {
        let mut out = MessageWriter::default();
        let summary = &mut self.summary;
        match (step, &mut self.share) {
            (Stage::Pack(data), _) => return wire::pack(&self.plan, &data, work).await,
            (Stage::Request, None) => {}
            (Stage::Request, Some(share)) => share.request(&mut out)?,
            (Stage::Begin(..), None) => *summary = ShardSurvey::default(),
            (Stage::Begin(request, partition, rows), Some(share)) => {
                share.begin(&request, partition, rows)?;
            }
            (Stage::Learn(bytes), share) => {
                let data = wire::unpack(&bytes)?;
                match share {
                    None => {
                        summary.merge(ShardSurvey::of(&data, &self.plan.settings, work).await?)?
                    }
                    Some(share) => share.learn(&data, work).await?,
                }
            }
            (Stage::Write, None) => summary.write(&mut out)?,
            (Stage::Write, Some(share)) => share.write(&mut out)?,
            (Stage::Merge(bytes), None) => {
                summary.merge(ShardSurvey::read(&mut MessageReader(&bytes))?)?
            }
            (Stage::Merge(bytes), Some(share)) => share.merge(&mut MessageReader(&bytes))?,
            (Stage::End, Some(share)) => share.end_pass(&mut out, work).await?,
            (Stage::End, share) => {
                let plan = self.plan.clone();
                let summary = std::mem::take(summary);
                *share = Some(Share::new(plan, summary, work).await?);
            }
        }
        Ok(out.0)
    }
}
