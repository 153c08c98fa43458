//! A run between two passes or chunks, and the model that it gives.

use std::sync::Arc;

use super::setup::Setup;
use super::temperature::Temperature;
use super::warnings;
use crate::error::Result;
use crate::model::{Model, Pass, RowCounts, Stop, Training};
use crate::objective::Weights;
use crate::solver::lbfgs::Lbfgs;
use crate::solver::symsgd::learner::Learner;
use crate::solver::symsgd::penalty::L1Account;
use crate::solver::symsgd::schedule::Schedule;

/// The pass with the lowest validation loss.
#[derive(Clone)]
pub struct BestPass {
    pub pass: u32,
    pub loss: f64,
    pub weights: Weights,
}

/// What changes during a run, besides the learner.
#[derive(Clone)]
pub struct State {
    pub schedule: Schedule,
    /// Why the next pass is the last, if early stopping has decided so.
    pub winding_down: Option<Stop>,
    /// L-BFGS, once it has taken over from SGD.
    pub solver: Option<Lbfgs>,
    pub stop: Option<Stop>,
    pub gap: Option<f64>,
    /// To be folded into the weights at the end.
    pub temperature: Option<Temperature>,
    /// The highest acceptable final loss, as a multiple of the bias-only baseline's.
    pub max_loss_ratio: Option<f64>,
    pub history: Vec<Pass>,
    /// Rows learned in earlier passes. The next three fields cover the current pass.
    pub rows_before: u64,
    pub rows_done: u64,
    pub chunks_done: u64,
    pub loss_sum: f64,
    pub best: Option<BestPass>,
}

impl State {
    pub fn new(schedule: Schedule) -> Self {
        Self {
            schedule,
            winding_down: None,
            solver: None,
            stop: (schedule.length == 0).then_some(Stop::Passes),
            gap: None,
            temperature: None,
            max_loss_ratio: None,
            history: Vec::new(),
            rows_before: 0,
            rows_done: 0,
            chunks_done: 0,
            loss_sum: 0.0,
            best: None,
        }
    }
}

/// A run's state. Cheap to clone and to take: only [`Self::model`] converts the weights.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) setup: Arc<Setup>,
    pub(super) state: Arc<State>,
    weights: Weights,
    counts: RowCounts,
    /// This field and the next two are SGD's state besides the weights.
    pub(super) bias: Vec<f64>,
    pub(super) curvature: f64,
    pub(super) account: Arc<L1Account>,
}

impl Snapshot {
    pub(super) fn of(
        setup: &Arc<Setup>,
        learner: &Learner,
        state: &State,
        weights: Weights,
    ) -> Result<Self> {
        let (bias, account) = match state.solver {
            Some(_) => (weights.bias(), L1Account::default()),
            None => (learner.table.bias.clone(), learner.penalties.account.try_clone()?),
        };
        Ok(Self {
            setup: setup.clone(),
            state: state.clone().into(),
            weights,
            counts: learner.counts,
            bias,
            curvature: learner.curvature,
            account: account.into(),
        })
    }

    pub fn is_finished(&self) -> bool {
        self.state.stop.is_some()
    }

    pub fn history(&self) -> &[Pass] {
        &self.state.history
    }

    /// Roughly the memory that the snapshot keeps alive, including L-BFGS's vectors.
    pub fn bytes(&self) -> usize {
        self.weights.values.len().saturating_mul(if self.state.solver.is_some() { 24 } else { 4 })
    }

    /// The model so far. A finished run gives its best pass, and an unfinished one can be resumed.
    pub fn model(&self) -> Result<Model> {
        let setup = &*self.setup;
        let state = &*self.state;
        let finished = self.is_finished();
        let kept =
            state.best.as_ref().filter(|_| finished).map_or(&self.weights, |best| &best.weights);
        let temperature = state.temperature.filter(|_| finished);
        let model = if finished {
            setup.export_finished(kept, temperature)
        } else {
            setup.export(kept, None)
        }?;
        let stops_early = setup.tuning.total_rate.is_some();
        let converged = finished
            && (stops_early
                || !setup.settings.monotone.is_empty()
                || state.gap.is_some_and(|gap| gap <= setup.gap()));
        let mut warnings = setup.warnings.clone();
        warnings.extend(warnings::ended_short(setup, state).filter(|_| !converged));
        let training = Training {
            settings: setup.settings.clone(),
            tuning: setup.tuning.clone(),
            class_weights: setup.targets.class_weights.clone(),
            mean_weight: setup.targets.mean_weight,
            history: state.history.clone(),
            best_pass: state.best.as_ref().map(|best| best.pass),
            stop: state.stop,
            gap: state.gap.filter(|_| !(stops_early && finished)),
            temperature: temperature.map(|it| it.factor),
            converged,
            counts: self.counts,
            profile: setup.profile_for(&model)?,
            warnings,
            checkpoint: if finished { None } else { Some(self.checkpoint()?.into()) },
        };
        Ok(Model { training: Some(training.into()), ..model })
    }
}
