//! Each column's count and sums, in one sweep of the rows.

use std::ops::Range;

use wide::{f32x4, i32x4};

use crate::error::Result;
use crate::memory;
use crate::simd::splat;
use crate::tensor::{Matrix, Row};
use crate::work::Work;

/// Beyond this many columns, float64 sums outgrow the cache and cost more than a pass of SGD.
const MANY_COLUMNS: usize = 1 << 13;
/// The most rows per accumulator: float32 sums of this many are right to a part in a thousand.
const CELL_ROWS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct FeatureSums {
    /// Rows in which the feature is not zero.
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
    /// The sum of the bit patterns of |x|, which are roughly linear in ln |x|.
    pub logs: f64,
}

impl FeatureSums {
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.squares += other.squares;
        self.logs += other.logs;
    }

    /// The geometric mean of the non-zero |x|, to within 10%.
    pub fn geometric_mean(self) -> f64 {
        f32::from_bits((self.logs / self.count) as u32).into()
    }
}

/// An accumulator of one column's sums.
trait Cell: Copy + Default + Send + Into<FeatureSums> {
    fn take(&mut self, value: f32, count: f32);
}

impl Cell for FeatureSums {
    #[inline]
    fn take(&mut self, value: f32, count: f32) {
        let logs = f64::from(value.abs().to_bits() as i32);
        let value = f64::from(value);
        self.add(Self { count: count.into(), sum: value, squares: value * value, logs });
    }
}

/// The four [`FeatureSums`] in one float32 vector.
#[derive(Clone, Copy, Default)]
struct Rough(f32x4);

impl Cell for Rough {
    #[inline]
    fn take(&mut self, value: f32, count: f32) {
        let lanes = |a, b, c| f32x4::new([a, b, c, 0.0]);
        let value = splat(value);
        let count = lanes(count, 0.0, 0.0);
        let bits = bytemuck::cast::<_, i32x4>(value) & i32x4::new([0, 0, 0, i32::MAX]);
        self.0 += value * (value * lanes(0.0, 0.0, 1.0) + lanes(0.0, 1.0, 0.0))
            + (count + bits.round_float());
    }
}

impl From<Rough> for FeatureSums {
    #[inline]
    fn from(rough: Rough) -> Self {
        let [count, sum, squares, logs] = rough.0.to_array().map(f64::from);
        Self { count, sum, squares, logs }
    }
}

/// Whether float32 sums suffice: no square under- or overflowed, and no variance suffers
/// cancellation.
#[inline(never)]
fn are_clear(columns: &[FeatureSums], rows: f64) -> bool {
    let mut clear = true;
    for &FeatureSums { count, sum, squares, .. } in columns {
        clear &=
            (squares >= 1e-30 * count) & (squares < 1e38) & (sum * sum <= 0.99 * rows * squares);
    }
    clear
}

fn add_rows(cells: &mut [impl Cell], x: &Matrix, rows: Range<usize>) {
    assert!(x.columns() <= cells.len());
    for row in rows.map(|row| x.row(row)) {
        let Some(indices) = row.indices() else {
            cells
                .iter_mut()
                .zip(row.values())
                .for_each(|(cell, &x)| cell.take(x, f32::from(x != 0.0)));
            continue;
        };
        // SAFETY: a row's indices are below the matrix's columns.
        let mut take = |j: u32, x: f32| unsafe { cells.get_unchecked_mut(j as usize) }.take(x, 1.0);
        let (quads, last_indices) = indices.as_chunks::<4>();
        let (lanes, last_values) = row.values().as_chunks::<4>();
        for (j, x) in quads.iter().zip(lanes) {
            for n in 0..4 {
                take(j[n], x[n]);
            }
        }
        last_indices.iter().zip(last_values).for_each(|(&j, &x)| take(j, x));
    }
}

#[inline(never)]
fn empty_into<C: Cell>(totals: &mut [FeatureSums], cells: &mut [C]) {
    for (total, cell) in totals.iter_mut().zip(cells) {
        total.add(std::mem::take(cell).into());
    }
}

/// Shards depend on the data's size, never on the worker count, so that sums round alike on any
/// pool.
async fn summed<C: Cell>(x: &Matrix, work: &Work) -> Result<Vec<FeatureSums>> {
    let affordable = x.values().len() / (12 * x.columns() + (1 << 15));
    let shards = x
        .rows()
        .div_ceil(CELL_ROWS)
        .max(1 << (affordable / 4).clamp(affordable.clamp(1, 2), 8).ilog2());
    let share = x.rows().div_ceil(shards);
    let step = x.rows_holding(1 << 19);
    let mut totals = memory::filled(FeatureSums::default(), x.columns())?;
    let mut cells = Vec::new();
    for _ in 0..work.workers().min(shards).min(affordable + 2) {
        cells.push(memory::filled(C::default(), x.columns())?);
    }
    for wave in (0..shards).step_by(cells.len()) {
        for done in (0..share).step_by(step) {
            work.each(&mut cells, |shard, cells| {
                let first = (wave + shard) * share;
                add_rows(cells, x, first + done..(first + share.min(done + step)).min(x.rows()));
            });
            work.pause().await?;
        }
        cells.iter_mut().for_each(|cells| empty_into(&mut totals, cells));
    }
    Ok(totals)
}

pub async fn of(x: &Matrix, work: &Work) -> Result<Vec<FeatureSums>> {
    if x.columns() > MANY_COLUMNS {
        let columns = summed::<Rough>(x, work).await?;
        if are_clear(&columns, x.rows() as f64) {
            return Ok(columns);
        }
    }
    let mut columns = summed::<FeatureSums>(x, work).await?;
    mend_narrow(&mut columns, x);
    Ok(columns)
}

/// Measures the variance again, on a sample, where it is so small beside the mean that rounding in
/// the sum of squares could hide it.
fn mend_narrow(columns: &mut [FeatureSums], x: &Matrix) {
    const SAMPLE_ROWS: usize = 1024;
    let rows = x.rows() as f64;
    for (j, column) in columns.iter_mut().enumerate().filter(|(_, column)| column.count == rows) {
        let mean = column.sum / rows;
        if column.squares / rows - mean * mean < 1e-12 * mean * mean {
            let sample = (0..x.rows()).step_by(x.rows() / SAMPLE_ROWS + 1).map(|row| x.row(row));
            let square = |row: Row| {
                let at = row
                    .indices()
                    .map_or(j, |indices| indices.partition_point(|&k| (k as usize) < j));
                (f64::from(row.values()[at]) - mean).powi(2)
            };
            column.squares = rows
                * (mean * mean + sample.clone().map(square).sum::<f64>() / sample.len() as f64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::MatrixBuilder;
    use crate::work::{finish, on_pool};

    #[test]
    fn a_wide_matrix_gets_each_variance_at_any_scale_on_any_pool() {
        const ROWS: usize = 150_000;
        for (offset, scale) in [(0.0, 1.0), (1.0, 1.0), (1e4, 1.0), (0.0, 1e-25), (0.0, 1e25)] {
            let value = |row: usize| offset + scale * (1 + row % 7) as f32;
            let mut x = MatrixBuilder::default();
            for row in 0..ROWS {
                x.push(5, value(row));
                x.end_row().unwrap();
            }
            let x = x.finish(2 * MANY_COLUMNS);
            let FeatureSums { count, sum, squares, .. } =
                finish(of(&x, &Work::default())).unwrap()[5];
            let variance = squares / count - (sum / count).powi(2);
            assert_eq!(count, ROWS as f64);
            assert!((variance / f64::from(scale).powi(2) - 4.0).abs() < 0.04, "{offset}, {scale}");
            assert_eq!(on_pool(2, async |work| of(&x, work).await).unwrap()[5].squares, squares);
        }
    }
}
