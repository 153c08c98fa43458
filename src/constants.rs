//! The numbers that tune training, each with its reason. None depends on a particular data set.
//!
//! Work is counted in entries of a sparse row learned for one output, about a nanosecond each.

// When to stop

/// The default `gap`: far below what a test set can tell apart.
pub const DEFAULT_GAP: f64 = 1e-3;
/// A fit that is nearly exact is judged against this share of the loss of a model without weights,
/// since float32 rounding is all that is left of its own.
pub const MIN_OBJECTIVE: f64 = 1e-6;
/// An estimate of the gap is multiplied by this, since it comes from a model of the curvature.
pub const GAP_MARGIN: f64 = 3.0;
/// It is at least this share of the decrease that the preconditioner alone expects.
pub const MIN_TRUST: f64 = 0.3;
/// What a feature with outliers could gain alone is multiplied by this, since it may gain far more
/// together with one that it is collinear with.
pub const OUTLIER_MARGIN: f64 = 1e3;
/// L-BFGS gives up after this many sweeps, and the model says that it did not converge.
pub const MAX_SWEEPS: u32 = 1000;
/// The most sweeps spent on measuring the gap of a run with a given number of passes. Under
/// `MIN_MEASURED_PASSES` that would cost more than the run, so it is done only if `gap` is given.
pub const MEASURING_SWEEPS: u32 = 12;
pub const MIN_MEASURED_PASSES: u32 = 4;
/// The default `tolerance` of a run with a given number of passes.
pub const PASS_TOLERANCE: f64 = 1e-4;
/// Passes without a better validation loss before a run ends.
pub const PATIENCE: u32 = 4;
/// A pass this many times worse than guessing has diverged, though its numbers are still finite.
pub const DIVERGED_LOSS: f64 = 1e8;

// SymSGD

/// Passes before L-BFGS takes over. By then SGD gains less a pass than a sweep does.
pub const OPENING_PASSES: u32 = 2;
/// What `'auto'` runs where L-BFGS cannot follow: with modifiers, or with rows of one class.
pub const UNAIDED_PASSES: u32 = 12;
/// A run of fewer passes than this must do its share of the penalty's work at a higher rate.
pub const SHORT_RUN: u32 = 4;
/// How much flatter than the mean direction the slowest ones that matter are taken to be.
pub const CURVATURE_SPREAD: f64 = 25.0;
/// A rate that falls as 1/t starts this many times as high as one that falls in a line. It falls a
/// little slower than the penalty alone would have it, and by a line too, to this share at its end.
pub const INVERSE_TIME_PEAK: f64 = 8.0;
pub const INVERSE_TIME_DECAY: f64 = 0.8;
pub const INVERSE_TIME_END: f64 = 0.6;
/// Under L1 the rate times a mean row's curvature is at most this, so that few steps are damped.
/// Damping weakens the loss against the penalty, and L1 never gives back what it has taken.
pub const MAX_L1_STEP: f64 = 0.5;
/// Rows whose worth of curvature the penalty stands for, per unit of it, in a feature's step.
pub const PENALTY_ROWS: f64 = 100.0;
/// Beyond this (mean / deviation)², centring inside the sums would cancel away float32's digits.
pub const MAX_IMPLICIT_OFFSET: f64 = 64.0;
/// The most that a weight should decay between two applications of the penalty, and the most that
/// it may to save on them.
pub const SEGMENT_DECAY: (f64, f64) = (0.5, 2.0);
/// Rows over which the recent curvature is averaged.
pub const CURVATURE_ROWS: f64 = 256.0;
/// Work between pauses: a few milliseconds.
pub const STRETCH_WORK: f64 = 1.5e6;
/// The work of finding a combiner's basis. A run with less than this to share uses one thread.
pub const BASIS_WORK: f64 = 8e6;

// Online learning

/// In one pass, fewer rows than this do not repay finding a basis.
pub const MIN_PARALLEL_ROWS: usize = 10_000;
/// Rows after which a given rate has fallen by √2.
pub const RATE_ROWS: f64 = 1000.0;
/// An automatic rate rises by at most 1 in this many rows.
pub const WARM_UP_ROWS: f64 = 20.0;
/// A batch changes only its own features' weights where the model has this many features, and this
/// many more for each of the batch's entries. Below that, visiting them all costs no more.
pub const MIN_PATCHED_FEATURES: usize = 2048;
pub const FEATURES_AN_ENTRY: usize = 16;
/// What every row scores for a label that has just been added, where a row has several.
pub const NEW_LABEL_SCORE: f32 = -1.0;
/// A model with no record of training is taken to have seen this many rows, a hundred times each,
/// so that a batch moves it gently.
pub const ASSUMED_ROWS: f64 = 10_000.0;

// L-BFGS

/// Pairs of history. Three do nearly as well as ten, so more are kept only where they cost little
/// beside a sweep, and fewer where they would take over `HISTORY_BYTES`.
pub const PAIRS: (usize, usize) = (3, 20);
pub const HISTORY_BYTES: usize = 1 << 29;
/// Steps after which the curvature is measured again. Such a sweep costs nearly two.
pub const REFRESH_STEPS: u32 = 6;
/// A step must gain this share of what its slope promised (Armijo's rule).
pub const SUFFICIENT_DECREASE: f64 = 1e-4;
/// Objectives that differ by less than this share may differ by float32 rounding alone.
pub const ROUNDING: f64 = 1e-6;
/// The solver has stalled if this many steps together gain a thousandth of that.
pub const STALLED_STEPS: usize = 20;
/// Trials along one direction before it is given up.
pub const MAX_LINE_TRIALS: u32 = 16;
/// A weight's curvature is taken as at least this share of a typical one, in case its rows, which
/// are all well fitted now, do not stay so.
pub const MIN_CURVATURE: f64 = 1e-4;
/// The most features whose whole covariance is used: factoring it costs their cube.
pub const MAX_BLOCK_FEATURES: usize = 1024;
/// A covariance is used once sweeps have cost as much as it would. One that holds this share of the
/// entries is nearly Newton's method, so it is given this many sweeps in advance.
pub const NEWTON_COVER: f64 = 0.9;
pub const NEWTON_SWEEPS: f64 = 32.0;
/// The features of the smaller covariance are in this share of the rows.
pub const DENSE_SHARE: f64 = 0.25;
/// Those of the larger are in this share: for one output, and
/// for several, where a rare feature's curvature differs too much from class to class.
pub const FREQUENT_SHARE: (f64, f64) = (0.01, 0.05);
/// The larger is used only if it holds this share of the entries.
pub const FREQUENT_COVER: f64 = 0.7;
/// The fewest rows sampled for each feature of the covariance. More cost more than they save.
pub const BLOCK_ROWS_EACH: f64 = 3.0;

// Clusters

/// The most targets that stand for all in a regression's baseline: about twice what its quantiles use.
pub const SUMMARY_TARGETS: usize = 4096;

// Outliers

/// A feature has outliers if its spread is this many times that of its ordinary values.
pub const OUTLIER_SPREAD: f64 = 16.0;
/// Rows that it takes to say what a feature's ordinary values are.
pub const MIN_ORDINARY_ROWS: f64 = 20.0;
/// SGD skips a row whose squared length is this many times the mean ordinary row's.
pub const OUTLYING_NORM: f64 = 1e4;

// The evidence

/// Log-loss has a dispersion of 1. Where a fit's slopes fall short of that it is too cautious, and the
/// dispersion that they show is used, down to this.
pub const MIN_LOGISTIC_DISPERSION: f64 = 0.3;

// Widths of losses, in standard deviations of the residuals

/// The width and the residuals depend on each other, so they are found in turn, at most this often.
pub const WIDTH_ROUNDS: u32 = 6;
/// Residuals under this share of the targets' own spread are taken for rounding.
pub const MIN_RESIDUAL: f64 = 1e-3;
