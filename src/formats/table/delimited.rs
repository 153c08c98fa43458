//! Parses one record of CSV or TSV. csv-core accepts any input, so quoting is validated here.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::MAX_COLUMNS;
use super::pieces::{count, first_line};
use crate::data::Texts;
use crate::error::Result;
use crate::{ensure, error, memory};

/// The delimiter of a one-column table. Decoded text never contains it.
pub const NO_DELIMITER: u8 = b'\r';
/// Stands for any run of spaces, as in space-aligned columns.
pub const SPACES: u8 = b'\n';

pub fn spell(delimiter: u8) -> String {
    match delimiter {
        NO_DELIMITER => String::new(),
        SPACES => " ".into(),
        byte => char::from(byte).into(),
    }
}

pub struct FieldParser {
    pub delimiter: u8,
    pub quotes: Option<bool>,
    parser: Box<Reader>,
    unescaped: Vec<u8>,
    /// The last record's fields, trimmed.
    pub fields: Texts,
}

enum Quoted {
    Record { length: usize },
    Open,
    Stray,
}

impl FieldParser {
    pub fn new(delimiter: u8, quotes: Option<bool>) -> Self {
        let parser =
            ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        let parser = Box::new(parser);
        Self { delimiter, quotes, parser, unescaped: Vec::new(), fields: Texts::default() }
    }

    /// Parses the record at the start of `text`, which is whole lines, and returns its length;
    /// `None` if it continues past `text`. `width` is the expected number of fields, if known.
    pub fn split(
        &mut self,
        text: &str,
        is_all: bool,
        width: Option<usize>,
    ) -> Result<Option<usize>> {
        let line = first_line(text);
        if self.delimiter == SPACES
            || self.quotes == Some(false)
            || memchr::memchr(b'"', line.as_bytes()).is_none()
        {
            return self.split_plain(line).map(Some);
        }
        // Many TSV files quote nothing, and a quote in them is only part of the text.
        let may_be_plain = self.quotes.is_none() && matches!(self.delimiter, b'\t' | NO_DELIMITER);
        match self.split_quoted(text)? {
            Quoted::Record { length } if may_be_plain && self.is_plain(&text[..length], width) => {}
            Quoted::Record { length } => return Ok(Some(length)),
            Quoted::Open if !is_all => return Ok(None),
            _ if may_be_plain => {}
            Quoted::Stray if line.contains("\\\"") => {
                return Err(error!(
                    Parse,
                    "a quote inside a field has a backslash before it, which CSV does not know: \
                     double the quote instead"
                ));
            }
            fault => {
                let fault = match fault {
                    Quoted::Open => "is never closed, as if the file were cut short",
                    _ => "has more text after its closing quote",
                };
                return Err(error!(
                    Parse,
                    "a quoted field {fault}: double a quote that is inside one, or pass quotes: \
                     false if fields are not quoted"
                ));
            }
        }
        self.split_plain(line).map(Some)
    }

    /// Whether what was just read as a quoted record is better read as plain lines.
    fn is_plain(&self, record: &str, width: Option<usize>) -> bool {
        let fields_in = |line| count(self.delimiter, line) + 1;
        let lines = record.split_terminator('\n').filter(|line| !line.is_empty());
        let wanted = width.unwrap_or_else(|| fields_in(first_line(record)));
        let differs =
            lines.clone().nth(1).is_some() || width.is_some_and(|w| w != self.fields.len());
        wanted > 1 && differs && lines.clone().all(|line| fields_in(line) == wanted)
    }

    pub fn split_plain(&mut self, line: &str) -> Result<usize> {
        self.fields.clear();
        if self.delimiter == SPACES {
            return self.split_spaced(line).map(|()| line.len());
        }
        let mut start = 0;
        for end in memchr::memchr_iter(self.delimiter, line.as_bytes()).chain([line.len()]) {
            push_field(&mut self.fields, &line[start..end])?;
            start = end + 1;
        }
        Ok(line.len())
    }

    fn split_spaced(&mut self, line: &str) -> Result<()> {
        let mut rest = line.trim_start();
        loop {
            let quoted = rest.strip_prefix('"').filter(|_| self.quotes != Some(false));
            let quoted = quoted.and_then(|inside| inside.split_once('"'));
            let (field, after) =
                quoted.or(rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
            push_field(&mut self.fields, field)?;
            rest = after.trim_start();
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    fn split_quoted(&mut self, text: &str) -> Result<Quoted> {
        let more = (text.len() + 1).saturating_sub(self.unescaped.len());
        memory::reserve(&mut self.unescaped, more)?;
        self.unescaped.resize(self.unescaped.len() + more, 0);
        self.parser.reset();
        self.fields.clear();
        let mut rest = text;
        loop {
            if self.delimiter != b' ' && rest.trim_start_matches(' ').starts_with('"') {
                rest = rest.trim_start_matches(' ');
            }
            let (result, read, written) =
                self.parser.read_field(rest.as_bytes(), &mut self.unescaped);
            let ReadFieldResult::Field { record_end } = result else { return Ok(Quoted::Open) };
            let field = std::str::from_utf8(&self.unescaped[..written]).unwrap_or_default();
            let raw = rest[..read.saturating_sub(1)].trim_end();
            let is_whole = || raw.ends_with('"') && count(b'"', raw) == 2 + 2 * count(b'"', field);
            if raw.starts_with('"') && !is_whole() {
                return Ok(Quoted::Stray);
            }
            push_field(&mut self.fields, field)?;
            rest = &rest[read..];
            if record_end {
                return Ok(Quoted::Record { length: text.len() - rest.len() });
            }
        }
    }
}

fn push_field(fields: &mut Texts, field: &str) -> Result<()> {
    ensure!(
        fields.len() < MAX_COLUMNS,
        LimitExceeded,
        "the row is over the limit of {MAX_COLUMNS} columns"
    );
    fields.push(field.trim())
}
