//! Which `For` loops look for an interrupt, so that Ctrl-C stops them.
//!
//! Only loops outside tasks do, since the runtime looks between tasks, and among those only the ones for which a look
//! costs nothing that shows.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Function, Inst, InstData, LoopKind, Op, Region};

pub fn polled_loops(func: &Function) -> Vec<Inst> {
    let mut loops = Vec::new();
    if !func.is_helper() {
        collect(func, func.body, true, &mut loops);
    }
    loops
}

fn collect(func: &Function, region: Region, is_outermost: bool, loops: &mut Vec<Inst>) {
    for &inst in &func[region].insts {
        let data = &func[inst];
        if let Op::For(kind) = data.op
            && (has_long_trips(func, data) || is_outermost && kind == LoopKind::Sequential && is_unbounded(func, inst))
        {
            loops.push(inst);
        }
        if data.op != Op::Parallel {
            let is_outermost = is_outermost && data.op == Op::If;
            data.regions.iter().for_each(|&inner| collect(func, inner, is_outermost, loops));
        }
    }
}

fn has_long_trips(func: &Function, for_loop: &InstData) -> bool {
    func.contains(for_loop.regions[0], &|inst| matches!(inst.op, Op::For(_) | Op::Parallel))
}

/// Whether the loop is scalar and walks through no buffer, which would have to end before long.
fn is_unbounded(func: &Function, for_loop: Inst) -> bool {
    let index = func.body_of(for_loop).params[0];
    let walks = |inst: &InstData| {
        matches!(inst.op, Op::Load | Op::Store) && Poly::of(func, inst.operands[1]).atoms().any(|atom| atom == index)
    };
    let is_vector = |inst: &InstData| inst.operands.iter().any(|&operand| func.ty(operand).is_vector());
    !func.contains(func[for_loop].regions[0], &|inst| is_vector(inst) || walks(inst))
}
