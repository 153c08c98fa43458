//! What L-BFGS minimises, and what is known of the features before it starts.

use std::sync::Arc;

use crate::constants::{
    DENSE_SHARE, FREQUENT_COVER, FREQUENT_SHARE, HISTORY_BYTES, MAX_BLOCK_FEATURES, PAIRS,
};
use crate::error::Result;
use crate::features::statistics::{FeatureSpread, Statistics};
use crate::memory;
use crate::objective::{Baseline, Criterion, Dimensions, Penalty, row_work};

#[derive(Clone)]
pub struct Problem {
    pub criterion: Criterion,
    pub penalty: Penalty,
    pub dimensions: Dimensions,
    /// The rows' total weight. Over the whole data set it equals the number of rows.
    pub rows: f64,
    pub baseline: Baseline,
    pub shards: usize,
    pub features: Arc<FeatureTiers>,
}

#[derive(Default)]
pub struct FeatureTiers {
    /// Each feature's root mean square about its centre, without outliers; 0 if it is constant.
    pub spreads: Vec<f32>,
    pub occurs: Vec<bool>,
    /// The features with outliers.
    pub outliers: Vec<u32>,
    /// Candidates for the covariance block: the dense features, and the dense plus the frequent.
    pub tiers: [Tier; 2],
    /// The mean number of entries in a row, and the work of sweeping a row.
    pub entries: f64,
    pub row_work: f64,
}

#[derive(Default)]
pub struct Tier {
    /// In ascending order.
    pub features: Vec<u32>,
    /// The mean number of these features in a row.
    pub entries: f64,
}

impl FeatureTiers {
    /// `statistics` describe the rows as the sweeps will read them, apart from shifted means.
    pub fn of(statistics: &Statistics, outputs: usize, dense: bool) -> Result<Self> {
        let rows = statistics.rows;
        let columns = &statistics.columns;
        let spreads = memory::collected(columns.iter().map(|&column| {
            let FeatureSpread { count, square, .. } = FeatureSpread::of(column, rows, true);
            (count * square / rows).sqrt() as f32
        }))?;
        let share = |j: u32| columns[j as usize].count / rows;
        let entries: f64 = (0..columns.len() as u32).map(share).sum();
        let row_work = row_work(if dense { columns.len() as f64 } else { entries }, outputs, dense);
        // Applying a covariance costs features² per output, which must not outweigh the sweep.
        let affordable = (2.0 * (rows * row_work + 1e6) / outputs as f64).sqrt() as usize;
        let least = if outputs == 1 { FREQUENT_SHARE.0 } else { FREQUENT_SHARE.1 };
        let mut ranked = Vec::new();
        for j in
            (0..columns.len() as u32).filter(|&j| share(j) >= least && spreads[j as usize] > 0.0)
        {
            memory::push(
                &mut ranked,
                u64::from(!(share(j) as f32).to_bits()) << 32 | u64::from(j),
            )?;
        }
        ranked.sort_unstable();
        ranked.truncate(MAX_BLOCK_FEATURES.min(affordable));
        let mut tiers = [DENSE_SHARE, least].map(|least| {
            let mut features: Vec<u32> =
                ranked.iter().map(|&key| key as u32).filter(|&j| share(j) >= least).collect();
            features.sort_unstable();
            Tier { entries: features.iter().map(|&j| share(j)).sum(), features }
        });
        let occurs = memory::collected(columns.iter().map(|column| column.count > 0.0))?;
        // If rare features hold many of the entries they limit convergence, and the block is no help.
        if tiers[1].entries < FREQUENT_COVER * entries {
            tiers[1] = Tier::default();
        }
        Ok(Self {
            spreads,
            occurs,
            entries,
            outliers: statistics.outliers.clone(),
            tiers,
            row_work,
        })
    }
}

impl Problem {
    pub fn sweep_work(&self) -> f64 {
        self.rows * self.features.row_work
    }

    pub(super) fn max_pairs(&self) -> usize {
        let length = self.dimensions.length();
        let cheap = (self.sweep_work() + 1e5) / (4.0 * length as f64);
        (cheap as usize).clamp(PAIRS.0, PAIRS.1).min((HISTORY_BYTES / 8 / length).max(2))
    }
}
