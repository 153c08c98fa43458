//! Loops over slices, spelled out in vectors: the compiler may not reorder a sum of floats itself.

use wide::{f32x4, f32x8, f64x2, u8x16, u32x4};

use crate::error::Result;
use crate::memory;

/// `f32x4::splat` is written as a loop, which the compiler does not inline.
#[inline(always)]
pub fn splat(x: f32) -> f32x4 {
    f32x4::new([x, x, x, x])
}

#[inline(always)]
pub fn splat8(x: f32) -> f32x8 {
    f32x8::new([x, x, x, x, x, x, x, x])
}

#[inline(always)]
pub fn pair(x: f64) -> f64x2 {
    f64x2::new([x, x])
}

/// A fast maximum: in wasm, `max` is a library call because of its NaN handling.
#[inline(always)]
pub fn larger<T: PartialOrd + Copy>(a: T, b: T) -> T {
    std::hint::select_unpredictable(a > b, a, b)
}

#[inline(always)]
pub fn smaller<T: PartialOrd + Copy>(a: T, b: T) -> T {
    std::hint::select_unpredictable(a < b, a, b)
}

/// Loads what `words` reads into the cache. Wasm has no prefetch instruction, but a tight loop of
/// independent reads overlaps the cache misses that real work would meet one by one.
#[inline(always)]
pub fn prefetch(words: impl Iterator<Item = u32>) {
    let mut all = 0;
    for word in words {
        all ^= word;
    }
    // SAFETY: it is a local. The write keeps the reads from being optimised away.
    unsafe {
        std::ptr::write_volatile(
            &mut std::mem::MaybeUninit::uninit(),
            std::mem::MaybeUninit::new(all),
        )
    };
}

/// All ones in the lanes from `LOW` to `HIGH`.
#[inline(always)]
pub fn within<const LOW: u8, const HIGH: u8>(lanes: u8x16) -> u8x16 {
    let above = lanes - const { u8x16::splat(LOW) };
    above.min(const { u8x16::splat(HIGH - LOW) }).simd_eq(above)
}

/// A buffer padded against false sharing. The allocator packs small arrays together, and two
/// threads that write to one cache line at every row are slower than one thread.
pub struct Private(Vec<f32>);

impl Private {
    const MARGIN: usize = 32;

    pub fn zeros(length: usize) -> Self {
        Self(vec![0.0; length + 2 * Self::MARGIN])
    }

    /// For a length that comes from the user.
    pub fn try_zeros(length: usize) -> Result<Self> {
        memory::zeroed(length.saturating_add(2 * Self::MARGIN)).map(Self)
    }
}

impl std::ops::Deref for Private {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.0[Self::MARGIN..self.0.len() - Self::MARGIN]
    }
}

impl std::ops::DerefMut for Private {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        let end = self.0.len() - Self::MARGIN;
        &mut self.0[Self::MARGIN..end]
    }
}

#[inline(always)]
pub fn total(lanes: f32x4) -> f32 {
    let [a, b, c, d] = lanes.to_array();
    (a + b) + (c + d)
}

/// Replaces each whole vector of `items` by `change(index, vector)`.
#[inline(always)]
pub fn update(items: &mut [f32], mut change: impl FnMut(usize, f32x4) -> f32x4) {
    for (at, lanes) in items.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        *lanes = change(at, f32x4::from(*lanes)).to_array();
    }
}

/// `items[4·at..4·at + 4]` as a vector.
#[inline(always)]
pub fn vector(items: &[f32], at: usize) -> f32x4 {
    items.as_chunks::<4>().0[at].into()
}

#[inline(never)]
pub fn all_finite(values: &[f32]) -> bool {
    // Zero times anything finite is zero, and times anything else is NaN.
    let (vectors, rest) = values.as_chunks::<4>();
    let lanes =
        vectors.iter().fold(f32x4::ZERO, |seen, &x| seen | (f32x4::from(x) * f32x4::ZERO).abs());
    total(lanes) == 0.0 && rest.iter().all(|x| x.is_finite())
}

pub fn has_zero(values: &[f32]) -> bool {
    let (vectors, rest) = values.as_chunks::<4>();
    let zeros =
        vectors.iter().fold(f32x4::ZERO, |seen, &x| seen | f32x4::from(x).simd_eq(f32x4::ZERO));
    zeros.any() || rest.contains(&0.0)
}

/// a == b. The standard comparison of slices is a loop over bytes in wasm.
pub fn same(a: &[u32], b: &[u32]) -> bool {
    let (left, last_left) = a.as_chunks::<4>();
    let (right, last_right) = b.as_chunks::<4>();
    a.len() == b.len()
        && left.iter().zip(right).all(|(&x, &y)| u32x4::new(x).simd_eq(u32x4::new(y)).all())
        && last_left.iter().eq(last_right)
}

pub fn rise_strictly(indices: &[u32]) -> bool {
    let Some((vectors, _)) = indices.get(1..).map(<[u32]>::as_chunks::<4>) else { return true };
    let pairs = indices.as_chunks::<4>().0.iter().zip(vectors);
    let rising = pairs.fold(u32x4::MAX, |all, (&left, &right)| {
        all & u32x4::from(right).simd_gt(u32x4::from(left))
    });
    rising.all() && indices[4 * vectors.len()..].is_sorted_by(|left, right| left < right)
}

const LINE_BYTES: usize = 64;

/// `extend_from_slice` for short runs, such as a row, where `memory.copy`'s call out of wasm is slow.
#[inline(always)]
pub fn append<T: bytemuck::Pod>(items: &mut Vec<T>, run: &[T]) {
    if size_of_val(run) < LINE_BYTES || run.len() > items.capacity() - items.len() {
        return items.extend_from_slice(run);
    }
    // SAFETY: there is room for the run, which is a line long at least.
    unsafe {
        copy_lines(run.as_ptr().cast(), items.as_mut_ptr_range().end.cast(), size_of_val(run));
        items.set_len(items.len() + run.len());
    }
}

/// Takes pointers: given slices, the compiler would turn the loop back into `memory.copy`.
#[inline(never)]
unsafe fn copy_lines(from: *const u8x16, to: *mut u8x16, bytes: usize) {
    let mut at = 0;
    while at < bytes {
        at = at.min(bytes - LINE_BYTES);
        for vector in 0..LINE_BYTES / 16 {
            // SAFETY: by the caller.
            unsafe {
                to.byte_add(at)
                    .add(vector)
                    .write_unaligned(from.byte_add(at).add(vector).read_unaligned());
            }
        }
        at += LINE_BYTES;
    }
}

/// Wraps around, so it can subtract too.
pub fn add_to_each(indices: &mut [u32], more: u32) {
    let (vectors, rest) = indices.as_chunks_mut::<4>();
    for lanes in vectors {
        *lanes = (u32x4::new(*lanes) + u32x4::new([more, more, more, more])).to_array();
    }
    rest.iter_mut().for_each(|index| *index = index.wrapping_add(more));
}

/// Subtracts 1 from each index, and returns whether any was 0.
pub fn decrement(indices: &mut [u32]) -> bool {
    let (vectors, rest) = indices.as_chunks_mut::<4>();
    let mut zeros = u32x4::ZERO;
    for lanes in vectors {
        zeros |= u32x4::from(*lanes).simd_eq(u32x4::ZERO);
        *lanes = (u32x4::from(*lanes) - u32x4::ONE).to_array();
    }
    rest.iter_mut().for_each(|index| *index = index.wrapping_sub(1));
    zeros.any() || rest.contains(&u32::MAX)
}

/// 1.5·2²³. Adding it leaves a small number's nearest integer in the low bits of the mantissa.
const ROUNDER: f32 = 12_582_912.0;
/// Beyond this e⁻ˣ is flushed to 0: subnormals are slow, and an outlier would magnify any other floor.
pub const MAX_EXPONENT: f32 = 40.0;
/// The coefficients of f² to f⁵ in a polynomial for 2ᶠ on [−½, ½].
const EXP2_TERMS: [f32; 4] = [0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_473];

/// e⁻ˣ for x ≥ 0, to 3 parts in 10⁷, without the branches of a general `exp`. NaN passes through.
#[inline(always)]
pub fn exp_negative(x: f32x4) -> f32x4 {
    let power = splat(MAX_EXPONENT).fast_min(x) * splat(-std::f32::consts::LOG2_E);
    let rounded = power + splat(ROUNDER);
    let f = power - (rounded - splat(ROUNDER));
    let [c2, c3, c4, c5] = EXP2_TERMS;
    let f2 = f * f;
    let low = (f32x4::ONE + splat(std::f32::consts::LN_2) * f) + f2 * (splat(c2) + splat(c3) * f);
    let exponent = bytemuck::cast::<_, wide::u32x4>(rounded + splat(127.0)) << 23;
    let value =
        (low + f2 * f2 * (splat(c4) + splat(c5) * f)) * bytemuck::cast::<_, f32x4>(exponent);
    value & !x.simd_gt(splat(MAX_EXPONENT))
}

#[inline(always)]
pub fn polynomial<const N: usize>(x: f32x4, terms: [f32; N]) -> f32x4 {
    terms[..N - 1].iter().rev().fold(splat(terms[N - 1]), |sum, &term| sum * x + splat(term))
}

#[inline(always)]
pub fn clamp(x: f32x4, least: f32, most: f32) -> f32x4 {
    splat(most).fast_min(splat(least).fast_max(x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_any_length_is_appended_and_shifted() {
        for length in 0..50 {
            let (run, mut items): (Vec<u32>, _) =
                ((5..5 + length).collect(), Vec::with_capacity(40));
            items.push(4);
            append(&mut items, &run);
            add_to_each(&mut items, 4u32.wrapping_neg());
            assert_eq!(items, (0..=length).collect::<Vec<_>>());
        }
    }

    #[test]
    fn one_odd_item_is_found_at_any_place() {
        for length in 0..14 {
            let (values, indices): (Vec<f32>, Vec<u32>) =
                (1..=length).map(|i| (-(i as f32), i << 28)).unzip();
            assert!(all_finite(&values) && !has_zero(&values) && rise_strictly(&indices));
            assert!(!decrement(&mut indices.clone()));
            for at in 0..length as usize {
                let with = |odd| [&values[..at], &[odd], &values[at + 1..]].concat();
                assert!(!all_finite(&with(f32::NAN)) && !all_finite(&with(f32::NEG_INFINITY)));
                assert!(has_zero(&with(-0.0)));
                let mut repeated = indices.clone();
                repeated.insert(at, indices[at]);
                assert!(!rise_strictly(&repeated));
                repeated[at] = 0;
                assert!(decrement(&mut repeated));
            }
        }
    }
}
