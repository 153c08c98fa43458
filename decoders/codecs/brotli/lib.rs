//! The `brotli` crate without its compressor. `parquet`'s writer has to compile, and gets an error.

use std::io::{self, ErrorKind, Write};

pub use brotli_decompressor::Decompressor;

pub struct CompressorWriter;

impl CompressorWriter {
    pub fn new(_: impl Write, _buffer: usize, _quality: u32, _window: u32) -> Self {
        Self
    }
}

impl Write for CompressorWriter {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(ErrorKind::Unsupported.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}
