//! Globals. A module keeps no state, so each call of an entry starts with a fresh copy of the mutable ones.

use std::cell::RefCell;
use std::collections::BTreeMap;

use isobit_ir::{Builder, Data, Op, Type, Value, Values};

use super::{ADDRESS_STEP, Context, Item, MemRef, Node, role, supported_dtype};
use crate::mlir::syntax::{Attr, Elements, Result, Ty};
use crate::mlir::table::Role;
use crate::tensor::{Arith, Tensor, indices};

/// The buffer of each mutable global in the function being built, by its position among the symbols.
pub type Globals = RefCell<BTreeMap<usize, MemRef>>;

impl<'a> Context<'a> {
    /// The memory of a global. That of a scalar has rank 0.
    pub fn global_buffer(&'a self, b: &mut Builder, name: &str) -> Result<MemRef> {
        let position = self.symbols.position(name)?;
        let address = Some(b.index(!(position as i64) * ADDRESS_STEP));
        if let Some(buffer) = self.globals.borrow().get(&position) {
            return Ok(MemRef { address, ..buffer.clone() });
        }
        let global = self.symbol(name)?;
        let (ty, sizes) = layout(b, global)?;
        let dense = global.op.attrs.get("initial_value").and_then(Attr::as_dense);
        let fitting = dense.filter(|dense| dense.ty.shape() == ty.shape() && dense.ty.dtype() == ty.dtype());
        let memref = match fitting.map(|dense| dense.elements()).transpose()? {
            Some(Elements::All(bytes)) => {
                let dtype = supported_dtype(ty)?;
                let buffer = b.op(Op::Constant(Data(bytes)), &[], Type::Buffer(dtype.storage()));
                MemRef::dense(b, dtype, buffer, &sizes)
            }
            _ => initialized(b, global)?,
        };
        Ok(MemRef { is_constant: true, address, ..memref })
    }

    /// What a global tensor or scalar holds now.
    pub fn global_value(&'a self, b: &mut Builder, name: &str) -> Result<Item> {
        let global = self.symbol(name)?;
        let Some(buffer) = self.globals.borrow().get(&self.symbols.position(name)?).cloned() else {
            return initial_value(b, global);
        };
        Ok(if declared_type(global)?.shaped().is_some() {
            buffer.to_tensor(b).into()
        } else {
            buffer.load(b, &[]).into()
        })
    }

    /// Makes the mutable globals at the start of a function. An entry allocates them, and passes them to its callees.
    pub(super) fn make_globals(&'a self, b: &mut Builder, is_entry: bool) -> Result<()> {
        for &position in &self.symbols.mutable_globals {
            let global = self.node(self.symbols.all[position].1);
            let buffer = if is_entry { initialized(b, global)? } else { parameter(b, global)? };
            self.globals.borrow_mut().insert(position, buffer);
        }
        Ok(())
    }

    pub(super) fn global_arguments(&self) -> Vec<Value> {
        self.globals.borrow().values().map(|global| global.buffer).collect()
    }
}

fn declared_type(global: Node<'_>) -> Result<&Ty> {
    global.require(matches!(role(global.op), Some(Role::Global)), "is not a global")?;
    global.required("type", Attr::as_type)
}

fn layout<'a>(b: &mut Builder, global: Node<'a>) -> Result<(&'a Ty, Values)> {
    let ty = declared_type(global)?;
    let shape = if ty.shaped().is_some() { ty.static_shape() } else { Some(Vec::new()) };
    Ok((ty, indices(b, &shape.ok_or_else(|| global.error("needs static sizes"))?)))
}

fn initial_value(b: &mut Builder, global: Node) -> Result<Item> {
    let ty = declared_type(global)?.as_tensor();
    let is_defined_here = &*global.op.name != "memref.global";
    match global.op.attrs.get("initial_value") {
        Some(attr) if attr.ty().is_some() => Item::constant(b, attr)?.conform(b, &ty),
        Some(Attr::Unit) => Item::zero(b, &ty),
        None if is_defined_here => Item::zero(b, &ty),
        _ => Err(global.error("has no value in this file")),
    }
    .map_err(|error| error.or_at(global.op.location))
}

fn initialized(b: &mut Builder, global: Node) -> Result<MemRef> {
    layout(b, global)?;
    let tensor = match initial_value(b, global)? {
        Item::Num(num) => Tensor::from_scalar(b, num.expr()),
        other => other.as_tensor().ok_or_else(|| global.error("needs a tensor or a scalar"))?,
    };
    Ok(MemRef::from_tensor(b, tensor))
}

fn parameter(b: &mut Builder, global: Node) -> Result<MemRef> {
    let (ty, sizes) = layout(b, global)?;
    let dtype = supported_dtype(ty)?;
    let buffer = b.param(Type::Buffer(dtype.storage()));
    Ok(MemRef::dense(b, dtype, buffer, &sizes))
}
