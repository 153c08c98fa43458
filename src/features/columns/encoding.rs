//! How one column becomes features. Each kind of column has a file that implements [`Encode`], and
//! a line in the list below. `src/ts/predict/encodings.ts` must agree.

use serde::{Deserialize, Serialize};

use super::{Category, Date, List, Number, Text, Vector};
use crate::data::privacy::MIN_READABLE_ROWS;
use crate::data::{Column, ColumnIndex, Kind, Table};
use crate::error::{Error, Result};

/// The encoding of one kind of column.
pub trait Encode: Sized {
    /// The form in a saved model. An unknown field is refused, since it could change the features.
    /// A new field needs a default that keeps the earlier behaviour.
    type Saved;

    /// Learns from a column of the training rows.
    fn fit(source: Source) -> Result<Self>;

    /// Parses each distinct value of the column once. An absent column has one value, which is
    /// missing.
    fn parse(&self, source: Option<Source>) -> Result<Parsed>;

    /// Optionally precomputes what [`Self::encode`] takes in place of `parsed`, once per distinct
    /// value.
    fn prepare(&self, _parsed: &Parsed) -> Result<Option<Parsed>> {
        Ok(None)
    }

    /// Calls `emit(row, feature, value)` for each `[row, code]` cell, with a row's features
    /// ascending.
    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], emit: impl FnMut(usize, usize, f32));

    /// The rows whose values were not taken as they stand.
    fn doubt(&self, _source: Source, _parsed: &Parsed) -> Result<Option<Doubt>> {
        Ok(None)
    }

    fn features(&self) -> usize;

    /// The display name of a feature.
    fn name(&self, column: &str, feature: usize) -> String;

    /// Whether an encoding that was read from a file is safe to use.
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

            fn doubt(&self, source: Source, parsed: &Parsed) -> Result<Option<Doubt>> {
                match self { $(Self::$type(it) => it.doubt(source, parsed),)* }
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
    List for List,
    Vector for Vector,
}

/// A column's distinct values, parsed and indexed by code. Text is tokenised later, row by row.
#[derive(Default)]
pub enum Parsed {
    Numbers(Vec<f32>),
    Times(Vec<f64>),
    Features(Vec<u32>),
    /// For an input of several columns, by row and not by code: sorted `[row, feature]` pairs.
    Rows(Vec<[u32; 2]>),
    /// By row too: each row's items, with NaN for a missing one.
    Vectors(Vec<f32>),
    #[default]
    Text,
}

/// Some rows of a column, by their count and the code of the first value among them.
#[derive(Clone, Copy)]
pub struct Doubt {
    pub rows: usize,
    pub code: usize,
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

    /// The columns of the array that this column starts; itself, if it is a lone value.
    pub fn items(self) -> Result<Vec<Self>> {
        let index = ColumnIndex::new(self.table)?;
        let name = &self.column().name;
        let name = name.strip_suffix(".0").unwrap_or(name);
        let all = index.find(name)?.into_iter().chain(index.items(name));
        Ok(all.map(|at| Self { at, ..self }).collect())
    }

    pub fn counts(self) -> Result<Vec<u32>> {
        self.column().counts()
    }

    /// A value as a number that float32 can hold.
    #[inline]
    pub fn number(self, code: usize) -> Option<f64> {
        self.column().number(code).filter(|&number| (number as f32).is_finite())
    }

    /// Whether under 5% of the rows have a value, as when each record has its own keys. A
    /// missing-value indicator would then have far more entries than the data.
    pub fn is_nearly_empty(self, present: usize) -> bool {
        present < self.table.rows() / 20
    }

    /// The rows whose value's code passes `test`, if there are any.
    pub fn doubt(self, test: impl Fn(usize) -> bool) -> Result<Option<Doubt>> {
        let mut codes = (1..self.column().values.count()).filter(|&code| test(code)).peekable();
        if codes.peek().is_none() {
            return Ok(None);
        }
        let counts = self.counts()?;
        let each = codes
            .filter(|&code| counts[code] > 0)
            .map(|code| Doubt { rows: counts[code] as usize, code });
        Ok(each.reduce(|first, more| Doubt { rows: first.rows + more.rows, ..first }))
    }

    /// In how many distinct rows a term must be for a saved model to spell it out.
    pub fn min_readable_rows(self) -> u32 {
        let usual = if self.column().is_personal { u32::MAX } else { MIN_READABLE_ROWS };
        self.table.text.min_rows.unwrap_or(usual)
    }

    /// Whether this is the start of a stream that is sorted by `value(code)`, so that the rest of
    /// the range is yet to come.
    pub fn is_rising_chunk(self, value: impl Fn(usize) -> f64) -> bool {
        let rows = (0..self.table.rows()).step_by(self.table.rows() / 16 + 1);
        let spaced =
            || rows.clone().map(|row| value(self.column().codes.get(row))).filter(|x| !x.is_nan());
        !self.table.is_representative() && spaced().is_sorted() != spaced().map(|x| -x).is_sorted()
    }

    pub fn title(self) -> String {
        self.table.title(self.at)
    }

    pub fn locate(self, code: usize, error: Error) -> Error {
        self.table.locate_value(self.at, code, error)
    }
}
