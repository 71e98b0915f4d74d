//! Lowers `Scatter`.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Inst, LoopKind, Value};

use super::Lowering;
use super::nest::{Innermost, axes_of, emit_nest};
use super::place::{Place, clone_of};
use super::sifting::Sifting;
use crate::nesting::Nesting;

pub fn lower(r: &mut Lowering, inst: Inst, unique: bool) -> Place {
    let (old, body) = (r.old, r.old.body_of(inst));
    let tensor = clone_of(r, old[inst].operands[0]);
    let mut axes = axes_of(r, inst);
    for axis in &mut axes {
        if !unique && !body.yields[2..].iter().any(|&target| tells_apart(r, inst, target, axis.index)) {
            axis.kind = LoopKind::Sequential;
        }
    }
    match Sifting::of(r, inst, &axes, &tensor) {
        Some(sifting) => sifting.emit(r),
        None => emit_nest(r, inst, &axes, &|r, innermost| update(r, inst, &tensor, innermost)),
    }
    tensor
}

/// Computes one update and applies it.
pub fn update(r: &mut Lowering, scatter: Inst, tensor: &Place, innermost: Innermost) {
    r.insts(innermost.own);
    let yields = r.get_all(&r.old.body_of(scatter).yields);
    r.when(yields[0], |r| {
        let address = tensor.address(r, &yields[2..]);
        let current = r.load(tensor.buffer, address);
        let element = r.region(r.old[scatter].regions[1], &[current, yields[1]])[0];
        r.store(tensor.buffer, address, element);
    });
}

/// Whether updates that differ in `index` always differ in `target`, so that their order does not matter.
fn tells_apart(r: &Lowering, scatter: Inst, target: Value, index: Value) -> bool {
    Poly::of(r.old, target).linear_in(index).is_some_and(|(step, offset)| {
        let is_small_step = step.as_constant().is_some_and(|step| (1..1 << 15).contains(&step.unsigned_abs()));
        is_small_step && offset.atoms().all(|atom| !r.state.uses.is_inside(r.old, atom, scatter))
    })
}
