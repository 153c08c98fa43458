//! A training run, from options and rows to a model.
//!
//! Data goes one way: `Plan` → `Survey` → `Trainer` → [`Run`] → `Model`. The survey reads the rows once,
//! for their recipe and statistics. The trainer is the one set-up for any source. A run then takes
//! the rows pass after pass; `partial_fit` takes them once.

pub mod checkpoint;
pub mod cluster;
mod design;
mod holdout;
mod loss_choice;
mod ngrams;
mod online;
mod plan;
mod renumber;
mod ridge;
mod run;
mod setup;
mod single_pass;
mod snapshot;
mod stopping;
mod stream;
mod subset;
mod survey;
mod temperature;
mod terms;
#[cfg(test)]
mod tests;
mod trainer;
mod trials;
mod tuning;
mod warnings;
mod width;

pub use design::AutoFeatures;
pub use online::{Reach, partial_fit};
pub use plan::Plan;
pub use run::Run;
pub use single_pass::SinglePass;
pub use snapshot::Snapshot;
pub use stream::Stream;

use crate::data::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::work::Work;

/// Trains to the end on rows in memory.
pub async fn train(plan: Plan, data: Dataset, work: &Work) -> Result<Model> {
    let mut run = Run::in_memory(plan, data, work).await?;
    while !run.is_finished() {
        run.pass(work).await?;
    }
    run.snapshot().model()
}
