//! From rows to features: recipes, tokens and encodings, and the features' statistics.

mod columns;
mod recipe;
pub mod statistics;
mod tokens;

pub use columns::*;
pub use recipe::Recipe;
pub use tokens::word_count;
