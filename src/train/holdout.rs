//! Which training rows are held out, so that settings are judged on rows that were not learned.

use crate::objective::{Dimensions, RowFacts, Task};
use crate::random::Random;

/// At most one row in this many is held out at a time.
const MIN_PARTS: usize = 5;
/// Small data is held out fold after fold, up to about this many rows in all.
const MIN_HELD_ROWS: f64 = 2000.0;
/// These many rows rank two rates well. Large data spares a twentieth, for the sake of rare classes.
const HELD_ROWS: std::ops::RangeInclusive<f64> = 4000.0..=20_000.0;
/// The held-out rows' scores are kept in memory.
const MAX_HELD_SCORES: usize = 1 << 22;

/// Up to `size` of the rows, one from each stretch of them, so that a sorted file is covered.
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

/// Deals rows into parts, so that each run of `parts` rows of a class has one in each part.
///
/// The user's seed has no say, so what is chosen does not depend on it.
#[derive(Clone)]
pub struct Splitter {
    parts: usize,
    /// How many of the parts are held out in turn.
    pub folds: usize,
    is_stratified: bool,
    /// For each class, the part of its next row and the rows left in its run.
    runs: Vec<(usize, usize)>,
    random: Random,
}

impl Splitter {
    /// For that many rows in all, which may come chunk by chunk.
    pub fn new(rows: f64, task: Task, dimensions: Dimensions) -> Self {
        let affordable = (MAX_HELD_SCORES / dimensions.lanes()) as f64;
        let held = (rows / 20.0).clamp(*HELD_ROWS.start(), *HELD_ROWS.end()).min(affordable);
        let parts = ((rows / held).ceil() as usize).max(MIN_PARTS);
        let folds = (MIN_HELD_ROWS.min(affordable) * parts as f64 / rows).round() as usize;
        Self {
            parts,
            folds: folds.clamp(1, MIN_PARTS),
            is_stratified: task != Task::Regression,
            runs: vec![(0, 0); dimensions.outputs + 2],
            random: Random::new(0),
        }
    }

    /// The share of the rows that a fold learns.
    pub fn learned_share(&self) -> f64 {
        1.0 - 1.0 / self.parts as f64
    }

    /// The part of the next row. Fold number k holds out part k.
    pub fn deal(&mut self, facts: RowFacts) -> usize {
        let class = if self.is_stratified { facts.target as usize } else { 0 };
        let (part, left) = &mut self.runs[class];
        if *left == 0 {
            *part = self.random.below(self.parts);
            *left = self.parts;
        }
        *left -= 1;
        *part = if *part + 1 == self.parts { 0 } else { *part + 1 };
        *part
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_its_share_of_a_rare_class() {
        let dimensions = Dimensions { features: 1, outputs: 1 };
        let mut splitter = Splitter::new(1000.0, Task::Classes, dimensions);
        let mut counts = [[0; 2]; 5];
        for row in 0..1000 {
            let class = usize::from(row % 100 == 0);
            let facts = RowFacts { target: class as f32, ..RowFacts::default() };
            counts[splitter.deal(facts)][class] += 1;
        }
        assert_eq!(counts, [[198, 2]; 5]);
        assert_eq!(splitter.folds, 5);
    }
}
