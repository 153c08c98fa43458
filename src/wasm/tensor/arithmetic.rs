//! Arithmetic, comparison and printing. Whatever takes `&mut self` works in place.

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::Tensor;
use super::parts::axis_of;
use crate::error::Result;
use crate::tensor::{self, Product, Reduction, SparseProduct, Svd, whole};
use crate::wasm::buffer::Bytes;
use crate::wasm::job::Job;
use crate::work::{self, Work};

impl Tensor {
    fn reduce(&self, reduction: Reduction, axis: Option<f64>) -> Result<Tensor> {
        self.0.reduce(reduction, axis.map(axis_of).transpose()?).map(Self)
    }
}

#[wasm_bindgen]
impl Tensor {
    pub fn fill(&mut self, value: f64) -> Result<()> {
        self.0.fill(value)
    }

    pub fn pow(&mut self, exponent: f64) -> Result<()> {
        self.0.pow(exponent)
    }

    pub fn scale(&mut self, factor: f64) -> Result<()> {
        self.0.scale(factor)
    }

    pub fn clip(&mut self, least: f64, most: f64) -> Result<()> {
        self.0.clip(least, most)
    }

    #[wasm_bindgen(js_name = addNumber)]
    pub fn add_number(&mut self, term: f64) -> Result<()> {
        self.0.add_number(term)
    }

    pub fn add(&mut self, other: &Tensor) -> Result<()> {
        self.0.add(&other.0)
    }

    pub fn multiply(&mut self, other: &Tensor) -> Result<()> {
        self.0.multiply(&other.0)
    }

    pub fn subtract(&mut self, other: &Tensor) -> Result<()> {
        self.0.subtract(&other.0)
    }

    #[wasm_bindgen(js_name = divideByNumber)]
    pub fn divide_by_number(&mut self, divisor: f64) -> Result<()> {
        self.0.divide_by_number(divisor)
    }

    pub fn divide(&mut self, other: &Tensor) -> Result<()> {
        self.0.divide(&other.0)
    }

    #[wasm_bindgen(js_name = normalizeRows)]
    pub fn normalize_rows(&mut self, order: f64) -> Result<()> {
        self.0.normalize_rows(Reduction::norm(order)?)
    }

    #[wasm_bindgen(js_name = hardThreshold)]
    pub fn hard_threshold(&mut self, fraction: f64) -> Result<()> {
        self.0.hard_threshold(fraction)
    }

    pub fn sum(&self, axis: Option<f64>) -> Result<Tensor> {
        self.reduce(Reduction::Sum, axis)
    }

    pub fn mean(&self, axis: Option<f64>) -> Result<Tensor> {
        self.reduce(Reduction::Mean, axis)
    }

    pub fn min(&self, axis: Option<f64>) -> Result<Tensor> {
        self.reduce(Reduction::Min, axis)
    }

    pub fn max(&self, axis: Option<f64>) -> Result<Tensor> {
        self.reduce(Reduction::Max, axis)
    }

    pub fn norm(&self, order: f64, axis: Option<f64>) -> Result<Tensor> {
        self.reduce(Reduction::norm(order)?, axis)
    }

    #[wasm_bindgen(js_name = kthSmallest)]
    pub fn kth_smallest(&self, k: f64) -> Result<f64> {
        self.0.kth_smallest(k)
    }

    pub fn dot(&self, other: &Tensor) -> Result<f64> {
        self.0.dot(&other.0)
    }

    pub fn matmul(&self, right: &Tensor) -> Result<Tensor> {
        work::finish(Product::new(&self.0, &right.0)?.run(&Work::default())).map(Self)
    }

    #[wasm_bindgen(js_name = matmulJob)]
    pub fn matmul_job(&self, right: &Tensor) -> Result<Job> {
        let product = Product::frozen(&self.0, &right.0)?;
        Ok(Job::new(|work| async move { product.run(&work).await.map(Self) }))
    }

    #[wasm_bindgen(js_name = matmulSparse)]
    pub fn matmul_sparse(&self, right: &Tensor) -> Result<Tensor> {
        work::finish(SparseProduct::new(&self.0, &right.0)?.run(&Work::default())).map(Self)
    }

    #[wasm_bindgen(js_name = matmulSparseJob)]
    pub fn matmul_sparse_job(&self, right: &Tensor) -> Result<Job> {
        let product = SparseProduct::new(&self.0, &right.0)?;
        Ok(Job::new(|work| async move { product.run(&work).await.map(Self) }))
    }

    /// The indices and the values.
    #[wasm_bindgen(js_name = topK)]
    pub fn top_k(&self, k: f64, axis: f64) -> Result<Vec<Tensor>> {
        Ok(self.0.top(whole(k, "k")?, axis_of(axis)?)?.map(Self).into())
    }

    /// A job that gives U, the singular values and V.
    #[wasm_bindgen(js_name = svdJob)]
    pub fn svd_job(&self, rank: usize, iterations: Option<usize>, seed: u32) -> Result<Job> {
        let svd = Svd::new(&self.0, rank, iterations, seed.into())?;
        Ok(Job::converting(
            |work| async move { svd.run(&work).await },
            |factors| Ok(Array::from_iter(factors.map(|one| JsValue::from(Self(one)))).into()),
        ))
    }

    pub fn equals(&self, other: &Tensor) -> Result<bool> {
        self.0.equals(&other.0)
    }

    pub fn dump(&self) -> Result<Bytes> {
        self.0.dump().map(Bytes::from)
    }

    pub fn display(&self, compact: bool, full: bool) -> Result<Bytes> {
        self.0.display(compact, full).map(Bytes::from)
    }
}

#[wasm_bindgen(js_name = matrixKilobytes)]
pub fn matrix_kilobytes(rows: f64, columns: f64, density: f64) -> Result<f64> {
    tensor::matrix_kilobytes(whole(rows, "rows")?, whole(columns, "columns")?, density)
}

#[wasm_bindgen(js_name = safeDivide)]
pub fn safe_divide(numerator: f64, denominator: f64) -> Result<f64> {
    tensor::safe_divide(numerator, denominator)
}
