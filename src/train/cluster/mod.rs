//! A run on rows that are spread over many processes. Whoever owns the cluster moves the bytes.
//!
//! Every stage goes the same way. Each task begins with the driver's request, takes its partition's
//! rows and writes its sums; then the driver, or first some tasks, merge those in order. The first
//! stage is the survey, the second a pass of SymSGD on each partition, and the others are sweeps.

mod rows;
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
use summary::Summary;
use wire::{Reader, Writer, damaged};

pub enum Step {
    /// Gives rows as the bytes that `Learn` takes.
    Pack(Dataset),
    /// Gives the request of the next stage.
    Request,
    /// With a request, a partition's number and its count of rows.
    Begin(Vec<u8>, u32, f64),
    Learn(Vec<u8>),
    /// Gives the sums since `Begin`.
    Write,
    Merge(Vec<u8>),
    /// With the sums of all rows: ends the survey, or a pass, whose objective and gap it gives.
    End,
}

/// One process of a cluster: the driver, or an executor's.
pub struct Member {
    plan: Plan,
    summary: Summary,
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
        Self { plan, summary: Summary::default(), share: None }
    }

    pub fn set_pilot(&mut self, pilot: Option<Arc<Training>>) {
        if let Some(pilot) = pilot.as_ref().filter(|_| self.plan.chooses_loss) {
            self.plan.settings.loss = pilot.settings.loss;
        }
        self.plan.source = Source::Shards { pilot };
    }

    /// There is none until the survey is over.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.share.as_ref().map(|share| share.run.snapshot())
    }

    pub async fn step(&mut self, step: Step, work: &Work) -> Result<Vec<u8>> {
        let (mut out, summary) = (Writer::default(), &mut self.summary);
        match (step, &mut self.share) {
            (Step::Pack(data), _) => return rows::pack(&self.plan, &data, work).await,
            (Step::Request, None) => {}
            (Step::Request, Some(share)) => share.request(&mut out)?,
            (Step::Begin(..), None) => *summary = Summary::default(),
            (Step::Begin(request, partition, rows), Some(share)) => {
                share.begin(&request, partition, rows)?;
            }
            (Step::Learn(bytes), share) => {
                let data = rows::unpack(&bytes)?;
                match share {
                    None => summary.merge(Summary::of(&data, &self.plan.settings, work).await?)?,
                    Some(share) => share.learn(&data, work).await?,
                }
            }
            (Step::Write, None) => summary.write(&mut out)?,
            (Step::Write, Some(share)) => share.write(&mut out)?,
            (Step::Merge(bytes), None) => summary.merge(Summary::read(&mut Reader(&bytes))?)?,
            (Step::Merge(bytes), Some(share)) => share.merge(&mut Reader(&bytes))?,
            (Step::End, Some(share)) => share.end_pass(&mut out, work).await?,
            (Step::End, share) => {
                let (plan, summary) = (self.plan.clone(), std::mem::take(summary));
                *share = Some(Share::new(plan, summary, work).await?);
            }
        }
        Ok(out.0)
    }
}
