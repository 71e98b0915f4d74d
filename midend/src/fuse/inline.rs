//! Replaces reads of a `Generate` by its body, where that saves more memory traffic than it repeats work.

use cranelift_entity::{EntitySet, SecondaryMap};
use isobit_ir::nesting::one;
use isobit_ir::symbolic::Poly;
use isobit_ir::{Binary, Effect, Function, Inst, Module, Op, Value, Values};

use crate::analysis::contraction::{Shape, is_constant};
use crate::analysis::{Uses, has_contraction, has_loop, loop_axes, region_cost, storage};
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

/// Bodies up to these costs are inlined: where each element is read many times, at each of several reads, into a
/// loop that may stay scalar, and at all.
const FREE: u32 = 1;
const CHEAP: u32 = 5;
const SCALAR_FRIENDLY: u32 = 16;
const LARGEST: u32 = 400;
/// Copying a body recurses into those inlined into it.
const MAX_DEPTH: u32 = 200;

/// A producer's body together with those that are inlined into it.
#[derive(Clone, Copy, Default)]
struct Body {
    cost: u32,
    depth: u32,
    reads_memory: bool,
    has_loop: bool,
    has_contraction: bool,
    /// Whether it reads what a contraction stores, which may yet be inlined into it.
    follows_contraction: bool,
    /// The position of the first op that updates a tensor that it reads. Reading that tensor any later would turn
    /// the update into a copy.
    deadline: u32,
}

#[derive(Default)]
struct Plan {
    inlined_reads: EntitySet<Inst>,
    /// Producers with no other use. Copying each of a chain, with all before it, would take quadratic time.
    dropped: EntitySet<Inst>,
    /// Fills that several ops would update, and that cost less to make again than to copy.
    repeated_fills: EntitySet<Value>,
}

/// Exact: an element is computed from the same values by the same ops, only later. Tells whether anything changed.
pub fn inline_round(module: &mut Module, context: &mut Context) -> bool {
    rebuild_each(module, |func| {
        let plan = plan(func);
        (!plan.inlined_reads.is_empty() || !plan.repeated_fills.is_empty())
            .then(|| Rewriter::new(func, context, plan, rule).run())
    })
}

fn rule(r: &mut Rewriter<Plan>, inst: Inst) -> Option<Values> {
    let old = r.old;
    if r.state.inlined_reads.contains(inst) {
        r.count(Rewrite::InlineProducer);
        let (tensor, indices) = (old[inst].operands[0], r.get_all(&old[inst].operands[1..]));
        return Some(one(r.body(old.values[tensor].inst?, &indices)[old.slot(tensor)]));
    }
    if r.state.dropped.contains(inst) {
        return Some(Values::new());
    }
    if updates_operands(&old[inst].op) {
        for &fill in &old[inst].operands {
            if r.state.repeated_fills.contains(fill) && r.values[r.get(fill)].region == r.open_region() {
                r.count(Rewrite::RepeatFill);
                r.insts(&[old.values[fill].inst?]);
            }
        }
    }
    None
}

fn updates_operands(op: &Op) -> bool {
    matches!(op, Op::Insert | Op::Append | Op::Scatter { .. } | Op::For(_) | Op::While)
}

fn plan(func: &Function) -> Plan {
    let uses = Uses::of(func);
    let mut planner = Planner {
        func,
        uses: &uses,
        plan: Plan::default(),
        bodies: SecondaryMap::new(),
        deadlines: SecondaryMap::new(),
        hosts: EntitySet::new(),
    };
    func.walk(func.body, &mut |inst| planner.note_updates(inst));
    func.walk(func.body, &mut |inst| planner.decide(inst));
    planner.plan
}

struct Planner<'a> {
    func: &'a Function,
    uses: &'a Uses,
    plan: Plan,
    bodies: SecondaryMap<Inst, Body>,
    deadlines: SecondaryMap<Value, Option<u32>>,
    /// The ops that a contraction is to be inlined into.
    hosts: EntitySet<Inst>,
}

impl Planner<'_> {
    fn note_updates(&mut self, inst: Inst) {
        let func = self.func;
        let operands = if func[inst].op == Op::Append { &func[inst].operands[..1] } else { &func[inst].operands[..] };
        for &tensor in
            operands.iter().filter(|&&operand| updates_operands(&func[inst].op) && func.ty(operand).is_tensor())
        {
            // What the function does not own is copied before an update in any case.
            let source = storage(func, tensor);
            if func
                .producer(source)
                .map_or(func.values[source].region == func.body, |inst| matches!(inst.op, Op::Constant(_)))
            {
                continue;
            }
            let is_shared = self.deadlines[source].is_some();
            self.deadlines[source].get_or_insert(self.uses.position(inst));
            let is_fill = func
                .producer(tensor)
                .is_some_and(|fill| matches!(fill.op, Op::Generate { .. }) && func[fill.regions[0]].insts.is_empty());
            if is_shared && is_fill && func.values[tensor].region == self.uses.region(inst) {
                self.plan.repeated_fills.insert(tensor);
            }
        }
    }

    fn decide(&mut self, producer: Inst) {
        let (func, uses) = (self.func, self.uses);
        if !matches!(func[producer].op, Op::Generate { .. })
            || func.body_of(producer).yields.iter().any(|&value| func.ty(value).is_tensor())
            || func.effect(producer) > Effect::Checks
        {
            return;
        }
        let body = self.measure(producer);
        self.bodies[producer] = body;
        for &tensor in &func[producer].results {
            let reads: Vec<Inst> = uses.reads(func, tensor).collect();
            let is_only_use = uses.users(tensor).len() == 1 && func[producer].results.len() == 1;
            let element = func.body_of(producer).yields[func.slot(tensor)];
            // Narrow weights are widened in registers.
            let is_free = (body.cost <= FREE || is_constant(func, element) && body.cost <= CHEAP) && !body.has_loop;
            let allows = |&read: &Inst| {
                body.depth < MAX_DEPTH
                    && uses.position(read) < body.deadline
                    && (is_free
                        || is_only_use && self.is_packed(producer, &body, read)
                        || !self.repeats(producer, read)
                            && (is_only_use || body.cost <= CHEAP && !body.has_loop)
                            && self.suits(producer, &body, read))
            };
            // A tensor that is stored anyway is as quick to read as the one that it is made from.
            let goes_away = reads.len() == uses.users(tensor).len();
            if (goes_away || !body.reads_memory) && reads.iter().all(allows) {
                self.plan.dropped.extend((goes_away && func[producer].results.len() == 1).then_some(producer));
                for read in reads {
                    self.plan.inlined_reads.insert(read);
                    self.hosts.extend(uses.owner(uses.region(read)).filter(|_| body.has_contraction));
                }
            }
        }
    }

    fn measure(&self, producer: Inst) -> Body {
        let (func, region) = (self.func, self.func[producer].regions[0]);
        let (cost, has_loop, has_contraction) =
            (region_cost(func, region), has_loop(func, region), has_contraction(func, region));
        let mut body = Body { cost, has_loop, has_contraction, deadline: u32::MAX, ..Body::default() };
        func.walk(region, &mut |inst| {
            let Some(&tensor) = func[inst].operands.first().filter(|&&operand| func.ty(operand).is_tensor()) else {
                return;
            };
            if let Some(inner) = func.values[tensor].inst.filter(|_| self.plan.inlined_reads.contains(inst)) {
                let inner = self.bodies[inner];
                body.cost = body.cost + inner.cost - 1;
                body.depth = body.depth.max(inner.depth + 1);
                body.reads_memory |= inner.reads_memory;
                body.has_loop |= inner.has_loop;
                body.has_contraction |= inner.has_contraction;
                body.follows_contraction |= inner.follows_contraction;
                body.deadline = body.deadline.min(inner.deadline);
            } else {
                body.reads_memory = true;
                body.follows_contraction |=
                    func.values[tensor].inst.is_some_and(|maker| self.bodies[maker].has_contraction);
                let update =
                    self.deadlines[storage(func, tensor)].filter(|&update| update > self.uses.position(producer));
                body.deadline = body.deadline.min(update.unwrap_or(u32::MAX));
            }
        });
        body
    }

    /// Whether `read` is the right factor of a matrix product, which computes each element once, as it packs it.
    fn is_packed(&self, producer: Inst, body: &Body, read: Inst) -> bool {
        let (func, uses) = (self.func, self.uses);
        let is_right_factor = |host: Inst| {
            matches!(func[host].op, Op::Generate { .. })
                && Shape::of(func, uses, host)
                    .is_some_and(|shape| shape.right == func[read].results[0] && shape.depth.len() == 1)
        };
        let is_in_chain = uses.owner(uses.region(read)).is_some_and(|chain| matches!(func[chain].op, Op::For(_)));
        is_in_chain
            && !body.has_loop
            && body.cost <= SCALAR_FRIENDLY
            && uses.ancestors(read, uses.region(producer)).last().is_some_and(is_right_factor)
    }

    /// Whether the loops around `read` would run the body about as well as its own do.
    fn suits(&self, producer: Inst, body: &Body, read: Inst) -> bool {
        let func = self.func;
        let around: Vec<Inst> = self.uses.ancestors(read, self.uses.region(producer)).collect();
        let is_vector_loop =
            |&inst: &Inst| matches!(func[inst].op, Op::Generate { .. } | Op::Reduce(..) | Op::ArgMax | Op::If);
        match around[..] {
            _ if body.cost > LARGEST => false,
            [] => true,
            // In a padding or a concatenation, the body would be lost to the contraction's own loop.
            [choice, ..] if body.follows_contraction && body.cost > CHEAP && func[choice].op == Op::If => false,
            [host] if body.has_contraction => {
                matches!(func[host].op, Op::Generate { .. })
                    && !self.hosts.contains(host)
                    && !has_loop(func, func[host].regions[0])
                    && func[read].operands[1..]
                        .iter()
                        .all(|index| func.body_of(host).params.contains(index) || func.const_int(*index) == Some(0))
            }
            [host] if body.has_loop => {
                matches!(func[host].op, Op::Generate { .. })
                    && !has_contraction(func, func[host].regions[0])
                    && !self.hosts.contains(host)
            }
            _ => !body.has_loop && (body.cost <= SCALAR_FRIENDLY || around.iter().all(is_vector_loop)),
        }
    }

    /// Whether `read` may ask for one element more than once.
    fn repeats(&self, producer: Inst, read: Inst) -> bool {
        let func = self.func;
        let around: Vec<Inst> = self.uses.ancestors(read, self.uses.region(producer)).collect();
        let axes = around.iter().flat_map(|&inst| loop_axes(func, inst));
        let mut unseen: Vec<(Value, Value)> = axes.filter(|&(_, end)| func.const_int(end) != Some(1)).collect();
        for &index in &func[read].operands[1..] {
            let poly = Poly::of(func, unclamped(func, index));
            let moving: Vec<(Poly, Value)> = unseen
                .extract_if(.., |&mut (index, _)| poly.atoms().any(|atom| unclamped(func, atom) == index))
                .map(|(index, end)| (poly.linear_in(index).map_or_else(Poly::default, |(step, _)| step), end))
                .collect();
            // Several indices on one axis overlap, as a window's do, unless each steps over the span of the next.
            let spans: Vec<Option<Poly>> = moving.iter().map(|(step, end)| step.times(&Poly::of(func, *end))).collect();
            if moving.iter().filter(|(step, _)| !spans.contains(&Some(step.clone()))).count() > 1 {
                return true;
            }
        }
        !unseen.is_empty() || around.iter().any(|&inst| func[inst].op == Op::While)
    }
}

/// Looks through a clamp to a constant, and through the choice of 0 that broadcasts a size of 1.
fn unclamped(func: &Function, index: Value) -> Value {
    match func.definition(index) {
        Some((Op::Binary(Binary::MinS | Binary::MaxS), &[inner, bound]) | (Op::Select, &[_, bound, inner]))
            if func.const_int(bound).is_some() =>
        {
            inner
        }
        _ => index,
    }
}
