//! A sparse matrix times a sparse matrix, by Gustavson's method: each row of the result is a sum of
//! rows of the right operand, gathered in a dense accumulator. A first pass counts the entries, so
//! that the result is allocated once, or refused.

use std::ops::Range;

use super::MULTIPLICATIONS_PER_TASK;
use crate::error::Result;
use crate::tensor::real::{Real, as_real};
use crate::tensor::{Compressed, Shape, Tensor};
use crate::work::Work;
use crate::{ensure, memory};

/// If over one column in this many has an entry, scanning the accumulator is faster than marking.
const COLUMNS_SCANNED_FOR_A_MARKED_ONE: usize = 8;

/// The checked operands as CSR in the type of the result. It may run later and on any thread.
pub struct SparseProduct {
    shape: Shape,
    left: Compressed,
    right: Compressed,
    /// The original index of each column of `right`, if its empty columns have been dropped.
    columns: Option<Vec<u32>>,
}

/// A range of rows, with each row's number of entries once it is counted.
struct RowRun {
    rows: Range<usize>,
    lengths: Result<Vec<u32>>,
}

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
        let count = parts.len() as u64;
        let mut entries = 0;
        for (wave, parts) in parts.chunks_mut(4 * work.workers()).enumerate() {
            work.report((wave * 4 * work.workers()) as u64, 2 * count);
            work.each_paced(parts, |_, part| part.lengths = self.lengths(part.rows.clone()))
                .await?;
            for part in parts {
                let lengths = part.lengths.as_ref().map_err(Clone::clone)?;
                entries += lengths.iter().map(|&length| u64::from(length)).sum::<u64>();
            }
            self.check_room(entries)?;
        }
        let product = as_real!(self.left.values.dtype(), T => {
            self.fill::<T>(&parts, entries as usize, work).await?
        });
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
        for row in 0..self.shape[0] {
            let (longest, all) = self
                .terms(row)
                .fold((0, 0), |(longest, all), span| (span.len().max(longest), all + span.len()));
            least += longest as u64;
            cost = cost.saturating_add(all + 8);
            if cost >= enough || row + 1 == self.shape[0] {
                memory::push(&mut parts, RowRun { rows: start..row + 1, lengths: Ok(Vec::new()) })?;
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

    fn lengths(&self, rows: Range<usize>) -> Result<Vec<u32>> {
        let mut last_rows = memory::filled(u32::MAX, self.width())?;
        let columns = &self.right.indices[..];
        memory::collected(rows.map(|row| {
            let mut length = 0;
            for span in self.terms(row) {
                for &j in &columns[span] {
                    let last = std::mem::replace(&mut last_rows[j as usize], row as u32);
                    length += u32::from(last != row as u32);
                }
            }
            length
        }))
    }

    async fn fill<T: Real>(
        &self,
        parts: &[RowRun],
        size: usize,
        work: &Work,
    ) -> Result<Compressed> {
        let mut counts = memory::with_capacity(self.left.counts.len())?;
        let mut indices = memory::with_capacity(size)?;
        let mut values = memory::with_capacity(size)?;
        // Touch the memory only now that both arrays are known to fit.
        while indices.len() < size {
            let length = size.min(indices.len() + MULTIPLICATIONS_PER_TASK);
            indices.resize(length, 0);
            values.resize(length, T::zeroed());
            work.pause().await?;
        }
        let mut tasks = memory::with_capacity(parts.len())?;
        let mut free_indices = &mut indices[..];
        let mut free_values = &mut values[..];
        let mut end = 0;
        counts.push(0);
        for RowRun { rows, lengths } in parts {
            let start = end;
            for length in lengths.iter().flatten() {
                end += length;
                counts.push(end);
            }
            let (own_indices, own_values);
            (own_indices, free_indices) = free_indices.split_at_mut((end - start) as usize);
            (own_values, free_values) = free_values.split_at_mut((end - start) as usize);
            tasks.push((rows, own_indices, own_values, Ok(())));
        }
        let total = 2 * parts.len() as u64;
        let mut done = parts.len() as u64;
        for wave in tasks.chunks_mut(4 * work.workers()) {
            work.each_paced(wave, |_, (rows, indices, values, outcome)| {
                *outcome = self.multiply((*rows).clone(), &counts, indices, values);
            })
            .await?;
            wave.iter().try_for_each(|task| task.3.clone())?;
            done += wave.len() as u64;
            work.report(done, total);
        }
        if let Some(columns) = &self.columns {
            indices.iter_mut().for_each(|index| *index = columns[*index as usize]);
        }
        Compressed::from_vecs(self.shape.clone(), false, counts, indices, T::into_values(values))
    }

    /// Writes the entries of some rows. Where terms cancel, it leaves zeros at a row's end.
    fn multiply<T: Real>(
        &self,
        rows: Range<usize>,
        counts: &[u32],
        indices: &mut [u32],
        values: &mut [T],
    ) -> Result<()> {
        let mut sums = memory::zeroed::<T>(self.width())?;
        let mut marks = Marks::new(self.width())?;
        let lefts = self.left.values.items::<T>();
        let rights = self.right.values.items::<T>();
        let origin = counts[rows.start];
        let columns = &self.right.indices[..];
        for row in rows {
            let own = (counts[row] - origin) as usize..(counts[row + 1] - origin) as usize;
            let indices = &mut indices[own.clone()];
            let values = &mut values[own];
            let is_full = indices.len() > self.width() / COLUMNS_SCANNED_FOR_A_MARKED_ONE;
            for (span, &factor) in self.terms(row).zip(&lefts[self.left.counts[row] as usize..]) {
                for (&j, &x) in columns[span.clone()].iter().zip(&rights[span.clone()]) {
                    sums[j as usize] += factor * x;
                }
                if !is_full {
                    marks.add(&columns[span]);
                }
            }
            match is_full {
                true => gather(&mut sums, 0..self.width() as u32, indices, values),
                false => gather(&mut sums, marks.take().iter().copied(), indices, values),
            }
        }
        Ok(())
    }
}

/// Moves the non-zero sums at `columns`, which are ascending, into `indices` and `values`.
fn gather<T: Real>(
    sums: &mut [T],
    columns: impl Iterator<Item = u32>,
    indices: &mut [u32],
    values: &mut [T],
) {
    let mut kept = 0;
    for column in columns {
        if kept == indices.len() {
            break;
        }
        // Branchless: a zero is overwritten by the next column.
        let sum = std::mem::replace(&mut sums[column as usize], T::zeroed());
        indices[kept] = column;
        values[kept] = sum;
        kept += usize::from(sum != T::zeroed());
    }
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

const LEVELS: usize = 3;

pub struct Marks {
    /// A bit for each column, then a bit for each word of the level before.
    levels: [Vec<u64>; LEVELS],
    lists: [Vec<u32>; 2],
}

impl Marks {
    pub fn new(columns: usize) -> Result<Self> {
        let level = |level: usize| memory::zeroed((columns >> (6 * level + 6)) + 1);
        let list = || memory::with_capacity(columns + 1);
        Ok(Self { levels: [level(0)?, level(1)?, level(2)?], lists: [list()?, list()?] })
    }

    pub fn add(&mut self, columns: &[u32]) {
        let [low, middle, high] = &mut self.levels;
        let low = &mut low[..];
        let middle = &mut middle[..];
        let high = &mut high[..];
        for &j in columns {
            low[j as usize >> 6] |= 1 << (j % 64);
            middle[j as usize >> 12] |= 1 << ((j >> 6) % 64);
            high[j as usize >> 18] |= 1 << ((j >> 12) % 64);
        }
    }

    /// The columns in rising order. The set is left empty.
    pub fn take(&mut self) -> &[u32] {
        let [words, bits] = &mut self.lists;
        words.clear();
        words.extend(0..self.levels[LEVELS - 1].len() as u32);
        for level in self.levels.iter_mut().rev() {
            bits.clear();
            for &at in words.iter() {
                let mut word = std::mem::take(&mut level[at as usize]);
                while word != 0 {
                    bits.push(64 * at + word.trailing_zeros());
                    word &= word - 1;
                }
            }
            std::mem::swap(words, bits);
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn columns_come_out_sorted_and_distinct() {
        let mut random = Random::new(3);
        for range in [1, 64, 65, 5000, 1 << 20] {
            let mut marks = Marks::new(range).unwrap();
            for count in [300, 0, 7] {
                let mut columns: Vec<_> = (0..count).map(|_| random.below(range) as u32).collect();
                marks.add(&columns);
                columns.sort_unstable();
                columns.dedup();
                assert_eq!(marks.take(), columns);
            }
        }
    }
}
