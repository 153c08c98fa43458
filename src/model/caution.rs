//! What a model says of its own certainty: that it gives no answer, or an interval or a set.
//! `src/ts/predict/caution.ts` must agree.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::explain::{Detail, Scored};
use super::{Model, predict};
use crate::data::Dataset;
use crate::error::Result;
use crate::features::{functions_at, position_among};
use crate::objective::{Task, UNKNOWN, class_ids};
use crate::tensor::Row;
use crate::work::Work;
use crate::{ensure, memory};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caution {
    pub abstention: Option<Abstention>,
    pub intervals: Option<Arc<Intervals>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Abstention {
    /// The share of the rows that it was chosen to answer.
    pub keep: f64,
    /// The least [`Model::confidence`] that gets an answer.
    pub least: f64,
}

/// Split conformal prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intervals {
    pub coverage: f64,
    /// For a number, the half-width in units of `spread`. For classes, the least probability, or
    /// else score, that is in the set.
    pub bound: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spread: Option<Spread>,
    /// No interval goes below this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor: Option<f64>,
}

/// The size of a row's error, as a log-linear model of its features and of its score.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spread {
    /// Ascending, each with its weight.
    pub features: Vec<u32>,
    pub weights: Vec<f32>,
    /// A piecewise-linear function of the score.
    pub knots: Vec<f32>,
    pub levels: Vec<f32>,
    /// Bounds on the logarithm.
    pub range: [f32; 2],
}

impl Spread {
    pub fn log_at(&self, row: Row, score: f32) -> f64 {
        let mut sum = 0.0;
        row.for_each(|j, x| {
            if let Ok(at) = self.features.binary_search(&(j as u32)) {
                sum += f64::from(self.weights[at]) * f64::from(x);
            }
        });
        functions_at(position_among(&self.knots, score), |at, x| {
            sum += f64::from(self.levels[at] * x)
        });
        sum.clamp(self.range[0].into(), self.range[1].into())
    }

    fn is_valid(&self) -> bool {
        self.features.len() == self.weights.len()
            && self.features.is_sorted()
            && self.knots.len() == self.levels.len()
            && self.knots.len() > 1
            && self.knots.is_sorted_by(|a, b| a < b)
            && self.range[0] <= self.range[1]
            && [&self.weights[..], &self.knots, &self.levels, &self.range]
                .iter()
                .all(|all| all.iter().all(|x| x.is_finite()))
    }
}

impl Caution {
    pub(super) fn fits(&self, model: &Model) -> bool {
        let spread = self.intervals.as_ref().and_then(|intervals| intervals.spread.as_ref());
        (self.abstention.is_none() || model.task == Task::Classes)
            && (self.intervals.is_none() || model.task != Task::Labels)
            && spread.is_none_or(Spread::is_valid)
    }

    /// A copy with features renumbered by `place`, which must keep their order.
    pub fn moved(&self, place: impl Fn(usize) -> usize) -> Self {
        let mut moved = self.clone();
        let spread = self.intervals.as_ref().and_then(|intervals| intervals.spread.as_ref());
        if spread
            .and_then(|spread| spread.features.last())
            .is_some_and(|&last| place(last as usize) != last as usize)
            && let Some(Intervals { spread: Some(spread), .. }) =
                moved.intervals.as_mut().map(Arc::make_mut)
        {
            spread.features.iter_mut().for_each(|j| *j = place(*j as usize) as u32);
        }
        moved
    }
}

/// The least of the weighted `values` that has `share` of the weight at or below it.
fn quantile(values: &mut [(f64, f64)], share: f64) -> f64 {
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = (share - 1e-9) * values.iter().map(|&(_, weight)| weight).sum::<f64>();
    let found = values.iter().find(|&&(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    found.or(values.last()).map_or(0.0, |&(value, _)| value)
}

/// The bound that a new row's value is within with the chance `coverage`, given each row's value
/// and weight.
pub fn conformal_quantile(mut values: Vec<(f64, f64)>, coverage: f64) -> Result<f64> {
    ensure!(
        coverage > 0.0 && coverage < 1.0,
        InvalidOption,
        "coverage must be between 0 and 1, not {coverage}"
    );
    values.retain(|&(_, weight)| weight > 0.0);
    let rows = values.len() as f64;
    let needed = (coverage / (1.0 - coverage) - 1e-6).ceil().max(1.0);
    ensure!(
        rows >= needed,
        InvalidData,
        "a coverage of {coverage} needs at least {needed} rows, and there are {rows}"
    );
    Ok(quantile(&mut values, coverage * (rows + 1.0) / rows))
}

impl Model {
    /// How sure a classifier is of a row; −∞ if the row has nothing that it knows.
    ///
    /// Among many classes it is the top score's lead over the mean. That tells input that is out of
    /// scope better than the top probability, which only says that the others fit even worse.
    fn confidence(&self, scored: &Scored, row: usize) -> f64 {
        match scored.scores_at(row) {
            _ if !self.knows(scored, row) => f64::NEG_INFINITY,
            [score] => {
                (f64::from(*score) - f64::from(self.min_positive()).clamp(-1e30, 1e30)).abs()
            }
            scores => {
                let mean =
                    scores.iter().map(|&score| f64::from(score)).sum::<f64>() / scores.len() as f64;
                f64::from(scores[predict::highest(scores)]) - mean
            }
        }
    }

    fn knows(&self, scored: &Scored, row: usize) -> bool {
        let x = scored.x.row(row);
        let has = |features: std::ops::Range<usize>| {
            let mut found = false;
            x.for_each(|j, _| found = found || (features.contains(&j) && self.has_weight(j)));
            found
        };
        match self.recipe.with_table(&scored.rows) {
            Some((recipe, table)) => recipe.knows(table, &scored.columns, row, has),
            // In a dense row, a zero is a value too.
            None => {
                !matches!(*self.recipe, crate::features::Recipe::Numeric { width: None, .. })
                    || has(0..self.features)
            }
        }
    }

    pub(super) fn answers(&self, scored: &Scored, row: usize) -> bool {
        self.caution.abstention.is_none_or(|it| self.confidence(scored, row) >= it.least)
    }

    /// A model that answers about the share `keep` of the rows: those that it is surest of.
    pub async fn abstaining(&self, data: &Dataset, keep: f64, work: &Work) -> Result<Self> {
        ensure!(
            self.task == Task::Classes,
            InvalidOption,
            "keep needs a classifier with one label a row"
        );
        ensure!(
            keep > 0.0 && keep <= 1.0,
            InvalidOption,
            "keep must be above 0 and up to 1, not {keep}"
        );
        let scored = self.score(data, Detail::default(), work).await?;
        let mut doubts = memory::collected(
            (0..data.rows()).map(|row| (-self.confidence(&scored, row), data.weight(row))),
        )?;
        doubts.retain(|&(_, weight)| weight > 0.0);
        ensure!(
            !doubts.is_empty(),
            InvalidData,
            "choosing a threshold needs rows, and there are none"
        );
        let least = -quantile(&mut doubts, keep);
        // Halfway to the next row, so that rounding cannot move a row across.
        let next =
            doubts.iter().map(|&(doubt, _)| -doubt).find(|&own| own < least && own.is_finite());
        let least = next.map_or(least - 1e-4 * least.abs(), |next| next.midpoint(least)).max(0.0);
        let abstention = Some(Abstention { keep, least });
        Ok(Self { caution: Caution { abstention, ..self.caution.clone() }, ..self.clone() })
    }

    /// Each class's probability or, for a loss that has none, its score.
    fn plausibilities(&self, scores: &[f32]) -> Vec<f64> {
        let mut each = vec![0.0; self.classes.len()];
        match scores {
            _ if self.loss.has_probabilities() => self.fill_probabilities(scores, &mut each),
            [score] => each = vec![-f64::from(*score), f64::from(*score)],
            _ => each = scores.iter().map(|&score| score.into()).collect(),
        }
        each
    }

    /// A classifier whose sets hold the true class in the share `coverage` of rows like these.
    pub async fn with_sets(&self, data: &Dataset, coverage: f64, work: &Work) -> Result<Self> {
        ensure!(
            self.task == Task::Classes,
            InvalidOption,
            "sets of classes need a classifier with one label a row"
        );
        let data = &data.labelled(self.wanted())?;
        let ids = class_ids(data.labels()?, &self.classes)?;
        let scored = self.score(data, Detail::default(), work).await?;
        let doubt = |row: usize| match ids[row] {
            UNKNOWN => f64::MAX,
            class => -self.plausibilities(scored.scores_at(row))[class as usize],
        };
        let doubts = memory::collected((0..data.rows()).map(|row| (doubt(row), data.weight(row))))?;
        let bound = -conformal_quantile(doubts, coverage)?;
        ensure!(
            bound > f64::MIN,
            InvalidData,
            "too many rows have a class that the model lacks for a coverage of {coverage}"
        );
        // Rounding must not drop the rows that tie with the bound.
        Ok(self.with_intervals(Intervals {
            coverage,
            bound: bound - 1e-5 * bound.abs(),
            spread: None,
            floor: None,
        }))
    }

    pub fn with_intervals(&self, intervals: Intervals) -> Self {
        Self {
            caution: Caution { intervals: Some(intervals.into()), ..self.caution.clone() },
            ..self.clone()
        }
    }

    /// The classes in a row's set, the likeliest first.
    pub(super) fn set_at(&self, scored: &Scored, row: usize) -> Option<Vec<usize>> {
        let intervals = self.caution.intervals.as_ref().filter(|_| self.task == Task::Classes)?;
        let each = self.plausibilities(scored.scores_at(row));
        let mut set: Vec<usize> =
            (0..each.len()).filter(|&class| each[class] >= intervals.bound).collect();
        set.sort_by(|&a, &b| each[b].total_cmp(&each[a]));
        Some(set)
    }

    pub(super) fn interval_at(&self, scored: &Scored, row: usize) -> Option<[f64; 2]> {
        let Intervals { bound, spread, floor, .. } =
            self.caution.intervals.as_deref().filter(|_| self.task == Task::Regression)?;
        let score = scored.scores[row];
        let reach = bound
            * spread
                .as_ref()
                .map_or(1.0, |spread| libm::exp(spread.log_at(scored.x.row(row), score)));
        Some(
            [-reach, reach]
                .map(|side| (self.loss.expected(score) + side).max(floor.unwrap_or(f64::MIN))),
        )
    }
}
