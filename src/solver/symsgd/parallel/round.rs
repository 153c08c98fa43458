//! One round: blocks are learned in parallel, combined, and merged into the weights.

use std::ops::Range;

use super::basis::{CombinerBasis, Coordinates};
use super::block::{self, Block};
use super::merge::{self, Scope};
use crate::error::Result;
use crate::memory;
use crate::model::Combiner;
use crate::solver::symsgd::descent::{
    Descent, Ramp, SharedWeights, Tally, WeightLayout, WeightTable,
};
use crate::work::Work;

const HUGE_TABLE: usize = 1 << 20;

pub struct Rounds {
    pub basis: CombinerBasis,
    combiner: Combiner,
    /// For `asynchronous`: 1 for each feature that blocks copy. The others are shared.
    is_frequent: Option<Vec<u8>>,
    blocks: Vec<Block>,
    /// The number of blocks in the last round, and the blocks that already hold the current weights.
    active: usize,
    current: Range<usize>,
    /// Rows whose steps on rare features are still only in the blocks' tables.
    postponed: usize,
}

/// One round's rows, and how to run them.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub rows: &'a [u32],
    pub blocks: usize,
    pub ramp: Ramp,
    pub coordinates: &'a [Coordinates],
    /// The first block's extra length, as a share of another block's, since it needs no combiner.
    pub lead: f64,
    pub exchange: Exchange,
    /// The most rows whose merge may be postponed.
    pub patience: usize,
}

impl Rounds {
    #[inline(never)]
    pub fn new(
        basis: CombinerBasis,
        combiner: Combiner,
        asynchronous: bool,
        table: &WeightTable,
    ) -> Result<Self> {
        let mut is_frequent = None;
        if asynchronous && table.layout() != WeightLayout::Plain {
            let flags = is_frequent.insert(memory::zeroed(table.features())?);
            basis.frequent.iter().for_each(|&j| flags[j as usize] = 1);
        }
        Ok(Self {
            basis,
            combiner,
            is_frequent,
            blocks: Vec::new(),
            active: 0,
            current: 0..0,
            postponed: 0,
        })
    }

    /// Merges all postponed changes into `table`. Call it before using the table outside a round.
    pub fn settle(&mut self, table: &mut WeightTable, work: &Work) {
        self.merge_postponed(table, false, work);
        self.current = 0..0;
    }

    /// With `refreshes`, the result is also copied to the blocks.
    fn merge_postponed(&mut self, table: &mut WeightTable, refreshes: bool, work: &Work) {
        if std::mem::take(&mut self.postponed) > 0 {
            let blocks = &mut self.blocks[..self.active];
            work.each(blocks, |_, block| block.copy(table, Some(&self.basis.frequent)));
            let scope = Scope::All { refreshes };
            merge::merge(table, blocks, scope, &self.basis, &[], work);
            self.current = 0..if refreshes { self.active } else { 0 };
        }
    }

    pub fn costs(&self, table: &WeightTable, entries_per_row: f64, row_work: f64) -> Costs {
        let per_output = match self.combiner {
            Combiner::Subspace => 8.0,
            Combiner::Projection => 8.0 + 2.5 * entries_per_row,
            _ => 0.0,
        };
        let outputs = table.outputs() as f64;
        let can_replay = matches!(self.combiner, Combiner::Subspace | Combiner::None);
        // In a table far larger than the caches, replaying a row misses as often as learning it.
        let replaying = row_work * if table.cells().len() > HUGE_TABLE { 0.9 } else { 0.45 };
        Costs {
            fixed: 2000.0 + self.basis.features.len() as f64 * outputs,
            merge: 0.25 * table.cells().len() as f64,
            combining: per_output * outputs.min(8.0 + outputs / 4.0),
            replaying: can_replay.then_some(replaying),
            frequent: (self.basis.frequent.len() * (2 + table.stride() / 2)) as f64,
            sharing: self.is_frequent.as_ref().map(|_| 0.25 * row_work),
        }
    }

    /// Learns the round's rows in blocks, and counts them in `rows_by_worker`.
    #[inline(never)]
    pub fn run(
        &mut self,
        table: &mut WeightTable,
        descent: &Descent,
        round: Round,
        rows_by_worker: &mut Vec<u64>,
        work: &Work,
    ) -> Result<Tally> {
        let count = round.blocks;
        let postpones = round.exchange == Exchange::Postpone;
        let is_alike = postpones && count == self.active;
        if !is_alike || self.postponed + round.rows.len() > round.patience {
            self.merge_postponed(table, is_alike, work);
        }
        self.active = count;
        self.deal(table, descent, count, round)?;
        self.learn_blocks(table, descent, count, round, work);
        let rows = round.rows;
        let blocks = &mut self.blocks[..count];

        let mut corrections = block::chain(blocks, table.outputs());
        if self.combiner == Combiner::Projection {
            corrections.clear();
            work.each(&mut blocks[1..], |_, block| {
                block.correct(descent, &rows[block.rows.clone()])
            });
        }
        #[cfg(test)]
        if self.combiner == Combiner::Exact {
            block::exact::correct(blocks, table, descent, rows);
        }
        if round.exchange == Exchange::Replay {
            block::replay(blocks, descent, rows, &self.basis, &corrections, work);
            std::mem::swap(table, &mut blocks[0].table);
            self.current = 1..count;
        } else {
            let scope = match round.exchange {
                Exchange::Merge => Scope::All { refreshes: true },
                _ => Scope::Only(&self.basis.frequent),
            };
            merge::merge(table, blocks, scope, &self.basis, &corrections, work);
            self.current = 0..if round.exchange == Exchange::Merge { count } else { 0 };
            self.postponed += if postpones { rows.len() } else { 0 };
        }

        let mut tally = Tally::default();
        for block in blocks {
            tally.add(block.tally);
            memory::widen(rows_by_worker, 0, 0, block.worker + 1)?;
            rows_by_worker[block.worker] += block.rows.len() as u64;
        }
        Ok(tally)
    }

    /// Splits the rows among `count` blocks.
    fn deal(
        &mut self,
        table: &WeightTable,
        descent: &Descent,
        count: usize,
        round: Round,
    ) -> Result<()> {
        while self.blocks.len() < count {
            let projects = self.combiner == Combiner::Projection && !self.blocks.is_empty();
            self.blocks.push(Block::new(table, descent, projects)?);
        }
        let each = round.rows.len() as f64 / (count as f64 + round.lead);
        let start = |index: usize| match index {
            0 => 0,
            _ => round.rows.len() - (each * (count - index) as f64) as usize,
        };
        let mut blocks = self.blocks[..count].iter_mut().enumerate();
        blocks.try_for_each(|(index, block)| block.assign(start(index)..start(index + 1)))
    }

    /// Each block learns its rows from the current weights.
    fn learn_blocks(
        &mut self,
        table: &mut WeightTable,
        descent: &Descent,
        count: usize,
        round: Round,
        work: &Work,
    ) {
        let blocks = &mut self.blocks[..count];
        let mut source = None;
        let mut shared = None;
        match (round.exchange, &self.is_frequent) {
            (Exchange::Share, Some(is_frequent)) => {
                work.each(blocks, |_, block| block.copy(table, Some(&self.basis.frequent)));
                shared = Some(SharedWeights::new(table, is_frequent));
            }
            // The first block works on the weights themselves.
            (Exchange::Replay, _) => {
                let stale = &mut blocks[self.current.end.clamp(1, count)..];
                work.each(stale, |_, block| block.copy(table, None));
                std::mem::swap(table, &mut blocks[0].table);
            }
            _ => source = Some(&*table),
        }
        let only = (self.postponed > 0).then_some(&self.basis.frequent[..]);
        work.each(blocks, |index, block| {
            if let Some(source) = source.filter(|_| !self.current.contains(&index)) {
                block.copy(source, only);
            }
            block.learn(descent, round, shared);
        });
    }
}

/// How the blocks exchange their changes after a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// The tables are summed, at a cost proportional to the number of features.
    Merge,
    /// Only the frequent features are summed. Blocks seldom collide on the rest, which are merged
    /// once in many rounds.
    Postpone,
    /// Each block replays the others' steps, at a cost proportional to the rows' entries.
    Replay,
    /// `asynchronous`: the frequent features are summed, and the others were never copied.
    Share,
}

pub struct Costs {
    /// The work per round, and per merge of the whole table, whatever the number of rows.
    pub fixed: f64,
    pub merge: f64,
    /// The work per row of the combiner, and of a replay if the combiner allows one.
    pub combining: f64,
    pub replaying: Option<f64>,
    /// The work of merging only the frequent features.
    pub frequent: f64,
    /// The work per row lost to cache-line contention, if sharing is allowed.
    pub sharing: Option<f64>,
}

impl Costs {
    /// The cheapest exchange and its cost, for `threads` blocks of `block` rows. Each thread may
    /// learn `apart` rows between full merges.
    pub fn cheapest_exchange(&self, block: f64, apart: f64, threads: f64) -> (Exchange, f64) {
        let others = [
            (Exchange::Postpone, Some(self.frequent + self.merge * block / apart)),
            (Exchange::Replay, self.replaying.map(|each| each * block * (threads - 1.0))),
            (Exchange::Share, self.sharing.map(|each| self.frequent + each * block)),
        ];
        let mut cheapest = (Exchange::Merge, self.merge);
        for (exchange, cost) in others {
            if let Some(cost) = cost.filter(|&cost| cost < cheapest.1) {
                cheapest = (exchange, cost);
            }
        }
        cheapest
    }
}
