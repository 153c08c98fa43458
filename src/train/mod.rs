//! A training run, from options and rows to a model.
//!
//! A survey reads the rows once, for their classes and statistics. A [`Run`] then takes them pass
//! after pass: from memory, or chunk by chunk as a stream is read again.

pub mod checkpoint;
pub mod cluster;
mod design;
mod divergence;
mod holdout;
mod loss_choice;
mod ngrams;
mod online;
mod options;
mod renumber;
mod ridge;
mod run;
mod setup;
mod single_pass;
mod snapshot;
mod start;
mod stopping;
mod stream;
mod subset;
mod survey;
mod temperature;
mod terms;
#[cfg(test)]
mod tests;
mod trials;
mod tuning;
mod warnings;
mod width;

pub use design::AutoFeatures;
pub use online::{Reach, partial_fit};
pub use options::UserOption;
pub use run::Run;
pub use single_pass::SinglePass;
pub use snapshot::Snapshot;
pub use stream::Stream;
pub use survey::Plan;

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
