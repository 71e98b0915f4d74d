//! Room to recurse.

use std::cell::Cell;
use std::{panic, thread};

use isobit_runtime::IeeeMode;

/// Enough for the deepest nesting that the readers accept. Only the part that is used takes memory.
const STACK_BYTES: usize = 512 << 20;

/// Runs `work` on a thread with a large stack, since every stage recurses over regions.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread_local!(static IS_LARGE: Cell<bool> = const { Cell::new(false) });
    if IS_LARGE.get() {
        return work();
    }
    thread::scope(|scope| {
        let thread =
            thread::Builder::new().name("isobit".to_owned()).stack_size(STACK_BYTES).spawn_scoped(scope, || {
                IS_LARGE.set(true);
                // A thread inherits its parent's mode, and both folding and interpreting compute with floats.
                let _mode = IeeeMode::enter();
                work()
            });
        thread.expect("a thread for the compiler").join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}
