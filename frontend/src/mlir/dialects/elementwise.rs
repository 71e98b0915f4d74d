//! What the ops that work on scalars and on whole tensors alike have in common.
//!
//! An integer of an odd width, such as `i4`, is held in the next wider type with its sign extended.

use isobit_ir::{Builder, DType, Value};

use crate::mlir::import::{Item, Node, extended};
use crate::mlir::syntax::{Result, Ty};
use crate::tensor::{Arith, Num, check_equal, generate};

/// How an op reads the bits of an operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Float,
    /// A signed integer. A true `i1` is -1.
    Signed,
    Unsigned,
    /// Any type, as it is.
    Any,
}

/// An op whose operands and result all have one type.
pub fn uniform<const N: usize, E: Arith>(
    b: &mut Builder,
    node: Node,
    class: Class,
    element: impl Fn(&mut Builder, [Num; N]) -> E,
) -> Result<Vec<Item>> {
    let ty = node.result_ty(0)?.element();
    let is_uniform = node.op.operands.iter().all(|&operand| node.ty(operand).element() == ty);
    node.require(is_uniform, "needs operands of its result's type")?;
    Ok(vec![elementwise(b, node, [class; N], 0, element)?])
}

/// An op whose operands have one type, and whose result is an `i1` for each element.
pub fn predicate<const N: usize, E: Arith>(
    b: &mut Builder,
    node: Node,
    class: Class,
    element: impl Fn(&mut Builder, [Num; N]) -> E,
) -> Result<Vec<Item>> {
    let is_uniform = node.operand_ty(0)?.element() == node.operand_ty(N - 1)?.element();
    node.require(is_uniform && node.result_dtype(0)? == DType::Bool, "needs operands of one type, and gives `i1`")?;
    Ok(vec![elementwise(b, node, [class; N], 0, element)?])
}

/// Builds one result of an op from its operands' elements. What `element` gives is rounded or wrapped to the result's
/// type. Tensors need equal sizes, and a scalar among them stands for every element.
pub fn elementwise<const N: usize, E: Arith>(
    b: &mut Builder,
    node: Node,
    classes: [Class; N],
    result: usize,
    element: impl Fn(&mut Builder, [Num; N]) -> E,
) -> Result<Item> {
    node.require(node.op.operands.len() == N, "has the wrong number of operands")?;
    let (ty, dtype) = (node.result_ty(result)?, node.result_dtype(result)?);
    for (&operand, class) in node.op.operands.iter().zip(classes) {
        let fits = |item: &Item| {
            let dtype = item.as_num().map(|num| num.dtype).or(item.as_tensor().map(|tensor| tensor.dtype))?;
            (class == Class::Any || dtype.is_float() == (class == Class::Float)).then_some(())
        };
        node.read(operand, class.describe(), fits)?;
    }
    let items = node.items(&node.op.operands);
    let compute = |b: &mut Builder, at: &[Value]| {
        let operands = std::array::from_fn(|position| {
            let item = &items[position];
            let num = item.as_num().or_else(|| item.as_tensor().map(|tensor| tensor.at(at).emit(b)));
            classes[position].read(b, num.expect("it is a scalar or a tensor"), node.ty(node.op.operands[position]))
        });
        let computed = element(b, operands).emit(b);
        wrapped(b, computed, ty, dtype)
    };
    let tensors: Vec<_> = items.iter().filter_map(Item::as_tensor).collect();
    let Some(first) = tensors.first() else { return Ok(compute(b, &[]).into()) };
    for other in &tensors[1..] {
        let (sizes, other_sizes) = (first.sizes(b), other.sizes(b));
        node.require(sizes.len() == other_sizes.len(), "needs operands of one rank")?;
        check_equal(b, "the operands' sizes", &sizes, &other_sizes);
    }
    let sizes = first.sizes(b);
    Ok(generate(b, dtype, &sizes, compute).into())
}

impl Class {
    fn describe(self) -> &'static str {
        match self {
            Class::Float => "a float or a ranked tensor of floats",
            Class::Signed | Class::Unsigned => "an integer or a ranked tensor of integers",
            Class::Any => "a scalar or a ranked tensor",
        }
    }

    /// A value of type `ty` in a `DType` whose arithmetic treats it as this class says.
    pub fn read(self, b: &mut Builder, x: Num, ty: &Ty) -> Num {
        match self {
            Class::Signed if x.dtype == DType::Bool => {
                Num { value: b.resize(x.value, DType::I8.storage(), true), dtype: DType::I8 }
            }
            Class::Unsigned if x.dtype == DType::Bool => x,
            Class::Signed | Class::Unsigned => {
                let x = Num { value: x.value, dtype: with_sign(x.dtype, self == Class::Signed) };
                ty.odd_width().map_or(x, |bits| extended(x, bits).emit(b))
            }
            Class::Float | Class::Any => x,
        }
    }
}

/// Converts to `ty`, which `dtype` holds. An integer keeps its low bits, even for an `i1`.
pub fn wrapped(b: &mut Builder, x: Num, ty: &Ty, dtype: DType) -> Num {
    if dtype == DType::Bool && !x.dtype.is_float() {
        return Num { value: b.resize(x.value, dtype.storage(), false), dtype };
    }
    let x = x.cast(dtype).emit(b);
    ty.odd_width().map_or(x, |bits| extended(x, bits).emit(b))
}

/// The width of an integer or float element.
pub fn width(ty: &Ty) -> u32 {
    ty.odd_width().or(ty.dtype().map(|dtype| dtype.storage().bits())).unwrap_or(64)
}

/// The signed or unsigned integer type of the same width. A boolean becomes a byte.
pub fn with_sign(dtype: DType, is_signed: bool) -> DType {
    use DType::*;
    (if is_signed { [I8, I16, I32, I64] } else { [U8, U16, U32, U64] })[dtype.bytes().ilog2() as usize]
}
