//! Setting many keys at once: everything that can fail comes before the first change.

use std::sync::Arc;

use super::tree::{MAX_LEVELS, NamedValue};
use super::{Place, Registry, Value};
use crate::data::Label;
use crate::error::{Result, quoted};
use crate::tensor::{Dense, Dtype, Tensor, Values};
use crate::{ensure, error, memory};

enum Assignment {
    Nothing,
    Put(NamedValue),
    /// A write in place, into shared float32 storage.
    Write(Dense, Values),
}

/// Gives each place its value, or changes nothing. `tie` ties the keys to their values' types.
pub fn assign(places: &[Place], values: Vec<Value>, tie: bool) -> Result<()> {
    let mut changes = memory::with_capacity(places.len())?;
    for (place, value) in places.iter().zip(values) {
        ensure!(
            places.len() == 1 || !matches!(value, Value::Registry(_)),
            InvalidData,
            "a registry has one parent, so it cannot be set at {} matches",
            places.len()
        );
        changes.push(prepare(place, value, tie)?);
    }
    for (place, change) in places.iter().zip(changes) {
        match change {
            Assignment::Nothing => {}
            Assignment::Put(entry) => place.replace(Some(entry)),
            Assignment::Write(storage, values) => storage.copy_from(&values)?,
        }
    }
    Ok(())
}

fn prepare(place: &Place, value: Value, tie: bool) -> Result<Assignment> {
    let name = || quoted(&place.path);
    let node = place.owner.0.borrow();
    let old = node.table.get(place.key());
    if let Some(old) = old.filter(|old| old.is_tied) {
        let tied = old.value.type_name();
        let given = value.type_name();
        ensure!(
            tied == given,
            TypeMismatch,
            "{} holds a {tied}, and cannot take a {given}",
            name()
        );
    }
    let is_tied = tie || old.is_some_and(|old| old.is_tied);
    match (old.map(|old| &old.value), &value) {
        (Some(Value::Registry(old)), Value::Registry(new)) if old.id() == new.id() => {
            drop(node);
            place
                .owner
                .0
                .borrow_mut()
                .table
                .replace(place.key(), Some(NamedValue { value, is_tied }));
            return Ok(Assignment::Nothing);
        }
        _ if !node.is_sealed => {}
        (Some(Value::Element(storage)), Value::Scalar(Label::Number(number))) => {
            return write(place, storage, Values::Float32(Arc::new(vec![*number as f32]).into()));
        }
        (Some(Value::Tensor(old @ Tensor::Dense(storage))), Value::Tensor(new)) => {
            let shape = old.shape();
            let given = new.shape();
            ensure!(shape == given, ShapeMismatch, "{} has shape {shape}, not {given}", name());
            return write(place, storage, new.elements(Dtype::Float32, false)?);
        }
        _ => {
            let message = "cannot be set: of a model, only the weights and biases can";
            return Err(error!(Unsupported, "{} {message}", name()));
        }
    }
    drop(node);
    if let Value::Registry(child) = &value {
        check_adoption(place, child)?;
    }
    place.owner.0.borrow_mut().table.make_room(place.key())?;
    Ok(Assignment::Put(NamedValue { value, is_tied }))
}

fn write(place: &Place, storage: &Dense, values: Values) -> Result<Assignment> {
    ensure!(
        (0..values.count()).all(|at| values.get(at).is_finite()),
        InvalidData,
        "{} cannot hold NaN, an infinity or a number too large for float32",
        quoted(&place.path)
    );
    // Storage that a snapshot shares is copied on the first write, which can fail.
    storage.values_mut().bytes_mut()?;
    Ok(Assignment::Write(storage.clone(), values))
}

fn check_adoption(place: &Place, child: &Registry) -> Result<()> {
    let name = || quoted(&place.path);
    let mut levels = child.height();
    for above in std::iter::successors(Some(place.owner.clone()), Registry::parent) {
        ensure!(above.id() != child.id(), InvalidData, "setting {} would make a cycle", name());
        levels += 1;
    }
    ensure!(
        child.parent().is_none(),
        InvalidData,
        "the registry for {} has a parent already: remove it from there, or set its clone",
        name()
    );
    ensure!(
        levels <= MAX_LEVELS,
        LimitExceeded,
        "setting {} would nest registries over the limit of {MAX_LEVELS} levels",
        name()
    );
    Ok(())
}
