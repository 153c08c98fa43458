//! Arrow's IPC file and stream formats, and so Feather.

use std::io::Cursor;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::{FileReader, StreamReader};
use bytes::Bytes;

use crate::error::Result;
use crate::schema::Layout;
use crate::{Batches, Settings, columns};

pub fn open(bytes: Bytes, settings: &Settings) -> Result<(Layout, Batches)> {
    let reader: Box<dyn RecordBatchReader> = match bytes.starts_with(b"ARROW1") {
        true => Box::new(FileReader::try_new(Cursor::new(bytes), None)?),
        false => Box::new(StreamReader::try_new(Cursor::new(bytes), None)?),
    };
    let layout = Layout::of(&reader.schema(), &settings.label);
    let shared = layout.clone();
    let batch_bytes = settings.batch_bytes;
    let batches = reader.flat_map(move |batch| match batch {
        Ok(batch) => columns::cut(batch, shared.clone(), batch_bytes),
        Err(cause) => Box::new(std::iter::once(Err(cause.into()))),
    });
    Ok((layout, Box::new(batches)))
}
