//! Access to a tensor's underlying arrays, for typed-array views and copies.

use wasm_bindgen::prelude::*;

use super::Tensor;
use crate::error::Result;
use crate::memory;
use crate::tensor::{self, Dense, Part, Shape, Values};
use crate::wasm::buffer::Bytes;

const PARTS: [Part; 3] = [Part::Values, Part::Counts, Part::Indices];

/// Pins an array: it is neither moved nor freed until the lease is.
#[wasm_bindgen]
pub struct Lease {
    _held: tensor::Lease,
}

impl Tensor {
    fn of_array(values: Values) -> Result<Self> {
        let shape = Shape::new(&[values.count()])?;
        Ok(Self(tensor::Tensor::Dense(Dense::new(values, shape, false)?)))
    }

    fn with_bytes<T>(&self, part: usize, read: fn(&[u8]) -> T) -> Result<T> {
        if let tensor::Tensor::Dense(dense) = &self.0 {
            let span = dense.span();
            let size = dense.dtype().size();
            return Ok(read(&dense.values().bytes()[span.start * size..span.end * size]));
        }
        Ok(read(self.compressed()?.bytes(PARTS[part])?))
    }
}

#[wasm_bindgen]
impl Tensor {
    /// `part` is a position in `PARTS`. Without a lease, the address is good until the next call.
    pub fn address(&self, part: usize) -> Result<usize> {
        self.with_bytes(part, |bytes| bytes.as_ptr() as usize)
    }

    #[wasm_bindgen(js_name = byteLength)]
    pub fn byte_length(&self, part: usize) -> Result<usize> {
        self.with_bytes(part, <[u8]>::len)
    }

    /// Checks any structure that was written through a view.
    pub fn check(&self) -> Result<()> {
        self.compressed()?.check()
    }

    /// Makes a part safe for JavaScript to write. It may move, so ask for its address afterwards.
    pub fn lend(&mut self, part: usize) -> Result<Lease> {
        let held = match &mut self.0 {
            tensor::Tensor::Compressed(compressed) => compressed.lend(PARTS[part])?,
            _ => self.dense()?.lend()?,
        };
        Ok(Lease { _held: held })
    }

    /// Up to `count` elements from a row-major offset on.
    pub fn elements(&self, start: f64, count: usize) -> Result<Vec<f64>> {
        let shape = self.0.shape();
        let start = start as u64;
        let mut at = shape.to_vec();
        let mut elements = memory::with_capacity(count)?;
        for offset in (start..shape.size()).take(count) {
            shape.locate(offset, false, &mut at);
            elements.push(self.0.get(&at)?);
        }
        Ok(elements)
    }

    /// This int32 array's bits as unsigned numbers: the same array, or float64 if one needs it.
    pub fn unsigned(&self) -> Result<Tensor> {
        Self::of_array(self.dense()?.values().unsigned()?)
    }

    /// The stored values, as a float64 array.
    #[wasm_bindgen(js_name = storedValues)]
    pub fn stored_values(&self) -> Result<Tensor> {
        Self::of_array(self.0.stored_values()?)
    }

    #[wasm_bindgen(js_name = replaceStored)]
    pub fn replace_stored(&mut self, array: &Tensor) -> Result<()> {
        self.0.replace_stored(&array.dense()?.values())
    }

    /// The stored entries' values, then their 32-bit coordinates axis by axis.
    pub fn entries(&self) -> Result<Bytes> {
        let (coordinates, values) = self.0.to_coordinates()?;
        let coordinates: &[u8] = bytemuck::cast_slice(&coordinates);
        let mut bytes = memory::with_capacity(values.bytes().len() + coordinates.len())?;
        bytes.extend_from_slice(values.bytes());
        bytes.extend_from_slice(coordinates);
        Ok(bytes.into())
    }
}
