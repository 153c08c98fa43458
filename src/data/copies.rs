//! Finds rows that are copies of each other, as opposed to rows that are equal by chance.
//!
//! Rows are compared by a 64-bit hash of their features, and by their labels.

use std::collections::HashMap;
use std::ops::Range;

use super::{CellValues, Column, Dataset, Features, Kind, Labels, Table};
use crate::error::Result;
use crate::memory;
use crate::random::IntegerHashing;
use crate::tensor::{Matrix, Row};
use crate::work::Work;

/// Equal rows are taken for chance if independent columns would give this share as many.
const CHANCE_SHARE: f64 = 0.05;
/// Copies agree on their label. If this share of the groups of equal features do not, the columns
/// simply allow few different rows.
const MAX_DISAGREEING_SHARE: f64 = 0.1;
/// So few different rows are all that the columns allow.
const MIN_DISTINCT_ROWS: usize = 20;
/// Rows of numbers with more entries than this on average are not equal by chance.
const MAX_CHANCE_ENTRIES: usize = 16;
/// Long loops are cut into calls of this many rows, since V8 optimises a function only between calls.
const STEP_ROWS: usize = 1 << 12;

#[inline]
fn mixed(hash: u64, more: u64) -> u64 {
    let product = (hash.rotate_left(23) ^ more).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

fn entry_hash(feature: usize, value: f32) -> u64 {
    (feature as u64) << 32 | u64::from(value.to_bits())
}

/// A hash that is the same for equal rows.
pub fn row_hash(row: Row) -> u64 {
    let mut hash = 0;
    row.for_each(|feature, value| hash = mixed(hash, entry_hash(feature, value)));
    hash
}

/// A hash of a few of a row's values.
fn rough_hash(values: &[f32]) -> u64 {
    let spaced = values.iter().step_by(values.len() / 4 + 1);
    spaced.fold(values.len() as u64, |hash, value| mixed(hash, value.to_bits().into()))
}

fn value_hash(column: &Column, code: usize) -> u64 {
    match &*column.values {
        CellValues::Texts(texts) => {
            let (words, rest) = texts.bytes_of(code).as_chunks();
            let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
            words.iter().fold(mixed(0, last), |hash, &word| mixed(hash, u64::from_le_bytes(word)))
        }
        CellValues::Numbers(all) | CellValues::Times(all) => all[code].to_bits(),
    }
}

fn label_hash(labels: Option<&Labels>, row: usize) -> u64 {
    match labels {
        Some(Labels::Numbers(numbers)) => numbers[row].to_bits(),
        Some(Labels::Named { ids, .. }) => ids[row].into(),
        Some(Labels::Sets { lists, .. }) => {
            lists.row(row).iter().fold(0, |hash, &id| mixed(hash, id.into()))
        }
        None => 0,
    }
}

/// A row that may be equal to another, with the hash of its features so far.
#[derive(Clone, Copy)]
struct Candidate {
    hash: u64,
    row: u32,
}

/// Two bits for each slot of the hashes: whether it has been met, and whether it has been again.
struct Sightings {
    words: Vec<[u32; 2]>,
    shift: u32,
}

impl Sightings {
    #[inline]
    fn slot(&self, hash: u64) -> (usize, u32) {
        let bits = (hash >> self.shift) as usize;
        ((bits / 32) & (self.words.len() - 1), 1 << (bits % 32))
    }

    #[inline(never)]
    fn add(&mut self, candidates: &[Candidate]) {
        for candidate in candidates {
            let (at, bit) = self.slot(candidate.hash);
            let [once, again] = self.words[at];
            self.words[at] = [once | bit, again | (once & bit)];
        }
    }

    /// Moves the candidates in `some` that were met again down to `kept`, and returns their end.
    #[inline(never)]
    fn keep(&self, all: &mut [Candidate], some: Range<usize>, mut kept: usize) -> usize {
        for from in some {
            let (at, bit) = self.slot(all[from].hash);
            all[kept] = all[from];
            kept += usize::from(self.words[at][1] & bit != 0);
        }
        kept
    }
}

/// Drops most candidates whose hash is unique, in linear time, by its bits from `shift` up.
fn drop_unique(all: &mut Vec<Candidate>, shift: u32) -> Result<()> {
    let words = memory::zeroed((all.len() / 4).next_power_of_two())?;
    let mut sightings = Sightings { words, shift };
    all.chunks(STEP_ROWS).for_each(|some| sightings.add(some));
    let mut kept = 0;
    for start in (0..all.len()).step_by(STEP_ROWS) {
        let some = start..all.len().min(start + STEP_ROWS);
        kept = sightings.keep(all, some, kept);
    }
    all.truncate(kept);
    Ok(())
}

/// Sets each candidate's hash to `hash_of(its hash so far, its row)`.
async fn rehash(
    all: &mut [Candidate],
    work: &Work,
    hash_of: impl Fn(u64, usize) -> u64 + Sync,
) -> Result<()> {
    work.fill_rows(all, 1, STEP_ROWS, |_, some| {
        some.iter_mut().for_each(|own| own.hash = hash_of(own.hash, own.row as usize));
    })
    .await
}

/// The columns that are learned from, the most varied first.
fn telling_columns(table: &Table) -> Vec<&Column> {
    let is_used = |column: &&Column| {
        column.kind.is_feature() || matches!(column.kind, Kind::Item | Kind::Exposure)
    };
    let mut columns: Vec<_> = table.columns.iter().filter(is_used).collect();
    columns.sort_by_key(|column| std::cmp::Reverse(column.values.count()));
    columns
}

/// The rows whose features may equal another row's. Most are ruled out by a small part of them.
async fn candidates(features: &Features, work: &Work) -> Result<Vec<Candidate>> {
    let mut all =
        memory::collected((0..features.rows() as u32).map(|row| Candidate { hash: 0, row }))?;
    match features {
        Features::Numeric { x, .. } => {
            rehash(&mut all, work, |_, row| rough_hash(x.row(row).values())).await?;
            drop_unique(&mut all, 32)?;
            rehash(&mut all, work, |_, row| row_hash(x.row(row))).await?;
        }
        Features::Table(table) => {
            for (done, column) in (1usize..).zip(telling_columns(table)) {
                let with_cell = |hash, row| mixed(hash, value_hash(column, column.codes.get(row)));
                rehash(&mut all, work, with_cell).await?;
                if done > 1 && done.is_power_of_two() {
                    drop_unique(&mut all, 32)?;
                }
            }
        }
    }
    // Each round looks at other bits, so it drops rows that shared a slot by chance in the last.
    drop_unique(&mut all, 0)?;
    drop_unique(&mut all, 24)?;
    Ok(all)
}

/// Equal rows, and how many rows like them independent columns would give.
struct Group<'a> {
    members: &'a [Candidate],
    expected: f64,
}

impl Group<'_> {
    fn first(&self) -> usize {
        self.members[0].row as usize
    }

    fn may_be_chance(&self) -> bool {
        self.expected >= CHANCE_SHARE * self.members.len() as f64
    }

    /// Takes account of a value that `count` of the `rows` have, the group's own included.
    fn narrow(&mut self, count: u32, rows: usize) {
        self.expected *= (f64::from(count) - self.members.len() as f64).max(0.0) / rows as f64;
    }
}

fn expect_in_table(groups: &mut [Group], table: &Table) -> Result<()> {
    for column in telling_columns(table) {
        if !groups.iter().any(Group::may_be_chance) {
            break;
        }
        let hash_of = |group: &Group| value_hash(column, column.codes.get(group.first()));
        let mut counts: HashMap<u64, u32, IntegerHashing> =
            groups.iter().map(|group| (hash_of(group), 0)).collect();
        for (code, rows) in column.counts()?.into_iter().enumerate() {
            counts.entry(value_hash(column, code)).and_modify(|count| *count += rows);
        }
        for group in &mut *groups {
            // A text or a number that no other row has betrays a copy. A category is meant to repeat.
            let own = if column.kind == Kind::Categorical { group.members.len() as u32 } else { 0 };
            group.narrow(counts[&hash_of(group)] + own, table.rows());
        }
    }
    Ok(())
}

fn expect_in_matrix(groups: &mut [Group], x: &Matrix) {
    if x.values().len() > MAX_CHANCE_ENTRIES.saturating_mul(x.rows()) {
        return groups.iter_mut().for_each(|group| group.expected = 0.0);
    }
    let mut counts = HashMap::with_hasher(IntegerHashing::new());
    for group in &*groups {
        x.row(group.first()).for_each(|j, value| _ = counts.insert(entry_hash(j, value), 0));
    }
    for row in 0..x.rows() {
        x.row(row).for_each(|j, value| {
            _ = counts.entry(entry_hash(j, value)).and_modify(|count| *count += 1)
        });
    }
    for group in groups {
        let row = x.row(group.first());
        // A 1 may stand for a category.
        let own = group.members.len() as u32;
        row.for_each(|j, value| {
            group.narrow(counts[&entry_hash(j, value)] + own * u32::from(value == 1.0), x.rows())
        });
    }
}

/// For each row, the first row that it is a copy of, or itself. `None` if there are no copies.
pub async fn originals(data: &Dataset, work: &Work) -> Result<Option<Vec<u32>>> {
    let labels = data.labels().ok();
    let label = |candidate: &Candidate| label_hash(labels, candidate.row as usize);
    let mut candidates = candidates(data.features(), work).await?;
    candidates.sort_unstable_by_key(|own| own.hash);
    work.pause().await?;
    for alike in candidates.chunk_by_mut(|a, b| a.hash == b.hash).filter(|alike| alike.len() > 1) {
        alike.sort_unstable_by_key(|own| (label(own), own.row));
    }
    work.pause().await?;

    let mut groups = Vec::new();
    let mut repeated = 0.0;
    let mut disagreeing = 0.0;
    for alike in candidates.chunk_by(|a, b| a.hash == b.hash).filter(|alike| alike.len() > 1) {
        repeated += 1.0;
        disagreeing += f64::from(label(&alike[0]) != label(&alike[alike.len() - 1]));
        for members in alike.chunk_by(|a, b| label(a) == label(b)).filter(|same| same.len() > 1) {
            memory::push(&mut groups, Group { members, expected: data.rows() as f64 })?;
        }
    }
    if groups.is_empty() || disagreeing > MAX_DISAGREEING_SHARE * repeated {
        return Ok(None);
    }
    // A hash map cannot report that memory has run out.
    memory::check_room(64 * MAX_CHANCE_ENTRIES * groups.len().min(1 << 16))?;
    match data.features() {
        Features::Table(table) => expect_in_table(&mut groups, table)?,
        Features::Numeric { x, .. } => expect_in_matrix(&mut groups, x),
    }
    groups.retain(|group| !group.may_be_chance());
    let copies: usize = groups.iter().map(|group| group.members.len() - 1).sum();
    if copies == 0 || data.rows() - copies < MIN_DISTINCT_ROWS {
        return Ok(None);
    }
    let mut originals = memory::collected(0..data.rows() as u32)?;
    for group in groups {
        group
            .members
            .iter()
            .for_each(|member| originals[member.row as usize] = group.first() as u32);
    }
    Ok(Some(originals))
}
