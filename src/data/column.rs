//! One raw column, dictionary-encoded: a list of values, and each row's code (its index in the
//! list). Parsing and feature look-up then happen once per value, not once per row.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;

use super::cells::{Decimal, filler, is_missing};
use super::codes::Codes;
use super::privacy::find_filler;
use super::{ColumnBuilder, Label, Ngrams, Texts, dates};
use crate::error::Result;
use crate::memory;

/// A column's role in training. Deserialised from the name of the option that lists such columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Label,
    Weight,
    Exposure,
    Id,
    #[default]
    #[serde(rename = "ignore")]
    Ignored,
    Numeric,
    Date,
    Categorical,
    Text,
    /// The first item of an array that is read as a set. It stands for the whole array.
    List,
    /// The first item of an array of numbers that is read as one block, such as an embedding.
    Vector,
    /// A later item of a list or a vector.
    Item,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_ascii_lowercase()
    }

    /// The option that lists columns of this kind.
    pub fn option(self) -> String {
        if self == Self::Ignored { "ignore".into() } else { self.name() }
    }

    pub fn is_feature(self) -> bool {
        !matches!(
            self,
            Self::Label | Self::Weight | Self::Exposure | Self::Id | Self::Ignored | Self::Item
        )
    }

    /// Whether a cell has many terms or numbers, and not one value.
    pub fn is_bag(self) -> bool {
        self == Self::Text || self.is_array()
    }

    /// Whether the column stands for all the items of an array.
    pub fn is_array(self) -> bool {
        matches!(self, Self::List | Self::Vector)
    }
}

/// A column's dictionary. Code 0 is the empty value: no text, or NaN. Values may repeat.
#[derive(Debug, PartialEq)]
pub enum CellValues {
    /// Trimmed but otherwise unparsed, so that a model can read any file by its own recipe.
    Texts(Texts),
    Numbers(Vec<f64>),
    /// Seconds since 1970.
    Times(Vec<f64>),
}

impl CellValues {
    pub fn count(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Numbers(all) | Self::Times(all) => all.len(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.bytes(),
            Self::Numbers(all) | Self::Times(all) => 8 * all.len(),
        }
    }

    #[inline]
    pub fn text(&self, code: usize) -> Cow<'_, str> {
        match self {
            Self::Texts(texts) => texts.get(code).into(),
            _ if code == 0 => "".into(),
            Self::Numbers(numbers) => numbers[code].to_string().into(),
            Self::Times(times) => dates::spell(times[code]).into(),
        }
    }

    #[inline]
    pub fn is_missing(&self, code: usize) -> bool {
        match self {
            Self::Texts(texts) => texts.bytes_of(code).len() <= 4 && is_missing(texts.get(code)),
            _ => code == 0,
        }
    }
}

/// Which kinds of value a column has held.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Types {
    pub strings: bool,
    pub booleans: bool,
    pub numbers: bool,
    /// JSON arrays of labels.
    pub lists: bool,
    /// Labels with spaces between them.
    pub words: bool,
    /// The file declares them to be categories.
    pub categories: bool,
    /// The file declares them to be pandas' index.
    pub index: bool,
}

impl Types {
    pub fn add(&mut self, more: Self) {
        self.strings |= more.strings;
        self.booleans |= more.booleans;
        self.numbers |= more.numbers;
        self.lists |= more.lists;
        self.words |= more.words;
        self.categories |= more.categories;
        self.index |= more.index;
    }

    /// Whether the values came from a typed source, where the decimal mark is always a point.
    pub fn is_typed(self) -> bool {
        self.strings || self.booleans || self.numbers
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// The column's role in training. A fitted recipe ignores this.
    pub kind: Kind,
    /// The decimal mark; `None` until a value has shown it.
    pub decimal: Option<Decimal>,
    /// Whether 01/02/2024 is in February; `None` until a date has shown it.
    pub day_first: Option<bool>,
    /// Words that stand for a missing number or date, as `cells::filler` spells them.
    pub fillers: Vec<String>,
    /// The currency or per cent sign of its first amount.
    pub unit: Option<String>,
    pub types: Types,
    /// Whether its name says that it holds people's names, numbers or addresses.
    pub is_personal: bool,
    /// Whether it has had no value in a stream so far, and no option says what it is.
    pub is_undecided: bool,
    /// Whether training gives its numbers a curve.
    pub is_curved: bool,
    /// Whether the score must be monotone in it, so that no number may be read as missing.
    pub is_monotone: bool,
    /// Overrides the table's n-grams.
    pub ngrams: Option<Ngrams>,
    pub values: Arc<CellValues>,
    /// Each row's index in `values`.
    pub codes: Arc<Codes>,
    /// Each value as a number or NaN, where the reader has parsed them already.
    pub numbers: Option<Arc<Vec<f64>>>,
}

impl Column {
    pub fn cell(&self, row: usize) -> Cow<'_, str> {
        self.values.text(self.codes.get(row))
    }

    /// The name that a user knows it by, which for an array has no item number.
    pub fn whole_name(&self) -> &str {
        self.name.strip_suffix(".0").filter(|_| self.kind.is_array()).unwrap_or(&self.name)
    }

    #[inline]
    pub fn is_missing(&self, code: usize) -> bool {
        self.values.is_missing(code)
    }

    /// A value as a program would want it: a number where the column has quantities, else as written.
    pub fn value(&self, code: usize) -> Option<Label> {
        let is_number =
            matches!(self.kind, Kind::Numeric | Kind::Vector | Kind::Weight | Kind::Exposure)
                || (self.types.numbers && !self.types.strings);
        let is_flag = self.types.booleans && !self.types.strings && !self.types.numbers;
        match self.number(code).filter(|number| {
            is_number && (self.kind == Kind::Numeric || number.abs() < 2f64.powi(53))
        }) {
            _ if code == 0 || (self.kind != Kind::Text && self.is_missing(code)) => None,
            Some(number) => Some(Label::Number(number)),
            None if is_flag => Some(Label::Boolean(self.values.text(code) == "true")),
            None => Some(Label::Text(self.values.text(code).into())),
        }
    }

    /// Which of the `fillers` a value is.
    pub fn filler(&self, fillers: &[String], code: usize) -> Option<usize> {
        find_filler(fillers, &filler(&self.values.text(code)))
    }

    /// Whether a value is a typed time that stands for "never" or "unknown", such as 9999-12-31.
    pub fn is_far_time(&self, code: usize) -> bool {
        matches!(&*self.values, CellValues::Times(times) if code > 0 && dates::is_far(times[code]))
    }

    /// The column with these spellings, and the numbers that they spell, as empty cells.
    pub fn without(&self, spellings: &[String]) -> Result<Self> {
        let numbers: Vec<f64> = spellings.iter().filter_map(|text| text.parse().ok()).collect();
        let is_listed = |code: usize| {
            spellings.iter().any(|text| *text == self.values.text(code))
                || self.number(code).is_some_and(|number| numbers.contains(&number))
        };
        let listed = memory::collected((0..self.values.count()).map(is_listed))?;
        if !listed.contains(&true) {
            return Ok(self.clone());
        }
        let mut kept = ColumnBuilder::new(1)?;
        for row in (0..self.codes.rows).filter(|&row| !listed[self.codes.get(row)]) {
            kept.set_like(row, self, row)?;
        }
        let Self { values, codes, .. } = kept.finish(String::new(), self.codes.rows)?;
        Ok(Self { values, codes, numbers: None, ..self.clone() })
    }

    pub fn bytes(&self) -> usize {
        self.values.bytes() + self.codes.bytes + self.numbers.as_ref().map_or(0, |n| 8 * n.len())
    }

    /// A value as a finite number.
    #[inline]
    pub fn number(&self, code: usize) -> Option<f64> {
        let number = match (&self.numbers, &*self.values) {
            (Some(numbers), _) => numbers[code],
            (_, CellValues::Numbers(numbers)) => numbers[code],
            (_, CellValues::Texts(texts)) => {
                return self.decimal.unwrap_or(Decimal::Point).parse(texts.get(code));
            }
            (_, CellValues::Times(_)) => return None,
        };
        number.is_finite().then_some(number)
    }

    /// A value in seconds since 1970, read as `[day first, month first]`.
    pub fn times(&self, code: usize) -> Option<[f64; 2]> {
        match &*self.values {
            CellValues::Times(times) => (code > 0).then_some([times[code]; 2]),
            values => dates::parse(&values.text(code))
                .or_else(|| Some([dates::of_number(self.number(code)?)?; 2])),
        }
    }

    /// How many rows have each value.
    pub fn counts(&self) -> Result<Vec<u32>> {
        self.codes.counts(self.values.count())
    }

    /// How many rows have no value. In text, only an empty cell has none.
    pub fn missing(&self) -> Result<usize> {
        let is_filler =
            |code| self.number(code).is_none() && self.filler(&self.fillers, code).is_some();
        let is_missing = |code: usize| match self.kind {
            Kind::Text => code == 0,
            _ => self.values.is_missing(code) || (!self.fillers.is_empty() && is_filler(code)),
        };
        let counts = self.counts()?;
        Ok((0..counts.len())
            .filter(|&code| is_missing(code))
            .map(|code| counts[code] as usize)
            .sum())
    }

    pub fn first_row(&self, has: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.codes.rows).find(|&row| has(self.codes.get(row)))
    }

    /// A column of the given rows, sharing this one's dictionary.
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        Ok(Self { codes: self.codes.select(rows)?.into(), ..self.clone() })
    }
}
