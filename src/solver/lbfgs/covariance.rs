//! The curvature-weighted covariance of frequent features, from a sample of the rows.
//!
//! Matrices are symmetric or upper triangular, so only the upper triangle is filled.

use serde::{Deserialize, Serialize};
use wide::f64x4;

use super::problem::{Problem, Tier};
use crate::constants::BLOCK_ROWS_EACH;
use crate::error::Result;
use crate::memory;
use crate::objective::Examples;
use crate::random::Random;
use crate::work::Work;

/// Sampled rows that are multiplied at a time, and matrix rows per task.
const ROWS: usize = 64;
const BAND: usize = 16;
/// Float64 multiplications per unit of work.
const PRODUCTS: f64 = 4.0;

/// to += sign·Σ r₀·r, where r is the last `to.len()` values of each row of `matrix`.
#[inline(never)]
fn add_lines(to: &mut [f64], matrix: &[f64], size: usize, sign: f64) {
    let mut starts = [0; 4];
    let mut count = 0;
    let length = to.len();
    let mut start = size - length;
    while start < matrix.len() {
        // Skip rows with r₀ = 0 without a branch: the next row overwrites their slot.
        while count < 4 && start < matrix.len() {
            starts[count] = start;
            count += usize::from(matrix[start] != 0.0);
            start += size;
        }
        if count > 0 {
            let mut factors = [0.0; 4];
            let mut lines = [&matrix[starts[0]..][..length]; 4];
            for at in 0..count {
                factors[at] = sign * matrix[starts[at]];
                lines[at] = &matrix[starts[at]..][..length];
            }
            add_four(to, factors, lines);
        }
        count = 0;
    }
}

/// Four at a time saves loads and stores.
#[inline]
fn add_four(to: &mut [f64], [a, b, c, d]: [f64; 4], [w, x, y, z]: [&[f64]; 4]) {
    let (fours, rest) = to.as_chunks_mut::<4>();
    let count = fours.len();
    let w4 = &w.as_chunks().0[..count];
    let x4 = &x.as_chunks().0[..count];
    let y4 = &y.as_chunks().0[..count];
    let z4 = &z.as_chunks().0[..count];
    for at in 0..count {
        let sum = (term(a, w4[at]) + term(b, x4[at])) + (term(c, y4[at]) + term(d, z4[at]));
        fours[at] = (f64x4::new(fours[at]) + sum).to_array();
    }
    for (to, at) in rest.iter_mut().zip(4 * count..) {
        *to += (a * w[at] + b * x[at]) + (c * y[at] + d * z[at]);
    }
}

#[inline]
fn term(factor: f64, values: [f64; 4]) -> f64x4 {
    f64x4::new([factor, factor, factor, factor]) * f64x4::new(values)
}

fn work_per_row(tier: &Tier) -> f64 {
    tier.features.len() as f64 * (4.0 + 0.5 * tier.entries / PRODUCTS)
}

/// Rows to sample: more than the minimum, as long as they cost less than a sweep.
fn sample_size(tier: &Tier, problem: &Problem) -> f64 {
    let cheap = problem.sweep_work() / work_per_row(tier);
    (BLOCK_ROWS_EACH * tier.features.len() as f64).max(cheap).max(1000.0).min(problem.rows)
}

pub fn factoring_work(features: usize) -> f64 {
    (features as f64).powi(3) / (6.0 * PRODUCTS)
}

/// The work of sampling the tier's covariance and factoring it once.
pub fn work_for(tier: &Tier, problem: &Problem) -> f64 {
    sample_size(tier, problem) * work_per_row(tier) + factoring_work(tier.features.len())
}

/// The features' weighted means and covariance, normalised by the total curvature.
#[derive(Clone, Serialize, Deserialize)]
pub struct Covariance {
    /// In ascending order.
    pub features: Vec<u32>,
    pub means: Vec<f64>,
    pub matrix: Vec<f64>,
}

pub struct Sampler {
    features: Vec<u32>,
    /// The share of the rows to take.
    rate: f64,
    random: Random,
    /// With w a sampled row's weight: Σw, Σw·x, Σw·xxᵀ, and the sampling variance of Σw·x².
    total: f64,
    sums: Vec<f64>,
    products: Vec<f64>,
    noise: Vec<f64>,
}

impl Sampler {
    pub fn new(tier: &Tier, problem: &Problem, seed: u64) -> Result<Self> {
        let size = tier.features.len();
        Ok(Self {
            features: tier.features.clone(),
            rate: sample_size(tier, problem) / problem.rows,
            random: Random::new(seed),
            total: 0.0,
            sums: vec![0.0; size],
            products: memory::zeroed(size * size)?,
            noise: vec![0.0; size],
        })
    }

    /// Importance sampling: picks rows by curvature and norm, with weight curvature / probability.
    pub async fn add(
        &mut self,
        examples: &Examples,
        rows: &[u32],
        curvatures: &[f32],
        work: &Work,
    ) -> Result<()> {
        let all =
            || rows.iter().map(|&row| row as usize).zip(curvatures.iter().map(|&h| f64::from(h)));
        let norm = |row: usize| f64::from(examples.facts[row].norm.min(f32::MAX));
        let (plain, long) = all().fold((0.0, 0.0), |(a, b), (row, h)| (a + h, b + h * norm(row)));
        let size = self.features.len();
        let wanted = 0.5 * self.rate * rows.len() as f64;
        let mut places = memory::filled(u16::MAX, examples.x.columns())?;
        for (place, &j) in (0..).zip(&self.features) {
            places.get_mut(j as usize).into_iter().for_each(|own| *own = place);
        }
        let mut taken = memory::with_capacity(ROWS * size)?;
        for (row, h) in all().filter(|&(_, h)| h > 0.0) {
            let chance = if self.rate < 1.0 {
                (wanted * h * (1.0 / plain + norm(row) / long)).min(1.0)
            } else {
                1.0
            };
            if self.random.unit() >= chance {
                continue;
            }
            let root = (h / chance).sqrt();
            let start = taken.len();
            taken.resize(start + size, 0.0);
            self.total += root * root;
            examples.x.row(row).for_each(|j, x| {
                let place = usize::from(places[j]);
                let x = root * f64::from(x);
                if place < size {
                    taken[start + place] = x;
                    self.sums[place] += root * x;
                    self.noise[place] += (1.0 - chance) * x.powi(4);
                }
            });
            if taken.len() == ROWS * size {
                self.multiply(&mut taken, work);
                work.pause().await?;
            }
        }
        self.multiply(&mut taken, work);
        Ok(())
    }

    fn multiply(&mut self, taken: &mut Vec<f64>, work: &Work) {
        let size = self.features.len();
        let band = if size < 4 * BAND { size } else { BAND };
        let mut bands: Vec<_> = self.products.chunks_mut(band * size).collect();
        work.each(&mut bands, |number, lines| {
            for (i, line) in (number * band..).zip(lines.chunks_exact_mut(size)) {
                add_lines(&mut line[i..], taken, size, 1.0);
            }
        });
        taken.clear();
    }

    pub fn sums(&mut self) -> [&mut [f64]; 4] {
        [std::slice::from_mut(&mut self.total), &mut self.sums, &mut self.products, &mut self.noise]
    }

    /// `variance` gives a feature's variance over all rows. `None` if no row had any curvature.
    pub fn finish(self, variance: &dyn Fn(usize) -> f64) -> Option<Covariance> {
        let Self { features, total, sums, products: mut matrix, noise, .. } = self;
        let means: Vec<f64> = sums.iter().map(|sum| sum / total).collect();
        for (i, line) in matrix.chunks_exact_mut(features.len()).enumerate() {
            let relative_noise = noise[i] / (line[i] * line[i]).max(f64::MIN_POSITIVE);
            for (cell, mean) in line[i..].iter_mut().zip(&means[i..]) {
                *cell = *cell / total - means[i] * mean;
            }
            // Inflate the diagonal of a rarely sampled feature, which may look collinear by chance.
            let ridged = line[i] * (1.0 + 1e-9 + relative_noise * relative_noise);
            line[i] = ridged.max(0.5 * variance(features[i] as usize));
        }
        (total > 0.0 && total.is_finite()).then_some(Covariance { features, means, matrix })
    }
}

/// The Cholesky factor of a covariance over some of its features.
pub struct CovarianceFactor {
    /// The features covered, in ascending order.
    pub features: Vec<u32>,
    upper: Vec<f64>,
}

impl CovarianceFactor {
    /// Factors `times` the covariance restricted to `places`, with each diagonal element replaced
    /// by `diagonal(feature, element)`.
    pub fn new(
        covariance: &Covariance,
        places: &[usize],
        times: f64,
        diagonal: &dyn Fn(usize, f64) -> f64,
    ) -> Result<Self> {
        let size = places.len();
        let features = places.iter().map(|&i| covariance.features[i]);
        let mut factor = Self { features: features.collect(), upper: memory::zeroed(size * size)? };
        for (i, &place) in places.iter().enumerate() {
            let (above, below) = factor.upper.split_at_mut(i * size);
            let line = &mut below[i..size];
            let source = &covariance.matrix[place * covariance.features.len()..];
            line.iter_mut().zip(&places[i..]).for_each(|(cell, &j)| *cell = times * source[j]);
            let whole = diagonal(factor.features[i] as usize, line[0]);
            line[0] = whole;
            add_lines(line, above, size, -1.0);
            if line[0] > 1e-12 * whole {
                let scale = 1.0 / line[0].sqrt();
                line.iter_mut().for_each(|cell| *cell *= scale);
            } else {
                // The feature is collinear with earlier ones up to rounding, so use only its diagonal.
                line.fill(0.0);
                line[0] = if whole > 0.0 { whole.sqrt() } else { f64::INFINITY };
            }
        }
        Ok(factor)
    }

    /// Multiplies by the inverse of the factored matrix.
    pub fn solve(&self, values: &mut [f64]) {
        let size = values.len();
        let line = |i: usize| &self.upper[i * size + i..(i + 1) * size];
        for i in 0..size {
            values[i] /= line(i)[0];
            let own = values[i];
            let (x, last_x) = values[i + 1..].as_chunks_mut::<4>();
            let (u, last_u) = line(i)[1..].as_chunks::<4>();
            x.iter_mut().zip(u).for_each(|(x, &u)| *x = (f64x4::new(*x) - term(own, u)).to_array());
            last_x.iter_mut().zip(last_u).for_each(|(x, u)| *x -= own * u);
        }
        for i in (0..size).rev() {
            let (u, last_u) = line(i)[1..].as_chunks::<4>();
            let (x, last_x) = values[i + 1..].as_chunks::<4>();
            let sums = u
                .iter()
                .zip(x)
                .fold(f64x4::ZERO, |sums, (&u, &x)| sums + f64x4::new(u) * f64x4::new(x));
            let known =
                last_u.iter().zip(last_x).map(|(u, x)| u * x).chain(sums.to_array()).sum::<f64>();
            values[i] = (values[i] - known) / line(i)[0];
        }
    }
}
