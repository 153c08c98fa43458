//! In-place updates of float values.

use std::ops::Range;

use crate::error::Result;
use crate::tensor::compressed::has_zero;
use crate::tensor::real::Real;
use crate::tensor::{Compressed, Dense, Values};
use crate::{memory, simd};

/// Values that are changed together, and inspected while they are in the cache.
const BLOCK: usize = 1024;

/// Changes the values in `span`, and shows each block of results to `inspect`. An array that a
/// clone shares is changed as it is copied.
fn map<T: Real>(
    values: &mut Values,
    span: Range<usize>,
    change: impl Fn(f64) -> f64 + Copy,
    mut inspect: impl FnMut(&[T]),
) -> Result<()> {
    if values.is_shared() && span.len() == values.count() {
        let mut changed = memory::with_capacity(span.len())?;
        for block in values.items::<T>().chunks(BLOCK) {
            let start = changed.len();
            simd::append(&mut changed, block);
            change_in_place(&mut changed[start..], change);
            inspect(&changed[start..]);
        }
        *values = T::into_values(changed);
        return Ok(());
    }
    for block in values.items_mut::<T>()?[span].chunks_mut(BLOCK) {
        change_in_place(block, change);
        inspect(block);
    }
    Ok(())
}

#[inline(never)]
fn change_in_place<T: Real>(values: &mut [T], change: impl Fn(f64) -> f64) {
    let (fours, rest) = values.as_chunks_mut::<4>();
    for four in fours {
        *four = T::narrowed(T::widened(*four).map(|pair| pair.to_array().map(&change).into()));
    }
    rest.iter_mut().for_each(|value| *value = T::rounded(change((*value).into())));
}

impl Compressed {
    pub(in crate::tensor) fn map<T: Real>(
        &mut self,
        change: impl Fn(f64) -> f64 + Copy,
    ) -> Result<()> {
        self.check()?;
        let span = 0..self.count()?;
        let mut has_zeros = false;
        map::<T>(&mut self.values, span, change, |block| has_zeros |= has_zero(block))?;
        if has_zeros { self.drop_zeros() } else { Ok(()) }
    }

    /// Replaces each entry of a matrix by `change([row, column], value)`.
    pub(in crate::tensor) fn map_matrix<T: Real>(
        &mut self,
        change: impl Fn([usize; 2], f64) -> f64,
    ) -> Result<()> {
        self.check()?;
        let values = self.values.items_mut::<T>()?;
        for (slice, ends) in self.counts.windows(2).enumerate() {
            let span = ends[0] as usize..ends[1] as usize;
            for (value, &index) in values[span.clone()].iter_mut().zip(&self.indices[span]) {
                let index = index as usize;
                let at = if self.reversed { [index, slice] } else { [slice, index] };
                *value = T::rounded(change(at, (*value).into()));
            }
        }
        self.drop_zeros()
    }
}

impl Dense {
    /// For a contiguous tensor.
    pub(in crate::tensor) fn map<T: Real>(&self, change: impl Fn(f64) -> f64 + Copy) -> Result<()> {
        map::<T>(&mut self.values_mut(), self.span(), change, |_| {})
    }

    /// Whether `other` broadcasts to `self` by tiling, and both are contiguous with one float dtype.
    pub(in crate::tensor) fn is_tiled_by(&self, other: &Self) -> bool {
        (self.dtype().is_real() && self.dtype() == other.dtype())
            && self.shape.ends_with(&other.shape)
            && (self.is_packed(false) && other.is_packed(false))
    }

    /// Combines elementwise, in place. `other` must tile `self` and not share its storage.
    pub(in crate::tensor) fn combine<T: Real>(
        &self,
        other: &Self,
        combine: impl Fn(T, T) -> T,
    ) -> Result<()> {
        let mut ours = self.values_mut();
        let theirs = other.values();
        let tile = &theirs.items::<T>()[other.span()];
        for part in ours.items_mut::<T>()?[self.span()].chunks_mut(tile.len().max(1)) {
            part.iter_mut().zip(tile).for_each(|(x, &y)| *x = combine(*x, y));
        }
        Ok(())
    }
}
