//! Blocks, branches and loops.

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::values::PhiValue;
use isobit_ir::Scalar;

use super::{Emitter, Opcode, Val, built};

/// A way into a block, and the values that come along it.
pub struct Edge<'c> {
    from: BasicBlock<'c>,
    values: Vec<Val<'c>>,
}

/// The values that a loop carries, before its back edge is known.
pub struct Carried<'c>(Vec<PhiValue<'c>>);

impl<'c> Carried<'c> {
    pub fn values(&self) -> Vec<Val<'c>> {
        self.0.iter().map(|phi| phi.as_basic_value()).collect()
    }

    pub fn add(&self, edge: &Edge<'c>) {
        for (phi, value) in self.0.iter().zip(&edge.values) {
            phi.add_incoming(&[(value, edge.from)]);
        }
    }
}

impl<'c> Emitter<'c, '_> {
    pub fn block(&self) -> BasicBlock<'c> {
        self.context.append_basic_block(self.function, "")
    }

    pub fn current_block(&self) -> BasicBlock<'c> {
        self.builder.get_insert_block().expect("the builder has a position")
    }

    /// Goes on in `block`, which is laid out after the current one.
    pub fn enter(&self, block: BasicBlock<'c>) {
        if let Some(current) = self.builder.get_insert_block() {
            block.move_after(current).expect("both blocks are in the function");
        }
        self.builder.position_at_end(block);
    }

    /// Fills `block` without moving it, and comes back.
    pub fn aside(&self, block: BasicBlock<'c>, fill: impl FnOnce()) {
        let current = self.current_block();
        self.builder.position_at_end(block);
        fill();
        self.builder.position_at_end(current);
    }

    /// The edge that leaves the current block with these values.
    pub fn edge(&self, values: Vec<Val<'c>>) -> Edge<'c> {
        Edge { from: self.current_block(), values }
    }

    pub fn jump(&self, to: BasicBlock<'c>) {
        built(self.builder.build_unconditional_branch(to));
    }

    pub fn branch(&self, condition: Val<'c>, if_true: BasicBlock<'c>, if_false: BasicBlock<'c>) {
        built(self.builder.build_conditional_branch(condition.into_int_value(), if_true, if_false));
    }

    /// Goes on if `condition` holds, as it nearly always does, or else to `cold`.
    pub fn expect(&self, condition: Val<'c>, cold: BasicBlock<'c>) {
        let next = self.block();
        self.branch(condition, next, cold);
        self.mark_cold(self.current_block(), false);
        self.enter(next);
    }

    /// Says that the condition of the branch which ends `block` rarely has this value.
    pub fn mark_cold(&self, block: BasicBlock<'c>, outcome: bool) {
        let weight = |side| self.constant(Scalar::I32, if side == outcome { 1 } else { 1 << 20 }).into();
        let weights = [self.context.metadata_string("branch_weights").into(), weight(true), weight(false)];
        let (branch, kind) = (block.get_terminator().expect("the block has ended"), self.context.get_kind_id("prof"));
        branch.set_metadata(self.context.metadata_node(&weights), kind).expect("weights are a node");
    }

    pub fn ret(&self, status: u32) {
        built(self.builder.build_return(Some(&self.constant(Scalar::I32, status.into()))));
    }

    /// Enters a block that `first` leads to. Other edges are added to the result.
    pub fn enter_with(&self, block: BasicBlock<'c>, first: &Edge<'c>) -> Carried<'c> {
        self.enter(block);
        let phis = first.values.iter().map(|value| built(self.builder.build_phi(value.get_type(), "")));
        let carried = Carried(phis.collect());
        carried.add(first);
        carried
    }

    /// Enters a block that two edges lead to, and gives the values that arrive.
    pub fn join(&self, block: BasicBlock<'c>, first: &Edge<'c>, second: &Edge<'c>) -> Vec<Val<'c>> {
        let carried = self.enter_with(block, first);
        carried.add(second);
        carried.values()
    }

    /// Runs one of two pieces of code, and gives its values.
    pub fn choose(
        &self,
        condition: Val<'c>,
        then: impl FnOnce() -> Vec<Val<'c>>,
        otherwise: impl FnOnce() -> Vec<Val<'c>>,
    ) -> Vec<Val<'c>> {
        let (if_true, if_false, end) = (self.block(), self.block(), self.block());
        self.branch(condition, if_true, if_false);
        self.enter(if_true);
        let first = self.edge(then());
        self.jump(end);
        self.enter(if_false);
        let second = self.edge(otherwise());
        self.jump(end);
        self.join(end, &first, &second)
    }

    /// A loop that is tested once before it and then at its bottom. `body` gets the index and the carried values.
    pub fn count(
        &self,
        [start, end, step]: [Val<'c>; 3],
        inits: Vec<Val<'c>>,
        body: impl FnOnce(Val<'c>, Vec<Val<'c>>) -> Vec<Val<'c>>,
    ) -> Vec<Val<'c>> {
        let goes_on = |index| self.compare(IntPredicate::SLT, index, end);
        self.repeat(start, goes_on, inits, |index, carried| {
            let yields = body(index, carried);
            (self.add_exact(index, step), yields)
        })
    }

    /// Runs `body` on the position of each set bit of an `i64`, lowest first.
    pub fn for_each_bit(&self, bits: Val<'c>, body: impl FnOnce(Val<'c>)) {
        self.repeat(
            bits,
            |rest| self.is_nonzero(rest),
            Vec::new(),
            |rest, carried| {
                body(self.intrinsic("llvm.cttz", &[rest, self.constant(Scalar::I1, 1)]));
                (self.binary(Opcode::And, rest, self.binary(Opcode::Sub, rest, self.index(1))), carried)
            },
        );
    }

    fn repeat(
        &self,
        first: Val<'c>,
        goes_on: impl Fn(Val<'c>) -> Val<'c>,
        inits: Vec<Val<'c>>,
        body: impl FnOnce(Val<'c>, Vec<Val<'c>>) -> (Val<'c>, Vec<Val<'c>>),
    ) -> Vec<Val<'c>> {
        let (top, end) = (self.block(), self.block());
        // The counter is the last value, and does not leave the loop.
        let mut before = self.edge([inits, vec![first]].concat());
        self.branch(goes_on(first), top, end);
        let carried = self.enter_with(top, &before);
        let mut values = carried.values();
        let counter = values.pop().expect("the counter is carried");
        let (next, yields) = body(counter, values);
        let after = self.edge([yields, vec![next]].concat());
        self.branch(goes_on(next), top, end);
        carried.add(&after);
        before.values.pop();
        self.join(end, &before, &after)
    }
}
