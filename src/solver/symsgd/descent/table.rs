//! Weights, laid out for the kernel that will run on them.

use wide::f32x4;

use crate::error::Result;
use crate::memory;
use crate::objective::{Dimensions, Weights};
use crate::solver::symsgd::space::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeightLayout {
    /// One output, sparse rows: each weight beside its step size p, so both share a cache line.
    Paired,
    /// One output, for dense rows.
    Plain,
    /// A feature's outputs side by side, padded to whole vectors.
    Wide,
}

/// Invariant: `cells` begins with `stride` floats for each feature.
#[derive(Clone, Debug)]
pub struct WeightTable {
    layout: WeightLayout,
    stride: usize,
    features: usize,
    /// Stored as SIMD vectors for alignment, so that none straddles two cache lines.
    cells: Vec<f32x4>,
    pub bias: Vec<f64>,
}

impl WeightTable {
    #[inline(never)]
    pub fn zeros(space: &Space, outputs: usize, dense_rows: bool) -> Result<Self> {
        let (layout, stride) = match (outputs, dense_rows) {
            (1, false) => (WeightLayout::Paired, 2),
            (1, true) => (WeightLayout::Plain, 1),
            _ => (WeightLayout::Wide, outputs.next_multiple_of(4)),
        };
        let features = space.features();
        let cells = memory::zeroed(features.saturating_mul(stride).div_ceil(4))?;
        let mut table = Self { layout, stride, features, cells, bias: vec![0.0; outputs] };
        if layout == WeightLayout::Paired {
            for (cell, &step) in
                table.cells_mut().as_chunks_mut::<2>().0.iter_mut().zip(&space.steps)
            {
                cell[1] = step;
            }
        }
        Ok(table)
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { cells: memory::copied(&self.cells)?, bias: self.bias.clone(), ..*self })
    }

    #[inline(never)]
    pub fn to_weights(&self) -> Result<Weights> {
        let dimensions = Dimensions { features: self.features, outputs: self.outputs() };
        let mut values = memory::with_capacity(dimensions.length())?;
        match self.layout {
            WeightLayout::Paired => {
                values.extend(self.cells().as_chunks::<2>().0.iter().map(|cell| cell[0]))
            }
            _ => values.extend_from_slice(self.cells()),
        }
        values.extend(self.bias.iter().map(|&bias| bias as f32));
        values.resize(dimensions.length(), 0.0);
        Ok(Weights { dimensions, values: values.into() })
    }

    #[inline]
    pub fn layout(&self) -> WeightLayout {
        self.layout
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The number of outputs, with padding.
    pub fn lanes(&self) -> usize {
        if self.layout == WeightLayout::Wide { self.stride } else { 1 }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn features(&self) -> usize {
        self.features
    }

    #[inline(always)]
    pub fn cells(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.cells)[..self.features * self.stride]
    }

    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.cells)[..self.features * self.stride]
    }

    /// A feature's weight in each output.
    #[inline(always)]
    pub fn weights(&self, feature: usize) -> &[f32] {
        &self.cells()[feature * self.stride..][..self.bias.len()]
    }

    #[inline(always)]
    pub fn weights_mut(&mut self, feature: usize) -> &mut [f32] {
        let first = feature * self.stride;
        let outputs = self.outputs();
        &mut self.cells_mut()[first..][..outputs]
    }

    #[inline(never)]
    pub fn clear(&mut self) {
        match self.layout {
            WeightLayout::Paired => {
                self.cells_mut().as_chunks_mut::<2>().0.iter_mut().for_each(|cell| cell[0] = 0.0)
            }
            _ => self.cells_mut().fill(0.0),
        }
        self.bias.fill(0.0);
    }

    /// Σ wⱼ·mⱼ in each output, for a short list of features.
    pub fn dot(&self, means: &[(u32, f32)]) -> Vec<f64> {
        let mut sums = vec![0.0; self.outputs()];
        for &(j, mean) in means {
            for (sum, &weight) in sums.iter_mut().zip(self.weights(j as usize)) {
                *sum += f64::from(weight) * f64::from(mean);
            }
        }
        sums
    }
}
