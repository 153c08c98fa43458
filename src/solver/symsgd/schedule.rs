//! The learning rate at each row of a run of SGD.
//!
//! SGD nears the optimum only as its learning rate vanishes, so the rate decays linearly to zero
//! over the passes. In a short run with strong regularisation it decays as 1/t instead.

use serde::{Deserialize, Serialize};

use super::descent::Ramp;
use super::space::Space;
use crate::constants::{
    CURVATURE_SPREAD, INVERSE_TIME_DECAY, INVERSE_TIME_END, INVERSE_TIME_PEAK, MAX_L1_STEP,
    SHORT_RUN,
};
use crate::model::Settings;

/// The learning rate at each row of a stretch: `line` / `divisor`, both linear in the row.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    line: Ramp,
    divisor: Ramp,
}

impl Rates {
    /// Linear from `start` to `end` over `rows` rows.
    pub fn even(start: f64, end: f64, rows: f64) -> Self {
        let line = Ramp { start, slope: (end - start) / rows };
        Self { line, divisor: Ramp { start: 1.0, slope: 0.0 } }
    }

    pub fn at(self, row: usize) -> f64 {
        self.line.at(row) / self.divisor.at(row)
    }

    /// The rates of one segment. The divisor mirrors L2's decay, which is applied only between
    /// segments, so it is held at its value in mid-segment.
    pub fn segment(self, first: usize, rows: usize) -> Ramp {
        let divisor = self.divisor.at(first + rows / 2);
        Ramp { start: self.line.at(first) / divisor, slope: self.line.slope / divisor }
    }
}

/// The inputs to the automatic learning rate.
#[derive(Clone, Copy)]
pub struct AutoRate<'a> {
    pub settings: &'a Settings,
    pub space: &'a Space,
    /// The loss's curvature at a typical row.
    pub curvature: f64,
    /// Rows per pass.
    pub rows: f64,
}

impl AutoRate<'_> {
    /// The initial learning rate for a run of `passes`: 1 / (rows·decay), up to `max_rate`.
    ///
    /// The slowest weights that matter then converge within a few passes; a higher rate only adds
    /// noise. Their decay comes from L2 and from their share of the loss's curvature, which is
    /// spread over the space's effective dimension.
    pub fn rate(self, passes: u32) -> f64 {
        let shortness = f64::from(SHORT_RUN) / f64::from(passes.clamp(1, SHORT_RUN));
        let decay = self.space.typical_decay / libm::pow(shortness, 0.75) + self.decay_by_loss();
        (1.0 / (self.rows * decay)).min(self.max_rate())
    }

    fn decay_by_loss(self) -> f64 {
        self.curvature * self.space.mean_norm / (CURVATURE_SPREAD * self.space.dimension)
    }

    /// Undamped steps must stay well short of overshooting, and with few rows the last must be small.
    fn max_rate(self) -> f64 {
        let most = match self.settings {
            Settings { conditioning: false, .. } => 0.25,
            Settings { l1: 0.0, .. } => (self.rows / 8.0).min(100.0),
            _ => (self.rows / 8.0).min(MAX_L1_STEP),
        };
        most / (self.curvature * self.space.mean_norm)
    }

    /// The schedule for a run from zero weights. If L2 dominates the curvature, the optimum weighs
    /// all rows equally, as a rate of 1/(decay·t) does after any pass. Linear decay needs a few
    /// passes to match it.
    pub fn schedule(self, passes: u32) -> Schedule {
        let by_loss = self.decay_by_loss();
        let by_penalty = self.space.typical_decay;
        let peak = INVERSE_TIME_PEAK / (self.rows * (by_penalty + by_loss));
        if passes < SHORT_RUN && by_penalty > 9.0 * by_loss && peak < self.max_rate() {
            let decay = INVERSE_TIME_DECAY * peak * by_penalty * self.rows;
            return Schedule { decay, ..Schedule::line(peak, passes) };
        }
        Schedule::line(self.rate(passes), passes)
    }
}

/// A checkpoint saves this, so a new field needs a default.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// The initial learning rate, the passes done before the schedule starts, and its passes.
    pub peak: f64,
    pub start: u32,
    pub length: u32,
    /// The growth per pass of a 1/t schedule's divisor; 0 for a linear schedule.
    pub decay: f64,
}

impl Schedule {
    pub fn line(peak: f64, length: u32) -> Self {
        Self { peak, start: 0, length, decay: 0.0 }
    }

    /// The linear schedule whose rates for one row sum to `total_rate` over the passes.
    pub fn of_total(total_rate: f64, length: u32) -> Self {
        Self::line(2.0 * total_rate / f64::from(length.max(1)), length)
    }

    /// Whether a schedule read from a checkpoint is valid after `passes` passes.
    pub fn is_within(&self, passes: usize) -> bool {
        (1..=1 << 20).contains(&self.length) && self.start as usize <= passes && self.decay >= 0.0
    }

    pub fn passes_left(&self, done: u32) -> u32 {
        (self.start + self.length).saturating_sub(done)
    }

    /// Replaces the rest of the schedule with one last pass of decay, since stopping at a high
    /// learning rate would leave its noise in the model.
    pub fn wind_down(&mut self, done: u32) {
        *self = Self { peak: self.rate(done.into()), start: done, length: 1, ..*self };
    }

    /// The learning rate after `passes` passes, which may be fractional.
    pub fn rate(&self, passes: f64) -> f64 {
        self.rates(passes, 1.0, 1.0).at(0)
    }

    /// The rates for the next `rows` rows after `passes` passes, where a pass has `all` rows.
    pub fn rates(&self, passes: f64, rows: f64, all: f64) -> Rates {
        let into = passes - f64::from(self.start);
        let fall = if self.decay > 0.0 { 1.0 - INVERSE_TIME_END } else { 1.0 }
            / f64::from(self.length.max(1));
        let line = |passes: f64| self.peak * (1.0 - fall * passes).max(0.0);
        let divisor = Ramp { start: 1.0 + self.decay * into, slope: self.decay / all };
        Rates { divisor, ..Rates::even(line(into), line(into + rows / all), rows.max(1.0)) }
    }
}
