//! Arithmetic on two compressed tensors of one shape and order, a slice at a time.

use std::hint::select_unpredictable;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::search::ranks;
use crate::error::Result;
use crate::memory;
use crate::simd::same;
use crate::tensor::Compressed;
use crate::tensor::outlined::outlined;
use crate::tensor::real::Real;

/// The indices and values of one slice.
type Slice<'a, T> = (&'a [u32], &'a [T]);

impl Compressed {
    fn entries<T: Real>(&self) -> impl Iterator<Item = Slice<'_, T>> {
        let values = self.values.items::<T>();
        self.spans().map(|span| (&self.indices[span.clone()], &values[span]))
    }

    fn longest_slice(&self) -> usize {
        self.spans().map(|span| span.len()).max().unwrap_or(0)
    }

    /// self + `sign` · other. Both tensors must have been checked.
    pub(in crate::tensor) fn plus<T: Real>(&self, other: &Self, sign: T) -> Result<Self> {
        let most = self.count()? + other.count()?;
        let mut counts = memory::zeroed(self.counts.len())?;
        let mut indices = memory::with_capacity(most)?;
        let mut values = memory::with_capacity(most)?;
        let mut found = memory::zeroed(self.longest_slice())?;
        let mut inserted = memory::zeroed(other.longest_slice() + 1)?;
        for ((a, b), end) in self.entries::<T>().zip(other.entries()).zip(&mut counts[1..]) {
            if same(a.0, b.0) {
                indices.extend_from_slice(a.0);
                values.extend(a.1.iter().zip(b.1).map(|(&x, &y)| x + sign * y));
            } else {
                let start = indices.len();
                indices.resize(start + a.0.len() + b.0.len(), 0);
                values.resize(indices.len(), T::zeroed());
                let sum = (&mut indices[start..], &mut values[start..]);
                let count = outlined!(
                    merge,
                    a,
                    b,
                    sign,
                    ranks(b.0, a.0, &mut found),
                    &mut inserted[..],
                    sum
                );
                indices.truncate(start + count);
                values.truncate(start + count);
            }
            *end = indices.len() as u32;
        }
        indices.shrink_to_fit();
        values.shrink_to_fit();
        let values = T::into_values(values);
        Self::from_vecs(self.shape.clone(), self.reversed, counts, indices, values, true)
    }

    /// Replaces each stored value by `combine(value, other's element)`. Both tensors must have been
    /// checked.
    pub(in crate::tensor) fn combine<T: Real>(
        &mut self,
        other: &Self,
        combine: impl Fn(T, T) -> T,
    ) -> Result<()> {
        let mut found = memory::zeroed(self.longest_slice())?;
        let mut elements = memory::zeroed::<T>(found.len())?;
        let values = self.values.items_mut::<T>()?;
        for (ends, theirs) in self.counts.windows(2).zip(other.entries::<T>()) {
            let span = ends[0] as usize..ends[1] as usize;
            let indices = &self.indices[span.clone()];
            let elements = match same(indices, theirs.0) {
                true => theirs.1,
                false => {
                    let ranks = ranks(theirs.0, indices, &mut found);
                    let theirs = (theirs.0, cast_slice(theirs.1));
                    look_up::<T::Bits>(theirs, indices, ranks, cast_slice_mut(&mut elements));
                    &elements
                }
            };
            values[span].iter_mut().zip(elements).for_each(|(x, &y)| *x = combine(*x, y));
        }
        self.drop_zeros()
    }
}

/// Writes a + `sign` · b over zeros, and returns its length. `ranks` are those of a's indices in b.
/// `inserted` counts the entries that only a has before each of b's; it starts and ends as zeros.
#[inline(never)]
fn merge<T: Real>(
    a: Slice<T>,
    b: Slice<T>,
    sign: T,
    ranks: &[u32],
    inserted: &mut [u32],
    (indices, sums): (&mut [u32], &mut [T]),
) -> usize {
    let sums = &mut sums[..indices.len()];
    let mut added = 0;
    for ((&index, &x), &rank) in a.0.iter().zip(a.1).zip(ranks) {
        let rank = rank as usize;
        let is_new = b.0.get(rank) != Some(&index);
        indices[rank + added] = index;
        sums[rank + added] = x;
        added += usize::from(is_new);
        inserted[rank] += u32::from(is_new);
    }
    let mut place = 0;
    for ((&index, &y), before) in b.0.iter().zip(b.1).zip(&mut *inserted) {
        place += std::mem::take(before) as usize;
        indices[place] = index;
        sums[place] += sign * y;
        place += 1;
    }
    inserted[b.0.len()] = 0;
    b.0.len() + added
}

/// Writes the slice's element at each of `indices`, whose `ranks` in it are known. The elements are
/// bits, since wasm engines choose between floats with a branch.
#[inline(never)]
fn look_up<B: Pod>(slice: Slice<B>, indices: &[u32], ranks: &[u32], found: &mut [B]) {
    let values = &slice.1[..slice.0.len()];
    for ((element, &index), &rank) in found.iter_mut().zip(indices).zip(ranks) {
        *element = match slice.0.get(rank as usize) {
            Some(&stored) => {
                select_unpredictable(stored == index, values[rank as usize], B::zeroed())
            }
            None => B::zeroed(),
        };
    }
}
