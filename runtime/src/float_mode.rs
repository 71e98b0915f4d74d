//! The floating-point control register, which other libraries in the process may have changed.
#![allow(unsafe_code)]

use std::arch::asm;

/// Round to nearest-even, keep subnormals, mask all exceptions.
const IEEE: u32 = 0x1F80;
const STATUS_FLAGS: u32 = 0x3F;

/// Holds this thread's MXCSR at the IEEE 754 defaults, and puts back the old one when dropped.
pub struct IeeeMode {
    saved: u32,
}

impl IeeeMode {
    #[inline]
    pub fn enter() -> IeeeMode {
        let saved = read();
        if saved & !STATUS_FLAGS != IEEE {
            write(IEEE);
        }
        IeeeMode { saved }
    }
}

impl Drop for IeeeMode {
    #[inline]
    fn drop(&mut self) {
        if read() != self.saved {
            write(self.saved);
        }
    }
}

#[inline]
fn read() -> u32 {
    let mut mode = 0;
    // SAFETY: stores four bytes to `mode`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack, preserves_flags)) };
    mode
}

#[inline]
fn write(mode: u32) {
    // SAFETY: the mode is either the one that Rust assumes or the one that this thread had before.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack, readonly)) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_mode_is_replaced_and_put_back() {
        const FLUSH_TO_ZERO: u32 = IEEE | 0x8040;
        let _original = IeeeMode::enter();
        write(FLUSH_TO_ZERO);
        let mode = IeeeMode::enter();
        assert_eq!(read(), IEEE);
        drop(mode);
        assert_eq!(read(), FLUSH_TO_ZERO);
    }
}
