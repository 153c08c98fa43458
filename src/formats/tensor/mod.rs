//! Tensor files. `docs/tensor-formats.md` says what is read and written.

mod ascii;
mod detect;
pub mod edgeml;
mod lines;
mod mtx;
mod npy;
mod npz;
mod tns;
mod zip;

use crate::data::MAX_FEATURES;
use crate::error::{Result, quoted};
use crate::tensor::{Shape, Tensor};
use crate::work::{self, Work};
use crate::{ensure, error, memory};
use lines::LineReader;

/// The size limit of a binary file, of one array in an archive, and of a written file.
const MAX_BYTES: usize = i32::MAX as usize;
/// How much of a file is looked at to tell its format.
const HEAD_BYTES: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Npy,
    Npz,
    Mtx,
    Tns,
    EdgemlDense,
    EdgemlSparse,
    Ascii,
}

impl Format {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "mtx" => Self::Mtx,
            "tns" => Self::Tns,
            "edgeml-dense" => Self::EdgemlDense,
            "edgeml-sparse" => Self::EdgemlSparse,
            "ascii" => Self::Ascii,
            _ => Err(error!(
                InvalidOption,
                "format must be npy, npz, mtx, tns, edgeml-dense, edgeml-sparse or ascii, not {}",
                quoted(name)
            ))?,
        })
    }
}

enum TextParser {
    Mtx(mtx::Parser),
    Tns(tns::TnsParser),
    Ascii(ascii::Parser),
}

impl TextParser {
    fn line(&mut self, line: &[u8], number: u64) -> Result<()> {
        match self {
            Self::Mtx(parser) => parser.line(line),
            Self::Tns(parser) => parser.line(line, number),
            Self::Ascii(parser) => parser.line(line),
        }
    }
}

/// What a tensor is read for. A few bytes can declare a sparse shape that takes gigabytes, so an
/// unsuitable shape is refused before the tensor is built.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Any,
    Rows,
}

impl Purpose {
    fn check(self, shape: &Shape) -> Result<()> {
        if self == Self::Rows {
            let (_, columns) = shape.as_matrix("a matrix of rows")?;
            ensure!(
                columns <= MAX_FEATURES,
                LimitExceeded,
                "{columns} features are over the limit of {MAX_FEATURES}: hash them into fewer"
            );
        }
        Ok(())
    }
}

/// Reads one file from chunks of any size. Text is parsed as it comes; binary files are held whole.
#[derive(Default)]
pub struct Reader {
    pub purpose: Purpose,
    format: Option<Format>,
    /// The file's extension, which decides when the content is ambiguous.
    extension: String,
    held: Vec<u8>,
    started: bool,
    text: Option<(LineReader, TextParser)>,
}

impl Reader {
    pub fn new(format: Option<Format>, extension: String) -> Self {
        Self { format, extension, ..Self::default() }
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        if let Some((lines, parser)) = &mut self.text {
            return lines.feed(chunk, &mut |line, number| parser.line(line, number));
        }
        ensure!(
            chunk.len() <= MAX_BYTES - self.held.len(),
            LimitExceeded,
            "the file is over the limit of 2 GiB"
        );
        memory::extend(&mut self.held, chunk)?;
        if !self.started && self.held.len() >= HEAD_BYTES { self.start() } else { Ok(()) }
    }

    fn start(&mut self) -> Result<()> {
        self.started = true;
        ensure!(!self.held.is_empty(), Parse, "the file is empty");
        let head = &self.held[..self.held.len().min(HEAD_BYTES)];
        if self.format.is_none() {
            self.format = detect::by_head(head, &self.extension)?;
        }
        let parser = match self.format {
            Some(Format::Mtx) => TextParser::Mtx(mtx::Parser::default()),
            Some(Format::Tns) => TextParser::Tns(tns::TnsParser::default()),
            Some(Format::Ascii) => TextParser::Ascii(ascii::Parser::default()),
            // Check these headers now, before buffering the rest of the file.
            Some(Format::Npy) => return npy::Header::read(head).map(drop),
            Some(Format::EdgemlDense) => return edgeml::EdgeMlHeader::read(head, false).map(drop),
            Some(Format::EdgemlSparse) => return edgeml::EdgeMlHeader::read(head, true).map(drop),
            Some(Format::Npz) | None => return Ok(()),
        };
        self.text = Some((LineReader::for_head(head), parser));
        let held = std::mem::take(&mut self.held);
        self.feed(&held)
    }

    pub async fn finish(mut self, work: &Work) -> Result<Tensor> {
        if !self.started {
            self.start()?;
        }
        if let Some((mut lines, mut parser)) = self.text {
            let last = lines.finish(&mut |line, number| parser.line(line, number))?;
            return match parser {
                TextParser::Mtx(parser) => parser.finish(last, self.purpose, work).await,
                TextParser::Tns(parser) => parser.finish(last, self.purpose, work).await,
                TextParser::Ascii(parser) => parser.finish(),
            };
        }
        match self.format {
            Some(Format::Npy) => npy::read(&self.held, work).await,
            Some(Format::Npz) => npz::read(&self.held, self.purpose, work).await,
            Some(format) => edgeml::read(&self.held, format == Format::EdgemlSparse, work).await,
            None => edgeml::read(&self.held, detect::is_sparse_buffer(&self.held)?, work).await,
        }
    }
}

/// Reads a whole file at once, on this thread.
pub fn read(bytes: &[u8], format: Option<Format>) -> Result<Tensor> {
    let mut reader = Reader::new(format, String::new());
    reader.feed(bytes)?;
    work::finish(reader.finish(&Work::default()))
}

/// `digits` is the number of significant digits for `Ascii`. The default is lossless.
pub async fn write(
    tensor: &Tensor,
    format: Format,
    digits: Option<usize>,
    work: &Work,
) -> Result<Vec<u8>> {
    match format {
        Format::Npy => npy::write(tensor),
        Format::Npz => npz::write(tensor, work).await,
        Format::Mtx => mtx::write(tensor, work).await,
        Format::Tns => tns::write(tensor, work).await,
        Format::EdgemlDense => edgeml::write_dense(tensor),
        Format::EdgemlSparse => edgeml::write_sparse(tensor),
        Format::Ascii => ascii::write(tensor, digits, work).await,
    }
}

/// Room for a file of a known size.
fn output(bytes: u64) -> Result<Vec<u8>> {
    ensure!(
        bytes <= MAX_BYTES as u64,
        LimitExceeded,
        "the file would have {bytes} bytes, over the limit of 2 GiB"
    );
    memory::with_capacity(bytes as usize)
}

/// A little-endian unsigned integer, if the bytes reach that far.
fn unsigned(bytes: &[u8], at: usize, size: usize) -> Option<u64> {
    let field = bytes.get(at..)?.get(..size)?;
    Some(field.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn check_length(found: usize, expected: u64, what: &str) -> Result<()> {
    let fault = if (found as u64) < expected { "is cut short" } else { "runs on past its end" };
    ensure!(
        found as u64 == expected,
        Parse,
        "{what} {fault}: its header calls for {expected} bytes, and it has {found}"
    );
    Ok(())
}

#[cfg(test)]
mod tests;
