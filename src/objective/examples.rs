//! Rows with their targets, as the solvers read them.

use crate::data::IdLists;
use crate::error::Result;
use crate::memory;
use crate::tensor::{Matrix, MatrixBuilder};

#[derive(Clone, Copy, Debug, Default)]
pub struct RowFacts {
    /// The class index, or the value to predict. For a multi-label row, 1 + the index of its last
    /// label, or 0 if it has none.
    pub target: f32,
    /// The row's weight, scaled so that the mean is 1.
    pub weight: f32,
    /// ‖x̃‖², in SGD's coordinates.
    pub norm: f32,
    /// Σ pⱼμⱼxⱼ, with SGD's step sizes p and feature means μ.
    pub centre: f32,
}

pub struct Examples {
    pub x: Matrix,
    pub facts: Vec<RowFacts>,
    /// Each row's labels; empty unless the task is multi-label.
    pub sets: IdLists,
}

impl Examples {
    pub fn rows(&self) -> usize {
        self.facts.len()
    }

    pub fn entries_per_row(&self) -> f64 {
        self.x.values().len() as f64 / self.rows().max(1) as f64
    }

    /// The indices of a row's true outputs. `class` is storage for a single-label row's index.
    #[inline]
    pub fn truth<'a>(&'a self, row: usize, class: &'a mut [u32; 1]) -> &'a [u32] {
        class[0] = self.facts[row].target as u32;
        if self.sets.ends.is_empty() { class } else { self.sets.row(row) }
    }
}

/// Collects rows from several chunks.
#[derive(Default)]
pub struct ExamplesBuilder {
    x: MatrixBuilder,
    facts: Vec<RowFacts>,
    sets: IdLists,
}

impl ExamplesBuilder {
    pub fn push(&mut self, from: &Examples, row: usize) -> Result<()> {
        self.x.reserve(1, from.x.span(row).len())?;
        from.x.row(row).for_each(|j, value| self.x.push(j as u32, value));
        self.x.end_row()?;
        if !from.sets.ends.is_empty() {
            self.sets.push(from.sets.row(row))?;
        }
        memory::push(&mut self.facts, from.facts[row])
    }

    pub fn finish(self) -> Examples {
        Examples { x: self.x.finish(0), facts: self.facts, sets: self.sets }
    }
}
