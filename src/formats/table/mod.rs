//! Tables, read in chunks into raw columns: CSV, TSV, JSON Lines, fastText lines, and columns that
//! are typed already.

mod arrays;
mod delimited;
mod grid;
mod identifiers;
mod json;
mod keyed;
mod kinds;
mod labels;
mod layout;
mod names;
mod options;
mod partitions;
mod pieces;
mod settle;
mod sheet;
mod survey;
#[cfg(test)]
mod tests;
mod text_file;
mod typed;
mod wire;

use crate::data::{Dataset, SourcePart};
use crate::ensure;
use crate::error::Result;
use crate::work::Work;
pub use options::{InputKind, TableOptions};
use settle::Settled;
use sheet::Sheet;
use text_file::TextFile;

pub const MAX_COLUMNS: usize = 1 << 16;
pub const MAX_RECORD_BYTES: usize = 1 << 25;
const MAX_PARTS: usize = 1 << 20;
/// What is read between two pauses.
const SLICE_BYTES: usize = 1 << 20;

/// What one of a table's files is fed as.
#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contents {
    Text,
    /// A workbook's sheet, as the CSV that the decoders write.
    Sheet,
    /// Batches for [`TableReader::add_columns`].
    Columns,
}

pub struct TableReader {
    options: TableOptions,
    /// What takes their place while a workbook is read.
    sheet_options: Option<TableOptions>,
    file: TextFile,
    sheet: Sheet,
    /// The column kinds and formats, fixed by the first call of `take`.
    settled: Option<Settled>,
}

impl TableReader {
    pub fn new(options: TableOptions) -> Result<Self> {
        options.check()?;
        let mut sheet = Sheet::default();
        sheet
            .parts
            .push(SourcePart { name: String::new(), has_lines: options.input != InputKind::Items });
        Ok(Self {
            file: TextFile::new(&options),
            sheet,
            settled: None,
            sheet_options: None,
            options,
        })
    }

    pub async fn feed(&mut self, chunk: &[u8], work: &Work) -> Result<()> {
        for slice in chunk.chunks(SLICE_BYTES) {
            self.file.feed(
                slice,
                &mut self.sheet,
                self.sheet_options.as_ref().unwrap_or(&self.options),
                work,
            )?;
            work.pause().await?;
        }
        Ok(())
    }

    fn end_file(&mut self, work: &Work) -> Result<()> {
        self.file.end(&mut self.sheet, self.sheet_options.as_ref().unwrap_or(&self.options), work)
    }

    /// Ends the current file, if it has begun, and starts another part of the same table.
    /// `partition` has the names and values of columns that are the same in all its rows.
    pub fn begin_part(
        &mut self,
        name: String,
        contents: Contents,
        partition: Vec<(String, String)>,
        work: &Work,
    ) -> Result<()> {
        if self.file.has_begun() || self.sheet.typed_rows > 0 {
            self.end_file(work)?;
        } else {
            self.sheet.parts.pop();
        }
        self.sheet_options = (contents == Contents::Sheet).then(|| self.options.for_sheet());
        self.file = self.file.next(self.sheet_options.as_ref().unwrap_or(&self.options));
        ensure!(
            self.sheet.parts.len() < MAX_PARTS,
            LimitExceeded,
            "the table is over the limit of {MAX_PARTS} files"
        );
        self.sheet.typed_rows = 0;
        self.sheet.partitions.set(self.sheet.parts.len(), partition)?;
        self.sheet.parts.push(SourcePart { name, has_lines: contents != Contents::Columns });
        Ok(())
    }

    /// Adds rows whose values need no parsing.
    pub fn add_columns(&mut self, batch: &[u8], rows: usize, work: &Work) -> Result<()> {
        typed::add(batch, rows, &mut self.sheet, work)
    }

    /// Reads what is left once there are no more bytes.
    pub fn end(&mut self, work: &Work) -> Result<()> {
        self.end_file(work)?;
        if self.options.input == InputKind::Stream && self.settled.is_none() {
            self.options.input = InputKind::File;
        }
        Ok(())
    }

    /// The bytes that the rows read so far will take, with their features.
    pub fn held_bytes(&self) -> usize {
        self.sheet.footprint()
    }

    pub fn width(&self) -> usize {
        self.sheet.columns.len()
    }

    /// Keeps a random sample of the rows, in about half of `bytes`.
    pub fn thin(&mut self, bytes: usize, work: &Work) -> Result<()> {
        self.sheet.thin(bytes, work)
    }

    /// `None` where the rows did not come as text.
    pub fn encoding(&self) -> Option<String> {
        (self.file.has_begun() && self.sheet_options.is_none()).then(|| self.file.encoding())
    }

    /// `None` unless fields are delimited, and empty for a single column.
    pub fn delimiter(&self) -> Option<String> {
        self.file.delimiter().filter(|_| self.sheet_options.is_none()).map(delimited::spell)
    }

    /// The rows read since the last call. The first call settles what kind each column is.
    pub async fn take(&mut self, work: &Work) -> Result<Dataset> {
        let mut table = self.sheet.take(&self.options)?;
        table.warnings.extend(self.file.warning());
        let delimiter = self.file.delimiter().unwrap_or(b',');
        let options = self.sheet_options.as_ref().unwrap_or(&self.options);
        settle::dataset(table, delimiter, options, &mut self.settled, work).await
    }
}

/// Reads a whole file that is in memory.
pub async fn read_table(bytes: &[u8], options: TableOptions, work: &Work) -> Result<Dataset> {
    let mut reader = TableReader::new(options)?;
    reader.feed(bytes, work).await?;
    reader.end(work)?;
    reader.take(work).await
}
