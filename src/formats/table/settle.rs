//! Turns the cells that were read into a dataset: infers number and date formats and column kinds,
//! and extracts the labels and weights.

use std::sync::Arc;

use super::kinds::{self, Declared};
use super::survey::{CellSurvey, CellTally};
use super::{TableOptions, labels};
use crate::data::{Column, Dataset, Decimal, Features, Kind, Table};
use crate::error::{Result, quoted};
use crate::work::Work;
use crate::{error, memory};

/// What a stream's first chunk decides for the later ones.
pub struct Settled {
    declared: Declared,
    /// The columns, with no rows.
    columns: Vec<Column>,
}

pub async fn dataset(
    mut table: Table,
    delimiter: u8,
    options: &TableOptions,
    settled: &mut Option<Settled>,
    work: &Work,
) -> Result<Dataset> {
    for column in &mut table.columns {
        column.decimal =
            if column.types.is_typed() { Some(Decimal::Point) } else { options.decimal() };
        column.day_first = options.day_first;
    }
    table.is_sheet = options.is_sheet;
    let is_first = settled.is_none();
    let settled = match settled {
        Some(settled) => settled,
        none => {
            let declared = Declared::of(&table, options)?;
            none.insert(Settled { declared, columns: Vec::new() })
        }
    };
    settled.restore(&mut table);
    table.labels_as_spelled = settled.declared.as_spelled;
    let declared = &settled.declared.kinds;
    let is_plain =
        |kind: Kind| matches!(kind, Kind::Categorical | Kind::Text | Kind::Id | Kind::Ignored);
    let wanted: Vec<_> =
        table.columns.iter().map(|c| is_first || c.is_undecided || !is_plain(c.kind)).collect();
    let mut surveys = CellSurvey::of_table(&table, &wanted, work).await?;
    settle_decimals(&mut table, &surveys, declared, delimiter)?;
    for (column, CellSurvey { tally, numbers, .. }) in table.columns.iter_mut().zip(&mut surveys) {
        if !numbers.is_empty() && column.decimal != Some(Decimal::Comma) {
            column.numbers = Some(std::mem::take(numbers).into());
        }
        let dated = tally.day_first + tally.month_first;
        let shown = [false, true].into_iter().zip([tally.month_first, tally.day_first]);
        let shown = { shown }.find(|&(_, rows)| kinds::is_mostly(rows, dated));
        column.day_first = column.day_first.or(shown.map(|(day_first, _)| day_first));
    }
    if is_first {
        kinds::infer(&mut table, &surveys, declared, work).await?;
        settled.declared.apply(&mut table)?;
    }
    for (column, survey) in table.columns.iter_mut().zip(surveys) {
        if let Some(codes) = Arc::get_mut(&mut column.codes) {
            codes.keep_counts(survey.counts);
        }
    }
    let emptied = |column: &Column| {
        let empty = crate::data::ColumnBuilder::new(usize::MAX)?.finish(String::new(), 0)?;
        Ok(Column { values: empty.values, codes: empty.codes, numbers: None, ..column.clone() })
    };
    if table.is_partial {
        settled.columns = table.columns.iter().map(emptied).collect::<Result<_>>()?;
    }
    let labels = kinds::refuse_totals(&table).and_then(|()| labels::labels_of(&mut table, options));
    table.label_fault = labels.as_ref().err().cloned();
    let weights = weights_of(&table)?.map(Arc::new);
    Dataset::new(Features::Table(Arc::new(table)), labels.ok().map(Arc::new), weights)
}

impl Settled {
    fn restore(&mut self, table: &mut Table) {
        for late in table.columns.iter_mut().skip(self.declared.kinds.len()) {
            late.is_undecided = true;
            self.declared.kinds.push(None);
        }
        for (column, earlier) in table.columns.iter_mut().zip(&self.columns) {
            let values = column.values.clone();
            let codes = column.codes.clone();
            *column = Column { values, codes, types: column.types, ..earlier.clone() };
        }
    }
}

#[inline(never)]
fn weights_of(table: &Table) -> Result<Option<Vec<f32>>> {
    let Some(at) = table.columns.iter().position(|column| column.kind == Kind::Weight) else {
        return Ok(None);
    };
    let column = &table.columns[at];
    let mut weights = memory::with_capacity(table.rows())?;
    for row in 0..table.rows() {
        let weight = column.number(column.codes.get(row)).map(|weight| weight as f32);
        weights.push(weight.filter(|weight| (0.0..=f32::MAX).contains(weight)).ok_or_else(
            || {
                let cell = quoted(&*column.cell(row));
                let title = table.title(at);
                let error = error!(
                    InvalidData,
                    "the weight {cell} in {title} is not a number of 0 or more"
                );
                table.locate(row, error)
            },
        )?);
    }
    Ok(Some(weights))
}

impl CellTally {
    /// Whether at least a quarter of the cells are numbers, rather than a stray few among codes.
    fn has_numbers(&self) -> bool {
        self.numbers > 0 && 4 * self.numbers >= self.present
    }

    fn decimal(&self) -> Option<Decimal> {
        let shows = self.has_numbers() && self.only_with_point + self.only_with_comma > 0;
        shows.then_some(if self.only_with_comma > self.only_with_point {
            Decimal::Comma
        } else {
            Decimal::Point
        })
    }
}

/// Settles the decimal mark of each column whose numbers show it, or need it.
fn settle_decimals(
    table: &mut Table,
    surveys: &[CellSurvey],
    declared: &[Option<Kind>],
    delimiter: u8,
) -> Result<()> {
    for (column, survey) in table.columns.iter_mut().zip(surveys) {
        column.decimal = column.decimal.or(survey.tally.decimal());
    }
    let columns = || {
        table
            .columns
            .iter()
            .zip(surveys)
            .filter(|(_, s)| kinds::is_mostly(s.tally.numbers, s.tally.present))
    };
    let uses = |mark| columns().any(|(column, _)| column.decimal == Some(mark));
    let of_file = match (uses(Decimal::Point), uses(Decimal::Comma)) {
        _ if table.is_sheet => Some(Decimal::Point),
        (true, false) => Some(Decimal::Point),
        (false, true) => Some(Decimal::Comma),
        _ => None,
    };
    for (at, survey) in surveys.iter().enumerate() {
        let column = &table.columns[at];
        let is_number = matches!(
            declared[at],
            None | Some(Kind::Numeric | Kind::Label | Kind::Weight | Kind::Exposure)
        );
        let Some(code) = survey.tally.ambiguous_number.filter(|_| {
            column.decimal.is_none()
                && is_number
                && kinds::fillers_among_numbers(column, survey).is_some()
        }) else {
            continue;
        };
        let cell = column.values.text(code);
        let is_plain = delimiter == b','
            || cell.trim_start_matches(['-', '(']).starts_with(['$', '£'])
            || (delimiter != b';' && !cell.contains(','));
        let Some(decimal) = of_file.or(is_plain.then_some(Decimal::Point)) else {
            let error = error!(
                Parse,
                "{} in {} could have decimals or thousands: pass decimal: \",\" or \".\"",
                quoted(&*cell),
                table.title(at)
            );
            return Err(table.locate_value(at, code, error));
        };
        table.columns[at].decimal = Some(decimal);
    }
    Ok(())
}
