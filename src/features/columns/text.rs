//! A text column as features: tf-idf, L2-normalised unless the text is very short.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::encoding::{Encode, Parsed, Source, is_default};
use super::term_counts::TermCounts;
use super::vocabulary::{Hiding, SavedVocabulary, Vocabulary};
use super::weighted::{TermFrequencies, Weighted};
use crate::data::privacy::is_private_term;
use crate::data::{Column, Ngrams, Table};
use crate::error::Result;
use crate::features::tokens::is_characters;
use crate::memory;
use crate::random::IntegerHashing;
use crate::work::Work;

const STREAM_BITS: u32 = 18;
/// From this many training rows on, a term in only one of them is left out by default.
const MANY_ROWS: usize = 1000;
/// `min_length` is this quantile of the training rows' L2 norms.
const SHORT_QUANTILE: f64 = 0.05;

/// tf-idf = (1 + ln count) · (1 + ln((1 + rows) / (1 + rows with the feature))).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub ngrams: Ngrams,
    /// Whether signs, addresses and long numbers are terms, as in all models from format 3 on.
    pub has_signs: bool,
    pub vocabulary: Vocabulary,
    pub rows: u32,
    /// Each feature's document frequency; empty if idf is not used.
    pub rows_with: Vec<u32>,
    /// Whether an unseen term adds to a row's norm, as if seen in one row. If training keeps terms
    /// seen once, a new row's known terms would otherwise be far larger than in training.
    pub unseen_in_length: bool,
    /// A floor on the norm that rows are divided by, so that one word is not as confident as a
    /// page.
    pub min_length: f32,
    /// Scales character n-grams, which would otherwise outweigh the words.
    pub character_weight: Option<f32>,
}

/// The terms of one text column, for one run of rows.
#[derive(Default)]
pub struct Tokenised {
    /// The row and the code of each cell that is not empty.
    cells: Vec<[u32; 2]>,
    counts: TermFrequencies,
    weighted: Weighted,
}

impl Tokenised {
    /// Calls `emit(row, feature, value)`, with each row's features in order.
    #[inline]
    pub fn each(&self, text: &Text, mut emit: impl FnMut(usize, usize, f32)) {
        for (at, &[row, _]) in self.cells.iter().enumerate() {
            self.weighted.each(at, text.min_length, |feature, value| {
                emit(row as usize, feature as usize, value)
            });
        }
    }

    /// Calls `add(row, its number of features)`.
    pub fn count(&self, mut add: impl FnMut(usize, usize)) {
        for (at, &[row, _]) in self.cells.iter().enumerate() {
            add(row as usize, self.weighted.entries_in(at));
        }
    }
}

async fn term_counts_of(batches: &[&Tokenised], table: &Table, work: &Work) -> Result<TermCounts> {
    let mut term_counts = TermCounts::default();
    let mut texts = HashSet::with_hasher(IntegerHashing::new());
    memory::check_room(table.rows().saturating_mul(24))?;
    texts.reserve(table.rows());
    for batch in batches {
        term_counts.add(&batch.counts, |at| {
            // A row that stands for many counts twice, so that its words are not dropped as rare.
            let more = u32::from(table.frequent_rows.binary_search(&batch.cells[at][0]).is_ok());
            [more, more + u32::from(!texts.insert(batch.counts.row_hashes[at]))]
        })?;
        work.pause().await?;
    }
    Ok(term_counts)
}

fn hiding(source: Source, bits: Option<u32>) -> Hiding {
    Hiding {
        min_rows: source.min_readable_rows(),
        is_private: is_private_term,
        key: |term| term.into(),
        bits,
    }
}

fn min_rows(table: &Table) -> u32 {
    table.text.min_rows.unwrap_or(1 + u32::from(table.rows() >= MANY_ROWS))
}

/// The terms that training on these runs of `table` would list, and how many rows have each.
pub async fn terms_in(
    batches: &[&Tokenised],
    source: Source<'_>,
    bits: u32,
    work: &Work,
) -> Result<(Vocabulary, Vec<u32>)> {
    let counts = term_counts_of(batches, source.table, work).await?;
    counts.listed(min_rows(source.table), hiding(source, Some(bits)), work).await
}

impl Text {
    pub fn tokenise(&self, column: &Column, rows: Range<usize>) -> Result<Tokenised> {
        let mut parsed = Tokenised::default();
        column.codes.read(rows, true, &mut parsed.cells);
        for &[_, code] in &parsed.cells {
            let text = column.values.text(code as usize);
            self.ngrams
                .each_term(&text, self.has_signs, |term, key| parsed.counts.add(term, key))?;
            parsed.counts.end_row()?;
        }
        Ok(parsed)
    }

    /// Fits the vocabulary and the idf on all runs of a column of `table`.
    pub async fn fit_terms(
        &mut self,
        batches: &[&Tokenised],
        source: Source<'_>,
        work: &Work,
    ) -> Result<()> {
        let table = source.table;
        let term_counts = term_counts_of(batches, table, work).await?;
        let options = table.text;
        let must_hash = table.is_partial && options.min_rows.is_none();
        let min_rows = min_rows(table);
        let bits = options.hash_bits.or(must_hash.then_some(STREAM_BITS));
        (self.vocabulary, self.rows_with) = match bits {
            Some(bits) => term_counts.hashed(bits, hiding(source, None))?,
            None => term_counts.listed(min_rows, hiding(source, None), work).await?,
        };
        self.rows = table.rows() as u32;
        self.rows_with.iter_mut().for_each(|with| *with = (*with).min(self.rows));
        self.unseen_in_length = bits.is_none() && min_rows <= 1;
        if options.without_idf {
            self.rows_with = Vec::new();
        }
        self.character_weight =
            self.balance(&term_counts, if bits.is_some() { 1 } else { min_rows });
        Ok(())
    }

    /// Leaves the terms that are not `kept` out of a listed vocabulary.
    pub fn keep_terms(&mut self, kept: &[bool]) -> Result<()> {
        let old = &self.vocabulary;
        if !kept.contains(&false) {
            return Ok(());
        }
        let mut vocabulary = Vocabulary { alias_bits: old.alias_bits, ..Vocabulary::default() };
        let mut rows_with = Vec::new();
        for id in (0..old.terms.len()).filter(|&id| kept[id]) {
            vocabulary.add(old.terms.get(id), &old.name(id))?;
            memory::extend(&mut rows_with, self.rows_with.get(id..=id).unwrap_or_default())?;
        }
        self.vocabulary = vocabulary;
        self.rows_with = rows_with;
        Ok(())
    }

    /// The terms of `text` that the vocabulary does not spell out, each with its feature.
    pub fn unlisted_terms(&self, text: &str) -> Result<Vec<(usize, String)>> {
        let mut found = Vec::new();
        self.ngrams.each_term(text, self.has_signs, |term, _| {
            let feature = self
                .vocabulary
                .unlisted(term)
                .filter(|_| self.vocabulary.terms.find(term).is_none());
            feature.map_or(Ok(()), |feature| memory::push(&mut found, (feature, term.to_owned())))
        })?;
        Ok(found)
    }

    /// The inverse document frequency of a term that occurs in `rows_with` rows.
    pub fn idf(&self, rows_with: u32) -> f32 {
        match self.rows_with.is_empty() {
            true => 1.0,
            false => 1.0 + libm::logf((1.0 + self.rows as f32) / (1.0 + rows_with as f32)),
        }
    }

    /// The factor that gives character n-grams the same sum of squares as words, if there are both.
    fn balance(&self, term_counts: &TermCounts, min_rows: u32) -> Option<f32> {
        self.ngrams.characters?;
        let mut squares = [0.0; 2];
        for (term, rows) in term_counts.terms().filter(|&(_, rows)| rows >= min_rows) {
            squares[usize::from(is_characters(term))] +=
                f64::from(rows as f32 * self.idf(rows).powi(2));
        }
        let weight = (squares[0] / squares[1]).sqrt() as f32;
        (1e-6..1.0).contains(&weight).then_some(weight)
    }

    /// Fits `min_length` on all runs of the column, after [`Self::weigh`].
    pub fn fit_length(&mut self, batches: &[&Tokenised]) -> Result<()> {
        let mut lengths = Vec::new();
        batches
            .iter()
            .try_for_each(|batch| memory::extend(&mut lengths, &batch.weighted.lengths))?;
        lengths.retain(|&length| length > 0.0);
        if !lengths.is_empty() {
            let place = (SHORT_QUANTILE * lengths.len() as f64) as usize;
            self.min_length = *lengths.select_nth_unstable_by(place, f32::total_cmp).1;
        }
        Ok(())
    }

    /// Computes a run's tf-idf values, looking up each distinct term once.
    pub fn weigh(&self, batch: &mut Tokenised) -> Result<()> {
        let counts = std::mem::take(&mut batch.counts);
        let feature = |id| self.vocabulary.feature(&counts.terms, id).map(|feature| feature as u32);
        let features = memory::collected((0..counts.terms.len()).map(feature))?;
        batch.weighted = Weighted::of(&counts, &features, self)?;
        Ok(())
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedText {
    pub words: u32,
    pub characters: Option<(u32, u32)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signs: bool,
    pub vocabulary: SavedVocabulary,
    pub rows: u32,
    pub rows_with: Vec<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unseen_in_length: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_length: f32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub character_weight: Option<f32>,
}

/// Texts are too long to parse a column at a time. The encoder tokenises runs of rows in parallel,
/// and then calls [`Text::fit_terms`], [`Text::weigh`] and [`Tokenised::each`].
impl Encode for Text {
    type Saved = SavedText;

    fn fit(source: Source) -> Result<Self> {
        Ok(Self {
            ngrams: source.column().ngrams.unwrap_or(source.table.text.ngrams),
            has_signs: true,
            ..Self::default()
        })
    }

    fn parse(&self, _: Option<Source>) -> Result<Parsed> {
        Ok(Parsed::Text)
    }

    fn encode(&self, _: &Parsed, _: &[[u32; 2]], _: impl FnMut(usize, usize, f32)) {}

    fn features(&self) -> usize {
        self.vocabulary.features()
    }

    fn name(&self, column: &str, feature: usize) -> String {
        format!("{column}: {}", self.vocabulary.name(feature))
    }

    fn is_valid(&self) -> bool {
        self.ngrams.check().is_ok()
            && self.vocabulary.is_valid()
            && self.min_length.is_finite()
            && self.character_weight.is_none_or(|weight| (1e-6..=1.0).contains(&weight))
            && [0, self.vocabulary.features()].contains(&self.rows_with.len())
            && self.rows_with.iter().all(|&with| with <= self.rows)
    }

    fn save(&self) -> Result<SavedText> {
        Ok(SavedText {
            words: self.ngrams.words,
            characters: self.ngrams.characters,
            signs: self.has_signs,
            vocabulary: self.vocabulary.save()?,
            rows: self.rows,
            rows_with: memory::copied(&self.rows_with)?,
            unseen_in_length: self.unseen_in_length,
            min_length: self.min_length,
            character_weight: self.character_weight,
        })
    }

    fn restore(saved: SavedText) -> Result<Self> {
        Ok(Self {
            ngrams: Ngrams { words: saved.words, characters: saved.characters },
            has_signs: saved.signs,
            vocabulary: Vocabulary::restore(saved.vocabulary)?,
            rows: saved.rows,
            rows_with: saved.rows_with,
            unseen_in_length: saved.unseen_in_length,
            min_length: saved.min_length,
            character_weight: saved.character_weight,
        })
    }
}
