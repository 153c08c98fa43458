//! Searches in the rising indices of a slice. Where an index falls is unpredictable, so they count
//! with vectors and do not branch.

use wide::u32x4;

/// A shorter run is counted whole, which reads memory in order.
const MAX_COUNTED: usize = 256;
const WINDOW: usize = 8;

#[inline(always)]
fn splat(x: u32) -> u32x4 {
    u32x4::new([x, x, x, x])
}

/// How many of `sorted` are below `bound`.
pub fn rank(sorted: &[u32], bound: i64) -> usize {
    if bound <= 0 {
        return 0;
    }
    let Ok(bound) = u32::try_from(bound) else { return sorted.len() };
    if sorted.len() > MAX_COUNTED {
        return sorted.partition_point(|&index| index < bound);
    }
    let (fours, rest) = sorted.as_chunks::<4>();
    // A true comparison is −1.
    let below =
        fours.iter().fold(u32x4::ZERO, |n, &four| n - splat(bound).simd_gt(u32x4::new(four)));
    let [a, b, c, d] = below.to_array();
    (a + b + c + d) as usize + rest.iter().filter(|&&index| index < bound).count()
}

/// The [`rank`] in `sorted` of each of the rising `wanted`, at the start of `found`.
pub fn ranks<'a>(sorted: &[u32], wanted: &[u32], found: &'a mut [u32]) -> &'a [u32] {
    let found = &mut found[..wanted.len()];
    let mut done = 0;
    let mut passed = 0;
    while let (Some(&four), Some(window)) =
        (wanted[done..].first_chunk::<4>(), sorted[passed..].first_chunk::<WINDOW>())
    {
        let is_past = |at: usize| u32x4::new(four).simd_gt(splat(window[at]));
        let within =
            |at: usize| is_past(at) + is_past(at + 1) + (is_past(at + 2) + is_past(at + 3));
        let ranks = (splat(passed as u32) - (within(0) + within(4))).to_array();
        found[done..done + 4].copy_from_slice(&ranks);
        // An index past the whole window is looked for again in the next.
        done += 4 - is_past(WINDOW - 1).to_bitmask().count_ones() as usize;
        passed = ranks[3] as usize;
    }
    for (rank, &index) in found[done..].iter_mut().zip(&wanted[done..]) {
        passed += sorted[passed..].iter().take_while(|&&other| other < index).count();
        *rank = passed as u32;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn ranks_agree_with_a_binary_search() {
        let mut random = Random::new(5);
        for _ in 0..300 {
            let [sorted, wanted] = [(); 2].map(|()| {
                let count = random.below(600);
                let mut all: Vec<_> =
                    (0..count).map(|_| (random.below(1024) as u32) << 22).collect();
                all.sort_unstable();
                all.dedup();
                all
            });
            let mut found = vec![0; wanted.len()];
            for (&index, &found) in wanted.iter().zip(ranks(&sorted, &wanted, &mut found)) {
                let expected = sorted.partition_point(|&other| other < index);
                assert_eq!((found as usize, rank(&sorted, index.into())), (expected, expected));
            }
            assert_eq!((rank(&sorted, -1), rank(&sorted, 1 << 32)), (0, sorted.len()));
        }
    }
}
