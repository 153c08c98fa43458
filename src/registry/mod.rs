//! A tree of named values, addressed by patterns. `docs/registry.md` gives the rules.

mod assign;
mod merge;
mod pattern;
mod tree;
mod value;

pub use assign::assign;
pub use merge::Merger;
pub use merge::{Merged, Step, merge};
pub use tree::{Place, Registry};
pub use value::Value;
