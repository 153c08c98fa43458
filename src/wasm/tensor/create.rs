//! Constructors and conversions.

use wasm_bindgen::prelude::*;

use super::{Tensor, wholes};
use crate::error::Result;
use crate::tensor::{self, Dense, Dtype, Form, Layout, Shape, whole};
use crate::work::{Work, finish};

const LAYOUTS: [Layout; 3] = [Layout::Dense, Layout::Keyed, Layout::Compressed];

pub(super) fn shape_of(lengths: &[f64]) -> Result<Shape> {
    Shape::new(&wholes(lengths, "the length of an axis")?)
}

fn form(layout: usize, dtype: &str, reversed: bool) -> Result<Form> {
    Ok(Form { layout: LAYOUTS[layout], dtype: Dtype::named(dtype)?, reversed })
}

#[wasm_bindgen]
impl Tensor {
    pub fn zeros(
        shape: &[f64],
        capacity: usize,
        layout: usize,
        dtype: &str,
        reversed: bool,
    ) -> Result<Tensor> {
        tensor::Tensor::zeros(shape_of(shape)?, form(layout, dtype, reversed)?, capacity).map(Self)
    }

    pub fn identity(size: f64, layout: usize, dtype: &str, reversed: bool) -> Result<Tensor> {
        tensor::Tensor::identity(whole(size, "size")?, form(layout, dtype, reversed)?).map(Self)
    }

    pub fn convert(&self, layout: usize, dtype: &str, reversed: bool) -> Result<Tensor> {
        self.0.convert(form(layout, dtype, reversed)?).map(Self)
    }

    /// This array as a dense tensor: in row-major order, or as `strides` and `offset` say.
    pub fn arrange(&self, shape: &[f64], strides: Option<Vec<f64>>, offset: f64) -> Result<Tensor> {
        let array = self.dense()?;
        let shape = shape_of(shape)?;
        let dense = match strides {
            Some(strides) => array.gather(shape, &strides, whole(offset, "offset")?)?,
            None => Dense::new(self.0.elements(array.dtype(), false)?, shape, false)?,
        };
        Ok(Self(tensor::Tensor::Dense(dense)))
    }

    /// A sparse tensor of this array's values.
    #[wasm_bindgen(js_name = atCoordinates)]
    pub fn at_coordinates(
        &self,
        shape: &[f64],
        coordinates: &Tensor,
        layout: usize,
        dtype: &str,
        reversed: bool,
    ) -> Result<Tensor> {
        let shape = shape_of(shape)?;
        let form = form(layout, dtype, reversed)?;
        let coordinates = coordinates.dense()?.values();
        let values = self.dense()?.values();
        let work = Work::default();
        finish(tensor::Tensor::from_coordinates(shape, form, &coordinates, &values, &work))
            .map(Self)
    }

    /// A compressed tensor of this array's values.
    #[wasm_bindgen(js_name = atIndices)]
    pub fn at_indices(
        &self,
        shape: &[f64],
        counts: &Tensor,
        indices: &Tensor,
        dtype: &str,
        reversed: bool,
    ) -> Result<Tensor> {
        let form = Form { layout: Layout::Compressed, dtype: Dtype::named(dtype)?, reversed };
        let values = self.dense()?.values();
        let counts = counts.dense()?.values();
        let indices = indices.dense()?.values();
        let shape = shape_of(shape)?;
        let work = Work::default();
        finish(tensor::Tensor::from_arrays(shape, form, [&values, &counts, &indices], &work))
            .map(Self)
    }
}
