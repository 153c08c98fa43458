//! Records of either syntax, collected into columns.

use super::MOST_COLUMNS;
use super::delimited::Splitter;
use super::json::{self, Types};
use super::lines::{Unread, count, first_line, is_comment};
use crate::data::{Column, Naming, Table, Terms, composed};
use crate::error::{Result, quoted};
use crate::{ensure, error, memory};

pub struct DelimitedRows {
    pub splitter: Splitter,
    /// The line that set the number of columns.
    first_line: u64,
}

impl DelimitedRows {
    pub fn new(splitter: Splitter) -> Self {
        Self { splitter, first_line: 0 }
    }

    /// Reads the first record and gives its length; `None` if it is not all there.
    pub fn read(&mut self, unread: Unread, table: &mut Table) -> Result<Option<usize>> {
        let Unread { text, is_all, line } = unread;
        let (width, top) = (table.columns.len(), first_line(text));
        if width > 1 && is_comment(top) && count(self.splitter.delimiter, top) + 1 < width {
            return Ok(Some(top.len()));
        }
        let Some(length) = self.splitter.split(text, is_all, (width > 0).then_some(width))? else {
            return Ok(None);
        };
        let fields = &self.splitter.fields;
        let has_header = table.naming != Naming::None;
        if width == 0 {
            let name =
                |field| if has_header { composed(field).into_owned() } else { String::new() };
            table.columns =
                fields.iter().map(|f| Column { name: name(f), ..Column::default() }).collect();
            if let Some(name) = table.columns[0].name.strip_prefix("# ") {
                table.columns[0].name = name.to_owned();
            }
            self.first_line = line;
        }
        // Files joined end to end repeat their header.
        let is_header = || width > 1 && fields.iter().eq(table.columns.iter().map(|c| &c.name));
        if fields.iter().all(str::is_empty) || (has_header && (width == 0 || is_header())) {
            return Ok(Some(length));
        }
        let width = table.columns.len();
        // A delimiter at the end of the header, or of a row, is no column.
        let lacks_only_blanks =
            table.columns.iter().skip(fields.len()).all(|c| has_header && c.name.is_empty());
        if !lacks_only_blanks || !fields.iter().skip(width).all(str::is_empty) {
            let (found, first) = (fields.len(), self.first_line);
            let mend = if found < width {
                "the row may be cut short"
            } else {
                "quote a field that holds the delimiter"
            };
            return Err(error!(
                Parse,
                "the row has {found} fields, and line {first} has {width}: {mend}. If the table \
                 starts lower or is split otherwise, pass skipLines or delimiter"
            ));
        }
        for (at, column) in table.columns.iter_mut().enumerate() {
            column.cells.push(if at < fields.len() { fields.get(at) } else { "" })?;
        }
        memory::push(&mut table.origins, line)?;
        Ok(Some(length))
    }
}

/// JSON Lines, or one array of records.
#[derive(Default)]
pub struct JsonRows {
    keys: Terms,
    /// For each column.
    pub types: Vec<Types>,
    pub is_in_array: bool,
}

impl JsonRows {
    /// As [`DelimitedRows::read`]. A column is left short until it next has a value.
    pub fn read(&mut self, unread: Unread, table: &mut Table) -> Result<Option<usize>> {
        let Unread { text, is_all, line } = unread;
        let is_between = |c: char| c.is_whitespace() || c == ',';
        match text.chars().next() {
            Some(c) if is_between(c) => return Ok(Some(c.len_utf8())),
            Some('{') => {}
            _ if !table.is_file => {}
            Some(c @ ('[' | ']')) if self.is_in_array == (c == ']') => {
                self.is_in_array = c == '[';
                return Ok(Some(1));
            }
            _ if is_comment(text) => return Ok(Some(first_line(text).len())),
            _ => {
                let found = quoted(first_line(text).trim_end());
                return Err(error!(Parse, "expected a JSON object and found {found}"));
            }
        }
        let Some(value) = json::first_value(text, is_all)? else { return Ok(None) };
        let naming = if value.starts_with('{') { Naming::Keys } else { Naming::None };
        ensure!(
            self.keys.is_empty() || naming == table.naming,
            InvalidData,
            "records must be all objects or all arrays"
        );
        table.naming = naming;
        let (width, mut cells) = (table.columns.len(), 0);
        json::each_cell(value, "", 0, &mut |key, cell, types| {
            cells += 1;
            self.set(table, key, cell, types)
        })?;
        ensure!(
            naming == Naming::Keys || width == 0 || cells == width,
            ShapeMismatch,
            "the record has {cells} values, and earlier ones have {width}"
        );
        memory::push(&mut table.origins, line)?;
        Ok(Some(value.len()))
    }

    fn set(&mut self, table: &mut Table, key: &str, cell: &str, types: Types) -> Result<()> {
        let (at, row) = (self.keys.add(key)?, table.rows());
        if at == table.columns.len() {
            ensure!(
                at < MOST_COLUMNS,
                LimitExceeded,
                "the records are over the limit of {MOST_COLUMNS} columns"
            );
            let name = if table.naming == Naming::Keys { composed(key.trim()) } else { "".into() };
            table.columns.push(Column { name: name.into_owned(), ..Column::default() });
            self.types.push(Types::default());
        }
        let (cells, seen) = (&mut table.columns[at].cells, &mut self.types[at]);
        ensure!(cells.len() <= row, Parse, "the key {} is given twice", quoted(key));
        seen.strings |= types.strings;
        seen.booleans |= types.booleans;
        seen.numbers |= types.numbers;
        cells.pad(row)?;
        cells.push(cell)
    }
}
