//! The part of a wide model that a small batch touches, so that an update's cost follows the batch.
//!
//! The weight table holds the "members": the batch's features and the centred features. The rest
//! get one stand-in per [`Histogram`] bin, so learning rates and penalty match the whole model's.

use std::sync::Arc;

use crate::constants::{FEATURES_PER_ENTRY, MIN_PATCHED_FEATURES};
use crate::error::Result;
use crate::memory;
use crate::model::profile::{Centred, Profile, decode};
use crate::model::{Histogram, Model, Patch};
use crate::objective::Penalty;
use crate::solver::symsgd::descent::WeightTable;
use crate::solver::symsgd::space::Space;
use crate::tensor::Matrix;

/// Marks a member, in place of a bin index.
const MEMBER: u32 = u32::MAX;

pub struct Subset {
    /// `[feature, bin]` for each index in the weight table. A stand-in's feature is its bin's
    /// `start`.
    places: Vec<[u32; 2]>,
    /// The histogram of the features that are not members.
    others: Histogram,
    /// `profile` and `copies` are indexed as the weight table is.
    pub profile: Profile,
    pub copies: Vec<u32>,
}

impl Subset {
    /// Whether a subset pays off. Unconditioned SGD penalises every weight at every row, so with a
    /// penalty it never uses one.
    pub fn suits(x: &Matrix, model: &Model) -> bool {
        let Some(past) = &model.training else { return false };
        let is_exact = !past.settings.conditioning && past.tuning.l2 + past.settings.l1 > 0.0;
        let spare = model.features.saturating_sub(MIN_PATCHED_FEATURES);
        !is_exact
            && past.settings.monotone.is_empty()
            && x.values().len() < spare / FEATURES_PER_ENTRY
    }

    /// Renumbers `x` to the subset's indices. Also returns the model's feature for each index.
    pub fn of(
        x: &mut Matrix,
        model: &Model,
        whole: &Profile,
        histogram: Option<Arc<Histogram>>,
    ) -> Result<(Self, Vec<u32>)> {
        // Check now: after renumbering, an error would name the wrong feature.
        x.check_finite(0..x.rows())?;
        let mut others = match histogram {
            Some(histogram) => Arc::unwrap_or_clone(histogram),
            None => Histogram::of(model, &whole.scales)?,
        };
        let mut members = memory::with_capacity(x.values().len() + whole.centred.len())?;
        for row in 0..x.rows() {
            x.row(row).for_each(|j, _| members.push([j as u32, MEMBER]));
        }
        members.extend(whole.centred.iter().map(|centred| [centred.feature, MEMBER]));
        members.sort_unstable();
        members.dedup();
        for &[feature, _] in &members {
            others.add(feature, whole.scales[feature as usize], -1)?;
        }
        let mut places = memory::with_capacity(others.bins.len() + members.len())?;
        places.extend((0..).zip(&others.bins).map(|(at, bin)| [bin.start, at]));
        places.extend_from_slice(&members);
        places.sort_unstable();

        let mut used = memory::zeroed::<u32>(places.len())?;
        let mut scales = memory::zeroed(used.len())?;
        let mut copies = memory::zeroed(used.len())?;
        for (place, &[feature, bin]) in places.iter().enumerate() {
            (used[place], scales[place], copies[place]) = match others.bins.get(bin as usize) {
                Some(bin) => (feature, bin.scale, bin.features),
                None => (feature, whole.scales[feature as usize], 1),
            };
        }
        // A member sorts after any stand-in with the same feature number.
        let place_of = |feature: u32| used.partition_point(|&other| other <= feature) as u32 - 1;
        *x = x.moved(used.len(), |j| Some(place_of(j as u32)))?;
        let mut centred = memory::copied(&whole.centred)?;
        centred.iter_mut().for_each(|Centred { feature, .. }| *feature = place_of(*feature));
        let profile = Profile { rows: whole.rows, centred, scales: scales.into() };
        Ok((Self { places, others, profile, copies }, used))
    }

    /// Lazy regularisation: applies the penalty that each member is expected to have missed since
    /// it was last in a batch. The rows missed are estimated from its frequency, up to `lazy_rows`.
    pub fn catch_up(
        &self,
        table: &mut WeightTable,
        space: &Space,
        penalty: &Penalty,
        rate: f64,
        rows: f64,
        lazy_rows: f64,
    ) {
        for (place, &[_, bin]) in self.places.iter().enumerate() {
            let share = decode(self.profile.scales[place]).count / self.profile.rows;
            let absent = libm::pow(1.0 - share.min(1.0), rows);
            let gap = rows * absent / (1.0 - absent);
            if bin != MEMBER || !gap.is_normal() || self.profile.mean(place) != 0.0 {
                continue;
            }
            let missed = gap * (1.0 - libm::exp(-lazy_rows.max(0.0) / gap));
            let steps = missed * rate * f64::from(space.steps[place]);
            let factor = libm::exp(-steps * penalty.curvature(place)) as f32;
            for weight in table.weights_mut(place) {
                let size = weight.abs() * factor - (steps * penalty.l1) as f32;
                *weight = size.max(0.0).copysign(*weight);
            }
        }
    }

    /// Moves the members' weights and scales into a patch. `own` and `profile` are left describing
    /// the whole model, with no weights and the old scales.
    pub fn patch(self, whole: &Model, own: &mut Model, profile: &mut Profile) -> Result<Patch> {
        let Self { places, mut others, .. } = self;
        let mut scales = Vec::new();
        let mut weights = Vec::new();
        for (place, &[feature, _]) in places.iter().enumerate().filter(|(_, it)| it[1] == MEMBER) {
            others.add(feature, profile.scales[place], 1)?;
            memory::push(&mut scales, (feature, profile.scales[place]))?;
            for output in 0..own.outputs() {
                memory::push(&mut weights, own.weights_of(output)[place])?;
            }
        }
        for Centred { feature, .. } in &mut profile.centred {
            *feature = places[*feature as usize][0];
        }
        if let Some(past) = &whole.training {
            profile.scales = past.profile.scales.clone();
        }
        own.features = whole.features;
        own.weights = Arc::default();
        Ok(Patch { scales, weights, histogram: others.into() })
    }
}
