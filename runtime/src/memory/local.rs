//! Each thread's cache of small blocks: no lock, and the memory is still in that core's cache.

use std::cell::Cell;
use std::ptr::{self, NonNull};

use super::{Header, class_bytes, class_of, shared};

const CLASS_COUNT: usize = class_of(512 << 10) + 1;

thread_local! {
    static STACKS: [Stack; CLASS_COUNT] = const { empty_stacks() };
}

/// Free blocks of one class, linked through their headers.
struct Stack {
    top: Cell<*mut Header>,
    /// How many more it takes.
    room: Cell<usize>,
    class: usize,
}

#[inline]
pub fn take(class: usize) -> Option<NonNull<Header>> {
    STACKS.try_with(|stacks| stacks.get(class)?.pop()).ok()?
}

/// Returns whether the cache took the block.
///
/// # Safety
/// The block is of this class and unused.
#[inline]
pub unsafe fn give(block: NonNull<Header>, class: usize) -> bool {
    let push = |stacks: &[Stack; CLASS_COUNT]| {
        let Some(stack) = stacks.get(class).filter(|stack| stack.room.get() > 0) else { return false };
        // SAFETY: the caller gave up the block.
        unsafe { (*block.as_ptr()).next = stack.top.replace(block.as_ptr()) };
        stack.room.set(stack.room.get() - 1);
        true
    };
    STACKS.try_with(push).unwrap_or(false)
}

const fn empty_stacks() -> [Stack; CLASS_COUNT] {
    let mut stacks = [const { Stack { top: Cell::new(ptr::null_mut()), room: Cell::new(0), class: 0 } }; CLASS_COUNT];
    let mut class = 0;
    while class < CLASS_COUNT {
        stacks[class].class = class;
        stacks[class].room = Cell::new(2 + (64 << 10) / (class_bytes(class) + 1024));
        class += 1;
    }
    stacks
}

impl Stack {
    #[inline]
    fn pop(&self) -> Option<NonNull<Header>> {
        let block = NonNull::new(self.top.get())?;
        // SAFETY: the stack owns the blocks on it.
        self.top.set(unsafe { block.as_ref().next });
        self.room.set(self.room.get() + 1);
        Some(block)
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        while let Some(block) = self.pop() {
            // SAFETY: the block was ours and is off the stack.
            unsafe { shared::give(block, self.class) };
        }
    }
}

/// Whether threads cache blocks of this class.
pub fn holds(class: usize) -> bool {
    class < CLASS_COUNT
}
