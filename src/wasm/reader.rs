//! Files of rows for JavaScript, read a chunk at a time.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::dataset::Data;
use super::host::{from_js, to_js};
use super::job::Job;
use super::slot::Slot;
use crate::error;
use crate::error::Result;
use crate::formats::libsvm::LibsvmReader;
use crate::formats::table::TableReader;
use crate::work::Work;

pub enum AnyReader {
    Libsvm(Box<LibsvmReader>),
    Table(Box<TableReader>),
}

#[wasm_bindgen]
pub struct RowReader(Slot<AnyReader>);

impl From<AnyReader> for RowReader {
    fn from(format: AnyReader) -> Self {
        Self(Slot::new(Some(format)))
    }
}

#[wasm_bindgen]
impl RowReader {
    /// A job that parses `chunk` and returns the memory that the rows read so far take.
    pub fn feed(&self, chunk: Bytes) -> Result<Job> {
        let mut format = self.0.lend()?;
        let chunk = chunk.into_vec();
        Ok(Job::new(|work| async move {
            match &mut *format {
                AnyReader::Libsvm(rows) => {
                    rows.feed(&chunk, &work).await.map(|()| rows.held_bytes())
                }
                AnyReader::Table(rows) => {
                    rows.feed(&chunk, &work).await.map(|()| rows.held_bytes())
                }
            }
        }))
    }

    /// Starts a table's next file; the job returns what `feed`'s does. `name` is for messages.
    #[wasm_bindgen(js_name = beginPart)]
    pub fn begin_part(&self, name: String, contents: JsValue, partition: JsValue) -> Result<Job> {
        let contents = from_js(contents)?;
        let partition = from_js(partition)?;
        self.on_table(Box::new(move |rows, work| rows.begin_part(name, contents, partition, work)))
    }

    /// As `feed`, for a batch of the decoders.
    #[wasm_bindgen(js_name = feedColumns)]
    pub fn feed_columns(&self, batch: Bytes, count: usize) -> Result<Job> {
        let batch = batch.into_vec();
        self.on_table(Box::new(move |rows, work| rows.add_columns(&batch, count, work)))
    }

    /// As `feed`, but keeps a random sample of a table's rows, in about half of `bytes`. With
    /// `at_end`, the last rows are read first.
    pub fn thin(&self, bytes: usize, at_end: bool) -> Result<Job> {
        self.on_table(Box::new(move |rows, work| {
            if at_end {
                rows.end(work)?;
            }
            rows.thin(bytes, work)
        }))
    }

    /// A job that returns the rows read since the last call.
    pub fn take(&self, at_end: bool) -> Result<Job> {
        let mut format = self.0.lend()?;
        Ok(Job::new(move |work| async move {
            match &mut *format {
                AnyReader::Libsvm(rows) if at_end => rows.end(&work).await?,
                AnyReader::Table(rows) if at_end => rows.end(&work)?,
                _ => {}
            }
            match &mut *format {
                AnyReader::Libsvm(rows) => rows.take(),
                AnyReader::Table(rows) => rows.take(&work).await,
            }
            .map(Data::from)
        }))
    }

    /// A table's columns so far; 0 for libsvm text.
    pub fn width(&self) -> Result<usize> {
        Ok(if let AnyReader::Table(rows) = &*self.0.lend()? { rows.width() } else { 0 })
    }

    /// A table's encoding and, unless it is JSON, its delimiter.
    pub fn dialect(&self) -> Result<JsValue> {
        let AnyReader::Table(rows) = &*self.0.lend()? else { return Ok(JsValue::UNDEFINED) };
        to_js(&Dialect { encoding: rows.encoding(), delimiter: rows.delimiter() })
    }
}

type TableStep = Box<dyn FnOnce(&mut TableReader, &Work) -> Result<()> + Send>;

impl RowReader {
    fn on_table(&self, step: TableStep) -> Result<Job> {
        let mut format = self.0.lend()?;
        Ok(Job::new(|work| async move {
            match &mut *format {
                AnyReader::Table(rows) => step(rows, &work).map(|()| rows.held_bytes()),
                AnyReader::Libsvm(_) => {
                    Err(error!(Unsupported, "libsvm text is read from one file"))
                }
            }
        }))
    }
}

#[derive(Serialize)]
struct Dialect {
    encoding: Option<String>,
    delimiter: Option<String>,
}
