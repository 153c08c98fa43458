//! Registries and merges for JavaScript.

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::host::to_js;
use super::labels::label_from_js;
use super::model::Model;
use super::tensor::Tensor;
use crate::data::Label;
use crate::error::{Result, quoted};
use crate::model::{self, merge_models};
use crate::registry::{self, Merger, Place, Step, Value, assign};
use crate::{ensure, memory};

#[wasm_bindgen]
pub struct Registry(registry::Registry);

impl From<registry::Registry> for Registry {
    fn from(registry: registry::Registry) -> Self {
        Self(registry)
    }
}

/// TypeScript has checked that the items are strings.
fn strings(list: &Array) -> Vec<String> {
    list.iter().filter_map(|item| item.as_string()).collect()
}

#[wasm_bindgen]
impl Registry {
    #[wasm_bindgen(constructor)]
    pub fn new(tags: &Array) -> Result<Registry> {
        let registry = registry::Registry::default();
        strings(tags).iter().try_for_each(|tag| registry.add_tag(tag))?;
        Ok(Self(registry))
    }

    pub fn id(&self) -> usize {
        self.0.id()
    }

    pub fn count(&self) -> usize {
        self.0.count()
    }

    pub fn tags(&self) -> Array {
        self.0.tags().iter().map(JsValue::from).collect()
    }

    pub fn parent(&self) -> Option<Registry> {
        self.0.parent().map(Self)
    }

    pub fn copy(&self) -> Result<Registry> {
        self.0.deep_copy().map(Self)
    }

    pub fn equals(&self, other: &Registry) -> Result<bool> {
        self.0.equals(&other.0)
    }

    /// The matches of a pattern, or of a key, which must be a plain name.
    pub fn find(&self, pattern: &str, is_key: bool, add: bool) -> Result<Matches> {
        if is_key {
            self.0.place(pattern)?;
        }
        Ok(Matches { places: self.0.find(pattern, add)?, values: Vec::new() })
    }
}

/// Places to read, remove or set. To set them, push a value for each or one for all, and commit.
#[wasm_bindgen]
pub struct Matches {
    places: Vec<Place>,
    values: Vec<Value>,
}

#[wasm_bindgen]
impl Matches {
    pub fn paths(&self) -> Array {
        self.places.iter().map(|place| JsValue::from(&place.path)).collect()
    }

    pub fn value(&self, at: usize) -> Result<JsValue> {
        Ok(match self.places[at].value()? {
            Some(Value::Scalar(scalar)) => (&scalar).into(),
            Some(Value::Tensor(tensor)) => Tensor::from(tensor).into(),
            Some(Value::Registry(registry)) => Registry(registry).into(),
            _ => JsValue::UNDEFINED,
        })
    }

    pub fn remove(&self) -> Result<()> {
        Place::remove_all(&self.places)
    }

    #[wasm_bindgen(js_name = pushScalar)]
    pub fn push_scalar(&mut self, value: &JsValue) -> Result<()> {
        let scalar = value.as_f64().map_or_else(|| label_from_js(value), |x| Ok(Label::Number(x)));
        memory::push(&mut self.values, Value::Scalar(scalar?))
    }

    #[wasm_bindgen(js_name = pushTensor)]
    pub fn push_tensor(&mut self, tensor: &Tensor) -> Result<()> {
        memory::push(&mut self.values, Value::Tensor(tensor.snapshot()?))
    }

    #[wasm_bindgen(js_name = pushRegistry)]
    pub fn push_registry(&mut self, registry: &Registry) -> Result<()> {
        memory::push(&mut self.values, Value::Registry(registry.0.clone()))
    }

    /// Sets the matches to the pushed values. `tie` is a type to tie the keys to.
    pub fn commit(&mut self, tie: Option<String>) -> Result<()> {
        let mut values = std::mem::take(&mut self.values);
        if let Some((tie, given)) = tie.as_ref().zip(values.first().map(Value::type_name)) {
            ensure!(
                tie == given,
                TypeMismatch,
                "type is {}, but the value is a {given}",
                quoted(tie)
            );
        }
        while values.len() < self.places.len() {
            let again = match &values[0] {
                tensor @ Value::Tensor(_) => tensor.deep_copy()?,
                other => other.share()?,
            };
            memory::push(&mut values, again)?;
        }
        assign(&self.places, values, tie.is_some())
    }
}

/// Models or registries to merge, and then how. wasm-bindgen cannot pass a list of borrowed objects.
#[wasm_bindgen]
#[derive(Default)]
pub struct Merge {
    models: Vec<model::Model>,
    sources: Vec<registry::Registry>,
    steps: Vec<Step>,
}

#[wasm_bindgen]
impl Merge {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn model(&mut self, model: &Model) -> Result<()> {
        memory::push(&mut self.models, model.frozen()?)
    }

    pub fn source(&mut self, source: &Registry) -> Result<()> {
        memory::push(&mut self.sources, source.0.clone())
    }

    pub fn step(
        &mut self,
        method: Option<String>,
        weights: Option<Vec<f64>>,
        patterns: &Array,
    ) -> Result<()> {
        let merger =
            Merger::new(method.as_deref(), weights, self.models.len() + self.sources.len())?;
        memory::push(&mut self.steps, Step { patterns: strings(patterns), merger })
    }

    /// The merged model. `step` must have been called once.
    #[wasm_bindgen(js_name = toModel)]
    pub fn to_model(&self) -> Result<Model> {
        Model::new(merge_models(&self.models, &self.steps[0].merger)?)
    }

    /// Returns the path of each value set, and the sources that had it.
    #[wasm_bindgen(js_name = applyTo)]
    pub fn apply_to(&self, target: &Registry) -> Result<JsValue> {
        to_js(&registry::merge(&target.0, &self.sources, &self.steps)?)
    }
}
