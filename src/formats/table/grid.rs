//! Delimited records, collected into columns.

use wide::u8x16;

use super::delimited::{FieldParser, SPACES};
use super::pieces::{Cursor, RecordSyntax, count, first_line, is_comment};
use super::sheet::Sheet;
use crate::data::{CellKey, Texts, composed};
use crate::error::Result;
use crate::warning::Warning;
use crate::work::Work;
use crate::{error, memory};

/// The cells added to a column at once.
const BLOCK_ROWS: usize = 64;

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

/// Records as byte ranges of the text, which is not copied.
#[derive(Default)]
pub struct FieldSpans {
    /// Each field's start and end, row after row. Offsets past the text's end are in `unescaped`.
    spans: Vec<[u32; 2]>,
    unescaped: String,
    /// For each row, the number of lines before it in the piece.
    lines: Vec<u32>,
}

impl FieldSpans {
    /// A field without the white space around it.
    #[inline]
    fn cell<'a>(&'a self, text: &'a str, [start, end]: [u32; 2]) -> (&'a str, CellKey) {
        let length = (end - start) as usize;
        let start = start as usize;
        let rest =
            if start < text.len() { &text[start..] } else { &self.unescaped[start - text.len()..] };
        CellKey::trimmed(rest, length)
    }
}

/// Appends the field spans of the line at `start`, and returns its end; `None` at a quote, or if it
/// has more than `width` fields. `spans` must have room for `width` more.
#[inline]
fn scan(
    text: &[u8],
    start: usize,
    delimiter: u8,
    width: usize,
    spans: &mut Vec<[u32; 2]>,
) -> Option<usize> {
    let signs = [u8x16::new([delimiter; 16]), u8x16::new([b'\n'; 16]), u8x16::new([b'"'; 16])];
    let most = spans.len() + width;
    let mut open = start;
    for first in (start..text.len()).step_by(16) {
        let lanes = u8x16::new(text[first..].first_chunk().copied().unwrap_or_else(|| {
            std::array::from_fn(|at| text.get(first + at).copied().unwrap_or(b'\n'))
        }));
        let mut found =
            (lanes.simd_eq(signs[0]) | lanes.simd_eq(signs[1]) | lanes.simd_eq(signs[2]))
                .to_bitmask();
        while found != 0 {
            let at = first + found.trailing_zeros() as usize;
            found &= found - 1;
            if text[at] == b'"' || spans.len() == most {
                return None;
            }
            spans.push([open as u32, at as u32]);
            open = at + 1;
            if text[at] == b'\n' {
                return Some(open);
            }
        }
    }
    None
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
    fn read_plain(&self, cursor: &mut Cursor, grid: &mut FieldSpans) -> bool {
        let before = grid.spans.len();
        let width = self.names.len();
        let text = cursor.text;
        if let Some(end) = scan(text.as_bytes(), cursor.at, self.delimiter, width, &mut grid.spans)
        {
            let fields = grid.spans[before..]
                .iter()
                .map(|&[a, b]| CellKey::trimmed(&text[a as usize..], (b - a) as usize).0);
            let first_filled = fields.zip(&self.names).find(|(field, _)| !field.is_empty());
            if grid.spans.len() == before + width && first_filled.is_some_and(|(f, name)| f != name)
            {
                grid.lines.push(cursor.lines as u32);
                cursor.at = end;
                cursor.lines += 1;
                return true;
            }
        }
        grid.spans.truncate(before);
        false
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
    type Batch = FieldSpans;

    const QUOTES_SPAN_LINES: bool = true;

    fn parse(&self, cursor: &mut Cursor, end: usize, grid: &mut FieldSpans) -> Result<()> {
        let width = self.names.len();
        let mut parser = None;
        while cursor.at < end {
            memory::reserve(&mut grid.spans, width)?;
            memory::reserve(&mut grid.lines, 1)?;
            if self.delimiter != SPACES && self.read_plain(cursor, grid) {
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
                for field in parser.fields.iter().chain(std::iter::repeat("")).take(width) {
                    let start = cursor.text.len() + grid.unescaped.len();
                    memory::extend_text(&mut grid.unescaped, field)?;
                    grid.spans.push([start as u32, (start + field.len()) as u32]);
                }
                grid.lines.push(cursor.lines as u32);
            }
            cursor.advance(length);
        }
        Ok(())
    }

    fn add(
        &mut self,
        text: &str,
        grids: &[(u64, FieldSpans)],
        sheet: &mut Sheet,
        work: &Work,
    ) -> Result<()> {
        let first_row = sheet.rows();
        let width = self.names.len();
        sheet.fill(work, |at, column| {
            let Some(&Some(field)) = self.fields.get(at) else { return Ok(()) };
            let mut row = first_row;
            let mut cells = [("", CellKey::default()); BLOCK_ROWS];
            for (_, grid) in grids {
                for spans in grid.spans.chunks(BLOCK_ROWS * width) {
                    let rows = spans.len() / width;
                    for at in 0..rows {
                        cells[at] = grid.cell(text, spans[at * width + field]);
                    }
                    column.cells.set_texts(&cells[..rows], |at| row + at)?;
                    row += rows;
                }
            }
            Ok(())
        })?;
        grids.iter().try_for_each(|(before, grid)| sheet.end_rows(*before, &grid.lines))
    }
}
