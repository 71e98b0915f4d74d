//! Typed scalar arithmetic.
//!
//! An operand of a storage type such as f16 is widened, and the result stays wide until it is cast, so a source op
//! rounds once. A literal takes the type of the other operand, except that a float literal makes an integer an f64.
//! Of two different types, a float wins over an integer, and then the wider one.

use std::ops;
use std::rc::Rc;
use std::sync::Arc;

use isobit_ir::{Binary, Builder, DType, MathFn, Predicate, Unary, Value};

use super::convert::{computed_as, convert, dtype_of};

/// A scalar that has been built. `value` has the storage type of `dtype`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Num {
    pub value: Value,
    pub dtype: DType,
}

/// A scalar that is built where it is emitted, and again each time. Emit it first to use it more than once.
#[derive(Clone)]
pub struct Expr(Recipe);

#[derive(Clone)]
enum Recipe {
    Int(i64),
    Float(f64),
    Build(Rc<dyn Fn(&mut Builder) -> Num>),
}

/// An IR scalar as an expression. An integer counts as signed.
pub fn ix(value: Value) -> Expr {
    Expr::new(move |b| Num { value, dtype: dtype_of(b.ty(value).element()) })
}

/// Computes both choices.
pub fn select(condition: impl Arith, if_true: impl Arith, if_false: impl Arith) -> Expr {
    let (condition, if_true, if_false) = (condition.cast(DType::Bool), if_true.expr(), if_false.expr());
    Expr::new(move |b| {
        let condition = (&condition).value(b);
        let (dtype, [x, y]) = unify(b, [&if_true, &if_false], |dtype| dtype);
        Num { value: b.select(condition, x, y), dtype }
    })
}

/// Computes only the choice that is taken, so it can guard a read. The result has the type of `if_true`.
pub fn guarded(condition: impl Arith, if_true: impl Arith, if_false: impl Arith) -> Expr {
    let (condition, if_true, if_false) = (condition.cast(DType::Bool), if_true.expr(), if_false.expr());
    Expr::new(move |b| {
        let condition = (&condition).value(b);
        if let Some(bits) = b.const_bits(b.resolve(condition)) {
            return if bits == 1 { &if_true } else { &if_false }.emit(b);
        }
        let mut pending = b.begin(isobit_ir::Op::If, &[condition]);
        let Num { value, dtype } = (&if_true).emit(b);
        b.next_region(&mut pending, &[value]);
        let value = (&if_false).cast(dtype).value(b);
        Num { value: b.finish(pending, &[value])[0], dtype }
    })
}

impl Expr {
    pub fn new(build: impl Fn(&mut Builder) -> Num + 'static) -> Expr {
        Expr(Recipe::Build(Rc::new(build)))
    }

    /// Builds on operands that were brought to one computed type.
    fn apply<const N: usize>(
        operands: [Expr; N],
        build: impl Fn(&mut Builder, DType, [Value; N]) -> Value + 'static,
    ) -> Expr {
        Expr::new(move |b| {
            let (dtype, values) = unify(b, operands.each_ref(), computed_as);
            let value = build(b, dtype, values);
            Num { value, dtype: if b.ty(value) == isobit_ir::Type::BOOL { DType::Bool } else { dtype } }
        })
    }

    /// The op for floats, for signed integers or for unsigned ones.
    fn binary(self, other: impl Arith, ops: [Binary; 3]) -> Expr {
        Expr::apply([self, other.expr()], move |b, dtype, [x, y]| b.binary(by_kind(dtype, ops), x, y))
    }

    fn compare(self, other: impl Arith, predicates: [Predicate; 3]) -> Expr {
        Expr::apply([self, other.expr()], move |b, dtype, [x, y]| b.compare(by_kind(dtype, predicates), x, y))
    }

    /// An op on bits, for which a float is first made an integer.
    fn bitwise(self, other: impl Arith, signed: Binary, unsigned: Binary) -> Expr {
        let as_integer = |dtype: DType| if dtype.is_float() { DType::I64 } else { dtype };
        let other = other.expr();
        Expr::new(move |b| {
            let (dtype, [x, y]) = unify(b, [&self, &other], as_integer);
            Num { value: b.binary(if dtype.is_unsigned() { unsigned } else { signed }, x, y), dtype }
        })
    }

    /// An op on floats, for which an integer is first made an f64.
    fn on_floats<const N: usize>(
        operands: [Expr; N],
        build: impl Fn(&mut Builder, [Value; N]) -> Value + 'static,
    ) -> Expr {
        Expr::new(move |b| {
            let as_float = |dtype: DType| if dtype.is_float() { computed_as(dtype) } else { DType::F64 };
            let (dtype, values) = unify(b, operands.each_ref(), as_float);
            Num { value: build(b, values), dtype }
        })
    }

    /// Leaves an integer as it is.
    fn rounded(self, op: Unary) -> Expr {
        Expr::apply([self], move |b, dtype, [x]| if dtype.is_float() { b.unary(op, x) } else { x })
    }

    /// A division that first checks an integer divisor.
    fn divided(self, divisor: impl Arith, divide: impl Fn(&mut Builder, Num, Num) -> Value + 'static) -> Expr {
        Expr::apply([self, divisor.expr()], move |b, dtype, values| {
            let [x, y] = values.map(|value| Num { value, dtype });
            if !dtype.is_float() {
                y.differs(0).check(b, "integer division by zero", &[]);
            }
            divide(b, x, y)
        })
    }
}

pub(super) fn by_kind<T>(dtype: DType, [float, signed, unsigned]: [T; 3]) -> T {
    match dtype {
        _ if dtype.is_float() => float,
        _ if dtype.is_unsigned() => unsigned,
        _ => signed,
    }
}

fn unify<const N: usize>(b: &mut Builder, operands: [&Expr; N], adjust: fn(DType) -> DType) -> (DType, [Value; N]) {
    let built = operands.map(|operand| operand.emit(b));
    let typed = operands.iter().zip(&built).filter(|(operand, _)| matches!(operand.0, Recipe::Build(_)));
    let widest = typed.rev().map(|(_, num)| num.dtype).max_by_key(|dtype| (dtype.is_float(), dtype.storage()));
    let has_float_literal = operands.iter().any(|operand| matches!(operand.0, Recipe::Float(_)));
    let dtype = adjust(match widest {
        Some(dtype) if dtype.is_float() || !has_float_literal => dtype,
        _ if has_float_literal => DType::F64,
        _ => DType::I64,
    });
    (dtype, built.map(|num| convert(b, num, dtype).value))
}

/// Whatever can be an operand: an [`Expr`], a [`Num`], an IR scalar or a literal.
pub trait Arith: Sized {
    fn expr(self) -> Expr;

    /// Builds the expression here.
    fn emit(self, b: &mut Builder) -> Num {
        match self.expr().0 {
            Recipe::Int(value) => Num { value: b.index(value), dtype: DType::I64 },
            Recipe::Float(value) => Num { value: b.float(DType::F64.storage(), value), dtype: DType::F64 },
            Recipe::Build(build) => build(b),
        }
    }

    fn value(self, b: &mut Builder) -> Value {
        self.emit(b).value
    }

    /// Builds the expression as an `i64`.
    fn index(self, b: &mut Builder) -> Value {
        self.cast(DType::I64).value(b)
    }

    /// Asserts a condition. Each `{}` in the message stands for the next of the `i64` values.
    fn check(self, b: &mut Builder, message: impl Into<Arc<str>>, values: &[Value]) {
        let condition = self.cast(DType::Bool).value(b);
        b.assert(condition, message, values);
    }

    /// Converts the value. Floats round once, to nearest-even; integers wrap; a float truncates and saturates to an
    /// integer; and whatever is not zero is true.
    fn cast(self, dtype: DType) -> Expr {
        let this = self.expr();
        Expr::new(move |b| {
            let num = (&this).emit(b);
            convert(b, num, dtype)
        })
    }

    /// The value in the type that it is computed in.
    fn widened(self) -> Expr {
        Expr::apply([self.expr()], |_, _, [x]| x)
    }

    /// The same bits as another type of that width. A NaN is first made the canonical one.
    fn reinterpret(self, dtype: DType) -> Expr {
        let this = self.expr();
        Expr::new(move |b| {
            let value = (&this).value(b);
            let value = if b.ty(value).element().is_float() { b.canonical_nan(value) } else { value };
            Num { value: b.cast(isobit_ir::Cast::Bits, value, dtype.storage()), dtype }
        })
    }

    fn equals(self, other: impl Arith) -> Expr {
        self.expr().compare(other, [Predicate::EqF, Predicate::Eq, Predicate::Eq])
    }

    fn differs(self, other: impl Arith) -> Expr {
        self.expr().compare(other, [Predicate::NeF, Predicate::Ne, Predicate::Ne])
    }

    fn less(self, other: impl Arith) -> Expr {
        self.expr().compare(other, [Predicate::LtF, Predicate::LtS, Predicate::LtU])
    }

    fn at_most(self, other: impl Arith) -> Expr {
        self.expr().compare(other, [Predicate::LeF, Predicate::LeS, Predicate::LeU])
    }

    fn greater(self, other: impl Arith) -> Expr {
        other.less(self)
    }

    fn at_least(self, other: impl Arith) -> Expr {
        other.at_most(self)
    }

    /// Whether an index is in `0..size`.
    fn inside(self, size: impl Arith) -> Expr {
        self.cast(DType::U64).less(size.cast(DType::U64))
    }

    fn not_a_number(self) -> Expr {
        Expr::apply([self.expr()], |b, dtype, [x]| {
            b.compare(by_kind(dtype, [Predicate::UnorderedF, Predicate::Ne, Predicate::Ne]), x, x)
        })
    }

    /// NaN if either is.
    fn lesser(self, other: impl Arith) -> Expr {
        self.expr().binary(other, [Binary::MinimumF, Binary::MinS, Binary::MinU])
    }

    /// NaN if either is.
    fn larger(self, other: impl Arith) -> Expr {
        self.expr().binary(other, [Binary::MaximumF, Binary::MaxS, Binary::MaxU])
    }

    /// `high` if the bounds cross.
    fn clamped(self, low: impl Arith, high: impl Arith) -> Expr {
        self.larger(low).lesser(high)
    }

    fn magnitude(self) -> Expr {
        Expr::apply([self.expr()], |b, dtype, [value]| match (Num { value, dtype }) {
            _ if dtype.is_float() => b.unary(Unary::AbsF, value),
            _ if dtype.is_unsigned() => value,
            x => x.larger(-x).value(b),
        })
    }

    fn round_down(self) -> Expr {
        self.expr().rounded(Unary::Floor)
    }

    fn round_up(self) -> Expr {
        self.expr().rounded(Unary::Ceil)
    }

    fn round_to_zero(self) -> Expr {
        self.expr().rounded(Unary::Trunc)
    }

    fn round_even(self) -> Expr {
        self.expr().rounded(Unary::RoundEven)
    }

    fn square_root(self) -> Expr {
        Expr::on_floats([self.expr()], |b, [x]| b.unary(Unary::Sqrt, x))
    }

    /// A math function of one operand.
    fn math(self, function: MathFn) -> Expr {
        Expr::on_floats([self.expr()], move |b, operands| b.math(function, &operands))
    }

    /// A math function of two operands.
    fn math_with(self, function: MathFn, other: impl Arith) -> Expr {
        Expr::on_floats([self.expr(), other.expr()], move |b, operands| b.math(function, &operands))
    }

    /// `self * factor + addend`, rounded once.
    fn fused(self, factor: impl Arith, addend: impl Arith) -> Expr {
        Expr::apply([self.expr(), factor.expr(), addend.expr()], |b, dtype, [x, y, z]| {
            if dtype.is_float() { b.fma(x, y, z) } else { (ix(z) + ix(x) * y).value(b) }
        })
    }

    /// The quotient, rounded down.
    fn floor_div(self, divisor: impl Arith) -> Expr {
        self.expr().divided(divisor, |b, x, y| {
            let quotient = if x.dtype.is_float() { (x / y).round_down() } else { x / y - overshoots(x % y, y) };
            quotient.value(b)
        })
    }

    /// The remainder with the divisor's sign. `%` gives the one with the dividend's.
    fn modulo(self, divisor: impl Arith) -> Expr {
        self.expr().divided(divisor, |b, x, y| {
            let rest = (x % y).emit(b);
            select(overshoots(rest, y), rest + y, rest).value(b)
        })
    }
}

/// Whether a truncating division that left `rest` rounded up.
fn overshoots(rest: impl Arith, divisor: Num) -> Expr {
    let rest = rest.expr();
    select(divisor.less(0), (&rest).greater(0), (&rest).less(0))
}

macro_rules! operands {
    ($($ty:ty: $this:ident => $expr:expr,)*) => {
        $(impl Arith for $ty {
            fn expr(self) -> Expr {
                let $this = self;
                $expr
            }
        })*
    };
}

operands! {
    Expr: expr => expr,
    &Expr: expr => expr.clone(),
    Num: num => Expr::new(move |_| num),
    Value: value => ix(value),
    bool: truth => i64::from(truth).cast(DType::Bool),
    i32: value => Expr(Recipe::Int(value.into())),
    i64: value => Expr(Recipe::Int(value)),
    f32: value => Expr(Recipe::Float(value.into())),
    f64: value => Expr(Recipe::Float(value)),
}

macro_rules! operators {
    ($($ty:ty),*) => {$(
        operators!(@ $ty, Add add |x, y| x.binary(y, [Binary::AddF, Binary::Add, Binary::Add]));
        operators!(@ $ty, Sub sub |x, y| x.binary(y, [Binary::SubF, Binary::Sub, Binary::Sub]));
        operators!(@ $ty, Mul mul |x, y| x.binary(y, [Binary::MulF, Binary::Mul, Binary::Mul]));
        operators!(@ $ty, Div div |x, y| x.divided(y, quotient));
        operators!(@ $ty, Rem rem |x, y| x.divided(y, remainder));
        operators!(@ $ty, BitAnd bitand |x, y| x.bitwise(y, Binary::And, Binary::And));
        operators!(@ $ty, BitOr bitor |x, y| x.bitwise(y, Binary::Or, Binary::Or));
        operators!(@ $ty, BitXor bitxor |x, y| x.bitwise(y, Binary::Xor, Binary::Xor));
        operators!(@ $ty, Shl shl |x, y| x.bitwise(y, Binary::Shl, Binary::Shl));
        operators!(@ $ty, Shr shr |x, y| x.bitwise(y, Binary::ShrS, Binary::ShrU));

        impl ops::Neg for $ty {
            type Output = Expr;

            fn neg(self) -> Expr {
                Expr::apply([self.expr()], negation)
            }
        }

        impl ops::Not for $ty {
            type Output = Expr;

            fn not(self) -> Expr {
                self ^ -1
            }
        }
    )*};
    (@ $ty:ty, $op:ident $method:ident |$x:ident, $y:ident| $body:expr) => {
        impl<T: Arith> ops::$op<T> for $ty {
            type Output = Expr;

            fn $method(self, $y: T) -> Expr {
                let $x = self.expr();
                $body
            }
        }
    };
}

operators!(Expr, &Expr, Num);

fn quotient(b: &mut Builder, x: Num, y: Num) -> Value {
    b.binary(by_kind(x.dtype, [Binary::DivF, Binary::DivS, Binary::DivU]), x.value, y.value)
}

fn remainder(b: &mut Builder, x: Num, y: Num) -> Value {
    match by_kind(x.dtype, [None, Some(Binary::RemS), Some(Binary::RemU)]) {
        Some(op) => b.binary(op, x.value, y.value),
        None => b.math(MathFn::Rem, &[x.value, y.value]),
    }
}

fn negation(b: &mut Builder, dtype: DType, [value]: [Value; 1]) -> Value {
    if dtype.is_float() { b.unary(Unary::NegF, value) } else { (0.expr() - Num { value, dtype }).value(b) }
}
