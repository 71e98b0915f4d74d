//! Branches, loops and failure.

use std::mem::offset_of;

use inkwell::basic_block::BasicBlock;
use isobit_ir::{Inst, InstData, MAX_ASSERT_VALUES, Op, Scalar, Value};
use isobit_runtime::abi::{ISOBIT_FAILED, isobit_context};

use super::Translator;
use crate::llvm::Val;

impl<'c> Translator<'c, '_> {
    pub(super) fn if_else(&self, inst: &InstData) -> Vec<Val<'c>> {
        let arm = |position: usize| self.inner_region(inst.regions[position], Vec::new());
        let (condition, block) = (self.value(inst.operands[0]), self.emit.current_block());
        let results = self.emit.choose(condition, || arm(0), || arm(1));
        // Math functions call `libm` for rare arguments. The other path should not give up registers for that.
        if self.func[inst.regions[0]].insts.iter().any(|&inner| matches!(self.func[inner].op, Op::Libm(_))) {
            self.emit.mark_cold(block, true);
        }
        results
    }

    pub(super) fn for_loop(&self, id: Inst) -> Vec<Val<'c>> {
        let inst = &self.func[id];
        let bounds = [0, 1, 2].map(|position| self.value(inst.operands[position]));
        self.emit.count(bounds, self.parts(&inst.operands[3..]), |index, carried| {
            if self.plan.polled_loops.contains(&(self.func_id, id)) {
                self.fail_if_interrupted();
            }
            self.inner_region(inst.regions[0], [vec![index], carried].concat())
        })
    }

    pub(super) fn while_loop(&self, inst: &InstData) -> Vec<Val<'c>> {
        let emit = &self.emit;
        let (top, body, end) = (emit.block(), emit.block(), emit.block());
        let before = emit.edge(self.parts(&inst.operands));
        emit.jump(top);
        let carried = emit.enter_with(top, &before);
        let mut results = self.inner_region(inst.regions[0], carried.values());
        emit.branch(results.remove(0), body, end);

        emit.enter(body);
        self.fail_if_interrupted();
        carried.add(&emit.edge(self.inner_region(inst.regions[1], results.clone())));
        emit.jump(top);
        emit.enter(end);
        results
    }

    pub(super) fn fail_if_interrupted(&self) {
        let emit = &self.emit;
        let flag = emit.load(emit.pointer_type(), self.context_field(offset_of!(isobit_context, interrupted)));
        self.pass_on_failure(emit.load_shared(Scalar::I32, flag));
    }

    /// Unless `condition` holds, fails at the site of `inst` and reports `values`.
    pub(super) fn check(&self, inst: Inst, condition: Val<'c>, values: &[Value]) {
        let (emit, cold) = (&self.emit, self.emit.block());
        emit.aside(cold, || {
            let site = self.site(self.plan.site_numbers[&(self.func_id, inst)]);
            emit.store(self.context_field(offset_of!(isobit_context, error.site)), site);
            for (position, &value) in values.iter().take(MAX_ASSERT_VALUES).enumerate() {
                let field = offset_of!(isobit_context, error.values) + position * size_of::<i64>();
                emit.store(self.context_field(field), self.value(value));
            }
            emit.jump(self.failure());
        });
        emit.expect(condition, cold);
    }

    /// Fails if `status` is not 0, and leaves the error as it is.
    pub(super) fn pass_on_failure(&self, status: Val<'c>) {
        self.emit.expect(self.emit.is_zero(status), self.failure());
    }

    fn failure(&self) -> BasicBlock<'c> {
        *self.failure.get_or_init(|| {
            let block = self.emit.block();
            self.emit.aside(block, || self.emit.ret(ISOBIT_FAILED));
            block
        })
    }
}
