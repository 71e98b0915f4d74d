//! Accesses that are contiguous along an inner loop, and far apart across the lanes.
//!
//! The inner loop runs in chunks of as many iterations as there are lanes. A chunk's elements form a square, which
//! is moved between memory and a tile on the stack a row at a time and transposed in registers. That serves
//! transposes, float scans along rows, and products of a matrix and a vector.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Function, Inst, LoopKind, Op, Predicate, Value, Values};

use super::forms::{Form, Forms, Stride};
use super::lanes::Lanes;
use super::memory::MAX_SHUFFLED_STRIDE;
use super::tile::{Rows, Square};
use crate::Rewrite;
use crate::analysis::Uses;
use crate::analysis::memory::may_conflict;

pub const MIN_TILE_LANES: i64 = 3;
pub const MAX_TILE_LANES: usize = 16;
/// In a shorter loop most of a tile would be empty.
const MIN_TRIPS: i64 = 8;

struct Tile {
    access: Inst,
    buffer: Value,
    /// Whether the loop walks memory backwards.
    is_reversed: bool,
}

/// The accesses of `inner` that can go through tiles, where `across` is for the vectorized loop around it.
pub fn transposed_accesses(func: &Function, uses: &Uses, across: &Forms, inner: Inst) -> Vec<Inst> {
    let (&Op::For(kind), &[_, end, step, ..]) = (&func[inner].op, &func[inner].operands[..]) else { return Vec::new() };
    let (region, body) = (func[inner].regions[0], func.body_of(inner));
    // A chunk is read before its iterations run and written after them: nothing in them may guard or see that.
    let mut accesses = Vec::new();
    func.walk(region, &mut |inst| accesses.extend(matches!(func[inst].op, Op::Load | Op::Store).then_some(inst)));
    let is_alone = |access: Inst| {
        let is_promised_apart =
            |other: Inst| kind == LoopKind::Independent && func[other].operands[0] != func[access].operands[0];
        accesses.iter().all(|&other| other == access || !may_conflict(func, access, other) || is_promised_apart(other))
    };
    if func.const_int(step) != Some(1)
        || func.const_int(end).is_some_and(|end| end < MIN_TRIPS)
        || func.contains(region, &|inst| matches!(inst.op, Op::Assert(_)))
    {
        return Vec::new();
    }
    let along = Forms::of(func, inner);
    let qualifies = |&access: &Inst| {
        let address = func[access].operands[1];
        let is_far_apart = match across.form(address) {
            Form::Strided(Stride::Const(stride)) => stride.unsigned_abs() > MAX_SHUFFLED_STRIDE as u64,
            form => form == Form::Strided(Stride::Unknown),
        };
        is_far_apart
            && matches!(along.form(address), Form::Strided(Stride::Const(1 | -1)))
            && uses.region(access) == region
            && is_alone(access)
            && address_insts(func, inner, address)
                .is_some_and(|insts| insts.iter().all(|inst| body.insts.contains(inst)))
    };
    accesses.iter().copied().filter(qualifies).collect()
}

/// The instructions in the body of `inner` that compute `address`, in order, if all are plain arithmetic.
fn address_insts(func: &Function, inner: Inst, address: Value) -> Option<Vec<Inst>> {
    let mut needed = vec![address];
    let mut insts = Vec::new();
    for &inst in func.body_of(inner).insts.iter().rev() {
        if func[inst].results.iter().any(|result| needed.contains(result)) {
            matches!(func[inst].op, Op::Binary(_) | Op::Select).then_some(())?;
            needed.extend(&func[inst].operands);
            insts.insert(0, inst);
        }
    }
    Some(insts)
}

impl Lanes<'_, '_> {
    pub fn transposing_loop(&mut self, inst: Inst) -> Values {
        self.r.count(Rewrite::TransposedAccess);
        let (old, plan) = (self.r.old, self.plan);
        let (operands, accesses, along) = (&old[inst].operands, &plan.transposed[&inst], Forms::of(old, inst));
        let (span, inits) =
            (Span { start: self.r.get(operands[0]), end: self.r.get(operands[1]) }, self.vectors(&operands[3..]));
        let (width, tile_op) = (self.index(plan.lanes as i64), Op::StackAlloc((plan.lanes * plan.lanes) as u32));
        let tiles: Vec<Tile> = accesses
            .iter()
            .map(|&access| Tile {
                access,
                buffer: self.op(tile_op.clone(), &[], old.ty(old[access].operands[0])),
                is_reversed: along.form(old[access].operands[1]) == Form::Strided(Stride::Const(-1)),
            })
            .collect();
        let copy = self.plain_copy(inst, &tiles, &along);
        self.stepped_loop(LoopKind::Sequential, span, width, &inits, |lanes, first, carried| {
            let left = lanes.sub(span.end, first);
            let length = lanes.min(left, width);
            match copy {
                Some(copy) => lanes.copy_square(inst, copy, &tiles, [first, length]),
                None => lanes.through_tiles(inst, &tiles, [first, length], carried),
            }
        })
    }

    /// `length` iterations from `first` on.
    fn through_tiles(&mut self, inst: Inst, tiles: &[Tile], [first, length]: [Value; 2], carried: &[Value]) -> Values {
        let (old, width, last_row) = (self.r.old, self.r.index(self.plan.lanes as i64), self.add_const(length, -1));
        let transfer = |lanes: &mut Self, op: Op| {
            for tile in tiles.iter().filter(|tile| old[tile.access].op == op) {
                let lowest = if tile.is_reversed { lanes.add(first, last_row) } else { first };
                // A plain transpose measures slower if its stores are prefetched.
                let memory = lanes.rows_at(inst, tile.access, lowest, op == Op::Load || !carried.is_empty());
                let mover = lanes.square(tile.access).mover(lanes.r.state.helpers, op == Op::Load);
                let arguments = [&memory[..], &[tile.buffer, lanes.count, length]].concat();
                lanes.inst(Op::Call(mover), &arguments, &[]);
            }
        };
        transfer(self, Op::Load);
        let chunk = self.up_to(length);
        let carried = self.carrying_loop(LoopKind::Sequential, chunk, carried, |lanes, row, carried| {
            for tile in tiles {
                let row = if tile.is_reversed { lanes.sub(last_row, row) } else { row };
                let offset = lanes.mul(row, width);
                lanes.tile_rows.insert(tile.access, (tile.buffer, offset));
            }
            let index = lanes.add(first, row);
            lanes.iteration(inst, index, carried)
        });
        transfer(self, Op::Store);
        carried
    }

    /// The load and the store of a loop that does nothing but transpose.
    fn plain_copy(&self, inst: Inst, tiles: &[Tile], along: &Forms) -> Option<[Inst; 2]> {
        let old = self.r.old;
        let others = old.body_of(inst).insts.iter().copied().filter(|&inner| !matches!(old[inner].op, Op::Binary(_)));
        let (&[load, store], [Tile { access, is_reversed: false, .. }]) = (&others.collect::<Vec<_>>()[..], tiles)
        else {
            return None;
        };
        let is_copy = (&old[load].op, &old[store].op) == (&Op::Load, &Op::Store)
            && old[load].results[..] == old[store].operands[2..];
        let straight = *is_copy.then(|| old[if *access == load { store } else { load }].operands.get(1))??;
        let is_square =
            self.plan.forms.form(straight) == Form::Strided(Stride::Const(1)) && along.form(straight) != Form::Varying;
        (is_square && old[inst].results.is_empty() && address_insts(old, inst, straight).is_some())
            .then_some([load, store])
    }

    /// Whole squares and narrow ones need no tile.
    fn copy_square(
        &mut self,
        inst: Inst,
        copy @ [load, _]: [Inst; 2],
        tiles: &[Tile],
        chunk @ [first, length]: [Value; 2],
    ) -> Values {
        self.r.count(Rewrite::TransposedCopy);
        let second = self.add_const(first, 1);
        let [source, target] = copy.map(|access| {
            let mut rows = self.rows_at(inst, access, first, access == load);
            if !self.plan.transposed[&inst].contains(&access) {
                let next = self.rows_at(inst, access, second, false)[1];
                rows[2] = self.sub(next, rows[1]);
            }
            rows
        });
        let (square, is_load_straight) = (self.square(load), tiles[0].access != load);
        let [straight, across] = if is_load_straight { [source, target] } else { [target, source] };
        let (least, width) = (self.r.min(length, self.count), self.r.index(square.width as i64));
        let is_whole = self.compare(Predicate::Eq, least, width);
        self.branch(is_whole, |lanes, is_whole| {
            if is_whole {
                let transposer = square.transposer(lanes.r.state.helpers);
                return lanes.inst(Op::Call(transposer), &[source, target].concat(), &[]);
            }
            let is_narrow = square.is_narrow(lanes.r, straight, [length, lanes.count]);
            lanes.branch(is_narrow, |lanes, is_narrow| {
                if !is_narrow {
                    return lanes.through_tiles(inst, tiles, chunk, &[]);
                }
                let transposer = square.narrow_transposer(lanes.r.state.helpers, is_load_straight);
                lanes.inst(Op::Call(transposer), &[straight, across].concat(), &[])
            })
        })
    }

    /// Where the lanes of `access` are in the iteration `index` of the loop `inst`.
    fn rows_at(&mut self, inst: Inst, access: Inst, index: Value, prefetches: bool) -> Rows {
        let (old, distance) = (self.r.old, if prefetches { self.square(access).prefetch_distance() } else { 0 });
        let (buffer, address) = (old[access].operands[0], old[access].operands[1]);
        self.r.bind(&old.body_of(inst).params[..1], &[index]);
        self.insts(&address_insts(old, inst, address).expect("the plan checked it"));
        [self.r.get(buffer), self.r.get(address), self.stride(address), self.index(distance)]
    }

    fn square(&self, access: Inst) -> Square {
        Square { element: self.r.old.ty(self.r.old[access].operands[0]).element(), width: self.plan.lanes }
    }
}
