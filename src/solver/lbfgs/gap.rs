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

/// The total decrease still to come, if `decreases` and the `predicted` next one continue as a
/// geometric series.
fn remainder(decreases: &[f64], predicted: f64) -> f64 {
    let width = decreases.len().div_ceil(2).min(WINDOW);
    let (earlier, recent) = decreases[decreases.len() + 1 - 2 * width..].split_at(width);
    let earlier = earlier.iter().sum::<f64>();
    let recent = recent.iter().sum::<f64>() + predicted;
    let ratio = (recent / earlier).min(0.9);
    predicted + recent * ratio / (1.0 - ratio)
}

/// Estimates objective − optimum from the past `decreases` and the `predicted` next one. With L2 on
/// every weight, strong convexity also gives an upper bound, which is used if it is lower.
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
    // One step into a kink of the loss can make L-BFGS overestimate all curvatures, so check a
    // small estimate against the preconditioner alone.
    if estimate < DEFAULT_GAP * objective {
        estimate = estimate.max(MIN_TRUST * 0.5 * preconditioner.norm(gradient, work));
    }
    estimate += slopes.hidden_gain(gradient, preconditioner, problem);
    let own: f64 = biases.iter().zip(&totals).map(|(&g, total)| f64::from(g).powi(2) / total).sum();
    // The bound costs a pass over the gradient, and is too loose far from the optimum.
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

// The decrease still possible in features with outliers.
//
// An outlier's curvature can vanish after a short step, so it is no evidence of convergence. But if
// the gradient has had both signs nearby, the outlier does pin the weight at an optimum.

/// For each weight of a feature with outliers: whether its gradient has been negative, and positive.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OutlierSlopes(Vec<[bool; 2]>);

/// The (feature, output) of each weight whose curvature from outliers could vanish.
fn outlier_weights(problem: &Problem) -> impl Iterator<Item = (usize, usize)> {
    let can_vanish = problem.criterion.loss.link() != Link::Identity;
    let outliers = problem.features.outliers.iter().filter(move |_| can_vanish);
    outliers.flat_map(|&j| (0..problem.dimensions.outputs).map(move |output| (j as usize, output)))
}

impl OutlierSlopes {
    /// Records the signs of a gradient taken where the objective is nearly the best so far.
    pub fn note(&mut self, gradient: &[f32], problem: &Problem) {
        self.0.resize(outlier_weights(problem).count(), [false; 2]);
        for ((j, output), seen) in outlier_weights(problem).zip(&mut self.0) {
            seen[usize::from(gradient[j * problem.dimensions.lanes() + output] > 0.0)] = true;
        }
    }

    /// The decrease that Newton steps in these weights predict from the ordinary rows' curvature
    /// alone, times `OUTLIER_MARGIN`.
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
