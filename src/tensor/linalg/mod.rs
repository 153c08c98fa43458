//! Products of matrices, and the truncated singular value decomposition.

mod marks;
mod product;
mod sparse_product;
mod svd;
mod tall;
mod vectors;

pub use product::Product;
pub use sparse_product::SparseProduct;
pub use svd::Svd;

/// About a millisecond of work.
const MULTIPLICATIONS_PER_TASK: usize = 1 << 20;
