//! What is added to a table's plain features, and how much may be.

use crate::constants::{MOST_ADDED_ENTRIES, MOST_ADDED_WEIGHTS};
use crate::data::{Pair, Table};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Curve(usize),
    Cross(Pair),
}

/// A change, with about how many features it makes and how many of them a row has.
#[derive(Clone, Copy)]
pub struct Addition {
    pub change: Change,
    pub features: f64,
    pub entries: f64,
}

#[derive(Clone, Default)]
pub struct Design(Vec<Change>);

impl Design {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn with(&self, additions: &[Addition]) -> Self {
        Self(
            self.0
                .iter()
                .copied()
                .chain(additions.iter().map(|addition| addition.change))
                .collect(),
        )
    }

    pub fn applied_to(&self, table: &Table) -> Table {
        let mut table = table.clone();
        for change in &self.0 {
            match *change {
                Change::Curve(at) => table.columns[at].is_curved = true,
                Change::Cross(pair) if table.crosses.iter().any(|had| had.is_like(&pair)) => {}
                Change::Cross(pair) => table.crosses.push(pair),
            }
        }
        table
    }
}

/// What may still be added: features, and entries of a row.
#[derive(Clone, Copy)]
pub struct Budget {
    features: f64,
    entries: f64,
}

impl Budget {
    pub fn new(rows: usize, outputs: usize) -> Self {
        Self {
            features: MOST_ADDED_WEIGHTS / outputs as f64,
            entries: MOST_ADDED_ENTRIES / rows as f64,
        }
    }

    pub fn spend(&mut self, additions: &[Addition]) {
        for addition in additions {
            self.features -= addition.features;
            self.entries -= addition.entries;
        }
    }

    /// The first `most` of these that fit together.
    pub fn affordable(
        mut self,
        additions: impl IntoIterator<Item = Addition>,
        most: usize,
    ) -> Vec<Addition> {
        let fits = |addition: &Addition| {
            let fits = addition.features <= self.features && addition.entries <= self.entries;
            if fits {
                self.spend(&[*addition]);
            }
            fits
        };
        additions.into_iter().filter(fits).take(most).collect()
    }
}
