//! Projected SGD: the weights are moved back to the monotone constraints many times a pass.

use super::descent::WeightTable;
use super::space::Space;
use crate::error::Result;
use crate::features::Monotone;
use crate::memory;

/// A pass has at least this many projections, so that the free weights can adapt to the others.
pub const PROJECTIONS: usize = 64;
/// Sweeps over the constraints: within a pass, at its end, and before the first.
const SWEEPS: usize = 2;
const LAST_SWEEPS: usize = 50;
const FIRST_SWEEPS: usize = 400;

pub struct Constraint {
    monotone: Monotone,
    /// The constrained features, ascending, and a scratch weight for every feature up to the last.
    features: Vec<usize>,
    weights: Vec<f32>,
}

impl Constraint {
    pub fn new(monotone: Monotone) -> Result<Self> {
        let mut features: Vec<usize> = monotone.features().collect();
        features.sort_unstable();
        features.dedup();
        let weights = memory::zeroed(features.last().map_or(0, |last| last + 1))?;
        Ok(Self { monotone, features, weights })
    }

    /// Changes the constrained weights. The bias makes up for their features' means.
    fn change(
        &mut self,
        table: &mut WeightTable,
        space: &Space,
        change: impl FnOnce(&Monotone, &mut [f32]),
    ) {
        self.features.iter().for_each(|&j| self.weights[j] = table.weights(j)[0]);
        change(&self.monotone, &mut self.weights);
        for &(j, mean) in space
            .centred
            .iter()
            .filter(|&&(j, _)| self.features.binary_search(&(j as usize)).is_ok())
        {
            table.bias[0] -= f64::from(self.weights[j as usize] - table.weights(j as usize)[0])
                * f64::from(mean);
        }
        self.features.iter().for_each(|&j| table.weights_mut(j)[0] = self.weights[j]);
    }

    /// Projects the initial weights. `mass` is a feature's sum of squares, so the scores change least.
    pub fn start(&mut self, table: &mut WeightTable, space: &Space, mass: impl Fn(usize) -> f64) {
        self.change(table, space, |monotone, weights| {
            monotone.approach(weights, |j| 1.0 / mass(j), FIRST_SWEEPS);
            monotone.enforce(weights);
        });
    }

    /// Projects in SGD's own metric, so that its fixed point is the constrained optimum. With
    /// `is_last`, the constraints then hold exactly.
    pub fn project(&mut self, table: &mut WeightTable, space: &Space, is_last: bool) {
        // A feature that no row has takes no step, and is free to give way.
        let softest =
            self.features.iter().map(|&j| space.steps[j]).fold(f32::MIN_POSITIVE, f32::max);
        let softness =
            |j: usize| f64::from(if space.steps[j] > 0.0 { space.steps[j] } else { softest });
        self.change(table, space, |monotone, weights| {
            monotone.approach(weights, softness, if is_last { LAST_SWEEPS } else { SWEEPS });
            if is_last {
                monotone.enforce(weights);
            }
        });
    }
}
