//! One round: blocks are learned side by side, combined, and merged into the weights.

use super::basis::{Basis, Coordinates};
use super::block::{self, Block};
use super::costs::{Costs, Exchange};
use super::merge;
use crate::error::Result;
use crate::learn::descent::{Descent, Layout, Ramp, Shared, Table, Tally, Walker};
use crate::learn::{Combiner, Settings};
use crate::memory;
use crate::work::Work;

/// Cells in a table that is far larger than the caches, and entries whose cells one core's can hold.
const HUGE_TABLE: usize = 1 << 20;
const CACHED_ENTRIES: f64 = 16_000.0;

pub struct Rounds {
    pub basis: Basis,
    combiner: Combiner,
    threads: usize,
    /// `Share` or `Defer` where one may be used, with 1 for each feature that blocks then copy.
    in_place: Option<(Exchange, Vec<u8>)>,
    blocks: Vec<Block>,
    /// How many blocks hold the present weights already, after a round that replayed.
    current: usize,
}

/// One round's rows, and how to run them.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub rows: &'a [u32],
    pub ramp: Ramp,
    pub coordinates: &'a [Coordinates],
    /// How much longer than the others the first block is, since it needs no combiner.
    pub lead: f64,
    pub exchange: Exchange,
}

impl Rounds {
    pub fn new(basis: Basis, settings: &Settings, threads: usize, table: &Table) -> Result<Self> {
        let Settings { combiner, asynchronous, update_frequency, .. } = *settings;
        // A deferred block does not see its own steps on rare features, so it must be short.
        let may_defer = update_frequency.is_none() && combiner == Combiner::Subspace;
        let exchange = match table.layout() {
            Layout::Paired | Layout::Wide if asynchronous => Some(Exchange::Share),
            Layout::Paired if may_defer && table.cells().len() > HUGE_TABLE => {
                Some(Exchange::Defer)
            }
            _ => None,
        };
        let mut in_place = None;
        if let Some(exchange) = exchange {
            let (_, flags) = in_place.insert((exchange, memory::filled(0, table.features())?));
            basis.frequent.iter().for_each(|&j| flags[j as usize] = 1);
        }
        Ok(Self { basis, combiner, threads, in_place, blocks: Vec::new(), current: 0 })
    }

    /// Says that the weights have been changed outside a round.
    pub fn invalidate(&mut self) {
        self.current = 0;
    }

    pub fn costs(&self, table: &Table, entries_per_row: f64, row_work: f64) -> Costs {
        let per_output = match self.combiner {
            Combiner::Subspace => 8.0,
            Combiner::Projection => 8.0 + 2.5 * entries_per_row,
            _ => 0.0,
        };
        let outputs = table.outputs() as f64;
        let can_replay = matches!(self.combiner, Combiner::Subspace | Combiner::None);
        let copied = (self.basis.frequent.len() * table.stride()) as f64;
        let may = |wanted| self.in_place.as_ref().is_some_and(|&(exchange, _)| exchange == wanted);
        Costs {
            fixed: 2000.0 + self.basis.features.len() as f64 * outputs,
            merge: 0.25 * table.cells().len() as f64,
            combining: per_output * outputs.min(8.0 + outputs / 4.0),
            replaying: can_replay.then_some(0.45 * row_work),
            deferring: may(Exchange::Defer)
                .then_some((copied, (CACHED_ENTRIES / entries_per_row).max(16.0))),
            sharing: may(Exchange::Share).then_some((copied, 0.25 * row_work)),
        }
    }

    /// Learns the rows in `threads` blocks, and counts them for their workers.
    pub fn run(
        &mut self,
        table: &mut Table,
        descent: &Descent,
        round: Round,
        rows_by_worker: &mut Vec<u64>,
        work: &Work,
    ) -> Result<Tally> {
        let count = self.threads.min(round.rows.len());
        self.deal(table, descent, count, round)?;
        self.learn_blocks(table, descent, count, round, work);
        let (rows, blocks) = (round.rows, &mut self.blocks[..count]);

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
        self.current = if round.exchange == Exchange::Replay { count } else { 0 };
        match round.exchange {
            Exchange::Replay => {
                block::replay(blocks, descent, rows, &self.basis, &corrections, work);
                std::mem::swap(table, &mut blocks[0].table);
            }
            Exchange::Defer => {
                work.in_turns(count, table, |index, table| {
                    let mut walker = Walker::new(table, descent.space, descent.chunk, None);
                    walker.replay(&rows[blocks[index].rows.clone()], &blocks[index].trace.steps);
                });
                merge::correct(table, &self.basis, &corrections);
            }
            Exchange::Merge | Exchange::Share => {
                let tables: Vec<_> = blocks.iter().map(|block| &block.table).collect();
                let only = (round.exchange == Exchange::Share).then_some(&self.basis.frequent[..]);
                merge::merge(table, &tables, only, &self.basis, &corrections, work);
            }
        }

        let mut tally = Tally::default();
        for block in blocks {
            tally.add(block.tally);
            memory::widen(rows_by_worker, 0, 0, block.worker + 1)?;
            rows_by_worker[block.worker] += block.rows.len() as u64;
        }
        Ok(tally)
    }

    /// Shares the rows out among `count` blocks.
    fn deal(&mut self, table: &Table, descent: &Descent, count: usize, round: Round) -> Result<()> {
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

    /// Each block learns its rows from the present weights.
    fn learn_blocks(
        &mut self,
        table: &mut Table,
        descent: &Descent,
        count: usize,
        round: Round,
        work: &Work,
    ) {
        let (blocks, mut source, mut shared) = (&mut self.blocks[..count], None, None);
        match (round.exchange, &self.in_place) {
            (Exchange::Share | Exchange::Defer, Some((_, is_frequent))) => {
                work.each(blocks, |_, block| block.copy(table, Some(&self.basis.frequent)));
                shared = Some(Shared::new(table, is_frequent, round.exchange == Exchange::Share));
            }
            // The first block works on the weights themselves.
            (Exchange::Replay, _) => {
                let stale = &mut blocks[self.current.clamp(1, count)..];
                work.each(stale, |_, block| block.copy(table, None));
                std::mem::swap(table, &mut blocks[0].table);
            }
            _ => source = Some(&*table),
        }
        work.each(blocks, |_, block| {
            source.inspect(|source| block.copy(source, None));
            block.learn(descent, round, shared);
        });
    }
}
