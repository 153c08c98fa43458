//! Detects identifier columns. A numeric column is judged by its name as well as its values, since
//! a measurement may be sorted or distinct too.

use super::survey::CellSurvey;
use crate::data::{Column, Kind, Terms, folded};
use crate::error::Result;

/// In fewer rows, values may all differ by chance.
const ENOUGH_ROWS: usize = 20;
const ID_WORDS: [&str; 6] = ["id", "uid", "uuid", "guid", "rowid", "rownum"];
/// Prefixes of one-word identifier names such as `userid`.
const OWNERS: [&str; 12] = [
    "user",
    "customer",
    "client",
    "order",
    "item",
    "product",
    "record",
    "session",
    "patient",
    "passenger",
    "account",
    "p",
];
/// Names that suggest a row number, but only if the values count up too.
const COUNTER_NAMES: [&str; 14] = [
    "",
    "index",
    "idx",
    "row",
    "row number",
    "row num",
    "row no",
    "no",
    "nr",
    "number",
    "key",
    "serial",
    "s no",
    "sl no",
];

/// The words of a name in lower case, as in `customerID` or `row_number`.
pub fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars().take(200) {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        after_lower = c.is_lowercase();
    }
    folded(&spaced).split_whitespace().map(str::to_owned).collect()
}

fn is_id_name(words: &[String]) -> bool {
    let is_id = |word: &String| {
        ID_WORDS.contains(&word.as_str())
            || word.strip_suffix("id").is_some_and(|of| OWNERS.contains(&of))
    };
    // pandas gives its index these names.
    let is_index = matches!(words.join(" ").as_str(), "unnamed 0" | "index level 0");
    is_index || words.last().is_some_and(is_id) || words.first().is_some_and(|word| word == "id")
}

/// Whether at most `repeats` rows have a value that an earlier row has.
fn is_distinct(column: &Column, survey: &CellSurvey, repeats: usize) -> Result<bool> {
    let rows = survey.tally.present;
    let mut seen = Terms::default();
    let mut values = 0;
    let Some(spare) = (survey.present(column).count() + repeats).checked_sub(rows) else {
        return Ok(false);
    };
    for code in survey.present(column) {
        seen.add(&column.values.text(code))?;
        values += 1;
        if values - seen.len() > spare {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the rows count up by one from 0 or 1.
fn counts_rows(column: &Column) -> bool {
    let number = |row: usize| column.number(column.codes.get(row));
    let first = number(0).filter(|first| [0.0, 1.0].contains(first));
    first.is_some_and(|first| {
        (1..column.codes.rows).all(|row| number(row) == Some(first + row as f64))
    })
}

/// `Some((is certain, warning))` if the column looks like an identifier.
pub fn judge(column: &Column, survey: &CellSurvey, kind: Kind) -> Result<Option<(bool, String)>> {
    let rows = survey.tally.present;
    let words = words_of(&column.name);
    let is_named = is_id_name(&words);
    let left_out = |what: &str| {
        let mend = format!("If it is a feature, list the column in {}", kind.option());
        Some((true, format!("{what}, so it is left out. {mend}")))
    };
    if rows < if is_named { 3 } else { ENOUGH_ROWS } {
        return Ok(None);
    }
    if kind == Kind::Categorical || (kind == Kind::Text && is_named) {
        let is_id = is_distinct(column, survey, rows / if is_named { 20 } else { 100 })?;
        return Ok(
            left_out("has another value in each row, as an identifier does").filter(|_| is_id)
        );
    }
    let is_whole = |code| column.number(code).is_none_or(|number| number.fract() == 0.0);
    if kind != Kind::Numeric || !survey.present(column).all(is_whole) {
        return Ok(None);
    }
    if is_named && is_distinct(column, survey, rows / 20)? {
        return Ok(left_out("is an identifier, by its name and its values"));
    }
    let is_counter_name =
        !column.name.is_empty() && COUNTER_NAMES.contains(&words.join(" ").as_str());
    let kept = |doubt: &str| Some((false, doubt.to_owned()));
    Ok(match counts_rows(column) {
        true if is_counter_name => left_out("numbers the rows"),
        true => kept(
            "counts up like a row number, and is kept as a number. If it is one, list the column in id",
        ),
        false if is_named && rows >= ENOUGH_ROWS => kept(
            "is named like an identifier, and is kept as a number. If its values are codes, list \
             the column in categorical or id",
        ),
        false => None,
    })
}
