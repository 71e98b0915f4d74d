//! The custom forms that take more than a format to read.

use isobit_ir::{Diagnostic, Location};

use super::OPERANDS;
use super::payload::{Payload, Writer};
use crate::mlir::syntax::{Attr, Attrs, Draft, Kind, Parser, Result, Ty};

const BARE_OPERANDS: &str = "?( ins ( %i* : !i* ) )? outs ( %o* : !o* )";

/// The attributes may be an alias.
pub fn generic(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    if p.kind() == Kind::Hash {
        let error = p.expected("a dictionary of attributes");
        draft.op.attrs.extend(p.attr()?.as_dict().ok_or(error)?.clone());
    }
    p.format(draft, OPERANDS)
}

/// A named op, whose body is implied.
pub fn named(p: &mut Parser, draft: &mut Draft, payload: Payload) -> Result<()> {
    operands(p, draft)?;
    add_body(p, draft, payload)
}

/// An op whose function is in one of `attrs` or, failing that, is `default`.
pub fn with_function(p: &mut Parser, draft: &mut Draft, attr: &str, default: Option<&str>) -> Result<()> {
    if p.eat("<") {
        draft.op.attrs.set(attr, Attr::String(p.word()?.into()));
        p.expect(">")?;
    }
    operands(p, draft)?;
    let name = draft.op.attrs.get(attr).and_then(Attr::as_str).or(default).map(str::to_owned);
    let name =
        name.ok_or_else(|| Diagnostic::error(format!("`{}` needs a `{attr}`", draft.op.name)).at(place(draft)))?;
    add_body(p, draft, Payload::Function(&name))
}

/// `linalg.transpose` and `linalg.broadcast`.
pub fn rearrangement(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    bare_operands(p, draft)?;
    add_body(p, draft, Payload::Copy)
}

pub fn map(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    with_short_body(p, draft, |count| (0..count.saturating_sub(1)).collect())
}

pub fn reduce(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    with_short_body(p, draft, |count| (0..count).rev().collect())
}

/// `linalg.pack` and `linalg.unpack`, with their operands put in the generic form's order.
pub fn pack(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    let format = "%s ?( padding_value ( %p : !p ) )? inner_tiles = %[static_inner_tiles] into %d : !s -> !d";
    p.format(draft, format)?;
    draft.op.operands[1..].rotate_right(1);
    draft.op.segments[1..].rotate_right(1);
    draft.result_types = tensor_types(draft, "d");
    Ok(())
}

fn operands(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    // Until 2022, `linalg.fill` and `linalg.copy` looked like calls.
    let format = if p.is_at("(") {
        "( %i , %o ) : !i , !o ?( -> !r )? => r"
    } else {
        "?( ins ( %i* : !i* ) )? outs ( %o* : !o* ) ?( -> !r* )? => r"
    };
    p.format(draft, format)
}

/// Operands that no result types follow.
fn bare_operands(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    p.format(draft, BARE_OPERANDS)?;
    draft.result_types = tensor_types(draft, "o");
    Ok(())
}

/// An op whose body is either one op in braces before its operands, or a region with arguments after them. `order`
/// gives the arguments that the one op takes, from how many there are.
fn with_short_body(p: &mut Parser, draft: &mut Draft, order: fn(usize) -> Vec<usize>) -> Result<()> {
    if !p.eat("{") {
        bare_operands(p, draft)?;
        let arguments = p.list("()", Parser::typed_argument)?;
        draft.op.regions.push(p.region(arguments)?);
        return Ok(());
    }
    let name = p.op_name()?;
    let attrs = if p.is_at("{") { p.dictionary()? } else { Attrs::default() };
    p.expect("}")?;
    bare_operands(p, draft)?;
    let (types, error) = (operand_types(draft), p.expected("an output before this"));
    let mut writer = Writer::new(p, place(draft), &types);
    let operands: Vec<_> = order(types.len()).into_iter().map(|position| writer.arguments[position].clone()).collect();
    let result = writer.op(&name, &operands, types.last().ok_or(error)?.element(), attrs);
    draft.op.regions.push(writer.finish(result));
    Ok(())
}

fn add_body(p: &mut Parser, draft: &mut Draft, payload: Payload) -> Result<()> {
    let cast = draft.op.attrs.get("cast").and_then(Attr::as_str);
    let is_unsigned = cast == Some("cast_unsigned") || draft.op.name.ends_with("_unsigned");
    let body = Writer::new(p, place(draft), &operand_types(draft)).named(payload, is_unsigned)?;
    draft.op.regions.push(body);
    Ok(())
}

fn operand_types(draft: &Draft) -> Vec<Ty> {
    ["i", "o"].into_iter().filter_map(|name| draft.types(name)).flatten().collect()
}

fn tensor_types(draft: &Draft, name: &str) -> Vec<Ty> {
    draft.types(name).into_iter().flatten().filter(|ty| matches!(ty, Ty::Tensor(_))).collect()
}

/// The op's operands, for errors in a body that has no text.
fn place(draft: &Draft) -> Location {
    let ends = draft.op.operands.first().zip(draft.op.operands.last());
    ends.map(|(first, last)| Location { start: first.location.start, end: last.location.end }).unwrap_or_default()
}
