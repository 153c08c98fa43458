//! How many of a model's features have each scale. Sums over all features can be taken from it, so
//! a small batch need not visit them.

use super::Model;
use super::profile::Scale;
use crate::error::Result;
use crate::memory;

/// Features that are alike in their scale, and in the text or the gap between texts that they lie in.
#[derive(Clone, Copy)]
pub struct Bin {
    /// The first feature of that text or gap.
    pub start: u32,
    pub scale: Scale,
    pub features: u32,
}

/// It follows from the profile alone, so a model that is saved and loaded gets the same one.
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

    /// Counts a feature in with a `change` of 1, or out with −1.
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
