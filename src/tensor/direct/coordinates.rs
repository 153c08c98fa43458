//! A compressed matrix from entries in any order.

use std::borrow::Cow;

use crate::error::Result;
use crate::tensor::outlined::outlined;
use crate::tensor::real::Real;
use crate::tensor::values::on_storage;
use crate::tensor::{Compressed, STEPS_PER_PAUSE, Shape, Values};
use crate::work::Work;
use crate::{memory, simd};

fn widened(value: impl Into<f64>) -> f64 {
    value.into()
}

/// One axis's coordinates as integers; `None` if any is not a whole number below `length`.
fn positions(coordinates: &Values, axis: usize, length: usize) -> Result<Option<Cow<'_, [u32]>>> {
    let count = coordinates.count() / 2;
    if let Values::Int32(all) = coordinates {
        // As an unsigned number, a negative one is 2³¹ or more.
        let own: &[u32] = bytemuck::cast_slice(&all[axis * count..][..count]);
        let largest = own.iter().fold(0, |largest, &position| position.max(largest));
        return Ok(((largest as usize) < length.min(1 << 31)).then_some(own.into()));
    }
    let mut positions = memory::zeroed::<u32>(count)?;
    let mut are_sound = true;
    on_storage!(coordinates, |all| {
        for (position, &given) in positions.iter_mut().zip(&all[axis * count..]) {
            // Adding 2⁵² leaves a whole number in the low bits, without the branches of `as`.
            *position = (widened(given) + (1u64 << 52) as f64).to_bits() as u32;
            are_sound &= (f64::from(*position) == widened(given)) & (*position < length as u32);
        }
    });
    Ok(are_sound.then_some(positions.into()))
}

impl Compressed {
    /// A counting sort by slice, then a sort of each slice that needs it. Returns `None` for bad
    /// coordinates, and leaves the error message to the general builder.
    pub(in crate::tensor) async fn from_pairs<T: Real>(
        shape: &Shape,
        reversed: bool,
        coordinates: &Values,
        given: &[T],
        work: &Work,
    ) -> Result<Option<Self>> {
        let along = usize::from(reversed);
        let across = usize::from(!reversed);
        let (Some(slices), Some(places)) = (
            positions(coordinates, along, shape[along])?,
            positions(coordinates, across, shape[across])?,
        ) else {
            return Ok(None);
        };
        let mut counts = memory::zeroed::<u32>(shape[along].saturating_add(1))?;
        let ends = &mut counts[1..];
        outlined!(count, &*slices, &mut *ends);
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut indices = memory::zeroed(given.len())?;
        let mut values = memory::zeroed(given.len())?;
        for start in (0..given.len()).step_by(STEPS_PER_PAUSE) {
            let run = start..given.len().min(start + STEPS_PER_PAUSE);
            let entries = (&slices[run.clone()], &places[run.clone()], &given[run]);
            outlined!(scatter, entries, &mut *ends, &mut indices[..], &mut values[..]);
            work.pause().await?;
        }
        drop((slices, places));

        let mut start = 0;
        for &end in &*ends {
            let span = std::mem::replace(&mut start, end as usize)..end as usize;
            if span.start / STEPS_PER_PAUSE != span.end / STEPS_PER_PAUSE {
                work.pause().await?;
            }
            if !simd::rise_strictly(&indices[span.clone()]) {
                sort_slice(&mut indices[span.clone()], &mut values[span])?;
            }
        }
        Self::from_vecs(shape.clone(), reversed, counts, indices, T::into_values(values), true)
            .map(Some)
    }
}

/// Whether four entries are of one slice, as in data that is grouped. They then share one
/// update of its cursor, where each update would wait for the one before.
#[inline(always)]
fn are_together([a, b, c, d]: [u32; 4]) -> bool {
    (a ^ b) | (a ^ c) | (a ^ d) == 0
}

/// Counts the entries of each slice.
#[inline(never)]
fn count(slices: &[u32], counts: &mut [u32]) {
    let (fours, rest) = slices.as_chunks::<4>();
    for &four in fours {
        match are_together(four) {
            true => counts[four[0] as usize] += 4,
            false => four.iter().for_each(|&slice| counts[slice as usize] += 1),
        }
    }
    rest.iter().for_each(|&slice| counts[slice as usize] += 1);
}

/// Writes each entry at its slice's cursor in `next`, and advances that.
#[inline(never)]
fn scatter<T: Real>(
    (slices, places, given): (&[u32], &[u32], &[T]),
    next: &mut [u32],
    indices: &mut [u32],
    values: &mut [T],
) {
    for ((slices, places), given) in slices.chunks(4).zip(places.chunks(4)).zip(given.chunks(4)) {
        if slices.first_chunk().is_some_and(|&four| are_together(four)) {
            let cursor = &mut next[slices[0] as usize];
            indices[*cursor as usize..][..4].copy_from_slice(&places[..4]);
            values[*cursor as usize..][..4].copy_from_slice(&given[..4]);
            *cursor += 4;
            continue;
        }
        for ((&slice, &index), &value) in slices.iter().zip(places).zip(given) {
            let cursor = &mut next[slice as usize];
            indices[*cursor as usize] = index;
            values[*cursor as usize] = value;
            *cursor += 1;
        }
    }
}

/// Sorts a slice and sums its duplicates in the order given. The freed positions are left as zeros.
fn sort_slice<T: Real>(indices: &mut [u32], values: &mut [T]) -> Result<()> {
    let keyed = indices.iter().enumerate().map(|(at, &index)| u64::from(index) << 32 | at as u64);
    let mut keys = memory::collected(keyed)?;
    let given = memory::copied(values)?;
    keys.sort_unstable();
    values.fill(T::zeroed());
    for (at, same) in keys.chunk_by(|a, b| a >> 32 == b >> 32).enumerate() {
        let sum = same.iter().map(|&key| given[key as u32 as usize].into()).sum();
        indices[at] = (same[0] >> 32) as u32;
        values[at] = T::rounded(sum);
    }
    Ok(())
}
