//! Dense row-major matrices of few columns: the bases that the SVD works with.

use super::MULTIPLICATIONS_PER_TASK;
use super::product::Multiplier;
use super::vectors::{add_all, add_scaled};
use crate::error::Result;
use crate::memory;
use crate::random::Random;
use crate::tensor::real::Real;
use crate::tensor::{Dense, Shape, Tensor};
use crate::work::Work;

/// A column counts as linearly dependent if less than this share of its squared norm is outside the
/// span of the earlier ones. Anything smaller is rounding error in the Gram matrix.
const DEPENDENT: f64 = 1e-11;
/// Rows that are widened to float64 together, and stay in the L1 cache.
const ROWS_A_BLOCK: usize = 16;

pub struct Tall<T> {
    pub width: usize,
    pub items: Vec<T>,
}

impl<T: Real> Tall<T> {
    pub fn zeros(rows: usize, width: usize) -> Result<Self> {
        let size = Dense::checked_size(&Shape::new(&[rows, width])?)?;
        Ok(Self { width, items: memory::zeroed(size)? })
    }

    pub fn rows(&self) -> usize {
        self.items.len() / self.width
    }

    pub fn column(&mut self, column: usize) -> impl Iterator<Item = &mut T> {
        self.items[column..].iter_mut().step_by(self.width)
    }

    pub fn randomize(&mut self, column: usize, random: &mut Random) {
        self.column(column).for_each(|item| *item = T::rounded(2.0 * random.unit() - 1.0));
    }

    pub fn into_tensor(self) -> Result<Tensor> {
        let shape = Shape::matrix(self.rows(), self.width);
        Ok(Tensor::Dense(Dense::new(T::into_values(self.items), shape, false)?))
    }

    /// `matrix` × self.
    pub async fn after(&self, matrix: &Multiplier, work: &Work) -> Result<Self> {
        let mut result = Self::zeros(matrix.rows(), self.width)?;
        matrix.add_product(&self.items, self.width, &mut result.items, work).await?;
        Ok(result)
    }

    /// self × `small`.
    pub async fn times(&self, small: &Tall<f64>, work: &Work) -> Result<Self> {
        let factors = memory::collected(small.items.iter().map(|&x| T::rounded(x)))?;
        let mut result = Self::zeros(self.rows(), small.width)?;
        // The zeros that a row starts with are skipped, which halves a triangular product.
        let leading = |row: &[T]| row.iter().take_while(|&&x| x == T::zeroed()).count() / 4 * 4;
        let groups = factors.chunks(4 * small.width);
        let starts = memory::collected(
            groups.clone().map(|rows| rows.chunks(small.width).map(leading).min().unwrap_or(0)),
        )?;
        let step = (4 * MULTIPLICATIONS_PER_TASK / factors.len()).max(1);
        work.fill_rows(&mut result.items, small.width, step, |rows, part| {
            let sources = self.items[rows.start * self.width..].chunks(self.width);
            for (target, source) in part.chunks_mut(small.width).zip(sources) {
                for ((x, rows), &start) in source.chunks(4).zip(groups.clone()).zip(&starts) {
                    let term = |nth: usize| (x[nth], &rows[nth * small.width + start..]);
                    add_all(&mut target[start..], x.len(), term);
                }
            }
        })
        .await?;
        Ok(result)
    }

    /// selfᵀ × `other` in float64; only the upper triangle if `other` is `self`.
    pub async fn gram(&self, other: &Self, work: &Work) -> Result<Tall<f64>> {
        let width = self.width;
        let step = (2 * MULTIPLICATIONS_PER_TASK / (width * width)).max(4 * ROWS_A_BLOCK) * width;
        let mut total = Tall::zeros(width, width)?;
        let mut sums = Vec::new();
        for start in (0..self.items.len()).step_by(step) {
            let end = self.items.len().min(start + step);
            sums.push((start..end, Ok(Vec::new())));
            if sums.len() == 4 * work.workers() || end == self.items.len() {
                work.each_paced(&mut sums, |_, (span, sum)| {
                    *sum = gram_of(&self.items[span.clone()], &other.items[span.clone()], width);
                })
                .await?;
                for (_, sum) in sums.drain(..) {
                    add_scaled(&mut total.items, 1.0, &sum?);
                }
            }
        }
        Ok(total)
    }

    /// Orthonormalises the columns by Cholesky QR: Q = Y·R⁻¹, where RᵀR = YᵀY. A dependent column
    /// is replaced by a random one. Nearly parallel columns lose accuracy, so passes repeat until
    /// every column entered one with over `apart` of its squared norm outside the span of the
    /// earlier ones.
    pub async fn orthonormal(
        mut self,
        apart: f64,
        random: &mut Random,
        work: &Work,
    ) -> Result<Self> {
        loop {
            let (inverse, shares) = inverse_factor(self.gram(&self, work).await?, work).await?;
            self = self.times(&inverse, work).await?;
            for (column, _) in shares.iter().enumerate().filter(|&(_, &share)| share == 0.0) {
                self.randomize(column, random);
            }
            if shares.iter().all(|&share| share > apart) {
                return Ok(self);
            }
        }
    }
}

fn gram_of<T: Real>(left: &[T], right: &[T], width: usize) -> Result<Vec<f64>> {
    let is_symmetric = std::ptr::eq(left, right);
    let mut sums = memory::zeroed(width * width)?;
    let mut wide = memory::zeroed::<f64>(ROWS_A_BLOCK * width)?;
    for (left, right) in left.chunks(wide.len()).zip(right.chunks(wide.len())) {
        wide.iter_mut().zip(right).for_each(|(wide, &x)| *wide = x.into());
        for (i, sums) in sums.chunks_mut(width).enumerate() {
            let start = if is_symmetric { i / 4 * 4 } else { 0 };
            let term = |row: usize| (left[row * width + i].into(), &wide[row * width + start..]);
            add_all(&mut sums[start..], left.len() / width, term);
        }
    }
    Ok(sums)
}

/// R⁻¹ for the upper triangle of a Gram matrix RᵀR, and the share of each column's squared length
/// that is outside the span of the earlier ones. A dependent column has 0, and zeros in R⁻¹.
async fn inverse_factor(mut gram: Tall<f64>, work: &Work) -> Result<(Tall<f64>, Vec<f64>)> {
    let width = gram.width;
    let mut shares = memory::collected(gram.items.iter().copied().step_by(width + 1))?;
    // Row operations that turn the Gram matrix into R turn the identity into R⁻ᵀ.
    let mut lower = Tall::<f64>::zeros(width, width)?;
    for (j, share) in shares.iter_mut().enumerate() {
        let (row, later) = gram.items[j * width..].split_at_mut(width);
        let (steps, later_steps) = lower.items[j * width..].split_at_mut(width);
        *share = if row[j] > DEPENDENT * *share { row[j] / *share } else { 0.0 };
        let scale = if *share > 0.0 { row[j].sqrt().recip() } else { 0.0 };
        steps[j] = 1.0;
        row[j..].iter_mut().chain(&mut steps[..=j]).for_each(|x| *x *= scale);
        for (i, (other, other_steps)) in
            (j + 1..).zip(later.chunks_mut(width).zip(later_steps.chunks_mut(width)))
        {
            add_scaled(&mut other[i..], -row[i], &row[i..]);
            add_scaled(other_steps, -row[i], &steps[..=j]);
        }
        work.pause().await?;
    }
    for (at, item) in gram.items.iter_mut().enumerate() {
        *item = lower.items[at % width * width + at / width];
    }
    Ok((gram, shares))
}
