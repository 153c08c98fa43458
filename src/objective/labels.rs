//! The user's labels: the classes, and the total weight of each.

use super::Loss;
use super::baseline::quantile_of;
use crate::data::{Dataset, IdLists, Label, Labels};
use crate::error::{Error, Result};
use crate::{ensure, error};

pub const MAX_CLASSES: usize = 4096;
/// The index of a class that the model does not have.
pub const UNKNOWN: u32 = u32::MAX;

fn too_many_classes() -> Error {
    error!(
        LimitExceeded,
        "the labels have more than {MAX_CLASSES} classes, the limit: to predict a number, pass loss: 'squared'"
    )
}

fn check_single(labels: &Labels) -> Result<()> {
    ensure!(
        !matches!(labels, Labels::Sets { .. }),
        InvalidData,
        "these rows have several labels each, and the model or its loss takes one"
    );
    Ok(())
}

/// A data set's classes, and each row's index among them.
pub fn classes_of(labels: &Labels) -> Result<(Vec<Label>, Vec<u32>)> {
    check_single(labels)?;
    labels.classes(MAX_CLASSES)?.ok_or_else(too_many_classes)
}

pub fn place_of(classes: &[Label], label: &Label) -> Option<usize> {
    let exact = classes.binary_search_by(|class| class.compare(label)).ok();
    exact.or_else(|| classes.iter().position(|class| class.matches(label)))
}

fn renumber(ids: &mut [u32], theirs: &[Label], classes: &[Label]) {
    let place = |label| place_of(classes, label).map_or(UNKNOWN, |place| place as u32);
    let places: Vec<u32> = theirs.iter().map(place).collect();
    ids.iter_mut().for_each(|id| *id = places[*id as usize]);
}

/// Each row's index in `classes`, or [`UNKNOWN`].
pub fn class_ids(labels: &Labels, classes: &[Label]) -> Result<Vec<u32>> {
    let (theirs, mut ids) = classes_of(labels)?;
    renumber(&mut ids, &theirs, classes);
    Ok(ids)
}

/// [`class_ids`] for multi-label rows. Also returns the labels that are not in `classes`.
pub fn label_lists(labels: &Labels, classes: &[Label]) -> Result<(IdLists, Vec<Label>)> {
    let (mut theirs, mut lists) = labels.as_sets(MAX_CLASSES)?.ok_or_else(too_many_classes)?;
    renumber(&mut lists.ids, &theirs, classes);
    theirs.retain(|label| place_of(classes, label).is_none());
    Ok((lists, theirs))
}

pub fn regression_targets(labels: &Labels) -> Result<&[f64]> {
    check_single(labels)?;
    let Labels::Numbers(numbers) = labels else {
        let is_number = |row: &usize| labels.get(*row).text().parse::<f64>().is_ok();
        return match (0..labels.rows())
            .find(|row| !is_number(row))
            .or((labels.rows() > 0).then_some(0))
        {
            Some(row) => Err(error!(
                InvalidData,
                "regression needs numbers, but row {row} has the label {}",
                labels.get(row)
            )),
            None => Ok(&[]),
        };
    };
    Ok(numbers)
}

/// The total weight of each class in the rows seen so far; for regression, the targets' moments.
#[derive(Clone, Debug, Default)]
pub struct LabelCounts {
    pub classes: Vec<Label>,
    pub class_totals: Vec<f64>,
    pub rows: f64,
    pub total: f64,
    pub sum: f64,
    pub squares: f64,
    /// The median target of the first chunk counted.
    pub median: f64,
    /// Whether any chunk was multi-label.
    pub has_sets: bool,
}

impl LabelCounts {
    pub fn of(data: &Dataset, loss: Loss) -> Result<Self> {
        let mut counts =
            Self { rows: data.rows() as f64, total: data.total_weight(), ..Self::default() };
        let labels = data.labels()?;
        if loss.is_regression() {
            let targets =
                regression_targets(labels).map_err(|error| data.label_word().unwrap_or(error))?;
            counts.median = quantile_of(targets.len(), &|row| targets[row], 0.5);
            for (row, &target) in targets.iter().enumerate() {
                loss.check_label(row, target)?;
                ensure!(
                    target.abs() < 1e18,
                    InvalidData,
                    "the label of row {row} is 1e18 or more, too large to square"
                );
                counts.sum += data.weight(row) * target;
                counts.squares += data.weight(row) * target * target;
            }
            return Ok(counts);
        }
        let (classes, lists) = labels.as_sets(MAX_CLASSES)?.ok_or_else(too_many_classes)?;
        counts.class_totals = vec![0.0; classes.len()];
        for row in 0..data.rows() {
            for &id in lists.row(row) {
                counts.class_totals[id as usize] += data.weight(row);
            }
        }
        Ok(Self { classes, has_sets: matches!(labels, Labels::Sets { .. }), ..counts })
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        for (label, total) in other.classes.iter().zip(&other.class_totals) {
            let place = place_of(&self.classes, label).unwrap_or_else(|| {
                let place = self.classes.partition_point(|class| class.compare(label).is_lt());
                self.classes.insert(place, label.clone());
                self.class_totals.insert(place, 0.0);
                place
            });
            self.class_totals[place] += total;
        }
        ensure!(
            self.classes.len() <= MAX_CLASSES,
            LimitExceeded,
            "there are more than {MAX_CLASSES} classes, the limit"
        );
        if self.rows == 0.0 {
            self.median = other.median;
        }
        self.has_sets |= other.has_sets;
        self.rows += other.rows;
        self.total += other.total;
        self.sum += other.sum;
        self.squares += other.squares;
        Ok(())
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.total
    }

    pub fn variance(&self) -> f64 {
        (self.squares / self.total - self.mean().powi(2)).max(0.0)
    }

    pub fn total_of(&self, class: &Label) -> f64 {
        place_of(&self.classes, class).map_or(0.0, |place| self.class_totals[place])
    }

    /// Whether `part`'s labels are distributed so unlike the whole's that training on it alone
    /// would mislead.
    pub fn is_unlike(&self, part: &Self) -> bool {
        // The tolerance: a fixed margin plus the sampling noise of a part this small.
        let allowed = 0.2 + (self.classes.len().max(9) as f64 / part.rows).sqrt();
        if self.classes.is_empty() {
            return (part.mean() - self.mean()).abs() > 2.0 * allowed * self.variance().sqrt();
        }
        let gap = |class: &Label| {
            (self.total_of(class) / self.total - part.total_of(class) / part.total).abs()
        };
        // Test each class too: a rare one barely moves the shares, even if it is all in this part.
        let crowded = |class: &Label| {
            let expected = self.total_of(class) * part.total / self.total;
            part.total_of(class) > 3.0 * expected + 10.0 * part.total / part.rows
        };
        0.5 * self.classes.iter().map(gap).sum::<f64>() > allowed
            || self.classes.iter().any(crowded)
    }
}
