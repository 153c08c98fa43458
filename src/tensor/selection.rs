//! Order statistics, thresholding and the other small utilities after Microsoft's EdgeML.

use super::Tensor;
use crate::error::Result;
use crate::random::Random;
use crate::{ensure, memory};

const SIGN: u64 = 1 << 63;

/// An integer key with the same order as the float, so that one selection routine serves every type.
pub fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

pub fn from_sortable(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

impl Tensor {
    fn keys(&self, key: &dyn Fn(&[usize], f64) -> Option<u64>) -> Result<Vec<u64>> {
        let mut keys = memory::with_capacity(self.stored()?)?;
        self.for_each(&mut |at, value| {
            ensure!(!value.is_nan(), InvalidData, "element {at:?} is NaN, which has no order");
            keys.extend(key(at, value));
            Ok(())
        })?;
        Ok(keys)
    }

    /// The k-th smallest of all elements, counting from 1.
    pub fn kth_smallest(&self, k: f64) -> Result<f64> {
        let size = self.shape().size();
        ensure!(
            k as u64 as f64 == k && (1..=size).contains(&(k as u64)),
            OutOfRange,
            "k must be a whole number from 1 to {size}, not {k:?}"
        );
        let mut keys = self.keys(&|_, value| (value != 0.0).then(|| sortable(value)))?;
        let negatives = keys.iter().filter(|&&key| key < SIGN).count() as u64;
        let position = k as u64 - 1;
        let zeros = size - keys.len() as u64;
        if (negatives..negatives + zeros).contains(&position) {
            return Ok(0.0);
        }
        let position = if position < negatives { position } else { position - zeros };
        Ok(from_sortable(*keys.select_nth_unstable(position as usize).1))
    }

    /// Keeps a fraction of all elements, rounded to the nearest count. See [`Self::keep_largest`].
    pub fn hard_threshold(&mut self, fraction: f64) -> Result<()> {
        ensure!(
            (0.0..=1.0).contains(&fraction),
            OutOfRange,
            "fraction must be from 0 to 1, not {fraction:?}"
        );
        self.keep_largest(libm::round(fraction * self.shape().size() as f64) as usize)
    }

    /// Zeroes all but the `count` largest magnitudes. Ties go to the first in row-major order.
    pub fn keep_largest(&mut self, count: usize) -> Result<()> {
        let shape = self.shape().clone();
        let mut keys = self.keys(&|_, value| (value != 0.0).then(|| !value.abs().to_bits()))?;
        if count >= keys.len() {
            return Ok(());
        }
        let key = *keys.select_nth_unstable(count).1;
        let larger = keys.iter().filter(|&&other| other < key).count();
        let cut = f64::from_bits(!key);
        drop(keys);
        let mut ties = self.keys(&|at, x| (x.abs() == cut).then(|| shape.offset(at, false)))?;
        let first_dropped = *ties.select_nth_unstable(count - larger).1;
        self.update_once(&mut |at, x| {
            let kept = x.abs() > cut || (x.abs() == cut && shape.offset(at, false) < first_dropped);
            Ok(if kept { x } else { 0.0 })
        })
    }

    /// `count` distinct positions of an axis, in random order.
    pub fn random_pick(&self, axis: usize, count: usize, seed: u64) -> Result<Self> {
        let length = self.shape().length(axis)?;
        ensure!(count <= length, OutOfRange, "cannot pick {count} of only {length}");
        let mut positions = memory::collected(0..length)?;
        let mut random = Random::new(seed);
        (0..count).for_each(|next| positions.swap(next, next + random.below(length - next)));
        self.take(axis, &positions[..count])
    }
}

/// A matrix's size in KiB: 4 bytes per element if dense or 8 per entry if sparse, whichever is less.
pub fn matrix_kilobytes(rows: usize, columns: usize, density: f64) -> Result<f64> {
    ensure!(
        (0.0..=1.0).contains(&density),
        OutOfRange,
        "density must be from 0 to 1, not {density:?}"
    );
    Ok(rows as f64 * columns as f64 * (2.0 * density).min(1.0) / 256.0)
}

pub fn safe_divide(numerator: f64, denominator: f64) -> Result<f64> {
    ensure!(
        denominator.is_nan() || denominator.abs() > f32::MIN_POSITIVE.into(),
        OutOfRange,
        "the denominator {denominator:?} is no larger in magnitude than the smallest normal float32"
    );
    let quotient = numerator / denominator;
    ensure!(!quotient.is_nan(), InvalidData, "{numerator:?} / {denominator:?} is NaN");
    Ok(quotient)
}
