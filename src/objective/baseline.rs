//! The best bias-only model, where training starts.

use super::{Criterion, Examples, LabelCounts, Loss, Targets, Task};

/// The most values sampled to estimate a quantile.
const SAMPLE: usize = 2001;
/// A normal distribution's standard deviation over its median absolute deviation.
const MAD_TO_DEVIATION: f64 = 1.4826;

/// Estimates a quantile of `count` values from an evenly spaced sample; 0 if there are none.
pub(super) fn quantile_of(count: usize, value: &dyn Fn(usize) -> f64, quantile: f64) -> f64 {
    let sample = (0..count).step_by(count / SAMPLE + 1);
    let mut values: Vec<f64> = sample.map(value).collect();
    let place = (quantile * values.len().saturating_sub(1) as f64).round() as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f64::total_cmp).1 }
}

/// A robust standard deviation, from the median absolute deviation. If most values are equal it
/// uses a higher quantile of the deviations, and if all are equal it is 0.
pub fn spread_of(count: usize, value: &dyn Fn(usize) -> f64) -> f64 {
    let median = quantile_of(count, value, 0.5);
    let spreads = [0.5, 0.75, 0.9, 0.99, 1.0].into_iter().map(|quantile: f64| {
        let share = (2.0 * (1.0 - quantile)).max(0.01);
        share * quantile_of(count, &|at| (value(at) - median).abs(), quantile)
    });
    MAD_TO_DEVIATION * spreads.fold(0.0, |found, next| if found > 0.0 { found } else { next })
}

#[derive(Clone, Debug, Default)]
pub struct Baseline {
    pub bias: Vec<f64>,
    /// The approximate mean loss, and the same with each row capped at [`Criterion::max_counted`].
    pub loss: f64,
    pub counted: f64,
}

impl Baseline {
    /// For a regression, the quantiles and the loss are estimated from the rows in `first`.
    pub fn of(
        criterion: &Criterion,
        targets: &Targets,
        label_counts: &LabelCounts,
        first: &Examples,
    ) -> Self {
        if criterion.task == Task::Regression {
            return Self::of_numbers(criterion, label_counts.mean() - targets.offset, first);
        }
        // Add half a row to each class, so that an absent class has a finite bias.
        let kinds = if criterion.task == Task::Labels { 2 } else { targets.classes.len() };
        let total = targets.total_weight(label_counts) + targets.mean_weight * 0.5 * kinds as f64;
        let share = |part: f64| (part + 0.5 * targets.mean_weight) / total;
        let shares: Vec<f64> = targets.weighted_totals(label_counts).map(share).collect();
        let information = |share: f64| -share * libm::log(share);
        let mut loss: f64 = shares.iter().map(|&share| information(share)).sum();
        if criterion.task == Task::Labels {
            loss += shares.iter().map(|share| information(1.0 - share)).sum::<f64>();
        }
        let outputs = targets.outputs();
        let bias = shares[shares.len() - outputs..].iter().map(|&share| match criterion.loss {
            _ if criterion.is_softmax(outputs) => libm::log(share * outputs as f64),
            Loss::Logistic => libm::log(share / (1.0 - share)),
            _ => 2.0 * share - 1.0,
        });
        Self { bias: bias.collect(), loss, counted: loss }
    }

    fn of_numbers(criterion: &Criterion, mean: f64, first: &Examples) -> Self {
        let quantile = |q| quantile_of(first.rows(), &|row| first.facts[row].target.into(), q);
        let bias = criterion.loss.function().constant(criterion, mean, &quantile);
        let mut loss = 0.0;
        let mut counted = 0.0;
        for facts in &first.facts {
            let own = criterion.at(bias as f32, facts.target).loss;
            let share = f64::from(facts.weight) / first.rows() as f64;
            loss += share * f64::from(own);
            counted += share * f64::from(own.min(criterion.max_counted()));
        }
        Self { bias: vec![bias], loss, counted }
    }
}
