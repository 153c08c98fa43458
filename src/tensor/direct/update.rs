//! In-place updates of float values.

use crate::error::Result;
use crate::tensor::real::Real;
use crate::tensor::{Compressed, Dense};

fn map<T: Real>(values: &mut [T], change: impl Fn(f64) -> f64) {
    let (fours, rest) = values.as_chunks_mut::<4>();
    for four in fours {
        for value in four {
            *value = T::rounded(change((*value).into()));
        }
    }
    rest.iter_mut().for_each(|value| *value = T::rounded(change((*value).into())));
}

impl Compressed {
    pub(in crate::tensor) fn map<T: Real>(&mut self, change: impl Fn(f64) -> f64) -> Result<()> {
        self.check()?;
        let count = self.count()?;
        map(&mut self.values.items_mut::<T>()?[..count], change);
        self.drop_zeros()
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
    pub(in crate::tensor) fn map<T: Real>(&self, change: impl Fn(f64) -> f64) -> Result<()> {
        map(&mut self.values_mut().items_mut::<T>()?[self.span()], change);
        Ok(())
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
