//! A first guess at the inverse Hessian, which L-BFGS corrects.
//!
//! It centres the features and divides by the Hessian's diagonal, or for frequent features by their
//! full covariance. So units, offsets and collinear columns do not slow the solver.

use std::ops::Range;
use std::sync::Arc;

use wide::f32x4;

use super::Problem;
use super::covariance::{CovarianceFactor, factoring_work};
use super::curvature::Curvature;
use crate::constants::MIN_CURVATURE;
use crate::error::Result;
use crate::objective::kernel::{add_dense, multiply_dense, precise_dot};
use crate::objective::{Dimensions, Vector};
use crate::simd::{splat, total, update, vector};
use crate::work::Work;

/// Outputs whose curvatures are within this factor share a Cholesky factor.
const GROUP_RATIO: f64 = 4.0;

#[derive(Clone)]
pub struct Preconditioner {
    dimensions: Dimensions,
    pub curvature: Arc<Curvature>,
    /// 1/√(the objective's curvature) for each weight; 0 if the curvature is 0.
    scales: Vector,
    /// One per output, or empty if no covariance is used.
    factors: Vec<Arc<CovarianceFactor>>,
    /// Under L1, each weight's allowed sign; 0 holds the weight at zero.
    pub orthant: Option<Vector>,
    /// Whether a feature's weights sum to zero over the outputs at the optimum.
    is_balanced: bool,
}

/// Subtracts from each feature's weights their mean over the outputs.
pub fn balance(weights: &mut [f32], dimensions: Dimensions) {
    let unpadded =
        f32x4::new([0.0, 1.0, 2.0, 3.0]).simd_le(splat(((dimensions.outputs - 1) % 4) as f32));
    for line in weights.chunks_exact_mut(dimensions.lanes()) {
        let sum = total((0..line.len() / 4).fold(f32x4::ZERO, |sum, at| sum + vector(line, at)));
        let mean = splat(sum / dimensions.outputs as f32);
        let last = line.len() / 4 - 1;
        update(line, |at, weights| weights - if at == last { mean & unpadded } else { mean });
    }
}

impl Preconditioner {
    pub async fn new(curvature: Arc<Curvature>, problem: &Problem, work: &Work) -> Result<Self> {
        let dimensions = problem.dimensions;
        let penalty = &problem.penalty;
        let lanes = dimensions.lanes();
        let totals = curvature.totals(dimensions);
        let total: f64 = totals.iter().sum();
        let mut scales = dimensions.zeros()?;
        dimensions.fill(&mut scales, work, &|places, scales| {
            let lines = scales
                .chunks_exact_mut(lanes)
                .zip(curvature.roots[places.clone()].chunks_exact(lanes));
            for (j, (scales, roots)) in (places.start / lanes..).zip(lines) {
                let mut added = if j < dimensions.features { penalty.curvature(j) } else { 0.0 };
                if added > 0.0 && roots[0] == 0.0 {
                    // A constant feature's centred gradient is rounding error, which must not be
                    // magnified.
                    added += MIN_CURVATURE * total * f64::from(curvature.means[j]).powi(2);
                }
                if lanes > 1 && (1e-30..1e30).contains(&added) && roots[0] < 1e15 {
                    update(scales, |at, _| {
                        f32x4::ONE
                            / (vector(roots, at) * vector(roots, at) + splat(added as f32)).sqrt()
                    });
                    continue;
                }
                for (scale, &root) in scales[..dimensions.outputs].iter_mut().zip(roots) {
                    let whole = f64::from(root).powi(2) + added;
                    *scale = if whole > 1e-74 { (1.0 / whole.sqrt()) as f32 } else { 0.0 };
                }
            }
        });
        let mut factors = Vec::new();
        if let Some(covariance) = curvature.covariance.as_deref().filter(|_| penalty.l1 == 0.0) {
            let places: Vec<usize> = (0..covariance.features.len()).collect();
            let top = totals.iter().copied().fold(0.0, f64::max);
            let group =
                |own: f64| (libm::log(top / own) / libm::log(GROUP_RATIO)).min(5.0) as usize;
            let mut groups = [const { None }; 6];
            for &own in &totals {
                if groups[group(own)].is_none() {
                    let alike = || totals.iter().filter(|&&other| group(other) == group(own));
                    let mean = alike().sum::<f64>() / alike().count() as f64;
                    let factor = CovarianceFactor::new(covariance, &places, mean, &|j, own| {
                        own + penalty.curvature(j)
                    })?;
                    groups[group(own)] = Some(Arc::new(factor));
                    work.pause().await?;
                }
                factors.extend(groups[group(own)].clone());
            }
        }
        let is_balanced = problem.criterion.is_softmax(dimensions.outputs) && penalty.l1 == 0.0;
        Ok(Self {
            dimensions,
            curvature,
            scales: scales.into(),
            factors,
            orthant: None,
            is_balanced,
        })
    }

    /// The preconditioner restricted to the weights that are free in `orthant`. It adds `damping`
    /// times the diagonal, since a long step along collinear features fails if one is clipped at
    /// zero.
    pub async fn within(
        &self,
        orthant: Vector,
        damping: f64,
        problem: &Problem,
        work: &Work,
    ) -> Result<Self> {
        let dimensions = self.dimensions;
        let mut factors = Vec::new();
        if let Some(covariance) = self.curvature.covariance.as_deref() {
            let free = |output: usize| -> Vec<usize> {
                let is_free = |&place: &usize| {
                    orthant[covariance.features[place] as usize * dimensions.lanes() + output]
                        != 0.0
                };
                (0..covariance.features.len()).filter(is_free).collect()
            };
            let free: Vec<_> = (0..dimensions.outputs).map(free).collect();
            if free.iter().map(|places| factoring_work(places.len())).sum::<f64>()
                < 4.0 * problem.sweep_work() + 2e6
            {
                for (places, total) in free.iter().zip(self.curvature.totals(dimensions)) {
                    let diagonal = |j, own| own * (1.0 + damping) + problem.penalty.curvature(j);
                    factors
                        .push(CovarianceFactor::new(covariance, places, total, &diagonal)?.into());
                    work.pause().await?;
                }
            }
        }
        Ok(Self { factors, orthant: Some(orthant), ..self.clone() })
    }

    pub fn only(&self) -> Option<&[f32]> {
        self.orthant.as_ref().map(|orthant| &orthant[..])
    }

    /// Whether the weight at index `place` can move at all.
    #[inline]
    pub fn moves(&self, place: usize) -> bool {
        self.scales[place] != 0.0
    }

    /// For each output, the preconditioned gradient of the features in the covariance block.
    fn block_steps(&self, gradient: &[f32], work: &Work) -> Vec<Vec<f64>> {
        let lanes = self.dimensions.lanes();
        let biases = &gradient[self.dimensions.biases()..];
        let mut blocks = vec![Vec::new(); self.factors.len()];
        work.each(&mut blocks, |output, block| {
            let factor = &self.factors[output];
            let bias = f64::from(biases[output]);
            block.extend(factor.features.iter().map(|&j| {
                f64::from(gradient[j as usize * lanes + output])
                    - f64::from(self.curvature.means[j as usize]) * bias
            }));
            factor.solve(block);
        });
        blocks
    }

    /// Preconditions `part`, the gradient at `places`, given the biases' gradient and
    /// `block_steps`. Returns Σ μⱼ·stepⱼ in each lane, which the biases' steps must offset.
    fn divide(
        &self,
        places: Range<usize>,
        part: &mut [f32],
        biases: &[f32],
        blocks: &[Vec<f64>],
    ) -> Vec<f64> {
        let lanes = self.dimensions.lanes();
        let features = places.start / lanes..places.end / lanes;
        let means = &self.curvature.means[features.clone()];
        let scales = &self.scales[places.clone()];
        if let [bias] = *biases {
            add_dense(part, means, -bias);
            multiply_dense(part, scales, 1.0);
            multiply_dense(part, scales, 1.0);
        } else {
            for ((line, &mean), scales) in
                part.chunks_exact_mut(lanes).zip(means).zip(scales.chunks_exact(lanes))
            {
                update(line, |at, g| {
                    (g - splat(mean) * vector(biases, at)) * vector(scales, at) * vector(scales, at)
                });
            }
        }
        if let Some(only) = self.only() {
            part.iter_mut().zip(&only[places]).for_each(|(step, sign)| *step *= sign.abs());
        }
        for (output, (block, factor)) in blocks.iter().zip(&self.factors).enumerate() {
            let first = factor.features.partition_point(|&j| (j as usize) < features.start);
            let own = factor.features.iter().map(|&j| j as usize).zip(block).skip(first);
            for (j, &step) in own.take_while(|(j, _)| features.contains(j)) {
                part[(j - features.start) * lanes + output] = step as f32;
            }
        }
        if self.is_balanced {
            balance(part, self.dimensions);
        }
        weighted_sums(part, means, lanes)
    }

    /// g ← P⁻¹g, where P approximates the Hessian.
    pub fn apply(&self, vector: &mut [f32], work: &Work) {
        let blocks = self.block_steps(vector, work);
        let (weights, biases) = vector.split_at_mut(self.dimensions.biases());
        let shifts = self
            .dimensions
            .fill(weights, work, &|places, part| self.divide(places, part, biases, &blocks));
        for (lane, (bias, scale)) in
            biases.iter_mut().zip(&self.scales[weights.len()..]).enumerate()
        {
            let shift: f64 = shifts.iter().map(|sums| sums[lane]).sum();
            *bias = (f64::from(*bias * scale * scale) - shift) as f32;
        }
    }

    /// gᵀP⁻¹g.
    pub fn norm(&self, gradient: &[f32], work: &Work) -> f64 {
        let (weights, biases) = gradient.split_at(self.dimensions.biases());
        let blocks = self.block_steps(gradient, work);
        let own = biases
            .iter()
            .zip(&self.scales[weights.len()..])
            .map(|(bias, scale)| f64::from(bias * scale).powi(2));
        own.sum::<f64>()
            + self.dimensions.sum(weights.len(), work, &|places, steps| {
                steps.copy_from_slice(&weights[places.clone()]);
                let shifts = self.divide(places.clone(), steps, biases, &blocks);
                precise_dot(steps, &weights[places])
                    - shifts
                        .iter()
                        .zip(biases)
                        .map(|(shift, &bias)| shift * f64::from(bias))
                        .sum::<f64>()
            })
    }
}

/// Σ μⱼwⱼ in each lane.
pub fn weighted_sums(weights: &[f32], means: &[f32], lanes: usize) -> Vec<f64> {
    if lanes == 1 {
        return vec![precise_dot(weights, means)];
    }
    let mut sums = vec![0.0; lanes];
    for (line, &mean) in weights.chunks_exact(lanes).zip(means) {
        update(&mut sums, |at, sum| sum + vector(line, at) * splat(mean));
    }
    sums.into_iter().map(f64::from).collect()
}
