//! A sample of the rows, for estimating how much the blocks will interfere with each other.

use wide::f32x8;

use super::basis::{Coordinates, dot};
use crate::error::Result;
use crate::memory;
use crate::objective::{Examples, RowFacts};
use crate::random::Random;
use crate::simd::splat8;
use crate::solver::symsgd::descent::{Chunk, Walker, WeightTable};
use crate::solver::symsgd::space::Space;
use crate::tensor::Matrix;
use crate::work::Work;

const SAMPLE_ROWS: usize = 2000;
const SAMPLE_ENTRIES: usize = 1 << 17;
/// Leading eigenvectors lie mostly on frequent features, and this many of them stay in cache.
const FREQUENT_FEATURES: usize = 2048;
const POWER_ITERATIONS: usize = 4;

pub struct Sample {
    x: Matrix,
    /// How many sampled rows contain each feature. A centred feature counts as being in all.
    counts: Vec<u16>,
    /// The least count of a frequent feature.
    pub frequent_from: u16,
}

/// The sample over some of its features, so that its tables are small.
pub struct SampleSlice {
    pub chunk: Chunk,
    pub space: Space,
}

/// For each feature in `0..features`, its index in `listed`, or `listed.len()` if it is absent.
#[inline(never)]
pub fn places(listed: &[u32], features: usize) -> Result<Vec<u32>> {
    let mut places = memory::filled(listed.len() as u32, features)?;
    listed.iter().enumerate().for_each(|(place, &j)| places[j as usize] = place as u32);
    Ok(places)
}

impl Sample {
    #[inline(never)]
    pub fn draw(all: &Matrix, among: &[u32], space: &Space, random: &mut Random) -> Result<Self> {
        let size = all.rows_holding(SAMPLE_ENTRIES).clamp(256, SAMPLE_ROWS).min(among.len());
        // Stratified: one row from each stretch of the data, so that a sorted file is covered.
        let start = |part: usize| (part as u64 * among.len() as u64 / size as u64) as usize;
        let rows: Vec<u32> = (0..size)
            .map(|part| among[start(part) + random.below(start(part + 1) - start(part))])
            .collect();
        let x = all.select(&rows)?;
        let mut counts = memory::zeroed::<u16>(space.features())?;
        for row in 0..size {
            x.row(row).for_each(|j, _| counts[j] += 1);
        }
        space.centred.iter().for_each(|&(j, _)| counts[j as usize] = size as u16);
        let mut with_count = vec![0; size + 1];
        // Skip the zeros, which are most counts: each increment of one counter waits for the last.
        for &count in counts.iter().filter(|&&count| count > 0) {
            with_count[usize::from(count)] += 1;
        }
        let wanted = FREQUENT_FEATURES.max(8 * x.values().len() / size);
        let mut least = size;
        let mut kept = with_count[size];
        while least > 1 && kept + with_count[least - 1] <= wanted {
            least -= 1;
            kept += with_count[least];
        }
        Ok(Self { x, counts, frequent_from: least as u16 })
    }

    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    /// The features whose count is at least `least` and under `bound`, in order.
    #[inline(never)]
    pub fn features(&self, least: u16, bound: u16) -> Vec<u32> {
        let mut features = Vec::new();
        for (j, &count) in (0..).zip(&self.counts) {
            if count >= least && count < bound {
                features.push(j);
            }
        }
        features
    }

    /// `space` is already restricted to `features`.
    pub async fn part(&self, features: &[u32], space: Space, work: &Work) -> Result<SampleSlice> {
        let x = self.x.restricted(features.len(), &places(features, self.counts.len())?)?;
        let facts = vec![RowFacts::default(); self.rows()];
        let sets = Default::default();
        let chunk = Chunk::new(Examples { x, facts, sets }, &space, work).await?;
        Ok(SampleSlice { chunk, space })
    }
}

/// The largest eigenvalue of the rows' second moment without its `followed` part, by power
/// iteration on their Gram matrix. The diagonal is left out: it would put a floor of 1/rows under
/// the estimate.
pub async fn largest_eigenvalue(
    SampleSlice { chunk, space }: &SampleSlice,
    followed: &[Coordinates],
    random: &mut Random,
    work: &Work,
) -> Result<f64> {
    let mut table = WeightTable::zeros(space, 1, false)?;
    // Start from noise plus the mean row, which is the leading direction of uncentred features.
    let mut mix: Vec<f32> = (0..chunk.rows()).map(|_| random.sign() + 0.5).collect();
    let length =
        |mix: &[f32]| mix.iter().map(|&share| f64::from(share).powi(2)).sum::<f64>().sqrt();
    let mut growth = length(&mix);
    for _ in 0..POWER_ITERATIONS {
        table.clear();
        let mut walker = Walker::new(&mut table, space, chunk, None);
        let mut along = f32x8::ZERO;
        for (row, (share, &u)) in mix.iter_mut().zip(followed).enumerate() {
            *share /= growth as f32;
            walker.add_each(row, 1.0, &mut [*share]);
            along += f32x8::from(u) * splat8(*share);
        }
        for (row, (share, &u)) in mix.iter_mut().zip(followed).enumerate() {
            let mut score = [0.0];
            let own = chunk.facts(row).norm - dot(u, u);
            walker.scores(row, 1.0, &mut score);
            *share = score[0] - dot(u, along.to_array()) - own * *share;
        }
        drop(walker);
        growth = length(&mix);
        if !growth.is_normal() {
            return Ok(0.0);
        }
        work.pause().await?;
    }
    Ok(growth / chunk.rows() as f64)
}
