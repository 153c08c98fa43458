//! Builds a column's dictionary and codes from its cells, row after row.

use std::ops::Range;

use super::cells::trimmed;
use super::codes::CodesBuilder;
use super::known::{CellKey, Known};
use super::{CellValues, Column, Kind, PackedCell, Texts, Types, dates};
use crate::error::Result;
use crate::{error, memory};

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
