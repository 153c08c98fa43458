//! The user's own labels: numbers, texts or booleans.

use std::cmp::Ordering;
use std::fmt;

use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize};

use super::cells::{Decimal, unit_of};
use super::{Terms, Texts};
use crate::error::{Result, quoted};
use crate::{ensure, memory};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Label {
    Boolean(bool),
    Number(f64),
    Text(String),
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_any(AnyLabel)
    }
}

struct AnyLabel;

impl Visitor<'_> for AnyLabel {
    type Value = Label;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a string, a number or a boolean")
    }

    fn visit_bool<E>(self, value: bool) -> std::result::Result<Label, E> {
        Ok(Label::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> std::result::Result<Label, E> {
        Ok(Label::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> std::result::Result<Label, E> {
        Ok(Label::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> std::result::Result<Label, E> {
        Ok(Label::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> std::result::Result<Label, E> {
        Ok(Label::Text(value.into()))
    }
}

impl Label {
    /// The order of classes: numbers by value, texts by code point.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
            _ => self.text().cmp(&other.text()),
        }
    }

    /// Whether both name one class. A file's labels are all numbers or all texts, so the `1` of
    /// one file can be the `"1"` or `"+1"` of another.
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(number), Self::Text(text)) | (Self::Text(text), Self::Number(number)) => {
                let amount = || unit_of(text).and_then(|_| Decimal::Point.parse(text));
                text.parse().ok().or_else(amount) == Some(*number)
            }
            (Self::Boolean(flag), Self::Text(text)) | (Self::Text(text), Self::Boolean(flag)) => {
                text.eq_ignore_ascii_case(if *flag { "true" } else { "false" })
            }
            // Spreadsheets capitalise true and false, so ignore case for those two only.
            (Self::Text(a), Self::Text(b)) if a.eq_ignore_ascii_case(b) => {
                a == b || a.eq_ignore_ascii_case("true") || a.eq_ignore_ascii_case("false")
            }
            _ => self == other,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Boolean(flag) => flag.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// How a label is shown in a message.
impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(&quoted(text)),
            other => f.write_str(&other.text()),
        }
    }
}

/// The labels of all rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Labels {
    /// All finite.
    Numbers(Vec<f64>),
    /// `ids` index `names`, which are distinct and of one kind, and need not all be in use.
    Named { names: Vec<Label>, ids: Vec<u32> },
    /// Multilabel: each row has ascending indices into `names`, which are in class order.
    Sets { names: Vec<Label>, lists: IdLists },
}

impl Labels {
    pub fn numbers(numbers: Vec<f64>) -> Result<Self> {
        for (row, number) in numbers.iter().enumerate() {
            ensure!(number.is_finite(), InvalidData, "the label of row {row} is {number}");
        }
        Ok(Self::Numbers(numbers))
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Named { ids, .. } => ids.len(),
            Self::Sets { lists, .. } => lists.ends.len(),
        }
    }

    /// Several labels are joined by commas.
    pub fn get(&self, row: usize) -> Label {
        match self {
            Self::Numbers(numbers) => Label::Number(numbers[row]),
            Self::Named { names, ids } => names[ids[row] as usize].clone(),
            Self::Sets { names, lists } => {
                let texts = lists.row(row).iter().map(|&id| names[id as usize].text());
                Label::Text(texts.collect::<Vec<_>>().join(","))
            }
        }
    }

    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        fn picked<T: Copy>(items: &[T], rows: &[u32]) -> Result<Vec<T>> {
            memory::collected(rows.iter().map(|&row| items[row as usize]))
        }
        Ok(match self {
            Self::Numbers(numbers) => Self::Numbers(picked(numbers, rows)?),
            Self::Named { names, ids } => {
                Self::Named { names: names.clone(), ids: picked(ids, rows)? }
            }
            Self::Sets { names, lists } => {
                Self::Sets { names: names.clone(), lists: lists.select(rows)? }
            }
        })
    }

    /// The distinct labels in class order, and each row's index among them; `None` if there are
    /// more than `most`, or for multilabel.
    pub fn classes(&self, most: usize) -> Result<Option<(Vec<Label>, Vec<u32>)>> {
        match self {
            Self::Sets { .. } => Ok(None),
            Self::Numbers(numbers) => {
                let Some((distinct, ids)) = ranked(numbers, most)? else { return Ok(None) };
                Ok(Some((distinct.into_iter().map(Label::Number).collect(), ids)))
            }
            Self::Named { names, ids } => {
                let mut places = memory::filled(u32::MAX, names.len())?;
                let mut used: Vec<usize> = Vec::new();
                for id in ids.iter().map(|&id| id as usize) {
                    if std::mem::replace(&mut places[id], 0) == u32::MAX {
                        if used.len() == most {
                            return Ok(None);
                        }
                        used.insert(
                            used.partition_point(|&u| names[u].compare(&names[id]).is_lt()),
                            id,
                        );
                    }
                }
                used.iter().enumerate().for_each(|(place, &id)| places[id] = place as u32);
                let ids = memory::collected(ids.iter().map(|&id| places[id as usize]))?;
                Ok(Some((used.into_iter().map(|id| names[id].clone()).collect(), ids)))
            }
        }
    }
}

/// The sorted distinct numbers, and each row's index among them; `None` if there are over `most`.
fn ranked(numbers: &[f64], most: usize) -> Result<Option<(Vec<f64>, Vec<u32>)>> {
    let mut distinct = Vec::<f64>::new();
    let mut ids = memory::zeroed(numbers.len())?;
    // Each new number shifts earlier indices, so a second loop redoes the rows before the last one.
    let mut unsettled = numbers.len();
    while unsettled > 0 {
        let rows = std::mem::take(&mut unsettled);
        for (row, (id, &number)) in ids[..rows].iter_mut().zip(numbers).enumerate() {
            let at = distinct.partition_point(|&seen| seen < number);
            if distinct.get(at) != Some(&number) {
                if distinct.len() == most {
                    return Ok(None);
                }
                // Adding zero turns −0 into 0.
                distinct.insert(at, number + 0.0);
                unsettled = row;
            }
            *id = at as u32;
        }
    }
    Ok(Some((distinct, ids)))
}

/// Labels as a file spells them, kept so until it is known whether all of them are numbers.
#[derive(Clone, Debug, Default)]
pub struct LabelTexts(Texts);

impl LabelTexts {
    pub fn push(&mut self, label: &str) -> Result<()> {
        self.0.push(label)
    }

    /// Moves all of `other` to the end of this.
    pub fn append(&mut self, other: &mut Self) -> Result<()> {
        self.0.append(&mut other.0)
    }

    /// Numbers if every label is one, else texts.
    pub fn finish(self) -> Result<Labels> {
        let mut numbers = memory::with_capacity(self.0.len())?;
        numbers.extend(self.0.iter().map_while(|label| label.parse::<f64>().ok()));
        if numbers.len() == self.0.len() { Labels::numbers(numbers) } else { self.into_texts() }
    }

    /// Splits each text at `separator` into a set of labels. An empty text has none.
    pub fn into_sets(self, separator: &str) -> Result<Labels> {
        let mut all = Self::default();
        let mut ends = memory::with_capacity(self.0.len())?;
        for text in self.0.iter() {
            let mut labels = text.split(separator).map(str::trim).filter(|label| !label.is_empty());
            labels.try_for_each(|label| all.push(label))?;
            ends.push(all.0.len() as u32);
        }
        Labels::sets(all.finish()?, &ends)
    }

    pub fn into_texts(self) -> Result<Labels> {
        let mut known = Terms::default();
        let mut ids = memory::with_capacity(self.0.len())?;
        for label in self.0.iter() {
            ids.push(known.add(label)? as u32);
        }
        let names = memory::collected(known.iter().map(|name| Label::Text(name.to_owned())))?;
        Ok(Labels::Named { names, ids })
    }
}

/// A list of ids for each row. A list may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct IdLists {
    /// Where each row's list ends in `ids`.
    pub ends: Vec<u32>,
    pub ids: Vec<u32>,
}

impl IdLists {
    pub fn row(&self, row: usize) -> &[u32] {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.ids[start as usize..self.ends[row] as usize]
    }

    pub fn push(&mut self, ids: &[u32]) -> Result<()> {
        memory::extend(&mut self.ids, ids)?;
        memory::push(&mut self.ends, self.ids.len() as u32)
    }

    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let mut picked = Self::default();
        rows.iter().try_for_each(|&row| picked.push(self.row(row as usize)))?;
        Ok(picked)
    }
}

impl Labels {
    /// Multilabel sets from the flat list `all` and each row's end in it. Repeats in a row count
    /// once.
    pub fn sets(all: Self, ends: &[u32]) -> Result<Self> {
        ensure!(
            ends.is_sorted() && ends.last().map_or(0, |&end| end as usize) == all.rows(),
            ShapeMismatch,
            "the rows' labels do not add up to the {} given",
            all.rows()
        );
        let (names, ids) = all.classes(usize::MAX)?.unwrap_or_default();
        let mut lists = IdLists::default();
        let mut start = 0;
        let mut own = Vec::new();
        for &end in ends {
            own.clear();
            memory::extend(&mut own, &ids[start..end as usize])?;
            own.sort_unstable();
            own.dedup();
            lists.push(&own)?;
            start = end as usize;
        }
        Ok(Self::Sets { names, lists })
    }

    /// The labels in use in class order, and each row's indices into them. A single label is a set
    /// of one.
    pub fn as_sets(&self, most: usize) -> Result<Option<(Vec<Label>, IdLists)>> {
        let (found, ends) = match self {
            Self::Sets { names, lists } => {
                let all = Self::Named { names: names.clone(), ids: memory::copied(&lists.ids)? };
                (all.classes(most)?, memory::copied(&lists.ends)?)
            }
            _ => (self.classes(most)?, memory::collected(1..self.rows() as u32 + 1)?),
        };
        Ok(found.map(|(classes, ids)| (classes, IdLists { ends, ids })))
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    fn classes_of(labels: &[&str]) -> (Vec<String>, Vec<u32>) {
        let mut texts = LabelTexts::default();
        labels.iter().for_each(|label| texts.push(label).unwrap());
        let (classes, ids) = texts.finish().unwrap().classes(10).unwrap().unwrap();
        (classes.iter().map(Label::text).collect(), ids)
    }

    #[test]
    fn numbers_sort_by_value() {
        let (classes, ids) = classes_of(&["10", "+2", "-0", "2.0", "0"]);
        assert_eq!((classes.join(" "), ids), ("0 2 10".into(), vec![2, 1, 0, 1, 0]));
    }

    #[test]
    fn texts_sort_by_code_point() {
        // UTF-16 order would put the emoji first of the last two.
        let (classes, ids) = classes_of(&["😀", "2", "10", "\u{ff21}", "2"]);
        assert_eq!((classes.join(" "), ids), ("10 2 \u{ff21} 😀".into(), vec![3, 1, 0, 2, 1]));
    }

    #[test]
    fn counting_classes_stops_at_the_limit() {
        assert_eq!(Labels::Numbers(vec![1.0, 2.0, 3.0]).classes(2), Ok(None));
    }

    #[test]
    fn a_number_matches_its_spellings() {
        assert!(Label::Number(1.0).matches(&Label::Text("+1".into())));
        assert!(!Label::Text("1".into()).matches(&Label::Text("+1".into())));
    }
}
