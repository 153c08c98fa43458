//! Records that name their values, collected into columns: JSON, and fastText's lines.

use super::json;
use super::pieces::{Cursor, RecordSyntax, first_line, is_comment};
use super::sheet::Sheet;
use super::{InputKind, MAX_COLUMNS, TableOptions};
use crate::data::{Naming, Terms, Texts, Types};
use crate::error::{Result, quoted};
use crate::formats::detect::FAST_TEXT_LABEL;
use crate::work::Work;
use crate::{ensure, error, memory};

#[derive(Default)]
pub struct KeyedRows {
    is_fast_text: bool,
    /// Whether the values are the items of the user's array, which need not be objects.
    is_items: bool,
    /// The loose name of the key whose array is a list of labels, and not several columns.
    label: String,
    /// Whether the reader is inside a top-level array of records.
    pub is_in_array: bool,
    /// Whether the first record is an object, and its number of values.
    shape: Option<(bool, usize)>,
}

/// One piece's records, stored by key.
#[derive(Default)]
pub struct Records {
    keys: Terms,
    /// The cells of each key.
    cells: Vec<KeyCells>,
    /// For each row, the number of lines before it in the piece.
    lines: Vec<u32>,
    is_in_array: bool,
    shape: Option<(bool, usize)>,
}

#[derive(Default)]
struct KeyCells {
    rows: Vec<u32>,
    texts: Texts,
    types: Types,
}

impl Records {
    /// Sets a value in the current row.
    fn set(&mut self, key: &str, cell: &str, types: Types) -> Result<()> {
        let at = self.keys.add(key)?;
        let row = self.lines.len() as u32;
        ensure!(
            at < MAX_COLUMNS,
            LimitExceeded,
            "the records are over the limit of {MAX_COLUMNS} columns"
        );
        if at == self.cells.len() {
            memory::push(&mut self.cells, KeyCells::default())?;
        }
        let cells = &mut self.cells[at];
        ensure!(cells.rows.last() != Some(&row), Parse, "the key {} is given twice", quoted(key));
        cells.types.add(types);
        memory::push(&mut cells.rows, row)?;
        cells.texts.push(cell)
    }
}

impl KeyedRows {
    pub fn json(options: &TableOptions) -> Self {
        Self {
            is_items: options.input == InputKind::Items,
            label: options.label_key(),
            ..Self::default()
        }
    }

    pub fn fast_text() -> Self {
        Self { is_fast_text: true, shape: Some((true, 2)), ..Self::default() }
    }

    /// Reads a record or a separator, and returns its length; `None` if it is incomplete.
    fn read_json(&self, cursor: &Cursor, records: &mut Records) -> Result<Option<usize>> {
        let text = cursor.rest();
        match text.chars().next() {
            Some(c) if c.is_whitespace() || c == ',' => return Ok(Some(c.len_utf8())),
            Some('{') => {}
            _ if self.is_items => {}
            Some(c @ ('[' | ']')) if records.is_in_array == (c == ']') => {
                records.is_in_array = c == '[';
                return Ok(Some(1));
            }
            _ if is_comment(text) => return Ok(Some(first_line(text).len())),
            _ => {
                let found = quoted(first_line(text).trim_end());
                return Err(error!(Parse, "expected a JSON object and found {found}"));
            }
        }
        let Some((value, length)) = json::first_value(text, cursor.is_all)? else {
            return Ok(None);
        };
        let is_object = value.starts_with('{');
        let mut cells = 0;
        json::each_cell(&value, "", 0, &self.label, &mut |key, cell, types| {
            cells += 1;
            records.set(key, cell, types)
        })?;
        let (are_objects, width) = *records.shape.get_or_insert((is_object, cells));
        ensure!(is_object == are_objects, InvalidData, "records must be all objects or all arrays");
        ensure!(
            is_object || cells == width,
            ShapeMismatch,
            "the record has {cells} values, and earlier ones have {width}"
        );
        memory::push(&mut records.lines, cursor.lines as u32)?;
        Ok(Some(length))
    }

    /// `__label__a __label__b some text`, with the labels anywhere among the words.
    fn read_fast_text(cursor: &Cursor, records: &mut Records) -> Result<Option<usize>> {
        let line = first_line(cursor.rest());
        if !line.trim().is_empty() {
            let mut labels = Vec::new();
            let mut text = String::new();
            let mut rest = line;
            while let Some((before, after)) = rest.split_once(FAST_TEXT_LABEL) {
                let label;
                (label, rest) = after.split_once(char::is_whitespace).unwrap_or((after, ""));
                memory::push(&mut labels, label.trim_end_matches(','))?;
                memory::extend_text(&mut text, before)?;
            }
            memory::extend_text(&mut text, rest)?;
            let words = Types { words: labels.len() > 1, ..Types::default() };
            records.set("label", &labels.join(" "), words)?;
            records.set("text", text.trim(), Types::default())?;
            memory::push(&mut records.lines, cursor.lines as u32)?;
        }
        Ok(Some(line.len()))
    }
}

impl RecordSyntax for KeyedRows {
    type Batch = Records;

    const QUOTES_SPAN_LINES: bool = false;

    fn parse(&self, cursor: &mut Cursor, end: usize, records: &mut Records) -> Result<()> {
        records.is_in_array = self.is_in_array;
        records.shape = self.shape;
        while cursor.at < end {
            if cursor.skip_blank_lines(end) {
                continue;
            }
            let read = match self.is_fast_text {
                true => Self::read_fast_text(cursor, records),
                false => self.read_json(cursor, records),
            };
            let Some(length) = read? else { break };
            cursor.advance(length);
        }
        Ok(())
    }

    fn changes_nothing(&self, records: &Records) -> bool {
        (records.is_in_array, records.shape) == (self.is_in_array, self.shape)
    }

    fn add(
        &mut self,
        _: &str,
        batches: &[(u64, Records)],
        sheet: &mut Sheet,
        work: &Work,
    ) -> Result<()> {
        let mut parts: Vec<Vec<(usize, &KeyCells)>> = Vec::new();
        for (before, records) in batches {
            self.is_in_array = records.is_in_array;
            self.shape = records.shape;
            if sheet.columns.is_empty() && self.shape.is_some_and(|(are_objects, _)| are_objects) {
                sheet.naming = Naming::Keys;
            }
            for (key, cells) in records.keys.iter().zip(&records.cells) {
                let at = sheet.column_of(key)?;
                parts.resize_with(parts.len().max(at + 1), Vec::new);
                parts[at].push((sheet.rows(), cells));
            }
            sheet.end_rows(*before, &records.lines)?;
        }
        sheet.fill(work, |at, column| {
            for &(first_row, cells) in parts.get(at).into_iter().flatten() {
                column.types.add(cells.types);
                for (&row, text) in cells.rows.iter().zip(cells.texts.iter()) {
                    column.cells.set_text(first_row + row as usize, text)?;
                }
            }
            Ok(())
        })
    }
}
