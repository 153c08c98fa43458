//! One pass over a source that is too large for memory and can be read only once. Its first chunk
//! decides the conditioning, the classes and the penalty; the others are learned online.

use std::sync::Arc;

use super::plan::{Plan, Source};
use super::{Reach, Run, partial_fit, warnings};
use crate::data::Dataset;
use crate::error::Result;
use crate::model::{Model, Stop};
use crate::work::Work;
use crate::{ensure, memory};

pub struct SinglePass {
    plan: Plan,
    model: Option<Model>,
    rows_read: u64,
    rows_by_worker: Vec<u64>,
}

impl SinglePass {
    pub fn new(plan: Plan) -> Result<Self> {
        plan.check_streamable()?;
        let is_online = |model: &Model| {
            model.training.as_ref().is_some_and(|training| training.checkpoint.is_none())
        };
        let model = plan.initial.clone().filter(|model| plan.resumes && is_online(model));
        Ok(Self { plan, model, rows_read: 0, rows_by_worker: Vec::new() })
    }

    /// The model after the last whole chunk.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    pub fn rows_by_worker(&self) -> &[u64] {
        &self.rows_by_worker
    }

    pub async fn feed(&mut self, data: Dataset, is_last: bool, work: &Work) -> Result<()> {
        let first_row = self.rows_read;
        let rows = data.rows() as u64;
        self.rows_read += rows;
        let learned = self
            .model
            .as_ref()
            .and_then(|model| model.training.as_ref())
            .map_or(0, |t| t.counts.rows);
        if self.plan.resumes && first_row < learned {
            ensure!(
                self.rows_read <= learned && !is_last,
                InvalidData,
                "resume needs the same rows and memoryBudget as the interrupted run"
            );
            return Ok(());
        }
        let (mut model, loss, rows_by_worker) = match &self.model {
            Some(model) => {
                let update = partial_fit(model, &data, first_row, Reach::All, work).await?;
                (update.model, Some(update.loss), update.rows_by_worker)
            }
            None => {
                let mut plan = Plan { validation: None, ..self.plan.clone() };
                // The total size is unknown, so choose the threads as for large data.
                plan.settings.threads =
                    Some(plan.settings.threads_for(plan.cores, f64::INFINITY, 0.0));
                plan.source = Source::FirstChunk;
                plan.settings.passes = Some(plan.settings.passes.map_or(1, |passes| passes.min(1)));
                plan.settings.gap = None;
                let mut run = Run::in_memory(plan, data, work).await?;
                if run.is_finished() {
                    self.model = Some(run.snapshot().model()?);
                    return Ok(());
                }
                run.pass(work).await?;
                (run.snapshot().model()?, None, run.rows_by_worker().to_vec())
            }
        };
        let mut validation_loss = None;
        if let Some(held) = self.plan.validation.as_ref().filter(|_| is_last) {
            let x = model.recipe.apply(held.features(), work).await?;
            validation_loss = Some(model.mean_loss(model.criterion(), &x, held, work).await?);
        }
        let training = Arc::make_mut(model.training.as_mut().expect("training leaves its record"));
        training.settings.threads = self.plan.settings.threads;
        training.settings.passes = self.plan.settings.passes;
        training.settings.gap = self.plan.settings.gap;
        training.warnings.retain(|warning| warning.code != warnings::NOT_CONVERGED);
        training.warnings.extend(is_last.then(warnings::read_once));
        training.stop = is_last.then_some(Stop::Source);
        // Rows of weight 0 are not learned, but a resumed run must still skip them.
        training.counts.rows = self.rows_read;
        if let (Some(pass), Some(loss)) = (training.history.last_mut(), loss) {
            let gain = (loss - pass.loss * rows as f64) / self.rows_read as f64;
            pass.loss += gain;
            pass.objective += gain;
            pass.validation_loss = validation_loss;
        }
        memory::widen(&mut self.rows_by_worker, 0, 0, rows_by_worker.len())?;
        self.rows_by_worker.iter_mut().zip(rows_by_worker).for_each(|(total, more)| *total += more);
        self.model = Some(model);
        Ok(())
    }
}
