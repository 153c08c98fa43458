//! Messages between the processes of a cluster: a sequence of length-prefixed arrays.
//!
//! Both ends run the same wasm and messages are never saved, so the format has no versions.

use std::sync::Arc;

use bytemuck::Pod;

use crate::data::{Dataset, Features, IdLists, IndexBase, Label, Labels};
use crate::error::{Error, Result};
use crate::features::Recipe;
use crate::tensor::{Matrix, Structure};
use crate::train::Plan;
use crate::work::Work;
use crate::{error, memory, simd};

pub fn damaged() -> Error {
    error!(InvalidData, "a message between the cluster's processes is damaged")
}

#[derive(Default)]
pub struct MessageWriter(pub Vec<u8>);

impl MessageWriter {
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        memory::extend(&mut self.0, &(bytes.len() as u32).to_le_bytes())?;
        memory::extend(&mut self.0, bytes)
    }

    pub fn array<T: Pod>(&mut self, items: &[T]) -> Result<()> {
        self.bytes(bytemuck::cast_slice(items))
    }

    pub fn labels(&mut self, labels: &[Label]) -> Result<()> {
        let kinds = labels.iter().map(|label| match label {
            Label::Boolean(_) => 0,
            Label::Number(_) => 1,
            Label::Text(_) => 2,
        });
        self.bytes(&kinds.collect::<Vec<_>>())?;
        labels.iter().try_for_each(|label| self.bytes(label.text().as_bytes()))
    }

    pub fn base(&mut self, base: Option<IndexBase>) -> Result<()> {
        match base {
            Some(base) => self.bytes(&[base.zero_based.into(), base.guessed.into()]),
            None => self.bytes(&[]),
        }
    }
}

pub struct MessageReader<'a>(pub &'a [u8]);

impl<'a> MessageReader<'a> {
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let (&length, rest) = self.0.split_first_chunk().ok_or_else(damaged)?;
        let (bytes, rest) =
            rest.split_at_checked(u32::from_le_bytes(length) as usize).ok_or_else(damaged)?;
        self.0 = rest;
        Ok(bytes)
    }

    /// Reads an array that is known to be as long as `to`.
    pub fn fill(&mut self, to: &mut [u8]) -> Result<()> {
        let bytes = Some(self.bytes()?).filter(|bytes| bytes.len() == to.len());
        to.copy_from_slice(bytes.ok_or_else(damaged)?);
        Ok(())
    }

    pub fn fixed<T: Pod>(&mut self) -> Result<T> {
        let mut value = T::zeroed();
        self.fill(bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    pub fn array<T: Pod>(&mut self) -> Result<Vec<T>> {
        let mut items = memory::zeroed(Self(self.0).bytes()?.len() / size_of::<T>())?;
        self.fill(bytemuck::cast_slice_mut(&mut items)).map(|()| items)
    }

    pub fn labels(&mut self) -> Result<Vec<Label>> {
        let mut labels = Vec::new();
        for kind in self.bytes()? {
            let text = str::from_utf8(self.bytes()?).map_err(|_| damaged())?;
            labels.push(match kind {
                0 => Label::Boolean(text == "true"),
                1 => Label::Number(text.parse().map_err(|_| damaged())?),
                _ => Label::Text(text.into()),
            });
        }
        Ok(labels)
    }

    pub fn base(&mut self) -> Result<Option<IndexBase>> {
        Ok(match *self.bytes()? {
            [zero, guessed] => Some(IndexBase { zero_based: zero > 0, guessed: guessed > 0 }),
            _ => None,
        })
    }
}

/// Serialises a chunk. Numeric rows keep their index base: only all chunks together show the true
/// one.
pub async fn pack(plan: &Plan, data: &Dataset, work: &Work) -> Result<Vec<u8>> {
    let recipe = plan.initial.as_ref().map(|model| &model.recipe).or(plan.recipe.as_ref());
    let (x, base) = match (recipe.map(|recipe| &**recipe), data.features()) {
        (None | Some(Recipe::Numeric { .. }), Features::Numeric { x, base }) => (x.clone(), *base),
        (recipe, rows) => (recipe.ok_or_else(damaged)?.apply(rows, work).await?, None),
    };
    // Check the labels here, while a bad one can still be traced to its line.
    let data = plan.labelled(data)?;
    plan.check_labels(&data)?;
    let (data, _) = plan.mute_strays(data, &mut None, false)?;
    let data = plan.per_exposure(data)?;

    let mut out = MessageWriter::default();
    let columns = x.columns() as u32;
    let (values, structure) = x.into_parts();
    let Structure { offsets, indices } = structure.ok_or_else(damaged)?;
    let (numbers, names, ids, ends): (&[_], &[_], &[_], &[_]) = match data.labels()? {
        Labels::Numbers(numbers) => (numbers, &[], &[], &[]),
        Labels::Named { names, ids } => (&[], names, ids, &[]),
        Labels::Sets { names, lists } => (&[], names, &lists.ids, &lists.ends),
    };
    out.base(base)?;
    out.labels(names)?;
    out.array(numbers)?;
    for array in [&[columns], ids, ends, &offsets, &indices] {
        out.array(array)?;
    }
    out.array(data.weights().unwrap_or_default())?;
    out.array(&values)?;
    Ok(out.0)
}

pub fn unpack(bytes: &[u8]) -> Result<Dataset> {
    let mut from = MessageReader(bytes);
    let base = from.base()?;
    let names = from.labels()?;
    let numbers = from.array::<f64>()?;
    let columns = from.fixed::<u32>()?;
    let ids = from.array::<u32>()?;
    let ends = from.array::<u32>()?;
    let offsets = from.array::<u32>()?;
    let indices = from.array::<u32>()?;
    let weights = from.array::<f32>()?;
    let values = from.array::<f32>()?;
    let is_row = |bounds: &[u32]| {
        indices.get(bounds[0] as usize..bounds[1] as usize).is_some_and(|row| {
            simd::rise_strictly(row) && row.last().is_none_or(|&last| last < columns)
        })
    };
    let is_whole = offsets.first() == Some(&0) && offsets.last() == Some(&(values.len() as u32));
    if !(is_whole && indices.len() == values.len() && offsets.windows(2).all(is_row)) {
        return Err(damaged());
    }
    let structure = Structure { offsets: offsets.into(), indices: indices.into() };
    // SAFETY: the invariant has just been checked.
    let x = unsafe { Matrix::from_checked(columns as usize, structure, values.into()) };
    let labels = match (ends.is_empty(), ids.is_empty()) {
        (false, _) => Labels::Sets { names, lists: IdLists { ends, ids } },
        (_, false) => Labels::Named { names, ids },
        _ => Labels::Numbers(numbers),
    };
    let weights = (!weights.is_empty()).then(|| Arc::new(weights));
    Dataset::new(Features::Numeric { x, base }, Some(labels.into()), weights)
}
