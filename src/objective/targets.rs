//! Turns the user's labels and weights into training targets and row weights.

use serde::{Deserialize, Serialize};

use super::{
    Examples, LabelCounts, Loss, RowFacts, Task, UNKNOWN, class_ids, classes_of, label_lists,
    place_of, regression_targets,
};
use crate::data::{Dataset, IdLists, Label, Labels};
use crate::error::{Error, Result};
use crate::tensor::Matrix;
use crate::{ensure, error, memory};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SavedClassWeight", into = "SavedClassWeight")]
pub enum ClassWeight {
    Equal,
    Balanced,
    Given(Vec<(Label, f64)>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedClassWeight {
    balanced: bool,
    class_weight: Option<Vec<(Label, f64)>>,
}

impl From<SavedClassWeight> for ClassWeight {
    fn from(saved: SavedClassWeight) -> Self {
        saved
            .class_weight
            .map_or(if saved.balanced { Self::Balanced } else { Self::Equal }, Self::Given)
    }
}

impl From<ClassWeight> for SavedClassWeight {
    fn from(weight: ClassWeight) -> Self {
        match weight {
            ClassWeight::Given(given) => Self { balanced: false, class_weight: Some(given) },
            other => Self { balanced: other == ClassWeight::Balanced, class_weight: None },
        }
    }
}

/// The user's options about classes.
#[derive(Clone, Copy)]
pub struct ClassOptions<'a> {
    pub classes: Option<&'a [Label]>,
    pub positive: Option<&'a Label>,
    pub class_weight: &'a ClassWeight,
    pub positive_weight: f64,
}

/// The classes, and the weights that make the mean row's weight 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Targets {
    pub task: Task,
    /// Empty for regression.
    pub classes: Vec<Label>,
    /// One per class.
    pub class_weights: Vec<f64>,
    pub mean_weight: f64,
    /// Subtracted from every regression target, so that float32 keeps their differences.
    pub offset: f64,
}

impl Targets {
    /// `fixed` holds the task and the classes of the model that a warm start begins from.
    pub fn new(
        label_counts: &LabelCounts,
        loss: Loss,
        settings: ClassOptions,
        fixed: Option<(Task, &[Label])>,
    ) -> Result<Self> {
        ensure!(label_counts.rows > 0.0, InvalidData, "there are no rows to train on");
        let task = match fixed {
            Some((task, _)) => task,
            None if label_counts.has_sets => Task::Labels,
            None => loss.usual_task(),
        };
        let is_even =
            settings.positive_weight == 1.0 && *settings.class_weight == ClassWeight::Equal;
        ensure!(
            is_even || task != Task::Labels,
            InvalidOption,
            "positiveWeight and classWeight need one label a row, and these rows have several"
        );
        let mut classes = match (task, fixed, settings.classes) {
            (Task::Regression, ..) => Vec::new(),
            (_, Some((_, fixed)), _) => fixed.to_vec(),
            (_, _, Some(given)) => sorted_classes(given)?,
            (Task::Labels, ..) => {
                ensure!(!label_counts.classes.is_empty(), InvalidData, "no row has a label");
                label_counts.classes.clone()
            }
            _ => plausible_classes(label_counts)?,
        };
        if let Some(positive) = settings.positive {
            let count = classes.len();
            ensure!(
                task == Task::Classes && count == 2,
                InvalidOption,
                "positive needs two classes and one label a row, and there are {count} classes"
            );
            let place = place_of(&classes, positive);
            let [a, b] = [&classes[0], &classes[1]];
            ensure!(
                place.is_some(),
                InvalidOption,
                "positive is {positive}, and the classes are {a} and {b}"
            );
            ensure!(
                place == Some(1) || fixed.is_none(),
                InvalidOption,
                "positive is {positive}, and the initial model's is {b}"
            );
            classes.swap(1, place.unwrap_or(1));
        }

        let mut class_weights = vec![1.0; classes.len()];
        match settings.class_weight {
            ClassWeight::Equal => {}
            ClassWeight::Balanced => {
                for (weight, total) in
                    class_weights.iter_mut().zip(classes.iter().map(|c| label_counts.total_of(c)))
                {
                    *weight = if total > 0.0 {
                        label_counts.total / (classes.len() as f64 * total)
                    } else {
                        1.0
                    };
                }
            }
            ClassWeight::Given(given) => {
                for (label, weight) in given {
                    let place = place_of(&classes, label).ok_or_else(|| {
                        error!(InvalidOption, "classWeight names {label}, which is not a class")
                    })?;
                    class_weights[place] = *weight;
                }
            }
        }
        if settings.positive_weight != 1.0 {
            let count = classes.len();
            ensure!(
                count == 2,
                InvalidOption,
                "positiveWeight needs two classes and there are {count}: use classWeight"
            );
            class_weights[1] *= settings.positive_weight;
        }
        let mut targets = Self { task, classes, class_weights, mean_weight: 1.0, offset: 0.0 };
        targets.mean_weight = targets.total_weight(label_counts) / label_counts.rows;
        Ok(targets)
    }

    pub fn outputs(&self) -> usize {
        self.task.outputs(self.classes.len())
    }

    pub(super) fn weighted_totals(&self, label_counts: &LabelCounts) -> impl Iterator<Item = f64> {
        self.classes
            .iter()
            .zip(&self.class_weights)
            .map(|(class, weight)| weight * label_counts.total_of(class))
    }

    pub fn total_weight(&self, label_counts: &LabelCounts) -> f64 {
        if self.task == Task::Classes {
            self.weighted_totals(label_counts).sum()
        } else {
            label_counts.total
        }
    }

    /// The rows of `data`, whose features are `x`. Errors number the rows from `first_row`.
    pub fn examples(&self, x: Matrix, data: &Dataset, first_row: u64) -> Result<Examples> {
        let labels = data.labels()?;
        let mut facts = memory::filled(RowFacts::default(), data.rows())?;
        let mut sets = IdLists::default();
        let mut set = |row: usize, target: f64, weight: f64| {
            let weight = data.weight(row) * weight / self.mean_weight;
            facts[row].target = target as f32;
            facts[row].weight = weight as f32;
        };
        let unknown = |row: usize| unknown_label(first_row + row as u64, &labels.get(row));
        match self.task {
            Task::Regression => {
                for (row, target) in regression_targets(labels)?.iter().enumerate() {
                    set(row, target - self.offset, 1.0);
                }
            }
            Task::Classes => {
                for (row, id) in class_ids(labels, &self.classes)?.into_iter().enumerate() {
                    set(
                        row,
                        id.into(),
                        *self.class_weights.get(id as usize).ok_or_else(|| unknown(row))?,
                    );
                }
            }
            Task::Labels => {
                sets = label_lists(labels, &self.classes)?.0;
                for row in 0..data.rows() {
                    if sets.row(row).contains(&UNKNOWN) {
                        return Err(unknown(row));
                    }
                    set(row, sets.row(row).last().map_or(0.0, |&id| f64::from(id) + 1.0), 1.0);
                }
            }
        }
        Ok(Examples { x, facts, sets })
    }
}

fn unknown_label(row: u64, label: &Label) -> Error {
    error!(
        InvalidData,
        "row {row} has the label {label}, which is not one of the model's classes: list them all in the classes option from the start, or give partialFit grow: true"
    )
}

fn sorted_classes(given: &[Label]) -> Result<Vec<Label>> {
    let alike = given
        .windows(2)
        .all(|pair| std::mem::discriminant(&pair[0]) == std::mem::discriminant(&pair[1]));
    ensure!(alike, InvalidOption, "classes must be all numbers, all strings or all booleans");
    let (classes, _) = classes_of(&Labels::Named {
        names: given.to_vec(),
        ids: (0..given.len() as u32).collect(),
    })?;
    let distinct = classes.windows(2).all(|pair| pair[0] != pair[1]);
    ensure!(
        classes.len() >= 2 && distinct,
        InvalidOption,
        "classes must list two or more labels, each once"
    );
    Ok(classes)
}

fn plausible_classes(label_counts: &LabelCounts) -> Result<Vec<Label>> {
    let count = label_counts.classes.len();
    ensure!(
        count >= 2,
        InvalidData,
        "every row has the label {}, and a classifier needs two classes: add rows of another, or list all in the classes option",
        label_counts.classes[0]
    );
    let fractional = label_counts
        .classes
        .iter()
        .any(|class| matches!(class, Label::Number(x) if x.fract() != 0.0));
    ensure!(
        count <= 20 || !(fractional || count as f64 > 0.5 * label_counts.rows),
        InvalidData,
        "{count} different labels in {} rows do not look like classes: to predict a number pass loss: 'squared', or else list them in the classes option",
        label_counts.rows
    );
    Ok(label_counts.classes.clone())
}
