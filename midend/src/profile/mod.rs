//! Makes one entry measure its own kernels. None of this runs in a normal build.
//!
//! The entry gets one more argument, a dense memref of [`counter_count`] `i64`s, and adds to them in every call.

mod work;

use isobit_ir::{
    Binary, DType, Extent, FuncId, Function, Inst, InstData, Location, LoopKind, Module, Op, Port, PortKind, Region,
    Scalar, Type, Value, Values,
};

use crate::Context;
use crate::analysis::{Uses, is_loop};
use crate::rewriter::Rewriter;

/// The counter that holds the clock at the start of the latest call.
pub const CALL_START: usize = 0;
/// A memref of rank 1 is a buffer, its capacity, an offset, a size and a stride.
const MEMREF_PARTS: usize = 5;
/// The label of a reading of the clock that starts no kernel.
const NO_KERNEL: i64 = -1;

/// What is counted for each kernel.
#[derive(Clone, Copy)]
pub enum Counter {
    Runs,
    Ticks,
    /// Of what it reads and writes, without its own temporaries.
    Bytes,
    Operations,
    /// Not a sum, but the most that it has started at once.
    Tasks,
}

impl Counter {
    const PER_KERNEL: usize = Counter::Tasks as usize + 1;

    /// Its position among all counters.
    pub fn of(self, kernel: usize) -> usize {
        CALL_START + 1 + kernel * Counter::PER_KERNEL + self as usize
    }
}

pub fn counter_count(kernels: usize) -> usize {
    Counter::Runs.of(kernels)
}

/// A tensor op or a nest of loops, with all that was fused into it.
#[derive(Clone)]
pub struct Kernel {
    /// The source's ops, in the source's order.
    pub locations: Vec<Location>,
    /// Known after [`inspect`].
    pub is_vectorized: bool,
}

struct State {
    uses: Uses,
    counters: Value,
    kernels: Vec<Kernel>,
    in_kernel: bool,
}

type Instrumenter<'a> = Rewriter<'a, State>;

/// Puts counters around each kernel of `entry`, which becomes the module's only entry. Runs just before `bufferize`.
pub fn instrument(module: &mut Module, entry: FuncId, context: &mut Context) -> Vec<Kernel> {
    let mut func = module.functions[entry].clone();
    let (body, counters) = (func.body, func.add_param(func.body, Type::Buffer(Scalar::I64)));
    (1..MEMREF_PARTS).for_each(|_| _ = func.add_param(body, Type::INDEX));
    let shape = Some(vec![Extent::Dynamic]);
    let port = Port { name: String::new(), dtype: DType::I64, kind: PortKind::MemRef, shape };
    func.signature.as_mut().expect("an entry has a signature").inputs.push(port);
    insert(&mut func, body, 0, |add| {
        let label = add(Op::Const(NO_KERNEL as u64), &[]);
        let (now, slot) = (add(Op::Clock, &[label]), add(Op::Const(CALL_START as u64), &[]));
        add(Op::Store, &[counters, slot, now]);
    });

    let state = State { uses: Uses::of(&func), counters, kernels: Vec::new(), in_kernel: false };
    let mut kernels = Vec::new();
    let func = Rewriter::new(&func, context, state, rule).run_if(|state| {
        kernels.clone_from(&state.kernels);
        true
    });
    let func = func.expect("the function is wanted");
    module.functions.values_mut().for_each(|other| other.signature = None);
    if module.functions.values().any(|caller| caller.contains(caller.body, &|inst| inst.op == Op::Call(entry))) {
        module.functions.push(func);
    } else {
        module.functions[entry] = func;
    }
    kernels
}

fn rule(r: &mut Instrumenter, inst: Inst) -> Option<Values> {
    if r.state.in_kernel || !is_kernel(r.old, &r.old[inst]) {
        return None;
    }
    let number = r.state.kernels.len();
    r.state.kernels.push(Kernel { locations: locations(r.old, inst), is_vectorized: false });
    let start = read_clock(r, number as i64);
    r.state.in_kernel = true;
    let results = r.copy(inst);
    r.state.in_kernel = false;
    let end = read_clock(r, NO_KERNEL);

    let (once, ticks, work) = (r.index(1), r.sub(end, start), work::of(r, inst, &results));
    let counters = r.get(r.state.counters);
    for (counter, amount) in [
        (Counter::Runs, once),
        (Counter::Ticks, ticks),
        (Counter::Bytes, work.bytes),
        (Counter::Operations, work.operations),
    ] {
        let slot = r.index(counter.of(number) as i64);
        let before = r.load(counters, slot);
        let after = r.add(before, amount);
        r.store(counters, slot, after);
    }
    Some(results)
}

fn read_clock(r: &mut Instrumenter, label: i64) -> Value {
    let label = r.index(label);
    r.op(Op::Clock, &[label], Type::INDEX)
}

/// A loop around whole-tensor ops is not one: those ops are.
fn is_kernel(func: &Function, inst: &InstData) -> bool {
    let makes_tensor = |inst: &InstData| inst.op.has_element_regions() && func.ty(inst.results[0]).is_tensor();
    match inst.op {
        Op::For(LoopKind::Sequential) | Op::While => {
            !inst.regions.iter().any(|&region| func.contains(region, &makes_tensor))
        }
        _ => is_loop(inst),
    }
}

fn locations(func: &Function, kernel: Inst) -> Vec<Location> {
    let mut locations = vec![func[kernel].location];
    for &region in &func[kernel].regions {
        func.walk(region, &mut |inst| locations.push(func[inst].location));
    }
    locations.retain(|&location| location != Location::default());
    locations.sort_unstable_by_key(|location| (location.start, location.end));
    locations.dedup();
    locations
}

/// Notes which kernels got vectors, and lets them count their tasks. Runs after the last pass.
pub fn inspect(module: &mut Module, kernels: &mut [Kernel]) {
    let (entry, func, _) = module.entries().next().expect("the instrumented function is an entry");
    let uses = Uses::of(func);
    let (mut current, mut launches) = (None, Vec::new());
    func.walk(func.body, &mut |inst| {
        if func[inst].op == Op::Clock {
            current = func.const_int(func[inst].operands[0]).and_then(|label| usize::try_from(label).ok());
        }
        let Some(number) = current else { return };
        kernels[number].is_vectorized |= uses_vectors(module, func, &func[inst], &mut vec![entry]);
        if func[inst].op == Op::Parallel && uses.ancestors(inst, func.body).all(|outer| func[outer].op != Op::Parallel)
        {
            launches.push((inst, number));
        }
    });

    let func = &mut module.functions[entry];
    let params = &func[func.body].params;
    let counters = params[params.len() - MEMREF_PARTS];
    for (launch, number) in launches {
        let (region, tasks) = (uses.region(launch), func[launch].operands[0]);
        let position = func[region].insts.iter().position(|&inst| inst == launch).expect("it is in its region");
        insert(func, region, position, |add| {
            let slot = add(Op::Const(Counter::Tasks.of(number) as u64), &[]);
            let before = add(Op::Load, &[counters, slot]);
            let most = add(Op::Binary(Binary::MaxS), &[before, tasks]);
            add(Op::Store, &[counters, slot, most]);
        });
    }
}

/// Whether the op, or a function that it calls and that has not been `visited`, loads or stores vectors.
fn uses_vectors(module: &Module, func: &Function, inst: &InstData, visited: &mut Vec<FuncId>) -> bool {
    match inst.op {
        Op::Load | Op::Store => inst.operands.iter().chain(&inst.results).any(|&value| func.ty(value).is_vector()),
        Op::Call(callee) if !visited.contains(&callee) => {
            visited.push(callee);
            let (callee, mut found) = (&module.functions[callee], false);
            callee.walk(callee.body, &mut |inner| found |= uses_vectors(module, callee, &callee[inner], visited));
            found
        }
        _ => false,
    }
}

/// Inserts ops on `i64`s exactly as `ops` adds them, where building the function anew could change other code.
fn insert(
    func: &mut Function,
    region: Region,
    mut position: usize,
    ops: impl FnOnce(&mut dyn FnMut(Op, &[Value]) -> Value),
) {
    ops(&mut |op, operands| {
        let types: &[Type] = if op == Op::Store { &[] } else { &[Type::INDEX] };
        let inst = func.make_inst(region, op, operands, &[], types, Location::default());
        func[region].insts.insert(position, inst);
        position += 1;
        *func[inst].results.first().or(operands.last()).expect("a store has a value")
    });
}
