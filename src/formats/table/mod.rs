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
mod pieces;
mod settle;
mod sheet;
mod survey;
#[cfg(test)]
mod tests;
mod text_file;

use crate::data::{Dataset, SourcePart};
use crate::ensure;
use crate::error::Result;
use crate::work::Work;
pub use options::{InputKind, TableOptions};
use settle::Settled;
use sheet::Sheet;
pub use sheet::TypedCells;
use text_file::TextFile;

pub const MAX_COLUMNS: usize = 1 << 16;
pub const MAX_RECORD_BYTES: usize = 1 << 25;
const MAX_PARTS: usize = 1 << 20;
/// What is read between two pauses.
const SLICE_BYTES: usize = 1 << 19;

pub struct TableReader {
    options: TableOptions,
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
        Ok(Self { file: TextFile::new(&options), sheet, settled: None, options })
    }

    pub async fn feed(&mut self, chunk: &[u8], work: &Work) -> Result<()> {
        for slice in chunk.chunks(SLICE_BYTES) {
            self.file.feed(slice, &mut self.sheet, &self.options, work)?;
            work.pause().await?;
        }
        Ok(())
    }

    /// Ends the current file, if it has begun, and starts another part of the same table. A part
    /// that comes through [`Self::add_columns`] has no lines.
    pub fn begin_part(&mut self, part: SourcePart, work: &Work) -> Result<()> {
        if self.file.has_begun() || self.sheet.typed_rows > 0 {
            self.file.end(&mut self.sheet, &self.options, work)?;
            self.file = self.file.next(&self.options);
        } else {
            self.sheet.parts.pop();
        }
        ensure!(
            self.sheet.parts.len() < MAX_PARTS,
            LimitExceeded,
            "the table is over the limit of {MAX_PARTS} files"
        );
        self.sheet.typed_rows = 0;
        self.sheet.parts.push(part);
        Ok(())
    }

    /// Adds rows whose values need no parsing.
    pub fn add_columns(
        &mut self,
        columns: &[(String, TypedCells)],
        rows: usize,
        work: &Work,
    ) -> Result<()> {
        self.sheet.add_typed(columns, rows, work)
    }

    /// Reads what is left once there are no more bytes.
    pub fn end(&mut self, work: &Work) -> Result<()> {
        self.file.end(&mut self.sheet, &self.options, work)?;
        if self.options.input == InputKind::Stream && self.settled.is_none() {
            self.options.input = InputKind::File;
        }
        Ok(())
    }

    /// The bytes that the rows read so far will take, with their features.
    pub fn held_bytes(&self) -> usize {
        self.sheet.footprint()
    }

    /// Keeps a random sample of the rows, in about half of `bytes`.
    pub fn thin(&mut self, bytes: usize, work: &Work) -> Result<()> {
        self.sheet.thin(bytes, work)
    }

    /// `None` where the rows did not come as text.
    pub fn encoding(&self) -> Option<String> {
        self.file.has_begun().then(|| self.file.encoding())
    }

    /// `None` unless fields are delimited, and empty for a single column.
    pub fn delimiter(&self) -> Option<String> {
        self.file.delimiter().map(delimited::spell)
    }

    /// The rows read since the last call. The first call settles what kind each column is.
    pub async fn take(&mut self, work: &Work) -> Result<Dataset> {
        let mut table = self.sheet.take(&self.options)?;
        table.warnings.extend(self.file.warning());
        let delimiter = self.file.delimiter().unwrap_or(b',');
        settle::dataset(table, delimiter, &self.options, &mut self.settled, work).await
    }
}

/// Reads a whole file that is in memory.
pub async fn read_table(bytes: &[u8], options: TableOptions, work: &Work) -> Result<Dataset> {
    let mut reader = TableReader::new(options)?;
    reader.feed(bytes, work).await?;
    reader.end(work)?;
    reader.take(work).await
}
