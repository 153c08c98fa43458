//! A copy-on-write array, shared either with JavaScript or with snapshots, never with both.
//!
//! A snapshot may be read on any thread, so an array shared with one is never written: a write, or
//! handing out a view, copies it first. JavaScript can write through a view at any time, so a
//! snapshot of an array with views is a copy. An array with views is never moved or freed.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use crate::error::Result;
use crate::memory;

/// Pins an array for a JavaScript view. It takes over the array when the [`Storage`] is dropped.
#[derive(Clone, Default)]
pub struct Lease(Arc<OnceLock<Arc<dyn Send + Sync>>>);

pub struct Storage<T: Pod + Send + Sync> {
    items: Arc<Vec<T>>,
    lease: Option<Lease>,
}

impl<T: Pod + Send + Sync> Storage<T> {
    pub fn zeros(count: usize) -> Result<Self> {
        Ok(Arc::new(memory::zeroed(count)?).into())
    }

    fn has_views(&self) -> bool {
        self.lease.as_ref().is_some_and(|lease| Arc::strong_count(&lease.0) > 1)
    }

    /// Whether a write would have to copy the array first.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.items) > 1
    }

    pub fn writable(&mut self) -> Result<&mut [T]> {
        if Arc::get_mut(&mut self.items).is_none() {
            *self = self.resized(self.len())?;
        }
        Ok(Arc::get_mut(&mut self.items).expect("the array was just made unique"))
    }

    /// A copy, cut short or padded with zeros.
    pub fn resized(&self, count: usize) -> Result<Self> {
        let mut items = memory::with_capacity(count)?;
        items.extend_from_slice(&self[..count.min(self.len())]);
        items.resize(count, T::zeroed());
        Ok(Arc::new(items).into())
    }

    /// The first `count` items as they are now, whatever is written later.
    pub fn snapshot(&self, count: usize) -> Result<Self> {
        if self.has_views() || count != self.len() { self.resized(count) } else { Ok(self.alias()) }
    }

    /// The same array even if it has views. Drop it before JavaScript runs or `self` is written.
    pub fn alias(&self) -> Self {
        self.items.clone().into()
    }

    /// The array itself, which is immutable only if `self` is a snapshot.
    pub fn shared(&self) -> Arc<Vec<T>> {
        self.items.clone()
    }

    /// Lets JavaScript read and write the array, at the address it has after this call.
    pub fn lend(&mut self) -> Result<Lease> {
        self.writable()?;
        Ok(self.lease.get_or_insert_default().clone())
    }
}

impl<T: Pod + Send + Sync> From<Arc<Vec<T>>> for Storage<T> {
    fn from(items: Arc<Vec<T>>) -> Self {
        Self { items, lease: None }
    }
}

impl<T: Pod + Send + Sync> Deref for Storage<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: Pod + Send + Sync> Drop for Storage<T> {
    fn drop(&mut self) {
        if let Some(lease) = &self.lease {
            lease.inherit(self.items.clone());
        }
    }
}

impl Lease {
    fn inherit(&self, items: Arc<dyn Send + Sync>) {
        // A lease belongs to one `Storage`, so this is its only writer and never waits.
        self.0.get_or_init(|| items);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_shares_until_a_write() {
        let mut block = Storage::<u32>::zeros(3).unwrap();
        let snapshot = block.snapshot(3).unwrap();
        assert_eq!(snapshot.as_ptr(), block.as_ptr());
        block.writable().unwrap()[0] = 7;
        assert_eq!((snapshot[0], block[0]), (0, 7));
    }

    #[test]
    fn views_and_snapshots_never_share() {
        let mut block = Storage::<u32>::zeros(3).unwrap();
        let before = block.snapshot(3).unwrap();
        let lease = block.lend().unwrap();
        let address = block.as_ptr();
        let after = block.snapshot(3).unwrap();
        assert_ne!(before.as_ptr(), address);
        assert_ne!(after.as_ptr(), address);
        assert_eq!(block.writable().unwrap().as_ptr(), address);
        drop(lease);
        assert_eq!(block.snapshot(3).unwrap().as_ptr(), block.as_ptr());
    }

    #[test]
    fn a_lease_outlives_its_block() {
        let mut block = Storage::<u32>::zeros(3).unwrap();
        let lease = block.lend().unwrap();
        let array = Arc::downgrade(&block.shared());
        drop(block);
        assert_eq!(array.strong_count(), 1);
        drop(lease);
        assert_eq!(array.strong_count(), 0);
    }
}
