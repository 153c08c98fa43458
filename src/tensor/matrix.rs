//! The immutable float32 rows that training and scoring read.

use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::{ensure, memory, simd};

/// Where a sparse matrix's values lie, as in CSR.
#[derive(Clone, Debug, PartialEq)]
pub struct Structure {
    pub offsets: Arc<Vec<u32>>,
    pub indices: Arc<Vec<u32>>,
}

/// A rank-2 float32 tensor as a job sees it. It shares the tensor's arrays and nothing can write
/// to them, so it is safe to read on any thread.
///
/// Invariant, which unchecked kernels rely on: sparse offsets rise from 0 to the number of values,
/// and each row's indices rise strictly and are below `columns`; dense values are `rows × columns`.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Arc<Vec<f32>>,
    structure: Option<Structure>,
}

/// One row of a [`Matrix`]. Only a matrix creates one, so the matrix's invariant holds here too.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: usize,
    values: &'a [f32],
    indices: Option<&'a [u32]>,
}

impl<'a> Row<'a> {
    /// Every index of the row is below this.
    pub fn columns(self) -> usize {
        self.columns
    }

    pub fn values(self) -> &'a [f32] {
        self.values
    }

    /// One per value; `None` for a dense row.
    pub fn indices(self) -> Option<&'a [u32]> {
        self.indices
    }

    /// Calls `visit(column, value)` for each stored entry, the zeros of a dense row included.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f32)) {
        match self.indices {
            Some(indices) => {
                indices.iter().zip(self.values).for_each(|(&j, &x)| visit(j as usize, x));
            }
            None => self.values.iter().enumerate().for_each(|(j, &x)| visit(j, x)),
        }
    }
}

impl Matrix {
    pub fn dense(rows: usize, columns: usize, values: Arc<Vec<f32>>) -> Result<Self> {
        ensure!(
            rows.checked_mul(columns) == Some(values.len()),
            ShapeMismatch,
            "{} values do not fill {rows} rows of {columns} columns",
            values.len()
        );
        Ok(Self { rows, columns, values, structure: None })
    }

    /// # Safety
    /// The arrays must meet the invariant on [`Matrix`].
    pub unsafe fn from_checked(
        columns: usize,
        structure: Structure,
        values: Arc<Vec<f32>>,
    ) -> Self {
        Self { rows: structure.offsets.len() - 1, columns, values, structure: Some(structure) }
    }

    /// The values, and the structure unless the matrix is dense.
    pub fn into_parts(self) -> (Arc<Vec<f32>>, Option<Structure>) {
        (self.values, self.structure)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The same rows with their zeros stored.
    pub fn densified(&self) -> Result<Self> {
        let columns = self.columns();
        let mut values = memory::zeroed(self.rows().saturating_mul(columns))?;
        for row in 0..self.rows() {
            self.row(row).for_each(|j, value| values[row * columns + j] = value);
        }
        Self::dense(self.rows(), columns, values.into())
    }

    pub fn is_dense(&self) -> bool {
        self.structure.is_none()
    }

    /// All stored values, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn bytes(&self) -> usize {
        let structure = self.structure.as_ref().map_or(0, |s| s.offsets.len() + s.indices.len());
        4 * (self.values.len() + structure)
    }

    /// Where a row lies in [`Self::values`].
    #[inline(always)]
    pub fn span(&self, row: usize) -> Range<usize> {
        match &self.structure {
            Some(Structure { offsets, .. }) => offsets[row] as usize..offsets[row + 1] as usize,
            None => row * self.columns..(row + 1) * self.columns,
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        let span = self.span(row);
        let indices = self.structure.as_ref().map(|structure| &structure.indices[span.clone()]);
        Row { columns: self.columns, values: &self.values[span], indices }
    }

    /// How many rows hold about `entries` stored values; at least one.
    pub fn rows_holding(&self, entries: usize) -> usize {
        // A row costs something even when it is empty.
        (entries / (self.values.len() / self.rows.max(1) + 8)).max(1)
    }

    /// A sparse copy in which column `j` is at `place(j)`, or left out.
    pub fn moved(&self, columns: usize, place: impl Fn(usize) -> Option<u32>) -> Result<Self> {
        let mut builder = MatrixBuilder::with_capacity(self.rows, self.values.len())?;
        for row in 0..self.rows {
            self.row(row).for_each(|j, x| place(j).into_iter().for_each(|j| builder.push(j, x)));
            builder.end_row()?;
        }
        Ok(builder.finish(columns))
    }

    /// A sparse copy with column j moved to `places[j]`, or dropped if that is `columns` or more.
    /// The places of the kept columns must be increasing.
    #[inline(never)]
    pub fn restricted(&self, columns: usize, places: &[u32]) -> Result<Self> {
        let mut offsets = memory::zeroed(self.rows + 1)?;
        let mut indices = memory::zeroed(self.values.len())?;
        let mut values = memory::zeroed(self.values.len())?;
        let mut end = 0;
        for (row, offset) in offsets[1..].iter_mut().enumerate() {
            self.row(row).for_each(
                #[inline(always)]
                |j, x| {
                    // Branchless: a dropped entry is overwritten by the next.
                    indices[end] = places[j];
                    values[end] = x;
                    end += usize::from(((places[j] as usize) < columns) & (x != 0.0));
                },
            );
            *offset = end as u32;
        }
        indices.truncate(end);
        values.truncate(end);
        let structure = Some(Structure { offsets: offsets.into(), indices: indices.into() });
        Ok(Self { rows: self.rows, columns, values: values.into(), structure })
    }

    /// Fails on the first NaN or infinite value in `rows`, naming its row and feature.
    pub fn check_finite(&self, rows: Range<usize>) -> Result<()> {
        if rows.is_empty()
            || simd::all_finite(
                &self.values[self.span(rows.start).start..self.span(rows.end - 1).end],
            )
        {
            return Ok(());
        }
        for row in rows {
            let entries = self.row(row);
            for (at, x) in entries.values.iter().enumerate() {
                let feature = entries.indices.map_or(at, |indices| indices[at] as usize);
                ensure!(
                    x.is_finite(),
                    InvalidData,
                    "row {row}, feature {feature} is {} as a float32: values must be finite",
                    if x.is_nan() { "NaN" } else { "infinite" }
                );
            }
        }
        Ok(())
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let spans = rows.iter().map(|&row| self.span(row as usize));
        let entries = spans.clone().fold(0usize, |sum, span| sum.saturating_add(span.len()));
        if self.is_dense() {
            let mut values = memory::with_capacity(entries)?;
            spans.for_each(|span| values.extend_from_slice(&self.values[span]));
            return Self::dense(rows.len(), self.columns, values.into());
        }
        let mut builder = MatrixBuilder::with_capacity(rows.len(), entries)?;
        for row in rows.iter().map(|&row| self.row(row as usize)) {
            builder.indices.extend_from_slice(row.indices.unwrap_or_default());
            builder.values.extend_from_slice(row.values);
            builder.offsets.push(builder.values.len() as u32);
        }
        Ok(builder.finish(self.columns))
    }
}

/// Builds a sparse [`Matrix`] row by row, from entries in any order within a row.
#[derive(Clone, Debug)]
pub struct MatrixBuilder {
    offsets: Vec<u32>,
    indices: Vec<u32>,
    values: Vec<f32>,
    /// One more than the largest index of any ended row.
    columns: usize,
}

impl Default for MatrixBuilder {
    fn default() -> Self {
        Self { offsets: vec![0], indices: Vec::new(), values: Vec::new(), columns: 0 }
    }
}

impl MatrixBuilder {
    pub fn with_capacity(rows: usize, entries: usize) -> Result<Self> {
        let mut builder = Self::default();
        builder.reserve(rows, entries)?;
        Ok(builder)
    }

    pub fn reserve(&mut self, rows: usize, entries: usize) -> Result<()> {
        memory::reserve(&mut self.offsets, rows)?;
        memory::reserve(&mut self.indices, entries)?;
        memory::reserve(&mut self.values, entries)
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn entries(&self) -> usize {
        self.offsets[self.rows()] as usize
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Adds an entry to the open row. [`Self::reserve`] first: growing here cannot report failure.
    #[inline(always)]
    pub fn push(&mut self, index: u32, value: f32) {
        self.indices.push(index);
        self.values.push(value);
    }

    /// Sorts the open row, refuses a repeated index, and drops zeros.
    pub fn end_row(&mut self) -> Result<()> {
        let start = self.entries();
        let indices = &self.indices[start..];
        let values = &self.values[start..];
        let mut largest = indices.last().copied();
        if !simd::rise_strictly(indices) || simd::has_zero(values) {
            let mut entries =
                memory::collected(indices.iter().copied().zip(values.iter().copied()))?;
            entries.sort_unstable_by_key(|&(index, _)| index);
            largest = entries.last().map(|&(index, _)| index);
            self.indices.truncate(start);
            self.values.truncate(start);
            for pair in entries.windows(2) {
                ensure!(pair[0].0 != pair[1].0, InvalidData, "index {} is given twice", pair[0].0);
            }
            entries.into_iter().filter(|&(_, x)| x != 0.0).for_each(|(j, x)| self.push(j, x));
        }
        if let Some(largest) = largest {
            ensure!(largest < u32::MAX, LimitExceeded, "index {largest} does not fit 32 bits");
            self.columns = self.columns.max(largest as usize + 1);
        }
        memory::extend(&mut self.offsets, &[self.values.len() as u32])
    }

    /// Moves the ended rows of `other` to the end of `self`. `other` keeps its capacity.
    pub fn append(&mut self, other: &mut Self) -> Result<()> {
        self.drop_open_row();
        other.drop_open_row();
        self.reserve(other.rows(), other.entries())?;
        let start = self.entries() as u32;
        self.offsets.extend(other.offsets.drain(1..).map(|offset| start + offset));
        self.indices.append(&mut other.indices);
        self.values.append(&mut other.values);
        self.columns = self.columns.max(std::mem::take(&mut other.columns));
        Ok(())
    }

    /// Subtracts 1 from every index, none of which may be 0.
    pub fn shift_left(&mut self) {
        self.drop_open_row();
        assert!(!simd::decrement(&mut self.indices), "index 0 cannot move left");
        self.columns = self.columns.saturating_sub(1);
    }

    /// The ended rows, with at least `columns` columns.
    pub fn finish(mut self, columns: usize) -> Matrix {
        self.drop_open_row();
        self.offsets.shrink_to_fit();
        self.indices.shrink_to_fit();
        self.values.shrink_to_fit();
        let structure = Structure { offsets: self.offsets.into(), indices: self.indices.into() };
        // SAFETY: `end_row` sorted each row and raised `self.columns` past its indices.
        unsafe { Matrix::from_checked(columns.max(self.columns), structure, self.values.into()) }
    }

    fn drop_open_row(&mut self) {
        self.indices.truncate(self.entries());
        self.values.truncate(self.entries());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(rows: &[&[(u32, f32)]]) -> Result<MatrixBuilder> {
        let mut builder = MatrixBuilder::default();
        for row in rows {
            row.iter().for_each(|&(index, value)| builder.push(index, value));
            builder.end_row()?;
        }
        Ok(builder)
    }

    #[test]
    fn rows_are_sorted_and_zeros_dropped() {
        let matrix = built(&[&[(3, 1.0), (7, 0.0), (1, 2.0)], &[]]).unwrap().finish(0);
        assert_eq!((matrix.rows(), matrix.columns()), (2, 8));
        assert_eq!(matrix.row(0).indices(), Some(&[1, 3][..]));
        assert_eq!(matrix.row(0).values(), [2.0, 1.0]);
    }

    #[test]
    fn a_repeated_index_is_refused() {
        assert_eq!(built(&[&[(1, 1.0), (1, 0.0)]]).unwrap_err().message, "index 1 is given twice");
    }

    #[test]
    fn appending_and_selecting_keep_rows_whole() {
        let mut first = built(&[&[(1, 1.0)]]).unwrap();
        first.append(&mut built(&[&[], &[(2, 2.0), (4, 3.0)]]).unwrap()).unwrap();
        first.shift_left();
        let expected = built(&[&[(1, 2.0), (3, 3.0)], &[(0, 1.0)]]).unwrap().finish(0);
        assert_eq!(first.finish(0).select(&[2, 0]).unwrap(), expected);
    }
}
