//! Reading and writing tensor files: as jobs, or synchronously for EdgeML's buffers.

use wasm_bindgen::prelude::*;

use super::Tensor;
use crate::error::Result;
use crate::formats::tensor::edgeml::EdgeMlHeader;
use crate::formats::tensor::{self as formats, Format, Reader};
use crate::wasm::buffer::Bytes;
use crate::wasm::job::Job;
use crate::wasm::slot::Slot;
use crate::work::{self, Work};

#[wasm_bindgen]
pub struct TensorReader(Slot<Reader>);

#[wasm_bindgen]
impl TensorReader {
    #[wasm_bindgen(constructor)]
    pub fn new(format: Option<String>, extension: String, as_rows: bool) -> Result<TensorReader> {
        let format = format.as_deref().map(Format::named).transpose()?;
        let mut reader = Reader::new(format, extension);
        reader.purpose = if as_rows { formats::Purpose::Rows } else { formats::Purpose::Any };
        Ok(Self(Slot::new(Some(reader))))
    }

    pub fn feed(&self, chunk: Bytes) -> Result<Job> {
        const BYTES_PER_PAUSE: usize = 1 << 18;
        let mut reader = self.0.lend()?;
        Ok(Job::new(|work| async move {
            for piece in chunk.into_vec().chunks(BYTES_PER_PAUSE) {
                reader.feed(piece)?;
                work.pause().await?;
            }
            Ok(true)
        }))
    }

    pub fn finish(&self) -> Result<Job> {
        let reader = self.0.take()?;
        Ok(Job::new(|work| async move { reader.finish(&work).await.map(Tensor) }))
    }
}

#[wasm_bindgen]
impl Tensor {
    pub fn read(bytes: Bytes, format: &str) -> Result<Tensor> {
        formats::read(&bytes.into_vec(), Some(Format::named(format)?)).map(Self)
    }

    pub fn write(&self, format: &str, digits: Option<usize>) -> Result<Bytes> {
        let format = Format::named(format)?;
        work::finish(formats::write(&self.0, format, digits, &Work::default())).map(Bytes::from)
    }

    #[wasm_bindgen(js_name = writeJob)]
    pub fn write_job(&self, format: &str) -> Result<Job> {
        let format = Format::named(format)?;
        let tensor = self.0.snapshot()?;
        Ok(Job::new(move |work| async move {
            formats::write(&tensor, format, None, &work).await.map(Bytes::from)
        }))
    }

    #[wasm_bindgen(js_name = bufferSize)]
    pub fn buffer_size(&self, sparse: bool) -> Result<f64> {
        Ok(EdgeMlHeader::of(&self.0, sparse)?.byte_length()? as f64)
    }
}

/// Rows, columns, the number of entries if it is sparse, and the whole buffer's length.
#[wasm_bindgen(js_name = readBufferHeader)]
pub fn read_buffer_header(head: &[u8], sparse: bool) -> Result<Vec<f64>> {
    let header = EdgeMlHeader::read(head, sparse)?;
    let [rows, columns, count] = [header.shape[0], header.shape[1], header.count.unwrap_or(0)];
    Ok(vec![rows as f64, columns as f64, count as f64, header.byte_length()? as f64])
}
