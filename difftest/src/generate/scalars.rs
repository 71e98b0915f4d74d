//! Scalar expressions.

use isobit_ir::DType;

use super::Generator;
use super::types::{Kind, Ty, Val};
use crate::draw::{self, Mood};

const FLOAT_PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"];
const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// Defined for all finite operands, and of moderate size on moderate ones.
const TOTAL_FUNCTIONS: [&str; 11] =
    ["exp", "exp", "exp2", "expm1", "tanh", "erf", "sin", "cos", "atan", "cbrt", "asinh"];
/// Defined from 1 up.
const POSITIVE_FUNCTIONS: [&str; 8] = ["log", "log", "log2", "log10", "log1p", "sqrt", "rsqrt", "acosh"];
/// These soon give NaN or overflow, so they are rare.
const PARTIAL_FUNCTIONS: [&str; 9] = ["tan", "asin", "acos", "atanh", "sinh", "cosh", "erfc", "log", "sqrt"];

impl Generator {
    /// Combines all of `leaves` into a scalar of this type.
    pub fn expression(&mut self, element: DType, leaves: &[Val]) -> Val {
        let working = match leaves.first() {
            Some(first) if first.ty.kind == Kind::Scalar && self.dice.percent(50) => first.ty.element,
            _ => element,
        };
        let mut terms: Vec<Val> = leaves.iter().map(|&leaf| self.convert(leaf, working)).collect();
        for _ in 0..self.dice.between(usize::from(terms.len() < 2), 1) {
            terms.push(self.scalar(working));
        }
        let mut value = terms[0];
        for &term in &terms[1..] {
            value = if self.dice.percent(70) { self.binary(value, term) } else { self.binary(term, value) };
            if self.dice.percent(25) {
                value = self.unary(value);
            }
        }
        self.convert(value, element)
    }

    pub fn binary(&mut self, a: Val, b: Val) -> Val {
        let (element, is_portable) = (a.ty.element, self.language.is_portable());
        let name = match self.dice.below(100) {
            0..10 => {
                let (condition, other) = (self.compare(a, b), self.scalar(element));
                let other = self.dice.pick(&[b, b, other]);
                return self.select(condition, a, other);
            }
            10..25 => self.combiner(element),
            _ if element == DType::Bool => self.dice.pick(&["arith.andi", "arith.ori", "arith.xori"]),
            25..28 if element.is_float() => {
                // Upstream has no lowering of `math.isinf`.
                let test =
                    self.dice.pick(&["math.isnan", "math.isfinite", "math.isinf"][..if is_portable { 2 } else { 3 }]);
                let condition = self.op(Ty::scalar(DType::Bool), format!("{test} {a:#}"));
                return self.select(condition, b, a);
            }
            25..29 if !element.is_float() => {
                let name = self.dice.pick(&["arith.mulsi_extended", "arith.mului_extended"]);
                return self.statement(&[a.ty; 2], format!("{name} {a}, {b:#}"), Vec::new())[1];
            }
            25..75 if element.is_float() => self.dice.pick(&["arith.addf", "arith.subf", "arith.mulf"]),
            25..75 => self.dice.pick(&["arith.addi", "arith.subi", "arith.muli", "arith.xori"]),
            _ if !element.is_float() => return self.partial_binary(a, b),
            _ if is_portable => "arith.subf",
            75..88 => "arith.divf",
            88..93 => return self.apply("math.fma", &[a, b, a]),
            _ => self.dice.pick(&["math.copysign", "math.copysign", "arith.remf", "math.powf", "math.atan2"]),
        };
        self.apply(name, &[a, b])
    }

    /// Shifts and divisions, which not every right operand suits.
    fn partial_binary(&mut self, a: Val, mut b: Val) -> Val {
        let (element, is_portable) = (a.ty.element, self.language.is_portable());
        let is_shift = self.dice.percent(40);
        if is_portable || self.dice.percent(50) {
            let mask = self.number(element, (element.storage().bits() - 1).into());
            b = self.apply("arith.andi", &[b, mask]);
            self.guard(b);
        }
        if !is_shift && (is_portable || self.dice.percent(96)) {
            let one = self.number(element, 1.0);
            b = self.apply("arith.ori", &[b, one]);
            self.guard(b);
        }
        let divisions = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"];
        let name = self.dice.pick(if is_shift { &["shli", "shrsi", "shrui"] } else { &divisions[..] });
        self.apply(format!("arith.{name}"), &[a, b])
    }

    fn unary(&mut self, a: Val) -> Val {
        let (element, is_portable) = (a.ty.element, self.language.is_portable());
        let name = match self.dice.below(100) {
            0..15 => {
                let detour = self.element();
                let converted = self.convert(a, detour);
                return self.convert(converted, element);
            }
            _ if element == DType::Bool => return a,
            _ if !element.is_float() => self.dice.pick(&["math.absi", "math.ctpop", "math.ctlz", "math.cttz"]),
            15..20 if !is_portable => {
                let exponent = self.constant(DType::I32);
                return self.op(a.ty, format!("math.fpowi {a}, {exponent} : {}, i32", a.ty));
            }
            20..55 if !is_portable => return self.function(a),
            55..60 if !is_portable => {
                let bits = integer_of_width(element);
                let raw = self.op(Ty::scalar(bits), format!("arith.bitcast {a:#} to {}", bits.name()));
                let flip = self.constant(bits);
                let flipped = self.apply("arith.xori", &[raw, flip]);
                return self.op(a.ty, format!("arith.bitcast {flipped:#} to {}", a.ty));
            }
            _ => self.dice.pick(&[
                "arith.negf",
                "math.absf",
                "math.floor",
                "math.ceil",
                "math.round",
                "math.roundeven",
                "math.trunc",
            ]),
        };
        self.apply(name, &[a])
    }

    /// A math function of a float, which compilers may round differently.
    pub fn function(&mut self, mut a: Val) -> Val {
        let name = match self.dice.below(100) {
            0..10 if !self.language.is_portable() => self.dice.pick(&PARTIAL_FUNCTIONS),
            0..40 => {
                let (magnitude, one) = (self.apply("math.absf", &[a]), self.number(a.ty.element, 1.0));
                a = self.apply("arith.addf", &[magnitude, one]);
                self.dice.pick(&POSITIVE_FUNCTIONS)
            }
            _ => self.dice.pick(&TOTAL_FUNCTIONS),
        };
        self.apply(format!("math.{name}"), &[a])
    }

    /// An op whose order of application does not matter, rounding aside.
    pub fn combiner(&mut self, element: DType) -> &'static str {
        match element {
            DType::Bool => self.dice.pick(&["arith.andi", "arith.ori", "arith.xori"]),
            _ if self.dice.percent(50) => addition(element),
            _ if element.is_float() => {
                self.dice.pick(&["arith.mulf", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"])
            }
            _ => self.dice.pick(&[
                "arith.muli",
                "arith.maxsi",
                "arith.minsi",
                "arith.maxui",
                "arith.minui",
                "arith.andi",
                "arith.ori",
                "arith.xori",
            ]),
        }
    }

    /// Folds `update` into `state`: mostly with a combiner, sometimes in a way that only a loop can.
    pub fn accumulate(&mut self, state: Val, update: Val) -> Val {
        let update = self.convert(update, state.ty.element);
        if !self.language.is_portable() && self.dice.percent(15) {
            return self.binary(state, update);
        }
        let name = self.combiner(state.ty.element);
        let operands = self.dice.pick(&[[state, update], [update, state]]);
        let combined = self.apply(name, &operands);
        self.guard(combined)
    }

    pub fn compare(&mut self, a: Val, b: Val) -> Val {
        let predicate =
            self.dice.pick(if a.ty.element.is_float() { &FLOAT_PREDICATES[..] } else { &INTEGER_PREDICATES });
        self.compare_by(predicate, a, b)
    }

    pub fn compare_by(&mut self, predicate: &str, a: Val, b: Val) -> Val {
        let name = if a.ty.element.is_float() { "arith.cmpf" } else { "arith.cmpi" };
        self.op(Ty::scalar(DType::Bool), format!("{name} {predicate}, {a}, {b} : {}", a.ty))
    }

    pub fn select(&mut self, condition: Val, a: Val, b: Val) -> Val {
        self.op(a.ty, format!("arith.select {condition}, {a}, {b} : {}", a.ty))
    }

    pub fn convert(&mut self, mut a: Val, to: DType) -> Val {
        let (from, is_signed) = (a.ty.element, self.dice.percent(if a.ty.element == DType::Bool { 15 } else { 85 }));
        let widens = from.storage().bits() < to.storage().bits();
        let name = match (from.is_float(), to.is_float()) {
            _ if a.ty.kind == Kind::Index && matches!(to, DType::I32 | DType::I64) => "index_cast",
            _ if a.ty.kind == Kind::Index => return self.convert_through(a, DType::I64, to),
            _ if from == to => return a,
            (true, true) if from.bytes() == to.bytes() => return self.convert_through(a, DType::F32, to),
            (true, true) => {
                if widens {
                    "extf"
                } else {
                    "truncf"
                }
            }
            (is_float, _) if to == DType::Bool && (is_float || self.dice.percent(70)) => {
                let threshold = self.number(from, 1.0);
                return self.compare(a, threshold);
            }
            (false, false) if widens => {
                if is_signed {
                    "extsi"
                } else {
                    "extui"
                }
            }
            (false, false) => "trunci",
            (false, true) if is_signed || (self.language.is_portable() && from != DType::Bool) => "sitofp",
            (false, true) => "uitofp",
            (true, false) => {
                if self.language.is_portable() {
                    for (name, bound) in
                        [("arith.minnumf", 100.0), ("arith.maxnumf", if is_signed { -100.0 } else { 0.0 })]
                    {
                        let bound = self.number(from, bound);
                        a = self.apply(name, &[a, bound]);
                        self.guard(a);
                    }
                }
                if is_signed { "fptosi" } else { "fptoui" }
            }
        };
        self.op(Ty::scalar(to), format!("arith.{name} {a:#} to {}", to.name()))
    }

    fn convert_through(&mut self, a: Val, middle: DType, to: DType) -> Val {
        let halfway = self.convert(a, middle);
        self.convert(halfway, to)
    }

    pub fn constant(&mut self, element: DType) -> Val {
        let literal = self.literal(element);
        self.spelled_constant(element, literal)
    }

    pub fn number(&mut self, element: DType, value: f64) -> Val {
        self.spelled_constant(element, spell(element, value))
    }

    /// Mostly the small numbers that simplifications look for.
    pub fn literal(&mut self, element: DType) -> String {
        match self.dice.below(100) {
            _ if element == DType::Bool || self.language.is_portable() => {}
            0..6 if element.is_float() => {
                return format!("{:#X}", draw::special_float(&mut self.dice, element, Mood::Extreme));
            }
            0..6 => {
                return self.dice.pick(&[element.storage().signed_min(), element.storage().signed_max()]).to_string();
            }
            6..20 if element.is_float() => return format!("{:.4}", self.dice.unit() * 3.0),
            _ => {}
        }
        spell(element, self.dice.pick(&[0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 2.0, 3.0, 4.0, 7.0, -3.0, 0.5, 1.5, -2.25]))
    }

    fn spelled_constant(&mut self, element: DType, literal: String) -> Val {
        let ty = if element == DType::Bool { String::new() } else { format!(" : {}", element.name()) };
        self.reusable(Ty::scalar(element), format!("arith.constant {literal}{ty}"))
    }
}

pub fn addition(element: DType) -> &'static str {
    if element.is_float() { "arith.addf" } else { "arith.addi" }
}

pub fn spell(element: DType, value: f64) -> String {
    match element {
        DType::Bool => (value >= 1.0).to_string(),
        _ if value.is_infinite() => format!("{:#X}", draw::float_bits(element, value)),
        _ if element.is_float() => format!("{value:?}"),
        _ if element.is_unsigned() => (value.abs() as u64).to_string(),
        _ => (value as i64).to_string(),
    }
}

fn integer_of_width(float: DType) -> DType {
    DType::from_name(&float.storage().as_integer().to_string()).expect("every integer width has a type")
}
