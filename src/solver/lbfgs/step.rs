//! From one sweep to the next: the line search, the next direction, and L1's orthant.

use serde::{Deserialize, Serialize};

use super::history::{History, SecantPair};
use super::preconditioner::{Preconditioner, weighted_sums};
use super::{Iterate, Lbfgs, Problem, gap};
use crate::constants::{MAX_LINE_TRIALS, ROUNDING, SUFFICIENT_DECREASE};
use crate::error::Result;
use crate::objective::kernel::{add_dense, precise_dot};
use crate::objective::{Dimensions, Evaluation, Weights};
use crate::work::Work;
use crate::{ensure, memory, simd};

impl Lbfgs {
    /// Returns whether the trial was accepted as the iterate. If not, a new trial has been chosen.
    pub(super) async fn judge(
        &mut self,
        found: Evaluation,
        problem: &Problem,
        work: &Work,
    ) -> Result<bool> {
        let Evaluation { loss, counted, penalty, gradient, .. } = found;
        let next = Iterate { weights: self.trial.clone(), gradient, loss, counted, penalty };
        let Some(last) = self.iterate.clone() else { return self.start_at(next, problem) };
        let dimensions = problem.dimensions;
        let is_smooth = problem.penalty.l1 == 0.0;
        let (step, _) = dimensions.combined(&next.weights, (-1.0, &last.weights), &[], work)?;
        let (change, curvature) =
            dimensions.combined(&next.gradient, (-1.0, &last.gradient), &step, work)?;
        let pair = SecantPair { step: step.into(), change: change.into(), curvature };
        let trial = LineTrial {
            objective: last.objective(),
            rise: next.objective() - last.objective(),
            slopes: [self.slope, self.slope + pair.curvature],
        };
        if trial.rise < -ROUNDING * trial.objective {
            self.outlier_slopes = Default::default();
        }
        if trial.rise < ROUNDING * trial.objective {
            self.outlier_slopes.note(&next.gradient, problem);
        }
        let is_first = self.line.trials == 0;
        let is_taken = self.line.accepts(trial, is_smooth);
        if is_first {
            self.damping =
                if is_taken { 0.25 * self.damping } else { (8.0 * self.damping).clamp(1e-3, 1.0) };
        }
        if is_taken {
            self.history.push(pair, problem.max_pairs());
            self.decreases.push(-trial.trusted_rise());
            self.iterate = Some(next);
            self.failures = 0;
            self.has_retried = false;
        } else if is_first && !self.has_retried && trial.is_parabolic() {
            // A new direction that uses the trial's curvature does better than backtracking.
            self.history.push(pair, problem.max_pairs());
            self.has_retried = true;
            self.choose_direction(problem, work).await?;
        } else if self.line.trials >= MAX_LINE_TRIALS || !self.choose_trial(problem, work)? {
            self.give_up_direction();
            self.choose_direction(problem, work).await?;
        }
        Ok(is_taken)
    }

    /// Accepts the first iterate, or restarts from the baseline if the initial weights are much
    /// worse than it, as an outlier can make them.
    fn start_at(&mut self, first: Iterate, problem: &Problem) -> Result<bool> {
        let is_finite = first.objective().is_finite() && simd::all_finite(&first.gradient);
        if is_finite && (self.sweeps > 1 || first.objective() <= 2.0 * problem.baseline.loss) {
            self.iterate = Some(first);
            return Ok(true);
        }
        ensure!(
            self.sweeps == 1,
            Diverged,
            "training diverged: the values are too large for float32, so scale the features or the targets"
        );
        let start = self.weights(problem);
        // Keep a warm start's weights for features absent from these rows: they add no loss.
        let keep = |j: usize, weights: &mut [f32]| {
            if !problem.features.occurs[j] {
                weights.copy_from_slice(start.of(j));
            }
        };
        self.trial =
            Weights::new(problem.dimensions.features, &problem.baseline.bias, keep)?.values;
        Ok(false)
    }

    fn give_up_direction(&mut self) {
        self.history = History::default();
        self.fresh_for = 0;
        self.failures += 1;
    }

    /// Also updates `excess`, since the direction predicts the next decrease.
    pub(super) async fn choose_direction(&mut self, problem: &Problem, work: &Work) -> Result<()> {
        let (Some(iterate), Some(curvature)) = (self.iterate.clone(), self.curvature.clone())
        else {
            return Ok(());
        };
        let mut preconditioner = match self.preconditioner.take() {
            Some(known) => known,
            None => Preconditioner::new(curvature.clone(), problem, work).await?,
        };
        self.preconditioner = Some(preconditioner.clone());
        let mut gradient = iterate.gradient.clone();
        if problem.penalty.l1 > 0.0 {
            let (signs, within) =
                choose(&iterate.weights, &gradient, &curvature.means, problem, work)?;
            preconditioner =
                preconditioner.within(signs.into(), self.damping, problem, work).await?;
            gradient = within.into();
        }
        self.orthant = preconditioner.orthant.clone();
        loop {
            let (direction, product) =
                self.history.divide(&gradient, &preconditioner, problem.dimensions, work).await?;
            self.direction = direction.into();
            self.line = LineSearch::default();
            let moves = self.choose_trial(problem, work)?;
            if !moves && !self.history.is_empty() {
                self.give_up_direction();
                continue;
            }
            if !moves {
                self.failures = 2;
            }
            // A stall before the first step counts as a step with no decrease.
            let decreases = if self.has_stalled() && self.decreases.is_empty() {
                &[0.0][..]
            } else {
                &self.decreases
            };
            let excess = gap::excess(
                &gradient,
                decreases,
                &self.outlier_slopes,
                [0.5 * product.abs(), iterate.objective()],
                &preconditioner,
                problem,
                work,
            );
            // The optimum is at least 0, since no loss is negative.
            self.excess = excess.min(iterate.objective());
            return Ok(());
        }
    }

    /// Sets `trial` at the line search's step, backtracking if projection onto the orthant spoils
    /// the descent. Returns whether the step is downhill.
    fn choose_trial(&mut self, problem: &Problem, work: &Work) -> Result<bool> {
        let (Some(iterate), Some(curvature)) = (&self.iterate, &self.curvature) else {
            return Ok(false);
        };
        let dimensions = problem.dimensions;
        for _ in 0..if self.orthant.is_some() { MAX_LINE_TRIALS } else { 1 } {
            let (mut trial, _) = dimensions.combined(
                &iterate.weights,
                (-self.line.step, &self.direction),
                &[],
                work,
            )?;
            self.slope = 0.0;
            if let Some(signs) = &self.orthant {
                project(&mut trial, signs, &curvature.means, dimensions)?;
                self.slope = problem.penalty.l1 * growth(&iterate.weights, &trial, dimensions);
            }
            // The slope along the step after rounding to float32, which may have made it zero.
            self.slope += dimensions.sum(trial.len(), work, &|places, step| {
                step.copy_from_slice(&trial[places.clone()]);
                add_dense(step, &iterate.weights[places.clone()], -1.0);
                precise_dot(step, &iterate.gradient[places])
            });
            if self.slope < 0.0 && self.slope.is_finite() {
                self.trial = trial.into();
                return Ok(true);
            }
            self.line.step *= 0.25;
        }
        Ok(false)
    }
}

/// Trials after which Armijo's rule alone accepts a step.
const CHOOSY_TRIALS: u32 = 8;

/// One step length, with the objective's change from the start and its slope there.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Probe {
    step: f64,
    rise: f64,
    slope: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LineSearch {
    /// The step length of the next trial.
    pub step: f64,
    pub trials: u32,
    /// The bracket: steps known to be too short and too long.
    short: Option<Probe>,
    long: Option<Probe>,
}

/// The result of a trial. `slopes` are the derivatives along the whole step, at its start and end.
#[derive(Clone, Copy)]
pub struct LineTrial {
    pub objective: f64,
    pub rise: f64,
    pub slopes: [f64; 2],
}

impl LineTrial {
    /// The objective's change, estimated from the slopes if it is small enough to be lost in rounding.
    pub fn trusted_rise(self) -> f64 {
        let by_slopes = 0.5 * (self.slopes[0] + self.slopes[1]);
        let noise = ROUNDING * self.objective.abs();
        if self.rise.abs() <= noise && by_slopes.abs() <= 2.0 * noise {
            by_slopes
        } else {
            self.rise
        }
    }

    /// Whether the objective is nearly a parabola along the move.
    pub fn is_parabolic(self) -> bool {
        let [start, end] = self.slopes;
        (0.35..0.65).contains(&((self.trusted_rise() - start) / (end - start)))
    }
}

impl Default for LineSearch {
    fn default() -> Self {
        Self { step: 1.0, trials: 0, short: None, long: None }
    }
}

impl LineSearch {
    /// Whether to accept the trial. If not, `step` is the next to try. After an overshoot, a
    /// `choosy` search also needs Wolfe's curvature condition, or the next direction would hit the
    /// same kink.
    pub fn accepts(&mut self, trial: LineTrial, choosy: bool) -> bool {
        let [start, end] = trial.slopes;
        let rise = trial.trusted_rise();
        let probe = Probe { step: self.step, rise, slope: end / self.step };
        self.trials += 1;
        if rise <= SUFFICIENT_DECREASE * start && end.is_finite() {
            if !choosy || self.long.is_none() || end > 0.9 * start || self.trials >= CHOOSY_TRIALS {
                return true;
            }
            self.short = Some(probe);
        } else {
            self.long = Some(probe);
        }
        let origin = Probe { slope: start / self.step, ..Probe::default() };
        self.step = between(self.short.unwrap_or(origin), self.long.unwrap_or(probe));
        false
    }
}

fn between(short: Probe, long: Probe) -> f64 {
    let width = long.step - short.step;
    let turn = long.slope - short.slope;
    // Where the two tangents meet: halfway for a parabola, and at the kink if piecewise linear.
    let meeting = (long.slope * width - (long.rise - short.rise)) / (turn * width);
    let share = match meeting {
        0.35..0.65 => -short.slope / turn,
        // The objective rises like an exponential, and the tangents do not say where that starts.
        0.9.. if short.step == 0.0 => 0.3,
        _ if meeting.is_finite() && turn > 0.0 => meeting,
        _ => 0.01,
    };
    short.step + width * share.clamp(1e-5, 0.9)
}

// L1 by OWL-QN (Andrew and Gao, 2007): within one orthant the penalty is smooth, so each step
// chooses an orthant and stays in it.

/// Chooses the orthant. Returns each weight's allowed sign (0 holds it at zero), and the
/// objective's gradient within the orthant. Biases are always free.
pub fn choose(
    weights: &[f32],
    gradient: &[f32],
    means: &[f32],
    problem: &Problem,
    work: &Work,
) -> Result<(Vec<f32>, Vec<f32>)> {
    let dimensions = problem.dimensions;
    let l1 = problem.penalty.l1 as f32;
    let lanes = dimensions.lanes();
    let biases = dimensions.biases();
    let mut signs = memory::filled(1.0, dimensions.length())?;
    let mut within = memory::copied(gradient)?;
    dimensions.fill(&mut signs[..biases], work, &|places, signs| {
        for (j, signs) in (places.start / lanes..).zip(signs.chunks_exact_mut(lanes)) {
            for ((at, sign), bias) in (j * lanes..).zip(signs).zip(&gradient[biases..]) {
                let centred = gradient[at] - means[j] * bias;
                let leaving = if centred.abs() > l1 { -centred.signum() } else { 0.0 };
                *sign = if weights[at] == 0.0 { leaving } else { weights[at].signum() };
            }
        }
    });
    dimensions.fill(&mut within[..biases], work, &|places, within| {
        within
            .iter_mut()
            .zip(&signs[places])
            .for_each(|(g, sign)| *g = *g * sign.abs() + l1 * sign);
    });
    Ok((signs, within))
}

/// Sets to zero the weights that have left the orthant. The bias makes up for their mean effect.
pub fn project(
    trial: &mut [f32],
    signs: &[f32],
    means: &[f32],
    dimensions: Dimensions,
) -> Result<()> {
    let (weights, biases) = trial.split_at_mut(dimensions.biases());
    let removed =
        memory::collected(weights.iter_mut().zip(signs).map(|(weight, sign)| {
            if *weight * sign > 0.0 { 0.0 } else { std::mem::take(weight) }
        }))?;
    let shifts = weighted_sums(&removed, means, dimensions.lanes());
    biases.iter_mut().zip(shifts).for_each(|(bias, shift)| *bias += shift as f32);
    Ok(())
}

/// ‖to‖₁ − ‖from‖₁, without the biases.
pub fn growth(from: &[f32], to: &[f32], dimensions: Dimensions) -> f64 {
    from[..dimensions.biases()]
        .iter()
        .zip(to)
        .map(|(from, to)| f64::from(to.abs() - from.abs()))
        .sum()
}
