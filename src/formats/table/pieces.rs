//! Parses text in parallel, with the same result as parsing it in order.
//!
//! A record boundary is only certain after reading all before it, so each piece starts at a guess.
//! A piece is kept only if the one before it ended exactly there; otherwise the rest is cut again.

use super::sheet::Sheet;
use crate::data::Origin;
use crate::error::Result;
use crate::work::Work;

/// A shorter piece is not worth handing to another thread.
const MIN_PIECE_BYTES: usize = 1 << 15;

/// A position in a text of whole lines.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    /// The number of lines before `at`.
    pub lines: u64,
    /// Whether `text` reaches the end of the file.
    pub is_all: bool,
    /// Set while a sample is drawn.
    pub sampling: Option<Sampling>,
}

/// Tells which lines of a piece [`Sheet::thin`] would drop, so that they need no parsing.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub part: usize,
    pub halvings: u32,
    /// The number of the piece's first line.
    pub first_line: u64,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Passes over whole lines of white space before `end`. Returns whether there were any.
    pub fn skip_blank_lines(&mut self, end: usize) -> bool {
        let rest = &self.text.as_bytes()[self.at..end];
        let blank = &rest[..rest.len() - rest.trim_ascii_start().len()];
        memchr::memrchr(b'\n', blank).map(|last| self.advance(last + 1)).is_some()
    }

    /// Passes over the line if it is not in the sample, and has no quote that might join it to the next.
    #[inline]
    pub fn skip_unsampled_line(&mut self) -> bool {
        let Some(Sampling { part, halvings, first_line }) = self.sampling else { return false };
        if Origin::new(part, first_line + self.lines).is_sampled(halvings) {
            return false;
        }
        let rest = &self.text.as_bytes()[self.at..];
        let Some(end) = memchr::memchr2(b'\n', b'"', rest).filter(|&end| rest[end] == b'\n') else {
            return false;
        };
        self.at += end + 1;
        self.lines += 1;
        true
    }

    pub fn advance(&mut self, length: usize) {
        self.lines += count(b'\n', &self.rest()[..length]) as u64;
        self.at += length;
    }
}

/// A record format: delimited or keyed.
pub trait RecordSyntax: Sync {
    type Batch: Default + Send;

    /// Whether a line break between two quotes is inside a record.
    const QUOTES_SPAN_LINES: bool;

    /// Reads the records that start before `end`, as far as they are whole. An error leaves the
    /// cursor at the start of its record.
    fn parse(&self, cursor: &mut Cursor, end: usize, batch: &mut Self::Batch) -> Result<()>;

    /// Whether this batch leaves the parser's state unchanged, so that the next batch is still
    /// valid.
    fn changes_nothing(&self, _batch: &Self::Batch) -> bool {
        true
    }

    /// Adds batches of `text`, each with the number of lines before it.
    fn add(
        &mut self,
        text: &str,
        batches: &[(u64, Self::Batch)],
        sheet: &mut Sheet,
        work: &Work,
    ) -> Result<()>;
}

/// A line's start, about `length` after `start`, where a record probably starts too.
fn cut(text: &str, start: usize, length: usize, minds_quotes: bool) -> usize {
    let after = text.as_bytes().get(start + length..).unwrap_or_default();
    let Some(plain) = memchr::memchr(b'\n', after).map(|at| start + length + at + 1) else {
        return text.len();
    };
    let mut end = plain;
    let mut quotes = if minds_quotes { count(b'"', &text[start..plain]) } else { 0 };
    while quotes % 2 == 1 && end < text.len().min(plain + length) {
        let line = first_line(&text[end..]);
        end += line.len();
        quotes += count(b'"', line);
    }
    if quotes % 2 == 0 { end } else { plain }
}

/// Reads records at the cursor, and says whether there may be more whole ones.
pub fn read_pieces<R: RecordSyntax>(
    rows: &mut R,
    cursor: &mut Cursor,
    sheet: &mut Sheet,
    work: &Work,
) -> Result<bool> {
    let text = cursor.text;
    let mut start = cursor.at;
    let mut pieces = Vec::new();
    let length = ((text.len() - start) / (2 * work.workers())).max(MIN_PIECE_BYTES);
    let mut sampling = sheet.sampling(cursor.lines + 1);
    while start < text.len() {
        let end = cut(text, start, length, R::QUOTES_SPAN_LINES);
        pieces.push((
            Cursor { at: start, lines: 0, sampling, ..*cursor },
            end,
            R::Batch::default(),
            Ok(()),
        ));
        if let Some(sampling) = &mut sampling {
            sampling.first_line += count(b'\n', &text[start..end]) as u64;
        }
        start = end;
    }
    work.each_long(&mut pieces, |_, (cursor, end, batch, outcome)| {
        *outcome = rows.parse(cursor, *end, batch);
    });
    let mut batches = Vec::new();
    let start = cursor.at;
    for (reached, end, batch, outcome) in pieces {
        let before = cursor.lines;
        let goes_on = reached.at == end && rows.changes_nothing(&batch);
        cursor.at = reached.at;
        cursor.lines = before + reached.lines;
        outcome?;
        batches.push((before, batch));
        if !goes_on {
            break;
        }
    }
    rows.add(text, &batches, sheet, work)?;
    Ok(cursor.at > start)
}

pub fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1)]
}

#[inline(never)]
pub fn count(byte: u8, text: &str) -> usize {
    memchr::memchr_iter(byte, text.as_bytes()).count()
}

pub fn is_comment(line: &str) -> bool {
    ["#", "//", "```", "sep="].iter().any(|start| line.trim_start().starts_with(start))
}
