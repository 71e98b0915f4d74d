//! Recognises tensor ops that a program spells out with loops or other ops.

mod compaction;
mod loop_checks;
mod loop_compact;
mod loop_scan;

pub use compaction::find_compactions;
use isobit_ir::{Inst, Module, Op, Values};

use crate::Context;
use crate::analysis::Uses;
use crate::rewriter::{Rewriter, rebuild_each};

/// Takes range checks out of loops, then turns loops that fill a tensor into tensor ops.
pub fn raise_loops(module: &mut Module, context: &mut Context) {
    for step in [0, 1] {
        rebuild_each(module, |func| {
            func.contains(func.body, &|inst| matches!(inst.op, Op::For(_))).then(|| {
                let rule = if step == 0 { loop_checks::hoist_checks } else { to_tensor_op };
                Rewriter::new(func, context, Uses::of(func), rule).run()
            })
        });
    }
}

fn to_tensor_op(r: &mut Rewriter<Uses>, inst: Inst) -> Option<Values> {
    loop_scan::loop_to_scan(r, inst).or_else(|| loop_compact::loop_to_compact(r, inst))
}
