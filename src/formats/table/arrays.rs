//! Finds the arrays among a table's columns, whose items are `name.0`, `name.1` and so on.

use crate::data::{Column, ColumnIndex, Kind, Naming, Table};
use crate::ensure;
use crate::error::Result;

/// The items of a shorter array, such as a latitude and a longitude, each have their own meaning.
const MIN_VECTOR_LENGTH: usize = 8;
/// Items whose spreads differ by more than this have their own units.
const MAX_SPREAD_RATIO: f64 = 10.0;
const SAMPLE_ROWS: usize = 256;

/// Whether the items are numbers on one scale, of which nearly all rows have as many. The rows
/// with another length are then a fault, which fitting the recipe reports.
fn is_vector(table: &Table, items: &[&Column]) -> bool {
    let rows = items[0].codes.filled;
    let odd_rows = if table.naming == Naming::Keys { rows / 10 } else { 0 };
    let (usual, extra) =
        items.split_at(items.partition_point(|item| item.codes.filled + odd_rows >= rows));
    let spread = |item: &&Column| {
        let sample = (0..table.rows()).step_by(table.rows() / SAMPLE_ROWS + 1);
        let mut values: Vec<f64> =
            sample.filter_map(|row| item.number(item.codes.get(row))).collect();
        values.sort_unstable_by(f64::total_cmp);
        let tail = values.len() / 20;
        values.last().map_or(0.0, |_| values[values.len() - 1 - tail] - values[tail])
    };
    let is_even = || {
        let mut spreads: Vec<f64> = usual.iter().map(spread).collect();
        spreads.sort_unstable_by(f64::total_cmp);
        spreads[spreads.len() - 1] <= MAX_SPREAD_RATIO * spreads[spreads.len() / 2]
    };
    usual.len() >= MIN_VECTOR_LENGTH
        && extra.iter().all(|item| item.codes.filled <= odd_rows)
        && usual.iter().all(|item| item.kind == Kind::Numeric)
        && is_even()
}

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

/// Marks the arrays that are read as vectors or as sets, once each item has a kind of its own.
pub fn mark(table: &mut Table, declared: &[Option<Kind>]) -> Result<()> {
    let names: Vec<String> = table
        .columns
        .iter()
        .filter_map(|column| Some(column.name.strip_suffix(".0")?.into()))
        .collect();
    if names.is_empty() && !declared.contains(&Some(Kind::Vector)) {
        return Ok(());
    }
    let index = ColumnIndex::new(table)?;
    for items in names.iter().map(|name| index.items(name)).filter(|items| !items.is_empty()) {
        let are = |kinds: &[Option<Kind>]| items.iter().all(|&at| kinds.contains(&declared[at]));
        let columns: Vec<_> = items.iter().map(|&at| &table.columns[at]).collect();
        let kind = if are(&[Some(Kind::Vector)]) || (are(&[None]) && is_vector(table, &columns)) {
            Kind::Vector
        } else if are(&[None, Some(Kind::Categorical)]) && is_set(&columns) {
            Kind::List
        } else {
            continue;
        };
        items.iter().for_each(|&at| table.columns[at].kind = Kind::Item);
        table.columns[items[0]].kind = kind;
    }
    for (at, column) in table.columns.iter().enumerate().filter(|(_, it)| it.codes.filled > 0) {
        ensure!(
            declared[at] != Some(Kind::Vector) || matches!(column.kind, Kind::Vector | Kind::Item),
            InvalidOption,
            "vector takes arrays of numbers, and {} is not one",
            table.title(at)
        );
    }
    Ok(())
}
