//! A recipe that mutates memory through views which alias.

use isobit_ir::DType;

use super::Generator;
use super::layout::Windows;
use super::sizes::Dim;
use super::structured::axis_mapping;
use super::types::{Kind, Ty, Val, select, upto};
use crate::program::join;

impl Generator {
    pub fn memref_updates(&mut self) {
        let tensor = self.tensor(0, 3);
        let ty = Ty { kind: Kind::MemRef, ..tensor.ty };
        let can_be_input = self.scopes.len() == 1 && ty.shape.iter().all(|&dim| self.sizes.is_known(dim));
        let is_input = can_be_input && !self.language.is_portable() && self.dice.percent(30);
        let memory = if is_input { self.input(ty, None) } else { self.stored(tensor) };
        for _ in 0..self.dice.between(1, 2) {
            let view = self.view(memory);
            self.mutate(view);
        }
        let result = self.loaded(memory);
        self.offer(result);
    }

    /// Adds up a copy of a vector under a condition, in the affine dialect and with atomic updates.
    pub fn affine_updates(&mut self) {
        let tensor = self.tensor(1, 1);
        let tensor = self.restricted(tensor, &[DType::I32, DType::I64]);
        let (ty, size, zero) = (Ty { kind: Kind::MemRef, ..tensor.ty }, self.size(tensor.ty.shape[0]), self.index(0));
        let buffer = self.op(ty, format!("bufferization.to_buffer {tensor} read_only : {} to {ty}", tensor.ty));
        let memory = self.op(ty, format!("bufferization.clone {buffer} : {ty} to {ty}"));
        let body = self.body(&[Ty::index()], &ty.shape, |g, at| {
            let (index, element) = (at[0], Ty::scalar(ty.element));
            let arm = g.body(&[], &[], |g, _| {
                let read = g.op(element, format!("affine.load {buffer}[{index} floordiv 2] : {ty}"));
                let old = g.op(
                    element,
                    format!("memref.atomic_rmw addi {read}, {memory}[{zero}] : ({element}, {ty}) -> {element}"),
                );
                g.effect(format!("affine.store {old}, {memory}[{index}] : {ty}"));
                Vec::new()
            });
            let text =
                format!("affine.if affine_set<(i) : (i mod 3 - 1 >= 0)>({index}) {}", arm.braced("affine.yield"));
            g.statement(&[], text, vec![arm])
        });
        let text =
            format!("affine.parallel ({}) = (0) to (symbol({size})) {}", body.params[0], body.braced("affine.yield"));
        self.statement(&[], text, vec![body]);
        let result = self.loaded(memory);
        self.effect(format!("memref.dealloc {memory} : {ty}"));
        self.offer(result);
    }

    fn allocated(&mut self, like: Ty) -> Val {
        let (ty, sizes) = (Ty { kind: Kind::MemRef, ..like }, self.dynamic_sizes(like));
        // Elsewhere, a tensor that is made of stack memory may not leave its function.
        let name = if !self.language.is_portable() && self.dice.percent(20) { "alloca" } else { "alloc" };
        self.op(ty, format!("memref.{name}({sizes}) : {ty}"))
    }

    fn stored(&mut self, tensor: Val) -> Val {
        let memory = self.allocated(tensor.ty);
        if self.dice.percent(50) {
            let types = format!("({}, {}) -> ()", tensor.ty, memory.ty);
            self.effect(format!("bufferization.materialize_in_destination {tensor} in writable {memory} : {types}"));
        } else {
            self.nest(&tensor.ty.shape, &[], &mut |g, at, _| {
                let element = g.extract(tensor, at);
                g.store(element, memory, at)
            });
        }
        self.guard(memory)
    }

    fn loaded(&mut self, memory: Val) -> Val {
        let ty = Ty { kind: Kind::Tensor, ..memory.ty };
        if self.dice.percent(50) {
            return self.op(ty, format!("bufferization.to_tensor {memory} restrict : {} to {ty}", memory.ty));
        }
        let empty = self.empty(ty);
        self.nest(&ty.shape, &[empty], &mut |g, at, carried| {
            let element = g.extract(memory, at);
            vec![g.insert(carried[0], element, at)]
        })[0]
    }

    /// Gives what a loop without carried values yields.
    fn store(&mut self, element: Val, memory: Val, at: &[Val]) -> Vec<Val> {
        self.effect(format!("memref.store {element}, {memory}[{}] : {}", join(at), memory.ty));
        Vec::new()
    }

    /// All of `memory`, perhaps with its axes merged or permuted.
    fn view(&mut self, mut memory: Val) -> Val {
        if memory.ty.rank() == 2 && self.dice.percent(15) {
            let ([rows, columns], [zero, one]) =
                ([0, 1].map(|axis| memory.ty.shape[axis]), [0, 1].map(|value| self.index(value)));
            let (ty, stride) = (Ty { kind: Kind::View, ..memory.ty.with_shape(&[columns, rows]) }, self.size(columns));
            let layout = format!(
                "offset: [{zero}], sizes: [{}], strides: [{one}, {stride}]",
                join(ty.shape.iter().map(|&dim| self.size_text(dim)))
            );
            return self.op(ty, format!("memref.reinterpret_cast {memory} to {layout} : {} to {ty}", memory.ty));
        }
        if memory.ty.rank() > 1 && self.dice.percent(25) {
            let axis = self.dice.below(memory.ty.rank() - 1);
            memory = self.collapse(memory, axis);
            self.name_sizes(memory);
        }
        let (ty, rank) = (Ty { kind: Kind::View, ..memory.ty }, memory.ty.rank());
        let view = self.op(ty, format!("memref.cast {memory:#} to {ty}"));
        if rank < 2 || self.dice.percent(70) {
            return view;
        }
        let order = self.dice.permutation(rank);
        let permuted = ty.with_shape(&select(&ty.shape, &order));
        self.op(permuted, format!("memref.transpose {view} {} : {ty} to {permuted}", axis_mapping(rank, &order)))
    }

    /// Updates one window of `view` from another.
    fn mutate(&mut self, view: Val) {
        let Windows { shape, places } = self.windows(&view.ty.shape, true);
        let (ty, axes) = (view.ty.with_shape(&shape), upto(shape.len()));
        let [mut source, target] =
            places.map(|place| self.op(ty, format!("memref.subview {view}{place} : {} to {ty}", view.ty)));
        if !shape.is_empty() && self.dice.percent(15) {
            let bounds = [vec![Dim::Fixed(0); shape.len()], shape.clone(), vec![Dim::Fixed(1); shape.len()]];
            let [lower, upper, step] = bounds.map(|dims| join(dims.into_iter().map(|dim| self.size(dim))));
            let body = self.body(&vec![Ty::index(); shape.len()], &shape, |g, at| {
                let element = g.extract(target, at);
                let element = g.expression(ty.element, &[element]);
                g.store(element, target, at)
            });
            let text = format!(
                "scf.parallel ({}) = ({lower}) to ({upper}) step ({step}) {}",
                join(&body.params),
                body.braced("scf.reduce")
            );
            self.statement(&[], text, vec![body]);
            return;
        }
        if self.dice.percent(55) {
            self.nest(&shape, &[], &mut |g, at, _| {
                let elements = [g.extract(source, at), g.extract(target, at)];
                let element = g.expression(ty.element, &elements);
                g.store(element, target, at)
            });
            return;
        }
        // Only explicit loops have an order in MLIR.
        if self.language.is_portable() || self.dice.percent(50) {
            let copy = self.allocated(ty);
            self.effect(format!("memref.copy {source}, {copy} : {ty} to {}", copy.ty));
            source = self.guard(copy);
        }
        if self.dice.percent(30) {
            return self.effect(format!("memref.copy {source}, {target} : {} to {ty}", source.ty));
        }
        self.generic(&shape, &[(source, axes.clone())], &[(target, axes)], |g, elements| {
            vec![g.expression(ty.element, elements)]
        });
    }
}
