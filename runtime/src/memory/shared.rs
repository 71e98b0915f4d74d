//! The cache that all threads share, and the bound on it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use super::{CLASS_COUNT, Header, class_bytes, system};

/// The pool holds at most this much more than twice the most that was ever in use at once.
const SLACK_BYTES: usize = 32 << 20;
/// A request may get a block of this many classes more: up to twice its size.
const LARGER_CLASSES: usize = 4;

static CACHE: Mutex<Cache> = Mutex::new(Cache::new());

struct Cache {
    /// By class, oldest first, each with the `clock` at which it was freed.
    free: [VecDeque<(u64, NonNull<Header>)>; CLASS_COUNT],
    clock: u64,
    free_bytes: usize,
    used_bytes: usize,
    peak_used_bytes: usize,
}

// SAFETY: the cache owns the blocks that it points at.
unsafe impl Send for Cache {}

/// Gives the memory that the pool keeps for later calls back to the system, apart from a few megabytes per thread.
pub fn trim_memory() {
    lock().shrink_to(0);
}

#[cold]
pub fn take(class: usize) -> Option<NonNull<Header>> {
    lock().take(class)
}

/// # Safety
/// The block is of this class and unused.
#[cold]
pub unsafe fn give(block: NonNull<Header>, class: usize) {
    let cache = &mut *lock();
    cache.clock += 1;
    cache.free[class].push_back((cache.clock, block));
    cache.used_bytes -= class_bytes(class);
    cache.free_bytes += class_bytes(class);
    cache.shrink_to(system::physical_bytes() / 2);
}

impl Cache {
    const fn new() -> Cache {
        let free = [const { VecDeque::new() }; CLASS_COUNT];
        Cache { free, clock: 0, free_bytes: 0, used_bytes: 0, peak_used_bytes: 0 }
    }

    fn take(&mut self, class: usize) -> Option<NonNull<Header>> {
        // A thread's cache files a block under the block's own class, so a larger one would miss it every time.
        let larger = if super::local::holds(class) { 0 } else { LARGER_CLASSES };
        let mut fitting = self.free.iter_mut().enumerate().skip(class).take(1 + larger);
        let (class, block) = match fitting.find_map(|(class, free)| Some((class, free.pop_back()?.1))) {
            Some((class, block)) => {
                self.free_bytes -= class_bytes(class);
                (class, block)
            }
            None => (class, self.allocate(class)?),
        };
        self.used_bytes += class_bytes(class);
        self.peak_used_bytes = self.peak_used_bytes.max(self.used_bytes);
        Some(block)
    }

    fn allocate(&mut self, class: usize) -> Option<NonNull<Header>> {
        let used = self.used_bytes + class_bytes(class);
        self.shrink_to(2 * self.peak_used_bytes.max(used) + SLACK_BYTES - used);
        system::allocate(class).or_else(|| {
            self.shrink_to(0);
            system::allocate(class)
        })
    }

    /// Frees the blocks that have waited longest.
    fn shrink_to(&mut self, bytes: usize) {
        while self.free_bytes > bytes {
            let oldest = self.free.iter().enumerate().filter_map(|(class, free)| Some((free.front()?, class))).min();
            let (&(_, block), class) = oldest.expect("free bytes are in some block");
            self.free[class].pop_front();
            self.free_bytes -= class_bytes(class);
            // SAFETY: the cache owned the block and has forgotten it.
            unsafe { system::free(block, class) };
        }
    }
}

/// The lock is also held across `fork`, or the child could inherit it from a thread that it does not have.
fn lock() -> MutexGuard<'static, Cache> {
    thread_local!(static HELD: RefCell<Option<MutexGuard<'static, Cache>>> = const { RefCell::new(None) });
    extern "C" fn before_fork() {
        HELD.set(Some(lock()));
    }
    extern "C" fn after_fork() {
        HELD.set(None);
    }
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        // SAFETY: the handlers are plain functions that only take and drop the lock.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    });
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}
