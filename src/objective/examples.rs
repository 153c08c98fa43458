//! Rows with their targets, as the solvers read them.

use crate::data::IdLists;
use crate::error::Result;
use crate::memory;
use crate::tensor::{Matrix, MatrixBuilder};

#[derive(Clone, Copy, Debug, Default)]
pub struct RowFacts {
    /// A class's number, or the value to predict. For several labels a row, one more than the last
    /// one's number, or 0 for none.
    pub target: f32,
    /// Relative to the mean row.
    pub weight: f32,
    /// ‖x̃‖², in SGD's coordinates.
    pub norm: f32,
    /// Σ pⱼμⱼxⱼ, likewise.
    pub centre: f32,
}

pub struct Examples {
    pub x: Matrix,
    pub facts: Vec<RowFacts>,
    /// Each row's labels; empty unless a row can have several.
    pub sets: IdLists,
}

impl Examples {
    pub fn rows(&self) -> usize {
        self.facts.len()
    }

    pub fn entries_per_row(&self) -> f64 {
        self.x.values().len() as f64 / self.rows().max(1) as f64
    }

    /// The outputs that are right for a row. `class` is room for its only one.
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
