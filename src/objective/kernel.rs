//! The inner loops: rows times weights, and weights plus multiples of rows.
//!
//! The `unsafe` kernels do not check bounds. Each is sound if the cells hold a whole stride for
//! every index of the row.

use wide::f32x4;

use crate::simd::{splat, total, vector};

/// Storage for per-feature values. `at` is an offset from the start of the whole array.
pub trait Cells: Copy {
    /// # Safety
    /// `at..at + N` must be in bounds and belong to `feature`.
    unsafe fn load<const N: usize>(self, feature: usize, at: usize) -> [f32; N];

    /// # Safety
    /// As for `load`, and the cells must be writable.
    unsafe fn store<const N: usize>(self, feature: usize, at: usize, values: [f32; N]);
}

impl Cells for *mut f32 {
    #[inline(always)]
    unsafe fn load<const N: usize>(self, _: usize, at: usize) -> [f32; N] {
        // SAFETY: by the caller.
        unsafe { *self.add(at).cast() }
    }

    #[inline(always)]
    unsafe fn store<const N: usize>(self, _: usize, at: usize, values: [f32; N]) {
        // SAFETY: by the caller.
        unsafe { *self.add(at).cast() = values }
    }
}

/// weights·row for one output. The weight is the first of each feature's `STRIDE` cells.
///
/// # Safety
/// See the module.
#[inline(never)]
pub unsafe fn dot_sparse<const STRIDE: usize>(
    cells: impl Cells,
    indices: &[u32],
    values: &[f32],
) -> f32 {
    // SAFETY: by the caller.
    let weight = |j: u32| unsafe { cells.load::<1>(j as usize, j as usize * STRIDE)[0] };
    let (quads, last_indices) = indices.as_chunks::<4>();
    let (lanes, last_values) = values.as_chunks::<4>();
    let mut sums = f32x4::ZERO;
    for (&[a, b, c, d], &x) in quads.iter().zip(lanes) {
        sums += f32x4::from([weight(a), weight(b), weight(c), weight(d)]) * f32x4::from(x);
    }
    let rest = last_indices.iter().zip(last_values).fold(0.0, |sum, (&j, x)| sum + weight(j) * x);
    total(sums) + rest
}

/// Visits entries, unrolled by four: the compiler does not unroll for wasm, and V8 gains from it.
#[inline(always)]
pub fn for_each_entry(indices: &[u32], values: &[f32], mut visit: impl FnMut(usize, f32)) {
    let (quads, last_indices) = indices.as_chunks::<4>();
    let (lanes, last_values) = values.as_chunks::<4>();
    for (&j, &x) in quads.iter().zip(lanes) {
        for n in 0..4 {
            visit(j[n] as usize, x[n]);
        }
    }
    for (&j, &x) in last_indices.iter().zip(last_values) {
        visit(j as usize, x);
    }
}

/// sums += factor·row, for one output.
///
/// # Safety
/// See the module.
#[inline(never)]
pub unsafe fn add_sparse(sums: *mut f32, indices: &[u32], values: &[f32], factor: f32) {
    // SAFETY: by the caller.
    for_each_entry(indices, values, |j, x| unsafe { *sums.add(j) += factor * x });
}

/// sums ← kept·sums + factor·values, over the length of `values`.
pub fn mix_dense((kept, sums): (f32, &mut [f32]), (factor, values): (f32, &[f32])) {
    let (sums, last_sums) = sums[..values.len()].as_chunks_mut::<4>();
    let (values, last_values) = values.as_chunks::<4>();
    for (sum, &x) in sums.iter_mut().zip(values) {
        *sum = (splat(kept) * f32x4::new(*sum) + splat(factor) * f32x4::new(x)).to_array();
    }
    last_sums.iter_mut().zip(last_values).for_each(|(sum, x)| *sum = kept * *sum + factor * x);
}

pub fn add_dense(sums: &mut [f32], values: &[f32], factor: f32) {
    mix_dense((1.0, sums), (factor, values));
}

/// values ← times·factors·values, element by element.
pub fn multiply_dense(values: &mut [f32], factors: &[f32], times: f32) {
    let (factors, last_factors) = factors[..values.len()].as_chunks::<4>();
    let (values, last_values) = values.as_chunks_mut::<4>();
    for (x, &factor) in values.iter_mut().zip(factors) {
        *x = (splat(times) * f32x4::new(factor) * f32x4::new(*x)).to_array();
    }
    last_values.iter_mut().zip(last_factors).for_each(|(x, factor)| *x *= times * factor);
}

pub fn dot_dense(weights: &[f32], values: &[f32]) -> f32 {
    let (w, last_weights) = weights.as_chunks::<16>();
    let (x, last_values) = values.as_chunks::<16>();
    let mut sums = [f32x4::ZERO; 4];
    for (w, x) in w.iter().zip(x) {
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum += vector(w, at) * vector(x, at);
        }
    }
    let rest = last_weights.iter().zip(last_values).fold(0.0, |sum, (w, x)| sum + w * x);
    total((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest
}

/// A dot product accumulated in float64, for equally long vectors that float32 would round too much.
pub fn precise_dot(a: &[f32], b: &[f32]) -> f64 {
    a.chunks(512).zip(b.chunks(512)).map(|(a, b)| f64::from(dot_dense(a, b))).sum()
}

/// Calls `$kernel::<N>` with N = `$count`, if `$count` is in the list.
macro_rules! for_count {
    ($count:expr, [$($n:literal)*], $kernel:ident $arguments:tt) => {
        match $count {
            // SAFETY: by the caller; the vectors lie within the stride.
            $($n => unsafe { $kernel::<$n> $arguments },)*
            _ => {}
        }
    };
}

/// scores ← weights·row for several outputs. `scores` is as long as the stride.
///
/// # Safety
/// See the module.
pub unsafe fn dot_wide(cells: impl Cells, indices: &[u32], values: &[f32], scores: &mut [f32]) {
    // The number of vector accumulators that fit in registers.
    const RUN: usize = 10;
    let stride = scores.len();
    for (first, run) in (0..).step_by(4 * RUN).zip(scores.as_chunks_mut::<4>().0.chunks_mut(RUN)) {
        for_count!(run.len(), [1 2 3 4 5 6 7 8 9 10], dot_run(cells, stride, indices, values, first, run));
    }
}

/// `cells[j] += scaled(j, xⱼ)·moves` for each entry of the row. `moves` is as long as the stride,
/// and its all-zero vectors are skipped.
///
/// # Safety
/// See the module.
pub unsafe fn add_wide(
    cells: impl Cells,
    scaled: impl Fn(usize, f32) -> f32,
    indices: &[u32],
    values: &[f32],
    moves: &[f32],
) {
    let stride = moves.len();
    let mut run = [(0, f32x4::ZERO); 5];
    let mut count = 0;
    for (first, &lanes) in (0..).step_by(4).zip(moves.as_chunks::<4>().0) {
        run[count] = (first, f32x4::new(lanes));
        count += usize::from(!f32x4::new(lanes).simd_eq(f32x4::ZERO).all());
        if count == run.len() || first + 4 == stride {
            for_count!(count, [1 2 3 4 5], add_run(cells, stride, &scaled, indices, values, &run));
            count = 0;
        }
    }
}

#[inline(always)]
unsafe fn dot_run<const N: usize>(
    cells: impl Cells,
    stride: usize,
    indices: &[u32],
    values: &[f32],
    first: usize,
    scores: &mut [[f32; 4]],
) {
    let mut sums = [f32x4::ZERO; N];
    for (&j, &x) in indices.iter().zip(values) {
        let at = j as usize * stride + first;
        let j = j as usize;
        for (n, sum) in sums.iter_mut().enumerate() {
            // SAFETY: by the caller.
            *sum += f32x4::new(unsafe { cells.load(j, at + 4 * n) }) * splat(x);
        }
    }
    for n in 0..N {
        scores[n] = sums[n].to_array();
    }
}

#[inline(always)]
unsafe fn add_run<const N: usize>(
    cells: impl Cells,
    stride: usize,
    scaled: &impl Fn(usize, f32) -> f32,
    indices: &[u32],
    values: &[f32],
    moves: &[(usize, f32x4)],
) {
    let moves: [_; N] = std::array::from_fn(|n| moves[n]);
    for (&j, &x) in indices.iter().zip(values) {
        let j = j as usize;
        let x = splat(scaled(j, x));
        for (first, lanes) in moves {
            let at = j * stride + first;
            // SAFETY: by the caller.
            unsafe { cells.store(j, at, (f32x4::new(cells.load(j, at)) + lanes * x).to_array()) };
        }
    }
}

/// A matrix whose element (line, step) is `values[line·line_stride + step·step_stride]`.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub values: &'a [f32],
    pub line_stride: usize,
    pub step_stride: usize,
}

/// sums += left·right, where the rows of `sums` and `right` are `lanes` long, a multiple of 4.
#[inline(never)]
pub fn multiply_add(sums: &mut [f32], left: Strided, right: &[f32], lanes: usize) {
    let lines = sums.len() / lanes;
    let steps = right.len() / lanes;
    if lines == 0 || steps == 0 {
        return;
    }
    assert!((lines - 1) * left.line_stride + (steps - 1) * left.step_stride < left.values.len());
    assert!(lanes.is_multiple_of(4));
    let right = &right[..steps * lanes];
    let mut line = 0;
    while line < lines {
        let height = if line + 4 <= lines { 4 } else { 1 };
        for lane in (0..lanes).step_by(8) {
            // SAFETY: asserted above; the tile lies within the lines and the lanes.
            unsafe {
                match (height, lane + 8 <= lanes) {
                    (4, true) => tile::<4, 2>(sums, left, right, lanes, (line, lane)),
                    (4, false) => tile::<4, 1>(sums, left, right, lanes, (line, lane)),
                    (_, true) => tile::<1, 2>(sums, left, right, lanes, (line, lane)),
                    (_, false) => tile::<1, 1>(sums, left, right, lanes, (line, lane)),
                }
            }
        }
        line += height;
    }
}

/// Adds one tile of the product, `LINES` rows by `VECTORS` vectors, accumulated in registers.
#[inline(always)]
unsafe fn tile<const LINES: usize, const VECTORS: usize>(
    sums: &mut [f32],
    left: Strided,
    right: &[f32],
    lanes: usize,
    (line, lane): (usize, usize),
) {
    let mut tile = [[f32x4::ZERO; VECTORS]; LINES];
    let mut from_left = line * left.line_stride;
    let mut from_right = lane;
    while from_right < right.len() {
        // SAFETY: by the caller.
        unsafe {
            let vectors = *right.as_ptr().add(from_right).cast::<[[f32; 4]; VECTORS]>();
            for (i, sums) in tile.iter_mut().enumerate() {
                let x = splat(*left.values.get_unchecked(from_left + i * left.line_stride));
                for n in 0..VECTORS {
                    sums[n] += f32x4::new(vectors[n]) * x;
                }
            }
        }
        from_left += left.step_stride;
        from_right += lanes;
    }
    for (i, own) in tile.iter().enumerate() {
        let sums = &mut sums[(line + i) * lanes + lane..][..4 * VECTORS];
        crate::simd::update(sums, |n, sum| sum + own[n]);
    }
}
