//! What a round costs each thread, in units of one entry learned for one output.

/// How blocks come to have each other's changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// Their tables are summed, which costs by the features.
    Merge,
    /// Each takes the others' steps too, which costs by the rows' entries.
    Replay,
    /// For a table far larger than the caches, where a replay would miss as often as learning does.
    /// Blocks copy the frequent features and read the others in place. Then each in turn takes its
    /// own steps on the table, while what it read is still in its cache.
    Defer,
    /// `asynchronous`: the frequent features are summed, and the others were never copied.
    Share,
}

pub struct Costs {
    /// Whatever the rows: in all rounds, and in a merge.
    pub fixed: f64,
    pub merge: f64,
    /// Of each row: in its combiner, and in replaying it, where that can be done.
    pub combining: f64,
    pub replaying: Option<f64>,
    /// Where deferring pays: what it costs whatever the rows, and the most rows for a block.
    pub deferring: Option<(f64, f64)>,
    /// Where sharing is allowed: whatever the rows, and for each, in cache lines that cores fight over.
    pub sharing: Option<(f64, f64)>,
}

impl Costs {
    /// The rows in a block beyond which a round gains little; it may always do this much `work`.
    pub fn ample_rows(&self, work: f64, row_work: f64) -> f64 {
        let exchange = self.sharing.map_or(self.merge, |(fixed, _)| fixed.min(self.merge));
        let repaying = work.max(8.0 * (self.fixed + exchange)) / row_work;
        self.deferring.map_or(repaying, |(_, rows)| rows)
    }

    /// For that many threads with `block` rows each.
    pub fn cheapest_exchange(&self, block: f64, threads: f64) -> (Exchange, f64) {
        let other = match (self.sharing, self.deferring, self.replaying) {
            (Some((fixed, each)), ..) => (Exchange::Share, fixed + each * block),
            (_, Some((fixed, _)), Some(each)) => {
                (Exchange::Defer, fixed + 0.25 * each * block * threads)
            }
            (.., Some(each)) => (Exchange::Replay, each * block * (threads - 1.0)),
            _ => (Exchange::Merge, self.merge),
        };
        if other.1 < self.merge { other } else { (Exchange::Merge, self.merge) }
    }
}
