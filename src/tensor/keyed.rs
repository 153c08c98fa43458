//! Sparse tensors as a hash map from linear offset to value, for building in any order.

use std::collections::HashMap;

use super::any::{Change, Visit};
use super::{Dtype, MAX_AXES, Shape};
use crate::error::Result;
use crate::random::IntegerHashing;
use crate::{error, memory};

/// Invariant: no value is zero, and each is exactly representable in `dtype`.
pub struct Keyed {
    pub(super) shape: Shape,
    pub(super) reversed: bool,
    pub(super) dtype: Dtype,
    entries: HashMap<u64, f64, IntegerHashing>,
}

impl Keyed {
    pub fn empty(shape: Shape, dtype: Dtype, reversed: bool, capacity: usize) -> Result<Self> {
        let mut keyed = Self { shape, reversed, dtype, entries: HashMap::default() };
        keyed.reserve(capacity)?;
        Ok(keyed)
    }

    fn reserve(&mut self, more: usize) -> Result<()> {
        self.entries.try_reserve(more).map_err(|_| {
            let count = self.count().saturating_add(more);
            error!(
                OutOfMemory,
                "there is no room for {count} entries in a keyed tensor. {}",
                memory::ADVICE
            )
        })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    pub(super) fn get(&self, at: &[usize]) -> f64 {
        self.entries.get(&self.shape.offset(at, self.reversed)).copied().unwrap_or(0.0)
    }

    pub(super) fn set(&mut self, at: &[usize], value: f64) -> Result<()> {
        let offset = self.shape.offset(at, self.reversed);
        if value == 0.0 {
            self.entries.remove(&offset);
        } else {
            self.reserve(1)?;
            self.entries.insert(offset, value);
        }
        Ok(())
    }

    /// In order of offset, so that nothing depends on the order of insertion.
    pub(super) fn for_each(&self, visit: Visit) -> Result<()> {
        let mut offsets = memory::collected(self.entries.keys().copied())?;
        offsets.sort_unstable();
        let at = &mut [0; MAX_AXES][..self.shape.len()];
        for offset in offsets {
            self.shape.locate(offset, self.reversed, at);
            visit(at, self.entries[&offset])?;
        }
        Ok(())
    }

    pub(super) fn update(&mut self, change: Change) -> Result<()> {
        let at = &mut [0; MAX_AXES][..self.shape.len()];
        let mut result = Ok(());
        self.entries.retain(|&offset, value| {
            self.shape.locate(offset, self.reversed, at);
            match change(at, *value).and_then(|changed| self.dtype.fit(changed)) {
                Ok(changed) => *value = changed,
                Err(error) => result = Err(error),
            }
            *value != 0.0
        });
        result
    }
}
