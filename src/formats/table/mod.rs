//! CSV, TSV and JSON Lines, read in chunks into raw columns.

mod delimited;
mod json;
mod kinds;
mod labels;
mod layout;
mod lines;
mod options;
mod rows;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::decode::{Decoder, Encoding};
use crate::data::{Dataset, Decimal, Features, Kind, Table};
use crate::error::{Error, Result, quoted};
use crate::work::Work;
use crate::{ensure, error, memory};
use delimited::{NO_DELIMITER, Splitter};
use kinds::Survey;
use lines::{Unread, count, first_line, is_comment};
pub use options::{ColumnKey, Input, TableOptions};
use rows::{DelimitedRows, JsonRows};

pub const MOST_COLUMNS: usize = 1 << 16;
pub const MOST_RECORD_BYTES: usize = 1 << 25;
/// The layout is found from the whole lines in at least this many bytes, and at least this many.
const SAMPLE_BYTES: usize = 1 << 16;
const SAMPLE_LINES: usize = 16;
const SLICE_BYTES: usize = 1 << 18;

enum Syntax {
    Unknown,
    Delimited(DelimitedRows),
    Json(JsonRows),
}

pub struct TableReader {
    options: TableOptions,
    decoder: Decoder,
    /// Decoded and not yet read.
    text: String,
    /// How long `text` must be before it is worth another look.
    wanted: usize,
    /// The lines before `text`.
    lines: u64,
    syntax: Syntax,
    table: Table,
    /// What the first rows taken settled: the kinds given, and whether labels stay as spelled.
    declared: Option<(Vec<Option<Kind>>, bool)>,
}

impl TableReader {
    pub fn new(options: TableOptions) -> Result<Self> {
        options.text.check()?;
        let is_file = options.input != Input::Items;
        Ok(Self {
            decoder: Decoder::new(options.encoding),
            text: String::new(),
            wanted: 0,
            lines: 0,
            syntax: if is_file { Syntax::Unknown } else { Syntax::Json(JsonRows::default()) },
            table: Table { is_file, text: options.text, ..Table::default() },
            declared: None,
            options,
        })
    }

    pub async fn feed(&mut self, chunk: &[u8], work: &Work) -> Result<()> {
        for slice in chunk.chunks(SLICE_BYTES) {
            self.decode(slice, false)?;
            if self.text.len() >= self.wanted {
                self.read(false)?;
            }
            work.pause().await?;
        }
        Ok(())
    }

    /// Reads what is left once there are no more bytes.
    pub fn end(&mut self) -> Result<()> {
        self.decode(&[], true)?;
        if !self.text.ends_with('\n') {
            memory::extend_text(&mut self.text, "\n")?;
        }
        self.read(true)?;
        if matches!(&self.syntax, Syntax::Json(rows) if rows.is_in_array) {
            let error =
                error!(Parse, "the JSON array is never closed, as if the file were cut short");
            return Err(error.at_line(self.lines));
        }
        self.options.input = if self.declared.is_some() { Input::Stream } else { Input::File };
        Ok(())
    }

    /// The bytes that the rows read so far will take, with their features.
    pub fn held_bytes(&self) -> usize {
        if self.table.rows() == 0 { 0 } else { self.table.bytes().saturating_mul(4) }
    }

    pub fn encoding(&self) -> Encoding {
        self.decoder.encoding()
    }

    /// `None` for JSON, and empty for a single column.
    pub fn delimiter(&self) -> Option<String> {
        let Syntax::Delimited(rows) = &self.syntax else { return None };
        let delimiter = Some(rows.splitter.delimiter).filter(|&byte| byte != NO_DELIMITER);
        Some(delimiter.map(char::from).into_iter().collect())
    }

    /// The rows read since the last call. The first call settles what kind each column is.
    pub async fn take(&mut self, work: &Work) -> Result<Dataset> {
        let mut table = std::mem::take(&mut self.table);
        let (rows, is_first) = (table.rows(), self.declared.is_none());
        let (delimiter, types, decimal) = match &self.syntax {
            Syntax::Delimited(rows) => (rows.splitter.delimiter, &[][..], self.options.decimal),
            Syntax::Json(rows) => (b',', &rows.types[..], Some(Decimal::Point)),
            Syntax::Unknown => (b',', &[][..], None),
        };
        for column in &mut table.columns {
            column.cells.pad(rows)?;
            column.decimal = column.decimal.or(decimal);
        }
        let (declared, as_spelled) = match &mut self.declared {
            Some(declared) => declared,
            none => none.insert(kinds::declared_kinds(&table, &self.options)?),
        };
        if let Some(late) = table.columns.get(declared.len()) {
            let row = late.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
            let error = error!(
                InvalidData,
                "the key {} comes after the stream's columns were settled: give it a value in the first record",
                quoted(&late.name)
            );
            return Err(table.locate(table.origins[row], error));
        }
        let surveys = Survey::of_table(&table, work).await?;
        kinds::settle_decimals(&mut table, &surveys, declared, delimiter)?;
        if is_first {
            kinds::infer_kinds(&mut table, &surveys, declared)?;
        }
        table.is_partial = self.options.input == Input::Stream;
        let labels = kinds::refuse_totals(&table)
            .and_then(|()| labels::labels_of(&table, *as_spelled, types));
        table.label_fault = labels.as_ref().err().cloned();
        self.table = table.emptied();
        Dataset::new(Features::Table(Arc::new(table)), labels.ok().map(Arc::new), None)
    }

    fn decode(&mut self, bytes: &[u8], is_last: bool) -> Result<()> {
        let decoded = self.decoder.decode(bytes, is_last, &mut self.text);
        decoded.map_err(|error| error.at_line(self.lines + count(b'\n', &self.text) as u64 + 1))
    }

    /// Reads every whole record in `self.text`.
    fn read(&mut self, is_all: bool) -> Result<()> {
        let mut text = std::mem::take(&mut self.text);
        let mut rest = &text[..memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1)];
        let whole = rest.len();
        while !rest.is_empty() {
            let step = self.step(rest, is_all).map_err(|error| self.locate(error))?;
            let Some(length) = step else { break };
            self.lines += count(b'\n', &rest[..length]) as u64;
            rest = &rest[length..];
        }
        text.drain(..whole - rest.len());
        if text.len() > MOST_RECORD_BYTES {
            return Err(self.locate(error!(
                LimitExceeded,
                "the row is over the limit of {MOST_RECORD_BYTES} bytes, or a quote in it is never closed"
            )));
        }
        // Doubling keeps a long record from being parsed again for every chunk.
        self.wanted = (2 * text.len()).min(MOST_RECORD_BYTES + 1);
        self.text = text;
        Ok(())
    }

    /// Places an error whose line, if it has one, is counted from the first line not yet read.
    fn locate(&self, mut error: Error) -> Error {
        let below = error.line.take().map_or(0, |line| line.saturating_sub(1));
        self.table.locate(self.origin() + below, error)
    }

    fn origin(&self) -> u64 {
        self.lines + u64::from(self.table.is_file)
    }

    /// Reads something from the start of `text` and gives its length; `None` if it needs more.
    fn step(&mut self, text: &str, is_all: bool) -> Result<Option<usize>> {
        let unread = Unread { text, is_all, line: self.origin() };
        match &mut self.syntax {
            Syntax::Delimited(rows) => rows.read(unread, &mut self.table),
            Syntax::Json(rows) => rows.read(unread, &mut self.table),
            Syntax::Unknown if self.lines < self.options.skip_lines => {
                Ok(Some(first_line(text).len()))
            }
            Syntax::Unknown => self.find_syntax(text, is_all),
        }
    }

    fn find_syntax(&mut self, text: &str, is_all: bool) -> Result<Option<usize>> {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).enumerate();
        let is_enough = |&(line, end): &(usize, usize)| {
            end >= SAMPLE_BYTES && (line >= SAMPLE_LINES || end >= 16 * SAMPLE_BYTES)
        };
        let enough = { ends }.find(is_enough).map(|(_, end)| &text[..=end]);
        let Some(sample) = enough.or(is_all.then_some(text)) else { return Ok(None) };
        let mut lines = sample.lines().filter(|line| !is_comment(line));
        let mut signs = lines.by_ref().flat_map(str::chars).filter(|c| !c.is_whitespace());
        let is_json = matches!(
            (signs.next(), signs.next()),
            (Some('{'), Some('"' | '}' | '\'')) | (Some('['), Some('{' | ']'))
        );
        if is_json && self.options.delimiter.is_none() {
            let TableOptions { header, quotes, decimal, .. } = self.options;
            ensure!(
                header != Some(false) && quotes.is_none() && decimal.is_none(),
                InvalidOption,
                "the file is JSON, which header, quotes and decimal do not apply to"
            );
            self.syntax = Syntax::Json(JsonRows::default());
            return Ok(Some(0));
        }
        let layout = layout::find_layout(sample, &self.options)?;
        if layout.start < sample.len() {
            let splitter = Splitter::new(layout.delimiter, self.options.quotes);
            self.syntax = Syntax::Delimited(DelimitedRows::new(splitter));
            self.table.naming = layout.naming;
        }
        Ok(Some(layout.start))
    }
}

/// Reads a whole file that is in memory.
pub async fn read_table(bytes: &[u8], options: TableOptions, work: &Work) -> Result<Dataset> {
    let mut reader = TableReader::new(options)?;
    reader.feed(bytes, work).await?;
    reader.end()?;
    reader.take(work).await
}
