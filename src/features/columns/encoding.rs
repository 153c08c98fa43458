//! How one column becomes features. Each kind of column is a file that implements [`Encode`], and a
//! line in the list below. `src/ts/predict/encodings.ts` has its twin.

use serde::{Deserialize, Serialize};

use super::{Category, Date, Number, Text};
use crate::data::{Column, Kind, Table};
use crate::error::{Error, Result};

/// A kind of column's part in a recipe.
pub trait Encode: Sized {
    /// Its form in a saved model. A field that a reader does not know could change the features, so
    /// it is refused; a new one needs a default that keeps the earlier rule.
    type Saved;

    /// Learns from a column of the training rows.
    fn fit(source: Source) -> Result<Self>;

    /// Parses each of a column's distinct values once. With no column, the one value is missing.
    fn parse(&self, source: Option<Source>) -> Result<Parsed>;

    /// What [`Self::encode`] takes in place of `parsed`, where working that out once saves time.
    fn prepare(&self, _parsed: &Parsed) -> Result<Option<Parsed>> {
        Ok(None)
    }

    /// Calls `emit(row, feature, value)` for cells, each a row and a code. A row's features rise.
    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], emit: impl FnMut(usize, usize, f32));

    fn features(&self) -> usize;

    /// What a person calls one of its features.
    fn name(&self, column: &str, feature: usize) -> String;

    /// Whether one that was read from a file is safe to use.
    fn is_valid(&self) -> bool;

    fn save(&self) -> Result<Self::Saved>;

    fn restore(saved: Self::Saved) -> Result<Self>;
}

macro_rules! encodings {
    ($($type:ident for $kind:ident,)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Encoding {
            $($type($type),)*
        }

        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub enum SavedEncoding {
            $($type(<$type as Encode>::Saved),)*
        }

        impl Encoding {
            pub fn kind(&self) -> Kind {
                match self { $(Self::$type(_) => Kind::$kind,)* }
            }
        }

        impl Encode for Encoding {
            type Saved = SavedEncoding;

            fn fit(source: Source) -> Result<Self> {
                match source.column().kind {
                    $(Kind::$kind => $type::fit(source).map(Self::$type),)*
                    _ => unreachable!("only columns of features are fitted"),
                }
            }

            fn parse(&self, source: Option<Source>) -> Result<Parsed> {
                match self { $(Self::$type(it) => it.parse(source),)* }
            }

            fn prepare(&self, parsed: &Parsed) -> Result<Option<Parsed>> {
                match self { $(Self::$type(it) => it.prepare(parsed),)* }
            }

            #[inline]
            fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], emit: impl FnMut(usize, usize, f32)) {
                match self { $(Self::$type(it) => it.encode(parsed, cells, emit),)* }
            }

            fn features(&self) -> usize {
                match self { $(Self::$type(it) => it.features(),)* }
            }

            fn name(&self, column: &str, feature: usize) -> String {
                match self { $(Self::$type(it) => it.name(column, feature),)* }
            }

            fn is_valid(&self) -> bool {
                match self { $(Self::$type(it) => it.is_valid(),)* }
            }

            fn save(&self) -> Result<SavedEncoding> {
                match self { $(Self::$type(it) => it.save().map(SavedEncoding::$type),)* }
            }

            fn restore(saved: SavedEncoding) -> Result<Self> {
                match saved { $(SavedEncoding::$type(it) => $type::restore(it).map(Self::$type),)* }
            }
        }
    };
}

encodings! {
    Number for Numeric,
    Date for Date,
    Category for Categorical,
    Text for Text,
}

/// What an encoding makes of each of a column's distinct values. Text is parsed later, row by row.
#[derive(Default)]
pub enum Parsed {
    Numbers(Vec<f32>),
    Times(Vec<f64>),
    Features(Vec<u32>),
    #[default]
    Text,
}

/// For `skip_serializing_if`.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A column together with its table, which knows where its cells came from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub table: &'a Table,
    pub at: usize,
}

impl<'a> Source<'a> {
    pub fn column(self) -> &'a Column {
        &self.table.columns[self.at]
    }

    pub fn counts(self) -> Result<Vec<u32>> {
        self.column().counts()
    }

    /// A value as a number that float32 can hold.
    #[inline]
    pub fn number(self, code: usize) -> Option<f64> {
        self.column().number(code).filter(|&number| (number as f32).is_finite())
    }

    /// Whether so few rows have a value that a feature for the others would dwarf the data, as it
    /// would where each record has keys of its own.
    pub fn is_nearly_empty(self, present: usize) -> bool {
        present < self.table.rows() / 20
    }

    pub fn title(self) -> String {
        self.table.title(self.at)
    }

    pub fn locate(self, code: usize, error: Error) -> Error {
        self.table.locate_value(self.at, code, error)
    }
}
