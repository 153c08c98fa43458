//! A histogram of a model's feature scales. Sums over all features can be computed from it, so a
//! small batch need not visit every feature.

use super::Model;
use super::profile::Scale;
use crate::error::Result;
use crate::memory;

/// Features with the same scale in the same segment: one text column, or the range between two.
#[derive(Clone, Copy)]
pub struct Bin {
    /// The segment's first feature.
    pub start: u32,
    pub scale: Scale,
    pub features: u32,
}

/// Derived from the profile and the recipe alone, so it is the same after saving and loading.
#[derive(Clone)]
pub struct Histogram {
    starts: Vec<u32>,
    /// In order, and none empty. Unseen features are left out.
    pub bins: Vec<Bin>,
}

impl Histogram {
    pub fn of(model: &Model, scales: &[Scale]) -> Result<Self> {
        let mut histogram = Self { starts: vec![0], bins: Vec::new() };
        for text in model.recipe.text_features() {
            histogram.starts.extend([text.start as u32, text.end as u32]);
        }
        (0..).zip(scales).try_for_each(|(feature, &scale)| histogram.add(feature, scale, 1))?;
        Ok(histogram)
    }

    /// Adds a feature with a `change` of 1, or removes it with −1.
    pub fn add(&mut self, feature: u32, scale: Scale, change: i32) -> Result<()> {
        if scale == [0, 0] {
            return Ok(());
        }
        let start = self.starts[self.starts.partition_point(|&start| start <= feature) - 1];
        let key = |bin: &Bin| u64::from(bin.start) << 16 | u64::from(u16::from_be_bytes(bin.scale));
        let new = Bin { start, scale, features: 0 };
        let at = self.bins.partition_point(|bin| key(bin) < key(&new));
        if self.bins.get(at).map(key) != Some(key(&new)) {
            memory::reserve(&mut self.bins, 1)?;
            self.bins.insert(at, new);
        }
        self.bins[at].features = self.bins[at].features.saturating_add_signed(change);
        if self.bins[at].features == 0 {
            self.bins.remove(at);
        }
        Ok(())
    }
}
