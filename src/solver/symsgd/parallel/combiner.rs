//! The combiners, which compute a block's response to Δ from its trace.
//!
//! Both track Δ by its coordinates r = AᵀΔ. Had the block started from w₀ + Δ, a row's step would
//! have been smaller by e·r, where e = c·x̃ᵀMA and M is the product over the rows before it.
//!
//! - `subspace` approximates x̃ᵀMA by uᵀ(AᵀMA), with u = Aᵀx̃. For k directions it costs k² per row,
//!   and it corrects only within A.
//! - `projection` keeps MA − A in a table. It costs k per entry, and corrects along the rows.

use wide::f32x8;

use super::basis::{Coordinates, DIRECTIONS, dot};
use crate::simd::splat8;
use crate::solver::symsgd::descent::{Descent, Trace, Walker, WeightTable};

const MANY_CLASSES: usize = 8;

/// A block's effect on the coordinates of one output: r ← r + `moved` + `response`·r.
#[derive(Clone, Copy, Default)]
pub struct BlockResponse {
    moved: f32x8,
    /// AᵀMA − I, row by row.
    response: [f32x8; DIRECTIONS],
}

impl BlockResponse {
    /// Advances `r` past the block, and returns the correction, `response`·r.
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
    /// The coordinates, the step and the curvature of the block's row `at`.
    #[inline]
    fn at(&self, at: usize) -> (Coordinates, f32x8, f32) {
        let cell = at * self.lanes + self.output;
        (
            self.coordinates[self.rows[at] as usize],
            splat8(self.trace.steps[cell]),
            self.trace.curvatures[cell],
        )
    }

    /// The response of a round's first block, where Δ = 0 and so only `moved` matters.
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
        // With many classes, most rows have little curvature in most outputs. It is accumulated,
        // and applied at the row where the sum exceeds this threshold.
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
