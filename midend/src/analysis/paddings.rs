//! Finds the tensors that can be written straight into the middle of their padded copies.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Binary, Effect, Function, Inst, Op, Predicate, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Uses;

/// More would be much to fill on one thread.
const MAX_AMOUNT: i64 = 16;

#[derive(Clone)]
pub struct Padding {
    pub padded: Value,
    /// Before and after each axis. The last axis has none.
    pub amounts: Vec<[i64; 2]>,
    pub fill_bits: u64,
}

#[derive(Default)]
pub struct Paddings {
    by_inner: FxHashMap<Value, Padding>,
    padded: FxHashSet<Inst>,
}

impl Paddings {
    pub fn of(func: &Function, uses: &Uses) -> Paddings {
        let mut found = Paddings::default();
        for &inst in &func[func.body].insts {
            if let Some((inner, padding)) = padding(func, uses, inst)
                && !found.has_inside(inner)
                && func.values[inner].inst.is_some_and(|maker| !found.is_padded(maker))
            {
                found.by_inner.insert(inner, padding);
                found.padded.insert(inst);
            }
        }
        found
    }

    pub fn around(&self, tensor: Value) -> Option<&Padding> {
        self.by_inner.get(&tensor)
    }

    pub fn has_inside(&self, tensor: Value) -> bool {
        self.by_inner.contains_key(&tensor)
    }

    /// Whether the op's result is complete once the tensor inside it is.
    pub fn is_padded(&self, inst: Inst) -> bool {
        self.padded.contains(&inst)
    }
}

/// Matches `if index - before < size && .. { inner[index - before, ..] } else { constant }`.
fn padding(func: &Function, uses: &Uses, inst: Inst) -> Option<(Value, Padding)> {
    let body = matches!(func[inst].op, Op::Generate { .. }).then(|| func.body_of(inst))?;
    let choice = func.producer(body.yields[0]).filter(|choice| choice.op == Op::If && body.yields.len() == 1)?;
    let [element, fill] = [0, 1].map(|arm| func[choice.regions[arm]].yields[func.slot(body.yields[0])]);
    let (Op::Extract, &[inner, ref indices @ ..]) = func.definition(element)? else { return None };
    let maker = func.values[inner].inst.filter(|_| func.values[inner].region == func.body)?;
    let is_plain = func[maker].op == func[inst].op
        && indices.len() == body.params.len()
        && func.effect(inst) == Effect::Pure
        && uses.reads(func, inner).count() == uses.users(inner).len();
    let (mut pending, mut bounds) = (vec![is_plain.then_some(choice.operands[0])?], Vec::new());
    while let Some(condition) = pending.pop().filter(|_| bounds.len() <= indices.len()) {
        match func.definition(condition)? {
            (Op::Binary(Binary::And), both) => pending.extend(both),
            (Op::Compare(Predicate::LtU), &[index, size]) => bounds.push((index, size)),
            _ => return None,
        }
    }
    let difference = |a: Value, b: Value| Poly::of(func, a).minus(&Poly::of(func, b))?.as_constant();
    let amounts = indices.iter().enumerate().map(|(axis, &index)| {
        let size = func[maker].operands[axis];
        let (before, total) = (difference(body.params[axis], index)?, difference(func[inst].operands[axis], size)?);
        let is_bounded = bounds.extract_if(.., |bound| *bound == (index, size)).count() > 0;
        ((0..=total).contains(&before) && total <= MAX_AMOUNT && (is_bounded || total == 0))
            .then(|| [before, total - before])
    });
    let amounts: Vec<[i64; 2]> = amounts.collect::<Option<_>>()?;
    let padding = Padding { padded: func[inst].results[0], amounts, fill_bits: func.const_bits(fill)? };
    (bounds.is_empty() && padding.amounts.last() == Some(&[0, 0])).then_some((inner, padding))
}
