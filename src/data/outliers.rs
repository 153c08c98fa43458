//! Finds the few numbers that lie beyond a gap: typing errors, and marks for "no data" like −999.
//!
//! A gap must be wide for the tail that the other values have, so a real heavy tail has none.

use crate::error::Result;
use crate::memory;
use crate::tensor::{from_sortable, sortable};

/// A value beyond a gap is at least this many times as far from the centre as any before it.
const MIN_RATIO: f64 = 4.0;
/// In a Pareto tail of index ξ, a ratio above exp(this · ξ) occurs in one column of 8,000.
const TAIL_RATIO: f64 = 9.0;
/// The most values from which ξ is estimated, and the fewest distinct values that allow it.
const TAIL_VALUES: usize = 20;
pub const MIN_VALUES: usize = 8;
/// One value in this many may be an outlier, and always two. More would be a group of its own.
const VALUES_PER_OUTLIER: usize = 200;
const SAMPLE_VALUES: usize = 2048;

/// The extent of some numbers, without their outliers.
#[derive(Clone, Copy, Debug)]
pub struct Ordinary {
    pub low: f64,
    pub high: f64,
    /// If there are outliers: bounds that lie in the gap, on the sides that have one.
    pub valid: Option<[f64; 2]>,
    /// The ratio that would be a gap after the last ordinary value, if there are enough to tell.
    pub gap_ratio: Option<f64>,
}

pub fn max_outliers(values: usize) -> usize {
    (values / VALUES_PER_OUTLIER).max(2)
}

/// Whether a number is like 99 or −9999, the usual marks for "no data".
pub fn is_nines(number: f64) -> bool {
    (2..16).any(|digits| number.abs() == 10f64.powi(digits) - 1.0)
}

pub fn is_valid(valid: Option<[f64; 2]>, number: f64) -> bool {
    valid.is_none_or(|[low, high]| (low..=high).contains(&number))
}

/// Ascending. Integer keys sort about twice as fast as floats.
fn distinct(values: Vec<f64>) -> Vec<f64> {
    let mut keys: Vec<u64> = values.into_iter().map(sortable).collect();
    keys.sort_unstable();
    let mut values: Vec<f64> = keys.into_iter().map(from_sortable).collect();
    values.dedup();
    values
}

/// The least ratio that is a gap before these descending distances, by Hill's estimate of ξ.
fn gap_ratio(distances: &[f64], values: usize) -> Option<f64> {
    let count = TAIL_VALUES.min(values / 2);
    let last = *distances.get(count).filter(|_| values >= MIN_VALUES)?;
    let index =
        distances[..count].iter().map(|far| libm::log(far / last)).sum::<f64>() / count as f64;
    Some(libm::exp(TAIL_RATIO * index).clamp(MIN_RATIO, 1e30))
}

impl Ordinary {
    /// How often a value occurs plays no part, so a mark for "no data" is found in any share of the
    /// rows. `None` if there are no `values`, which must be finite.
    pub fn of(values: &[f64]) -> Result<Option<Self>> {
        let step = values.len() / SAMPLE_VALUES + 1;
        let sample = distinct(memory::collected(values.iter().copied().step_by(step))?);
        let Some(&centre) = sample.get(sample.len() / 2) else { return Ok(None) };
        let distance = |value: &f64| (value - centre).abs();

        // Only the tails matter, so the rest need not be sorted.
        let mut near: Vec<f64> = sample.iter().map(distance).collect();
        let place = near.len().saturating_sub(3 * TAIL_VALUES);
        let inner = *near.select_nth_unstable_by(place, f64::total_cmp).1;
        let mut far = Vec::new();
        for &value in values.iter().filter(|value| distance(value) >= inner) {
            memory::push(&mut far, value)?;
        }
        let mut far = distinct(far);
        far.sort_by(|a, b| distance(b).total_cmp(&distance(a)));
        let distances = memory::collected(far.iter().map(distance))?;

        let count = far.len() + near.iter().filter(|&&own| own < inner).count();
        let is_gap = |&outliers: &usize| {
            let others = count - outliers;
            let needed = match is_nines(far[outliers - 1]) && others >= 2 {
                true => Some(MIN_RATIO),
                false => gap_ratio(&distances[outliers..], others),
            };
            needed.is_some_and(|ratio| distances[outliers - 1] > ratio * distances[outliers])
        };
        let outliers = (1..far.len().min(max_outliers(count) + 1)).rfind(is_gap).unwrap_or(0);
        let valid = (outliers > 0).then(|| {
            let reach = distances[outliers].sqrt() * distances[outliers - 1].sqrt();
            let has = |side: f64| far[..outliers].iter().any(|value| side * (value - centre) > 0.0);
            [-1.0, 1.0].map(|side| if has(side) { centre + side * reach } else { side * f64::MAX })
        });
        let kept = values.iter().filter(|&&value| is_valid(valid, value));
        let (low, high) = kept.fold((centre, centre), |(low, high), &x| (low.min(x), high.max(x)));
        Ok(Some(Self {
            low,
            high,
            valid,
            gap_ratio: gap_ratio(&distances[outliers..], count - outliers),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    fn outliers(values: &[f64]) -> Vec<f64> {
        let valid = Ordinary::of(values).unwrap().unwrap().valid;
        distinct(values.iter().copied().filter(|&value| !is_valid(valid, value)).collect())
    }

    #[test]
    fn finds_typing_errors_and_marks_for_no_data() {
        let mut values: Vec<f64> = (0..5000).map(|at| f64::from(50 + at % 151)).collect();
        assert_eq!(outliers(&values), [0.0; 0]);
        values[17] = 1500.0;
        values[1000..4000].fill(-999.0);
        assert_eq!(outliers(&values), [-999.0, 1500.0]);
        assert_eq!(outliers(&[1.0, 2.0, 3.0, 99.0]), [99.0]);
        assert_eq!(outliers(&[1.0, 10.0, 100.0, 1000.0]), [0.0; 0]);
    }

    #[test]
    fn leaves_heavy_tails_whole() {
        let mut random = Random::new(1);
        let mut pareto = || (0..1000).map(|_| 1.0 / (1.0 - random.unit())).collect::<Vec<_>>();
        assert!((0..200).filter(|_| !outliers(&pareto()).is_empty()).count() <= 1);
    }
}
