//! Compressed sparse tensors of any rank. At rank 2 they are CSR, or CSC when reversed.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::any::{Change, Visit};
use super::storage::Storage;
use super::values::on_storage;
use super::{Dtype, Lease, MAX_AXES, Shape, Values};
use crate::error::Result;
use crate::{ensure, error, simd};

const MAX_SLICE_ELEMENTS: u64 = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Values,
    Counts,
    Indices,
}

/// Invariant: `indices` and `values` are both as long as the capacity. Unless `exposed`, `counts`
/// (CSR's row offsets) rise from 0 to at most the capacity, and each slice's indices rise strictly
/// and are below the slice's size.
pub struct Compressed {
    pub(super) shape: Shape,
    pub(super) reversed: bool,
    pub(super) counts: Storage<u32>,
    pub(super) indices: Storage<u32>,
    pub(super) values: Values,
    /// JavaScript may have written the structure, so each slice is checked whenever it is read.
    pub(super) exposed: bool,
    /// Zeros may be stored, as when JavaScript can write the values. If not, a copy needs no scan.
    pub(super) may_hold_zeros: bool,
}

/// The axis that is compressed, and the number of elements in one slice across it.
pub(super) fn slicing(shape: &Shape, reversed: bool) -> Result<(usize, u64)> {
    ensure!(!shape.is_empty(), ShapeMismatch, "a compressed tensor needs at least one axis");
    let axis = if reversed { shape.len() - 1 } else { 0 };
    let others = shape.iter().enumerate().filter(|&(other, _)| other != axis);
    let size = others.map(|(_, &length)| length as u64).product();
    ensure!(
        size <= MAX_SLICE_ELEMENTS,
        LimitExceeded,
        "indices are 32-bit, so a slice may have {MAX_SLICE_ELEMENTS} elements at most; \
         those of shape {shape} have {size}"
    );
    Ok((axis, size))
}

fn is_zero<T: Pod + PartialEq>(value: T) -> bool {
    value == T::zeroed()
}

pub(super) fn has_zero<T: Pod + PartialEq>(values: &[T]) -> bool {
    match TypeId::of::<T>() == TypeId::of::<f32>() {
        true => simd::has_zero(bytemuck::cast_slice(values)),
        false => values.iter().any(|&value| is_zero(value)),
    }
}

impl Compressed {
    pub fn empty(shape: Shape, dtype: Dtype, reversed: bool, capacity: usize) -> Result<Self> {
        let (axis, _) = slicing(&shape, reversed)?;
        Ok(Self {
            counts: Storage::zeros(shape[axis].saturating_add(1))?,
            indices: Storage::zeros(capacity)?,
            values: Values::zeros(dtype, capacity)?,
            shape,
            reversed,
            exposed: false,
            may_hold_zeros: false,
        })
    }

    pub fn axis(&self) -> usize {
        if self.reversed { self.shape.len() - 1 } else { 0 }
    }

    pub fn slices(&self) -> usize {
        self.counts.len() - 1
    }

    pub fn capacity(&self) -> usize {
        self.indices.len()
    }

    /// The number of stored entries.
    pub fn count(&self) -> Result<usize> {
        let first = self.counts[0];
        let count = self.counts[self.slices()] as usize;
        ensure!(first == 0, InvalidData, "compressedCounts must start at 0, not {first}");
        ensure!(
            count <= self.capacity(),
            InvalidData,
            "compressedCounts ends at {count}, beyond the capacity of {}",
            self.capacity()
        );
        Ok(count)
    }

    /// Where a slice's entries lie.
    #[inline]
    pub fn span(&self, slice: usize) -> Result<Range<usize>> {
        let span = self.counts[slice] as usize..self.counts[slice + 1] as usize;
        if self.exposed {
            self.check_slice(slice, span.clone())?;
        }
        Ok(span)
    }

    /// Where each slice's entries lie. The structure must have been checked.
    pub(super) fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.counts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    fn check_slice(&self, slice: usize, span: Range<usize>) -> Result<()> {
        let indices = self.indices[..self.count()?].get(span).ok_or_else(|| {
            error!(InvalidData, "compressedCounts must never fall, but does after element {slice}")
        })?;
        let Some(&last) = indices.last() else { return Ok(()) };
        let rising = simd::rise_strictly(indices);
        ensure!(rising, InvalidData, "the indices of slice {slice} must be sorted and distinct");
        let (_, size) = slicing(&self.shape, self.reversed)?;
        ensure!(
            u64::from(last) < size,
            OutOfRange,
            "slice {slice} holds index {last}, but has only {size} elements"
        );
        Ok(())
    }

    /// Checks whatever JavaScript may have written.
    pub fn check(&self) -> Result<()> {
        self.count()?;
        if self.exposed {
            (0..self.slices()).try_for_each(|slice| self.span(slice).map(drop))?;
        }
        Ok(())
    }

    /// Coordinates as (slice, index within the slice).
    pub(super) fn split(shape: &Shape, reversed: bool, at: &[usize]) -> (usize, u32) {
        let mut outer_first = shape.inner_first(!reversed);
        let slice = outer_first.next().map_or(0, |axis| at[axis]);
        (slice, outer_first.fold(0, |index, axis| index * shape[axis] + at[axis]) as u32)
    }

    /// The entry's position, or where it would be inserted, and whether it is stored.
    fn find(&self, slice: usize, index: u32) -> Result<(usize, bool)> {
        let span = self.span(slice)?;
        let found = self.indices[span.clone()].binary_search(&index);
        Ok((span.start + found.unwrap_or_else(|place| place), found.is_ok()))
    }

    pub(super) fn get(&self, at: &[usize]) -> Result<f64> {
        let (slice, index) = Self::split(&self.shape, self.reversed, at);
        let (position, stored) = self.find(slice, index)?;
        Ok(if stored { self.values.get(position) } else { 0.0 })
    }

    pub(super) fn set(&mut self, at: &[usize], value: f64) -> Result<()> {
        let (slice, index) = Self::split(&self.shape, self.reversed, at);
        let (position, stored) = self.find(slice, index)?;
        let count = self.count()?;
        if stored && value == 0.0 {
            return self.shift(slice, position + 1..count, position);
        }
        if value == 0.0 {
            return Ok(());
        }
        if !stored {
            if count == self.capacity() {
                self.reserve((2 * count).max(4))
                    .or_else(|_| self.reserve(count + count / 8 + 1))?;
            }
            self.shift(slice, position..count, position + 1)?;
            self.indices.writable()?[position] = index;
        }
        self.values.writer()?.set(position, value);
        Ok(())
    }

    pub(super) fn reserve(&mut self, capacity: usize) -> Result<()> {
        if capacity > self.capacity() {
            self.indices = self.indices.resized(capacity)?;
            self.values = self.values.resized(capacity)?;
        }
        Ok(())
    }

    /// Moves the entries in `tail` by one position, to insert or remove an entry in `slice`.
    fn shift(&mut self, slice: usize, tail: Range<usize>, to: usize) -> Result<()> {
        let size = self.values.dtype().size();
        let counts = self.counts.writable()?;
        let indices = self.indices.writable()?;
        let bytes = self.values.bytes_mut()?;
        let step = to.wrapping_sub(tail.start) as u32;
        counts[slice + 1..].iter_mut().for_each(|count| *count = count.wrapping_add(step));
        bytes.copy_within(tail.start * size..tail.end * size, to * size);
        indices.copy_within(tail, to);
        Ok(())
    }

    /// Calls `visit(coordinates, position)` for each entry of the given slices.
    fn walk(
        &self,
        slices: Range<usize>,
        visit: &mut dyn FnMut(&[usize], usize) -> Result<()>,
    ) -> Result<()> {
        let rank = self.shape.len();
        let mut at = [0; MAX_AXES];
        for slice in slices {
            at[self.axis()] = slice;
            for position in self.span(slice)? {
                let mut rest = self.indices[position] as usize;
                for (step, axis) in self.shape.inner_first(self.reversed).take(rank - 1).enumerate()
                {
                    // The outermost axis needs no division, which makes matrices fast.
                    let length = self.shape[axis];
                    (at[axis], rest) =
                        if step + 2 == rank { (rest, 0) } else { (rest % length, rest / length) };
                }
                visit(&at[..rank], position)?;
            }
        }
        Ok(())
    }

    pub(super) fn for_each(&self, slices: Range<usize>, visit: Visit) -> Result<()> {
        self.walk(slices, &mut |at, position| visit(at, self.values.get(position)))
    }

    pub(super) fn update(&mut self, change: Change) -> Result<()> {
        self.check()?;
        // Taken out so that it can be written while the structure is walked.
        let mut values = std::mem::replace(&mut self.values, Vec::new().into());
        let result = values.writer().and_then(|mut writer| {
            self.walk(0..self.slices(), &mut |at, position| {
                writer.set(position, change(at, writer.get(position))?);
                Ok(())
            })
        });
        self.values = values;
        result.and_then(|()| self.drop_zeros())
    }

    /// The structure must have been checked.
    pub(super) fn drop_zeros(&mut self) -> Result<()> {
        let count = self.count()?;
        on_storage!(&mut self.values, |values| {
            if has_zero(&values[..count]) {
                let counts = self.counts.writable()?;
                let indices = self.indices.writable()?;
                Self::retain(counts, indices, values.writable()?, |_, value| !is_zero(value));
            }
        });
        Ok(())
    }

    /// Keeps the entries for which `keep(index, value)` holds, compacting them in place.
    pub(super) fn retain<T: Copy>(
        counts: &mut [u32],
        indices: &mut [u32],
        values: &mut [T],
        keep: impl Fn(u32, T) -> bool,
    ) {
        let mut start = 0;
        let mut kept = 0;
        for end in &mut counts[1..] {
            for position in start..*end as usize {
                // Branchless: a dropped entry is overwritten by the next.
                let entry = (indices[position], values[position]);
                (indices[kept], values[kept]) = entry;
                kept += usize::from(keep(entry.0, entry.1));
            }
            start = std::mem::replace(end, kept as u32) as usize;
        }
    }

    /// A checked copy without spare capacity, which shares the arrays that it can.
    pub(super) fn snapshot(&self, dtype: Dtype) -> Result<Self> {
        let count = self.count()?;
        let mut copy = Self {
            shape: self.shape.clone(),
            counts: self.counts.snapshot(self.counts.len())?,
            indices: self.indices.snapshot(count)?,
            values: self.values.extract(0..count, dtype)?,
            ..*self
        };
        // The copy is what gets checked: another thread could hold a view of the original.
        copy.check()?;
        ensure!(copy.count()? == count, Busy, "another thread is writing to compressedCounts");
        copy.exposed = false;
        Ok(copy)
    }

    pub(super) fn from_parts(
        shape: Shape,
        reversed: bool,
        [counts, indices]: [Arc<Vec<u32>>; 2],
        values: Values,
        may_hold_zeros: bool,
    ) -> Self {
        let counts = counts.into();
        let indices = indices.into();
        Self { shape, reversed, counts, indices, values, exposed: false, may_hold_zeros }
    }

    /// From arrays that meet the invariant once their zeros are dropped.
    pub(super) fn from_vecs(
        shape: Shape,
        reversed: bool,
        counts: Vec<u32>,
        indices: Vec<u32>,
        values: Values,
        may_hold_zeros: bool,
    ) -> Result<Self> {
        let structure = [counts.into(), indices.into()];
        let mut tensor = Self::from_parts(shape, reversed, structure, values, false);
        if may_hold_zeros {
            tensor.drop_zeros()?;
        }
        tensor.snapshot(tensor.values.dtype())
    }

    /// The values' bytes, the counts and the indices that are in use.
    pub fn arrays(&self) -> Result<(&[u8], &[u32], &[u32])> {
        Ok((self.bytes(Part::Values)?, &self.counts, &self.indices[..self.count()?]))
    }

    /// The bytes of a part that are in use.
    pub fn bytes(&self, part: Part) -> Result<&[u8]> {
        Ok(match part {
            Part::Values => &self.values.bytes()[..self.count()? * self.values.dtype().size()],
            Part::Counts => bytemuck::cast_slice(&self.counts),
            Part::Indices => bytemuck::cast_slice(&self.indices[..self.count()?]),
        })
    }

    pub fn lend(&mut self, part: Part) -> Result<Lease> {
        self.exposed |= part != Part::Values;
        // Raising the counts brings the zeros of spare capacity into use.
        self.may_hold_zeros |= part != Part::Indices;
        match part {
            Part::Values => self.values.lend(),
            Part::Counts => self.counts.lend(),
            Part::Indices => self.indices.lend(),
        }
    }
}
