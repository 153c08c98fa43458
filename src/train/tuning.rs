//! Automatic hyperparameters: the loss's width, and either the L2 penalty or the total rate (the
//! learning rate summed over passes, which regularises by early stopping; see `trials`).
//!
//! | Data | By default | If the optimum is asked for |
//! | --- | --- | --- |
//! | Wide and sparse | Trials choose a total rate | Trials choose a ridge |
//! | Table, terms chosen on all rows | Each term has its ridge already | The same |
//! | Table, terms chosen on a sample | Trials choose a total rate | Each term keeps its ridge |
//! | Narrow | The evidence chooses a ridge | The same |

use std::ops::Range;
use std::sync::Arc;

use super::design::ChosenTerms;
use super::plan::{Plan, Source};
use super::setup::Setup;
use super::snapshot::State;
use super::survey::Survey;
use super::temperature::HeldOutLoss;
use super::trainer::Trainer;
use super::trials::{
    Outcome, Trials, ample_rows, equivalent_ridge, rate_for_all_rows, usual_passes, usual_rate,
};
use super::{ridge, width};
use crate::constants::{OPENING_PASSES, UNAIDED_PASSES};
use crate::error::Result;
use crate::features::Recipe;
use crate::features::statistics::{FeatureSpread, PenaltyShape};
use crate::model::{Training, Tuning};
use crate::objective::{Baseline, Dimensions, Examples, Penalty, Targets, Task};
use crate::solver::lbfgs::{FeatureTiers, Lbfgs, Problem};
use crate::solver::symsgd::descent::{Chunk, Descent, WeightTable};
use crate::solver::symsgd::schedule::{AutoRate, Schedule};
use crate::solver::symsgd::space::{Conditioning, Space};
use crate::work::Work;

/// Among a table's ridges, marks a wide column: those share the ridge that is chosen by trials.
const SHARED_RIDGE: f32 = 0.0;

/// Scales the root of a vector's penalty beside words. Every row informs each of its weights, while a
/// rare word's weight mostly learns one row by heart.
const VECTOR_ROOT: f32 = 0.6;

/// Hyperparameters, with the problem, the conditioning and the first chunk that they give.
pub struct Tuned {
    pub tuning: Tuning,
    pub problem: Problem,
    pub space: Space,
    pub chunk: Chunk,
}

impl Survey {
    pub(super) fn is_backfitting(&self) -> bool {
        self.design.as_ref().is_some_and(|design| design.has_all_rows)
    }

    /// Whether this run chooses its own penalty and rate, rather than inheriting an earlier run's.
    pub(super) fn tunes(&self, targets: &Targets) -> bool {
        matches!(self.plan.source, Source::Rereadable | Source::FirstChunk)
            && !self.plan.resumes
            && self.plan.settings.passes != Some(0)
            && self.has_optimum(targets)
    }

    /// Settles the loss's scale and the penalty, and prepares the `first` chunk to match.
    pub(super) async fn tune(
        &self,
        targets: &Targets,
        first: Examples,
        work: &Work,
    ) -> Result<Tuned> {
        let tuning = match (&self.plan.source, self.plan.resumed()) {
            (Source::Shards { pilot }, _) => {
                self.sharded_tuning(pilot.as_deref(), targets, &first)?
            }
            (Source::Batch { past }, _) => self.batch_tuning(past, &first),
            (_, Some(resumed)) => resumed.tuning.clone(),
            (_, None) => self.first_tuning(targets, &first),
        };
        let draft = self.draft(tuning, targets, first, work).await?;
        if self.tunes(targets) {
            self.choose_penalty(draft, targets, work).await
        } else {
            Ok(draft)
        }
    }

    /// The pilot run's hyperparameters, extrapolated from its sample to all rows.
    fn sharded_tuning(
        &self,
        pilot: Option<&Training>,
        targets: &Targets,
        first: &Examples,
    ) -> Result<Tuning> {
        let mut tuning = self.first_tuning(targets, first);
        if let Some(Training { tuning: chosen, .. }) = pilot {
            let share = if self.plan.resumes { 1.0 } else { chosen.rows / tuning.rows };
            tuning.shape = chosen.shape;
            tuning.exposure_weight = chosen.exposure_weight;
            tuning.total_rate = chosen.total_rate.map(|rate| rate_for_all_rows(rate, share));
            tuning.relative_l2 = if chosen.total_rate.is_some() { 1.0 } else { chosen.relative_l2 };
            let has_wide_columns = chosen.term_ridges.contains(&SHARED_RIDGE);
            if !chosen.term_ridges.is_empty() && !has_wide_columns && chosen.shape.is_some() {
                tuning.shape = Some(PenaltyShape::Terms);
                tuning.term_ridges.clone_from(&chosen.term_ridges);
                tuning.total_rate = None;
            }
            if width::needs_residuals(&self.plan.settings) {
                tuning.loss_scale = chosen.loss_scale;
            }
        }
        // Shards synchronise too rarely for SGD, so L-BFGS solves for the equivalent ridge instead.
        if let Some(total_rate) = tuning.total_rate {
            let space = self.space(&self.penalty(&tuning)?, self.conditioning(&tuning))?;
            tuning.relative_l2 = equivalent_ridge(total_rate, &space, self.statistics.rows);
            // The pilot's SGD began at its fitted terms, so its rate says nothing of their ridges.
            tuning.term_ridges = pilot.map(|it| it.tuning.term_ridges.clone()).unwrap_or_default();
        }
        Ok(tuning)
    }

    /// The model's hyperparameters, extrapolated to its earlier rows plus the batch.
    fn batch_tuning(&self, past: &Training, batch: &Examples) -> Tuning {
        let rows = batch.rows() as f64;
        let all_rows = past.rows_with(rows);
        let past_share = 1.0 - rows / all_rows;
        let mut tuning = Tuning {
            relative_l2: ridge::carried_over(past.tuning.relative_l2, past_share),
            rows: all_rows - past.tuning.assumed_rows,
            labels: self.labels,
            ..past.tuning.clone()
        };
        if past_share > 0.0 {
            tuning.total_rate = tuning.total_rate.map(|rate| rate_for_all_rows(rate, past_share));
        }
        if tuning.loss_scale == 0.0 {
            tuning.loss_scale = width::scale_for(
                &self.plan.settings,
                &self.label_counts,
                width::target_deviation(batch),
            );
        }
        tuning
    }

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

    fn space(&self, penalty: &Penalty, conditioning: Conditioning) -> Result<Space> {
        Space::new(&self.statistics, penalty, conditioning, !self.plan.is_batch())
    }

    /// The default hyperparameters, before any search. `total_rate: Some(0.0)` means that the run
    /// stops early, at a rate yet to be chosen.
    fn first_tuning(&self, targets: &Targets, first: &Examples) -> Tuning {
        let settings = &self.plan.settings;
        let learns = settings.passes != Some(0) && self.has_optimum(targets);
        let is_wide = learns && self.is_wide();
        let is_sampled = learns && self.design.is_some();
        let stops_early =
            (is_wide || is_sampled) && !settings.asks_for_optimum() && !self.is_backfitting();
        let has_exposure = self
            .recipe
            .as_ref()
            .and_then(|recipe| recipe.columns())
            .is_some_and(|it| it.exposure.is_some());
        let design = self.design.as_ref();
        let shape = match design {
            Some(design) if !stops_early && !design.has_shared_ridge() => PenaltyShape::Terms,
            _ if learns => PenaltyShape::Frequency,
            _ => PenaltyShape::Rarity,
        };
        let loss_scale = match design.filter(|_| width::needs_residuals(settings)) {
            Some(design) => design.terms.fit.criterion.scale.into(),
            None => width::scale_for(settings, &self.label_counts, width::target_deviation(first)),
        };
        Tuning {
            shape: settings.l2.is_none().then_some(shape),
            l2: settings.l2.unwrap_or(0.0),
            relative_l2: if stops_early { 0.0 } else { 1.0 },
            total_rate: stops_early.then_some(0.0),
            term_ridges: design.map(|design| self.term_ridges(design)).unwrap_or_default(),
            loss_scale,
            threads: self.threads,
            rows: self.statistics.rows,
            assumed_rows: 0.0,
            rows_left_out: self.rows_left_out as f64,
            exposure_weight: has_exposure
                .then(|| self.label_counts.total / self.given_weight)
                .filter(|it| it.is_normal()),
            labels: self.labels,
            ..Training::blank(settings.loss, 0).tuning
        }
    }

    /// One ridge per column or cross, for SGD and L-BFGS: dispersion / prior variance. The prior
    /// variance is the mean squared contribution of the block's features, plus a floor of (2
    /// standard errors)².
    fn term_ridges(&self, design: &ChosenTerms) -> Vec<f32> {
        let fit = &design.terms.fit;
        let outputs = design.fitted.bias.len();
        let ridge = |block: Range<usize>| {
            let mut squares = 0.0;
            let mut entries = f64::MIN_POSITIVE;
            for place in self.places(block) {
                let shape =
                    FeatureSpread::of(self.statistics.columns[place], self.statistics.rows, true);
                let feature = self.used.as_ref().map_or(place, |used| used[place] as usize);
                let weights = design.fitted.weights[feature..].iter().step_by(self.features);
                squares += shape.count
                    * shape.square
                    * weights.map(|&x| f64::from(x).powi(2)).sum::<f64>();
                entries += shape.count * outputs as f64;
            }
            (fit.dispersion / (squares / entries + 4.0 / fit.information())).min(1e30) as f32
        };
        let is_shared = |at: usize| design.has_shared_ridge() && design.wide_inputs.contains(&at);
        let blocks = self.blocks().into_iter().enumerate();
        blocks.map(|(at, block)| if is_shared(at) { SHARED_RIDGE } else { ridge(block) }).collect()
    }

    fn blocks(&self) -> Vec<Range<usize>> {
        self.recipe
            .as_ref()
            .and_then(|recipe| recipe.columns())
            .map(|it| it.blocks())
            .unwrap_or_default()
    }

    fn conditioning(&self, tuning: &Tuning) -> Conditioning {
        match tuning.total_rate {
            _ if !self.plan.settings.conditioning => Conditioning::None,
            Some(_) if tuning.shape.is_some() => Conditioning::Prior,
            _ => Conditioning::Curvature,
        }
    }

    /// Builds the problem and the conditioning for `tuning` as it stands, with no search.
    async fn draft(
        &self,
        tuning: Tuning,
        targets: &Targets,
        mut first: Examples,
        work: &Work,
    ) -> Result<Tuned> {
        let is_penalised =
            tuning.l2 > 0.0 || tuning.relative_l2 > 0.0 || tuning.total_rate.is_none();
        let sweeps = !self.is_backfitting()
            && !self.plan.is_batch()
            && (is_penalised || self.measures_width());
        let features = match sweeps {
            true => FeatureTiers::of(&self.statistics, targets.outputs(), self.dense)?,
            false => FeatureTiers::default(),
        };
        let problem = self.problem(&tuning, targets, &features.into(), &first)?;
        let space = self.space(&problem.penalty, self.conditioning(&tuning))?;
        first.x = space.embed(first.x)?;
        let chunk = Chunk::new(first, &space, work).await?;
        Ok(Tuned { tuning, problem, space, chunk })
    }

    fn measures_width(&self) -> bool {
        width::needs_residuals(&self.plan.settings) && self.design.is_none()
    }

    /// Chooses the loss's width and the penalty.
    async fn choose_penalty(&self, draft: Tuned, targets: &Targets, work: &Work) -> Result<Tuned> {
        let settings = &self.plan.settings;
        let chooses_ridge = draft.tuning.shape.is_some_and(|shape| shape != PenaltyShape::Terms)
            && draft.tuning.total_rate.is_none();
        if !chooses_ridge && !self.measures_width() {
            return Ok(draft);
        }
        let Tuned { mut tuning, mut problem, space, mut chunk } = draft;
        let rows = chunk.ordinary_rows(&space)?;
        let features = problem.features.clone();
        if self.measures_width() {
            let usual = Tuning { shape: Some(PenaltyShape::Rarity), ..tuning.clone() };
            let roots = self.penalty(&usual)?.roots;
            // The pilot's loss is Huber's, whose curvature is 1.
            problem.penalty = Penalty { l2: self.statistics.usual_l2(&roots), l1: 0.0, roots };
            problem.baseline.loss = f64::MAX;
            let deviation =
                width::residual_deviation(&problem, chunk.examples(), rows.clone(), work).await?;
            tuning.loss_scale = width::scale_for(settings, &self.label_counts, deviation);
            problem = self.problem(&tuning, targets, &features, chunk.examples())?;
        }
        if chooses_ridge && self.is_wide() {
            let space = self.space(&problem.penalty, Conditioning::Prior)?;
            // Unconditioned SGD centres nothing, so its rows must not be shifted.
            let space =
                if settings.conditioning { space } else { Space { shifted: Vec::new(), ..space } };
            chunk = Chunk::new(chunk.into_examples(), &space, work).await?;
            tuning.relative_l2 =
                self.ridge_by_trials(&problem, &space, &chunk, &rows, work).await?;
        } else if chooses_ridge {
            tuning.relative_l2 = ridge::by_evidence(&problem, chunk.examples(), rows, work).await?;
        }
        problem.penalty = self.penalty(&tuning)?;
        let space = self.space(&problem.penalty, self.conditioning(&tuning))?;
        let chunk = Chunk::new(chunk.into_examples(), &space, work).await?;
        Ok(Tuned { tuning, problem, space, chunk })
    }

    /// The multiple of the problem's penalty that shrinks the weights as the best total rate does.
    async fn ridge_by_trials(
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

    fn penalty(&self, tuning: &Tuning) -> Result<Penalty> {
        let settings = &self.plan.settings;
        // The solvers take the mean loss by the weights that they see, and the user by the given ones.
        let unit = tuning.exposure_weight.unwrap_or(1.0);
        let l1 = settings.l1 / unit;
        let Some(shape) = tuning.shape else {
            return Ok(Penalty {
                l2: settings.l2.map_or(tuning.l2, |l2| l2 / unit),
                l1,
                roots: Arc::default(),
            });
        };
        let words = self.words();
        let is_raw = matches!(self.recipe.as_deref(), Some(Recipe::Numeric { .. }));
        let roots_of = |shape| {
            self.statistics.penalty_roots(shape, (!is_raw).then_some(&words), !self.plan.is_batch())
        };
        let mut roots = roots_of(shape)?;
        for vector in self.vectors().into_iter().filter(|_| !words.is_empty()) {
            roots[vector].iter_mut().for_each(|root| *root *= VECTOR_ROOT);
        }
        if shape == PenaltyShape::Terms {
            for (block, ridge) in self.blocks().into_iter().zip(&tuning.term_ridges) {
                let places = self.places(block);
                roots
                    .iter_mut()
                    .take(places.end)
                    .skip(places.start)
                    .for_each(|root| *root *= ridge.sqrt());
            }
            return Ok(Penalty { l2: 1.0 / self.statistics.rows, l1, roots: roots.into() });
        }
        // A regression's loss may have the units of its labels, and the penalty must have the same.
        let units = match settings.loss.is_regression() {
            true => settings.criterion(Task::Regression, tuning.loss_scale).typical_curvature(),
            false => 1.0,
        };
        let l2 = tuning.relative_l2 * units * self.statistics.usual_l2(&roots);
        // A ridge that stands in for early stopping is for the wide columns alone.
        if tuning.total_rate.is_some() && l2 > 0.0 && !tuning.term_ridges.is_empty() {
            let own = roots_of(PenaltyShape::Terms)?;
            let terms = self.blocks().into_iter().zip(&tuning.term_ridges);
            for (block, &ridge) in terms.filter(|&(_, &ridge)| ridge != SHARED_RIDGE) {
                let factor = (f64::from(ridge) / (self.statistics.rows * l2)).sqrt() as f32;
                for place in self.places(block).take_while(|&place| place < own.len()) {
                    roots[place] = own[place] * factor;
                }
            }
        }
        Ok(Penalty { l2, l1, roots: roots.into() })
    }

    fn problem(
        &self,
        tuning: &Tuning,
        targets: &Targets,
        features: &Arc<FeatureTiers>,
        first: &Examples,
    ) -> Result<Problem> {
        let criterion = self.plan.settings.criterion(targets.task, tuning.loss_scale);
        Ok(Problem {
            criterion,
            penalty: self.penalty(tuning)?,
            dimensions: Dimensions {
                features: self.statistics.columns.len(),
                outputs: targets.outputs(),
            },
            rows: self.statistics.rows,
            baseline: Baseline::of(&criterion, targets, &self.label_counts, first),
            shards: self.threads,
            features: features.clone(),
        })
    }
}
