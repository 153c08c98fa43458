//! Matches a table's columns to a recipe's inputs, by name or by position.

use super::{ColumnRecipe, Input};
use crate::data::{ColumnIndex, Kind, Naming, Table, loose_name};
use crate::error::{Result, quoted};
use crate::{ensure, error};

/// The name and length of each numeric array that has one length in all rows. Such an array is a
/// vector, so another length at prediction time is an error.
pub fn arrays_in(table: &Table) -> Result<Vec<(String, u32)>> {
    let mut names =
        table.columns.iter().filter_map(|column| column.name.strip_suffix(".0")).peekable();
    if names.peek().is_none() {
        return Ok(Vec::new());
    }
    let index = ColumnIndex::new(table)?;
    let is_full = |&at: &usize| {
        table.columns[at].kind == Kind::Numeric && table.columns[at].codes.filled == table.rows()
    };
    let arrays = names.map(|name| (name, index.items(name)));
    let vectors = arrays.filter(|(_, items)| items.len() > 1 && items.iter().all(is_full));
    Ok(vectors.map(|(name, items)| (name.to_owned(), items.len() as u32)).collect())
}

impl ColumnRecipe {
    /// Refuses an array of the wrong length. An absent array counts as missing values.
    pub(super) fn check_arrays(&self, table: &Table) -> Result<()> {
        if self.arrays.is_empty() || table.naming != Naming::Keys {
            return Ok(());
        }
        let index = ColumnIndex::new(table)?;
        for (name, length) in &self.arrays {
            let items = index.items(name);
            let length = *length as usize;
            for row in 0..table.rows() {
                let has = |item: usize| {
                    items.get(item).is_some_and(|&at| table.columns[at].codes.get(row) > 0)
                };
                if has(length) || (has(0) && !has(length - 1)) {
                    let name = quoted(name);
                    let found = (0..).take_while(|&item| has(item)).count();
                    let error = error!(
                        ShapeMismatch,
                        "the model was trained on {length} numbers in {name}, and this has {found}"
                    );
                    return Err(table.locate(row, error));
                }
            }
        }
        Ok(())
    }

    /// For a model of one unnamed column: the record's only column, or else the one called `text`.
    fn by_only_key(&self, table: &Table) -> Result<usize> {
        let used = (0..table.columns.len()).filter(|&at| table.columns[at].kind.is_feature());
        let is_text = |&at: &usize| {
            self.inputs[0].encoding.kind() == Kind::Text
                && loose_name(&table.columns[at].name) == "text"
        };
        let others: Vec<_> =
            (0..table.columns.len()).filter(|&at| table.columns[at].kind != Kind::Label).collect();
        match (&used.collect::<Vec<_>>()[..], &others[..]) {
            _ if self.inputs.len() != 1 => None,
            (&[only], _) | (_, &[only]) => Some(only),
            _ => others.iter().copied().find(is_text),
        }
        .ok_or_else(|| {
            error!(
                InvalidData,
                "the model's columns have no names, so give each record as an array of its values"
            )
        })
    }

    /// For each input, its column in `table`; `None` for a key that no record has.
    pub fn columns_in(&self, table: &Table) -> Result<Vec<Option<usize>>> {
        if table.rows() == 0 {
            return Ok(vec![None; self.inputs.len()]);
        }
        if !self.is_named() || table.naming == Naming::None {
            return Ok(self.by_position(table)?.into_iter().map(Some).collect());
        }
        let index = ColumnIndex::new(table)?;
        let mut found = Vec::new();
        for input in &self.inputs {
            // An unnamed column is matched by position.
            let position = input.place.position as usize;
            let unnamed = table.columns.get(position).is_some_and(|c| c.name.is_empty());
            let name = &input.place.name;
            found.push(if name.is_empty() && unnamed {
                Some(position)
            } else if input.encoding.kind().is_array() {
                index.items(name).first().copied().or(index.find(name)?)
            } else {
                index.find(name)?
            });
        }
        // An empty list leaves no key behind.
        let is_list = |input: &Input| input.encoding.kind() == Kind::List;
        let may_lack = table.naming == Naming::Keys
            && (table.columns.is_empty()
                || found.iter().any(Option::is_some)
                || self.inputs.iter().any(is_list));
        match found.iter().position(Option::is_none) {
            Some(at) if !may_lack => Err(table.lacks(&self.inputs[at].place.name, "the model")),
            _ => Ok(found),
        }
    }

    /// Each row's exposure, if the recipe has a column for it.
    pub fn exposures(&self, table: &Table) -> Result<Option<Vec<f64>>> {
        let Some(place) = self.exposure.as_ref().filter(|_| table.rows() > 0) else {
            return Ok(None);
        };
        let at = if place.name.is_empty() || table.naming == Naming::None {
            let label = self.label.as_ref().filter(|label| {
                label.position < place.position && table.columns.len() < self.width as usize
            });
            Some(place.position as usize - usize::from(label.is_some()))
                .filter(|&at| at < table.columns.len())
        } else {
            ColumnIndex::new(table)?.find(&place.name)?
        };
        table
            .exposures(at.ok_or_else(|| {
                table.lacks(&place.title(), "the exposure, which is 1 for a rate")
            })?)
            .map(Some)
    }

    fn by_position(&self, table: &Table) -> Result<Vec<usize>> {
        ensure!(
            table.naming != Naming::LikelyHeader,
            InvalidData,
            "the model's columns have no names, and the first row could be a header or data: \
             pass header: true or false"
        );
        if table.naming == Naming::Keys {
            return Ok(vec![self.by_only_key(table)?]);
        }
        let ours = self.width as usize;
        let filled = table.filled_width();
        let theirs = table.columns.len().min(filled.max(ours));
        let positions = self.inputs.iter().map(|input| input.place.position as usize);
        let label = self.label.as_ref().map(|label| label.position as usize);
        ensure!(
            !(table.is_file
                && table.rows() > 1
                && theirs == ours
                && filled < ours
                && label.is_some_and(|at| at < filled)),
            InvalidData,
            "the last column is empty, so either its values or the labels are absent: remove the \
             delimiter that ends each line, or write ? for a missing value"
        );
        let features: Vec<_> =
            (0..theirs).filter(|&at| table.columns[at].kind.is_feature()).collect();
        let has_as_many = features.len() == self.inputs.len();
        match label {
            _ if theirs == ours => Ok(positions.collect()),
            Some(label) if theirs + 1 == ours => {
                Ok(positions.map(|at| at - usize::from(at > label)).collect())
            }
            _ if theirs == self.inputs.len() => Ok((0..theirs).collect()),
            None if has_as_many => Ok(features),
            _ => Err(error!(
                ShapeMismatch,
                "the model was trained on {ours} columns and these rows have {theirs}, with no \
                 names to match them by"
            )),
        }
    }
}
