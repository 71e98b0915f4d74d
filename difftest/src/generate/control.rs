//! Recipes with loops and branches that carry, swap and grow tensors.

use isobit_ir::DType;

use super::sizes::{Dim, Rule};
use super::types::{Kind, Ty, Val, label, typed, types};
use super::{Generator, Language};
use crate::dice::Dice;
use crate::program::{BLOCK, Block, CALLEE, join};

/// Recipes nest in loops and branches up to this many blocks deep.
const MAX_DEPTH: usize = 3;

/// Gets the indices and the carried values.
type NestBody<'a> = dyn FnMut(&mut Generator, &[Val], &[Val]) -> Vec<Val> + 'a;

impl Generator {
    pub fn for_loop(
        &mut self,
        start: usize,
        end: Dim,
        step: usize,
        inits: &[Val],
        build: impl FnOnce(&mut Self, Val, &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        let is_affine = self.language != Language::Iree && self.scopes.len() == 1 && self.dice.percent(15);
        let (dialect, bounds) = if is_affine {
            ("affine", format!("{start} to {} step {step}", self.size_text(end)))
        } else {
            ("scf", format!("{} to {} step {}", self.index(start), self.size(end), self.index(step)))
        };
        let carried = type_list(inits);
        let body =
            self.body(&[&[Ty::index()], &carried[..]].concat(), &[end], |g, params| build(g, params[0], &params[1..]));
        let state = if inits.is_empty() {
            String::new()
        } else {
            format!(" iter_args({}) -> ({})", bindings(&body.params[1..], inits), types(inits))
        };
        let text =
            format!("{dialect}.for {} = {bounds}{state} {}", body.params[0], body.braced(&format!("{dialect}.yield")));
        self.statement(&carried, text, vec![body])
    }

    /// One loop for each of `shape`.
    pub fn nest(&mut self, shape: &[Dim], inits: &[Val], build: &mut NestBody) -> Vec<Val> {
        let Some((&outer, inner)) = shape.split_first() else { return build(self, &[], inits) };
        self.for_loop(0, outer, 1, inits, |g, index, carried| {
            g.nest(inner, carried, &mut |g, indices, carried| build(g, &[&[index], indices].concat(), carried))
        })
    }

    pub fn branch(
        &mut self,
        condition: Val,
        then: impl FnOnce(&mut Self) -> Vec<Val>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Val>,
    ) -> Vec<Val> {
        let arms = [self.body(&[], &[], |g, _| then(g)), self.body(&[], &[], |g, _| otherwise(g))];
        let [then, otherwise] = arms.each_ref().map(|arm| arm.braced("scf.yield"));
        let text = format!("scf.if {condition} -> ({}) {then} else {otherwise}", types(&arms[0].yields));
        self.statement(&type_list(&arms[0].yields), text, arms.into())
    }

    /// A value of the same type, computed from this one and perhaps from other recipes.
    fn updated(&mut self, value: Val) -> Val {
        self.offer(value);
        if value.ty.kind != Kind::Tensor {
            return self.expression(value.ty.element, &[value]);
        }
        let is_exact = !self.language.is_portable() || !value.ty.element.is_float();
        match self.dice.below(100) {
            0..8 => value,
            8..25 => self.poked(value),
            25..42 => self.shifted(value),
            42..50 if is_exact && (1..=3).contains(&value.ty.rank()) => self.scattered(value),
            50..75 if self.scopes.len() <= MAX_DEPTH => {
                self.apply_recipe();
                let newest = self.visible(|ty| *ty == value.ty).pop().unwrap_or(value);
                if newest == value { self.mapped(value) } else { newest }
            }
            _ => self.mapped(value),
        }
    }

    /// A tensor, and perhaps a second of its type and a scalar.
    fn state(&mut self) -> Vec<Val> {
        let first = self.any_tensor();
        let mut state = vec![first];
        if self.dice.percent(50) {
            state.push(self.like(first.ty));
        }
        if self.dice.percent(25) {
            state.push(self.scalar(first.ty.element));
        }
        state
    }

    fn next_state(&mut self, state: &[Val]) -> Vec<Val> {
        let mut next: Vec<Val> = state.iter().map(|&value| self.updated(value)).collect();
        if state.len() > 1 && state[0].ty == state[1].ty {
            match self.dice.below(5) {
                0 | 1 => next.swap(0, 1),
                2 => next[1] = state[0],
                3 => next[1] = next[0],
                _ => {}
            }
        }
        next
    }

    fn trips(&mut self) -> Dim {
        if self.dice.percent(50) { self.dim() } else { Dim::Fixed(self.dice.pick(&[0, 1, 2, 2, 3, 3, 4, 5, 16, 17])) }
    }

    fn condition(&mut self) -> Val {
        self.peek();
        let scalars = self.visible(|ty| matches!(ty.kind, Kind::Scalar | Kind::Index));
        self.convert(scalars[scalars.len() - 1], DType::Bool)
    }

    pub fn carrying_loop(&mut self) {
        let (state, trips) = (self.state(), self.trips());
        let (start, step) = self.dice.pick(&[(0, 1), (0, 1), (0, 1), (1, 1), (0, 2), (2, 3)]);
        let results = self.for_loop(start, trips, step, &state, |g, index, carried| {
            g.offer(index);
            g.next_state(carried)
        });
        results.into_iter().for_each(|result| self.offer(result));
    }

    /// Runs until the data says so, or a few times at most.
    pub fn while_loop(&mut self) {
        let (inits, limit) = ([vec![self.index(0)], self.state()].concat(), self.dice.between(0, 5));
        let (carried, trips) = (type_list(&inits), [Dim::Fixed(limit + 1)]);
        let before = self.body(&carried, &trips, |g, params| {
            params[1..].iter().for_each(|&param| g.offer(param));
            let limit = g.index(limit);
            let is_early = g.compare_by("ult", params[0], limit);
            let is_wanted = if g.dice.percent(50) { g.condition() } else { is_early };
            vec![g.apply("arith.andi", &[is_early, is_wanted])]
        });
        let after = self.body(&carried, &trips, |g, params| {
            let one = g.index(1);
            [vec![g.apply("arith.addi", &[params[0], one])], g.next_state(&params[1..])].concat()
        });
        let text = format!(
            "scf.while ({}) : ({1}) -> ({1}) {{{BLOCK}\n  scf.condition({2}) {3}\n}} do {{{4}{5}",
            bindings(&before.params, &inits),
            types(&inits),
            before.yields[0],
            typed(&before.params),
            label(&after.params),
            &after.braced("scf.yield")[1..]
        );
        self.statement(&carried, text, vec![before, after]).into_iter().skip(1).for_each(|result| self.offer(result));
    }

    pub fn conditional(&mut self) {
        let (state, condition) = (self.state(), self.condition());
        let results = self.branch(condition, |g| g.next_state(&state), |g| g.next_state(&state));
        results.into_iter().for_each(|result| self.offer(result));
    }

    pub fn switch(&mut self) {
        let state = self.state();
        let choice = self.some_index(Dim::Fixed(4));
        let arms = [(); 3].map(|()| self.body(&[], &[], |g, _| g.next_state(&state)));
        let [first, second, default] = arms.each_ref().map(|arm| arm.braced("scf.yield"));
        let text = format!(
            "scf.index_switch {choice} -> {}\ncase 0 {first}\ncase 2 {second}\ndefault {default}",
            types(&state)
        );
        self.statement(&type_list(&state), text, arms.into()).into_iter().for_each(|result| self.offer(result));
    }

    /// Each trip makes a tensor longer, or only some do.
    pub fn growing_loop(&mut self) {
        let (piece, trips) = (self.tensor(1, 3), self.trips());
        let (axis, start) = (self.dice.pick(&[0, 0, 0, piece.ty.rank() - 1]), self.dim());
        let start = self.like(piece.ty.with_dim(axis, start));
        let start = self.obscured(start, axis);
        let added = self.sizes.product(trips, piece.ty.shape[axis]);
        let bound = self.sizes.sum(start.ty.shape[axis], added);
        let length = self.sizes.dynamic(Rule::AtMost(bound));
        let init = Val { ty: start.ty.with_dim(axis, length), ..start };
        let result = self.for_loop(0, trips, 1, &[init], |g, index, carried| {
            g.offer(index);
            let grow = |g: &mut Self| {
                let more = g.mapped(piece);
                let parts = g.dice.pick(&[[carried[0], more], [carried[0], more], [more, carried[0]]]);
                vec![g.joined(&parts, axis, length)]
            };
            if g.dice.percent(60) {
                return grow(g);
            }
            let is_wanted = g.condition();
            g.branch(is_wanted, grow, |_| carried.to_vec())
        });
        self.offer(result[0]);
    }

    /// Rewrites a tensor one row at a time, in order or in parallel.
    pub fn row_loop(&mut self) {
        let tensor = self.tensor(2, 4);
        let (ty, rows) = (tensor.ty, tensor.ty.shape[0]);
        let new_row = |g: &mut Self, source: Val, index: Val| {
            let place = g.row_place(ty, index);
            let shape = if g.dice.percent(50) { ty.without_axis(0).shape } else { ty.with_dim(0, Dim::Fixed(1)).shape };
            let row = g.slice_at(source, &shape, &place);
            (g.updated(row), place)
        };
        if self.language == Language::Iree || self.dice.percent(60) {
            let result = self.for_loop(0, rows, 1, &[tensor], |g, index, carried| {
                let source = g.dice.pick(&[tensor, carried[0]]);
                let (row, place) = new_row(g, source, index);
                vec![g.insert_at(row, carried[0], &place)]
            });
            return self.offer(result[0]);
        }
        let (start, count, mut place) = (self.destination(ty), self.size_text(rows), String::new());
        let body = self.body(&[Ty::index(), ty], &[rows], |g, params| {
            let row;
            (row, place) = new_row(g, tensor, params[0]);
            vec![row]
        });
        let (index, shared, row) = (body.params[0], body.params[1], body.yields[0]);
        let text = format!(
            "scf.forall ({index}) in ({count}) shared_outs({shared} = {start}) -> ({ty}) {{{BLOCK}\n  scf.forall.in_parallel {{\n    \
             tensor.parallel_insert_slice {row} into {shared}{place} : {} into {ty}\n  }}\n}}",
            row.ty
        );
        let result = self.statement(&[ty], text, vec![body]);
        self.offer(result[0]);
    }

    /// Each element comes from a loop of its own, whose length may depend on the element.
    pub fn inner_loop(&mut self) {
        let (tensor, bound) = (self.any_tensor(), self.trips());
        let result = self.map(tensor.ty, &[tensor], |g, elements| {
            let mut trips = bound;
            if g.dice.percent(50) {
                let count = g.wrap_index(elements[0], bound);
                trips = g.computed_dim(count, bound);
            }
            g.for_loop(0, trips, 1, elements, |g, index, carried| {
                vec![g.expression(tensor.ty.element, &[carried[0], index])]
            })[0]
        });
        self.offer(result);
    }

    /// Folds a tensor into a scalar in explicit loops.
    pub fn folding_loop(&mut self) {
        let tensor = self.tensor(1, 2);
        let element = self.accumulator(tensor.ty.element);
        let start = self.scalar(element);
        let result = self.nest(&tensor.ty.shape, &[start], &mut |g, at, carried| {
            let update = g.extract(tensor, at);
            vec![g.accumulate(carried[0], update)]
        });
        self.offer_rounded(result[0]);
    }

    /// A check of the program's own, on a size.
    pub fn assertion(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let (size, banned) = (self.measure(tensor, axis), self.dice.pick(&[0, 1, 3, 16]));
        let banned = self.index(banned);
        let holds = self.compare_by("ne", size, banned);
        self.effect(format!("cf.assert {holds}, \"this size is not allowed\""));
    }

    /// Moves the update of some values into a function of its own. The inputs that it asks for are passed on.
    pub fn function_call(&mut self) {
        let mut arguments = self.state();
        let results = type_list(&arguments);
        let mut callee = Generator::new(Dice::new(self.dice.bits(), 0), self.language);
        (callee.sizes, callee.repeats) = (std::mem::take(&mut self.sizes), self.repeats.clone());
        let body = callee.body(&results, &[], |g, params| {
            params.iter().for_each(|&param| g.offer(param));
            g.next_state(params)
        });
        self.sizes = callee.sizes;
        arguments.extend(callee.inputs.iter().map(|input| self.input(input.value.ty, input.range)));
        let params = body.params.iter().chain(callee.inputs.iter().map(|input| &input.value)).map(|param| param.var);
        callee.program.body = Block { params: params.collect(), ..body.block };
        callee.program.outputs = body.yields.iter().map(|value| value.var).collect();
        let (position, types) = (self.program.callees.len(), types(&arguments));
        self.program.callees.push(callee.program);
        let text = format!("func.call {CALLEE}{position}({}) : ({types}) -> ({})", join(arguments), join(&results));
        self.statement(&results, text, Vec::new()).into_iter().for_each(|result| self.offer(result));
    }

    /// A loop of a few trips, written with branches between blocks.
    pub fn branching_loop(&mut self) {
        let (state, limit) = (self.any_tensor(), self.dice.between(1, 3));
        let (ty, [zero, one, trips]) = (state.ty, [0, 1, limit].map(|value| self.index(value)));
        let body = self.body(&[Ty::index(), ty], &[Dim::Fixed(limit)], |g, params| {
            let count = g.apply("arith.addi", &[params[0], one]);
            vec![g.compare_by("ult", count, trips), count, g.updated(params[1])]
        });
        let (head, next) = (label(&body.params).replace("^bb0", "^again"), body.yields[2]);
        let text = format!(
            "scf.execute_region -> {ty} {{\n  cf.br ^again({}){head}{BLOCK}\n  cf.cond_br {}, ^again({}), ^done\n^done:\n  \
             scf.yield {next:#}\n}}",
            typed(&[zero, state]),
            body.yields[0],
            typed(&body.yields[1..])
        );
        let result = self.statement(&[ty], text, vec![body]);
        self.offer(result[0]);
    }

    /// A histogram or the like, one element at a time.
    pub fn tallying_loop(&mut self) {
        let (target, updates) = (self.tensor(1, 2), self.tensor(1, 1));
        let places: Vec<Val> = target.ty.shape.iter().map(|&dim| self.indices(&updates.ty.shape, dim)).collect();
        let result = self.nest(&updates.ty.shape, &[target], &mut |g, at, carried| {
            let place = |&indices: &Val| {
                let index = g.extract(indices, at);
                g.as_index(index)
            };
            let place: Vec<Val> = places.iter().map(place).collect();
            let (current, update) = (g.extract(carried[0], &place), g.extract(updates, at));
            let update = g.expression(target.ty.element, &[update]);
            let total = g.accumulate(current, update);
            vec![g.insert(carried[0], total, &place)]
        });
        self.offer(result[0]);
    }

    /// An elementwise op, written as loops that fill a tensor.
    pub fn filling_loop(&mut self) {
        let tensor = self.tensor(1, 3);
        let start = self.destination(tensor.ty);
        let result = self.nest(&tensor.ty.shape, &[start], &mut |g, at, carried| {
            let element = g.extract(tensor, at);
            let element = g.expression(tensor.ty.element, &[element]);
            vec![g.insert(carried[0], element, at)]
        });
        self.offer(result[0]);
    }
}

fn type_list(values: &[Val]) -> Vec<Ty> {
    values.iter().map(|value| value.ty).collect()
}

fn bindings(params: &[Val], inits: &[Val]) -> String {
    join(params.iter().zip(inits).map(|(param, init)| format!("{param} = {init}")))
}
