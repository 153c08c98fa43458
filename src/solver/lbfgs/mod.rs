//! Preconditioned L-BFGS on full gradients, orthant-wise under L1.
//!
//! The solver asks for one sweep at a time and never reads the rows itself, so they can be in
//! memory or in a stream. Its vectors are immutable and shared, so cloning the solver is cheap.

mod covariance;
mod curvature;
mod gap;
mod history;
mod preconditioner;
mod problem;
mod saved;
mod step;

use std::sync::Arc;

pub use problem::{FeatureTiers, Problem};
use serde::{Deserialize, Serialize};

use crate::constants::{
    DEFAULT_GAP, MIN_OBJECTIVE, NEWTON_COVER, NEWTON_SWEEPS, REFRESH_STEPS, ROUNDING,
    STALLED_STEPS, STRETCH_WORK,
};
use crate::error::Result;
use crate::memory;
use crate::objective::kernel::precise_dot;
use crate::objective::{Examples, Gather, Penalty, Sweep, Vector, Weights};
use crate::random::Random;
use crate::work::Work;
use covariance::Sampler;
use curvature::Curvature;
use gap::OutlierSlopes;
use history::History;
use preconditioner::Preconditioner;
use step::LineSearch;

/// A point: its weights, gradient and objective.
#[derive(Clone, Serialize, Deserialize)]
pub struct Iterate {
    weights: Vector,
    gradient: Vector,
    pub loss: f64,
    counted: f64,
    pub penalty: f64,
}

impl Iterate {
    pub fn objective(&self) -> f64 {
        self.loss + self.penalty
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lbfgs {
    /// The best point so far; `None` until a sweep has been accepted.
    pub iterate: Option<Iterate>,
    /// The weights for the next sweep, and the directional derivative from the iterate towards them.
    trial: Vector,
    slope: f64,
    /// A full step goes to iterate − `direction`.
    direction: Vector,
    orthant: Option<Vector>,
    line: LineSearch,
    history: History,
    curvature: Option<Arc<Curvature>>,
    #[serde(skip)]
    preconditioner: Option<Preconditioner>,
    /// Steps until the curvature is measured again.
    fresh_for: u32,
    /// For each tier of features, the work done since their covariance was last sampled.
    credits: [f64; 2],
    damping: f64,
    /// The gradient signs seen since the objective last fell by more than rounding.
    outlier_slopes: OutlierSlopes,
    /// The decrease in the objective at each step.
    pub decreases: Vec<f64>,
    /// Consecutive directions that gave no decrease, and whether the current direction has already
    /// been recomputed with a rejected trial's secant pair.
    failures: u32,
    has_retried: bool,
    pub sweeps: u32,
    /// The estimate of objective − optimum.
    pub excess: f64,
}

/// The running sums of a sweep in progress.
pub struct Accumulator {
    sweep: Sweep,
    sampler: Option<(usize, Sampler)>,
}

/// What a sweep must compute, and at which weights.
pub struct Request {
    pub weights: Vector,
    pub gather: Gather,
    /// The tier of features whose covariance to sample, and the sample's seed.
    pub tier: Option<usize>,
    pub seed: u64,
}

impl Accumulator {
    pub fn new(request: Request, problem: &Problem) -> Result<Self> {
        let Request { weights: values, gather, tier, seed } = request;
        let weights = Weights { dimensions: problem.dimensions, values };
        let sampler =
            |tier: usize| Ok((tier, Sampler::new(&problem.features.tiers[tier], problem, seed)?));
        Ok(Self {
            sweep: Sweep::new(problem.criterion, weights, gather, problem.shards)?,
            sampler: tier.map(sampler).transpose()?,
        })
    }

    /// All running sums, for merging with another accumulator of the same request.
    pub fn sums(&mut self) -> ([&mut [f64]; 7], [&mut [f32]; 2]) {
        let ([a, b, c], rough) = self.sweep.sums();
        let [d, e, f, g] = self.sampler.as_mut().map(|(_, it)| it.sums()).unwrap_or_default();
        ([a, b, c, d, e, f, g], rough)
    }

    pub async fn add(
        &mut self,
        examples: &Examples,
        rows: &[u32],
        rows_by_worker: &mut Vec<u64>,
        work: &Work,
    ) -> Result<()> {
        let curvatures = self.sweep.add(examples, rows, rows_by_worker, work).await?;
        match &mut self.sampler {
            Some((_, sampler)) => sampler.add(examples, rows, &curvatures, work).await,
            None => Ok(()),
        }
    }
}

impl Lbfgs {
    pub fn new(start: &Weights, problem: &Problem) -> Result<Self> {
        let dimensions = problem.dimensions;
        let mut trial = start.values.clone();
        if problem.criterion.is_softmax(dimensions.outputs)
            && problem.penalty.l2 > 0.0
            && problem.penalty.l1 == 0.0
        {
            let mut balanced = memory::copied(&trial)?;
            preconditioner::balance(&mut balanced[..dimensions.biases()], dimensions);
            trial = balanced.into();
        }
        let credits = problem.features.tiers.each_ref().map(|tier| {
            match tier.entries / problem.features.entries {
                NEWTON_COVER.. => NEWTON_SWEEPS * (problem.sweep_work() + STRETCH_WORK),
                _ => 0.0,
            }
        });
        Ok(Self { trial, credits, excess: f64::MAX, ..Self::default() })
    }

    pub fn weights(&self, problem: &Problem) -> Weights {
        let values = self.iterate.as_ref().map_or(&self.trial, |iterate| &iterate.weights);
        Weights { dimensions: problem.dimensions, values: values.clone() }
    }

    /// The step length that the next sweep tries, where 1 is the full step.
    pub fn step(&self) -> f64 {
        self.line.step
    }

    /// The gap's denominator: the estimated optimal objective, with outliers' losses capped.
    pub fn scale(&self, problem: &Problem) -> f64 {
        let own = self.iterate.as_ref().map_or(0.0, |iterate| iterate.counted + iterate.penalty);
        (own - self.excess)
            .max(0.5 * own)
            .max(MIN_OBJECTIVE * problem.baseline.counted)
            .max(f64::MIN_POSITIVE)
    }

    pub fn gap(&self, problem: &Problem) -> Option<f64> {
        self.iterate.as_ref().map(|_| self.excess / self.scale(problem))
    }

    /// What errors in the biases would add to the gap.
    pub fn gap_from(&self, errors: &[f64], problem: &Problem) -> f64 {
        let totals =
            self.curvature.iter().flat_map(|curvature| curvature.totals(problem.dimensions));
        totals.zip(errors).map(|(total, error)| total * error * error).sum::<f64>()
            / self.scale(problem)
    }

    /// Whether the gap is met and the weights have settled. If the features explain little, even
    /// zero weights can be within the gap, so the excess must also be small relative to what they
    /// explain.
    pub fn has_converged(&self, gap: f64, problem: &Problem, work: &Work) -> bool {
        let (Some(iterate), Some(curvature)) = (&self.iterate, &self.curvature) else {
            return false;
        };
        let explained = || {
            problem.dimensions.sum(problem.dimensions.biases(), work, &|places, effects| {
                let pairs = iterate.weights[places.clone()].iter().zip(&curvature.roots[places]);
                effects
                    .iter_mut()
                    .zip(pairs)
                    .for_each(|(effect, (weight, root))| *effect = weight * root);
                0.5 * precise_dot(effects, effects)
            })
        };
        let scale = self.scale(problem);
        self.excess <= gap * scale
            && (self.excess <= 0.1 * ROUNDING * scale
                || self.excess <= 2.0 * gap.max(DEFAULT_GAP) * (iterate.penalty + explained()))
    }

    /// tr(H·(H + Λ)⁻¹), with H the preconditioner's approximation of the loss's Hessian and Λ the
    /// penalty's Hessian. The trace is estimated from random probes (Hutchinson).
    pub fn degrees_of_freedom(&self, problem: &Problem, work: &Work) -> Result<Option<f64>> {
        const PROBES: usize = 4;
        let Some(preconditioner) = &self.preconditioner else { return Ok(None) };
        let dimensions = problem.dimensions;
        let roots = memory::collected(
            (0..dimensions.features).map(|j| problem.penalty.curvature(j).sqrt() as f32),
        )?;
        let free_outputs =
            dimensions.outputs - usize::from(problem.criterion.is_softmax(dimensions.outputs));
        let mut freedom = (roots.iter().filter(|&&root| root > 0.0).count() * free_outputs) as f64;
        let mut random = Random::new(0);
        for _ in 0..PROBES {
            let draw = |j: usize, line: &mut [f32]| line.fill_with(|| roots[j] * random.sign());
            let probe = Weights::new(dimensions.features, &vec![0.0; dimensions.outputs], draw)?;
            freedom -= preconditioner.norm(&probe.values, work) / PROBES as f64;
        }
        Ok(Some(freedom.max(0.0)))
    }

    /// Whether steps no longer lower the objective, as float32 rounding eventually ensures.
    pub fn has_stalled(&self) -> bool {
        let is_lost_in_rounding = |last: &[f64; STALLED_STEPS]| {
            self.iterate
                .as_ref()
                .is_some_and(|at| last.iter().sum::<f64>() < 1e-3 * ROUNDING * at.counted)
        };
        self.failures >= 2 || self.decreases.last_chunk().is_some_and(is_lost_in_rounding)
    }

    /// The largest tier whose covariance costs no more to sample than the sweeps have earned in credit.
    fn affordable_tier(&self, problem: &Problem) -> Option<usize> {
        let held = self.curvature.as_ref().and_then(|curvature| curvature.covariance.as_ref());
        let held = held.map_or(0, |covariance| covariance.features.len());
        // The squared loss has constant curvature, so only a larger tier is worth sampling.
        let least = (held + usize::from(problem.criterion.loss.function().is_quadratic())).max(2);
        (0..2).rev().find(|&tier| {
            let features = &problem.features.tiers[tier];
            features.features.len() >= least
                && covariance::work_for(features, problem) <= self.credits[tier] + STRETCH_WORK
        })
    }

    pub fn request(&self, problem: &Problem) -> Request {
        let tier = self.affordable_tier(problem).filter(|_| self.fresh_for == 0);
        let is_known = problem.criterion.loss.function().is_quadratic() && self.curvature.is_some();
        let measures = tier.is_some() || (self.fresh_for == 0 && !is_known);
        let gather = if measures { Gather::Curvature } else { Gather::Gradient };
        Request { weights: self.trial.clone(), gather, tier, seed: self.sweeps.into() }
    }

    pub fn begin_sweep(&self, problem: &Problem) -> Result<Accumulator> {
        Accumulator::new(self.request(problem), problem)
    }

    /// Takes a finished sweep, and chooses the weights for the next.
    pub async fn end_sweep(
        &mut self,
        accumulator: Accumulator,
        problem: &Problem,
        work: &Work,
    ) -> Result<()> {
        let mut found = accumulator.sweep.finish(problem.rows, &problem.penalty, work)?;
        self.sweeps += 1;
        let spent = problem.sweep_work() + 10.0 * problem.dimensions.length() as f64;
        self.credits.iter_mut().for_each(|credit| *credit += spent);
        let moments = found.moments.take();
        if !self.judge(found, problem, work).await? {
            return Ok(());
        }
        self.fresh_for = self.fresh_for.saturating_sub(1);
        if let Some(moments) = moments {
            let (tier, sampler) = accumulator.sampler.unzip();
            if let Some(tier) = tier {
                let cost = covariance::work_for(&problem.features.tiers[tier], problem);
                self.credits[tier] = (self.credits[tier] - cost).max(0.0);
            }
            let curvature =
                Curvature::new(moments, sampler, self.curvature.as_deref(), problem, work)?;
            self.curvature = Some(curvature.into());
            self.preconditioner = None;
            self.fresh_for = REFRESH_STEPS - 1;
        }
        self.choose_direction(problem, work).await
    }

    /// One sweep of rows in memory.
    pub async fn sweep(
        &mut self,
        problem: &Problem,
        examples: &Examples,
        rows: &[u32],
        work: &Work,
    ) -> Result<()> {
        let mut accumulator = self.begin_sweep(problem)?;
        accumulator.add(examples, rows, &mut Vec::new(), work).await?;
        self.end_sweep(accumulator, problem, work).await
    }

    /// Switches from the L2 penalty `old` to the problem's, keeping the loss's gradient and curvature.
    pub async fn change_penalty(
        &mut self,
        old: &Penalty,
        problem: &Problem,
        work: &Work,
    ) -> Result<()> {
        let Some(iterate) = &mut self.iterate else { return Ok(()) };
        let dimensions = problem.dimensions;
        let mut gradient = memory::copied(&iterate.gradient)?;
        iterate.penalty -=
            old.add_gradient(dimensions, &iterate.weights, -1.0, &mut gradient, work);
        iterate.penalty +=
            problem.penalty.add_gradient(dimensions, &iterate.weights, 1.0, &mut gradient, work);
        iterate.gradient = gradient.into();
        self.history.change_penalty(old, problem, work);
        self.preconditioner = None;
        self.failures = 0;
        self.decreases = Vec::new();
        self.fresh_for = 0;
        self.choose_direction(problem, work).await
    }
}
