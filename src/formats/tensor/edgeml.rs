//! EdgeML's two little-endian matrix buffers, both float32 and column by column.
//!
//! Dense: u64 rows, u64 columns, the values.
//! Sparse: u64 rows, u64 columns, i64 count, the values, i64 row indices, i64 column offsets.

use super::npy::Element;
use super::{check_length, output, unsigned};
use crate::error::Result;
use crate::tensor::{Dense, Dtype, Form, Layout, Shape, Tensor};
use crate::work::Work;
use crate::{ensure, error};

const CSC: Form = Form { layout: Layout::Compressed, dtype: Dtype::Float32, reversed: true };

pub struct EdgeMlHeader {
    pub shape: Shape,
    /// The number of entries in a sparse buffer.
    pub count: Option<usize>,
}

impl EdgeMlHeader {
    /// Needs only the first 16 bytes, or 24 if `sparse`.
    pub fn read(bytes: &[u8], sparse: bool) -> Result<Self> {
        let field = |at, name| {
            let value = unsigned(bytes, at, 8)
                .ok_or_else(|| error!(Parse, "the buffer is cut short within its header"))?;
            ensure!(
                value <= u32::MAX.into(),
                LimitExceeded,
                "the header gives {value} {name}, over the 32-bit limit of {}",
                u32::MAX
            );
            Ok(value as usize)
        };
        let shape = Shape::new(&[field(0, "rows")?, field(8, "columns")?])?;
        let header = Self { shape, count: sparse.then(|| field(16, "entries")).transpose()? };
        header.byte_length().map(|_| header)
    }

    /// The header that `tensor` would be written with.
    pub fn of(tensor: &Tensor, sparse: bool) -> Result<Self> {
        tensor.shape().as_matrix("an EdgeML buffer")?;
        let mut count = 0;
        if sparse {
            tensor.for_each(&mut |_, value| {
                count += usize::from(value as f32 != 0.0);
                Ok(())
            })?;
        }
        Ok(Self { shape: tensor.shape().clone(), count: sparse.then_some(count) })
    }

    /// The length of the whole buffer.
    pub fn byte_length(&self) -> Result<u64> {
        let shape = &self.shape;
        ensure!(
            self.count.is_some() || shape.size() < 1 << 50,
            LimitExceeded,
            "shape {shape} is over the limit of 2^50 elements in a dense buffer"
        );
        Ok(match self.count {
            Some(count) => 24 + 12 * count as u64 + 8 * (shape[1] as u64 + 1),
            None => 16 + 4 * shape.size(),
        })
    }

    /// Checks the whole buffer, and allocates nothing.
    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        check_length(bytes.len(), self.byte_length()?, "the buffer")?;
        let Some(count) = self.count else { return Ok(()) };
        let [_, indices, offsets] = sparse_arrays(bytes, count);
        let rows = self.shape[0];
        if let Some(index) = integers(indices).find(|index| !(0..rows as i64).contains(index)) {
            return Err(error!(Parse, "row index {index} is outside the {rows} rows"));
        }
        ensure!(
            integers(offsets).next() == Some(0)
                && integers(offsets).is_sorted()
                && integers(offsets).last() == Some(count as i64),
            Parse,
            "the column offsets must start at 0, never fall, and end at the count, {count}"
        );
        Ok(())
    }

    fn start_buffer(&self) -> Result<Vec<u8>> {
        let mut bytes = output(self.byte_length()?)?;
        self.shape.iter().chain(&self.count).for_each(|&field| push_integer(&mut bytes, field));
        Ok(bytes)
    }
}

fn sparse_arrays(bytes: &[u8], count: usize) -> [&[u8]; 3] {
    let (values, rest) = bytes[24..].split_at(4 * count);
    let (indices, offsets) = rest.split_at(8 * count);
    [values, indices, offsets]
}

fn integers(bytes: &[u8]) -> impl Iterator<Item = i64> {
    bytes.as_chunks().0.iter().map(|&chunk| i64::from_le_bytes(chunk))
}

fn push_integer(bytes: &mut Vec<u8>, value: usize) {
    bytes.extend_from_slice(&(value as u64).to_le_bytes());
}

pub async fn read(bytes: &[u8], sparse: bool, work: &Work) -> Result<Tensor> {
    let header = EdgeMlHeader::read(bytes, sparse)?;
    header.check(bytes)?;
    let float = Element::named("<f4")?;
    let integer = Element::named("<i8")?;
    let Some(count) = header.count else {
        let values = float.decode(&bytes[16..], work).await?;
        return Ok(Tensor::Dense(Dense::new(values, header.shape, true)?));
    };
    let [values, indices, offsets] = sparse_arrays(bytes, count);
    let values = float.decode(values, work).await?;
    let indices = integer.decode(indices, work).await?;
    let offsets = integer.decode(offsets, work).await?;
    Tensor::from_arrays(header.shape, CSC, [&values, &offsets, &indices], work).await
}

pub fn write_dense(tensor: &Tensor) -> Result<Vec<u8>> {
    let mut bytes = EdgeMlHeader::of(tensor, false)?.start_buffer()?;
    bytes.extend_from_slice(tensor.elements(Dtype::Float32, true)?.bytes());
    Ok(bytes)
}

pub fn write_sparse(tensor: &Tensor) -> Result<Vec<u8>> {
    let mut bytes = EdgeMlHeader::of(tensor, true)?.start_buffer()?;
    let csc = tensor.to_compressed(CSC.dtype, CSC.reversed)?;
    let (values, counts, indices) = csc.arrays()?;
    bytes.extend_from_slice(values);
    indices.iter().chain(counts).for_each(|&index| push_integer(&mut bytes, index as usize));
    Ok(bytes)
}
