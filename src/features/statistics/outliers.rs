//! Finds features with outliers, and winsorises their statistics so that outliers do not set the
//! scale.

use super::{FeatureSpread, FeatureSums, Statistics};
use crate::constants::{MIN_ORDINARY_ROWS, OUTLIER_SPREAD};
use crate::error::Result;
use crate::memory;
use crate::tensor::Matrix;

/// The rows sampled to winsorise a frequent feature, and the fraction clipped in each tail.
const SAMPLE_ROWS: usize = 128;
const TAIL: f64 = 0.05;

/// The mean and the variance after clipping the values to their tail quantiles.
fn winsorised_moments(values: &mut [f32]) -> (f64, f64) {
    let cut = (TAIL * values.len() as f64).ceil() as usize;
    let count = values.len();
    values.sort_unstable_by(f32::total_cmp);
    let low = values[cut];
    let high = values[count - 1 - cut];
    let kept = || values.iter().map(|value| f64::from(value.clamp(low, high)));
    let mean = kept().sum::<f64>() / count as f64;
    (mean, kept().map(|value| (value - mean).powi(2)).sum::<f64>() / count as f64)
}

impl FeatureSums {
    fn set_moments(&mut self, rows: f64, mean: f64, variance: f64) {
        self.sum = rows * mean;
        self.squares = rows * (mean * mean + variance);
    }
}

impl Statistics {
    /// Lists the features of `x` that have outliers; `self` must be the statistics of `x`. If
    /// `winsorises`, also replaces their sums with robust estimates.
    pub fn find_outliers(&mut self, x: &Matrix, winsorises: bool) -> Result<()> {
        let rows = self.rows;
        let limit = OUTLIER_SPREAD * OUTLIER_SPREAD;
        if rows < MIN_ORDINARY_ROWS {
            return Ok(());
        }
        // An odd stride, so that both kinds of alternating rows are sampled.
        let sample: Vec<_> =
            (0..x.rows()).step_by((x.rows() / SAMPLE_ROWS) | 1).map(|row| x.row(row)).collect();
        let mut values = vec![0.0; sample.len()];
        let mut next = vec![0; sample.len()];
        for (j, column) in (0u32..).zip(&mut self.columns) {
            let mut winsorised = *column;
            let mut is_judged = false;
            if column.count > 0.5 * rows {
                for ((value, row), next) in values.iter_mut().zip(&sample).zip(&mut next) {
                    *value = match row.indices() {
                        None => row.values()[j as usize],
                        Some(indices) => {
                            *next += indices[*next..].partition_point(|&k| k < j);
                            if indices.get(*next) == Some(&j) { row.values()[*next] } else { 0.0 }
                        }
                    };
                }
                let (mean, variance) = winsorised_moments(&mut values);
                is_judged = variance > 0.0;
                if is_judged && FeatureSpread::of(*column, rows, true).square > limit * variance {
                    winsorised.set_moments(rows, mean, variance);
                }
            }
            let typical = column.geometric_mean().powi(2);
            if !is_judged && column.count >= 4.0 && column.squares > limit * typical * column.count
            {
                winsorised.set_moments(column.count, 0.0, OUTLIER_SPREAD * typical);
            }
            if winsorised.squares != column.squares {
                memory::push(&mut self.outliers, j)?;
                *column = if winsorises { winsorised } else { *column };
            }
        }
        Ok(())
    }

    /// Winsorises a batch's statistics against the `known` ones of earlier rows. The scale can
    /// still grow by a bounded factor, in case the large values persist.
    pub fn winsorise_by(&mut self, known: &Self) -> Result<()> {
        for (j, (column, &before)) in (0..).zip(self.columns.iter_mut().zip(&known.columns)) {
            if column.count == 0.0 || before.count < MIN_ORDINARY_ROWS {
                continue;
            }
            let FeatureSpread { mean, square, .. } = FeatureSpread::of(before, known.rows, false);
            let rows = if mean == 0.0 { column.count } else { self.rows };
            let spread = (column.squares - 2.0 * mean * column.sum) / rows + mean * mean;
            if spread > OUTLIER_SPREAD * OUTLIER_SPREAD * square {
                column.set_moments(rows, mean, OUTLIER_SPREAD * square);
                memory::push(&mut self.outliers, j)?;
            }
        }
        Ok(())
    }
}
