//! What the fuzz targets share: a heap that runs out early, as WebAssembly's can.

use std::alloc::{GlobalAlloc, Layout, System};

/// A parser must answer a refusal with an error. One that does not aborts, which is a finding.
struct SmallHeap;

const MOST_BYTES: usize = 8 << 20;

// SAFETY: every block comes from the system's allocator, and goes back to it.
unsafe impl GlobalAlloc for SmallHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MOST_BYTES {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static HEAP: SmallHeap = SmallHeap;
