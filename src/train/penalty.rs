//! Turns a run's hyperparameters into the penalty on each feature.

use std::ops::Range;
use std::sync::Arc;

use super::design::ChosenTerms;
use super::survey::Survey;
use crate::error::Result;
use crate::features::Recipe;
use crate::features::statistics::{FeatureSpread, PenaltyShape};
use crate::model::Tuning;
use crate::objective::{Penalty, Task};

/// Among a table's ridges, marks a wide column: those share the ridge that is chosen by trials.
pub const SHARED_RIDGE: f32 = 0.0;

/// Scales the root of a vector's penalty beside words. Every row informs each of its weights, while a
/// rare word's weight mostly learns one row by heart.
const VECTOR_ROOT: f32 = 0.6;

impl Survey {
    pub(super) fn penalty(&self, tuning: &Tuning) -> Result<Penalty> {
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
        let l2 = match shape {
            PenaltyShape::Terms => 1.0 / self.statistics.rows,
            _ => tuning.relative_l2 * self.loss_units(tuning) * self.statistics.usual_l2(&roots),
        };
        // A ridge that stands in for early stopping is for the wide columns alone.
        let keeps_ridges =
            shape == PenaltyShape::Terms || (tuning.total_rate.is_some() && l2 > 0.0);
        if keeps_ridges && !tuning.term_ridges.is_empty() {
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

    /// A regression's loss may have the units of its labels, and the penalty must have the same.
    fn loss_units(&self, tuning: &Tuning) -> f64 {
        let settings = &self.plan.settings;
        match settings.loss.is_regression() {
            true => settings.criterion(Task::Regression, tuning.loss_scale).typical_curvature(),
            false => 1.0,
        }
    }

    /// One ridge per column or cross, for SGD and L-BFGS: dispersion / prior variance. The prior
    /// variance is the mean squared contribution of the block's features, plus a floor of (2
    /// standard errors)².
    pub(super) fn term_ridges(&self, design: &ChosenTerms) -> Vec<f32> {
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
}
