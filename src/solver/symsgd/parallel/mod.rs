//! SymSGD (Maleki, Musuvathi and Mytkowicz, arXiv 1705.08030).
//!
//! In a round, each of T blocks of rows is learned from the same weights w₀ and gives a change δᵢ.
//! From w₀ + Δ it would have given, to first order, δᵢ + (Mᵢ − I)Δ, where the combiner
//! Mᵢ = ∏(I − c·x̃x̃ᵀ) runs over its rows and c is each row's traced curvature. Chaining
//! Δ ← δᵢ + MᵢΔ in block order gives what sequential SGD would have.

mod basis;
mod block;
mod combiner;
mod merge;
mod round;
mod sample;

pub use basis::{CombinerBasis, Coordinates};
pub use round::{Round, Rounds};
