//! Finds where each tensor's elements are used for the last time.
//!
//! Dropping them there leaves an update with the only reference, so that it needs no copy. Sizes are kept, so `Dim`
//! is no use. Nothing here can change a result.

use cranelift_entity::SecondaryMap;
use isobit_ir::{Function, Inst, Op, Region, Value, Values};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Lifetimes {
    /// Dead once the instruction has read its operands.
    pub consumed: SecondaryMap<Inst, Values>,
    /// Dead once it has run.
    pub after: SecondaryMap<Inst, Values>,
    /// Dead when the region starts.
    pub unused: SecondaryMap<Region, Values>,
    /// Dead once the region's yields have been read.
    pub yielded: SecondaryMap<Region, Values>,
}

impl Lifetimes {
    pub fn of(func: &Function) -> Lifetimes {
        let mut lifetimes = Lifetimes::default();
        lifetimes.visit(func, func.body, &[]);
        lifetimes
    }

    /// `inherited` are outer tensors that nothing uses after the region, which runs at most once.
    fn visit(&mut self, func: &Function, region: Region, inherited: &[Value]) {
        let data = &func[region];
        let results = data.insts.iter().flat_map(|&inst| &func[inst].results);
        let owned = inherited.iter().chain(&data.params).chain(results).copied();
        // Going backwards, the first sight of a tensor is its last use.
        let mut unseen: FxHashSet<Value> = owned.filter(|&value| func.ty(value).is_tensor()).collect();
        self.yielded[region] = data.yields.iter().copied().filter(|value| unseen.remove(value)).collect();
        for &inst in data.insts.iter().rev() {
            let inst_data = &func[inst];
            let mut captured = Values::new();
            for &inner in &inst_data.regions {
                for_each_read(func, inner, &mut |value| captured.extend(unseen.take(&value)));
            }
            for &inner in &inst_data.regions {
                self.visit(func, inner, if inst_data.op == Op::If { &captured } else { &[] });
            }
            self.consumed[inst] = reads(func, inst).iter().filter_map(|value| unseen.take(value)).collect();
            captured.extend(inst_data.results.iter().filter_map(|value| unseen.take(value)));
            self.after[inst] = captured;
        }
        self.unused[region] = unseen.into_iter().collect();
    }
}

fn reads(func: &Function, inst: Inst) -> &[Value] {
    if matches!(func[inst].op, Op::Dim(_)) { &[] } else { &func[inst].operands }
}

fn for_each_read(func: &Function, region: Region, visit: &mut impl FnMut(Value)) {
    func[region].yields.iter().copied().for_each(&mut *visit);
    func.walk(region, &mut |inst| {
        let yields = func[inst].regions.iter().flat_map(|&inner| &func[inner].yields);
        reads(func, inst).iter().chain(yields).copied().for_each(&mut *visit);
    });
}
