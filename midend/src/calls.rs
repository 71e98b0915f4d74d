//! Inlines calls, so that sizes and fusion reach across them, and drops the functions that nothing calls.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use isobit_ir::{FuncId, Function, MAX_CALL_DEPTH, Module, Op};

use crate::rewriter::Rewriter;
use crate::{Context, Rewrite};

/// A function that is called more than once is inlined only while it has at most this many instructions.
const MAX_REPEATED_SIZE: usize = 2000;

/// Exact: a call means its callee's body. The depth of calls is observable only near its limit, so a module that
/// could get there, as any recursive one can, keeps its calls.
pub fn inline_calls(module: &mut Module, context: &mut Context) {
    let mut call_counts: SecondaryMap<FuncId, u32> = SecondaryMap::new();
    module.functions.values().flat_map(callees).for_each(|callee| call_counts[callee] += 1);
    for id in callees_first(module).unwrap_or_default() {
        if callees(&module.functions[id]).is_empty() {
            continue;
        }
        let rewriter = Rewriter::new(&module.functions[id], context, (&*module, &call_counts), |r, inst| {
            let Op::Call(callee) = r.old[inst].op else { return None };
            let (module, call_counts) = r.state;
            let body = &module.functions[callee];
            (call_counts[callee] == 1 || body.insts.len() <= MAX_REPEATED_SIZE).then(|| {
                r.count(Rewrite::InlineCall);
                r.inline(body, &r.operands(inst))
            })
        });
        module.functions[id] = rewriter.run();
    }
    drop_uncalled(module);
}

fn callees(func: &Function) -> Vec<FuncId> {
    let mut callees = Vec::new();
    func.walk(func.body, &mut |inst| {
        if let Op::Call(callee) = func[inst].op {
            callees.push(callee);
        }
    });
    callees
}

/// The functions with each after those that it calls, unless calls can nest to the limit.
fn callees_first(module: &Module) -> Option<Vec<FuncId>> {
    let mut waiting: Vec<_> = module.functions.iter().map(|(id, func)| (id, callees(func))).collect();
    let (mut order, mut is_placed) = (Vec::new(), SecondaryMap::<FuncId, bool>::new());
    for _ in 1..MAX_CALL_DEPTH {
        let first_ready = order.len();
        let ready = waiting.extract_if(.., |(_, callees)| callees.iter().all(|&callee| is_placed[callee]));
        order.extend(ready.map(|(id, _)| id));
        order[first_ready..].iter().for_each(|&id| is_placed[id] = true);
    }
    waiting.is_empty().then_some(order)
}

fn drop_uncalled(module: &mut Module) {
    let mut is_called: SecondaryMap<FuncId, bool> = SecondaryMap::new();
    let mut pending: Vec<FuncId> = module.entries().map(|(id, ..)| id).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_called[id], true) {
            pending.extend(callees(&module.functions[id]));
        }
    }
    let (mut kept, mut new_ids) = (PrimaryMap::new(), SecondaryMap::<FuncId, Option<FuncId>>::new());
    for (id, func) in std::mem::take(&mut module.functions).into_iter().filter(|(id, _)| is_called[*id]) {
        new_ids[id] = Some(kept.push(func));
    }
    for inst in kept.values_mut().flat_map(|func: &mut Function| func.insts.values_mut()) {
        if let Op::Call(callee) = &mut inst.op {
            *callee = new_ids[*callee].unwrap_or(*callee);
        }
    }
    module.functions = kept;
}
