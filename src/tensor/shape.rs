//! Checked shapes, and the arithmetic between coordinates and linear offsets.

use std::fmt;
use std::ops::Deref;

use crate::ensure;
use crate::error::Result;

pub const MAX_AXES: usize = 32;

/// Invariant: at most [`MAX_AXES`] lengths, each of 32 bits, whose product fits 64 bits even with
/// the zeros left out. So no offset or stride wraps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape(Vec<usize>);

/// Checks that a number from JavaScript or a file is a valid count or index.
#[inline]
pub fn whole(value: f64, what: &str) -> Result<usize> {
    if value as u32 as f64 == value { Ok(value as u32 as usize) } else { not_whole(value, what) }
}

#[cold]
fn not_whole(value: f64, what: &str) -> Result<usize> {
    let shown = if value.abs() < 1e21 { format!("{value}") } else { format!("{value:?}") };
    Err(crate::error!(
        OutOfRange,
        "{what} must be a whole number from 0 to the 32-bit limit of 4294967295, not {shown}"
    ))
}

impl Shape {
    pub fn new(lengths: &[usize]) -> Result<Self> {
        let rank = lengths.len();
        ensure!(rank <= MAX_AXES, LimitExceeded, "rank {rank} is over the limit of {MAX_AXES}");
        let size = lengths.iter().try_fold(1u64, |size, &length| {
            size.checked_mul(u32::try_from(length.max(1)).ok()?.into())
        });
        ensure!(
            size.is_some(),
            LimitExceeded,
            "shape {lengths:?} is over the limits of 2^32 - 1 along an axis and 2^64 - 1 elements"
        );
        Ok(Self(lengths.to_vec()))
    }

    pub(super) fn matrix(rows: usize, columns: usize) -> Self {
        Self(vec![rows, columns])
    }

    /// How many elements there are, zeros included.
    pub fn size(&self) -> u64 {
        self.iter().map(|&length| length as u64).product()
    }

    /// The axes from the one that varies fastest in memory to the slowest.
    #[inline]
    pub fn inner_first(&self, reversed: bool) -> impl Iterator<Item = usize> + use<> {
        let rank = self.len();
        (0..rank).map(move |step| if reversed { step } else { rank - 1 - step })
    }

    /// Row-major, or column-major if `reversed`.
    pub fn strides(&self, reversed: bool) -> Vec<u64> {
        let mut strides = vec![0; self.len()];
        let mut stride = 1;
        for axis in self.inner_first(reversed) {
            strides[axis] = stride;
            stride *= self[axis].max(1) as u64;
        }
        strides
    }

    pub fn offset(&self, at: &[usize], reversed: bool) -> u64 {
        let outer_first = self.inner_first(!reversed);
        outer_first.fold(0, |offset, axis| offset * self[axis] as u64 + at[axis] as u64)
    }

    /// The inverse of [`Self::offset`].
    pub fn locate(&self, mut offset: u64, reversed: bool, at: &mut [usize]) {
        for axis in self.inner_first(reversed) {
            at[axis] = (offset % self[axis] as u64) as usize;
            offset /= self[axis] as u64;
        }
    }

    pub fn check_index(&self, at: &[usize]) -> Result<()> {
        ensure!(
            at.len() == self.len(),
            ShapeMismatch,
            "index {at:?} does not have one coordinate for each axis of shape {self}"
        );
        ensure!(
            at.iter().zip(&self.0).all(|(coordinate, length)| coordinate < length),
            OutOfRange,
            "index {at:?} is outside shape {self}"
        );
        Ok(())
    }

    /// The length of an axis that must exist.
    pub fn length(&self, axis: usize) -> Result<usize> {
        ensure!(axis < self.len(), OutOfRange, "shape {self} has no axis {axis}");
        Ok(self[axis])
    }

    /// Rows and columns; `what` names the thing that needs a matrix.
    pub fn as_matrix(&self, what: &str) -> Result<(usize, usize)> {
        ensure!(self.len() == 2, ShapeMismatch, "{what} needs a rank-2 tensor, not shape {self}");
        Ok((self[0], self[1]))
    }

    pub fn with_length(&self, axis: usize, length: usize) -> Result<Self> {
        self.length(axis)?;
        let mut lengths = self.to_vec();
        lengths[axis] = length;
        Self::new(&lengths)
    }

    pub fn without(&self, axis: usize) -> Result<Self> {
        self.length(axis)?;
        let mut lengths = self.to_vec();
        lengths.remove(axis);
        Ok(Self(lengths))
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", &self[..])
    }
}
