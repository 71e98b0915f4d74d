//! Works out at compile time what is made of constants alone, such as dequantized or normalized weights.
//!
//! The midend has no way to run tensor ops. It puts them in a module of their own, for the caller's [`Evaluator`].

use cranelift_entity::EntitySet;
use isobit_ir::nesting::one;
use isobit_ir::{Data, Effect, Function, Inst, Module, Op, Port, Signature, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::contraction::Widening;
use crate::analysis::{User, Uses, loop_axes, op_cost};
use crate::dead_code::remove_dead_code;
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

/// Runs the only entry of a module, which takes no arguments. Gives the bytes of each result, or `None` if it fails.
pub type Evaluator = fn(Module) -> Option<Vec<Vec<u8>>>;

/// For a whole module: scalar operations, and the bytes that its constants may grow by.
const MAX_WORK: u64 = 1 << 31;
const MAX_GROWTH: u64 = 1 << 27;
/// A tensor with over twice the elements of those that it is made from is quicker to compute than to read, unless it
/// is this small.
const SMALL_TENSOR: u64 = 4096;

struct Budget {
    work: u64,
    growth: u64,
}

/// Exact: every engine gives the same bits.
pub fn fold_constants(module: &mut Module, context: &mut Context) {
    let Some(evaluator) = context.evaluator else { return };
    let (source, mut budget) = (module.source.clone(), Budget { work: MAX_WORK, growth: MAX_GROWTH });
    rebuild_each(module, |func| {
        let work_before = budget.work;
        let insts = constant_insts(func, &mut budget);
        // Evaluating takes a compilation of its own.
        if work_before - budget.work < context.task_work.unsigned_abs() {
            return None;
        }
        let tensors = worth_storing(func, &insts);
        let functions = (!tensors.is_empty()).then(|| [returning(func, insts, &tensors)].into_iter().collect())?;
        let results = evaluator(Module { functions, source: source.clone() })?;
        let folded = tensors.into_iter().zip(results).map(|(tensor, bytes)| (tensor, Data(bytes.into())));
        Some(Rewriter::new(func, context, folded.collect(), rule).run())
    });
}

fn rule(r: &mut Rewriter<FxHashMap<Value, Data>>, inst: Inst) -> Option<Values> {
    let tensor = *r.old[inst].results.first()?;
    let (data, sizes, ty) = (r.state.remove(&tensor)?, r.operands(inst), r.old.ty(tensor));
    r.count(Rewrite::FoldConstant);
    Some(one(r.op(Op::Constant(data), &sizes, ty)))
}

/// The instructions of the function's own region that depend on no argument, with the checks that guard them.
fn constant_insts(func: &Function, budget: &mut Budget) -> Vec<Inst> {
    let mut known = EntitySet::new();
    let is_constant = |&inst: &Inst| {
        let mut inputs = func[inst].operands.to_vec();
        inputs.extend(func[inst].regions.iter().flat_map(|&region| func.captures(region)));
        let fits = inputs.iter().all(|&input| known.contains(input)) && budget.spend(func, inst, &inputs).is_some();
        known.extend(func[inst].results.iter().copied().filter(|_| fits));
        fits
    };
    func[func.body].insts.iter().copied().filter(is_constant).collect()
}

impl Budget {
    /// `None` if `inst` costs too much, or an amount that is not known.
    fn spend(&mut self, func: &Function, inst: Inst, inputs: &[Value]) -> Option<()> {
        let ([elements, bytes], [read_elements, read_bytes]) =
            (volume(func, &func[inst].results)?, volume(func, inputs)?);
        let (work, growth) = match func[inst].op {
            Op::Constant(_) | Op::Reshape => (0, 0),
            _ if elements > SMALL_TENSOR.max(read_elements.saturating_mul(2)) => return None,
            _ => (work(func, inst)?, bytes.saturating_sub(read_bytes)),
        };
        *self = Budget { work: self.work.checked_sub(work)?, growth: self.growth.checked_sub(growth)? };
        Some(())
    }
}

/// The elements and the bytes of the tensors among `values`.
fn volume(func: &Function, values: &[Value]) -> Option<[u64; 2]> {
    values.iter().filter(|&&value| func.ty(value).is_tensor()).try_fold([0_u64; 2], |[elements, bytes], &tensor| {
        let count = match func.definition(tensor)? {
            (Op::FromElements, listed) => listed.len() as u64,
            _ => (0..func.ty(tensor).rank()).try_fold(1_u64, |count, axis| {
                count.checked_mul(func.const_int(func.size_operand(tensor, axis)?)?.try_into().ok()?)
            })?,
        };
        let own_bytes = count.checked_mul(func.ty(tensor).element().bytes() as u64)?;
        Some([elements.checked_add(count)?, bytes.checked_add(own_bytes)?])
    })
}

fn work(func: &Function, inst: Inst) -> Option<u64> {
    let data = &func[inst];
    let is_open =
        matches!(data.op, Op::While | Op::Sort | Op::Append | Op::Insert | Op::Empty | Op::Seed | Op::Threads)
            || matches!(data.op, Op::For(_)) && func.const_int(data.operands[0])? < 0;
    if is_open || data.op.effect() > Effect::Checks {
        return None;
    }
    let mut inner = data.regions.iter().flat_map(|&region| &func[region].insts);
    let per_trip = inner.try_fold(u64::from(op_cost(func, data)), |sum, &inner| sum.checked_add(work(func, inner)?))?;
    loop_axes(func, inst).try_fold(per_trip, |work, (_, end)| work.checked_mul(func.const_int(end)?.try_into().ok()?))
}

/// The last results of chains of `Generate`s. Views and widenings are left, since their readers do them for nothing.
fn worth_storing(func: &Function, insts: &[Inst]) -> Vec<Value> {
    let computes = |&inst: &Inst| {
        let (Op::Generate { .. }, &[region]) = (&func[inst].op, &func[inst].regions[..]) else { return false };
        let &[element] = &func[region].yields[..] else { return false };
        let read = Widening::of(func, element).map_or(element, |(read, _)| read);
        func.ty(element).is_scalar()
            && func.values[element].region == region
            && !matches!(func.definition(read), Some((Op::Extract, _)))
    };
    let (uses, computing): (_, Vec<Inst>) = (Uses::of(func), insts.iter().copied().filter(computes).collect());
    let is_computing: FxHashSet<Inst> = computing.iter().copied().collect();
    let is_inner = |user: &User| matches!(*user, User::Inst(read) if uses.ancestors(read, func.body).any(|around| is_computing.contains(&around)));
    let tensors = computing.iter().map(|&inst| func[inst].results[0]);
    tensors.filter(|&tensor| !uses.users(tensor).iter().all(is_inner)).collect()
}

/// An entry that runs `insts` of `func`, and returns `tensors`.
fn returning(func: &Function, insts: Vec<Inst>, tensors: &[Value]) -> Function {
    let outputs = tensors.iter().map(|&tensor| Port::unnamed(func.ty(tensor))).collect();
    let signature = Some(Signature { inputs: Vec::new(), outputs });
    let mut entry = Function { name: "constants".into(), signature, size_params: Vec::new(), ..func.clone() };
    let body = &mut entry[func.body];
    (body.params, body.insts, body.yields) = (Values::new(), insts, tensors.into());
    remove_dead_code(&mut entry);
    entry
}
