//! Fast paths that work directly on the arrays of compressed and contiguous tensors. Each gives the
//! same result as the general walk over coordinates, which handles every other case.

mod convert;
mod coordinates;
mod fold;
mod merge;
mod rearrange;
mod search;
mod update;

pub(super) use fold::Reducer;
