//! Between CSR, CSC and dense arrays.

use std::sync::Arc;

use bytemuck::Pod;

use crate::error::Result;
use crate::memory;
use crate::tensor::compressed::slicing;
use crate::tensor::outlined::outlined;
use crate::tensor::storage::Storage;
use crate::tensor::values::on_storage;
use crate::tensor::{Compressed, Dense, Values};

/// About how many entries one sweep of a counting sort writes, so that they stay in the cache.
const ENTRIES_A_SWEEP: usize = 1 << 20;
/// A sweep that takes fewer entries from the average slice costs more than it saves.
const MIN_ENTRIES_A_VISIT: usize = 32;

impl Compressed {
    /// The same matrix compressed along its other axis, by a counting sort.
    pub(in crate::tensor) fn flipped(&self) -> Result<Self> {
        let source = self.snapshot(self.values.dtype())?;
        let mut counts = memory::zeroed::<u32>(self.shape[1 - self.axis()].saturating_add(1))?;
        let next = &mut counts[1..];
        source.indices.iter().for_each(|&index| next[index as usize] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut indices = memory::with_capacity(source.capacity())?;
        let values = on_storage!(&source.values, |values| {
            source.scatter(values, next, &mut indices)?
        } => Self);
        Self::from_vecs(
            self.shape.clone(),
            !self.reversed,
            counts,
            indices,
            values,
            self.may_hold_zeros,
        )
    }

    /// Puts each entry at `next[index]` and advances that cursor, which ends at its slice's end.
    /// Each sweep over the slices takes one band of indices. Its entries are first written as pairs,
    /// which halves the cache misses.
    fn scatter<T: Pod + Send + Sync>(
        &self,
        values: &[T],
        next: &mut [u32],
        indices: &mut Vec<u32>,
    ) -> Result<Storage<T>> {
        let count = values.len();
        let least = ENTRIES_A_SWEEP.max(self.slices().saturating_mul(MIN_ENTRIES_A_VISIT));
        let band = count / (count / least).max(1) + 1;
        let mut moved = memory::with_capacity(count)?;
        // A band ends with a whole index, which every slice may hold.
        let mut pairs = memory::zeroed::<(u32, T)>(count.min(band + self.slices()))?;
        let mut starts = memory::copied(&self.counts[..self.slices()])?;
        let mut limit = 0;
        while let Some(&first) = next.get(limit) {
            limit += next[limit..].partition_point(|&place| ((place - first) as usize) < band);
            for (slice, (start, &end)) in starts.iter_mut().zip(&self.counts[1..]).enumerate() {
                let span = *start as usize..end as usize;
                let entries = (&self.indices[span.clone()], &values[span]);
                *start += outlined!(
                    scatter_slice,
                    slice as u32,
                    entries,
                    &mut next[..limit],
                    first,
                    &mut pairs[..]
                );
            }
            let pairs = &pairs[..(next[limit - 1] - first) as usize];
            for block in pairs.chunks(1024) {
                indices.extend(block.iter().map(|pair| pair.0));
                moved.extend(block.iter().map(|pair| pair.1));
            }
        }
        Ok(Arc::new(moved).into())
    }

    /// A dense copy. Only a matrix may change its storage order.
    pub(in crate::tensor) fn densified(&self, reversed: bool) -> Result<Dense> {
        self.check()?;
        let size = Dense::checked_size(&self.shape)?;
        let (slice_stride, index_stride) = match reversed == self.reversed {
            true => (size / self.slices().max(1), 1),
            false => (1, self.slices()),
        };
        let values = on_storage!(&self.values, |values| {
            let mut elements = memory::zeroed(size)?;
            for (slice, span) in self.spans().enumerate() {
                for (&index, &value) in self.indices[span.clone()].iter().zip(&values[span]) {
                    elements[slice * slice_stride + index as usize * index_stride] = value;
                }
            }
            Arc::new(elements).into()
        } => Self);
        Dense::new(values, self.shape.clone(), reversed)
    }
}

/// Moves a slice's entries up to the first that has no cursor in `next`, and returns their number.
/// `pairs` starts at the place `first`.
#[inline(never)]
fn scatter_slice<T: Pod>(
    slice: u32,
    entries: (&[u32], &[T]),
    next: &mut [u32],
    first: u32,
    pairs: &mut [(u32, T)],
) -> u32 {
    for (done, (&index, &value)) in entries.0.iter().zip(entries.1).enumerate() {
        let Some(cursor) = next.get_mut(index as usize) else { return done as u32 };
        pairs[(*cursor - first) as usize] = (slice, value);
        *cursor += 1;
    }
    entries.0.len() as u32
}

impl Dense {
    /// A compressed copy. The tensor must be contiguous in the order that `reversed` gives.
    pub(in crate::tensor) fn compressed(&self, reversed: bool) -> Result<Compressed> {
        let (axis, size) = slicing(&self.shape, reversed)?;
        let mut counts = memory::zeroed(self.shape[axis].saturating_add(1))?;
        let mut indices = Vec::new();
        let values = on_storage!(&*self.values(), |all| {
            non_zeros(&all[self.span()], size as usize, &mut counts[1..], &mut indices)?
        } => Self);
        Compressed::from_vecs(self.shape.clone(), reversed, counts, indices, values, false)
    }
}

/// The non-zero values. Also fills in their `indices`, within slices of `size`, and the slices' `ends`.
fn non_zeros<T: Pod + PartialEq + Send + Sync>(
    elements: &[T],
    size: usize,
    ends: &mut [u32],
    indices: &mut Vec<u32>,
) -> Result<Storage<T>> {
    let count = elements.iter().filter(|&&value| value != T::zeroed()).count();
    let mut values = memory::zeroed(count + 1)?;
    let mut kept = 0;
    *indices = memory::zeroed(count + 1)?;
    for (slice, end) in elements.chunks(size.max(1)).zip(ends) {
        for (index, &value) in slice.iter().enumerate() {
            // Branchless: a zero is overwritten by the next element.
            indices[kept] = index as u32;
            values[kept] = value;
            kept = count.min(kept + usize::from(value != T::zeroed()));
        }
        *end = kept as u32;
    }
    indices.truncate(kept);
    values.truncate(kept);
    Ok(Arc::new(values).into())
}
