//! From an op's name and attributes to its [`Op`].

use isobit_ir::{
    Binary, Cast, Data, Diagnostic, FuncId, LoopKind, MathFn, Op, Order, PLAIN_OPS, Predicate, Type, Unary,
};
use rustc_hash::FxHashMap;

use super::attribute;
use crate::mlir::syntax::{Attr, Operation, Result, hex_byte};

pub(super) fn read(op: &Operation, result: Option<Type>, symbols: &FxHashMap<&str, FuncId>) -> Result<Op> {
    let byte = |name| attribute(op, name, |attr| u8::try_from(attr.as_int()?).ok());
    let flag = |name| attribute(op, name, Attr::as_bool);
    let name = &*op.name;
    Ok(match name {
        "arith.constant" => Op::Const(attribute(op, "value", |attr| match *attr {
            Attr::Float(bits, _) => Some(bits),
            _ => Some(result?.element().wrap(attr.as_int()? as u64)),
        })?),
        "arith.cmpi" | "arith.cmpf" => Op::Compare(attribute(op, "predicate", |attr| {
            Predicate::from_name(attr.as_str()?).filter(|&predicate| Op::Compare(predicate).name() == name)
        })?),
        "arith.select" => Op::Select,
        "math.fma" => Op::Fma,
        "scf.if" => Op::If,
        "scf.while" => Op::While,
        "scf.for" if op.attrs.get("isobit.independent").is_some() => Op::For(LoopKind::Independent),
        "scf.for" if op.attrs.get("unsignedCmp").is_none() => Op::For(LoopKind::Sequential),
        "func.call" => Op::Call(attribute(op, "callee", |attr| symbols.get(attr.as_str()?).copied())?),
        "isobit.libm" => Op::Libm(attribute(op, "function", |attr| MathFn::from_name(attr.as_str()?))?),
        "isobit.assert" => Op::Assert(attribute(op, "message", Attr::as_str)?.into()),
        "isobit.reduce" => {
            let order = if flag("lanes")? { Order::Lanes } else { Order::Blocks };
            Op::Reduce(attribute(op, "combiner", |attr| Binary::from_name(attr.as_str()?))?, order)
        }
        "isobit.constant" => Op::Constant(Data(attribute(op, "data", |attr| hex_bytes(attr.as_str()?))?.into())),
        "isobit.dim" => Op::Dim(byte("axis")?),
        "isobit.generate" => Op::Generate { rank: byte("rank")? },
        "isobit.scan" => Op::Scan { rank: byte("rank")?, axis: byte("axis")?, reverse: flag("reverse")? },
        "isobit.scatter" => Op::Scatter { unique: flag("unique")? },
        "isobit.stack_alloc" => Op::StackAlloc(attribute(op, "count", |attr| attr.as_int()?.try_into().ok())?),
        "isobit.shuffle" => Op::Shuffle(attribute(op, "lanes", |attr| {
            attr.as_ints()?.into_iter().map(|lane| lane.try_into().ok()).collect()
        })?),
        _ => (Unary::from_name(name).map(Op::Unary))
            .or_else(|| Binary::from_name(name).map(Op::Binary))
            .or_else(|| Cast::from_name(name).map(Op::Cast))
            .or_else(|| MathFn::from_name(name).map(Op::Math))
            .or_else(|| PLAIN_OPS.iter().find(|(_, plain)| *plain == name).map(|(op, _)| op.clone()))
            .ok_or_else(|| Diagnostic::error(format!("core IR has no such `{name}`")))?,
    })
}

fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.strip_prefix("0x")?.as_bytes().as_chunks::<2>() else { return None };
    pairs.iter().map(|&[high, low]| hex_byte(high, low)).collect()
}
