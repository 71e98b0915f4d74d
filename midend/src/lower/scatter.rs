//! Lowers `Scatter`.

use isobit_ir::nesting::Nesting;
use isobit_ir::{Inst, LoopKind};

use super::Lowering;
use super::accumulation::Accumulation;
use super::nest::{Innermost, axes_of, emit_nest};
use super::place::{Place, clone_of};
use super::sifting::Sifting;
use crate::analysis::memory::tells_apart;

pub fn lower(r: &mut Lowering, inst: Inst, unique: bool) -> Place {
    let (old, body) = (r.old, r.old.body_of(inst));
    let tensor = clone_of(r, old[inst].operands[0]);
    let mut axes = axes_of(r, inst);
    for axis in &mut axes {
        if !unique && !body.yields[2..].iter().any(|&target| tells_apart(old, &r.state.uses, inst, target, axis.index))
        {
            axis.kind = LoopKind::Sequential;
        }
    }
    if let Some(sifting) = Sifting::of(r, inst, &axes, &tensor) {
        sifting.emit(r);
    } else if let Some(accumulation) = Accumulation::of_scatter(r, inst, &axes) {
        accumulation.emit(r, &tensor);
    } else {
        emit_nest(r, inst, &axes, &|r, innermost| update(r, inst, &tensor, innermost));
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
