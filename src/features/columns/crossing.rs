//! Fitting the crosses that a table asks for.

use super::ColumnRecipe;
use super::cross::{Basis, Cross, Factor};
use super::encoder::Encoder;
use crate::data::Pair;
use crate::ensure;
use crate::error::Result;

/// The commonest categories of a column that take part in a cross.
const MAX_LEVELS: usize = 256;

impl ColumnRecipe {
    fn factors(&self, encoder: &Encoder, column: usize) -> Result<Vec<Factor>> {
        let Some(input) = encoder.columns.iter().position(|&at| at == Some(column)) else {
            return Ok(Vec::new());
        };
        let (encoding, counts) =
            (&self.inputs[input].encoding, encoder.table.columns[column].counts()?);
        let bases = Basis::all_for(encoding, &encoder.parsed[input], &counts, MAX_LEVELS)?;
        Ok(bases.into_iter().map(|basis| Factor { input, basis }).collect())
    }

    pub(super) fn cross(&mut self, encoder: &Encoder, pair: &Pair) -> Result<()> {
        let mut sides = Vec::new();
        for (column, choice) in pair.columns.into_iter().zip(pair.choices) {
            let mut all = self.factors(encoder, column)?;
            ensure!(
                choice < all.len(),
                InvalidOption,
                "{} cannot be crossed: that takes numbers, categories or dates that vary",
                encoder.table.title(column)
            );
            sides.push(all.swap_remove(choice));
        }
        self.crosses.extend(sides.try_into().ok().map(Cross));
        Ok(())
    }
}
