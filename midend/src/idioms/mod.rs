//! Recognises tensor ops that a program spells out with loops or other ops.

mod compaction;
mod loop_checks;
mod loop_scan;

pub use compaction::find_compactions;
use isobit_ir::{Module, Op};

use crate::Context;
use crate::analysis::Uses;
use crate::rewriter::{Rewriter, rebuild_each};

/// Takes range checks out of loops, then turns loops that fill a tensor into tensor ops.
pub fn raise_loops(module: &mut Module, context: &mut Context) {
    for step in [0, 1] {
        rebuild_each(module, |func| {
            func.contains(func.body, &|inst| matches!(inst.op, Op::For(_))).then(|| {
                let rule = if step == 0 { loop_checks::hoist_checks } else { loop_scan::loop_to_scan };
                Rewriter::new(func, context, Uses::of(func), rule).run()
            })
        });
    }
}
