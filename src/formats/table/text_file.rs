//! One text file of a table: its encoding and syntax, and the bytes that are not yet whole records.

use encoding_rs::UTF_8;

use super::delimited::FieldParser;
use super::grid::DelimitedRows;
use super::keyed::KeyedRows;
use super::pieces::{Cursor, count, first_line, read_pieces};
use super::sheet::Sheet;
use super::{InputKind, MAX_RECORD_BYTES, TableOptions, layout};
use crate::data::Naming;
use crate::error::{Code, Error, Result};
use crate::formats::decode::Decoder;
use crate::formats::detect::{self, Format};
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, error, memory};

/// The layout is inferred from a sample of at least this many bytes and this many lines.
const SAMPLE_BYTES: usize = 1 << 16;
const SAMPLE_LINES: usize = 16;

enum Syntax {
    Unknown,
    Delimited(DelimitedRows),
    Keyed(KeyedRows),
}

pub struct TextFile {
    decoder: Decoder,
    /// Decoded and not yet read.
    text: String,
    /// The length that `text` must reach before parsing is tried again.
    wanted: usize,
    /// The lines before `text`.
    lines: u64,
    syntax: Syntax,
    has_begun: bool,
    /// The delimiter of the file before this one.
    earlier_delimiter: Option<u8>,
    /// The first guessed encoding among the earlier files.
    guess: Option<String>,
}

impl TextFile {
    pub fn new(options: &TableOptions) -> Self {
        let is_items = options.input == InputKind::Items;
        Self {
            decoder: Decoder::new(if is_items { Some(UTF_8) } else { options.encoding() }),
            text: String::new(),
            wanted: 0,
            lines: 0,
            syntax: if is_items {
                Syntax::Keyed(KeyedRows::json(options))
            } else {
                Syntax::Unknown
            },
            has_begun: false,
            earlier_delimiter: None,
            guess: None,
        }
    }

    /// The file after this one.
    pub fn next(&self, options: &TableOptions) -> Self {
        Self { earlier_delimiter: self.delimiter(), guess: self.guess(), ..Self::new(options) }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn encoding(&self) -> String {
        self.decoder.encoding().name().to_ascii_lowercase()
    }

    fn guess(&self) -> Option<String> {
        self.guess.clone().or_else(|| self.decoder.is_legacy_guess().then(|| self.encoding()))
    }

    pub fn warning(&self) -> Option<Warning> {
        let name = self.guess()?;
        let message = format!(
            "the file is not UTF-8, and was read as {name}: if that is wrong, pass its encoding"
        );
        Some(Warning::new("ENCODING_GUESSED", message))
    }

    pub fn delimiter(&self) -> Option<u8> {
        match &self.syntax {
            Syntax::Delimited(rows) => Some(rows.delimiter),
            Syntax::Keyed(_) => None,
            Syntax::Unknown => self.earlier_delimiter,
        }
    }

    pub fn feed(
        &mut self,
        bytes: &[u8],
        sheet: &mut Sheet,
        options: &TableOptions,
        work: &Work,
    ) -> Result<()> {
        if !std::mem::replace(&mut self.has_begun, true) {
            let marked = detect::by_mark(bytes)
                .and_then(|mark| mark.map_or(Ok(()), |it| Err(it.misplaced())));
            marked.map_err(|error| locate(error, 0, sheet))?;
        }
        self.decode(bytes, false, sheet)?;
        if self.text.len() >= self.wanted {
            self.read(false, sheet, options, work)?;
        }
        Ok(())
    }

    pub fn end(&mut self, sheet: &mut Sheet, options: &TableOptions, work: &Work) -> Result<()> {
        if !self.has_begun {
            return Ok(());
        }
        self.decode(&[], true, sheet)?;
        if !self.text.ends_with('\n') {
            memory::extend_text(&mut self.text, "\n")?;
        }
        self.read(true, sheet, options, work)?;
        if matches!(&self.syntax, Syntax::Keyed(rows) if rows.is_in_array) {
            let error =
                error!(Parse, "the JSON array is never closed, as if the file were cut short");
            return Err(sheet.part().locate(self.lines, error));
        }
        Ok(())
    }

    fn decode(&mut self, bytes: &[u8], is_last: bool, sheet: &Sheet) -> Result<()> {
        let decoded = self.decoder.decode(bytes, is_last, &mut self.text);
        decoded.map_err(|error| locate(error, self.lines + count(b'\n', &self.text) as u64, sheet))
    }

    /// Reads every whole record in `self.text`.
    fn read(
        &mut self,
        is_all: bool,
        sheet: &mut Sheet,
        options: &TableOptions,
        work: &Work,
    ) -> Result<()> {
        let mut text = std::mem::take(&mut self.text);
        let whole = memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1);
        let mut cursor =
            Cursor { text: &text[..whole], at: 0, lines: self.lines, is_all, sampling: None };
        while cursor.at < whole {
            let stepped = self.step(&mut cursor, sheet, options, work);
            if !stepped.map_err(|error| locate(error, cursor.lines, sheet))? {
                break;
            }
        }
        let read = cursor.at;
        self.lines = cursor.lines;
        text.drain(..read);
        if text.len() > MAX_RECORD_BYTES {
            let error = error!(
                LimitExceeded,
                "the row is over the limit of {MAX_RECORD_BYTES} bytes, or a quote in it is never closed"
            );
            return Err(locate(error, self.lines, sheet));
        }
        // Doubling keeps a long record from being parsed again for every chunk.
        self.wanted = (2 * text.len()).min(MAX_RECORD_BYTES + 1);
        self.text = text;
        Ok(())
    }

    /// Reads what it can at the cursor. Returns false if it needs more text.
    fn step(
        &mut self,
        cursor: &mut Cursor,
        sheet: &mut Sheet,
        options: &TableOptions,
        work: &Work,
    ) -> Result<bool> {
        match &mut self.syntax {
            Syntax::Delimited(rows) if !rows.has_begun() => rows.begin(cursor, sheet),
            Syntax::Delimited(rows) => read_pieces(rows, cursor, sheet, work),
            Syntax::Keyed(rows) => read_pieces(rows, cursor, sheet, work),
            Syntax::Unknown if cursor.lines < options.skip_lines.into() => {
                cursor.advance(first_line(cursor.rest()).len());
                Ok(true)
            }
            Syntax::Unknown if cursor.skip_blank_lines(cursor.text.len()) => Ok(true),
            Syntax::Unknown => self.find_syntax(cursor, sheet, options),
        }
    }

    fn find_syntax(
        &mut self,
        cursor: &mut Cursor,
        sheet: &mut Sheet,
        options: &TableOptions,
    ) -> Result<bool> {
        let text = cursor.rest();
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).enumerate();
        let is_enough = |&(line, end): &(usize, usize)| {
            end >= SAMPLE_BYTES && (line >= SAMPLE_LINES || end >= 16 * SAMPLE_BYTES)
        };
        let enough = { ends }.find(is_enough).map(|(_, end)| &text[..=end]);
        let Some(sample) = enough.or(cursor.is_all.then_some(text)) else { return Ok(false) };
        ensure!(
            !first_line(sample).contains('\0'),
            Unsupported,
            "the file has zero bytes, as UTF-32 and UTF-16 without a byte-order mark do: save it as \
             UTF-8, or pass its encoding"
        );
        let format = if options.delimiter.is_some() { None } else { detect::by_lines(sample)? };
        if let Some(format @ (Format::Json | Format::FastText)) = format {
            let TableOptions { header, quotes, ref decimal, .. } = *options;
            ensure!(
                header != Some(false) && quotes.is_none() && decimal.is_none(),
                InvalidOption,
                "the file is {}, which header, quotes and decimal do not apply to",
                if format == Format::Json { "JSON" } else { "fastText lines" }
            );
            let rows = match format {
                Format::Json => KeyedRows::json(options),
                _ => KeyedRows::fast_text(),
            };
            self.syntax = Syntax::Keyed(rows);
            return Ok(true);
        }
        let layout = match self.earlier_delimiter.filter(|_| !sheet.columns.is_empty()) {
            Some(delimiter) => layout::find_later_layout(sample, options, delimiter, sheet)?,
            None => layout::find_layout(sample, options)?,
        };
        if layout.start < sample.len() {
            if sheet.columns.is_empty() {
                sheet.naming = layout.naming;
            }
            let has_header = layout.naming != Naming::None;
            let parser = FieldParser::new(layout.delimiter, options.quotes);
            let rows = DelimitedRows::new(&parser, has_header, layout.has_row_names);
            self.syntax = Syntax::Delimited(rows);
        }
        cursor.advance(layout.start);
        Ok(true)
    }
}

/// Adds the file and the line to an error. A line that it has already is relative to `lines`.
fn locate(mut error: Error, lines: u64, sheet: &Sheet) -> Error {
    let part = sheet.part();
    let below = error.line.take().map_or(0, |line| line.saturating_sub(1));
    // A file that is not a table at all has no line to blame.
    if error.code == Code::Unsupported && lines == 0 && part.name.is_empty() {
        return error;
    }
    part.locate(lines + u64::from(part.has_lines) + below, error)
}
