//! Renumbers the features in use when most are unused, as with feature hashing. Sweeps and merges
//! then scale with the features in use, not with the size of the hash space.

use crate::error::Result;
use crate::memory;
use crate::tensor::{Matrix, Structure};
use crate::work::Work;

const STRETCH: usize = 1 << 18;

/// For 32 features: a bitmap of the used ones, and the count of used features in earlier groups.
type Group = [u32; 2];

fn mark(groups: &mut [Group], features: &[u32]) {
    for &j in features {
        groups[j as usize / 32][0] |= 1 << (j % 32);
    }
}

fn place(groups: &[Group], features: &[u32], places: &mut [u32]) {
    for (place, &j) in places.iter_mut().zip(features) {
        let [bits, before] = groups[j as usize / 32];
        *place = before + (bits & ((1 << (j % 32)) - 1)).count_ones();
    }
}

/// Whether features are so many, relative to stored entries, that most may be unused.
pub fn is_worth_trying(x: &Matrix, features: usize) -> bool {
    !x.is_dense() && features > (x.values().len() / 8).max(1 << 16)
}

/// Returns `x` with compact indices, and the original feature of each index; `None` if over half of
/// the features are in use. The features in `kept` count as used.
pub async fn compacted(
    x: &Matrix,
    features: usize,
    kept: &[u32],
    work: &Work,
) -> Result<Option<(Matrix, Vec<u32>)>> {
    let (values, Some(Structure { offsets, indices })) = x.clone().into_parts() else {
        return Ok(None);
    };
    let mut groups = memory::zeroed::<Group>(features.div_ceil(32))?;
    mark(&mut groups, kept);
    for stretch in indices.chunks(STRETCH) {
        mark(&mut groups, stretch);
        work.pause().await?;
    }
    let mut count = 0;
    for [bits, before] in &mut groups {
        *before = count;
        count += bits.count_ones();
    }
    if count as usize > features / 2 {
        return Ok(None);
    }
    // Check now: after renumbering, an error would name the wrong feature.
    x.check_finite(0..x.rows())?;
    let mut used = memory::with_capacity(count as usize)?;
    for (first, &[mut bits, _]) in (0..).step_by(32).zip(&groups) {
        while bits != 0 {
            used.push(first + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    let mut places = memory::zeroed(indices.len())?;
    work.fill_rows(&mut places, 1, STRETCH, |span, places| place(&groups, &indices[span], places))
        .await?;
    let structure = Structure { offsets, indices: places.into() };
    // SAFETY: the offsets come from a valid matrix, and the new indices keep their order and are
    // below `count`.
    Ok(Some((unsafe { Matrix::from_checked(count as usize, structure, values) }, used)))
}
