//! Counts the training rows that have each term, and makes a vocabulary from the counts.

use super::vocabulary::{Hiding, Vocabulary};
use super::weighted::TermFrequencies;
use crate::data::privacy::{Alias, alias_bits};
use crate::data::terms::Terms;
use crate::error::Result;
use crate::memory;
use crate::work::Work;

#[derive(Default)]
pub struct TermCounts {
    terms: Terms,
    rows: Vec<u32>,
    /// Of those rows, how many repeat an earlier row's text.
    repeats: Vec<u32>,
}

/// A term that gets a feature.
struct Kept {
    /// The first bytes of its saved form, to sort by.
    start: u64,
    id: u32,
    alias: Option<Alias>,
}

impl TermCounts {
    /// `extra(row)` gives what a row adds to the counts of its terms' rows and of their repeats.
    pub fn add(
        &mut self,
        counts: &TermFrequencies,
        mut extra: impl FnMut(usize) -> [u32; 2],
    ) -> Result<()> {
        let mut ids = memory::with_capacity(counts.terms.len())?;
        for id in 0..counts.terms.len() {
            ids.push(self.terms.add_from(&counts.terms, id)?);
        }
        self.make_room()?;
        ids.iter().enumerate().for_each(|(own, &id)| self.rows[id] += counts.rows_with(own));
        for row in 0..counts.rows() {
            let [rows, repeats] = extra(row);
            for &(term, _) in if rows + repeats > 0 { counts.row(row) } else { &[] } {
                self.rows[ids[term as usize]] += rows;
                self.repeats[ids[term as usize]] += repeats;
            }
        }
        Ok(())
    }

    fn make_room(&mut self) -> Result<()> {
        memory::widen(&mut self.rows, 0, 0, self.terms.len())?;
        memory::widen(&mut self.repeats, 0, 0, self.terms.len())
    }

    /// Each term, and how many rows have it.
    pub fn terms(&self) -> impl Iterator<Item = (&str, u32)> {
        self.terms.iter().zip(self.rows.iter().copied())
    }

    /// Adds `rows` to the term's count.
    pub fn count(&mut self, term: &str, rows: u32) -> Result<()> {
        let id = self.terms.add(term)?;
        self.make_room()?;
        self.rows[id] += rows;
        Ok(())
    }

    fn is_hidden(&self, id: usize, hiding: Hiding) -> bool {
        hiding.hides(self.terms.get(id), self.rows[id] - self.repeats[id])
    }

    fn saved<'a>(&'a self, kept: &'a Kept) -> &'a str {
        kept.alias.as_ref().map_or_else(|| self.terms.get(kept.id as usize), Alias::as_str)
    }

    /// The vocabulary of terms in `min_rows` rows or more, with their document frequencies. Terms
    /// are sorted as they are saved, so that neither the rows' order nor a hidden spelling shows.
    pub async fn listed(
        &self,
        min_rows: u32,
        hiding: Hiding,
        work: &Work,
    ) -> Result<(Vocabulary, Vec<u32>)> {
        const TERMS_BETWEEN_PAUSES: usize = 1 << 13;
        let ids = || (0..self.rows.len()).filter(|&id| self.rows[id] >= min_rows);
        let count = ids().count();
        let bits = hiding.bits.unwrap_or(alias_bits(count));
        let mut all = memory::with_capacity(count)?;
        all.extend(ids().map(|id| Kept { start: 0, id: id as u32, alias: None }));
        work.fill_rows(&mut all, 1, TERMS_BETWEEN_PAUSES, |_, some| {
            for kept in some {
                let id = kept.id as usize;
                kept.alias = self
                    .is_hidden(id, hiding)
                    .then(|| Alias::of(&(hiding.key)(self.terms.get(id)), bits));
                let mut start = [0; 8];
                start.iter_mut().zip(self.saved(kept).bytes()).for_each(|(to, byte)| *to = byte);
                kept.start = u64::from_be_bytes(start);
            }
        })
        .await?;
        all.sort_unstable_by(|a, b| {
            a.start.cmp(&b.start).then_with(|| self.saved(a).cmp(self.saved(b)))
        });

        let mut vocabulary = Vocabulary { alias_bits: bits, ..Vocabulary::default() };
        let mut rows = memory::with_capacity(all.len())?;
        for some in all.chunks(TERMS_BETWEEN_PAUSES) {
            for kept in some {
                let id = kept.id as usize;
                // Two terms may have one alias.
                match rows.get_mut(vocabulary.add(self.saved(kept), self.terms.get(id))?) {
                    Some(total) => *total += self.rows[id],
                    None => rows.push(self.rows[id]),
                }
            }
            work.pause().await?;
        }
        Ok((vocabulary, rows))
    }

    /// A purely hashed vocabulary, with each bucket's summed document frequencies.
    pub fn hashed(&self, hash_bits: u32, hiding: Hiding) -> Result<(Vocabulary, Vec<u32>)> {
        let mut vocabulary = Vocabulary { hash_bits, ..Vocabulary::default() };
        let mut totals = memory::zeroed::<u32>(1 << hash_bits)?;
        let mut commonest = memory::filled(None::<u32>, 1 << hash_bits)?;
        let rank = |id: u32| (self.rows[id as usize], self.terms.get(id as usize));
        for (id, term) in (0..).zip(self.terms.iter()) {
            let bucket = vocabulary.bucket(term);
            totals[bucket] = totals[bucket].saturating_add(rank(id).0);
            if commonest[bucket].is_none_or(|best| rank(id) > rank(best)) {
                commonest[bucket] = Some(id);
            }
        }
        for id in commonest.into_iter().flatten().filter(|&id| !self.is_hidden(id as usize, hiding))
        {
            vocabulary.examples.add(rank(id).1)?;
        }
        Ok((vocabulary, totals))
    }
}
