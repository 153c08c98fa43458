//! A sparse matrix times a sparse matrix, by Gustavson's method: each row of the result is a sum of
//! rows of the right operand, gathered in a dense accumulator. The result is allocated once, for an
//! upper bound on its entries. If that is too large they are counted first, and may be refused.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::MULTIPLICATIONS_PER_TASK;
use super::marks::Marks;
use crate::error::Result;
use crate::tensor::real::{Real, as_real};
use crate::tensor::{Compressed, Shape, Tensor};
use crate::work::Work;
use crate::{ensure, memory, simd};

/// If over one column in this many may have an entry, scanning the accumulator beats marking.
const COLUMNS_SCANNED_FOR_A_MARKED_ONE: usize = 4;
/// The most memory that is set aside for entries that have not been counted.
const MAX_UNCOUNTED_BYTES: u64 = 256 << 20;

/// The checked operands as CSR in the type of the result. It may run later and on any thread.
pub struct SparseProduct {
    shape: Shape,
    left: Compressed,
    right: Compressed,
    /// The original index of each column of `right`, if its empty columns have been dropped.
    columns: Option<Vec<u32>>,
}

/// The rows that one task computes.
struct RowRun {
    rows: Range<usize>,
    /// Each row's number of entries: an upper bound until the row is computed.
    lengths: Vec<u32>,
    outcome: Result<()>,
}

impl RowRun {
    fn entries(&self) -> u64 {
        self.lengths.iter().map(|&length| u64::from(length)).sum()
    }
}

/// Memory for indices and values.
type Room<'a, T> = (&'a mut [MaybeUninit<u32>], &'a mut [MaybeUninit<T>]);

impl SparseProduct {
    pub fn new(left: &Tensor, right: &Tensor) -> Result<Self> {
        let (rows, inner) = left.shape().as_matrix("matmulSparse")?;
        ensure!(
            matches!(right.shape()[..], [length, _] if length == inner),
            ShapeMismatch,
            "shape {} can multiply shape [{inner}, n], not {}",
            left.shape(),
            right.shape()
        );
        let shape = right.shape().with_length(0, rows)?;
        let dtype = left.dtype().of_products();
        let left = left.to_compressed(dtype, false)?;
        let mut right = right.to_compressed(dtype, false)?;
        // An accumulator as wide as a matrix of hashed columns would be larger than the matrix.
        let columns = (shape[1] > right.count()?).then(|| renumber(&mut right)).transpose()?;
        Ok(Self { shape, left, right, columns })
    }

    pub async fn run(self, work: &Work) -> Result<Tensor> {
        let mut parts = self.parts()?;
        let dtype = self.left.values.dtype();
        let bytes =
            parts.iter().map(RowRun::entries).sum::<u64>().saturating_mul(4 + dtype.size() as u64);
        let must_count = bytes > MAX_UNCOUNTED_BYTES || memory::check_room(bytes as usize).is_err();
        let steps_before = if must_count { parts.len() as u64 } else { 0 };
        if must_count {
            self.count(&mut parts, work).await?;
        }
        let product = as_real!(dtype, T => self.fill::<T>(&mut parts, steps_before, work).await?);
        Ok(Tensor::Compressed(product))
    }

    fn width(&self) -> usize {
        self.right.shape[1]
    }

    /// The spans of the rows of `right` that are summed to give `row` of the result.
    fn terms(&self, row: usize) -> impl Iterator<Item = Range<usize>> {
        let counts = &self.right.counts[..];
        let ends = &self.left.counts[row..];
        let picked = self.left.indices[ends[0] as usize..ends[1] as usize].iter();
        picked.map(|&k| counts[k as usize] as usize..counts[k as usize + 1] as usize)
    }

    /// Ranges of rows, each with enough work to pay for an accumulator. A result row is at least as
    /// long as its longest term, so most oversized products are refused here, before counting.
    fn parts(&self) -> Result<Vec<RowRun>> {
        let enough = (MULTIPLICATIONS_PER_TASK / 8).max(self.width());
        let mut parts = Vec::new();
        let mut start = 0;
        let mut cost = 0usize;
        let mut least = 0;
        let mut bounds = Vec::new();
        for row in 0..self.shape[0] {
            let (longest, all) = self
                .terms(row)
                .fold((0, 0), |(longest, all), span| (span.len().max(longest), all + span.len()));
            least += longest as u64;
            memory::push(&mut bounds, all.min(self.width()) as u32)?;
            cost = cost.saturating_add(all + 8);
            if cost >= enough || row + 1 == self.shape[0] {
                let lengths = std::mem::take(&mut bounds);
                memory::push(
                    &mut parts,
                    RowRun { rows: start..row + 1, lengths, outcome: Ok(()) },
                )?;
                start = row + 1;
                cost = 0;
            }
        }
        self.check_room(least).map(|()| parts)
    }

    fn check_room(&self, entries: u64) -> Result<()> {
        let size = self.left.values.dtype().size() as u64;
        ensure!(
            entries.saturating_mul(size) <= i32::MAX as u64,
            OutOfMemory,
            "the product has {entries} entries or more, which take {} MiB, and WebAssembly has \
             4 GiB at most. Multiply fewer rows at a time",
            entries.saturating_mul(4 + size) >> 20
        );
        Ok(())
    }

    /// Replaces the bounds by the numbers of entries. It is the first half of the progress.
    async fn count(&self, parts: &mut [RowRun], work: &Work) -> Result<()> {
        let total = 2 * parts.len() as u64;
        let mut done = 0;
        let mut entries = 0;
        for wave in parts.chunks_mut(4 * work.workers()) {
            work.report(done, total);
            work.each_paced(wave, |_, part| part.outcome = self.count_rows(part)).await?;
            wave.iter().try_for_each(|part| part.outcome.clone())?;
            done += wave.len() as u64;
            entries += wave.iter().map(RowRun::entries).sum::<u64>();
            self.check_room(entries)?;
        }
        Ok(())
    }

    fn count_rows(&self, part: &mut RowRun) -> Result<()> {
        let last_rows = &mut memory::filled(u32::MAX, self.width())?[..];
        let columns = &self.right.indices[..];
        for (row, length) in part.rows.clone().zip(&mut part.lengths) {
            let mut count = 0;
            for span in self.terms(row) {
                for &j in &columns[span] {
                    let last = std::mem::replace(&mut last_rows[j as usize], row as u32);
                    count += u32::from(last != row as u32);
                }
            }
            *length = count;
        }
        Ok(())
    }

    async fn fill<T: Real>(
        &self,
        parts: &mut [RowRun],
        mut done: u64,
        work: &Work,
    ) -> Result<Compressed> {
        let total = done + parts.len() as u64;
        let size = parts.iter().map(RowRun::entries).sum::<u64>() as usize;
        let mut counts = memory::with_capacity(self.left.counts.len())?;
        let mut indices = memory::with_capacity(size)?;
        let mut values = memory::with_capacity(size)?;
        counts.push(0);
        for wave in parts.chunks_mut(4 * work.workers()) {
            work.report(done, total);
            let room = (indices.spare_capacity_mut(), values.spare_capacity_mut());
            let entries = self.multiply_wave::<T>(wave, room, work).await?;
            // SAFETY: that many entries were written at the start of the room.
            unsafe {
                indices.set_len(indices.len() + entries);
                values.set_len(indices.len());
            }
            for length in wave.iter().flat_map(|part| &part.lengths) {
                counts.push(counts[counts.len() - 1] + length);
            }
            done += wave.len() as u64;
        }
        work.report(done, total);
        indices.shrink_to_fit();
        values.shrink_to_fit();
        if let Some(columns) = &self.columns {
            indices.iter_mut().for_each(|index| *index = columns[*index as usize]);
        }
        Compressed::from_vecs(
            self.shape.clone(),
            false,
            counts,
            indices,
            T::into_values(values),
            false,
        )
    }

    /// Computes parts side by side, closes the gaps that they leave, and returns their entries' number.
    async fn multiply_wave<T: Real>(
        &self,
        parts: &mut [RowRun],
        (indices, values): Room<'_, T>,
        work: &Work,
    ) -> Result<usize> {
        let sizes: Vec<_> = parts.iter().map(|part| part.entries() as usize).collect();
        let mut free = (&mut *indices, &mut *values);
        let mut tasks = Vec::new();
        for (part, &size) in parts.iter_mut().zip(&sizes) {
            let (own_indices, other_indices) = free.0.split_at_mut(size);
            let (own_values, other_values) = free.1.split_at_mut(size);
            free = (other_indices, other_values);
            tasks.push((part, own_indices, own_values));
        }
        work.each_paced(&mut tasks, |_, (part, indices, values)| {
            part.outcome = self.multiply(part, (indices, values));
        })
        .await?;
        let mut start = 0;
        let mut end = 0;
        for (part, size) in parts.iter().zip(sizes) {
            part.outcome.clone()?;
            let written = start..start + part.entries() as usize;
            if start != end {
                indices.copy_within(written.clone(), end);
                values.copy_within(written.clone(), end);
            }
            start += size;
            end += written.len();
        }
        Ok(end)
    }

    /// Writes a part's rows end to end, and their lengths.
    fn multiply<T: Real>(&self, part: &mut RowRun, (indices, values): Room<T>) -> Result<()> {
        let mut sums = memory::zeroed::<T>(self.width())?;
        let mut marks = Marks::new(self.width())?;
        let lefts = self.left.values.items::<T>();
        let rights = self.right.values.items::<T>();
        let columns = &self.right.indices[..];
        let mut end = 0;
        for (row, length) in part.rows.clone().zip(&mut part.lengths) {
            let own = end..end + *length as usize;
            let room = (&mut indices[own.clone()], &mut values[own]);
            simd::prefetch(self.terms(row).filter_map(|span| {
                Some(
                    columns.get(span.start)?
                        ^ u32::from(bytemuck::bytes_of(rights.get(span.start)?)[0]),
                )
            }));
            let terms = self.terms(row).zip(&lefts[self.left.counts[row] as usize..]);
            let terms =
                terms.map(|(span, &factor)| (factor, &columns[span.clone()], &rights[span]));
            *length = if *length as usize > self.width() / COLUMNS_SCANNED_FOR_A_MARKED_ONE {
                accumulate(&mut sums, terms, |_| {});
                gather(&mut sums, 0..self.width() as u32, room)
            } else {
                accumulate(&mut sums, terms, marks.adder());
                gather(&mut sums, marks.take().iter().copied(), room)
            };
            end += *length as usize;
        }
        Ok(())
    }
}

/// Adds each term, a factor times a sparse row, to `sums`, and calls `mark` with each column.
#[inline(never)]
fn accumulate<'a, T: Real>(
    sums: &mut [T],
    terms: impl Iterator<Item = (T, &'a [u32], &'a [T])>,
    mut mark: impl FnMut(u32),
) {
    for (factor, columns, values) in terms {
        for (&column, &value) in columns.iter().zip(values) {
            sums[column as usize] += factor * value;
            mark(column);
        }
    }
}

/// Moves the non-zero sums at the rising `columns` into the room, and counts them.
#[inline(never)]
fn gather<T: Real>(
    sums: &mut [T],
    columns: impl Iterator<Item = u32>,
    (indices, values): Room<T>,
) -> u32 {
    let values = &mut values[..indices.len()];
    let mut kept = 0;
    for column in columns {
        if kept >= indices.len() {
            break;
        }
        // Branchless: a zero is overwritten by the next column.
        let sum = std::mem::replace(&mut sums[column as usize], T::zeroed());
        indices[kept].write(column);
        values[kept].write(sum);
        kept += usize::from(sum != T::zeroed());
    }
    kept as u32
}

/// Drops the empty columns, and returns the old index of each that remains.
fn renumber(matrix: &mut Compressed) -> Result<Vec<u32>> {
    let count = matrix.count()?;
    let indices = &mut matrix.indices.writable()?[..count];
    let mut columns = memory::copied(indices)?;
    columns.sort_unstable();
    columns.dedup();
    indices.iter_mut().for_each(|j| *j = columns.partition_point(|other| other < j) as u32);
    matrix.shape = matrix.shape.with_length(1, columns.len())?;
    Ok(columns)
}
