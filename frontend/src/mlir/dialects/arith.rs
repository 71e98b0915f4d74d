//! `arith`. An op with an `index` twin is imported by a function that both tables use.

use isobit_ir::{Binary, Builder, DType, Predicate};

use super::elementwise::Class::{Any, Float, Signed, Unsigned};
use super::elementwise::{Class, elementwise, predicate, uniform, width, with_sign};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Result, Ty};
use crate::mlir::table::{OpDef, op};
use crate::tensor::{Arith, Expr, Num, guarded, select};

pub const UNARY: &str = "%t : !t => t";
pub const BINARY: &str = "%t , %t : !t => t";
pub const CAST: &str = "%a : !a to !r => r";
const COMPARE: &str = "$predicate , %t , %t : !t => t.bool";

/// Numbered as the generic form numbers them.
const INTEGER_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];
const ROUNDING_MODES: &[&str] = &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

pub const OPS: &[OpDef] = &[
    op("arith.constant", "$value => value.type", import_constant),
    op("arith.addi", BINARY, |b, node| integer(b, node, Binary::Add)),
    op("arith.subi", BINARY, |b, node| integer(b, node, Binary::Sub)),
    op("arith.muli", BINARY, |b, node| integer(b, node, Binary::Mul)),
    op("arith.divsi", BINARY, |b, node| integer(b, node, Binary::DivS)),
    op("arith.divui", BINARY, |b, node| integer(b, node, Binary::DivU)),
    op("arith.remsi", BINARY, |b, node| integer(b, node, Binary::RemS)),
    op("arith.remui", BINARY, |b, node| integer(b, node, Binary::RemU)),
    op("arith.andi", BINARY, |b, node| integer(b, node, Binary::And)),
    op("arith.ori", BINARY, |b, node| integer(b, node, Binary::Or)),
    op("arith.xori", BINARY, |b, node| integer(b, node, Binary::Xor)),
    op("arith.shli", BINARY, |b, node| integer(b, node, Binary::Shl)),
    op("arith.shrsi", BINARY, |b, node| integer(b, node, Binary::ShrS)),
    op("arith.shrui", BINARY, |b, node| integer(b, node, Binary::ShrU)),
    op("arith.minsi", BINARY, |b, node| integer(b, node, Binary::MinS)),
    op("arith.maxsi", BINARY, |b, node| integer(b, node, Binary::MaxS)),
    op("arith.minui", BINARY, |b, node| integer(b, node, Binary::MinU)),
    op("arith.maxui", BINARY, |b, node| integer(b, node, Binary::MaxU)),
    op("arith.floordivsi", BINARY, |b, node| uniform(b, node, Signed, |b, [x, y]| floor_div(b, x, y))),
    op("arith.ceildivsi", BINARY, |b, node| uniform(b, node, Signed, |b, [x, y]| ceil_div(b, x, y))),
    op("arith.ceildivui", BINARY, |b, node| uniform(b, node, Unsigned, |b, [x, y]| ceil_div(b, x, y))),
    op("arith.addui_extended", "%t , %t : !t , !c => t c", add_extended),
    op("arith.mulsi_extended", "%t , %t : !t => t t", |b, node| mul_extended(b, node, Signed)),
    op("arith.mului_extended", "%t , %t : !t => t t", |b, node| mul_extended(b, node, Unsigned)),
    op("arith.addf", BINARY, |b, node| float(b, node, Binary::AddF)),
    op("arith.subf", BINARY, |b, node| float(b, node, Binary::SubF)),
    op("arith.mulf", BINARY, |b, node| float(b, node, Binary::MulF)),
    op("arith.divf", BINARY, |b, node| float(b, node, Binary::DivF)),
    op("arith.minimumf", BINARY, |b, node| float(b, node, Binary::MinimumF)),
    op("arith.maximumf", BINARY, |b, node| float(b, node, Binary::MaximumF)),
    op("arith.minnumf", BINARY, |b, node| float(b, node, Binary::MinNumF)),
    op("arith.maxnumf", BINARY, |b, node| float(b, node, Binary::MaxNumF)),
    op("arith.remf", BINARY, |b, node| uniform(b, node, Float, |_, [x, y]| x % y)),
    op("arith.negf", UNARY, |b, node| uniform(b, node, Float, |_, [x]| -x)),
    op("arith.cmpi", COMPARE, |b, node| compare_integers(b, node, "predicate")),
    op("arith.cmpf", COMPARE, compare_floats),
    op("arith.select", "%_ , %t , %t : !t ?( , !t )? => t", choose),
    op("arith.extsi", CAST, |b, node| convert(b, node, Signed, false)),
    op("arith.extui", CAST, |b, node| convert(b, node, Unsigned, false)),
    op("arith.trunci", CAST, |b, node| convert(b, node, Signed, false)),
    op("arith.index_cast", CAST, |b, node| convert(b, node, Signed, false)),
    op("arith.index_castui", CAST, |b, node| convert(b, node, Unsigned, false)),
    op("arith.sitofp", CAST, |b, node| convert(b, node, Signed, true)),
    op("arith.uitofp", CAST, |b, node| convert(b, node, Unsigned, true)),
    op("arith.extf", CAST, |b, node| convert(b, node, Float, true)),
    op("arith.truncf", CAST, truncate_float),
    op("arith.fptosi", CAST, |b, node| to_integer(b, node, true)),
    op("arith.fptoui", CAST, |b, node| to_integer(b, node, false)),
    op("arith.bitcast", CAST, bitcast),
];

pub fn import_constant(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    Ok(vec![Item::constant(b, node.required("value", Some)?)?])
}

pub fn integer(b: &mut Builder, node: Node, op: Binary) -> Result<Vec<Item>> {
    let ty = node.result_ty(0)?;
    uniform(b, node, integer_class(op, ty), |b, [x, y]| apply(b, op, x, y))
}

/// How `op` has to read operands of type `ty`. The IR's own widths need no help with signs.
pub fn integer_class(op: Binary, ty: &Ty) -> Class {
    let is_signed = matches!(op, Binary::DivS | Binary::RemS | Binary::ShrS | Binary::MinS | Binary::MaxS);
    if is_signed && ty.odd_width().is_some() { Signed } else { Unsigned }
}

/// One IR op on operands of one type, with the check that it needs.
pub fn apply(b: &mut Builder, op: Binary, x: Num, y: Num) -> Num {
    if matches!(op, Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU) {
        y.differs(0).check(b, "integer division by zero", &[]);
    }
    let (x, y) = (x.widened().emit(b), y.widened().emit(b));
    Num { value: b.binary(op, x.value, y.value), dtype: x.dtype }
}

fn float(b: &mut Builder, node: Node, op: Binary) -> Result<Vec<Item>> {
    uniform(b, node, Float, |b, [x, y]| apply(b, op, x, y))
}

/// Sizes are the usual operands, and for them this is one division that the prover can follow.
pub fn floor_div(b: &mut Builder, x: Num, y: Num) -> Expr {
    if b.proves_nonnegative(x.value) && b.proves_nonnegative(y.value) { x / y } else { x.floor_div(y) }
}

pub fn ceil_div(b: &mut Builder, x: Num, y: Num) -> Expr {
    let is_size = |b: &Builder, num: Num| b.proves_nonnegative(num.value) && b.interval(num.value).high < 1 << 62;
    if x.dtype.bytes() == 8 && is_size(b, x) && is_size(b, y) {
        return (x + y - 1) / y;
    }
    let rest = (x % y).emit(b);
    x / y + select(y.less(0), rest.less(0), rest.greater(0))
}

fn add_extended(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let mut results = uniform(b, node, Unsigned, |_, [x, y]| x + y)?;
    let largest = (u64::MAX >> (64 - width(node.result_ty(0)?))) as i64;
    results.push(elementwise(b, node, [Unsigned; 2], 1, |_, [x, y]| x.greater(y ^ largest))?);
    Ok(results)
}

fn mul_extended(b: &mut Builder, node: Node, class: Class) -> Result<Vec<Item>> {
    let mut results = uniform(b, node, class, |_, [x, y]| x * y)?;
    let (bits, wide) = (i64::from(width(node.result_ty(0)?)), with_sign(DType::I64, class == Signed));
    results.push(elementwise(b, node, [class; 2], 1, |b, operands| {
        let [x, y] = operands.map(|operand| operand.cast(wide).emit(b));
        if bits <= 32 {
            (x * y) >> bits
        } else {
            high_product(b, x, y) << (64 - bits) | (x * y).cast(DType::U64) >> bits
        }
    })?);
    Ok(results)
}

/// The upper half of the 128-bit product, from those of the operands' halves.
fn high_product(b: &mut Builder, x: Num, y: Num) -> Expr {
    let low_half = |b: &mut Builder, num: Num| (num & 0xffff_ffff_i64).emit(b);
    let (x_low, y_low) = (low_half(b, x), low_half(b, y));
    let carry = ((x_low * y_low).cast(DType::U64) >> 32).cast(x.dtype);
    let middle = ((x >> 32) * y_low + carry).emit(b);
    (x >> 32) * (y >> 32) + (middle >> 32) + ((x_low * (y >> 32) + low_half(b, middle)) >> 32)
}

/// The case of an enum attribute, which the generic form may give by number.
pub fn case_of(attr: &Attr, cases: &[&'static str]) -> Option<&'static str> {
    match attr {
        Attr::Int(truth, Ty::Int(1, _)) => cases.iter().find(|case| case.parse() == Ok(*truth != 0)),
        Attr::Int(number, _) => cases.get(usize::try_from(*number).ok()?),
        _ => cases.iter().find(|&&case| attr.as_str() == Some(case)),
    }
    .copied()
}

/// The predicate of an `arith.cmpi` or an `arith.cmpf`.
pub fn predicate_of(node: Node) -> Option<&'static str> {
    let cases = match &*node.op.name {
        "arith.cmpi" => INTEGER_PREDICATES,
        "arith.cmpf" => FLOAT_PREDICATES,
        _ => return None,
    };
    case_of(node.op.attrs.get("predicate")?, cases)
}

pub fn compare_integers(b: &mut Builder, node: Node, attr: &str) -> Result<Vec<Item>> {
    let name = node.required(attr, |attr| case_of(attr, INTEGER_PREDICATES))?;
    let class = if name.starts_with('s') { Signed } else { Unsigned };
    predicate(b, node, class, |_, [x, y]| relation(name.trim_start_matches(['s', 'u']), x, y))
}

fn compare_floats(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let name = node.required("predicate", |attr| case_of(attr, FLOAT_PREDICATES))?;
    predicate(b, node, Float, |b, [x, y]| {
        let [x, y] = [x, y].map(|operand| operand.widened().emit(b));
        let is_unordered = |b: &mut Builder| b.compare(Predicate::UnorderedF, x.value, y.value).expr();
        match name {
            "false" | "true" => (name == "true").expr(),
            "ord" => !is_unordered(b),
            "uno" => is_unordered(b),
            "one" => x.less(y) | x.greater(y),
            "ueq" => x.equals(y) | is_unordered(b),
            "ugt" => !x.at_most(y),
            "uge" => !x.less(y),
            "ult" => !x.at_least(y),
            "ule" => !x.greater(y),
            _ => relation(&name[1..], x, y),
        }
    })
}

fn relation(name: &str, x: Num, y: Num) -> Expr {
    match name {
        "eq" => x.equals(y),
        "lt" => x.less(y),
        "le" => x.at_most(y),
        "gt" => x.greater(y),
        "ge" => x.at_least(y),
        _ => x.differs(y),
    }
}

fn choose(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let ty = node.result_ty(0)?;
    node.require(node.operand_ty(1)? == ty && node.operand_ty(2)? == ty, "needs choices of its result's type")?;
    if ty.shaped().is_none() || node.operand_ty(0)?.shaped().is_some() {
        node.require(node.operand_ty(0)?.dtype() == Some(DType::Bool), "needs a condition of `i1`")?;
        return Ok(vec![elementwise(b, node, [Any; 3], 0, |_, [condition, x, y]| select(condition, x, y))?]);
    }
    let (condition, first, second) = (node.condition(0)?, node.item(1)?.flatten(b, ty)?, node.item(2)?.flatten(b, ty)?);
    let chosen = b.if_else(condition, |_| first, |_| second);
    Ok(vec![Item::unflatten(b, ty, &chosen)?])
}

pub fn convert(b: &mut Builder, node: Node, from: Class, to_float: bool) -> Result<Vec<Item>> {
    node.require(node.result_dtype(0)?.is_float() == to_float, "can't give a result of this type")?;
    Ok(vec![elementwise(b, node, [from], 0, |_, [x]| x)?])
}

fn truncate_float(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let by_keyword = ROUNDING_MODES.iter().copied().find(|mode| node.op.attrs.get(mode).is_some());
    let mode = node.optional("roundingmode", |attr| case_of(attr, ROUNDING_MODES))?.or(by_keyword);
    let (Some(mode @ ("downward" | "upward" | "toward_zero" | "to_nearest_away")), dtype) =
        (mode, node.result_dtype(0)?)
    else {
        return convert(b, node, Float, true);
    };
    node.require(dtype.is_float(), "can't give a result of this type")?;
    let rounded = elementwise(b, node, [Float], 0, |b, [x]| {
        // The neighbours of `x` have consecutive bits.
        let (x, nearest) = (x.cast(DType::F64).emit(b), x.cast(dtype).emit(b));
        let inner = (nearest.reinterpret(with_sign(dtype, false)) - nearest.magnitude().greater(x.magnitude())).emit(b);
        let [below, above] = [inner.expr(), inner + 1].map(|bits| bits.reinterpret(dtype).emit(b));
        let is_inexact = below.magnitude().less(x.magnitude());
        match mode {
            "downward" => select(is_inexact & x.less(0), above, below),
            "upward" => select(is_inexact & x.greater(0), above, below),
            "toward_zero" => below.expr(),
            _ => guarded(is_inexact & (x - below).equals(above - x), above, nearest),
        }
    });
    Ok(vec![rounded?])
}

fn to_integer(b: &mut Builder, node: Node, is_signed: bool) -> Result<Vec<Item>> {
    let (dtype, bits) = (node.result_dtype(0)?, width(node.result_ty(0)?));
    node.require(!dtype.is_float(), "can't give a result of this type")?;
    let wide = with_sign(dtype, is_signed);
    let converted = elementwise(b, node, [Float], 0, |_, [x]| match is_signed {
        _ if bits == wide.storage().bits() => x.cast(wide),
        true => x.cast(wide).clamped(-1_i64 << (bits - 1), !(-1_i64 << (bits - 1))),
        false => x.cast(wide).lesser(!(-1_i64 << bits)),
    });
    Ok(vec![converted?])
}

pub fn bitcast(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let dtype = node.result_dtype(0)?;
    node.require(width(node.operand_ty(0)?) == width(node.result_ty(0)?), "needs types of one width")?;
    Ok(vec![elementwise(b, node, [Any], 0, |_, [x]| if x.dtype == dtype { x.expr() } else { x.reinterpret(dtype) })?])
}
