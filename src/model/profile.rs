//! The feature scales that a model stores, at two bytes a feature. Online learning continues from
//! them, and feature importance uses them to standardise weights.

use std::sync::Arc;

use crate::error::Result;
use crate::features::statistics::{FeatureSpread, FeatureSums, Statistics};
use crate::memory;
use crate::random::Random;

/// A feature's log₂ count in steps of ⅛, and its log₂ mean square in steps of 1; zeros if unseen.
pub type Scale = [u8; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Centred {
    pub feature: u32,
    pub mean: f32,
    pub deviation: f32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub rows: f64,
    /// Sorted by feature.
    pub centred: Vec<Centred>,
    /// One per feature.
    pub scales: Arc<Vec<Scale>>,
}

const ONE: u32 = 1f32.to_bits();

pub fn decode([count, square]: Scale) -> FeatureSums {
    if square == 0 {
        return FeatureSums::default();
    }
    let count = f64::from(f32::from_bits(ONE + (u32::from(count) << 20)));
    FeatureSums {
        count,
        squares: count * f64::from(f32::from_bits(u32::from(square.min(254)) << 23)),
        ..FeatureSums::default()
    }
}

impl Profile {
    /// Quantises with stochastic rounding, so that one-row batches still move the scales on
    /// average.
    #[inline(never)]
    pub fn of(statistics: &Statistics) -> Result<Self> {
        let mut centred = Vec::new();
        let mut random = Random::new(statistics.rows as u64);
        let mut scales = memory::zeroed(statistics.columns.len())?;
        for (j, (scale, &column)) in scales.iter_mut().zip(&statistics.columns).enumerate() {
            if column.count == 0.0 {
                continue;
            }
            let FeatureSpread { square, mean, .. } =
                FeatureSpread::of(column, statistics.rows, false);
            if mean != 0.0 {
                let mean = mean as f32;
                let deviation = square.sqrt() as f32;
                centred.push(Centred { feature: j as u32, mean, deviation });
            }
            let dice = random.bits() as u32;
            let count =
                (column.count as f32).to_bits().saturating_sub(ONE).saturating_add(dice >> 12)
                    >> 20;
            let square = (square as f32).to_bits().saturating_add(dice >> 9) >> 23;
            *scale = [count.min(255) as u8, square.clamp(1, 254) as u8];
        }
        Ok(Self { rows: statistics.rows, centred, scales: scales.into() })
    }

    /// The decoded statistics, merged with the winsorised statistics of `batch`.
    pub fn with(&self, mut batch: Statistics) -> Result<Statistics> {
        let mut columns = memory::collected(self.scales.iter().map(|&scale| decode(scale)))?;
        for &Centred { feature, mean, deviation } in &self.centred {
            let column = &mut columns[feature as usize];
            let mean = f64::from(mean);
            column.count = column.count.max(0.5 * self.rows).min(self.rows);
            column.sum = self.rows * mean;
            column.squares = self.rows * (mean * mean + f64::from(deviation).powi(2));
        }
        let mut known = Statistics { rows: self.rows, columns, ..Statistics::default() };
        batch.winsorise_by(&known)?;
        known.merge(batch);
        Ok(known)
    }

    pub fn mean(&self, feature: usize) -> f64 {
        self.centred(feature).map_or(0.0, |centred| centred.mean.into())
    }

    /// A feature's root mean square about its centre, over all rows; 1 where nothing is known.
    pub fn spread(&self, feature: usize) -> f64 {
        if let Some(centred) = self.centred(feature) {
            return centred.deviation.into();
        }
        match decode(self.scales[feature]) {
            FeatureSums { count: 0.0, .. } => 1.0,
            FeatureSums { count, squares, .. } => (squares / self.rows.max(count)).sqrt(),
        }
    }

    fn centred(&self, feature: usize) -> Option<&Centred> {
        let place = self.centred.binary_search_by_key(&(feature as u32), |centred| centred.feature);
        place.ok().map(|place| &self.centred[place])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forged_nan_gets_the_largest_scale() {
        let nan = f64::from_bits(u64::MAX);
        let columns =
            vec![FeatureSums { count: nan, sum: nan, squares: nan, ..FeatureSums::default() }];
        let profile = Profile::of(&Statistics { rows: 2.0, columns, ..Statistics::default() });
        assert_eq!(profile.unwrap().scales[0][0], 255);
    }
}
