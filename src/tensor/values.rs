//! An array of any element type, read and written as float64 or as bytes.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::f16;

use super::dtype::{Dtype, from_half, to_half};
use super::real::Real;
use super::storage::{Lease, Storage};
use crate::error::Result;
use crate::memory;

pub enum Values {
    Float16(Storage<f16>),
    Float32(Storage<f32>),
    Float64(Storage<f64>),
    Int32(Storage<i32>),
    Uint8(Storage<u8>),
}

/// Evaluates `$body` on the `Storage` of any variant. With `=> Self`, wraps the result in that variant.
macro_rules! on_storage {
    ($values:expr, |$block:ident| $body:expr) => {
        match $values {
            Values::Float16($block) => $body,
            Values::Float32($block) => $body,
            Values::Float64($block) => $body,
            Values::Int32($block) => $body,
            Values::Uint8($block) => $body,
        }
    };
    ($values:expr, |$block:ident| $body:expr => Self) => {
        match $values {
            Values::Float16($block) => Values::Float16($body),
            Values::Float32($block) => Values::Float32($body),
            Values::Float64($block) => Values::Float64($body),
            Values::Int32($block) => Values::Int32($body),
            Values::Uint8($block) => Values::Uint8($body),
        }
    };
}
pub(super) use on_storage;

impl Values {
    pub fn zeros(dtype: Dtype, count: usize) -> Result<Self> {
        Ok(match dtype {
            Dtype::Float16 => Self::Float16(Storage::zeros(count)?),
            Dtype::Float32 => Self::Float32(Storage::zeros(count)?),
            Dtype::Float64 => Self::Float64(Storage::zeros(count)?),
            Dtype::Int32 => Self::Int32(Storage::zeros(count)?),
            Dtype::Uint8 => Self::Uint8(Storage::zeros(count)?),
        })
    }

    pub fn dtype(&self) -> Dtype {
        match self {
            Self::Float16(_) => Dtype::Float16,
            Self::Float32(_) => Dtype::Float32,
            Self::Float64(_) => Dtype::Float64,
            Self::Int32(_) => Dtype::Int32,
            Self::Uint8(_) => Dtype::Uint8,
        }
    }

    pub fn count(&self) -> usize {
        on_storage!(self, |block| block.len())
    }

    pub(super) fn is_shared(&self) -> bool {
        on_storage!(self, |block| block.is_shared())
    }

    pub fn get(&self, position: usize) -> f64 {
        match self {
            Self::Float16(block) => from_half(block[position]),
            Self::Float32(block) => block[position].into(),
            Self::Float64(block) => block[position],
            Self::Int32(block) => block[position].into(),
            Self::Uint8(block) => block[position].into(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        on_storage!(self, |block| cast_slice(block))
    }

    pub fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        Ok(on_storage!(self, |block| cast_slice_mut(block.writable()?)))
    }

    /// `T` must be the element type.
    pub(super) fn items<T: Pod>(&self) -> &[T] {
        cast_slice(self.bytes())
    }

    /// `T` must be the element type.
    pub(super) fn items_mut<T: Pod>(&mut self) -> Result<&mut [T]> {
        self.bytes_mut().map(cast_slice_mut)
    }

    pub fn writer(&mut self) -> Result<Writer<'_>> {
        Ok(match self {
            Self::Float16(block) => Writer::Float16(block.writable()?),
            Self::Float32(block) => Writer::Float32(block.writable()?),
            Self::Float64(block) => Writer::Float64(block.writable()?),
            Self::Int32(block) => Writer::Int32(block.writable()?),
            Self::Uint8(block) => Writer::Uint8(block.writable()?),
        })
    }

    /// A run of the values as `dtype`, unaffected by later writes.
    pub fn extract(&self, range: Range<usize>, dtype: Dtype) -> Result<Self> {
        if dtype == self.dtype() && range.start == 0 {
            return Ok(on_storage!(self, |block| block.snapshot(range.end)? => Self));
        }
        match (self, dtype) {
            (Self::Float32(items), Dtype::Float64) => return cast::<_, f64>(&items[range]),
            (Self::Float64(items), Dtype::Float32) => return cast::<_, f32>(&items[range]),
            _ => {}
        }
        let mut copy = Self::zeros(dtype, range.len())?;
        let mut writer = copy.writer()?;
        for (target, source) in range.enumerate() {
            writer.set(target, dtype.fit(self.get(source))?);
        }
        Ok(copy)
    }

    /// The bits of int32 values as unsigned numbers: still int32 if all fit it, else float64.
    pub fn unsigned(&self) -> Result<Self> {
        let items = self.items::<u32>();
        match items.iter().fold(0, |bits, item| bits | item) < 1 << 31 {
            true => self.extract(0..items.len(), Dtype::Int32),
            false => memory::collected(items.iter().map(|&item| f64::from(item))).map(Self::from),
        }
    }

    pub(super) fn resized(&self, count: usize) -> Result<Self> {
        Ok(on_storage!(self, |block| block.resized(count)? => Self))
    }

    pub(super) fn lend(&mut self) -> Result<Lease> {
        on_storage!(self, |block| block.lend())
    }

    /// See [`Storage::alias`].
    pub(super) fn alias(&self) -> Self {
        on_storage!(self, |block| block.alias() => Self)
    }

    pub(super) fn shared_f32(&self) -> Arc<Vec<f32>> {
        match self {
            Self::Float32(block) => block.shared(),
            _ => unreachable!("the caller converts to float32 first"),
        }
    }
}

fn cast<From: Real, To: Real>(items: &[From]) -> Result<Values> {
    memory::collected(items.iter().map(|&item| To::rounded(item.into()))).map(To::into_values)
}

impl From<Vec<f64>> for Values {
    fn from(items: Vec<f64>) -> Self {
        Self::Float64(Arc::new(items).into())
    }
}

pub enum Writer<'a> {
    Float16(&'a mut [f16]),
    Float32(&'a mut [f32]),
    Float64(&'a mut [f64]),
    Int32(&'a mut [i32]),
    Uint8(&'a mut [u8]),
}

impl Writer<'_> {
    pub fn get(&self, position: usize) -> f64 {
        match self {
            Self::Float16(items) => from_half(items[position]),
            Self::Float32(items) => items[position].into(),
            Self::Float64(items) => items[position],
            Self::Int32(items) => items[position].into(),
            Self::Uint8(items) => items[position].into(),
        }
    }

    /// For an integer type, the value must have passed [`Dtype::fit`].
    pub fn set(&mut self, position: usize, value: f64) {
        match self {
            Self::Float16(items) => items[position] = to_half(value),
            Self::Float32(items) => items[position] = value as f32,
            Self::Float64(items) => items[position] = value,
            Self::Int32(items) => items[position] = value as i32,
            Self::Uint8(items) => items[position] = value as u8,
        }
    }
}
