//! Estimates a loss's scale parameter: the mean count, or a width in the units of the residuals.

use super::holdout::Holdout;
use super::ridge::{Pilot, pilot_rows};
use crate::constants::{MIN_RESIDUAL, WIDTH_ROUNDS};
use crate::data::Split;
use crate::error::Result;
use crate::model::Settings;
use crate::objective::{Criterion, Examples, LabelCounts, Loss, spread_of};
use crate::solver::lbfgs::{Lbfgs, Problem};
use crate::work::Work;

/// With fewer rows none is held out, and the training residuals are used.
const MIN_SPLIT_ROWS: usize = 20;

/// The loss's scale, given the residuals' standard deviation.
pub fn scale_for(settings: &Settings, label_counts: &LabelCounts, deviation: f64) -> f64 {
    // Half a count keeps the mean positive when all counts are 0.
    let mean = if label_counts.sum == 0.0 { 0.5 / label_counts.rows } else { label_counts.mean() };
    settings.loss.function().scale(settings.loss_option(), mean, deviation)
}

/// The loss's scale before any fit.
pub fn first_scale(settings: &Settings, label_counts: &LabelCounts, examples: &Examples) -> f64 {
    let deviation = if needs_residuals(settings) { target_deviation(examples) } else { 1.0 };
    scale_for(settings, label_counts, deviation)
}

/// The width for residuals of the given `spread`. It falls at most 4× a step, in case they are near
/// 0.
pub fn narrowed(settings: &Settings, scale: f32, spread: f64) -> f32 {
    (scale_for(settings, &LabelCounts::default(), spread) as f32).max(0.25 * scale)
}

pub fn needs_residuals(settings: &Settings) -> bool {
    settings.loss.function().needs_residuals(settings.loss_option())
}

/// The spread of the targets, which are the bias-only model's residuals; 1 if it is 0.
fn target_deviation(examples: &Examples) -> f64 {
    let spread = spread_of(examples.rows(), &|row| examples.facts[row].target.into());
    if spread > 0.0 { spread } else { 1.0 }
}

/// The spread of held-out residuals under a Huber fit, refitted as the spread narrows its width.
pub async fn residual_deviation(
    problem: &Problem,
    examples: &Examples,
    rows: Vec<u32>,
    work: &Work,
) -> Result<f64> {
    let mut deviation = target_deviation(examples);
    let least = MIN_RESIDUAL * deviation;
    let rows = pilot_rows(problem, examples, rows);
    if rows.is_empty() {
        return Ok(deviation);
    }
    let holdout = Holdout::new(rows.len() as f64, problem.criterion.task, 1);
    let Split { learned, held } = match rows.len() < MIN_SPLIT_ROWS {
        true => Split { learned: rows.clone(), held: rows },
        false => holdout.split(examples, &rows)?,
    };
    let mut pilot = Pilot::new(problem, examples, learned)?;
    for _ in 0..WIDTH_ROUNDS {
        let scale = Loss::Huber.function().scale(None, 0.0, deviation) as f32;
        pilot.problem.criterion = Criterion { loss: Loss::Huber, scale, ..problem.criterion };
        pilot.solver = Lbfgs::new(&pilot.solver.weights(problem), &pilot.problem)?;
        pilot.fit(&problem.penalty, examples, work).await?;
        let weights = pilot.solver.weights(problem);
        let residual = |at: usize| {
            let row = held[at] as usize;
            let mut residual = f64::from(examples.facts[row].target);
            examples
                .x
                .row(row)
                .for_each(|j, x| residual -= f64::from(weights.values[j]) * f64::from(x));
            residual
        };
        let found = spread_of(held.len(), &residual).max(least);
        if found > 0.8 * std::mem::replace(&mut deviation, found) {
            break;
        }
    }
    Ok(deviation)
}
