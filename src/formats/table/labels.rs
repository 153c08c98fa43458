//! Parses the label column.

use super::TableOptions;
use super::json::{self, Types};
use crate::data::{Kind, Label, LabelTexts, Labels, Naming, Table, Terms, composed, folded};
use crate::error::{Result, quoted};
use crate::{ensure, error, memory};

/// With `as_spelled`, every distinct non-empty text is a class. `types` has an item per column.
pub fn labels_of(
    table: &Table,
    as_spelled: bool,
    types: &[Types],
    options: &TableOptions,
) -> Result<Labels> {
    let Some(at) = table.columns.iter().position(|column| column.kind == Kind::Label) else {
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
    let types = types[at];
    let separator = options.label_separator.as_deref().or(types.words.then_some(" "));
    if types.lists || separator.is_some() {
        return sets_of(table, at, as_spelled, types, separator);
    }
    let is_absent = |code: usize| code == 0 || (!as_spelled && column.values.is_missing(code));
    if let Some(row) = column.first_row(is_absent) {
        let title = table.title(at);
        let cell = column.cell(row);
        let mend = if cell.is_empty() {
            ""
        } else {
            ", or list the column in categorical if that is a class"
        };
        let cell = quoted(&*cell);
        let error =
            error!(InvalidData, "the label in {title} is missing ({cell}): remove the row{mend}");
        return Err(table.locate(row, error));
    }
    // In a typed source "1" is a class, but "$1" can only have been written as a string.
    let is_amount = |row| crate::data::cells::unit_of(&column.cell(row)).is_some();
    if !as_spelled && (types.numbers || !types.strings || (0..table.rows()).take(1).any(is_amount))
    {
        let mut numbers = memory::with_capacity(table.rows())?;
        numbers.extend((0..table.rows()).map_while(|row| column.number(column.codes.get(row))));
        if numbers.len() == table.rows() {
            return Labels::numbers(numbers);
        }
    }
    classes_of(table, at, as_spelled, types.booleans && !types.strings && !types.numbers)
}

fn classes_of(table: &Table, at: usize, as_spelled: bool, are_booleans: bool) -> Result<Labels> {
    let column = &table.columns[at];
    let mut spellings = Terms::default();
    let mut classes = Terms::default();
    let mut names = Vec::new();
    let mut ids = memory::with_capacity(table.rows())?;
    let mut id_of_value = memory::filled(None, column.values.count())?;
    for row in 0..table.rows() {
        let known = &mut id_of_value[column.codes.get(row)];
        if let Some(id) = *known {
            ids.push(id);
            continue;
        }
        let cell = column.cell(row);
        let cell = composed(&cell);
        let id = spellings.add(&cell)?;
        ids.push(*known.insert(id as u32));
        if id < names.len() {
            continue;
        }
        // A one-letter label's case is probably significant.
        let key = if as_spelled || cell.chars().nth(1).is_none() {
            cell.to_string()
        } else {
            folded(&cell)
        };
        let twin = classes.add(if as_spelled { &key } else { key.trim_end_matches('.') })?;
        if twin != id {
            let error = error!(
                InvalidData,
                "the labels {} and {} look like one class: spell them alike, or list the column in \
                 categorical to keep them apart",
                quoted(spellings.get(twin)),
                quoted(&*cell)
            );
            return Err(table.locate(row, error));
        }
        let name = if are_booleans {
            Label::Boolean(cell == "true")
        } else {
            Label::Text(cell.into_owned())
        };
        memory::push(&mut names, name)?;
    }
    Ok(Labels::Named { names, ids })
}

/// Several labels a row, from JSON arrays or from texts with a separator. A missing cell has none.
fn sets_of(
    table: &Table,
    at: usize,
    as_spelled: bool,
    types: Types,
    separator: Option<&str>,
) -> Result<Labels> {
    let column = &table.columns[at];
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
            _ if !as_spelled && column.values.is_missing(code) => Ok(()),
            Some(separator) => cell.split(separator).try_for_each(add),
            None => add(&cell),
        };
        added.map_err(|error| table.locate(row, error))?;
        ends.push(count);
    }
    Labels::sets(if has_strings { all.into_texts()? } else { all.finish()? }, &ends)
}
