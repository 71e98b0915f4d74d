//! Entries written in Rust, to do what correct generated code never does.

use std::ffi::c_void;

use isobit_ir::{DType, Extent};

use super::*;
use crate::abi::isobit_buffer;

const GUARDED: CallOptions = CallOptions { threads: 3, seed: None, interrupt: None, guarded: true };

/// Calls an entry of one argument and no results.
fn call(code: Code, options: &CallOptions) -> Result<Vec<Tensor>, CallError> {
    let port =
        Port { name: String::new(), dtype: DType::I8, kind: PortKind::Tensor, shape: Some(vec![Extent::Dynamic]) };
    let signature = Signature { inputs: vec![port], outputs: Vec::new() };
    let entry = Entry { name: "test", signature: &signature, sites: &[Report::new("task {} failed")], code };
    entry.call(&mut ["5xi8=1".parse().unwrap()], options)
}

/// Makes an entry of a body that sees the context and the argument.
macro_rules! entry {
    (|$context:pat_param, $argument:pat_param| $body:expr) => {{
        unsafe extern "C" fn code(
            $context: *mut isobit_context,
            $argument: *const isobit_descriptor,
            _: *mut isobit_descriptor,
        ) -> i32 {
            // SAFETY: the context and the argument are live, and stray accesses are only made where they fault.
            unsafe { $body };
            0
        }
        code
    }};
}

unsafe fn allocate(context: *mut isobit_context, bytes: i64) -> *mut isobit_buffer {
    // SAFETY: the context is live.
    unsafe { (*context).allocate.unwrap()(context, bytes, 1) }
}

fn ends_in_a_segmentation_fault(code: Code) -> bool {
    // SAFETY: the child only makes the call, and leaves by `_exit` or a signal.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::_exit(call(code, &GUARDED).is_err().into());
        }
        let mut status = 0;
        libc::waitpid(child, &raw mut status, 0);
        libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == libc::SIGSEGV
    }
}

#[test]
fn guards_catch_stray_accesses() {
    assert!(!ends_in_a_segmentation_fault(entry!(|_, x| (*x).base.cast::<u8>().add(4).read_volatile())));
    assert!(ends_in_a_segmentation_fault(entry!(|_, x| (*x).base.cast::<u8>().add(5).read_volatile())));
    assert!(ends_in_a_segmentation_fault(entry!(|_, x| (*x).base.cast::<u8>().write_volatile(0))));
    assert!(ends_in_a_segmentation_fault(entry!(|c, _| (*allocate(c, 3)).data.cast::<u8>().add(3).write_volatile(0))));
}

#[test]
fn leaks_are_counted_in_tasks_too() {
    unsafe extern "C" fn task(context: *mut isobit_context, _: *mut c_void, _: i64) -> i32 {
        // SAFETY: the buffer has a byte.
        assert_ne!(unsafe { *(*allocate(context, 1)).data.cast::<u8>() }, 0, "fresh memory is dirty");
        0
    }
    let code = entry!(|c, _| (allocate(c, 1), (*c).parallel_for.unwrap()(c, Some(task), ptr::null_mut(), 9)));
    assert_eq!(call(code, &GUARDED), Err(CallError::Fault("10 buffers were never released".to_owned())));
}

#[test]
fn a_tasks_failure_is_the_calls_and_frees_its_memory() {
    const BYTES: i64 = 1 << 28;
    unsafe extern "C" fn task(context: *mut isobit_context, _: *mut c_void, index: i64) -> i32 {
        // SAFETY: the context is live.
        unsafe {
            if index == 7 {
                assert!(!allocate(context, BYTES).is_null());
                ((*context).error.site, (*context).error.values[0]) = (0, index);
            }
        }
        (index == 7).into()
    }
    unsafe extern "C" fn code(
        context: *mut isobit_context,
        _: *const isobit_descriptor,
        _: *mut isobit_descriptor,
    ) -> i32 {
        // SAFETY: the context is live.
        unsafe { (*context).parallel_for.unwrap()(context, Some(task), ptr::null_mut(), 9) }
    }
    let virtual_bytes = || {
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        4096 * pages.split(' ').next().unwrap().parse::<i64>().unwrap()
    };
    let before = virtual_bytes();
    for _ in 0..1000 {
        let outcome = call(code, &CallOptions { guarded: false, ..GUARDED });
        assert_eq!(outcome, Err(CallError::Program(Report::new("task 7 failed"))));
    }
    assert!(virtual_bytes() - before < 100 * BYTES);
}
