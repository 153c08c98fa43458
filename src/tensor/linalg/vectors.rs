//! The inner loops of products. The order of their sums is fixed, so every machine gives the same bits.

use wide::f64x2;

use crate::tensor::outlined::outlined;
use crate::tensor::real::Real;

#[inline(always)]
fn splat<T: Real>(x: T) -> T::Lanes {
    [x, x, x, x].into()
}

/// target += factor · source
pub fn add_scaled<T: Real>(target: &mut [T], factor: T, source: &[T]) {
    let width = target.len().min(source.len());
    let (sums, last_sums) = target[..width].as_chunks_mut::<4>();
    let (lanes, last) = source[..width].as_chunks::<4>();
    for (sum, &x) in sums.iter_mut().zip(lanes) {
        *sum = (T::Lanes::from(*sum) + splat(factor) * x.into()).into();
    }
    last_sums.iter_mut().zip(last).for_each(|(sum, &x)| *sum += factor * x);
}

/// [`add_scaled`] for each of `count` terms in turn, four per pass over the target.
#[inline(always)]
pub fn add_all<'a, T: Real>(target: &mut [T], count: usize, term: impl Fn(usize) -> (T, &'a [T])) {
    let mut terms = [(T::zeroed(), &[][..]); 4];
    for at in 0..count {
        terms[at % 4] = term(at);
        if at % 4 == 3 {
            add_four(target, &terms);
        }
    }
    for &(factor, source) in &terms[..count % 4] {
        add_scaled(target, factor, source);
    }
}

fn add_four<T: Real>(target: &mut [T], &[(p, a), (q, b), (r, c), (s, d)]: &[(T, &[T]); 4]) {
    let width = target.len();
    let a = &a[..width];
    let b = &b[..width];
    let c = &c[..width];
    let d = &d[..width];
    let (sums, last_sums) = target.as_chunks_mut::<4>();
    let lanes = |items: &[T], at: usize| T::Lanes::from(items.as_chunks().0[at]);
    for (at, sum) in sums.iter_mut().enumerate() {
        let half = T::Lanes::from(*sum) + splat(p) * lanes(a, at) + splat(q) * lanes(b, at);
        *sum = (half + splat(r) * lanes(c, at) + splat(s) * lanes(d, at)).into();
    }
    for (sum, at) in last_sums.iter_mut().zip(width / 4 * 4..) {
        *sum = *sum + p * a[at] + q * b[at] + r * c[at] + s * d[at];
    }
}

/// Σ values[i] · factor(others[i]), in four lanes.
#[inline(always)]
fn weighted_sum<T: Real, U: Copy>(values: &[T], others: &[U], factor: impl Fn(U) -> T) -> T {
    let (lefts, left) = values.as_chunks::<4>();
    let (rights, right) = others.as_chunks::<4>();
    let mut sums = splat(T::zeroed());
    for (&x, &[p, q, r, s]) in lefts.iter().zip(rights) {
        sums = sums + T::Lanes::from(x) * [factor(p), factor(q), factor(r), factor(s)].into();
    }
    let [a, b, c, d] = sums.into();
    left.iter().zip(right).fold((a + b) + (c + d), |sum, (&x, &y)| sum + x * factor(y))
}

#[inline]
pub fn dot<T: Real>(left: &[T], right: &[T]) -> T {
    weighted_sum(left, right, |y| y)
}

/// [`dot`], computed in float64.
pub fn wide_dot<T: Real>(left: &[T], right: &[T]) -> f64 {
    let (lefts, left) = left.as_chunks::<4>();
    let (rights, right) = right.as_chunks::<4>();
    let mut sums = [f64x2::ZERO; 2];
    for (&x, &y) in lefts.iter().zip(rights) {
        let [x, y] = [T::widened(x), T::widened(y)];
        sums = [sums[0] + x[0] * y[0], sums[1] + x[1] * y[1]];
    }
    let [a, b] = (sums[0] + sums[1]).to_array();
    left.iter().zip(right).fold(a + b, |sum, (&x, &y)| sum + x.into() * y.into())
}

#[inline(never)]
pub fn sparse_dot<T: Real>(values: &[T], indices: &[u32], dense: &[T]) -> T {
    weighted_sum(values, indices, |index| dense[index as usize])
}

/// target = Σ values[i] · row indices[i] of `dense`, whose rows are as long as `target`. It takes a
/// strip of columns at a time, as wide as the registers hold.
pub fn combine_rows<T: Real>(target: &mut [T], values: &[T], indices: &[u32], dense: &[T]) {
    let width = target.len();
    let mut start = 0;
    while start < width && !values.is_empty() {
        let rest = &mut target[start..];
        let columns = &dense[start..];
        start += match rest.len() {
            32.. if size_of::<T>() == 4 => {
                outlined!(strip::<T, 8>, rest, values, indices, columns, width)
            }
            16.. => outlined!(strip::<T, 4>, rest, values, indices, columns, width),
            8.. => outlined!(strip::<T, 2>, rest, values, indices, columns, width),
            4.. => outlined!(strip::<T, 1>, rest, values, indices, columns, width),
            _ => {
                rest[0] = weighted_sum(values, indices, |index| columns[index as usize * width]);
                1
            }
        };
    }
}

/// The first 4·`N` columns of [`combine_rows`], and their number.
#[inline(never)]
fn strip<T: Real, const N: usize>(
    target: &mut [T],
    values: &[T],
    indices: &[u32],
    dense: &[T],
    width: usize,
) -> usize {
    let mut sums = [splat(T::zeroed()); N];
    for (&value, &index) in values.iter().zip(indices) {
        let row = dense[index as usize * width..][..4 * N].as_chunks::<4>().0;
        for (sum, &four) in sums.iter_mut().zip(row) {
            *sum = *sum + splat(value) * four.into();
        }
    }
    target.as_chunks_mut::<4>().0.iter_mut().zip(sums).for_each(|(four, sum)| *four = sum.into());
    4 * N
}
