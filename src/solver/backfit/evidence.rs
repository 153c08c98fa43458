//! A term's Newton system, and the ridge (L2 strength) that maximises its evidence.
//!
//! Near the current fit the loss is −uᵀθ + ½θᵀBθ in a term's coefficients θ. With the prior θⱼ ~
//! N(0, φ/ρⱼ), where φ is the dispersion and ρ the ridge, and M = B + diag(ρ), the best θ is M⁻¹u.
//! The log evidence (marginal likelihood) for the term against omitting it (MacKay, 1992) is
//!
//! ```text
//! ½·uᵀM⁻¹u/φ − ½·ln(det M / ∏ρⱼ)
//! ```

use wide::f64x2;

use crate::error::Result;
use crate::memory;

/// The ratio between successive ridges in the search.
const RIDGE_RATIO: f64 = 4.0;
/// This share of B's diagonal is added to keep it positive definite, since B is summed in float32.
const JITTER: f64 = 1e-6;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (quads, rest) = a.as_chunks::<4>();
    let (other_quads, other_rest) = b[..a.len()].as_chunks::<4>();
    let mut sums = [f64x2::ZERO; 2];
    for (a, b) in quads.iter().zip(other_quads) {
        sums[0] += f64x2::new([a[0], a[1]]) * f64x2::new([b[0], b[1]]);
        sums[1] += f64x2::new([a[2], a[3]]) * f64x2::new([b[2], b[3]]);
    }
    let [low, high] = (sums[0] + sums[1]).to_array();
    rest.iter().zip(other_rest).fold(low + high, |sum, (a, b)| sum + a * b)
}

/// to += factor·from.
#[inline]
pub fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}

/// B and u for one output.
pub struct System {
    /// B in row-major order, or only its diagonal if B is diagonal.
    curvature: Vec<f64>,
    pull: Vec<f64>,
}

impl System {
    /// `descent` is minus the loss's gradient at the `present` coefficients.
    pub fn new(curvature: Vec<f64>, mut descent: Vec<f64>, present: &[f64]) -> Self {
        let size = descent.len();
        for (at, pull) in descent.iter_mut().enumerate() {
            *pull += match curvature.len() == size {
                true => curvature[at] * present[at],
                false => dot(&curvature[at * size..][..size], present),
            };
        }
        Self { curvature, pull: descent }
    }

    fn diagonal(&self, at: usize) -> f64 {
        let size = self.pull.len();
        self.curvature[if self.curvature.len() == size { at } else { at * size + at }]
    }
}

/// The Cholesky factor L of M.
pub struct Cholesky {
    /// The strictly lower triangle, packed row by row; empty if M is diagonal.
    lower: Vec<f64>,
    /// The reciprocals of L's diagonal.
    inverses: Vec<f64>,
}

impl Cholesky {
    /// The ridge of coefficient j is `ridge` times `precisions[j]`.
    fn new(system: &System, ridge: f64, precisions: &[f64]) -> Result<Self> {
        let size = precisions.len();
        let is_diagonal = system.curvature.len() == size;
        let mut lower = memory::zeroed::<f64>(if is_diagonal { 0 } else { size * (size - 1) / 2 })?;
        let mut inverses = memory::zeroed::<f64>(size)?;
        for i in 0..size {
            let added = ridge * precisions[i] + JITTER * system.diagonal(i);
            let mut pivot = system.diagonal(i) + added;
            if !is_diagonal {
                let (earlier, rest) = lower.split_at_mut(i * i.saturating_sub(1) / 2);
                let row = &mut rest[..i];
                let mut start = 0;
                for j in 0..i {
                    let known = dot(&earlier[start..start + j], row);
                    row[j] = (system.curvature[i * size + j] - known) * inverses[j];
                    start += j;
                }
                pivot -= dot(row, row);
            }
            inverses[i] = 1.0 / pivot.max(added).max(f64::MIN_POSITIVE).sqrt();
        }
        Ok(Self { lower, inverses })
    }

    /// vector ← L⁻¹·vector.
    pub fn forward(&self, vector: &mut [f64]) {
        let mut start = 0;
        for (i, inverse) in self.inverses.iter().enumerate() {
            let known = self.lower.get(start..start + i).map_or(0.0, |row| dot(row, vector));
            vector[i] = (vector[i] - known) * inverse;
            start += if self.lower.is_empty() { 1 } else { i };
        }
    }

    /// vector ← L⁻ᵀ·vector.
    pub fn backward(&self, vector: &mut [f64]) {
        let mut end = self.lower.len();
        for (i, inverse) in self.inverses.iter().enumerate().rev() {
            vector[i] *= inverse;
            if end > 0 {
                let solved = vector[i];
                add_scaled(&mut vector[..i], -solved, &self.lower[end - i..end]);
                end -= i;
            }
        }
    }

    /// The diagonal of M⁻¹, if M is diagonal.
    pub fn inverse_diagonal(&self) -> Option<impl Iterator<Item = f64>> {
        self.lower.is_empty().then(|| self.inverses.iter().map(|inverse| inverse * inverse))
    }

    /// ½·ln(det M / ∏ρⱼ), over the coefficients that have a ridge.
    fn complexity(&self, ridge: f64, precisions: &[f64]) -> f64 {
        let mut sum = 0.0;
        // One logarithm for every eight factors, since logarithms are slow.
        for (inverses, precisions) in self.inverses.chunks(8).zip(precisions.chunks(8)) {
            let ratios = inverses.iter().zip(precisions).filter(|&(_, &precision)| precision > 0.0);
            let ratios = ratios.map(|(inverse, precision)| inverse * inverse * ridge * precision);
            sum -= 0.5 * libm::log(ratios.product::<f64>().max(f64::MIN_POSITIVE));
        }
        sum
    }
}

/// A term's factored systems and their evidence, at one ridge.
pub struct Solution {
    pub ridge: f64,
    pub evidence: f64,
    pub dispersion: f64,
    /// The Occam penalty, ½·ln(det M / ∏ρⱼ), which `evidence` already has subtracted.
    pub complexity: f64,
    /// One for each output.
    pub factors: Vec<Cholesky>,
}

/// A term's systems, one for each output. Coefficients without a ridge come first.
pub struct Posterior<'a> {
    pub systems: Vec<System>,
    pub precisions: &'a [f64],
    pub dispersion: f64,
}

impl Posterior<'_> {
    pub fn solve(&self, ridge: f64) -> Result<Solution> {
        let free = self.precisions.iter().take_while(|&&precision| precision == 0.0).count();
        let mut solution = Solution {
            ridge,
            dispersion: self.dispersion,
            evidence: 0.0,
            complexity: 0.0,
            factors: Vec::new(),
        };
        for system in &self.systems {
            let factor = Cholesky::new(system, ridge, self.precisions)?;
            let mut pull = memory::copied(&system.pull)?;
            factor.forward(&mut pull);
            solution.evidence += 0.5 * dot(&pull[free..], &pull[free..]) / self.dispersion;
            solution.complexity += factor.complexity(ridge, self.precisions);
            solution.factors.push(factor);
        }
        solution.evidence -= solution.complexity;
        Ok(solution)
    }

    /// The solution with the most evidence, by hill climbing on the ridge, from `start` if given.
    pub fn best(&self, start: Option<f64>, min_ridge: f64) -> Result<Solution> {
        let penalised =
            self.precisions.iter().enumerate().filter(|&(_, &precision)| precision > 0.0);
        let own = |(at, precision): (usize, &f64)| {
            self.systems.iter().map(|system| system.diagonal(at)).sum::<f64>() / precision
        };
        let trace = penalised.map(own).sum::<f64>() / self.systems.len() as f64 + f64::MIN_POSITIVE;
        // Above this range, the term has under a quarter of a degree of freedom.
        let range = min_ridge.max(1e-9 * trace)..=min_ridge.max(RIDGE_RATIO * trace);
        let start = start.unwrap_or(trace / (self.precisions.len() as f64).max(4.0));
        let mut best = self.solve(start.clamp(*range.start(), *range.end()))?;
        // If the evidence is clearly negative, only a stronger ridge can raise it.
        let ratios = [1.0 / RIDGE_RATIO, RIDGE_RATIO];
        for &ratio in &ratios[usize::from(best.evidence < -1.0)..] {
            let first = best.ridge;
            while range.contains(&(best.ridge * ratio)) {
                let next = self.solve(best.ridge * ratio)?;
                if next.evidence > best.evidence { best = next } else { break }
            }
            if best.ridge != first {
                break;
            }
        }
        Ok(best)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_evidence_is_the_ratio_of_two_normal_densities() {
        // Two rows, x = (1, 0) and (1, 2), with targets 1 and 3 and a noise of 1.
        let system = System::new(vec![2.0, 2.0, 2.0, 4.0], vec![4.0, 6.0], &[0.0, 0.0]);
        let posterior =
            Posterior { systems: vec![system], precisions: &[1.0, 1.0], dispersion: 1.0 };
        let solution = posterior.solve(1.0).unwrap();
        // The targets' covariance is I + XXᵀ = [[2, 1], [1, 6]], against I.
        let expected = -0.5 * (6.0 - 6.0 + 18.0) / 11.0 - 0.5 * 11f64.ln() + 0.5 * 10.0;
        assert!((solution.evidence - expected).abs() < 1e-4, "{}", solution.evidence);
        let mut coefficients = [4.0, 6.0];
        solution.factors[0].forward(&mut coefficients);
        solution.factors[0].backward(&mut coefficients);
        assert!(
            (coefficients[0] - 8.0 / 11.0).abs() + (coefficients[1] - 10.0 / 11.0).abs() < 1e-4
        );
    }
}
