//! The order in which a pass visits rows.

use super::descent::Chunk;
use crate::error::Result;
use crate::memory;
use crate::random::Random;

/// How many adjacent rows to visit consecutively. Sequential reads are much faster than random
/// ones, but if neighbours are alike, as in a file sorted by label, a long run is one large noisy
/// step.
#[inline(never)]
pub fn run_length(chunk: &Chunk, is_regression: bool) -> usize {
    let rows = chunk.rows();
    // Short rows need longer runs to read at full speed, if the data has enough rows.
    let longest = chunk.x().rows_holding(1 << 13).min(rows / 1024).max(32);
    let unlike = |a: usize, b: usize| {
        let gap = f64::from(chunk.facts(a).target - chunk.facts(b).target);
        if is_regression { gap * gap } else { f64::from(gap != 0.0) }
    };
    let mut random = Random::new(0);
    let mut neighbours = 0.0;
    let mut strangers = 0.0;
    for row in (1..rows).step_by(rows / 8192 + 1) {
        neighbours += unlike(row, row - 1);
        strangers += unlike(row, random.below(rows));
    }
    // A run of n rows with correlation r has 1 + (n − 1)·r times the variance of n random ones.
    let correlation = if strangers > 0.0 { 1.0 - neighbours / strangers } else { 0.0 };
    let harmless =
        if correlation > 0.0 { 1 + (1.5 / correlation).min(1e3) as usize } else { longest };
    harmless.min(longest).min(rows / 256).max(1)
}

/// The indices `0..rows`.
#[inline(never)]
pub fn all(rows: usize) -> Result<Vec<u32>> {
    let mut numbers = memory::zeroed(rows)?;
    (0..).zip(&mut numbers).for_each(|(row, number)| *number = row);
    Ok(numbers)
}

/// `rows` cut into runs of `run`, in random order. A random offset moves the cuts on each call.
#[inline(never)]
pub fn shuffled(rows: &[u32], run: usize, random: &mut Random) -> Result<Vec<u32>> {
    let offset = random.below(run);
    let mut runs = all((rows.len() + offset).div_ceil(run))?;
    random.shuffle(&mut runs);
    let mut order = memory::with_capacity(rows.len())?;
    for start in runs.into_iter().map(|number| number as usize * run) {
        order.extend_from_slice(
            &rows[start.saturating_sub(offset)..(start + run - offset).min(rows.len())],
        );
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_has_every_row_once_in_a_new_order() {
        for (count, run) in [(1024, 4), (1000, 32), (31, 1)] {
            let rows: Vec<u32> = (0..count).collect();
            let mut seen = Vec::new();
            for pass in 0..20 {
                let order = shuffled(&rows, run, &mut Random::stream(0, pass)).unwrap();
                let mut sorted = order.clone();
                sorted.sort_unstable();
                assert_eq!(sorted, rows);
                assert!(!seen.contains(&order));
                seen.push(order);
            }
        }
    }
}
