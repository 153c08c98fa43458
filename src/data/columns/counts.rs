//! How often each term occurs in each of a run of rows.

use crate::data::terms::{Key, Terms};
use crate::error::Result;
use crate::memory;

#[derive(Default)]
pub struct Counts {
    pub terms: Terms,
    /// For each term, how many rows have it, and its latest place in `entries`.
    seen: Vec<(u32, u32)>,
    /// A term's number and its count, row after row.
    entries: Vec<(u32, u32)>,
    ends: Vec<u32>,
    /// Where the open row's entries begin.
    start: u32,
}

impl Counts {
    /// Counts a term in the open row.
    #[inline(never)]
    #[cfg_attr(target_arch = "wasm32", optimize(speed))]
    pub fn add(&mut self, term: &str, key: Key) -> Result<()> {
        let (id, end) = (self.terms.add_keyed(term, key)?, self.entries.len() as u32);
        match self.seen.get_mut(id) {
            Some((_, latest)) if *latest >= self.start => {
                self.entries[*latest as usize].1 += 1;
                return Ok(());
            }
            Some(seen) => *seen = (seen.0 + 1, end),
            None => memory::push(&mut self.seen, (1, end))?,
        }
        memory::push(&mut self.entries, (id as u32, 1))
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.start = self.entries.len() as u32;
        memory::push(&mut self.ends, self.start)
    }

    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub fn rows_with(&self, term: usize) -> u32 {
        self.seen[term].0
    }

    pub fn row(&self, row: usize) -> &[(u32, u32)] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start as usize..self.ends[row] as usize]
    }
}
