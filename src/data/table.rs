//! Raw columns. They stay text, so that a model reads any file by its own recipe.

use super::cells::Decimal;
use super::terms::Terms;
use super::unicode::folded;
use super::{Ngrams, Texts};
use crate::error::{Error, Result, quoted};
use crate::{ensure, error, memory};

pub const MOST_HASH_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    Label,
    Numeric,
    Categorical,
    Text,
    #[default]
    Ignored,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Label => "label",
            Self::Numeric => "numeric",
            Self::Categorical => "categorical",
            Self::Text => "text",
            Self::Ignored => "ignored",
        }
    }

    /// The option that lists columns of this kind.
    pub fn option(self) -> &'static str {
        if self == Self::Ignored { "ignore" } else { self.name() }
    }

    pub fn is_feature(self) -> bool {
        !matches!(self, Self::Label | Self::Ignored)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    pub name: String,
    /// What training makes of it. A fitted recipe pays no heed to this.
    pub kind: Kind,
    /// `None` until a number has shown which it is.
    pub decimal: Option<Decimal>,
    /// One per row, without the white space around it.
    pub cells: Texts,
}

impl Column {
    pub fn number(&self, cell: &str) -> Option<f64> {
        self.decimal.unwrap_or(Decimal::Point).parse(cell)
    }
}

/// Where the columns' names came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Naming {
    /// There are none, and columns are known by position.
    #[default]
    None,
    Header,
    /// A first row that reads like names, though nothing proves that it is not data.
    LikelyHeader,
    /// The keys of records, which may leave out a missing value.
    Keys,
}

/// How text columns become features.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextOptions {
    pub ngrams: Ngrams,
    /// Terms share `2^bits` features, in place of one each.
    pub hash_bits: Option<u32>,
    pub without_idf: bool,
    /// A term in fewer training rows is left out of the vocabulary.
    pub min_rows: Option<u32>,
}

impl TextOptions {
    pub fn check(&self) -> Result<()> {
        let bits = self.hash_bits.unwrap_or(1);
        ensure!(
            (1..=MOST_HASH_BITS).contains(&bits),
            InvalidOption,
            "hashBits must be from 1 to {MOST_HASH_BITS}, not {bits}"
        );
        ensure!(
            self.hash_bits.is_none() || self.min_rows.is_none(),
            InvalidOption,
            "minRows has no effect on hashed text, which keeps every term"
        );
        self.ngrams.check()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Each row's line in its file or, unless `is_file`, its index in the user's array.
    pub origins: Vec<u64>,
    pub is_file: bool,
    pub naming: Naming,
    pub text: TextOptions,
    /// A chunk of a stream, whose later chunks will bring new terms and categories.
    pub is_partial: bool,
    /// Why the rows have no labels. That is no fault in rows that are only to be predicted.
    pub label_fault: Option<Error>,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.origins.len()
    }

    pub fn bytes(&self) -> usize {
        8 * self.rows() + self.columns.iter().map(|column| column.cells.bytes()).sum::<usize>()
    }

    /// The number of columns, without those that only a delimiter at the end of each line makes.
    pub fn filled_width(&self) -> usize {
        let is_filled = |column: &Column| column.cells.iter().any(|cell| !cell.is_empty());
        self.columns.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    /// The same columns with no rows.
    pub fn emptied(&self) -> Self {
        let emptied = |column: &Column| Column {
            name: column.name.clone(),
            cells: Texts::default(),
            ..*column
        };
        Self {
            columns: self.columns.iter().map(emptied).collect(),
            origins: Vec::new(),
            label_fault: self.label_fault.clone(),
            ..*self
        }
    }

    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let mut picked = self.emptied();
        picked.origins = memory::collected(rows.iter().map(|&row| self.origins[row as usize]))?;
        for (target, source) in picked.columns.iter_mut().zip(&self.columns) {
            target.cells = source.cells.select(rows)?;
        }
        Ok(picked)
    }

    /// Says where in the user's input an error is.
    pub fn locate(&self, origin: u64, error: Error) -> Error {
        if self.is_file {
            return error.at_line(origin);
        }
        error.within(format_args!("row {origin}"))
    }

    /// A column as it stands in a message.
    pub fn title(&self, column: usize) -> String {
        match self.columns[column].name.as_str() {
            "" => format!("column {column}"),
            name => format!("column {}", quoted(name)),
        }
    }

    /// The error for a name that is not among the columns.
    pub fn lacks(&self, name: &str, wanted_by: &str) -> Error {
        const MOST_SHOWN: usize = 20;
        let shown: Vec<_> = self.columns.iter().take(MOST_SHOWN).map(|c| quoted(&c.name)).collect();
        let more = if self.columns.len() > MOST_SHOWN { ", …" } else { "" };
        let (name, shown) = (quoted(name), shown.join(", "));
        let is_guess = self.naming == Naming::LikelyHeader;
        let mend = if is_guess { ". If those are data, pass header: false" } else { "" };
        error!(
            InvalidData,
            "there is no column {name} for {wanted_by}; there are {shown}{more}{mend}"
        )
    }
}

/// What is left of a column's name without its case, spaces and the like.
pub fn loose_name(name: &str) -> String {
    folded(name).chars().filter(|&c| !c.is_whitespace() && !matches!(c, '_' | '-' | '#')).collect()
}

/// Finds columns by their exact name or, failing that, by their [`loose_name`].
#[derive(Default)]
pub struct ColumnIndex {
    keys: Terms,
    /// For each key; `None` where columns share it.
    columns: Vec<Option<usize>>,
}

impl ColumnIndex {
    pub fn new(table: &Table) -> Result<Self> {
        let mut index = Self::default();
        for (at, column) in table.columns.iter().enumerate() {
            for key in Self::keys(&column.name) {
                match index.columns.get_mut(index.keys.add(&key)?) {
                    Some(shared) => *shared = None,
                    None => index.columns.push(Some(at)),
                }
            }
        }
        Ok(index)
    }

    fn keys(name: &str) -> [String; 2] {
        [format!("={name}"), format!("~{}", loose_name(name))]
    }

    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let id = Self::keys(name).iter().find_map(|key| self.keys.find(key));
        let shared = || error!(InvalidData, "two columns are called {}: rename one", quoted(name));
        id.map(|id| self.columns[id].ok_or_else(shared)).transpose()
    }
}
