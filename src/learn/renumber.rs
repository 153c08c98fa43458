//! Numbering features in the order of their first use, where they are many for the entries.
//!
//! Frequent features then lie together at the start, a row's rarest lie side by side, and unused
//! ones, as of a large hash, are gone: sweeps and merges cost by the entries and not by the hash.

use crate::error::Result;
use crate::tensor::{Matrix, Structure};
use crate::work::Work;
use crate::{memory, simd};

const UNUSED: u32 = u32::MAX;

pub fn is_worthwhile(x: &Matrix, features: usize) -> bool {
    !x.is_dense() && features > (x.values().len() / 8).max(1 << 16)
}

struct Numbering {
    places: Vec<u32>,
    /// The feature at each place below `count`, and room for one more.
    used: Vec<u32>,
    count: usize,
}

impl Numbering {
    /// Replaces each feature by its place. A branch on whether it is new would be mispredicted
    /// after each cache miss, and so keep the misses from overlapping.
    #[inline(never)]
    #[cfg_attr(target_arch = "wasm32", optimize(speed))]
    fn place(&mut self, features: &mut [u32]) {
        let (places, used, mut count) = (&mut self.places[..], &mut self.used[..], self.count);
        for feature in features {
            let place = &mut places[*feature as usize];
            let next = count as u32;
            used[count] = *feature;
            count += usize::from(*place == UNUSED);
            *place = std::hint::select_unpredictable(*place == UNUSED, next, *place);
            *feature = *place;
        }
        self.count = count;
    }
}

/// Sparse rows with new indices and the same values, and the feature that each index stands for.
/// The features in `kept` get one even if no row has them.
pub async fn by_first_use(
    x: Matrix,
    features: usize,
    mut kept: Vec<u32>,
    work: &Work,
) -> Result<(Matrix, Vec<u32>)> {
    // Later errors could not name the feature.
    if !simd::all_finite(x.values()) {
        x.check_finite(0..x.rows())?;
    }
    let (values, Some(Structure { offsets, indices })) = x.into_parts() else {
        unreachable!("dense rows are not worth renumbering")
    };
    let mut numbering = Numbering {
        places: memory::filled(UNUSED, features)?,
        used: memory::filled(0, features.min(values.len() + kept.len()) + 1)?,
        count: 0,
    };
    let mut renumbered = memory::with_capacity(indices.len())?;
    for stretch in indices.chunks(1 << 16) {
        let start = renumbered.len();
        renumbered.extend_from_slice(stretch);
        numbering.place(&mut renumbered[start..]);
        work.pause().await?;
    }
    numbering.place(&mut kept);
    let Numbering { mut used, count, .. } = numbering;
    used.truncate(count);
    used.shrink_to_fit();
    // SAFETY: the offsets are a matrix's, and each feature has a place of its own below `count`.
    let x = unsafe {
        Matrix::from_checked(count, Structure { offsets, indices: renumbered.into() }, values)
    };
    Ok((x, used))
}
