//! Tests of the whole learner that need what the package does not offer: the exact combiner, and
//! native pools of any size. `pkg-tests/learn` has the rest.

mod cluster;
mod combiners;
mod runs;

use std::sync::Arc;

use super::{Plan, train};
use crate::data::{Dataset, Labels};
use crate::model::{Model, Settings};
use crate::objective::Loss;
use crate::random::Random;
use crate::tensor::MatrixBuilder;
use crate::work::{Work, finish};

/// Rows whose low features are frequent, as words are, with `classes` classes or a number to predict.
fn synthetic(rows: usize, features: usize, classes: usize) -> Dataset {
    let mut random = Random::new(7);
    let truth: Vec<f64> =
        (0..features * classes.max(1)).map(|_| 2.0 * random.unit() - 1.0).collect();
    let mut x = MatrixBuilder::default();
    let mut labels = Vec::new();
    for _ in 0..rows {
        let mut scores: Vec<f64> = (0..classes.max(1)).map(|_| random.unit()).collect();
        for j in 0..features {
            if random.unit() < 3.0 / (j as f64 + 4.0) {
                let value = 0.5 + random.unit();
                x.push(j as u32, value as f32);
                scores
                    .iter_mut()
                    .enumerate()
                    .for_each(|(k, score)| *score += truth[k * features + j] * value);
            }
        }
        x.end_row().unwrap();
        let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap();
        labels.push(if classes == 0 { scores[0] } else { best as f64 });
    }
    Dataset::new(x.finish(features).into(), Some(Arc::new(Labels::Numbers(labels))), None).unwrap()
}

fn plan(settings: &Settings) -> Plan {
    Plan { settings: settings.clone(), cores: 1, ..Plan::default() }
}

fn trained(data: &Dataset, settings: &Settings) -> Model {
    finish(train(plan(settings), data.clone(), &Work::default())).unwrap()
}

fn settings_for(loss: Loss) -> Settings {
    Settings { loss, passes: Some(2), l2: Some(1e-4), threads: Some(1), ..Settings::default() }
}

/// Skips the divergence check, which plain summing would fail, by claiming to have modifiers.
fn trained_anyhow(data: &Dataset, settings: &Settings) -> Model {
    let plan = Plan { is_modified: true, ..plan(settings) };
    finish(train(plan, data.clone(), &Work::default())).unwrap()
}

fn parameters(model: &Model) -> Vec<f64> {
    model.weights.iter().chain(&model.bias).map(|&x| x.into()).collect()
}

/// ‖actual − expected‖ / ‖expected‖.
fn distance(actual: &[f64], expected: &[f64]) -> f64 {
    let squares: f64 = actual.iter().zip(expected).map(|(a, b)| (a - b) * (a - b)).sum();
    (squares / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}
