//! The numbers that tune training, each with its reason. None depends on a particular data set.
//!
//! Work is counted in entries of a sparse row learned for one output, about a nanosecond each.

// When to stop

/// The default `gap`, the relative distance from the optimal objective at which training stops. It
/// is far below what a test set can detect.
pub const DEFAULT_GAP: f64 = 1e-3;
/// Under a log link, the default gap can leave a rate 1% from what other GLM tools give. So this
/// gap is sought for the first sweeps, which for a usual GLM are enough.
pub const LOG_LINK_GAP: f64 = 1e-7;
pub const LOG_LINK_SWEEPS: u32 = 8;
/// The gap is relative to at least this share of the bias-only model's loss, since the objective of
/// a nearly exact fit is all float32 rounding.
pub const MIN_OBJECTIVE: f64 = 1e-6;
/// A safety factor on the estimated gap, which relies on a model of the curvature.
pub const GAP_MARGIN: f64 = 3.0;
/// A small estimated gap is raised to this share of the decrease that the preconditioner predicts.
pub const MIN_TRUST: f64 = 0.3;
/// A safety factor on the decrease still possible in a feature with outliers: together with a
/// collinear feature, it may give far more than it does alone.
pub const OUTLIER_MARGIN: f64 = 1e3;
/// L-BFGS gives up after this many sweeps, and the model says that it did not converge.
pub const MAX_SWEEPS: u32 = 1000;
/// The most L-BFGS sweeps spent on measuring the gap after a fixed number of passes. With fewer
/// than `MIN_MEASURED_PASSES`, measuring costs more than training, so it is done only if `gap` is
/// given.
pub const MEASURING_SWEEPS: u32 = 12;
pub const MIN_MEASURED_PASSES: u32 = 4;
/// The default `tolerance` of a run with a given number of passes.
pub const PASS_TOLERANCE: f64 = 1e-4;
/// Passes without a better validation loss before a run ends.
pub const PATIENCE: u32 = 4;
/// A pass has diverged if its loss is this many times the worst plausible starting loss.
pub const DIVERGED_LOSS: f64 = 1e8;

// SymSGD

/// SGD passes before L-BFGS takes over. By then a pass gains less than an L-BFGS sweep.
pub const OPENING_PASSES: u32 = 2;
/// SGD passes for `'auto'` when L-BFGS cannot follow: with modifiers, or with rows of one class.
pub const UNAIDED_PASSES: u32 = 12;
/// A run of fewer passes than this gets a higher learning rate, so that L2 has time to act.
pub const SHORT_RUN: u32 = 4;
/// The assumed ratio of the mean curvature to that of the flattest direction that matters.
pub const CURVATURE_SPREAD: f64 = 25.0;
/// The 1/t schedule for short runs, at row t, where λ is a weight's decay per unit of learning rate:
///
/// `rate = peak·line(t) / (1 + DECAY·peak·λ·t)`
///
/// `peak` is `PEAK` times the linear schedule's, and `line` falls from 1 to `END` over the run.
pub const INVERSE_TIME_PEAK: f64 = 8.0;
pub const INVERSE_TIME_DECAY: f64 = 0.8;
pub const INVERSE_TIME_END: f64 = 0.6;
/// Under L1, learning rate × a mean row's curvature is at most this, so that few steps are damped.
/// Damping weakens the loss against the penalty, and cumulative L1 never undoes its shrinkage.
pub const MAX_L1_STEP: f64 = 0.5;
/// In a feature's step size, an L2 curvature of λ counts as this many rows with x² = λ.
pub const PENALTY_ROWS: f64 = 100.0;
/// The largest (mean / standard deviation)² of a feature that is centred implicitly. Beyond it
/// float32 would lose too many digits to cancellation, so the mean is subtracted from the rows.
pub const MAX_IMPLICIT_OFFSET: f64 = 64.0;
/// A weight's L2 decay between two applications of the penalty: the target, and the limit when
/// applying it that often would cost more than learning.
pub const SEGMENT_DECAY: (f64, f64) = (0.5, 2.0);
/// Rows over which the recent curvature is averaged.
pub const CURVATURE_ROWS: f64 = 256.0;
/// Work between two pauses: a few milliseconds.
pub const STRETCH_WORK: f64 = 1.5e6;
/// The work of finding a combiner's basis. A run with less parallel work than this uses one thread.
pub const BASIS_WORK: f64 = 8e6;

// Online learning

/// A batch with fewer rows uses one thread: a single pass would not repay finding a basis.
pub const MIN_PARALLEL_ROWS: usize = 10_000;
/// A user's learning rate decays as 1/√(1 + rows seen / `RATE_ROWS`).
pub const RATE_ROWS: f64 = 1000.0;
/// Warm-up: the automatic learning rate is at most (rows so far) / `WARM_UP_ROWS`.
pub const WARM_UP_ROWS: f64 = 20.0;
/// A batch updates only the weights of the features it contains if the model has more than
/// `MIN_PATCHED_FEATURES + FEATURES_PER_ENTRY·entries` features. Below that, updating all costs no
/// more.
pub const MIN_PATCHED_FEATURES: usize = 256;
pub const FEATURES_PER_ENTRY: usize = 16;
/// The initial bias of a label that is added to a multi-label model.
pub const NEW_LABEL_SCORE: f32 = -1.0;
/// A model with no record of training is taken to have seen this many rows, a hundred times each,
/// so that a batch moves it gently.
pub const ASSUMED_ROWS: f64 = 10_000.0;

// L-BFGS

/// The fewest and most secant pairs in the history. Three do nearly as well as ten, so more are
/// kept only if they are cheap beside a sweep, and fewer if they would exceed `HISTORY_BYTES`.
pub const PAIRS: (usize, usize) = (3, 20);
pub const HISTORY_BYTES: usize = 1 << 29;
/// Steps between measurements of the curvature, which nearly double the cost of a sweep.
pub const REFRESH_STEPS: u32 = 6;
/// Armijo's rule: a step must achieve this share of the decrease that its slope predicts.
pub const SUFFICIENT_DECREASE: f64 = 1e-4;
/// A relative change in the objective below this may be float32 rounding alone.
pub const ROUNDING: f64 = 1e-6;
/// The solver has stalled if this many steps together gain under `ROUNDING` / 1000 of the loss.
pub const STALLED_STEPS: usize = 20;
/// Line search trials before a direction is abandoned.
pub const MAX_LINE_TRIALS: u32 = 16;
/// A floor on a weight's curvature, as a share of the typical one. Well-fitted rows have almost no
/// curvature, but may regain it after a step.
pub const MIN_CURVATURE: f64 = 1e-4;
/// The most features in the preconditioner's covariance block, which costs O(n³) to factor.
pub const MAX_BLOCK_FEATURES: usize = 1024;
/// A covariance is sampled once the sweeps so far have cost as much as it would. If its features
/// cover `NEWTON_COVER` of the entries it gives nearly Newton's method, so it starts with a credit
/// of `NEWTON_SWEEPS` sweeps.
pub const NEWTON_COVER: f64 = 0.9;
pub const NEWTON_SWEEPS: f64 = 32.0;
/// The smaller covariance block holds the features that occur in at least this share of the rows.
pub const DENSE_SHARE: f64 = 0.25;
/// The same threshold for the larger block: with one output, and with several. The second is higher
/// because a rare feature's curvature differs too much from class to class.
pub const FREQUENT_SHARE: (f64, f64) = (0.01, 0.05);
/// The larger block is used only if its features cover this share of the entries.
pub const FREQUENT_COVER: f64 = 0.7;
/// The fewest rows sampled per feature of the covariance block. More cost more than they save.
pub const BLOCK_ROWS_EACH: f64 = 3.0;

// Clusters

/// The most targets sampled for a regression's baseline: about twice as many as its quantiles use.
pub const SUMMARY_TARGETS: usize = 4096;

// Outliers

/// A feature has outliers if its spread is this many times that of its ordinary values.
pub const OUTLIER_SPREAD: f64 = 16.0;
/// The fewest rows from which to estimate the spread of a feature's ordinary values.
pub const MIN_ORDINARY_ROWS: f64 = 20.0;
/// SGD skips a row whose squared norm is over this many times the mean for ordinary rows.
pub const OUTLYING_NORM: f64 = 1e4;

// The evidence

/// A floor on the dispersion estimated for log-loss. In theory the dispersion is 1, but a lower
/// estimate means that the fit is over-regularised, so the estimate is used.
pub const MIN_LOGISTIC_DISPERSION: f64 = 0.3;

// Widths of the Huber and quantile losses

/// The width and the residuals depend on each other, so they are estimated in turn, for at most
/// this many rounds.
pub const WIDTH_ROUNDS: u32 = 6;
/// Residuals under this share of the targets' standard deviation are treated as rounding error.
pub const MIN_RESIDUAL: f64 = 1e-3;
