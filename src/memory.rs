//! Allocation that fails with an error. In wasm an ordinary failed allocation is a trap, so
//! anything whose size comes from the user goes through here.

#[cfg(target_arch = "wasm32")]
mod spare;

use std::mem::MaybeUninit;
use std::sync::Arc;

use crate::error;
use crate::error::{Error, Result};

/// The cure that an error for want of memory ends with.
pub const ADVICE: &str = "Use less at once, or dispose() of data that is no longer needed. In a \
                          loop over tensors, wrap each turn in tidy() and dispose() of the tensor \
                          that it replaces";

#[cold]
fn out_of_memory(count: usize, size: usize) -> Error {
    let megabytes = (count as u64).saturating_mul(size as u64).div_ceil(1 << 20);
    error!(
        OutOfMemory,
        "there is no room for {megabytes} MiB more: WebAssembly has 4 GiB at most, and 2 GiB for \
         one array. {ADVICE}"
    )
}

/// Fails unless the allocation succeeded and left the reserve for allocations that cannot fail.
#[inline(never)]
fn check(has_worked: bool, count: usize, size: usize) -> Result<()> {
    #[cfg(target_arch = "wasm32")]
    let has_worked = has_worked && spare::is_held();
    if has_worked { Ok(()) } else { Err(out_of_memory(count, size)) }
}

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    check(items.try_reserve_exact(capacity).is_ok(), capacity, size_of::<T>())?;
    Ok(items)
}

/// Makes room for `more` items: by doubling if that fits, else by as little as will do.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= items.capacity() - items.len() {
        return Ok(());
    }
    let has_worked = items.try_reserve(more).is_ok()
        || items.try_reserve_exact(more.saturating_add(items.len() / 8)).is_ok();
    check(has_worked, items.len().saturating_add(more), size_of::<T>())
}

pub fn filled<T: Clone>(value: T, count: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(count)?;
    items.resize(count, value);
    Ok(items)
}

/// Zeros, at the speed of a block fill: [`filled`] writes one item at a time.
pub fn zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    #[cfg(target_arch = "wasm32")]
    if count.saturating_mul(size_of::<T>()) >= untouched::MIN_BYTES {
        return untouched::zeroed(count);
    }
    let items = bytemuck::try_zeroed_vec(count);
    check(items.is_ok(), count, size_of::<T>())?;
    Ok(items.unwrap_or_default())
}

/// The OS commits a page only when it is first written. So a huge, mostly unused array, such as the
/// weights for a file with one huge index, is cheap as long as fresh pages are not cleared again.
#[cfg(target_arch = "wasm32")]
mod untouched {
    use std::arch::wasm32::memory_size;

    /// Below this, writing every page at once is quicker than reading it first.
    pub const MIN_BYTES: usize = 64 << 20;
    const PAGE_BYTES: usize = 4096;

    pub fn zeroed<T: bytemuck::Zeroable>(count: usize) -> super::Result<Vec<T>> {
        let old_end = (memory_size::<0>() as u64) << 16;
        let mut items = super::with_capacity::<T>(count)?;
        let start = items.as_mut_ptr().cast::<u8>();
        let size = count * size_of::<T>();
        for offset in (0..size).step_by(PAGE_BYTES) {
            // SAFETY: the page is within the allocation. Every byte of a wasm memory has a value,
            // and the reads are volatile, so the compiler assumes none.
            unsafe {
                let page = start.add(offset);
                let length = PAGE_BYTES.min(size - offset);
                // Another thread may have grown and used the memory since, so check even a new page.
                let is_new = page.addr() as u64 >= old_end && page.cast::<u64>().is_aligned();
                let word = |at| page.cast::<u64>().add(at).read_volatile();
                if !is_new || length < PAGE_BYTES || (0..length / 8).any(|at| word(at) != 0) {
                    page.write_bytes(0, length);
                }
            }
        }
        // SAFETY: all `count` items are zeros, which `T` allows.
        unsafe { items.set_len(count) };
        Ok(items)
    }
}

/// Fills memory that has no values yet with zeros.
pub fn cleared<T: bytemuck::Zeroable>(room: &mut [MaybeUninit<T>]) -> &mut [T] {
    // SAFETY: the pointer and the length are those of `room`, and zeros are a valid `T`.
    unsafe {
        room.as_mut_ptr().write_bytes(0, room.len());
        std::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), room.len())
    }
}

pub fn copied<T: Clone>(source: &[T]) -> Result<Vec<T>> {
    let mut items = with_capacity(source.len())?;
    items.extend_from_slice(source);
    Ok(items)
}

/// `Arc::make_mut`, with an error if there is no room for the copy.
pub fn unshared<T: Clone>(items: &mut Arc<Vec<T>>) -> Result<&mut Vec<T>> {
    if Arc::get_mut(items).is_none() {
        *items = copied(items)?.into();
    }
    Ok(Arc::get_mut(items).expect("the items were just made unique"))
}

/// Checks that `bytes` can be allocated, before work that cannot report running out of memory.
pub fn check_room(bytes: usize) -> Result<()> {
    // The compiler may leave out an allocation that nothing uses.
    with_capacity::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}

pub fn extend<T: Clone>(items: &mut Vec<T>, more: &[T]) -> Result<()> {
    if more.len() > items.capacity() - items.len() {
        reserve(items, more.len())?;
    }
    items.extend_from_slice(more);
    Ok(())
}

/// Prepends `before` copies of `value`, then appends copies until the length is at least `length`.
pub fn widen<T: Clone>(items: &mut Vec<T>, value: T, before: usize, length: usize) -> Result<()> {
    let length = length.max(items.len().saturating_add(before));
    reserve(items, length - items.len())?;
    items.resize(length, value);
    items.rotate_right(before);
    Ok(())
}

#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    if items.len() == items.capacity() {
        reserve(items, 1)?;
    }
    items.push(item);
    Ok(())
}

pub fn extend_text(text: &mut String, more: &str) -> Result<()> {
    if more.len() > text.capacity() - text.len() {
        check(text.try_reserve(more.len()).is_ok(), text.len() + more.len(), 1)?;
    }
    text.push_str(more);
    Ok(())
}

pub fn collected<T>(source: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = with_capacity(source.len())?;
    items.extend(source);
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert_eq!(filled(0u64, usize::MAX / 2).unwrap_err().code, Code::OutOfMemory);
        assert_eq!(zeroed::<u64>(usize::MAX / 2).unwrap_err().code, Code::OutOfMemory);
        assert_eq!(reserve(&mut vec![1u32], usize::MAX).unwrap_err().code, Code::OutOfMemory);
    }
}
