//! The ROC, precision-recall and calibration curves. Several outputs are micro-averaged,
//! one-vs-rest.

use serde::Serialize;

use super::ranking::{Cut, Ranking};
use crate::error::Result;
use crate::model::Model;
use crate::objective::Loss;

/// Enough for any plot. A curve with more thresholds is thinned evenly.
const MAX_POINTS: usize = 10_000;
const BINS: usize = 10;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Curves {
    roc: Vec<RocPoint>,
    precision_recall: Vec<PrecisionRecallPoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration: Option<Vec<CalibrationBin>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct RocPoint {
    threshold: f64,
    false_positive_rate: f64,
    true_positive_rate: f64,
}

#[derive(Debug, Serialize)]
struct PrecisionRecallPoint {
    threshold: f64,
    precision: f64,
    recall: f64,
}

/// The mean predicted probability and the fraction of positives. They are sums until `finish`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
struct CalibrationBin {
    predicted: f64,
    actual: f64,
    support: f64,
}

pub struct CurveSums {
    ranking: Ranking,
    bins: Vec<CalibrationBin>,
}

impl Model {
    /// Converts a ranked score to the units of a threshold: a probability for logistic loss.
    pub(in crate::model) fn threshold_at(&self, rank: f64) -> f64 {
        match self.loss {
            _ if self.criterion().is_softmax(self.outputs()) => libm::exp(rank),
            Loss::Logistic => 1.0 / (1.0 + libm::exp(-rank)),
            _ => rank,
        }
    }
}

impl CurveSums {
    pub fn new(max_ranked: usize) -> Self {
        Self { ranking: Ranking::new(max_ranked), bins: vec![CalibrationBin::default(); BINS] }
    }

    pub fn add(
        &mut self,
        rank: f32,
        probability: f64,
        is_positive: bool,
        weight: f64,
    ) -> Result<()> {
        let bin = &mut self.bins[((probability * BINS as f64).ceil() as usize).clamp(1, BINS) - 1];
        bin.predicted += weight * probability;
        bin.actual += weight * f64::from(is_positive);
        bin.support += weight;
        self.ranking.add(rank, is_positive, weight)
    }

    pub fn finish(self, model: &Model) -> Result<Curves> {
        let cuts = self.ranking.cuts()?;
        let all = cuts.last().copied().unwrap_or_default();
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let kept = cuts.iter().rev().step_by(cuts.len().div_ceil(MAX_POINTS).max(1)).rev();
        let points = kept.map(|&cut: &Cut| {
            let threshold = model.threshold_at(cut.score.into());
            let recall = share(cut.positives, all.positives);
            let false_positive_rate = share(cut.negatives, all.negatives);
            (
                RocPoint { threshold, false_positive_rate, true_positive_rate: recall },
                PrecisionRecallPoint { threshold, precision: cut.precision(), recall },
            )
        });
        let (roc, precision_recall) = points.unzip();
        let bins =
            self.bins.into_iter().filter(|bin| bin.support > 0.0).map(|bin| CalibrationBin {
                predicted: bin.predicted / bin.support,
                actual: bin.actual / bin.support,
                ..bin
            });
        Ok(Curves {
            roc,
            precision_recall,
            calibration: (model.loss == Loss::Logistic).then(|| bins.collect()),
        })
    }
}
