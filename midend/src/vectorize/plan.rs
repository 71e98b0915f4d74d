//! Chooses which loop of a nest to vectorize, and how wide, by a rough count of instructions.

use std::rc::Rc;

use isobit_ir::{
    Binary, Effect, Function, Inst, InstData, LoopKind, Op, Order, REDUCTION_LANES, Region, Scalar, Value, VectorIsa,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::division::divides_once;
use super::forms::{Form, Forms, Stride, counted_flag};
use super::memory::Access;
use super::prefetch::streams;
use super::transpose::{MAX_TILE_LANES, MIN_TILE_LANES, transposed_accesses};
use crate::analysis::memory::is_independent;
use crate::analysis::{User, Uses, has_loop, op_cost, region_cost};

/// Stands for a trip count that is not constant.
const GUESSED_TRIPS: f64 = 100.0;
/// Chains of dependent instructions that hide each other's latency.
const INTERLEAVED_CHAINS: usize = 4;

const SHORT_BODY: u32 = 16;

pub struct Plan {
    pub lanes: usize,
    pub forms: Forms,
    /// Whether whole vectors get a loop of their own, without masks. That doubles the code.
    pub has_unmasked_loop: bool,
    /// With fewer iterations than this, the loop is quicker as it is.
    pub least_trips: i64,
    /// The accesses to prefetch along their rows.
    pub prefetched: Vec<Inst>,
    /// The op that advances each carried value, which is a running total of something that does not depend on it.
    pub running_totals: FxHashMap<Inst, usize>,
    /// Stores to the running count of the very flag that guards them.
    pub compressed: FxHashSet<Inst>,
    /// For an inner loop, the accesses that are contiguous along it and not across lanes.
    pub transposed: FxHashMap<Inst, Vec<Inst>>,
}

pub struct Planner<'a> {
    func: &'a Function,
    uses: Uses,
    isa: VectorIsa,
    /// For each loop: the cost of running it in the best way, and the plan if that is to vectorize it.
    choices: FxHashMap<Inst, (f64, Option<Rc<Plan>>)>,
}

impl<'a> Planner<'a> {
    pub fn new(func: &'a Function, isa: VectorIsa) -> Self {
        Planner { func, uses: Uses::of(func), isa, choices: FxHashMap::default() }
    }

    pub fn uses(&self) -> &Uses {
        &self.uses
    }

    /// SSE has no masked loads or stores, so its loops stay scalar.
    pub fn plan(&mut self, inst: Inst) -> Option<Rc<Plan>> {
        (self.isa > VectorIsa::Sse).then(|| self.choose(inst).1)?
    }

    fn choose(&mut self, inst: Inst) -> (f64, Option<Rc<Plan>>) {
        if let Some(choice) = self.choices.get(&inst) {
            return choice.clone();
        }
        let (func, trips) = (self.func, trips(self.func, inst));
        let scalar =
            trips * (self.scalar_cost(func[inst].regions[0]) + loop_overhead(func, inst)) + tree_cost(&func[inst]);
        let vector = self.vector_plan(inst).map(|(plan, body)| {
            let horizontal = if func[inst].results.is_empty() { 0.0 } else { 12.0 };
            ((trips / plan.lanes as f64).ceil() * (body + 1.0) + horizontal, Some(Rc::new(plan)))
        });
        let choice = vector.filter(|(cost, _)| *cost < scalar).unwrap_or((scalar, None));
        self.choices.insert(inst, choice.clone());
        choice
    }

    fn scalar_cost(&mut self, region: Region) -> f64 {
        self.func[region].insts.iter().map(|&inst| self.scalar_inst_cost(inst)).sum()
    }

    fn scalar_inst_cost(&mut self, inst: Inst) -> f64 {
        let (func, data) = (self.func, &self.func[inst]);
        if matches!(data.op, Op::For(_) | Op::Reduce(..) | Op::ArgMax) {
            return self.choose(inst).0;
        }
        let inner: f64 = data.regions.iter().map(|&inner| self.scalar_cost(inner)).sum();
        // A branch runs one of its arms.
        f64::from(op_cost(func, data).min(8)) + inner / data.regions.len().max(1) as f64
    }

    /// The plan for vectorizing `inst`, if that is legal, and the cost of one run of its body.
    fn vector_plan(&mut self, inst: Inst) -> Option<(Plan, f64)> {
        let (func, region) = (self.func, self.func[inst].regions[0]);
        let is_legal = match func[inst].op {
            Op::For(kind) => {
                func.const_int(func[inst].operands[2]) == Some(1)
                    && (kind == LoopKind::Independent || is_independent(func, &self.uses, inst))
            }
            Op::Reduce(combiner, order) => combiner.is_associative() || order == Order::Lanes,
            _ => true,
        };
        let running_totals = is_legal.then(|| self.running_totals(inst))??;
        let compressed = running_totals.keys().flat_map(|&total| self.compressed_stores(region, total)).collect();
        let mut plan = Plan {
            lanes: 0,
            forms: Forms::of(func, inst),
            has_unmasked_loop: true,
            least_trips: 0,
            prefetched: Vec::new(),
            running_totals,
            compressed,
            transposed: FxHashMap::default(),
        };
        if !has_ordered_lanes(&func[inst].op) {
            self.find_transposed(&mut plan, region);
        }
        if !has_loop(func, region) {
            plan.prefetched = streams(func, &self.uses, &plan.forms, inst, region_cost(func, region) > SHORT_BODY);
        }
        plan.lanes = self.lanes(inst, &plan);
        let cost = self.vector_cost(&plan, region)?;
        // Under AVX-512 a mask is nearly free. It shows only in the shortest bodies, and where it has to be shuffled.
        let shuffles_mask = func.contains(region, &|inner| {
            matches!(inner.op, Op::Load | Op::Store)
                && matches!(Access::by_form(plan.forms.form(inner.operands[1])), Access::Shuffled(_))
        });
        plan.has_unmasked_loop = self.isa < VectorIsa::Avx512
            || shuffles_mask
            || region_cost(func, region) <= SHORT_BODY && !has_loop(func, region);
        // A tile costs as much for one lane as for all. Narrow copies have a way of their own.
        if plan.transposed.keys().any(|&inner| !func[inner].results.is_empty()) {
            plan.least_trips = MIN_TILE_LANES;
        }
        Some((plan, cost))
    }

    fn running_totals(&self, inst: Inst) -> Option<FxHashMap<Inst, usize>> {
        let (func, region) = (self.func, self.func[inst].regions[0]);
        let carried = func[region].params[1..].iter().zip(&func[region].yields).enumerate();
        let totals = carried.map(|(slot, (&total, &next))| {
            let step = func.values[next].inst.filter(|_| func.values[next].region == region)?;
            let (Op::Binary(combiner), &[a, b]) = (&func[step].op, &func[step].operands[..]) else { return None };
            let comes_first = self.uses.users(total).first() == Some(&User::Inst(step));
            // Two totals that share their step would each depend on the other.
            let is_alone = [a, b].iter().filter(|operand| func[region].params[1..].contains(operand)).count() == 1;
            (combiner.is_associative() && comes_first && is_alone).then_some((step, slot))
        });
        totals.collect()
    }

    fn compressed_stores(&self, region: Region, step: Inst) -> Vec<Inst> {
        let func = self.func;
        let (Op::Binary(Binary::Add), &[total, addend]) = (&func[step].op, &func[step].operands[..]) else {
            return Vec::new();
        };
        let is_guarded = |store: Inst| {
            let arm = self.uses.region(store);
            self.uses.owner(arm).is_some_and(|guard| {
                func[guard].op == Op::If
                    && func[guard].regions[0] == arm
                    && self.uses.region(guard) == region
                    && counted_flag(func, addend) == Some(func[guard].operands[0])
            })
        };
        let is_count = func[region].params[1..].contains(&total);
        self.uses
            .insts(total)
            .filter(|&user| {
                is_count && func[user].op == Op::Store && func[user].operands[1] == total && is_guarded(user)
            })
            .collect()
    }

    /// Looks only where the active lanes are still the first ones: not under a condition that differs among them.
    fn find_transposed(&self, plan: &mut Plan, region: Region) {
        let func = self.func;
        for &inst in &func[region].insts {
            if plan.forms.is_per_lane(inst)
                && func[inst].operands.iter().take(1).all(|&first| plan.forms.is_uniform(first))
            {
                let accesses = transposed_accesses(func, &self.uses, &plan.forms, inst);
                plan.transposed.extend((!accesses.is_empty()).then_some((inst, accesses)));
                func[inst].regions.iter().for_each(|&inner| self.find_transposed(plan, inner));
            }
        }
    }

    fn lanes(&self, inst: Inst, plan: &Plan) -> usize {
        let (func, region, register) = (self.func, self.func[inst].regions[0], self.isa.register_bytes());
        if has_ordered_lanes(&func[inst].op) {
            return REDUCTION_LANES;
        }
        if let Some(widest) =
            plan.compressed.iter().map(|&store| func.ty(func[store].operands[0]).element().bytes()).max()
        {
            return register / widest.max(4);
        }
        let is_flag_count = |value: Value| {
            matches!(func[inst].op, Op::Reduce(Binary::Add, _))
                && func[region].yields[0] == value
                && counted_flag(func, value).is_some()
        };
        let (mut narrowest, mut widest, mut has_chain, mut is_contiguous) = (8, 1, false, true);
        func.walk(region, &mut |inner| {
            let data = &func[inner];
            let is_access = matches!(data.op, Op::Load | Op::Store);
            let vectors =
                data.operands.iter().chain(&data.results).copied().filter(|&value| match plan.forms.form(value) {
                    _ if func.ty(value).is_buffer() => plan.forms.is_per_lane(inner),
                    Form::Varying => func.ty(value).element() != Scalar::I1 && !is_flag_count(value),
                    _ => false,
                });
            for bytes in vectors.map(|value| func.ty(value).element().bytes()) {
                (narrowest, widest) = (narrowest.min(bytes), widest.max(bytes));
            }
            has_chain |= plan.forms.is_per_lane(inner)
                && data.op != Op::If
                && !data.regions.is_empty()
                && !data.results.is_empty();
            is_contiguous &= !is_access
                || matches!(
                    plan.forms.form(data.operands[1]),
                    Form::Uniform | Form::Strided(Stride::Const(1) | Stride::ZeroOrOne)
                );
        });
        let mut lanes = register / if narrowest < widest { widest.min(4) } else { widest };
        if func[inst].op == Op::ArgMax || !plan.running_totals.is_empty() || !is_contiguous {
            lanes = lanes.min(register / 4);
        }
        if !plan.transposed.is_empty() || func.contains(region, &|inner| has_ordered_lanes(&inner.op)) {
            lanes = lanes.min(MAX_TILE_LANES);
        } else if has_chain && is_contiguous && region_cost(func, region) <= 48 {
            // Each strip walks the inner loop anew, and AVX2's are half as long. Where none is partial, they double.
            let divides = (trips(func, inst) as usize).is_multiple_of(2 * lanes * INTERLEAVED_CHAINS);
            let chains = if divides && self.isa == VectorIsa::Avx2 { 2 } else { 1 } * INTERLEAVED_CHAINS;
            lanes = (lanes * chains).min(64);
        } else if self.isa == VectorIsa::Avx2 && is_contiguous && !has_loop(func, region) {
            lanes = (lanes * overlapped_polynomials(func, region)).min(64);
        }
        // A few strips of a constant count are best written out, so that their masks are worked out once.
        if is_contiguous && trips(func, inst) <= REDUCTION_LANES as f64 {
            lanes = REDUCTION_LANES;
        }
        lanes.min((trips(func, inst) as usize).next_power_of_two()).max(2)
    }

    /// `None` if `region` holds something that has no vector form.
    fn vector_cost(&mut self, plan: &Plan, region: Region) -> Option<f64> {
        let func = self.func;
        func[region]
            .insts
            .iter()
            .map(|&inst| {
                if plan.forms.is_per_lane(inst) {
                    self.vector_inst_cost(plan, inst)
                } else {
                    Some(self.scalar_inst_cost(inst))
                }
            })
            .sum()
    }

    fn vector_inst_cost(&mut self, plan: &Plan, inst: Inst) -> Option<f64> {
        let (func, data, lanes) = (self.func, &self.func[inst], plan.lanes as f64);
        let types = || data.operands.iter().chain(&data.results).map(|&value| func.ty(value));
        let is_data = |value: &&Value| plan.forms.form(**value) == Form::Varying;
        let bytes = data
            .operands
            .iter()
            .chain(&data.results)
            .filter(is_data)
            .map(|&value| func.ty(value).element().bytes())
            .max();
        let registers = (bytes.unwrap_or(4) * plan.lanes).div_ceil(self.isa.register_bytes()) as f64;
        let inner = data.regions.iter().map(|&inner| self.vector_cost(plan, inner)).sum::<Option<f64>>()?;
        Some(match &data.op {
            Op::Load | Op::Store
                if plan.forms.is_uniform(data.operands[0]) && !plan.forms.is_uniform(data.operands[1]) =>
            {
                match Access::of(plan, inst, data.operands[1]) {
                    Access::Contiguous | Access::ContiguousOrBroadcast => registers,
                    Access::Compressed | Access::Transposed => 4.0 * registers,
                    Access::Shuffled(stride) => 2.0 * stride.abs() as f64 * registers,
                    Access::Indexed if data.op == Op::Load && plan.forms.is_nearly_strided(data.operands[1]) => {
                        4.0 * registers
                    }
                    Access::Indexed if data.op == Op::Store => 4.0 * lanes,
                    Access::Indexed => 2.0 * lanes,
                }
            }
            _ if types().any(|ty| !ty.is_scalar()) => return None,
            Op::For(_) | Op::Reduce(..) | Op::ArgMax => {
                let bounds = &data.operands[..data.operands.len().min(3)];
                let can_run_across = bounds.iter().all(|&bound| plan.forms.is_uniform(bound));
                can_run_across.then_some(trips(func, inst) * (inner + loop_overhead(func, inst)) + tree_cost(data))?
            }
            Op::If if plan.forms.is_uniform(data.operands[0]) => inner / 2.0 + 1.0,
            Op::If => inner + 2.0,
            _ if plan.running_totals.contains_key(&inst) && plan.compressed.is_empty() => 8.0 * registers,
            Op::Binary(Binary::DivS | Binary::DivU | Binary::RemS | Binary::RemU)
                if func.const_bits(data.operands[1]).is_none() =>
            {
                if divides_once(&plan.forms, data.operands[0], data.operands[1]) { 12.0 } else { 2.0 * lanes }
            }
            Op::Libm(_) => 8.0 * lanes,
            _ if data.results.iter().any(|&result| plan.forms.form(result) != Form::Varying) => 0.0,
            Op::Assert(_) => 2.0,
            op if op.effect() == Effect::Speculatable => f64::from(op_cost(func, data).clamp(1, 8)) * registers,
            _ => return None,
        })
    }
}

/// Whether the op is a float sum or product whose lanes are part of its meaning.
pub fn has_ordered_lanes(op: &Op) -> bool {
    matches!(op, Op::Reduce(combiner, Order::Lanes) if !combiner.is_associative())
}

/// How many vectors to take at a time, for a body that waits for a chain of multiply-adds. AVX2's processors see too few
/// instructions ahead to overlap two iterations of one, and a longer one leaves fewer registers.
fn overlapped_polynomials(func: &Function, region: Region) -> usize {
    match func[region].insts.iter().filter(|&&inst| func[inst].op == Op::Fma).count() {
        5..=9 => 4,
        10..=48 => 2,
        _ => 1,
    }
}

/// Starting and combining ordered lanes that are kept in memory.
fn tree_cost(inst: &InstData) -> f64 {
    if has_ordered_lanes(&inst.op) { 3.0 * REDUCTION_LANES as f64 } else { 0.0 }
}

fn trips(func: &Function, inst: Inst) -> f64 {
    let bound = |position: usize| func.const_int(func[inst].operands[position]);
    let known = if let Op::For(_) = func[inst].op {
        bound(0).zip(bound(1)).map(|(start, end)| end.saturating_sub(start))
    } else {
        bound(0)
    };
    known.map_or(GUESSED_TRIPS, |trips| trips.clamp(1, 1 << 20) as f64)
}

/// A carried value makes each iteration wait for the one before.
fn loop_overhead(func: &Function, inst: Inst) -> f64 {
    if func[inst].results.is_empty() { 1.0 } else { 4.0 }
}
