//! Lets Ctrl-C stop a call or a compilation.
//!
//! Python's handler only notes the signal for later, so ours goes in front of it. `signal.signal` removes ours, and
//! looking costs a system call, so calls look once per tick of the coarse clock.
#![allow(unsafe_code)]

use std::mem;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, AtomicUsize};

use isobit::{Observer, Phase, Report};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

static INTERRUPTED: AtomicI32 = AtomicI32::new(0);
static PYTHONS_HANDLER: AtomicUsize = AtomicUsize::new(0);

/// The flag that Ctrl-C sets, if it would raise `KeyboardInterrupt` in this thread.
pub fn arm(py: Python) -> Option<&'static AtomicI32> {
    thread_local!(static IS_MAIN: bool = is_main_thread());
    static LAST_LOOK: AtomicI64 = AtomicI64::new(0);
    static IS_ARMED: AtomicBool = AtomicBool::new(false);
    if !IS_MAIN.with(|&is_main| is_main) {
        return None;
    }
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: writes to `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &raw mut now) };
    let tick = now.tv_sec << 32 | now.tv_nsec;
    if LAST_LOOK.load(Relaxed) != tick {
        LAST_LOOK.store(tick, Relaxed);
        IS_ARMED.store(raises_keyboard_interrupt(py).unwrap_or(false) && install(), Relaxed);
    }
    INTERRUPTED.store(0, Relaxed);
    IS_ARMED.load(Relaxed).then_some(&INTERRUPTED)
}

/// Ends a compilation after the phase in which the flag from [`arm`] is set.
pub struct StopIfSet(pub Option<&'static AtomicI32>);

impl Observer for StopIfSet {
    fn after(&self, _: Phase) -> Result<(), Report> {
        if self.0.is_some_and(|flag| flag.load(Relaxed) != 0) { Err(Report::new("interrupted")) } else { Ok(()) }
    }
}

/// What to raise after an interrupted call. Running Python's handler also clears its note of the signal.
pub fn exception(py: Python) -> PyErr {
    py.check_signals().err().unwrap_or_else(|| PyKeyboardInterrupt::new_err(()))
}

fn is_main_thread() -> bool {
    // SAFETY: neither function has preconditions.
    unsafe { libc::gettid() == libc::getpid() }
}

/// A program with a handler of its own may want to go on, so its calls are not stopped.
fn raises_keyboard_interrupt(py: Python) -> PyResult<bool> {
    // `signal` wraps this module in Python code, which would run pending handlers here and lose their exception.
    let signal = py.import("_signal")?;
    Ok(signal.call_method1("getsignal", (libc::SIGINT,))?.is(signal.getattr("default_int_handler")?))
}

/// Returns whether our handler is in place.
fn install() -> bool {
    extern "C" fn on_signal(signal: i32) {
        INTERRUPTED.store(1, Relaxed);
        // SAFETY: this is the plain handler that was installed before ours.
        unsafe { mem::transmute::<usize, extern "C" fn(i32)>(PYTHONS_HANDLER.load(Relaxed))(signal) };
    }
    let ours = on_signal as *const () as usize;
    // SAFETY: zeros are a valid `sigaction`, and our handler does only what is safe in one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGINT, null(), &raw mut action);
        let current = action.sa_sigaction;
        // Only ever wrap the one handler: another library's might call ours in turn.
        let is_pythons =
            [0, current].contains(&PYTHONS_HANDLER.load(Relaxed)) && action.sa_flags & libc::SA_SIGINFO == 0;
        if !is_pythons || [libc::SIG_DFL, libc::SIG_IGN].contains(&current) {
            return current == ours;
        }
        PYTHONS_HANDLER.store(current, Relaxed);
        action.sa_sigaction = ours;
        libc::sigaction(libc::SIGINT, &raw const action, null_mut()) == 0
    }
}
