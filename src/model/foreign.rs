//! A model from weights that were fitted elsewhere.

use serde::Deserialize;

use super::Model;
use crate::data::Label;
use crate::error::Result;
use crate::features::Recipe;
use crate::objective::{Loss, Task};
use crate::tensor::Matrix;
use crate::{ensure, memory};

/// Everything about an imported model except its weights.
#[derive(Deserialize)]
pub struct Foreign {
    bias: Option<Vec<f32>>,
    classes: Vec<Label>,
    loss: Loss,
    multilabel: bool,
}

impl Foreign {
    /// `weights` has a row for each output, in the order of the classes as they were given.
    pub fn model(self, weights: &Matrix) -> Result<Model> {
        let Self { classes, loss, .. } = self;
        let task = if self.multilabel { Task::Labels } else { loss.usual_task() };
        let outputs = task.outputs(classes.len());
        let features = weights.columns();
        let count = classes.len();
        ensure!(
            if loss.is_regression() {
                count == 0 && !self.multilabel
            } else {
                count + usize::from(self.multilabel) >= 2
            },
            InvalidOption,
            "a classifier needs two classes or more, and a regression needs its loss and no classes"
        );
        let bias = self.bias.unwrap_or_else(|| vec![0.0; outputs]);
        ensure!(
            weights.rows() == outputs && bias.len() == outputs,
            ShapeMismatch,
            "{count} classes need weights of shape [{outputs}, features] and {outputs} biases, not [{}, {features}] and {}: \
             two classes or a regression have one row, and more have a row each",
            weights.rows(),
            bias.len()
        );
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by(|&a, &b| classes[a].compare(&classes[b]));
        let classes: Vec<Label> = order.iter().map(|&at| classes[at].clone()).collect();
        let are_distinct =
            |[a, b]: &[Label; 2]| a != b && std::mem::discriminant(a) == std::mem::discriminant(b);
        ensure!(
            (1..count).all(|at| classes[at - 1..].first_chunk().is_some_and(are_distinct)),
            InvalidOption,
            "classes must be all numbers, all strings or all booleans, each once"
        );
        // The second of two classes is positive, so if sorting swapped them, negate the score.
        let (rows, sign) = if outputs == 1 {
            (vec![0], if order.first() == Some(&1) { -1.0 } else { 1.0 })
        } else {
            (order, 1.0)
        };
        let mut all = memory::zeroed(outputs.saturating_mul(features))?;
        for (output, &row) in rows.iter().enumerate() {
            weights.row(row).for_each(|j, weight| all[output * features + j] = sign * weight + 0.0);
        }
        let recipe =
            Recipe::Numeric { width: weights.is_dense().then_some(features), base: None }.into();
        let bias = rows.iter().map(|&row| sign * bias[row] + 0.0).collect();
        let model = Model {
            summary: Default::default(),
            task,
            loss,
            loss_option: None,
            classes,
            features,
            weights: all.into(),
            bias,
            threshold: None,
            caution: Default::default(),
            recipe,
            training: None,
        };
        model.check().map(|()| model)
    }
}
