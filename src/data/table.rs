//! Raw columns, and where their rows came from.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::terms::Terms;
use super::unicode::folded;
use super::{Column, ColumnBuilder, Kind, Label};
use crate::error::{Error, Result, quoted};
use crate::tensor::Matrix;
use crate::warning::Warning;
use crate::{ensure, error, memory};

pub const MAX_HASH_BITS: u32 = 24;

/// Where the columns' names came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Naming {
    /// There are none, and columns are known by position.
    #[default]
    None,
    Header,
    /// A first row that looks like a header, but could be data.
    LikelyHeader,
    /// The keys of records, which may leave out a missing value.
    Keys,
}

/// How text columns become features.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextOptions {
    pub ngrams: Ngrams,
    /// Hashes terms into `2^bits` features, instead of one feature each.
    pub hash_bits: Option<u32>,
    pub without_idf: bool,
    /// A term or a category in fewer training rows has no feature of its own.
    pub min_rows: Option<u32>,
}

impl TextOptions {
    pub fn check(&self) -> Result<()> {
        let bits = self.hash_bits.unwrap_or(1);
        ensure!(
            (1..=MAX_HASH_BITS).contains(&bits),
            InvalidOption,
            "hashBits must be from 1 to {MAX_HASH_BITS}, not {bits}"
        );
        ensure!(
            self.hash_bits.is_none() || self.min_rows.is_none(),
            InvalidOption,
            "minRows has no effect on hashed text, which keeps every term"
        );
        self.ngrams.check()
    }
}

/// One of the files or arrays that a table was read from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourcePart {
    /// Empty if it is the only one.
    pub name: String,
    /// Whether errors cite a line number rather than a row number.
    pub has_lines: bool,
}

impl SourcePart {
    pub fn locate(&self, place: u64, error: Error) -> Error {
        let error = match self.has_lines {
            true => error.at_line(place),
            false => error.within(format_args!("row {place}")),
        };
        if self.name.is_empty() { error } else { error.within(format_args!("in {}", self.name)) }
    }
}

/// A row's source: the part's index in the high bits, and the line or row number in the low bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin(u64);

impl Origin {
    const PLACE_BITS: u32 = 40;

    pub fn new(part: usize, place: u64) -> Self {
        Self((part as u64) << Self::PLACE_BITS | place)
    }

    pub fn part(self) -> usize {
        (self.0 >> Self::PLACE_BITS) as usize
    }

    /// Whether the row is in a random sample of 2^−`halvings` of the rows. Each such sample lies
    /// within the larger ones.
    pub fn is_sampled(self, halvings: u32) -> bool {
        crate::random::Random::new(self.0).bits().leading_zeros() >= halvings
    }
}

/// Two columns that the user asked to cross.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnPair {
    pub columns: [usize; 2],
    /// For each column, the index of the basis to use, counted from the finest.
    pub choices: [usize; 2],
}

impl ColumnPair {
    /// A date crossed with itself is its hour by its weekday.
    pub fn asked(a: usize, b: usize) -> Self {
        Self { columns: [a, b], choices: [0, usize::from(a == b)] }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let [a, b] = other.columns;
        self.columns == [a, b] || self.columns == [b, a]
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    pub origins: Vec<Origin>,
    pub parts: Vec<SourcePart>,
    /// Whether the table was read from files rather than from the user's array.
    pub is_file: bool,
    pub is_sheet: bool,
    pub naming: Naming,
    pub text: TextOptions,
    pub crosses: Vec<ColumnPair>,
    /// Whether this is a chunk of a stream, so that later chunks may bring new terms and
    /// categories.
    pub is_partial: bool,
    /// Whether a partial table was drawn from the whole stream, and not from its start.
    pub is_sample: bool,
    /// Whether a split by group or time held these rows out, so that their categories may be new.
    pub is_held_apart: bool,
    /// The rows that stand for many copies each, ascending.
    pub frequent_rows: Vec<u32>,
    /// The user's own spellings of a missing value. Such cells are empty already.
    pub missing: Vec<String>,
    /// Whether each label is a class just as it is spelled.
    pub labels_as_spelled: bool,
    /// Whether `label_fault` is only that some rows have no label.
    pub lacks_some_labels: bool,
    /// Why the rows have no labels. Raised only if labels are needed, since prediction needs none.
    pub label_fault: Option<Error>,
    /// What the reader guessed or found suspicious.
    pub warnings: Vec<Warning>,
}

impl Table {
    /// A table of the first `width` columns of a numeric matrix.
    pub fn of_matrix(x: &Matrix, width: usize) -> Result<Self> {
        x.check_finite(0..x.rows())?;
        let builders = (0..width).map(|_| ColumnBuilder::new(width));
        let mut builders = builders.collect::<Result<Vec<_>>>()?;
        let mut cells = vec![0.0; width];
        for row in 0..x.rows() {
            cells.fill(0.0);
            x.row(row).for_each(|j, value| cells.get_mut(j).into_iter().for_each(|c| *c = value));
            for (builder, &cell) in builders.iter_mut().zip(&cells) {
                builder.set_number(row, cell.into(), false)?;
            }
        }
        let column = |builder: ColumnBuilder| {
            Ok(Column { kind: Kind::Numeric, ..builder.finish(String::new(), x.rows())? })
        };
        Ok(Self {
            columns: builders.into_iter().map(column).collect::<Result<_>>()?,
            origins: memory::collected((0..x.rows()).map(|row| Origin::new(0, row as u64)))?,
            parts: vec![SourcePart::default()],
            ..Self::default()
        })
    }

    pub fn rows(&self) -> usize {
        self.origins.len()
    }

    pub fn bytes(&self) -> usize {
        8 * self.rows() + self.columns.iter().map(Column::bytes).sum::<usize>()
    }

    /// The number of columns, not counting trailing empty ones such as a trailing delimiter makes.
    pub fn filled_width(&self) -> usize {
        self.columns.iter().rposition(|column| column.codes.filled > 0).map_or(0, |last| last + 1)
    }

    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        Ok(Self {
            columns: self
                .columns
                .iter()
                .map(|column| column.select(rows))
                .collect::<Result<_>>()?,
            origins: memory::collected(rows.iter().map(|&row| self.origins[row as usize]))?,
            parts: self.parts.clone(),
            crosses: self.crosses.clone(),
            label_fault: self.label_fault.clone(),
            warnings: self.warnings.clone(),
            frequent_rows: Vec::new(),
            missing: self.missing.clone(),
            ..*self
        })
    }

    /// The table with these spellings as empty cells too.
    pub fn without(&self, missing: &[String]) -> Result<Cow<'_, Self>> {
        if missing.iter().all(|spelling| self.missing.contains(spelling)) {
            return Ok(Cow::Borrowed(self));
        }
        let columns =
            self.columns.iter().map(|column| column.without(missing)).collect::<Result<_>>()?;
        Ok(Cow::Owned(Self { columns, ..self.clone() }))
    }

    /// Adds a row's file and line to an error.
    pub fn locate(&self, row: usize, error: Error) -> Error {
        let Origin(origin) = self.origins[row];
        let part = &self.parts[(origin >> Origin::PLACE_BITS) as usize];
        part.locate(origin & ((1 << Origin::PLACE_BITS) - 1), error)
    }

    /// A row's line or number. It has no file name, since a model saves its warnings.
    pub fn place(&self, row: usize) -> String {
        let Origin(origin) = self.origins[row];
        let part = (origin >> Origin::PLACE_BITS) as usize;
        let unit = if self.parts[part].has_lines { "line" } else { "row" };
        let file =
            if self.parts.len() > 1 { format!(" of file {}", part + 1) } else { String::new() };
        format!("{unit} {}{file}", origin & ((1 << Origin::PLACE_BITS) - 1))
    }

    /// Whether the rows show the range of each column, as a stream's first chunk may not.
    pub fn is_representative(&self) -> bool {
        !self.is_partial || self.is_sample
    }

    /// As [`Self::locate`], for the first row that has the value `code` in `column`.
    pub fn locate_value(&self, column: usize, code: usize, error: Error) -> Error {
        match self.columns[column].first_row(|held| held == code) {
            Some(row) => self.locate(row, error),
            None => error,
        }
    }

    /// How a column is named in a message.
    pub fn title(&self, column: usize) -> String {
        match self.columns[column].whole_name() {
            "" => format!("column {column}"),
            name => format!("column {}", quoted(name)),
        }
    }

    /// A warning whose message is the column's title followed by `rest`.
    pub fn warning(&self, column: usize, code: &str, rest: &str) -> Warning {
        let warning = Warning::new(code, format!("{} {rest}", self.title(column)));
        match self.columns[column].whole_name() {
            "" => warning.about(column.to_string()),
            name => warning.about(name),
        }
    }

    pub fn exposure_column(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.kind == Kind::Exposure)
    }

    /// Each row's exposure, from column `at`.
    pub fn exposures(&self, at: usize) -> Result<Vec<f64>> {
        let column = &self.columns[at];
        let exposure =
            |code: usize| column.number(code).filter(|exposure| (1e-18..1e18).contains(exposure));
        if let Some(row) = column.first_row(|code| exposure(code).is_none()) {
            let cell = quoted(&*column.cell(row));
            let error = error!(
                InvalidData,
                "the exposure {cell} in {} is not a number above 0",
                self.title(at)
            );
            return Err(self.locate(row, error));
        }
        memory::collected(
            (0..self.rows()).map(|row| exposure(column.codes.get(row)).unwrap_or(1.0)),
        )
    }

    /// An error for the first non-numeric label, for a task that needs numbers.
    pub fn label_word(&self) -> Option<Error> {
        let at = self.label_column()?;
        let column = &self.columns[at];
        let row = column.first_row(|code| column.number(code).is_none())?;
        let cell = quoted(&*column.cell(row));
        let title = self.title(at);
        let error = error!(
            InvalidData,
            "a regression needs numbers as labels, but {cell} in {title} is not one: mend it or \
             remove the row"
        );
        Some(self.locate(row, error))
    }

    /// The error for a name that is not among the columns.
    pub fn lacks(&self, name: &str, wanted_by: &str) -> Error {
        const MAX_SHOWN: usize = 20;
        let shown: Vec<_> = self.columns.iter().take(MAX_SHOWN).map(|c| quoted(&c.name)).collect();
        let more = if self.columns.len() > MAX_SHOWN { ", …" } else { "" };
        let name = quoted(name);
        let shown = shown.join(", ");
        let is_guess = self.naming == Naming::LikelyHeader;
        let mend = if is_guess { ". If those are data, pass header: false" } else { "" };
        let sheet =
            if self.is_sheet { ". If the table is on another sheet, pass sheet" } else { "" };
        error!(
            InvalidData,
            "there is no column {name} for {wanted_by}; there are {shown}{more}{mend}{sheet}"
        )
    }
}

/// A column's name for loose matching: case-folded, without spaces, `_`, `-` or `#`.
pub fn loose_name(name: &str) -> String {
    let mut name = folded(name);
    name.retain(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '#'));
    name
}

/// Finds columns by their exact name or, failing that, by their [`loose_name`].
#[derive(Default)]
pub struct ColumnIndex {
    exact: ColumnsByKey,
    /// Made when a name is first not found exactly.
    loose: OnceLock<Result<ColumnsByKey>>,
}

#[derive(Default)]
struct ColumnsByKey {
    keys: Terms,
    /// Each key's column; `None` if the key is ambiguous.
    columns: Vec<Option<usize>>,
}

impl ColumnsByKey {
    fn add(&mut self, key: &str, column: Option<usize>) -> Result<()> {
        match self.columns.get_mut(self.keys.add(key)?) {
            Some(shared) => *shared = None,
            None => self.columns.push(column),
        }
        Ok(())
    }

    fn loosened(&self) -> Result<Self> {
        let mut loose = Self::default();
        for (key, &column) in self.keys.iter().zip(&self.columns) {
            loose.add(&loose_name(key), column)?;
        }
        Ok(loose)
    }

    fn find(&self, key: &str) -> Option<Option<usize>> {
        self.keys.find(key).map(|id| self.columns[id])
    }
}

impl ColumnIndex {
    pub fn new(table: &Table) -> Result<Self> {
        let mut index = Self::default();
        for (at, column) in table.columns.iter().enumerate() {
            index.exact.add(&column.name, Some(at))?;
        }
        Ok(index)
    }

    /// The columns `name.0`, `name.1` and so on, up to the first gap.
    pub fn items(&self, name: &str) -> Vec<usize> {
        (0..).map_while(|item| self.find(&format!("{name}.{item}")).ok().flatten()).collect()
    }

    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let mut found = self.exact.find(name);
        if found.is_none() {
            let loose = self.loose.get_or_init(|| self.exact.loosened());
            found = loose.as_ref().map_err(Error::clone)?.find(&loose_name(name));
        }
        let shared = || error!(InvalidData, "two columns are called {}: rename one", quoted(name));
        found.map(|at| at.ok_or_else(shared)).transpose()
    }
}

/// A column as the user names it.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(from = "Label")]
pub enum ColumnKey {
    Name(String),
    Position(usize),
}

impl From<Label> for ColumnKey {
    fn from(key: Label) -> Self {
        match key {
            Label::Number(at) if at >= 0.0 && at.fract() == 0.0 => Self::Position(at as usize),
            name => Self::Name(name.text()),
        }
    }
}

impl ColumnIndex {
    /// The column that `key` names in an `option`. With `nested`, also the columns inside it, as
    /// `user.age` is inside `user`.
    pub fn resolve(
        &self,
        table: &Table,
        key: &ColumnKey,
        option: &str,
        nested: bool,
    ) -> Result<Vec<usize>> {
        let width = table.columns.len();
        let name = match key {
            &ColumnKey::Position(at) => {
                ensure!(
                    at < width,
                    InvalidOption,
                    "there is no column {at}: the {width} columns are counted from 0"
                );
                return Ok(vec![at]);
            }
            ColumnKey::Name(name) => name,
        };
        ensure!(
            table.naming != Naming::None,
            InvalidOption,
            "the columns have no names, so give {} by its position",
            quoted(name)
        );
        let mut columns = Vec::from_iter(self.find(name)?);
        if nested && (table.naming == Naming::Keys || columns.is_empty()) {
            let is_inside =
                |path: &str| path.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
            columns.extend((0..width).filter(|&at| is_inside(&table.columns[at].name)));
        }
        if columns.is_empty() {
            let mut error = table.lacks(name, &format!("the {option} option"));
            error.code = error::Code::InvalidOption;
            return Err(error);
        }
        Ok(columns)
    }
}

pub const LONGEST_WORD_RUN: u32 = 5;
pub const LONGEST_CHARACTER_RUN: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ngrams {
    /// The longest word n-gram; 0 for no words.
    pub words: u32,
    /// The shortest and the longest character n-gram.
    pub characters: Option<(u32, u32)>,
}

impl Default for Ngrams {
    fn default() -> Self {
        Self { words: 1, characters: None }
    }
}

impl Ngrams {
    pub fn check(self) -> Result<()> {
        let words = self.words;
        ensure!(
            words <= LONGEST_WORD_RUN && (words > 0 || self.characters.is_some()),
            InvalidOption,
            "wordNgrams must be from 1 to {LONGEST_WORD_RUN}, or 0 with charNgrams, not {words}"
        );
        let (least, most) = self.characters.unwrap_or((1, 1));
        ensure!(
            1 <= least && least <= most && most <= LONGEST_CHARACTER_RUN,
            InvalidOption,
            "charNgrams must be [shortest, longest] from 1 to {LONGEST_CHARACTER_RUN}, not [{least}, {most}]"
        );
        Ok(())
    }
}
