//! Sequential SGD: a table of weights, the kernels that read and update it, and the loop over rows.

mod chunk;
mod shared;
mod steps;
mod table;
mod walker;

pub use chunk::Chunk;
pub use shared::SharedWeights;
pub use steps::{Damping, Descent, Ramp, Tally, Trace};
pub use table::{WeightLayout, WeightTable};
pub use walker::Walker;
