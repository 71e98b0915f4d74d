//! Seeds for calls that are not given one.
#![allow(unsafe_code)]

use std::cell::Cell;

thread_local!(static STATE: Cell<u64> = const { Cell::new(0) });

/// A different seed each time, in each thread and in each process, for a few nanoseconds.
#[inline]
pub fn fresh_seed() -> u64 {
    const ODD_STEP: u64 = 0x9E37_79B9_7F4A_7C15;
    let state = if STATE.get() == 0 { entropy() } else { STATE.get() };
    STATE.set(state.wrapping_add(ODD_STEP));
    mix(state)
}

#[cold]
fn entropy() -> u64 {
    extern "C" fn forget_state() {
        STATE.set(0);
    }
    static REGISTER: std::sync::Once = std::sync::Once::new();
    let mut bits = 0_u64;
    // SAFETY: the handler only clears a thread-local, and `getrandom` writes the eight bytes that it is given.
    unsafe {
        REGISTER.call_once(|| _ = libc::pthread_atfork(None, None, Some(forget_state)));
        libc::getrandom((&raw mut bits).cast(), size_of_val(&bits), 0);
    }
    bits
}

/// The finalizer of SplitMix64.
#[inline]
pub(crate) fn mix(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
