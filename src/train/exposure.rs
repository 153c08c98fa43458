//! Exposure, as an offset under a log link: the expected label is the exposure times eˢ.
//!
//! For these losses that is the same as learning the rate, label / exposure, with the row's weight
//! multiplied by a power of its exposure. So the solvers need not know of it.

use super::plan::Plan;
use crate::data::{Dataset, Labels};
use crate::error::Result;
use crate::objective::{Link, Loss, regression_targets};
use crate::{ensure, memory};

/// The loss for labels that come with an exposure: counts, amounts, or amounts with zeros.
pub fn loss_for(labels: &[f64]) -> Loss {
    match labels {
        _ if labels.iter().all(|label| label.fract() == 0.0) => Loss::Poisson,
        _ if labels.iter().all(|&label| label > 0.0) => Loss::Gamma,
        _ => Loss::Tweedie,
    }
}

impl Plan {
    /// The rows with rates as their labels, if they have an exposure.
    pub(super) fn per_exposure(&self, data: Dataset) -> Result<Dataset> {
        let Some(table) = data.features().table() else { return Ok(data) };
        let recipe = self.initial.as_ref().map(|model| &model.recipe).or(self.recipe.as_ref());
        let exposures = match recipe.and_then(|recipe| recipe.columns()) {
            Some(recipe) => recipe.exposures(table)?,
            None => table.exposure_column().map(|at| table.exposures(at)).transpose()?,
        };
        let Some(exposures) = exposures else {
            ensure!(
                table.exposure_column().is_none() || table.rows() == 0,
                InvalidOption,
                "the rows have an exposure, and the model or recipe has none"
            );
            return Ok(data);
        };
        let loss = self.settings.loss;
        ensure!(
            loss.link() == Link::Log,
            InvalidOption,
            "exposure needs the loss 'poisson', 'gamma' or 'tweedie', not '{}'",
            loss.name()
        );
        self.check_labels(&data)?;
        let power = loss.function().exposure_power(self.settings.loss_option());
        let labels = regression_targets(data.labels()?)?;
        let rates = memory::collected(
            labels.iter().zip(&exposures).map(|(label, exposure)| label / exposure),
        )?;
        let weights = exposures
            .iter()
            .enumerate()
            .map(|(row, &exposure)| (data.weight(row) * libm::pow(exposure, power)) as f32);
        data.with_labels(Labels::numbers(rates)?)?.with_weights(memory::collected(weights)?)
    }
}
