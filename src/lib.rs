//! Sparse tensors and the SymSGD learner. `docs/architecture.md` describes the layers.

mod constants;
pub mod data;
pub mod error;
pub mod features;
pub mod formats;
mod json;
pub mod memory;
pub mod model;
pub mod objective;
pub mod random;
pub mod registry;
mod simd;
pub mod solver;
pub mod tensor;
pub mod train;
pub mod warning;
pub mod work;

#[cfg(target_arch = "wasm32")]
mod wasm;
