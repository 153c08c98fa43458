//! A bounded hash index of a column's texts, so that equal cells share a code.

use super::{PackedCell, Texts};
use crate::error::Result;
use crate::{memory, simd};

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
/// A table up to this size is kept an eighth full, so that few keys are away from their home slot.
const ROOMY_SLOTS: usize = 1 << 10;

/// A short text's [`PackedCell`], or else a hash that is neither such a word nor a span.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct CellKey(u64);

impl CellKey {
    const HASHED: u64 = 0xfe << 56;

    #[inline]
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        if let Some(cell) = PackedCell::short(bytes, bytes.len()) {
            return Self::of_short(cell);
        }
        let words = bytes.as_chunks().0.iter().chain(bytes.last_chunk());
        let hash = words.fold(bytes.len() as u64, |hash, &word| {
            (hash.rotate_left(29) ^ u64::from_le_bytes(word)).wrapping_mul(GOLDEN)
        });
        Self(Self::HASHED | hash >> 8)
    }

    #[inline]
    pub fn of_short(cell: PackedCell) -> Self {
        Self(cell.0)
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Slot {
    key: u64,
    code: u32,
}

/// A linear-probing table with a power-of-two size, at most half full. Empty texts are never added,
/// so the code 0 marks a vacant slot.
pub struct Known {
    slots: Vec<Slot>,
    count: usize,
    /// A cap on `count` that keeps the table in the processor's cache. Frequent texts come early,
    /// and a rare one costs little to store twice.
    most: usize,
}

impl Known {
    pub fn new(most: usize) -> Self {
        Self { slots: vec![Slot::default(); 2], count: 0, most }
    }

    #[inline]
    fn home(&self, key: u64) -> usize {
        ((key ^ key >> 29).wrapping_mul(GOLDEN) >> 40) as usize & (self.slots.len() - 1)
    }

    /// For each key, the code in its home slot if that slot has the key, or else 0. Loops this tight
    /// overlap their cache misses.
    #[inline]
    pub fn at_home(&self, keys: &[CellKey], codes: &mut [u32]) {
        codes.iter_mut().zip(keys).for_each(|(home, key)| *home = self.home(key.0) as u32);
        if self.slots.len() > ROOMY_SLOTS {
            simd::prefetch(codes.iter().map(|&home| self.slots[home as usize].code));
        }
        for (code, key) in codes.iter_mut().zip(keys) {
            let slot = self.slots[*code as usize];
            *code = slot.code * u32::from({ slot.key } == key.0);
        }
    }

    /// The text's code in `texts`, or 0.
    #[inline]
    pub fn find(&self, text: &str, key: CellKey, texts: &Texts) -> u32 {
        let mut at = self.home(key.0);
        loop {
            let Slot { key: held, code } = self.slots[at];
            let is_short = key.0 < CellKey::HASHED;
            if code == 0
                || (held == key.0 && (is_short || texts.holds(code as usize, text.as_bytes())))
            {
                return code;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn add(&mut self, key: CellKey, code: u32) -> Result<()> {
        if self.count < self.most {
            self.count += 1;
            let is_roomy = self.slots.len() < ROOMY_SLOTS.min(self.most);
            if self.count * if is_roomy { 8 } else { 2 } > self.slots.len() {
                self.grow()?;
            }
            self.place(Slot { key: key.0, code });
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let larger = memory::filled(Slot::default(), 2 * self.slots.len())?;
        let mut old = std::mem::replace(&mut self.slots, larger);
        old.retain(|slot| slot.code != 0);
        // The earliest texts are likely the commonest, so they get their home slots.
        old.sort_unstable_by_key(|slot| slot.code);
        old.into_iter().for_each(|slot| self.place(slot));
        Ok(())
    }

    fn place(&mut self, slot: Slot) {
        let mut at = self.home(slot.key);
        while self.slots[at].code != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = slot;
    }
}
