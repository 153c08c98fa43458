//! A cell of text in one word. Most cells are short, and are then looked up without their text.
//! The decoders compile this file too.

use std::ops::Range;

/// Up to eight bytes themselves, padded with zeros; or else where the cell is in a text. The
/// highest byte of such a span is one that UTF-8 never has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PackedCell(pub u64);

impl PackedCell {
    const SPAN: u64 = 0xff << 56;
    const PLACE_BITS: u32 = 28;
    /// The longest text that spans can point into.
    pub const MAX_TEXT_BYTES: usize = (1 << Self::PLACE_BITS) - 1;

    /// `from[..length]`, if it fits. Passing the bytes after it only makes this faster.
    #[inline]
    pub fn short(from: &[u8], length: usize) -> Option<Self> {
        let mask = u64::MAX.unbounded_shr(8 * 8usize.checked_sub(length)? as u32);
        let word = match from.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => from.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        } & mask;
        // A last byte of zero would pass for padding.
        ((word > mask >> 8) | (length == 0)).then_some(Self(word))
    }

    #[inline]
    pub fn spanning(start: usize, length: usize) -> Self {
        debug_assert!(start + length <= Self::MAX_TEXT_BYTES);
        Self(Self::SPAN | (start as u64) << Self::PLACE_BITS | length as u64)
    }

    #[inline]
    pub fn span(self) -> Option<Range<usize>> {
        let start = (self.0 >> Self::PLACE_BITS) as usize & Self::MAX_TEXT_BYTES;
        (self.0 >= Self::SPAN).then(|| start..start + (self.0 as usize & Self::MAX_TEXT_BYTES))
    }

    /// The text of a short cell, which is kept in `room`; `None` if it is not UTF-8.
    #[inline]
    pub fn unpack(self, room: &mut [u8; 8]) -> Option<&str> {
        *room = self.0.to_le_bytes();
        str::from_utf8(&room[..8 - self.0.leading_zeros() as usize / 8]).ok()
    }
}
