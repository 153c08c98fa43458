//! All train/test splits and cross-validation folds, for the user and for tuning.

use std::ops::Range;

use super::cells::category;
use super::{Dataset, Kind, Table, Terms, copies};
use crate::error::{Result, quoted};
use crate::random::Random;
use crate::work::Work;
use crate::{ensure, error, memory};

/// The training and the held-out row indices, each ascending.
pub struct Split {
    pub learned: Vec<u32>,
    pub held: Vec<u32>,
}

/// A key for each row.
pub enum SplitBy {
    /// Rows with the same key stay together.
    Group(Vec<f64>),
    /// Test rows always come after the training rows in time.
    Time(Vec<f64>),
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// Any contiguous range of the order has each class in about its overall proportion.
    Stratified,
    ByGroup,
    ByTime,
}

pub struct Splitter {
    order: Order,
    rows: Vec<u32>,
    /// Where each group ends in `rows`. A group is never split. Empty if rows are not grouped.
    ends: Vec<u32>,
    seed: u64,
}

/// Each row's class, or all 0 if the labels are not classes.
fn classes_of(data: &Dataset) -> Result<Vec<u32>> {
    let max_classes = (data.rows() / 4).min(1000);
    let found = data.labels().map_or(Ok(None), |labels| labels.classes(max_classes))?;
    found.map_or_else(|| memory::zeroed(data.rows()), |(_, ids)| Ok(ids))
}

impl Splitter {
    /// Stratifies by each row's class in `classes`. If all are 0, it is a plain shuffle.
    pub fn stratified(classes: &[u32], seed: u64) -> Result<Self> {
        let mut rows = memory::collected(0..classes.len() as u32)?;
        let mut random = Random::new(seed);
        random.shuffle(&mut rows);
        let mut counts = vec![0.0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
        classes.iter().for_each(|&class| counts[class as usize] += 1.0);
        if counts.len() > 1 {
            // The k-th of a class's n rows goes k/n of the way along the order.
            let mut ranks: Vec<f64> = counts.iter().map(|_| random.unit() - 1.0).collect();
            let mut next = vec![0; counts.len()];
            (1..counts.len())
                .for_each(|class| next[class] = next[class - 1] + counts[class - 1] as usize);
            let mut keys = memory::zeroed::<u64>(rows.len())?;
            for &row in &rows {
                let class = classes[row as usize] as usize;
                ranks[class] += 1.0;
                let place = (ranks[class] / counts[class] * u32::MAX as f64) as u32;
                keys[next[class]] = u64::from(place) << 32 | u64::from(row);
                next[class] += 1;
            }
            // Each class's keys ascend already, and a stable sort only merges them.
            memory::check_room(size_of_val(&keys[..]))?;
            keys.sort();
            rows.iter_mut().zip(keys).for_each(|(row, key)| *row = key as u32);
        }
        Ok(Self { order: Order::Stratified, rows, ends: Vec::new(), seed })
    }

    /// Stratifies by label, or shuffles if the labels are not classes.
    pub fn by_label(data: &Dataset, seed: u64) -> Result<Self> {
        Self::stratified(&classes_of(data)?, seed)
    }

    /// As [`Self::by_label`], with each row's copies beside it. `originals` has each row's first.
    fn with_copies(data: &Dataset, originals: &[u32], seed: u64) -> Result<Self> {
        let classes = classes_of(data)?;
        let mut rows = memory::collected(0..data.rows() as u32)?;
        rows.sort_unstable_by_key(|&row| (originals[row as usize], row));
        let mut groups = Vec::new();
        for group in rows.chunk_by(|&a, &b| originals[a as usize] == originals[b as usize]) {
            memory::push(&mut groups, group)?;
        }
        let classes = memory::collected(groups.iter().map(|group| classes[group[0] as usize]))?;
        let mut splitter = Self::stratified(&classes, seed)?;
        for group in std::mem::take(&mut splitter.rows) {
            memory::extend(&mut splitter.rows, groups[group as usize])?;
            memory::push(&mut splitter.ends, splitter.rows.len() as u32)?;
        }
        Ok(splitter)
    }

    /// Splits by the given keys, or else by label with the copies of a row on one side.
    pub async fn of(data: &Dataset, by: Option<SplitBy>, seed: u64, work: &Work) -> Result<Self> {
        let (order, keys) = match by {
            Some(SplitBy::Group(keys)) => (Order::ByGroup, keys),
            Some(SplitBy::Time(keys)) => (Order::ByTime, keys),
            None => {
                return match copies::originals(data, work).await? {
                    Some(originals) => Self::with_copies(data, &originals, seed),
                    None => Self::by_label(data, seed),
                };
            }
        };
        ensure!(
            keys.len() == data.rows(),
            ShapeMismatch,
            "{} has {} values for {} rows",
            order.option(),
            keys.len(),
            data.rows()
        );
        let key = |row: u32| keys[row as usize];
        let mut rows = memory::collected(0..data.rows() as u32)?;
        rows.sort_unstable_by(|&a, &b| key(a).total_cmp(&key(b)).then(a.cmp(&b)));
        let mut ends = Vec::new();
        for group in rows.chunk_by(|&a, &b| key(a) == key(b)) {
            let end = ends.last().unwrap_or(&0) + group.len() as u32;
            memory::push(&mut ends, end)?;
        }
        Ok(Self { order, rows, ends, seed })
    }

    /// Holds out about `fraction` of the rows. `option` names the option in error messages.
    pub fn fraction(&self, fraction: f64, option: &str) -> Result<Split> {
        ensure!(
            fraction > 0.0 && fraction < 1.0,
            InvalidOption,
            "{option} must be a fraction between 0 and 1, not {fraction}"
        );
        let wanted = fraction * self.rows.len() as f64;
        if self.ends.is_empty() {
            let rows = self.rows.len();
            ensure!(rows >= 2, InvalidData, "a split needs at least 2 rows, and there are {rows}");
            return self.first((wanted.round() as usize).clamp(1, rows - 1));
        }
        let mut groups = self.groups(2)?;
        match self.order {
            Order::Stratified => {}
            Order::ByGroup => Random::new(self.seed).shuffle(&mut groups),
            Order::ByTime => groups.reverse(),
        }
        groups.pop();
        let mut held = 0.0;
        self.holding(groups.into_iter().take_while(|group| {
            let fits = held == 0.0 || held + group.len() as f64 / 2.0 <= wanted;
            held += group.len() as f64;
            fits
        }))
    }

    /// Holds out the first `rows` rows of the order.
    pub fn first(&self, rows: usize) -> Result<Split> {
        self.holding(std::iter::once(0..rows.min(self.rows.len())))
    }

    /// Fold `number` of `folds`.
    pub fn fold(&self, number: usize, folds: usize) -> Result<Split> {
        if self.ends.is_empty() {
            let start =
                |fold: usize| (fold as u64 * self.rows.len() as u64 / folds as u64) as usize;
            return self.holding(std::iter::once(start(number)..start(number + 1)));
        }
        if self.order == Order::ByTime {
            return self.later_fold(number, folds);
        }
        if self.order == Order::Stratified {
            let groups = self.groups(folds)?;
            let start = |fold: usize| (fold as u64 * groups.len() as u64 / folds as u64) as usize;
            return self.holding(groups[start(number)..start(number + 1)].iter().cloned());
        }
        // As in scikit-learn's GroupKFold: the largest groups first, each to the smallest fold.
        let mut groups = self.groups(folds)?;
        groups.sort_unstable_by_key(|group| (group.len(), group.start));
        let mut sizes = memory::zeroed::<usize>(folds)?;
        self.holding(groups.into_iter().rev().filter(|group| {
            let smallest = (0..folds).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
            sizes[smallest] += group.len();
            smallest == number
        }))
    }

    /// Expanding window: time is cut into `folds + 1` periods, and fold k tests on period k + 1
    /// after training on the earlier ones.
    fn later_fold(&self, number: usize, folds: usize) -> Result<Split> {
        let groups = self.groups(folds + 1)?;
        let rows = self.rows.len();
        let mut cuts = Vec::new();
        let mut at = 0;
        for left in (1..=folds).rev() {
            let wanted = rows - left * (rows / (folds + 1));
            at = groups
                .partition_point(|group| group.start < wanted)
                .clamp(at + 1, groups.len() - left);
            cuts.push(groups[at].start);
        }
        cuts.push(rows);
        let learned = self.first(cuts[number])?.held;
        Ok(Split { learned, ..self.holding(std::iter::once(cuts[number]..cuts[number + 1]))? })
    }

    /// Each group's range in `rows`. Fails if there are fewer than `needed`.
    fn groups(&self, needed: usize) -> Result<Vec<Range<usize>>> {
        let found = self.ends.len();
        ensure!(
            found >= needed,
            InvalidData,
            "this needs at least {needed} different values of {}, and there are {found}",
            self.order.option()
        );
        let start = |at: usize| at.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        memory::collected((0..found).map(|at| start(at)..start(at + 1)))
    }

    fn holding(&self, places: impl Iterator<Item = Range<usize>>) -> Result<Split> {
        let mut is_held = memory::zeroed(self.rows.len())?;
        places.flatten().for_each(|place| is_held[self.rows[place] as usize] = true);
        let mut split = Split { learned: memory::with_capacity(is_held.len())?, held: Vec::new() };
        for (row, is_held) in (0..).zip(is_held) {
            memory::push(if is_held { &mut split.held } else { &mut split.learned }, row)?;
        }
        Ok(split)
    }
}

impl Splitter {
    /// Copies of a split's training rows and of its held-out rows.
    pub fn apply(&self, split: &Split, data: &Dataset) -> Result<(Dataset, Dataset)> {
        let is_apart = self.order != Order::Stratified;
        let held =
            data.select(&split.held)?.with_table_changed(|table| table.is_held_apart |= is_apart);
        Ok((data.select(&split.learned)?, held))
    }
}

impl Order {
    fn option(self) -> &'static str {
        match self {
            Self::Stratified => "rows",
            Self::ByGroup => "group",
            Self::ByTime => "time",
        }
    }
}

impl SplitBy {
    /// A row with no value is a group of its own.
    pub fn groups_in(table: &Table, column: usize) -> Result<Self> {
        let column = &table.columns[column];
        let mut names = Terms::default();
        let mut keys = memory::with_capacity(table.rows())?;
        for row in 0..table.rows() {
            keys.push(match &*category(&column.cell(row)) {
                "" => -1.0 - row as f64,
                name => names.add(name)? as f64,
            });
        }
        Ok(Self::Group(keys))
    }

    pub fn times_in(table: &Table, at: usize) -> Result<Self> {
        let column = &table.columns[at];
        let order = usize::from(column.day_first != Some(true));
        let mut keys = memory::with_capacity(table.rows())?;
        for row in 0..table.rows() {
            let code = column.codes.get(row);
            let number = column.number(code).filter(|_| column.kind != Kind::Date);
            let time = number.or_else(|| Some(column.times(code)?[order]));
            keys.push(time.ok_or_else(|| {
                let title = table.title(at);
                let cell = quoted(&*column.cell(row));
                table.locate(row, error!(InvalidData, "{cell} in {title} is no date or number"))
            })?);
        }
        Ok(Self::Time(keys))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::data::{Features, Labels};
    use crate::tensor::Matrix;

    #[test]
    fn a_split_keeps_rows_whole_and_classes_in_proportion() {
        let x = Matrix::dense(100, 1, Arc::new((0..100).map(|row| row as f32).collect())).unwrap();
        let labels = Labels::Numbers((0..100).map(|row| f64::from(row < 10)).collect());
        let data = Dataset::new(x.into(), Some(labels.into()), None).unwrap();
        for seed in 0..20 {
            let splitter =
                crate::work::finish(Splitter::of(&data, None, seed, &Work::default())).unwrap();
            let (learn, test) =
                splitter.apply(&splitter.fraction(0.2, "test").unwrap(), &data).unwrap();
            let mut seen = Vec::new();
            for (part, rare) in [(learn, 8), (test, 2)] {
                let Features::Numeric { x, .. } = part.features() else { unreachable!() };
                let expected = x.values().iter().map(|&row| f64::from(row < 10.0)).collect();
                assert_eq!(part.labels().unwrap(), &Labels::Numbers(expected));
                assert_eq!(x.values().iter().filter(|&&row| row < 10.0).count(), rare);
                seen.extend(x.values().iter().map(|&row| row as u32));
            }
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..100));
        }
    }
}
