//! Reductions of float arrays.

use wide::f64x2;

use crate::error::Result;
use crate::simd::pair;
use crate::tensor::outlined::outlined;
use crate::tensor::real::{Real, as_real};
use crate::tensor::{Compressed, Dense, Tensor};

/// `join(… join(join(start, term(x₀)), term(x₁)) …)`, in any grouping. The functions take two
/// numbers at once, since only vectors can choose between floats without a branch.
pub struct Reducer<Term, Join> {
    pub start: f64,
    pub term: Term,
    pub join: Join,
}

impl<Term: Fn(f64x2) -> f64x2, Join: Fn(f64x2, f64x2) -> f64x2> Reducer<Term, Join> {
    #[inline]
    pub fn step(&self, so_far: f64, value: f64) -> f64 {
        (self.join)(pair(so_far), (self.term)(pair(value))).to_array()[0]
    }

    /// Folds into `results`, which must hold `start`. Returns false if the tensor has no fast kernel.
    pub fn directly(&self, of: &Tensor, axis: Option<usize>, results: &mut [f64]) -> Result<bool> {
        match of {
            _ if !of.dtype().is_real() => return Ok(false),
            Tensor::Compressed(t) if axis.is_none() || t.shape.len() == 2 => {
                t.check()?;
                as_real!(of.dtype(), T => self.compressed::<T>(t, axis, results)?);
            }
            Tensor::Dense(t) if t.is_packed(false) => {
                as_real!(of.dtype(), T => self.dense::<T>(t, axis, results));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn compressed<T: Real>(
        &self,
        tensor: &Compressed,
        axis: Option<usize>,
        results: &mut [f64],
    ) -> Result<()> {
        let values = &tensor.values.items::<T>()[..tensor.count()?];
        match axis {
            None => results[0] = self.run(values),
            Some(axis) if axis == tensor.axis() => {
                for span in tensor.spans() {
                    outlined!(
                        Self::scatter,
                        self,
                        &tensor.indices[span.clone()],
                        &values[span],
                        &mut *results
                    );
                }
            }
            Some(_) => {
                results.iter_mut().zip(tensor.spans()).for_each(|(result, span)| {
                    *result = self.run(&values[span]);
                });
            }
        }
        Ok(())
    }

    fn dense<T: Real>(&self, tensor: &Dense, axis: Option<usize>, results: &mut [f64]) {
        let storage = tensor.values();
        let values = &storage.items::<T>()[tensor.span()];
        if values.is_empty() {
            return;
        }
        let inner = axis.map_or(1, |axis| tensor.shape[axis + 1..].iter().product());
        let blocks = values.chunks(values.len() / results.len() * inner);
        for (results, block) in results.chunks_mut(inner).zip(blocks) {
            if inner == 1 {
                results[0] = self.run(block);
                continue;
            }
            for line in block.chunks(inner) {
                results.iter_mut().zip(line).for_each(|(r, &x)| *r = self.step(*r, x.into()));
            }
        }
    }

    /// Folds each value into the result at its index. The indices must be distinct.
    #[inline(never)]
    fn scatter<T: Real>(&self, indices: &[u32], values: &[T], results: &mut [f64]) {
        let (places, last_places) = indices.as_chunks::<4>();
        let (fours, rest) = values.as_chunks::<4>();
        for (places, &four) in places.iter().zip(fours) {
            // Every load comes first, so that none waits for a store.
            let [i, j, k, l] = places.map(|place| place as usize);
            let first = f64x2::new([results[i], results[j]]);
            let second = f64x2::new([results[k], results[l]]);
            let [low, high] = T::widened(four);
            [results[i], results[j]] = (self.join)(first, (self.term)(low)).to_array();
            [results[k], results[l]] = (self.join)(second, (self.term)(high)).to_array();
        }
        for (&place, &value) in last_places.iter().zip(rest) {
            results[place as usize] = self.step(results[place as usize], value.into());
        }
    }

    /// Folds in four independent lanes, so that no step waits for the one before.
    #[inline(never)]
    fn run<T: Real>(&self, values: &[T]) -> f64 {
        let (fours, rest) = values.as_chunks::<4>();
        let mut left = pair(self.start);
        let mut right = pair(self.start);
        for &four in fours {
            let [low, high] = T::widened(four);
            left = (self.join)(left, (self.term)(low));
            right = (self.join)(right, (self.term)(high));
        }
        let [first, second] = (self.join)(left, right).to_array();
        let joined = (self.join)(pair(first), pair(second)).to_array()[0];
        rest.iter().fold(joined, |so_far, &value| self.step(so_far, value.into()))
    }
}
