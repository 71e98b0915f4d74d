//! Faults that are put into the IR between passes, to measure how soon a campaign finds one.

use isobit_ir::{Binary, Function, Inst, InstData, Module, Op, Order, Region, Type, Value, named};
use serde::{Deserialize, Serialize};

named! {
    #[derive(Serialize, Deserialize)]
    PlantedFault {
        /// A loop ends one iteration early.
        BoundOffByOne = "bound-off-by-one",
        /// An update goes to a buffer that something else still reads.
        DroppedCopy = "dropped-copy",
        SwappedOperands = "swapped-operands",
        /// A vector's tail has one lane too many.
        WrongTailMask = "wrong-tail-mask",
        /// A float sum associates in the other order.
        ReorderedSum = "reordered-sum",
        DroppedCheck = "dropped-check",
    }
}

impl PlantedFault {
    /// If this is the fault's pass, spoils the last op that suits it in each function.
    pub(crate) fn plant_after(self, pass: &str, module: &mut Module) {
        let own_pass = match self {
            Self::SwappedOperands | Self::ReorderedSum | Self::DroppedCheck => "form-kernels",
            Self::BoundOffByOne => "bufferize",
            Self::DroppedCopy => "count-references",
            Self::WrongTailMask => "vectorize",
        };
        for func in module.functions.values_mut().filter(|_| pass == own_pass) {
            if let Some((region, inst)) = last_site(func, func.body, &|inst| self.suits(func, inst)) {
                self.spoil(func, region, inst);
            }
        }
    }

    fn suits(self, func: &Function, inst: &InstData) -> bool {
        match (self, &inst.op) {
            (Self::SwappedOperands, Op::Binary(op)) => !op.is_combiner() && func.ty(inst.results[0]) != Type::INDEX,
            (Self::BoundOffByOne, Op::For(_))
            | (Self::DroppedCopy, Op::Clone)
            | (Self::WrongTailMask, Op::FirstLanes)
            | (Self::ReorderedSum, Op::Reduce(Binary::AddF, _))
            | (Self::DroppedCheck, Op::Assert(_)) => true,
            _ => false,
        }
    }

    fn spoil(self, func: &mut Function, region: Region, inst: Inst) {
        match self {
            Self::BoundOffByOne => func[inst].operands[1] = offset(func, region, inst, 1, -1),
            Self::WrongTailMask => func[inst].operands[0] = offset(func, region, inst, 0, 1),
            Self::SwappedOperands => func[inst].operands.swap(0, 1),
            Self::DroppedCheck => func[region].insts.retain(|&other| other != inst),
            Self::ReorderedSum => {
                let was_lanes = func[inst].op == Op::Reduce(Binary::AddF, Order::Lanes);
                func[inst].op = Op::Reduce(Binary::AddF, if was_lanes { Order::Blocks } else { Order::Lanes });
            }
            // The reference counts stay right, so that only the sharing can give it away.
            Self::DroppedCopy => {
                let (original, copy) = (func[inst].operands[0], func[inst].results[0]);
                func[inst] = InstData {
                    op: Op::Retain,
                    operands: [original][..].into(),
                    results: Default::default(),
                    ..func[inst].clone()
                };
                let operands = func.insts.values_mut().flat_map(|inst| &mut inst.operands);
                let uses = operands.chain(func.regions.values_mut().flat_map(|region| &mut region.yields));
                uses.filter(|value| **value == copy).for_each(|value| *value = original);
            }
        }
    }
}

fn last_site(func: &Function, region: Region, suits: &impl Fn(&InstData) -> bool) -> Option<(Region, Inst)> {
    func[region].insts.iter().rev().find_map(|&inst| {
        let inner = func[inst].regions.iter().rev().find_map(|&inner| last_site(func, inner, suits));
        inner.or_else(|| suits(&func[inst]).then_some((region, inst)))
    })
}

/// Computes an operand of `user` plus `amount`, just before it.
fn offset(func: &mut Function, region: Region, user: Inst, operand: usize, amount: i64) -> Value {
    let mut emit = |op, operands: &[Value]| {
        let inst = func.make_inst(region, op, operands, &[], &[Type::INDEX], func[user].location);
        let position = func[region].insts.iter().position(|&other| other == user).expect("the region lists it");
        func[region].insts.insert(position, inst);
        (func[inst].results[0], func[user].operands[operand])
    };
    let (amount, value) = emit(Op::Const(amount as u64), &[]);
    emit(Op::Binary(Binary::Add), &[value, amount]).0
}
