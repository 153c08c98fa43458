//! Evaluation metrics, accumulated chunk by chunk. Rows count by their weights, and the definitions
//! are scikit-learn's.

mod caution;
mod classes;
mod curves;
mod numbers;
mod ranking;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Detail, Model};
use crate::data::{ColumnIndex, ColumnKey, Dataset, Label};
use crate::error::Result;
use crate::objective::Task;
use crate::warning::{self, Warning};
use crate::work::Work;
use crate::{ensure, error, memory};
use caution::CautionSums;
use classes::{ClassSums, Classification};
use numbers::{NumberSums, Regression};
pub(super) use ranking::{Cut, Ranking};

/// The most scores kept exactly for AUC and the curves: (in memory, streamed). Beyond that, close
/// scores are pooled.
const MAX_RANKED: (usize, usize) = (1 << 24, 1 << 20);

/// More groups than this are no breakdown that anyone could read.
const MAX_GROUPS: usize = 1000;
const TOO_MANY_GROUPS: &str = "the column of by has over 1000 different values, the limit";

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum TaskMetrics {
    Classification(Box<Classification>),
    Regression(Regression),
}

#[derive(Debug, Serialize)]
pub struct Metrics {
    #[serde(flatten)]
    pub task: TaskMetrics,
    #[serde(flatten)]
    caution: BTreeMap<&'static str, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<Group>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<Warning>>,
}

#[derive(Debug, Serialize)]
struct Group {
    /// `None` for the rows that have no value.
    value: Option<Label>,
    #[serde(flatten)]
    metrics: Metrics,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct EvaluationOptions {
    pub threshold: Option<f64>,
    pub curves: bool,
    pub streamed: bool,
    pub by: Option<ColumnKey>,
}

#[allow(clippy::large_enum_variant, reason = "all of an evaluation's are of one kind")]
enum TaskSums {
    Classes(ClassSums),
    Numbers(NumberSums),
}

/// The sums over all rows, or over one group's.
pub(super) struct Sums {
    task: TaskSums,
    caution: CautionSums,
    rows: usize,
    weight: f64,
}

impl Sums {
    pub(super) fn new(model: &Model, options: &EvaluationOptions) -> Result<Self> {
        let task = if model.task == Task::Regression {
            ensure!(
                !options.curves,
                InvalidOption,
                "curves need classes, and this model is a regression"
            );
            TaskSums::Numbers(NumberSums::default())
        } else {
            let most = if options.streamed { MAX_RANKED.1 } else { MAX_RANKED.0 };
            TaskSums::Classes(ClassSums::new(model, options.curves, most)?)
        };
        Ok(Self { task, caution: CautionSums::default(), rows: 0, weight: 0.0 })
    }

    pub(super) async fn add(
        &mut self,
        model: &Model,
        data: &Dataset,
        scores: &[f32],
        work: &Work,
    ) -> Result<()> {
        match &mut self.task {
            TaskSums::Classes(sums) => sums.add(model, data, scores, work).await?,
            TaskSums::Numbers(sums) => sums.add(model, data, scores, self.rows)?,
        }
        self.rows += data.rows();
        self.weight += data.total_weight();
        Ok(())
    }

    pub(super) async fn finish(self, model: &Model, work: &Work) -> Result<Metrics> {
        let Self { rows, weight, .. } = self;
        ensure!(weight > 0.0, InvalidData, "there are no rows to evaluate, or none with a weight");
        let task = match self.task {
            TaskSums::Classes(sums) => {
                TaskMetrics::Classification(sums.finish(model, rows, weight, work).await?.into())
            }
            TaskSums::Numbers(sums) => TaskMetrics::Regression(sums.finish(rows, weight)),
        };
        Ok(Metrics {
            task,
            caution: self.caution.finish(model, weight),
            groups: None,
            warnings: None,
        })
    }
}

pub struct Evaluator {
    model: Model,
    options: EvaluationOptions,
    all: Sums,
    /// By the text of their value.
    groups: BTreeMap<String, (Option<Label>, Sums)>,
    warnings: Vec<Warning>,
}

impl Evaluator {
    pub fn new(mut model: Model, options: EvaluationOptions) -> Result<Self> {
        if let Some(threshold) = options.threshold {
            model.check_threshold(threshold)?;
            model.threshold = Some(threshold);
        }
        Ok(Self {
            all: Sums::new(&model, &options)?,
            model,
            options,
            groups: BTreeMap::new(),
            warnings: Vec::new(),
        })
    }

    pub async fn add(&mut self, data: &Dataset, work: &Work) -> Result<()> {
        let model = &self.model;
        let data = &data.labelled(model.wanted())?;
        data.labels()?;
        let scored = model.score(data, Detail::default(), work).await?;
        warning::add_new(&mut self.warnings, &scored.warnings);
        self.all.add(model, data, &scored.scores, work).await?;
        let cautions = CautionSums::of_rows(model, data, &scored)?;
        cautions.iter().for_each(|own| self.all.caution.add(own));

        let Some(by) = &self.options.by else { return Ok(()) };
        for (text, (value, rows)) in groups_of(data, by)? {
            if !self.groups.contains_key(&text) {
                ensure!(self.groups.len() < MAX_GROUPS, LimitExceeded, "{TOO_MANY_GROUPS}");
                self.groups.insert(text.clone(), (value, Sums::new(model, &self.options)?));
            }
            let Some((_, sums)) = self.groups.get_mut(&text) else { continue };
            let mut scores = memory::with_capacity(rows.len() * model.outputs())?;
            rows.iter().for_each(|&row| scores.extend_from_slice(scored.scores_at(row as usize)));
            sums.add(model, &data.without_features()?.select(&rows)?, &scores, work).await?;
            rows.iter()
                .filter_map(|&row| cautions.get(row as usize))
                .for_each(|own| sums.caution.add(own));
        }
        Ok(())
    }

    pub async fn finish(self, work: &Work) -> Result<Metrics> {
        let mut groups = Vec::new();
        for (value, sums) in self.groups.into_values().filter(|(_, sums)| sums.weight > 0.0) {
            groups.push(Group { value, metrics: sums.finish(&self.model, work).await? });
        }
        // Numbers by value, then texts, then the rows with no value.
        groups.sort_by_key(|group| match group.value {
            Some(Label::Number(number)) => (0, crate::tensor::sortable(number)),
            Some(_) => (1, 0),
            None => (2, 0),
        });
        let all = self.all.finish(&self.model, work).await?;
        Ok(Metrics {
            groups: self.options.by.map(|_| groups),
            warnings: Some(self.warnings),
            ..all
        })
    }
}

/// A group's value and its rows, by the value's text.
type Groups = BTreeMap<String, (Option<Label>, Vec<u32>)>;

fn groups_of(data: &Dataset, by: &ColumnKey) -> Result<Groups> {
    let table = data
        .features()
        .table()
        .ok_or_else(|| error!(InvalidOption, "by needs a table, and these are rows of numbers"))?;
    let mut groups = Groups::new();
    if table.rows() == 0 {
        return Ok(groups);
    }
    let column = &table.columns[ColumnIndex::new(table)?.resolve(table, by, "by", false)?[0]];
    for row in 0..table.rows() {
        let value = column.value(column.codes.get(row));
        let (_, rows) = groups
            .entry(value.as_ref().map(Label::text).unwrap_or_default())
            .or_insert((value, Vec::new()));
        memory::push(rows, row as u32)?;
        ensure!(groups.len() <= MAX_GROUPS, LimitExceeded, "{TOO_MANY_GROUPS}");
    }
    Ok(groups)
}

impl Model {
    pub async fn evaluate(
        &self,
        data: &Dataset,
        options: EvaluationOptions,
        work: &Work,
    ) -> Result<Metrics> {
        let mut evaluator = Evaluator::new(self.clone(), options)?;
        evaluator.add(data, work).await?;
        evaluator.finish(work).await
    }
}
