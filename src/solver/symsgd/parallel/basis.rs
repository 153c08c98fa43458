//! The basis A: the few directions in which a combiner tracks the weight change Δ.

use wide::f32x8;

use super::sample::{Sample, SampleSlice, largest_eigenvalue, places};
use crate::error::Result;
use crate::memory;
use crate::model::Combiner;
use crate::random::Random;
use crate::simd::splat8;
use crate::solver::symsgd::descent::{Chunk, Walker, WeightTable};
use crate::solver::symsgd::space::Space;
use crate::work::Work;

pub const DIRECTIONS: usize = 8;

/// One number for each direction.
pub type Coordinates = [f32; DIRECTIONS];

const SUBSPACE_ITERATIONS: usize = 3;

/// Directions in the user's units: moving by r adds `vectors`·r to the weights of `features`, and
/// `bias`·r to the bias. A row's coordinates u = Aᵀx̃ are how much each direction moves its score.
pub struct CombinerBasis {
    /// In ascending order.
    pub features: Vec<u32>,
    pub vectors: Vec<Coordinates>,
    pub bias: Coordinates,
    /// The frequent features, in ascending order.
    pub frequent: Vec<u32>,
    /// The largest eigenvalue of the rows' second moment outside the directions tracked.
    pub neglected: f64,
    /// The largest eigenvalue of the second moment of the infrequent features alone.
    pub rare: f64,
}

#[inline]
pub fn dot(a: Coordinates, b: Coordinates) -> f32 {
    let [p0, p1, p2, p3, p4, p5, p6, p7] = (f32x8::from(a) * f32x8::from(b)).to_array();
    ((p0 + p4) + (p1 + p5)) + ((p2 + p6) + (p3 + p7))
}

/// For the rows from `first` on: `start` + Σ xⱼ·vectors[places[j]].
///
/// # Safety
/// `places` must cover the chunk's columns, and `vectors` the places.
#[inline(never)]
unsafe fn project(
    chunk: &Chunk,
    first: usize,
    all: &mut [Coordinates],
    places: &[u32],
    vectors: &[f32x8],
    start: Coordinates,
) {
    // SAFETY: by the caller.
    let term = |j: u32, x: f32| unsafe {
        *vectors.get_unchecked(*places.get_unchecked(j as usize) as usize) * splat8(x)
    };
    for (row, coordinates) in (first..).zip(all) {
        let (indices, values) = chunk.entries(row);
        let (quads, last_indices) = indices.as_chunks::<4>();
        let (lanes, last_values) = values.as_chunks::<4>();
        let mut sum = f32x8::from(start);
        for (j, x) in quads.iter().zip(lanes) {
            sum += (term(j[0], x[0]) + term(j[1], x[1])) + (term(j[2], x[2]) + term(j[3], x[3]));
        }
        last_indices.iter().zip(last_values).for_each(|(&j, &x)| sum += term(j, x));
        *coordinates = sum.to_array();
    }
}

impl CombinerBasis {
    pub async fn find(
        combiner: Combiner,
        chunk: &Chunk,
        rows: &[u32],
        space: &Space,
        seed: u64,
        work: &Work,
    ) -> Result<Self> {
        let mut random = Random::stream(seed, u64::MAX);
        let sample = Sample::draw(chunk.x(), rows, space, &mut random)?;
        let frequent = sample.features(sample.frequent_from, u16::MAX);
        let mut basis = Self {
            features: Vec::new(),
            vectors: Vec::new(),
            bias: [0.0; DIRECTIONS],
            frequent,
            neglected: 0.0,
            rare: 0.0,
        };
        let unfollowed = vec![[0.0; DIRECTIONS]; sample.rows()];
        let mut followed = unfollowed.clone();
        match combiner {
            Combiner::Subspace => followed = basis.lead(&sample, space, &mut random, work).await?,
            Combiner::Projection => basis.scatter(space, &mut random)?,
            _ => {}
        }
        // A feature that occurs in one row adds nothing to the inner products between rows.
        let shared = sample.features(sample.frequent_from.min(2), u16::MAX);
        let part = sample.part(&shared, space.restricted(&shared), work).await?;
        basis.neglected = largest_eigenvalue(&part, &followed, &mut random, work).await?;

        let rare = sample.features(2, sample.frequent_from);
        let alone = Space { bias_step: 0.0, ..space.restricted(&rare) };
        let part = sample.part(&rare, alone, work).await?;
        // Add a floor for the overlap that the sample is too small to show.
        basis.rare = largest_eigenvalue(&part, &unfollowed, &mut random, work).await?
            + 0.01 * space.mean_norm / sample.rows() as f64;
        Ok(basis)
    }

    /// Sets the basis to the sample's leading eigenvectors, by subspace iteration. Returns the
    /// sampled rows' coordinates.
    async fn lead(
        &mut self,
        sample: &Sample,
        space: &Space,
        random: &mut Random,
        work: &Work,
    ) -> Result<Vec<Coordinates>> {
        self.features = self.frequent.clone();
        let part = sample.part(&self.features, space.restricted(&self.features), work).await?;
        let mut table = WeightTable::zeros(&part.space, DIRECTIONS, false)?;
        let mut mixes: Vec<Coordinates> =
            (0..sample.rows()).map(|_| std::array::from_fn(|_| random.sign())).collect();
        let mut whitening = [[0.0; DIRECTIONS]; DIRECTIONS];
        for _ in 0..SUBSPACE_ITERATIONS {
            whitening = iterate(&part, &mut table, &mut mixes);
            work.pause().await?;
        }
        let whitened = |vector: &Coordinates| whitening.map(|line| dot(line, *vector));
        self.vectors = table.cells().as_chunks().0.iter().map(whitened).collect();
        self.bias = whitened(&std::array::from_fn(|k| table.bias[k] as f32));
        Ok(mixes)
    }

    /// Sets the basis to a random projection, with AAᵀ = I in expectation.
    #[inline(never)]
    fn scatter(&mut self, space: &Space, random: &mut Random) -> Result<()> {
        let mut draw = |step: f32| -> Coordinates {
            std::array::from_fn(|_| random.sign() * (step / DIRECTIONS as f32).sqrt())
        };
        self.features = memory::collected(0..space.features() as u32)?;
        self.vectors = memory::collected(space.steps.iter().map(|&step| draw(step)))?;
        self.bias = draw(space.bias_step);
        for &(j, mean) in &space.centred {
            self.bias =
                (f32x8::from(self.bias) - f32x8::from(self.vectors[j as usize]) * mean).to_array();
        }
        Ok(())
    }

    /// Every row's coordinates; none for a combiner that has no directions.
    pub async fn coordinates(
        &self,
        chunk: &Chunk,
        space: &Space,
        work: &Work,
    ) -> Result<Vec<Coordinates>> {
        if self.bias == [0.0; DIRECTIONS] && self.features.is_empty() {
            return Ok(Vec::new());
        }
        let places = places(&self.features, space.features())?;
        let mut vectors = memory::zeroed(self.features.len() + 1)?;
        vectors.iter_mut().zip(&self.vectors).for_each(|(to, &vector)| *to = f32x8::from(vector));
        assert!(chunk.x().columns() <= places.len());
        let mut all = memory::zeroed(chunk.rows())?;
        work.fill_rows(&mut all, 1, chunk.x().rows_holding(1 << 17), |rows, all| {
            // SAFETY: asserted above, and a feature without a place has the last vector, which is zero.
            unsafe { project(chunk, rows.start, all, &places, &vectors, self.bias) };
        })
        .await?;
        Ok(all)
    }
}

/// One step of subspace iteration. Leaves the new directions in `table`, and returns what whitens them.
#[inline(never)]
fn iterate(
    SampleSlice { chunk, space }: &SampleSlice,
    table: &mut WeightTable,
    mixes: &mut [Coordinates],
) -> [Coordinates; DIRECTIONS] {
    table.clear();
    let mut walker = Walker::new(table, space, chunk, None);
    mixes.iter().enumerate().for_each(|(row, mix)| walker.add_each(row, 1.0, &mut mix.clone()));
    // The new directions are sums of rows, so their inner products are mixesᵀ·scores.
    let mut products = [[0.0; DIRECTIONS]; DIRECTIONS];
    for (row, mix) in mixes.iter_mut().enumerate() {
        let share = *mix;
        walker.scores(row, 1.0, mix);
        for (line, share) in products.iter_mut().zip(share) {
            line.iter_mut()
                .zip(*mix)
                .for_each(|(sum, score)| *sum += f64::from(share) * f64::from(score));
        }
    }
    let whitening = orthonormalising(&products);
    mixes.iter_mut().for_each(|mix| *mix = whitening.map(|line| dot(line, *mix)));
    whitening
}

/// Gram–Schmidt from a Gram matrix: returns the coefficients of orthonormal combinations of the
/// vectors. A vector that depends linearly on the earlier ones gets zeros.
#[inline(never)]
fn orthonormalising(products: &[[f64; DIRECTIONS]; DIRECTIONS]) -> [Coordinates; DIRECTIONS] {
    type Mix = [f64; DIRECTIONS];
    let inner = |a: &Mix, b: &Mix| -> f64 {
        let pairs = (0..DIRECTIONS * DIRECTIONS).map(|at| (at / DIRECTIONS, at % DIRECTIONS));
        pairs.map(|(i, j)| a[i] * b[j] * 0.5 * (products[i][j] + products[j][i])).sum()
    };
    let mut mixes = [[0.0; DIRECTIONS]; DIRECTIONS];
    for k in 0..DIRECTIONS {
        let mut mix: Mix = std::array::from_fn(|i| f64::from(i == k));
        for earlier in &mixes[..k] {
            let along = inner(&mix, earlier);
            mix.iter_mut().zip(earlier).for_each(|(share, earlier)| *share -= along * earlier);
        }
        let norm = inner(&mix, &mix);
        if norm > 1e-5 * products[k][k] && products[k][k] > 0.0 {
            mixes[k] = mix.map(|share| share / norm.sqrt());
        }
    }
    mixes.map(|mix| mix.map(|share| share as f32))
}
