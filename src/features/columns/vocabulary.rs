//! Maps terms and categories to features, by a list, by hashing, or both.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::encoding::is_default;
use crate::data::MAX_HASH_BITS;
use crate::data::cells::truth;
use crate::data::privacy::{Alias, is_alias, shown};
use crate::data::terms::{Terms, Texts, hash};
use crate::error::Result;
use crate::{ensure, memory};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vocabulary {
    /// The terms that have their own feature.
    pub terms: Terms,
    /// Other terms are hashed into `2^hash_bits` more features or, with 0, are left out.
    pub hash_bits: u32,
    /// The most frequent training term of each used hash bucket, in bucket order. Only for display.
    pub examples: Terms,
    /// The bits of the aliases among `terms`; 0 in models that hide nothing.
    pub alias_bits: u32,
    pub spellings: Spellings,
}

/// What each alias stands for, by term id. Only the process that trained the model knows: it is
/// never saved, and makes no two vocabularies differ.
#[derive(Clone, Debug, Default)]
pub struct Spellings(Texts);

impl PartialEq for Spellings {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Which terms are saved under an alias.
#[derive(Clone, Copy)]
pub struct Hiding {
    /// Terms in fewer distinct rows are.
    pub min_rows: u32,
    pub is_private: fn(&str) -> bool,
    /// The spelling that the alias is made from.
    pub key: fn(&str) -> Cow<'_, str>,
    /// Given for a vocabulary that has aliases already.
    pub bits: Option<u32>,
}

impl Hiding {
    pub fn hides(&self, term: &str, distinct_rows: u32) -> bool {
        let is_rare = distinct_rows < self.min_rows && !term.is_empty() && truth(term).is_none();
        is_rare || (self.is_private)(term)
    }
}

impl Vocabulary {
    pub fn is_valid(&self) -> bool {
        self.hash_bits <= MAX_HASH_BITS && self.alias_bits <= 32
    }

    pub fn features(&self) -> usize {
        self.terms.len() + if self.hash_bits == 0 { 0 } else { 1 << self.hash_bits }
    }

    pub(super) fn bucket(&self, term: &str) -> usize {
        hash(term).unbounded_shr(32 - self.hash_bits) as usize
    }

    /// Adds a term in its `saved` form, and returns its id.
    pub fn add(&mut self, saved: &str, spelling: &str) -> Result<usize> {
        let id = self.terms.add(saved)?;
        let Spellings(spellings) = &mut self.spellings;
        while is_alias(saved) && spellings.len() <= id {
            spellings.push(if spellings.len() == id { spelling } else { "" })?;
        }
        Ok(id)
    }

    /// The feature of a term that is listed under its alias.
    #[inline]
    pub fn hidden(&self, term: &str) -> Option<usize> {
        (self.alias_bits > 0).then(|| self.terms.find(Alias::of(term, self.alias_bits).as_str()))?
    }

    /// The feature of term `id` in `terms`.
    #[inline]
    pub fn feature(&self, terms: &Terms, id: usize) -> Option<usize> {
        self.terms.find_from(terms, id).or_else(|| self.unlisted(terms.get(id)))
    }

    /// The feature of a term that the vocabulary does not spell out.
    #[inline]
    pub fn unlisted(&self, term: &str) -> Option<usize> {
        self.hidden(term).or_else(|| self.shared(term))
    }

    /// The hashed feature of a term that is not listed.
    pub fn shared(&self, term: &str) -> Option<usize> {
        (self.hash_bits > 0).then(|| self.terms.len() + self.bucket(term))
    }

    pub fn name(&self, feature: usize) -> String {
        let Some(bucket) = feature.checked_sub(self.terms.len()) else {
            let Spellings(spellings) = &self.spellings;
            let known = (feature < spellings.len())
                .then(|| spellings.get(feature))
                .filter(|own| !own.is_empty());
            return known.map_or_else(|| shown(self.terms.get(feature)), str::to_owned);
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
    #[serde(default, skip_serializing_if = "is_default")]
    pub alias_bits: u32,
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
            alias_bits: self.alias_bits,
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
            alias_bits: saved.alias_bits,
            spellings: Spellings::default(),
        })
    }
}
