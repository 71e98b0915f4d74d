//! Recipes for scans, gathers, scatters, compaction and sorting.

use isobit_ir::DType;

use super::scalars::addition;
use super::sizes::{Dim, Rule};
use super::types::{MAX_RANK, Ty, Val, typed, types, upto};
use super::{Generator, Language};

impl Generator {
    /// The dialect of scans and scatters, if the language has one.
    fn extension(&mut self) -> Option<&'static str> {
        match self.language {
            Language::Upstream => None,
            Language::Iree => Some("iree_linalg_ext"),
            _ => Some(self.dice.pick(&["tm_tensor", "tm_tensor", "iree_linalg_ext"])),
        }
    }

    pub fn scan(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let element = self.accumulator(tensor.ty.element);
        let (tensor, is_inclusive) = (self.converted(tensor, element), self.dice.percent(70));
        let results = self.scanned(tensor, axis, is_inclusive, Self::accumulate);
        // Dialects disagree on what an exclusive scan leaves in its accumulator.
        let count = if self.language.is_portable() { 1 } else { self.dice.between(1, results.len()) };
        results[..count].iter().for_each(|&result| self.offer_rounded(result));
    }

    /// The scan, and the accumulator if the op has one.
    fn scanned(
        &mut self,
        tensor: Val,
        axis: usize,
        is_inclusive: bool,
        combine: fn(&mut Self, Val, Val) -> Val,
    ) -> Vec<Val> {
        let ty = tensor.ty;
        let Some(dialect) = self.extension().filter(|_| self.dice.percent(75)) else {
            return vec![self.scan_loop(tensor, axis, combine)];
        };
        let zero = self.number(ty.element, 0.0);
        let outs = [self.empty(ty), self.filled(ty.without_axis(axis), zero)];
        let body = self.body(&[Ty::scalar(ty.element); 2], &ty.shape, |g, pair| vec![combine(g, pair[0], pair[1])]);
        let text = format!(
            "{dialect}.scan dimension({axis}) inclusive({is_inclusive}) ins({tensor:#}) outs({}) {} -> {}",
            typed(&outs),
            body.labelled(&format!("{dialect}.yield")),
            types(&outs)
        );
        self.statement(&outs.map(|out| out.ty), text, vec![body])
    }

    /// An inclusive scan whose state is carried, or read back from the element before.
    fn scan_loop(&mut self, tensor: Val, axis: usize, combine: fn(&mut Self, Val, Val) -> Val) -> Val {
        let (ty, reads_back) = (tensor.ty, self.dice.percent(40));
        let start = if reads_back { tensor } else { self.destination(ty) };
        self.nest(&ty.without_axis(axis).shape, &[start], &mut |g, outer, carried| {
            let at = |index: Val| [&outer[..axis], &[index], &outer[axis..]].concat();
            let inits = if reads_back { vec![carried[0]] } else { vec![carried[0], g.number(ty.element, 0.0)] };
            let results = g.for_loop(usize::from(reads_back), ty.shape[axis], 1, &inits, |g, index, carried| {
                let state = carried.get(1).copied().unwrap_or_else(|| {
                    let one = g.index(1);
                    let before = g.apply("arith.subi", &[index, one]);
                    g.extract(carried[0], &at(before))
                });
                let element = g.extract(tensor, &at(index));
                let next = combine(g, state, element);
                [g.insert(carried[0], next, &at(index)), next][..carried.len()].to_vec()
            });
            vec![results[0]]
        })[0]
    }

    pub fn gather(&mut self) {
        let table = self.tensor(1, 4);
        let (rank, axis) = (table.ty.rank(), self.dice.below(table.ty.rank()));
        // Either whole slices are picked, or single elements along the axis.
        let is_along = self.dice.percent(30);
        let picks = if is_along { self.shape(1, 1) } else { self.shape(0, 2) };
        let shape = [&table.ty.shape[..axis], &picks, &table.ty.shape[axis + 1..]].concat();
        let axes = if is_along { upto(rank) } else { (axis..axis + picks.len()).collect() };
        let indices = self.indices(if is_along { &shape } else { &picks }, table.ty.shape[axis]);
        let result = self.map_with(table.ty.with_shape(&shape), &[(indices, axes)], |g, elements| {
            let index = |other: usize| match other.cmp(&axis) {
                std::cmp::Ordering::Less => g.loop_index(other),
                std::cmp::Ordering::Equal => g.as_index(elements[0]),
                std::cmp::Ordering::Greater => g.loop_index(other + picks.len() - 1),
            };
            let at: Vec<Val> = (0..rank).map(index).collect();
            g.extract(table, &at)
        });
        self.offer(result);
    }

    /// Reverses, rotates, repeats or shifts one axis by arithmetic on its index.
    pub fn reindex(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let (size, one, amount) = (self.size(tensor.ty.shape[axis]), self.index(1), self.dice.between(1, 5));
        let (amount, last) = (self.index(amount), self.apply("arith.subi", &[size, one]));
        let result = self.tabulate(tensor.ty, |g, indices| {
            let (mut at, ahead) = (indices.to_vec(), g.apply("arith.addi", &[indices[axis], amount]));
            at[axis] = match g.dice.below(9) {
                0 => g.apply("arith.subi", &[last, indices[axis]]),
                1 => g.apply("arith.remui", &[ahead, size]),
                2 => g.apply("arith.minsi", &[ahead, last]),
                3 => g.apply("arith.divsi", &[indices[axis], amount]),
                4 => g.op(
                    Ty::index(),
                    format!("affine.apply affine_map<(d0) -> (d0 floordiv 4 * 2 + d0 mod 2)>({})", indices[axis]),
                ),
                5 => g.op(
                    Ty::index(),
                    format!("affine.min affine_map<(d0)[s0] -> (d0 * 2, s0)>({})[{last}]", indices[axis]),
                ),
                6 => {
                    let name = g.dice.pick(&["divu", "rems", "floordivs", "ceildivu", "and", "minu", "shru"]);
                    g.op(Ty::index(), format!("index.{name} {}, {amount}", indices[axis]))
                }
                _ => {
                    at[axis] = ahead;
                    let is_inside = g.compare_by("slt", ahead, size);
                    return g.branch(
                        is_inside,
                        |g| vec![g.extract(tensor, &at)],
                        |g| vec![g.scalar(tensor.ty.element)],
                    )[0];
                }
            };
            g.extract(tensor, &at)
        });
        self.offer(result);
    }

    pub fn scatter(&mut self) {
        let target = self.tensor(1, 3);
        let result = self.scattered(target);
        self.offer_rounded(result);
    }

    /// `target` with some of its rows updated, many of them more than once.
    pub fn scattered(&mut self, target: Val) -> Val {
        let fitting = self.visible(|ty| ty.rank() == target.ty.rank() && *ty == target.ty.with_dim(0, ty.shape[0]));
        let updates = self.dice.recent(&fitting).filter(|_| self.dice.percent(40)).unwrap_or_else(|| {
            let ty = target.ty.with_dim(0, self.dim());
            self.fresh(ty)
        });
        let indices = self.indices(&updates.ty.shape[..1], target.ty.shape[0]);
        // IREE leaves the order of updates open.
        let replaces = self.language != Language::Iree && self.dice.percent(30);
        self.scatter_rows(target, indices, updates, if replaces { |_, _, update| update } else { Self::accumulate })
    }

    fn scatter_rows(
        &mut self,
        target: Val,
        indices: Val,
        updates: Val,
        combine: fn(&mut Self, Val, Val) -> Val,
    ) -> Val {
        let Some(dialect) = self.extension().filter(|_| self.dice.percent(80)) else {
            return self.nest(&updates.ty.shape, &[target], &mut |g, at, carried| {
                let (row, update) = (g.extract(indices, &at[..1]), g.extract(updates, at));
                let at = [&[g.as_index(row)], &at[1..]].concat();
                let current = g.extract(carried[0], &at);
                let combined = combine(g, current, update);
                vec![g.insert(carried[0], combined, &at)]
            })[0];
        };
        let column = self.expand(indices, 0, [indices.ty.shape[0], Dim::Fixed(1)]);
        let map = if dialect == "tm_tensor" { "{dimension_map = array<i64: 0>}" } else { "dimension_map = [0]" };
        let params = [Ty::scalar(target.ty.element); 2];
        let body = self.body(&params, &updates.ty.shape, |g, pair| vec![combine(g, pair[1], pair[0])]);
        let text = format!(
            "{dialect}.scatter {map} unique_indices(false) ins({}) outs({target:#}) {} -> {}",
            typed(&[updates, column]),
            body.labelled(&format!("{dialect}.yield")),
            target.ty
        );
        self.statement(&[target.ty], text, vec![body])[0]
    }

    /// The elements or positions that pass a test, so that the size depends on the data.
    pub fn compaction(&mut self) {
        let tensor = self.tensor(1, 1);
        let (length, flags) = (tensor.ty.shape[0], self.shaped(&tensor.ty.shape));
        let mask = self.converted(flags, DType::Bool);
        let (packed, count) =
            if self.dice.percent(65) { self.pack_by_scan(tensor, mask) } else { self.pack_by_loop(tensor, mask) };
        let kept = self.sizes.dynamic(Rule::AtMost(length));
        self.name_size(kept, count);
        let ty = packed.ty.with_dim(0, kept);
        let result = self.op(ty, format!("tensor.extract_slice {packed}[0] [{count}] [1] : {} to {ty}", packed.ty));
        self.offer(result);
    }

    fn pack_by_scan(&mut self, tensor: Val, mask: Val) -> (Val, Val) {
        let counter = self.dice.pick(&[DType::I32, DType::I64]);
        let counters = mask.ty.with_element(counter);
        let add: fn(&mut Self, Val, Val) -> Val = |g, a, b| g.apply(addition(a.ty.element), &[a, b]);
        let ones = self.map(counters, &[mask], |g, flag| {
            g.op(Ty::scalar(counter), format!("arith.extui {:#} to {}", flag[0], counter.name()))
        });
        let ranks = self.scanned(ones, 0, true, add)[0];
        let slots = self.map(counters, &[ranks], |g, rank| {
            let (one, zero) = (g.number(counter, 1.0), g.number(counter, 0.0));
            let slot = g.apply("arith.subi", &[rank[0], one]);
            g.apply("arith.maxsi", &[slot, zero])
        });
        let wants_positions = self.dice.percent(50);
        let ty = if wants_positions { counters } else { tensor.ty };
        let zero = self.number(ty.element, 0.0);
        let updates = self.map(ty, &[ones, mask, tensor], |g, elements| {
            if !wants_positions {
                return g.select(elements[1], elements[2], zero);
            }
            let index = g.loop_index(0);
            let position = g.convert(index, counter);
            g.apply("arith.muli", &[position, elements[0]])
        });
        let zeros = self.filled(ty, zero);
        let (packed, total) =
            (self.scatter_rows(zeros, slots, updates, add), self.reduce_axis(ones, 0, "arith.addi", 0.0));
        let count = self.extract(total, &[]);
        (packed, self.as_index(count))
    }

    fn pack_by_loop(&mut self, tensor: Val, mask: Val) -> (Val, Val) {
        let inits = [self.destination(tensor.ty), self.index(0)];
        let results = self.for_loop(0, tensor.ty.shape[0], 1, &inits, |g, index, carried| {
            let is_kept = g.extract(mask, &[index]);
            let keep = |g: &mut Self| {
                let (element, one) = (g.extract(tensor, &[index]), g.index(1));
                vec![g.insert(carried[0], element, &carried[1..]), g.apply("arith.addi", &[carried[1], one])]
            };
            g.branch(is_kept, keep, |_| carried.to_vec())
        });
        (results[0], results[1])
    }

    /// Reads one element and writes another, where there are any.
    pub fn poked(&mut self, tensor: Val) -> Val {
        let poke = |g: &mut Self| {
            let mut somewhere = || -> Vec<Val> { tensor.ty.shape.iter().map(|&dim| g.some_index(dim)).collect() };
            let (from, to) = (somewhere(), somewhere());
            let old = g.extract(tensor, &from);
            let new = g.expression(tensor.ty.element, &[old]);
            vec![g.insert(tensor, new, &to)]
        };
        if self.dice.percent(50) {
            return poke(self)[0];
        }
        let (zero, mut least) = (self.index(0), self.index(1));
        for dim in tensor.ty.shape {
            let size = self.size(dim);
            least = self.apply("arith.minui", &[least, size]);
        }
        let has_elements = self.compare_by("ne", least, zero);
        self.branch(has_elements, poke, |_| vec![tensor])[0]
    }

    pub fn some_index(&mut self, dim: Dim) -> Val {
        if self.dice.percent(30) {
            return self.index(0);
        }
        let scalar = self.scalar(DType::I64);
        self.wrap_index(scalar, dim)
    }

    pub fn poke(&mut self) {
        let tensor = self.any_tensor();
        let result = self.poked(tensor);
        self.offer(result);
    }

    /// Makes a scalar for later expressions, from an element or a size.
    pub fn peek(&mut self) {
        let tensor = self.any_tensor();
        let scalar = if tensor.ty.rank() > 0 && self.dice.percent(40) {
            let axis = self.dice.below(tensor.ty.rank());
            self.measure(tensor, axis)
        } else {
            let at: Vec<Val> = tensor.ty.shape.iter().map(|&dim| self.some_index(dim)).collect();
            self.extract(tensor, &at)
        };
        self.offer(scalar);
    }

    /// Sorts keys along an axis, and a second tensor with them.
    pub fn sort(&mut self) {
        let keys = self.tensor(1, MAX_RANK - 2);
        let keys = self.restricted(keys, &[DType::I32, DType::I64, DType::I8, DType::F32]);
        let (axis, operands) = (self.dice.below(keys.ty.rank()), [keys, self.shaped(&keys.ty.shape)]);
        let operands = &operands[..self.dice.between(1, 2)];
        let params: Vec<Ty> = operands.iter().flat_map(|operand| [Ty::scalar(operand.ty.element); 2]).collect();
        let predicate = self.dice.pick(if keys.ty.element.is_float() { &["olt", "ogt"] } else { &["slt", "sgt"] });
        let repeats = [&keys.ty.shape[..], &[Dim::Fixed(16)]].concat();
        let body = self.body(&params, &repeats, |g, pairs| vec![g.compare_by(predicate, pairs[0], pairs[1])]);
        let text = format!(
            "iree_linalg_ext.sort dimension({axis}) outs({}) {} -> {}",
            typed(operands),
            body.labelled("iree_linalg_ext.yield"),
            types(operands)
        );
        let results: Vec<Ty> = operands.iter().map(|operand| operand.ty).collect();
        self.statement(&results, text, vec![body]).into_iter().for_each(|result| self.offer(result));
    }

    /// The largest or smallest few of each line, with their positions.
    pub fn top_k(&mut self) {
        let keys = self.tensor(1, MAX_RANK - 2);
        let (keys, axis) = (self.restricted(keys, &[DType::F32, DType::I32]), self.dice.below(keys.ty.rank()));
        let (ty, is_float) = (keys.ty.with_dim(axis, Dim::Fixed(self.dice.between(1, 4))), keys.ty.element.is_float());
        let (predicate, worst) = self.dice.pick(if is_float {
            &[("ogt", f64::NEG_INFINITY), ("olt", 1.0)]
        } else {
            &[("sgt", -999.0), ("slt", 2.0)]
        });
        let starts = [self.number(ty.element, worst), self.number(DType::I32, 0.0)];
        let outs = starts.map(|start| self.filled(ty.with_element(start.ty.element), start));
        let repeats = [&keys.ty.shape[..], &[Dim::Fixed(16)]].concat();
        let body = self
            .body(&[Ty::scalar(ty.element); 2], &repeats, |g, pair| vec![g.compare_by(predicate, pair[0], pair[1])]);
        let region = body.labelled("iree_linalg_ext.yield");
        let text = format!(
            "iree_linalg_ext.topk dimension({axis}) ins({keys:#}) outs({}) {region} -> {}",
            typed(&outs),
            types(&outs)
        );
        self.statement(&outs.map(|out| out.ty), text, vec![body]).into_iter().for_each(|result| self.offer(result));
    }
}
