//! Where rows hold what the training rows did not.

use super::encoding::Source;
use super::{ColumnRecipe, Encoding};
use crate::data::Table;
use crate::error::{Result, quoted};
use crate::warning::Warning;
use crate::{ensure, error};

/// The share of rows with an unseen category that is worth a warning, beyond twice the share that
/// rare ones had in training.
const MANY_UNSEEN: f32 = 0.2;

impl ColumnRecipe {
    pub fn warnings(&self, table: &Table) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        for (input, column) in self.inputs.iter().zip(self.columns_in(table)?) {
            let (Encoding::Category(category), Some(at)) = (&input.encoding, column) else {
                continue;
            };
            let most = (MANY_UNSEEN + 2.0 * category.rare.unwrap_or(0.0)) * table.rows() as f32;
            // A stream's recipe lists only the categories of its first chunk.
            if category.vocabulary.hash_bits == 0
                && let Some((rows, code)) = category.unseen(Source { table, at })?
                && rows as f32 > most
            {
                let example = quoted(&*table.columns[at].values.text(code));
                let rest = format!(
                    "has a category that training did not in {rows} of {} rows, such as {example}: \
                     check that it is spelled as it was",
                    table.rows()
                );
                warnings.push(table.warning(at, "UNSEEN_CATEGORIES", &rest));
            }
        }
        Ok(warnings)
    }

    /// Refuses a key that the rows lack, and a category that has no feature of its own.
    pub fn check_strict(&self, table: &Table) -> Result<()> {
        for (input, column) in self.inputs.iter().zip(self.columns_in(table)?) {
            ensure!(
                column.is_some() || table.rows() == 0,
                InvalidData,
                "the record has no key {}: give it, as null if its value is missing",
                quoted(&input.place.name)
            );
            if let (Encoding::Category(category), Some(at)) = (&input.encoding, column)
                && let Some((_, code)) = category.unseen(Source { table, at })?
            {
                let (title, cell) =
                    (table.title(at), quoted(&*table.columns[at].values.text(code)));
                let error = error!(
                    InvalidData,
                    "{title} has {cell}, a category that the model does not know"
                );
                return Err(table.locate_value(at, code, error));
            }
        }
        Ok(())
    }
}
