//! `index`, whose ops are those of `arith` on 64 bits, and `ub`.

use isobit_ir::{Binary, Builder};

use super::arith::{CAST, ceil_div, compare_integers, convert, floor_div, import_constant, integer};
use super::elementwise::Class::{Signed, Unsigned};
use super::elementwise::uniform;
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::Result;
use crate::mlir::table::{OpDef, op, terminator};

const BINARY: &str = "%index , %index => index";

pub const OPS: &[OpDef] = &[
    op("index.constant", "$value => index", import_constant),
    op("index.bool.constant", "$value => i1", import_constant),
    op("index.sizeof", "=> index", |b, _| Ok(vec![Item::index(b.index(64))])),
    op("index.add", BINARY, |b, node| integer(b, node, Binary::Add)),
    op("index.sub", BINARY, |b, node| integer(b, node, Binary::Sub)),
    op("index.mul", BINARY, |b, node| integer(b, node, Binary::Mul)),
    op("index.divs", BINARY, |b, node| integer(b, node, Binary::DivS)),
    op("index.divu", BINARY, |b, node| integer(b, node, Binary::DivU)),
    op("index.rems", BINARY, |b, node| integer(b, node, Binary::RemS)),
    op("index.remu", BINARY, |b, node| integer(b, node, Binary::RemU)),
    op("index.and", BINARY, |b, node| integer(b, node, Binary::And)),
    op("index.or", BINARY, |b, node| integer(b, node, Binary::Or)),
    op("index.xor", BINARY, |b, node| integer(b, node, Binary::Xor)),
    op("index.shl", BINARY, |b, node| integer(b, node, Binary::Shl)),
    op("index.shrs", BINARY, |b, node| integer(b, node, Binary::ShrS)),
    op("index.shru", BINARY, |b, node| integer(b, node, Binary::ShrU)),
    op("index.mins", BINARY, |b, node| integer(b, node, Binary::MinS)),
    op("index.maxs", BINARY, |b, node| integer(b, node, Binary::MaxS)),
    op("index.minu", BINARY, |b, node| integer(b, node, Binary::MinU)),
    op("index.maxu", BINARY, |b, node| integer(b, node, Binary::MaxU)),
    op("index.floordivs", BINARY, |b, node| uniform(b, node, Signed, |b, [x, y]| floor_div(b, x, y))),
    op("index.ceildivs", BINARY, |b, node| uniform(b, node, Signed, |b, [x, y]| ceil_div(b, x, y))),
    op("index.ceildivu", BINARY, |b, node| uniform(b, node, Unsigned, |b, [x, y]| ceil_div(b, x, y))),
    op("index.cmp", "$pred ( %index , %index ) => i1", |b, node| compare_integers(b, node, "pred")),
    op("index.casts", CAST, |b, node| convert(b, node, Signed, false)),
    op("index.castu", CAST, |b, node| convert(b, node, Unsigned, false)),
    op("ub.poison", "?( < $value > )? : !t => t", poison),
    terminator("ub.unreachable", ""),
];

/// Any value will do, and every engine has to pick the same.
fn poison(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    node.optional("value", Some)?;
    Ok(vec![Item::zero(b, node.result_ty(0)?)?])
}
