//! One pass over a source that is too large for memory and can be read only once. Its first chunk
//! decides the conditioning, the classes and the penalty; the others are learned online.

use std::sync::Arc;

use super::plan::{Plan, Source};
use super::{Reach, Run, partial_fit, warnings};
use crate::data::{Dataset, Label, Labels};
use crate::error::Result;
use crate::model::{Model, Stop};
use crate::work::Work;
use crate::{ensure, memory};

/// Labels are sorted if this many steps in a row go one way, or if this many rows in a row have one
/// label and each label has one run.
const MIN_SORTED_ROWS: u64 = 100;

/// Counts the steps from each row's label to the next.
#[derive(Default)]
struct LabelOrder {
    last: Option<Label>,
    /// Steps down and up.
    steps: [u64; 2],
    /// The rows of the current run of equal labels, and how many runs were long.
    run: u64,
    long_runs: u64,
}

impl LabelOrder {
    fn add(&mut self, labels: &Labels) {
        // Shuffled rows show it at once, and need no more counting.
        for row in 0..labels.rows() {
            if self.steps.iter().all(|&steps| steps > MIN_SORTED_ROWS) {
                return;
            }
            let label = labels.get(row);
            if let Some(step) =
                self.last.as_ref().map(|last| label.compare(last)).filter(|step| step.is_ne())
            {
                self.steps[usize::from(step.is_gt())] += 1;
                self.run = 0;
            }
            self.run += 1;
            self.long_runs += u64::from(self.run == MIN_SORTED_ROWS);
            self.last = Some(label);
        }
    }

    fn is_sorted(&self, is_last: bool) -> bool {
        let [down, up] = self.steps;
        let is_monotonic = down.min(up) == 0 && down + up >= MIN_SORTED_ROWS;
        // A rare class breaks a long run too, but with a short one.
        let is_grouped = self.long_runs >= 2 && 4 * self.long_runs > 3 * (down + up + 1);
        is_monotonic || (is_last && is_grouped)
    }
}

pub struct SinglePass {
    plan: Plan,
    model: Option<Model>,
    rows_read: u64,
    order: LabelOrder,
    rows_by_worker: Vec<u64>,
}

impl SinglePass {
    pub fn new(plan: Plan) -> Result<Self> {
        plan.check_streamable()?;
        let is_online = |model: &Model| {
            model.training.as_ref().is_some_and(|training| training.checkpoint.is_none())
        };
        let model = plan.initial.clone().filter(|model| plan.resumes && is_online(model));
        Ok(Self {
            plan,
            model,
            rows_read: 0,
            order: LabelOrder::default(),
            rows_by_worker: Vec::new(),
        })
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
        if let Ok(labels) = data.labels() {
            self.order.add(labels);
        }
        ensure!(
            !(self.plan.settings.shuffle && self.order.is_sorted(is_last)),
            InvalidData,
            "the rows are sorted by their label and can be read only once, so the model would learn only the last: \
             shuffle them, or give a source that can be opened again or a larger memoryBudget"
        );
        let (mut model, loss, rows_by_worker) = match &self.model {
            Some(model) => {
                if let Some((recipe, table)) =
                    model.recipe.with_table(data.features()).filter(|_| self.plan.fits_recipe())
                {
                    recipe.check_late_columns(table)?;
                }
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
            let settings = model
                .training
                .as_ref()
                .map(|training| training.settings.clone())
                .unwrap_or_default();
            let plan = Plan { settings, recipe: Some(model.recipe.clone()), ..Plan::default() };
            let held = &plan.per_exposure(held.labelled(model.wanted())?)?;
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
