//! libsvm text: `label[,label…] [qid:n] index:value … [# comment]`, read in chunks and in parallel.

mod line;
#[cfg(test)]
mod tests;
mod write;

use std::sync::Arc;

use super::decode::Decoder;
use crate::data::{Dataset, Features, IndexBase, LabelTexts, Labels, MAX_FEATURES};
use crate::error::Result;
use crate::tensor::MatrixBuilder;
use crate::work::Work;
use crate::{ensure, error, memory};
use line::{IndexRange, ParsedRows};
pub use write::{numbered, write_libsvm};

pub const MAX_LINE_BYTES: usize = 1 << 27;
const PIECE_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct LibsvmOptions {
    /// Unless given, a file is zero-based if it uses index 0.
    pub zero_based: Option<bool>,
    pub features: Option<usize>,
}

#[derive(Default)]
pub struct LibsvmReader {
    options: LibsvmOptions,
    /// Only for UTF-16, which PowerShell writes. Other files are read as their bytes.
    decoder: Option<Decoder>,
    /// The start of a line whose end has not come yet.
    unfinished: Vec<u8>,
    lines: u64,
    bytes: u64,
    expected_bytes: Option<u64>,
    /// Kept between chunks for their capacity.
    pieces: Vec<ParsedRows>,
    x: MatrixBuilder,
    labels: LabelTexts,
    /// The first line that is too wide if the file turns out to be zero-based.
    line_at_bound: Option<u64>,
    seen_zero: bool,
    seen_number: bool,
    first_word: Option<(u64, String)>,
    first_set: Option<(u64, String)>,
    first_bare: Option<(u64, String)>,
}

/// The offset just past the first line terminator at or after `from`. A CR as the last byte does
/// not count, since it may be half of a CRLF.
fn line_end(text: &[u8], from: usize) -> Option<usize> {
    let at = from + memchr::memchr2(b'\n', b'\r', text.get(from..)?)?;
    match (text[at], text.get(at + 1)) {
        (b'\r', Some(b'\n')) => Some(at + 2),
        (b'\r', None) => None,
        _ => Some(at + 1),
    }
}

impl LibsvmReader {
    /// `expected_bytes` is only a hint, which lets the rows be allocated once.
    pub fn new(options: LibsvmOptions, expected_bytes: Option<u64>) -> Result<Self> {
        let features = options.features.unwrap_or(0);
        ensure!(
            features <= MAX_FEATURES,
            LimitExceeded,
            "features is {features}, over the limit of {MAX_FEATURES}"
        );
        Ok(Self { options, expected_bytes, ..Self::default() })
    }

    pub async fn feed(&mut self, chunk: &[u8], work: &Work) -> Result<()> {
        if self.bytes == 0 && self.decoder.is_none() && self.unfinished.is_empty() {
            // 0xfe and 0xff start a UTF-16 byte-order mark, and never occur in UTF-8.
            self.decoder = matches!(chunk, [0xfe | 0xff, ..]).then(Decoder::default);
        }
        self.feed_decoded(chunk, false, work).await
    }

    async fn feed_decoded(&mut self, chunk: &[u8], is_last: bool, work: &Work) -> Result<()> {
        let Some(decoder) = &mut self.decoder else { return self.feed_plain(chunk, work).await };
        let mut text = String::new();
        let decoded = decoder.decode(chunk, is_last, &mut text);
        self.feed_plain(text.as_bytes(), work).await?;
        decoded.map_err(|error| error.at_line(self.lines + 1))
    }

    async fn feed_plain(&mut self, chunk: &[u8], work: &Work) -> Result<()> {
        let settled = chunk.strip_suffix(b"\r").unwrap_or(chunk);
        let end = memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |at| at + 1);
        let first_end = line_end(chunk, 0).unwrap_or(0).min(end);
        let pending = self.unfinished.len() + if end == 0 { chunk.len() } else { first_end };
        if pending > MAX_LINE_BYTES {
            let error =
                error!(LimitExceeded, "the line is over the limit of {MAX_LINE_BYTES} bytes");
            return Err(error.at_line(self.lines + 1));
        }
        if end > 0 {
            let mut first = std::mem::take(&mut self.unfinished);
            memory::extend(&mut first, &chunk[..first_end])?;
            self.read(&first, work).await?;
            self.read(&chunk[first_end..end], work).await?;
        }
        memory::extend(&mut self.unfinished, &chunk[end..])
    }

    /// Reads a last line that has no line end.
    pub async fn end(&mut self, work: &Work) -> Result<()> {
        self.feed_decoded(&[], true, work).await?;
        let last = std::mem::take(&mut self.unfinished);
        self.read(&last, work).await
    }

    /// The memory taken by the rows read so far.
    pub fn held_bytes(&self) -> usize {
        8 * self.x.entries() + 16 * self.x.rows()
    }

    /// The rows read since the last call.
    pub fn take(&mut self) -> Result<Dataset> {
        // A word among numeric labels is far more often a header or a typo than a class.
        if let Some((line, word)) = self.first_word.as_ref().filter(|_| self.seen_number) {
            let error = error!(Parse, "the label {word} is not a number, as other labels are");
            return Err(error.at_line(*line));
        }
        let labels = self.take_labels()?;
        let mut x = std::mem::take(&mut self.x);
        let zero_based = self.options.zero_based.unwrap_or(self.seen_zero);
        if !zero_based {
            x.shift_left();
        } else if let Some(line) = self.line_at_bound {
            let bound = self.index_range().last;
            return Err(IndexRange { first: 0, last: bound - 1 }
                .refuse(bound.to_string().as_bytes())
                .at_line(line));
        }
        let base = Some(IndexBase { zero_based, guessed: self.options.zero_based.is_none() });
        let x = x.finish(self.options.features.unwrap_or(0));
        Dataset::new(Features::Numeric { x, base }, Some(Arc::new(labels)), None)
    }

    fn take_labels(&mut self) -> Result<Labels> {
        let labels = std::mem::take(&mut self.labels);
        match (&self.first_set, &self.first_bare) {
            (Some((line, start)), _) if self.x.entries() == 0 && self.x.rows() > 0 => {
                let fault = "has no index:value after it, nor has any line";
                Err(error!(Unsupported, "{start} {fault}: a CSV file needs readTable")
                    .at_line(*line))
            }
            (Some(_), _) => labels.into_sets(","),
            // A row may have no label only in a multi-label file.
            (None, Some((line, start))) => {
                Err(error!(Parse, "the line starts with {start}, not with a label").at_line(*line))
            }
            (None, None) => labels.finish(),
        }
    }

    fn index_range(&self) -> IndexRange {
        let features = self.options.features.unwrap_or(MAX_FEATURES) as i64;
        match self.options.zero_based {
            Some(true) => IndexRange { first: 0, last: features - 1 },
            Some(false) => IndexRange { first: 1, last: features },
            None => IndexRange { first: 0, last: features },
        }
    }

    /// Reads whole lines.
    async fn read(&mut self, mut text: &[u8], work: &Work) -> Result<()> {
        if self.bytes == 0 {
            text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        }
        let range = self.index_range();
        let mut pieces = std::mem::take(&mut self.pieces);
        pieces.resize_with(8 * work.workers(), ParsedRows::default);
        while !text.is_empty() {
            let mut wave = Vec::new();
            for lines in &mut pieces {
                let (piece, rest) =
                    text.split_at(line_end(text, PIECE_BYTES).unwrap_or(text.len()));
                wave.push((piece, lines, Ok(())));
                text = rest;
                if text.is_empty() {
                    break;
                }
            }
            work.each_long(&mut wave, |_, (piece, lines, result)| {
                *result = lines.read(piece, range)
            });
            for (piece, lines, result) in wave {
                result.map_err(|error| error.at_line(self.lines + lines.count + 1))?;
                self.absorb(lines, piece.len())?;
            }
            work.pause().await?;
        }
        self.pieces = pieces;
        Ok(())
    }

    fn absorb(&mut self, lines: &mut ParsedRows, bytes: usize) -> Result<()> {
        let in_file = |line: u64| self.lines + line + 1;
        let at_bound = lines.at_bound.take().filter(|_| self.options.zero_based.is_none());
        self.line_at_bound = self.line_at_bound.or(at_bound.map(in_file));
        for (first, found) in [
            (&mut self.first_word, &mut lines.first_word),
            (&mut self.first_set, &mut lines.first_set),
            (&mut self.first_bare, &mut lines.first_bare),
        ] {
            *first = first.take().or(found.take().map(|(line, word)| (in_file(line), word)));
        }
        self.seen_zero |= lines.seen_zero;
        self.seen_number |= lines.seen_number;
        self.lines += lines.count;
        self.bytes += bytes as u64;
        self.x.append(&mut lines.x)?;
        self.labels.append(&mut lines.labels)?;
        // Growing by doubling would leave every smaller copy resident, since wasm memory never
        // shrinks. Capacity that goes unused is never touched, and costs nothing.
        if let Some(expected) =
            self.expected_bytes.take_if(|_| self.bytes >= 4 * PIECE_BYTES as u64)
        {
            let more = 1.25 * expected as f64 / self.bytes as f64 - 1.0;
            let scaled = |count: usize| (count as f64 * more) as usize;
            // A wrong hint must not fail the read.
            self.x.reserve(scaled(self.x.rows()), scaled(self.x.entries())).ok();
        }
        Ok(())
    }
}

/// Reads a whole file that is in memory.
pub async fn read_libsvm(text: &[u8], options: LibsvmOptions, work: &Work) -> Result<Dataset> {
    let mut reader = LibsvmReader::new(options, Some(text.len() as u64))?;
    reader.feed(text, work).await?;
    reader.end(work).await?;
    reader.take()
}
