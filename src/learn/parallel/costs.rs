//! What a round costs each thread, in units of one entry learned for one output.

/// How blocks come to have each other's changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// Their tables are summed, which costs by the features.
    Merge,
    /// Each takes the others' steps too, which costs by the rows' entries.
    Replay,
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
    /// Where sharing is allowed: whatever the rows, and for each, in cache lines that cores fight over.
    pub sharing: Option<(f64, f64)>,
}

impl Costs {
    /// The least that a round costs whatever its rows.
    pub fn overhead(&self) -> f64 {
        self.fixed + self.sharing.map_or(self.merge, |(fixed, _)| fixed.min(self.merge))
    }

    /// For that many threads with `block` rows each.
    pub fn cheapest_exchange(&self, block: f64, threads: f64) -> (Exchange, f64) {
        let other = match (self.sharing, self.replaying) {
            (Some((fixed, each)), _) => (Exchange::Share, fixed + each * block),
            (_, Some(each)) => (Exchange::Replay, each * block * (threads - 1.0)),
            _ => (Exchange::Merge, self.merge),
        };
        if other.1 < self.merge { other } else { (Exchange::Merge, self.merge) }
    }
}
