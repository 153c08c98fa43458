//! One raw column, dictionary-encoded: a list of values, and each row's code (its index in the
//! list). Parsing and feature look-up then happen once per value, not once per row.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;

use super::cells::{Decimal, filler, is_missing, trimmed};
use super::codes::{Codes, CodesBuilder};
use super::known::{CellKey, Known};
use super::privacy::find_filler;
use super::{Label, Ngrams, PackedCell, Texts, dates};
use crate::error::Result;
use crate::{error, memory};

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

    fn bytes(&self) -> usize {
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

/// Limits on the texts indexed for deduplication: over all columns, and in one column.
const KNOWN_IN_ALL_COLUMNS: usize = 1 << 20;
const MAX_KNOWN: usize = 1 << 14;
/// The most cells that [`ColumnBuilder::set_cells`] takes.
pub const BLOCK_CELLS: usize = u64::BITS as usize;
const RECENT_NUMBERS: usize = 1 << 9;

pub struct ColumnBuilder {
    values: CellValues,
    codes: CodesBuilder,
    known: Known,
    /// Codes of numbers or times, by a hash of their bits.
    recent: Vec<u32>,
    /// Estimated extra bytes for the features of long texts, over all cells.
    text_bytes: usize,
}

impl ColumnBuilder {
    /// `width` is the table's column count, which divides the deduplication budget.
    pub fn new(width: usize) -> Result<Self> {
        let mut texts = Texts::default();
        texts.push("")?;
        Ok(Self {
            values: CellValues::Texts(texts),
            codes: CodesBuilder::default(),
            known: Known::new((KNOWN_IN_ALL_COLUMNS / width.max(1)).clamp(64, MAX_KNOWN)),
            recent: Vec::new(),
            text_bytes: 0,
        })
    }

    /// An upper estimate of the bytes that the cells and their features will take.
    pub fn footprint(&self) -> usize {
        (self.values.bytes() + 12 * self.codes.filled()).saturating_add(self.text_bytes)
    }

    /// The code of a trimmed text, which is added if it is not known.
    #[inline]
    fn code_of(&mut self, text: &str, key: CellKey) -> Result<u32> {
        let texts = loop {
            match &mut self.values {
                _ if text.is_empty() => return Ok(0),
                CellValues::Texts(texts) => break texts,
                _ => self.spell_out()?,
            }
        };
        // Each word of a text becomes a matrix entry; a short cell makes only one.
        self.text_bytes = self.text_bytes.saturating_add(2 * text.len().saturating_sub(12));
        let mut code = self.known.find(text, key, texts);
        if code == 0 {
            code = texts.len() as u32;
            texts.push(text)?;
            self.known.add(key, code)?;
        }
        Ok(code)
    }

    /// Rows must ascend. Skipped rows are empty.
    pub fn set_text(&mut self, row: usize, text: &str) -> Result<()> {
        let code = self.code_of(text, CellKey::of(text))?;
        self.codes.set(row, code)
    }

    /// Sets up to [`BLOCK_CELLS`] cells, without the white space around them. `text_of` gives the
    /// text of a span.
    pub fn set_cells<'a>(
        &mut self,
        cells: &[PackedCell],
        text_of: impl Fn(Range<usize>) -> &'a str,
        row_of: impl Fn(usize) -> usize,
    ) -> Result<()> {
        // First the cells that are found at once, with no branch that is hard to predict.
        let mut keys = [CellKey::default(); BLOCK_CELLS];
        let mut codes = [0; BLOCK_CELLS];
        let codes = &mut codes[..cells.len()];
        let mut spans = 0u64;
        for (at, (key, &cell)) in keys.iter_mut().zip(cells).enumerate() {
            *key = CellKey::of_short(cell);
            if let Some(span) = cell.span() {
                *key = CellKey::of(text_of(span));
                spans |= 1 << at;
            }
        }
        self.known.at_home(&keys, codes);
        let found = cells.iter().zip(&*codes).rev();
        let mut others = spans
            | found
                .fold(0, |bits, (cell, &code)| bits << 1 | u64::from((code == 0) & (cell.0 != 0)));
        let mut room = [0; 8];
        while others != 0 {
            let at = others.trailing_zeros() as usize;
            others &= others - 1;
            let text = match cells[at].span() {
                Some(span) => text_of(span),
                None => cells[at]
                    .unpack(&mut room)
                    .ok_or_else(|| error!(Parse, "a cell is not UTF-8"))?,
            };
            codes[at] = match trimmed(text) {
                bare if bare.len() == text.len() => self.code_of(text, keys[at])?,
                bare => self.code_of(bare, CellKey::of(bare))?,
            };
        }
        self.codes.set_all(codes, row_of)
    }

    /// Converts the values to text, for a column of mixed types.
    #[cold]
    fn spell_out(&mut self) -> Result<()> {
        let mut texts = Texts::default();
        (0..self.values.count()).try_for_each(|code| texts.push(&self.values.text(code)))?;
        self.values = CellValues::Texts(texts);
        Ok(())
    }

    /// A number or, with `is_time`, seconds since 1970. NaN is an empty cell.
    pub fn set_number(&mut self, row: usize, number: f64, is_time: bool) -> Result<()> {
        let code = self.code_of_number(number, is_time)?;
        self.codes.set(row, code)
    }

    /// [`Self::set_number`] for up to [`BLOCK_CELLS`] numbers.
    pub fn set_numbers(
        &mut self,
        numbers: impl ExactSizeIterator<Item = f64>,
        is_time: bool,
        row_of: impl Fn(usize) -> usize,
    ) -> Result<()> {
        let mut codes = [0; BLOCK_CELLS];
        let codes = &mut codes[..numbers.len()];
        for (code, number) in codes.iter_mut().zip(numbers) {
            *code = self.code_of_number(number, is_time)?;
        }
        self.codes.set_all(codes, row_of)
    }

    #[inline(always)]
    fn code_of_number(&mut self, number: f64, is_time: bool) -> Result<u32> {
        if number.is_nan() {
            return Ok(0);
        }
        if self.values.count() == 1 {
            self.values =
                if is_time { CellValues::Times } else { CellValues::Numbers }(vec![f64::NAN]);
            self.recent = memory::zeroed(RECENT_NUMBERS)?;
        }
        let all = match (&mut self.values, is_time) {
            (CellValues::Numbers(all), false) | (CellValues::Times(all), true) => all,
            _ => {
                let text = if is_time { dates::spell(number) } else { number.to_string() };
                return self.code_of(&text, CellKey::of(&text));
            }
        };
        let bits = number.to_bits();
        let hash = ((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        let slot = hash % RECENT_NUMBERS;
        if all[self.recent[slot] as usize] != number {
            self.recent[slot] = all.len() as u32;
            memory::push(all, number)?;
        }
        Ok(self.recent[slot])
    }

    /// Gives `row` the value that `from` has in the row `source`.
    pub fn set_like(&mut self, row: usize, from: &Column, source: usize) -> Result<()> {
        match (&*from.values, from.codes.get(source)) {
            (_, 0) => Ok(()),
            (CellValues::Texts(texts), code) => self.set_text(row, texts.get(code)),
            (CellValues::Numbers(all), code) => self.set_number(row, all[code], false),
            (CellValues::Times(all), code) => self.set_number(row, all[code], true),
        }
    }

    pub fn finish(self, name: String, rows: usize) -> Result<Column> {
        Ok(Column {
            name,
            kind: Kind::Ignored,
            decimal: None,
            day_first: None,
            fillers: Vec::new(),
            unit: None,
            types: Types::default(),
            is_personal: false,
            is_undecided: false,
            is_curved: false,
            is_monotone: false,
            ngrams: None,
            values: self.values.into(),
            codes: self.codes.finish(rows)?.into(),
            numbers: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_come_back_past_the_known_values_and_across_types() {
        let mut builder = ColumnBuilder::new(usize::MAX).unwrap();
        let mut expected = vec!["2.5".to_owned(), String::new(), "1970-01-02".into()];
        builder.set_number(0, 2.5, false).unwrap();
        builder.set_number(2, 86_400.0, true).unwrap();
        for row in 3..1000 {
            expected.push(format!("v{}", row * row % 211));
            builder.set_text(row, &expected[row]).unwrap();
        }
        let column = builder.finish(String::new(), 1000).unwrap();
        assert!((0..1000).map(|row| column.cell(row)).eq(expected));
    }
}
