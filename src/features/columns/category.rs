//! One-hot encoding of a categorical column. Rare categories share one feature.

use serde::{Deserialize, Serialize};

use super::encoding::{Encode, Parsed, Source, is_default};
use super::vocabulary::{SavedVocabulary, TermCounts, Vocabulary};
use crate::data::Terms;
use crate::data::cells::{category, loose_category};
use crate::data::terms::hash;
use crate::error::Result;
use crate::memory;
use crate::work::{Work, finish};

pub const NO_FEATURE: u32 = u32::MAX;
/// Bounds on the hash bits for categories that first appear after a stream's first chunk.
const STREAM_BITS: std::ops::RangeInclusive<u32> = 10..=18;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Category {
    pub vocabulary: Vocabulary,
    /// If rare and unseen categories share the last feature: the fraction of training rows that
    /// have it.
    pub rare: Option<f32>,
    /// `None` in models of release 0.1, which know a category by one spelling only.
    pub aliases: Option<Aliases>,
}

/// Maps [`loose_category`] keys to features, for categories whose key differs from their spelling.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aliases {
    keys: Terms,
    /// `None` where the key is ambiguous.
    features: Vec<Option<u32>>,
}

impl Aliases {
    pub fn of(terms: &Terms) -> Result<Self> {
        let mut aliases = Self::default();
        for (feature, term) in (0..).zip(terms.iter()) {
            let key = loose_category(term);
            if key == term {
                continue;
            }
            match aliases.features.get_mut(aliases.keys.add(&key)?) {
                Some(shared) => *shared = None,
                None => {
                    let is_alone = terms.find(&key).is_none();
                    memory::push(&mut aliases.features, is_alone.then_some(feature))?;
                }
            }
        }
        Ok(aliases)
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
            let aliases = self.aliases.as_ref()?;
            let key = loose_category(name);
            match aliases.keys.find(&key) {
                Some(alias) => aliases.features[alias].map(|feature| feature as usize),
                None if key == name => None,
                None => terms.find(&key),
            }
        })
    }

    pub fn feature(&self, name: &str) -> u32 {
        let shared = || match self.rare {
            _ if name.is_empty() && self.aliases.is_some() => None,
            Some(_) => Some(self.vocabulary.features()),
            None => self.vocabulary.shared(name),
        };
        self.known(name).or_else(shared).map_or(NO_FEATURE, |feature| feature as u32)
    }

    /// The count of rows whose category has no feature of its own, and the code of the first such
    /// value.
    pub fn unseen(&self, source: Source) -> Result<Option<(usize, usize)>> {
        let values = &source.column().values;
        let counts = source.counts()?;
        let mut found = None;
        for code in (0..counts.len()).filter(|&c| counts[c] > 0 && !values.is_missing(c)) {
            if self.known(&category(&values.text(code))).is_none() {
                found.get_or_insert((0, code)).0 += counts[code] as usize;
            }
        }
        Ok(found)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SavedCategory {
    pub vocabulary: SavedVocabulary,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rare: Option<f32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub loose: bool,
}

impl Encode for Category {
    type Saved = SavedCategory;

    fn fit(source: Source) -> Result<Self> {
        let table = source.table;
        let values = &source.column().values;
        let counts = source.counts()?;
        let used = || (0..counts.len()).filter(|&code| counts[code] > 0);
        let present = used().filter(|&c| !values.is_missing(c)).map(|c| counts[c] as usize).sum();
        let skips_missing = source.is_nearly_empty(present);
        let counted = || used().filter(|&code| !(skips_missing && values.is_missing(code)));
        let least = table.text.min_rows.unwrap_or_else(|| min_rows(table.rows()));
        // Most values of a large column are rare. Count by hash first, and count exactly only the
        // categories whose bucket is frequent enough.
        let bits = (2 * counts.len()).ilog2();
        let bucket_of = |name: &str| hash(name).unbounded_shr(32 - bits) as usize;
        let mut buckets = memory::zeroed::<u32>(1 << bits)?;
        let mut total = 0;
        for code in counted() {
            buckets[bucket_of(&category(&values.text(code)))] += counts[code];
            total += counts[code];
        }
        let mut term_counts = TermCounts::default();
        for code in counted() {
            let cell = values.text(code);
            let name = category(&cell);
            if buckets[bucket_of(&name)] >= least {
                term_counts.count(&name, counts[code])?;
            }
        }
        let (mut vocabulary, rows) = finish(term_counts.listed(least, &Work::default()))?;
        let rare = total - rows.iter().sum::<u32>();
        if table.is_partial {
            let bits = vocabulary.terms.len().max(1).ilog2();
            vocabulary.hash_bits = bits.clamp(*STREAM_BITS.start(), *STREAM_BITS.end());
        }
        Ok(Self {
            rare: (rare > 0 && !table.is_partial).then(|| rare as f32 / table.rows() as f32),
            aliases: Some(Aliases::of(&vocabulary.terms)?),
            vocabulary,
        })
    }

    fn parse(&self, source: Option<Source>) -> Result<Parsed> {
        let Some(source) = source else { return Ok(Parsed::Features(vec![self.feature("")])) };
        let values = &source.column().values;
        let features = source.counts()?.into_iter().enumerate().map(|(code, rows)| match rows {
            0 => NO_FEATURE,
            _ => self.feature(&category(&values.text(code))),
        });
        memory::collected(features).map(Parsed::Features)
    }

    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], mut emit: impl FnMut(usize, usize, f32)) {
        let Parsed::Features(features) = parsed else { return };
        for &[row, code] in cells {
            let feature = features[code as usize];
            if feature != NO_FEATURE {
                emit(row as usize, feature as usize, 1.0);
            }
        }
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
    }

    fn save(&self) -> Result<SavedCategory> {
        let vocabulary = self.vocabulary.save()?;
        Ok(SavedCategory { vocabulary, rare: self.rare, loose: self.aliases.is_some() })
    }

    fn restore(saved: SavedCategory) -> Result<Self> {
        let vocabulary = Vocabulary::restore(saved.vocabulary)?;
        let aliases = saved.loose.then(|| Aliases::of(&vocabulary.terms)).transpose()?;
        Ok(Self { vocabulary, rare: saved.rare, aliases })
    }
}
