//! Recipes written with `linalg.generic`: maps, reductions, contractions and the chains that fuse.

use isobit_ir::DType;

use super::Generator;
use super::scalars::addition;
use super::sizes::Dim;
use super::types::{Kind, MAX_RANK, Ty, Val, select, typed, types, upto};
use crate::program::join;

/// A tensor or a memref, and the loop that indexes each of its axes.
pub type Access = (Val, Vec<usize>);

impl Generator {
    /// Loops that the first output does not use are reductions. `build` gets the elements of inputs, then outputs.
    pub fn generic(
        &mut self,
        loops: &[Dim],
        ins: &[Access],
        outs: &[Access],
        build: impl FnOnce(&mut Self, &[Val]) -> Vec<Val>,
    ) -> Vec<Val> {
        let accesses = [ins, outs].concat();
        let maps = join(accesses.iter().map(|(_, axes)| indexing_map(loops.len(), axes)));
        let kinds =
            join((0..loops.len()).map(|axis| if outs[0].1.contains(&axis) { "\"parallel\"" } else { "\"reduction\"" }));
        let operands: Vec<Val> = accesses.iter().map(|(value, _)| *value).collect();
        let params: Vec<Ty> = operands.iter().map(|operand| Ty::scalar(operand.ty.element)).collect();
        let body = self.body(&params, loops, build);
        let (ins, outs) = operands.split_at(ins.len());
        let ins = if ins.is_empty() { String::new() } else { format!("ins({}) ", typed(ins)) };
        let results: Vec<Ty> = outs.iter().map(|out| out.ty).filter(|ty| ty.kind == Kind::Tensor).collect();
        let arrow = if results.is_empty() { String::new() } else { format!(" -> ({})", types(outs)) };
        let text = format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n    {ins}outs({}) {}{arrow}",
            typed(outs),
            body.labelled("linalg.yield")
        );
        self.statement(&results, text, vec![body])
    }

    /// One element for each point of the output, which `ins` index as they say.
    pub fn map_with(&mut self, ty: Ty, ins: &[Access], build: impl FnOnce(&mut Self, &[Val]) -> Val) -> Val {
        let out = (self.destination(ty), upto(ty.rank()));
        self.generic(&ty.shape, ins, &[out], |g, elements| vec![build(g, &elements[..ins.len()])])[0]
    }

    /// Element by element, on operands of the result's shape.
    pub fn map(&mut self, ty: Ty, operands: &[Val], build: impl FnOnce(&mut Self, &[Val]) -> Val) -> Val {
        let ins: Vec<Access> = operands.iter().map(|&operand| (operand, upto(ty.rank()))).collect();
        self.map_with(ty, &ins, build)
    }

    /// Computes each element from its indices.
    pub fn tabulate(&mut self, ty: Ty, build: impl FnOnce(&mut Self, &[Val]) -> Val) -> Val {
        if ty.rank() == 0 || self.dice.percent(60) {
            return self.map(ty, &[], |g, _| {
                let indices: Vec<Val> = (0..ty.rank()).map(|axis| g.loop_index(axis)).collect();
                build(g, &indices)
            });
        }
        let sizes = self.dynamic_sizes(ty);
        let body = self.body(&vec![Ty::index(); ty.rank()], &ty.shape, |g, indices| vec![build(g, indices)]);
        self.statement(&[ty], format!("tensor.generate {sizes} {} : {ty}", body.labelled("tensor.yield")), vec![body])
            [0]
    }

    pub fn loop_index(&mut self, axis: usize) -> Val {
        self.op(Ty::index(), format!("linalg.index {axis} : index"))
    }

    /// `tensor` and up to two others, which may be broadcast or transposed against it.
    fn companions(&mut self, tensor: Val) -> Vec<Access> {
        let rank = tensor.ty.rank();
        let mut ins = vec![(tensor, upto(rank))];
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 1, 2]) {
            let axes = match self.dice.below(10) {
                0..5 => upto(rank),
                5..9 => self.dice.subset(rank, 55),
                _ => self.dice.permutation(rank),
            };
            ins.push((self.shaped(&select(&tensor.ty.shape, &axes)), axes));
        }
        ins
    }

    /// An expression of the elements, and now and then of an index.
    fn element_of(&mut self, element: DType, elements: &[Val], rank: usize) -> Val {
        let mut leaves = elements.to_vec();
        if rank > 0 && self.dice.percent(12) {
            let axis = self.dice.below(rank);
            leaves.push(self.loop_index(axis));
        }
        self.expression(element, &leaves)
    }

    /// A tensor of the same type, computed from this one.
    pub fn mapped(&mut self, tensor: Val) -> Val {
        let ins = self.companions(tensor);
        self.map_with(tensor.ty, &ins, |g, elements| g.element_of(tensor.ty.element, elements, tensor.ty.rank()))
    }

    pub fn elementwise(&mut self) {
        let tensor = self.any_tensor();
        let (ins, rank) = (self.companions(tensor), tensor.ty.rank());
        let mut outs = Vec::new();
        for _ in 0..self.dice.pick(&[1, 1, 1, 1, 2]) {
            let axes = if self.dice.percent(15) { self.dice.permutation(rank) } else { upto(rank) };
            let element = if self.dice.percent(70) { tensor.ty.element } else { self.element() };
            outs.push((self.destination(Ty::tensor(element, &select(&tensor.ty.shape, &axes))), axes));
        }
        let results = self.generic(&tensor.ty.shape, &ins, &outs, |g, elements| {
            outs.iter().map(|(out, _)| g.element_of(out.ty.element, &elements[..ins.len()], rank)).collect()
        });
        results.into_iter().for_each(|result| self.offer(result));
    }

    pub fn math_function(&mut self) {
        let tensor = self.any_tensor();
        let tensor = self.restricted(tensor, &[DType::F32, DType::F32, DType::F64]);
        let result = self.map(tensor.ty, &[tensor], |g, elements| g.function(elements[0]));
        self.offer_rounded(result);
    }

    pub fn broadcast(&mut self) {
        let tensor = self.tensor(0, MAX_RANK - 1);
        let (axis, mut shape) = (self.dice.between(0, tensor.ty.rank()), tensor.ty.shape);
        shape.insert(axis, self.dim());
        let ins = [(tensor, others(shape.len(), axis)), (self.shaped(&shape[axis..=axis]), vec![axis])];
        let result =
            self.map_with(tensor.ty.with_shape(&shape), &ins, |g, elements| g.expression(tensor.ty.element, elements));
        self.offer(result);
    }

    pub fn reduction(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let (rank, keep_percent) = (tensor.ty.rank(), self.dice.pick(&[100, 100, 50, 0]));
        let kept: Vec<usize> = self.dice.subset(rank, keep_percent).into_iter().filter(|&kept| kept != axis).collect();
        let ins = if self.dice.percent(40) { self.companions(tensor) } else { vec![(tensor, upto(rank))] };
        let ty = Ty::tensor(self.accumulator(tensor.ty.element), &select(&tensor.ty.shape, &kept));
        let outs: Vec<Access> = (0..self.dice.pick(&[1, 1, 1, 2])).map(|_| (self.initial(ty), kept.clone())).collect();
        let results = self.generic(&tensor.ty.shape, &ins, &outs, |g, elements| {
            let (elements, states) = elements.split_at(ins.len());
            let mut step = |&state: &Val| {
                let update = if elements.len() > 1 { g.element_of(ty.element, elements, rank) } else { elements[0] };
                g.accumulate(state, update)
            };
            states.iter().map(&mut step).collect()
        });
        results.into_iter().for_each(|result| self.offer_rounded(result));
    }

    /// Combines one axis with the op `name`.
    pub fn reduce_axis(&mut self, tensor: Val, axis: usize, name: &str, start: f64) -> Val {
        let (rank, start) = (tensor.ty.rank(), self.number(tensor.ty.element, start));
        let out = (self.filled(tensor.ty.without_axis(axis), start), others(rank, axis));
        self.generic(&tensor.ty.shape, &[(tensor, upto(rank))], &[out], |g, elements| vec![g.apply(name, elements)])[0]
    }

    /// The best value and its index, as producers write it.
    pub fn arg_reduction(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let tensor = self.restricted(tensor, &[DType::F32, DType::F64, DType::I32, DType::I8]);
        let (ty, rank, is_float) = (tensor.ty.without_axis(axis), tensor.ty.rank(), tensor.ty.element.is_float());
        let (predicate, extreme, start) = self.dice.pick(if is_float {
            &[
                ("ogt", "arith.maximumf", f64::NEG_INFINITY),
                ("olt", "arith.minimumf", f64::INFINITY),
                ("oge", "arith.maxnumf", 0.0),
            ]
        } else {
            &[("sgt", "arith.maxsi", -128.0), ("slt", "arith.minsi", 127.0), ("sle", "arith.minsi", 0.0)]
        });
        let index_element = self.dice.pick(&[DType::I32, DType::I64]);
        let starts = [self.number(ty.element, start), self.number(index_element, 0.0)];
        let outs = starts.map(|start| (self.filled(ty.with_element(start.ty.element), start), others(rank, axis)));
        let results = self.generic(&tensor.ty.shape, &[(tensor, upto(rank))], &outs, |g, elements| {
            let (index, is_better) = (g.loop_index(axis), g.compare_by(predicate, elements[0], elements[1]));
            let index = g.convert(index, index_element);
            let best = if g.dice.percent(50) {
                g.apply(extreme, &elements[..2])
            } else {
                g.select(is_better, elements[0], elements[1])
            };
            vec![best, g.select(is_better, index, elements[2])]
        });
        results[self.dice.below(2)..].iter().for_each(|&result| self.offer(result));
    }

    /// Softmax, or a normalization by mean and variance.
    pub fn row_chain(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let floats = [DType::F32, DType::F32, DType::F64, DType::F16, DType::BF16];
        let tensor = self.restricted(tensor, &floats[..if self.language.is_portable() { 3 } else { 5 }]);
        let (ty, is_softmax) = (tensor.ty, self.dice.percent(60));
        let with_rows = |tensor, rows| [(tensor, upto(ty.rank())), (rows, others(ty.rank(), axis))];
        let (name, start) = if is_softmax { ("arith.maximumf", f64::NEG_INFINITY) } else { ("arith.addf", 0.0) };
        let level = self.reduce_axis(tensor, axis, name, start);
        let shifted = self.map_with(ty, &with_rows(tensor, level), |g, elements| {
            let difference = g.apply("arith.subf", elements);
            if is_softmax { g.apply("math.exp", &[difference]) } else { g.apply("arith.mulf", &[difference; 2]) }
        });
        let total = self.reduce_axis(shifted, axis, "arith.addf", if is_softmax { 0.0 } else { 1.0 });
        let result = self.map_with(ty, &with_rows(if is_softmax { shifted } else { tensor }, total), |g, elements| {
            let divisor = if is_softmax { elements[1] } else { g.apply("math.sqrt", &elements[1..]) };
            g.apply("arith.divf", &[elements[0], divisor])
        });
        self.offer_rounded(total);
        self.offer_rounded(result);
    }

    /// A reduction that is combined with its own input again.
    pub fn centring(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let element = self.accumulator(tensor.ty.element);
        let (tensor, name) = (self.converted(tensor, element), self.combiner(element));
        let (rows, rank) = (self.reduce_axis(tensor, axis, name, 1.0), tensor.ty.rank());
        let ins = [(tensor, upto(rank)), (rows, others(rank, axis))];
        let result = self.map_with(tensor.ty, &ins, |g, elements| {
            if g.language.is_portable() {
                g.apply(addition(element), elements)
            } else {
                g.expression(element, elements)
            }
        });
        self.offer_rounded(result);
    }

    /// Batched, transposed or multi-axis products of matrices and vectors.
    pub fn contraction(&mut self) {
        let left = self.tensor(1, 3);
        let (rank, mut loops) = (left.ty.rank(), left.ty.shape);
        let summed = if self.dice.percent(70) { rank - 1 } else { self.dice.below(rank) };
        let (mut right_axes, mut out_axes) = (Vec::new(), Vec::new());
        for axis in 0..rank {
            let is_summed = axis == summed || self.dice.percent(10);
            right_axes.extend((is_summed || self.dice.percent(25)).then_some(axis));
            out_axes.extend((!is_summed).then_some(axis));
        }
        if self.dice.percent(80) {
            loops.push(self.dim());
            right_axes.push(rank);
            out_axes.push(rank);
        }
        if self.dice.percent(35) {
            right_axes = select(&right_axes, &self.dice.permutation(right_axes.len()));
        }
        let right = self.like(left.ty.with_shape(&select(&loops, &right_axes)));
        let element = self.accumulator(left.ty.element);
        let out = (self.initial(Ty::tensor(element, &select(&loops, &out_axes))), out_axes);
        let results = self.generic(&loops, &[(left, upto(rank)), (right, right_axes)], &[out], |g, elements| {
            let factors = [0, 1].map(|position| g.convert(elements[position], element));
            let product = g.apply(if element.is_float() { "arith.mulf" } else { "arith.muli" }, &factors);
            vec![g.apply(addition(element), &[elements[2], product])]
        });
        self.offer_rounded(results[0]);
    }
}

/// All axes but one.
pub fn others(rank: usize, axis: usize) -> Vec<usize> {
    (0..rank).filter(|&other| other != axis).collect()
}

pub fn indexing_map(loops: usize, axes: &[usize]) -> String {
    format!("affine_map<{}>", axis_mapping(loops, axes))
}

/// Such as `(d0, d1) -> (d1)`.
pub fn axis_mapping(loops: usize, axes: &[usize]) -> String {
    let [from, to] = [&upto(loops)[..], axes].map(|axes| join(axes.iter().map(|axis| format!("d{axis}"))));
    format!("({from}) -> ({to})")
}
