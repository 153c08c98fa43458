//! A set of columns that gives them back in rising order, without a sort.

use wide::u8x16;

use crate::error::Result;
use crate::memory;

/// Setting a flag is a plain store, where setting a bit would wait for the one before.
type Flags = [u8; 64];

pub struct Marks {
    /// A bit for each column.
    words: Vec<u64>,
    /// A flag for each word that is in use.
    groups: Vec<Flags>,
    /// A flag for each group that is in use.
    regions: Vec<Flags>,
    /// One longer than there are columns.
    found: Vec<u32>,
}

/// The flags as bits. They are left clear.
#[inline(always)]
fn take_flags(flags: &mut Flags) -> u64 {
    let mut bits = 0;
    for (at, lanes) in flags.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        bits |= u64::from(u8x16::new(std::mem::take(lanes)).to_bitmask()) << (16 * at);
    }
    bits
}

#[inline(always)]
fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let one = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        one
    })
}

impl Marks {
    pub fn new(columns: usize) -> Result<Self> {
        Ok(Self {
            words: memory::zeroed((columns >> 6) + 1)?,
            groups: memory::zeroed((columns >> 12) + 1)?,
            regions: memory::zeroed((columns >> 18) + 1)?,
            found: memory::zeroed(columns.saturating_add(1))?,
        })
    }

    /// A function that adds a column.
    #[inline(always)]
    pub fn adder(&mut self) -> impl FnMut(u32) {
        let words = &mut self.words[..];
        let groups = self.groups.as_flattened_mut();
        let regions = self.regions.as_flattened_mut();
        move |column| {
            let word = column as usize >> 6;
            words[word] |= 1 << (column % 64);
            // SAFETY: the word exists, and `new` made a flag for each word and each 64 of them.
            unsafe {
                *groups.get_unchecked_mut(word) = u8::MAX;
                *regions.get_unchecked_mut(word >> 6) = u8::MAX;
            }
        }
    }

    /// The columns in rising order. The set is left empty.
    #[inline(never)]
    pub fn take(&mut self) -> &[u32] {
        let words = &mut self.words[..];
        let found = &mut self.found[..];
        let mut count = 0;
        for (region, flags) in self.regions.iter_mut().enumerate() {
            for group in ones(take_flags(flags)).map(|one| 64 * region + one) {
                for at in ones(take_flags(&mut self.groups[group])).map(|one| 64 * group + one) {
                    let mut word = std::mem::take(&mut words[at]);
                    // Two bits a turn, the second maybe in vain, so that most words take one turn.
                    loop {
                        let rest = word & (word - 1);
                        let pair = [word, rest]
                            .map(|bits| (64 * at as u32).wrapping_add(bits.trailing_zeros()));
                        found[count..count + 2].copy_from_slice(&pair);
                        count += 1 + usize::from(rest != 0);
                        word = rest & rest.wrapping_sub(1);
                        if word == 0 {
                            break;
                        }
                    }
                }
            }
        }
        &found[..count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn columns_come_out_sorted_and_distinct() {
        let mut random = Random::new(3);
        for range in [1, 64, 65, 5000, 1 << 20] {
            let mut marks = Marks::new(range).unwrap();
            for count in [300, 0, 7] {
                let mut columns: Vec<_> = (0..count).map(|_| random.below(range) as u32).collect();
                columns.iter().copied().for_each(marks.adder());
                columns.sort_unstable();
                columns.dedup();
                assert_eq!(marks.take(), columns);
            }
        }
    }
}
