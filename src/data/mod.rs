//! Data sets: rows of numbers or raw columns, with their labels and weights.

pub(crate) mod cells;
mod codes;
mod column;
mod column_builder;
pub(crate) mod copies;
mod dataset;
pub(crate) mod dates;
mod known;
mod label_column;
mod labels;
pub(crate) mod outliers;
mod packed;
pub(crate) mod privacy;
mod split;
mod table;
pub(crate) mod terms;
pub(crate) mod unicode;

pub use cells::{Decimal, is_missing};
pub use column::{CellValues, Column, Kind, Types};
pub use column_builder::{BLOCK_CELLS, ColumnBuilder};
pub use dataset::matrix_from_csr;
pub use dataset::{Dataset, Features, IndexBase, MAX_FEATURES, MAX_WEIGHTS};
pub use label_column::Wanted;
pub use labels::IdLists;
pub use labels::{Label, LabelTexts, Labels};
pub use packed::PackedCell;
pub use split::{Split, SplitBy, Splitter};
pub use table::Ngrams;
pub use table::{
    ColumnIndex, ColumnKey, ColumnPair, MAX_HASH_BITS, Naming, Origin, SourcePart, Table,
    TextOptions, loose_name,
};
pub use terms::Terms;
pub use terms::Texts;
pub use unicode::{composed, folded};
