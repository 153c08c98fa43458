//! Online learning: `partialFit`, and the later chunks of a source that can be read only once.
//! Both continue from a model alone, so saving and loading between batches changes nothing.

use std::sync::Arc;

use super::plan::{Plan, Source};
use super::subset::Subset;
use super::survey::Survey;
use super::trainer::Trainer;
use super::warnings;
use crate::constants::{MIN_PARALLEL_ROWS, RATE_ROWS, SHORT_RUN, WARM_UP_ROWS};
use crate::data::Dataset;
use crate::error::Result;
use crate::model::profile::Centred;
use crate::model::{Histogram, Model, Patch, Settings, Training};
use crate::objective::Targets;
use crate::solver::symsgd::schedule::{AutoRate, Rates};
use crate::work::Work;
use crate::{memory, warning};

/// A regression's step has no bound, and in a batch this small no other rows undo a bad one. So a row
/// whose squared norm is over `MAX_LEVERAGE` times the mean counts less.
const SMALL_BATCH: usize = 200;
const MAX_LEVERAGE: f64 = 6.0;

/// The weights that a batch may change.
pub enum Reach {
    All,
    /// Only the weights of the batch's features, if they are few. Carries the model's histogram if
    /// an earlier batch cached one.
    Fewest(Option<Arc<Histogram>>),
}

/// The result of learning one batch.
pub struct Update {
    /// With a `patch`, the model has no weights and its profile keeps the old scales.
    pub model: Model,
    pub patch: Option<Patch>,
    /// The sum of the rows' weighted losses, each measured before the row's update.
    pub loss: f64,
    pub rows_by_worker: Vec<u64>,
}

/// One pass over `batch`, at a learning rate that decays with the total rows seen. `first_row` is
/// the batch's position in its source, for error messages.
pub async fn partial_fit(
    model: &Model,
    batch: &Dataset,
    first_row: u64,
    reach: Reach,
    work: &Work,
) -> Result<Update> {
    let past = model
        .training
        .clone()
        .unwrap_or_else(|| Training::blank(model.loss, model.classes.len()).into());
    let threads = if batch.rows() < MIN_PARALLEL_ROWS { 1 } else { past.tuning.threads };
    let settings = Settings { threads: Some(threads), ..past.settings.clone() };
    let mut survey = Survey::new(Plan {
        settings: settings.clone(),
        initial: Some(model.clone()),
        source: Source::Batch { past: past.clone() },
        ..Plan::default()
    });
    survey.labels = past.tuning.labels;
    let batch = &survey.muted(batch.labelled(model.wanted())?)?;
    model.recipe.check_keys(batch.features())?;
    let label_counts = survey.count(batch)?;
    let mut x = survey.encode(batch, work).await?;
    survey.make_room(&x, false)?;
    let mut subset = None;
    if let Reach::Fewest(histogram) = reach
        && survey.features == model.features
        && Subset::suits(&x, model)
    {
        let (own, used) = Subset::of(&mut x, model, &past.profile, histogram)?;
        subset = Some(own);
        survey.used = Some(used);
    }
    survey.dense = x.is_dense();
    survey.measure(&x, work).await?;

    let seen = past.rows_seen();
    let rows = batch.rows() as f64;
    let mut targets = Targets {
        task: model.task,
        offset: survey.offset(),
        classes: model.classes.clone(),
        class_weights: past.class_weights.clone(),
        mean_weight: 1.0,
    };
    let total_weight = targets.total_weight(&label_counts);
    targets.mean_weight = (past.mean_weight * seen + total_weight) / (seen + rows);
    let examples = targets.examples(x, batch, first_row)?;
    if total_weight == 0.0 {
        let mut model = model.clone();
        if survey.warnings.iter().any(|warning| warning.rows.is_some()) {
            let training = Arc::make_mut(model.training.get_or_insert(past));
            training.tuning.labels = survey.labels;
            warning::add_new(&mut training.warnings, &survey.warnings);
        }
        return Ok(Update { model, patch: None, loss: 0.0, rows_by_worker: Vec::new() });
    }

    let mut profile = subset.as_ref().map_or(&past.profile, |subset| &subset.profile).clone();
    let places = survey.statistics.columns.len();
    if profile.scales.len() < places {
        memory::widen(memory::unshared(&mut profile.scales)?, [0, 0], survey.inserted, places)?;
    }
    profile
        .centred
        .iter_mut()
        .for_each(|Centred { feature, .. }| *feature += survey.inserted as u32);
    survey.statistics = profile.with(std::mem::take(&mut survey.statistics))?;
    if let Some(subset) = &mut subset {
        survey.statistics.copies = std::mem::take(&mut subset.copies);
    }

    let (trainer, mut chunk) = Trainer::new(&survey, targets, examples, work).await?;
    let Trainer { mut setup, problem, mut learner } = trainer;
    if settings.loss.is_regression() && settings.conditioning && batch.rows() < SMALL_BATCH {
        chunk.bound_leverage((MAX_LEVERAGE * learner.space.mean_norm) as f32);
    }
    let all_rows = past.rows_with(rows);
    let curvature = problem.criterion.typical_curvature();
    let pace = AutoRate { settings: &settings, space: &learner.space, curvature, rows: all_rows };
    let peak = match settings.learning_rate {
        Some(given) => given / (1.0 + seen / RATE_ROWS).sqrt(),
        // The automatic rate already falls with the row count; repeated passes lower it further. It
        // assumes a decay to zero, so a batch too small to complete one gets a fraction of it.
        None => {
            let share = (0.25 + 0.75 * rows / all_rows) / (1.0 + seen / all_rows).sqrt();
            let rate =
                setup.tuning.total_rate.map_or_else(|| pace.rate(SHORT_RUN), |total| 2.0 * total);
            // Warm-up: large steps on the first few rows cause errors that later rows never undo.
            share * rate.min(all_rows / WARM_UP_ROWS / pace.curvature.max(1.0))
        }
    };

    if let Some(subset) = &subset {
        subset.catch_up(
            &mut learner.table,
            &learner.space,
            &problem.penalty,
            peak,
            rows,
            past.tuning.lazy_rows,
        );
        setup.tuning.lazy_rows += rows;
        // Export the subset's weights as they are, without mapping them back to features.
        setup.features = places;
        setup.used = None;
    }
    learner.counts = past.counts;
    let prepared = learner.prepare_chunk(chunk, work).await?;
    // Decay the rate within a batch that is a large share of all rows seen.
    let end = peak * (1.0 - rows / all_rows);
    let loss =
        learner.learn(&prepared, past.counts.rows, Rates::even(peak, end, rows), work).await?;

    let mut updated = setup.export(&learner.table.to_weights()?, None)?;
    let mut profile = setup.profile_for(&updated)?;
    let patch = subset.map(|subset| subset.patch(model, &mut updated, &mut profile)).transpose()?;
    let mut warnings = past.warnings.clone();
    let is_replaced =
        |code: &str| setup.warnings.iter().any(|new| new.code == code && new.rows.is_none());
    warnings.retain(|old| old.code != warnings::NOT_CONVERGED && !is_replaced(&old.code));
    warning::add_new(&mut warnings, &setup.warnings);
    let training = Training {
        tuning: setup.tuning.clone(),
        mean_weight: setup.targets.mean_weight,
        counts: learner.counts,
        profile,
        gap: None,
        converged: false,
        warnings,
        checkpoint: None,
        ..Arc::unwrap_or_clone(past)
    };
    let summary = match survey.inserted {
        0 => model.summary.clone(),
        inserted => model.summary.moved(|feature| feature + inserted, true)?.into(),
    };
    let model = Model { summary, training: Some(training.into()), ..updated };
    Ok(Update { model, patch, loss, rows_by_worker: learner.rows_by_worker })
}
