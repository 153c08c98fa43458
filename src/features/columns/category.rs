//! One-hot encoding of a categorical column. Rare categories share one feature.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::encoding::{Doubt, Encode, Parsed, Source, is_default};
use super::term_counts::TermCounts;
use super::vocabulary::{Hiding, SavedVocabulary, Vocabulary};
use crate::data::cells::{category, is_missing, loose_category, truth};
use crate::data::privacy::{Alias, is_private_category};
use crate::data::terms::{Key, hash};
use crate::data::{Column, Terms};
use crate::error::Result;
use crate::work::{Work, finish};
use crate::{memory, simd};

pub const NO_FEATURE: u32 = u32::MAX;
/// A category in a smaller share of the rows may be one person's, so it is hidden.
const MIN_READABLE_SHARE: f64 = 1.0 / 1024.0;
/// A closed column has at most this many categories, each in at least that many rows.
const MAX_CLOSED: usize = 32;
const MIN_CLOSED_ROWS: u32 = 5;
/// Bounds on the hash bits for categories that first appear after a stream's first chunk.
const STREAM_BITS: std::ops::RangeInclusive<u32> = 10..=18;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Category {
    pub vocabulary: Vocabulary,
    /// If rare and unseen categories share the last feature: the fraction of training rows that
    /// have it.
    pub rare: Option<f32>,
    /// `None` in models of release 0.1, which know a category by one spelling only.
    pub loose_keys: Option<LooseKeys>,
    /// For a column of true and false: their features, which any usual spelling finds.
    pub truths: Option<[u32; 2]>,
    /// Whether training saw each of a few categories often, so that it is unlikely to have missed one.
    pub is_closed: bool,
}

/// Maps [`loose_category`] keys to features, for categories whose key differs from their spelling.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LooseKeys {
    keys: Terms,
    /// `None` where the key is ambiguous.
    features: Vec<Option<u32>>,
}

impl LooseKeys {
    pub fn of(terms: &Terms) -> Result<Self> {
        let mut loose_keys = Self::default();
        for (feature, term) in (0..).zip(terms.iter()) {
            let key = loose_category(term);
            if key == term {
                continue;
            }
            match loose_keys.features.get_mut(loose_keys.keys.add(&key)?) {
                Some(shared) => *shared = None,
                None => {
                    let is_alone = terms.find(&key).is_none();
                    memory::push(&mut loose_keys.features, is_alone.then_some(feature))?;
                }
            }
        }
        Ok(loose_keys)
    }
}

/// A bit for the hash of each loose key that a vocabulary knows. Most values of a large column are
/// rare, and this tells so from one hash, where [`Category::known`] makes three look-ups.
struct Sieve(Vec<u32>);

impl Sieve {
    /// No alias has fewer.
    const BITS: u32 = 20;
    const MIN_VALUES: usize = 1 << 13;

    /// `None` where it would not pay for this many `values`.
    fn of(category: &Category, values: usize) -> Result<Option<Self>> {
        let Vocabulary { terms, alias_bits, .. } = &category.vocabulary;
        let are_aliases_short = (1..Self::BITS).contains(alias_bits);
        if values < Self::MIN_VALUES.max(terms.len())
            || category.truths.is_some()
            || are_aliases_short
        {
            return Ok(None);
        }
        let mut words = memory::zeroed::<u32>(1 << (Self::BITS - 5))?;
        for term in terms.iter() {
            let hash =
                Alias::hash_in(term, *alias_bits).unwrap_or_else(|| hash(&loose_category(term)));
            let bit = hash >> (32 - Self::BITS);
            words[bit as usize / 32] |= 1 << (bit % 32);
        }
        Ok(Some(Self(words)))
    }

    /// Whether a cell is its own category and loose key, and is not known.
    #[inline]
    fn rules_out(&self, cell: &str) -> bool {
        let is_plain =
            |byte: u8| byte.is_ascii_graphic() & !byte.is_ascii_uppercase() & (byte != b'.');
        let bit = hash(cell) >> (32 - Self::BITS);
        self.0[bit as usize / 32] & 1 << (bit % 32) == 0
            && cell.bytes().fold(true, |all, byte| all & is_plain(byte))
            && !is_missing(cell)
    }
}

/// The rows that a category needs for its own feature: 2 from a thousand rows, and one more for
/// each tenfold. Weights of rarer categories are noise, and would make up most of the model.
fn min_rows(rows: usize) -> u32 {
    rows.max(1).ilog10().saturating_sub(1).max(1)
}

impl Category {
    /// The category's own feature, if it has one.
    pub fn known(&self, name: &str) -> Option<usize> {
        let terms = &self.vocabulary.terms;
        terms.find(name).or_else(|| {
            let Some(loose_keys) = &self.loose_keys else {
                return self.vocabulary.hidden(&loose_category(name));
            };
            let key = loose_category(name);
            let listed = match loose_keys.keys.find(&key) {
                Some(id) => loose_keys.features[id].map(|feature| feature as usize),
                None if key == name => None,
                None => terms.find(&key),
            };
            let as_truth = || Some(self.truths?[usize::from(truth(name)?)] as usize);
            listed.or_else(|| self.vocabulary.hidden(&key)).or_else(as_truth)
        })
    }

    /// A cell's feature. A word such as `NA` is missing unless the vocabulary lists it.
    fn feature_of_cell(&self, cell: &str) -> u32 {
        let word = is_missing(cell).then(|| self.vocabulary.terms.find(cell)).flatten();
        word.map_or_else(|| self.feature(&category(cell)), |feature| feature as u32)
    }

    pub fn feature(&self, name: &str) -> u32 {
        self.known(name).map_or_else(|| self.unknown(name), |feature| feature as u32)
    }

    /// The feature of a category that has none of its own.
    fn unknown(&self, name: &str) -> u32 {
        let shared = match self.rare {
            _ if name.is_empty() && self.loose_keys.is_some() => None,
            Some(_) => Some(self.vocabulary.features()),
            None => self.vocabulary.shared(name),
        };
        shared.map_or(NO_FEATURE, |feature| feature as u32)
    }

    /// Fits one vocabulary on the cells of `sources`, with aliases of these `bits` if given.
    pub fn fit_on(sources: &[Source], counts_missing: bool, bits: Option<u32>) -> Result<Self> {
        let table = sources[0].table;
        let least = table.text.min_rows.unwrap_or_else(|| min_rows(table.rows()));
        let mut counts =
            sources.iter().map(|source| source.counts()).collect::<Result<Vec<_>>>()?;
        let by_share = if table.text.min_rows.is_some() {
            0.0
        } else {
            MIN_READABLE_SHARE * table.rows() as f64
        };
        let min_rows = sources[0].min_readable_rows().max(by_share as u32);
        let words = match (sources, counts_missing) {
            ([source], true) => {
                words_beside_nulls(source.column(), &counts[0], least.max(min_rows))
            }
            _ => Vec::new(),
        };
        for (source, counts) in sources.iter().zip(&mut counts).filter(|_| !counts_missing) {
            (0..counts.len())
                .filter(|&code| source.column().is_missing(code))
                .for_each(|code| counts[code] = 0);
        }
        let total: u32 = counts.iter().flatten().sum();
        let term_counts = count_frequent(sources, &counts, &words, least)?;
        let hiding =
            Hiding { min_rows, is_private: is_private_category, key: loose_category, bits };
        let (mut vocabulary, rows) = finish(term_counts.listed(least, hiding, &Work::default()))?;
        let rare = total - rows.iter().sum::<u32>();
        if table.is_partial {
            let bits = vocabulary.terms.len().max(1).ilog2();
            vocabulary.hash_bits = bits.clamp(*STREAM_BITS.start(), *STREAM_BITS.end());
        }
        let are_common = rare == 0 && rows.iter().all(|&rows| rows >= MIN_CLOSED_ROWS);
        Ok(Self {
            rare: (rare > 0 && !table.is_partial)
                .then(|| (rare as f32 / table.rows() as f32).min(1.0)),
            loose_keys: Some(LooseKeys::of(&vocabulary.terms)?),
            truths: truths_in(&vocabulary.terms),
            is_closed: are_common
                && (2..=MAX_CLOSED).contains(&rows.len())
                && table.is_representative(),
            vocabulary,
        })
    }
}

/// Counts the categories that may be in `least` rows. Most values of a large column are rare, so all
/// are counted by hash first, and only those in a frequent bucket by name.
#[inline(never)]
fn count_frequent(
    sources: &[Source],
    counts: &[Vec<u32>],
    words: &[String],
    least: u32,
) -> Result<TermCounts> {
    let values: usize = counts.iter().map(Vec::len).sum();
    let mut buckets = memory::zeroed::<u8>((2 * values).next_power_of_two())?;
    let mask = buckets.len() - 1;
    let mut places = Vec::new();
    for (source, counts) in sources.iter().zip(counts) {
        let bucket_of = |(code, &rows): (usize, &u32)| match rows {
            0 => 0,
            _ => Key::of(&name_of(&source.column().values.text(code), words)).bucket(mask),
        };
        let own = memory::collected(counts.iter().enumerate().map(bucket_of))?;
        for (&bucket, &rows) in own.iter().zip(counts) {
            buckets[bucket] = buckets[bucket].saturating_add(rows.min(255) as u8);
        }
        places.push(own);
    }
    let mut term_counts = TermCounts::default();
    for ((source, counts), places) in sources.iter().zip(counts).zip(places) {
        for (code, (&rows, bucket)) in counts.iter().zip(places).enumerate() {
            if rows > 0 && u32::from(buckets[bucket]) >= least.min(255) {
                term_counts.count(&name_of(&source.column().values.text(code), words), rows)?;
            }
        }
    }
    Ok(term_counts)
}

/// The spellings of a missing value that `least` rows have, in a column that also has empty cells.
/// Its writer told them apart, so `NA` may be North America.
fn words_beside_nulls(column: &Column, counts: &[u32], least: u32) -> Vec<String> {
    let mut words = BTreeMap::<_, u32>::new();
    for code in (1..counts.len()).filter(|&code| counts[0] > 0 && column.is_missing(code)) {
        *words.entry(column.values.text(code)).or_default() += counts[code];
    }
    words.into_iter().filter(|&(_, rows)| rows >= least).map(|(word, _)| word.into()).collect()
}

#[inline]
fn name_of<'a>(cell: &'a str, words: &[String]) -> Cow<'a, str> {
    if words.iter().any(|word| word == cell) { cell.into() } else { category(cell) }
}

/// The features of false and true, if those are the only categories.
fn truths_in(terms: &Terms) -> Option<[u32; 2]> {
    let mut found = [None; 2];
    for (feature, term) in (0..).zip(terms.iter()).filter(|(_, term)| !term.is_empty()) {
        found[usize::from(truth(term)?)].replace(feature).is_none().then_some(())?;
    }
    Some([found[0]?, found[1]?])
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedCategory {
    pub vocabulary: SavedVocabulary,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rare: Option<f32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub loose: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub truths: Option<[u32; 2]>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub closed: bool,
}

impl Encode for Category {
    type Saved = SavedCategory;

    fn fit(source: Source) -> Result<Self> {
        let present = source.table.rows() - source.column().missing()?;
        Self::fit_on(&[source], !source.is_nearly_empty(present), None)
    }

    fn parse(&self, source: Option<Source>) -> Result<Parsed> {
        let Some(source) = source else { return Ok(Parsed::Features(vec![self.feature("")])) };
        let values = &source.column().values;
        let sieve = Sieve::of(self, values.count())?;
        let features = source.counts()?.into_iter().enumerate().map(|(code, rows)| {
            if rows == 0 {
                return NO_FEATURE;
            }
            let cell = values.text(code);
            match &sieve {
                Some(sieve) if sieve.rules_out(&cell) => self.unknown(&cell),
                _ => self.feature_of_cell(&cell),
            }
        });
        memory::collected(features).map(Parsed::Features)
    }

    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], mut emit: impl FnMut(usize, usize, f32)) {
        let Parsed::Features(features) = parsed else { return };
        simd::prefetch(cells.iter().map(|&[_, code]| features[code as usize]));
        for &[row, code] in cells {
            let feature = features[code as usize];
            if feature != NO_FEATURE {
                emit(row as usize, feature as usize, 1.0);
            }
        }
    }

    /// The rows whose category has no feature of its own.
    fn doubt(&self, source: Source, parsed: &Parsed) -> Result<Option<Doubt>> {
        let Parsed::Features(features) = parsed else { return Ok(None) };
        source.doubt(|code| {
            features[code] as usize >= self.vocabulary.terms.len()
                && !source.column().is_missing(code)
        })
    }

    fn features(&self) -> usize {
        self.vocabulary.features() + usize::from(self.rare.is_some())
    }

    fn name(&self, column: &str, feature: usize) -> String {
        if feature == self.vocabulary.features() {
            return format!("{column} (other)");
        }
        match self.vocabulary.name(feature).as_str() {
            "" => format!("{column} (missing)"),
            category => format!("{column}={category}"),
        }
    }

    fn is_valid(&self) -> bool {
        self.vocabulary.is_valid()
            && !(self.is_closed && self.vocabulary.terms.is_empty())
            && self.truths.iter().flatten().all(|&feature| (feature as usize) < self.features())
    }

    fn save(&self) -> Result<SavedCategory> {
        let vocabulary = self.vocabulary.save()?;
        Ok(SavedCategory {
            vocabulary,
            rare: self.rare,
            loose: self.loose_keys.is_some(),
            truths: self.truths,
            closed: self.is_closed,
        })
    }

    fn restore(saved: SavedCategory) -> Result<Self> {
        let vocabulary = Vocabulary::restore(saved.vocabulary)?;
        let loose_keys = saved.loose.then(|| LooseKeys::of(&vocabulary.terms)).transpose()?;
        Ok(Self {
            vocabulary,
            rare: saved.rare,
            loose_keys,
            truths: saved.truths,
            is_closed: saved.closed,
        })
    }
}
