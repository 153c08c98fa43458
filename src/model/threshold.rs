//! Choosing a classifier's decision threshold.

use serde::Deserialize;

use super::Model;
use super::metrics::{Cut, Ranking};
use crate::data::Dataset;
use crate::error::Result;
use crate::objective::{Task, UNKNOWN, label_lists};
use crate::work::Work;
use crate::{ensure, error};

/// The precision or recall that a threshold must reach; with neither, it maximises F1.
#[derive(Clone, Copy, Deserialize)]
pub struct Aim {
    precision: Option<f64>,
    recall: Option<f64>,
}

impl Aim {
    /// The index of the cut with the lowest score that is to count as positive.
    fn choose(self, cuts: &[Cut], positives: f64) -> Result<usize> {
        let f1 = |cut: Cut| cut.positives / (cut.positives + cut.negatives + positives);
        let first_best = |value: &dyn Fn(Cut) -> f64| {
            (1..cuts.len())
                .fold(0, |best, at| if value(cuts[at]) > value(cuts[best]) { at } else { best })
        };
        match (self.precision, self.recall) {
            (Some(least), _) => {
                let at =
                    first_best(&|cut| if cut.precision() >= least { cut.positives } else { -1.0 });
                ensure!(
                    cuts[at].precision() >= least,
                    InvalidData,
                    "no threshold gives a precision of {least} on these rows: the highest is {:.4}",
                    cuts[first_best(&Cut::precision)].precision()
                );
                Ok(at)
            }
            (_, Some(least)) => Ok(cuts.partition_point(|cut| cut.positives / positives < least)),
            _ => Ok(first_best(&f1)),
        }
    }
}

impl Model {
    pub fn with_threshold(&self, threshold: f64) -> Result<Self> {
        self.check_threshold(threshold)?;
        Ok(Self { threshold: Some(threshold), ..self.clone() })
    }

    /// Chooses the threshold that meets `aim` on `data`. All labels of a multilabel model share it.
    pub async fn with_threshold_for(&self, data: &Dataset, aim: Aim, work: &Work) -> Result<Self> {
        self.check_threshold(0.5)?;
        for share in aim.precision.into_iter().chain(aim.recall) {
            ensure!(
                share > 0.0 && share <= 1.0,
                InvalidOption,
                "precision and recall must be above 0 and up to 1, not {share}"
            );
        }
        let data = &data.labelled(self.wanted())?;
        let (lists, _) = label_lists(data.labels()?, &self.classes)?;
        let scores = self.scores(data, work).await?;
        let mut ranking = Ranking::new(usize::MAX);
        for (row, scores) in scores.chunks_exact(self.outputs()).enumerate() {
            if self.task == Task::Labels || lists.row(row) != [UNKNOWN] {
                for (class, &score) in ((self.classes.len() - scores.len()) as u32..).zip(scores) {
                    ranking.add(score, lists.row(row).contains(&class), data.weight(row))?;
                }
            }
        }
        let cuts = ranking.cuts()?;
        let positives = cuts.last().map(|all| all.positives).filter(|&positives| positives > 0.0);
        let positives = positives.ok_or_else(|| {
            error!(InvalidData, "choosing a threshold needs positive rows, and these have none")
        })?;
        let at = aim.choose(&cuts, positives)?;
        // Halfway to the next score, so that rounding cannot move a row across.
        let kept = cuts[at].score;
        let next = cuts.get(at + 1).map_or(cuts[at].score - 1.0, |cut| cut.score);
        self.with_threshold(self.threshold_at(kept.midpoint(next).max(next.next_up()).into()))
    }
}
