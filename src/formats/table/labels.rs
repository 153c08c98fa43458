//! Parses the label column.

use super::{TableOptions, json};
use crate::data::{LabelTexts, Labels, Naming, Table, composed};
use crate::error::Result;
use crate::{ensure, memory};

pub fn labels_of(table: &mut Table, options: &TableOptions) -> Result<Labels> {
    let Some(at) = table.label_column() else {
        if table.rows() == 0 {
            return Ok(Labels::Numbers(Vec::new()));
        }
        ensure!(table.naming != Naming::None, InvalidData, "this data set has no labels");
        let mut error = table.lacks("label", "the labels");
        error.message =
            format!("pass label to say which column holds the labels: {}", error.message);
        return Err(error);
    };
    let column = &table.columns[at];
    let separator = options.label_separator.as_deref().or(column.types.words.then_some(" "));
    if column.types.lists || separator.is_some() {
        return sets_of(table, at, separator);
    }
    table.read_labels(at)
}

/// Several labels a row, from JSON arrays or from texts with a separator. A missing cell has none.
fn sets_of(table: &Table, at: usize, separator: Option<&str>) -> Result<Labels> {
    let column = &table.columns[at];
    let types = column.types;
    let as_spelled = table.labels_as_spelled;
    let mut has_strings = as_spelled || (types.strings && separator.is_none());
    let mut all = LabelTexts::default();
    let mut ends = memory::with_capacity(table.rows())?;
    let mut count = 0;
    for row in 0..table.rows() {
        let cell = column.cell(row);
        let code = column.codes.get(row);
        let mut add = |label: &str| match label.trim() {
            "" => Ok(()),
            label => all.push(&composed(label)).map(|()| count += 1),
        };
        let added = match separator {
            _ if types.lists && cell.starts_with('[') => {
                json::each_label(&cell, &mut |label, is_string| {
                    has_strings |= is_string;
                    add(label)
                })
            }
            _ if !as_spelled && column.is_missing(code) => Ok(()),
            Some(separator) => cell.split(separator).try_for_each(add),
            None => add(&cell),
        };
        added.map_err(|error| table.locate(row, error))?;
        ends.push(count);
    }
    Labels::sets(if has_strings { all.into_texts()? } else { all.finish()? }, &ends)
}
