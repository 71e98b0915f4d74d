//! `builtin` and `func`: modules, functions and calls.

use std::rc::Rc;

use isobit_ir::Builder;

use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Draft, FunctionTy, Kind, Parser, Region, Result, Syntax, Ty};
use crate::mlir::table::{OpDef, Role, custom, op, yielding};

pub const CALL: &str = "@callee ( %_* ) : !fn";

pub const OPS: &[OpDef] = &[
    OpDef { name: "builtin.module", syntax: Syntax::Format("?( @sym_name )? region"), role: Role::Module },
    op("builtin.unrealized_conversion_cast", "%a* ?( : !a* )? to !r* => r", forward),
    function("func.func"),
    yielding("func.return"),
    op("func.call", CALL, call),
    op("func.constant", "@value : !t => t", |_, node| {
        Ok(vec![Item::Function(node.required("value", Attr::as_str)?.into())])
    }),
    custom("func.call_indirect", parse_call_indirect, call_indirect),
];

pub const fn function(name: &'static str) -> OpDef {
    OpDef { name, syntax: Syntax::Custom(parse_function), role: Role::Function }
}

/// An op whose results are its operands, as whatever types it declares for them.
pub fn forward(_: &mut Builder, node: Node) -> Result<Vec<Item>> {
    Ok(node.items(&node.op.operands))
}

pub fn call(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    node.cx.call(b, node.required("callee", Attr::as_str)?, node.items(&node.op.operands))
}

fn call_indirect(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let as_name = |item: &Item| if let Item::Function(name) = item { Some(name.clone()) } else { None };
    let name = node.read(node.operand(0)?, "a `func.constant`", as_name)?;
    node.cx.call(b, &name, node.items(node.operands_from(1)))
}

/// `%f(%a) : (i32) -> i32`.
fn parse_call_indirect(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    p.format(draft, "%_ ( %_* ) : !f")?;
    let Some([Ty::Function(ty)]) = draft.types("f").and_then(|types| <[Ty; 1]>::try_from(types).ok()) else {
        return Err(p.expected("a function type before this"));
    };
    draft.result_types = ty.results.clone();
    p.state_types(&draft.op.operands[1..], &ty.inputs)
}

pub fn parse_visibility(p: &mut Parser, draft: &mut Draft) {
    if let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| p.eat(word)) {
        draft.op.attrs.set("sym_visibility", Attr::String(visibility.into()));
    }
}

/// `private @name(%a: i32 {..}) -> (i32 {..}) attributes {..} { .. }`. A declaration has no names and no body.
fn parse_function(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    parse_visibility(p, draft);
    draft.op.attrs.set("sym_name", Attr::String(p.symbol()?.into()));
    let mut arguments = Vec::new();
    let inputs = p.list("()", |p| {
        let name = (p.kind() == Kind::Value).then(|| p.argument()).transpose()?;
        if name.is_some() {
            p.expect(":")?;
        }
        let ty = annotated_type(p)?;
        arguments.extend(name.map(|name| (name, ty.clone())));
        Ok(ty)
    })?;
    let results = match p.eat("->") {
        true if p.is_at("(") => p.list("()", annotated_type)?,
        true => vec![p.ty()?],
        false => Vec::new(),
    };
    if p.eat("attributes") {
        draft.op.attrs.extend(p.dictionary()?);
    }
    draft.op.attrs.set("function_type", Attr::Type(Ty::Function(Rc::new(FunctionTy { inputs, results }))));
    draft.op.regions.push(if p.is_at("{") { p.region(arguments)? } else { Region::default() });
    Ok(())
}

fn annotated_type(p: &mut Parser) -> Result<Ty> {
    let ty = p.ty()?;
    if p.is_at("{") {
        p.dictionary()?;
    }
    p.skip_location().map(|()| ty)
}
