//! Recognises a `Generate` as a batch of matrix products, whatever op it came from.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Binary, Builder, Cast, Effect, Function, Inst, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use super::{Uses, is_loop, loop_axes, slice};
use crate::array::Array;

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
    /// The element that `left` is, or is converted from without the help of any index.
    pub left_read: Value,
    /// The factor that is read in vectors along `column`.
    pub right: Value,
    pub batch: Vec<Axis>,
    pub rows: Vec<Axis>,
    pub column: Axis,
    pub depth: Vec<Axis>,
    /// Whether `left` has an element for each column, as in a depthwise convolution, and is read in vectors too.
    pub is_depthwise: bool,
    /// Whether `left` is the second operand of the multiply-add.
    pub is_swapped: bool,
    /// Whether the multiply-add is a [`Op::DotBytes`].
    pub is_of_bytes: bool,
    /// Whether all rows start from the same sums, as with a bias.
    pub rows_start_alike: bool,
}

/// One chain of multiply-adds in the body of a `Generate`, with no other loop or check before it.
pub struct Chain {
    /// The outermost loop.
    pub inst: Inst,
    pub depth: Vec<Axis>,
    pub factors: [Value; 2],
    /// The instruction that adds their product to the sum.
    pub step: Inst,
    pub indices: Indices,
}

/// How a factor that is stored in 16 bits becomes an `f32`.
#[derive(Clone, Copy, Debug)]
pub enum Widening {
    Half,
    BrainFloat,
}

impl Chain {
    pub fn of(func: &Function, uses: &Uses, generate: Inst) -> Option<Chain> {
        let body = func.body_of(generate);
        let mut loops =
            body.insts.iter().copied().filter(|&inst| is_loop(&func[inst]) || func[inst].op.effect() == Effect::Checks);
        let inst = loops.next().filter(|&chain| func.effect(chain) == Effect::Pure)?;
        if func.effect(generate) > Effect::Checks || body.yields.iter().any(|&value| func.ty(value).is_tensor()) {
            return None;
        }
        let (depth, factors, step) = factors(func, uses, generate, inst)?;
        let axes = loop_axes(func, generate).chain(depth.iter().copied());
        let indices = Indices::of(func, generate, axes.map(|(index, _)| index).collect())?;
        Some(Chain { inst, depth, factors, step, indices })
    }
}

impl Shape {
    pub fn of(func: &Function, uses: &Uses, generate: Inst) -> Option<Shape> {
        let Chain { inst: chain, depth, factors: [a, b], step, indices } = Chain::of(func, uses, generate)?;
        let options = [(a, b), (b, a)].into_iter().filter_map(|(left, right)| {
            let (mut batch, rows): (Vec<Axis>, _) =
                loop_axes(func, generate).partition(|&(index, _)| indices.uses(right, index));
            let own_axis = batch.iter().rposition(|&(index, _)| !indices.uses(left, index));
            let column = batch.remove(own_axis.or(batch.len().checked_sub(1))?);
            let left_read = only_read(func, uses, generate, left)?;
            let (&last, others) = func.definition(left_read)?.1.split_last()?;
            let is_depthwise = own_axis.is_none();
            if is_depthwise && (last != column.0 || rows.is_empty() || others.iter().any(|&at| indices.uses(at, last)))
            {
                return None;
            }
            let rows_start_alike = rows.iter().all(|&(index, _)| !indices.uses(func[chain].operands[3], index));
            let shape = Shape {
                rows_start_alike,
                is_depthwise,
                chain,
                left,
                left_read,
                right,
                batch,
                rows,
                column,
                depth: depth.clone(),
                is_swapped: left != a,
                is_of_bytes: func[step].op == Op::DotBytes,
            };
            let is_reused = shape.rows.iter().any(|&(index, _)| indices.uses(left, index));
            let is_wide = func.const_int(column.1).is_none_or(|columns| columns >= MIN_COLUMNS);
            (is_wide && (is_reused || is_constant(func, right)) && shape.is_separable(func, uses, generate, &indices))
                .then_some(shape)
        });
        // Weights are best packed once, rows are best many, and results are best written along their last axis.
        options
            .max_by_key(|shape| (!shape.is_depthwise, is_constant(func, shape.right), shape.rows.len(), shape.column.0))
    }

    fn is_separable(&self, func: &Function, uses: &Uses, generate: Inst, indices: &Indices) -> bool {
        let Some((Op::Extract, [tensor, at @ ..])) = func.definition(self.left_read) else { return false };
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

/// The axes of a perfect nest of loops around one `sum = sum + a * b`, `[a, b]`, and the instruction that adds.
fn factors(func: &Function, uses: &Uses, generate: Inst, mut inst: Inst) -> Option<(Vec<Axis>, [Value; 2], Inst)> {
    let mut depth = Vec::new();
    loop {
        let (Op::For(_), &[start, end, step, _]) = (&func[inst].op, &func[inst].operands[..]) else { return None };
        let body = func.body_of(inst);
        let is_plain =
            (func.const_int(start), func.const_int(step)) == (Some(0), Some(1)) && !uses.is_inside(func, end, generate);
        let next =
            func.values[body.yields[0]].inst.filter(|&next| is_plain && uses.insts(body.params[1]).eq([next]))?;
        if body.insts.iter().any(|&other| other != next && is_loop(&func[other])) {
            return None;
        }
        depth.push((body.params[0], end));
        match multiply_add(func, body.yields[0], body.params[1]) {
            Some(factors) => return Some((depth, factors, next)),
            None => inst = next,
        }
    }
}

/// `[a, b]` if `value` is `sum + a * b`: fused, byte by byte, or on integers of 32 bits or more.
pub(super) fn multiply_add(func: &Function, value: Value, sum: Value) -> Option<[Value; 2]> {
    match func.definition(value)? {
        (Op::Fma | Op::DotBytes, &[a, b, addend]) if addend == sum => Some([a, b]),
        (Op::Binary(Binary::Add), &[addend, product]) if addend == sum && func.ty(sum).element().bits() >= 32 => {
            let (Op::Binary(Binary::Mul), &[a, b]) = func.definition(product)? else { return None };
            Some([a, b])
        }
        _ => None,
    }
}

/// The one read that `factor` is a function of.
fn only_read(func: &Function, uses: &Uses, generate: Inst, factor: Value) -> Option<Value> {
    let insts = slice(func, uses, generate, factor);
    let read = insts.iter().find(|&&inst| func[inst].op == Op::Extract).map(|&read| func[read].results[0])?;
    let conversion = conversion(func, uses, generate, read, factor);
    let is_at_hand = |value: &Value| {
        *value == read
            || !uses.is_inside(func, *value, generate)
            || conversion.iter().any(|&inst| func[inst].results.contains(value))
    };
    let is_plain =
        |&inst: &Inst| func[inst].op.effect() == Effect::Speculatable && func[inst].operands.iter().all(is_at_hand);
    conversion.iter().all(is_plain).then_some(read)
}

/// The instructions between `read` and `factor`.
pub fn conversion(func: &Function, uses: &Uses, generate: Inst, read: Value, factor: Value) -> Vec<Inst> {
    let reading = slice(func, uses, generate, read);
    slice(func, uses, generate, factor).into_iter().filter(|inst| !reading.contains(inst)).collect()
}

/// Which of a list of indices each value inside an op depends on.
pub struct Indices {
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

    pub fn uses(&self, value: Value, index: Value) -> bool {
        let place = self.list.iter().position(|&other| other == index);
        self.masks.get(&value).zip(place).is_some_and(|(mask, place)| mask >> place & 1 == 1)
    }
}

impl Widening {
    /// The read that `factor` is the widened form of.
    pub fn of(func: &Function, factor: Value) -> Option<(Value, Widening)> {
        let (read, widening) = match func.definition(factor)? {
            (Op::Cast(Cast::FromHalf), &[read]) => (read, Widening::Half),
            (Op::Cast(Cast::Bits), &[bits]) if func.ty(factor) == Scalar::F32.into() => {
                let (Op::Binary(Binary::Shl), &[word, shift]) = func.definition(bits)? else { return None };
                let (Op::Cast(Cast::ExtU), &[read]) = func.definition(word)? else { return None };
                (func.const_int(shift) == Some(16)).then_some((read, Widening::BrainFloat))?
            }
            _ => return None,
        };
        (func.ty(read) == Scalar::I16.into()).then_some((read, widening))
    }

    pub fn apply(self, b: &mut Builder, narrow: Value) -> Value {
        if let Widening::Half = self {
            return b.cast(Cast::FromHalf, narrow, Scalar::F32);
        }
        let (words, shift) = (b.cast(Cast::ExtU, narrow, Scalar::I32), b.int(Scalar::I32, 16));
        let shifts = b.splat(shift, b.ty(narrow).lanes());
        let bits = b.binary(Binary::Shl, words, shifts);
        b.cast(Cast::Bits, bits, Scalar::F32)
    }
}

/// Whether `factor` is an element of a constant, as it is or widened.
pub fn is_constant(func: &Function, factor: Value) -> bool {
    let read = Widening::of(func, factor).map_or(factor, |(read, _)| read);
    matches!(func.definition(read), Some((Op::Extract, &[tensor, ..])) if Array::of(func, tensor).is_some())
}
