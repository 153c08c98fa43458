//! The inner loops of products. The order of their sums is fixed, so every machine gives the same bits.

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
#[inline]
fn weighted_sum<T: Real, U: Copy>(values: &[T], others: &[U], factor: impl Fn(U) -> T) -> T {
    let (lefts, left) = values.as_chunks::<4>();
    let (rights, right) = others.as_chunks::<4>();
    let mut sums = [T::zeroed(); 4];
    for (x, y) in lefts.iter().zip(rights) {
        for lane in 0..4 {
            sums[lane] += x[lane] * factor(y[lane]);
        }
    }
    let [a, b, c, d] = sums;
    left.iter().zip(right).fold((a + b) + (c + d), |sum, (&x, &y)| sum + x * factor(y))
}

#[inline]
pub fn dot<T: Real>(left: &[T], right: &[T]) -> T {
    weighted_sum(left, right, |y| y)
}

#[inline]
pub fn sparse_dot<T: Real>(values: &[T], indices: &[u32], dense: &[T]) -> T {
    weighted_sum(values, indices, |index| dense[index as usize])
}
