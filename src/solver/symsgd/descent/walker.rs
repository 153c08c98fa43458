//! Scores rows against a weight table and takes SGD steps along them, in a [`Space`].
//!
//! A step along x − μ would touch every centred feature. So centring is lazy: until the walker is
//! dropped, w = table + c·pμ, a step updates the scalar c, and a score is table·x + c·(pμ·x) +
//! bias.

use wide::{f32x4, f64x2};

use super::shared::{SharedWeights, Split};
use super::{Chunk, WeightLayout, WeightTable};
use crate::objective::kernel::{Cells, for_each_entry};
use crate::objective::{RowFacts, kernel};
use crate::simd::{Private, splat, total, update, vector};
use crate::solver::symsgd::space::Space;

pub struct Walker<'a> {
    table: &'a mut WeightTable,
    space: &'a Space,
    chunk: &'a Chunk,
    shared: Option<SharedWeights<'a>>,
    /// β² + Σ pⱼμⱼ².
    bias_step: f32,
    /// For each output: the table's bias, its change so far, and c. The change is kept apart so
    /// that small steps are not rounded away.
    bias: Vec<f32>,
    drift: Private,
    centre: Private,
    gathered: Gathered,
    /// The row whose weights `gathered` holds, until the table next changes.
    gathered_row: Option<usize>,
}

/// Runs `$body` with `$cells` bound to the weights' storage, private or shared.
macro_rules! with_cells {
    ($walker:ident, $cells:ident => $body:expr) => {{
        let own = $walker.table.cells_mut().as_mut_ptr();
        // SAFETY: `new` checked that the tables and the steps cover the chunk's columns.
        unsafe {
            match $walker.shared {
                None => {
                    let $cells = own;
                    $body
                }
                Some(shared) => {
                    let $cells = Split { shared, own };
                    $body
                }
            }
        }
    }};
}

impl<'a> Walker<'a> {
    pub fn new(
        table: &'a mut WeightTable,
        space: &'a Space,
        chunk: &'a Chunk,
        shared: Option<SharedWeights<'a>>,
    ) -> Self {
        assert!(chunk.x().columns() <= table.features() && table.features() == space.features());
        assert!(shared.is_none_or(|shared| shared.is_shaped_as(table)));
        let lanes = table.lanes();
        let mut bias = vec![0.0; lanes];
        bias.iter_mut().zip(&table.bias).for_each(|(lane, &value)| *lane = value as f32);
        let bias_step = space.bias_step + space.centre_norm();
        let drift = Private::zeros(lanes);
        let centre = Private::zeros(lanes);
        Self {
            table,
            space,
            chunk,
            shared,
            bias_step,
            bias,
            drift,
            centre,
            gathered: Gathered::new(),
            gathered_row: None,
        }
    }

    /// The length of the slices that `scores` and `add_each` take.
    pub fn lanes(&self) -> usize {
        self.bias.len()
    }

    /// A row's score for one output, with the stored weights multiplied by `scale`.
    #[inline(always)]
    pub fn score(&mut self, row: usize, facts: RowFacts, scale: f32) -> f32 {
        let (indices, values) = self.chunk.entries(row);
        let dot = match self.table.layout() {
            WeightLayout::Paired
                if self.shared.is_none() && values.len() <= Gathered::MAX_ENTRIES =>
            {
                self.gathered_row = Some(row);
                // SAFETY: `new` checked that the table covers the chunk's columns.
                unsafe { self.gathered.dot(self.table.cells_mut().as_mut_ptr(), indices, values) }
            }
            WeightLayout::Paired => {
                with_cells!(self, cells => kernel::dot_sparse::<2>(cells, indices, values))
            }
            _ if self.chunk.x().is_dense() => {
                kernel::dot_dense(&self.table.cells()[..values.len()], values)
            }
            _ => indices.iter().zip(values).map(|(&j, x)| self.table.cells()[j as usize] * x).sum(),
        };
        scale * dot + (self.centre[0] * facts.centre + (self.bias[0] + self.drift[0]))
    }

    /// Takes a step along a row, for one output. `stored` is `step` divided by the weights' scale.
    #[inline(always)]
    pub fn add(&mut self, row: usize, facts: RowFacts, step: f32, stored: f32) {
        let (indices, values) = self.chunk.entries(row);
        match self.table.layout() {
            // SAFETY: as in `score`.
            _ if self.gathered_row.take() == Some(row) => unsafe {
                self.gathered.add(self.table.cells_mut().as_mut_ptr(), indices, values, stored);
            },
            WeightLayout::Paired => {
                with_cells!(self, cells => add_paired(cells, indices, values, stored))
            }
            _ if self.chunk.x().is_dense() => {
                add_plain(self.table.cells_mut(), &self.space.steps, values, stored);
            }
            _ => self.chunk.x().row(row).for_each(|j, x| {
                self.table.cells_mut()[j] += self.space.steps[j] * x * stored;
            }),
        }
        self.centre[0] -= step;
        self.drift[0] += step * (self.bias_step - facts.centre);
    }

    /// A row's score in each output.
    pub fn scores(&mut self, row: usize, scale: f32, scores: &mut [f32]) {
        let facts = self.chunk.facts(row);
        if self.table.layout() != WeightLayout::Wide {
            scores[0] = self.score(row, facts, scale);
            return;
        }
        let (indices, values) = self.chunk.entries(row);
        let scores = &mut scores[..self.bias.len()];
        with_cells!(self, cells => kernel::dot_wide(cells, indices, values, scores));
        update(scores, |at, dot| {
            let bias = vector(&self.bias, at) + vector(&self.drift, at);
            dot * splat(scale) + (vector(&self.centre, at) * splat(facts.centre) + bias)
        });
    }

    /// Takes a step along a row in each output. It may leave `steps` divided by `scale`.
    pub fn add_each(&mut self, row: usize, scale: f32, steps: &mut [f32]) {
        let facts = self.chunk.facts(row);
        if self.table.layout() != WeightLayout::Wide {
            return self.add(row, facts, steps[0], steps[0] / scale);
        }
        let (indices, values) = self.chunk.entries(row);
        let steps = &mut steps[..self.bias.len()];
        let bias_step = self.bias_step - facts.centre;
        let unscale = 1.0 / scale;
        update(&mut self.centre, |at, centre| centre - vector(steps, at));
        update(&mut self.drift, |at, drift| drift + vector(steps, at) * splat(bias_step));
        update(steps, |_, step| step * splat(unscale));
        let own = &self.space.steps[..];
        with_cells!(self, cells => {
            kernel::add_wide(cells, |j, x| own.get_unchecked(j) * x, indices, values, steps)
        });
    }

    /// Reapplies the steps that were traced for these rows.
    #[inline(never)]
    pub fn replay(&mut self, rows: &[u32], steps: &[f32]) {
        if self.table.layout() != WeightLayout::Wide {
            for (&row, &step) in rows.iter().zip(steps) {
                self.add(row as usize, self.chunk.facts(row as usize), step, step);
            }
            return;
        }
        let mut own = Private::zeros(self.lanes());
        for (&row, steps) in rows.iter().zip(steps.chunks_exact(own.len())) {
            own.copy_from_slice(steps);
            self.add_each(row as usize, 1.0, &mut own);
        }
    }
}

impl Drop for Walker<'_> {
    fn drop(&mut self) {
        for &(j, mean) in &self.space.centred {
            let along = self.space.steps[j as usize] * mean;
            let weights = self.table.weights_mut(j as usize);
            weights.iter_mut().zip(&*self.centre).for_each(|(weight, c)| *weight += c * along);
        }
        self.table
            .bias
            .iter_mut()
            .zip(&*self.drift)
            .for_each(|(bias, &drift)| *bias += f64::from(drift));
    }
}

/// # Safety
/// The cells must hold a weight and its step size for every index.
#[inline(never)]
pub unsafe fn add_paired(cells: impl Cells, indices: &[u32], values: &[f32], step: f32) {
    // SAFETY: by the caller.
    for_each_entry(indices, values, |j, x| unsafe {
        let [weight] = cells.load(j, 2 * j);
        let [own] = cells.load(j, 2 * j + 1);
        cells.store(j, 2 * j, [weight + own * x * step]);
    });
}

pub fn add_plain(weights: &mut [f32], steps: &[f32], values: &[f32], step: f32) {
    let (w, last_weights) = weights[..values.len()].as_chunks_mut::<4>();
    let (p, _) = steps.as_chunks::<4>();
    let (x, last_values) = values.as_chunks::<4>();
    for ((w, &p), &x) in w.iter_mut().zip(p).zip(x) {
        *w = (f32x4::from(*w) + f32x4::from(p) * f32x4::from(x) * splat(step)).to_array();
    }
    for ((weight, p), x) in last_weights.iter_mut().zip(&steps[4 * x.len()..]).zip(last_values) {
        *weight += p * x * step;
    }
}

/// A row's weights and their p·x, four entries at a time.
pub struct Gathered(Vec<[f32x4; 2]>);

impl Gathered {
    /// A longer row would push the weights out of the L1 cache.
    pub const MAX_ENTRIES: usize = 1024;

    pub fn new() -> Self {
        Self(vec![[f32x4::ZERO; 2]; Self::MAX_ENTRIES / 4])
    }

    /// # Safety
    /// The cells must hold a weight and its step size for every index.
    #[inline(never)]
    pub unsafe fn dot(&mut self, cells: *mut f32, indices: &[u32], values: &[f32]) -> f32 {
        let (quads, last_indices) = indices.as_chunks::<4>();
        let (lanes, last_values) = values.as_chunks::<4>();
        // SAFETY: by the caller.
        let pair = |j: u32| unsafe { cells.cast::<f64>().add(j as usize).read_unaligned() };
        // Read as one f64, a weight and its step size take one load.
        let two = |a, b| bytemuck::cast::<_, f32x4>(f64x2::new([pair(a), pair(b)])).to_array();
        let mut sums = f32x4::ZERO;
        for ((&[a, b, c, d], &x), kept) in quads.iter().zip(lanes).zip(&mut self.0[..quads.len()]) {
            let left = two(a, b);
            let right = two(c, d);
            let x = f32x4::new(x);
            let weights = f32x4::new([left[0], left[2], right[0], right[2]]);
            *kept = [weights, f32x4::new([left[1], left[3], right[1], right[3]]) * x];
            sums += weights * x;
        }
        // SAFETY: by the caller.
        let weight = |j: u32| unsafe { *cells.add(2 * j as usize) };
        total(sums)
            + last_indices.iter().zip(last_values).fold(0.0, |sum, (&j, x)| sum + weight(j) * x)
    }

    /// `add_paired` for the row of the last `dot`.
    ///
    /// # Safety
    /// As for `dot`.
    #[inline(never)]
    pub unsafe fn add(&self, cells: *mut f32, indices: &[u32], values: &[f32], step: f32) {
        let (quads, last_indices) = indices.as_chunks::<4>();
        let last_values = values.as_chunks::<4>().1;
        // SAFETY: by the caller.
        unsafe {
            for (j, &[weights, along]) in quads.iter().zip(&self.0) {
                let moved = (weights + along * splat(step)).to_array();
                for n in 0..4 {
                    *cells.add(2 * j[n] as usize) = moved[n];
                }
            }
            for (&j, x) in last_indices.iter().zip(last_values) {
                *cells.add(2 * j as usize) += *cells.add(2 * j as usize + 1) * x * step;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::kernel::dot_sparse;
    use crate::random::Random;

    #[test]
    fn it_gives_the_bits_of_the_plain_kernels() {
        let mut random = Random::new(4);
        let mut numbers =
            |count| (0..count).map(|_| random.unit() as f32 - 0.3).collect::<Vec<_>>();
        for length in (0..14).chain([Gathered::MAX_ENTRIES]) {
            let indices: Vec<u32> = (0..length as u32).map(|at| 3 * at + at % 2).collect();
            let values = numbers(length);
            let mut cells = numbers(6 * length);
            let mut expected = cells.clone();
            let mut gathered = Gathered::new();
            // SAFETY: there are two cells for every index.
            unsafe {
                let dot = gathered.dot(cells.as_mut_ptr(), &indices, &values);
                assert_eq!(dot, dot_sparse::<2>(expected.as_mut_ptr(), &indices, &values));
                gathered.add(cells.as_mut_ptr(), &indices, &values, 0.7);
                add_paired(expected.as_mut_ptr(), &indices, &values, 0.7);
            }
            assert_eq!(cells, expected);
        }
    }
}
