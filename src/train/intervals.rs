//! Prediction intervals by split conformal prediction, with errors measured against their expected
//! size in each row (Lei and others, 2018).
//!
//! The size is a gamma regression of the absolute errors. Each half of the rows is measured against
//! the other half's regression, so that no error has shaped its own yardstick.

use super::{Plan, train};
use crate::data::{Dataset, Labels, Split, Splitter};
use crate::error::Result;
use crate::features::{functions_at, position_among};
use crate::memory;
use crate::model::{Detail, Intervals, Model, Scored, Settings, Spread, conformal_quantile};
use crate::objective::{Loss, Task, regression_targets};
use crate::tensor::MatrixBuilder;
use crate::work::Work;

/// With fewer rows, all intervals have one width.
const MIN_SPREAD_ROWS: usize = 100;
const KNOTS: usize = 6;
/// The gamma loss needs errors above 0, so this share of their mean is added to each.
const MIN_ERROR_SHARE: f64 = 0.02;
/// The expected size may go this far, as a logarithm, beyond the sizes in the rows at hand.
const RANGE_MARGIN: f64 = 1.0;

/// The features that may bear on the error's size: a table's common ones, without the crosses.
fn common_features(model: &Model) -> Vec<u32> {
    let end = model
        .recipe
        .columns()
        .map_or(model.features, |recipe| recipe.inputs().map(|(.., features)| features).sum());
    model.summary.moments[model.summary.places(0..end)].iter().map(|own| own.feature).collect()
}

/// Fits `blank`'s weights and levels to the errors of `rows`.
async fn fit_spread(
    blank: &Spread,
    scored: &Scored,
    errors: &[(f64, f64)],
    rows: &[u32],
    work: &Work,
) -> Result<Spread> {
    let first_level = blank.features.len();
    let mut x = MatrixBuilder::default();
    for row in rows.iter().map(|&row| row as usize) {
        x.reserve(1, scored.x.span(row).len() + 2)?;
        scored.x.row(row).for_each(|j, value| {
            if let Ok(at) = blank.features.binary_search(&(j as u32)) {
                x.push(at as u32, value);
            }
        });
        functions_at(position_among(&blank.knots, scored.scores[row]), |at, value| {
            x.push((first_level + at) as u32, value)
        });
        x.end_row()?;
    }
    let least =
        MIN_ERROR_SHARE * errors.iter().map(|&(error, _)| error).sum::<f64>() / errors.len() as f64;
    let sizes = memory::collected(rows.iter().map(|&row| errors[row as usize].0 + least))?;
    let weights = memory::collected(rows.iter().map(|&row| errors[row as usize].1 as f32))?;
    let x = x.finish(first_level + blank.knots.len());
    let data = Dataset::new(x.into(), Some(Labels::numbers(sizes)?.into()), Some(weights.into()))?;
    let settings = Settings { loss: Loss::Gamma, ..Settings::default() };
    let fitted =
        Box::pin(train(Plan { settings, cores: 1, ..Plan::default() }, data, work)).await?;
    let (weights, levels) = fitted.weights.split_at(first_level);
    let levels = levels.iter().map(|level| level + fitted.bias[0]).collect();
    Ok(Spread { weights: weights.into(), levels, ..blank.clone() })
}

/// Divides each error by its expected size, and returns the model of the size, if the rows allow one.
async fn normalise(
    model: &Model,
    scored: &Scored,
    errors: &mut [(f64, f64)],
    work: &Work,
) -> Result<Option<Spread>> {
    let mut rows = memory::collected(0..errors.len() as u32)?;
    rows.retain(|&row| errors[row as usize].1 > 0.0);
    let mut scores = memory::collected(rows.iter().map(|&row| scored.scores[row as usize]))?;
    scores.sort_unstable_by(f32::total_cmp);
    if rows.len() < MIN_SPREAD_ROWS
        || scores.first() == scores.last()
        || errors.iter().all(|&(error, _)| error == 0.0)
    {
        return Ok(None);
    }
    let mut knots: Vec<f32> =
        (0..KNOTS).map(|at| scores[at * (scores.len() - 1) / (KNOTS - 1)]).collect();
    knots.dedup();
    let blank = Spread {
        features: common_features(model),
        knots,
        range: [f32::MIN, f32::MAX],
        ..Spread::default()
    };

    let Split { learned, held } =
        Splitter::stratified(&memory::zeroed(rows.len())?, 0)?.fold(0, 2)?;
    let halves = [learned, held]
        .map(|half| half.into_iter().map(|at| rows[at as usize]).collect::<Vec<_>>());
    let mut fits = Vec::new();
    for half in &halves {
        fits.push(fit_spread(&blank, scored, errors, half, work).await?);
    }
    let mut range = [f64::MAX, f64::MIN];
    for (half, other) in halves.iter().zip(fits.iter().rev()) {
        for row in half.iter().map(|&row| row as usize) {
            let log = other.log_at(scored.x.row(row), scored.scores[row]).clamp(-80.0, 80.0);
            errors[row].0 /= libm::exp(log);
            range = [range[0].min(log - RANGE_MARGIN), range[1].max(log + RANGE_MARGIN)];
        }
    }
    let mean = |of: fn(&Spread) -> &Vec<f32>| {
        of(&fits[0]).iter().zip(of(&fits[1])).map(|(a, b)| a.midpoint(*b)).collect()
    };
    Ok(Some(Spread {
        weights: mean(|it| &it.weights),
        levels: mean(|it| &it.levels),
        range: range.map(|end| end as f32),
        ..blank
    }))
}

/// A model whose intervals, or sets of classes, hold the truth in the share `coverage` of rows like these.
pub async fn with_intervals(
    model: &Model,
    data: &Dataset,
    coverage: f64,
    work: &Work,
) -> Result<Model> {
    if model.task != Task::Regression {
        return model.with_sets(data, coverage, work).await;
    }
    let data = &data.labelled(model.wanted())?;
    let labels =
        regression_targets(data.labels()?).map_err(|error| data.label_word().unwrap_or(error))?;
    let scored = model.score(data, Detail::default(), work).await?;
    let error = |row: usize| {
        ((labels[row] - model.loss.expected(scored.scores[row])).abs(), data.weight(row))
    };
    let mut errors = memory::collected((0..data.rows()).map(error))?;
    let spread = normalise(model, &scored, &mut errors, work).await?;
    // Half the least label leaves room for a new least one, and is still positive if they all were.
    let least = labels.iter().copied().fold(f64::MAX, f64::min);
    let floor = (least >= 0.0).then_some(0.5 * least);
    Ok(model.with_intervals(Intervals {
        coverage,
        bound: conformal_quantile(errors, coverage)?,
        spread,
        floor,
    }))
}
