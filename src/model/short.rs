//! Short weights: floats with three bits of mantissa, which a saved model stores in one byte.
//!
//! Rounding to them moves a weight by 3% on average, and a sum of many weights by far less.

const DROPPED_BITS: u32 = 20;

/// The nearest short weight.
pub fn shortened(weight: f32) -> f32 {
    let near = f32::from_bits(
        (weight.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS,
    );
    if near.is_finite() { near } else { weight }
}

/// The rank of a short weight's magnitude among all short weights; `None` for any other, and for 0.
pub fn short_rank(weight: f32) -> Option<u16> {
    let bits = weight.abs().to_bits();
    (bits != 0 && bits.trailing_zeros() >= DROPPED_BITS).then_some((bits >> DROPPED_BITS) as u16)
}

pub fn short_of_rank(rank: u16) -> f32 {
    f32::from_bits(u32::from(rank) << DROPPED_BITS)
}
