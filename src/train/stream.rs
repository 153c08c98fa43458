//! Out-of-core training: a run that is fed chunk by chunk.
//!
//! The source is read once for the survey, once for learning-rate trials if any, then once per
//! pass.

use super::Run;
use super::holdout::Holdout;
use super::plan::Plan;
use super::setup::Setup;
use super::survey::Survey;
use super::temperature::HeldOutLoss;
use super::trials::{StreamTrials, ample_rows};
use crate::data::Dataset;
use crate::ensure;
use crate::error::Result;
use crate::objective::{Examples, ExamplesBuilder, LabelCounts, Targets};
use crate::tensor::Matrix;
use crate::work::Work;

/// Samples every n-th row of a source whose chunks differ, as when it is sorted by label. An SGD
/// pass then reads the source n times, but each read gives an unbiased sample.
struct Stride {
    every: u64,
    /// Reads of the source completed in this pass.
    reading: u64,
    rows: ExamplesBuilder,
}

pub struct Stream {
    /// With the loss that the survey has chosen.
    plan: Plan,
    /// `None` once the run has started.
    survey: Option<Survey>,
    parts: Vec<LabelCounts>,
    /// The memory that all rows would take, summed during the survey.
    bytes: u64,
    chunk_bytes: u64,
    /// Known once the survey is over.
    targets: Option<Targets>,
    sample: Option<Stride>,
    run: Option<Run>,
    /// Learning-rate trials in progress, before the first pass.
    trials: Option<StreamTrials>,
    /// Rows so far in the current read of the source.
    rows_read: u64,
    chunks_seen: u64,
}

impl Stream {
    /// `chunk_bytes` is about what one chunk may take while learning.
    pub fn new(plan: Plan, chunk_bytes: u64) -> Result<Self> {
        plan.check_streamable()?;
        Ok(Self {
            plan: plan.clone(),
            survey: Some(Survey::new(plan)),
            parts: Vec::new(),
            bytes: 0,
            chunk_bytes,
            targets: None,
            sample: None,
            run: None,
            trials: None,
            rows_read: 0,
            chunks_seen: 0,
        })
    }

    /// `None` until the survey and the trials are over.
    pub fn run(&mut self) -> Option<&mut Run> {
        self.run.as_mut().filter(|_| self.trials.is_none())
    }

    /// Fits the recipe on a sample of the whole source, before the first chunk.
    pub async fn fit_on_sample(&mut self, sample: &Dataset, work: &Work) -> Result<()> {
        let survey = self.survey.as_mut().expect("the sample comes first");
        survey.fit_on_sample(sample, work).await
    }

    /// Takes the source's next chunk. After the last, the caller starts again from the first.
    pub async fn feed(&mut self, data: Dataset, is_last: bool, work: &Work) -> Result<()> {
        if let Some(survey) = self.survey.as_mut().filter(|_| self.targets.is_none()) {
            let data = survey.muted(survey.plan.labelled(&data)?)?;
            let (x, label_counts) = survey.add(&data, false, work).await?;
            self.bytes += (x.bytes() + 16 * x.rows()) as u64;
            self.parts.push(label_counts);
            if !is_last {
                return Ok(());
            }
            self.targets = Some(survey.targets()?);
            self.plan.settings.loss = survey.plan.settings.loss;
            self.plan.chooses_loss = false;
            if survey.plan.settings.shuffle
                && self.parts.iter().any(|part| survey.label_counts.is_unlike(part))
            {
                let every = self.bytes.div_ceil(self.chunk_bytes).max(1);
                self.sample = Some(Stride { every, reading: 0, rows: ExamplesBuilder::default() });
                survey.dense = false;
            }
            return Ok(());
        }
        let first_row = self.rows_read;
        self.rows_read = if is_last { 0 } else { first_row + data.rows() as u64 };
        let (data, _) = self.plan.mute_strays(self.plan.labelled(&data)?, &mut None, false)?;
        let data = self.plan.per_exposure(data)?;
        let x = self.features(&data, work).await?;
        let chunk =
            self.targets.as_ref().expect("the survey is over").examples(x, &data, first_row)?;
        // Row order does not matter to an L-BFGS sweep.
        let is_sweeping = self.run.as_ref().is_some_and(Run::is_sweeping);
        let Some(sample) = self.sample.as_mut().filter(|_| !is_sweeping) else {
            return self.learn(chunk, is_last, work).await;
        };
        sample.add(&chunk, first_row)?;
        if !is_last {
            return Ok(());
        }
        sample.reading = (sample.reading + 1) % sample.every;
        let chunk = std::mem::take(&mut sample.rows).finish();
        let ends_pass = sample.reading == 0;
        self.learn(chunk, ends_pass, work).await
    }

    async fn features(&self, data: &Dataset, work: &Work) -> Result<Matrix> {
        let (recipe, features) = match (&self.run, &self.survey) {
            (Some(run), _) => (&run.setup.recipe, run.setup.features),
            (_, Some(Survey { recipe: Some(recipe), features, .. })) => (recipe, *features),
            _ => unreachable!("the survey has seen rows, and lasts until the run starts"),
        };
        let x = recipe.apply(data.features(), work).await?;
        ensure!(
            x.columns() <= features,
            InvalidData,
            "the source changed during training: it has new features"
        );
        Ok(x)
    }

    async fn learn(&mut self, mut chunk: Examples, ends_pass: bool, work: &Work) -> Result<()> {
        let (run, prepared) = match (self.survey.take(), self.targets.clone(), &mut self.run) {
            (Some(mut survey), Some(targets), run) => {
                let is_resumed = survey.plan.resumes;
                let (started, prepared) = Run::start(&mut survey, targets, chunk, work).await?;
                let run = run.insert(started);
                let Setup { settings, tuning, .. } = &*run.setup;
                // The trials on the first chunk stand if it is large and needs little tempering.
                let is_ample = ample_rows(run.problem.criterion, run.setup.targets.outputs())
                    .is_some_and(|ample| prepared.rows.len() >= ample);
                let doubtful = run.state.temperature.filter(|it| !(is_ample && it.is_mild()));
                if let (Some(rate), Some(_), false) = (tuning.total_rate, doubtful, is_resumed) {
                    let is_given = settings.learning_rate.is_some();
                    let holdout = Holdout::new(
                        tuning.rows,
                        run.setup.targets.task,
                        run.setup.targets.outputs(),
                    );
                    self.trials = Some(StreamTrials::new(
                        &run.learner.table,
                        rate,
                        is_given,
                        holdout.by_content(survey.may_have_copies()),
                        tuning.rows,
                    )?);
                }
                // A resumed sweep starts with the next read, since this chunk is only a sample.
                if run.is_sweeping() && self.sample.take().is_some() {
                    return Ok(());
                }
                (run, prepared)
            }
            (.., Some(run)) => {
                chunk.x = run.learner.space.embed(chunk.x)?;
                let prepared = run.learner.prepare(chunk, work).await?;
                (run, prepared)
            }
            _ => unreachable!("a stream is not fed after an error"),
        };
        if let Some(trials) = &mut self.trials {
            let descent = run.learner.descent(&prepared.chunk);
            trials.learn(&descent, &prepared.rows, run.setup.settings.shuffle, work).await?;
            return match self.trials.take_if(|_| ends_pass) {
                Some(trials) => {
                    run.retune(trials.finish(HeldOutLoss::of(&run.problem), &run.learner.space)?)
                }
                None => Ok(()),
            };
        }
        // A resumed run has learned its first chunks already.
        self.chunks_seen += 1;
        if run.is_finished() || self.chunks_seen <= run.state.chunks_done {
            ensure!(
                !ends_pass || run.is_finished(),
                InvalidData,
                "resume needs the same rows and memoryBudget as the interrupted run"
            );
            return Ok(());
        }
        run.learn(&prepared, work).await?;
        if !ends_pass {
            // An interrupted sweep starts again.
            return if run.is_sweeping() {
                Ok(())
            } else {
                run.take_snapshot(run.learner.table.to_weights()?)
            };
        }
        self.chunks_seen = 0;
        run.end_pass(Some(&prepared), false, work).await
    }
}

impl Stride {
    fn add(&mut self, chunk: &Examples, first_row: u64) -> Result<()> {
        let skipped = (self.reading + self.every - first_row % self.every) % self.every;
        (skipped as usize..chunk.rows())
            .step_by(self.every as usize)
            .try_for_each(|row| self.rows.push(chunk, row))
    }
}
