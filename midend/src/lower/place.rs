//! Where each tensor's elements are.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Builder, LoopKind, MAX_STACK_BYTES, Op, Type, Value, Values};

use super::Lowering;
use crate::analysis::User;

/// Dense, row-major elements from `offset` on.
#[derive(Clone)]
pub struct Place {
    pub buffer: Value,
    pub offset: Value,
    pub sizes: Values,
}

impl Place {
    /// The position in the buffer of an element or, with fewer indices than axes, of a block's first one.
    pub fn address(&self, b: &mut Builder, indices: &[Value]) -> Value {
        let (outer, inner) = self.sizes.split_at(indices.len());
        let (block, block_size) = (b.linearize(indices, outer), b.product(inner));
        let position = b.mul(block, block_size);
        b.add(self.offset, position)
    }

    pub fn spread(&self) -> Values {
        std::iter::once(self.buffer).chain(self.sizes.iter().copied()).collect()
    }
}

pub fn place(r: &mut Lowering, tensor: Value) -> Place {
    let spread = r.get_all(&[tensor]);
    let offset = r.state.offsets.get(&tensor).copied().unwrap_or_else(|| r.index(0));
    Place { buffer: spread[0], offset, sizes: spread[1..].into() }
}

pub fn define(r: &mut Lowering, tensor: Value, place: Place) {
    r.bind(&[tensor], &place.spread());
    r.state.offsets.insert(tensor, place.offset);
}

pub fn clone_of(r: &mut Lowering, tensor: Value) -> Place {
    let original = place(r, tensor);
    let (count, ty) = (r.product(&original.sizes), r.ty(original.buffer));
    Place { buffer: r.op(Op::Clone, &[original.buffer, count, count], ty), ..original }
}

/// The sizes of a tensor that its op writes from nothing.
pub fn result_sizes(r: &mut Lowering, tensor: Value) -> Values {
    let old = r.old;
    let size = |axis| match old.size_operand(tensor, axis) {
        Some(size) => r.get(size),
        None => r.index(old.producer(tensor).map_or(0, |list| list.operands.len() as i64)),
    };
    (0..old.ty(tensor).rank()).map(size).collect()
}

/// Where the op that makes `tensor` is to write it.
pub fn result_place(r: &mut Lowering, tensor: Value) -> Place {
    let sizes = result_sizes(r, tensor);
    let (buffer, offset) =
        r.state.destinations.get(&tensor).copied().unwrap_or_else(|| (allocate(r, tensor, &sizes), r.index(0)));
    Place { buffer, offset, sizes }
}

/// The stack takes only what is small for certain and does not leave its region.
pub fn allocate(r: &mut Lowering, tensor: Value, sizes: &[Value]) -> Value {
    let element = r.old.ty(tensor).element();
    let count =
        sizes.iter().try_fold(1_u32, |count, &size| count.checked_mul(u32::try_from(r.interval(size).high).ok()?));
    match count {
        Some(count @ 1..) if count as usize * element.bytes() <= MAX_STACK_BYTES / 8 && is_only_read(r, tensor) => {
            r.op(Op::StackAlloc(count), &[], Type::Buffer(element))
        }
        _ => r.alloc(element, sizes),
    }
}

/// Whether `tensor` can be written wherever suits its readers: no buffer of its own is ever handed on.
pub fn is_movable(r: &Lowering, tensor: Value) -> bool {
    let is_written_whole = |op: &Op| matches!(op, Op::Generate { .. } | Op::Scan { .. } | Op::Sort | Op::FromElements);
    r.old.ty(tensor).is_tensor()
        && r.old.producer(tensor).is_some_and(|inst| is_written_whole(&inst.op))
        && is_only_read(r, tensor)
}

fn is_only_read(r: &Lowering, tensor: Value) -> bool {
    let (old, uses) = (r.old, &r.state.uses);
    uses.users(tensor).iter().all(|&user| match user {
        User::Inst(inst) if old[inst].op == Op::Reshape => is_only_read(r, old[inst].results[0]),
        User::Inst(inst) if old[inst].op == Op::Append => old[inst].operands[0] != tensor,
        User::Inst(inst) => matches!(old[inst].op, Op::Extract | Op::Dim(_) | Op::Sort),
        User::Yield(region) => uses.owner(region).is_some_and(|owner| matches!(old[owner].op, Op::Generate { .. })),
    })
}

pub fn fill(r: &mut Lowering, buffer: Value, places: Span, element: Value) {
    r.each(LoopKind::Independent, places, |r, place| r.store(buffer, place, element));
}

pub fn copy_elements(r: &mut Lowering, source: &Place, buffer: Value, offset: Value) {
    let count = r.product(&source.sizes);
    let span = r.up_to(count);
    r.each(LoopKind::Independent, span, |r, position| {
        let (from, to) = (r.add(source.offset, position), r.add(offset, position));
        let element = r.load(source.buffer, from);
        r.store(buffer, to, element);
    });
}
