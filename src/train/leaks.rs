//! Finds columns that alone all but give the label away, as one that is filled in afterwards does.
//!
//! A sample of the rows is sorted by the column, and each row's label is guessed from its neighbours'.

use crate::data::{Dataset, Labels};
use crate::error::Result;
use crate::features::{Parsed, RecipeDraft};
use crate::memory;
use crate::objective::{Loss, MAX_CLASSES};
use crate::random::Random;
use crate::warning::Warning;

const SAMPLE_ROWS: usize = 1000;
const MIN_ROWS: usize = 100;
/// A rarer class is left out of the sample, in which all classes have as many rows.
const MIN_CLASS_ROWS: usize = 10;
/// Neighbours on each side.
const REACH: usize = 4;
/// The error of a leak, as a share of guessing's: in the class, and in the label's rank.
const MAX_CLASS_ERROR: f64 = 0.1;
const MAX_RANK_ERROR: f64 = 0.12;

/// Rows in random order, and each one's class or rank.
struct Sample {
    rows: Vec<u32>,
    labels: Vec<u32>,
    are_classes: bool,
}

impl Sample {
    #[inline(never)]
    fn of(data: &Dataset, loss: Loss) -> Result<Option<Self>> {
        let mut rows =
            super::holdout::sample(memory::collected(0..data.rows() as u32)?, 50 * SAMPLE_ROWS);
        Random::new(0).shuffle(&mut rows);
        if let (true, Labels::Numbers(numbers)) = (loss.is_regression(), data.labels()?) {
            rows.truncate(SAMPLE_ROWS);
            let mut sorted: Vec<f64> = rows.iter().map(|&row| numbers[row as usize]).collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let labels = rows
                .iter()
                .map(|&row| sorted.partition_point(|&other| other < numbers[row as usize]) as u32)
                .collect();
            return Ok(Some(Self { rows, labels, are_classes: false }));
        }
        let Some((classes, ids)) = data.labels()?.classes(MAX_CLASSES)? else { return Ok(None) };
        let mut room = vec![0; classes.len()];
        rows.iter().for_each(|&row| room[ids[row as usize] as usize] += 1);
        let common = || room.iter().copied().filter(|&rows| rows >= MIN_CLASS_ROWS);
        let each = common()
            .min()
            .unwrap_or(0)
            .min(SAMPLE_ROWS / common().count().max(1))
            .max(MIN_CLASS_ROWS);
        room.iter_mut().for_each(|rows| *rows = if *rows < each { 0 } else { each });
        rows.retain(|&row| {
            let left = &mut room[ids[row as usize] as usize];
            left.checked_sub(1).map(|fewer| *left = fewer).is_some()
        });
        Random::new(1).shuffle(&mut rows);
        Ok(Some(Self {
            labels: rows.iter().map(|&row| ids[row as usize]).collect(),
            rows,
            are_classes: true,
        }))
    }

    /// The best guess from these labels, which it sorts: the commonest class, or the median rank.
    fn guess(&self, labels: &mut [u32]) -> u32 {
        labels.sort_unstable();
        match self.are_classes {
            true => labels
                .chunk_by(|a, b| a == b)
                .max_by_key(|same| same.len())
                .map_or(0, |same| same[0]),
            false => labels[labels.len() / 2],
        }
    }

    fn error(&self, guess: u32, label: u32) -> f64 {
        if self.are_classes { f64::from(guess != label) } else { guess.abs_diff(label).into() }
    }

    /// Whether guessing by `keys`, one for each row, makes an error of `most` at most.
    #[inline(never)]
    fn is_told_by(&self, keys: Vec<u64>, most: f64) -> bool {
        let mut pairs: Vec<(u64, u32)> =
            keys.into_iter().zip(self.labels.iter().copied()).collect();
        pairs.sort_by_key(|&(key, _)| key);
        let mut near = Vec::new();
        let mut error = 0.0;
        let mut start = 0;
        for same in pairs.chunk_by(|a, b| a.0 == b.0) {
            let end = start + same.len();
            near.clear();
            match same.len() > REACH {
                true => near.extend(same.iter().map(|pair| pair.1)),
                false => {
                    let around = pairs[start.saturating_sub(REACH)..start]
                        .iter()
                        .chain(pairs[end..].iter().take(REACH));
                    near.extend(around.map(|pair| pair.1));
                }
            }
            let guess = self.guess(&mut near);
            error += same.iter().map(|&(_, label)| self.error(guess, label)).sum::<f64>();
            if error > most {
                return false;
            }
            start = end;
        }
        true
    }
}

#[inline(never)]
pub fn find(draft: &RecipeDraft, data: &Dataset, loss: Loss) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    // A lone column is meant to tell the label.
    let is_worth_trying = data.rows() >= MIN_ROWS && draft.recipe.inputs.len() > 1;
    let Some(sample) = (if is_worth_trying { Sample::of(data, loss)? } else { None }) else {
        return Ok(warnings);
    };
    if sample.rows.len() < 4 * MIN_CLASS_ROWS {
        return Ok(warnings);
    }
    let usual = sample.guess(&mut sample.labels.clone());
    let guessing: f64 = sample.labels.iter().map(|&label| sample.error(usual, label)).sum();
    let most = guessing * if sample.are_classes { MAX_CLASS_ERROR } else { MAX_RANK_ERROR };
    for (input, own) in draft.recipe.inputs.iter().enumerate().filter(|_| guessing > 0.0) {
        let sortable = crate::tensor::sortable;
        let keys = match draft.values(input, &sample.rows)? {
            Parsed::Numbers(numbers) => numbers.into_iter().map(|x| sortable(x.into())).collect(),
            Parsed::Times(times) => times.into_iter().map(sortable).collect(),
            Parsed::Features(features) => features.into_iter().map(u64::from).collect(),
            _ => continue,
        };
        let is_leak = sample.is_told_by(keys, most);
        let rest = "alone all but gives the label away: if it is not known when a prediction is needed, list the column in ignore";
        warnings
            .extend(is_leak.then(|| {
                draft.table().warning(own.place.position as usize, "POSSIBLE_LEAK", rest)
            }));
    }
    Ok(warnings)
}
