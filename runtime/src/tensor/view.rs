//! Borrowed arrays with any strides.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use isobit_ir::{DType, Report};

use super::{Element, Tensor, element_count, type_name};

/// An array that someone else owns, to pass as an argument without copying it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(crate) dtype: DType,
    pub(crate) shape: &'a [usize],
    /// In bytes. `None` stands for row-major order without gaps.
    strides: Option<&'a [isize]>,
    /// The element whose indices are all 0.
    pub(crate) data: *mut u8,
    pub(crate) writable: bool,
    memory: PhantomData<&'a [u8]>,
}

impl Tensor {
    /// A read-only view.
    #[inline]
    pub fn view(&self) -> View<'_> {
        // SAFETY: the tensor is dense, and borrowed for as long as the view lives.
        unsafe { View::from_raw(self.dtype, &self.shape, None, self.block.data(), false) }
    }

    /// A view that a `memref` parameter may write through.
    #[inline]
    pub fn view_mut(&mut self) -> View<'_> {
        View { writable: true, ..self.view() }
    }
}

impl<'a> View<'a> {
    /// A read-only view of elements in row-major order.
    pub fn from_slice<T: Element>(shape: &'a [usize], elements: &'a [T]) -> Result<View<'a>, Report> {
        if element_count(shape) != Some(elements.len()) {
            let ty = type_name(T::DTYPE, shape);
            return Err(Report::new(format!("{} elements do not make a {ty}", elements.len())));
        }
        // SAFETY: the slice has exactly the shape's elements.
        Ok(unsafe { View::from_raw(T::DTYPE, shape, None, elements.as_ptr().cast_mut().cast(), false) })
    }

    /// `strides` count bytes, and `None` means dense and row-major. `data` may have any alignment.
    ///
    /// # Safety
    /// There is a stride for each axis. For `'a`, every element is readable, and writable if `writable` says so, and
    /// nothing else writes to it.
    #[inline]
    pub unsafe fn from_raw(
        dtype: DType,
        shape: &'a [usize],
        strides: Option<&'a [isize]>,
        data: *mut u8,
        writable: bool,
    ) -> View<'a> {
        View { dtype, shape, strides, data, writable, memory: PhantomData }
    }

    /// Makes a dense copy.
    pub fn to_tensor(&self) -> Result<Tensor, Report> {
        let mut tensor = Tensor::unfilled(self.dtype, self.shape)?;
        self.copy_to(&mut tensor);
        Ok(tensor)
    }

    /// Whether generated code can use the memory as it is.
    #[inline]
    pub(crate) fn is_dense(&self) -> bool {
        self.data.addr() & (self.dtype.bytes() - 1) == 0 && self.dense_tail().0 == 0
    }

    /// The addresses from the lowest element's to the end of the highest.
    pub(crate) fn extent(&self) -> Range<usize> {
        if self.shape.contains(&0) {
            return 0..0;
        }
        let (outer_axes, run) = self.dense_tail();
        let mut extent = self.data.addr()..self.data.addr() + run;
        for (&size, &stride) in self.shape.iter().zip(self.strides.unwrap_or_default()).take(outer_axes) {
            let reach = (size - 1) * stride.unsigned_abs();
            if stride < 0 { extent.start -= reach } else { extent.end += reach }
        }
        extent
    }

    pub(crate) fn copy_to(&self, tensor: &mut Tensor) {
        assert!(tensor.dtype == self.dtype && tensor.shape() == self.shape);
        let mut to = tensor.block.data();
        // SAFETY: the runs are the view's elements, and together as long as the tensor.
        self.for_each_run(|from, bytes| unsafe {
            copy_run(from, to, bytes);
            to = to.add(bytes);
        });
    }

    /// Overwrites the elements with those of a tensor of the same type and shape.
    pub fn assign(&self, tensor: &Tensor) -> Result<(), Report> {
        if !self.writable || tensor.dtype != self.dtype || tensor.shape() != self.shape {
            return Err(Report::new(format!("the array is not a writable {}", tensor.type_name())));
        }
        let mut from = tensor.block.data();
        // SAFETY: as in `copy_to`, and the view is writable.
        self.for_each_run(|to, bytes| unsafe {
            copy_run(from, to, bytes);
            from = from.add(bytes);
        });
        Ok(())
    }

    /// The number of axes in front of those that are dense, and the bytes that the dense ones span.
    #[inline]
    fn dense_tail(&self) -> (usize, usize) {
        let mut run = self.dtype.bytes();
        for (axis, &size) in self.shape.iter().enumerate().rev() {
            if size != 1 && self.strides.is_some_and(|strides| strides[axis] != run as isize) {
                return (axis + 1, run);
            }
            run = run.wrapping_mul(size);
        }
        (0, run)
    }

    /// Visits the stretches of consecutive elements in row-major order.
    fn for_each_run(&self, mut visit: impl FnMut(*mut u8, usize)) {
        fn walk(start: *mut u8, sizes: &[usize], strides: &[isize], visit: &mut impl FnMut(*mut u8)) {
            let starts = |size| (0..size as isize).map(|index| start.wrapping_offset(index * strides[0]));
            match *sizes {
                [] => visit(start),
                [size] => starts(size).for_each(visit),
                [size, ref inner @ ..] => starts(size).for_each(|start| walk(start, inner, &strides[1..], visit)),
            }
        }
        if !self.shape.contains(&0) {
            let (outer_axes, run) = self.dense_tail();
            walk(self.data, &self.shape[..outer_axes], self.strides.unwrap_or_default(), &mut |at| visit(at, run));
        }
    }
}

/// Single elements are the common case, and too short to pay for a call to `memcpy`.
///
/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline]
unsafe fn copy_run(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: every arm copies `bytes` bytes.
    unsafe {
        match bytes {
            1 => ptr::copy_nonoverlapping(from, to, 1),
            2 => ptr::copy_nonoverlapping(from, to, 2),
            4 => ptr::copy_nonoverlapping(from, to, 4),
            8 => ptr::copy_nonoverlapping(from, to, 8),
            _ => ptr::copy_nonoverlapping(from, to, bytes),
        }
    }
}
