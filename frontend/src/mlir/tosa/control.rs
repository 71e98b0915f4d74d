//! `tosa.cond_if` and `tosa.while_loop`.

use isobit_ir::{Builder, DType, Op, Value};

use crate::mlir::import::{Item, Node, flatten_all, unflatten_all};
use crate::mlir::syntax::{Argument, Draft, Parser, Result, Ty};
use crate::tensor::Arith;

/// A branch that has arguments gets the operands after the condition.
pub fn cond_if(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (condition, types) = (truth(b, node, &node.item(0)?)?, node.result_types());
    let branch = |b: &mut Builder, region| {
        let arguments = if node.block(region)?.arguments.is_empty() { &[] } else { node.operands_from(1) };
        node.run_flat(b, region, &node.items(arguments), &types)
    };
    let mut pending = b.begin(Op::If, &[condition]);
    let yields = branch(b, 0)?;
    b.next_region(&mut pending, &yields);
    let yields = branch(b, 1)?;
    let results = b.finish(pending, &yields);
    unflatten_all(b, &types, &results)
}

pub fn while_loop(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let types: Vec<Ty> =
        node.block(0)?.arguments.iter().map(|&argument| node.cx.document.ty(argument).clone()).collect();
    let inits = flatten_all(b, node.items(&node.op.operands), &types)?;
    let mut pending = b.begin(Op::While, &inits);
    let carried = unflatten_all(b, &types, &pending.params)?;
    let [condition] = &node.run(b, 0, &carried)?[..] else { return Err(node.error("needs one condition")) };
    let yields = [&[truth(b, node, condition)?], &pending.params[..]].concat();
    b.next_region(&mut pending, &yields);
    let carried = unflatten_all(b, &types, &pending.params)?;
    let yields = node.run_flat(b, 1, &carried, &types)?;
    let results = b.finish(pending, &yields);
    unflatten_all(b, &types, &results)
}

/// `%c (%a = %x) : tensor<i1> (types) -> types { .. } else { .. }`, where all but the condition and the regions may
/// be missing. The regions name their own arguments.
pub fn parse_if(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    draft.push_group(vec![p.operand()?]);
    assignments(p, draft)?;
    if p.eat(":") {
        let ty = p.ty()?;
        p.state_type(draft.op.operands[0], &ty)?;
    }
    if p.is_at("(") {
        let types = p.list("()", Parser::ty)?;
        p.state_types(&draft.op.operands[1..], &types)?;
    }
    p.format(draft, "?( -> !r* )? region else region => r")
}

/// `(%a = %x) : (types) -> types { .. } do { .. }`.
pub fn parse_while(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    let names = assignments(p, draft)?;
    p.expect(":")?;
    let ty = p.function_type()?;
    p.state_types(&draft.op.operands, &ty.inputs)?;
    draft.result_types = ty.results;
    draft.op.regions.push(p.region(names.into_iter().zip(ty.inputs).collect())?);
    p.format(draft, "do region")
}

/// `(%a = %x, %b = %y)`, if it is there: adds the operands, and gives the names.
fn assignments<'t>(p: &mut Parser<'t>, draft: &mut Draft) -> Result<Vec<Argument<'t>>> {
    let assignment = |p: &mut Parser<'t>| Ok((p.argument()?, p.expect("=").and_then(|()| p.operand())?));
    let (names, operands) = if p.is_at("(") { p.list("()", assignment)? } else { Vec::new() }.into_iter().unzip();
    draft.push_group(operands);
    Ok(names)
}

fn truth(b: &mut Builder, node: Node, condition: &Item) -> Result<Value> {
    let tensor = condition.as_tensor().filter(|tensor| tensor.dtype == DType::Bool);
    Ok(tensor
        .ok_or_else(|| node.error("needs a tensor of one `i1` as its condition"))?
        .reshape_checked(b, &[])
        .at(&[])
        .value(b))
}
