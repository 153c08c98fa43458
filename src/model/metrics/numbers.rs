//! The metrics of a regression.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::data::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::objective::regression_targets;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Regression {
    pub rows: usize,
    pub rmse: f64,
    pub mae: f64,
    pub r2: f64,
    /// Metrics specific to the loss.
    #[serde(flatten)]
    pub own: BTreeMap<&'static str, f64>,
}

/// Weighted sums over the rows.
#[derive(Default)]
pub struct NumberSums {
    /// The targets' total weight, mean and sum of squared deviations, by Welford's update.
    weight: f64,
    mean: f64,
    spread: f64,
    squared: f64,
    absolute: f64,
    own: BTreeMap<&'static str, f64>,
}

impl NumberSums {
    pub fn add(
        &mut self,
        model: &Model,
        data: &Dataset,
        scores: &[f32],
        first_row: usize,
    ) -> Result<()> {
        let function = model.loss.function();
        let parameter = function.parameter(model.loss_option);
        for (row, (&target, &score)) in regression_targets(data.labels()?)
            .map_err(|error| data.label_word().unwrap_or(error))?
            .iter()
            .zip(scores)
            .enumerate()
        {
            let weight = data.weight(row);
            let error = target - model.number(score)?;
            model.loss.check_label(first_row + row, target)?;
            if weight == 0.0 {
                continue;
            }
            self.weight += weight;
            let away = target - self.mean;
            self.mean += away * (weight / self.weight);
            self.spread += weight * away * (target - self.mean);
            self.squared += weight * error * error;
            self.absolute += weight * error.abs();
            for metric in function.metrics() {
                *self.own.entry(metric.name).or_default() +=
                    weight * (metric.of)(target, score.into(), parameter);
            }
        }
        Ok(())
    }

    pub fn finish(self, rows: usize, weight: f64) -> Regression {
        let Self { spread, squared, own, .. } = self;
        Regression {
            rows,
            rmse: (squared / weight).sqrt(),
            mae: self.absolute / weight,
            r2: if spread > 0.0 { 1.0 - squared / spread } else { f64::from(squared == 0.0) },
            own: own.into_iter().map(|(name, sum)| (name, sum / weight)).collect(),
        }
    }
}
