//! Data sets for JavaScript.

use std::sync::Arc;

use js_sys::{Array, Float32Array, Uint32Array};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::buffer::Bytes;
use super::host::{from_js, to_js};
use super::job::Job;
use super::labels::{label_from_js, pack_labels};
use super::tensor::Tensor;
use crate::data::{
    ColumnIndex, Dataset, Decimal, Features, IndexBase, Kind, Labels, SplitBy, Splitter, Table,
    Wanted, matrix_from_csr,
};
use crate::error::Result;
use crate::features::Recipe;
use crate::tensor::Matrix;
use crate::work::{Work, finish};
use crate::{ensure, error};

/// A data set frozen for one call, which takes it by value.
#[wasm_bindgen]
pub struct Data(Dataset);

impl From<Dataset> for Data {
    fn from(dataset: Dataset) -> Self {
        Self(dataset)
    }
}

impl From<Data> for Dataset {
    fn from(data: Data) -> Self {
        data.0
    }
}

#[wasm_bindgen]
impl Data {
    /// Rows without labels.
    #[wasm_bindgen(js_name = fromTensor)]
    pub fn from_tensor(x: Tensor) -> Result<Data> {
        Annotations::default().with_tensor(&x)
    }

    pub fn annotations(&self) -> Annotations {
        let (features, labels, weights) = self.0.clone().into_parts();
        match features {
            Features::Numeric { base, .. } => Annotations { base, table: None, labels, weights },
            Features::Table(table) => {
                Annotations { base: None, table: Some(table), labels, weights }
            }
        }
    }

    /// The features. Raw columns get theirs from a recipe fitted on all the rows, on this thread.
    #[wasm_bindgen(js_name = intoTensor)]
    pub fn into_tensor(self) -> Result<Tensor> {
        let (_, x) = finish(Recipe::fit(self.0.features(), &Work::default()))?;
        Ok(x.into())
    }

    #[wasm_bindgen(js_name = checkValues)]
    pub fn check_values(self) -> Result<()> {
        match self.0.features() {
            Features::Numeric { x, .. } => x.check_finite(0..x.rows()),
            Features::Table(_) => Ok(()),
        }
    }

    pub fn split(self, test: f64, seed: u32, by: Option<Keys>) -> Result<Vec<Data>> {
        let splitter =
            finish(Splitter::of(&self.0, by.map(|keys| keys.0), seed.into(), &Work::default()))?;
        let (learn, test) = splitter.apply(&splitter.fraction(test, "test")?, &self.0)?;
        Ok(vec![learn.into(), test.into()])
    }

    pub fn rows(&self) -> usize {
        self.0.rows()
    }

    /// A copy of these rows, which must exist.
    pub fn take(self, uint32_rows: Bytes) -> Result<Data> {
        self.0.take(&uint32_rows.into_items()?).map(Data)
    }

    /// Split keys from a column: its groups, or its times if `are_times`.
    #[wasm_bindgen(js_name = keysIn)]
    pub fn keys_in(self, column: JsValue, are_times: bool) -> Result<Keys> {
        let option = if are_times { "time" } else { "group" };
        let table = self.0.features().table().ok_or_else(|| {
            error!(
                InvalidOption,
                "rows of numbers have no columns, so {option} takes a value for each row"
            )
        })?;
        let at = ColumnIndex::new(table)?.resolve(table, &from_js(column)?, option, false)?[0];
        if are_times { SplitBy::times_in(table, at) } else { SplitBy::groups_in(table, at) }
            .map(Keys)
    }

    /// A job that returns the training and the test rows of fold `number` of `folds`, and the test
    /// rows' indices.
    pub fn fold(self, number: usize, folds: usize, seed: f64, by: Option<Keys>) -> Job {
        let body = move |work| async move {
            let data = self.0.clone();
            let rows = self.0.rows();
            ensure!(
                (2..=rows).contains(&folds),
                InvalidOption,
                "folds must be from 2 to the {rows} rows, not {folds}"
            );
            let splitter = Splitter::of(&data, by.map(|keys| keys.0), seed as u64, &work).await?;
            let split = splitter.fold(number, folds)?;
            work.pause().await?;
            Ok((splitter.apply(&split, &data)?, split.held))
        };
        Job::converting(body, |((learn, test), held)| {
            Ok(Array::of3(
                &Data::from(learn).into(),
                &Data::from(test).into(),
                &Uint32Array::from(&held[..]),
            )
            .into())
        })
    }
}

/// A group or a time for each row.
#[wasm_bindgen]
pub struct Keys(SplitBy);

#[wasm_bindgen]
impl Keys {
    #[wasm_bindgen(constructor)]
    pub fn new(float64: Bytes, are_times: bool) -> Result<Keys> {
        Ok(Self(if are_times { SplitBy::Time } else { SplitBy::Group }(float64.into_items()?)))
    }
}

#[derive(Serialize)]
struct DatasetColumn<'a> {
    name: &'a str,
    position: usize,
    kind: String,
    missing: usize,
}

/// Everything in a dataset except its tensor, which JavaScript holds so that users can change it.
#[wasm_bindgen]
#[derive(Default)]
pub struct Annotations {
    base: Option<IndexBase>,
    /// Raw columns, if the dataset is a table rather than a tensor.
    table: Option<Arc<Table>>,
    labels: Option<Arc<Labels>>,
    weights: Option<Arc<Vec<f32>>>,
}

#[wasm_bindgen]
impl Annotations {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = setNumbers)]
    pub fn set_numbers(&mut self, float64: Bytes) -> Result<()> {
        self.labels = Some(Labels::numbers(float64.into_items()?)?.into());
        Ok(())
    }

    #[wasm_bindgen(js_name = setNamed)]
    pub fn set_named(&mut self, names: Vec<JsValue>, uint32_ids: Bytes) -> Result<()> {
        let names = names.iter().map(label_from_js).collect::<Result<_>>()?;
        self.labels = Some(Labels::Named { names, ids: uint32_ids.into_items()? }.into());
        Ok(())
    }

    /// Groups the flat list of labels just set into one set per row, given each row's end.
    #[wasm_bindgen(js_name = groupLabels)]
    pub fn group_labels(&mut self, uint32_ends: Bytes) -> Result<()> {
        if let Some(all) = self.labels.take() {
            let ends: Vec<u32> = uint32_ends.into_items()?;
            self.labels = Some(Labels::sets(Arc::unwrap_or_clone(all), &ends)?.into());
        }
        Ok(())
    }

    #[wasm_bindgen(js_name = setWeights)]
    pub fn set_weights(&mut self, float32: Bytes) -> Result<()> {
        self.weights = Some(float32.into_items()?.into());
        Ok(())
    }

    /// The labels, or `undefined` if there are none. A table without labels throws the reason
    /// instead.
    pub fn labels(&self) -> Result<JsValue> {
        match (&self.labels, self.table.as_ref().and_then(|table| table.label_fault.clone())) {
            (None, Some(fault)) => Err(fault),
            (labels, _) => Ok(labels.as_deref().map_or(JsValue::UNDEFINED, pack_labels)),
        }
    }

    /// Whether some rows of a table have no label, and the others have one.
    #[wasm_bindgen(js_name = lacksSomeLabels)]
    pub fn lacks_some_labels(&self) -> bool {
        self.labels.is_none() && self.table.as_ref().is_some_and(|table| table.lacks_some_labels)
    }

    /// As `labels`, but a row without a label gets another row's, and a fault gives `undefined`.
    #[wasm_bindgen(js_name = readableLabels)]
    pub fn readable_labels(&self) -> Result<JsValue> {
        let filled = self.with_table()?.and_then(|data| data.0.labelled(Wanted::Any).ok());
        let labels = self.labels.as_deref().or_else(|| filled.as_ref()?.labels().ok());
        Ok(labels.map_or(JsValue::UNDEFINED, pack_labels))
    }

    #[wasm_bindgen(js_name = tableRows)]
    pub fn table_rows(&self) -> Option<usize> {
        self.table.as_ref().map(|table| table.rows())
    }

    #[wasm_bindgen(js_name = tableBytes)]
    pub fn table_bytes(&self) -> usize {
        self.table.as_ref().map_or(0, |table| table.bytes())
    }

    /// The raw columns.
    pub fn columns(&self) -> Result<JsValue> {
        let columns = self.table.iter().flat_map(|table| table.columns.iter().enumerate());
        let columns: Vec<_> = columns
            .filter(|(_, column)| column.kind != Kind::Item)
            .map(|(position, column)| {
                let name = column.whole_name();
                let kind = column.kind.name();
                let missing = column.missing()?;
                Ok(DatasetColumn { name, position, kind, missing })
            })
            .collect::<Result<_>>()?;
        to_js(&columns)
    }

    /// A raw column's cells, from row `start` up to `end`.
    pub fn cells(&self, column: JsValue, start: usize, end: usize) -> Result<Array> {
        let none = || error!(InvalidOption, "rows of numbers have no cells: read them from x");
        let table = self.table.as_ref().ok_or_else(none)?;
        let at = ColumnIndex::new(table)?.resolve(table, &from_js(column)?, "column", false)?[0];
        let rows = start..end.min(table.rows());
        Ok(rows.map(|row| JsValue::from_str(&table.columns[at].cell(row))).collect())
    }

    /// The values of the column at `position`, with `null` for a missing one. An array is one value.
    pub fn values(&self, position: usize) -> Result<Array> {
        let Some(table) = &self.table else { return Ok(Array::new()) };
        let column = &table.columns[position];
        let value = |at: usize, row: usize| {
            let column = &table.columns[at];
            column.value(column.codes.get(row)).map_or(JsValue::NULL, |value| (&value).into())
        };
        if !column.kind.is_array() {
            return Ok((0..table.rows()).map(|row| value(position, row)).collect());
        }
        let items = ColumnIndex::new(table)?.items(column.whole_name());
        let array = |row: usize| {
            let present = items.iter().filter(|&&at| table.columns[at].codes.get(row) > 0);
            JsValue::from(present.map(|&at| value(at, row)).collect::<Array>())
        };
        Ok((0..table.rows()).map(array).collect())
    }

    /// Whether any column's numbers have a decimal comma.
    #[wasm_bindgen(js_name = hasDecimalComma)]
    pub fn has_decimal_comma(&self) -> bool {
        let mut columns = self.table.iter().flat_map(|table| &table.columns);
        columns.any(|column| column.decimal == Some(Decimal::Comma))
    }

    pub fn warnings(&self) -> Result<JsValue> {
        to_js(&self.table.as_ref().map_or(&[][..], |table| &table.warnings))
    }

    /// The whole data set, if its rows are raw columns.
    #[wasm_bindgen(js_name = withTable)]
    pub fn with_table(&self) -> Result<Option<Data>> {
        let whole =
            |table| Dataset::new(Features::Table(table), self.labels.clone(), self.weights.clone());
        Ok(self.table.clone().map(whole).transpose()?.map(Data))
    }

    pub fn weights(&self) -> Option<Float32Array> {
        self.weights.as_ref().map(|weights| weights[..].into())
    }

    #[wasm_bindgen(js_name = withTensor)]
    pub fn with_tensor(&self, x: &Tensor) -> Result<Data> {
        let features = Features::Numeric { x: x.to_matrix()?, base: self.base };
        Ok(Data(Dataset::new(features, self.labels.clone(), self.weights.clone())?))
    }
}

#[wasm_bindgen(js_name = denseRows)]
pub fn dense_rows(rows: usize, columns: usize, float32: Bytes) -> Result<Tensor> {
    Ok(Matrix::dense(rows, columns, float32.into_items()?.into())?.into())
}

/// `indices` are int32 unless they are float64.
#[wasm_bindgen(js_name = sparseRows)]
pub fn sparse_rows(
    float64_indptr: Bytes,
    indices: Bytes,
    indices_are_float64: bool,
    float32_values: Bytes,
    features: Option<usize>,
) -> Result<Tensor> {
    let indptr = float64_indptr.items::<f64>();
    let values = float32_values.items::<f32>();
    let x = if indices_are_float64 {
        matrix_from_csr(indptr, indices.items::<f64>(), values, features)
    } else {
        matrix_from_csr(indptr, indices.items::<i32>().map(f64::from), values, features)
    };
    Ok(x?.into())
}
