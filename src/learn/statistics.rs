//! What conditioning needs to know of each feature.

use std::ops::Range;

use wide::f64x2;

use crate::error::Result;
use crate::memory;
use crate::tensor::Matrix;
use crate::work::Work;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Column {
    /// Rows in which the feature is not zero.
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Column {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
    }
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub rows: f64,
    pub columns: Vec<Column>,
}

#[inline(never)]
#[cfg_attr(target_arch = "wasm32", optimize(speed))]
fn add_rows(columns: &mut [Column], x: &Matrix, rows: Range<usize>) {
    assert!(x.columns() <= columns.len());
    let mut add = |j: u32, value: f32, count: f64| {
        // SAFETY: a row's indices are below the matrix's columns.
        let (column, value) = (unsafe { columns.get_unchecked_mut(j as usize) }, f64::from(value));
        let sums = f64x2::from([column.sum, column.squares]) + f64x2::from([value, value * value]);
        [column.sum, column.squares] = sums.to_array();
        column.count += count;
    };
    for row in rows.map(|row| x.row(row)) {
        match row.indices() {
            Some(indices) => indices.iter().zip(row.values()).for_each(|(&j, &x)| add(j, x, 1.0)),
            None => (0..).zip(row.values()).for_each(|(j, &x)| add(j, x, f64::from(x != 0.0))),
        }
    }
}

#[inline(never)]
#[cfg_attr(target_arch = "wasm32", optimize(speed))]
fn add_columns(totals: &mut [Column], parts: &[Column]) {
    totals.iter_mut().zip(parts).for_each(|(total, &part)| total.add(part));
}

impl Statistics {
    /// Sums are split by the rows' size, never by workers, so that they round the same on any pool.
    pub async fn of(x: &Matrix, work: &Work) -> Result<Self> {
        let affordable = x.values().len() / (12 * x.columns() + (1 << 15));
        let shards = 1 << affordable.clamp(1, 8).ilog2();
        let mut sums = vec![Ok(Vec::new()); shards];
        work.each(&mut sums, |_, sums| *sums = memory::filled(Column::default(), x.columns()));
        let mut sums = sums.into_iter().collect::<Result<Vec<_>>>()?;
        // A shard at a time on each worker, so that its sums stay in the cache.
        let (share, step) = (x.rows().div_ceil(shards), x.rows_holding(1 << 19));
        for (wave, sums) in sums.chunks_mut(work.workers()).enumerate() {
            for done in (0..share).step_by(step) {
                work.each(sums, |shard, columns| {
                    let first = (wave * work.workers() + shard) * share;
                    let end = (first + share.min(done + step)).min(x.rows());
                    add_rows(columns, x, first + done..end);
                });
                work.pause().await?;
            }
        }
        let mut columns = sums.remove(0);
        sums.iter().for_each(|shard| add_columns(&mut columns, shard));
        // One NaN or infinity shows in its column's sum, so good data needs no sweep of its own.
        let statistics = Self { rows: x.rows() as f64, columns };
        if !statistics.checksum().is_finite() {
            x.check_finite(0..x.rows())?;
        }
        Ok(statistics)
    }

    /// Takes these features to vary by a quarter of their mean at least. A word that is in every text
    /// differs only by rounding and by the texts' lengths, which must not be magnified.
    /// `used` has each column's feature, if that is not its number.
    pub fn assume_spread(&mut self, features: Range<usize>, used: Option<&[u32]>) {
        let least = (1.0 + 1.0 / 16.0) / self.rows.max(1.0);
        for (place, column) in self.columns.iter_mut().enumerate() {
            if features.contains(&used.map_or(place, |used| used[place] as usize)) {
                column.squares = column.squares.max(least * column.sum * column.sum);
            }
        }
    }

    /// Adds the statistics of other rows, which may have more features.
    pub fn merge(&mut self, mut other: Self) {
        if other.columns.len() > self.columns.len() {
            std::mem::swap(self, &mut other);
        }
        add_columns(&mut self.columns, &other.columns);
        self.rows += other.rows;
    }

    /// Puts `before` unseen features first, and adds more at the end to make at least `features`.
    pub fn widen(&mut self, before: usize, features: usize) -> Result<()> {
        memory::widen(&mut self.columns, Column::default(), before, features)
    }

    /// A number that almost any change to the rows would change.
    #[inline(never)]
    #[cfg_attr(target_arch = "wasm32", optimize(speed))]
    pub fn checksum(&self) -> f64 {
        let (mut sum, mut factor) = (0.0, 1.0);
        for column in &self.columns {
            (sum, factor) = (sum + factor * (column.count + column.sum), factor + 1e-6);
        }
        sum
    }
}
