//! Automatic hyperparameters: the loss's width, and either the L2 penalty or the total rate (the
//! learning rate summed over passes, which regularises by early stopping; see `trials`).
//!
//! | Data | By default | If the optimum is asked for |
//! | --- | --- | --- |
//! | Wide and sparse | Trials choose a total rate | Trials choose a ridge |
//! | Table, terms chosen on all rows | Each term has its ridge already | The same |
//! | Table, terms chosen on a sample | Trials choose a total rate | Each term keeps its ridge |
//! | Narrow | The evidence chooses a ridge | The same |

use std::sync::Arc;

use super::penalty::SHARED_RIDGE;
use super::plan::Source;
use super::survey::Survey;
use super::trials::{equivalent_ridge, rate_for_all_rows};
use super::{ridge, width};
use crate::error::Result;
use crate::features::statistics::PenaltyShape;
use crate::model::{Training, Tuning};
use crate::objective::{Baseline, Dimensions, Examples, Penalty, Targets};
use crate::solver::lbfgs::{FeatureTiers, Problem};
use crate::solver::symsgd::descent::Chunk;
use crate::solver::symsgd::space::{Conditioning, Space};
use crate::work::Work;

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
            tuning.loss_scale = width::first_scale(&self.plan.settings, &self.label_counts, batch);
        }
        tuning
    }

    pub(super) fn space(&self, penalty: &Penalty, conditioning: Conditioning) -> Result<Space> {
        Space::new(&self.statistics, penalty, conditioning, !self.plan.is_batch())
    }

    /// The default hyperparameters, before any search. `total_rate: Some(0.0)` means that the run
    /// stops early, at a rate yet to be chosen.
    pub(super) fn first_tuning(&self, targets: &Targets, first: &Examples) -> Tuning {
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
            None => width::first_scale(settings, &self.label_counts, first),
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

    fn conditioning(&self, tuning: &Tuning) -> Conditioning {
        match tuning.total_rate {
            _ if !self.plan.settings.conditioning => Conditioning::None,
            Some(_) if tuning.shape.is_some() => Conditioning::Prior,
            _ => Conditioning::Curvature,
        }
    }

    /// Builds the problem and the conditioning for `tuning` as it stands, with no search.
    pub(super) async fn draft(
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
