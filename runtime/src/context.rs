//! The services that generated code calls. `include/isobit.h` has their contracts.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64, Ordering};

use isobit_ir::{MathFn, Scalar};

use crate::abi::{self, isobit_buffer, isobit_context, isobit_error, isobit_task};
use crate::float_mode::IeeeMode;
use crate::memory::{Block, Header};
use crate::{sort, threads};

pub const OK: i32 = abi::ISOBIT_OK as i32;
const FAILED: i32 = abi::ISOBIT_FAILED as i32;

/// One thread's part in a call. Dropping it frees whatever that part still holds.
///
/// A buffer's last reference is released in the context that allocated it, so its list needs no lock.
#[repr(C)]
pub struct Context {
    pub abi: isobit_context,
    live: *mut Header,
    guarded: bool,
    /// Buffers that finished tasks did not release.
    leaked_by_tasks: usize,
}

impl Context {
    /// `interrupt` has to outlive the context.
    #[inline]
    pub fn new(seed: u64, threads: usize, interrupt: &AtomicI32, guarded: bool) -> Context {
        let abi = isobit_context {
            error: isobit_error { site: -1, values: [0; _] },
            seed,
            ticks: 0,
            threads: threads as i64,
            interrupted: interrupt.as_ptr(),
            allocate: Some(allocate),
            clone: Some(clone),
            reuse: Some(reuse),
            retain: Some(retain),
            release: Some(release),
            parallel_for: Some(parallel_for),
            sort: Some(sort),
            libm_f32: Some(libm_f32),
            libm_f64: Some(libm_f64),
        };
        Context { abi, live: ptr::null_mut(), guarded, leaked_by_tasks: 0 }
    }

    #[inline]
    pub fn as_abi(&mut self) -> *mut isobit_context {
        ptr::from_mut(self).cast()
    }

    /// The number of buffers that nothing has released.
    pub fn leaks(&self) -> usize {
        // SAFETY: the list holds live blocks.
        let next = |header: &NonNull<Header>| NonNull::new(unsafe { header.as_ref().next });
        self.leaked_by_tasks + std::iter::successors(NonNull::new(self.live), next).count()
    }

    /// Takes a buffer off the list.
    ///
    /// # Safety
    /// This context allocated it, and the generated code is done with it.
    #[inline]
    pub unsafe fn take(&mut self, owner: NonNull<isobit_buffer>) -> Block {
        let header = owner.cast::<Header>();
        // SAFETY: a buffer is the first field of its header, whose neighbours are live.
        unsafe {
            let &Header { previous, next, .. } = header.as_ref();
            *previous.as_mut().map_or(&mut self.live, |previous| &mut previous.next) = next;
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            Block::from_raw(header)
        }
    }

    #[inline]
    fn allocate(&mut self, count: i64, element_bytes: i64) -> Option<NonNull<isobit_buffer>> {
        let bytes = usize::try_from(count).ok()?.checked_mul(element_bytes as usize)?;
        let mut block = if self.guarded { Block::guarded(bytes) } else { Block::new(bytes) }?.into_raw();
        // SAFETY: the block is new, and the list holds live blocks.
        unsafe {
            let header = block.as_mut();
            (header.buffer.references, header.previous, header.next) = (1, ptr::null_mut(), self.live);
            if let Some(next) = self.live.as_mut() {
                next.previous = block.as_ptr();
            }
        }
        self.live = block.as_ptr();
        Some(block.cast())
    }
}

impl Drop for Context {
    #[inline]
    fn drop(&mut self) {
        while let Some(header) = NonNull::new(self.live) {
            // SAFETY: the generated code has returned.
            drop(unsafe { self.take(header.cast()) });
        }
    }
}

/// # Safety
/// The pointer is one that [`Context::as_abi`] gave this thread.
unsafe fn ours<'a>(context: *mut isobit_context) -> &'a mut Context {
    // SAFETY: the ABI's part is the context's first field.
    unsafe { &mut *context.cast() }
}

/// # Safety
/// The buffer is live, if not null.
unsafe fn references<'a>(owner: *mut isobit_buffer) -> Option<&'a AtomicI64> {
    // SAFETY: the count is aligned, and only ever changed atomically while it is shared.
    (!owner.is_null()).then(|| unsafe { AtomicI64::from_ptr(&raw mut (*owner).references) })
}

unsafe extern "C" fn allocate(context: *mut isobit_context, count: i64, element_bytes: i64) -> *mut isobit_buffer {
    // SAFETY: generated code passes its context.
    unsafe { ours(context) }.allocate(count, element_bytes).map_or(ptr::null_mut(), NonNull::as_ptr)
}

unsafe extern "C" fn clone(
    context: *mut isobit_context,
    data: *const c_void,
    used: i64,
    capacity: i64,
    element_bytes: i64,
) -> *mut isobit_buffer {
    // SAFETY: generated code passes its context, and `used` elements that fit the capacity.
    unsafe {
        let copy = allocate(context, capacity, element_bytes);
        if !copy.is_null() {
            copy_bytes(data.cast(), (*copy).data.cast(), (used * element_bytes) as usize, (*context).threads as usize);
        }
        copy
    }
}

/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline]
unsafe fn copy_bytes(source: *const u8, target: *mut u8, bytes: usize, threads: usize) {
    /// The least that is worth another thread's copying.
    const SHARE: usize = 128 << 10;
    let parts = threads.min(bytes / SHARE);
    if parts < 2 {
        // SAFETY: the caller's promise.
        return unsafe { ptr::copy_nonoverlapping(source, target, bytes) };
    }
    // SAFETY: the caller's promise; nothing else touches either range meanwhile.
    let (source, target) = unsafe { (slice::from_raw_parts(source, bytes), slice::from_raw_parts_mut(target, bytes)) };
    let length = bytes.div_ceil(parts);
    threads::for_each(threads, target.chunks_mut(length).zip(source.chunks(length)), |(target, source)| {
        target.copy_from_slice(source)
    });
}

unsafe extern "C" fn reuse(
    context: *mut isobit_context,
    data: *const c_void,
    owner: *mut isobit_buffer,
    used: i64,
    capacity: i64,
    element_bytes: i64,
) -> *mut isobit_buffer {
    // SAFETY: as for `clone`, and the code holds a reference to `owner`.
    unsafe {
        let is_unique = references(owner).is_some_and(|count| count.load(Ordering::Acquire) == 1);
        if is_unique && (0..=(*owner).bytes).contains(&capacity.saturating_mul(element_bytes)) {
            return owner;
        }
        let capacity = if capacity > used { capacity.saturating_mul(2) } else { capacity };
        let copy = clone(context, data, used, capacity, element_bytes);
        release(context, owner);
        copy
    }
}

unsafe extern "C" fn retain(owner: *mut isobit_buffer) {
    // SAFETY: the code holds a reference.
    if let Some(count) = unsafe { references(owner) } {
        count.fetch_add(1, Ordering::Relaxed);
    }
}

/// # Safety
/// The context is this thread's, and the caller holds a reference to `owner` if that is not null.
#[inline]
pub unsafe extern "C" fn release(context: *mut isobit_context, owner: *mut isobit_buffer) {
    // SAFETY: the last reference is released in the context that allocated the buffer.
    unsafe {
        let Some(count) = references(owner) else { return };
        // Nobody can share the only reference, so the common case needs no locked instruction.
        if count.load(Ordering::Acquire) == 1 || count.fetch_sub(1, Ordering::AcqRel) == 1 {
            drop(ours(context).take(NonNull::new_unchecked(owner)));
        }
    }
}

/// A parallel loop as its threads share it.
struct Loop<'a> {
    task: unsafe extern "C" fn(*mut isobit_context, *mut c_void, i64) -> i32,
    captures: *mut c_void,
    seed: u64,
    threads: usize,
    interrupt: &'a AtomicI32,
    guarded: bool,
    stopped: AtomicBool,
    error: OnceLock<isobit_error>,
    leaks: AtomicI64,
}

// SAFETY: tasks are made to run on any thread with the same captures.
unsafe impl Sync for Loop<'_> {}

unsafe extern "C" fn parallel_for(
    context: *mut isobit_context,
    task: isobit_task,
    captures: *mut c_void,
    count: i64,
) -> i32 {
    // SAFETY: generated code passes its context, and a task that takes these captures.
    unsafe {
        let task = task.unwrap_unchecked();
        let &mut Context { abi: isobit_context { seed, threads, interrupted, .. }, guarded, .. } = ours(context);
        let (threads, interrupt) = (threads as usize, AtomicI32::from_ptr(interrupted.cast_mut()));
        if count <= 1 || threads == 1 {
            let succeeds = |index| interrupt.load(Ordering::Relaxed) == 0 && task(context, captures, index) == OK;
            return if (0..count).all(succeeds) { OK } else { FAILED };
        }
        let (stopped, error, leaks) = Default::default();
        let shared = Loop { task, captures, seed, threads, interrupt, guarded, stopped, error, leaks };
        threads::run(
            threads,
            count as u64,
            &|tasks| shared.run(tasks),
            [ptr::from_ref(&shared).cast(), captures.cast()],
        );
        let context = ours(context);
        context.leaked_by_tasks += shared.leaks.into_inner() as usize;
        let Some(&error) = shared.error.get() else { return OK };
        context.abi.error = error;
        FAILED
    }
}

impl Loop<'_> {
    fn run(&self, tasks: threads::Tasks) {
        let _mode = IeeeMode::enter();
        let mut context = Context::new(self.seed, self.threads, self.interrupt, self.guarded);
        for index in tasks.take_while(|_| !self.stopped.load(Ordering::Relaxed)) {
            // SAFETY: the task takes these captures, and the context is this thread's.
            let mut succeeds = || unsafe { (self.task)(context.as_abi(), self.captures, index as i64) } == OK;
            if self.interrupt.load(Ordering::Relaxed) != 0 || !succeeds() {
                self.stopped.store(true, Ordering::Relaxed);
                self.error.get_or_init(|| context.abi.error);
                return;
            }
        }
        if self.guarded {
            self.leaks.fetch_add(context.leaks() as i64, Ordering::Relaxed);
        }
    }
}

unsafe extern "C" fn sort(
    context: *mut isobit_context,
    keys: *const c_void,
    key_bytes: i64,
    length: i64,
    positions: *mut i64,
    count: i64,
) -> i32 {
    if count == 0 {
        return OK;
    }
    // SAFETY: generated code passes `length` aligned keys, and room elsewhere for `count` positions.
    let sorted = unsafe {
        let positions = slice::from_raw_parts_mut(positions.cast(), count as usize);
        let threads = (*context).threads as usize;
        match key_bytes {
            4 => sort::smallest::<i32>(slice::from_raw_parts(keys.cast(), length as usize), positions, threads),
            _ => sort::smallest::<i64>(slice::from_raw_parts(keys.cast(), length as usize), positions, threads),
        }
    };
    sorted.map_or(FAILED, |()| OK)
}

extern "C" fn libm_f32(function: i32, a: f32, b: f32) -> f32 {
    f32::from_bits(libm(function, Scalar::F32, [a, b].map(|operand| operand.to_bits().into())) as u32)
}

extern "C" fn libm_f64(function: i32, a: f64, b: f64) -> f64 {
    f64::from_bits(libm(function, Scalar::F64, [a, b].map(f64::to_bits)))
}

fn libm(function: i32, ty: Scalar, operands: [u64; 2]) -> u64 {
    let function = MathFn::ALL[function as usize];
    function.apply_libm(ty, &operands[..function.arity()])
}
