//! How each value in a loop changes from one iteration to the next.

use isobit_ir::{Binary, Cast, Effect, Function, Inst, InstData, Op, Region, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Uniform,
    /// An `i64` that grows by the same amount each iteration.
    Strided(Stride),
    Varying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Const(i64),
    /// That of an axis that may be broadcast at run time.
    ZeroOrOne,
    Unknown,
}

pub struct Forms {
    /// Values that are not listed are uniform.
    values: FxHashMap<Value, Form>,
    /// The instructions that can't just run once for all iterations.
    per_lane: FxHashSet<Inst>,
    /// Varying values that are made of the index, in steps of 1, by clamping, mirroring and wrapping alone.
    nearly_strided: FxHashSet<Value>,
}

impl Forms {
    /// For the first region of `inst`, whose first parameter counts in steps of 1.
    pub fn of(func: &Function, inst: Inst) -> Forms {
        let mut forms = Forms {
            values: FxHashMap::default(),
            per_lane: FxHashSet::default(),
            nearly_strided: FxHashSet::default(),
        };
        forms.values.insert(func.body_of(inst).params[0], Form::Strided(Stride::Const(1)));
        forms.add_region(func, func[inst].regions[0]);
        forms
    }

    pub fn form(&self, value: Value) -> Form {
        self.values.get(&value).copied().unwrap_or(Form::Uniform)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.values.contains_key(&value)
    }

    pub fn is_nearly_strided(&self, value: Value) -> bool {
        self.nearly_strided.contains(&value)
    }

    pub fn is_per_lane(&self, inst: Inst) -> bool {
        self.per_lane.contains(&inst)
    }

    fn add_region(&mut self, func: &Function, region: Region) {
        self.values.extend(func[region].params.iter().skip(1).map(|&carried| (carried, Form::Varying)));
        for &inst in &func[region].insts {
            let mut is_uniform = func.effect(inst) < Effect::Writes
                && !matches!(func[inst].op, Op::Alloc | Op::StackAlloc(_) | Op::Clone);
            func.for_each_use(inst, &mut |value| is_uniform &= self.is_uniform(value));
            if !is_uniform {
                self.per_lane.insert(inst);
                func[inst].regions.iter().for_each(|&inner| self.add_region(func, inner));
                let form = self.stride_of(func, inst).map_or(Form::Varying, Form::Strided);
                self.values.extend(func[inst].results.iter().map(|&result| (result, form)));
                if form == Form::Varying && self.keeps_steps(&func[inst]) {
                    self.nearly_strided.extend(&func[inst].results);
                }
            }
        }
    }

    fn keeps_steps(&self, inst: &InstData) -> bool {
        use Binary::*;
        let chosen = match inst.op {
            Op::Binary(Add | Sub | MinS | MaxS | MinU | MaxU | RemS | RemU) => &inst.operands[..],
            Op::Select => &inst.operands[1..],
            _ => return false,
        };
        let has_unit_steps = |&value: &Value| {
            matches!(self.form(value), Form::Strided(Stride::Const(1 | -1))) || self.is_nearly_strided(value)
        };
        chosen.iter().any(has_unit_steps) && chosen.iter().all(|value| self.is_uniform(*value) || has_unit_steps(value))
    }

    fn stride_of(&self, func: &Function, inst: Inst) -> Option<Stride> {
        use Stride::*;
        let stride = |value: Value| match self.form(value) {
            Form::Uniform => Some(Const(0)),
            Form::Strided(stride) => Some(stride),
            Form::Varying => None,
        };
        func[inst].results.first().filter(|&&result| func.ty(result) == Type::INDEX)?;
        Some(match (&func[inst].op, &func[inst].operands[..]) {
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) => match (stride(a)?, stride(b)?) {
                (Const(a), Const(b)) => Const(if *op == Binary::Add { a.wrapping_add(b) } else { a.wrapping_sub(b) }),
                (only, Const(0)) => only,
                (Const(0), only) if *op == Binary::Add => only,
                _ => Unknown,
            },
            (Op::Binary(Binary::Mul), &[a, b]) => {
                let (moving, factor) = if self.is_uniform(a) { (b, a) } else { (a, b) };
                match (stride(moving).filter(|_| self.is_uniform(factor))?, func.const_int(factor)) {
                    (Const(stride), Some(factor)) => Const(stride.wrapping_mul(factor)),
                    (Const(1) | ZeroOrOne, _) if is_zero_or_one(func, factor) => ZeroOrOne,
                    _ => Unknown,
                }
            }
            (Op::Select, &[condition, a, b]) if self.is_uniform(condition) => match (stride(a)?, stride(b)?) {
                (a, b) if a == b => a,
                (Const(0 | 1) | ZeroOrOne, Const(0 | 1) | ZeroOrOne) => ZeroOrOne,
                _ => Unknown,
            },
            _ => return None,
        })
    }
}

fn is_zero_or_one(func: &Function, value: Value) -> bool {
    match func.definition(value) {
        Some((Op::Binary(Binary::Mul), &[a, b]) | (Op::Select, &[_, a, b])) => {
            is_zero_or_one(func, a) && is_zero_or_one(func, b)
        }
        _ => counted_flag(func, value).is_some() || matches!(func.const_int(value), Some(0 | 1)),
    }
}

/// The condition that `value` is 1 for, if it is 0 otherwise.
pub fn counted_flag(func: &Function, value: Value) -> Option<Value> {
    let (Op::Cast(Cast::ExtU), &[flag]) = func.definition(value)? else { return None };
    (func.ty(flag) == Type::BOOL).then_some(flag)
}
