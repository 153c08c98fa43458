//! The saved state of an interrupted run, which resumes bit for bit. A new field needs a default.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::setup::Setup;
use super::snapshot::{BestPass, Snapshot, State};
use super::temperature::Temperature;
use super::trainer::Trainer;
use crate::error::Result;
use crate::model::{Checkpoint, Stop, Training};
use crate::objective::Weights;
use crate::solver::lbfgs::{Lbfgs, Problem};
use crate::solver::symsgd::learner::Learner;
use crate::solver::symsgd::penalty::L1Account;
use crate::solver::symsgd::schedule::Schedule;
use crate::{ensure, error, json, memory};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Saved {
    /// A hash of the training data, so that a run is not resumed on other rows.
    pub fingerprint: u32,
    /// Whether the fingerprint is of winsorised statistics. False in format 1.
    #[serde(rename = "isTamed")]
    pub is_winsorised: bool,
    pub schedule: Schedule,
    /// `Some` if early stopping has called the last pass: true for validation, false for tolerance.
    pub winding_down: Option<bool>,
    /// Whether the run is a warm start.
    pub is_warm: bool,
    pub is_modified: bool,
    /// Whether L-BFGS has taken over from SGD.
    pub is_sweeping: bool,
    /// Backfitting is quick, so it is resumed by running it again from the start.
    #[serde(default)]
    pub is_backfitting: bool,
    pub rows_before: u64,
    pub rows_done: u64,
    pub chunks_done: u64,
    pub loss_sum: f64,
    /// The target offset, which has been subtracted from the saved biases.
    pub offset: f64,
    pub bias: Vec<f64>,
    pub curvature: f64,
    pub l1_due: f64,
    pub best: Option<SavedBest>,
    pub temperature: Option<Temperature>,
    pub max_loss_ratio: Option<f64>,
    #[serde(skip)]
    pub l1_paid: Arc<Vec<f32>>,
    /// The best pass's weights, feature-major.
    #[serde(skip)]
    pub best_weights: Arc<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedBest {
    pub pass: u32,
    pub loss: f64,
    pub bias: Vec<f64>,
}

impl Saved {
    pub fn pack(self, solver: Vec<u8>) -> Result<Checkpoint> {
        let state = json::to_string(&self)?;
        Ok(Checkpoint { state, arrays: vec![self.l1_paid, self.best_weights], solver })
    }

    fn unpack(checkpoint: &Checkpoint) -> Result<Self> {
        match (json::parse::<Self>(checkpoint.state.as_bytes()), &checkpoint.arrays[..]) {
            (Ok(saved), [paid, best]) => {
                Ok(Self { l1_paid: paid.clone(), best_weights: best.clone(), ..saved })
            }
            _ => Err(error!(
                InvalidModel,
                "the model's checkpoint is damaged: pass the model as initial"
            )),
        }
    }

    fn check(
        &self,
        setup: &Setup,
        problem: &Problem,
        learner: &Learner,
        passes: usize,
    ) -> Result<()> {
        let outputs = problem.dimensions.outputs;
        let features = problem.dimensions.features;
        let fits = self.bias.len() == outputs
            && (self.is_sweeping || self.l1_paid.len() == learner.penalties.account.paid.len())
            && self.best.as_ref().is_none_or(|best| {
                (best.bias.len(), self.best_weights.len()) == (outputs, outputs * features)
                    && best.pass as usize <= passes
            })
            && self.schedule.is_within(passes);
        let is_comparable = self.is_winsorised || problem.features.outliers.is_empty();
        let expected = if is_comparable {
            self.fingerprint
        } else {
            setup.fingerprint & !1 | self.fingerprint & 1
        };
        check_rows(expected, setup.fingerprint, fits)
    }
}

/// Refuses to resume if the data's fingerprint has changed, or unless the saved state `fits`.
pub(super) fn check_rows(expected: u32, found: u32, fits: bool) -> Result<()> {
    ensure!(
        expected & 1 == found & 1,
        InvalidOption,
        "resume needs a validation set if, and only if, the interrupted run had one"
    );
    ensure!(
        fits && expected == found,
        InvalidData,
        "resume needs the same rows as the interrupted run: to go on with others, pass the model as initial"
    );
    Ok(())
}

impl Snapshot {
    pub(super) fn checkpoint(&self) -> Result<Checkpoint> {
        let setup = &*self.setup;
        let state = &*self.state;
        let mut best_weights = Vec::new();
        if let Some(BestPass { weights, .. }) = &state.best {
            (0..weights.dimensions.features)
                .try_for_each(|j| memory::extend(&mut best_weights, weights.of(j)))?;
        }
        let saved = Saved {
            fingerprint: setup.fingerprint,
            is_winsorised: true,
            schedule: state.schedule,
            winding_down: state.winding_down.map(|stop| stop == Stop::Validation),
            is_warm: setup.worst_sane_loss == f64::MAX,
            is_modified: setup.is_modified,
            is_sweeping: state.solver.is_some(),
            is_backfitting: setup.is_backfitting,
            rows_before: state.rows_before,
            rows_done: state.rows_done,
            chunks_done: state.chunks_done,
            loss_sum: state.loss_sum,
            offset: setup.targets.offset,
            bias: self.bias.clone(),
            curvature: self.curvature,
            l1_due: self.account.due,
            temperature: state.temperature,
            max_loss_ratio: state.max_loss_ratio,
            best: state.best.as_ref().map(|best| SavedBest {
                pass: best.pass,
                loss: best.loss,
                bias: best.weights.bias(),
            }),
            l1_paid: memory::copied(&self.account.paid)?.into(),
            best_weights: best_weights.into(),
        };
        saved.pack(state.solver.as_ref().map_or(Ok(Vec::new()), Lbfgs::to_bytes)?)
    }
}

/// The data's fingerprint, if the interrupted run of `training` was backfitting.
pub(super) fn backfitted_rows(training: &Training) -> Option<u32> {
    let saved = Saved::unpack(training.checkpoint.as_ref()?).ok()?;
    saved.is_backfitting.then_some(saved.fingerprint)
}

/// Restores the interrupted run of `training`. The learner already holds its weights.
pub(super) fn restore(training: &Training, trainer: &mut Trainer) -> Result<State> {
    let Trainer { setup, problem, learner } = trainer;
    let checkpoint = training.checkpoint.as_ref().ok_or_else(|| {
        error!(
            InvalidOption,
            "resume needs a stream that can be read only once, as the interrupted run had"
        )
    })?;
    let saved = Saved::unpack(checkpoint)?;
    saved.check(setup, problem, learner, training.history.len())?;
    setup.settings = training.settings.clone();
    setup.tuning.learning_rate = training.tuning.learning_rate;
    setup.is_modified |= saved.is_modified;
    if saved.is_warm {
        setup.worst_sane_loss = f64::MAX;
    }
    let moved = |bias: &[f64]| -> Vec<f64> {
        bias.iter().map(|bias| bias + (saved.offset - setup.targets.offset)).collect()
    };
    learner.table.bias = moved(&saved.bias);
    learner.curvature = saved.curvature;
    learner.counts = training.counts;
    let mut state = State {
        winding_down: saved
            .winding_down
            .map(|stale| if stale { Stop::Validation } else { Stop::Tolerance }),
        gap: training.gap,
        temperature: saved.temperature,
        max_loss_ratio: saved.max_loss_ratio,
        history: training.history.clone(),
        rows_before: saved.rows_before,
        rows_done: saved.rows_done,
        chunks_done: saved.chunks_done,
        loss_sum: saved.loss_sum,
        ..State::new(saved.schedule)
    };
    if let Some(SavedBest { pass, loss, ref bias }) = saved.best {
        let copy = |j: usize, to: &mut [f32]| {
            to.copy_from_slice(&saved.best_weights[j * bias.len()..][..bias.len()])
        };
        state.best = Some(BestPass {
            pass,
            loss,
            weights: Weights::new(problem.dimensions.features, &moved(bias), copy)?,
        });
    }
    if saved.is_sweeping {
        let afresh = || Lbfgs::new(&learner.table.to_weights()?, problem);
        state.solver =
            Some(Lbfgs::from_bytes(&checkpoint.solver, problem).map_or_else(afresh, Ok)?);
        learner.retire();
    } else {
        learner.penalties.account =
            L1Account { due: saved.l1_due, paid: memory::copied(&saved.l1_paid)? };
    }
    Ok(state)
}
