//! The globals of `memref`, `ml_program`, `tosa` and IREE's `util`.

use isobit_ir::Builder;

use super::func::{function, parse_visibility};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Draft, Parser, Result, Syntax, Ty};
use crate::mlir::table::{OpDef, Role, op, yielding};
use crate::tensor::{Tensor, check_equal};

const LOAD: &str = "$global : !t => t";

pub const OPS: &[OpDef] = &[
    global("memref.global", parse_memref_global),
    op("memref.get_global", "@name : !t => t", |b, node| {
        Ok(vec![node.cx.global_buffer(b, node.required("name", Attr::as_str)?)?.into()])
    }),
    global("ml_program.global", |p, draft| parse_global(p, draft, "@sym_name ?( ( $initial_value ) )? : $type")),
    op("ml_program.global_load", LOAD, load),
    op("ml_program.global_load_const", LOAD, load),
    op("ml_program.global_store", "$global = %t : !t", store),
    function("ml_program.func"),
    yielding("ml_program.return"),
    global("tosa.variable", parse_util_global),
    op("tosa.variable_read", "@global : !t => t", load),
    op("tosa.variable_write", "@global , %t : !t", store),
    global("util.global", parse_util_global),
    op("util.global.load", "?( immutable )? @global : !t => t", load),
    op("util.global.store", "%t , @global : !t", store),
];

const fn global(name: &'static str, parse: fn(&mut Parser, &mut Draft) -> Result<()>) -> OpDef {
    OpDef { name, syntax: Syntax::Custom(parse), role: Role::Global }
}

fn parse_global(p: &mut Parser, draft: &mut Draft, rest: &'static str) -> Result<()> {
    parse_visibility(p, draft);
    p.format(draft, rest)
}

/// `"private" constant @name : memref<2xf32> = dense<1.0>`.
fn parse_memref_global(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    p.format(draft, "?( $sym_visibility )? ..")?;
    p.format(draft, "@sym_name : ..")?;
    let ty = p.ty()?;
    if p.eat("=") {
        let value = if p.eat("uninitialized") { Attr::Unit } else { p.dense_of_type(ty.as_tensor())? };
        draft.op.attrs.set("initial_value", value);
    }
    draft.op.attrs.set("type", Attr::Type(ty));
    p.format(draft, "")
}

/// `private mutable @name = dense<1.0> : tensor<2xf32>`, or with a type of its own before the `=`.
fn parse_util_global(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    parse_global(p, draft, "@sym_name ?( : !t )? ?( = $initial_value )? ?( : !t )?")?;
    let ty = draft.types("t").or_else(|| draft.types("initial_value.type")).and_then(|mut types| types.pop());
    draft.op.attrs.set("type", Attr::Type(ty.unwrap_or(Ty::Unknown)));
    Ok(())
}

fn load(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    node.optional("is_immutable", Some)?;
    Ok(vec![node.cx.global_value(b, node.required("global", Attr::as_str)?)?])
}

fn store(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let global = node.cx.global_buffer(b, node.required("global", Attr::as_str)?)?;
    let tensor = if let Item::Num(num) = node.item(0)? { Tensor::from_scalar(b, num) } else { node.tensor(0)? };
    let sizes = tensor.sizes(b);
    node.require(
        tensor.dtype == global.dtype && sizes.len() == global.sizes.len(),
        "needs a value of the global's type",
    )?;
    check_equal(b, "the sizes of the value and of the global", &sizes, &global.sizes);
    global.assign(b, tensor).map(|()| Vec::new())
}
