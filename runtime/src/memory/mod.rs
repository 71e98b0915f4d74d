//! The memory pool. In steady state it makes no system call and causes no page fault.
//!
//! Sizes are rounded up to classes, four per doubling. A freed block goes to its thread's cache if it is small, and
//! to the shared cache otherwise.
#![allow(unsafe_code)]

mod local;
mod shared;
mod system;

use std::ptr::{self, NonNull};

pub use shared::trim_memory;
pub use system::physical_bytes;

use crate::abi::isobit_buffer;

/// The alignment of pooled memory, and the room for a [`Header`] in front of it.
const ALIGNMENT: usize = 64;
/// More than any x86-64 process can map.
const MAX_BYTES: usize = 1 << 47;
const CLASS_COUNT: usize = class_of(MAX_BYTES) + 1;

#[repr(C)]
pub(crate) struct Header {
    pub buffer: isobit_buffer,
    /// Links in whichever list holds the block: a call's, or a thread's cache.
    pub previous: *mut Header,
    pub next: *mut Header,
    /// `None` for a guarded block.
    class: Option<usize>,
}

const _: () = assert!(size_of::<Header>() <= ALIGNMENT);

/// Owned memory, which goes back to the pool when dropped.
pub(crate) struct Block(NonNull<Header>);

// SAFETY: a block is the only handle to its memory, and any thread may free it.
unsafe impl Send for Block {}
// SAFETY: a shared block gives out nothing but pointers and its size.
unsafe impl Sync for Block {}

impl Block {
    /// At least `bytes` of memory with arbitrary contents.
    #[inline]
    pub fn new(bytes: usize) -> Option<Block> {
        if bytes > MAX_BYTES {
            return None;
        }
        let class = class_of(bytes);
        local::take(class).or_else(|| shared::take(class)).map(Block)
    }

    /// Exactly `bytes` of dirty memory, with a page behind it that faults on any access.
    pub fn guarded(bytes: usize) -> Option<Block> {
        (bytes <= MAX_BYTES).then(|| system::allocate_guarded(bytes)).flatten().map(Block)
    }

    /// Makes writes to a guarded block's data fault as well.
    pub fn forbid_writes(&mut self) {
        assert!(self.header().class.is_none(), "only guarded blocks have pages of their own");
        // SAFETY: the block is guarded.
        unsafe { system::forbid_writes(self.0) }
    }

    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.header().buffer.data.cast()
    }

    #[inline]
    pub fn into_raw(self) -> NonNull<Header> {
        std::mem::ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `header` came from [`Block::into_raw`], and nothing else uses it any more.
    #[inline]
    pub unsafe fn from_raw(header: NonNull<Header>) -> Block {
        Block(header)
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: the header lives as long as the block.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the block is ours to give away, and this is its last use.
        unsafe {
            match self.header().class {
                Some(class) if local::give(self.0, class) => {}
                Some(class) => shared::give(self.0, class),
                None => system::free_guarded(self.0),
            }
        }
    }
}

impl Header {
    fn new(data: *mut u8, bytes: usize, class: Option<usize>) -> Header {
        let buffer = isobit_buffer { data: data.cast(), bytes: bytes as i64, references: 1 };
        Header { buffer, previous: ptr::null_mut(), next: ptr::null_mut(), class }
    }
}

/// The smallest class with room for `bytes`.
#[inline]
const fn class_of(bytes: usize) -> usize {
    let last = bytes.saturating_sub(1) / ALIGNMENT;
    if last < 4 {
        return last;
    }
    let shift = last.ilog2() as usize - 2;
    4 * shift + (last >> shift)
}

const fn class_bytes(class: usize) -> usize {
    ALIGNMENT * if class < 4 { class + 1 } else { (class % 4 + 5) << (class / 4 - 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_gets_the_smallest_class_that_holds_it() {
        for class in 0..CLASS_COUNT {
            assert_eq!(class_of(class_bytes(class)), class);
            assert_eq!(class_of(class_bytes(class) + 1), class + 1);
        }
        assert_eq!(class_of(0), 0);
    }

    #[test]
    fn blocks_are_aligned_and_small_ones_come_back() {
        for bytes in [0, 1, 65, 5000, 1 << 20, 5 << 20] {
            let block = Block::new(bytes).unwrap();
            assert_eq!(block.data().addr() % ALIGNMENT, 0);
            assert!(block.header().buffer.bytes as usize >= bytes);
        }
        let address = Block::new(100).unwrap().data();
        assert_eq!(Block::new(120).unwrap().data(), address);
    }

    #[test]
    fn impossible_sizes_are_refused() {
        assert!(Block::new(MAX_BYTES).is_none());
        assert!(Block::new(usize::MAX).is_none());
        assert!(Block::guarded(usize::MAX).is_none());
    }

    #[test]
    fn a_guarded_block_ends_with_its_page() {
        for bytes in [0, 3, 4096, 10_000] {
            assert_eq!((Block::guarded(bytes).unwrap().data().addr() + bytes) % 4096, 0);
        }
    }
}
