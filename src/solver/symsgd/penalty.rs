//! L2 and L1, applied to all weights between segments of rows rather than at each row.
//!
//! Over a segment a weight should decay by a = Σα·l2·pⱼ, with α the learning rate. Half is applied
//! before the segment, as a factor 1 − a/2, and half after, as 1/(1 + a/2). Gradients are then
//! taken, on average, at the reported weights, so the fixed point is the optimum for any a.
//!
//! L1 is cumulative, after Tsuruoka, Tsujii and Ananiadou (2009): a weight is its value without L1,
//! soft-thresholded by the total penalty due so far. Half of a segment's L1 is also applied in
//! advance.

use wide::f32x4;

use super::descent::WeightTable;
use super::space::Space;
use crate::error::Result;
use crate::memory;
use crate::objective::Penalty;
use crate::simd::{larger, splat, update};
use crate::work::Work;

/// Features in one task.
const SLICE: usize = 1 << 13;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct L1Account {
    /// Σα·l1 so far.
    pub due: f64,
    /// The change that L1 has made to each weight, feature by feature.
    pub paid: Vec<f32>,
}

impl L1Account {
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { due: self.due, paid: memory::copied(&self.paid)? })
    }
}

pub struct Penalties {
    pub l2: f64,
    l1: f64,
    /// pⱼ·rⱼ², with r the penalty's `roots`, padded to whole vectors.
    decays: Vec<f32>,
    max_decay: f64,
    pub account: L1Account,
}

impl Penalties {
    #[inline(never)]
    pub fn new(penalty: &Penalty, space: &Space, outputs: usize) -> Result<Self> {
        let l2 = penalty.l2;
        let l1 = penalty.l1;
        let mut decays = memory::copied(&space.steps)?;
        decays
            .iter_mut()
            .zip(&*penalty.roots)
            .for_each(|(decay, root)| *decay = *decay * root * root);
        memory::widen(&mut decays, 0.0, 0, space.features().next_multiple_of(4))?;
        let max_decay = decays.iter().fold(0.0, |most, &decay| larger(decay, most)).into();
        let weights = if l1 > 0.0 { space.features().saturating_mul(outputs) } else { 0 };
        let account = L1Account { due: 0.0, paid: memory::zeroed(weights)? };
        Ok(Self { l2, l1, decays, max_decay, account })
    }

    pub fn has_l1(&self) -> bool {
        self.l1 > 0.0
    }

    /// The largest L2 decay of any weight, per row and per unit of learning rate.
    pub fn fastest_decay(&self) -> f64 {
        self.l2 * self.max_decay
    }

    /// Ends a segment whose learning rates summed to `ended`, and begins one whose rates will sum
    /// to `next`. `with_l2` is false if L2 is applied at every row instead.
    #[inline(never)]
    pub fn apply(
        &mut self,
        table: &mut WeightTable,
        space: &Space,
        ended: f64,
        next: f64,
        with_l2: bool,
        work: &Work,
    ) {
        let l2 = if with_l2 { self.l2 } else { 0.0 };
        if l2 == 0.0 && self.l1 == 0.0 {
            return;
        }
        self.account.due += ended * self.l1;
        // The L1 for half of the next segment, as a share of the total due so far.
        let advance = if self.account.due > 0.0 {
            (0.5 * next * self.l1 / self.account.due) as f32
        } else {
            0.0
        };
        let ended = (ended * l2) as f32;
        let next = (next * l2) as f32;
        let due = self.account.due as f32;
        let stride = table.stride();
        let outputs = table.outputs();
        let before = table.dot(&space.centred);
        let mut accounts = self.account.paid.chunks_mut(SLICE * outputs);
        let mut slices: Vec<_> = table
            .cells_mut()
            .chunks_mut(SLICE * stride)
            .map(|cells| (cells, accounts.next()))
            .collect();
        work.each(&mut slices, |slice, (cells, paid)| {
            let decays = &self.decays[slice * SLICE..];
            match paid {
                None => decay(cells, stride, decays, ended, next),
                Some(paid) => {
                    decay(cells, stride, decays, ended, 0.0);
                    shrink(
                        cells,
                        stride,
                        outputs,
                        &space.steps[slice * SLICE..],
                        paid,
                        due,
                        advance,
                    );
                    decay(cells, stride, decays, 0.0, next);
                }
            }
        });
        // The unpenalised bias is the centred rows' one, so hold bias + w·μ constant.
        let after = table.dot(&space.centred);
        table.bias.iter_mut().enumerate().for_each(|(k, bias)| *bias += before[k] - after[k]);
    }
}

#[inline(never)]
fn decay(cells: &mut [f32], stride: usize, decays: &[f32], ended: f32, next: f32) {
    let first_half = |a: f32x4| (f32x4::ONE - a * f32x4::HALF).fast_max(f32x4::ZERO);
    for (cells, &decays) in cells.chunks_mut(4 * stride).zip(decays.as_chunks::<4>().0) {
        let ended = f32x4::from(decays) * splat(ended);
        let next = f32x4::from(decays) * splat(next);
        let factors = first_half(next) / (ended + first_half(ended));
        let [a, b, c, d] = factors.to_array();
        match (stride, cells.len()) {
            (1, 4) => update(cells, |_, weights| weights * factors),
            // The paired layout: every second cell is a step size, which must not decay.
            (2, 8) => {
                update(&mut cells[..4], |_, pairs| pairs * f32x4::from([a, 1.0, b, 1.0]));
                update(&mut cells[4..], |_, pairs| pairs * f32x4::from([c, 1.0, d, 1.0]));
            }
            (1 | 2, _) => {
                cells.iter_mut().step_by(stride).zip([a, b, c]).for_each(|(w, by)| *w *= by)
            }
            _ => {
                for (cell, factor) in cells.chunks_exact_mut(stride).zip([a, b, c, d]) {
                    update(cell, |_, weights| weights * splat(factor));
                }
            }
        }
    }
}

fn shrink(
    cells: &mut [f32],
    stride: usize,
    outputs: usize,
    steps: &[f32],
    paid: &mut [f32],
    due: f32,
    advance: f32,
) {
    for ((cell, paid), step) in
        cells.chunks_exact_mut(stride).zip(paid.chunks_exact_mut(outputs)).zip(steps)
    {
        for (weight, paid) in cell.iter_mut().zip(paid) {
            let free = *weight - *paid;
            let size = free.abs() - due * step;
            let shrunk = if size > 0.0 { size.copysign(free) } else { 0.0 };
            *weight = shrunk + advance * (shrunk - free);
            *paid = *weight - free;
        }
    }
}
