//! What a model keeps of its training rows, so that it can say how a row differs from the typical one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::memory;

/// Of a feature, over the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub feature: u32,
    pub mean: f32,
    pub variance: f32,
}

/// Words and rare categories are not listed, and count as having the mean 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// In order.
    pub moments: Vec<Moments>,
    /// For each listed feature, a standard error in each output; nothing where none is known. That of a
    /// line or a wave is its weight's. Any other's is that of its whole term, where the feature is 1.
    pub errors: Vec<f32>,
}

impl Summary {
    /// The places of the listed features in that range.
    pub fn places(&self, features: Range<usize>) -> Range<usize> {
        let place =
            |feature: usize| self.moments.partition_point(|own| (own.feature as usize) < feature);
        place(features.start)..place(features.end)
    }

    /// The same with its features renumbered, which must keep their order. It keeps its errors only
    /// if the model `keeps_outputs`.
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
