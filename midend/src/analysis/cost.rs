//! Rough costs, in simple arithmetic instructions, and the kinds of loop that decide them.

use isobit_ir::{Binary, Function, Inst, InstData, Op, Region, Type, Unary, Value};

use super::contraction::multiply_add;

/// The cost of one run of the op, without its regions. Index arithmetic is free: it ends up in addresses.
pub fn op_cost(func: &Function, inst: &InstData) -> u32 {
    match inst.op {
        Op::Const(_) | Op::Dim(_) | Op::Reshape => 0,
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) if func.ty(inst.results[0]) == Type::INDEX => 0,
        Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU) => 16,
        Op::Binary(Binary::DivF) | Op::Unary(Unary::Sqrt) => 6,
        Op::Math(_) => 20,
        Op::Libm(_) => 100,
        _ => 1,
    }
}

/// The cost of everything in `region`, with each loop run once.
pub fn region_cost(func: &Function, region: Region) -> u32 {
    let mut cost = 0;
    func.walk(region, &mut |inst| cost += op_cost(func, &func[inst]));
    cost
}

pub fn is_loop(inst: &InstData) -> bool {
    !inst.regions.is_empty() && inst.op != Op::If || matches!(inst.op, Op::Sort | Op::Append | Op::Call(_))
}

pub fn has_loop(func: &Function, region: Region) -> bool {
    func.contains(region, &is_loop)
}

/// Whether `region` holds a loop that carries a chain of multiply-adds.
pub fn has_contraction(func: &Function, region: Region) -> bool {
    func.contains(region, &|inst| {
        let (Op::For(_), &[body]) = (&inst.op, &inst.regions[..]) else { return false };
        let (&[_, sum], &[next]) = (&func[body].params[..], &func[body].yields[..]) else { return false };
        multiply_add(func, next, sum).is_some()
    })
}

/// Each index that the first region of `inst` runs over, with the value at which it ends.
pub fn loop_axes(func: &Function, inst: Inst) -> impl Iterator<Item = (Value, Value)> {
    let operands = &func[inst].operands[..];
    let ends = match func[inst].op {
        Op::For(_) => &operands[1..2],
        Op::Generate { rank } | Op::Scan { rank, .. } => &operands[..rank.into()],
        Op::Scatter { .. } => &operands[1..],
        Op::Reduce(..) | Op::ArgMax | Op::Compact | Op::Parallel => operands,
        _ => &[],
    };
    ends.iter().enumerate().map(move |(axis, &end)| (func.body_of(inst).params[axis], end))
}
