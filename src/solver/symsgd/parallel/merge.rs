//! Adding the blocks' changes and the combiner's correction to the weights.

use std::ops::Range;

use super::basis::{CombinerBasis, Coordinates, dot};
use super::block::Block;
use crate::solver::symsgd::descent::WeightTable;
use crate::work::Work;

/// table += A·corrections.
pub fn correct(table: &mut WeightTable, basis: &CombinerBasis, corrections: &[Coordinates]) {
    correct_bias(table, basis, corrections);
    let stride = table.stride();
    add_corrections(table.cells_mut(), 0, stride, basis, 0..basis.features.len(), corrections);
}

fn correct_bias(table: &mut WeightTable, basis: &CombinerBasis, corrections: &[Coordinates]) {
    table
        .bias
        .iter_mut()
        .zip(corrections)
        .for_each(|(bias, &r)| *bias += f64::from(dot(basis.bias, r)));
}

/// The features that a merge sums.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// With `refreshes`, the result is also copied to the blocks, while it is in the cache.
    All {
        refreshes: bool,
    },
    Only(&'a [u32]),
}

/// Cells that are summed, corrected and copied back at a time.
const STRETCH: usize = 1 << 11;

/// table += Σ(block − table) + A·corrections. Each weight is summed in block order, so the result
/// does not depend on how features are split among workers.
pub fn merge(
    table: &mut WeightTable,
    blocks: &mut [Block],
    scope: Scope,
    basis: &CombinerBasis,
    corrections: &[Coordinates],
    work: &Work,
) {
    for (output, bias) in table.bias.iter_mut().enumerate() {
        let moved: f64 = blocks.iter().map(|block| block.table.bias[output] - *bias).sum();
        *bias += moved;
    }
    correct_bias(table, basis, corrections);
    let stride = table.stride();
    let tasks = if table.cells().len() < 1 << 12 { 1 } else { work.workers() };
    let features_each = table.features().div_ceil(tasks).max(1);
    blocks.iter_mut().for_each(|block| block.table.bias.copy_from_slice(&table.bias));
    let slices = table.cells_mut().chunks_mut(features_each * stride);
    let mut slices: Vec<_> = slices.map(|cells| (cells, Vec::new())).collect();
    for block in blocks {
        let parts = block.table.cells_mut().chunks_mut(features_each * stride);
        slices.iter_mut().zip(parts).for_each(|((_, theirs), part)| theirs.push(part));
    }
    work.each(&mut slices, |slice, (cells, theirs)| {
        let first = slice * features_each;
        let within = |features: &[u32], places: &Range<usize>| {
            let place =
                |at: usize| features.partition_point(|&j| (j as usize) < first + at / stride);
            place(places.start)..place(places.end)
        };
        let correct = |cells: &mut [f32], places: &Range<usize>| {
            add_corrections(
                cells,
                first,
                stride,
                basis,
                within(&basis.features, places),
                corrections,
            );
        };
        match scope {
            Scope::Only(features) => {
                let all = 0..cells.len();
                for &j in &features[within(features, &all)] {
                    let start = (j as usize - first) * stride;
                    add_changes(cells, theirs, start..start + stride);
                }
                correct(cells, &all);
            }
            Scope::All { refreshes } => {
                let step = STRETCH.next_multiple_of(stride);
                for start in (0..cells.len()).step_by(step) {
                    let places = start..cells.len().min(start + step);
                    add_changes(cells, theirs, places.clone());
                    correct(cells, &places);
                    for block in theirs.iter_mut().filter(|_| refreshes) {
                        block[places.clone()].copy_from_slice(&cells[places.clone()]);
                    }
                }
            }
        }
    });
}

/// cells ← first block + Σ(other block − cells), over `places`.
#[inline]
fn add_changes(cells: &mut [f32], blocks: &mut [&mut [f32]], places: Range<usize>) {
    let Some((last, earlier)) = blocks.split_last_mut() else { return };
    let cells = &mut cells[places.clone()];
    let last = &last[places.clone()];
    let Some((first, middle)) = earlier.split_first_mut() else {
        return cells.copy_from_slice(last);
    };
    // The first block's values are no longer needed, so they serve as the accumulator.
    let sums = &mut first[places.clone()];
    for block in middle {
        for ((sum, theirs), cell) in sums.iter_mut().zip(&block[places.clone()]).zip(&*cells) {
            *sum += theirs - cell;
        }
    }
    for ((cell, sum), theirs) in cells.iter_mut().zip(&*sums).zip(last) {
        *cell = sum + (theirs - *cell);
    }
}

/// Adds A·corrections to `cells`, which begin at feature `first`, for the basis's features at `places`.
#[inline(never)]
fn add_corrections(
    cells: &mut [f32],
    first: usize,
    stride: usize,
    basis: &CombinerBasis,
    places: Range<usize>,
    corrections: &[Coordinates],
) {
    for (&j, &vector) in basis.features[places.clone()].iter().zip(&basis.vectors[places]) {
        for (weight, &r) in cells[(j as usize - first) * stride..].iter_mut().zip(corrections) {
            *weight += dot(vector, r);
        }
    }
}
