//! What one column of numbers adds to the score, for plotting.

use serde::Serialize;

use super::Model;
use crate::data::{ColumnKey, Label, loose_name};
use crate::error::{Result, quoted};
use crate::features::Encode;
use crate::features::{Encoding, Input};
use crate::objective::{Task, place_of};
use crate::{ensure, error};

/// Points with straight lines between them.
#[derive(Serialize)]
pub struct Curve {
    x: Vec<f64>,
    y: Vec<f64>,
}

impl Model {
    /// At its knots or, if it is straight, on either side of its mean.
    pub fn curve(&self, column: &ColumnKey, label: Option<&Label>) -> Result<Curve> {
        let inputs = self.recipe.columns().map_or(&[][..], |recipe| &recipe.inputs);
        let is_wanted = |input: &Input| match column {
            ColumnKey::Name(name) => loose_name(&input.title()) == loose_name(name),
            ColumnKey::Position(at) => input.place.position as usize == *at,
        };
        let at = inputs.iter().position(is_wanted).unwrap_or(inputs.len());
        let Some(Encoding::Number(number)) = inputs.get(at).map(|input| &input.encoding) else {
            let column = match column {
                ColumnKey::Name(name) => quoted(name),
                ColumnKey::Position(at) => at.to_string(),
            };
            return Err(error!(
                InvalidOption,
                "the model's recipe has no column of numbers {column}"
            ));
        };
        let first: usize = inputs[..at].iter().map(|input| input.encoding.features()).sum();
        let (output, sign) = self.output_for(label)?;
        let spread =
            self.training.as_ref().map_or(1.0, |training| training.profile.spread(first)) as f32;
        let ends = [number.fill - spread, number.fill + spread];
        let points = match &number.spline.knots[..] {
            [_, inner @ .., _] if !inner.is_empty() => inner,
            _ if number.knots.is_empty() => &ends,
            _ => &number.knots,
        };
        let effect = |&x: &f32| {
            let (weights, mut sum) = (self.weights_of(output), 0.0);
            number.encode_number(number.spline.place(x), |j, value| {
                sum += f64::from(weights[first + j]) * f64::from(value)
            });
            sign * sum
        };
        let x = points.iter().map(|&x| f64::from(x) + number.offset).collect();
        Ok(Curve { x, y: points.iter().map(effect).collect() })
    }

    /// The output that speaks for a class, and -1 if it does so by being low.
    pub(super) fn output_for(&self, label: Option<&Label>) -> Result<(usize, f64)> {
        let Some(label) = label else {
            ensure!(
                self.outputs() == 1,
                InvalidOption,
                "each class has a curve of its own: pass label"
            );
            return Ok((0, 1.0));
        };
        let class = place_of(&self.classes, label)
            .ok_or_else(|| error!(InvalidOption, "{label} is not one of the model's classes"))?;
        let is_binary = self.task == Task::Classes && self.outputs() == 1;
        Ok(if is_binary { (0, 2.0 * class as f64 - 1.0) } else { (class, 1.0) })
    }
}
