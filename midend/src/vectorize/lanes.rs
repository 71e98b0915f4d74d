//! Emits one strip of the vectorized loop: the vector form of its arithmetic, branches, checks and inner loops.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use isobit_ir::nesting::{Nesting, Span, one};
use isobit_ir::{Binary, Builder, Cast, Effect, Inst, Op, Predicate, Region, Scalar, Type, Unary, Value, Values};
use rustc_hash::FxHashMap;

use super::Vectorizer;
use super::forms::{Form, Stride, counted_flag};
use super::plan::{Plan, has_ordered_lanes};
use super::reduce::in_sequence;
use crate::Rewrite;

/// Uniform values, and the first lane of strided ones, are in the rewriter's own map.
pub struct Lanes<'r, 'a> {
    pub r: &'r mut Vectorizer<'a>,
    pub plan: &'r Plan,
    /// `None` while every lane is active.
    pub mask: Option<Value>,
    /// How many iterations the strip has.
    pub count: Value,
    /// Each running total before the strip, and after it by slot.
    pub totals: FxHashMap<Value, Value>,
    pub next_totals: BTreeMap<usize, Value>,
    /// Where each transposed access finds its vector: a tile and an offset in it.
    pub tile_rows: FxHashMap<Inst, (Value, Value)>,
    /// The innermost inner loop, and its new index.
    pub inner_loop: Option<(Inst, Value)>,
    vectors: FxHashMap<Value, Value>,
    strides: FxHashMap<Value, Value>,
}

impl<'r, 'a> Lanes<'r, 'a> {
    /// A strip from iteration `first` on, with `left` iterations to go if that may be less than a vector.
    pub fn new(r: &'r mut Vectorizer<'a>, plan: &'r Plan, index: Value, first: Value, left: Option<Value>) -> Self {
        r.bind(&[index], &[first]);
        let (width, strides) = (r.index(plan.lanes as i64), FxHashMap::from_iter([(index, r.index(1))]));
        let count = left.map_or(width, |left| r.min(left, width));
        let mask = left.map(|left| r.op(Op::FirstLanes, &[left], Type::Vector(Scalar::I1, plan.lanes as u8)));
        let (totals, next_totals, tile_rows, vectors) = Default::default();
        Lanes { r, plan, mask, count, totals, next_totals, tile_rows, inner_loop: None, vectors, strides }
    }

    pub fn vector_type(&self, element: Scalar) -> Type {
        Type::Vector(element, self.plan.lanes as u8)
    }

    pub fn broadcast(&mut self, scalar: Value) -> Value {
        self.r.splat(scalar, self.plan.lanes)
    }

    pub fn filled(&mut self, element: Scalar, bits: u64) -> Value {
        let scalar = self.constant(element, bits);
        self.broadcast(scalar)
    }

    /// An old value in every lane.
    pub fn vector(&mut self, value: Value) -> Value {
        match self.plan.forms.form(value) {
            Form::Uniform => self.broadcast(self.r.get(value)),
            Form::Strided(_) => self.strided_vector(value, Scalar::I64),
            Form::Varying => self.vectors[&value],
        }
    }

    pub fn vectors(&mut self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.vector(value)).collect()
    }

    pub fn bind_vectors(&mut self, old: &[Value], new: &[Value]) {
        self.vectors.extend(old.iter().copied().zip(new.iter().copied()));
    }

    fn strided_vector(&mut self, value: Value, element: Scalar) -> Value {
        let [first, stride] =
            [self.r.get(value), self.stride(value)].map(|scalar| self.cast(Cast::Trunc, scalar, element));
        let mut offsets = self.r.op(Op::Iota, &[], Type::Vector(element, self.plan.lanes as u8));
        if self.const_int(stride) != Some(1) {
            let strides = self.broadcast(stride);
            offsets = self.mul(offsets, strides);
        }
        let firsts = self.broadcast(first);
        self.add(firsts, offsets)
    }

    pub fn stride(&mut self, value: Value) -> Value {
        self.strides.get(&value).copied().unwrap_or_else(|| self.index(0))
    }

    /// `vector` in the active lanes, and `otherwise` in the rest.
    pub fn where_active(&mut self, vector: Value, otherwise: Value) -> Value {
        self.mask.map_or(vector, |mask| self.select(mask, vector, otherwise))
    }

    pub fn active_and(&mut self, condition: Value) -> Value {
        self.mask.map_or(condition, |mask| self.and(mask, condition))
    }

    pub fn count_of(&mut self, mask: Value) -> Value {
        let bits = self.op(Op::MaskBits, &[mask], Type::INDEX);
        self.unary(Unary::Popcount, bits)
    }

    /// Emits a region whose parameters are bound, and gives its yields as vectors.
    pub fn region(&mut self, region: Region) -> Values {
        let region = &self.r.old[region];
        self.insts(&region.insts);
        self.vectors(&region.yields)
    }

    pub fn insts(&mut self, insts: &[Inst]) {
        let old = self.r.old;
        for &inst in insts {
            self.location = old[inst].location;
            if !self.plan.forms.is_per_lane(inst) {
                self.r.insts(&[inst]);
            } else if old[inst].results.iter().any(|&result| self.plan.forms.form(result) != Form::Varying) {
                self.strided(inst);
            } else {
                let results = self.varying(inst);
                self.bind_vectors(&old[inst].results, &results);
            }
        }
    }

    /// The first lane is the scalar op itself.
    fn strided(&mut self, inst: Inst) {
        let data = &self.r.old[inst];
        self.r.insts(&[inst]);
        let is_moving = |value: Value| !self.plan.forms.is_uniform(value);
        let by_stride: Vec<bool> = match (&data.op, &data.operands[..]) {
            (Op::Binary(Binary::Mul), &[a, b]) => vec![is_moving(a), is_moving(b)],
            (Op::Select, _) => vec![false, true, true],
            _ => vec![true, true],
        };
        let operands = data.operands.iter().zip(by_stride);
        let operands: Values = operands
            .map(|(&value, by_stride)| if by_stride { self.stride(value) } else { self.r.get(value) })
            .collect();
        let stride = self.op(data.op.clone(), &operands, Type::INDEX);
        self.strides.insert(data.results[0], stride);
    }

    fn varying(&mut self, inst: Inst) -> Values {
        let (old, forms) = (self.r.old, &self.plan.forms);
        let data = &old[inst];
        if let Some(&slot) = self.plan.running_totals.get(&inst) {
            return one(self.running_total(inst, slot));
        }
        match (&data.op, &data.operands[..]) {
            (Op::Load, _) => one(self.load_lanes(inst)),
            (Op::Store, _) => {
                self.store_lanes(inst);
                Values::new()
            }
            (Op::Assert(_), _) => {
                self.check(inst);
                Values::new()
            }
            (Op::If, &[condition]) if forms.is_uniform(condition) => {
                self.branch(self.r.get(condition), |lanes, holds| lanes.region(data.regions[usize::from(!holds)]))
            }
            (Op::If, _) => self.masked_branch(inst),
            (Op::For(_), _) if self.plan.transposed.contains_key(&inst) => self.transposing_loop(inst),
            (&Op::For(kind), [start, end, step, inits @ ..]) => {
                let (span, inits) = (Span { start: self.r.get(*start), end: self.r.get(*end) }, self.vectors(inits));
                self.stepped_loop(kind, span, self.r.get(*step), &inits, |lanes, index, carried| {
                    lanes.iteration(inst, index, carried)
                })
            }
            (Op::Reduce(..) | Op::ArgMax, &[extent]) => {
                if has_ordered_lanes(&data.op) {
                    self.r.count(Rewrite::LanesInMemory);
                }
                let ty = self.vector_type(old.ty(old.body_of(inst).yields[0]).element());
                one(in_sequence(self, &data.op, self.r.get(extent), ty, |lanes, index| {
                    lanes.iteration(inst, index, &[])[0]
                }))
            }
            (Op::Cast(Cast::Trunc), &[index])
                if matches!(forms.form(index), Form::Strided(_)) && old.ty(data.results[0]) != Type::BOOL =>
            {
                one(self.strided_vector(index, old.ty(data.results[0]).element()))
            }
            (&Op::Binary(op @ (Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU)), &[a, b])
                if old.const_bits(b).is_none() =>
            {
                one(self.divide(op, a, b))
            }
            (op, operands) => {
                let (operands, ty) = (self.vectors(operands), self.vector_type(old.ty(data.results[0]).element()));
                one(self.op(op.clone(), &operands, ty))
            }
        }
    }

    /// One iteration of an inner loop.
    pub fn iteration(&mut self, inst: Inst, index: Value, carried: &[Value]) -> Values {
        let params = &self.r.old.body_of(inst).params;
        self.prefetch_picked_rows(inst, index);
        self.r.bind(&params[..1], &[index]);
        self.bind_vectors(&params[1..], carried);
        let outer_loop = self.inner_loop.replace((inst, index));
        let yields = self.region(self.r.old[inst].regions[0]);
        self.inner_loop = outer_loop;
        yields
    }

    fn inverted(&mut self, mask: Value) -> Value {
        let ones = self.filled(Scalar::I1, 1);
        self.binary(Binary::Xor, mask, ones)
    }

    /// The lanes of `mask` as bits, and whether there are any.
    pub fn any(&mut self, mask: Value) -> (Value, Value) {
        let (bits, zero) = (self.op(Op::MaskBits, &[mask], Type::INDEX), self.index(0));
        (bits, self.compare(Predicate::Ne, bits, zero))
    }

    /// Reports the first active lane that fails.
    fn check(&mut self, inst: Inst) {
        self.r.count(Rewrite::VectorCheck);
        let data = &self.r.old[inst];
        let operands = self.vectors(&data.operands);
        let fails = self.inverted(operands[0]);
        let fails = self.active_and(fails);
        let (bits, any_fails) = self.any(fails);
        self.when(any_fails, |lanes| {
            let (lane, mut reported) = (lanes.unary(Unary::TrailingZeros, bits), one(lanes.bool(false)));
            reported.extend(operands[1..].iter().map(|&vector| lanes.op(Op::Lane, &[vector, lane], Type::INDEX)));
            lanes.inst(data.op.clone(), &reported, &[]);
        });
    }

    fn masked_branch(&mut self, inst: Inst) -> Values {
        self.r.count(Rewrite::MaskedBranch);
        let (old, outer_mask) = (self.r.old, self.mask);
        let holds = self.vector(old[inst].operands[0]);
        let fails = self.inverted(holds);
        let [then, otherwise] = [(0, holds), (1, fails)].map(|(arm, condition)| {
            let (region, mask) = (old[inst].regions[arm], self.active_and(condition));
            let unused: Values =
                old[inst].results.iter().map(|&result| self.filled(old.ty(result).element(), 0)).collect();
            let is_needed = if self.runs_without_lanes(region) { self.bool(true) } else { self.any(mask).1 };
            self.mask = Some(mask);
            let yields = self.when_else(is_needed, &unused, |lanes| lanes.region(region));
            self.mask = outer_mask;
            yields
        });
        then.into_iter().zip(otherwise).map(|(a, b)| self.select(holds, a, b)).collect()
    }

    /// Whether `region` is harmless and quick with no lane active, so that no branch need skip it.
    fn runs_without_lanes(&self, region: Region) -> bool {
        let (old, forms) = (self.r.old, &self.plan.forms);
        old[region].insts.iter().all(|&inst| match (&old[inst].op, &old[inst].operands[..]) {
            (Op::Load | Op::Store, &[_, address, ..]) => {
                self.plan.compressed.contains(&inst) || matches!(forms.form(address), Form::Strided(Stride::Const(1)))
            }
            (op, _) => op.effect() == Effect::Speculatable,
        })
    }

    /// A prefix over the lanes in logarithmic steps. Binds the carried value, and gives its successor.
    fn running_total(&mut self, inst: Inst, slot: usize) -> Value {
        let old = self.r.old;
        let (&Op::Binary(combiner), &[a, b]) = (&old[inst].op, &old[inst].operands[..]) else {
            unreachable!("the plan matched it")
        };
        let (total, step) = if self.totals.contains_key(&a) { (a, b) } else { (b, a) };
        let (element, before, width) = (old.ty(total).element(), self.totals[&total], self.plan.lanes);
        // Flags are summed in narrow lanes, of which one register holds more.
        let flag = counted_flag(old, step).filter(|_| combiner == Binary::Add);
        let narrow = if flag.is_some() && element == Scalar::I64 { Scalar::I32 } else { element };
        let identity = self.filled(narrow, combiner.identity(narrow).expect("it is a combiner"));
        let flags = flag.map(|flag| self.vector(flag));
        let steps = flags.map(|flags| self.cast(Cast::ExtU, flags, narrow)).unwrap_or_else(|| self.vector(step));
        let mut prefix = self.where_active(steps, identity);
        for distance in
            std::iter::successors(Some(1), |distance| Some(distance * 2)).take_while(|&distance| distance < width)
        {
            let earlier = self.shifted_in(identity, prefix, distance);
            prefix = self.binary(combiner, earlier, prefix);
        }
        let (prefix, befores) = (self.cast(Cast::ExtU, prefix, element), self.broadcast(before));
        let after = self.binary(combiner, befores, prefix);
        let previous = self.shifted_in(befores, after, 1);
        self.vectors.insert(total, previous);
        let strip_total = if let Some(flags) = flags {
            let flags = self.active_and(flags);
            let count = self.count_of(flags);
            self.cast(Cast::Trunc, count, element)
        } else {
            let last = self.index(width as i64 - 1);
            self.op(Op::Lane, &[prefix, last], element.into())
        };
        let next = self.binary(combiner, before, strip_total);
        self.next_totals.insert(slot, next);
        self.r.count(Rewrite::VectorScan);
        after
    }

    /// `vector` moved up by `distance` lanes, with lanes of `fill` below it.
    fn shifted_in(&mut self, fill: Value, vector: Value, distance: usize) -> Value {
        let width = self.plan.lanes;
        shuffle(self, fill, vector, width - distance..2 * width - distance)
    }
}

pub fn shuffle(b: &mut Builder, first: Value, second: Value, lanes: impl IntoIterator<Item = usize>) -> Value {
    let lanes: std::sync::Arc<[u8]> = lanes.into_iter().map(|lane| lane as u8).collect();
    let ty = Type::Vector(b.ty(first).element(), lanes.len() as u8);
    b.op(Op::Shuffle(lanes), &[first, second], ty)
}

impl Deref for Lanes<'_, '_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.r
    }
}

impl DerefMut for Lanes<'_, '_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.r
    }
}
