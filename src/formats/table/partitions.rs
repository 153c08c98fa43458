//! Columns that are the same in all of a file's rows, from folders such as `city=Oslo`.

use crate::data::{Column, ColumnBuilder, Origin, composed, loose_name};
use crate::error::Result;
use crate::memory;

#[derive(Default)]
pub struct Partitions {
    /// For each column, its name and its value in each part so far.
    columns: Vec<(String, Vec<String>)>,
    /// Where they stand among the files' own columns, which may become more in a stream.
    place: Option<usize>,
}

impl Partitions {
    pub fn set(&mut self, part: usize, cells: Vec<(String, String)>) -> Result<()> {
        self.columns.iter_mut().for_each(|(_, values)| values.truncate(part));
        for (name, value) in cells {
            let name = composed(name.trim());
            let at =
                self.columns.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                    self.columns.push((name.into(), Vec::new()));
                    self.columns.len() - 1
                });
            memory::widen(&mut self.columns[at].1, String::new(), 0, part + 1)?;
            self.columns[at].1[part] = value.trim().into();
        }
        Ok(())
    }

    /// Adds them to a table's columns. Polars writes them in the files as well.
    pub fn insert(&mut self, columns: &mut Vec<Column>, origins: &[Origin]) -> Result<()> {
        let mut place = *self.place.get_or_insert(columns.len());
        for (name, values) in &self.columns {
            if columns.iter().any(|column| loose_name(&column.name) == loose_name(name)) {
                continue;
            }
            let mut cells = ColumnBuilder::new(1)?;
            for (row, origin) in origins.iter().enumerate() {
                cells.set_text(row, values.get(origin.part()).map_or("", String::as_str))?;
            }
            columns.insert(place, cells.finish(name.clone(), origins.len())?);
            place += 1;
        }
        Ok(())
    }
}
