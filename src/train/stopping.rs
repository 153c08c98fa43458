//! Stopping rules, the optimality gap, and the final check for divergence.

use super::setup::Setup;
use super::snapshot::State;
use super::temperature::{HeldOutLoss, Linear, Scores, Temperature};
use crate::constants::{
    LOG_LINK_GAP, LOG_LINK_SWEEPS, MAX_SWEEPS, MEASURING_SWEEPS, PASS_TOLERANCE, PATIENCE,
};
use crate::error::Result;
use crate::model::{Settings, Stop};
use crate::objective::{Examples, Link, Weights};
use crate::solver::lbfgs::{Lbfgs, Problem};
use crate::solver::symsgd::order;
use crate::work::Work;

fn passes_since_best(state: &State) -> u32 {
    state.best.as_ref().map_or(0, |best| state.history.len() as u32 - best.pass)
}

/// The stopping rule for SymSGD when no L-BFGS follows. The objective is flat when two successive
/// changes are below tolerance · max(objective, baseline loss / 100).
pub fn after_pass(state: &mut State, settings: &Settings, problem: &Problem) {
    let done = state.history.len() as u32;
    let tolerance = settings.tolerance.unwrap_or(PASS_TOLERANCE);
    let is_flat = state.history.last_chunk().is_some_and(|[a, b, c]| {
        let least = tolerance * c.objective.max(0.01 * problem.baseline.loss);
        (a.objective - b.objective).abs() < least && (b.objective - c.objective).abs() < least
    });
    let is_stale = tolerance > 0.0 && passes_since_best(state) >= PATIENCE;
    match state.schedule.passes_left(done) {
        0 => state.stop = state.winding_down.or(Some(Stop::Passes)),
        2.. if is_flat || is_stale => {
            state.schedule.wind_down(done);
            state.winding_down = Some(if is_flat { Stop::Tolerance } else { Stop::Validation });
        }
        _ => {}
    }
}

/// The stopping rule for backfitting. Gains fall about geometrically, so gap ≈ gain · r / (1 − r).
pub fn after_cycle(state: &mut State, setup: &Setup) {
    const MAX_RATIO: f64 = 0.9;
    let objectives: Vec<f64> =
        state.history.iter().rev().take(3).map(|pass| pass.objective).collect();
    if let [last, before, earlier] = objectives[..] {
        let gain = (before - last).max(0.0) / last.max(f64::MIN_POSITIVE);
        let ratio = (before - last) / (earlier - before);
        let ratio = if ratio > 0.5 { ratio.min(MAX_RATIO) } else { 0.5 };
        state.gap = Some(gain * ratio / (1.0 - ratio));
    }

    if state.gap.is_some_and(|gap| gap <= setup.gap()) {
        state.stop = Some(Stop::Gap);
    } else if state.history.len() as u32 >= MAX_SWEEPS {
        state.stop = Some(Stop::Passes);
    }
    stop_for_validation(state);
}

/// Early stopping on validation loss. An earlier pass is kept, so the last gap no longer applies.
fn stop_for_validation(state: &mut State) {
    if passes_since_best(state) >= if state.stop.is_some() { 1 } else { PATIENCE } {
        state.stop = Some(Stop::Validation);
        state.gap = None;
    }
}

pub fn after_sweep(state: &mut State, setup: &Setup, problem: &Problem, work: &Work) {
    let Some(solver) = &state.solver else { return };
    let rounding = solver.gap_from(&setup.bias_errors(&solver.weights(problem)), problem);
    state.gap = solver.gap(problem).map(|gap| gap + rounding);
    let aims_closer = setup.settings.loss.link() == Link::Log
        && setup.settings.gap.is_none()
        && solver.sweeps < LOG_LINK_SWEEPS;
    let gap = if aims_closer { LOG_LINK_GAP } else { setup.gap() };
    let wanted = (gap - rounding).max(0.1 * gap);
    if solver.has_converged(wanted, problem, work) || solver.has_stalled() {
        state.stop = Some(Stop::Gap);
    } else if solver.sweeps >= MAX_SWEEPS {
        state.stop = Some(Stop::Passes);
    }
    stop_for_validation(state);
}

/// Estimates the optimality gap of `weights` from what a few L-BFGS sweeps would gain.
pub async fn measure_gap(
    weights: &Weights,
    setup: &Setup,
    problem: &Problem,
    examples: &Examples,
    work: &Work,
) -> Result<Option<f64>> {
    let mut solver = Lbfgs::new(weights, problem)?;
    let rows = order::all(examples.rows())?;
    loop {
        solver.sweep(problem, examples, &rows, work).await?;
        if solver.iterate.is_none() {
            return Ok(None);
        }
        let gained: f64 = solver.decreases.iter().sum();
        let gap = (gained + solver.excess) / solver.scale(problem);
        let is_clear = gap <= setup.settings.gap() || solver.excess <= 0.25 * gained;
        if is_clear || solver.has_stalled() || solver.sweeps >= MEASURING_SWEEPS {
            return Ok(Some(gap + solver.gap_from(&setup.bias_errors(weights), problem)));
        }
    }
}

/// A model is first checked on this many rows, and on all rows only if it fails there.
const SAMPLE_ROWS: usize = 500;
/// With uninformative features, SGD's noise leaves the loss a little above the baseline's.
const MAX_LOSS_RATIO: f64 = 1.05;

/// Compares a model's loss with the bias-only baseline's, to detect divergence.
pub struct DivergenceCheck<'a> {
    pub model: Linear<'a>,
    pub temperature: Temperature,
    pub examples: &'a Examples,
    pub rows: &'a [u32],
    pub judge: HeldOutLoss<'a>,
}

impl DivergenceCheck<'_> {
    /// The model's loss and the baseline's loss on `rows`.
    fn losses(&self, rows: &[u32]) -> Result<[f64; 2]> {
        let scores = Scores::of(&self.model, self.examples, rows, self.judge)?;
        Ok([scores.loss(self.judge, self.temperature), scores.baseline_loss(self.judge)])
    }

    fn sample(&self) -> Vec<u32> {
        self.rows.iter().copied().step_by(self.rows.len() / SAMPLE_ROWS + 1).collect()
    }

    fn sampled_losses(&self) -> Result<[f64; 2]> {
        self.losses(&self.sample())
    }

    /// The temperature with the lowest loss on a sample of the rows.
    pub fn best_temperature(&self) -> Result<Temperature> {
        Ok(Scores::of(&self.model, self.examples, &self.sample(), self.judge)?.fit(self.judge).0)
    }

    /// Called on the initial model: the highest acceptable final loss, as a multiple of the
    /// baseline's. A bad warm start raises the limit, since not fully recovering is not divergence.
    pub fn max_ratio(&self) -> Result<Option<f64>> {
        let [loss, baseline] = self.sampled_losses()?;
        let ratio = MAX_LOSS_RATIO + 2.0 * (loss / baseline - 1.0).max(0.0);
        Ok((baseline > 0.0 && loss.is_finite() && ratio.is_finite()).then_some(ratio))
    }

    pub async fn exceeds(&self, max_ratio: f64, work: &Work) -> Result<bool> {
        let is_within = |[loss, baseline]: [f64; 2]| loss <= max_ratio * baseline;
        if is_within(self.sampled_losses()?) {
            return Ok(false);
        }
        let mut totals = [0.0; 2];
        for rows in self.rows.chunks(SAMPLE_ROWS) {
            totals.iter_mut().zip(self.losses(rows)?).for_each(|(total, loss)| *total += loss);
            work.pause().await?;
        }
        Ok(!is_within(totals))
    }
}
