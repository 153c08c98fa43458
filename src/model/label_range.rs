//! The labels that a regression has learned, so that online learning can tell a stray one.

use serde::{Deserialize, Serialize};

use crate::data::outliers::{Ordinary, is_nines, max_outliers};

/// Stray labels count as recent for about this many rows.
const RECENT_ROWS: f64 = 200.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LabelRange {
    low: f64,
    high: f64,
    /// A label this many half-ranges from the middle is a stray.
    ratio: f64,
    /// A decaying count of the strays.
    strays: f64,
}

impl LabelRange {
    /// `None` if the labels are too few to judge another by.
    pub fn of(labels: Ordinary) -> Option<Self> {
        Some(Self { low: labels.low, high: labels.high, ratio: labels.gap_ratio?, strays: 0.0 })
    }

    pub fn is_stray(&self, label: f64) -> bool {
        (label - self.low.midpoint(self.high)).abs() > self.ratio * 0.5 * (self.high - self.low)
    }

    pub fn include(&mut self, label: f64) {
        self.low = self.low.min(label);
        self.high = self.high.max(label);
    }

    /// Takes note of a batch's labels. Strays that keep coming are a real change, and are included.
    pub fn observe(&mut self, labels: &[f64]) {
        let before = *self;
        let may_be_real = |&&label: &&f64| !(before.is_stray(label) && is_nines(label));
        let real = labels.iter().filter(may_be_real);
        let strays = real.clone().filter(|&&label| before.is_stray(label)).count();
        self.strays = self.strays * libm::exp(-(labels.len() as f64) / RECENT_ROWS) + strays as f64;
        let has_changed = self.strays > max_outliers(labels.len()) as f64;
        real.filter(|&&label| has_changed || !before.is_stray(label))
            .for_each(|&label| self.include(label));
        self.strays *= f64::from(!has_changed);
    }
}
