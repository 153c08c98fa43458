//! Setting a run up: from the survey and its first rows to the weights that it starts from.

use std::sync::Arc;

use super::design::AutoFeatures;
use super::divergence::Check;
use super::setup::Setup;
use super::snapshot::{Snapshot, State};
use super::survey::{Plan, Survey};
use super::temperature::{Judge, Temperature};
use super::tuning::Draft;
use super::{Run, checkpoint, warnings};
use crate::constants::{BASIS_WORK, MOST_BLOCK_FEATURES, OPENING_PASSES, UNAIDED_PASSES};
use crate::data::{Dataset, Kind};
use crate::error::Result;
use crate::features::Recipe;
use crate::model::profile::Profile;
use crate::model::{Model, Moments, Settings, Summary, Tuning};
use crate::objective::{Examples, Loss, Targets, Task};
use crate::solver::lbfgs::Problem;
use crate::solver::symsgd::descent::Table;
use crate::solver::symsgd::learner::{Learner, Prepared};
use crate::solver::symsgd::schedule::{Pace, Schedule};
use crate::solver::symsgd::space::Space;
use crate::work::Work;
use crate::{ensure, memory};

/// A category in a smaller share of the rows is not in a model's summary.
const MIN_LISTED_SHARE: f64 = 1.0 / 1024.0;

impl Run {
    pub async fn in_memory(mut plan: Plan, mut data: Dataset, work: &Work) -> Result<Self> {
        let repeated = plan.repeat_backfitting();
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
        if let Some((fingerprint, passes)) = repeated {
            checkpoint::check_rows(fingerprint, run.setup.fingerprint, true)?;
            while run.state.history.len() < passes && !run.is_finished() {
                run.pass(work).await?;
            }
        }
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
        // A stream's first rows may have lacked a class.
        survey.design.take_if(|design| design.classes != targets.classes);
        let Plan { settings, initial, resumes, .. } = &survey.plan;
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
        setup.summary = match initial.as_ref().filter(|_| *resumes) {
            Some(model) => model.summary.clone(),
            None => survey.summary(problem.dimensions.outputs)?.into(),
        };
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
        let mut passes = None;
        if !is_tuned && setup.tuning.total_rate.is_some() {
            let trials = survey.trials(&problem, &learner.table, learner.descent(&chunk));
            let choice = survey.choose_rate(&trials, work).await?;
            setup.tuning.total_rate = Some(choice.total_rate);
            passes = choice.passes;
            temperature = trials.is_tempered.then_some(choice.temperature);
        }
        let schedule = match passes.zip(setup.tuning.total_rate) {
            Some((passes, total_rate)) => Schedule::of_total(total_rate, passes),
            None => survey.schedule(&setup, &problem, &learner.space),
        };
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
        if setup.tuning.total_rate.is_some() {
            learner.planned_rows = (f64::from(state.schedule.length) * problem.rows) as u64;
        }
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
        let terms = survey.design.filter(|design| design.is_whole).map(|design| design.terms);
        let setup = Arc::new(setup);
        let last = Snapshot::of(&setup, &learner, &state, learner.table.to_weights()?)?;
        let run = Self {
            setup,
            problem,
            learner,
            state,
            reading: None,
            terms,
            held: None,
            validation,
            last,
        };
        Ok((run, prepared))
    }
}

impl Plan {
    /// If this resumes a run that was backfitting, it becomes that run's plan. Gives the fingerprint of
    /// its rows and the passes that it made.
    fn repeat_backfitting(&mut self) -> Option<(u32, usize)> {
        let Model { training, recipe, .. } = self.initial.as_ref().filter(|_| self.resumes)?;
        let training = training.clone()?;
        let fingerprint = checkpoint::backfitted_rows(&training)?;
        let is_table = matches!(**recipe, Recipe::Columns(_));
        self.auto_features = if is_table { AutoFeatures::Tables } else { AutoFeatures::All };
        self.settings = training.settings.clone();
        self.initial = None;
        self.recipe = None;
        self.resumes = false;
        Some((fingerprint, training.history.len()))
    }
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

    pub(super) fn has_optimum(&self, targets: &Targets) -> bool {
        match targets.task {
            Task::Classes => {
                self.census.class_totals.iter().filter(|&&total| total > 0.0).count() > 1
            }
            _ => self.plan.settings.loss != Loss::Poisson || self.census.sum > 0.0,
        }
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
        match (&self.plan.initial, &self.design) {
            (Some(initial), _) => setup.load(initial, self.inserted, &mut table),
            (_, Some(design)) if settings.passes != Some(0) => {
                setup.load_weights(
                    &design.fitted.weights,
                    design.fitted.bias.iter().copied(),
                    0,
                    &mut table,
                );
            }
            _ if settings.conditioning => table.bias.clone_from(&problem.baseline.bias),
            _ => {}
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
        let threads = if is_brief || setup.is_backfitting { 1 } else { self.threads };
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
            summary: Arc::default(),
            is_backfitting: self.is_backfitting(),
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

    /// Lists the features of numbers, dates, crosses and common categories; of rows of numbers, all if
    /// they are few, and else those that most rows have.
    pub(super) fn summary(&self, outputs: usize) -> Result<Summary> {
        let rows = self.statistics.rows;
        // Ranges of features, and the least share of the rows that a listed one is in.
        let mut ranges =
            vec![(0..self.features, if self.features <= MOST_BLOCK_FEATURES { 0.0 } else { 0.5 })];
        if let Some(recipe) = self.recipe.as_ref().and_then(|recipe| recipe.columns()) {
            let least =
                |block: usize| match recipe.inputs.get(block).map(|input| input.encoding.kind()) {
                    Some(Kind::Text) => None,
                    Some(Kind::Categorical) => Some(MIN_LISTED_SHARE),
                    _ => Some(0.0),
                };
            let blocks = recipe.blocks().into_iter().enumerate();
            ranges =
                blocks.filter_map(|(block, features)| Some((features, least(block)?))).collect();
        }
        let mut summary = Summary::default();
        for (features, least) in ranges {
            for place in self.places(features) {
                let column = self.statistics.columns[place];
                let feature = self.used.as_ref().map_or(place, |used| used[place] as usize);
                let mean = column.sum / rows;
                let variance = (column.squares / rows - mean * mean).clamp(0.0, f32::MAX.into());
                if column.count < least * rows {
                    continue;
                }
                let moments = Moments {
                    feature: feature as u32,
                    mean: mean as f32,
                    variance: variance as f32,
                };
                memory::push(&mut summary.moments, moments)?;
                if let Some(design) = &self.design {
                    let error = |output: usize| {
                        design.errors[output * self.features + feature].min(f32::MAX)
                    };
                    (0..outputs)
                        .try_for_each(|output| memory::push(&mut summary.errors, error(output)))?;
                }
            }
        }
        Ok(summary)
    }
}
