//! Feature means and variances over the training rows, for explanations and effect plots.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::memory;

/// One feature's moments over the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub feature: u32,
    pub mean: f32,
    pub variance: f32,
}

/// Words and rare categories are not listed, and count as having the mean 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Sorted by feature.
    pub moments: Vec<Moments>,
    /// For each listed feature, a standard error per output; empty if unknown. For a linear or
    /// Fourier feature it is the weight's; for any other, the whole term's where that feature is 1.
    pub errors: Vec<f32>,
}

impl Summary {
    /// The range of `moments` that lies within `features`.
    pub fn places(&self, features: Range<usize>) -> Range<usize> {
        let place =
            |feature: usize| self.moments.partition_point(|own| (own.feature as usize) < feature);
        place(features.start)..place(features.end)
    }

    /// A copy with features renumbered by `place`, which must keep their order. The standard errors
    /// are dropped unless the model `keeps_outputs`.
    pub fn moved(&self, place: impl Fn(usize) -> usize, keeps_outputs: bool) -> Result<Self> {
        let moved = |own: &Moments| Moments { feature: place(own.feature as usize) as u32, ..*own };
        Ok(Self {
            moments: memory::collected(self.moments.iter().map(moved))?,
            errors: if keeps_outputs { memory::copied(&self.errors)? } else { Vec::new() },
        })
    }

    pub fn fits(&self, features: usize, outputs: usize) -> bool {
        let numbers = self.moments.iter().flat_map(|own| [&own.mean, &own.variance]);
        self.moments.is_sorted_by(|a, b| a.feature < b.feature)
            && self.moments.last().is_none_or(|last| (last.feature as usize) < features)
            && [0, self.moments.len().saturating_mul(outputs)].contains(&self.errors.len())
            && numbers.chain(&self.errors).all(|number| number.is_finite())
    }
}
