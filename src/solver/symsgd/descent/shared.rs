//! Weights that several threads read and write at once, for `asynchronous`.
//!
//! Each number is read and written atomically, so there is no data race. A read and the write that
//! follows it are not one operation, so a step can still be lost, as the method allows.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::WeightTable;
use crate::objective::kernel::Cells;

#[derive(Clone, Copy)]
pub struct SharedWeights<'a> {
    cells: &'a [AtomicU32],
    /// 1 for a feature that each thread keeps in its own table.
    is_frequent: &'a [u8],
}

impl<'a> SharedWeights<'a> {
    pub fn new(table: &'a mut WeightTable, is_frequent: &'a [u8]) -> Self {
        let cells = table.cells_mut();
        // SAFETY: both types have four bytes and any bits, and the table is borrowed for as long.
        let cells = unsafe { std::slice::from_raw_parts(cells.as_mut_ptr().cast(), cells.len()) };
        Self { cells, is_frequent }
    }

    pub fn is_shaped_as(self, table: &WeightTable) -> bool {
        (self.cells.len(), self.is_frequent.len()) == (table.cells().len(), table.features())
    }
}

/// The shared weights, with a thread's private copy of the frequent features' weights.
#[derive(Clone, Copy)]
pub struct Split<'a> {
    pub shared: SharedWeights<'a>,
    pub own: *mut f32,
}

impl Cells for Split<'_> {
    #[inline(always)]
    unsafe fn load<const N: usize>(self, feature: usize, at: usize) -> [f32; N] {
        if self.shared.is_frequent[feature] == 0 {
            let mut values = [0.0; N];
            for (value, cell) in values.iter_mut().zip(&self.shared.cells[at..at + N]) {
                *value = f32::from_bits(cell.load(Relaxed));
            }
            return values;
        }
        // SAFETY: by the caller.
        unsafe { self.own.load(feature, at) }
    }

    #[inline(always)]
    unsafe fn store<const N: usize>(self, feature: usize, at: usize, values: [f32; N]) {
        if self.shared.is_frequent[feature] == 0 {
            return (0..N)
                .for_each(|n| self.shared.cells[at + n].store(values[n].to_bits(), Relaxed));
        }
        // SAFETY: by the caller.
        unsafe { self.own.store(feature, at, values) }
    }
}
