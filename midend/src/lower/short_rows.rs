//! Runs rows that fit one vector in blocks, a stage of the body at a time.
//!
//! Most of such a row's time goes to the tree of a reduction, and to the scalar ops after it. In a block, one tree
//! serves all rows, and those ops run across them.

use isobit_ir::nesting::{Nesting, Span, one};
use isobit_ir::symbolic::Poly;
use isobit_ir::{
    Binary, Cast, Effect, FuncId, Inst, LoopKind, Op, Order, Predicate, REDUCTION_LANES, Scalar, Type, Value, Values,
    VectorIsa,
};

use super::Lowering;
use super::place::{Place, define, fill, is_movable};
use crate::Rewrite;
use crate::analysis::{User, has_loop, is_loop};
use crate::vectorize::shuffle;

/// The rows of a block, and the most elements in a row.
const SIDE: i64 = REDUCTION_LANES as i64;
const MIN_ROWS: i64 = SIDE / 2;
/// Each takes a square on the stack.
const MAX_LOOPS: usize = 8;

pub struct ShortRows {
    /// The old index of the rows, and their old length.
    index: Value,
    length: Value,
    /// What follows from the index alone, and is computed again in each stage.
    repeated: Vec<Inst>,
    /// Each is a reduction, or a map with the scalar ops after it, or scalar ops alone.
    stages: Vec<Vec<Inst>>,
}

/// What the stages so far have left for each row of the block: an old value, and the buffer that holds it.
type Kept = Vec<(Value, Value)>;

impl ShortRows {
    /// `own` is the part of the body of `inst` that is in its last loop.
    pub fn of(r: &Lowering, inst: Inst, own: &[Inst]) -> Option<ShortRows> {
        let old = r.old;
        let is_open = matches!(old[inst].op, Op::Generate { .. }) && !r.state.in_task && r.context.isa > VectorIsa::Sse;
        let loops: Vec<Inst> = own.iter().copied().filter(|&inner| is_open && is_loop(&old[inner])).collect();
        let length = *old[*loops.iter().find(|&&inner| reduction(r, inner).is_some())?].operands.first()?;
        let fits = |&inner: &Inst| {
            if !is_loop(&old[inner]) {
                return old.effect(inner) <= Effect::Checks
                    && old[inner].regions.iter().all(|&region| !has_loop(old, region))
                    && old[inner].results.iter().all(|&result| old.ty(result).is_scalar());
            }
            let is_map =
                old[inner].op == (Op::Generate { rank: 1 }) && old[inner].results.iter().all(|&row| is_movable(r, row));
            (is_map || reduction(r, inner).is_some())
                && old[inner].operands[..] == [length]
                && !has_loop(old, old[inner].regions[0])
        };
        let may_be_short = !r.state.uses.is_inside(old, length, inst) && r.interval(r.get(length)).low <= SIDE.into();
        if !may_be_short || loops.len() > MAX_LOOPS || !own.iter().all(fits) {
            return None;
        }
        let (mut repeated, mut stages) = (Vec::new(), vec![Vec::new()]);
        for &inner in own {
            let is_at_hand = |&value: &Value| {
                old.values[value].inst.is_none_or(|maker| !own.contains(&maker) || repeated.contains(&maker))
            };
            if old[inner].op.effect() == Effect::Speculatable && old[inner].operands.iter().all(is_at_hand) {
                repeated.push(inner);
                continue;
            }
            let stage = stages.last().expect("there is a stage");
            if is_loop(&old[inner]) && !stage.is_empty() {
                stages.push(Vec::new());
            }
            stages.last_mut().expect("there is a stage").push(inner);
            stages.extend(reduction(r, inner).map(|_| Vec::new()));
        }
        Some(ShortRows { index: *old.body_of(inst).params.last()?, length, repeated, stages })
    }

    /// `finish` emits the last stage of a row, and `plain` all of `rows` in the usual way.
    pub fn emit(
        &self,
        r: &mut Lowering,
        rows: Span,
        finish: &dyn Fn(&mut Lowering, &[Inst]),
        plain: &dyn Fn(&mut Lowering),
    ) {
        r.count(Rewrite::ShortRows);
        let ([single, side, least], length) = ([1, SIDE, MIN_ROWS].map(|count| r.index(count)), r.get(self.length));
        // The bounds of this value tell the vectorizer that a row is one strip.
        let (capped, count) = (r.min(length, side), r.sub(rows.end, rows.start));
        let short_length = r.max(capped, single);
        let conditions =
            [(single, length), (length, side), (least, count)].map(|(low, high)| r.compare(Predicate::LeS, low, high));
        let is_worth_it = r.all(&conditions);
        r.branch(is_worth_it, |r, is_worth_it| {
            if !is_worth_it {
                plain(r);
                return Values::new();
            }
            let usual_places = r.state.destinations.clone();
            r.bind(&[self.length], &[short_length]);
            r.stepped_loop(LoopKind::Sequential, rows, side, &[], |r, first, _| {
                let left = r.sub(rows.end, first);
                let count = r.min(left, side);
                self.block(r, first, count, finish);
                Values::new()
            });
            r.bind(&[self.length], &[length]);
            r.state.destinations = usual_places;
            Values::new()
        });
    }

    fn block(&self, r: &mut Lowering, first: Value, count: Value, finish: &dyn Fn(&mut Lowering, &[Inst])) {
        let (old, mut kept) = (r.old, Kept::new());
        let (last, earlier) = self.stages.split_last().expect("there is a stage");
        for stage in earlier {
            let reduce = stage.last().and_then(|&inst| Some((inst, reduction(r, inst)?)));
            let others = &stage[..stage.len() - usize::from(reduce.is_some())];
            let outlives = |value: &&Value| {
                let is_own = |user: &User| matches!(*user, User::Inst(user) if others.contains(&user));
                old.ty(**value).is_tensor() || !r.state.uses.users(**value).iter().all(is_own)
            };
            let results: Values =
                others.iter().flat_map(|&inst| &old[inst].results).filter(outlives).copied().collect();
            let made: Kept = results.into_iter().map(|value| (value, room(r, old.ty(value)))).collect();
            let square = reduce.map(|(inst, (combiner, ty))| (inst, combiner, room(r, Type::tensor(ty, 1))));
            self.each_row(r, [first, count], stage, &kept, |r, row| {
                let start = r.mul_const(row, SIDE);
                r.state.destinations.extend(made.iter().map(|&(value, buffer)| (value, (buffer, start))));
                r.insts(others);
                for &(value, buffer) in made.iter().filter(|(value, _)| old.ty(*value).is_scalar()) {
                    let element = r.get(value);
                    r.store(buffer, row, element);
                }
                square.inspect(|&(inst, combiner, square)| self.write_elements(r, inst, combiner, square, start));
            });
            kept.extend(made);
            if let Some((inst, combiner, square)) = square {
                let ty = r.ty(square).element();
                let (unused, zero) =
                    (Span { start: r.mul_const(count, SIDE), end: r.index(SIDE * SIDE) }, r.constant(ty, 0));
                fill(r, square, unused, zero);
                let trees = trees(r, combiner, ty);
                r.inst(Op::Call(trees), &[square], &[]);
                kept.push((old[inst].results[0], square));
            }
        }
        self.each_row(r, [first, count], last, &kept, |r, _| finish(r, last));
    }

    /// A loop over the rows of a block, with all that `stage` may use bound.
    fn each_row(
        &self,
        r: &mut Lowering,
        [first, count]: [Value; 2],
        stage: &[Inst],
        kept: &Kept,
        body: impl FnOnce(&mut Lowering, Value),
    ) {
        let (old, rows) = (r.old, r.up_to(count));
        let has_loops = stage.iter().any(|&inst| is_loop(&old[inst]));
        r.each(if has_loops { LoopKind::Sequential } else { LoopKind::Independent }, rows, |r, row| {
            let index = r.add(first, row);
            r.bind(&[self.index], &[index]);
            r.insts(&self.repeated);
            for &(value, buffer) in kept {
                if old.ty(value).is_tensor() {
                    let place = Place { buffer, offset: r.mul_const(row, SIDE), sizes: one(r.get(self.length)) };
                    define(r, value, place);
                    continue;
                }
                let mut element = r.load(buffer, row);
                if matches!(old.definition(value), Some((Op::ArgMax, _))) {
                    let (rank, low_bits) = (r.not(element), r.index(SIDE - 1));
                    element = r.and(rank, low_bits);
                }
                r.bind(&[value], &[element]);
            }
            body(r, row);
        });
    }

    /// Writes the accumulators of the reduction `inst` from `start` on. Those past the row's end are idle.
    fn write_elements(&self, r: &mut Lowering, inst: Inst, combiner: Binary, square: Value, start: Value) {
        let (ty, side, length) = (r.ty(square).element(), r.index(SIDE), r.get(self.length));
        let (idle, lanes) = (r.constant(ty, combiner.identity(ty).expect("it is a combiner")), r.up_to(side));
        r.each(LoopKind::Independent, lanes, |r, lane| {
            let (is_inside, place) = (r.compare(Predicate::LtS, lane, length), r.add(start, lane));
            let element = r.when_else(is_inside, &[idle], |r| {
                let element = r.body(inst, &[lane])[0];
                if r.old[inst].op != Op::ArgMax {
                    return one(element);
                }
                // Of equal keys, the first has the largest word.
                let (key, last) = (r.cast(Cast::ExtS, element, Scalar::I64), r.index(SIDE - 1));
                let (high, low) = (r.mul_const(key, SIDE), r.sub(last, lane));
                one(r.add(high, low))
            });
            r.store(square, place, element[0]);
        });
    }
}

/// The combiner and the type of the accumulators, if `inst` is a reduction along consecutive elements.
fn reduction(r: &Lowering, inst: Inst) -> Option<(Binary, Scalar)> {
    let (old, region) = (r.old, *r.old[inst].regions.first()?);
    let (&index, ty) = (old[region].params.first()?, old.ty(*old[region].yields.first()?).element());
    let found = match old[inst].op {
        Op::Reduce(combiner, Order::Lanes) if ty != Scalar::I1 => (combiner, ty),
        Op::ArgMax if ty == Scalar::I32 => (Binary::MaxS, Scalar::I64),
        _ => return None,
    };
    let walks = |&last: &Value| Poly::of(old, last).atoms().any(|atom| atom == index);
    old.contains(region, &|read| read.op == Op::Extract && read.operands[1..].last().is_some_and(walks))
        .then_some(found)
}

/// A place for a scalar or a row of each row in a block.
fn room(r: &mut Lowering, ty: Type) -> Value {
    let count = if ty.is_tensor() { SIDE * SIDE } else { SIDE };
    r.op(Op::StackAlloc(count as u32), &[], Type::Buffer(ty.element()))
}

/// A helper that takes each row of a square through the tree of [`Order::Lanes`], and leaves the results in the first.
fn trees(r: &mut Lowering, combiner: Binary, element: Scalar) -> FuncId {
    r.state.helpers.get(&format!("trees_{combiner:?}_{element}"), |b| {
        let (square, ty, zero) = (b.param(Type::Buffer(element)), Type::Vector(element, SIDE as u8), b.index(0));
        let load = |row: i64| {
            let start = b.index(row * SIDE);
            b.op(Op::Load, &[square, start], ty)
        };
        let mut vectors: Vec<Value> = (0..SIDE).map(load).collect();
        // Two vectors of rows become one, of rows half as long.
        while vectors.len() > 1 {
            let half = vectors.len() / 2;
            let halve = |pair: &[Value]| {
                let lanes = |skipped| (0..REDUCTION_LANES).map(move |lane| lane + lane / half * half + skipped);
                let [lower, upper] = [0, half].map(|skipped| shuffle(b, pair[0], pair[1], lanes(skipped)));
                b.binary(combiner, lower, upper)
            };
            vectors = vectors.chunks(2).map(halve).collect();
        }
        b.store(square, zero, vectors[0]);
    })
}
