//! Memory from the operating system.

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::sync::LazyLock;

use super::{ALIGNMENT, Header, class_bytes};

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
/// From this size on, blocks are mapped and use huge pages.
const MAPPED_BYTES: usize = 1 << 20;
/// What a guarded block starts with: an absurd index, a huge float that is no NaN, and neither 0 nor 1 as a bool.
const DIRT: u8 = 0xE5;

/// How much memory the machine has.
pub fn physical_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    static PAGES: LazyLock<i64> = LazyLock::new(|| unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) });
    (*PAGES as usize).saturating_mul(PAGE)
}

/// The memory is zeroed, so that whatever a block holds later counts as initialized.
pub fn allocate(class: usize) -> Option<NonNull<Header>> {
    let bytes = class_bytes(class);
    // SAFETY: the layout is not empty, and either way there is room for the header and then `bytes`.
    unsafe {
        let start =
            if bytes < MAPPED_BYTES { NonNull::new(alloc::alloc_zeroed(layout(bytes)))? } else { map_huge(bytes)? };
        start.cast().write(Header::new(start.as_ptr().add(ALIGNMENT), bytes, Some(class)));
        Some(start.cast())
    }
}

/// # Safety
/// The block came from [`allocate`] with this class, and is unused.
pub unsafe fn free(block: NonNull<Header>, class: usize) {
    let bytes = class_bytes(class);
    // SAFETY: this undoes `allocate`, with the same sizes.
    unsafe {
        if bytes < MAPPED_BYTES {
            alloc::dealloc(block.as_ptr().cast(), layout(bytes));
        } else {
            libc::munmap(block.as_ptr().cast(), huge_length(bytes));
        }
    }
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(ALIGNMENT + bytes, ALIGNMENT).expect("the size is small")
}

/// A last huge page that would be mostly empty is left to small pages.
fn huge_length(bytes: usize) -> usize {
    let length = ALIGNMENT + bytes;
    length.next_multiple_of(if length % HUGE_PAGE >= HUGE_PAGE / 2 { HUGE_PAGE } else { PAGE })
}

fn map_huge(bytes: usize) -> Option<NonNull<u8>> {
    let length = huge_length(bytes);
    let mapping = map(length + HUGE_PAGE)?;
    let skipped = mapping.align_offset(HUGE_PAGE);
    // SAFETY: all three ranges lie in the new mapping. The advice is only a hint, so its result does not matter.
    unsafe {
        let start = mapping.add(skipped);
        if skipped > 0 {
            libc::munmap(mapping.as_ptr().cast(), skipped);
        }
        libc::munmap(start.add(length).as_ptr().cast(), HUGE_PAGE - skipped);
        libc::madvise(start.as_ptr().cast(), length, libc::MADV_HUGEPAGE);
        Some(start)
    }
}

fn map(length: usize) -> Option<NonNull<u8>> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), length, access, flags, -1, 0) };
    if start == libc::MAP_FAILED { None } else { NonNull::new(start.cast()) }
}

/// Lays out a page for the header, the data's pages, and the guard page.
pub fn allocate_guarded(bytes: usize) -> Option<NonNull<Header>> {
    let pages = bytes.next_multiple_of(PAGE);
    let start = map(pages + 2 * PAGE)?;
    // SAFETY: everything written or protected lies in the new mapping.
    unsafe {
        let guard = start.as_ptr().add(PAGE + pages);
        start.add(PAGE).write_bytes(DIRT, pages);
        start.cast().write(Header::new(guard.sub(bytes), bytes, None));
        if libc::mprotect(guard.cast(), PAGE, libc::PROT_NONE) != 0 {
            free_guarded(start.cast());
            return None;
        }
    }
    Some(start.cast())
}

/// # Safety
/// The block came from [`allocate_guarded`].
pub unsafe fn forbid_writes(block: NonNull<Header>) {
    // SAFETY: these are the data's own pages.
    unsafe { libc::mprotect(block.as_ptr().byte_add(PAGE).cast(), data_pages(block.as_ref()), libc::PROT_READ) };
}

/// # Safety
/// The block came from [`allocate_guarded`], and is unused.
pub unsafe fn free_guarded(block: NonNull<Header>) {
    // SAFETY: this is the whole mapping.
    unsafe { libc::munmap(block.as_ptr().cast(), data_pages(block.as_ref()) + 2 * PAGE) };
}

fn data_pages(header: &Header) -> usize {
    (header.buffer.bytes as usize).next_multiple_of(PAGE)
}
