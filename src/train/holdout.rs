//! Holds out training rows, so that hyperparameters are judged on rows that were not trained on.

use crate::data::copies::row_hash;
use crate::data::{Split, Splitter};
use crate::error::Result;
use crate::memory;
use crate::objective::{Examples, Task};
use crate::random::Random;

/// At most one row in this many is held out at a time.
const MIN_PARTS: usize = 5;
/// Small data is cross-validated, with enough folds to hold out about this many rows in all.
const MIN_HELD_ROWS: f64 = 2000.0;
/// Bounds on the held-out rows. The lower is enough to rank two learning rates; between the two, 5%
/// of the rows are held out, so that rare classes are seen.
const HELD_ROWS: std::ops::RangeInclusive<f64> = 4000.0..=20_000.0;
/// Caps held-out rows × outputs, since their scores are kept in memory.
const MAX_HELD_SCORES: usize = 1 << 22;

/// Up to `size` of the rows, one from each equal interval, so that a sorted file is covered.
#[inline(never)]
pub fn sample(mut rows: Vec<u32>, size: usize) -> Vec<u32> {
    let count = rows.len() as u64;
    let start = |part: usize| (part as u64 * count / size as u64) as usize;
    if rows.len() > size {
        let mut random = Random::new(1);
        for part in 0..size {
            rows[part] = rows[start(part) + random.below(start(part + 1) - start(part))];
        }
        rows.truncate(size);
    }
    rows
}

/// The rows are cut into `parts`, of which the first `folds` are held out in turn.
#[derive(Clone, Copy)]
pub struct Holdout {
    parts: usize,
    folds: usize,
    is_stratified: bool,
    /// Whether a row's part follows from its features, so that its copies in any chunk share it.
    by_content: bool,
}

impl Holdout {
    /// `rows` is the total, also when they come chunk by chunk.
    pub fn new(rows: f64, task: Task, outputs: usize) -> Self {
        let affordable = (MAX_HELD_SCORES / outputs.next_multiple_of(4)) as f64;
        let held = (rows / 20.0).clamp(*HELD_ROWS.start(), *HELD_ROWS.end()).min(affordable);
        let parts = ((rows / held).ceil() as usize).max(MIN_PARTS);
        let folds = (MIN_HELD_ROWS.min(affordable) * parts as f64 / rows).round() as usize;
        Self {
            parts,
            folds: folds.clamp(1, MIN_PARTS),
            is_stratified: task != Task::Regression,
            by_content: false,
        }
    }

    pub fn by_content(self, by_content: bool) -> Self {
        Self { by_content, ..self }
    }

    /// The fraction of the rows that each fold trains on.
    pub fn learned_share(self) -> f64 {
        1.0 - 1.0 / self.parts as f64
    }

    /// Splits `rows` into folds. The user's seed is not used, so tuning does not depend on it.
    pub fn splits(self, examples: &Examples, rows: &[u32]) -> Result<Vec<Split>> {
        if self.by_content {
            return self.splits_by_content(examples, rows);
        }
        let class = |&row: &u32| {
            if self.is_stratified { examples.facts[row as usize].target as u32 } else { 0 }
        };
        let splitter = Splitter::stratified(&memory::collected(rows.iter().map(class))?, 0)?;
        let fold = |number: usize| {
            let mut split = splitter.fold(number, self.parts)?;
            split.learned.iter_mut().chain(&mut split.held).for_each(|at| *at = rows[*at as usize]);
            Ok(split)
        };
        (0..self.folds).map(fold).collect()
    }

    fn splits_by_content(self, examples: &Examples, rows: &[u32]) -> Result<Vec<Split>> {
        let part =
            |&row: &u32| (row_hash(examples.x.row(row as usize)) >> 32) as usize % self.parts;
        let parts = memory::collected(rows.iter().map(part))?;
        let fold = |number: usize| {
            let mut split = Split { learned: Vec::new(), held: Vec::new() };
            for (&row, &part) in rows.iter().zip(&parts) {
                memory::push(
                    if part == number { &mut split.held } else { &mut split.learned },
                    row,
                )?;
            }
            Ok(split)
        };
        (0..self.folds).map(fold).collect()
    }

    /// The first fold alone.
    pub fn split(self, examples: &Examples, rows: &[u32]) -> Result<Split> {
        Ok(Self { folds: 1, ..self }.splits(examples, rows)?.remove(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::RowFacts;
    use crate::tensor::Matrix;

    #[test]
    fn each_part_has_its_share_of_a_rare_class() {
        let facts = |row| RowFacts { target: f32::from(row % 100 == 0), ..RowFacts::default() };
        let examples = Examples {
            x: Matrix::dense(1000, 0, Default::default()).unwrap(),
            facts: (0..1000).map(facts).collect(),
            sets: Default::default(),
        };
        let rows: Vec<u32> = (0..1000).collect();
        let splits = Holdout::new(1000.0, Task::Classes, 1).splits(&examples, &rows).unwrap();
        let rare = |split: &Split| split.held.iter().filter(|&row| row % 100 == 0).count();
        let counts: Vec<_> =
            splits.iter().map(|split| [split.held.len() - rare(split), rare(split)]).collect();
        assert_eq!(counts, [[198, 2]; 5]);
    }
}
