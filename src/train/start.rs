//! Setting a run up: conditioning, the penalty and the rate, and the weights to start from.

use std::sync::Arc;

use super::divergence::Check;
use super::setup::Setup;
use super::snapshot::{Snapshot, State};
use super::survey::{Plan, Survey};
use super::temperature::{Judge, Temperature};
use super::trials::{
    Outcome, Trials, equivalent_ridge, rate_for_all_rows, usual_passes, usual_rate,
};
use super::{Run, checkpoint, search, warnings, width};
use crate::constants::{BASIS_WORK, OPENING_PASSES, UNAIDED_PASSES};
use crate::data::Dataset;
use crate::error::Result;
use crate::features::Recipe;
use crate::features::statistics::PenaltyShape;
use crate::model::profile::Profile;
use crate::model::{Settings, Training, Tuning};
use crate::objective::{Baseline, Dimensions, Examples, Loss, Penalty, Targets, Task};
use crate::solver::lbfgs::{Features, Problem};
use crate::solver::symsgd::descent::{Chunk, Descent, Table};
use crate::solver::symsgd::learner::{Learner, Prepared};
use crate::solver::symsgd::schedule::{Pace, Schedule};
use crate::solver::symsgd::space::{Conditioning, Space};
use crate::work::Work;
use crate::{ensure, memory};

impl Run {
    pub async fn in_memory(mut plan: Plan, mut data: Dataset, work: &Work) -> Result<Self> {
        if let Some(fraction) = plan.settings.validation {
            let (learn, held) = data.split(fraction, "validation", plan.settings.seed)?;
            (data, plan.validation) = (learn, Some(held));
        }
        work.keep_to_one_thread(plan.settings.threads == Some(1));
        let mut survey = Survey::new(plan)?;
        let (x, _) = survey.add(&data, true, work).await?;
        let targets = survey.targets()?;
        let examples = targets.examples(x, &data, 0)?;
        // If the caller has let go of a table, training can have its memory.
        drop(data);
        let (mut run, prepared) = Self::start(survey, targets, examples, work).await?;
        run.held = Some(prepared);
        Ok(run)
    }

    /// The `first` rows stand for all in choosing the basis and the penalty.
    pub(super) async fn start(
        mut survey: Survey,
        targets: Targets,
        first: Examples,
        work: &Work,
    ) -> Result<(Self, Prepared)> {
        let given = survey.plan.validation.take();
        let Survey { plan: Plan { settings, initial, resumes, .. }, .. } = &survey;
        let resumed =
            initial.as_ref().filter(|_| *resumes).and_then(|model| model.training.as_deref());
        let tuning = match resumed {
            Some(training) => training.tuning.clone(),
            None => survey.first_tuning(&targets, &first),
        };
        let is_tuned =
            resumed.is_some() || settings.passes == Some(0) || !survey.has_optimum(&targets);
        let mut draft = survey.draft(tuning, &targets, first, work).await?;
        if !is_tuned {
            draft = survey.tune(draft, &targets, work).await?;
        }
        let Draft { mut tuning, problem, space, chunk } = draft;
        tuning.l2 = problem.penalty.l2;
        let mut setup = survey.setup(targets, tuning, &space)?;
        setup.baseline.clone_from(&problem.baseline.bias);
        setup.worst_sane_loss = 1.0 + problem.baseline.loss + problem.baseline.bias[0].powi(2);
        let mut validation = None;
        if let Some(data) = given {
            ensure!(data.rows() > 0, InvalidData, "the validation set has no rows");
            validation = Some((setup.recipe.apply(data.features(), work).await?, data));
            setup.fingerprint ^= 1;
        }

        let mut learner = survey.learner(&setup, &problem, space)?;
        let mut temperature = None;
        if !is_tuned && setup.tuning.total_rate.is_some() {
            let trials = survey.trials(&problem, &learner.table, learner.descent(&chunk));
            let choice = survey.choose_rate(&trials, work).await?;
            setup.tuning.total_rate = Some(choice.total_rate);
            temperature = trials.is_tempered.then_some(choice.temperature);
        }
        let schedule = survey.schedule(&setup, &problem, &learner.space);
        if !setup.ends_exactly() && setup.tuning.total_rate.is_some() {
            learner.planned_rows = (f64::from(schedule.length) * problem.rows) as u64;
        }
        let mut state = match resumed {
            Some(training) => checkpoint::restore(training, &mut setup, &problem, &mut learner)?,
            None => {
                setup.tuning.learning_rate = schedule.rate(0.0);
                // A warm start may begin anywhere, and a bad start is not divergence.
                if initial.is_some() {
                    setup.worst_sane_loss = f64::MAX;
                }
                State { temperature, ..State::new(schedule) }
            }
        };
        work.pause().await?;
        let prepared = learner.prepare_chunk(chunk, work).await?;
        if !is_tuned && !setup.is_modified {
            let start = Check {
                model: (&learner.table).into(),
                temperature: Temperature::NEUTRAL,
                examples: prepared.chunk.examples(),
                rows: &prepared.rows,
                judge: Judge::of(&problem),
            };
            state.max_loss_ratio = start.max_ratio()?;
        }
        let setup = Arc::new(setup);
        let last = Snapshot::of(&setup, &learner, &state, learner.table.to_weights()?)?;
        Ok((
            Self { setup, problem, learner, state, reading: None, held: None, validation, last },
            prepared,
        ))
    }
}

/// A run as some tuning would have it, with its first rows.
struct Draft {
    tuning: Tuning,
    problem: Problem,
    space: Space,
    chunk: Chunk,
}

impl Survey {
    pub(super) fn targets(&self) -> Result<Targets> {
        let fixed = self.plan.initial.as_ref().map(|model| (model.task, &model.classes[..]));
        let settings = &self.plan.settings;
        let targets = Targets::new(&self.census, settings.loss, settings.class_options(), fixed)?;
        ensure!(
            targets.mean_weight > 0.0
                || self
                    .census
                    .classes
                    .iter()
                    .any(|c| !targets.classes.iter().any(|t| t.matches(c))),
            InvalidData,
            "every row has the weight 0, so there is nothing to learn"
        );
        Ok(Targets { offset: self.offset(), ..targets })
    }

    pub(super) fn offset(&self) -> f64 {
        let Settings { conditioning, loss, .. } = self.plan.settings;
        if conditioning && loss != Loss::Poisson { self.census.median } else { 0.0 }
    }

    fn has_optimum(&self, targets: &Targets) -> bool {
        match targets.task {
            Task::Classes => {
                self.census.class_totals.iter().filter(|&&total| total > 0.0).count() > 1
            }
            _ => self.plan.settings.loss != Loss::Poisson || self.census.sum > 0.0,
        }
    }

    /// Before anything is chosen on held-out rows.
    pub(super) fn first_tuning(&self, targets: &Targets, first: &Examples) -> Tuning {
        let settings = &self.plan.settings;
        let is_wide = settings.passes != Some(0) && self.has_optimum(targets) && self.is_wide();
        let shape = if is_wide { PenaltyShape::Frequency } else { PenaltyShape::Rarity };
        let stops_early = is_wide && !settings.asks_for_optimum();
        Tuning {
            shape: settings.l2.is_none().then_some(shape),
            relative_l2: if stops_early { 0.0 } else { 1.0 },
            total_rate: stops_early.then_some(0.0),
            loss_scale: width::scale_for(settings, &self.census, width::target_deviation(first)),
            threads: self.threads,
            rows: self.statistics.rows,
            assumed_rows: 0.0,
            ..Training::blank(settings.loss, 0).tuning
        }
    }

    pub(super) fn conditioning(&self, tuning: &Tuning) -> Conditioning {
        match tuning.shape {
            _ if !self.plan.settings.conditioning => Conditioning::None,
            Some(PenaltyShape::Frequency) => Conditioning::Prior,
            _ => Conditioning::Curvature,
        }
    }

    async fn draft(
        &self,
        tuning: Tuning,
        targets: &Targets,
        mut first: Examples,
        work: &Work,
    ) -> Result<Draft> {
        let sweeps = tuning.l2 > 0.0
            || tuning.total_rate.is_none()
            || width::needs_residuals(&self.plan.settings);
        let features = match sweeps {
            true => Features::of(&self.statistics, targets.outputs(), self.dense)?,
            false => Features::default(),
        };
        let problem = self.problem(&tuning, targets, &features.into(), &first)?;
        let space =
            Space::new(&self.statistics, &problem.penalty, self.conditioning(&tuning), true)?;
        first.x = space.embed(first.x)?;
        let chunk = Chunk::new(first, &space, work).await?;
        Ok(Draft { tuning, problem, space, chunk })
    }

    /// Chooses the loss's width and the penalty.
    async fn tune(&self, draft: Draft, targets: &Targets, work: &Work) -> Result<Draft> {
        let settings = &self.plan.settings;
        let Draft { mut tuning, mut problem, mut space, mut chunk } = draft;
        let searches = tuning.shape.is_some() && tuning.total_rate.is_none();
        if !searches && !width::needs_residuals(settings) {
            return Ok(Draft { tuning, problem, space, chunk });
        }
        let examples = chunk.examples();
        let rows = chunk.ordinary_rows(&space)?;
        let features = problem.features.clone();
        if width::needs_residuals(settings) {
            let usual = Tuning { shape: Some(PenaltyShape::Rarity), ..tuning.clone() };
            let roots = self.penalty(&usual, true)?.roots;
            // The pilot's loss is Huber's, whose curvature is 1.
            problem.penalty = Penalty { l2: self.statistics.usual_l2(&roots), l1: 0.0, roots };
            problem.baseline.loss = f64::MAX;
            let deviation = width::residual_deviation(&problem, examples, &rows, work).await?;
            tuning.loss_scale = width::scale_for(settings, &self.census, deviation);
            problem = self.problem(&tuning, targets, &features, examples)?;
            space =
                Space::new(&self.statistics, &problem.penalty, self.conditioning(&tuning), true)?;
        }
        match (tuning.shape, self.plan.chosen_penalty) {
            _ if !searches => {}
            (Some(PenaltyShape::Frequency), _) => {
                let mut start = Table::zeros(&space, targets.outputs(), self.dense)?;
                start.bias.clone_from(&problem.baseline.bias);
                let descent =
                    Descent::new(problem.criterion, &space, &chunk, settings.conditioning);
                let trials = Trials {
                    is_tempered: false,
                    measures_weights: settings.l1 > 0.0,
                    shuffles: true,
                    ..self.trials(&problem, &start, descent)
                };
                let mut choice = trials.choose(&rows, None, work).await?;
                choice.total_rate =
                    rate_for_all_rows(choice.total_rate, chunk.rows() as f64 / problem.rows);
                tuning.relative_l2 = equivalent_ridge(choice.total_rate, &space, problem.rows);
                // L1 is a penalty already, and whoever gives it wants few weights.
                if settings.l1 > 0.0 {
                    tuning.relative_l2 *=
                        (1.0 - settings.l1 / choice.equivalent_l1(problem.rows)).max(0.0);
                }
            }
            (_, Some((shape, relative))) if shape != PenaltyShape::Frequency => {
                (tuning.shape, tuning.relative_l2) = (Some(shape), relative);
            }
            _ => {
                let plain = self.penalty(
                    &Tuning { shape: Some(PenaltyShape::Plain), ..tuning.clone() },
                    true,
                )?;
                let (shape, relative) =
                    search::choose_penalty(&problem, &plain, examples, &rows, work).await?;
                (tuning.shape, tuning.relative_l2) = (Some(shape), relative);
            }
        }
        problem.penalty = self.penalty(&tuning, true)?;
        space = Space::new(&self.statistics, &problem.penalty, self.conditioning(&tuning), true)?;
        if self.conditioning(&tuning) == Conditioning::Curvature {
            chunk = Chunk::new(chunk.into_examples(), &space, work).await?;
        }
        Ok(Draft { tuning, problem, space, chunk })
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
        start: &'a Table,
        descent: Descent<'a>,
    ) -> Trials<'a> {
        let Plan { settings, initial, is_modified, is_read_once, .. } = &self.plan;
        Trials {
            descent,
            start,
            judge: Judge::of(problem),
            passes: self.planned_passes(problem),
            shuffles: settings.shuffle,
            // A temperature would rescale weights that are the user's, or that will be learned further.
            is_tempered: initial.is_none() && !is_modified && !is_read_once,
            measures_weights: false,
        }
    }

    async fn choose_rate(&self, trials: &Trials<'_>, work: &Work) -> Result<Outcome> {
        let Descent { chunk, space, .. } = trials.descent;
        let given =
            self.plan.settings.learning_rate.map(|peak| 0.5 * peak * f64::from(trials.passes));
        let choice = trials.choose(&chunk.ordinary_rows(space)?, given, work).await?;
        let share = chunk.rows() as f64 / self.statistics.rows;
        Ok(Outcome {
            total_rate: given.unwrap_or(rate_for_all_rows(choice.total_rate, share)),
            ..choice
        })
    }

    /// The held-out loss of one pass over the rows at the usual rate, to compare sets of features by.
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
        let Draft { problem, space, chunk, .. } = self.draft(tuning, targets, rows, work).await?;
        let mut start = Table::zeros(&space, targets.outputs(), self.dense)?;
        start.bias.clone_from(&problem.baseline.bias);
        let descent = Descent::new(problem.criterion, &space, &chunk, true);
        let trials = Trials { passes: 1, ..self.trials(&problem, &start, descent) };
        let rate = 2.0 * usual_rate(problem.criterion, &space);
        Ok(trials.choose(&chunk.ordinary_rows(&space)?, Some(rate), work).await?.loss)
    }

    /// `complete` says that no more rows will come.
    pub(super) fn penalty(&self, tuning: &Tuning, complete: bool) -> Result<Penalty> {
        let settings = &self.plan.settings;
        let Some(shape) = tuning.shape else {
            return Ok(Penalty { l2: tuning.l2, l1: settings.l1, roots: Arc::default() });
        };
        let (words, is_raw) =
            (self.words(), matches!(self.recipe.as_deref(), Some(Recipe::Numeric { .. })));
        let roots = self.statistics.penalty_roots(shape, (!is_raw).then_some(&words), complete)?;
        // These losses have the units of their targets, and the penalty must keep up.
        let units = match settings.loss {
            Loss::Poisson | Loss::Quantile => {
                settings.criterion(Task::Regression, tuning.loss_scale).typical_curvature()
            }
            _ => 1.0,
        };
        let l2 = tuning.relative_l2 * units * self.statistics.usual_l2(&roots);
        Ok(Penalty { l2, l1: settings.l1, roots: roots.into() })
    }

    pub(super) fn problem(
        &self,
        tuning: &Tuning,
        targets: &Targets,
        features: &Arc<Features>,
        first: &Examples,
    ) -> Result<Problem> {
        let criterion = self.plan.settings.criterion(targets.task, tuning.loss_scale);
        Ok(Problem {
            criterion,
            penalty: self.penalty(tuning, true)?,
            dimensions: Dimensions {
                features: self.statistics.columns.len(),
                outputs: targets.outputs(),
            },
            rows: self.statistics.rows,
            baseline: Baseline::of(&criterion, targets, &self.census, first),
            shards: self.threads,
            features: features.clone(),
        })
    }

    pub(super) fn schedule(&self, setup: &Setup, problem: &Problem, space: &Space) -> Schedule {
        let (settings, rows) = (&self.plan.settings, problem.rows);
        if let Some(total_rate) = setup.tuning.total_rate {
            let schedule = Schedule::of_total(total_rate, self.planned_passes(problem));
            return Schedule { peak: settings.learning_rate.unwrap_or(schedule.peak), ..schedule };
        }
        let passes = settings.passes.unwrap_or(if setup.ends_exactly() {
            OPENING_PASSES
        } else {
            UNAIDED_PASSES
        });
        let pace = Pace { settings, space, curvature: problem.criterion.typical_curvature(), rows };
        let rate = match settings.learning_rate {
            Some(given) => given,
            None if !setup.has_optimum => pace.rate(passes).min(0.1 / rows),
            None if self.plan.initial.is_some() => pace.rate(passes),
            None => return pace.schedule(passes),
        };
        Schedule::line(rate, passes)
    }

    /// With the weights to start from.
    pub(super) fn learner(
        &self,
        setup: &Setup,
        problem: &Problem,
        space: Space,
    ) -> Result<Learner> {
        let settings = &self.plan.settings;
        let mut table = Table::zeros(&space, problem.dimensions.outputs, self.dense)?;
        match &self.plan.initial {
            Some(initial) => setup.load(initial, self.inserted, &mut table),
            None if settings.conditioning => table.bias.clone_from(&problem.baseline.bias),
            None => {}
        }
        // A resumed run's plan has the threads that were chosen, and its model those that were given.
        let resumed = self.plan.initial.as_ref().filter(|_| self.plan.resumes);
        let given =
            resumed.and_then(|model| model.training.as_ref()).map_or(settings, |it| &it.settings);
        // The opening passes are too short to repay a basis. The sweeps have all threads in any case.
        let is_brief = setup.ends_exactly()
            && given.threads.is_none()
            && settings.update_frequency.is_none()
            && f64::from(OPENING_PASSES) * problem.sweep_work() < BASIS_WORK;
        let threads = if is_brief { 1 } else { self.threads };
        let mut learner =
            Learner::new(settings, problem.criterion, &problem.penalty, space, table, threads)?;
        learner.planned_rows = (f64::from(settings.passes.unwrap_or(0)) * problem.rows) as u64;
        Ok(learner)
    }

    pub(super) fn setup(&self, targets: Targets, tuning: Tuning, space: &Space) -> Result<Setup> {
        let mut hasher = crate::checksum::digest();
        let census = &self.census;
        hasher.update(bytemuck::cast_slice(&[
            census.rows,
            census.total,
            census.sum,
            self.statistics.checksum(),
        ]));
        hasher.update(bytemuck::cast_slice(&census.class_totals));
        let recipe = self.recipe.clone().expect("a survey that has seen rows has a recipe");
        let feature_of =
            |&place: &u32| self.used.as_ref().map_or(place, |used| used[place as usize]) as usize;
        let wild: Vec<usize> = self.statistics.wild.iter().map(feature_of).collect();
        Ok(Setup {
            settings: self.plan.settings.clone(),
            tuning,
            features: self.features,
            used: self.used.as_deref().map(memory::copied).transpose()?,
            shifted: space.shifted.clone(),
            profile: Profile::of(&self.statistics)?,
            fingerprint: hasher.finalize() << 1,
            worst_sane_loss: f64::MAX,
            is_modified: self.plan.is_modified,
            has_optimum: self.has_optimum(&targets),
            is_spread: false,
            baseline: Vec::new(),
            warnings: self
                .warnings
                .iter()
                .cloned()
                .chain(warnings::outliers(&wild, &recipe))
                .chain(warnings::numbers_as_classes(&targets, &self.plan))
                .collect(),
            targets,
            recipe,
        })
    }
}
