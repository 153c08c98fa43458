//! Sets up training for any source: from the survey to a learner with its initial weights.

use super::plan::Source;
use super::setup::Setup;
use super::survey::Survey;
use super::tuning::Tuned;
use super::warnings;
use crate::constants::{BASIS_WORK, MAX_BLOCK_FEATURES, OPENING_PASSES};
use crate::data::Kind;
use crate::ensure;
use crate::error::Result;
use crate::features::Monotone;
use crate::features::statistics::FeatureSpread;
use crate::memory;
use crate::model::profile::Profile;
use crate::model::{Moments, Summary, Tuning};
use crate::objective::{Examples, Targets};
use crate::solver::lbfgs::Problem;
use crate::solver::symsgd::constraint::Constraint;
use crate::solver::symsgd::descent::{Chunk, WeightTable};
use crate::solver::symsgd::learner::Learner;
use crate::solver::symsgd::space::Space;
use crate::work::Work;

/// A category in a smaller fraction of the rows is left out of the model's summary.
const MIN_LISTED_SHARE: f64 = 1.0 / 1024.0;

/// Everything needed to train and to export the result.
pub struct Trainer {
    pub setup: Setup,
    pub problem: Problem,
    pub learner: Learner,
}

impl Trainer {
    /// Tunes on the `first` chunk, and returns that chunk prepared for the learner.
    pub async fn new(
        survey: &Survey,
        targets: Targets,
        first: Examples,
        work: &Work,
    ) -> Result<(Self, Chunk)> {
        let Tuned { mut tuning, problem, space, chunk } =
            survey.tune(&targets, first, work).await?;
        tuning.l2 = problem.penalty.l2;
        let setup = survey.setup(targets, tuning, &problem, &space)?;
        let learner = survey.learner(&setup, &problem, space)?;
        Ok((Self { setup, problem, learner }, chunk))
    }
}

impl Survey {
    /// A learner with its initial weights: a warm start's, the fitted terms', or zeros.
    pub(super) fn learner(
        &self,
        setup: &Setup,
        problem: &Problem,
        space: Space,
    ) -> Result<Learner> {
        let settings = &self.plan.settings;
        let mut table = WeightTable::zeros(&space, problem.dimensions.outputs, self.dense)?;
        match (&self.plan.initial, &self.design) {
            (Some(initial), _) => setup.load(initial, self.inserted, &mut table),
            (_, Some(design)) if settings.passes != Some(0) => {
                setup.load_weights(
                    &design.fitted.weights,
                    design
                        .fitted
                        .bias
                        .iter()
                        .map(|bias| bias + (design.offset - setup.targets.offset)),
                    0,
                    &mut table,
                );
            }
            _ if settings.conditioning => table.bias.clone_from(&problem.baseline.bias),
            _ => {}
        }
        // On resuming, the plan has the thread count that was chosen, and the record has the
        // user's.
        let given = self.plan.resumed().map_or(settings, |training| &training.settings);
        // A short SGD phase does not repay the combiner's basis. L-BFGS uses all threads anyway.
        let is_brief = setup.ends_exactly()
            && given.threads.is_none()
            && settings.update_frequency.is_none()
            && f64::from(OPENING_PASSES) * problem.sweep_work() < BASIS_WORK;
        let threads = if is_brief || setup.is_backfitting { 1 } else { self.threads };
        let mut learner =
            Learner::new(settings, problem.criterion, &problem.penalty, space, table, threads)?;
        if !settings.monotone.is_empty() {
            ensure!(
                learner.table.outputs() == 1,
                InvalidOption,
                "monotone needs a regression or two classes, which have one score"
            );
            ensure!(!setup.is_sharded, Unsupported, "monotone is not available on a cluster");
            let mut constraint =
                Constraint::new(Monotone::new(&setup.recipe, self.features, &settings.monotone)?)?;
            if !self.plan.resumes && !self.plan.is_batch() {
                let mass = |j: usize| {
                    let spread =
                        FeatureSpread::of(self.statistics.columns[j], self.statistics.rows, true);
                    if spread.square > 0.0 { spread.count * spread.square } else { 1e-3 }
                };
                constraint.start(&mut learner.table, &learner.space, mass);
            }
            learner.constraint = Some(constraint);
        }
        Ok(learner)
    }

    fn setup(
        &self,
        targets: Targets,
        tuning: Tuning,
        problem: &Problem,
        space: &Space,
    ) -> Result<Setup> {
        let mut hasher = crc32fast::Hasher::new();
        let label_counts = &self.label_counts;
        hasher.update(bytemuck::cast_slice(&[
            label_counts.rows,
            label_counts.total,
            label_counts.sum,
            self.statistics.checksum(),
        ]));
        hasher.update(bytemuck::cast_slice(&label_counts.class_totals));
        let recipe = self.recipe.clone().expect("a survey that has seen rows has a recipe");
        let feature_of =
            |&place: &u32| self.used.as_ref().map_or(place, |used| used[place as usize]) as usize;
        let outliers: Vec<usize> = self.statistics.outliers.iter().map(feature_of).collect();
        let is_sharded = matches!(self.plan.source, Source::Shards { .. });
        // The solver's saved biases are relative to the offset, which depends on the shards.
        let offset = if is_sharded { (targets.offset as f32).to_bits() } else { 0 };
        let baseline = &problem.baseline;
        let summary = match &self.plan.initial {
            Some(model) if self.plan.resumes || self.plan.is_batch() => model.summary.clone(),
            _ => self.summary(problem.dimensions.outputs)?.into(),
        };
        let like = self.plan.initial.as_ref().filter(|model| model.loss == self.plan.settings.loss);
        Ok(Setup {
            is_sharded,
            settings: self.plan.settings.clone(),
            tuning,
            features: self.features,
            used: self.used.as_deref().map(memory::copied).transpose()?,
            shifted: space.shifted.clone(),
            profile: Profile::of(&self.statistics)?,
            fingerprint: (hasher.finalize() ^ offset) << 1,
            // A warm start may begin anywhere, and a bad start is not divergence.
            worst_sane_loss: match self.plan.initial.is_some() && !self.plan.resumes {
                true => f64::MAX,
                false => 1.0 + baseline.loss + baseline.bias[0].powi(2),
            },
            is_modified: self.plan.is_modified,
            has_optimum: self.has_optimum(&targets),
            summary,
            is_backfitting: self.is_backfitting(),
            baseline: baseline.bias.clone(),
            threshold: like.and_then(|model| model.threshold),
            caution: like
                .map(|model| model.caution.moved(|feature| feature + self.inserted))
                .unwrap_or_default(),
            warnings: match self.plan.resumed() {
                Some(training) => training.warnings.clone(),
                None => self
                    .warnings
                    .iter()
                    .cloned()
                    .chain(warnings::outliers(&outliers, &recipe))
                    .chain(warnings::numbers_as_classes(&targets, &self.plan))
                    .collect(),
            },
            targets,
            recipe,
        })
    }

    /// Feature moments for explanations. For a table: numbers, dates, crosses and common
    /// categories. For numeric rows: all features if they are few, else the ones in at least half
    /// of the rows.
    #[inline(never)]
    fn summary(&self, outputs: usize) -> Result<Summary> {
        let rows = self.statistics.rows;
        // Feature ranges, each with the fraction of the rows that a feature needs to be listed.
        let mut ranges =
            vec![(0..self.features, if self.features <= MAX_BLOCK_FEATURES { 0.0 } else { 0.5 })];
        if let Some(recipe) = self.recipe.as_ref().and_then(|recipe| recipe.columns()) {
            let least =
                |block: usize| match recipe.inputs.get(block).map(|input| input.encoding.kind()) {
                    Some(Kind::Text) => None,
                    Some(Kind::Categorical | Kind::List) => Some(MIN_LISTED_SHARE),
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
