//! Whether a run has ended worse than a model without weights.

use super::temperature::{Judge, Linear, Scores, Temperature};
use crate::error::Result;
use crate::objective::Examples;
use crate::work::Work;

/// Rows that clear a sound model. Only a suspect one is scored on all.
const SAMPLE_ROWS: usize = 500;
/// Where the features tell nothing, SGD's noise leaves the loss a little over the baseline's.
const MAX_LOSS_RATIO: f64 = 1.05;

/// A model and the rows that it is judged on.
pub struct Check<'a> {
    pub model: Linear<'a>,
    pub temperature: Temperature,
    pub examples: &'a Examples,
    pub rows: &'a [u32],
    pub judge: Judge<'a>,
}

impl Check<'_> {
    /// The model's loss on those rows, and that of a model without weights.
    fn losses(&self, rows: &[u32]) -> Result<[f64; 2]> {
        let scores = Scores::of(&self.model, self.examples, rows, self.judge)?;
        Ok([scores.loss(self.judge, self.temperature), scores.baseline_loss(self.judge)])
    }

    fn sample(&self) -> Vec<u32> {
        self.rows.iter().copied().step_by(self.rows.len() / SAMPLE_ROWS + 1).collect()
    }

    fn sampled_losses(&self) -> Result<[f64; 2]> {
        self.losses(&self.sample())
    }

    /// The temperature that suits the rows best.
    pub fn best_temperature(&self) -> Result<Temperature> {
        Ok(Scores::of(&self.model, self.examples, &self.sample(), self.judge)?.fit(self.judge).0)
    }

    /// For the model that a run starts from: the most that the run's loss may end at, as a multiple of
    /// the baseline's. A bad start that is not mended in full is no divergence.
    pub fn max_ratio(&self) -> Result<Option<f64>> {
        let [loss, baseline] = self.sampled_losses()?;
        let ratio = MAX_LOSS_RATIO + 2.0 * (loss / baseline - 1.0).max(0.0);
        Ok((baseline > 0.0 && loss.is_finite() && ratio.is_finite()).then_some(ratio))
    }

    pub async fn exceeds(&self, max_ratio: f64, work: &Work) -> Result<bool> {
        let is_within = |[loss, baseline]: [f64; 2]| loss <= max_ratio * baseline;
        if is_within(self.sampled_losses()?) {
            return Ok(false);
        }
        let mut totals = [0.0; 2];
        for rows in self.rows.chunks(SAMPLE_ROWS) {
            totals.iter_mut().zip(self.losses(rows)?).for_each(|(total, loss)| *total += loss);
            work.pause().await?;
        }
        Ok(!is_within(totals))
    }
}
