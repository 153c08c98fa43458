//! A table while it is being read, from any number of parts.

use super::partitions::Partitions;
use super::pieces::Sampling;
use super::{InputKind, MAX_COLUMNS, TableOptions};
use crate::data::{
    Column, ColumnBuilder, Naming, Origin, SourcePart, Table, Terms, Types, composed, loose_name,
};
use crate::error::{Result, quoted};
use crate::warning::Warning;
use crate::work::Work;
use crate::{ensure, error, memory};

/// A sample keeps about this many rows, however small its budget.
const MIN_SAMPLE_ROWS: usize = 2000;

/// Aligned so that threads filling neighbouring columns share no cache line.
#[repr(align(128))]
pub struct OpenColumn {
    pub name: String,
    pub cells: ColumnBuilder,
    pub types: Types,
}

#[derive(Default)]
pub struct Sheet {
    pub columns: Vec<OpenColumn>,
    pub naming: Naming,
    /// The files or arrays so far; the last is being read.
    pub parts: Vec<SourcePart>,
    /// The rows so far in the last part, if it is typed.
    pub typed_rows: u64,
    pub warnings: Vec<Warning>,
    pub partitions: Partitions,
    /// The loose names that a header has more than once.
    repeated: Terms,
    origins: Vec<Origin>,
    /// If the rows are a sample: it has 2^−this of those read.
    halvings: Option<u32>,
    /// The keys that records have had, and the column of each.
    keys: Terms,
    key_columns: Vec<usize>,
}

impl Sheet {
    pub fn rows(&self) -> usize {
        self.origins.len()
    }

    pub fn part(&self) -> &SourcePart {
        self.parts.last().expect("a reader starts with one part")
    }

    /// An upper estimate of the bytes that the rows and their features will take.
    pub fn footprint(&self) -> usize {
        let columns = self.columns.iter().map(|column| column.cells.footprint());
        // 48 bytes a row cover its origin, its label, and what training keeps for it.
        if self.rows() == 0 { 0 } else { columns.fold(48 * self.rows(), usize::saturating_add) }
    }

    fn add_column(&mut self, key: &str, name: String, width: usize) -> Result<()> {
        ensure!(
            self.columns.len() < MAX_COLUMNS,
            LimitExceeded,
            "the records are over the limit of {MAX_COLUMNS} columns"
        );
        if self.keys.add(key)? == self.key_columns.len() {
            self.key_columns.push(self.columns.len());
        }
        let column =
            OpenColumn { name, cells: ColumnBuilder::new(width)?, types: Types::default() };
        memory::push(&mut self.columns, column)
    }

    /// The column of a record's key, which is added if it is new.
    pub fn column_of(&mut self, key: &str) -> Result<usize> {
        if let Some(id) = self.keys.find(key) {
            return Ok(self.key_columns[id]);
        }
        let name = if self.naming == Naming::None { "".into() } else { composed(key.trim()) };
        self.add_column(key, name.into_owned(), self.columns.len())?;
        Ok(self.columns.len() - 1)
    }

    /// What the second, third or later column of one name is called.
    pub fn numbered(&mut self, name: &str, copy: usize) -> Result<String> {
        self.repeated.add(&loose_name(name))?;
        Ok(format!("{name}_{copy}"))
    }

    /// A header's names, with those that it repeats numbered.
    fn distinct(&mut self, names: &[String]) -> Result<Vec<String>> {
        let mut taken = Terms::default();
        let ids = names.iter().map(|name| taken.add(name)).collect::<Result<Vec<_>>>()?;
        let mut copies = vec![0; taken.len()];
        let mut distinct = names.to_vec();
        for (name, id) in distinct.iter_mut().zip(ids).filter(|(name, _)| !name.is_empty()) {
            copies[id] += 1;
            while copies[id] > 1 {
                let numbered = self.numbered(name, copies[id])?;
                if taken.find(&numbered).is_none() {
                    *name = numbered;
                    break;
                }
                copies[id] += 1;
            }
        }
        Ok(distinct)
    }

    /// For each column, the index of its field in this file. The first file's fields become the
    /// columns.
    pub fn match_columns(&mut self, names: &[String]) -> Result<Vec<Option<usize>>> {
        let names = &self.distinct(names)?;
        if self.columns.is_empty() {
            names.iter().try_for_each(|name| self.add_column(name, name.clone(), names.len()))?;
        }
        let ours = self.columns.len();
        let theirs = names.len();
        if names.iter().all(String::is_empty) || self.columns.iter().map(|c| &c.name).eq(names) {
            ensure!(
                ours == theirs,
                ShapeMismatch,
                "this file has {theirs} columns, and the first has {ours}"
            );
            return Ok((0..ours).map(Some).collect());
        }
        let mut known = Terms::default();
        let mut columns = Vec::new();
        let mut fields = vec![None; ours];
        for (at, column) in self.columns.iter().enumerate() {
            if known.add(&loose_name(&column.name))? == columns.len() {
                columns.push(at);
            }
        }
        let differs = |has: &str, name: &str| {
            error!(
                InvalidData,
                "this file {has} column {}, unlike the first: the files of a table have the same columns",
                quoted(name)
            )
        };
        for (field, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            let id = known.find(&loose_name(name)).filter(|&id| fields[columns[id]].is_none());
            fields[columns[id.ok_or_else(|| differs("has a", name))?]] = Some(field);
        }
        match self
            .columns
            .iter()
            .zip(&fields)
            .find(|(c, field)| field.is_none() && !c.name.is_empty())
        {
            Some((column, _)) => Err(differs("has no", &column.name)),
            None => Ok(fields),
        }
    }

    /// Runs `task(index, column)` for all columns in parallel.
    pub fn fill(
        &mut self,
        work: &Work,
        task: impl Fn(usize, &mut OpenColumn) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut tasks = memory::collected(self.columns.iter_mut().map(|column| (column, Ok(()))))?;
        work.each(&mut tasks, |at, (column, outcome)| *outcome = task(at, column));
        tasks.into_iter().try_for_each(|(_, outcome)| outcome)
    }

    /// Records the origins of new rows. Row `i` has `before + lines[i]` lines above it.
    #[inline(never)]
    pub fn end_rows(&mut self, before: u64, lines: &[u32]) -> Result<()> {
        let part = self.parts.len() - 1;
        let first = before + u64::from(self.part().has_lines);
        memory::reserve(&mut self.origins, lines.len())?;
        self.origins.extend(lines.iter().map(|&line| Origin::new(part, first + u64::from(line))));
        Ok(())
    }

    /// How lines from `first_line` on are sampled, once some rows have been dropped.
    pub fn sampling(&self, first_line: u64) -> Option<Sampling> {
        let halvings = self.halvings.filter(|&halvings| halvings > 0)?;
        Some(Sampling { part: self.parts.len() - 1, halvings, first_line })
    }

    /// Keeps a random sample of the rows that takes about half of `bytes`. Later rows are kept at
    /// the same rate, once this is called again.
    pub fn thin(&mut self, bytes: usize, work: &Work) -> Result<()> {
        let mut halvings = self.halvings.unwrap_or(0);
        let row_bytes = self.footprint() / self.rows().max(1);
        let mut kept = memory::collected(0..self.rows())?;
        loop {
            kept.retain(|&row| self.origins[row].is_sampled(halvings));
            if kept.len() * row_bytes <= bytes / 2 || kept.len() <= MIN_SAMPLE_ROWS {
                break;
            }
            halvings += 1;
        }
        let rows = self.rows();
        let width = self.columns.len();
        self.fill(work, |_, column| {
            let all = std::mem::replace(&mut column.cells, ColumnBuilder::new(width)?);
            let all = all.finish(String::new(), rows)?;
            kept.iter()
                .enumerate()
                .try_for_each(|(row, &source)| column.cells.set_like(row, &all, source))
        })?;
        self.origins = memory::collected(kept.iter().map(|&row| self.origins[row]))?;
        self.halvings = Some(halvings);
        Ok(())
    }

    /// The rows so far. The columns stay, with no rows.
    pub fn take(&mut self, options: &TableOptions) -> Result<Table> {
        let rows = self.rows();
        let width = self.columns.len();
        // A copy of the label would give it away.
        let label = options.label_key();
        ensure!(
            self.repeated.find(&label).is_none(),
            InvalidData,
            "two columns are called {}: rename one",
            quoted(&label)
        );
        let finish = |column: &mut OpenColumn| {
            let cells = std::mem::replace(&mut column.cells, ColumnBuilder::new(width)?);
            Ok(Column { types: column.types, ..cells.finish(column.name.clone(), rows)? })
        };
        let mut columns = self.columns.iter_mut().map(finish).collect::<Result<_>>()?;
        self.partitions.insert(&mut columns, &self.origins)?;
        for column in columns.iter_mut().filter(|_| !options.missing.is_empty()) {
            *column = column.without(&options.missing)?;
        }
        Ok(Table {
            columns,
            origins: std::mem::take(&mut self.origins),
            parts: self.parts.clone(),
            is_file: options.input != InputKind::Items,
            naming: self.naming,
            text: options.text(),
            is_partial: options.input == InputKind::Stream || self.halvings.is_some(),
            warnings: std::mem::take(&mut self.warnings),
            is_sample: self.halvings.is_some(),
            missing: options.missing.clone(),
            ..Table::default()
        })
    }
}
