//! From term counts to tf-idf rows, for one run of texts.

use super::text::Text;
use crate::data::terms::{Key, Terms};
use crate::error::Result;
use crate::features::tokens::is_characters;
use crate::memory;

/// Each row's features in order, with their values before L2 normalisation.
#[derive(Default)]
pub struct Weighted {
    entries: Vec<(u32, f32)>,
    /// Each row's start and end in `entries`.
    spans: Vec<(u32, u32)>,
    /// Each row's L2 norm, including any unseen terms that count towards it.
    pub lengths: Vec<f32>,
}

impl Weighted {
    /// `features` maps each term of `counts` to its feature.
    pub fn of(counts: &TermFrequencies, features: &[Option<u32>], text: &Text) -> Result<Self> {
        let weight = |term: u32| match text.character_weight {
            Some(weight) if is_characters(counts.terms.get(term as usize)) => weight,
            _ => 1.0,
        };
        let frequency = |count: u32| 1.0 + libm::logf(count as f32);
        let unseen_idf = text.idf(1);
        let mut unseen = memory::zeroed::<f32>(counts.rows())?;

        // Terms are far fewer than entries, so sort the terms and scatter the entries in that
        // order.
        let mut terms = memory::with_capacity(features.len())?;
        for (term, feature) in (0..).zip(features) {
            terms.extend(feature.map(|feature| [feature, term]));
        }
        terms.sort_unstable_by_key(|&[feature, term]| u64::from(feature) << 32 | u64::from(term));
        let mut ends = memory::filled(u32::MAX, features.len())?;
        let mut end = 0;
        for &[_, term] in &terms {
            ends[term as usize] = end;
            end += counts.rows_with(term as usize);
        }

        let mut by_term = memory::zeroed::<(u32, u32)>(end as usize)?;
        let mut spans = memory::with_capacity(counts.rows())?;
        let mut start = 0;
        for (row, unseen) in unseen.iter_mut().enumerate() {
            for &(term, count) in counts.row(row) {
                let end = &mut ends[term as usize];
                if let Some(entry) = by_term.get_mut(*end as usize) {
                    *entry = (row as u32, count);
                    *end += 1;
                } else if text.unseen_in_length {
                    let value = frequency(count) * unseen_idf * weight(term);
                    *unseen += value * value;
                }
            }
            spans.push((start, start));
            start += counts.row(row).len() as u32;
        }

        let common: [f32; 8] = std::array::from_fn(|count| frequency(count as u32));
        let mut entries = memory::zeroed::<(u32, f32)>(start as usize)?;
        let mut start = 0;
        for &[feature, term] in &terms {
            let idf = weight(term)
                * text.rows_with.get(feature as usize).map_or(1.0, |&with| text.idf(with));
            let end = ends[term as usize] as usize;
            for &(row, count) in &by_term[start..end] {
                let value =
                    idf * common.get(count as usize).map_or_else(|| frequency(count), |&f| f);
                let (first, end) = &mut spans[row as usize];
                match entries[*first as usize..*end as usize].last_mut() {
                    // Terms that share a feature add up.
                    Some(last) if last.0 == feature => last.1 += value,
                    _ => (entries[*end as usize], *end) = ((feature, value), *end + 1),
                }
            }
            start = end;
        }
        let lengths = spans.iter().zip(unseen).map(|(&(start, end), unseen)| {
            let squares =
                entries[start as usize..end as usize].iter().map(|(_, x)| f64::from(x * x));
            squares.fold(f64::from(unseen), |sum, square| sum + square).sqrt() as f32
        });
        let lengths = memory::collected(lengths)?;
        Ok(Self { entries, spans, lengths })
    }

    pub fn entries_in(&self, row: usize) -> usize {
        (self.spans[row].1 - self.spans[row].0) as usize
    }

    /// Calls `emit(feature, value)` for a row's entries, none of which is zero.
    #[inline]
    pub fn each(&self, row: usize, min_length: f32, mut emit: impl FnMut(u32, f32)) {
        let (start, end) = self.spans[row];
        let entries = &self.entries[start as usize..end as usize];
        let length = self.lengths[row].max(min_length);
        entries.iter().for_each(|&(feature, value)| emit(feature, value / length));
    }
}

#[derive(Default)]
pub struct TermFrequencies {
    pub terms: Terms,
    /// For each term: its document frequency, and its latest index in `entries`.
    seen: Vec<(u32, u32)>,
    /// (term id, count) pairs, row after row.
    entries: Vec<(u32, u32)>,
    ends: Vec<u32>,
    /// Where the open row's entries begin.
    start: u32,
    /// For each row, a hash of its terms in any order; and the open row's so far.
    pub row_hashes: Vec<u64>,
    row_hash: u64,
}

impl TermFrequencies {
    /// Counts a term in the open row.
    pub fn add(&mut self, term: &str, key: Key) -> Result<()> {
        let id = self.terms.add_keyed(term, key)?;
        self.row_hash = self.row_hash.wrapping_add(key.wide_hash());
        let end = self.entries.len() as u32;
        memory::push(&mut self.entries, (id as u32, 0))?;
        if id == self.seen.len() {
            memory::push(&mut self.seen, (1, end))?;
        }
        // Branch-free, since whether the row already has the term is unpredictable.
        let (rows, latest) = &mut self.seen[id];
        *rows += u32::from(*latest < self.start);
        *latest = std::hint::select_unpredictable(*latest < self.start, end, *latest);
        self.entries[*latest as usize].1 += 1;
        let length = end as usize + usize::from(*latest == end);
        // SAFETY: `length` is the current length or one less.
        unsafe { self.entries.set_len(length) };
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.start = self.entries.len() as u32;
        memory::push(&mut self.row_hashes, std::mem::take(&mut self.row_hash))?;
        memory::push(&mut self.ends, self.start)
    }

    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn rows_with(&self, term: usize) -> u32 {
        self.seen[term].0
    }

    pub fn row(&self, row: usize) -> &[(u32, u32)] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.entries[start as usize..self.ends[row] as usize]
    }
}
