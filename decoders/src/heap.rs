//! The allocator, which holds a decoder to the user's `maxMemory`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static USED: AtomicUsize = AtomicUsize::new(0);

pub fn limit_to(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
}

/// Calls `allocate` unless `new` bytes in the place of `old` ones would pass the limit.
fn within_limit(old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let used = (USED.load(Relaxed) - old).saturating_add(new);
    let block = if used <= LIMIT.load(Relaxed) { allocate() } else { std::ptr::null_mut() };
    if !block.is_null() {
        USED.store(used, Relaxed);
    }
    block
}

struct Limited;

#[global_allocator]
static HEAP: Limited = Limited;

// SAFETY: every call is passed on to the system's allocator, or fails without touching its block.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        within_limit(0, layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        within_limit(layout.size(), size, || unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        USED.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}
