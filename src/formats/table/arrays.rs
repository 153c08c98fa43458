//! Finds the arrays among a table's columns, whose items are `name.0`, `name.1` and so on.

use crate::data::{Column, ColumnIndex, Kind, Table};
use crate::error::Result;

/// Whether the order of the items means nothing: words, or whole numbers of which rows have more or
/// fewer, as tags and ids are.
fn is_set(items: &[&Column]) -> bool {
    let is_whole = |item: &&Column| {
        (0..item.values.count()).filter_map(|code| item.number(code)).all(|x| x.fract() == 0.0)
    };
    let has = |kind: Kind| items.iter().any(|item| item.kind == kind);
    let lengths_differ = items.iter().any(|item| item.codes.filled != items[0].codes.filled);
    match items[0].kind {
        Kind::Text | Kind::Date | Kind::Label | Kind::Weight | Kind::Ignored => false,
        Kind::Numeric => lengths_differ && items.iter().all(is_whole),
        _ => has(Kind::Categorical),
    }
}

/// Marks the arrays that are read as sets, once each item has a kind of its own.
pub fn mark(table: &mut Table, declared: &[Option<Kind>]) -> Result<()> {
    let names: Vec<String> = table
        .columns
        .iter()
        .filter_map(|column| Some(column.name.strip_suffix(".0")?.into()))
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    let index = ColumnIndex::new(table)?;
    for items in names.iter().map(|name| index.items(name)).filter(|items| !items.is_empty()) {
        let is_free =
            items.iter().all(|&at| matches!(declared[at], None | Some(Kind::Categorical)));
        if is_free && is_set(&items.iter().map(|&at| &table.columns[at]).collect::<Vec<_>>()) {
            items.iter().for_each(|&at| table.columns[at].kind = Kind::Item);
            table.columns[items[0]].kind = Kind::List;
        }
    }
    Ok(())
}
