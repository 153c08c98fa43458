//! The L-BFGS history: recent steps s and gradient changes y, which correct the preconditioner.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Problem;
use super::preconditioner::Preconditioner;
use crate::error::Result;
use crate::objective::{Dimensions, Penalty, Vector};
use crate::work::Work;

#[derive(Clone, Serialize, Deserialize)]
pub struct SecantPair {
    pub step: Vector,
    pub change: Vector,
    /// sᵀy: the inner product of `step` and `change`.
    pub curvature: f64,
}

/// Oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History(Vec<SecantPair>);

impl History {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, pair: SecantPair, most: usize) {
        if pair.curvature > 0.0 && pair.curvature.is_finite() {
            self.0.push(pair);
            self.0.drain(..self.0.len().saturating_sub(most));
        }
    }

    pub fn fits(&self, dimensions: Dimensions) -> bool {
        self.0.iter().all(|pair| [pair.step.len(), pair.change.len()] == [dimensions.length(); 2])
    }

    /// Adjusts each gradient change from the penalty `old` to the problem's penalty.
    pub fn change_penalty(&mut self, old: &Penalty, problem: &Problem, work: &Work) {
        let dimensions = problem.dimensions;
        for SecantPair { step, mut change, .. } in std::mem::take(&mut self.0) {
            // No checkpoint shares `change`, so this copies nothing.
            let own = Arc::make_mut(&mut change);
            old.add_gradient(dimensions, &step, -1.0, own, work);
            problem.penalty.add_gradient(dimensions, &step, 1.0, own, work);
            let curvature = dimensions.dot(&step, &change, None, work);
            self.push(SecantPair { step, change, curvature }, usize::MAX);
        }
    }

    /// H⁻¹g over the free weights, by Nocedal's two-loop recursion. Also returns gᵀH⁻¹g.
    pub async fn divide(
        &self,
        gradient: &[f32],
        preconditioner: &Preconditioner,
        dimensions: Dimensions,
        work: &Work,
    ) -> Result<(Vec<f32>, f64)> {
        let only = preconditioner.only();
        let mut pairs = self.0.clone();
        pairs.retain_mut(|pair| {
            let whole = pair.curvature;
            if only.is_some() {
                pair.curvature = dimensions.dot(&pair.step, &pair.change, only, work);
            }
            // A step that lay mostly on weights now held at zero says little about the others.
            pair.curvature > 0.1 * whole
        });
        let step_before = |at: usize| pairs[..at].last().map_or(&[][..], |pair| &pair.step);
        let change_at = |at: usize| pairs.get(at).map_or(gradient, |pair| &pair.change);
        let (mut vector, mut product) =
            dimensions.combined(gradient, (0.0, gradient), step_before(pairs.len()), work)?;
        let mut shares = vec![0.0; pairs.len()];
        for (at, pair) in pairs.iter().enumerate().rev() {
            shares[at] = product / pair.curvature;
            product = dimensions.mix(
                (1.0, &mut vector),
                (-shares[at], &pair.change),
                only,
                step_before(at),
                work,
            );
            work.pause().await?;
        }
        preconditioner.apply(&mut vector, work);
        let mut scale = pairs
            .last()
            .map_or(1.0, |last| last.curvature / preconditioner.norm(&last.change, work));
        product = scale * dimensions.dot(change_at(0), &vector, None, work);
        for (at, pair) in pairs.iter().enumerate() {
            let kept = std::mem::replace(&mut scale, 1.0);
            let times = shares[at] - product / pair.curvature;
            product = dimensions.mix(
                (kept, &mut vector),
                (times, &pair.step),
                only,
                change_at(at + 1),
                work,
            );
            work.pause().await?;
        }
        Ok((vector, product))
    }
}
