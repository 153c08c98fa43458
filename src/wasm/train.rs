//! Training for JavaScript, which drives a run pass by pass or chunk by chunk.

use wasm_bindgen::prelude::*;

use super::dataset::Data;
use super::host::{from_js, to_js};
use super::job::Job;
use super::model::Model;
use super::recipe::Recipe;
use super::slot::Slot;
use crate::error::Result;
use crate::formats::model::with_terms_chosen;
use crate::formats::model::within_budget;
use crate::model::report_passes;
use crate::train::{self, Run, SinglePass, Stream};
use crate::work::Work;
use crate::work::finish;
use crate::{ensure, error, features, model};

#[wasm_bindgen]
pub struct Plan {
    pub(super) plan: train::Plan,
}

#[wasm_bindgen]
impl Plan {
    #[wasm_bindgen(constructor)]
    pub fn new(cores: usize, is_modified: bool) -> Self {
        Self { plan: train::Plan { cores, is_modified, ..train::Plan::default() } }
    }

    #[wasm_bindgen(js_name = startFrom)]
    pub fn start_from(&mut self, model: &Model, resumes: bool) -> Result<()> {
        ensure!(self.plan.initial.is_none(), InvalidOption, "give initial or resume, not both");
        self.plan.initial = Some(model.frozen()?);
        self.plan.resumes = resumes;
        Ok(())
    }

    pub fn recipe(&mut self, recipe: Option<Recipe>) {
        self.plan.recipe = recipe.map(|recipe| features::Recipe::from(recipe).into());
    }

    pub fn validation(&mut self, data: Data) {
        self.plan.validation = Some(data.into());
    }

    /// Parses and checks the options. Call it last, since they depend on the model and the recipe.
    pub fn settle(&mut self, options: JsValue, auto_features: Option<bool>) -> Result<()> {
        self.plan.settle(&from_js::<Vec<_>>(options)?, auto_features)
    }

    #[wasm_bindgen(js_name = choosesTerms)]
    pub fn chooses_terms(&self) -> bool {
        self.plan.auto_features != train::AutoFeatures::None
    }

    /// A job that surveys the rows, fits the recipe and tunes the run, and returns a `RunDriver`.
    #[wasm_bindgen(js_name = inMemory)]
    pub fn in_memory(&self, data: Data) -> Job {
        let plan = self.plan.clone();
        Job::new(|work| async move {
            let data = data.into();
            let plan = with_terms_chosen(plan, &data, &work).await?;
            Ok(RunDriver::new(AnyRun::InMemory(Run::in_memory(plan, data, &work).await?)))
        })
    }

    pub fn streaming(&self, rereads: bool, chunk_bytes: f64) -> Result<RunDriver> {
        Ok(RunDriver::new(match rereads {
            true => AnyRun::Reread(Stream::new(self.plan.clone(), chunk_bytes as u64)?),
            false => AnyRun::Once(SinglePass::new(self.plan.clone())?, None),
        }))
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one to a run")]
enum AnyRun {
    InMemory(Run),
    Reread(Stream),
    /// A source that can be read only once, with the final model if modifiers have changed it.
    Once(SinglePass, Option<model::Model>),
}

impl AnyRun {
    fn run(&mut self) -> Option<&mut Run> {
        match self {
            Self::InMemory(run) => Some(run),
            Self::Reread(stream) => stream.run(),
            Self::Once(..) => None,
        }
    }

    fn snapshot(&mut self) -> Option<Snapshot> {
        match self {
            Self::Once(pass, modified) => {
                modified.as_ref().or(pass.model()).cloned().map(Taken::Model)
            }
            _ => self.run().map(|run| Taken::Run(run.snapshot())),
        }
        .map(Snapshot)
    }
}

/// Drives a run of any kind. Not `train::Trainer`, which only sets a run up.
#[wasm_bindgen]
pub struct RunDriver(Slot<Box<AnyRun>>);

impl RunDriver {
    fn new(kind: AnyRun) -> Self {
        Self(Slot::new(Some(kind.into())))
    }
}

#[wasm_bindgen]
impl RunDriver {
    /// A job that makes one pass over the rows in memory or, with `all`, every remaining pass.
    pub fn passes(&self, all: bool) -> Result<Job> {
        let mut kind = self.0.lend()?;
        Ok(Job::new(move |work| async move {
            while let Some(run) = kind.run().filter(|run| !run.is_finished()) {
                run.pass(&work).await?;
                if !all {
                    break;
                }
            }
            Ok(true)
        }))
    }

    pub fn feed(&self, data: Data, is_last: bool) -> Result<Job> {
        let mut kind = self.0.lend()?;
        Ok(Job::new(move |work| async move {
            match &mut **kind {
                AnyRun::Reread(stream) => stream.feed(data.into(), is_last, &work).await?,
                AnyRun::Once(pass, _) => pass.feed(data.into(), is_last, &work).await?,
                AnyRun::InMemory(_) => return Err(error!(Unsupported, "this run holds its rows")),
            }
            Ok(true)
        }))
    }

    /// A job that fits the recipe on a sample of a stream, before the first `feed`.
    #[wasm_bindgen(js_name = fitOnSample)]
    pub fn fit_on_sample(&self, sample: Data) -> Result<Job> {
        let mut kind = self.0.lend()?;
        Ok(Job::new(move |work| async move {
            let AnyRun::Reread(stream) = &mut **kind else {
                return Err(error!(Unsupported, "this run takes no sample"));
            };
            stream.fit_on_sample(&sample.into(), &work).await.map(|()| true)
        }))
    }

    /// The run after its last whole pass or chunk; `None` before it has begun.
    pub fn snapshot(&self) -> Result<Option<Snapshot>> {
        Ok(self.0.lend()?.snapshot())
    }

    /// Continues from `model`: the last snapshot's, with its weights changed by modifiers.
    #[wasm_bindgen(js_name = setWeights)]
    pub fn set_weights(&self, model: &Model) -> Result<()> {
        let mut kind = self.0.lend()?;
        let model = model.frozen()?;
        match &mut **kind {
            AnyRun::Once(_, modified) => *modified = Some(model),
            other => other.run().map_or(Ok(()), |run| run.set_weights(&model))?,
        }
        Ok(())
    }

    #[wasm_bindgen(js_name = rowsByWorker)]
    pub fn rows_by_worker(&self) -> Result<Vec<f64>> {
        let mut kind = self.0.lend()?;
        let rows = match &mut **kind {
            AnyRun::Once(pass, _) => pass.rows_by_worker(),
            other => other.run().map_or(&[][..], |run| run.rows_by_worker()),
        };
        Ok(rows.iter().map(|&rows| rows as f64).collect())
    }
}

#[derive(Clone)]
enum Taken {
    Run(train::Snapshot),
    Model(model::Model),
}

#[wasm_bindgen]
#[derive(Clone)]
pub struct Snapshot(Taken);

#[wasm_bindgen]
impl Snapshot {
    #[wasm_bindgen(js_name = isFinished)]
    pub fn is_finished(&self) -> bool {
        match &self.0 {
            Taken::Run(snapshot) => snapshot.is_finished(),
            Taken::Model(model) => {
                model.training.as_ref().is_some_and(|training| training.stop.is_some())
            }
        }
    }

    /// The completed passes from number `after + 1` on.
    pub fn passes(&self, after: usize) -> Result<JsValue> {
        to_js(&match &self.0 {
            Taken::Run(snapshot) => report_passes(snapshot.history(), after),
            Taken::Model(model) => {
                let training = model.training.as_ref().filter(|training| training.stop.is_some());
                // The one pass is in the history before it ends, so report it only at the end,
                // whatever `after` is.
                report_passes(training.map_or(&[], |training| &training.history), 0)
            }
        })
    }

    pub fn bytes(&self) -> usize {
        match &self.0 {
            Taken::Run(snapshot) => snapshot.bytes(),
            Taken::Model(model) => 4 * model.weights.len(),
        }
    }

    pub fn model(&self) -> Result<Model> {
        Model::new(finish(within_budget(self.frozen()?, &Work::default()))?)
    }

    /// As `model`, but as a job, so that converting large weights does not block the calling
    /// thread.
    #[wasm_bindgen(js_name = modelJob)]
    pub fn model_job(&self) -> Job {
        let snapshot = self.clone();
        Job::converting(
            |work| async move { within_budget(snapshot.frozen()?, &work).await },
            |model| Ok(Model::new(model)?.into()),
        )
    }
}

impl Snapshot {
    pub(super) fn of_run(snapshot: train::Snapshot) -> Self {
        Self(Taken::Run(snapshot))
    }

    fn frozen(&self) -> Result<model::Model> {
        match &self.0 {
            Taken::Run(snapshot) => snapshot.model(),
            Taken::Model(model) => Ok(model.clone()),
        }
    }
}
