//! The solver's state in a checkpoint.
//!
//! The state only saves time: a release that cannot read it starts afresh from the model's weights.
//! So any change to the solver's fields needs only a new `VERSION`.

use super::{Lbfgs, Problem};
use crate::error::Result;
use crate::memory;

const VERSION: u32 = 1;

impl Lbfgs {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let size =
            postcard::experimental::serialized_size(&(VERSION, self)).expect("it is plain data");
        let mut bytes = memory::zeroed(size + 4)?;
        postcard::to_slice(&(VERSION, self), &mut bytes).expect("its size was measured");
        let checksum = crc32fast::hash(&bytes[..size]);
        bytes[size..].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }

    pub fn from_bytes(bytes: &[u8], problem: &Problem) -> Option<Self> {
        let (bytes, &checksum) = bytes.split_last_chunk()?;
        let (version, rest) = postcard::take_from_bytes::<u32>(bytes).ok()?;
        if version != VERSION || crc32fast::hash(bytes) != u32::from_le_bytes(checksum) {
            return None;
        }
        let solver = postcard::from_bytes::<Self>(rest).ok()?;
        let dimensions = problem.dimensions;
        let iterate = solver.iterate.as_ref();
        let curvature = solver.curvature.as_ref();
        let vectors =
            iterate.into_iter().flat_map(|at| [&at.weights, &at.gradient, &solver.direction]);
        let fits = vectors
            .chain([&solver.trial])
            .chain(&solver.orthant)
            .all(|vector| vector.len() == dimensions.length())
            && solver.history.fits(dimensions)
            && curvature.is_none_or(|curvature| curvature.fits(dimensions));
        fits.then_some(solver)
    }
}
