//! The shape of a curve or a cross: values at the knots of one or two axes, interpolated between.

use std::ops::Range;
use std::sync::Arc;

use wide::f32x4;

use super::TermShape;
use super::evidence::{add_scaled, dot};
use crate::error::Result;
use crate::memory;
use crate::simd::splat;

/// Each row's position among a few slots (knots or categories): at one, between two, or missing.
pub struct Axis {
    /// Each row's slot, rounded down, and the fraction of the way to the next. A missing value has
    /// the slot one past the last.
    cells: Vec<u8>,
    fractions: Vec<f32>,
    /// Each slot's share of the rows' weight, then the share that is missing.
    pub shares: Vec<f64>,
}

impl Axis {
    pub const MAX_SLOTS: usize = u8::MAX as usize;

    /// A position such as 2.25 lies between slots 2 and 3, and NaN is missing.
    pub fn new(slots: usize, positions: &[f32], weights: &[f32]) -> Result<Self> {
        assert!(slots <= Self::MAX_SLOTS);
        let last = (slots - 1) as f32;
        let place = |&position: &f32| if position <= last { position } else { slots as f32 };
        let cells = memory::collected(positions.iter().map(|position| place(position) as u8))?;
        let fractions = positions.iter().zip(&cells).map(|(at, &cell)| place(at) - f32::from(cell));
        let fractions = memory::collected(fractions)?;
        let mut shares = vec![0.0; slots + 2];
        for ((&cell, &fraction), &weight) in cells.iter().zip(&fractions).zip(weights) {
            shares[usize::from(cell)] += f64::from(weight * (1.0 - fraction));
            shares[usize::from(cell) + 1] += f64::from(weight * fraction);
        }
        shares.pop();
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        Ok(Self { cells, fractions, shares })
    }

    pub fn slots(&self) -> usize {
        self.shares.len() - 1
    }

    /// Interpolates `values` linearly at each row. There is a value per slot, then one for missing.
    pub fn interpolate(&self, values: &[f64]) -> Result<Vec<f32>> {
        let mut pieces = [[0.0; 2]; Self::MAX_SLOTS + 1];
        for (slot, &value) in values.iter().enumerate() {
            pieces[slot] = [value as f32, (values.get(slot + 1).unwrap_or(&value) - value) as f32];
        }
        memory::collected(self.cells.iter().zip(&self.fractions).map(|(&cell, fraction)| {
            let [start, rise] = pieces[usize::from(cell)];
            start + fraction * rise
        }))
    }
}

/// An axis with basis functions F on its slots, such that FFᵀ is the prior's covariance.
pub struct Side {
    pub axis: Arc<Axis>,
    rank: usize,
    /// F, as `rank` values for each slot.
    functions: Vec<f64>,
}

impl Side {
    /// The functions are centred on the rows, so that a term adds nothing on average.
    pub fn new(axis: Arc<Axis>, covariance: impl Fn(usize, usize) -> f64) -> Self {
        let slots = axis.slots();
        let shares = &axis.shares[..slots];
        let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let mut left: Vec<f64> =
            (0..slots * slots).map(|at| covariance(at / slots, at % slots)).collect();
        let means: Vec<f64> = left.chunks(slots).map(|row| dot(row, shares) / total).collect();
        let mean = dot(&means, shares) / total;
        for (at, value) in left.iter_mut().enumerate() {
            *value += mean - means[at / slots] - means[at % slots];
        }
        // Cholesky with pivoting, which ends at the covariance's rank.
        let mut columns: Vec<Vec<f64>> = Vec::new();
        loop {
            let variance = |slot: usize| left[slot * slots + slot];
            let pivot = (0..slots)
                .fold(0, |best, slot| if variance(slot) > variance(best) { slot } else { best });
            if variance(pivot) < 1e-9 {
                break;
            }
            let scale = 1.0 / variance(pivot).sqrt();
            let column: Vec<f64> =
                left[pivot * slots..][..slots].iter().map(|x| x * scale).collect();
            for (row, &own) in left.chunks_mut(slots).zip(&column) {
                add_scaled(row, -own, &column);
            }
            columns.push(column);
        }
        let functions = (0..slots).flat_map(|slot| columns.iter().map(move |column| column[slot]));
        Self { rank: columns.len(), functions: functions.collect(), axis }
    }
}

/// A piecewise linear curve over one side, or a bilinear interaction (a cross) over two.
pub struct Grid {
    pub first: Arc<Side>,
    pub second: Option<Arc<Side>>,
}

/// A side's slots, rank and functions.
#[derive(Clone, Copy)]
struct SideBasis<'a> {
    slots: usize,
    rank: usize,
    functions: &'a [f64],
}

impl<'a> SideBasis<'a> {
    fn at(self, slot: usize) -> &'a [f64] {
        &self.functions[slot * self.rank..][..self.rank]
    }
}

impl Grid {
    /// A curve is a cross with a constant.
    fn factors(&self) -> [SideBasis<'_>; 2] {
        [Some(&self.first), self.second.as_ref()].map(|side| match side {
            Some(side) => {
                SideBasis { slots: side.axis.slots(), rank: side.rank, functions: &side.functions }
            }
            None => SideBasis { slots: 1, rank: 1, functions: &[1.0] },
        })
    }

    /// The number of cells along the second side, including the one for missing values.
    fn width(&self) -> usize {
        self.second.as_ref().map_or(1, |side| side.axis.slots() + 1)
    }

    fn cells(&self) -> usize {
        (self.first.axis.slots() + 1) * self.width()
    }

    /// Calls `visit(item, cell, a, b)` for each row, where (a, b) is its position within its cell.
    #[inline]
    fn each_row<T>(
        &self,
        rows: Range<usize>,
        items: impl IntoIterator<Item = T>,
        mut visit: impl FnMut(T, usize, f32, f32),
    ) {
        let first = &self.first.axis;
        let places =
            first.cells[rows.clone()].iter().zip(&first.fractions[rows.clone()]).zip(items);
        let Some(Side { axis: second, .. }) = self.second.as_deref() else {
            return places.for_each(|((&cell, &a), item)| visit(item, cell.into(), a, 0.0));
        };
        let width = self.width();
        let others = second.cells[rows.clone()].iter().zip(&second.fractions[rows]);
        for (((&i, &a), item), (&j, &b)) in places.zip(others) {
            visit(item, usize::from(i) * width + usize::from(j), a, b);
        }
    }

    /// The cells where neither value is missing, as (cell, slot on the first side, slot on the second).
    fn filled_cells(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let [a, b] = self.factors();
        let width = self.width();
        (0..a.slots).flat_map(move |i| (0..b.slots).map(move |j| (i * width + j, i, j)))
    }
}

#[inline]
fn add_vector(sums: &mut [f32; 4], more: f32x4) {
    *sums = (f32x4::new(*sums) + more).to_array();
}

impl TermShape for Grid {
    fn coefficients(&self) -> usize {
        let [a, b] = self.factors();
        a.rank * b.rank
    }

    /// Per cell: 4 slope sums, one per corner, and 3 × 3 curvature sums for pairs of corners,
    /// padded to 12.
    fn sums(&self) -> (usize, usize) {
        (4 * self.cells(), 12 * self.cells())
    }

    fn gather_slopes(&self, rows: Range<usize>, slopes: &[f32], sums: &mut [f32]) {
        let cells = sums.as_chunks_mut::<4>().0;
        self.each_row(rows, slopes, |&slope, cell, a, b| {
            let along =
                f32x4::new([1.0, 1.0, 0.0, 0.0]) + f32x4::new([-1.0, -1.0, 1.0, 1.0]) * splat(a);
            let across =
                f32x4::new([1.0, 0.0, 1.0, 0.0]) + f32x4::new([-1.0, 1.0, -1.0, 1.0]) * splat(b);
            add_vector(&mut cells[cell], along * across * splat(slope));
        });
    }

    fn gather_curvatures(&self, rows: Range<usize>, curvatures: &[f32], sums: &mut [f32]) {
        let cells = sums.as_chunks_mut::<4>().0.as_chunks_mut::<3>().0;
        let is_cross = self.second.is_some();
        self.each_row(rows, curvatures, |&curvature, cell, a, b| {
            // (1 − a)², (1 − a)·a and a².
            let along = (f32x4::new([1.0, 1.0, 0.0, 0.0])
                + f32x4::new([-1.0, -1.0, 1.0, 0.0]) * splat(a))
                * (f32x4::new([1.0, 0.0, 0.0, 0.0]) + f32x4::new([-1.0, 1.0, 1.0, 0.0]) * splat(a))
                * splat(curvature);
            let [low, mixed, high] = &mut cells[cell];
            if !is_cross {
                return add_vector(low, along);
            }
            add_vector(low, along * splat((1.0 - b) * (1.0 - b)));
            add_vector(mixed, along * splat((1.0 - b) * b));
            add_vector(high, along * splat(b * b));
        });
    }

    fn gradient(&self, sums: Vec<f64>) -> Vec<f64> {
        let [a, b] = self.factors();
        let mut slots = vec![0.0; (a.slots + 1) * (b.slots + 1)];
        for (cell, i, j) in self.filled_cells() {
            for corner in 0..4 {
                slots[(i + corner / 2) * (b.slots + 1) + j + corner % 2] += sums[4 * cell + corner];
            }
        }
        let mut gradient = vec![0.0; a.rank * b.rank];
        let mut across = vec![0.0; b.rank];
        for (i, line) in slots.chunks(b.slots + 1).take(a.slots).enumerate() {
            if self.second.is_none() {
                add_scaled(&mut gradient, line[0], a.at(i));
                continue;
            }
            across.fill(0.0);
            (0..b.slots).for_each(|j| add_scaled(&mut across, line[j], b.at(j)));
            gradient
                .chunks_mut(b.rank)
                .zip(a.at(i))
                .for_each(|(to, &own)| add_scaled(to, own, &across));
        }
        gradient
    }

    /// (F ⊗ G)ᵀ·A·(F ⊗ G), with F and G the sides' bases and A the Hessian in the slots, which
    /// links only neighbours. Applying G and then F costs O(coefficients²) per slot of the first
    /// side.
    fn hessian(&self, sums: Vec<f64>) -> Result<Vec<f64>> {
        let [a, b] = self.factors();
        let size = a.rank * b.rank;
        let square = b.rank * b.rank;
        // For each cell along the first side and each of its three pairs of slots, GᵀAG.
        let mut inner = memory::zeroed::<f64>(3 * a.slots * square)?;
        let mut mixed = vec![0.0; b.rank];
        for (cell, i, j) in self.filled_cells() {
            for pair in 0..3 {
                let own = [0, 1, 2].map(|across| sums[12 * cell + 4 * across + pair]);
                let ends = if j + 1 < b.slots { 2 } else { 1 };
                for end in (0..ends).filter(|&end| own[end] != 0.0 || own[end + 1] != 0.0) {
                    mixed.fill(0.0);
                    (0..ends).for_each(|other| {
                        add_scaled(&mut mixed, own[end + other], b.at(j + other))
                    });
                    let rows = inner[(3 * i + pair) * square..][..square].chunks_mut(b.rank);
                    rows.zip(b.at(j + end)).for_each(|(row, &own)| add_scaled(row, own, &mixed));
                }
            }
        }
        let mut hessian = memory::zeroed::<f64>(size * size)?;
        let mut strip = vec![0.0; b.rank * size];
        for i in 0..a.slots {
            strip.fill(0.0);
            let below = i.checked_sub(1).map(|below| [(3 * below + 1, below), (3 * below + 2, i)]);
            let above = (i + 1 < a.slots).then_some((3 * i + 1, i + 1));
            for (block, other) in below.into_iter().flatten().chain([(3 * i, i)]).chain(above) {
                for (to, from) in strip.chunks_mut(size).zip(inner[block * square..].chunks(b.rank))
                {
                    match from {
                        [only] => add_scaled(to, *only, a.at(other)),
                        _ => to
                            .chunks_mut(b.rank)
                            .zip(a.at(other))
                            .for_each(|(to, &own)| add_scaled(to, own, from)),
                    }
                }
            }
            hessian
                .chunks_mut(strip.len())
                .zip(a.at(i))
                .for_each(|(to, &own)| add_scaled(to, own, &strip));
        }
        Ok(hessian)
    }

    /// Row-major: the first side's slots by the second's.
    fn weights(&self, coefficients: &[f64]) -> Vec<f64> {
        let [a, b] = self.factors();
        if self.second.is_none() {
            return (0..a.slots).map(|i| dot(a.at(i), coefficients)).collect();
        }
        let mut weights = Vec::with_capacity(a.slots * b.slots);
        let mut across = vec![0.0; b.rank];
        for i in 0..a.slots {
            across.fill(0.0);
            coefficients
                .chunks(b.rank)
                .zip(a.at(i))
                .for_each(|(from, &own)| add_scaled(&mut across, own, from));
            weights.extend((0..b.slots).map(|j| dot(b.at(j), &across)));
        }
        weights
    }

    /// For each cell, the coefficients of 1, a, b and a·b.
    fn table(&self, weights: &[f64]) -> Vec<f32> {
        let [a, b] = self.factors();
        let at = |i: usize, j: usize| weights[i.min(a.slots - 1) * b.slots + j.min(b.slots - 1)];
        let mut table = vec![[0.0; 4]; self.cells()];
        for (cell, i, j) in self.filled_cells() {
            let along = at(i + 1, j) - at(i, j);
            let twist = at(i + 1, j + 1) - at(i, j + 1) - along;
            table[cell] = [at(i, j), along, at(i, j + 1) - at(i, j), twist].map(|x| x as f32);
        }
        table.into_flattened()
    }

    fn add(&self, rows: Range<usize>, table: &[f32], factor: f32, scores: &mut [f32]) {
        let cells = table.as_chunks::<4>().0;
        let is_cross = self.second.is_some();
        self.each_row(rows, scores, |score, cell, a, b| {
            let [start, along, across, twist] = &cells[cell];
            let line = start + a * along;
            *score += factor * if is_cross { line + b * (across + a * twist) } else { line };
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::solver::backfit::Lines;

    #[test]
    fn a_grids_system_is_that_of_its_scores_as_plain_columns() {
        const ROWS: usize = 200;
        let mut random = Random::new(2);
        let mut side = |slots: usize| {
            // Some rows fall past the last slot, and so count as missing.
            let positions: Vec<f32> =
                (0..ROWS).map(|_| (random.unit() * slots as f64) as f32).collect();
            let axis = Axis::new(slots, &positions, &[1.0; ROWS]).unwrap();
            Arc::new(Side::new(axis.into(), |i, j| i.min(j) as f64))
        };
        let grids =
            [Grid { first: side(5), second: Some(side(4)) }, Grid { first: side(6), second: None }];
        for grid in grids {
            let column = |at: usize| {
                let unit: Vec<f64> = (0..grid.coefficients()).map(|j| f64::from(j == at)).collect();
                let mut scores = vec![0.0; ROWS];
                grid.add(0..ROWS, &grid.table(&grid.weights(&unit)), 1.0, &mut scores);
                scores
            };
            let lines = Lines { columns: (0..grid.coefficients()).map(column).collect() };
            let values: Vec<f32> = (0..ROWS).map(|row| 1.0 + (row % 7) as f32).collect();
            let [found, expected] = [&grid as &dyn TermShape, &lines].map(|shape| {
                let mut sums = [shape.sums().0, shape.sums().1].map(|count| vec![0.0; count]);
                shape.gather_slopes(0..ROWS, &values, &mut sums[0]);
                shape.gather_curvatures(0..ROWS, &values, &mut sums[1]);
                let [slopes, curvatures] =
                    sums.map(|sums| sums.into_iter().map(f64::from).collect());
                [shape.gradient(slopes), shape.hessian(curvatures).unwrap()].concat()
            });
            assert_eq!(found.len(), expected.len());
            assert!(
                found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-2)
            );
        }
    }
}
