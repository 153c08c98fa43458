//! A mutable model. Its weights and biases live in tensors, and its registry and everything else
//! that it hands out are views of them.

use std::cell::Cell;
use std::sync::Arc;

use super::profile::Scale;
use super::{Histogram, Model, name_of};
use crate::data::{Dataset, Label};
use crate::error::Result;
use crate::memory;
use crate::registry::{Registry, Value};
use crate::tensor::{Dense, Shape, Tensor, Values};

/// New weights and scales for a few of a model's features.
pub struct Patch {
    pub scales: Vec<(u32, Scale)>,
    /// For each feature in `scales`, its weight in each output.
    pub weights: Vec<f32>,
    /// The histogram of the patched model.
    pub histogram: Arc<Histogram>,
}

pub struct Parameters {
    /// The model without its weights.
    outline: Model,
    weights: Dense,
    bias: Dense,
    /// Made when first asked for.
    registry: Option<Registry>,
    /// Whether views have been handed out, so that the user may write to the weights at any time.
    is_exposed: Cell<bool>,
    /// Cached from one small batch to the next.
    pub histogram: Option<Arc<Histogram>>,
}

fn storage(values: Arc<Vec<f32>>, shape: &[usize]) -> Result<Dense> {
    Dense::new(Values::Float32(values.into()), Shape::new(shape)?, false)
}

/// The registry at `key`, made if there is none.
fn branch(parent: &Registry, key: &str, tag: &str) -> Result<Registry> {
    if let Some(Value::Registry(child)) = parent.place(key)?.value()? {
        return Ok(child);
    }
    let child = Registry::default();
    child.add_tag(tag)?;
    parent.bind(key, Value::Registry(child.clone()))?;
    Ok(child)
}

impl Parameters {
    pub fn new(mut model: Model) -> Result<Self> {
        Ok(Self {
            weights: storage(
                std::mem::take(&mut model.weights),
                &[model.outputs(), model.features],
            )?,
            bias: storage(model.bias.clone().into(), &[model.outputs()])?,
            outline: model,
            registry: None,
            is_exposed: Cell::new(false),
            histogram: None,
        })
    }

    /// The model's metadata. Its weights are empty and its biases may be stale.
    pub fn outline(&self) -> &Model {
        &self.outline
    }

    /// The current model, sharing the weights and unchecked. Drop it before anything can write to
    /// them.
    pub fn glance(&self) -> Model {
        let bias = self.bias.alias_f32().iter().map(|bias| bias + 0.0).collect();
        Model { weights: self.weights.alias_f32(), bias, ..self.outline.clone() }
    }

    /// A snapshot of the current model, unaffected by later writes.
    pub fn frozen(&self) -> Result<Model> {
        let model = self.glance();
        if !self.is_exposed.get() {
            return Ok(model);
        }
        let weights = self.weights.packed(self.weights.dtype(), false)?.alias_f32();
        self.outline.with_weights(weights, model.bias)
    }

    /// Whether [`Self::frozen`] would take longer to copy the weights than `rows` take to score.
    pub fn outweighs(&self, rows: &Dataset) -> bool {
        self.is_exposed.get() && rows.features().bytes() < self.outline.features / 16
    }

    /// Of shape `[outputs, features]`.
    pub fn weights(&self) -> Tensor {
        self.is_exposed.set(true);
        Tensor::Dense(self.weights.clone())
    }

    pub fn bias(&self) -> Tensor {
        self.is_exposed.set(true);
        Tensor::Dense(self.bias.clone())
    }

    pub fn registry(&mut self) -> Result<Registry> {
        if let Some(registry) = &self.registry {
            return Ok(registry.clone());
        }
        let registry = Registry::default();
        registry.add_tag("model")?;
        self.fill(&registry)?;
        Ok(self.registry.insert(registry).clone())
    }

    /// Replaces the model, and returns whether its shape changed. Existing views of the weights go
    /// stale only if it did, and views of the biases only if the number of outputs did.
    pub fn update(&mut self, model: Model) -> Result<bool> {
        let Self { outline, weights, bias, .. } = Self::new(model)?;
        let has_more_outputs = outline.outputs() != self.outline.outputs();
        let is_resized = has_more_outputs || outline.features != self.outline.features;
        if is_resized || !self.is_exposed.get() {
            self.weights = weights;
        } else {
            self.weights.copy_from(&weights.values())?;
        }
        if has_more_outputs {
            self.bias = bias;
        } else {
            self.bias.copy_from(&bias.values())?;
        }
        self.outline = outline;
        self.histogram = None;
        self.registry.as_ref().map(|registry| self.fill(registry)).transpose()?;
        Ok(is_resized)
    }

    /// Takes the metadata and biases of `outline`, and overwrites only the weights listed in
    /// `patch`.
    pub fn patch(&mut self, mut outline: Model, patch: Patch) -> Result<()> {
        let training = outline.training.as_mut().expect("training leaves its record");
        let scales = &mut Arc::make_mut(training).profile.scales;
        // Do everything fallible before the first change. Only the old record may share the scales.
        let is_shared =
            self.outline.training.as_ref().is_some_and(|old| Arc::strong_count(old) > 1);
        if is_shared || Arc::strong_count(scales) > 2 {
            memory::unshared(scales)?;
        }
        let mut values = self.weights.values_mut();
        let weights: &mut [f32] = bytemuck::cast_slice_mut(values.bytes_mut()?);
        self.bias.values_mut().bytes_mut()?.copy_from_slice(bytemuck::cast_slice(&outline.bias));
        self.outline.training = None;
        let scales = memory::unshared(scales)?;
        let outputs = outline.bias.len();
        for (at, &(feature, scale)) in patch.scales.iter().enumerate() {
            scales[feature as usize] = scale;
            for output in 0..outputs {
                weights[output * outline.features + feature as usize] =
                    patch.weights[at * outputs + output];
            }
        }
        drop(values);
        self.outline = outline;
        self.histogram = Some(patch.histogram);
        self.registry.as_ref().map_or(Ok(()), |registry| self.fill(registry))
    }

    /// These names and tags are documented in `docs/registry.md`.
    fn fill(&self, root: &Registry) -> Result<()> {
        let outputs = branch(root, "outputs", "outputs")?;
        for output in 0..self.outline.outputs() {
            let entry = branch(&outputs, &output.to_string(), "output")?;
            entry.bind("weights", Value::Tensor(self.weights().select(0, output)?))?;
            if let Tensor::Dense(element) = self.bias().narrow(0, output, 1)? {
                entry.bind("bias", Value::Element(element))?;
            }
        }
        let info = self.outline.info();
        let settings = branch(root, "settings", "settings")?;
        settings.bind("loss", Value::Scalar(Label::Text(name_of(&info.loss))))?;
        settings.bind("combiner", Value::Scalar(Label::Text(name_of(&info.combiner))))?;
        let numbers = [
            ("learningRate", info.learning_rate),
            ("l2", info.l2),
            ("l1", info.l1),
            ("threads", info.threads as f64),
            ("updateFrequency", info.update_frequency),
            ("seed", info.seed),
        ];
        for &(key, number) in &numbers {
            settings.bind(key, number.into())?;
        }
        let flags = [
            ("conditioning", info.conditioning),
            ("asynchronous", info.asynchronous),
            ("shuffle", info.shuffle),
        ];
        for &(key, flag) in &flags {
            settings.bind(key, Value::Scalar(Label::Boolean(flag)))?;
        }
        let metrics = branch(root, "metrics", "metrics")?;
        let history = self.outline.training.as_ref().map_or(&[][..], |training| &training.history);
        let best = info.best_pass.filter(|_| info.stopped_by.is_some());
        let kept = history.get(best.map_or(history.len(), |pass| pass as usize).wrapping_sub(1));
        let figures = [
            ("rows", Some(info.rows)),
            ("passes", Some(info.passes as f64)),
            ("loss", kept.map(|pass| pass.loss)),
            ("validationLoss", kept.and_then(|pass| pass.validation_loss)),
        ];
        for &(key, figure) in &figures {
            figure.map(|figure| metrics.bind(key, figure.into())).transpose()?;
        }
        metrics.bind("converged", Value::Scalar(Label::Boolean(info.converged)))
    }
}
