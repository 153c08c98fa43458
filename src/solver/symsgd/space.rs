//! Conditioning: the coordinates in which SGD takes its steps.
//!
//! SGD on the rows x̃ = (√pⱼ·(xⱼ − μⱼ), β) is, in the user's units, SGD whose step for feature j
//! is pⱼ·(xⱼ − μⱼ). So rows are never rescaled: weights stay in the user's units, and a [`Space`]
//! holds p, μ and β².

use crate::constants::{MAX_IMPLICIT_OFFSET, OUTLYING_NORM, PENALTY_ROWS};
use crate::error::Result;
use crate::features::statistics::{FeatureSpread, Statistics};
use crate::memory;
use crate::objective::Penalty;
use crate::simd::larger;
use crate::tensor::{Matrix, MatrixBuilder};

/// How each feature's step size p is chosen.
#[derive(Clone, Copy, PartialEq)]
pub enum Conditioning {
    /// Every p and β are 1, which is textbook SGD.
    None,
    /// From the feature's curvature, so that SGD converges fast.
    Curvature,
    /// As 1 / the feature's penalty factor, so that early stopping regularises as the penalty would.
    Prior,
}

#[derive(Clone, Debug, Default)]
pub struct Space {
    /// p: each feature's step size, which multiplies the learning rate.
    pub steps: Vec<f32>,
    /// (feature, μ) for the implicitly centred features, in ascending order.
    pub centred: Vec<(u32, f32)>,
    /// β²: the bias's step size.
    pub bias_step: f32,
    /// Means too large to centre implicitly, which `embed` subtracts from a copy of the rows.
    pub shifted: Vec<(u32, f32)>,
    /// A row with a larger ‖x̃‖² is an outlier. `None` if no rows are to be skipped.
    pub max_norm: Option<f32>,
    /// The mean of ‖x̃‖².
    pub mean_norm: f64,
    /// The mean over entries of pⱼ times L2's curvature: how fast a typical weight decays.
    pub typical_decay: f64,
    /// The effective dimension: 1 / Σ sⱼ², with sⱼ the share of ‖x̃‖² of each feature and the bias.
    pub dimension: f64,
}

impl Space {
    /// `complete` says that no more rows will come.
    #[inline(never)]
    pub fn new(
        statistics: &Statistics,
        penalty: &Penalty,
        kind: Conditioning,
        complete: bool,
    ) -> Result<Self> {
        let conditioning = kind != Conditioning::None;
        let rows = statistics.rows;
        let unseen =
            if complete { FeatureSpread::default() } else { FeatureSpread::of_unseen(statistics) };
        let mut space = Self::default();
        let mut steps = memory::zeroed::<f64>(statistics.columns.len())?;
        let mut entries = 0.0;
        let mut total = 0.0;
        let mut largest = 0.0;
        let mut squares = 0.0;
        let mut decay = 0.0;
        for (j, (step, &column)) in steps.iter_mut().zip(&statistics.columns).enumerate() {
            let seen = FeatureSpread::of(column, rows, complete);
            let shape = if seen.count == 0.0 { unseen } else { seen };
            let own = penalty.curvature(j);
            *step = match kind {
                Conditioning::None => 1.0,
                Conditioning::Curvature => step_for(shape, own * rows),
                Conditioning::Prior if penalty.roots[j] == 0.0 => 0.0,
                Conditioning::Prior => 1.0 / f64::from(penalty.roots[j]).powi(2),
            };
            let mass = if conditioning { seen.count * seen.square } else { column.squares };
            let share = *step * mass * (1.0 / rows);
            let shares = statistics.copies(j) * share;
            let count = statistics.copies(j) * seen.count;
            total += shares;
            largest = larger(share, largest);
            squares += shares * share;
            entries += count;
            decay += count * *step * own;
            if conditioning && shape.mean != 0.0 {
                let far = shape.mean * shape.mean > MAX_IMPLICIT_OFFSET * shape.square;
                if far { &mut space.shifted } else { &mut space.centred }
                    .push((j as u32, shape.mean as f32));
            }
        }
        let decay = decay / larger(entries, 1.0);
        // The bias must learn as fast as the fastest feature, and faster than L2 decays the weights.
        let keeping_up = largest + if kind == Conditioning::Prior { 0.0 } else { 4.0 * decay };
        let bias_step = if conditioning && largest > 0.0 { keeping_up } else { 1.0 };
        let norm = total + bias_step;
        let unit = if conditioning { 1.0 / norm } else { 1.0 };
        space.steps = memory::zeroed(steps.len())?;
        for (scaled, step) in space.steps.iter_mut().zip(&steps) {
            *scaled = if step * unit < 1e36 { step * unit } else { 1e36 } as f32;
        }
        space.bias_step = (bias_step * unit) as f32;
        space.mean_norm = norm * unit;
        space.typical_decay = decay * unit;
        space.dimension = norm * norm / (squares + bias_step * bias_step);
        let has_outliers = conditioning && !statistics.outliers.is_empty();
        space.max_norm = has_outliers.then_some((OUTLYING_NORM * space.mean_norm) as f32);
        Ok(space)
    }

    pub fn features(&self) -> usize {
        self.steps.len()
    }

    /// Σ pⱼμⱼ².
    pub fn centre_norm(&self) -> f32 {
        self.centred.iter().map(|&(j, mean)| self.steps[j as usize] * mean * mean).sum()
    }

    /// The same space over some of its features, which must be in order.
    #[inline(never)]
    pub fn restricted(&self, features: &[u32]) -> Self {
        let placed =
            |&(j, mean): &(u32, f32)| Some((features.binary_search(&j).ok()? as u32, mean));
        Self {
            steps: features.iter().map(|&j| self.steps[j as usize]).collect(),
            centred: self.centred.iter().filter_map(placed).collect(),
            bias_step: self.bias_step,
            ..Self::default()
        }
    }

    /// The rows with the `shifted` means subtracted; `x` itself if there are none.
    #[inline(never)]
    pub fn embed(&self, x: Matrix) -> Result<Matrix> {
        if self.shifted.is_empty() {
            return Ok(x);
        }
        if x.is_dense() && x.columns() == self.features() {
            let mut values = memory::copied(x.values())?;
            for row in values.chunks_exact_mut(x.columns()) {
                self.shifted.iter().for_each(|&(j, mean)| row[j as usize] -= mean);
            }
            return Matrix::dense(x.rows(), x.columns(), values.into());
        }
        let mut builder = MatrixBuilder::with_capacity(x.rows(), x.values().len())?;
        for row in (0..x.rows()).map(|row| x.row(row)) {
            builder.reserve(0, row.values().len() + self.shifted.len())?;
            let mut means = self.shifted.iter().peekable();
            row.for_each(|j, value| {
                while let Some(&(absent, mean)) = means.next_if(|&&(k, _)| (k as usize) < j) {
                    builder.push(absent, -mean);
                }
                let mean = means.next_if(|&&(k, _)| k as usize == j).map_or(0.0, |&(_, mean)| mean);
                builder.push(j as u32, value - mean);
            });
            means.for_each(|&(absent, mean)| builder.push(absent, -mean));
            builder.end_row()?;
        }
        Ok(builder.finish(self.features()))
    }
}

/// p = 1/√((Σx² + `PENALTY_ROWS`·λ)·max(λ, x²)) before normalising, where λ is `penalty`, the L2
/// curvature summed over the rows, and x² is the feature's mean square where it occurs.
///
/// This is the geometric mean of Newton's step (1 / curvature) and plain SGD's, which speeds up
/// rare features without letting them fit noise. The x² in the max makes p independent of the
/// feature's units when one occurrence outweighs the penalty.
#[inline]
fn step_for(shape: FeatureSpread, penalty: f64) -> f64 {
    if shape.square == 0.0 {
        // The loss has no gradient in this weight, but a warm start's value must still decay.
        return if penalty > 0.0 && shape.count == 0.0 {
            1.0 / (penalty * PENALTY_ROWS.sqrt())
        } else {
            0.0
        };
    }
    1.0 / ((shape.count * shape.square + PENALTY_ROWS * penalty) * larger(penalty, shape.square))
        .sqrt()
}
