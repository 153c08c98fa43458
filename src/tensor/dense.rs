//! Dense tensors: an offset, a shape and strides over storage that views share.

use std::ops::Range;
use std::sync::{Arc, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::any::{Change, Visit};
use super::{Dtype, Lease, MAX_AXES, Shape, Values};
use crate::ensure;
use crate::error::Result;

const MAX_ELEMENTS: u64 = i32::MAX as u64;

/// Invariant: every element lies within the storage. A clone is another view of the same storage.
#[derive(Clone)]
pub struct Dense {
    /// A job gets a snapshot with storage of its own, so this lock is never waited for.
    storage: Arc<RwLock<Values>>,
    pub(super) shape: Shape,
    pub(super) strides: Vec<usize>,
    pub(super) offset: usize,
    /// Whether the tensor was created column-major. Always false for a view.
    pub(super) reversed: bool,
}

impl Dense {
    /// The number of elements, or an error if it is too many for a dense tensor.
    pub fn checked_size(shape: &Shape) -> Result<usize> {
        ensure!(
            shape.size() <= MAX_ELEMENTS,
            LimitExceeded,
            "shape {shape} is over the limit of {MAX_ELEMENTS} elements in a dense tensor"
        );
        Ok(shape.size() as usize)
    }

    pub fn zeros(shape: Shape, dtype: Dtype, reversed: bool) -> Result<Self> {
        Self::new(Values::zeros(dtype, Self::checked_size(&shape)?)?, shape, reversed)
    }

    /// Takes values that are in memory order.
    pub fn new(values: Values, shape: Shape, reversed: bool) -> Result<Self> {
        let count = values.count();
        ensure!(
            count as u64 == shape.size(),
            ShapeMismatch,
            "shape {shape} has {} elements, but there are {count} values",
            shape.size()
        );
        let strides = Self::packed_strides(&shape, reversed);
        Ok(Self { storage: Arc::new(RwLock::new(values)), shape, strides, offset: 0, reversed })
    }

    pub(super) fn packed_strides(shape: &Shape, reversed: bool) -> Vec<usize> {
        // Only an empty tensor can have a stride that does not fit, and it never uses it.
        shape.strides(reversed).into_iter().map(|stride| stride.min(MAX_ELEMENTS) as _).collect()
    }

    /// A row-major copy of the elements that any strides pick from the storage, negative ones too.
    pub fn gather(&self, shape: Shape, strides: &[f64], offset: usize) -> Result<Self> {
        ensure!(
            strides.len() == shape.len() && strides.iter().all(|&s| s as i32 as f64 == s),
            ShapeMismatch,
            "stride must hold a whole number for each axis of shape {shape}"
        );
        let values = self.values();
        let size = Self::checked_size(&shape)?;
        let reaches = shape.iter().zip(strides).map(|(&length, s)| (length as f64 - 1.0) * s);
        let (first, last) = reaches.fold((offset as f64, offset as f64), |(first, last), reach| {
            (first + reach.min(0.0), last + reach.max(0.0))
        });
        ensure!(
            size == 0 || (first >= 0.0 && last < values.count() as f64),
            OutOfRange,
            "the strides reach from element {first} to {last}, but data has {}",
            values.count()
        );
        // Positions are added up with wrapping, so a negative stride works in two's complement.
        let strides = strides.iter().map(|&stride| stride as isize as usize).collect();
        Self { shape, strides, offset, ..self.clone() }.packed(values.dtype(), false)
    }

    pub fn values(&self) -> RwLockReadGuard<'_, Values> {
        self.storage.try_read().expect("storage is used by one thread at a time")
    }

    pub fn values_mut(&self) -> RwLockWriteGuard<'_, Values> {
        self.storage.try_write().expect("storage is used by one thread at a time")
    }

    pub fn dtype(&self) -> Dtype {
        self.values().dtype()
    }

    pub fn size(&self) -> usize {
        self.shape.size() as usize
    }

    /// The storage's size, or 0 if another view shares it.
    pub(super) fn owned_bytes(&self) -> usize {
        if Arc::strong_count(&self.storage) == 1 { self.values().bytes().len() } else { 0 }
    }

    /// Whether the elements are contiguous, in row-major order or in column-major if `reversed`.
    pub fn is_packed(&self, reversed: bool) -> bool {
        let mut expected = 1;
        self.size() == 0
            || self.shape.inner_first(reversed).all(|axis| {
                let fits = self.shape[axis] == 1 || self.strides[axis] == expected;
                expected *= self.shape[axis];
                fits
            })
    }

    /// Whether it is contiguous, and a copy would be row-major too.
    pub(super) fn is_row_major(&self) -> bool {
        !self.reversed && self.is_packed(false)
    }

    /// The storage from the first element to the last.
    pub fn span(&self) -> Range<usize> {
        if self.size() == 0 {
            return 0..0;
        }
        let reaches = self.shape.iter().zip(&self.strides).map(|(length, s)| (length - 1) * s);
        self.offset..self.offset + reaches.sum::<usize>() + 1
    }

    pub(super) fn position(&self, at: &[usize]) -> usize {
        self.offset + at.iter().zip(&self.strides).map(|(i, stride)| i * stride).sum::<usize>()
    }

    /// The axes by rising stride.
    pub(super) fn memory_order(&self) -> Vec<usize> {
        let mut axes = Vec::new();
        for axis in self.shape.inner_first(false) {
            let place = axes.partition_point(|&other| self.strides[other] <= self.strides[axis]);
            axes.insert(place, axis);
        }
        axes
    }

    /// Calls `visit(coordinates, position)` for each element, the first of `axes` varying fastest.
    fn walk(
        &self,
        axes: &[usize],
        visit: &mut dyn FnMut(&[usize], usize) -> Result<()>,
    ) -> Result<()> {
        let mut at = [0; MAX_AXES];
        let at = &mut at[..self.shape.len()];
        let mut position = self.offset;
        for _ in 0..self.size() {
            visit(at, position)?;
            for &axis in axes {
                at[axis] += 1;
                position = position.wrapping_add(self.strides[axis]);
                if at[axis] < self.shape[axis] {
                    break;
                }
                position = position.wrapping_sub(self.strides[axis].wrapping_mul(at[axis]));
                at[axis] = 0;
            }
        }
        Ok(())
    }

    pub(super) fn for_each(&self, visit: Visit) -> Result<()> {
        let values = self.values();
        self.walk(&self.memory_order(), &mut |at, position| visit(at, values.get(position)))
    }

    /// May visit zeros too, where skipping them would be no faster.
    pub(super) fn for_each_non_zero(&self, visit: Visit) -> Result<()> {
        if !self.is_packed(false) {
            return self.for_each(visit);
        }
        let values = self.values();
        let at = &mut [0; MAX_AXES][..self.shape.len()];
        for (offset, value) in self.span().map(|position| values.get(position)).enumerate() {
            if value != 0.0 {
                self.shape.locate(offset as u64, false, at);
                visit(at, value)?;
            }
        }
        Ok(())
    }

    pub(super) fn update(&self, change: Change) -> Result<()> {
        let mut values = self.values_mut();
        let mut writer = values.writer()?;
        self.walk(&self.memory_order(), &mut |at, position| {
            writer.set(position, change(at, writer.get(position))?);
            Ok(())
        })
    }

    /// A contiguous copy.
    pub fn packed(&self, dtype: Dtype, reversed: bool) -> Result<Self> {
        let source = self.values();
        if self.is_packed(reversed) {
            return Self::new(source.extract(self.span(), dtype)?, self.shape.clone(), reversed);
        }
        let mut values = Values::zeros(dtype, self.size())?;
        let mut writer = values.writer()?;
        let mut next = 0;
        let axes: Vec<_> = self.shape.inner_first(reversed).collect();
        self.walk(&axes, &mut |_, position| {
            writer.set(next, dtype.fit(source.get(position))?);
            next += 1;
            Ok(())
        })?;
        Self::new(values, self.shape.clone(), reversed)
    }

    /// Overwrites the elements with those of `source`, a whole array, and never converts.
    pub fn copy_from(&self, source: &Values) -> Result<()> {
        let dtype = self.dtype();
        let size = self.size();
        ensure!(
            self.is_packed(false),
            Unsupported,
            "copyFrom needs a contiguous tensor, and this one is not contiguous"
        );
        ensure!(
            source.count() == size,
            ShapeMismatch,
            "the tensor has {size} elements, but the array has {}",
            source.count()
        );
        ensure!(
            source.dtype() == dtype,
            TypeMismatch,
            "the tensor's element type is {}, but the array's is {}; copyFrom never converts",
            dtype.name(),
            source.dtype().name()
        );
        let start = self.span().start * dtype.size();
        self.values_mut().bytes_mut()?[start..][..size * dtype.size()]
            .copy_from_slice(source.bytes());
        Ok(())
    }

    /// The whole float32 storage, even if JavaScript has a view of it: see `Storage::alias`.
    pub fn alias_f32(&self) -> Arc<Vec<f32>> {
        self.values().shared_f32()
    }

    pub fn lend(&self) -> Result<Lease> {
        self.values_mut().lend()
    }
}
