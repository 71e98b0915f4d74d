//! Gives a row of scratch memory room for a whole last vector.
//!
//! A load has to wait until a masked store has reached the cache, which is most of the time that a short row takes.

use isobit_ir::nesting::one;
use isobit_ir::{Function, Inst, Op, Values};

use super::Vectorizer;
use crate::Rewrite;
use crate::analysis::{User, Uses};

/// The most lanes that a vector has.
const ROOM: i64 = 64;

/// Whether `store` fills a buffer of its function's own, an element per iteration of the loop around it, to its end.
pub fn overshoots(func: &Function, uses: &Uses, store: Inst) -> bool {
    let (Op::Store, &[buffer, index, _]) = (&func[store].op, &func[store].operands[..]) else { return false };
    let Some((Op::Alloc, &[length])) = func.definition(buffer) else { return false };
    let is_access =
        |user: &User| matches!(*user, User::Inst(inst) if matches!(func[inst].op, Op::Load | Op::Store | Op::Release));
    let fills = |around: Inst| {
        matches!(func[around].op, Op::For(_))
            && func.body_of(around).params[0] == index
            && func[around].operands[1] == length
    };
    uses.owner(uses.region(store)).is_some_and(fills) && uses.users(buffer).iter().all(is_access)
}

pub fn roomy_alloc(r: &mut Vectorizer, inst: Inst) -> Option<Values> {
    let (old, uses, buffer) = (r.old, r.state.planner.uses(), r.old[inst].results[0]);
    uses.insts(buffer).find(|&user| overshoots(old, uses, user))?;
    r.count(Rewrite::Overshoot);
    let length = r.operands(inst)[0];
    let room = r.add_const(length, ROOM);
    Some(one(r.alloc(old.ty(buffer).element(), &[room])))
}
