//! Kernels that work on the arrays of compressed and contiguous tensors. Each gives what the general
//! walk over coordinates would, which remains for every other case.

mod convert;
mod coordinates;
mod fold;
mod merge;
mod rearrange;
mod update;

pub(super) use fold::Reducer;
