//! The binary sections, for arrays too large for JSON.

use serde::{Deserialize, Serialize};

use super::sections::damaged;
use crate::error::Result;
use crate::memory;
use crate::model::profile::{Centred, Profile};
use crate::model::short::short_of_rank;
use crate::model::short::short_rank;
use crate::model::{Model, Moments, Summary};

/// Appends a few numbers as postcard encodes them.
fn put(bytes: &mut Vec<u8>, value: impl Serialize) -> Result<()> {
    memory::extend(bytes, postcard::to_slice(&value, &mut [0; 32]).map_err(|_| damaged())?)
}

pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| damaged())?;
    *bytes = rest;
    Ok(value)
}

pub fn write_floats(bytes: &mut Vec<u8>, floats: &[f32]) -> Result<()> {
    memory::reserve(bytes, floats.len().saturating_mul(4))?;
    // Adding zero turns −0 into 0.
    bytes.extend(floats.iter().flat_map(|x| (x + 0.0).to_le_bytes()));
    Ok(())
}

pub fn read_floats(bytes: &[u8]) -> Result<Vec<f32>> {
    let (floats, []) = bytes.as_chunks() else { return Err(damaged()) };
    memory::collected(floats.iter().map(|&x| f32::from_le_bytes(x)))
}

/// The ranks of short weights that one byte holds: 16 powers of two, from `least` on.
#[derive(Clone, Copy)]
pub struct ShortRange {
    least: u16,
}

impl ShortRange {
    const RANKS: u16 = 128;

    /// The range that ends at the largest short weight.
    pub fn of(weights: &[f32]) -> Self {
        let most = weights.iter().filter_map(|&weight| short_rank(weight)).max().unwrap_or(0);
        Self { least: (most + 1).saturating_sub(Self::RANKS) }
    }

    /// A weight's byte: its sign, and its rank within the range.
    pub fn code(self, weight: f32) -> Option<u8> {
        let rank = short_rank(weight)?.checked_sub(self.least)?;
        Some(rank as u8 | u8::from(weight < 0.0) << 7)
    }
}

/// Lists the weights that `saved` gives a form, each after the gap from the last.
pub fn write_listed<T: Serialize>(
    bytes: &mut Vec<u8>,
    weights: &[f32],
    saved: impl Fn(f32) -> Option<T>,
) -> Result<()> {
    let mut next = 0;
    for (place, &weight) in weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0) {
        if let Some(weight) = saved(weight) {
            put(bytes, (place - std::mem::replace(&mut next, place + 1), weight))?;
        }
    }
    Ok(())
}

pub fn write_short(bytes: &mut Vec<u8>, weights: &[f32], range: ShortRange) -> Result<()> {
    put(bytes, range.least)?;
    write_listed(bytes, weights, |weight| range.code(weight))
}

/// Adds the short weights to the others.
pub fn read_short(mut listed: &[u8], weights: &mut [f32]) -> Result<()> {
    let least: u16 = take(&mut listed)?;
    let mut next = 0usize;
    while !listed.is_empty() {
        let (gap, code): (usize, u8) = take(&mut listed)?;
        let rank = least.saturating_add((code & 127).into());
        let size = short_of_rank(rank.min(short_rank(f32::INFINITY).unwrap_or(0)));
        next = next.saturating_add(gap);
        *weights.get_mut(next).ok_or_else(damaged)? += if code < 128 { size } else { -size };
        next += 1;
    }
    Ok(())
}

/// Expands a list of (gap, weight) pairs into all `count` weights.
pub fn read_weights(mut listed: &[u8], count: usize) -> Result<Vec<f32>> {
    let mut weights = memory::zeroed(count)?;
    let mut next = 0usize;
    while !listed.is_empty() {
        let (gap, weight): (usize, f32) = take(&mut listed)?;
        next = next.saturating_add(gap);
        *weights.get_mut(next).ok_or_else(damaged)? = weight;
        next += 1;
    }
    Ok(weights)
}

pub fn write_profile(bytes: &mut Vec<u8>, profile: &Profile, model: &Model) -> Result<()> {
    put(bytes, (profile.rows, profile.centred.len()))?;
    for centred in &profile.centred {
        put(bytes, (centred.feature, centred.mean, centred.deviation))?;
    }
    (0..model.features)
        .filter(|&j| model.has_weight(j))
        .try_for_each(|j| memory::extend(bytes, &profile.scales[j]))
}

pub fn read_profile(mut bytes: &[u8], model: &Model) -> Result<Profile> {
    let (rows, count): (f64, usize) = take(&mut bytes)?;
    let mut centred = Vec::new();
    let mut scales = memory::zeroed(model.features)?;
    for _ in 0..count {
        let (feature, mean, deviation) = take(&mut bytes)?;
        memory::push(&mut centred, Centred { feature, mean, deviation })?;
    }
    for j in (0..model.features).filter(|&j| model.has_weight(j)) {
        scales[j] = take(&mut bytes)?;
    }
    if bytes.is_empty() {
        Ok(Profile { rows, centred, scales: scales.into() })
    } else {
        Err(damaged())
    }
}

pub fn write_summary(bytes: &mut Vec<u8>, summary: &Summary) -> Result<()> {
    put(bytes, summary.moments.len())?;
    let mut next = 0;
    for own in &summary.moments {
        put(bytes, (own.feature - next, own.mean, own.variance))?;
        next = own.feature + 1;
    }
    write_floats(bytes, &summary.errors)
}

pub fn read_summary(mut bytes: &[u8]) -> Result<Summary> {
    let mut moments = Vec::new();
    let mut next = 0u32;
    for _ in 0..take::<usize>(&mut bytes)? {
        let (gap, mean, variance) = take(&mut bytes)?;
        let feature = next.saturating_add(gap);
        memory::push(&mut moments, Moments { feature, mean, variance })?;
        next = feature.saturating_add(1);
    }
    Ok(Summary { moments, errors: read_floats(bytes)? })
}
