//! How far the objective is above its optimum.

use serde::{Deserialize, Serialize};

use super::Problem;
use super::preconditioner::Preconditioner;
use crate::constants::{DEFAULT_GAP, GAP_MARGIN, MIN_TRUST, OUTLIER_MARGIN};
use crate::objective::Link;
use crate::objective::kernel::precise_dot;
use crate::work::Work;

/// The most steps in each of the two windows that give the rate of convergence.
const WINDOW: usize = 10;

/// What is left if the `decreases` so far, and the `predicted` next one, go on falling as they have.
fn remainder(decreases: &[f64], predicted: f64) -> f64 {
    let width = decreases.len().div_ceil(2).min(WINDOW);
    let (earlier, recent) = decreases[decreases.len() + 1 - 2 * width..].split_at(width);
    let earlier = earlier.iter().sum::<f64>();
    let recent = recent.iter().sum::<f64>() + predicted;
    let ratio = (recent / earlier).min(0.9);
    predicted + recent * ratio / (1.0 - ratio)
}

/// An estimate, from the decrease that the next step is `predicted` to give and from those before.
/// With L2 on every weight, strong convexity also gives a bound, which is used where it is lower.
pub fn excess(
    gradient: &[f32],
    decreases: &[f64],
    slopes: &OutlierSlopes,
    [predicted, objective]: [f64; 2],
    preconditioner: &Preconditioner,
    problem: &Problem,
    work: &Work,
) -> f64 {
    let dimensions = problem.dimensions;
    let curvature = &preconditioner.curvature;
    let lanes = dimensions.lanes();
    let totals = curvature.totals(dimensions);
    let biases = &gradient[dimensions.biases()..];
    let mut estimate = f64::INFINITY;
    if !decreases.is_empty() {
        estimate = GAP_MARGIN * remainder(decreases, predicted);
    }
    // One step into a corner can make the history take all directions for steep.
    if estimate < DEFAULT_GAP * objective {
        estimate = estimate.max(MIN_TRUST * 0.5 * preconditioner.norm(gradient, work));
    }
    estimate += slopes.hidden_gain(gradient, preconditioner, problem);
    let own: f64 = biases.iter().zip(&totals).map(|(&g, total)| f64::from(g).powi(2) / total).sum();
    // The bound costs a reading of the gradient, and is of no use far from the optimum.
    if predicted > 10.0 * DEFAULT_GAP * objective || problem.penalty.l2 == 0.0 {
        return estimate;
    }
    let bound = dimensions.sum(dimensions.biases(), work, &|places, scaled| {
        let own = &gradient[places.clone()];
        let roots = &problem.penalty.roots[..];
        for (at, j) in (places.start / lanes..places.end / lanes).enumerate() {
            if preconditioner.moves(j * lanes) {
                let scale = roots.get(j).map_or(1.0, |root| 1.0 / root);
                let mean = curvature.means[j];
                for (place, bias) in (at * lanes..).zip(biases) {
                    scaled[place] = (own[place] - mean * bias) * scale;
                }
            }
        }
        if let Some(only) = preconditioner.only() {
            scaled.iter_mut().zip(&only[places]).for_each(|(scaled, sign)| *scaled *= sign);
        }
        precise_dot(scaled, scaled)
    });
    estimate.min(own + 0.5 * bound / problem.penalty.l2)
}

// What features with outliers could still gain.
//
// An outlier's curvature can vanish a short way on, so it must not vouch for its feature. But where
// the feature's slope has had both signs close by, the outlier holds its weight at an optimum.

/// For each weight of a wild feature, whether its slope has been negative, and positive.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OutlierSlopes(Vec<[bool; 2]>);

/// The feature and the output of each such weight.
fn outlier_weights(problem: &Problem) -> impl Iterator<Item = (usize, usize)> {
    let can_vanish = problem.criterion.loss.link() != Link::Identity;
    let outliers = problem.features.outliers.iter().filter(move |_| can_vanish);
    outliers.flat_map(|&j| (0..problem.dimensions.outputs).map(move |output| (j as usize, output)))
}

impl OutlierSlopes {
    /// For the gradient at weights whose objective is nearly the best so far.
    pub fn note(&mut self, gradient: &[f32], problem: &Problem) {
        self.0.resize(outlier_weights(problem).count(), [false; 2]);
        for ((j, output), seen) in outlier_weights(problem).zip(&mut self.0) {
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
        let dimensions = problem.dimensions;
        let curvature = &preconditioner.curvature;
        let totals = curvature.totals(dimensions);
        let mut gain = 0.0;
        for (number, (j, output)) in outlier_weights(problem).enumerate() {
            let at = j * dimensions.lanes() + output;
            let is_free = preconditioner.moves(at)
                && preconditioner.only().is_none_or(|only| only[at] != 0.0);
            let ordinary = totals[output].sqrt() * f64::from(problem.features.spreads[j]);
            let is_held = self.0.get(number) == Some(&[true; 2])
                && f64::from(curvature.roots[at]) > OUTLIER_MARGIN * ordinary;
            if is_free && !is_held {
                let slope =
                    gradient[at] - curvature.means[j] * gradient[dimensions.biases() + output];
                let own = ordinary * ordinary + problem.penalty.curvature(j);
                gain += 0.5 * f64::from(slope).powi(2) / (own + f64::MIN_POSITIVE);
            }
        }
        OUTLIER_MARGIN * gain
    }
}
