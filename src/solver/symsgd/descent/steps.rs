//! SGD over a list of rows.
//!
//! A row's step is −α·ℓ′ / (1 + α·h·‖x̃‖²/2), with α the learning rate and h a bound on the loss's
//! curvature. To first order this is the implicit midpoint rule. It is stable for any learning rate
//! or outlier, and does not shift the optimum as taking the gradient at either end of the step
//! would.

use wide::f32x4;

use super::{Chunk, SharedWeights, Walker, WeightTable};
use crate::objective::Criterion;
use crate::simd::{self, Private};
use crate::solver::symsgd::space::Space;

/// A learning rate that is linear in the row number.
#[derive(Clone, Copy, Debug)]
pub struct Ramp {
    pub start: f64,
    pub slope: f64,
}

impl Ramp {
    pub fn at(self, row: usize) -> f64 {
        self.start + self.slope * row as f64
    }

    pub fn after(self, row: usize) -> Self {
        Self { start: self.at(row), ..self }
    }
}

/// Sums over the rows learned.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Σ weight·loss, with each row's loss taken before its step.
    pub loss: f64,
    /// Σ ‖x̃‖², and Σ ‖x̃‖²·weight·h·damping.
    pub norm: f64,
    pub bound: f64,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        self.loss += other.loss;
        self.norm += other.norm;
        self.bound += other.bound;
    }
}

/// What a combiner needs from a block: for each row and lane, the step, and its curvature c =
/// −∂step/∂score.
#[derive(Default)]
pub struct Trace {
    pub steps: Vec<f32>,
    pub curvatures: Vec<f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Damping {
    None,
    Midpoint,
    /// Damps only steps that would overshoot, so that the loss keeps its full weight against L1.
    Clipped,
}

#[derive(Clone, Copy)]
pub struct Descent<'a> {
    pub criterion: Criterion,
    pub space: &'a Space,
    pub chunk: &'a Chunk,
    pub damping: Damping,
    /// An `l2` to apply at every row, as textbook SGD does. Needs a space without conditioning.
    pub l2_per_row: f64,
}

/// With more than `MANY_LANES` lanes, slopes under this are sparsified by `thin`.
const SMALL_SLOPE: f32 = 0.02;
const MANY_LANES: usize = 8;

/// Zeroes most vectors of small slopes, so that a row updates only a few classes. The dropped
/// magnitude accumulates in `debts` and is applied in steps of `SMALL_SLOPE`, which preserves the
/// mean step.
#[inline(always)]
fn thin(slopes: &mut [f32], debts: &mut [f32]) {
    simd::update(slopes, |at, slopes| {
        let size = simd::total(slopes.abs()) * (1.0 / SMALL_SLOPE);
        if size >= 1.0 || size.is_nan() {
            return slopes;
        }
        debts[at] += size;
        if debts[at] < 0.5 {
            return f32x4::ZERO;
        }
        debts[at] -= 1.0;
        slopes * simd::splat(1.0 / size)
    });
}

impl<'a> Descent<'a> {
    /// SGD with no penalty. Without `conditioning`, steps are undamped, as in textbook SGD.
    pub fn new(
        criterion: Criterion,
        space: &'a Space,
        chunk: &'a Chunk,
        conditioning: bool,
    ) -> Self {
        let damping = if conditioning { Damping::Midpoint } else { Damping::None };
        Self { criterion, space, chunk, damping, l2_per_row: 0.0 }
    }

    /// `trace` must already have room for the rows.
    pub fn run(
        &self,
        table: &mut WeightTable,
        shared: Option<SharedWeights>,
        rows: &[u32],
        ramp: Ramp,
        trace: Option<&mut Trace>,
    ) -> Tally {
        let outputs = table.outputs();
        let mut walker = Walker::new(table, self.space, self.chunk, shared);
        let (tally, scale) = match outputs {
            1 => self.run_rows::<true>(&mut walker, outputs, rows, ramp, trace),
            _ => self.run_rows::<false>(&mut walker, outputs, rows, ramp, trace),
        };
        drop(walker);
        if scale != 1.0 {
            for feature in 0..table.features() {
                table.weights_mut(feature).iter_mut().for_each(|weight| *weight *= scale);
            }
        }
        tally
    }

    /// Also returns the accumulated L2 decay, which the caller must multiply the weights by.
    #[inline(never)]
    fn run_rows<const ONE_OUTPUT: bool>(
        &self,
        walker: &mut Walker,
        outputs: usize,
        rows: &[u32],
        ramp: Ramp,
        mut trace: Option<&mut Trace>,
    ) -> (Tally, f32) {
        let lanes = if ONE_OUTPUT { 1 } else { walker.lanes() };
        let mut steps = Private::zeros(lanes);
        let mut curvatures = Private::zeros(lanes);
        let thins = lanes > MANY_LANES && self.damping != Damping::None;
        let mut debts = Private::zeros(lanes / 4);
        let midpoint = if self.damping == Damping::Midpoint { 0.5 } else { 0.0 };
        let mut tally = Tally::default();
        let mut scale = 1.0;
        for (at, &row) in rows.iter().enumerate() {
            let row = row as usize;
            let rate = ramp.at(at);
            let facts = self.chunk.facts(row);
            let before = scale as f32;
            scale *= 1.0 - rate * self.l2_per_row;
            let rate = rate as f32 * facts.weight;
            let damp = |bound: f32| match self.damping {
                Damping::Clipped => 1.0 / simd::larger(rate * facts.norm * bound, 1.0),
                _ => 1.0 / (1.0 + midpoint * rate * facts.norm * bound),
            };
            let (loss, bound) = if ONE_OUTPUT {
                let point = self.criterion.at(walker.score(row, facts, before), facts.target);
                let damp = damp(point.bound);
                let step = -rate * point.slope * damp;
                if step != 0.0 {
                    walker.add(row, facts, step, step * (1.0 / scale as f32));
                }
                if let Some(trace) = &mut trace {
                    trace.steps[at] = step;
                    trace.curvatures[at] = rate * damp * point.curvature;
                }
                (point.loss, point.bound * damp)
            } else {
                walker.scores(row, before, &mut steps);
                let mut class = [0];
                let truth = self.chunk.examples().truth(row, &mut class);
                let (loss, bound) =
                    self.criterion.at_outputs(&mut steps, &mut curvatures, outputs, truth);
                let damp = damp(bound);
                if thins {
                    thin(&mut steps, &mut debts);
                }
                simd::update(&mut steps, |_, slopes| slopes * simd::splat(-rate * damp));
                simd::update(&mut curvatures, |_, curvatures| {
                    curvatures * simd::splat(rate * damp)
                });
                if let Some(trace) = &mut trace {
                    trace.steps[at * lanes..][..lanes].copy_from_slice(&steps);
                    trace.curvatures[at * lanes..][..lanes].copy_from_slice(&curvatures);
                }
                walker.add_each(row, scale as f32, &mut steps);
                (loss, bound * damp)
            };
            tally.loss += f64::from(facts.weight * loss);
            tally.norm += f64::from(facts.norm);
            tally.bound += f64::from(facts.norm * facts.weight * bound);
        }
        (tally, scale as f32)
    }
}
