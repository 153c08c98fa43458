//! The loss's curvature in each weight, with features centred by their curvature-weighted means.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Problem;
use super::covariance::{Covariance, Sampler};
use crate::constants::MIN_CURVATURE;
use crate::error::Result;
use crate::memory;
use crate::objective::{CurvatureMoments, Dimensions};
use crate::simd::larger;
use crate::work::Work;

#[derive(Serialize, Deserialize)]
pub struct Curvature {
    pub means: Vec<f32>,
    /// Square roots of the Hessian's diagonal, laid out like the weights. The diagonal itself could
    /// be out of float32's range.
    pub roots: Vec<f32>,
    pub covariance: Option<Arc<Covariance>>,
}

impl Curvature {
    /// The covariance comes from `sampler` if there is one, and otherwise from `earlier`.
    pub fn new(
        CurvatureMoments { shared, squares }: CurvatureMoments,
        sampler: Option<Sampler>,
        earlier: Option<&Self>,
        problem: &Problem,
        work: &Work,
    ) -> Result<Self> {
        let dimensions = problem.dimensions;
        let spreads = &problem.features.spreads;
        let features = dimensions.features;
        let lanes = dimensions.lanes();
        // The total curvature can be 0, if every row is fitted with a wide margin.
        let least = 1e-12 * problem.criterion.typical_curvature();
        let total = shared[features][0].max(least);
        let variance = |j: usize| {
            let [sum, square] = shared[j];
            let spread = f64::from(spreads[j]);
            let own = (square - sum * sum / total) / total;
            if spread > 0.0 { own.max(MIN_CURVATURE * spread * spread) } else { 0.0 }
        };
        let totals: Vec<f64> = match &squares[..] {
            [] => vec![total],
            _ => squares[dimensions.biases()..]
                .iter()
                .map(|&own| f64::from(own).max(least))
                .collect(),
        };
        let shares: Vec<f32> = totals.iter().map(|own| (own / total) as f32).collect();
        let mut roots = dimensions.zeros()?;
        dimensions.fill(&mut roots[..dimensions.biases()], work, &|places, roots| {
            for (j, line) in (places.start / lanes..).zip(roots.chunks_exact_mut(lanes)) {
                let whole = (total * variance(j)).sqrt() as f32;
                if lanes == 1 {
                    line[0] = whole;
                    continue;
                }
                // Split the feature's curvature among the outputs in proportion to their h·x².
                let square = shared[j][1] as f32;
                let own = &squares[j * lanes..][..lanes];
                let is_known = (1e-30..1e30).contains(&square);
                for ((root, own), &usual) in line.iter_mut().zip(own).zip(&shares) {
                    let share = if is_known { own / square } else { usual };
                    *root = whole * larger(share, MIN_CURVATURE as f32 * usual).sqrt();
                }
            }
        });
        roots[dimensions.biases()..]
            .iter_mut()
            .zip(&totals)
            .for_each(|(root, own)| *root = own.sqrt() as f32);
        let sampled = sampler.and_then(|sampler| sampler.finish(&variance)).map(Arc::new);
        let covariance = sampled.or_else(|| earlier?.covariance.clone());
        let mut means =
            memory::collected(shared[..features].iter().map(|[sum, _]| (sum / total) as f32))?;
        // A covariance is valid only with the means that it was centred on.
        if let Some(covariance) = &covariance {
            for (&j, &mean) in covariance.features.iter().zip(&covariance.means) {
                means[j as usize] = mean as f32;
            }
        }
        Ok(Self { means, roots, covariance })
    }

    /// Each output's mean curvature, which is that of its bias.
    pub fn totals(&self, dimensions: Dimensions) -> Vec<f64> {
        let roots = &self.roots[dimensions.biases()..][..dimensions.outputs];
        roots.iter().map(|&root| f64::from(root).powi(2)).collect()
    }

    /// Whether a curvature read from a checkpoint has these dimensions.
    pub fn fits(&self, dimensions: Dimensions) -> bool {
        (self.means.len(), self.roots.len()) == (dimensions.features, dimensions.length())
            && self.covariance.as_deref().is_none_or(|Covariance { features, means, matrix }| {
                features.iter().all(|&j| (j as usize) < dimensions.features)
                    && means.len() == features.len()
                    && Some(matrix.len()) == features.len().checked_mul(features.len())
            })
    }
}
