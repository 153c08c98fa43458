//! The learner. `docs/training.md` gives the method.

mod descent;
mod learner;
mod loss;
pub mod model;
mod options;
mod order;
mod parallel;
mod penalty;
pub mod profile;
mod renumber;
pub mod run;
mod schedule;
mod space;
mod statistics;
mod targets;
#[cfg(test)]
mod tests;

pub use loss::{Loss, probabilities};
pub use model::Model;
pub use options::{ClassWeight, Combiner, Settings, Value};
pub use schedule::{Pass, Stop};
pub use targets::MOST_CLASSES;
