//! How fast and how long SGD runs: the schedule of a new run, and the trials that choose its rate.

use super::plan::{Plan, Source};
use super::setup::Setup;
use super::snapshot::State;
use super::survey::Survey;
use super::temperature::HeldOutLoss;
use super::trainer::Trainer;
use super::trials::{
    Outcome, Trials, ample_rows, equivalent_ridge, rate_for_all_rows, usual_passes, usual_rate,
};
use super::tuning::Tuned;
use crate::constants::{OPENING_PASSES, UNAIDED_PASSES};
use crate::error::Result;
use crate::features::statistics::PenaltyShape;
use crate::model::Tuning;
use crate::objective::{Examples, Targets};
use crate::solver::lbfgs::{Lbfgs, Problem};
use crate::solver::symsgd::descent::{Chunk, Descent, WeightTable};
use crate::solver::symsgd::schedule::{AutoRate, Schedule};
use crate::solver::symsgd::space::Space;
use crate::work::Work;

impl Survey {
    /// The state of a new run. If it stops early, trials on the `first` chunk choose its rate.
    pub(super) async fn first_state(
        &self,
        trainer: &mut Trainer,
        first: &Chunk,
        work: &Work,
    ) -> Result<State> {
        let Trainer { setup, problem, learner } = trainer;
        let mut choice = None;
        if self.tunes(&setup.targets) && setup.tuning.total_rate.is_some() {
            let trials = self.trials(problem, &learner.table, learner.descent(first));
            let outcome = self.choose_rate(&trials, work).await?;
            setup.tuning.total_rate = Some(outcome.total_rate);
            choice = Some((outcome, trials.is_tempered));
        }
        let schedule = match choice {
            Some((Outcome { total_rate, passes: Some(passes), .. }, _)) => {
                Schedule::of_total(total_rate, passes)
            }
            _ => self.schedule(setup, problem, &learner.space),
        };
        setup.tuning.learning_rate = schedule.rate(0.0);
        if !matches!(self.plan.source, Source::Shards { .. }) {
            let temperature = choice
                .and_then(|(outcome, is_tempered)| is_tempered.then_some(outcome.temperature));
            return Ok(State { temperature, ..State::new(schedule) });
        }
        let mut state = State::new(Schedule::line(schedule.peak, 1));
        // Averaging the shards' SGD passes would only move a warm start away from the optimum.
        if self.plan.initial.is_some() && setup.has_optimum {
            state.solver = Some(Lbfgs::new(&learner.table.to_weights()?, problem)?);
        }
        Ok(state)
    }

    fn schedule(&self, setup: &Setup, problem: &Problem, space: &Space) -> Schedule {
        let settings = &self.plan.settings;
        let rows = problem.rows;
        if let Some(total_rate) = setup.tuning.total_rate {
            let schedule = Schedule::of_total(total_rate, self.planned_passes(problem));
            return Schedule { peak: settings.learning_rate.unwrap_or(schedule.peak), ..schedule };
        }
        let passes = settings.passes.unwrap_or(if setup.ends_exactly() {
            OPENING_PASSES
        } else {
            UNAIDED_PASSES
        });
        let pace =
            AutoRate { settings, space, curvature: problem.criterion.typical_curvature(), rows };
        let rate = match settings.learning_rate {
            Some(given) => given,
            None if !setup.has_optimum => pace.rate(passes).min(0.1 / rows),
            None if self.plan.initial.is_some() => pace.rate(passes),
            None => return pace.schedule(passes),
        };
        Schedule::line(rate, passes)
    }

    /// The multiple of the problem's penalty that shrinks the weights as the best total rate does.
    pub(super) async fn ridge_by_trials(
        &self,
        problem: &Problem,
        space: &Space,
        chunk: &Chunk,
        rows: &[u32],
        work: &Work,
    ) -> Result<f64> {
        let l1 = problem.penalty.l1;
        let start = self.cold_start(problem, space)?;
        let trials = Trials {
            is_tempered: false,
            is_warm: false,
            measures_weights: l1 > 0.0,
            shuffles: true,
            ..self.trials(problem, &start, Descent::new(problem.criterion, space, chunk, true))
        };
        let mut choice = trials.choose(rows, None, work).await?;
        choice.total_rate =
            rate_for_all_rows(choice.total_rate, chunk.rows() as f64 / problem.rows);
        // Reduce the ridge by what L1 already regularises: a user who sets L1 wants sparse weights.
        let left =
            if l1 > 0.0 { (1.0 - l1 / choice.equivalent_l1(problem.rows)).max(0.0) } else { 1.0 };
        Ok(left * equivalent_ridge(choice.total_rate, space, problem.rows))
    }

    fn cold_start(&self, problem: &Problem, space: &Space) -> Result<WeightTable> {
        let mut table = WeightTable::zeros(space, problem.dimensions.outputs, self.dense)?;
        table.bias.clone_from(&problem.baseline.bias);
        Ok(table)
    }

    /// The passes of a run that stops early.
    fn planned_passes(&self, problem: &Problem) -> u32 {
        let usual = usual_passes(problem.rows, problem.dimensions.outputs);
        self.plan.settings.passes.unwrap_or(if self.plan.is_modified {
            UNAIDED_PASSES
        } else {
            usual
        })
    }

    fn trials<'a>(
        &self,
        problem: &'a Problem,
        start: &'a WeightTable,
        descent: Descent<'a>,
    ) -> Trials<'a> {
        let Plan { settings, initial, is_modified, source, .. } = &self.plan;
        Trials {
            descent,
            start,
            judge: HeldOutLoss::of(problem),
            passes: self.planned_passes(problem),
            may_lengthen: settings.passes.is_none(),
            shuffles: settings.shuffle,
            // Do not rescale weights that the user supplied, or that will be trained further.
            is_tempered: initial.is_none() && !is_modified && !matches!(source, Source::FirstChunk),
            is_warm: initial.is_some() || self.design.is_some(),
            measures_weights: false,
            may_have_copies: self.may_have_copies(),
        }
    }

    async fn choose_rate(&self, trials: &Trials<'_>, work: &Work) -> Result<Outcome> {
        let Descent { chunk, space, .. } = trials.descent;
        let given =
            self.plan.settings.learning_rate.map(|peak| 0.5 * peak * f64::from(trials.passes));
        let share = chunk.rows() as f64 / self.statistics.rows;
        let trials = Trials { may_lengthen: trials.may_lengthen && share == 1.0, ..*trials };
        let rows = chunk.ordinary_rows(space)?;
        let ample = ample_rows(trials.judge.criterion, trials.start.outputs());
        let choice = match ample.filter(|&ample| given.is_none() && ample <= rows.len() / 2) {
            Some(ample) => trials.choose_on_sample(&rows, ample, work).await?,
            None => trials.choose(&rows, given, work).await?,
        };
        Ok(Outcome {
            total_rate: given.unwrap_or(rate_for_all_rows(choice.total_rate, share)),
            ..choice
        })
    }

    /// The held-out loss of one pass at twice the default total rate, for comparing feature sets.
    pub(super) async fn one_trial(
        &self,
        targets: &Targets,
        rows: Examples,
        work: &Work,
    ) -> Result<f64> {
        let tuning = Tuning {
            shape: Some(PenaltyShape::Frequency),
            total_rate: Some(0.0),
            ..self.first_tuning(targets, &rows)
        };
        let Tuned { problem, space, chunk, .. } = self.draft(tuning, targets, rows, work).await?;
        let start = self.cold_start(&problem, &space)?;
        let descent = Descent::new(problem.criterion, &space, &chunk, true);
        let trials = Trials { passes: 1, ..self.trials(&problem, &start, descent) };
        let rate = 2.0 * usual_rate(problem.criterion, &space);
        Ok(trials.choose(&chunk.ordinary_rows(&space)?, Some(rate), work).await?.loss)
    }
}
