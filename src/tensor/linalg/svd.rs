//! Truncated SVD by randomised subspace iteration (Halko, Martinsson and Tropp, 2011, algorithms 4.4
//! and 5.1). Orthonormal bases Q and P are refined in turn, as Q ← orth(A·P) and P ← orth(Aᵀ·Q).
//! Then A ≈ Q·(QᵀAP)·Pᵀ, and the SVD of the small matrix in the middle gives that of A.

use super::product::Multiplier;
use super::tall::Tall;
use super::vectors::dot;
use crate::error::Result;
use crate::random::Random;
use crate::tensor::real::{Real, as_real};
use crate::tensor::{Dense, Form, Layout, Reduction, Shape, Tensor};
use crate::work::Work;
use crate::{ensure, memory};

/// Columns beyond the rank, which speed the convergence of the last ones wanted.
const OVERSAMPLES: usize = 10;
/// The fewest and most default iterations: 5, as in scikit-learn's `TruncatedSVD`, and more if cheap.
const ITERATIONS: (usize, usize) = (5, 100);
/// Multiplications that take about a tenth of a second.
const CHEAP: f64 = 3e8;
/// Values of `apart` for [`Tall::orthonormal`]. A basis that will be refined again need only be far
/// from degenerate.
const ROUGHLY_APART: f64 = 1e-8;
const WELL_APART: f64 = 0.25;

/// A checked snapshot of the matrix. It may run later and on any thread.
pub struct Svd {
    matrix: Tensor,
    rank: usize,
    iterations: Option<usize>,
    random: Random,
}

impl Svd {
    pub fn new(matrix: &Tensor, rank: usize, iterations: Option<usize>, seed: u64) -> Result<Self> {
        let (rows, columns) = matrix.shape().as_matrix("svd")?;
        ensure!(
            (1..=rows.min(columns)).contains(&rank),
            OutOfRange,
            "rank must be from 1 to {} for shape {}, not {rank}",
            rows.min(columns),
            matrix.shape()
        );
        Dense::checked_size(&Shape::new(&[rows.max(columns), rank])?)?;
        Ok(Self { matrix: matrix.snapshot()?, rank, iterations, random: Random::new(seed) })
    }

    /// U, the singular values in falling order, and V.
    pub async fn run(mut self, work: &Work) -> Result<[Tensor; 3]> {
        let layout = if self.matrix.is_dense() { Layout::Dense } else { Layout::Compressed };
        let form = Form::row_major(layout, self.matrix.dtype().of_products());
        self.matrix = self.matrix.convert(form)?;
        let largest = self.matrix.reduce_to_vec(Reduction::NormInfinity, None)?[0];
        ensure!(largest.is_finite(), InvalidData, "svd needs finite values, and one is {largest}");
        // Scaling by a power of two is exact, and keeps squares from overflowing or underflowing.
        let exponent = libm::frexp(largest).1.clamp(-1000, 1000);
        let unit = if exponent.abs() > 20 { libm::ldexp(1.0, exponent) } else { 1.0 };
        if unit != 1.0 {
            self.matrix.scale(unit.recip())?;
        }
        work.pause().await?;
        let transposed = Multiplier::new(&self.matrix.transpose()?.convert(form)?)?;
        as_real!(form.dtype, T => self.factorize::<T>(&transposed, unit, work).await)
    }

    async fn factorize<T: Real>(
        &mut self,
        transposed: &Multiplier,
        unit: f64,
        work: &Work,
    ) -> Result<[Tensor; 3]> {
        let (rows, columns) = self.matrix.shape().as_matrix("svd")?;
        let width = (self.rank + OVERSAMPLES).next_multiple_of(8).min(rows.min(columns));
        let iterations = self.iterations.unwrap_or(self.default_iterations(width)?) as u64;
        let matrix = &Multiplier::new(&self.matrix)?;
        let random = &mut self.random;

        let mut p = Tall::<T>::zeros(columns, width)?;
        p.items.iter_mut().for_each(|item| *item = T::rounded(2.0 * random.unit() - 1.0));
        for iteration in 0..iterations {
            work.report(iteration, iterations + 2);
            for side in [matrix, transposed] {
                p = p.after(side, work).await?;
                p = p.orthonormal(ROUGHLY_APART, random, work).await?;
            }
        }
        work.report(iterations, iterations + 2);
        p = p.after(matrix, work).await?;
        let q = p.orthonormal(WELL_APART, random, work).await?;
        let image = q.after(transposed, work).await?;
        let p = Tall { width, items: memory::copied(&image.items)? };
        let p = p.orthonormal(WELL_APART, random, work).await?;
        let middle = image.gram(&p, work).await?;
        drop(image);

        let Factors { left, values, right } = decompose(middle, self.rank, work).await?;
        let right = right.orthonormal(WELL_APART, random, work).await?;
        let mut u = q.times(&left, work).await?;
        let mut v = p.times(&right, work).await?;
        fix_signs(&mut u, &mut v);
        work.report(iterations + 2, iterations + 2);
        let values = values.iter().map(|value| T::rounded(value * unit)).collect();
        let values = Dense::new(T::into_values(values), Shape::new(&[self.rank])?, false)?;
        Ok([u.into_tensor()?, Tensor::Dense(values), v.into_tensor()?])
    }

    fn default_iterations(&self, width: usize) -> Result<usize> {
        let sides: f64 = self.matrix.shape().iter().map(|&length| length as f64).sum();
        let width = width as f64;
        let cost = width * (2.0 * self.matrix.stored()? as f64 + 2.0 * (sides + width) * width);
        Ok(((CHEAP / cost) as usize).clamp(ITERATIONS.0, ITERATIONS.1))
    }
}

/// Singular vectors are defined only up to sign, so make the largest element of each in V positive.
fn fix_signs<T: Real>(u: &mut Tall<T>, v: &mut Tall<T>) {
    let mut largest = vec![0f64; v.width];
    for row in v.items.chunks(v.width) {
        for (largest, &x) in largest.iter_mut().zip(row) {
            if x.into().abs() > largest.abs() {
                *largest = x.into();
            }
        }
    }
    let signs: Vec<_> = largest.iter().map(|&x| T::rounded(1f64.copysign(x))).collect();
    for row in u.items.chunks_mut(signs.len()).chain(v.items.chunks_mut(signs.len())) {
        row.iter_mut().zip(&signs).for_each(|(x, &sign)| *x = *x * sign);
    }
}

// The SVD of a small square matrix, by Hestenes' one-sided Jacobi method: rows are rotated in pairs
// until all are orthogonal. It finds small singular values to a high relative accuracy.

/// Jacobi converges quadratically, and usually takes about ten sweeps.
const MAX_SWEEPS: usize = 40;

/// The largest singular values, with a column for each in `left` and `right`.
pub struct Factors {
    pub left: Tall<f64>,
    pub values: Vec<f64>,
    /// A column is zero or arbitrary where its singular value is zero.
    pub right: Tall<f64>,
}

/// `matrix` = left · diag(values) · rightᵀ, cut to `rank`.
pub async fn decompose(mut matrix: Tall<f64>, rank: usize, work: &Work) -> Result<Factors> {
    let width = matrix.width;
    let mut turns = Tall::<f64>::zeros(width, width)?;
    turns.items.iter_mut().step_by(width + 1).for_each(|one| *one = 1.0);
    for _ in 0..MAX_SWEEPS {
        let mut has_turned = false;
        for i in 0..width {
            for j in i + 1..width {
                let (a, b) = pair(&mut matrix, i, j);
                let Some(rotation) = orthogonalizing(a, b) else { continue };
                rotate((a, b), rotation);
                rotate(pair(&mut turns, i, j), rotation);
                has_turned = true;
            }
            work.pause().await?;
        }
        if !has_turned {
            break;
        }
    }
    // Norms are not negative, so their bit patterns sort in the same order.
    let lengths = matrix.items.chunks(width).map(|row| !dot(row, row).sqrt().to_bits());
    let mut order = memory::collected(lengths.zip(0..width as u32))?;
    order.sort_unstable();
    let mut left = Tall::zeros(width, rank)?;
    let mut right = Tall::zeros(width, rank)?;
    let mut values = memory::with_capacity(rank)?;
    for (column, &(key, row)) in order[..rank].iter().enumerate() {
        let value = f64::from_bits(!key);
        let start = row as usize * width;
        let scale = if value > 0.0 { value.recip() } else { 0.0 };
        left.column(column).zip(&turns.items[start..]).for_each(|(to, x)| *to = *x);
        right.column(column).zip(&matrix.items[start..]).for_each(|(to, x)| *to = x * scale);
        values.push(value);
    }
    Ok(Factors { left, values, right })
}

fn pair(matrix: &mut Tall<f64>, i: usize, j: usize) -> (&mut [f64], &mut [f64]) {
    let (early, late) = matrix.items.split_at_mut(j * matrix.width);
    (&mut early[i * matrix.width..][..matrix.width], &mut late[..matrix.width])
}

/// The cosine and sine of the smallest rotation that makes two rows orthogonal; `None` if they are.
fn orthogonalizing(a: &[f64], b: &[f64]) -> Option<(f64, f64)> {
    let aa = dot(a, a);
    let bb = dot(b, b);
    let ab = dot(a, b);
    if ab.abs() <= f64::EPSILON * (a.len() as f64 * aa).sqrt() * bb.sqrt() {
        return None;
    }
    let cotangent = (bb - aa) / (2.0 * ab);
    let tangent = 1f64.copysign(cotangent) / (cotangent.abs() + libm::hypot(1.0, cotangent));
    let cosine = (1.0 + tangent * tangent).sqrt().recip();
    Some((cosine, cosine * tangent))
}

fn rotate((a, b): (&mut [f64], &mut [f64]), (cosine, sine): (f64, f64)) {
    for (x, y) in a.iter_mut().zip(b) {
        (*x, *y) = (cosine * *x - sine * *y, sine * *x + cosine * *y);
    }
}
