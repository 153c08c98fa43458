//! The training loop: SymSGD passes, then L-BFGS sweeps if the optimum is wanted; or backfitting.

use std::sync::Arc;

use super::plan::Plan;
use super::setup::Setup;
use super::snapshot::{BestPass, Snapshot, State};
use super::stopping::DivergenceCheck;
use super::survey::Survey;
use super::temperature::{HeldOutLoss, Temperature};
use super::terms::AdditiveModel;
use super::thinning::thinned;
use super::trainer::Trainer;
use super::trials::Outcome;
use super::{checkpoint, stopping};
use crate::constants::{DIVERGED_LOSS, UNAIDED_PASSES};
use crate::data::{Dataset, Splitter, Wanted};
use crate::ensure;
use crate::error::Result;
use crate::model::{Method, Model, Pass};
use crate::objective::{Examples, Targets, Weights};
use crate::solver::lbfgs::{Accumulator, Lbfgs, Problem};
use crate::solver::symsgd::learner::{Learner, Prepared};
use crate::solver::symsgd::order;
use crate::solver::symsgd::schedule::Schedule;
use crate::tensor::Matrix;
use crate::work::Work;

pub struct Run {
    pub(super) setup: Arc<Setup>,
    pub(super) problem: Problem,
    pub(super) learner: Learner,
    pub(super) state: State,
    /// The sums of the L-BFGS sweep in progress.
    pub(super) accumulator: Option<Accumulator>,
    /// The table's terms, if the run is backfitting.
    pub(super) terms: Option<AdditiveModel>,
    /// The training rows, unless they are streamed.
    pub(super) resident: Option<Prepared>,
    pub(super) validation: Option<(Matrix, Dataset)>,
    /// The run at the end of its last pass or chunk, which is where an abort leaves it.
    pub(super) last: Snapshot,
}

impl Run {
    /// Surveys `data`, fits the recipe and tunes the run. [`Self::pass`] then trains it.
    pub async fn in_memory(mut plan: Plan, mut data: Dataset, work: &Work) -> Result<Self> {
        let repeated = plan.repeat_backfitting();
        work.keep_to_one_thread(plan.settings.threads == Some(1));
        data = plan.labelled(&data)?;
        if let Some(fraction) = plan.settings.validation {
            let splitter = Splitter::of(&data, None, plan.settings.seed, work).await?;
            let (learned, held) =
                splitter.apply(&splitter.fraction(fraction, "validation")?, &data)?;
            data = learned;
            plan.validation = Some(held);
        }
        let mut survey = Survey::new(plan);
        let data = survey.clean(data, work).await?;
        let (x, _) = survey.add(&data, true, work).await?;
        let targets = survey.targets()?;
        let examples = targets.examples(x, &data, 0)?;
        // Frees the table for training, if the caller holds no other reference.
        drop(data);
        let (mut run, prepared) = Self::start(&mut survey, targets, examples, work).await?;
        run.resident = Some(prepared);
        if let Some((fingerprint, passes)) = repeated {
            checkpoint::check_rows(fingerprint, run.setup.fingerprint, true)?;
            while run.state.history.len() < passes && !run.is_finished() {
                run.pass(work).await?;
            }
        }
        Ok(run)
    }

    /// Begins or resumes a run. Also returns the `first` chunk, prepared for the learner.
    pub(super) async fn start(
        survey: &mut Survey,
        targets: Targets,
        first: Examples,
        work: &Work,
    ) -> Result<(Self, Prepared)> {
        // Drop terms that were chosen on a stream's first chunk if it lacked a class.
        survey.design.take_if(|design| design.classes != targets.classes);
        let (mut trainer, chunk) = Trainer::new(survey, targets, first, work).await?;
        let mut validation = None;
        if let Some(data) = survey.plan.validation.take() {
            ensure!(data.rows() > 0, InvalidData, "the validation set has no rows");
            let Setup { recipe, targets, .. } = &trainer.setup;
            let data = data.labelled(if targets.classes.is_empty() {
                Wanted::Numbers
            } else {
                Wanted::Classes(&targets.classes)
            })?;
            recipe.check_keys(data.features())?;
            let data =
                Plan { recipe: Some(recipe.clone()), ..survey.plan.clone() }.per_exposure(data)?;
            validation = Some((recipe.apply(data.features(), work).await?, data));
            trainer.setup.fingerprint ^= 1;
        }
        let mut state = match survey.plan.resumed() {
            Some(training) => checkpoint::restore(training, &mut trainer)?,
            None => survey.first_state(&mut trainer, &chunk, work).await?,
        };

        let Trainer { setup, problem, mut learner } = trainer;
        let passes = setup
            .tuning
            .total_rate
            .map_or(setup.settings.passes.unwrap_or(0), |_| state.schedule.length);
        learner.planned_rows = (f64::from(passes) * problem.rows) as u64;
        work.pause().await?;
        let prepared = learner.prepare_chunk(chunk, work).await?;
        if survey.tunes(&setup.targets) && !setup.is_modified {
            let start = DivergenceCheck {
                model: (&learner.table).into(),
                temperature: Temperature::NEUTRAL,
                examples: prepared.chunk.examples(),
                rows: &prepared.rows,
                judge: HeldOutLoss::of(&problem),
            };
            state.max_loss_ratio = start.max_ratio()?;
        }
        let terms = survey.design.take_if(|design| design.has_all_rows).map(|design| design.terms);
        let setup = Arc::new(setup);
        let last = Snapshot::of(&setup, &learner, &state, learner.table.to_weights()?)?;
        let run = Self {
            setup,
            problem,
            learner,
            state,
            accumulator: None,
            terms,
            resident: None,
            validation,
            last,
        };
        Ok((run, prepared))
    }

    pub fn is_finished(&self) -> bool {
        self.state.stop.is_some()
    }

    /// Whether L-BFGS has taken over from SGD. A "sweep" is one of its passes.
    pub(super) fn is_sweeping(&self) -> bool {
        self.state.solver.is_some()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.last.clone()
    }

    /// Rows that each of the pool's workers has learned.
    pub fn rows_by_worker(&self) -> &[u64] {
        &self.learner.rows_by_worker
    }

    /// One pass over the rows in memory.
    pub async fn pass(&mut self, work: &Work) -> Result<()> {
        let resident = self.resident.take().expect("a run that is not streamed holds its rows");
        let passed = async {
            self.learn(&resident, work).await?;
            self.end_pass(Some(&resident), true, work).await
        };
        let passed = passed.await;
        self.resident = Some(resident);
        passed
    }

    /// Continues from `model`'s weights, after a modifier has changed the last snapshot.
    pub fn set_weights(&mut self, model: &Model) -> Result<()> {
        self.setup.load(model, 0, &mut self.learner.table);
        let pass = self.state.history.len() as u32;
        let weights = self.learner.table.to_weights()?;
        // Changing the weights invalidates L-BFGS's history, so fall back to SGD.
        if self.state.solver.take().is_some() {
            let line = Schedule::line(self.setup.tuning.learning_rate, UNAIDED_PASSES);
            self.state.schedule = Schedule { start: pass, ..line };
            self.state.gap = None;
        }
        if let Some(best) = self.state.best.as_mut().filter(|best| best.pass == pass) {
            best.weights = weights.clone();
        }
        self.take_snapshot(weights)
    }

    /// Learns the next chunk of the current pass, by backfitting, L-BFGS or SymSGD.
    pub(super) async fn learn(&mut self, prepared: &Prepared, work: &Work) -> Result<()> {
        work.keep_to_one_thread(self.setup.settings.threads == Some(1));
        let state = &mut self.state;
        let learner = &mut self.learner;
        let rows = prepared.chunk.rows();
        if let Some(terms) = &mut self.terms {
            terms.fit.cycle(work).await?;
            learner.counts.swept_rows += rows as u64;
            terms.fit.count_rows(&mut learner.rows_by_worker)?;
            work.report(learner.counts.swept_rows, 0);
        } else if let Some(solver) = &state.solver {
            let mut accumulator =
                self.accumulator.take().map_or_else(|| solver.begin_sweep(&self.problem), Ok)?;
            let examples = prepared.chunk.examples();
            // Only the optimum that a user has asked for counts the rows with outliers.
            let is_exact = self.setup.settings.asks_for_optimum();
            let swept = if is_exact { &order::all(rows)? } else { &prepared.rows };
            accumulator.add(examples, swept, &mut learner.rows_by_worker, work).await?;
            self.accumulator = Some(accumulator);
            learner.counts.swept_rows += rows as u64;
            work.report(learner.counts.rows + learner.counts.swept_rows, 0);
        } else {
            let all = self.setup.tuning.rows;
            let passes = state.history.len() as f64 + state.rows_done as f64 / all;
            let rates = state.schedule.rates(passes, rows as f64, all);
            state.loss_sum +=
                learner.learn(prepared, state.rows_before + state.rows_done, rates, work).await?;
        }
        state.rows_done += rows as u64;
        state.chunks_done += 1;
        Ok(())
    }

    /// Records the pass and decides whether to stop. `last` is the pass's last chunk, if available,
    /// and `is_all` says that it is the only chunk.
    pub(super) async fn end_pass(
        &mut self,
        last: Option<&Prepared>,
        is_all: bool,
        work: &Work,
    ) -> Result<()> {
        ensure!(
            self.state.rows_done as f64 == self.setup.tuning.rows,
            InvalidData,
            "the source changed during training: it had {} rows and now has {}",
            self.setup.tuning.rows,
            self.state.rows_done
        );
        let (mut pass, mut weights) = self.finish_learning(work).await?;
        let setup = &*self.setup;
        let state = &mut self.state;
        if let Some((x, data)) = &self.validation {
            let loss = setup
                .export(&weights, state.temperature)?
                .mean_loss(self.problem.criterion, x, data, work)
                .await?;
            if state.best.as_ref().is_none_or(|best| loss <= best.loss) {
                let pass = state.history.len() as u32 + 1;
                state.best = Some(BestPass { pass, loss, weights: weights.clone() });
            }
            pass.validation_loss = Some(loss);
        }
        state.history.push(pass);
        state.rows_before += state.rows_done;
        state.rows_done = 0;
        state.chunks_done = 0;
        state.loss_sum = 0.0;
        if self.terms.is_some() {
            stopping::after_cycle(state, setup);
        } else if state.solver.is_some() {
            stopping::after_sweep(state, setup, &self.problem, work);
        } else if !setup.ends_exactly() {
            stopping::after_pass(state, &setup.settings, &self.problem);
            if let Some(resident) =
                last.filter(|_| is_all && state.stop.is_some() && setup.measures_gap())
            {
                let kept = state.best.as_ref().map_or(&weights, |best| &best.weights);
                state.gap = stopping::measure_gap(
                    kept,
                    setup,
                    &self.problem,
                    resident.chunk.examples(),
                    work,
                )
                .await?;
            }
        } else if state.schedule.passes_left(state.history.len() as u32) == 0 {
            state.solver = Some(Lbfgs::new(&weights, &self.problem)?);
            self.learner.retire();
        }
        // A stream's last chunk may be a biased sample, so check it only if the whole pass was bad.
        if let Some(last) = last.filter(|_| is_all || pass.loss > self.problem.baseline.loss) {
            self.check_result(&weights, last, work).await?;
        }
        if let Some(last) = last.filter(|_| self.is_finished() && self.setup.is_thinned()) {
            let kept = self.state.best.as_mut().map_or(&mut weights, |best| &mut best.weights);
            let rows = (last.chunk.examples(), &last.rows[..]);
            *kept = thinned(
                &self.setup,
                kept,
                self.state.temperature,
                rows,
                HeldOutLoss::of(&self.problem),
            )?;
        }
        self.take_snapshot(weights)
    }

    /// Fails if the run has ended worse than the bias-only baseline.
    async fn check_result(
        &mut self,
        weights: &Weights,
        rows: &Prepared,
        work: &Work,
    ) -> Result<()> {
        let state = &self.state;
        let Some(max_ratio) = state.max_loss_ratio.filter(|_| self.is_finished()) else {
            return Ok(());
        };
        let mut check = DivergenceCheck {
            model: state.best.as_ref().map_or(weights, |best| &best.weights).into(),
            temperature: state.temperature.unwrap_or(Temperature::NEUTRAL),
            examples: rows.chunk.examples(),
            rows: &rows.rows,
            judge: HeldOutLoss::of(&self.problem),
        };
        if !check.exceeds(max_ratio, work).await? {
            return Ok(());
        }
        // On small, uninformative data the automatic learning rate can end in noise. That is not
        // the user's fault, so shrink the weights with a temperature instead of failing.
        let settings = &self.setup.settings;
        check.temperature = check.best_temperature()?;
        let is_ours = settings.learning_rate.is_none() && settings.update_frequency.is_none();
        if !is_ours || state.solver.is_some() || check.exceeds(max_ratio, work).await? {
            return Err(self.learner.diverged());
        }
        self.state.temperature = Some(check.temperature);
        self.state.gap = None;
        Ok(())
    }

    /// Adopts the total rate and the temperature that a stream's trials chose, before the first
    /// pass.
    pub(super) fn retune(&mut self, choice: Outcome) -> Result<()> {
        // The last snapshot shares the set-up, and is about to be replaced.
        let setup = Arc::make_mut(&mut self.setup);
        let schedule = Schedule::of_total(choice.total_rate, self.state.schedule.length);
        setup.tuning.total_rate = Some(choice.total_rate);
        setup.tuning.learning_rate = setup.settings.learning_rate.unwrap_or(schedule.peak);
        self.state.schedule.peak = setup.tuning.learning_rate;
        self.state.temperature = Some(choice.temperature);
        self.take_snapshot(self.learner.table.to_weights()?)
    }

    /// Completes a pass that has read all rows. Returns its record and the resulting weights.
    async fn finish_learning(&mut self, work: &Work) -> Result<(Pass, Weights)> {
        let state = &mut self.state;
        let problem = &self.problem;
        if let (Some(terms), Some(recipe)) = (&self.terms, self.setup.recipe.columns()) {
            let fitted = terms.weights(recipe)?;
            self.setup.load_weights(
                &fitted.weights,
                fitted.bias.into_iter(),
                0,
                &mut self.learner.table,
            );
            let pass = Pass {
                method: Method::Backfit,
                loss: terms.fit.loss() / problem.rows,
                objective: terms.fit.objective() / problem.rows,
                validation_loss: None,
                learning_rate: 1.0,
            };
            return Ok((pass, self.learner.table.to_weights()?));
        }
        if let (Some(solver), Some(accumulator)) = (&mut state.solver, self.accumulator.take()) {
            let learning_rate = solver.step();
            solver.end_sweep(accumulator, problem, work).await?;
            let (loss, objective) = match &solver.iterate {
                Some(iterate) => (iterate.loss, iterate.objective()),
                None => (problem.baseline.loss, problem.baseline.loss),
            };
            let pass = Pass {
                method: Method::Lbfgs,
                loss,
                objective,
                validation_loss: None,
                learning_rate,
            };
            return Ok((pass, solver.weights(problem)));
        }
        let loss = state.loss_sum / state.rows_done as f64;
        let weights = self.learner.table.to_weights()?;
        if loss > DIVERGED_LOSS * self.setup.worst_sane_loss {
            return Err(self.learner.diverged());
        }
        let objective = loss + problem.penalty.value(&weights, work);
        let learning_rate = state.schedule.rate(state.history.len() as f64);
        Ok((
            Pass { method: Method::Symsgd, loss, objective, validation_loss: None, learning_rate },
            weights,
        ))
    }

    /// Takes the snapshot that an abort or the end of the run will return.
    pub(super) fn take_snapshot(&mut self, weights: Weights) -> Result<()> {
        self.last = Snapshot::of(&self.setup, &self.learner, &self.state, weights)?;
        Ok(())
    }
}
