//! What features with outliers could still gain.
//!
//! An outlier's curvature can vanish a short way on, so it must not vouch for its feature. But where
//! the feature's slope has had both signs close by, the outlier holds its weight at an optimum.

use serde::{Deserialize, Serialize};

use super::Problem;
use super::preconditioner::Preconditioner;
use crate::constants::WILD_MARGIN;
use crate::objective::Link;

/// For each weight of a wild feature, whether its slope has been negative, and positive.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct WildSlopes(Vec<[bool; 2]>);

/// The feature and the output of each such weight.
fn wild_weights(problem: &Problem) -> impl Iterator<Item = (usize, usize)> {
    let can_vanish = problem.criterion.loss.link() != Link::Identity;
    let wild = problem.features.wild.iter().filter(move |_| can_vanish);
    wild.flat_map(|&j| (0..problem.dimensions.outputs).map(move |output| (j as usize, output)))
}

impl WildSlopes {
    /// For the gradient at weights whose objective is nearly the best so far.
    pub fn note(&mut self, gradient: &[f32], problem: &Problem) {
        self.0.resize(wild_weights(problem).count(), [false; 2]);
        for ((j, output), seen) in wild_weights(problem).zip(&mut self.0) {
            seen[usize::from(gradient[j * problem.dimensions.lanes() + output] > 0.0)] = true;
        }
    }

    /// What those weights would gain with the curvature of their ordinary rows alone.
    pub fn hidden_gain(
        &self,
        gradient: &[f32],
        preconditioner: &Preconditioner,
        problem: &Problem,
    ) -> f64 {
        let (dimensions, curvature) = (problem.dimensions, &preconditioner.curvature);
        let (totals, mut gain) = (curvature.totals(dimensions), 0.0);
        for (number, (j, output)) in wild_weights(problem).enumerate() {
            let at = j * dimensions.lanes() + output;
            let is_free = preconditioner.moves(at)
                && preconditioner.only().is_none_or(|only| only[at] != 0.0);
            let ordinary = totals[output].sqrt() * f64::from(problem.features.spreads[j]);
            let is_held = self.0.get(number) == Some(&[true; 2])
                && f64::from(curvature.roots[at]) > WILD_MARGIN * ordinary;
            if is_free && !is_held {
                let slope =
                    gradient[at] - curvature.means[j] * gradient[dimensions.biases() + output];
                let own = ordinary * ordinary + problem.penalty.curvature(j);
                gain += 0.5 * f64::from(slope).powi(2) / (own + f64::MIN_POSITIVE);
            }
        }
        WILD_MARGIN * gain
    }
}
