//! One thread's block of a round, and the exchange of changes between blocks.

use std::ops::Range;

use wide::f32x8;

use super::basis::{CombinerBasis, Coordinates, DIRECTIONS, dot};
use super::combiner::{BlockResponse, Traced};
use super::{Round, merge};
use crate::error::Result;
use crate::memory;
use crate::solver::symsgd::descent::{Descent, SharedWeights, Tally, Trace, Walker, WeightTable};
use crate::work::Work;

pub struct Block {
    pub table: WeightTable,
    pub rows: Range<usize>,
    trace: Trace,
    pub tally: Tally,
    pub worker: usize,
    /// For each output: the block's response, and the coordinates of Δ at the block's start.
    summaries: Vec<BlockResponse>,
    starts: Vec<Coordinates>,
    /// For `projection`: a scratch table, and each row's e (see `combiner`) for each output.
    probes: Option<WeightTable>,
    effects: Vec<Coordinates>,
}

impl Block {
    /// `projects` makes room for the `projection` combiner.
    pub fn new(table: &WeightTable, descent: &Descent, projects: bool) -> Result<Self> {
        Ok(Self {
            table: table.try_clone()?,
            rows: 0..0,
            trace: Trace::default(),
            tally: Tally::default(),
            worker: 0,
            summaries: vec![BlockResponse::default(); table.outputs()],
            starts: vec![[0.0; DIRECTIONS]; table.outputs()],
            probes: projects
                .then(|| WeightTable::zeros(descent.space, DIRECTIONS, false))
                .transpose()?,
            effects: Vec::new(),
        })
    }

    /// Allocates everything that learning these rows needs, here where failure can be reported.
    pub fn assign(&mut self, rows: Range<usize>) -> Result<()> {
        let cells = rows.len().saturating_mul(self.table.lanes());
        self.rows = rows;
        memory::widen(&mut self.trace.steps, 0.0, 0, cells)?;
        memory::widen(&mut self.trace.curvatures, 0.0, 0, cells)?;
        if self.probes.is_some() {
            memory::widen(&mut self.effects, [0.0; DIRECTIONS], 0, cells)?;
        }
        Ok(())
    }

    /// Learns the block's rows, and computes its [`BlockResponse`] for each output.
    pub fn learn(&mut self, descent: &Descent, round: Round, shared: Option<SharedWeights>) {
        let rows = &round.rows[self.rows.clone()];
        let ramp = round.ramp.after(self.rows.start);
        self.tally = descent.run(&mut self.table, shared, rows, ramp, Some(&mut self.trace));
        self.worker = Work::current_worker();
        if !round.coordinates.is_empty() {
            self.summarise(descent, rows, round.coordinates);
        }
    }

    #[inline(never)]
    pub fn copy(&mut self, source: &WeightTable, only: Option<&[u32]>) {
        self.table.bias.copy_from_slice(&source.bias);
        let Some(features) = only else {
            return self.table.cells_mut().copy_from_slice(source.cells());
        };
        let to = self.table.cells_mut();
        let from = source.cells();
        let stride = source.stride();
        for first in features.iter().map(|&j| j as usize * stride) {
            match stride {
                2 => to[first] = from[first],
                _ => to[first..][..stride].copy_from_slice(&from[first..][..stride]),
            }
        }
    }

    fn summarise(&mut self, descent: &Descent, rows: &[u32], coordinates: &[Coordinates]) {
        for (output, summary) in self.summaries.iter_mut().enumerate() {
            let traced =
                Traced { rows, coordinates, trace: &self.trace, lanes: self.table.lanes(), output };
            *summary = match &mut self.probes {
                _ if self.rows.start == 0 => traced.movement(),
                Some(probes) => {
                    traced.projection(descent, probes, &mut self.effects[output * rows.len()..])
                }
                None => traced.subspace(),
            };
        }
    }

    /// Applies the `projection` combiner's correction: a step of −e·r along each row.
    pub fn correct(&mut self, descent: &Descent, rows: &[u32]) {
        let mut walker = Walker::new(&mut self.table, descent.space, descent.chunk, None);
        let mut steps = vec![0.0; walker.lanes()];
        for (at, &row) in rows.iter().enumerate() {
            for (output, &start) in self.starts.iter().enumerate() {
                steps[output] = -dot(self.effects[output * rows.len() + at], start);
            }
            walker.add_each(row as usize, 1.0, &mut steps);
        }
    }
}

/// Applies the other blocks' steps and the combiner's correction to every block's table.
pub fn replay(
    blocks: &mut [Block],
    descent: &Descent,
    rows: &[u32],
    basis: &CombinerBasis,
    corrections: &[Coordinates],
    work: &Work,
) {
    let (mut tables, traces): (Vec<_>, Vec<_>) = blocks
        .iter_mut()
        .map(|block| (&mut block.table, (&rows[block.rows.clone()], &block.trace.steps)))
        .unzip();
    work.each(&mut tables, |own, table| {
        let mut walker = Walker::new(table, descent.space, descent.chunk, None);
        for (_, (rows, steps)) in traces.iter().enumerate().filter(|&(other, _)| other != own) {
            walker.replay(rows, steps);
        }
        drop(walker);
        merge::correct(table, basis, corrections);
    });
}

/// Chains r = AᵀΔ through the blocks in order, and returns each output's total correction.
pub fn chain(blocks: &mut [Block], outputs: usize) -> Vec<Coordinates> {
    let follow = |output: usize| {
        let mut r = f32x8::ZERO;
        let mut correction = f32x8::ZERO;
        for block in blocks.iter_mut() {
            block.starts[output] = r.to_array();
            correction += block.summaries[output].chain(&mut r);
        }
        correction.to_array()
    };
    (0..outputs).map(follow).collect()
}

#[cfg(test)]
pub mod exact {
    use super::*;

    /// Replays each block's curvatures on the Δ of the blocks before it, which gives MΔ itself.
    pub fn correct(blocks: &mut [Block], start: &WeightTable, descent: &Descent, rows: &[u32]) {
        let mut delta = start.clone();
        delta.clear();
        let lanes = start.lanes();
        for block in blocks {
            let mut corrected = Walker::new(&mut block.table, descent.space, descent.chunk, None);
            let mut followed = Walker::new(&mut delta, descent.space, descent.chunk, None);
            let rows = || rows[block.rows.clone()].iter().map(|&row| row as usize).enumerate();
            let mut steps = vec![0.0; lanes];
            for (at, row) in rows() {
                followed.scores(row, 1.0, &mut steps);
                steps
                    .iter_mut()
                    .zip(&block.trace.curvatures[at * lanes..])
                    .for_each(|(step, c)| *step *= -c);
                followed.add_each(row, 1.0, &mut steps);
                corrected.add_each(row, 1.0, &mut steps);
            }
            for (at, row) in rows() {
                followed.add_each(row, 1.0, &mut block.trace.steps[at * lanes..][..lanes]);
            }
        }
    }
}
