//! A matrix of any layout times a dense vector or matrix, and the dot product of two vectors.

use std::ops::Range;

use super::MULTIPLICATIONS_PER_TASK;
use super::vectors::{add_all, add_scaled, combine_rows, dot, sparse_dot, wide_dot};
use crate::ensure;
use crate::error::Result;
use crate::tensor::outlined::outlined;
use crate::tensor::real::{Real, as_real};
use crate::tensor::storage::Storage;
use crate::tensor::{Dense, Dtype, Form, Layout, Shape, Tensor, Values};
use crate::work::Work;

/// The checked operands of `left × right`, in the type of the result.
pub struct Product {
    shape: Shape,
    left: Multiplier,
    right: Values,
}

impl Product {
    /// Takes snapshots of the operands, so that it can run later and on any thread.
    pub fn frozen(left: &Tensor, right: &Tensor) -> Result<Self> {
        let reversed = match left {
            Tensor::Dense(dense) => is_by_columns(dense),
            sparse => sparse.form().reversed,
        };
        Self::new(&left.convert(Form { reversed, ..left.form() })?, &right.snapshot()?)
    }

    /// Shares the operands' memory, so it must run before anything can change them.
    pub fn new(left: &Tensor, right: &Tensor) -> Result<Self> {
        let (rows, inner) = left.shape().as_matrix("matmul")?;
        ensure!(
            matches!(right.shape()[..], [length] | [length, _] if length == inner),
            ShapeMismatch,
            "shape {} can multiply shape [{inner}] or [{inner}, n], not {}",
            left.shape(),
            right.shape()
        );
        let shape = right.shape().with_length(0, rows)?;
        Dense::checked_size(&shape)?;
        let right = elements_in_place(right, left.dtype().of_products(), false)?;
        Ok(Self { shape, left: Multiplier::new(left)?, right })
    }

    pub async fn run(self, work: &Work) -> Result<Tensor> {
        let mut result = Values::zeros(self.right.dtype(), self.shape.size() as usize)?;
        let width = *self.shape.get(1).unwrap_or(&1);
        as_real!(result.dtype(), T => {
            self.left.add_product::<T>(self.right.items(), width, result.items_mut()?, work).await?
        });
        Ok(Tensor::Dense(Dense::new(result, self.shape, false)?))
    }
}

impl Tensor {
    /// The dot product of two vectors, in float64. Elements that either does not store are skipped.
    pub fn dot(&self, other: &Self) -> Result<f64> {
        ensure!(
            self.shape().len() == 1 && self.shape() == other.shape(),
            ShapeMismatch,
            "dot needs two vectors of one length, not shapes {} and {}: for a matrix use matmul",
            self.shape(),
            other.shape()
        );
        if self.is_dense() && other.is_dense() {
            let is_float32 = [self.dtype(), other.dtype()] == [Dtype::Float32; 2];
            let dtype = if is_float32 { Dtype::Float32 } else { Dtype::Float64 };
            let left = elements_in_place(self, dtype, false)?;
            let right = elements_in_place(other, dtype, false)?;
            return Ok(as_real!(dtype, T => wide_dot::<T>(left.items(), right.items())));
        }
        let (sparse, rest) = if self.is_dense() { (other, self) } else { (self, other) };
        let element = rest.lookup_for(sparse)?;
        let mut sum = 0.0;
        sparse.for_each(&mut |at, value| {
            let factor = element(at)?;
            if factor != 0.0 || rest.is_dense() {
                sum += value * factor;
            }
            Ok(())
        })?;
        Ok(sum)
    }
}

/// The left operand, in the type of the result.
pub(super) struct Multiplier {
    rows: usize,
    columns: usize,
    values: Values,
    /// The offsets and indices of a sparse matrix.
    structure: Option<(Storage<u32>, Storage<u32>)>,
    /// Column-major.
    by_columns: bool,
}

impl Multiplier {
    /// Shares the matrix's memory where it can.
    pub fn new(matrix: &Tensor) -> Result<Self> {
        let (rows, columns) = matrix.shape().as_matrix("matmul")?;
        let dtype = matrix.dtype().of_products();
        let (values, structure, by_columns) = match matrix {
            Tensor::Dense(dense) => {
                let by_columns = is_by_columns(dense);
                (elements_in_place(matrix, dtype, by_columns)?, None, by_columns)
            }
            Tensor::Compressed(t) => {
                t.check()?;
                let values = match t.values.dtype() == dtype {
                    true => t.values.alias(),
                    false => t.values.extract(0..t.count()?, dtype)?,
                };
                (values, Some((t.counts.alias(), t.indices.alias())), t.reversed)
            }
            Tensor::Keyed(_) => {
                return Self::new(&matrix.convert(Form::row_major(Layout::Compressed, dtype))?);
            }
        };
        Ok(Self { rows, columns, values, structure, by_columns })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// output = self × `right`. `output` must start as zeros. Both are row-major and `width` wide.
    pub async fn add_product<T: Real>(
        &self,
        right: &[T],
        width: usize,
        output: &mut [T],
        work: &Work,
    ) -> Result<()> {
        let lines = if self.by_columns { self.columns } else { self.rows };
        // Finding an entry's row costs about as much as four multiplications.
        let cost = (self.values.count() / lines.max(1) + 4).saturating_mul(width.max(4));
        let step = (MULTIPLICATIONS_PER_TASK / cost).max(1);
        if !self.by_columns || output.is_empty() {
            let task = |rows, part: &mut [T]| self.add_rows(rows, right, width, part);
            return work.fill_rows(output, width, step, task).await;
        }
        // Every column adds to every row, so one worker takes them in order.
        for start in (0..lines).step_by(step) {
            let end = start + step.min(lines - start);
            self.add_columns(start..end, right, width, output);
            work.report(end as u64, lines as u64);
            work.pause().await?;
        }
        Ok(())
    }

    /// The values of a stored row or column, and their indices unless it is dense.
    fn line<T: Real>(&self, line: usize) -> (&[T], Option<&[u32]>) {
        let values = self.values.items();
        let length = if self.by_columns { self.rows } else { self.columns };
        match &self.structure {
            Some((counts, indices)) => {
                let span = counts[line] as usize..counts[line + 1] as usize;
                (&values[span.clone()], Some(&indices[span]))
            }
            None => (&values[line * length..][..length], None),
        }
    }

    fn add_rows<T: Real>(&self, rows: Range<usize>, right: &[T], width: usize, output: &mut [T]) {
        for (row, target) in rows.zip(output.chunks_mut(width)) {
            match (self.line::<T>(row), width) {
                ((values, Some(indices)), 1) => {
                    target[0] = outlined!(sparse_dot, values, indices, right)
                }
                ((values, None), 1) => target[0] = dot(values, right),
                ((values, Some(indices)), _) => combine_rows(target, values, indices, right),
                ((values, None), _) => {
                    add_all(target, values.len(), |k| (values[k], &right[k * width..]));
                }
            }
        }
    }

    fn add_columns<T: Real>(&self, all: Range<usize>, right: &[T], width: usize, output: &mut [T]) {
        for column in all {
            let source = &right[column * width..][..width];
            match (self.line::<T>(column), source) {
                ((values, Some(indices)), &[factor]) => {
                    indices
                        .iter()
                        .zip(values)
                        .for_each(|(&i, &x)| output[i as usize] += x * factor);
                }
                ((values, None), &[factor]) => add_scaled(output, factor, values),
                ((values, indices), _) => {
                    for (entry, &value) in values.iter().enumerate() {
                        let row = indices.map_or(entry, |indices| indices[entry] as usize);
                        add_scaled(&mut output[row * width..], value, source);
                    }
                }
            }
        }
    }
}

fn is_by_columns(dense: &Dense) -> bool {
    !dense.is_packed(false) && dense.is_packed(true)
}

/// The elements in the given order and dtype, without a copy if they are already stored so.
fn elements_in_place(tensor: &Tensor, dtype: Dtype, reversed: bool) -> Result<Values> {
    if let Tensor::Dense(dense) = tensor {
        let values = dense.values();
        if values.dtype() == dtype
            && dense.is_packed(reversed)
            && dense.span() == (0..values.count())
        {
            return Ok(values.alias());
        }
    }
    tensor.elements(dtype, reversed)
}
