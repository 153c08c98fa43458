//! A bounded hash index of a column's texts, so that equal cells share a code.

use super::Texts;
use crate::error::Result;
use crate::memory;

/// The leading bytes of a text that its key holds: enough for most numbers and short codes.
const HEAD: usize = 8;
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A text's first bytes, and a hash of the whole with its length in the lowest byte.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, packed(4))]
pub struct CellKey {
    head: u64,
    hash: u32,
}

#[inline]
fn is_trimmed(cell: &str) -> bool {
    matches!(cell.as_bytes(), [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'])
}

impl CellKey {
    /// `from[..length]` without the white space around it, and its key.
    #[inline]
    pub fn trimmed(from: &str, length: usize) -> (&str, Self) {
        let cell = &from[..length];
        if is_trimmed(cell) {
            return (cell, Self::of(from.as_bytes(), length));
        }
        let cell = cell.trim_ascii();
        let cell = if is_trimmed(cell) { cell } else { cell.trim() };
        (cell, Self::of(cell.as_bytes(), cell.len()))
    }

    /// The key of `from[..length]`. Passing extra bytes after the text only speeds up a short one.
    #[inline]
    pub fn of(from: &[u8], length: usize) -> Self {
        let head = match from.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => from.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let head = head & u64::MAX.unbounded_shr(8 * HEAD.saturating_sub(length) as u32);
        let mut hash = head;
        let mut end = length;
        while let Some(&last) = from[..end].last_chunk().filter(|_| end > HEAD) {
            hash = hash.wrapping_mul(GOLDEN).rotate_left(29) ^ u64::from_le_bytes(last);
            end -= 8;
        }
        let hash = ((hash ^ hash >> 32).wrapping_mul(GOLDEN) >> 32) as u32;
        Self { head, hash: hash & !0xff | length.min(0xff) as u32 }
    }
}

/// A linear-probing table of keys and codes, with a power-of-two size, at most half full. Empty
/// texts are never added, so the code 0 marks a vacant slot.
pub struct Known {
    slots: Vec<(CellKey, u32)>,
    count: usize,
    /// A cap on `count` that keeps the table in the processor's cache. Frequent texts come early,
    /// and a rare one costs little to store twice.
    most: usize,
}

impl Known {
    pub fn new(most: usize) -> Self {
        Self { slots: vec![Default::default(); 2], count: 0, most }
    }

    #[inline]
    fn home(&self, key: CellKey) -> usize {
        (key.hash >> 8) as usize & (self.slots.len() - 1)
    }

    /// For `simd::prefetch`.
    #[inline]
    pub fn touch(&self, key: CellKey) -> u32 {
        self.slots[self.home(key)].1
    }

    /// The text's code in `texts`, or 0.
    #[inline]
    pub fn find(&self, text: &[u8], key: CellKey, texts: &Texts) -> u32 {
        let mut at = self.home(key);
        loop {
            let (held, code) = self.slots[at];
            let is_same = (held.head == key.head) & (held.hash == key.hash);
            if code == 0 || (is_same && (text.len() <= HEAD || texts.holds(code as usize, text))) {
                return code;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn add(&mut self, key: CellKey, code: u32) -> Result<()> {
        if self.count < self.most {
            self.count += 1;
            if 2 * self.count > self.slots.len() {
                let larger = memory::filled(Default::default(), 2 * self.slots.len())?;
                let old = std::mem::replace(&mut self.slots, larger);
                old.into_iter().filter(|slot| slot.1 != 0).for_each(|slot| self.place(slot));
            }
            self.place((key, code));
        }
        Ok(())
    }

    fn place(&mut self, slot: (CellKey, u32)) {
        let mut at = self.home(slot.0);
        while self.slots[at].1 != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = slot;
    }
}
