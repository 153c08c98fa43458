//! How many of a column's cells are numbers, dates or words.

use std::ops::Range;

use crate::data::cells::unit_of;
use crate::data::{CellValues, Column, Decimal, Table, dates};
use crate::error::Result;
use crate::memory;
use crate::work::Work;

/// About a millisecond's work.
const TASK_VALUES: usize = 1 << 13;

/// Counts of rows.
#[derive(Clone, Copy, Default)]
pub struct CellTally {
    pub present: usize,
    pub numbers: usize,
    pub only_with_point: usize,
    pub only_with_comma: usize,
    pub dates: usize,
    /// Dates that can only be day-first. The next field counts the month-first ones.
    pub day_first: usize,
    pub month_first: usize,
    /// The code of the first value that depends on the decimal mark, as 1,234 does.
    pub ambiguous_number: Option<usize>,
    /// The code of the first date whose day and month are ambiguous.
    pub ambiguous_date: Option<usize>,
    /// The code of the first value with a currency or per cent sign.
    pub amount: Option<usize>,
}

#[derive(Default)]
pub struct CellSurvey {
    pub tally: CellTally,
    /// Each value's row count.
    pub counts: Vec<u32>,
    /// Each text as a number with a decimal point, or NaN; empty if few are numbers.
    pub numbers: Vec<f64>,
}

/// A quick test for a word or a code that is neither a number nor a date: only small letters and
/// digits, and a letter that no exponent or currency has.
#[inline]
fn is_code(cell: &str) -> bool {
    let mut is_plain = cell.len() <= 64;
    let mut has_letter = false;
    for byte in cell.bytes().take(64) {
        is_plain &= byte.is_ascii_lowercase() | byte.is_ascii_digit();
        has_letter |= byte.is_ascii_lowercase() & (byte != b'e') & (byte != b'k') & (byte != b'r');
    }
    is_plain && has_letter
}

impl CellTally {
    fn of(column: &Column, codes: Range<usize>, counts: &[u32], numbers: &mut [f64]) -> Self {
        let mut tally = Self::default();
        for (at, code) in codes.enumerate().filter(|&(_, code)| !column.values.is_missing(code)) {
            let rows = counts[code] as usize;
            tally.present += rows;
            match &*column.values {
                CellValues::Numbers(all) => {
                    tally.numbers += rows * usize::from(all[code].is_finite())
                }
                CellValues::Times(_) => tally.dates += rows,
                CellValues::Texts(texts) => {
                    numbers[at] = tally.count(code, texts.get(code), rows).unwrap_or(f64::NAN);
                }
            }
        }
        tally
    }

    /// Tallies a value that `rows` rows have, and returns it as parsed with a decimal point.
    fn count(&mut self, code: usize, cell: &str, rows: usize) -> Option<f64> {
        if is_code(cell) {
            return None;
        }
        let point = Decimal::Point.parse(cell);
        let has_mark = cell.bytes().take(64).any(|byte| matches!(byte, b'.' | b','));
        let comma = if has_mark { Decimal::Comma.parse(cell) } else { point };
        match (point, comma) {
            (None, None) => {
                if let Some([day_first, month_first]) = dates::parse(cell) {
                    self.dates += rows;
                    let shown = dates::shown_order(cell);
                    self.day_first += rows * usize::from(shown == Some(true));
                    self.month_first += rows * usize::from(shown == Some(false));
                    self.ambiguous_date =
                        self.ambiguous_date.or((day_first != month_first).then_some(code));
                }
                return None;
            }
            (Some(_), None) => self.only_with_point += rows,
            (None, Some(_)) => self.only_with_comma += rows,
            _ if point != comma => self.ambiguous_number = self.ambiguous_number.or(Some(code)),
            _ => {}
        }
        self.numbers += rows;
        self.amount = self.amount.or(unit_of(cell).map(|_| code));
        point
    }

    fn add(&mut self, later: &Self) {
        self.present += later.present;
        self.numbers += later.numbers;
        self.only_with_point += later.only_with_point;
        self.only_with_comma += later.only_with_comma;
        self.dates += later.dates;
        self.day_first += later.day_first;
        self.month_first += later.month_first;
        self.ambiguous_number = self.ambiguous_number.or(later.ambiguous_number);
        self.ambiguous_date = self.ambiguous_date.or(later.ambiguous_date);
        self.amount = self.amount.or(later.amount);
    }
}

impl CellSurvey {
    /// A survey of each column, left empty if the column is not `wanted`.
    pub async fn of_table(table: &Table, wanted: &[bool], work: &Work) -> Result<Vec<Self>> {
        let mut counts: Vec<_> = wanted.iter().map(|_| Ok(Vec::new())).collect();
        work.each_paced(&mut counts, |at, counts| {
            if wanted[at] {
                *counts = table.columns[at].counts();
            }
        })
        .await?;
        let mut surveys = memory::with_capacity(wanted.len())?;
        for (column, counts) in table.columns.iter().zip(counts) {
            let counts = counts?;
            let is_text = matches!(*column.values, CellValues::Texts(_));
            let numbers = memory::filled(f64::NAN, if is_text { counts.len() } else { 0 })?;
            surveys.push(Self { tally: CellTally::default(), counts, numbers });
        }
        let mut tasks = Vec::new();
        for (at, Self { counts, numbers, .. }) in surveys.iter_mut().enumerate() {
            let mut slices = numbers.chunks_mut(TASK_VALUES);
            for start in (0..counts.len()).step_by(TASK_VALUES) {
                let codes = start..counts.len().min(start + TASK_VALUES);
                let numbers = slices.next().unwrap_or_default();
                memory::push(&mut tasks, (at, codes, &**counts, numbers, CellTally::default()))?;
            }
        }
        work.each_paced(&mut tasks, |_, (at, codes, counts, numbers, tally)| {
            *tally = CellTally::of(&table.columns[*at], codes.clone(), counts, numbers);
        })
        .await?;
        for (at, tally) in memory::collected(tasks.into_iter().map(|task| (task.0, task.4)))? {
            surveys[at].tally.add(&tally);
        }
        for survey in surveys.iter_mut().filter(|it| 2 * it.tally.numbers <= it.tally.present) {
            survey.numbers = Vec::new();
        }
        Ok(surveys)
    }

    /// The codes of the values that are not missing.
    pub fn present<'a>(&'a self, column: &'a Column) -> impl Iterator<Item = usize> + Clone + 'a {
        (0..self.counts.len()).filter(|&code| !column.values.is_missing(code))
    }
}
