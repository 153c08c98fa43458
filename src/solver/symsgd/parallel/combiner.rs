//! What each combiner makes of a block's trace.
//!
//! Both follow Δ by its coordinates r = AᵀΔ. Had the block started from Δ, a row's step would have
//! been less by e·r, where e = c·x̃ᵀMA with M the product over the rows before it.
//!
//! - `subspace` takes x̃ᵀMA to be uᵀ(AᵀMA), which costs k² a row, and corrects within A alone.
//! - `projection` keeps MA − A in a table, which costs k times the row, and corrects along the rows.

use wide::f32x8;

use super::basis::{Coordinates, DIRECTIONS, dot};
use crate::simd::splat8;
use crate::solver::symsgd::descent::{Descent, Trace, Walker, WeightTable};

const MANY_CLASSES: usize = 8;

/// A block's effect on the coordinates of one output: r ← r + `moved` + `response`·r.
#[derive(Clone, Copy, Default)]
pub struct BlockResponse {
    moved: f32x8,
    /// AᵀMA − I, line by line.
    response: [f32x8; DIRECTIONS],
}

impl BlockResponse {
    /// Takes `r` past the block, and gives the part of its change that is correction.
    pub fn chain(&self, r: &mut f32x8) -> f32x8 {
        let correction = f32x8::from(self.response.map(|line| dot(line.to_array(), r.to_array())));
        *r += self.moved + correction;
        correction
    }

    #[inline]
    fn respond(&mut self, u: Coordinates, e: f32x8) {
        for (response, u) in self.response.iter_mut().zip(u) {
            *response -= e * splat8(u);
        }
    }
}

/// One output's column of a block's trace, with its rows' coordinates.
pub struct Traced<'a> {
    pub rows: &'a [u32],
    pub coordinates: &'a [Coordinates],
    pub trace: &'a Trace,
    pub lanes: usize,
    pub output: usize,
}

impl Traced<'_> {
    /// The coordinates, the step and the curvature of the block's row at that place.
    #[inline]
    fn at(&self, at: usize) -> (Coordinates, f32x8, f32) {
        let cell = at * self.lanes + self.output;
        (
            self.coordinates[self.rows[at] as usize],
            splat8(self.trace.steps[cell]),
            self.trace.curvatures[cell],
        )
    }

    /// For the first block of a round, which has nothing to respond to.
    #[inline(never)]
    pub fn movement(&self) -> BlockResponse {
        let mut moved = f32x8::ZERO;
        for at in 0..self.rows.len() {
            let (u, step, _) = self.at(at);
            moved += f32x8::from(u) * step;
        }
        BlockResponse { moved, ..BlockResponse::default() }
    }

    #[inline(never)]
    pub fn subspace(&self) -> BlockResponse {
        let mut summary = BlockResponse::default();
        // Among many classes, most rows bend most outputs very little. Such curvature is saved up and
        // spent on the row that takes it past this.
        let least = if self.lanes > MANY_CLASSES { 0.02 } else { 0.0 };
        let mut saved = 0.0;
        for at in 0..self.rows.len() {
            let (u, step, curvature) = self.at(at);
            summary.moved += f32x8::from(u) * step;
            saved += curvature;
            if saved <= least {
                continue;
            }
            let curvature = splat8(std::mem::take(&mut saved));
            // Two sums, so that the next row does not wait for eight additions.
            let mut probed = [f32x8::from(u), f32x8::ZERO];
            for k in 0..DIRECTIONS {
                probed[k % 2] += summary.response[k] * splat8(u[k]);
            }
            summary.respond(u, (probed[0] + probed[1]) * curvature);
        }
        summary
    }

    /// `probes` is scratch with one output per direction. Leaves each row's e in `effects`.
    pub fn projection(
        &self,
        descent: &Descent,
        probes: &mut WeightTable,
        effects: &mut [Coordinates],
    ) -> BlockResponse {
        probes.clear();
        let mut walker = Walker::new(probes, descent.space, descent.chunk, None);
        let mut summary = BlockResponse::default();
        for (at, (&row, effect)) in self.rows.iter().zip(effects).enumerate() {
            let row = row as usize;
            let (u, step, curvature) = self.at(at);
            summary.moved += f32x8::from(u) * step;
            walker.scores(row, 1.0, effect);
            let e = (f32x8::from(u) + f32x8::from(*effect)) * splat8(curvature);
            *effect = e.to_array();
            walker.add_each(row, 1.0, &mut (-e).to_array());
            summary.respond(u, e);
        }
        summary
    }
}
