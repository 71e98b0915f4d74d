//! Removes the instructions, results and carried values that nothing needs.

use cranelift_entity::{EntitySet, SecondaryMap};
use isobit_ir::{Effect, Function, Inst, Op, Region, Value, Values};

pub fn remove_dead_code(func: &mut Function) {
    let mut marker = Marker {
        func,
        owners: SecondaryMap::new(),
        values: EntitySet::new(),
        insts: EntitySet::new(),
        pending: Vec::new(),
    };
    func.walk(func.body, &mut |inst| func[inst].regions.iter().for_each(|&region| marker.owners[region] = Some(inst)));
    marker.mark_effects(func.body);
    marker.pending.extend(&func[func.body].yields);
    while let Some(value) = marker.pending.pop() {
        marker.mark_value(value);
    }
    let Marker { values, insts, .. } = marker;
    sweep(func, func.body, &values, &insts);
}

/// Where the results that an op can do without stand among its operands, parameters and yields.
struct Slots {
    first_operand: Option<usize>,
    first_param: Option<usize>,
    first_yield: usize,
}

fn slots(op: &Op) -> Option<Slots> {
    let (first_operand, first_param, first_yield) = match *op {
        Op::If | Op::Generate { .. } => (None, None, 0),
        Op::Compact => (None, None, 1),
        Op::For(_) => (Some(3), Some(1), 0),
        Op::Scan { rank, .. } => (Some(rank.into()), Some(rank.into()), 0),
        _ => return None,
    };
    Some(Slots { first_operand, first_param, first_yield })
}

struct Marker<'a> {
    func: &'a Function,
    owners: SecondaryMap<Region, Option<Inst>>,
    values: EntitySet<Value>,
    insts: EntitySet<Inst>,
    pending: Vec<Value>,
}

impl Marker<'_> {
    /// Marks what has to run if `region` does, and tells whether there is any.
    fn mark_effects(&mut self, region: Region) -> bool {
        let func = self.func;
        let mut any = false;
        for &inst in func[region].insts.iter().filter(|&&inst| !func[inst].op.has_element_regions()) {
            let is_needed = matches!(func[inst].op.effect(), Effect::Checks | Effect::Writes);
            if func[inst].regions.iter().fold(is_needed, |is_needed, &inner| self.mark_effects(inner) | is_needed) {
                self.mark_inst(inst);
                any = true;
            }
        }
        any
    }

    fn mark_inst(&mut self, inst: Inst) {
        if !self.insts.insert(inst) {
            return;
        }
        let (func, data) = (self.func, &self.func[inst]);
        let slots = slots(&data.op);
        let fixed_operands = slots.as_ref().and_then(|slots| slots.first_operand).unwrap_or(data.operands.len());
        self.pending.extend(&data.operands[..fixed_operands]);
        for &region in &data.regions {
            let yields = &func[region].yields;
            self.pending.extend(&yields[..slots.as_ref().map_or(yields.len(), |slots| slots.first_yield)]);
            if data.op.has_element_regions() {
                self.mark_effects(region);
            }
        }
    }

    fn mark_value(&mut self, value: Value) {
        let func = self.func;
        if !self.values.insert(value) {
            return;
        }
        let producer = func.values[value].inst;
        let Some(inst) = producer.or(self.owners[func.values[value].region]) else { return };
        self.mark_inst(inst);
        let Some(slots) = slots(&func[inst].op) else { return };
        let first = if producer.is_some() { Some(0) } else { slots.first_param };
        let Some(slot) = first.and_then(|first| func.slot(value).checked_sub(first)) else { return };
        self.pending.push(func[inst].results[slot]);
        self.pending.extend(slots.first_operand.map(|first| func[inst].operands[first + slot]));
        self.pending.extend(func[inst].regions.iter().map(|&region| func[region].yields[slots.first_yield + slot]));
    }
}

fn sweep(func: &mut Function, region: Region, values: &EntitySet<Value>, insts: &EntitySet<Inst>) {
    func[region].insts.retain(|&inst| insts.contains(inst));
    for position in 0..func[region].insts.len() {
        let inst = func[region].insts[position];
        drop_dead_results(func, inst, values);
        for inner in func[inst].regions.clone() {
            sweep(func, inner, values, insts);
        }
    }
}

fn drop_dead_results(func: &mut Function, inst: Inst, values: &EntitySet<Value>) {
    let Some(slots) = slots(&func[inst].op) else { return };
    let results = func[inst].results.clone();
    let keep_live = |list: &mut Values, first: Option<usize>| {
        let mut is_live = std::iter::repeat_n(true, first.unwrap_or(list.len()))
            .chain(results.iter().map(|&result| values.contains(result)));
        list.retain(|_| is_live.next() == Some(true));
    };
    if let Op::Generate { rank } = func[inst].op {
        let live = results.iter().filter(|&&result| values.contains(result));
        let inner_sizes =
            live.flat_map(|&result| (rank.into()..func.ty(result).rank()).map(move |axis| (result, axis)));
        let inner_sizes: Values = inner_sizes.filter_map(|(result, axis)| func.size_operand(result, axis)).collect();
        func[inst].operands.truncate(rank.into());
        func[inst].operands.extend(inner_sizes);
    }
    keep_live(&mut func[inst].operands, slots.first_operand);
    keep_live(&mut func[inst].results, Some(0));
    for region in func[inst].regions.clone() {
        keep_live(&mut func[region].params, slots.first_param);
        keep_live(&mut func[region].yields, Some(slots.first_yield));
    }
}
