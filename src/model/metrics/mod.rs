//! Evaluation metrics, accumulated chunk by chunk. Rows count by their weights, and the definitions
//! are scikit-learn's.

mod classes;
mod curves;
mod numbers;
mod ranking;

use serde::{Deserialize, Serialize};

use super::{Detail, Model, Scored};
use crate::data::Dataset;
use crate::ensure;
use crate::error::Result;
use crate::objective::Task;
use crate::warning::{self, Warning};
use crate::work::Work;
use classes::{ClassSums, Classification};
use numbers::{NumberSums, Regression};
pub(super) use ranking::{Cut, Ranking};

/// The most scores kept exactly for AUC and the curves: (in memory, streamed). Beyond that, close
/// scores are pooled.
const MAX_RANKED: (usize, usize) = (1 << 24, 1 << 20);

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Metrics {
    Classification(Box<Classification>),
    Regression(Regression),
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct EvaluationOptions {
    pub threshold: Option<f64>,
    pub curves: bool,
    pub streamed: bool,
}

enum MetricSums {
    Classes(ClassSums),
    Numbers(NumberSums),
}

pub struct Evaluator {
    model: Model,
    sums: MetricSums,
    rows: usize,
    weight: f64,
    warnings: Vec<Warning>,
}

impl Evaluator {
    pub fn new(mut model: Model, options: EvaluationOptions) -> Result<Self> {
        if let Some(threshold) = options.threshold {
            model.check_threshold(threshold)?;
            model.threshold = Some(threshold);
        }
        let sums = if model.task == Task::Regression {
            ensure!(
                !options.curves,
                InvalidOption,
                "curves need classes, and this model is a regression"
            );
            MetricSums::Numbers(NumberSums::default())
        } else {
            let most = if options.streamed { MAX_RANKED.1 } else { MAX_RANKED.0 };
            MetricSums::Classes(ClassSums::new(&model, options.curves, most)?)
        };
        Ok(Self { model, sums, rows: 0, weight: 0.0, warnings: Vec::new() })
    }

    pub async fn add(&mut self, data: &Dataset, work: &Work) -> Result<()> {
        let data = &data.labelled(self.model.wanted())?;
        data.labels()?;
        let Scored { scores, warnings, .. } =
            self.model.score(data, Detail::default(), work).await?;
        match &mut self.sums {
            MetricSums::Classes(sums) => sums.add(&self.model, data, &scores, work).await?,
            MetricSums::Numbers(sums) => sums.add(&self.model, data, &scores, self.rows)?,
        }
        warning::add_new(&mut self.warnings, &warnings);
        self.rows += data.rows();
        self.weight += (0..data.rows()).map(|row| data.weight(row)).sum::<f64>();
        Ok(())
    }

    pub async fn finish(self, work: &Work) -> Result<Metrics> {
        let Self { model, sums, rows, weight, warnings } = self;
        ensure!(weight > 0.0, InvalidData, "there are no rows to evaluate, or none with a weight");
        Ok(match sums {
            MetricSums::Classes(sums) => {
                let metrics = sums.finish(&model, rows, weight, work).await?;
                Metrics::Classification(Classification { warnings, ..metrics }.into())
            }
            MetricSums::Numbers(sums) => {
                Metrics::Regression(Regression { warnings, ..sums.finish(rows, weight) })
            }
        })
    }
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
