//! Splits chunks of text into numbered lines, and parses numbers from them.

use crate::error::{Error, Result, quoted};
use crate::{ensure, error, memory};

const MAX_LINE_BYTES: usize = 64 << 20;

/// Called with a line, without its terminator, and the line's number.
pub type OnLine<'a> = &'a mut dyn FnMut(&[u8], u64) -> Result<()>;

/// Accepts LF, CR or CRLF, in UTF-8 or in UTF-16 with a byte-order mark.
#[derive(Default)]
pub struct LineReader {
    open: Vec<u8>,
    ended: u64,
    after_return: bool,
    mark_left: usize,
    /// For UTF-16, which byte of a pair is the low one.
    low_byte: Option<usize>,
    half_pair: Option<u8>,
}

impl LineReader {
    pub fn for_head(head: &[u8]) -> Self {
        let (mark_left, low_byte) = match head {
            [0xef, 0xbb, 0xbf, ..] => (3, None),
            [0xff, 0xfe, ..] => (2, Some(0)),
            [0xfe, 0xff, ..] => (2, Some(1)),
            _ => (0, None),
        };
        Self { mark_left, low_byte, ..Self::default() }
    }

    pub fn feed(&mut self, chunk: &[u8], on_line: OnLine) -> Result<()> {
        let (mark, chunk) = chunk.split_at(self.mark_left.min(chunk.len()));
        self.mark_left -= mark.len();
        let Some(low) = self.low_byte else { return self.split(chunk, on_line) };
        // These formats are ASCII outside their comments, so nothing else needs decoding.
        let mut narrow = memory::with_capacity(chunk.len() / 2 + 1)?;
        for &byte in chunk {
            match self.half_pair.take().map(|first| [first, byte]) {
                Some(pair) => narrow.push(if pair[1 - low] == 0 { pair[low] } else { b'?' }),
                None => self.half_pair = Some(byte),
            }
        }
        self.split(&narrow, on_line)
    }

    fn split(&mut self, mut text: &[u8], on_line: OnLine) -> Result<()> {
        while let [first, rest @ ..] = text {
            if std::mem::take(&mut self.after_return) && *first == b'\n' {
                text = rest;
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', text);
            let piece = &text[..end.unwrap_or(text.len())];
            if self.open.len() + piece.len() > MAX_LINE_BYTES {
                let error = error!(LimitExceeded, "the line is over the limit of 64 MiB");
                return Err(error.at_line(self.ended + 1));
            }
            memory::extend(&mut self.open, piece)?;
            let Some(end) = end else { break };
            self.end_line(on_line)?;
            self.after_return = text[end] == b'\r';
            text = &text[end + 1..];
        }
        Ok(())
    }

    fn end_line(&mut self, on_line: OnLine) -> Result<()> {
        self.ended += 1;
        on_line(&self.open, self.ended).map_err(|error| on(error, self.ended))?;
        self.open.clear();
        Ok(())
    }

    /// Returns the number of the last line.
    pub fn finish(&mut self, on_line: OnLine) -> Result<u64> {
        if self.half_pair.is_some() {
            return Err(error!(Parse, "the file ends within a character").at_line(self.ended + 1));
        }
        if !self.open.is_empty() {
            self.end_line(on_line)?;
        }
        Ok(self.ended.max(1))
    }
}

/// Adds a line number to an error that has none.
pub fn on(error: Error, line: u64) -> Error {
    let line = error.line.unwrap_or(line);
    error.at_line(line)
}

fn next_word<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    *rest = rest.trim_ascii_start();
    let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
    rest.split_off(..length).filter(|word| !word.is_empty())
}

pub fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || next_word(&mut line))
}

/// What comes before a comment, if that is not blank.
pub fn before(comment: u8, line: &[u8]) -> Option<&[u8]> {
    let data = &line[..line.iter().position(|&byte| byte == comment).unwrap_or(line.len())];
    (!data.trim_ascii().is_empty()).then_some(data)
}

/// Exactly `count` words; `what` says which were expected.
pub fn fields<'a>(
    line: &'a [u8],
    count: usize,
    what: &str,
) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>> {
    ensure!(words(line).count() == count, Parse, "expected {what}, and found {}", quoted(line));
    Ok(words(line))
}

pub fn is_digits(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}

pub fn count(word: &[u8], what: &str) -> Result<usize> {
    ensure!(is_digits(word), Parse, "{what} must be a whole number, not {}", quoted(word));
    let digit = |value: u32, byte: &u8| value.checked_mul(10)?.checked_add((byte - b'0').into());
    let value = word.iter().try_fold(0, digit).ok_or_else(|| {
        error!(LimitExceeded, "{what} {} is over the 32-bit limit of {}", quoted(word), u32::MAX)
    })?;
    Ok(value as usize)
}

pub fn real(word: &[u8]) -> Result<f64> {
    let value = std::str::from_utf8(word).ok().and_then(|text| text.parse::<f64>().ok());
    let value = value.ok_or_else(|| error!(Parse, "{} is not a number", quoted(word)))?;
    ensure!(
        value.is_finite() || !word.iter().any(u8::is_ascii_digit),
        Parse,
        "{} is too large for a float64",
        quoted(word)
    );
    Ok(value)
}
