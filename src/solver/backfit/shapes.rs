//! The shapes that a term can have. Each turns the rows' slopes and curvatures into its own Newton
//! system, and its coefficients into scores. Its coefficients are independent under its prior.

use std::ops::Range;

use crate::error::Result;
use crate::objective::kernel::{add_dense, dot_dense, multiply_dense};

pub trait TermShape: Send + Sync {
    fn coefficients(&self) -> usize;

    /// The number of accumulators that `gather_slopes` and `gather_curvatures` each need.
    fn sums(&self) -> (usize, usize);

    /// Accumulates `rows` into `sums`. `slopes` starts at the first of those rows.
    fn gather_slopes(&self, rows: Range<usize>, slopes: &[f32], sums: &mut [f32]);
    fn gather_curvatures(&self, rows: Range<usize>, curvatures: &[f32], sums: &mut [f32]);

    /// The gradient in the coefficients, from the slopes' sums over all rows.
    fn gradient(&self, sums: Vec<f64>) -> Vec<f64> {
        sums
    }

    /// The Hessian, row-major or only its diagonal, from the curvatures' sums over all rows.
    fn hessian(&self, sums: Vec<f64>) -> Result<Vec<f64>> {
        Ok(sums)
    }

    /// The model weights that the coefficients represent.
    fn weights(&self, coefficients: &[f64]) -> Vec<f64> {
        coefficients.to_vec()
    }

    /// The weights as the look-up table that `add` takes.
    fn table(&self, weights: &[f64]) -> Vec<f32> {
        weights.iter().map(|&weight| weight as f32).collect()
    }

    /// scores += factor·term, for `rows`.
    fn add(&self, rows: Range<usize>, table: &[f32], factor: f32, scores: &mut [f32]);
}

/// A categorical column, with an independent effect for each level.
pub struct Levels {
    pub count: usize,
    /// Each row's level, or `count` if it is missing.
    pub levels: Vec<u32>,
}

impl TermShape for Levels {
    fn coefficients(&self) -> usize {
        self.count
    }

    fn sums(&self) -> (usize, usize) {
        (self.count, self.count)
    }

    fn gather_slopes(&self, rows: Range<usize>, slopes: &[f32], sums: &mut [f32]) {
        for (&level, slope) in self.levels[rows].iter().zip(slopes) {
            sums.get_mut(level as usize).into_iter().for_each(|sum| *sum += slope);
        }
    }

    fn gather_curvatures(&self, rows: Range<usize>, curvatures: &[f32], sums: &mut [f32]) {
        self.gather_slopes(rows, curvatures, sums);
    }

    fn add(&self, rows: Range<usize>, table: &[f32], factor: f32, scores: &mut [f32]) {
        for (&level, score) in self.levels[rows].iter().zip(scores) {
            *score += factor * table.get(level as usize).unwrap_or(&0.0);
        }
    }
}

/// Numeric columns with one linear coefficient each, solved jointly since they may be correlated.
pub struct Lines {
    /// Each column has a value for every row.
    pub columns: Vec<Vec<f32>>,
}

/// Rows per block, few enough that all columns stay in the cache.
const CACHED_ROWS: usize = 512;

impl TermShape for Lines {
    fn coefficients(&self) -> usize {
        self.columns.len()
    }

    fn sums(&self) -> (usize, usize) {
        (self.columns.len(), self.columns.len().pow(2))
    }

    fn gather_slopes(&self, rows: Range<usize>, slopes: &[f32], sums: &mut [f32]) {
        for (sum, column) in sums.iter_mut().zip(&self.columns) {
            *sum += dot_dense(&column[rows.clone()], &slopes[..rows.len()]);
        }
    }

    /// Fills only the lower triangle.
    fn gather_curvatures(&self, rows: Range<usize>, curvatures: &[f32], sums: &mut [f32]) {
        let mut weighted = [0.0; CACHED_ROWS];
        for (start, curvatures) in
            rows.clone().step_by(CACHED_ROWS).zip(curvatures.chunks(CACHED_ROWS))
        {
            let rows = start..rows.end.min(start + CACHED_ROWS);
            let weighted = &mut weighted[..rows.len()];
            for (i, sums) in sums.chunks_mut(self.columns.len()).enumerate() {
                weighted.copy_from_slice(&self.columns[i][rows.clone()]);
                multiply_dense(weighted, curvatures, 1.0);
                self.gather_slopes(rows.clone(), weighted, &mut sums[..=i]);
            }
        }
    }

    fn hessian(&self, mut sums: Vec<f64>) -> Result<Vec<f64>> {
        let size = self.columns.len();
        (0..size).for_each(|i| (0..i).for_each(|j| sums[j * size + i] = sums[i * size + j]));
        Ok(sums)
    }

    fn add(&self, rows: Range<usize>, table: &[f32], factor: f32, scores: &mut [f32]) {
        for (column, weight) in self.columns.iter().zip(table) {
            add_dense(scores, &column[rows.clone()], factor * weight);
        }
    }
}
