//! Parts and rearrangements of a tensor: views of a dense one, and copies of a sparse one.

use std::ops::Range;

use super::any::Visit;
use super::{Builder, Dense, Form, MAX_AXES, Shape, Tensor};
use crate::ensure;
use crate::error::Result;

/// Writes an entry's new coordinates, and returns whether to keep it.
type Relocate<'a> = &'a dyn Fn(&[usize], &mut [usize]) -> bool;

impl Dense {
    fn view(&self, shape: Shape, strides: Vec<usize>, offset: usize) -> Result<Tensor> {
        Self::checked_size(&shape)?;
        let mut view = self.clone();
        view.shape = shape;
        view.strides = strides;
        view.offset = offset;
        view.reversed = false;
        Ok(Tensor::Dense(view))
    }

    /// Repeats axes of length 1, and adds leading axes, without copying.
    pub fn expand(&self, shape: Shape) -> Result<Tensor> {
        let strides = self.broadcast_strides(&shape)?;
        self.view(shape, strides, self.offset)
    }

    pub(super) fn broadcast_strides(&self, shape: &Shape) -> Result<Vec<usize>> {
        let mut pairs = self.shape.iter().rev().zip(shape.iter().rev());
        ensure!(
            self.shape.len() <= shape.len() && pairs.all(|(&own, &new)| own == new || own == 1),
            ShapeMismatch,
            "shape {} does not expand to {shape}: only an axis of length 1 can",
            self.shape
        );
        let mut strides = vec![0; shape.len()];
        let added = shape.len() - self.shape.len();
        for (axis, &stride) in self.strides.iter().enumerate() {
            if self.shape[axis] == shape[added + axis] {
                strides[added + axis] = stride;
            }
        }
        Ok(strides)
    }

    /// Windows of `size` along an axis, `step` apart. The new last axis runs within a window.
    pub fn unfold(&self, axis: usize, size: usize, step: usize) -> Result<Tensor> {
        let length = self.shape.length(axis)?;
        ensure!(
            (1..=length).contains(&size) && step > 0,
            OutOfRange,
            "size must be from 1 to {length} and step at least 1, not {size} and {step}"
        );
        let mut lengths = self.shape.to_vec();
        let mut strides = self.strides.clone();
        lengths[axis] = (length - size) / step + 1;
        lengths.push(size);
        strides.push(strides[axis]);
        strides[axis] = strides[axis].saturating_mul(step.min(length));
        self.view(Shape::new(&lengths)?, strides, self.offset)
    }

    /// Whether two elements may be the same memory, as after `expand` or `unfold`.
    pub(super) fn overlaps(&self) -> bool {
        let mut reach = 0;
        self.size() > 0
            && self.memory_order().into_iter().filter(|&axis| self.shape[axis] > 1).any(|axis| {
                let overlaps = self.strides[axis] <= reach;
                reach += self.strides[axis] * (self.shape[axis] - 1);
                overlaps
            })
    }
}

impl Tensor {
    /// Whether [`Self::for_each_within`] can reach a range of this axis without scanning the rest.
    pub(super) fn can_seek(&self, axis: usize) -> bool {
        match self {
            Self::Dense(_) => true,
            Self::Keyed(_) => false,
            Self::Compressed(compressed) => compressed.axis() == axis,
        }
    }

    pub(super) fn for_each_within(
        &self,
        axis: usize,
        range: Range<usize>,
        visit: Visit,
    ) -> Result<()> {
        match self {
            Self::Compressed(compressed) if self.can_seek(axis) => {
                compressed.for_each(range, visit)
            }
            Self::Dense(_) => {
                let moved = &mut [0; MAX_AXES][..self.shape().len()];
                self.narrow(axis, range.start, range.len())?.for_each(&mut |at, value| {
                    moved.copy_from_slice(at);
                    moved[axis] += range.start;
                    visit(moved, value)
                })
            }
            _ => self.for_each(&mut |at, value| {
                if range.contains(&at[axis]) { visit(at, value) } else { Ok(()) }
            }),
        }
    }

    /// A copy in the same form, with each entry where `place` puts it.
    pub(super) fn remap(&self, shape: Shape, place: Relocate) -> Result<Self> {
        self.remap_within(None, shape, place)
    }

    fn remap_within(
        &self,
        within: Option<(usize, Range<usize>)>,
        shape: Shape,
        place: Relocate,
    ) -> Result<Self> {
        let moved = &mut [0; MAX_AXES][..shape.len()];
        let mut builder = Builder::new(shape, self.form(), 0)?;
        let visit: Visit =
            &mut |at, value| if place(at, moved) { builder.push(moved, value) } else { Ok(()) };
        match within {
            Some((axis, range)) => self.for_each_within(axis, range, visit)?,
            None => self.for_each(visit)?,
        }
        builder.finish()
    }

    pub fn region(&self, starts: &[usize], lengths: &[usize]) -> Result<Self> {
        let whole = self.shape();
        ensure!(
            starts.len() == whole.len() && lengths.len() == whole.len(),
            ShapeMismatch,
            "a region of shape {whole} needs a start and a length for each axis"
        );
        for (axis, (&start, &length)) in starts.iter().zip(lengths).enumerate() {
            ensure!(
                start <= whole[axis] && length <= whole[axis] - start,
                OutOfRange,
                "{length} elements from {start} do not fit axis {axis} of shape {whole}"
            );
        }
        let shape = Shape::new(lengths)?;
        if let Self::Dense(dense) = self {
            let offset = if shape.size() == 0 { 0 } else { dense.position(starts) };
            return dense.view(shape, dense.strides.clone(), offset);
        }
        if let (Self::Compressed(t), 2) = (self, whole.len()) {
            let along = t.axis();
            let across = 1 - t.axis();
            let slices = starts[along]..starts[along] + lengths[along];
            let first = starts[across];
            let kept = |_| first as i64..(first + lengths[across]) as i64;
            return t.cropped(shape, slices, first, &kept).map(Self::Compressed);
        }
        let seekable = (0..whole.len()).find(|&axis| self.can_seek(axis));
        let within = seekable.map(|axis| (axis, starts[axis]..starts[axis] + lengths[axis]));
        self.remap_within(within, shape, &|at, moved| {
            (0..at.len()).all(|axis| {
                moved[axis] = at[axis].wrapping_sub(starts[axis]);
                moved[axis] < lengths[axis]
            })
        })
    }

    pub fn narrow(&self, axis: usize, start: usize, length: usize) -> Result<Self> {
        self.shape().length(axis)?;
        let mut starts = vec![0; self.shape().len()];
        let mut lengths = self.shape().to_vec();
        starts[axis] = start;
        lengths[axis] = length;
        self.region(&starts, &lengths)
    }

    /// One position of an axis, without that axis.
    pub fn select(&self, axis: usize, index: usize) -> Result<Self> {
        self.narrow(axis, index, 1)?.squeeze(Some(axis))
    }

    /// Drops an axis of length 1, or every such axis.
    pub fn squeeze(&self, axis: Option<usize>) -> Result<Self> {
        let shape = self.shape();
        if let Some(axis) = axis {
            let length = shape.length(axis)?;
            ensure!(length == 1, ShapeMismatch, "axis {axis} has length {length}, not 1");
        }
        let dropped = |other: usize| axis.map_or(shape[other] == 1, |axis| axis == other);
        self.keep_axes(&(0..shape.len()).filter(|&other| !dropped(other)).collect::<Vec<_>>())
    }

    /// Axis `i` of the result is axis `axes[i]` of this.
    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        let rank = self.shape().len();
        ensure!(
            axes.len() == rank && (0..rank).all(|axis| axes.contains(&axis)),
            ShapeMismatch,
            "{axes:?} does not name each axis of shape {} once",
            self.shape()
        );
        self.keep_axes(axes)
    }

    /// Reverses the axes. A compressed tensor keeps its arrays: CSR becomes CSC.
    pub fn transpose(&self) -> Result<Self> {
        let axes: Vec<_> = (0..self.shape().len()).rev().collect();
        let Self::Compressed(compressed) = self else { return self.keep_axes(&axes) };
        let mut copy = compressed.snapshot(self.dtype())?;
        copy.shape = Shape::new(&picked(&copy.shape, &axes))?;
        copy.reversed = !copy.reversed;
        Ok(Self::Compressed(copy))
    }

    pub fn swap_axes(&self, first: usize, second: usize) -> Result<Self> {
        self.shape().length(first.max(second))?;
        let mut axes: Vec<_> = (0..self.shape().len()).collect();
        axes.swap(first, second);
        self.keep_axes(&axes)
    }

    fn keep_axes(&self, axes: &[usize]) -> Result<Self> {
        let shape = Shape::new(&picked(self.shape(), axes))?;
        if let Self::Dense(dense) = self {
            return dense.view(shape, picked(&dense.strides, axes), dense.offset);
        }
        if let (Self::Compressed(_), [1, 0]) = (self, axes) {
            return self.transpose()?.convert(self.form());
        }
        self.remap(shape, &|at, moved| {
            moved.iter_mut().zip(axes).for_each(|(moved, &axis)| *moved = at[axis]);
            true
        })
    }

    /// Keeps the row-major order of the elements. One length may be `None`, and is then inferred. A
    /// dense tensor is copied only if it is not contiguous.
    pub fn reshape(&self, lengths: &[Option<usize>]) -> Result<Self> {
        let old = self.shape();
        let filled = |with| lengths.iter().map(|length| length.unwrap_or(with)).collect::<Vec<_>>();
        let unknown = lengths.iter().filter(|length| length.is_none()).count();
        ensure!(unknown <= 1, ShapeMismatch, "only one length of a shape may be -1");
        let known = Shape::new(&filled(1))?.size();
        let missing = old.size().checked_div(known).unwrap_or(0);
        let shape = Shape::new(&filled(usize::try_from(missing).unwrap_or(0)))?;
        ensure!(
            shape.size() == old.size() && (unknown == 0 || known > 0),
            ShapeMismatch,
            "the {} elements of shape {old} do not fill shape {shape}",
            old.size()
        );
        match self {
            Self::Dense(dense) if dense.is_packed(false) => {
                let strides = Dense::packed_strides(&shape, false);
                dense.view(shape, strides, dense.offset)
            }
            Self::Dense(_) => {
                self.convert(Form { reversed: false, ..self.form() })?.reshape(lengths)
            }
            _ => self.remap(shape.clone(), &|at, moved| {
                shape.locate(old.offset(at, false), false, moved);
                true
            }),
        }
    }
}

fn picked(items: &[usize], axes: &[usize]) -> Vec<usize> {
    axes.iter().map(|&axis| items[axis]).collect()
}
