//! Rows with their labels and weights, frozen for a job.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Labels, Table};
use crate::error::{Error, Result};
use crate::tensor::{Matrix, MatrixBuilder};
use crate::warning::Warning;
use crate::{ensure, error, memory};

/// A model's weights are dense, so this many features take 1 GiB per output.
pub const MAX_FEATURES: usize = 1 << 28;
/// Features × outputs.
pub const MAX_WEIGHTS: u64 = 1 << 29;

/// Whether a libsvm file's indices count from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct IndexBase {
    pub zero_based: bool,
    /// Whether the base was inferred rather than given, so that another file may be read
    /// differently.
    pub guessed: bool,
}

#[derive(Clone, Debug)]
pub enum Features {
    Numeric { x: Matrix, base: Option<IndexBase> },
    Table(Arc<Table>),
}

impl Features {
    pub fn rows(&self) -> usize {
        match self {
            Self::Numeric { x, .. } => x.rows(),
            Self::Table(table) => table.rows(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Numeric { x, .. } => x.bytes(),
            Self::Table(table) => table.bytes(),
        }
    }

    pub fn table(&self) -> Option<&Table> {
        match self {
            Self::Numeric { .. } => None,
            Self::Table(table) => Some(table),
        }
    }

    fn select(&self, rows: &[u32]) -> Result<Self> {
        match self {
            Self::Numeric { x, base } => Ok(Self::Numeric { x: x.select(rows)?, base: *base }),
            Self::Table(table) => Ok(Self::Table(table.select(rows)?.into())),
        }
    }
}

impl From<Matrix> for Features {
    fn from(x: Matrix) -> Self {
        Self::Numeric { x, base: None }
    }
}

type RowWeights = Arc<Vec<f32>>;

/// Invariant: there are as many labels and weights as rows, and weights are finite and not negative.
#[derive(Clone, Debug)]
pub struct Dataset {
    features: Features,
    labels: Option<Arc<Labels>>,
    weights: Option<RowWeights>,
}

impl Dataset {
    pub fn new(
        features: Features,
        labels: Option<Arc<Labels>>,
        weights: Option<RowWeights>,
    ) -> Result<Self> {
        let rows = features.rows();
        if let Features::Numeric { x, .. } = &features {
            ensure!(
                x.columns() <= MAX_FEATURES,
                LimitExceeded,
                "{} features are over the limit of {MAX_FEATURES}: hash them into fewer",
                x.columns()
            );
        }
        if let Some(count) = labels.as_ref().map(|labels| labels.rows()) {
            ensure!(count == rows, ShapeMismatch, "there are {count} labels for {rows} rows");
        }
        if let Some(weights) = &weights {
            let count = weights.len();
            ensure!(count == rows, ShapeMismatch, "there are {count} weights for {rows} rows");
            for (row, weight) in weights.iter().enumerate() {
                ensure!(
                    weight.is_finite() && *weight >= 0.0,
                    InvalidData,
                    "the weight of row {row} is {weight}: weights must be finite and not negative"
                );
            }
        }
        Ok(Self { features, labels, weights })
    }

    pub fn with_labels(&self, labels: Labels) -> Result<Self> {
        Self::new(self.features.clone(), Some(labels.into()), self.weights.clone())
    }

    pub fn with_weights(&self, weights: Vec<f32>) -> Result<Self> {
        Self::new(self.features.clone(), self.labels.clone(), Some(weights.into()))
    }

    /// The labels and the weights alone.
    pub fn without_features(&self) -> Result<Self> {
        Self::new(
            Matrix::dense(self.rows(), 0, Arc::default())?.into(),
            self.labels.clone(),
            self.weights.clone(),
        )
    }

    /// The same rows, with a change to their table if they are one.
    pub fn with_table_changed(mut self, change: impl FnOnce(&mut Table)) -> Self {
        if let Features::Table(table) = &mut self.features {
            change(Arc::make_mut(table));
        }
        self
    }

    /// Where a row is in its source, for a message.
    pub fn place(&self, row: usize) -> String {
        self.features.table().map_or_else(|| format!("row {row}"), |table| table.place(row))
    }

    pub fn into_parts(self) -> (Features, Option<Arc<Labels>>, Option<RowWeights>) {
        (self.features, self.labels, self.weights)
    }

    pub fn rows(&self) -> usize {
        self.features.rows()
    }

    pub fn features(&self) -> &Features {
        &self.features
    }

    pub fn labels(&self) -> Result<&Labels> {
        self.labels.as_deref().ok_or_else(|| {
            let fault = self.features.table().and_then(|table| table.label_fault.clone());
            fault.unwrap_or_else(|| error!(InvalidData, "this data set has no labels"))
        })
    }

    /// An error that locates a table's first non-numeric label, by line and column.
    pub fn label_word(&self) -> Option<Error> {
        self.features
            .table()
            .filter(|_| matches!(self.labels(), Ok(Labels::Named { .. })))?
            .label_word()
    }

    /// What the reader of a table guessed, or has doubts about.
    pub fn warnings(&self) -> &[Warning] {
        self.features.table().map_or(&[], |table| &table.warnings)
    }

    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_ref().map(|weights| &weights[..])
    }

    /// The row's weight; 1 if there are no weights.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    pub fn total_weight(&self) -> f64 {
        let sum = |weights: &[f32]| weights.iter().copied().map(f64::from).sum();
        self.weights().map_or(self.rows() as f64, sum)
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Result<Self> {
        let picked = |all: &[f32]| memory::collected(rows.iter().map(|&row| all[row as usize]));
        Ok(Self {
            features: self.features.select(rows)?,
            labels: self.labels.as_ref().map(|l| l.select(rows)).transpose()?.map(Arc::new),
            weights: self.weights().map(picked).transpose()?.map(Arc::new),
        })
    }
}

/// Checks and copies CSR arrays. Offsets and indices come as any kind of number, since JavaScript
/// would wrap or round a bad one on the way to an integer array.
pub fn matrix_from_csr(
    indptr: impl ExactSizeIterator<Item = f64>,
    indices: impl ExactSizeIterator<Item = f64>,
    values: impl ExactSizeIterator<Item = f32>,
    features: Option<usize>,
) -> Result<Matrix> {
    let count = values.len();
    ensure!(
        indices.len() == count,
        ShapeMismatch,
        "there are {} indices for {count} values",
        indices.len()
    );
    let mut builder = MatrixBuilder::with_capacity(indptr.len(), count)?;
    let mut indptr = indptr;
    let mut entries = indices.zip(values);
    let mut start = 0.0;
    ensure!(indptr.next() == Some(0.0), InvalidData, "indptr must start with 0");
    let bound = features.unwrap_or(MAX_FEATURES);
    for (row, end) in indptr.enumerate() {
        ensure!(
            end >= start && end <= count as f64 && end.fract() == 0.0,
            InvalidData,
            "indptr must rise in whole steps to the {count} values, but row {row} runs from {start} to {end}"
        );
        for (index, value) in entries.by_ref().take((end - start) as usize) {
            ensure!(
                (index as u32) as f64 == index && index < bound as f64,
                OutOfRange,
                "row {row} has the index {index}: an index is a whole number from 0 to below {}{bound}",
                if features.is_some() { "features, which is " } else { "the limit of " }
            );
            builder.push(index as u32, value);
        }
        let in_row = |error: Error| error.within(format_args!("row {row}"));
        builder.end_row().map_err(in_row)?;
        start = end;
    }
    ensure!(
        start == count as f64,
        ShapeMismatch,
        "indptr ends at {start}, but there are {count} values"
    );
    Ok(builder.finish(features.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(indptr: &[f64], indices: &[f64]) -> String {
        let values = indices.iter().map(|_| 1.0);
        matrix_from_csr(indptr.iter().copied(), indices.iter().copied(), values, Some(3))
            .unwrap_err()
            .message
            .clone()
    }

    #[test]
    fn each_fault_is_named() {
        let cases: [(&[f64], &[f64], &str); 8] = [
            (&[], &[], "start with 0"),
            (&[0.0, 2.0, 1.0], &[0.0, 1.0], "row 1 runs from 2 to 1"),
            (&[0.0, 1.0], &[0.0, 1.0], "ends at 1"),
            (&[0.0, 1.0], &[3.0], "index 3"),
            (&[0.0, 1.0], &[-1.0], "index -1"),
            (&[0.0, 1.0], &[0.5], "index 0.5"),
            (&[0.0, 1.0], &[f64::NAN], "index NaN"),
            (&[0.0, 2.0], &[1.0, 1.0], "row 0: index 1 is given twice"),
        ];
        for (indptr, indices, expected) in cases {
            assert!(message(indptr, indices).contains(expected), "{expected}");
        }
    }
}
