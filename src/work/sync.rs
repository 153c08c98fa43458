//! The primitives that the board is built from, with the same API as loom's.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicBool, AtomicU64};
pub use std::sync::{Condvar, Mutex};

/// Spins before a thread yields its core: about a millisecond, since waking is slow. It must yield
/// in the end, since on a busy machine the thread that it waits for may need the core.
pub const PATIENCE: u32 = if cfg!(target_arch = "wasm32") { 600_000 } else { 10_000 };

pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn with(&self, read: impl FnOnce(*const T)) {
        read(self.0.get());
    }

    pub fn with_mut(&self, write: impl FnOnce(*mut T)) {
        write(self.0.get());
    }
}
