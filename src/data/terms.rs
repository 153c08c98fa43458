//! String interning: distinct strings, with ids in order of insertion.

use crate::error::Result;
use crate::{memory, simd};

/// FNV-1a of the UTF-8 bytes, times 2³²/φ so that the top bits are well mixed. Saved models
/// depend on it.
pub fn hash(term: &str) -> u32 {
    let mut hash = 0x811c_9dc5u32;
    for &byte in term.as_bytes() {
        hash = (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    }
    hash.wrapping_mul(0x9e37_79b1)
}

const VACANT: u32 = u32::MAX;
/// The leading bytes of a term that its key holds.
const HEAD: usize = 7;
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A term's first bytes and length, which identify most words, and a hash of the whole term.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
pub struct Key {
    head: u64,
    hash: u32,
}

impl Key {
    /// The hash, spread over 64 bits so that a sum of them tells sets of terms apart.
    #[inline]
    pub fn wide_hash(self) -> u64 {
        u64::from(self.hash).pow(2)
    }

    /// `mask` is one less than the number of buckets, a power of two.
    #[inline]
    pub fn bucket(self, mask: usize) -> usize {
        self.hash as usize & mask
    }

    #[inline]
    pub fn of(term: &str) -> Self {
        let bytes = term.as_bytes();
        let padded = || bytes.iter().rfold(0u64, |word, &byte| word << 8 | u64::from(byte));
        Self::starting(
            bytes,
            bytes.first_chunk().copied().unwrap_or_else(|| padded().to_le_bytes()),
        )
    }

    /// `start` has the term's first eight bytes; bytes past the end of a short term are ignored.
    #[inline]
    pub fn starting(term: &[u8], start: [u8; 8]) -> Self {
        let kept = u64::from_le_bytes(start) & ((1 << (8 * term.len().min(HEAD))) - 1);
        let head = kept | (term.len().min(255) as u64) << (8 * HEAD);
        let mut hash = head;
        let mut end = term.len();
        while let Some(&last) = term[..end].last_chunk() {
            hash = hash.wrapping_mul(GOLDEN).rotate_left(29) ^ u64::from_le_bytes(last);
            end -= 8;
        }
        Self { head, hash: ((hash ^ hash >> 32).wrapping_mul(GOLDEN) >> 32) as u32 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Terms {
    texts: Texts,
    keys: Vec<Key>,
    /// A linear-probing table of keys and ids, with a power-of-two size, at most half full. This is
    /// the inner loop of reading text, and hashbrown has no SIMD in wasm.
    slots: Vec<(Key, u32)>,
}

impl Terms {
    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.texts.bytes() + size_of_val(&self.keys[..]) + size_of_val(&self.slots[..])
    }

    pub fn get(&self, id: usize) -> &str {
        self.texts.get(id)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.iter()
    }

    #[inline]
    fn find_keyed(&self, term: &[u8], key: Key) -> Option<usize> {
        let mask = self.slots.len().checked_sub(1)?;
        let mut at = key.hash as usize;
        loop {
            let (held, id) = self.slots[at & mask];
            if id == VACANT {
                return None;
            }
            if (held.head == key.head) & (held.hash == key.hash)
                && (term.len() <= HEAD || self.texts.holds(id as usize, term))
            {
                return Some(id as usize);
            }
            at = at.wrapping_add(1);
        }
    }

    pub fn find(&self, term: &str) -> Option<usize> {
        self.find_keyed(term.as_bytes(), Key::of(term))
    }

    /// Prefetches for [`Self::find_from`], when called with each id in turn.
    #[inline]
    fn look_ahead(&self, other: &Self, id: usize) {
        const BATCH: usize = 64;
        if id.is_multiple_of(BATCH) && !self.slots.is_empty() {
            let keys = other.keys[id..].iter().take(BATCH);
            let mask = self.slots.len() - 1;
            simd::prefetch(keys.map(|key| self.slots[key.bucket(mask)].1));
        }
    }

    /// The id in `self` of term `id` of `other`.
    pub fn find_from(&self, other: &Self, id: usize) -> Option<usize> {
        self.look_ahead(other, id);
        self.find_keyed(other.texts.bytes_of(id), other.keys[id])
    }

    /// Adds the term if it is new, and returns its id. A new term's id is the former `len`.
    pub fn add(&mut self, term: &str) -> Result<usize> {
        self.add_keyed(term, Key::of(term))
    }

    #[inline]
    pub fn add_keyed(&mut self, term: &str, key: Key) -> Result<usize> {
        match self.find_keyed(term.as_bytes(), key) {
            Some(id) => Ok(id),
            None => self.insert(term, key),
        }
    }

    /// [`Self::add`] for term `id` of `other`.
    #[inline]
    pub fn add_from(&mut self, other: &Self, id: usize) -> Result<usize> {
        match self.find_from(other, id) {
            Some(id) => Ok(id),
            None => self.insert(other.get(id), other.keys[id]),
        }
    }

    fn insert(&mut self, term: &str, key: Key) -> Result<usize> {
        let id = self.len();
        let mut unplaced = id;
        if 2 * id >= self.slots.len() {
            self.slots = memory::filled((Key::default(), VACANT), (2 * self.slots.len()).max(16))?;
            unplaced = 0;
        }
        memory::reserve(&mut self.keys, 1)?;
        self.texts.push(term)?;
        self.keys.push(key);
        let mask = self.slots.len() - 1;
        for (id, &key) in (unplaced as u32..).zip(&self.keys[unplaced..]) {
            let mut at = key.bucket(mask);
            while self.slots[at].1 != VACANT {
                at = (at + 1) & mask;
            }
            self.slots[at] = (key, id);
        }
        Ok(id)
    }
}

impl PartialEq for Terms {
    fn eq(&self, other: &Self) -> bool {
        self.texts == other.texts
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    text: String,
    ends: Vec<u32>,
}

impl Texts {
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + 4 * self.ends.len()
    }

    #[inline]
    pub fn get(&self, at: usize) -> &str {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[at] as usize]
    }

    /// [`Self::get`] without the UTF-8 boundary check, which would touch the text's memory.
    #[inline]
    pub fn bytes_of(&self, at: usize) -> &[u8] {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text.as_bytes()[start as usize..self.ends[at] as usize]
    }

    /// `self.get(at) == text`, eight bytes at a time: wasm's `memcmp` is a call and goes byte by
    /// byte.
    #[inline]
    pub fn holds(&self, at: usize, text: &[u8]) -> bool {
        let held = self.bytes_of(at);
        let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
        let (Some(ours), Some(theirs)) = (held.last_chunk(), text.last_chunk()) else {
            return held == text;
        };
        let mut rest = held;
        let mut other = text;
        while let (Some(a), Some(b)) = (rest.split_first_chunk(), other.split_first_chunk()) {
            if word(a.0) != word(b.0) {
                return false;
            }
            rest = a.1;
            other = b.1;
        }
        held.len() == text.len() && word(ours) == word(theirs)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    #[inline]
    pub fn push(&mut self, text: &str) -> Result<()> {
        memory::extend_text(&mut self.text, text)?;
        memory::push(&mut self.ends, self.text.len() as u32)
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    /// Moves all of `other` to the end of this.
    pub fn append(&mut self, other: &mut Self) -> Result<()> {
        let start = self.text.len() as u32;
        memory::extend_text(&mut self.text, &other.text)?;
        memory::reserve(&mut self.ends, other.len())?;
        self.ends.extend(other.ends.iter().map(|end| start + end));
        other.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_that_differ_in_one_byte_or_in_length_are_distinct() {
        let mut all = vec![String::new()];
        for length in (1..40).chain(254..258) {
            all.extend(["a".repeat(length), "\0".repeat(length)]);
            all.extend((0..length).map(|at| "a".repeat(at) + "b" + &"a".repeat(length - at - 1)));
        }
        let mut terms = Terms::default();
        for (id, term) in all.iter().enumerate() {
            assert_eq!(terms.add(term), Ok(id));
        }
        assert!(all.iter().map(|term| terms.find(term)).eq((0..all.len()).map(Some)));
        assert_eq!(terms.find("c"), None);
    }

    #[test]
    fn a_text_is_held_only_if_every_byte_is() {
        for length in 0..30 {
            let mut texts = Texts::default();
            let text = vec![b'a'; length];
            texts.push(&"a".repeat(length)).unwrap();
            assert!(texts.holds(0, &text) && !texts.holds(0, &vec![b'a'; length + 1]));
            for at in 0..length {
                assert!(!texts.holds(0, &[&text[..at], b"b", &text[at + 1..]].concat()));
            }
        }
    }
}
