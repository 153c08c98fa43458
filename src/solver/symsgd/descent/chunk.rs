//! Rows with the per-row sums that SGD needs.

use wide::f32x4;

use super::{WeightLayout, WeightTable};
use crate::error::Result;
use crate::memory;
use crate::objective::{Examples, RowFacts, row_work};
use crate::simd::{larger, total};
use crate::solver::symsgd::space::Space;
use crate::tensor::{Matrix, Row};
use crate::work::Work;

pub struct Chunk {
    examples: Examples,
    /// `0..columns`, which serves as the indices of a dense row.
    every_column: Vec<u32>,
}

/// Σ px² and Σ pμx, given each column's p and μ.
#[inline(always)]
fn measure(row: Row, every_column: &[u32], columns: &[[f32; 2]]) -> (f32, f32) {
    let (quads, last_indices) = row.indices().unwrap_or(every_column).as_chunks::<4>();
    let (lanes, last_values) = row.values().as_chunks::<4>();
    assert!(row.columns() <= columns.len());
    // SAFETY: a row's indices are below its columns.
    let column = |j: u32| unsafe { *columns.get_unchecked(j as usize) };
    let mut squares = f32x4::ZERO;
    let mut centre = f32x4::ZERO;
    for (j, &x) in quads.iter().zip(lanes) {
        let a = column(j[0]);
        let b = column(j[1]);
        let c = column(j[2]);
        let d = column(j[3]);
        let x = f32x4::from(x);
        let scaled = f32x4::from([a[0], b[0], c[0], d[0]]) * x;
        squares += scaled * x;
        centre += scaled * f32x4::from([a[1], b[1], c[1], d[1]]);
    }
    let mut squares = total(squares);
    let mut centre = total(centre);
    for (&j, x) in last_indices.iter().zip(last_values) {
        let [step, mean] = column(j);
        squares += step * x * x;
        centre += step * x * mean;
    }
    (squares, centre)
}

/// Fills in `norm` and `centre` for the rows of `x` from `first` on. `at_origin` is ‖x̃‖² for a row
/// of zeros, and `least` is a floor on ‖x̃‖².
#[inline(never)]
fn measure_rows(
    x: &Matrix,
    first: usize,
    facts: &mut [RowFacts],
    every_column: &[u32],
    columns: &[[f32; 2]],
    (at_origin, least): (f32, f32),
) {
    for (row, facts) in (first..).zip(facts) {
        let (squares, centre) = measure(x.row(row), every_column, columns);
        facts.norm = larger(least, squares - 2.0 * centre + at_origin);
        facts.centre = centre;
    }
}

/// Each column's p and μ.
#[inline(never)]
fn steps_and_means(space: &Space) -> Result<Vec<[f32; 2]>> {
    let mut columns = memory::zeroed::<[f32; 2]>(space.features())?;
    columns.iter_mut().zip(&space.steps).for_each(|(column, &step)| column[0] = step);
    space.centred.iter().for_each(|&(j, mean)| columns[j as usize][1] = mean);
    Ok(columns)
}

impl Chunk {
    /// The rows must already have been through [`Space::embed`].
    pub async fn new(mut examples: Examples, space: &Space, work: &Work) -> Result<Self> {
        let Examples { x, facts, .. } = &mut examples;
        assert_eq!(facts.len(), x.rows());
        let columns = steps_and_means(space)?;
        let every_column = memory::collected(0..if x.is_dense() { x.columns() as u32 } else { 0 })?;
        let norms = (space.bias_step + space.centre_norm(), space.bias_step);
        work.fill_rows(facts, 1, x.rows_holding(1 << 17), |rows, facts| {
            measure_rows(x, rows.start, facts, &every_column, &columns, norms);
        })
        .await?;
        Ok(Self { examples, every_column })
    }

    pub fn examples(&self) -> &Examples {
        &self.examples
    }

    pub fn into_examples(self) -> Examples {
        self.examples
    }

    /// Lowers the weight of each row whose ‖x̃‖² is over `most`, by the square of the ratio.
    pub fn bound_leverage(&mut self, most: f32) {
        for facts in self.examples.facts.iter_mut().filter(|facts| facts.norm > most) {
            facts.weight *= (most / facts.norm).powi(2);
        }
    }

    /// The rows without outliers.
    #[inline(never)]
    pub fn ordinary_rows(&self, space: &Space) -> Result<Vec<u32>> {
        let mut rows = memory::collected(0..self.rows() as u32)?;
        if let Some(most) = space.max_norm {
            rows.retain(|&row| self.facts(row as usize).norm <= most);
        }
        Ok(rows)
    }

    /// The work of learning one row with `table`.
    pub fn row_work(&self, table: &WeightTable) -> f64 {
        row_work(
            self.examples.entries_per_row(),
            table.outputs(),
            table.layout() == WeightLayout::Plain,
        )
    }

    pub fn x(&self) -> &Matrix {
        &self.examples.x
    }

    pub fn rows(&self) -> usize {
        self.examples.rows()
    }

    #[inline(always)]
    pub fn facts(&self, row: usize) -> RowFacts {
        self.examples.facts[row]
    }

    /// A row's indices, each below the matrix's columns, and as many values.
    #[inline(always)]
    pub fn entries(&self, row: usize) -> (&[u32], &[f32]) {
        let row = self.x().row(row);
        (row.indices().unwrap_or(&self.every_column), row.values())
    }
}
