//! Recognises a `Generate` as a batch of matrix products, whatever op it came from.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Effect, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;

use super::{Uses, is_loop, loop_axes, slice, storage};

/// Fewer columns than this fill too little of a vector.
const MIN_COLUMNS: i64 = 8;

/// An old index and the old value at which it ends.
pub type Axis = (Value, Value);

pub struct Shape {
    /// The outermost loop of the multiply-add chain.
    pub chain: Inst,
    /// The factor that is read where it is, one element at a time. Its address is a sum of a part for each of
    /// `batch`, `rows` and `depth`.
    pub left: Value,
    /// The factor that is read in vectors along `column`.
    pub right: Value,
    pub batch: Vec<Axis>,
    pub rows: Vec<Axis>,
    pub column: Axis,
    pub depth: Vec<Axis>,
}

impl Shape {
    pub fn of(func: &Function, uses: &Uses, generate: Inst) -> Option<Shape> {
        let body = func.body_of(generate);
        let mut loops =
            body.insts.iter().copied().filter(|&inst| is_loop(&func[inst]) || func[inst].op.effect() == Effect::Checks);
        let chain = loops.next().filter(|&chain| func.effect(chain) == Effect::Pure)?;
        if func.effect(generate) > Effect::Checks || body.yields.iter().any(|&value| func.ty(value).is_tensor()) {
            return None;
        }
        let (depth, [a, b]) = factors(func, uses, generate, chain)?;
        let axes = loop_axes(func, generate).chain(depth.iter().copied());
        let indices = Indices::of(func, generate, axes.map(|(index, _)| index).collect())?;
        let options = [(a, b), (b, a)].into_iter().filter_map(|(left, right)| {
            let (mut batch, rows): (Vec<Axis>, _) =
                loop_axes(func, generate).partition(|&(index, _)| indices.uses(right, index));
            let column = batch.remove(batch.iter().rposition(|&(index, _)| !indices.uses(left, index))?);
            let shape = Shape { chain, left, right, batch, rows, column, depth: depth.clone() };
            let is_reused = shape.rows.iter().any(|&(index, _)| indices.uses(left, index));
            let is_wide = func.const_int(column.1).is_none_or(|columns| columns >= MIN_COLUMNS);
            (is_wide && (is_reused || is_constant(func, right)) && shape.is_separable(func, uses, generate, &indices))
                .then_some(shape)
        });
        // Weights are best packed once, rows are best many, and results are best written along their last axis.
        options.max_by_key(|shape| (is_constant(func, shape.right), shape.rows.len(), shape.column.0))
    }

    fn is_separable(&self, func: &Function, uses: &Uses, generate: Inst, indices: &Indices) -> bool {
        let Some((Op::Extract, [tensor, at @ ..])) = func.definition(self.left) else { return false };
        let is_plain = |inst: &Inst| func[*inst].op.effect() == Effect::Speculatable;
        let stays_in_group = |atoms: &[Value]| {
            let moves_with = |group: &&&Vec<Axis>| {
                group.iter().any(|&(index, _)| atoms.iter().any(|&atom| indices.uses(atom, index)))
            };
            [&self.batch, &self.rows, &self.depth].iter().filter(moves_with).count() <= 1
        };
        !uses.is_inside(func, *tensor, generate)
            && at.iter().all(|&index| slice(func, uses, generate, index).iter().all(is_plain))
            && at.iter().all(|&index| Poly::of(func, index).terms().iter().all(|(atoms, _)| stays_in_group(atoms)))
    }
}

/// The axes of a perfect nest of loops around one `sum = fma(a, b, sum)`, and `[a, b]`.
fn factors(func: &Function, uses: &Uses, generate: Inst, mut inst: Inst) -> Option<(Vec<Axis>, [Value; 2])> {
    let mut depth = Vec::new();
    loop {
        let (Op::For(_), &[start, end, step, _]) = (&func[inst].op, &func[inst].operands[..]) else { return None };
        let body = func.body_of(inst);
        let is_plain =
            (func.const_int(start), func.const_int(step)) == (Some(0), Some(1)) && !uses.is_inside(func, end, generate);
        let next =
            func.values[body.yields[0]].inst.filter(|&next| is_plain && uses.insts(body.params[1]).eq([next]))?;
        if func[next].operands.last() != Some(&body.params[1])
            || body.insts.iter().any(|&other| other != next && is_loop(&func[other]))
        {
            return None;
        }
        depth.push((body.params[0], end));
        match (&func[next].op, &func[next].operands[..]) {
            (Op::Fma, &[a, b, _]) => return Some((depth, [a, b])),
            _ => inst = next,
        }
    }
}

/// Which of a list of indices each value inside an op depends on.
struct Indices {
    list: Vec<Value>,
    masks: FxHashMap<Value, u64>,
}

impl Indices {
    fn of(func: &Function, root: Inst, list: Vec<Value>) -> Option<Indices> {
        let bits = list.iter().enumerate().map(|(place, &index)| Some((index, 1_u64.checked_shl(place as u32)?)));
        let mut masks: FxHashMap<Value, u64> = bits.collect::<Option<_>>()?;
        func.walk(func[root].regions[0], &mut |inst| {
            let mut mask = 0;
            func.for_each_use(inst, &mut |value| mask |= masks.get(&value).unwrap_or(&0));
            masks.extend(func[inst].results.iter().map(|&result| (result, mask)));
        });
        Some(Indices { list, masks })
    }

    fn uses(&self, value: Value, index: Value) -> bool {
        let place = self.list.iter().position(|&other| other == index);
        self.masks.get(&value).zip(place).is_some_and(|(mask, place)| mask >> place & 1 == 1)
    }
}

fn is_constant(func: &Function, factor: Value) -> bool {
    matches!(func.definition(factor), Some((Op::Extract, &[tensor, ..])) if matches!(func.definition(storage(func, tensor)), Some((Op::Constant(_), _))))
}
