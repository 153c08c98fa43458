//! Detects a tensor file's format from its content. It is an error if two formats fit.

use super::lines::{LineReader, before, is_digits, words};
use super::{Format, edgeml, npy};
use crate::error::Result;
use crate::{ensure, error};

/// `None` means an EdgeML buffer; its length will tell whether it is dense or sparse.
pub fn by_head(head: &[u8], extension: &str) -> Result<Option<Format>> {
    let mut lines = LineReader::for_head(head);
    if head.starts_with(npy::MAGIC) {
        return Ok(Some(Format::Npy));
    }
    if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
        return Ok(Some(Format::Npz));
    }
    // The high half of a buffer's u64 row count is zero, which text never is.
    if head.get(4..8) == Some(&[0; 4]) {
        return Ok(None);
    }
    let mut sample = Sample::default();
    let on_line = &mut |line: &[u8], _| {
        sample.see(line);
        Ok(())
    };
    lines.feed(head, on_line)?;
    // A cut in the last line can only make a file look more like coordinates, never less.
    lines.finish(on_line)?;
    sample.format(extension).map(Some)
}

#[derive(Default)]
struct Sample {
    lines: usize,
    banner: bool,
    starts_with_number: bool,
    tabs: bool,
    several_columns: bool,
    /// Some column other than the last holds a value that cannot be a coordinate.
    fractions: bool,
}

impl Sample {
    fn see(&mut self, line: &[u8]) {
        let Some(line) = before(b'#', line).map(<[u8]>::trim_ascii) else { return };
        if self.lines == 0 {
            self.banner = line[0] == b'%';
            self.starts_with_number = b"0123456789+-.iInN".contains(&line[0]);
        }
        self.lines += 1;
        self.tabs |= line.contains(&b'\t');
        let leading = words(line).count() - 1;
        self.several_columns |= leading > 0;
        self.fractions |= !words(line).take(leading).all(is_digits);
    }

    fn format(&self, extension: &str) -> Result<Format> {
        if self.banner || extension == "mtx" {
            return Ok(Format::Mtx);
        }
        if extension == "tns" {
            return Ok(Format::Tns);
        }
        ensure!(self.starts_with_number, Parse, "{UNKNOWN}");
        match (self.several_columns, self.tabs) {
            (false, _) => Ok(Format::Ascii),
            (true, true) if self.fractions || extension == "tsv" => Ok(Format::Ascii),
            (true, false) if !self.fractions => Ok(Format::Tns),
            _ => Err(error!(
                Parse,
                "these lines could be a matrix's rows or a sparse tensor's entries: \
                 pass format: 'ascii' or format: 'tns'"
            )),
        }
    }
}

const UNKNOWN: &str = "the file is none of npy, npz, mtx, tns, edgeml-dense, edgeml-sparse and \
                       ascii, or is damaged; pass format to hear what is wrong with it";

pub fn is_sparse_buffer(bytes: &[u8]) -> Result<bool> {
    let fits =
        |sparse| edgeml::EdgeMlHeader::read(bytes, sparse).and_then(|h| h.check(bytes)).is_ok();
    match (fits(false), fits(true)) {
        (false, false) => Err(error!(Parse, "{UNKNOWN}")),
        (true, true) => Err(error!(
            Parse,
            "this could be either EdgeML buffer: pass format: 'edgeml-dense' or 'edgeml-sparse'"
        )),
        (_, sparse) => Ok(sparse),
    }
}
