//! Reads one label a row from a table's column: as the file suggests, or as a model needs them.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::{is_padded, unit_of};
use super::{
    CellValues, Column, Dataset, Features, Kind, Label, Labels, Table, Terms, composed, folded,
};
use crate::error::{Error, Result, quoted};
use crate::{error, memory};

/// A word such as `NA` in more than this share of the rows may be a class.
const MAX_MISSING_WORD_SHARE: f64 = 0.02;
/// Numbers with more different values than this are not codes.
const MAX_CODES: usize = 4096;

/// What a model or a run needs the labels to be.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Any,
    Numbers,
    Classes(&'a [Label]),
}

/// A number's spelling without what never matters: a plus sign, and a fraction of zeros.
fn plain_spelling(cell: &str) -> &str {
    let cell = cell.strip_prefix('+').unwrap_or(cell);
    cell.split_once('.')
        .filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'))
        .map_or(cell, |(whole, _)| whole)
}

struct LabelColumn<'a> {
    table: &'a Table,
    at: usize,
    column: &'a Column,
    /// Each row's code.
    codes: Vec<u32>,
    /// The codes in use, in the order of their first rows.
    used: Vec<usize>,
}

impl<'a> LabelColumn<'a> {
    #[inline(never)]
    fn new(table: &'a Table, at: usize, codes: Vec<u32>) -> Result<Self> {
        let column = &table.columns[at];
        let mut is_used = memory::zeroed::<bool>(column.values.count())?;
        let mut used = Vec::new();
        for code in codes.iter().map(|&code| code as usize) {
            if !std::mem::replace(&mut is_used[code], true) {
                memory::push(&mut used, code)?;
            }
        }
        Ok(Self { table, at, column, codes, used })
    }

    fn fault(&self, code: usize, error: Error) -> Error {
        self.table.locate_value(self.at, code, error)
    }

    fn are_numbers(&self) -> bool {
        self.used.iter().all(|&code| self.column.number(code).is_some())
    }

    /// Whether the numbers are codes that would lose something as numbers: `007`, or `1.10` beside
    /// `1.1`. Codes repeat, which a quantity that is written carelessly seldom does.
    fn are_codes(&self) -> bool {
        let CellValues::Texts(texts) = &*self.column.values else { return false };
        let mut spellings = HashMap::new();
        self.used.len() <= MAX_CODES.min(self.codes.len() / 2)
            && self.used.iter().any(|&code| {
                let own = plain_spelling(texts.get(code));
                let is_plain = own.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
                let number = self.column.number(code).map(f64::to_bits);
                is_plain && (is_padded(own) || *spellings.entry(number).or_insert(own) != own)
            })
    }

    #[inline(never)]
    fn numbers(&self) -> Result<Labels> {
        if let CellValues::Texts(texts) = &*self.column.values {
            let mut units =
                self.used.iter().filter_map(|&code| Some((code, unit_of(texts.get(code))?)));
            if let Some((_, first)) = units.next()
                && let Some((code, other)) = units.find(|&(_, unit)| unit != first)
            {
                let title = self.table.title(self.at);
                let error = error!(
                    InvalidData,
                    "{title} has amounts in both {first} and {other}: convert them to one unit"
                );
                return Err(self.fault(code, error));
            }
        }
        let number = |&code: &u32| self.column.number(code as usize).unwrap_or(f64::NAN);
        Labels::numbers(memory::collected(self.codes.iter().map(number))?)
    }

    /// Classes, where `spell` gives the class of each value.
    #[inline(never)]
    fn named(&self, spell: impl Fn(usize, &str) -> String) -> Result<Labels> {
        let types = self.column.types;
        let are_booleans = types.booleans && !types.strings && !types.numbers;
        let mut spellings = Terms::default();
        let mut id_of = memory::zeroed::<u32>(self.column.values.count())?;
        for &code in &self.used {
            id_of[code] =
                spellings.add(&spell(code, &composed(&self.column.values.text(code))))? as u32;
        }
        let name = |text: &str| {
            if are_booleans { Label::Boolean(text == "true") } else { Label::Text(text.into()) }
        };
        Ok(Labels::Named {
            names: memory::collected(spellings.iter().map(name))?,
            ids: memory::collected(self.codes.iter().map(|&code| id_of[code as usize]))?,
        })
    }

    /// Refuses two labels such as `spam` and `Spam`.
    fn refuse_twins(&self) -> Result<()> {
        let mut keys = Terms::default();
        let mut spellings = Vec::new();
        for &code in &self.used {
            let cell = composed(&self.column.values.text(code)).into_owned();
            // A one-letter label's case is probably significant.
            let key = if cell.chars().nth(1).is_none() { cell.clone() } else { folded(&cell) };
            match spellings.get(keys.add(key.trim_end_matches('.'))?) {
                None => memory::push(&mut spellings, cell)?,
                Some(twin) if *twin == cell => {}
                Some(twin) => {
                    let error = error!(
                        InvalidData,
                        "the labels {} and {} look like one class: spell them alike, or list the column in \
                         categorical to keep them apart",
                        quoted(twin),
                        quoted(cell)
                    );
                    return Err(self.fault(code, error));
                }
            }
        }
        Ok(())
    }

    fn labels(&self, wanted: Wanted) -> Result<Labels> {
        let types = self.column.types;
        // In a typed source "1" is a class, but "$1" can only have been written as a string.
        let is_amount = |&code: &usize| unit_of(&self.column.values.text(code)).is_some();
        let may_be_numbers = !self.table.labels_as_spelled
            && (types.numbers || !types.strings || self.used.first().is_some_and(is_amount))
            && self.are_numbers();
        match wanted {
            Wanted::Classes(classes @ [Label::Text(_), ..]) => self.named(|code, cell| {
                let same_number = || {
                    let number = Label::Number(self.column.number(code)?);
                    classes.iter().find(|class| class.matches(&number)).map(Label::text)
                };
                let mut spellings = [cell, plain_spelling(cell)].into_iter();
                let known = spellings.find(|&own| classes.contains(&Label::Text(own.into())));
                known.map(str::to_owned).or_else(same_number).unwrap_or_else(|| cell.into())
            }),
            Wanted::Any if may_be_numbers && self.are_codes() => {
                self.named(|_, cell| plain_spelling(cell).into())
            }
            _ if may_be_numbers => self.numbers(),
            _ if self.table.labels_as_spelled => self.named(|_, cell| cell.into()),
            _ => self.refuse_twins().and_then(|()| self.named(|_, cell| cell.into())),
        }
    }
}

impl Table {
    pub fn label_column(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.kind == Kind::Label)
    }

    #[inline(never)]
    fn label_codes(&self, at: usize) -> Result<Vec<u32>> {
        let mut codes = memory::zeroed(self.rows())?;
        self.columns[at].codes.each(0..self.rows(), true, |row, code| codes[row] = code as u32);
        Ok(codes)
    }

    fn is_missing_label(&self, at: usize, code: usize) -> bool {
        code == 0 || (!self.labels_as_spelled && self.columns[at].is_missing(code))
    }

    /// The error for the first row whose label has this `code`, which is a missing one.
    fn missing_label(&self, at: usize, code: usize) -> Error {
        let cell = self.columns[at].values.text(code);
        let mend = match cell.is_empty() {
            true => "",
            false => {
                ": list the column in categorical if that is a class, or list it in missing to leave such rows out"
            }
        };
        let error = error!(
            InvalidData,
            "the label in {} is missing ({}){mend}",
            self.title(at),
            quoted(&*cell)
        );
        self.locate_value(at, code, error)
    }

    /// The labels in column `at`. A missing one is an error, and sets `lacks_some_labels`.
    pub fn read_labels(&mut self, at: usize) -> Result<Labels> {
        let codes = self.label_codes(at)?;
        let missing = codes.iter().find(|&&code| self.is_missing_label(at, code as usize));
        self.lacks_some_labels = missing.is_some();
        match missing {
            Some(&code) => Err(self.missing_label(at, code as usize)),
            None => LabelColumn::new(self, at, codes)?.labels(Wanted::Any),
        }
    }
}

impl Dataset {
    /// A copy of the given rows. They get their labels if only other rows lacked one.
    pub fn take(&self, rows: &[u32]) -> Result<Self> {
        let (mut features, mut labels, weights) = self.select(rows)?.into_parts();
        if let (Features::Table(table), None) = (&mut features, &labels)
            && let Some(at) = table.label_column().filter(|_| table.lacks_some_labels)
        {
            let table = Arc::make_mut(table);
            let read = table.read_labels(at);
            table.label_fault = read.as_ref().err().cloned();
            labels = read.ok().map(Arc::new);
        }
        Self::new(features, labels, weights)
    }

    /// The rows with their labels read as `wanted`. A row without one gets the weight 0.
    pub fn labelled(&self, wanted: Wanted) -> Result<Self> {
        let Some(table) = self.features().table() else { return Ok(self.clone()) };
        let differs = match (self.labels(), wanted) {
            (Err(_), _) => table.lacks_some_labels,
            (Ok(Labels::Numbers(_)), Wanted::Classes([Label::Text(_), ..])) => true,
            (
                Ok(Labels::Named { .. }),
                Wanted::Numbers | Wanted::Classes([Label::Number(_), ..]),
            ) => true,
            _ => false,
        };
        let Some(at) = table.label_column().filter(|_| differs) else { return Ok(self.clone()) };
        let is_class = |code: usize| match wanted {
            Wanted::Classes(classes) => {
                classes.contains(&Label::Text(table.columns[at].values.text(code).into()))
            }
            _ => false,
        };
        let is_missing =
            |code: u32| table.is_missing_label(at, code as usize) && !is_class(code as usize);

        let mut codes = table.label_codes(at)?;
        let missing: Vec<(usize, u32)> =
            codes.iter().copied().enumerate().filter(|&(_, code)| is_missing(code)).collect();
        let Some(&(first, _)) = missing.first() else {
            return self.with_labels(LabelColumn::new(table, at, codes)?.labels(wanted)?);
        };
        let stand_in = codes.iter().copied().find(|&code| !is_missing(code));
        let stand_in = stand_in.ok_or_else(|| table.missing_label(at, codes[first] as usize))?;
        let mut weights = memory::collected((0..self.rows()).map(|row| self.weight(row) as f32))?;
        for &(row, _) in &missing {
            codes[row] = stand_in;
            weights[row] = 0.0;
        }
        let labels = LabelColumn::new(table, at, codes)?.labels(wanted)?;

        let mut words = missing
            .iter()
            .filter(|&&(_, code)| table.columns[at].values.text(code as usize).starts_with('N'));
        let most = (MAX_MISSING_WORD_SHARE * self.rows() as f64) as usize;
        if let (Wanted::Any, Labels::Named { .. }, Some(&(_, code))) =
            (wanted, &labels, words.nth(most))
        {
            return Err(table.missing_label(at, code as usize));
        }
        let rest = format!(
            "has no label in some rows, which are left out, the first at {}",
            table.place(first)
        );
        let mut table = table.clone();
        table
            .warnings
            .push(table.warning(at, "MISSING_LABELS", &rest).counting(missing.len() as u64));
        Self::new(Features::Table(Arc::new(table)), Some(labels.into()), Some(weights.into()))
    }
}
