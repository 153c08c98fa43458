//! How rows differ from the training rows. What cannot be chance is an error, and the rest a warning.

use std::ops::Range;

use super::encoder::Encoder;
use super::encoding::{Doubt, Source};
use super::{ColumnRecipe, Encode, Encoding, Input};
use crate::data::cells::category;
use crate::data::{Kind, Naming, Table, loose_name};
use crate::error::{Result, quoted};
use crate::tensor::Matrix;
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, error};

pub const OUTLYING_VALUES: &str = "OUTLYING_VALUES";

/// A key is wrongly absent if the chance that all the records lack it is below this. A record's
/// chance is taken to be at least `MIN_ABSENCE`, so that one or two may lack any key.
const MAX_CHANCE: f32 = 2e-3;
const MIN_ABSENCE: f32 = 0.1;
/// A key that most training rows had is taken for renamed if another key holds its name, or is
/// held in it. Shorter names than this do so by chance.
const MIN_NAME_LENGTH: usize = 4;
/// A closed column is wrong if this many rows have a category, and training had none of them.
const MIN_UNSEEN_ROWS: usize = 10;
/// Warn if the fraction of rows with an unseen category exceeds this plus twice the training
/// fraction of rare categories.
const MANY_UNSEEN: f32 = 0.2;

impl Input {
    /// A key of `table` that the model does not use, and that may be this one under another name.
    fn twin<'a>(&self, table: &'a Table, used: &[Option<usize>]) -> Option<&'a str> {
        let ours = loose_name(&self.place.name);
        let is_twin = |name: &&str| {
            let theirs = loose_name(name);
            ours.len().min(theirs.len()) >= MIN_NAME_LENGTH
                && (theirs.contains(&ours) || ours.contains(&theirs))
        };
        let others = (0..table.columns.len())
            .filter(|&at| !used.contains(&Some(at)) && table.label_column() != Some(at));
        others
            .map(|at| table.columns[at].name.as_str())
            .find(is_twin)
            .filter(|_| self.presence >= 0.5)
    }
}

impl ColumnRecipe {
    /// Refuses records that all lack a key which training nearly always had.
    pub fn check_keys(&self, table: &Table) -> Result<()> {
        if table.naming != Naming::Keys || table.rows() == 0 {
            return Ok(());
        }
        let columns = self.columns_in(table)?;
        // An empty list leaves no key behind.
        let is_absent = |(input, column): &(&Input, &Option<usize>)| {
            column.is_none() && input.encoding.kind() != Kind::List
        };
        for (input, _) in self.inputs.iter().zip(&columns).filter(is_absent) {
            let name = &input.place.name;
            if let Some(twin) = input.twin(table, &columns) {
                let [name, twin] = [name, twin].map(quoted);
                return Err(error!(
                    InvalidData,
                    "there is no column {name} for the model, but there is {twin}: rename it, or give {name} as null if it is missing"
                ));
            }
            let chance =
                (1.0 - input.presence).max(MIN_ABSENCE).powi(table.rows().min(10_000) as i32);
            if chance < MAX_CHANCE {
                let mut error = table.lacks(name, "the model");
                error.message += ". If it is missing in every record, give it as null";
                return Err(error);
            }
        }
        Ok(())
    }

    /// The features of rows that are to be scored, and warnings about them. `is_strict` refuses any
    /// key that the rows lack, and any category that has no feature of its own.
    pub async fn apply_checked(
        &self,
        table: &Table,
        is_strict: bool,
        work: &Work,
    ) -> Result<(Matrix, Vec<Warning>)> {
        self.check_keys(table)?;
        let check = |encoder: &Encoder| {
            let mut warnings = self.outlier_warnings(encoder)?;
            warnings.extend(self.check_categories(encoder, is_strict)?);
            Ok(warnings)
        };
        self.apply_with(table, check, work).await
    }

    /// The inputs of these kinds that have values in doubt.
    fn doubts<'a>(
        &self,
        encoder: &Encoder<'a>,
        kinds: &[Kind],
    ) -> Result<Vec<(&Input, Source<'a>, Doubt)>> {
        let mut doubts = Vec::new();
        for ((input, column), parsed) in
            self.inputs.iter().zip(&encoder.columns).zip(&encoder.parsed)
        {
            if let Some(at) = column.filter(|_| kinds.contains(&input.encoding.kind())) {
                let source = Source { table: encoder.table, at };
                doubts.extend(
                    input.encoding.doubt(source, parsed)?.map(|doubt| (input, source, doubt)),
                );
            }
        }
        Ok(doubts)
    }

    pub(super) fn outlier_warnings(&self, encoder: &Encoder) -> Result<Vec<Warning>> {
        let warning = |(_, source, Doubt { rows, code }): (_, Source, _)| {
            let row = source.column().first_row(|own| own == code).unwrap_or(0);
            let rest = format!(
                "has values far beyond its others, as at {}, which are read as missing or as the nearest bound",
                source.table.place(row)
            );
            source.table.warning(source.at, OUTLYING_VALUES, &rest).counting(rows as u64)
        };
        Ok(self.doubts(encoder, &[Kind::Numeric, Kind::Date])?.into_iter().map(warning).collect())
    }

    fn check_categories(&self, encoder: &Encoder, is_strict: bool) -> Result<Vec<Warning>> {
        let table = encoder.table;
        for (input, column) in self.inputs.iter().zip(&encoder.columns).filter(|_| is_strict) {
            ensure!(
                column.is_some() || table.rows() == 0 || input.encoding.kind() == Kind::List,
                InvalidData,
                "the record has no key {}: give it, as null if its value is missing",
                quoted(&input.place.name)
            );
        }
        let mut warnings = Vec::new();
        for (input, source, Doubt { rows, code }) in self.doubts(encoder, &[Kind::Categorical])? {
            let Encoding::Category(category) = &input.encoding else { continue };
            let title = source.title();
            let cell = quoted(&*source.column().values.text(code));
            if is_strict {
                let error = error!(
                    InvalidData,
                    "{title} has {cell}, a category that the model does not know"
                );
                return Err(source.locate(code, error));
            }
            if category.is_closed && !table.is_held_apart && rows >= MIN_UNSEEN_ROWS {
                ensure!(
                    rows + source.column().missing()? < table.rows(),
                    InvalidData,
                    "{title} has none of the categories that training had, such as {}, but others such as {cell}: \
                     spell them as they were, leave them empty, or train again",
                    quoted(category.vocabulary.name(category.vocabulary.terms.len() - 1))
                );
            }
            // A stream's recipe may not list all the categories that it learned.
            let is_listed = category.vocabulary.hash_bits == 0 || category.is_closed;
            let usual = if category.is_closed {
                0.0
            } else {
                MANY_UNSEEN + 2.0 * category.rare.unwrap_or(0.0)
            };
            if is_listed && rows as f32 > usual * table.rows() as f32 {
                let rest = format!(
                    "has categories that training did not, such as {cell}: check that they are spelled as they were"
                );
                warnings.push(
                    table.warning(source.at, "UNSEEN_CATEGORIES", &rest).counting(rows as u64),
                );
            }
        }
        Ok(warnings)
    }

    /// Whether a row has any value that training had the like of. `has(features)` says whether the
    /// row has one of these features, with a weight.
    pub fn knows(
        &self,
        table: &Table,
        columns: &[Option<usize>],
        row: usize,
        has: impl Fn(Range<usize>) -> bool,
    ) -> bool {
        self.inputs.iter().zip(columns).zip(self.blocks()).any(|((input, column), block)| {
            let Some(column) = column.map(|at| &table.columns[at]) else { return false };
            match &input.encoding {
                encoding if encoding.kind().is_bag() => has(block),
                _ if column.is_missing(column.codes.get(row)) => false,
                Encoding::Category(own) => own.known(&category(&column.cell(row))).is_some(),
                _ => true,
            }
        })
    }

    /// Refuses a stream's chunk in which a column has its first values, too late for the recipe.
    pub fn check_late_columns(&self, table: &Table) -> Result<()> {
        let is_item = |name: &str| {
            let mut arrays = self.inputs.iter().filter(|input| input.encoding.kind().is_array());
            arrays.any(|input| {
                name.rsplit_once('.').is_some_and(|(array, _)| array == input.place.name)
            })
        };
        for (at, column) in
            table.columns.iter().enumerate().filter(|(_, column)| column.is_undecided)
        {
            let is_known = is_item(&column.name)
                || self.inputs.iter().any(|input| input.place.name == column.name);
            if let Some(row) =
                column.first_row(|code| !column.is_missing(code)).filter(|_| !is_known)
            {
                let error = error!(
                    InvalidData,
                    "{} has its first value here, after the features were fitted: give a source that can be opened \
                     again or a larger memoryBudget, or list the column in ignore",
                    table.title(at)
                );
                return Err(table.locate(row, error));
            }
        }
        Ok(())
    }
}
