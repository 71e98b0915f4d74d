//! What SSA values hold.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use isobit_ir::MAX_SIZE;

use crate::array::Array;
use crate::stop::{Outcome, Stop, ensure};

#[derive(Clone)]
pub enum Datum {
    Scalar(u64),
    Vector(Rc<[u64]>),
    Tensor(Dense),
    /// The sizes of a tensor whose elements nothing will read.
    Sizes(Rc<[u64]>),
    Buffer(Rc<Buffer>),
}

#[derive(Clone)]
pub struct Dense {
    pub sizes: Rc<[u64]>,
    pub elements: Rc<Array>,
}

pub struct Buffer {
    /// `None` once it is released, or its region has ended.
    pub contents: RefCell<Option<Array>>,
    /// `None` for arguments, constants and stack buffers.
    pub references: Cell<Option<u64>>,
}

impl Dense {
    pub fn new(sizes: &[u64], elements: Array) -> Dense {
        Dense { sizes: sizes.into(), elements: Rc::new(elements) }
    }

    /// The row-major position of an element.
    #[inline]
    pub fn position(&self, indices: impl Iterator<Item = u64>) -> Outcome<u64> {
        let mut position = 0;
        for (index, &size) in indices.zip(self.sizes.iter()) {
            ensure!(index < size, "index {} is outside a dimension of size {size}", index as i64);
            position = u64::wrapping_mul(position, size).wrapping_add(index);
        }
        Ok(position)
    }

    /// The elements, copied first if anything else can see them.
    pub fn elements_mut(&mut self) -> Outcome<&mut Array> {
        if self.elements.is_constant() || Rc::strong_count(&self.elements) > 1 {
            self.elements = Rc::new(self.elements.duplicate()?);
        }
        Ok(Rc::get_mut(&mut self.elements).expect("this is the only reference"))
    }
}

impl Buffer {
    pub fn uncounted(contents: Array) -> Rc<Buffer> {
        Rc::new(Buffer { contents: RefCell::new(Some(contents)), references: Cell::new(None) })
    }

    #[inline]
    pub fn with<T>(&self, access: impl FnOnce(&mut Array) -> Outcome<T>) -> Outcome<T> {
        match &mut *self.contents.borrow_mut() {
            Some(array) => access(array),
            None => Err(Stop::fault(format_args!("it uses a buffer that has been released"))),
        }
    }
}

/// The product of sizes. One above [`MAX_SIZE`] is more than any memory holds.
pub fn element_count(sizes: &[u64]) -> Outcome<usize> {
    ensure!(sizes.iter().all(|&size| size as i64 >= 0), "a size is negative");
    let count = sizes.iter().fold(1, |count: u64, &size| count.saturating_mul(size));
    if count > MAX_SIZE as u64 { Err(Stop::out_of_memory()) } else { Ok(count as usize) }
}
