//! Tensors over memory that JavaScript can see.

mod any;
mod builder;
mod compressed;
mod dense;
mod direct;
mod dtype;
mod elementwise;
mod keyed;
mod linalg;
mod matrix;
mod outlined;
mod real;
mod rearrange;
mod reduce;
mod selection;
mod shape;
mod storage;
mod stored;
mod text;
mod top;
mod values;
mod views;

pub use any::{Form, Layout, Tensor};
pub use builder::Builder;
pub use compressed::{Compressed, Part};
pub use dense::Dense;
pub use dtype::Dtype;
pub use keyed::Keyed;
pub use linalg::{Product, SparseProduct, Svd};
pub use matrix::{Matrix, MatrixBuilder, Row, Structure};
pub use reduce::Reduction;
pub use selection::{from_sortable, matrix_kilobytes, safe_divide, sortable};
pub use shape::{MAX_AXES, Shape, whole};
pub use storage::Lease;
pub use text::{MAX_STRING_BYTES, TextBuffer};
pub use values::Values;

/// How many entries paced work handles between pauses: a few milliseconds' worth.
pub const STEPS_PER_PAUSE: usize = 1 << 15;
