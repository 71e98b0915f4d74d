//! The settings that LLVM only takes as a command line. They hold for every use of this copy of LLVM.

#![allow(unsafe_code)]

use std::ffi::CStr;

use inkwell::llvm_sys::support::LLVMParseCommandLineOptions;

/// To be called once, before any code is generated.
pub fn set_options(options: &[&CStr]) {
    let words: Vec<_> = [c"isobit"].iter().chain(options).map(|word| word.as_ptr()).collect();
    // SAFETY: the words are C strings that outlive the call, and there are as many as it is told.
    unsafe { LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) }
}
