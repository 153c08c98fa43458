//! Detects codes and identifiers. Numbers are judged by their column's name as well, since a
//! measurement may be sorted or distinct too.

use super::names::Name;
use super::survey::CellSurvey;
use crate::data::cells::is_padded;
use crate::data::{CellValues, Column, Kind, Terms};
use crate::error::Result;

/// In fewer rows, values may all differ by chance.
const ENOUGH_ROWS: usize = 20;
/// From this many rows on, no measurement takes nearly each whole number of its range just once.
const ENOUGH_COUNTED_ROWS: usize = 100;
/// Whole numbers that all have the same length, and this many digits or more, are codes.
const CODE_DIGITS: i32 = 10;
const SAMPLE_VALUES: usize = 200;

/// Whether at most `repeats` rows have a value that an earlier row has.
#[inline(never)]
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

/// The least and the greatest number, if all are whole.
#[inline(never)]
fn whole_range(column: &Column, survey: &CellSurvey) -> Option<[f64; 2]> {
    let mut numbers = survey.present(column).filter_map(|code| column.number(code));
    numbers.try_fold([f64::MAX, f64::MIN], |[low, high], x| {
        (x.fract() == 0.0).then(|| [low.min(x), high.max(x)])
    })
}

/// Whether a column of numbers holds codes, such as postcodes or phone numbers.
pub fn holds_codes(column: &Column, survey: &CellSurvey) -> bool {
    let Some([low, high]) = whole_range(column, survey) else { return false };
    let digits = |number: f64| libm::log10(number.max(1.0)) as i32 + 1;
    let is_unix_time = digits(high) % 3 == 1 && high < 2.2 * 10f64.powi(digits(high) - 1);
    let is_long = digits(low) == digits(high) && digits(low) >= CODE_DIGITS && !is_unix_time;
    let is_round = |code| column.number(code).is_some_and(|number| number % 100.0 == 0.0);
    // Two digits may be an hour or a month, and values that seldom repeat a padded measurement.
    let is_padded = match &*column.values {
        CellValues::Texts(texts) if 2 * texts.len() <= survey.tally.present + 2 => {
            texts.iter().any(|cell| cell.len() > 2 && is_padded(cell))
        }
        _ => false,
    };
    let is_flag = low >= 0.0 && high <= 1.0;
    is_padded
        || (is_long && !survey.present(column).all(is_round))
        || (Name::of(&column.name).is_code() && !is_flag)
}

/// Whether the values look like people's names: a few words without digits.
fn holds_names(column: &Column, survey: &CellSurvey) -> bool {
    let sample = survey.present(column).take(SAMPLE_VALUES).map(|code| column.values.text(code));
    let (names, all) = sample.fold((0, 0), |(names, all), cell| {
        let is_name =
            cell.split_whitespace().count() <= 4 && !cell.contains(|c: char| c.is_ascii_digit());
        (names + usize::from(is_name), all + 1)
    });
    4 * names >= 3 * all
}

/// Why a column of this `kind` is an identifier, if it is one.
pub fn reason(column: &Column, survey: &CellSurvey, kind: Kind) -> Result<Option<&'static str>> {
    let rows = survey.tally.present;
    let name = Name::of(&column.name);
    if rows < if name.is_id() { 3 } else { ENOUGH_ROWS } {
        return Ok(None);
    }
    let is_distinct = |repeats: usize| is_distinct(column, survey, repeats);
    Ok(match kind {
        Kind::Categorical | Kind::Text if name.is_persons_name() && holds_names(column, survey) => {
            is_distinct(rows / 2)?.then_some("names people, as an identifier does")
        }
        Kind::Categorical | Kind::Text if kind == Kind::Categorical || name.is_id() => {
            let repeats = rows / if name.is_id() { 20 } else { 100 };
            is_distinct(repeats)?.then_some("has another value in each row, as an identifier does")
        }
        Kind::Numeric => {
            let Some([low, high]) = whole_range(column, survey) else { return Ok(None) };
            let is_counted =
                rows >= ENOUGH_COUNTED_ROWS && high - low < 2.0 * rows as f64 && !name.is_step();
            if name.is_counter() {
                is_distinct(rows / 20)?.then_some("is an identifier, by its name and its values")
            } else {
                (is_counted && is_distinct(0)?).then_some("numbers the rows")
            }
        }
        _ => None,
    })
}
