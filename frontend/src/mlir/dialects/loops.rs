//! Loops and branches, as `scf` and `affine` both need them.

use isobit_ir::{Binary, Builder, LoopKind, Op, Predicate, Value, Values};

use super::independence::independence;
use crate::mlir::import::{Item, Node, Separations, flatten_all, try_if, unflatten_all};
use crate::mlir::syntax::{Argument, Draft, MAX_NESTING, Parser, Result, Ssa, Ty, Use};
use crate::tensor::{Arith, ix, known, select};

/// The `i64` indices from `lower` to below `upper`.
#[derive(Clone, Copy)]
pub struct Range {
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
    pub is_unsigned: bool,
}

/// Gets the indices and the carried items, and gives the next ones.
type Body<'a> = dyn Fn(&mut Builder, &[Value], Vec<Item>) -> Result<Vec<Item>> + 'a;

/// A nest of loops that carries the op's results, starting from `inits`. The indices are the first arguments of the
/// op's block.
pub fn loop_nest(b: &mut Builder, node: Node, ranges: &[Range], inits: Vec<Item>, body: &Body) -> Result<Vec<Item>> {
    let (types, block) = (node.result_types(), node.block(0)?);
    node.require(ranges.len() <= block.arguments.len(), "needs a block argument for each index")?;
    node.require(b.depth() + ranges.len() <= MAX_NESTING, "nests too deep")?;
    let prove = |&argument: &Ssa| types.is_empty().then(|| independence(b, node, argument))?;
    let proofs: Vec<Option<Separations>> = block.arguments[..ranges.len()].iter().map(prove).collect();
    // Each independent loop needs the same pairs apart.
    if let Some(separations) = proofs.iter().flatten().find(|separations| separations.needs_test()) {
        separations.build(b, node.cx, |b| loop_nest(b, node, ranges, inits.clone(), body).map(drop))?;
        return Ok(Vec::new());
    }
    let mut carried = flatten_all(b, inits, &types)?;
    let (mut loops, mut indices) = (Vec::new(), Values::new());
    for (range, proof) in ranges.iter().zip(proofs) {
        let (bounds, is_counted) = range.bounds(b);
        let kind = if proof.is_some() { LoopKind::Independent } else { LoopKind::Sequential };
        let pending = b.begin(Op::For(kind), &[&bounds[..], &carried].concat());
        let index = pending.params[0];
        indices.push(if is_counted { (ix(index) * range.step + range.lower).value(b) } else { index });
        carried = pending.params[1..].into();
        loops.push(pending);
    }
    let items = unflatten_all(b, &types, &carried)?;
    let next = body(b, &indices, items)?;
    let next = flatten_all(b, next, &types)?;
    let results = loops.into_iter().rfold(next, |yields, pending| b.finish(pending, &yields));
    unflatten_all(b, &types, &results)
}

impl Range {
    pub fn new(lower: Value, upper: Value, step: Value) -> Range {
        Range { lower, upper, step, is_unsigned: false }
    }

    /// The start, end and step of a `For`, and whether it counts the trips, because the index itself could overflow.
    fn bounds(self, b: &mut Builder) -> ([Value; 3], bool) {
        let Range { lower, upper, step, is_unsigned } = self;
        let is_signed = !is_unsigned || [lower, upper, step].iter().all(|&value| b.proves_nonnegative(value));
        let runs = b.compare(if is_signed { Predicate::LtS } else { Predicate::LtU }, lower, upper);
        let moves = if is_signed { step.greater(0) } else { step.differs(0) };
        (moves | !ix(runs)).check(b, "a loop's step is {}, and has to be positive", &[step]);
        let has_room =
            |step: i64| step == 1 || step > 1 && b.interval(upper).high + i128::from(step) <= i64::MAX.into();
        if is_signed && known(b, step).is_some_and(has_room) {
            return ([lower, upper, step], false);
        }
        let distance = (ix(upper) - lower - 1).value(b);
        let (last, limit) = (b.binary(Binary::DivU, distance, step), b.index(i64::MAX - 1));
        let trips = select(runs, ix(b.binary(Binary::MinU, last, limit)) + 1, 0).value(b);
        ([b.index(0), trips, b.index(1)], true)
    }
}

/// Runs the op's first region if the condition holds, and else its second.
pub fn branch(b: &mut Builder, node: Node, condition: Value) -> Result<Vec<Item>> {
    let types = node.result_types();
    let arm = |b: &mut Builder, region| match node.op.regions.get(region) {
        None if types.is_empty() => Ok(Values::new()),
        _ => node.run_flat(b, region, &[], &types),
    };
    let results = try_if(b, condition, |b| arm(b, 0), |b| arm(b, 1))?;
    unflatten_all(b, &types, &results)
}

/// `(%a = %x, %b = %y)`.
pub fn parse_assignments<'t>(p: &mut Parser<'t>) -> Result<(Vec<Argument<'t>>, Vec<Use>)> {
    let pairs = p.list("()", |p| {
        let name = p.argument()?;
        p.expect("=")?;
        Ok((name, p.operand()?))
    })?;
    Ok(pairs.into_iter().unzip())
}

/// `keyword(%a = %x) -> (type)`, if it is there: adds the initial values and the result types, and gives the block's
/// arguments for them.
pub fn parse_carried<'t>(p: &mut Parser<'t>, draft: &mut Draft, keyword: &str) -> Result<Vec<(Argument<'t>, Ty)>> {
    let (names, inits) = if p.eat(keyword) { parse_assignments(p)? } else { Default::default() };
    if p.eat("->") {
        draft.result_types = p.result_types()?;
    }
    p.state_types(&inits, &draft.result_types)?;
    draft.push_group(inits);
    Ok(names.into_iter().zip(draft.result_types.clone()).collect())
}

/// A loop's region, and the attributes after it.
pub fn parse_body<'t>(
    p: &mut Parser<'t>,
    draft: &mut Draft,
    indices: Vec<Argument<'t>>,
    index_type: Ty,
    carried: Vec<(Argument<'t>, Ty)>,
) -> Result<()> {
    let indices = indices.into_iter().map(|name| (name, index_type.clone()));
    draft.op.regions.push(p.region(indices.chain(carried).collect())?);
    p.format(draft, "")
}
