//! Gunzip for JavaScript.

use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::job::Job;
use super::slot::Slot;
use crate::error::Result;
use crate::formats::gzip;

#[wasm_bindgen]
pub struct Gunzip(Slot<gzip::Gunzip>);

#[wasm_bindgen]
impl Gunzip {
    pub fn start() -> Gunzip {
        Self(Slot::new(Some(gzip::Gunzip::default())))
    }

    pub fn feed(&self, chunk: Bytes) -> Result<()> {
        self.0.lend()?.feed(&chunk.into_vec())
    }

    /// A job that returns the next decompressed bytes; empty when more input is needed.
    pub fn piece(&self) -> Result<Job> {
        let mut gunzip = self.0.lend()?;
        Ok(Job::new(|_| async move { gunzip.piece().map(Bytes::from) }))
    }

    pub fn end(&self) -> Result<()> {
        self.0.lend()?.end()
    }
}
