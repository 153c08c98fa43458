//! Positive and negative rows in order of their scores: all that AUC, the curves and a choice of
//! threshold need.

use crate::error::Result;
use crate::memory;

#[derive(Clone, Copy)]
struct RankedScore {
    /// A sort key that rises as the score falls.
    key: u32,
    weights: [f32; 2],
}

#[derive(Clone)]
pub struct Ranking {
    entries: Vec<RankedScore>,
    most: usize,
    /// The low bits of the keys that have been cleared to stay within `most` entries.
    dropped: u32,
}

/// A threshold, with the total weight of the negative and the positive rows at or above it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    pub score: f32,
    pub negatives: f64,
    pub positives: f64,
}

impl Cut {
    pub fn precision(self) -> f64 {
        self.positives / (self.positives + self.negatives)
    }
}

/// Maps a float's bits to a key that sorts in descending order, and back again.
fn flipped(bits: u32) -> u32 {
    if bits >> 31 == 1 { bits } else { !bits & !(1 << 31) }
}

impl Ranking {
    pub fn new(most: usize) -> Self {
        Self { entries: Vec::new(), most: most.max(1 << 12), dropped: 0 }
    }

    #[inline]
    pub fn add(&mut self, score: f32, is_positive: bool, weight: f64) -> Result<()> {
        if self.entries.len() == self.most {
            self.pool();
        }
        let weights = if is_positive { [0.0, weight as f32] } else { [weight as f32, 0.0] };
        // Adding zero ties −0 with 0.
        let key = flipped((score + 0.0).to_bits()) >> self.dropped << self.dropped;
        if weight > 0.0 {
            memory::push(&mut self.entries, RankedScore { key, weights })
        } else {
            Ok(())
        }
    }

    /// Merges equal scores, then drops key bits to merge near ones, until half the room is free.
    fn pool(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.key);
        loop {
            self.entries.dedup_by(|next, kept| {
                let is_tied = next.key == kept.key;
                (0..2)
                    .filter(|_| is_tied)
                    .for_each(|side| kept.weights[side] += next.weights[side]);
                is_tied
            });
            if self.entries.len() <= self.most / 2 {
                return;
            }
            self.dropped += 1;
            self.entries
                .iter_mut()
                .for_each(|entry| entry.key = entry.key >> self.dropped << self.dropped);
        }
    }

    /// One cut per distinct score, from the highest down. The last covers all rows.
    pub fn cuts(mut self) -> Result<Vec<Cut>> {
        self.entries.sort_unstable_by_key(|entry| entry.key);
        let mut cuts = Vec::new();
        let mut cut = Cut::default();
        for tied in self.entries.chunk_by(|a, b| a.key == b.key) {
            cut.score = f32::from_bits(flipped(tied[0].key | ((1 << self.dropped) - 1)));
            for &RankedScore { weights: [negative, positive], .. } in tied {
                cut.negatives += f64::from(negative);
                cut.positives += f64::from(positive);
            }
            memory::push(&mut cuts, cut)?;
        }
        Ok(cuts)
    }
}

/// ROC AUC, with ties counting a half, and average precision. Each is `None` where undefined.
pub fn areas(cuts: &[Cut]) -> [Option<f64>; 2] {
    let mut all = Cut::default();
    let mut under_roc = 0.0;
    let mut precision = 0.0;
    for &cut in cuts {
        under_roc += (cut.negatives - all.negatives) * 0.5 * (cut.positives + all.positives);
        precision += (cut.positives - all.positives) * cut.precision();
        all = cut;
    }
    [
        (all.negatives > 0.0 && all.positives > 0.0)
            .then(|| under_roc / (all.negatives * all.positives)),
        (all.positives > 0.0).then(|| precision / all.positives),
    ]
}
