//! A training run, from options and rows to a model.
//!
//! Data flows one way: `Plan` → `Survey` → `Trainer` → [`Run`] → `Model`. The survey reads the rows
//! once, to fit the recipe (the feature encoding) and gather statistics. The trainer tunes the
//! hyperparameters and sets up the solver, for any source. A run then makes pass after pass;
//! `partial_fit` makes one.
//!
//! With default options the data decides the solver, in `Setup::solver`:
//!
//! | Data | Solver |
//! | --- | --- |
//! | Table without text, small enough to choose terms on all rows | Backfitting (`terms`) |
//! | Other tables with terms; wide sparse rows | SymSGD, stopped early (`trials`) |
//! | Narrow numeric rows | SymSGD, then L-BFGS (`ridge`) |

pub mod checkpoint;
mod cleaning;
pub mod cluster;
mod design;
mod exposure;
mod holdout;
mod intervals;
mod leaks;
mod loss_choice;
mod ngrams;
mod online;
mod pace;
mod penalty;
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
mod thinning;
mod trainer;
mod trials;
mod tuning;
mod warnings;
mod width;

pub use design::AutoFeatures;
pub use intervals::with_intervals;
pub use online::{Lesson, Reach, partial_fit};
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
