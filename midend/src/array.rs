//! Constant tensors, which passes rearrange at compile time.

use isobit_ir::{Builder, Data, Function, Op, Scalar, Type, Value, Values};

use crate::analysis::storage;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Array {
    pub data: Data,
    pub element: Scalar,
    pub sizes: Vec<usize>,
}

impl Array {
    /// `tensor`, if it is a constant with elements, under constant sizes.
    pub fn of(func: &Function, tensor: Value) -> Option<Array> {
        let (Op::Constant(data), _) = func.definition(storage(func, tensor))? else { return None };
        let size = |axis| usize::try_from(func.const_int(func.size_operand(tensor, axis)?)?).ok();
        let (sizes, element): (Vec<usize>, _) =
            ((0..func.ty(tensor).rank()).map(size).collect::<Option<_>>()?, func.ty(tensor).element());
        // A reshape to other sizes can stand after a check that fails.
        let bytes = sizes.iter().try_fold(element.bytes(), |bytes, &size| bytes.checked_mul(size))?;
        (bytes > 0 && bytes == data.0.len()).then(|| Array { data: data.clone(), element, sizes })
    }

    pub fn with_axis_last(&self, axis: usize) -> Array {
        let (length, width) = (self.sizes[axis], self.element.bytes());
        let inner: usize = self.sizes[axis + 1..].iter().product();
        let mut moved = Vec::with_capacity(self.data.0.len());
        for block in self.data.0.chunks(length * inner * width) {
            for start in (0..inner * width).step_by(width) {
                block[start..].chunks(inner * width).for_each(|rest| moved.extend(rest[..width].iter().copied()));
            }
        }
        Array { data: Data(moved.into()), element: self.element, sizes: moved_last(&self.sizes, axis) }
    }

    pub fn emit(&self, b: &mut Builder) -> Value {
        let sizes: Values = self.sizes.iter().map(|&size| b.index(size as i64)).collect();
        b.op(Op::Constant(self.data.clone()), &sizes, Type::tensor(self.element, sizes.len()))
    }
}

pub fn moved_last<T: Copy>(list: &[T], axis: usize) -> Vec<T> {
    [&list[..axis], &list[axis + 1..], &[list[axis]]].concat()
}
