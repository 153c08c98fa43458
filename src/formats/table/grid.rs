//! Delimited records, collected into columns.

use std::ops::Range;

use wide::u8x16;

use super::delimited::{FieldParser, SPACES};
use super::pieces::{Cursor, RecordSyntax, count, first_line, is_comment};
use super::sheet::Sheet;
use crate::data::cells::trimmed;
use crate::data::{BLOCK_CELLS, PackedCell, Texts, composed};
use crate::error::Result;
use crate::warning::Warning;
use crate::work::Work;
use crate::{error, memory};

/// A tile of this many cells stays in the processor's nearest cache while it is written.
const TILE_CELLS: usize = 1 << 12;

pub struct DelimitedRows {
    pub delimiter: u8,
    quotes: Option<bool>,
    has_header: bool,
    /// Whether rows have a first field that the header lacks, as R writes them.
    has_row_names: bool,
    /// One for each field of a record; empty where there is no header.
    names: Vec<String>,
    /// For each of the sheet's columns, the index of its field in a record.
    fields: Vec<Option<usize>>,
    /// The line that set the number of fields.
    first_line: u64,
}

/// Records as packed cells, whose spans point into the text, which is not copied.
#[derive(Default)]
pub struct Grid {
    /// Tiles of `tile_rows` rows, each stored field after field.
    cells: Vec<PackedCell>,
    tile_rows: usize,
    /// What spans past the text's end point into.
    unescaped: String,
    /// For each row, the number of lines before it in the piece.
    lines: Vec<u32>,
}

impl Grid {
    /// Adds a row, and returns the cells from its first on. Its others follow every `tile_rows`.
    #[inline]
    fn add_row(&mut self, width: usize, line: u64) -> Result<&mut [PackedCell]> {
        let tile = self.tile_rows * width;
        let within = self.lines.len() & (self.tile_rows - 1);
        if within == 0 {
            memory::reserve(&mut self.cells, tile)?;
            self.cells.resize(self.cells.len() + tile, PackedCell::default());
        }
        memory::push(&mut self.lines, line as u32)?;
        let first = self.cells.len() - tile + within;
        Ok(&mut self.cells[first..])
    }

    /// One field's cells, a tile at a time.
    fn field(&self, field: usize, width: usize) -> impl Iterator<Item = &[PackedCell]> {
        (0..self.lines.len()).step_by(self.tile_rows).map(move |first| {
            &self.cells[first * width + field * self.tile_rows..]
                [..self.tile_rows.min(self.lines.len() - first)]
        })
    }
}

/// Which of 64 bytes are one of `signs`, a bit for each.
#[inline]
fn marks<const N: usize>(bytes: &[u8; 64], signs: [u8; N]) -> u64 {
    bytes.as_chunks::<16>().0.iter().enumerate().fold(0, |marks, (part, &lanes)| {
        let is = |sign| u8x16::new(lanes).simd_eq(u8x16::new([sign; 16]));
        let found = signs.into_iter().fold(u8x16::default(), |found, sign| found | is(sign));
        marks | u64::from(found.to_bitmask()) << (16 * part)
    })
}

/// Fills `ends` with where the fields of the line at `start` end. Returns false if it has a quote,
/// or another number of fields.
#[inline]
fn scan(text: &[u8], start: usize, delimiter: u8, ends: &mut [u32]) -> bool {
    let mut count = 0;
    let mut padded;
    for first in (start..text.len()).step_by(64) {
        let bytes = match text[first..].first_chunk() {
            Some(bytes) => bytes,
            None => {
                padded = std::array::from_fn(|at| text.get(first + at).copied().unwrap_or(b'\n'));
                &padded
            }
        };
        let stops = marks(bytes, [b'\n', b'"']);
        // The delimiters before the first stop, and that stop.
        let mut found = (marks(bytes, [delimiter]) | stops) & (stops ^ stops.wrapping_sub(1));
        let Some(own) = ends.get_mut(count..count + found.count_ones() as usize) else {
            return false;
        };
        count += own.len();
        for end in own {
            *end = first as u32 + found.trailing_zeros();
            found &= found - 1;
        }
        if stops != 0 {
            return count == ends.len() && text.get(ends[count - 1] as usize) == Some(&b'\n');
        }
    }
    false
}

impl DelimitedRows {
    pub fn new(parser: &FieldParser, has_header: bool, has_row_names: bool) -> Self {
        let delimiter = parser.delimiter;
        let quotes = parser.quotes;
        let names = Vec::new();
        let fields = Vec::new();
        Self { delimiter, quotes, has_header, has_row_names, names, fields, first_line: 0 }
    }

    pub fn has_begun(&self) -> bool {
        !self.names.is_empty()
    }

    /// Takes the columns from the first record. Returns false if that record is not complete yet.
    pub fn begin(&mut self, cursor: &mut Cursor, sheet: &mut Sheet) -> Result<bool> {
        let mut parser = FieldParser::new(self.delimiter, self.quotes);
        let Some(length) = parser.split(cursor.rest(), cursor.is_all, None)? else {
            return Ok(false);
        };
        let name =
            |field| if self.has_header { composed(field).into_owned() } else { String::new() };
        self.names = parser.fields.iter().map(name).collect();
        if let Some(name) = self.names[0].strip_prefix("# ") {
            self.names[0] = name.to_owned();
        }
        if self.has_row_names {
            self.names.insert(0, String::new());
        }
        if self.has_row_names && sheet.columns.is_empty() {
            let message = "each row has one more field than the header, so its first is taken for \
                           the row's name, as R writes it, and left out";
            sheet.warnings.push(Warning::new("ROW_NAMES", message.into()));
        }
        self.fields = sheet.match_columns(&self.names)?;
        self.first_line = cursor.lines + 1;
        if self.has_header {
            cursor.advance(length);
        }
        Ok(true)
    }

    /// The fast path, for a line with no quote and all its fields that is clearly neither blank nor
    /// a header. Returns false for any other line.
    #[inline]
    fn read_plain(&self, cursor: &mut Cursor, ends: &mut [u32], grid: &mut Grid) -> Result<bool> {
        let text = cursor.text;
        if !scan(text.as_bytes(), cursor.at, self.delimiter, ends) {
            return Ok(false);
        }
        let fields = || {
            let mut next = cursor.at;
            ends.iter()
                .map(move |&end| std::mem::replace(&mut next, end as usize + 1)..end as usize)
        };
        let mut named = fields().map(|field| trimmed(&text[field])).zip(&self.names);
        if named.find(|(field, _)| !field.is_empty()).is_none_or(|(field, name)| field == name) {
            return Ok(false);
        }
        let stride = grid.tile_rows;
        let row = grid.add_row(ends.len(), cursor.lines)?;
        for (at, field) in fields().enumerate() {
            let length = field.end - field.start;
            let short = PackedCell::short(&text.as_bytes()[field.start..], length);
            row[at * stride] = short.unwrap_or(PackedCell::spanning(field.start, length));
        }
        cursor.at = ends[ends.len() - 1] as usize + 1;
        cursor.lines += 1;
        Ok(true)
    }

    /// Whether `fields` are a data row, rather than a blank line or a repeated header.
    fn is_row(&self, fields: &Texts) -> Result<bool> {
        let width = self.names.len();
        // Files joined end to end repeat their header.
        let names = self.names.iter().skip(self.has_row_names.into());
        if fields.iter().all(str::is_empty)
            || (self.has_header && width > 1 && fields.iter().eq(names))
        {
            return Ok(false);
        }
        // A trailing delimiter, in the header or in a row, does not make a column.
        let lacks_only_blanks =
            self.names.iter().skip(fields.len()).all(|name| self.has_header && name.is_empty());
        if lacks_only_blanks && fields.iter().skip(width).all(str::is_empty) {
            return Ok(true);
        }
        let found = fields.len();
        let first = self.first_line;
        let mend = if found < width {
            "the row may be cut short"
        } else {
            "quote a field that holds the delimiter"
        };
        Err(error!(
            Parse,
            "the row has {found} fields, and line {first} has {width}: {mend}. If the table \
             starts lower or is split otherwise, pass skipLines or delimiter"
        ))
    }
}

impl RecordSyntax for DelimitedRows {
    type Batch = Grid;

    const QUOTES_SPAN_LINES: bool = true;

    fn parse(&self, cursor: &mut Cursor, end: usize, grid: &mut Grid) -> Result<()> {
        let width = self.names.len();
        let mut parser = None;
        let mut ends = memory::zeroed(width)?;
        let stride = 1 << (TILE_CELLS / width).clamp(1, BLOCK_CELLS).ilog2();
        grid.tile_rows = stride;
        while cursor.at < end {
            if cursor.skip_unsampled_line()
                || (self.delimiter != SPACES && self.read_plain(cursor, &mut ends, grid)?)
                || cursor.skip_blank_lines(end)
            {
                continue;
            }
            let top = first_line(cursor.rest());
            if width > 1 && is_comment(top) && count(self.delimiter, top) + 1 < width {
                cursor.advance(top.len());
                continue;
            }
            let parser =
                parser.get_or_insert_with(|| FieldParser::new(self.delimiter, self.quotes));
            let Some(length) = parser.split(cursor.rest(), cursor.is_all, Some(width))? else {
                break;
            };
            if self.is_row(&parser.fields)? {
                let mut unescaped = std::mem::take(&mut grid.unescaped);
                let row = grid.add_row(width, cursor.lines)?.iter_mut().step_by(stride);
                for (cell, field) in row.zip(parser.fields.iter()) {
                    *cell = match PackedCell::short(field.as_bytes(), field.len()) {
                        Some(short) => short,
                        None => {
                            let start = cursor.text.len() + unescaped.len();
                            memory::extend_text(&mut unescaped, field)?;
                            PackedCell::spanning(start, field.len())
                        }
                    };
                }
                grid.unescaped = unescaped;
            }
            cursor.advance(length);
        }
        Ok(())
    }

    fn add(
        &mut self,
        text: &str,
        grids: &[(u64, Grid)],
        sheet: &mut Sheet,
        work: &Work,
    ) -> Result<()> {
        let first_row = sheet.rows();
        let width = self.names.len();
        sheet.fill(work, |at, column| {
            let Some(&Some(field)) = self.fields.get(at) else { return Ok(()) };
            let mut row = first_row;
            for (_, grid) in grids {
                let text_of = |span: Range<usize>| match span.start.checked_sub(text.len()) {
                    Some(start) => &grid.unescaped[start..][..span.len()],
                    None => &text[span],
                };
                let mut set = |cells: &[PackedCell]| {
                    let first = row;
                    row += cells.len();
                    column.cells.set_cells(cells, text_of, |at| first + at)
                };
                if grid.tile_rows == BLOCK_CELLS {
                    grid.field(field, width).try_for_each(set)?;
                    continue;
                }
                // A wide table's tiles have few rows.
                let mut cells = grid.field(field, width).flatten().peekable();
                while cells.peek().is_some() {
                    let mut block = [PackedCell::default(); BLOCK_CELLS];
                    let count =
                        block.iter_mut().zip(&mut cells).map(|(to, cell)| *to = *cell).count();
                    set(&block[..count])?;
                }
            }
            Ok(())
        })?;
        grids.iter().try_for_each(|(before, grid)| sheet.end_rows(*before, &grid.lines))
    }
}
