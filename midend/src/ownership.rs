//! Counts references to buffers, frees each right after its last use, and updates in place where that is safe.
//!
//! A region owns one reference to each buffer that it makes, that it gets as a loop's parameter, or that the `If`
//! around it hands over. Yields and loops' initial values take a reference: the region's own if it has no further use
//! for it, else a new one.

use isobit_ir::{Function, Inst, Location, Module, Op, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{User, Uses};
use crate::{Context, Rewrite};

/// Exact: a copy is dropped only when nothing can see the original again.
pub fn count_references(module: &mut Module, context: &mut Context) {
    for func in module.functions.values_mut() {
        let (body, uses) = (func.body, Uses::of(func));
        let mut counter =
            Counter { func, uses, context, unshared: FxHashSet::default(), replaced: FxHashMap::default() };
        counter.region(body, Vec::new());
        let replaced = counter.replaced;
        let operands = func.insts.values_mut().flat_map(|inst| &mut inst.operands);
        for value in operands.chain(func.regions.values_mut().flat_map(|region| &mut region.yields)) {
            *value = *replaced.get(value).unwrap_or(value);
        }
    }
}

struct Counter<'a> {
    func: &'a mut Function,
    uses: Uses,
    context: &'a mut Context,
    /// The buffers that are known to have no other reference.
    unshared: FxHashSet<Value>,
    /// Results of dropped copies, and the buffers that they are.
    replaced: FxHashMap<Value, Value>,
}

impl Counter<'_> {
    /// Tells for each yield whether it is unshared.
    fn region(&mut self, region: Region, handed_over: Vec<Value>) -> Vec<bool> {
        let (insts, yields) = (std::mem::take(&mut self.func[region].insts), self.func[region].yields.clone());
        let used: Vec<Vec<Value>> = insts.iter().map(|&inst| self.buffers_used_by(inst)).collect();
        let mut last_use = FxHashMap::default();
        for (position, buffers) in used.iter().map(Vec::as_slice).chain([&yields[..]]).enumerate() {
            last_use.extend(buffers.iter().map(|&buffer| (buffer, position)));
        }
        let mut owned = FxHashSet::default();
        let adopt = |counter: &mut Self, owned: &mut FxHashSet<Value>, buffers: Vec<Value>| {
            for buffer in buffers {
                if last_use.contains_key(&buffer) {
                    owned.insert(buffer);
                } else {
                    counter.emit(region, Op::Release, buffer);
                }
            }
        };
        adopt(self, &mut owned, handed_over);
        for (position, (&inst, used)) in insts.iter().zip(used).enumerate() {
            let mut dying: Vec<Value> =
                used.into_iter().filter(|buffer| last_use[buffer] == position && owned.remove(buffer)).collect();
            self.inst(region, inst, &mut dying);
            dying.into_iter().for_each(|buffer| self.emit(region, Op::Release, buffer));
            if !matches!(self.func[inst].op, Op::StackAlloc(_) | Op::Constant(_)) {
                let results = self.buffers(&self.func[inst].results);
                adopt(self, &mut owned, results);
            }
        }
        self.take_references(region, &yields, &mut owned.into_iter().collect())
    }

    /// Appends `inst` to its region. Takes from `dying` the references that it consumes.
    fn inst(&mut self, region: Region, inst: Inst, dying: &mut Vec<Value>) {
        let data = self.func[inst].clone();
        let mut unshared_results = vec![matches!(data.op, Op::Alloc | Op::Clone); data.results.len()];
        match (&data.op, &data.operands[..]) {
            (Op::Clone, &[source, used, capacity]) if dying.pop().is_some() => {
                if used == capacity && self.unshared.contains(&source) {
                    self.context.count(Rewrite::UpdateInPlace);
                    self.replaced.insert(data.results[0], *self.replaced.get(&source).unwrap_or(&source));
                    self.unshared.insert(data.results[0]);
                    return;
                }
                self.context.count(Rewrite::UpdateIfUnshared);
                self.func[inst].op = Op::Reuse;
            }
            (Op::If, _) => {
                let handed_over = std::mem::take(dying);
                let [then, otherwise] = [0, 1].map(|arm| self.region(data.regions[arm], handed_over.clone()));
                unshared_results = then.into_iter().zip(otherwise).map(|(a, b)| a && b).collect();
            }
            (Op::For(_) | Op::While, operands) => {
                // A buffer that the loop also reads from outside has to outlive it.
                let captured: Vec<Value> = if dying.is_empty() {
                    Vec::new()
                } else {
                    data.regions.iter().flat_map(|&inner| self.func.captures(inner)).collect()
                };
                let mut movable =
                    dying.extract_if(.., |buffer| operands.contains(buffer) && !captured.contains(buffer)).collect();
                let unshared_inits = self.take_references(region, operands, &mut movable);
                if let Op::For(_) = data.op {
                    unshared_results = self.unshared_slots(data.regions[0], &unshared_inits[3..]);
                }
                data.regions.iter().for_each(|&inner| drop(self.region(inner, self.buffers(&self.func[inner].params))));
            }
            // The callee may return its arguments.
            (Op::Call(_), operands) if !data.results.is_empty() => {
                for operand in operands {
                    self.unshared.remove(operand);
                }
            }
            _ => data.regions.iter().for_each(|&inner| drop(self.region(inner, Vec::new()))),
        }
        self.unshared.extend(
            data.results
                .iter()
                .zip(unshared_results)
                .filter_map(|(&result, is_unshared)| is_unshared.then_some(result)),
        );
        self.func[region].insts.push(inst);
    }

    /// A carried buffer stays unshared if it starts so and each iteration yields a copy made just for that.
    fn unshared_slots(&mut self, body: Region, unshared_inits: &[bool]) -> Vec<bool> {
        let func = &*self.func;
        let is_fresh = |value: Value| {
            matches!(func.definition(value), Some((Op::Clone, _)))
                && func.values[value].region == body
                && self.uses.users(value) == [User::Yield(body)]
        };
        let slots: Vec<bool> = func[body]
            .yields
            .iter()
            .zip(unshared_inits)
            .map(|(&value, &starts_so)| starts_so && is_fresh(value))
            .collect();
        self.unshared.extend(
            func[body].params[1..].iter().zip(&slots).filter_map(|(&param, &is_unshared)| is_unshared.then_some(param)),
        );
        slots
    }

    /// Gets a reference for each buffer among `values`, from `movable` where there is one. Tells which are unshared.
    fn take_references(&mut self, region: Region, values: &[Value], movable: &mut Vec<Value>) -> Vec<bool> {
        for buffer in self.buffers(values) {
            if let Some(position) = movable.iter().position(|&other| other == buffer) {
                movable.swap_remove(position);
            } else {
                self.unshared.remove(&buffer);
                self.emit(region, Op::Retain, buffer);
            }
        }
        values.iter().map(|value| self.unshared.contains(value)).collect()
    }

    fn buffers(&self, values: &[Value]) -> Vec<Value> {
        values.iter().copied().filter(|&value| self.func.ty(value).is_buffer()).collect()
    }

    fn buffers_used_by(&self, inst: Inst) -> Vec<Value> {
        let mut buffers = Vec::new();
        self.func.for_each_use(inst, &mut |value| buffers.extend(self.func.ty(value).is_buffer().then_some(value)));
        buffers.sort_unstable();
        buffers.dedup();
        buffers
    }

    fn emit(&mut self, region: Region, op: Op, buffer: Value) {
        let inst = self.func.make_inst(region, op, &[buffer], &[], &[], Location::default());
        self.func[region].insts.push(inst);
    }
}
