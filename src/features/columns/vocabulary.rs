//! Maps terms and categories to features, by a list, by hashing, or both.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::weighted::TermFrequencies;
use crate::data::MAX_HASH_BITS;
use crate::data::terms::{Terms, hash};
use crate::error::Result;
use crate::work::Work;
use crate::{ensure, memory};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary {
    /// The terms that have their own feature.
    pub terms: Terms,
    /// Other terms are hashed into `2^hash_bits` more features or, with 0, are left out.
    pub hash_bits: u32,
    /// The most frequent training term of each used hash bucket, in bucket order. Only for display.
    pub examples: Terms,
}

/// The terms of all training rows, and how many rows have each.
#[derive(Default)]
pub struct TermCounts {
    terms: Terms,
    rows: Vec<u32>,
}

impl TermCounts {
    pub fn add(&mut self, counts: &TermFrequencies) -> Result<()> {
        memory::reserve(&mut self.rows, counts.terms.len())?;
        for id in 0..counts.terms.len() {
            let rows = counts.rows_with(id);
            match self.rows.get_mut(self.terms.add_from(&counts.terms, id)?) {
                Some(total) => *total += rows,
                None => self.rows.push(rows),
            }
        }
        Ok(())
    }

    /// Each term, and how many rows have it.
    pub fn terms(&self) -> impl Iterator<Item = (&str, u32)> {
        self.terms.iter().zip(self.rows.iter().copied())
    }

    /// Adds `rows` to the term's count.
    pub fn count(&mut self, term: &str, rows: u32) -> Result<()> {
        match self.rows.get_mut(self.terms.add(term)?) {
            Some(total) => *total += rows,
            None => memory::push(&mut self.rows, rows)?,
        }
        Ok(())
    }

    /// `[first four bytes, id]` of each term in `min_rows` rows or more, sorted by those bytes.
    fn by_start(&self, min_rows: u32) -> Result<Vec<[u32; 2]>> {
        let mut kept = memory::with_capacity(self.rows.len())?;
        for id in (0..self.rows.len()).filter(|&id| self.rows[id] >= min_rows) {
            let mut start = [0; 4];
            start.iter_mut().zip(self.terms.get(id).bytes()).for_each(|(to, byte)| *to = byte);
            kept.push([u32::from_be_bytes(start), id as u32]);
        }
        kept.sort_unstable_by_key(|&[start, _]| start);
        Ok(kept)
    }

    /// The vocabulary of terms in `min_rows` rows or more, with their document frequencies. Terms
    /// are sorted, so that the order of rows does not matter.
    pub async fn listed(&self, min_rows: u32, work: &Work) -> Result<(Vocabulary, Vec<u32>)> {
        const TERMS_BETWEEN_PAUSES: usize = 1 << 13;
        let mut vocabulary = Vocabulary::default();
        let mut kept = self.by_start(min_rows)?;
        let mut rows = memory::with_capacity(kept.len())?;
        for alike in kept.chunk_by_mut(|a, b| a[0] == b[0]) {
            alike.sort_unstable_by_key(|&[_, id]| self.terms.get(id as usize));
            for &[_, id] in &*alike {
                if vocabulary
                    .terms
                    .add_from(&self.terms, id as usize)?
                    .is_multiple_of(TERMS_BETWEEN_PAUSES)
                {
                    work.pause().await?;
                }
                rows.push(self.rows[id as usize]);
            }
        }
        Ok((vocabulary, rows))
    }

    /// A purely hashed vocabulary, with each bucket's summed document frequencies.
    pub fn hashed(&self, hash_bits: u32) -> Result<(Vocabulary, Vec<u32>)> {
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
        for id in commonest.into_iter().flatten() {
            vocabulary.examples.add(rank(id).1)?;
        }
        Ok((vocabulary, totals))
    }
}

impl Vocabulary {
    pub fn is_valid(&self) -> bool {
        self.hash_bits <= MAX_HASH_BITS
    }

    pub fn features(&self) -> usize {
        self.terms.len() + if self.hash_bits == 0 { 0 } else { 1 << self.hash_bits }
    }

    fn bucket(&self, term: &str) -> usize {
        hash(term).unbounded_shr(32 - self.hash_bits) as usize
    }

    /// The feature of term `id` in `terms`.
    #[inline]
    pub fn feature(&self, terms: &Terms, id: usize) -> Option<usize> {
        self.terms.find_from(terms, id).or_else(|| self.shared(terms.get(id)))
    }

    /// The hashed feature of a term that is not listed.
    pub fn shared(&self, term: &str) -> Option<usize> {
        (self.hash_bits > 0).then(|| self.terms.len() + self.bucket(term))
    }

    pub fn name(&self, feature: usize) -> String {
        let Some(bucket) = feature.checked_sub(self.terms.len()) else {
            return self.terms.get(feature).to_owned();
        };
        let mut low = 0;
        let mut high = self.examples.len();
        while low < high {
            let middle = low.midpoint(high);
            match self.bucket(self.examples.get(middle)).cmp(&bucket) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return self.examples.get(middle).to_owned(),
                Ordering::Greater => high = middle,
            }
        }
        format!("(hash {bucket})")
    }
}

/// Terms are joined into one string, each followed by a line feed. No term contains one.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedVocabulary {
    pub terms: String,
    pub hash_bits: u32,
    pub examples: String,
}

impl Vocabulary {
    pub fn save(&self) -> Result<SavedVocabulary> {
        let lines = |terms: &Terms| {
            let mut lines = String::new();
            let mut pieces = terms.iter().flat_map(|term| [term, "\n"]);
            pieces.try_for_each(|piece| memory::extend_text(&mut lines, piece)).map(|()| lines)
        };
        Ok(SavedVocabulary {
            terms: lines(&self.terms)?,
            hash_bits: self.hash_bits,
            examples: lines(&self.examples)?,
        })
    }

    pub fn restore(saved: SavedVocabulary) -> Result<Self> {
        let split = |lines: &str| {
            let mut terms = Terms::default();
            for (id, term) in lines.split_terminator('\n').enumerate() {
                ensure!(
                    terms.add(term)? == id,
                    InvalidModel,
                    "the model's contents do not follow its format"
                );
            }
            Ok(terms)
        };
        Ok(Self {
            terms: split(&saved.terms)?,
            hash_bits: saved.hash_bits,
            examples: split(&saved.examples)?,
        })
    }
}
