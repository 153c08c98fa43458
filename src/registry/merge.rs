//! Merging the values that several registries have at the same paths.

use super::{Place, Registry, Value, assign};
use crate::data::{Label, Terms};
use crate::error::{Result, quoted};
use crate::tensor::{Builder, Dtype, Form, Layout, Tensor};
use crate::{ensure, error, memory};

pub struct Step {
    pub patterns: Vec<String>,
    pub merger: Merger,
}

#[derive(serde::Serialize)]
pub struct Merged {
    pub path: String,
    /// The indices of the sources that had the path, in order.
    pub sources: Vec<usize>,
}

/// Merges into `target`, step after step, or changes nothing. A step sees the results of earlier
/// ones where the target is a source.
pub fn merge(target: &Registry, sources: &[Registry], steps: &[Step]) -> Result<Vec<Merged>> {
    ensure!(
        !steps.is_empty() && steps.iter().all(|step| !step.patterns.is_empty()),
        InvalidOption,
        "a merge needs patterns, to say which values to merge"
    );
    let mut paths = Terms::default();
    let mut merged = Vec::new();
    let mut values = Vec::<Value>::new();
    for Step { patterns, merger } in steps {
        // For each path, the sources that have it in this step and their values.
        let mut found: Vec<Vec<(usize, Value)>> = Vec::new();
        for (source, registry) in sources.iter().enumerate() {
            for pattern in patterns {
                for place in registry.find(pattern, false)? {
                    let id = paths.add(&place.path)?;
                    while found.len() <= id {
                        memory::push(&mut found, Vec::new())?;
                    }
                    let value = match values.get(id).filter(|_| registry.id() == target.id()) {
                        Some(earlier) => Some(earlier.share()?),
                        None => place.value()?,
                    };
                    let is_new = found[id].last().is_none_or(|&(last, _)| last != source);
                    if let Some(value) = value.filter(|_| is_new) {
                        memory::push(&mut found[id], (source, value))?;
                    }
                }
            }
        }
        for (id, parts) in found.iter().enumerate().filter(|(_, parts)| !parts.is_empty()) {
            let path = paths.get(id);
            let value = combine(path, parts, merger)?;
            let sources = parts.iter().map(|&(source, _)| source).collect();
            if id < values.len() {
                values[id] = value;
                merged[id] = Merged { path: path.into(), sources };
            } else {
                memory::push(&mut values, value)?;
                memory::push(&mut merged, Merged { path: path.into(), sources })?;
            }
        }
    }
    let mut added = Vec::new();
    let outcome = places_in(target, sources, &merged, &mut added)
        .and_then(|places| assign(&places, values, false));
    if outcome.is_err() {
        Place::remove_all(&added)?;
    }
    outcome.map(|()| merged)
}

/// The target's place for each path. Missing parent registries are created, with the tags of the
/// first source that has the path, and listed in `added`.
fn places_in(
    target: &Registry,
    sources: &[Registry],
    merged: &[Merged],
    added: &mut Vec<Place>,
) -> Result<Vec<Place>> {
    let mut places = memory::with_capacity(merged.len())?;
    for Merged { path, sources: having } in merged {
        let mut owner = target.clone();
        let mut source = sources[having[0]].clone();
        let mut rest = &path[..];
        while let Some((key, deeper)) = rest.split_once('.') {
            if let Some(Value::Registry(child)) = source.place(key)?.value()? {
                source = child;
            }
            let place = owner.place(key)?;
            owner = match place.value()? {
                Some(Value::Registry(child)) => child,
                Some(_) => {
                    let path = quoted(path);
                    let key = quoted(key);
                    return Err(error!(TypeMismatch, "{path}: the target's {key} is no registry"));
                }
                None => {
                    let child = source.emptied();
                    memory::reserve(added, 1)?;
                    owner.set(key, Value::Registry(child.clone()))?;
                    added.push(place);
                    child
                }
            };
            rest = deeper;
        }
        let place = Place { owner, path: path.clone() };
        ensure!(
            !matches!(place.value()?, Some(Value::Registry(_))),
            TypeMismatch,
            "{} is a registry in the target, and a merge does not replace one",
            quoted(path)
        );
        places.push(place);
    }
    Ok(places)
}

fn combine(path: &str, parts: &[(usize, Value)], merger: &Merger) -> Result<Value> {
    ensure!(
        parts.iter().any(|&(source, _)| merger.weights[source] > 0.0),
        InvalidOption,
        "every source that has {} has the weight 0",
        quoted(path)
    );
    let mut numbers = Vec::new();
    let mut tensors = Vec::new();
    for (source, value) in parts {
        match value {
            Value::Scalar(Label::Number(number)) if tensors.is_empty() => {
                numbers.push((*source, *number));
            }
            Value::Tensor(tensor) if numbers.is_empty() => tensors.push((*source, tensor)),
            _ => {
                return Err(error!(
                    TypeMismatch,
                    "{} is a {} in source {source}: merged values are all numbers or all tensors",
                    quoted(path),
                    value.type_name()
                ));
            }
        }
    }
    if tensors.is_empty() {
        return Ok(merger.combine(&numbers).into());
    }
    combine_tensors(path, &tensors, merger).map(Value::Tensor)
}

/// The result is sparse if every part is. It is float64 unless the parts share a dtype that can
/// hold it.
fn combine_tensors(path: &str, parts: &[(usize, &Tensor)], merger: &Merger) -> Result<Tensor> {
    let shape = parts[0].1.shape();
    let mut form = parts[0].1.form();
    for (source, tensor) in parts {
        ensure!(
            tensor.shape() == shape,
            ShapeMismatch,
            "{} has shape {} in source {source}, and {shape} in an earlier one",
            quoted(path),
            tensor.shape()
        );
        if tensor.dtype() != form.dtype || (form.dtype.is_integer() && !merger.takes_max) {
            form.dtype = Dtype::Float64;
        }
        if tensor.is_dense() {
            form.layout = Layout::Dense;
        }
    }
    let wide = Form { dtype: Dtype::Float64, ..form };
    let mut entries = Builder::new(shape.clone(), wide, 0)?;
    for (_, tensor) in parts.iter().filter(|_| form.layout != Layout::Dense) {
        tensor.for_each(&mut |at, _| entries.push(at, 1.0))?;
    }
    let mut result = entries.finish()?;
    let mut numbers = Vec::new();
    result.update(&mut |at, _| {
        numbers.clear();
        for (source, tensor) in parts {
            numbers.push((*source, tensor.get(at)?));
        }
        Ok(merger.combine(&numbers))
    })?;
    result.convert(form)
}

pub struct Merger {
    pub takes_max: bool,
    /// One for each source, from 0 to 1e30.
    pub weights: Vec<f64>,
}

impl Merger {
    /// With no method, the mean: weighted if there are weights.
    pub fn new(method: Option<&str>, weights: Option<Vec<f64>>, sources: usize) -> Result<Self> {
        ensure!(sources > 0, InvalidData, "there is nothing to merge: the list is empty");
        let takes_max = match (method, &weights) {
            (None | Some("average"), _) | (Some("weighted"), Some(_)) => false,
            (Some("max"), None) => true,
            (Some("max"), _) => return Err(error!(InvalidOption, "method 'max' takes no weights")),
            (Some("weighted"), _) => {
                return Err(error!(InvalidOption, "method 'weighted' needs weights"));
            }
            (Some(other), _) => {
                let other = quoted(other);
                let known = "'average', 'weighted' or 'max'";
                return Err(error!(InvalidOption, "method must be {known}, not {other}"));
            }
        };
        let weights = weights.map_or_else(|| memory::filled(1.0, sources), Ok)?;
        ensure!(
            weights.len() == sources,
            InvalidOption,
            "weights must have a number for each of the {sources} to merge, and has {}",
            weights.len()
        );
        ensure!(
            weights.iter().all(|weight| (0.0..=1e30).contains(weight))
                && weights.iter().any(|&weight| weight > 0.0),
            InvalidOption,
            "weights must be numbers from 0 to 1e30, and not all 0"
        );
        Ok(Self { takes_max, weights })
    }

    /// The weighted mean Σwx / Σw or the maximum, over (source, x) pairs. A NaN gives NaN.
    pub fn combine(&self, numbers: &[(usize, f64)]) -> f64 {
        let mut sum = 0.0;
        let mut total = 0.0;
        let mut most = f64::NEG_INFINITY;
        for &(source, number) in numbers.iter().filter(|&&(source, _)| self.weights[source] > 0.0) {
            sum += self.weights[source] * number;
            total += self.weights[source];
            if number > most || number.is_nan() {
                most = number;
            }
        }
        if self.takes_max { most } else { sum / total }
    }
}
