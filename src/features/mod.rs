//! From rows to features: recipes, tokens and encodings, and the features' statistics.

mod columns;
mod recipe;
pub mod statistics;
mod tokens;

pub use columns::{
    Aliases, Basis, Category, ColumnRecipe, Cross, Date, Draft, Encoding, Factor, Flag, Input,
    Insertion, Number, Place, Reading, Spline, Text, Vocabulary, YEAR, functions_at,
    position_among,
};
pub use recipe::Recipe;
pub use tokens::word_count;
