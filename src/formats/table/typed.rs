//! Columns that the decoders have made of Parquet or Arrow, added to a table with no parsing.

use super::sheet::{OpenColumn, Sheet};
use super::wire::{CellType, Role, WireColumn};
use crate::data::{BLOCK_CELLS, Naming, PackedCell, Types};
use crate::error::{Error, Result};
use crate::work::Work;
use crate::{ensure, error, memory};

fn damaged<T>(_: T) -> Error {
    error!(Parse, "a batch of columns is damaged")
}

fn items<T: bytemuck::Pod>(bytes: &[u8]) -> impl ExactSizeIterator<Item = T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

impl WireColumn<'_> {
    fn types(&self) -> Types {
        let has = |cell_type| self.cell_type == cell_type && !self.values.is_empty();
        Types {
            strings: has(CellType::String) && self.values.iter().any(|&byte| byte != 0),
            booleans: has(CellType::Boolean),
            numbers: has(CellType::Number) || has(CellType::Digits),
            lists: has(CellType::Labels),
            categories: self.role == Role::Category,
            index: self.role == Role::Index,
            ..Types::default()
        }
    }

    fn add_to(&self, column: &mut OpenColumn, first_row: usize, count: usize) -> Result<()> {
        column.types.add(self.types());
        let is_text = !matches!(self.cell_type, CellType::Number | CellType::Time);
        let values = self.values.len() / size_of::<u64>();
        let gapped = memory::collected(items::<u32>(self.rows))?;
        let fits = match gapped.last() {
            Some(&last) => {
                gapped.len() == values
                    && (last as usize) < count
                    && gapped.is_sorted_by(|a, b| a < b)
            }
            None => values == 0 || values == count,
        };
        ensure!(fits, Parse, "a batch of columns is damaged");
        let row_of = |at: usize| first_row + gapped.get(at).map_or(at, |&row| row as usize);
        let mut blocks =
            (0..).step_by(BLOCK_CELLS).zip(self.values.chunks(BLOCK_CELLS * size_of::<u64>()));
        if !is_text {
            let is_time = self.cell_type == CellType::Time;
            return blocks.try_for_each(|(first, words)| {
                column.cells.set_numbers(items(words), is_time, |at| row_of(first + at))
            });
        }

        let text = str::from_utf8(self.text).map_err(damaged)?;
        let mut block = [PackedCell::default(); BLOCK_CELLS];
        for (first, words) in blocks {
            let cells = block
                .iter_mut()
                .zip(items(words))
                .map(|(cell, word)| *cell = PackedCell(word))
                .count();
            let text_of = |span| text.get(span).unwrap_or_default();
            column.cells.set_cells(&block[..cells], text_of, |at| row_of(first + at))?;
        }
        Ok(())
    }
}

/// Adds a batch of `count` rows.
pub fn add(mut batch: &[u8], count: usize, sheet: &mut Sheet, work: &Work) -> Result<()> {
    if sheet.columns.is_empty() {
        sheet.naming = Naming::Header;
    }
    let mut columns: Vec<Option<WireColumn>> = Vec::new();
    while !batch.is_empty() {
        let column: WireColumn;
        (column, batch) = postcard::take_from_bytes(batch).map_err(damaged)?;
        let mut at = sheet.column_of(column.name)?;
        let mut copy = 1;
        while columns.get(at).is_some_and(Option::is_some) {
            copy += 1;
            let name = sheet.numbered(column.name, copy)?;
            at = sheet.column_of(&name)?;
        }
        columns.resize_with(columns.len().max(at + 1), || None);
        columns[at] = Some(column);
    }
    let first_row = sheet.rows();
    sheet.fill(work, |at, open| match columns.get(at) {
        Some(Some(column)) => column.add_to(open, first_row, count),
        _ => Ok(()),
    })?;
    sheet.end_rows(sheet.typed_rows, &memory::collected(0..count as u32)?)?;
    sheet.typed_rows += count as u64;
    Ok(())
}
