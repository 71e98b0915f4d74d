//! An op as its import function sees it. Whatever is missing or of the wrong kind is an error with a location.

use isobit_ir::{Builder, DType, Diagnostic, Value, Values};

use super::{Context, Item, MemRef, flatten_all};
use crate::mlir::syntax::{Attr, Block, DYNAMIC, Operation, Region, Result, Ty, Use};
use crate::tensor::{Num, Tensor};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub cx: &'a Context<'a>,
    pub op: &'a Operation,
}

impl<'a> Node<'a> {
    /// An error that starts with the op's name.
    pub fn error(self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(format!("`{}` {message}", self.op.name)).at(self.op.location)
    }

    pub fn require(self, condition: bool, message: &str) -> Result<()> {
        if condition { Ok(()) } else { Err(self.error(message)) }
    }

    pub fn operand(self, position: usize) -> Result<Use> {
        self.op.operands.get(position).copied().ok_or_else(|| self.error("has too few operands"))
    }

    /// The operands from `position` on.
    pub fn operands_from(self, position: usize) -> &'a [Use] {
        self.op.operands.get(position..).unwrap_or_default()
    }

    pub fn ty(self, operand: Use) -> &'a Ty {
        self.cx.document.ty(operand.value)
    }

    pub fn operand_ty(self, position: usize) -> Result<&'a Ty> {
        Ok(self.ty(self.operand(position)?))
    }

    pub fn result_ty(self, position: usize) -> Result<&'a Ty> {
        let result = self.op.results.get(position).ok_or_else(|| self.error("has too few results"))?;
        Ok(self.cx.document.ty(*result))
    }

    pub fn result_types(self) -> Vec<Ty> {
        self.op.results.iter().map(|&result| self.cx.document.ty(result).clone()).collect()
    }

    /// The element type of a result.
    pub fn result_dtype(self, position: usize) -> Result<DType> {
        supported_dtype(self.result_ty(position)?)
    }

    /// The declared sizes of the first result.
    pub fn result_shape(self) -> Result<&'a [Option<i64>]> {
        self.result_ty(0)?.shape().ok_or_else(|| self.error("needs a ranked result type"))
    }

    pub fn item(self, position: usize) -> Result<Item> {
        Ok(self.cx.item(self.operand(position)?.value))
    }

    pub fn items(self, operands: &[Use]) -> Vec<Item> {
        operands.iter().map(|operand| self.cx.item(operand.value)).collect()
    }

    pub fn num(self, position: usize) -> Result<Num> {
        self.read(self.operand(position)?, "a scalar", Item::as_num)
    }

    /// A scalar operand that has to be of this type.
    pub fn element(self, position: usize, dtype: DType) -> Result<Value> {
        let of_type = |item: &Item| item.as_num().filter(|num| num.dtype == dtype).map(|num| num.value);
        self.read(self.operand(position)?, &format!("an `{}`", dtype.name()), of_type)
    }

    pub fn condition(self, position: usize) -> Result<Value> {
        self.element(position, DType::Bool)
    }

    pub fn index(self, position: usize) -> Result<Value> {
        Ok(self.indices(&[self.operand(position)?])?[0])
    }

    pub fn indices(self, operands: &[Use]) -> Result<Values> {
        let as_index = |item: &Item| item.as_num().filter(|num| num.dtype == DType::I64).map(|num| num.value);
        operands.iter().map(|&operand| self.read(operand, "an `index`", as_index)).collect()
    }

    pub fn tensor(self, position: usize) -> Result<Tensor> {
        self.read(self.operand(position)?, "a ranked tensor", Item::as_tensor)
    }

    pub fn tensors(self, operands: &[Use]) -> Result<Vec<Tensor>> {
        operands.iter().map(|&operand| self.read(operand, "a ranked tensor", Item::as_tensor)).collect()
    }

    pub fn memref(self, position: usize) -> Result<MemRef> {
        let as_ranked = |item: &Item| item.as_memref().filter(|memref| memref.open_rank.is_none());
        self.read(self.operand(position)?, "a ranked memref", as_ranked)
    }

    /// A memref that may be unranked.
    pub fn any_memref(self, position: usize) -> Result<MemRef> {
        self.read(self.operand(position)?, "a memref", Item::as_memref)
    }

    /// An operand as whatever `convert` makes of it. `wanted` names that for the error.
    pub fn read<T>(self, operand: Use, wanted: &str, convert: impl FnOnce(&Item) -> Option<T>) -> Result<T> {
        convert(&self.cx.item(operand.value)).ok_or_else(|| {
            let message = format!("`{}` needs {wanted} here, not `{}`", self.op.name, self.ty(operand));
            Diagnostic::error(message).at(operand.location)
        })
    }

    /// Whether the op has an attribute that is a unit or true.
    pub fn flag(self, name: &str) -> Result<bool> {
        Ok(self.optional(name, Attr::as_bool)?.unwrap_or(false))
    }

    /// An attribute, read by a method such as [`Attr::as_int`].
    pub fn required<T>(self, name: &str, read: impl FnOnce(&'a Attr) -> Option<T>) -> Result<T> {
        self.optional(name, read)?.ok_or_else(|| self.error(format!("needs the attribute `{name}`")))
    }

    pub fn optional<T>(self, name: &str, read: impl FnOnce(&'a Attr) -> Option<T>) -> Result<Option<T>> {
        let invalid = || {
            let error = Diagnostic::error(format!("the attribute `{name}` of `{}` is not valid", self.op.name));
            error.at(self.op.attrs.location(name)).or_at(self.op.location)
        };
        self.op.attrs.get(name).map(|attr| read(attr).ok_or_else(invalid)).transpose()
    }

    /// A list such as `static_sizes`, with `operands` in the places that it marks as dynamic.
    pub fn mixed(self, b: &mut Builder, name: &str, operands: &[Use]) -> Result<Values> {
        let constants = self.required(name, Attr::as_ints)?;
        // Before 2023, a dynamic size was -1.
        let marker = if constants.contains(&DYNAMIC) || operands.is_empty() { DYNAMIC } else { -1 };
        let shape: Vec<Option<i64>> = constants.into_iter().map(|value| (value != marker).then_some(value)).collect();
        self.fill_dynamic(b, &shape, operands)
    }

    /// Constants, with one of `operands` for each `None`.
    pub fn fill_dynamic(self, b: &mut Builder, shape: &[Option<i64>], operands: &[Use]) -> Result<Values> {
        let needed = shape.iter().filter(|size| size.is_none()).count();
        if needed != operands.len() {
            return Err(
                self.error(format!("needs {needed} operands for its dynamic sizes, and has {}", operands.len()))
            );
        }
        let mut dynamic = self.indices(operands)?.into_iter();
        Ok(shape.iter().filter_map(|size| size.map(|size| b.index(size)).or_else(|| dynamic.next())).collect())
    }

    /// The only block of a region.
    pub fn block(self, region: usize) -> Result<&'a Block> {
        match &self.region(region)?.blocks[..] {
            [block] => Ok(block),
            _ => Err(self.error("needs a region of one block")),
        }
    }

    pub fn region(self, region: usize) -> Result<&'a Region> {
        self.op.regions.get(region).ok_or_else(|| self.error("has too few regions"))
    }

    /// Builds a region of one block here, and gives what it yields. It may be built any number of times.
    pub fn run(self, b: &mut Builder, region: usize, arguments: &[Item]) -> Result<Vec<Item>> {
        if self.region(region)?.blocks.is_empty() {
            return Ok(Vec::new());
        }
        match self.cx.import_block(b, self.block(region)?, arguments)? {
            Some(terminator) => terminator.yielded(),
            None => Ok(Vec::new()),
        }
    }

    /// [`run`](Self::run) for a region that takes and yields scalars.
    pub fn run_scalars(self, b: &mut Builder, region: usize, arguments: &[Num]) -> Result<Vec<Num>> {
        let arguments: Vec<Item> = arguments.iter().map(|&num| num.into()).collect();
        let yielded: Option<Vec<Num>> = self.run(b, region, &arguments)?.iter().map(Item::as_num).collect();
        yielded.ok_or_else(|| self.error("needs a region that yields scalars"))
    }

    /// [`run`](Self::run), with what it yields spread over IR values as `types` say.
    pub fn run_flat(self, b: &mut Builder, region: usize, arguments: &[Item], types: &[Ty]) -> Result<Values> {
        let yielded = self.run(b, region, arguments)?;
        let terminator = self.region(region)?.blocks.iter().find_map(|block| block.ops.last()).unwrap_or(self.op);
        flatten_all(b, yielded, types).map_err(|error| error.or_at(terminator.location))
    }

    /// The operands of a terminator that does nothing but yield them.
    pub fn yielded(self) -> Result<Vec<Item>> {
        let is_plain =
            self.op.successors.is_empty() && self.op.regions.is_empty() && &*self.op.name != "ub.unreachable";
        self.require(is_plain, "can't end this region")?;
        Ok(self.items(&self.op.operands))
    }
}

/// What holds an element of `ty`.
pub fn supported_dtype(ty: &Ty) -> Result<DType> {
    ty.dtype().ok_or_else(|| Diagnostic::error(format!("the type `{}` is not supported", ty.element())))
}
