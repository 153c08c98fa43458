//! Encodes a table straight into its sparse feature matrix, in parallel over "runs" of rows.

use std::ops::Range;

use super::cross::{Factor, functions_at};
use super::encoding::{Encoding, Parsed, Source};
use super::text::Tokenised;
use super::{ColumnRecipe, Encode};
use crate::data::{Column, Table};
use crate::error::Result;
use crate::tensor::{Matrix, Structure};
use crate::work::Work;
use crate::{ensure, memory, simd};

/// The text in one run: a few milliseconds' work. Every run looks up the common terms again, so
/// shorter runs would waste time.
const RUN_TEXT_BYTES: usize = 1 << 19;
/// A run is written column by column, so its entries should stay in the processor's cache.
const RUN_ENTRIES: usize = 1 << 15;

/// A run: the consecutive rows that one task encodes.
pub struct RowBatch {
    rows: Range<usize>,
    /// One per text column.
    pub texts: Vec<Tokenised>,
}

/// Runs `task` on the items in parallel, pausing between waves. Returns the first error in item
/// order.
pub async fn try_each<T: Send>(
    items: &mut [T],
    each_between_pauses: usize,
    work: &Work,
    task: impl Fn(&mut T) -> Result<()> + Sync,
) -> Result<()> {
    for wave in items.chunks_mut(each_between_pauses * work.workers()) {
        let mut wave: Vec<_> = wave.iter_mut().map(|item| (item, Ok(()))).collect();
        work.each_long(&mut wave, |_, (item, outcome)| *outcome = task(item));
        wave.into_iter().try_for_each(|(_, outcome)| outcome)?;
        work.pause().await?;
    }
    Ok(())
}

/// The columns per worker between two pauses. With fewer, uneven columns would leave workers idle.
pub fn columns_per_wave(table: &Table) -> usize {
    (RUN_ENTRIES / table.rows().max(1)).max(4)
}

/// The runs per worker between two pauses. A run without text takes under a millisecond.
fn batches_per_wave(recipe: &ColumnRecipe) -> usize {
    if recipe.texts().next().is_some() { 2 } else { 32 }
}

/// Turns the runs' term counts into tf-idf features.
pub async fn weigh(recipe: &ColumnRecipe, batches: &mut [RowBatch], work: &Work) -> Result<()> {
    if recipe.texts().next().is_none() {
        return Ok(());
    }
    try_each(batches, batches_per_wave(recipe), work, |batch| {
        recipe.texts().zip(&mut batch.texts).try_for_each(|(text, parsed)| text.weigh(parsed))
    })
    .await
}

/// How many entries each of an input's cells makes, where that is known without encoding them.
#[derive(Default)]
enum Entries {
    #[default]
    Unknown,
    Always(u32),
    ByCode(Vec<u8>),
}

/// An input that is ready to be written.
#[derive(Default)]
struct Ready {
    /// What [`Encode::prepare`] has made of its values.
    prepared: Option<Parsed>,
    entries: Entries,
}

/// A table whose columns are matched to a recipe's inputs and parsed.
pub struct Encoder<'a> {
    pub table: &'a Table,
    /// For each input, its column; `None` for a key that no record has.
    pub columns: Vec<Option<usize>>,
    pub parsed: Vec<Parsed>,
}

impl<'a> Encoder<'a> {
    pub async fn new(
        recipe: &ColumnRecipe,
        table: &'a Table,
        columns: Vec<Option<usize>>,
        work: &Work,
    ) -> Result<Self> {
        let mut tasks = memory::collected((0..columns.len()).map(|at| (at, Parsed::default())))?;
        try_each(&mut tasks, columns_per_wave(table), work, |(input, parsed)| {
            let source = columns[*input].map(|at| Source { table, at });
            recipe.inputs[*input].encoding.parse(source).map(|read| *parsed = read)
        })
        .await?;
        Ok(Self { table, columns, parsed: tasks.into_iter().map(|task| task.1).collect() })
    }

    /// Splits the rows into runs, and tokenises their texts.
    pub async fn batches(&self, recipe: &ColumnRecipe, work: &Work) -> Result<Vec<RowBatch>> {
        let rows = self.table.rows();
        let mut text_bytes = 0;
        let mut cells = 0;
        for (input, column) in recipe.inputs.iter().zip(&self.columns) {
            let Some(column) = column.map(|at| &self.table.columns[at]) else { continue };
            cells += column.codes.filled;
            if let Encoding::Text(text) = &input.encoding {
                let values = column.values.count().min(rows).max(1);
                let each = column.bytes() / column.values.count().max(values);
                let batches = text.ngrams.characters.map_or(0, |(least, most)| most - least + 1);
                text_bytes += (each * column.codes.filled) as u64 * u64::from(1 + batches);
            }
        }
        let by_text = RUN_TEXT_BYTES as u64 * rows as u64 / text_bytes.max(1);
        let by_entries = RUN_ENTRIES / (cells / rows.max(1) + 4 * recipe.crosses.len() + 1);
        // Each column has a fixed cost per run, so a wide table needs enough rows to repay it.
        let least = (self.columns.len() / 16).clamp(1, 64);
        let step = (by_text.min(by_entries as u64) as usize).max(least);
        let batch =
            |start: usize| RowBatch { rows: start..rows.min(start + step), texts: Vec::new() };
        let mut batches = memory::collected((0..rows).step_by(step).map(batch))?;
        try_each(&mut batches, batches_per_wave(recipe), work, |batch| {
            for (input, column) in recipe.inputs.iter().zip(&self.columns) {
                let Encoding::Text(text) = &input.encoding else { continue };
                let parsed =
                    column.map(|at| text.tokenise(&self.table.columns[at], batch.rows.clone()));
                memory::push(&mut batch.texts, parsed.transpose()?.unwrap_or_default())?;
            }
            Ok(())
        })
        .await?;
        Ok(batches)
    }

    /// Fills `into` with `[row, code]` for an input's cells.
    fn cells(&self, input: usize, rows: Range<usize>, skips_empty: bool, into: &mut Vec<[u32; 2]>) {
        into.clear();
        match self.columns[input] {
            Some(at) => self.table.columns[at].codes.read(rows, skips_empty, into),
            None if skips_empty => {}
            None => into.extend(rows.map(|row| [row as u32, 0])),
        }
    }

    /// Each row's fractional position in a factor's basis.
    pub fn positions(&self, factor: &Factor, rows: Range<usize>) -> Vec<f32> {
        let mut cells = Vec::new();
        let parsed = &self.parsed[factor.input];
        self.cells(factor.input, rows, false, &mut cells);
        cells.iter().map(|&[_, code]| factor.basis.position(parsed, code as usize)).collect()
    }

    fn ready(&self, encoding: &Encoding, input: usize) -> Result<Ready> {
        let prepared = encoding.prepare(&self.parsed[input])?;
        let parsed = prepared.as_ref().unwrap_or(&self.parsed[input]);
        let repeats = |column: &&Column| 2 * column.values.count() <= column.codes.filled;
        let column = self.columns[input].map(|at| &self.table.columns[at]).filter(repeats);
        let Some(column) = column
            .filter(|_| !matches!(parsed, Parsed::Text | Parsed::Rows(_) | Parsed::Vectors(_)))
        else {
            return Ok(Ready { prepared, entries: Entries::Unknown });
        };
        let counts = column.counts()?;
        let mut used = memory::with_capacity(counts.len())?;
        used.extend(
            (0..).zip(&counts).filter(|&(_, &rows)| rows > 0).map(|(code, _)| [code, code]),
        );
        let mut each = memory::zeroed::<u8>(counts.len())?;
        encoding.encode(parsed, &used, |code, _, x| {
            each[code] = each[code].saturating_add(u8::from(x != 0.0))
        });
        let mut found = used.iter().map(|&[code, _]| each[code as usize]);
        let entries = match found.next() {
            _ if each.contains(&u8::MAX) => Entries::Unknown,
            Some(first) if found.all(|own| own == first) => Entries::Always(first.into()),
            _ => Entries::ByCode(each),
        };
        Ok(Ready { prepared, entries })
    }

    /// Adds each row's number of entries to `lengths`.
    fn count(
        &self,
        recipe: &ColumnRecipe,
        inputs: &[Ready],
        batch: &RowBatch,
        lengths: &mut [u32],
    ) {
        let start = batch.rows.start;
        for parsed in &batch.texts {
            parsed.count(|row, entries| lengths[row - start] += entries as u32);
        }
        let mut cells = Vec::new();
        for (at, input) in inputs.iter().enumerate() {
            match &input.entries {
                Entries::Unknown => {}
                Entries::Always(entries) => {
                    lengths.iter_mut().for_each(|length| *length += entries)
                }
                Entries::ByCode(each) => {
                    self.cells(at, batch.rows.clone(), each[0] == 0, &mut cells);
                    for &[row, code] in &cells {
                        lengths[row as usize - start] += u32::from(each[code as usize]);
                    }
                }
            }
        }
        self.each(recipe, inputs, batch, true, |row, _, x| {
            lengths[row - start] += u32::from(x != 0.0)
        });
    }

    /// Calls `emit(row, feature, value)` for a run's entries, with each row's features in order.
    /// Values may be zero. `is_counting` leaves out the inputs whose entries are counted otherwise.
    #[inline]
    fn each(
        &self,
        recipe: &ColumnRecipe,
        inputs: &[Ready],
        batch: &RowBatch,
        is_counting: bool,
        mut emit: impl FnMut(usize, usize, f32),
    ) {
        let mut first = 0;
        let mut texts = batch.texts.iter();
        let mut cells = Vec::new();
        for (at, (input, parsed)) in recipe.inputs.iter().zip(&self.parsed).enumerate() {
            let encoding = &input.encoding;
            let parsed = inputs[at].prepared.as_ref().unwrap_or(parsed);
            if let Encoding::Text(text) = encoding {
                if let Some(parsed) = texts.next().filter(|_| !is_counting) {
                    parsed.each(text, |row, j, x| emit(row, first + j, x));
                }
            } else if !is_counting || matches!(inputs[at].entries, Entries::Unknown) {
                let mut skips_empty = !encoding.kind().is_array();
                encoding.encode(parsed, &[[0, 0]], |_, _, x| skips_empty &= x == 0.0);
                self.cells(at, batch.rows.clone(), skips_empty, &mut cells);
                encoding.encode(parsed, &cells, |row, j, x| emit(row, first + j, x));
            }
            first += encoding.features();
        }
        for cross in &recipe.crosses {
            let [a, b] =
                cross.0.each_ref().map(|factor| self.positions(factor, batch.rows.clone()));
            let width = cross.0[1].basis.size();
            for (row, (a, b)) in batch.rows.clone().zip(a.into_iter().zip(b)) {
                functions_at(a, |i, x| {
                    functions_at(b, |j, y| emit(row, first + i * width + j, x * y));
                });
            }
            first += cross.features();
        }
    }

    /// Builds the matrix in two passes, counting each row's entries and then writing them in place.
    pub async fn matrix(
        &self,
        recipe: &ColumnRecipe,
        batches: Vec<RowBatch>,
        work: &Work,
    ) -> Result<Matrix> {
        let mut inputs =
            memory::collected((0..recipe.inputs.len()).map(|at| (at, Ready::default())))?;
        try_each(&mut inputs, columns_per_wave(self.table), work, |(at, input)| {
            self.ready(&recipe.inputs[*at].encoding, *at).map(|ready| *input = ready)
        })
        .await?;
        let inputs: Vec<_> = inputs.into_iter().map(|(_, input)| input).collect();
        let mut offsets = memory::zeroed::<u32>(self.table.rows() + 1)?;
        let mut rest = &mut offsets[1..];
        let mut tasks = memory::with_capacity(batches.len())?;
        for batch in batches {
            let lengths;
            (lengths, rest) = rest.split_at_mut(batch.rows.len());
            tasks.push((batch, lengths));
        }
        try_each(&mut tasks, batches_per_wave(recipe), work, |(batch, lengths)| {
            self.count(recipe, &inputs, batch, lengths);
            Ok(())
        })
        .await?;
        let batches: Vec<_> = tasks.into_iter().map(|(batch, _)| batch).collect();
        let total: u64 = offsets.iter().map(|&length| u64::from(length)).sum();
        ensure!(
            total < 1 << 29,
            OutOfMemory,
            "the features have {total} entries, more than WebAssembly's memory holds: stream the \
             table, or leave out some columns"
        );
        (1..offsets.len()).for_each(|row| offsets[row] += offsets[row - 1]);

        // Each task clears its own part, so that the system's page faults are shared out too.
        let total = total as usize;
        let mut indices = memory::with_capacity::<u32>(total)?;
        let mut values = memory::with_capacity::<f32>(total)?;
        let mut rest =
            (&mut indices.spare_capacity_mut()[..total], &mut values.spare_capacity_mut()[..total]);
        let mut tasks = Vec::new();
        for batch in batches {
            let entries = (offsets[batch.rows.end] - offsets[batch.rows.start]) as usize;
            let indices = rest.0.split_at_mut(entries);
            let values = rest.1.split_at_mut(entries);
            rest = (indices.1, values.1);
            memory::push(&mut tasks, (batch, indices.0, values.0))?;
        }
        let columns = recipe.features();
        try_each(&mut tasks, batches_per_wave(recipe), work, |(batch, indices, values)| {
            let indices = memory::cleared(indices);
            let values = memory::cleared(values);
            let start = batch.rows.start;
            let bounds = &offsets[batch.rows.start..=batch.rows.end];
            let mut next = memory::collected(bounds.iter().map(|offset| offset - bounds[0]))?;
            self.each(recipe, &inputs, batch, false, |row, feature, value| {
                if value != 0.0 {
                    let at = &mut next[row - start];
                    indices[*at as usize] = feature as u32;
                    values[*at as usize] = value;
                    *at += 1;
                }
            });
            batch.texts = Vec::new();
            for row in bounds.windows(2) {
                let row = &indices[(row[0] - bounds[0]) as usize..(row[1] - bounds[0]) as usize];
                let fits = row.last().is_none_or(|&last| (last as usize) < columns);
                assert!(fits && simd::rise_strictly(row), "a row's features are out of order");
            }
            Ok(())
        })
        .await?;
        drop(tasks);
        // SAFETY: the tasks' parts cover both arrays, and each has been cleared.
        unsafe {
            indices.set_len(total);
            values.set_len(total);
        }
        let structure = Structure { offsets: offsets.into(), indices: indices.into() };
        // SAFETY: the offsets are running sums that end at `total`, and each row was checked above.
        Ok(unsafe { Matrix::from_checked(columns, structure, values.into()) })
    }
}
