//! Per-feature factors of the automatic L2 penalty. Each shape is invariant to a column's units.

use std::ops::Range;

use super::{FeatureSums, Statistics};
use crate::constants::MAX_BLOCK_FEATURES;
use crate::error::Result;
use crate::memory;
use crate::simd::{larger, smaller};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PenaltyShape {
    /// Mean square / idf^2.5. The mean square removes the units; the idf lets rare features act
    /// more.
    Rarity,
    /// Equal for sparse features that share units, else the mean square. Only in older saved
    /// models.
    Plain,
    /// (count + `PRIOR_COUNT`)^¼ times a mean square that sparse features share.
    Frequency,
    /// For a table's chosen terms: the mean square times the term's ridge.
    Terms,
}

/// Added to a feature's count, so that the rarest are still regularised.
const PRIOR_COUNT: f64 = 10.0;
/// A feature whose mean square differs from the shared one by more than this factor has its own
/// units.
const MAX_SHARED_RATIO: f64 = 64.0;
/// Features share units only if this fraction of their entries is within `MAX_SHARED_RATIO`.
const MIN_SHARED_ENTRIES: f64 = 0.9;

impl Statistics {
    /// The square root of each feature's factor in the penalty. `words` has each text column's
    /// features, and is `None` for raw numeric rows. `complete` says that no more rows will come.
    #[inline(never)]
    pub fn penalty_roots(
        &self,
        shape: PenaltyShape,
        words: Option<&[Range<usize>]>,
        complete: bool,
    ) -> Result<Vec<f32>> {
        let unseen =
            if complete { FeatureSpread::default() } else { FeatureSpread::of_unseen(self) };
        let shape_of = |j: usize| match FeatureSpread::of(self.columns[j], self.rows, complete) {
            FeatureSpread { count: 0.0, .. } => unseen,
            seen => seen,
        };
        let all = std::slice::from_ref(&Range { start: 0, end: usize::MAX });
        if shape == PenaltyShape::Frequency {
            // Wide numeric data is one group; in narrow data each column may have its own units.
            let raw = if self.columns.len() > MAX_BLOCK_FEATURES || !self.copies.is_empty() {
                all
            } else {
                &[]
            };
            return self.roots_by_frequency(words.unwrap_or(raw), shape_of);
        }
        let mut roots = memory::collected((0..self.columns.len()).map(|j| {
            let FeatureSpread { count, square, .. } = shape_of(j);
            let rarity = match shape {
                PenaltyShape::Rarity => {
                    1.0 + libm::logf(((1.0 + self.rows) / (1.0 + count)) as f32)
                }
                _ => 1.0,
            };
            square.sqrt() as f32 / (rarity * rarity.sqrt().sqrt())
        }))?;
        // A word that is in every training text can still be missing from the next.
        for j in words.into_iter().flatten().flat_map(Range::clone) {
            if let Some(column) =
                self.columns.get(j).filter(|column| column.count > 0.5 * self.rows)
            {
                roots[j] *= (column.squares / self.rows / shape_of(j).square.max(f64::MIN_POSITIVE))
                    .sqrt()
                    .min(1e30) as f32;
            }
        }
        for range in words.unwrap_or(all).iter().filter(|_| shape == PenaltyShape::Plain) {
            let is_sparse =
                |&j: &usize| shape_of(j).count <= 0.5 * self.rows && shape_of(j).square > 0.0;
            let sparse = || (range.start..range.end.min(self.columns.len())).filter(is_sparse);
            let (entries, mass) = sparse()
                .map(|j| (shape_of(j).count * self.copies(j), shape_of(j).square))
                .fold((0.0, 0.0), |(n, s), (count, square)| (n + count, s + count * square));
            sparse().for_each(|j| roots[j] = (mass / entries).sqrt() as f32);
        }
        Ok(roots)
    }

    /// The roots for [`PenaltyShape::Frequency`]. Each of `groups` is a range of features that
    /// share units: standardising them one by one would undo a weighting such as tf-idf.
    fn roots_by_frequency(
        &self,
        groups: &[Range<usize>],
        shape_of: impl Fn(usize) -> FeatureSpread,
    ) -> Result<Vec<f32>> {
        let shapes = memory::collected((0..self.columns.len()).map(shape_of))?;
        let root =
            |count: f64, unit: f64| (unit * (count + PRIOR_COUNT).sqrt().sqrt()).sqrt() as f32;
        let mut roots = memory::zeroed(shapes.len())?;
        let mut done = 0;
        for group in groups.iter().chain([&(usize::MAX..usize::MAX)]) {
            let group = group.start.min(shapes.len())..group.end.min(shapes.len());
            (done..group.start).for_each(|j| roots[j] = root(shapes[j].count, shapes[j].square));
            done = group.end;
            // A float's bits are roughly linear in its logarithm, so their mean gives a geometric
            // mean.
            let mut entries = 0.0;
            let mut bits = 0.0;
            let sparse =
                || group.clone().filter(|&j| shapes[j].mean == 0.0 && shapes[j].square > 0.0);
            for j in sparse() {
                let count = shapes[j].count * self.copies(j);
                entries += count;
                bits += count * f64::from((shapes[j].square.to_bits() >> 32) as u32);
            }
            let shared = f64::from_bits(u64::from((bits / entries) as u32) << 32);
            let is_near = |&j: &usize| {
                (1.0 / MAX_SHARED_RATIO..MAX_SHARED_RATIO).contains(&(shapes[j].square / shared))
            };
            let near: f64 =
                sparse().filter(is_near).map(|j| shapes[j].count * self.copies(j)).sum();
            for j in group.clone() {
                let FeatureSpread { count, square, mean } = shapes[j];
                let least = if mean == 0.0 { square / MAX_SHARED_RATIO } else { square };
                let unit = larger(least, smaller(shared, square * MAX_SHARED_RATIO));
                roots[j] =
                    root(count, if near > MIN_SHARED_ENTRIES * entries { unit } else { square });
            }
        }
        Ok(roots)
    }

    /// The default `l2` = 0.1 · mean ‖x / roots‖² / rows, which is C = 10 for rows of unit norm.
    #[inline(never)]
    pub fn usual_l2(&self, roots: &[f32]) -> f64 {
        let varying =
            self.columns.iter().zip(roots).enumerate().filter(|&(_, (_, &root))| root > 0.0);
        let masses = varying.map(|(j, (&column, &root))| {
            let FeatureSpread { count, square, .. } = FeatureSpread::of(column, self.rows, true);
            self.copies(j) * count * square / f64::from(root).powi(2)
        });
        let norm = masses.sum::<f64>() / self.rows;
        0.1 * if norm > 0.0 { norm } else { 1.0 } / self.rows
    }
}

/// A feature's frequency, scale and centre.
#[derive(Clone, Copy, Debug, Default)]
pub struct FeatureSpread {
    /// The rows in which it is non-zero after centring.
    pub count: f64,
    /// Its mean square in those rows; 0 if it never varies.
    pub square: f64,
    pub mean: f64,
}

impl FeatureSpread {
    /// Features in over half of the rows are centred. If `complete`, no more rows will come, so a
    /// constant feature is left to the bias.
    #[inline]
    pub fn of(column: FeatureSums, rows: f64, complete: bool) -> Self {
        let FeatureSums { count, sum, squares, .. } = column;
        if count > 0.5 * rows {
            let mean = sum / rows;
            let variance = squares / rows - mean * mean;
            if variance > 1e-15 * mean * mean {
                return Self { count: rows, square: variance, mean };
            }
            if complete {
                return Self { count: rows, ..Self::default() };
            }
        }
        Self { count, square: if count > 0.0 { squares / count } else { 0.0 }, mean: 0.0 }
    }

    /// The spread assumed for a feature not seen yet: one occurrence, with the average entry's mean
    /// square.
    pub fn of_unseen(statistics: &Statistics) -> Self {
        let mut entries = 0.0;
        let mut mass = 0.0;
        for (j, &column) in statistics.columns.iter().enumerate() {
            let Self { count, square, .. } = Self::of(column, statistics.rows, false);
            let count = count * statistics.copies(j);
            entries += count;
            mass += count * square;
        }
        Self { count: 1.0, square: if mass > 0.0 { mass / entries } else { 1.0 }, mean: 0.0 }
    }
}
