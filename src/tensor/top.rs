//! The largest elements along an axis.

use super::selection::{from_sortable, sortable};
use super::{Compressed, Dense, Dtype, Form, Layout, Tensor, Values};
use crate::error::Result;
use crate::{ensure, memory};

/// The `k` largest values of one line so far, in a buffer of up to 2·k candidates.
struct Best {
    k: usize,
    /// Keys that sort the largest value first, with ties going to the lowest index.
    candidates: Vec<(u64, u32)>,
    /// Nothing below this can be among the best.
    floor: f64,
}

impl Best {
    #[inline]
    fn offer(&mut self, index: usize, value: f64) -> Result<()> {
        if value < self.floor {
            return Ok(());
        }
        ensure!(!value.is_nan(), InvalidData, "an element is NaN, which has no order");
        // Adding zero makes −0 equal to 0.
        self.candidates.push((!sortable(value + 0.0), index as u32));
        if self.candidates.len() == 2 * self.k {
            self.candidates.sort_unstable();
            self.floor = from_sortable(!self.candidates[self.k - 1].0);
            self.candidates.truncate(self.k);
        }
        Ok(())
    }

    fn offer_slice(&mut self, tensor: &Compressed, slice: usize) -> Result<()> {
        let span = tensor.span(slice)?;
        let indices = &tensor.indices[span.clone()];
        for (&index, position) in indices.iter().zip(span) {
            self.offer(index as usize, tensor.values.get(position))?;
        }
        if self.floor <= 0.0 {
            let mut stored = indices.iter().peekable();
            let zeros = (0..tensor.shape[1]).filter(|&j| stored.next_if_eq(&&(j as u32)).is_none());
            zeros.take(self.k).try_for_each(|index| self.offer(index, 0.0))?;
        }
        Ok(())
    }

    /// The indices and values, best first. Resets the buffer for the next line.
    fn take(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.floor = f64::NEG_INFINITY;
        self.candidates.sort_unstable();
        self.candidates.drain(..).take(self.k).map(|(key, index)| (index, from_sortable(!key)))
    }
}

impl Tensor {
    /// The indices and the values of the `k` largest elements along an axis, as dense tensors. They
    /// are in descending order, with ties going to the lowest index. Implicit zeros count.
    pub fn top(&self, k: usize, axis: usize) -> Result<[Self; 2]> {
        let length = self.shape().length(axis)?;
        let last = self.shape().len() - 1;
        ensure!(k <= length, OutOfRange, "k is {k}, but axis {axis} has only {length} elements");
        let turned = if axis == last { None } else { Some(self.with_last(axis)?) };
        let source = turned.as_ref().unwrap_or(self);
        let shape = source.shape().with_length(last, k)?;
        let size = Dense::checked_size(&shape)?;
        let index_type = if i32::try_from(length).is_ok() { Dtype::Int32 } else { Dtype::Float64 };
        let mut found = [Values::zeros(index_type, size)?, Values::zeros(self.dtype(), size)?];
        if size > 0 {
            source.as_lines(size / k, length)?.find_top(k, &mut found)?;
        }
        let [indices, values] = found.map(|values| {
            let result = Self::Dense(Dense::new(values, shape.clone(), false)?);
            result.swap_axes(axis, last)?.convert(Form::row_major(Layout::Dense, result.dtype()))
        });
        Ok([indices?, values?])
    }

    fn with_last(&self, axis: usize) -> Result<Self> {
        match self.shape().len() {
            2 => self.transpose(),
            rank => self.swap_axes(axis, rank - 1),
        }
    }

    /// A contiguous dense matrix or a CSR one, with a row for each line along the last axis.
    fn as_lines(&self, lines: usize, length: usize) -> Result<Self> {
        let lengths = [Some(lines), Some(length)];
        let csr = Form::row_major(Layout::Compressed, self.dtype());
        match self {
            Self::Dense(_) => self.reshape(&lengths),
            _ if self.shape().len() == 2 => self.convert(csr),
            _ => {
                self.convert(Form { layout: Layout::Keyed, ..csr })?.reshape(&lengths)?.convert(csr)
            }
        }
    }

    fn find_top(&self, k: usize, [indices, values]: &mut [Values; 2]) -> Result<()> {
        let mut indices = indices.writer()?;
        let mut values = values.writer()?;
        let (lines, length) = self.shape().as_matrix("topK")?;
        let candidates = memory::with_capacity(2 * k)?;
        let mut best = Best { k, candidates, floor: f64::NEG_INFINITY };
        for line in 0..lines {
            match self {
                Self::Compressed(tensor) => best.offer_slice(tensor, line)?,
                Self::Dense(tensor) => {
                    let all = tensor.values();
                    let start = tensor.position(&[line, 0]);
                    (0..length).try_for_each(|index| best.offer(index, all.get(start + index)))?;
                }
                Self::Keyed(_) => unreachable!("lines are dense or compressed"),
            }
            for (position, (index, value)) in (line * k..).zip(best.take()) {
                indices.set(position, index.into());
                values.set(position, value);
            }
        }
        Ok(())
    }
}
