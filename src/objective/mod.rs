//! What training minimises: a task's loss over rows, plus a penalty on the weights.

mod baseline;
mod criterion;
mod examples;
pub mod kernel;
mod labels;
mod loss;
mod penalty;
mod shard;
mod sweep;
mod targets;
mod task;
mod weights;

pub use baseline::{Baseline, spread_of};
pub use criterion::{Criterion, Point};
pub use examples::{Examples, ExamplesBuilder, RowFacts};
pub use labels::{
    LabelCounts, MAX_CLASSES, UNKNOWN, class_ids, classes_of, label_lists, place_of,
    regression_targets,
};
pub use loss::{Link, Loss};
pub use penalty::Penalty;
pub use sweep::{CurvatureMoments, Evaluation, Gather, Sweep, row_work};
pub use targets::{ClassOptions, ClassWeight, Targets};
pub use task::{Task, probabilities};
pub use weights::{Dimensions, Vector, Weights};
