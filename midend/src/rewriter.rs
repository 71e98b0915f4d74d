//! The driver of most passes: builds a function anew, letting the pass replace any instruction on the way.
//!
//! The [`Builder`] simplifies everything that goes through it. A region can be copied any number of times with
//! different arguments, which is all that inlining, fusion and unrolling need.

use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Builder, Function, Inst, Module, Op, Region, Type, Value, Values};

use crate::dead_code::remove_dead_code;
use crate::{Context, Rewrite};

/// Gives the new values for an old instruction's results, or `None` to have it copied. A rule that gives no values
/// for an instruction with results binds them itself.
pub type Rule<'a, S> = fn(&mut Rewriter<'a, S>, Inst) -> Option<Values>;

/// Dereferences to the builder of the new function.
pub struct Rewriter<'a, S> {
    pub old: &'a Function,
    pub context: &'a mut Context,
    pub state: S,
    /// Whether each tensor becomes a buffer followed by its sizes.
    spreads_tensors: bool,
    builder: Builder,
    rule: Rule<'a, S>,
    map: SecondaryMap<Value, Values>,
}

/// Replaces each function by what `rebuild` makes of it, if anything. Tells whether any was replaced.
pub fn rebuild_each(module: &mut Module, mut rebuild: impl FnMut(&Function) -> Option<Function>) -> bool {
    module.functions.values_mut().filter_map(|func| rebuild(func).map(|new| *func = new)).count() > 0
}

impl<'a, S> Rewriter<'a, S> {
    pub fn new(old: &'a Function, context: &'a mut Context, state: S, rule: Rule<'a, S>) -> Self {
        let (builder, map) = (Builder::new(&old.name), SecondaryMap::new());
        Rewriter { old, context, state, spreads_tensors: false, builder, rule, map }
    }

    pub fn spreading_tensors(self) -> Self {
        Rewriter { spreads_tensors: true, ..self }
    }

    pub fn run(self) -> Function {
        self.run_if(|_| true).expect("the result is wanted")
    }

    /// Gives the new function if `is_wanted` says so of the final state.
    pub fn run_if(mut self, is_wanted: impl FnOnce(&S) -> bool) -> Option<Function> {
        let old = self.old;
        let mut params = Values::new();
        for &param in &old[old.body].params {
            for (position, ty) in self.new_types(old.ty(param)).enumerate() {
                let is_size = position > 0 || old.size_params.contains(&param);
                params.push(if is_size { self.size_param() } else { self.param(ty) });
            }
        }
        let results = self.region(old.body, &params);
        let mut func = self.builder.into_function(&results, old.signature.clone());
        is_wanted(&self.state).then(|| {
            remove_dead_code(&mut func);
            func
        })
    }

    pub fn count(&mut self, rewrite: Rewrite) {
        self.context.count(rewrite);
    }

    /// The new value for an old one; for a spread tensor, its buffer.
    pub fn get(&self, old: Value) -> Value {
        self.resolve(self.map[old][0])
    }

    /// Like [`Rewriter::get`], for a value that may not have been reached yet.
    pub fn get_if_visible(&self, old: Value) -> Option<Value> {
        self.map[old].first().map(|&new| self.resolve(new)).filter(|&new| self.is_visible(new))
    }

    pub fn get_all(&self, old: &[Value]) -> Values {
        old.iter().flat_map(|&value| &self.map[value]).map(|&value| self.resolve(value)).collect()
    }

    pub fn operands(&self, inst: Inst) -> Values {
        self.get_all(&self.old[inst].operands)
    }

    pub fn bind(&mut self, old: &[Value], mut new: &[Value]) {
        for &value in old {
            let (own, rest) = new.split_at(self.new_types(self.old.ty(value)).count());
            (self.map[value], new) = (own.into(), rest);
        }
    }

    /// Emits an old region at the current point, and gives what it yields.
    pub fn region(&mut self, region: Region, arguments: &[Value]) -> Values {
        let region = &self.old[region];
        self.bind(&region.params, arguments);
        self.insts(&region.insts);
        self.get_all(&region.yields)
    }

    /// Emits the first region of an old instruction.
    pub fn body(&mut self, inst: Inst, arguments: &[Value]) -> Values {
        self.region(self.old[inst].regions[0], arguments)
    }

    /// Emits the body of another function.
    pub fn inline(&mut self, callee: &'a Function, arguments: &[Value]) -> Values {
        let caller = std::mem::replace(&mut self.old, callee);
        let saved = std::mem::take(&mut self.map);
        let results = self.region(callee.body, arguments);
        (self.old, self.map) = (caller, saved);
        results
    }

    pub fn insts(&mut self, insts: &[Inst]) {
        let (old, outer_location) = (self.old, self.location);
        for &inst in insts {
            self.location = old[inst].location;
            let results = (self.rule)(self, inst).unwrap_or_else(|| self.copy(inst));
            if !results.is_empty() {
                self.bind(&old[inst].results, &results);
            }
        }
        self.location = outer_location;
    }

    /// Copies an instruction; those in its regions still go through the rule.
    pub fn copy(&mut self, inst: Inst) -> Values {
        let (old, operands) = (self.old, self.operands(inst));
        let data = &old[inst];
        match (&data.op, &data.regions[..]) {
            (Op::If, &[then, otherwise]) => {
                let results = self.branch(operands[0], |r, holds| r.region(if holds { then } else { otherwise }, &[]));
                self.without_agreeing_arms(results)
            }
            (Op::For(_), _) => self.copy_loop(inst, &operands, |r, params| r.body(inst, params)),
            (op, []) => {
                let types: Vec<Type> = data.results.iter().flat_map(|&result| self.new_types(old.ty(result))).collect();
                self.inst(op.clone(), &operands, &types)
            }
            (op, [first, others @ ..]) => {
                let mut pending = self.begin(op.clone(), &operands);
                let mut yields = self.region(*first, &pending.params);
                for &second in others {
                    self.next_region(&mut pending, &yields);
                    yields = self.region(second, &pending.params);
                }
                self.finish(pending, &yields)
            }
        }
    }

    /// Copies a `For` with the given operands, and with `body` in place of its region.
    pub fn copy_loop(
        &mut self,
        inst: Inst,
        operands: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let (old, inits) = (self.old, &operands[3..]);
        let Op::For(kind) = old[inst].op else { unreachable!("the caller matched a loop") };
        let (old_params, old_yields) = (&old.body_of(inst).params[1..], &old.body_of(inst).yields);
        // A carried value that is only ever its initial one.
        let is_fixed =
            |slot: usize| old_yields[slot] == old_params[slot] || old_yields[slot] == old[inst].operands[3 + slot];
        let may_fix = !self.spreads_tensors;
        let fixed = |values: &[Value]| -> Values {
            let choose = |(slot, &value)| if may_fix && is_fixed(slot) { inits[slot] } else { value };
            values.iter().enumerate().map(choose).collect()
        };
        let span = Span { start: operands[0], end: operands[1] };
        let results = self.stepped_loop(kind, span, operands[2], inits, |r, index, carried| {
            body(r, &[&[index], &fixed(carried)[..]].concat())
        });
        fixed(&results)
    }

    fn without_agreeing_arms(&self, results: Values) -> Values {
        let agreed = |result: Value| {
            let inst = self.producer(result).filter(|inst| inst.op == Op::If)?;
            let [then, otherwise] = [0, 1].map(|arm| self[inst.regions[arm]].yields[self.slot(result)]);
            (then == otherwise).then_some(then)
        };
        results.into_iter().map(|result| agreed(result).unwrap_or(result)).collect()
    }

    fn new_types(&self, ty: Type) -> impl Iterator<Item = Type> + use<S> {
        let is_spread = self.spreads_tensors && ty.is_tensor();
        let (first, sizes) = if is_spread { (Type::Buffer(ty.element()), ty.rank()) } else { (ty, 0) };
        std::iter::once(first).chain(std::iter::repeat_n(Type::INDEX, sizes))
    }
}

impl<S> Deref for Rewriter<'_, S> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl<S> DerefMut for Rewriter<'_, S> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}
