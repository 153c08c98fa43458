//! Copies that pick or join parts of tensors.

use super::{Builder, Compressed, Dense, MAX_AXES, Shape, Tensor};
use crate::error::Result;
use crate::{ensure, error, memory};

impl Tensor {
    /// The given positions of an axis, in the given order. They may repeat.
    pub fn take(&self, axis: usize, positions: &[usize]) -> Result<Self> {
        let shape = self.shape();
        let length = shape.length(axis)?;
        if let Some(position) = positions.iter().find(|&&position| position >= length) {
            return Err(error!(OutOfRange, "{position} is outside axis {axis} of shape {shape}"));
        }
        match self {
            Self::Compressed(t) if axis == t.axis() => {
                return t.take_slices(positions).map(Self::Compressed);
            }
            // These paths cost time and memory in proportion to the axis's length.
            Self::Compressed(t) if shape.len() == 2 && length / 8 <= t.count()? => {
                return Ok(Self::Compressed(match positions.is_sorted_by(|a, b| a < b) {
                    true => t.take_indices(positions)?,
                    false => t.flipped()?.take_slices(positions)?.flipped()?,
                }));
            }
            Self::Dense(t) if axis == 0 && t.is_row_major() => {
                return t.take_rows(positions).map(Self::Dense);
            }
            _ => {}
        }
        let mut builder = Builder::new(shape.with_length(axis, positions.len())?, self.form(), 0)?;
        let moved = &mut [0; MAX_AXES][..shape.len()];
        let mut put = |at: &[usize], target: usize, value: f64| {
            moved.copy_from_slice(at);
            moved[axis] = target;
            builder.push(moved, value)
        };
        if self.can_seek(axis) {
            for (target, &source) in positions.iter().enumerate() {
                let slice = source..source + 1;
                self.for_each_within(axis, slice, &mut |at, value| put(at, target, value))?;
            }
        } else {
            let pairs = positions.iter().enumerate();
            let mut routes =
                memory::collected(pairs.map(|(to, &of)| (of as u64) << 32 | to as u64))?;
            routes.sort_unstable();
            self.for_each(&mut |at, value| {
                let source = at[axis] as u64;
                let first = routes.partition_point(|route| route >> 32 < source);
                let mut own = routes[first..].iter().take_while(|&route| route >> 32 == source);
                own.try_for_each(|&route| put(at, route as u32 as usize, value))
            })?;
        }
        builder.finish()
    }

    /// Joins tensors along an existing axis or a new one. The result has the first part's form.
    pub fn join(parts: &[Self], axis: usize, new_axis: bool) -> Result<Self> {
        let first =
            parts.first().ok_or_else(|| error!(InvalidData, "there are no tensors to join"))?;
        let rank = first.shape().len() + usize::from(new_axis);
        ensure!(axis < rank, OutOfRange, "a result of rank {rank} has no axis {axis}");
        let across = |part: &Self| match new_axis {
            true => Ok(part.shape().clone()),
            false => part.shape().without(axis),
        };
        let along = |part: &Self| if new_axis { 1 } else { part.shape()[axis] };
        let mut total = 0u64;
        for part in parts {
            ensure!(
                across(part) == across(first),
                ShapeMismatch,
                "shapes {} and {} cannot be joined along axis {axis}",
                first.shape(),
                part.shape()
            );
            ensure!(
                part.dtype() == first.dtype(),
                TypeMismatch,
                "{} and {} tensors cannot be joined: cast one first",
                first.dtype().name(),
                part.dtype().name()
            );
            total += along(part) as u64;
        }
        let mut lengths = across(first)?.to_vec();
        lengths.insert(axis, super::whole(total as f64, "the joined length")?);
        let shape = Shape::new(&lengths)?;
        if let Some(joined) = Self::join_directly(parts, axis, &shape) {
            return joined;
        }
        let mut builder = Builder::new(shape, first.form(), 0)?;
        let moved = &mut [0; MAX_AXES][..rank];
        let mut start = 0;
        for part in parts {
            part.for_each(&mut |at, value| {
                moved[..axis].copy_from_slice(&at[..axis]);
                moved[axis + 1..].copy_from_slice(&at[axis + usize::from(!new_axis)..]);
                moved[axis] = start + if new_axis { 0 } else { at[axis] };
                builder.push(moved, value)
            })?;
            start += along(part);
        }
        builder.finish()
    }

    fn join_directly(parts: &[Self], axis: usize, shape: &Shape) -> Option<Result<Self>> {
        if let Self::Compressed(first) = &parts[0] {
            let rank = first.shape.len();
            (rank == shape.len() && (rank == 2 || axis == first.axis())).then_some(())?;
            let alike = parts.iter().map(|part| match part {
                Self::Compressed(part) if part.reversed == first.reversed => Some(part),
                _ => None,
            });
            let alike = alike.collect::<Option<Vec<_>>>()?;
            return Some(Compressed::joined(&alike, axis, shape.clone()).map(Self::Compressed));
        }
        let alike = parts.iter().map(|part| match part {
            Self::Dense(part) if part.is_row_major() => Some(part),
            _ => None,
        });
        Some(
            Dense::joined(&alike.collect::<Option<Vec<_>>>()?, axis, shape.clone())
                .map(Self::Dense),
        )
    }

    /// For a compressed matrix, a copy of the diagonals from `least` to `most`.
    fn band(&self, least: i64, most: i64) -> Option<Result<Self>> {
        let Self::Compressed(t) = self else { return None };
        let (least, most) = if t.reversed { (-most, -least) } else { (least, most) };
        let kept = |slice| slice + least..slice + most + 1;
        (t.shape.len() == 2)
            .then(|| t.cropped(t.shape.clone(), 0..t.slices(), 0, &kept).map(Self::Compressed))
    }

    /// The elements of the first two axes where `column - row == offset`, as one axis.
    pub fn diagonal(&self, offset: i64) -> Result<Self> {
        let (rows, columns) = self.leading_matrix("a diagonal")?;
        let length = (rows + offset.min(0)).min(columns - offset.max(0));
        ensure!(
            length > 0 || offset == 0,
            OutOfRange,
            "shape {} has no diagonal at offset {offset}",
            self.shape()
        );
        let shape = self.shape().without(0)?;
        let band = self.band(offset, offset).transpose()?;
        band.as_ref().unwrap_or(self).remap(shape.with_length(0, length as usize)?, &|at, moved| {
            moved.copy_from_slice(&at[1..]);
            moved[0] = at[0].min(at[1]);
            at[1] as i64 - at[0] as i64 == offset
        })
    }

    /// Keeps the diagonal at `offset` and what is above it, or below it.
    pub fn triangle(&self, offset: i64, upper: bool) -> Result<Self> {
        let (rows, columns) = self.leading_matrix("a triangle")?;
        let (least, most) = if upper { (offset, columns) } else { (-rows, offset) };
        if let Some(band) = self.band(least, most) {
            return band;
        }
        self.remap(self.shape().clone(), &|at, moved| {
            moved.copy_from_slice(at);
            let diagonal = at[1] as i64 - at[0] as i64;
            if upper { diagonal >= offset } else { diagonal <= offset }
        })
    }

    fn leading_matrix(&self, what: &str) -> Result<(i64, i64)> {
        let shape = self.shape();
        ensure!(shape.len() >= 2, ShapeMismatch, "{what} needs two axes, not shape {shape}");
        Ok((shape[0] as i64, shape[1] as i64))
    }
}
