//! Sums and products of two compressed tensors of one shape and order, a slice at a time.
//!
//! Which of two sorted lists has the next index is unpredictable, so the merges are branchless.

use crate::error::Result;
use crate::memory;
use crate::simd::same;
use crate::tensor::Compressed;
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

    /// The elementwise sum. Both tensors must have been checked.
    pub(in crate::tensor) fn plus<T: Real>(&self, other: &Self) -> Result<Self> {
        let most = self.count()? + other.count()?;
        let longest = self.longest_slice() + other.longest_slice();
        let mut counts = memory::zeroed(self.counts.len())?;
        let mut indices = memory::with_capacity(most)?;
        let mut values = memory::with_capacity(most)?;
        let mut places = memory::zeroed(longest)?;
        let mut sums = memory::zeroed::<T>(longest)?;
        for ((a, b), end) in self.entries::<T>().zip(other.entries()).zip(&mut counts[1..]) {
            if same(a.0, b.0) {
                indices.extend_from_slice(a.0);
                values.extend(a.1.iter().zip(b.1).map(|(&x, &y)| x + y));
            } else {
                let count = merge(a, b, &mut places, &mut sums);
                indices.extend_from_slice(&places[..count]);
                values.extend_from_slice(&sums[..count]);
            }
            *end = indices.len() as u32;
        }
        indices.shrink_to_fit();
        values.shrink_to_fit();
        Self::from_vecs(self.shape.clone(), self.reversed, counts, indices, T::into_values(values))
    }

    /// The elementwise product, in place. Both tensors must have been checked.
    pub(in crate::tensor) fn times<T: Real>(&mut self, other: &Self) -> Result<()> {
        let mut found = memory::zeroed::<T>(self.longest_slice())?;
        let values = self.values.items_mut::<T>()?;
        for (ends, theirs) in self.counts.windows(2).zip(other.entries::<T>()) {
            let span = ends[0] as usize..ends[1] as usize;
            let indices = &self.indices[span.clone()];
            let factors = match same(indices, theirs.0) {
                true => theirs.1,
                false => look_up(indices, theirs, &mut found),
            };
            values[span].iter_mut().zip(factors).for_each(|(x, &factor)| *x = *x * factor);
        }
        self.drop_zeros()
    }
}

/// Writes the sum of two slices, and returns its length.
fn merge<T: Real>(a: Slice<T>, b: Slice<T>, indices: &mut [u32], sums: &mut [T]) -> usize {
    let xs = &a.1[..a.0.len()];
    let ys = &b.1[..b.0.len()];
    let sums = &mut sums[..indices.len()];
    let mut i = 0;
    let mut j = 0;
    let mut count = 0;
    while i < xs.len() && j < ys.len() {
        let from_a = a.0[i] <= b.0[j];
        let from_b = b.0[j] <= a.0[i];
        indices[count] = a.0[i].min(b.0[j]);
        sums[count] = xs[i].masked(from_a) + ys[j].masked(from_b);
        i += usize::from(from_a);
        j += usize::from(from_b);
        count += 1;
    }
    let rest = if i < xs.len() { (&a.0[i..], &xs[i..]) } else { (&b.0[j..], &ys[j..]) };
    let end = count + rest.0.len();
    indices[count..end].copy_from_slice(rest.0);
    sums[count..end].copy_from_slice(rest.1);
    end
}

/// The slice's value at each of the rising `indices`.
fn look_up<'a, T: Real>(indices: &[u32], slice: Slice<T>, found: &'a mut [T]) -> &'a [T] {
    let found = &mut found[..indices.len()];
    let values = &slice.1[..slice.0.len()];
    let mut i = 0;
    let mut j = 0;
    while i < found.len() && j < values.len() {
        let wanted = indices[i];
        let stored = slice.0[j];
        found[i] = values[j].masked(wanted == stored);
        i += usize::from(wanted <= stored);
        j += usize::from(stored <= wanted);
    }
    found[i..].fill(T::zeroed());
    found
}
