//! Data sets: rows of numbers or raw columns, with their labels and weights.

pub(crate) mod cells;
mod codes;
mod column;
mod dataset;
pub(crate) mod dates;
mod known;
mod label_sets;
mod labels;
mod ngrams;
mod rows;
mod split;
mod table;
pub(crate) mod terms;
mod texts;
pub(crate) mod unicode;

pub use cells::{Decimal, is_missing};
pub use column::{Column, ColumnBuilder, Kind, Values};
pub use dataset::{Dataset, Features, IndexBase, MOST_FEATURES};
pub use known::CellKey;
pub use label_sets::IdLists;
pub use labels::{Label, LabelTexts, Labels};
pub use ngrams::Ngrams;
pub use rows::matrix_from_csr;
pub use split::{Split, SplitBy, Splitter};
pub use table::{
    ColumnIndex, ColumnKey, MOST_HASH_BITS, Naming, Origin, Pair, Part, Table, TextOptions,
    loose_name,
};
pub use terms::Terms;
pub use texts::Texts;
pub use unicode::{composed, folded};
