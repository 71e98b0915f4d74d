//! `cf`. Its branches are terminators, which [`blocks`](crate::mlir::import) turns into structured control flow.

use isobit_ir::Builder;

use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Draft, Parser, Result, Syntax};
use crate::mlir::table::{OpDef, Role, op, terminator};

pub const OPS: &[OpDef] = &[
    op("cf.assert", "%i1 , $msg", assert),
    terminator("cf.br", "^"),
    terminator("cf.cond_br", "%i1 , ^ , ^"),
    OpDef { name: "cf.switch", syntax: Syntax::Custom(parse_switch), role: Role::Terminator },
];

fn assert(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    // In the IR, `{}` stands for a value.
    b.assert(node.condition(0)?, node.required("msg", Attr::as_str)?.replace("{}", "{ }"), &[]);
    Ok(Vec::new())
}

/// `%flag : i32, [default: ^bb1(..), 42: ^bb2(..)]`.
fn parse_switch(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    p.format(draft, "%t : !t , [ default : ^")?;
    let (mut values, mut lengths, mut operands) = (Vec::new(), Vec::new(), Vec::new());
    while p.eat(",") {
        values.push(p.integer()?);
        p.expect(":")?;
        let own = p.branch_target(draft)?;
        lengths.push(own.len() as i64);
        operands.extend(own);
    }
    draft.push_group(operands);
    draft.op.attrs.set("case_values", Attr::ints(values));
    draft.op.attrs.set("case_operand_segments", Attr::ints(lengths));
    p.format(draft, "]")
}
