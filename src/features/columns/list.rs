//! An array of tags as features: 1 for each tag that a row has, in whatever order.

use super::category::{Category, NO_FEATURE, SavedCategory};
use super::encoding::{Encode, Parsed, Source};
use crate::error::Result;
use crate::memory;

#[derive(Clone, Debug, PartialEq)]
pub struct List {
    pub tags: Category,
}

impl Encode for List {
    type Saved = SavedCategory;

    fn fit(source: Source) -> Result<Self> {
        Ok(Self { tags: Category::fit_on(&source.items()?, false, None)? })
    }

    fn parse(&self, source: Option<Source>) -> Result<Parsed> {
        let mut pairs = Vec::new();
        for item in source.map_or(Ok(Vec::new()), Source::items)? {
            let Parsed::Features(features) = self.tags.parse(Some(item))? else { continue };
            let codes = &item.column().codes;
            memory::reserve(&mut pairs, codes.filled)?;
            codes.each(0..codes.rows, true, |row, code| pairs.push([row as u32, features[code]]));
        }
        pairs.retain(|&[_, feature]| feature != NO_FEATURE);
        pairs.sort_unstable();
        pairs.dedup();
        Ok(Parsed::Rows(pairs))
    }

    fn encode(&self, parsed: &Parsed, cells: &[[u32; 2]], mut emit: impl FnMut(usize, usize, f32)) {
        let (Parsed::Rows(pairs), Some(&[first, _]), Some(&[last, _])) =
            (parsed, cells.first(), cells.last())
        else {
            return;
        };
        let from = &pairs[pairs.partition_point(|&[row, _]| row < first)..];
        for &[row, feature] in from.iter().take_while(|&&[row, _]| row <= last) {
            emit(row as usize, feature as usize, 1.0);
        }
    }

    fn features(&self) -> usize {
        self.tags.features()
    }

    fn name(&self, column: &str, feature: usize) -> String {
        self.tags.name(column, feature)
    }

    fn is_valid(&self) -> bool {
        self.tags.is_valid()
    }

    fn save(&self) -> Result<SavedCategory> {
        self.tags.save()
    }

    fn restore(saved: SavedCategory) -> Result<Self> {
        Ok(Self { tags: Category::restore(saved)? })
    }
}
