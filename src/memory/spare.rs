//! A block that is held back for the small allocations that cannot report failure, such as an
//! error's message. When the heap is full they get its room, and those that can fail then do.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

const SPARE: Layout = Layout::new::<[u8; 1 << 19]>();

static HELD: AtomicPtr<u8> = AtomicPtr::new(null_mut());

fn replace(block: *mut u8) {
    let old = HELD.swap(block, SeqCst);
    if !old.is_null() {
        // SAFETY: `take` allocated it so, and the swap gave it to this thread alone.
        unsafe { System.dealloc(old, SPARE) };
    }
}

#[cold]
fn take() -> bool {
    // SAFETY: the size is not zero.
    let block = unsafe { System.alloc(SPARE) };
    if !block.is_null() {
        replace(block);
    }
    !block.is_null()
}

/// Whether the block is held, or can be again.
#[inline]
pub fn is_held() -> bool {
    !HELD.load(Relaxed).is_null() || take()
}

#[inline]
fn retrying(size: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if !block.is_null() || size > SPARE.size() {
        return block;
    }
    replace(null_mut());
    allocate()
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each method is the system's, which changes nothing when it fails.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        retrying(layout.size(), || unsafe { System.alloc(layout) })
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        retrying(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        retrying(size, || unsafe { System.realloc(block, layout, size) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(block, layout) }
    }
}
