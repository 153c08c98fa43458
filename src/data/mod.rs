//! Data sets: rows, their labels and weights, and the recipe that turns rows into features.

mod cells;
mod columns;
mod dataset;
mod labels;
mod recipe;
mod rows;
mod table;
mod terms;
mod texts;
mod tokens;
mod unicode;

pub use cells::{Decimal, is_missing};
pub use columns::{ColumnRecipe, Place};
pub use dataset::{Dataset, Features, IndexBase, MOST_FEATURES};
pub use labels::{Label, LabelTexts, Labels};
pub use recipe::Recipe;
pub use rows::matrix_from_csr;
pub use table::{Column, ColumnIndex, Kind, Naming, Table, TextOptions, loose_name};
pub use terms::Terms;
pub use texts::Texts;
pub use tokens::{Ngrams, word_count};
pub use unicode::{composed, folded};
