//! Per-feature statistics, for conditioning (centring and step sizes) and for scaling the penalty.

mod outliers;
mod scales;
mod sums;

use std::ops::Range;

pub use scales::FeatureSpread;
pub use scales::PenaltyShape;
pub use sums::FeatureSums;

use crate::error::Result;
use crate::memory;
use crate::tensor::Matrix;
use crate::work::Work;

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub rows: f64,
    pub columns: Vec<FeatureSums>,
    /// The features that have outliers, in order.
    pub outliers: Vec<u32>,
    /// How many similar features each column stands in for; empty if each is a single feature.
    pub copies: Vec<u32>,
}

impl Statistics {
    pub async fn of(x: &Matrix, work: &Work) -> Result<Self> {
        let statistics =
            Self { rows: x.rows() as f64, columns: sums::of(x, work).await?, ..Self::default() };
        // A NaN or infinity shows in its column's sum, so valid data needs no separate check.
        if !statistics.checksum().is_finite() {
            x.check_finite(0..x.rows())?;
        }
        Ok(statistics)
    }

    #[inline]
    pub fn copies(&self, column: usize) -> f64 {
        self.copies.get(column).map_or(1.0, |&copies| copies.into())
    }

    /// Floors each feature's standard deviation at a quarter of its mean. A word in every text
    /// varies only by rounding and text length, which standardising must not magnify.
    pub fn assume_spread(&mut self, features: Range<usize>) {
        let least = (1.0 + 1.0 / 16.0) / self.rows.max(1.0);
        for column in self.columns.iter_mut().take(features.end).skip(features.start) {
            column.squares = column.squares.max(least * column.sum * column.sum);
        }
    }

    /// Gives these features their mean variance, so that they share one scale and one penalty.
    pub fn pool_spread(&mut self, features: Range<usize>) {
        let rows = self.rows.max(1.0);
        let Some(columns) = self.columns.get_mut(features) else { return };
        let centre = |column: &FeatureSums| column.sum * column.sum / rows;
        let total: f64 = columns.iter().map(|column| column.squares - centre(column)).sum();
        let each = total.max(0.0) / columns.len() as f64;
        for column in columns {
            column.count = rows;
            column.squares = centre(column) + each;
        }
    }

    /// Adds the statistics of other rows, which may have more features.
    #[inline(never)]
    pub fn merge(&mut self, mut other: Self) {
        if other.columns.len() > self.columns.len() {
            std::mem::swap(self, &mut other);
        }
        self.columns.iter_mut().zip(other.columns).for_each(|(total, part)| total.add(part));
        self.rows += other.rows;
        self.outliers.extend(other.outliers);
        self.outliers.sort_unstable();
        self.outliers.dedup();
    }

    /// Inserts `before` unseen features at the front, and pads the end to at least `features`.
    pub fn widen(&mut self, before: usize, features: usize) -> Result<()> {
        self.outliers.iter_mut().for_each(|j| *j += before as u32);
        memory::widen(&mut self.columns, FeatureSums::default(), before, features)
    }

    /// A number that almost any change to the rows would change.
    #[inline(never)]
    pub fn checksum(&self) -> f64 {
        let mut sum = 0.0;
        let mut factor = 1.0;
        for column in &self.columns {
            sum += factor * (column.count + column.sum);
            factor += 1e-6;
        }
        sum
    }
}
