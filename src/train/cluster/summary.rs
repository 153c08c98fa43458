//! The survey's statistics for one shard of the rows, in a mergeable form.

use std::sync::Arc;

use super::wire::{MessageReader, MessageWriter, damaged};
use crate::constants::SUMMARY_TARGETS;
use crate::data::{Dataset, Features, IndexBase, Labels};
use crate::error::Result;
use crate::features::Recipe;
use crate::features::statistics::{FeatureSums, Statistics};
use crate::model::Settings;
use crate::objective::LabelCounts;
use crate::random::Random;
use crate::tensor::{Matrix, MatrixBuilder};
use crate::train::Plan;
use crate::train::survey::Survey;
use crate::work::Work;
use crate::{ensure, memory};

#[derive(Default)]
pub struct ShardSurvey {
    base: Option<IndexBase>,
    label_counts: LabelCounts,
    statistics: Statistics,
    /// A sample of a regression's targets, each kept with probability 2^−`halvings`.
    targets: Vec<f64>,
    weights: Vec<f32>,
    halvings: u32,
}

impl ShardSurvey {
    pub async fn of(data: &Dataset, settings: &Settings, work: &Work) -> Result<Self> {
        let Features::Numeric { x, base } = data.features() else { return Err(damaged()) };
        let label_counts = LabelCounts::of(data, settings.loss)?;
        let mut statistics = Statistics::of(x, work).await?;
        statistics.find_outliers(x, settings.conditioning)?;
        let mut summary = Self { base: *base, label_counts, statistics, ..Self::default() };
        if let (true, Labels::Numbers(targets)) = (settings.loss.is_regression(), data.labels()?) {
            summary.targets = memory::copied(targets)?;
            summary.weights = match data.weights() {
                Some(weights) => memory::copied(weights)?,
                None => memory::filled(1.0, targets.len())?,
            };
        }
        Ok(summary)
    }

    /// Halves the target sample until it has been halved `halvings` times and is small enough.
    fn thin(&mut self, halvings: u32) {
        while self.halvings < halvings || self.targets.len() > SUMMARY_TARGETS {
            let mut random = Random::new(self.targets.len() as u64);
            let mut kept = 0;
            for at in 0..self.targets.len() {
                self.targets[kept] = self.targets[at];
                self.weights[kept] = self.weights[at];
                kept += random.below(2);
            }
            self.targets.truncate(kept);
            self.weights.truncate(kept);
            self.halvings += 1;
        }
    }

    pub fn merge(&mut self, mut other: Self) -> Result<()> {
        // One use of index 0 shows that all the files are zero-based.
        let is_zero_based = |summary: &Self| summary.base.is_some_and(|base| base.zero_based);
        match (is_zero_based(self), is_zero_based(&other)) {
            (true, false) => other.statistics.widen(1, 0)?,
            (false, true) => self.statistics.widen(1, 0)?,
            _ => {}
        }
        if !is_zero_based(self) {
            self.base = other.base.or(self.base);
        }
        other.thin(self.halvings);
        self.thin(other.halvings);
        memory::extend(&mut self.targets, &other.targets)?;
        memory::extend(&mut self.weights, &other.weights)?;
        self.thin(0);
        self.statistics.merge(other.statistics);
        self.label_counts.merge(&other.label_counts)
    }

    pub fn write(&self, out: &mut MessageWriter) -> Result<()> {
        let LabelCounts { rows, total, sum, squares, has_sets, .. } = self.label_counts;
        out.array(&[rows, total, sum, squares, has_sets.into(), self.halvings.into()])?;
        out.labels(&self.label_counts.classes)?;
        out.array(&self.label_counts.class_totals)?;
        let mut columns = memory::zeroed::<f64>(4 * self.statistics.columns.len())?;
        for (to, column) in columns.as_chunks_mut().0.iter_mut().zip(&self.statistics.columns) {
            *to = [column.count, column.sum, column.squares, column.logs];
        }
        out.array(&columns)?;
        out.array(&self.statistics.outliers)?;
        out.base(self.base)?;
        out.array(&self.targets)?;
        out.array(&self.weights)
    }

    pub fn read(from: &mut MessageReader) -> Result<Self> {
        let [rows, total, sum, squares, sets, halvings] = from.fixed::<[f64; 6]>()?;
        let classes = from.labels()?;
        let class_totals = from.array()?;
        let has_sets = sets > 0.0;
        let label_counts =
            LabelCounts { classes, class_totals, rows, total, sum, squares, median: 0.0, has_sets };
        let sums = from.array::<f64>()?;
        let mut columns = memory::filled(FeatureSums::default(), sums.len() / 4)?;
        for (column, &[count, sum, squares, logs]) in columns.iter_mut().zip(sums.as_chunks().0) {
            *column = FeatureSums { count, sum, squares, logs };
        }
        Ok(Self {
            label_counts,
            statistics: Statistics { rows, columns, outliers: from.array()?, copies: Vec::new() },
            base: from.base()?,
            targets: from.array()?,
            weights: from.array()?,
            halvings: halvings as u32,
        })
    }

    /// The survey of all rows, and a dataset without features that holds the sampled targets.
    pub async fn into_survey(self, plan: Plan, work: &Work) -> Result<(Survey, Dataset)> {
        let Self { base, mut label_counts, mut statistics, targets, weights, .. } = self;
        let kind = std::mem::discriminant;
        ensure!(
            label_counts.classes.windows(2).all(|pair| kind(&pair[0]) == kind(&pair[1])),
            InvalidData,
            "the labels are numbers in some rows and words in others: mend them, or list the column in categorical"
        );
        let mut x = MatrixBuilder::with_capacity(targets.len(), 0)?;
        targets.iter().try_for_each(|_| x.end_row())?;
        let x = x.finish(0);
        let first =
            Dataset::new(x.into(), Some(Labels::Numbers(targets).into()), Some(weights.into()))?;
        label_counts.median = LabelCounts::of(&first, plan.settings.loss)?.median;

        let mut survey = Survey::new(plan);
        let recipe =
            survey.recipe.get_or_insert_with(|| Recipe::Numeric { width: None, base }.into());
        if recipe.columns().is_none() {
            // A one-column probe shows how far the recipe shifts feature indices.
            let probe = Features::Numeric { x: Matrix::dense(0, 1, Arc::default())?, base };
            survey.inserted = Arc::make_mut(recipe).admit(&probe);
            statistics.widen(recipe.apply(&probe, work).await?.columns().saturating_sub(1), 0)?;
        }
        survey.features = statistics.columns.len().max(survey.features + survey.inserted);
        statistics.widen(0, survey.features)?;
        survey.words().into_iter().for_each(|words| statistics.assume_spread(words));
        survey.threads = survey.plan.settings.threads.unwrap_or(1);
        survey.label_counts = label_counts;
        survey.statistics = statistics;
        Ok((survey, first))
    }
}
