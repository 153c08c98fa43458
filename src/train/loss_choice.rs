//! `loss: 'auto'`: infers classification or regression from the labels.

use crate::data::{Dataset, Labels};
use crate::error::Result;
use crate::objective::Loss;
use crate::{error, memory};

/// Up to this many distinct whole numbers are usually classes.
const FEW_VALUES: usize = 20;
/// More distinct numbers than this mean regression, unless they are consecutive from 0 or 1.
const MANY_VALUES: usize = 200;
/// Many consecutive numbers are classes only if each has at least `MIN_CLASS_ROWS` rows, within a
/// factor of `MAX_CLASS_RATIO` of the others. Counts fail this test: their large values are rare.
const MIN_CLASS_ROWS: usize = 3;
const MAX_CLASS_RATIO: usize = 50;

pub fn choose(data: &Dataset) -> Result<Loss> {
    let Labels::Numbers(numbers) = data.labels()? else { return Ok(Loss::Logistic) };
    if data.features().table().is_some_and(|table| table.exposure_column().is_some()) {
        return Ok(super::exposure::loss_for(numbers));
    }
    // Numeric datasets such as libsvm number their classes arbitrarily, so a few numbers are classes.
    let is_table = data.features().table().is_some();
    if data.labels()?.classes(if is_table { 2 } else { FEW_VALUES })?.is_some() {
        return Ok(Loss::Logistic);
    }
    let mut sorted = memory::copied(numbers)?;
    sorted.sort_unstable_by(f64::total_cmp);
    let counts: Vec<usize> = sorted.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
    let values = counts.len();
    let first = sorted[0];
    let last = sorted[sorted.len() - 1];
    let are_whole = sorted.iter().all(|number| number.fract() == 0.0);
    let are_counted_off =
        are_whole && (first == 0.0 || first == 1.0) && last - first < values as f64;
    let seldom_repeat = 2 * values > sorted.len();
    let rarest = counts.iter().copied().min().unwrap_or(0);
    let are_even =
        rarest >= MIN_CLASS_ROWS && counts.iter().all(|&rows| rows <= MAX_CLASS_RATIO * rarest);
    let has_thin_tail = 20 * counts.iter().filter(|&&rows| rows == 1).count() >= values;

    let loss = match values {
        // Fractions are refused as classes later, with the same advice.
        _ if !is_table => {
            (!are_whole || last - first < 3.0 * values as f64).then_some(Loss::Logistic)
        }
        ..=FEW_VALUES if are_counted_off => Some(Loss::Logistic),
        _ if seldom_repeat => Some(Loss::Squared),
        ..=FEW_VALUES => are_whole.then_some(Loss::Logistic),
        _ if are_counted_off => are_even.then_some(Loss::Logistic),
        _ => (!are_whole || has_thin_tail || values > MANY_VALUES).then_some(Loss::Squared),
    };
    loss.ok_or_else(|| {
        error!(
            InvalidOption,
            "the label has {values} different numbers from {first} to {last}, which could be a quantity or classes: \
             pass loss: 'squared' to predict a number, or loss: 'logistic' for classes"
        )
    })
}
