//! Which loads and stores can touch the same element.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Effect, Function, Inst, Op, Value};

use super::Uses;

/// The loads and stores in the body of a loop, if it has no other effect stronger than `allowed`.
pub fn accesses(func: &Function, loop_inst: Inst, allowed: Effect) -> Option<Vec<Inst>> {
    let mut effects = Vec::new();
    func.walk(func[loop_inst].regions[0], &mut |inst| {
        effects.extend((func[inst].op.effect() > allowed).then_some(inst))
    });
    effects.iter().all(|&inst| matches!(func[inst].op, Op::Load | Op::Store)).then_some(effects)
}

/// Whether one of two accesses may write what the other touches. Arguments may alias; a new buffer is none of the
/// older ones.
pub fn may_conflict(func: &Function, a: Inst, b: Inst) -> bool {
    let (first, second) = (func[a].operands[0], func[b].operands[0]);
    let is_new = matches!(
        func.definition(first.max(second)),
        Some((Op::Alloc | Op::StackAlloc(_) | Op::Clone | Op::Reuse | Op::Constant(_), _))
    );
    (func[a].op == Op::Store || func[b].op == Op::Store) && (first == second || !is_new)
}

/// Whether no iteration of a `For` touches memory that another writes.
pub fn is_independent(func: &Function, uses: &Uses, for_loop: Inst) -> bool {
    /// Every pair is compared.
    const MAX_ACCESSES: usize = 256;
    let Some(accesses) = accesses(func, for_loop, Effect::Checks) else { return false };
    let has_own_element = |store: Inst| {
        let (place, index) = (&func[store].operands[..2], func.body_of(for_loop).params[0]);
        let mut conflicting = accesses.iter().filter(|&&other| may_conflict(func, store, other));
        conflicting.all(|&other| func[other].operands[..2] == *place)
            && tells_apart(func, uses, for_loop, place[1], index)
    };
    let mut stores = accesses.iter().copied().filter(|&access| func[access].op == Op::Store);
    stores.all(|store| accesses.len() <= MAX_ACCESSES && has_own_element(store))
}

/// Whether two runs of the body of `root` that differ in `index` always differ in `place`.
pub fn tells_apart(func: &Function, uses: &Uses, root: Inst, place: Value, index: Value) -> bool {
    Poly::of(func, place).linear_in(index).is_some_and(|(step, offset)| {
        let is_small_step = step.as_constant().is_some_and(|step| (1..1 << 15).contains(&step.unsigned_abs()));
        is_small_step && offset.atoms().all(|atom| !uses.is_inside(func, atom, root))
    })
}
