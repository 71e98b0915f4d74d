//! Every op that works lane by lane, in every type, against `isobit_ir::scalar` on edge values.

use isobit_backend_x86::Target;
use isobit_ir::scalar::{float_value, fma};
use isobit_ir::{Binary, Cast, Function, LoopKind, MathFn, Op, Predicate, Scalar, Unary, Values};

use crate::support::{Entry, call, load, module, tensor, with_lanes};

const FLOATS: [Scalar; 2] = [Scalar::F32, Scalar::F64];

#[derive(Clone, Debug)]
struct Case {
    op: Op,
    operands: Vec<Scalar>,
    result: Scalar,
    /// The position and the bits of an operand that is known when compiling.
    constant: Option<(usize, u64)>,
}

impl Case {
    fn new(op: Op, operands: &[Scalar], result: Scalar) -> Case {
        Case { op, operands: operands.into(), result, constant: None }
    }

    fn expected(&self, bits: &[u64]) -> u64 {
        let ty = self.operands[0];
        match self.op {
            Op::Unary(op) => op.apply(ty, bits[0]),
            Op::Binary(op) => op.apply(ty, bits[0], bits[1]),
            Op::Compare(predicate) => predicate.apply(ty, bits[0], bits[1]).into(),
            Op::Cast(cast) => cast.apply(ty, self.result, bits[0]),
            Op::Fma => fma(ty, bits[0], bits[1], bits[2]),
            Op::DotBytes => isobit_ir::scalar::dot_bytes(bits[0], bits[1], bits[2]),
            Op::Libm(function) => function.apply_libm(ty, bits),
            Op::Select => bits[2 - bits[0] as usize],
            _ => unreachable!(),
        }
    }

    fn function(&self, lanes: usize) -> Function {
        let mut entry = Entry::new();
        let inputs: Vec<_> = self.operands.iter().map(|&ty| entry.tensor(ty)).collect();
        let output = entry.output(self.result, inputs[0].1);
        let bounds = [entry.b.index(0), inputs[0].1, entry.b.index(lanes as i64)];
        entry.b.with_region(Op::For(LoopKind::Sequential), &bounds, |b, index| {
            let operand = |(position, &ty): (usize, &Scalar)| match self.constant {
                Some((at, bits)) if at == position => {
                    let scalar = b.constant(ty, bits);
                    if lanes == 1 { scalar } else { b.splat(scalar, lanes) }
                }
                _ => b.op(Op::Load, &[inputs[position].0, index[0]], with_lanes(ty, lanes)),
            };
            let operands: Vec<_> = self.operands.iter().enumerate().map(operand).collect();
            let result = b.op(self.op.clone(), &operands, with_lanes(self.result, lanes));
            b.store(output, index[0], result);
            Values::new()
        });
        entry.finish()
    }

    /// Combinations of the operands' values: a whole number of vectors.
    fn rows(&self, lanes: usize) -> Vec<Vec<u64>> {
        let mut rows = vec![Vec::new()];
        for (position, &ty) in self.operands.iter().enumerate() {
            let choices = match (self.constant, &self.op) {
                (Some((at, bits)), _) if at == position => vec![bits],
                (_, Op::Cast(Cast::FromHalf)) => (0..1 << 16).collect(),
                (_, Op::Cast(Cast::ToHalf)) => [edges(ty), half_boundaries()].concat(),
                _ => edges(ty)
                    .into_iter()
                    .step_by(if self.operands.len() == 3 && ty != Scalar::I1 { 3 } else { 1 })
                    .collect(),
            };
            rows = rows.iter().flat_map(|row| choices.iter().map(|&bits| [&row[..], &[bits]].concat())).collect();
        }
        if self.operands == [Scalar::I64; 2] {
            // Division has a faster way for a vector of small numbers.
            let small = [0, 1, 2, 3, 7, 1 << 26, (1 << 52) - 2, (1 << 52) - 1].map(|n: u64| [n, n.wrapping_neg()]);
            let [positive, negative] = [0, 1].map(|sign| small.map(|pair| pair[sign]));
            let pairs = [(positive, positive), (positive, negative), (negative, positive), (negative, negative)];
            rows.splice(
                ..0,
                pairs.iter().flat_map(|(a, b)| {
                    a.iter().flat_map(|&a| b.map(|b| vec![a, self.constant.map_or(b, |known| known.1)]))
                }),
            );
        }
        rows.iter().cycle().take(rows.len().next_multiple_of(lanes)).cloned().collect()
    }

    fn agrees(&self, found: u64, expected: u64) -> bool {
        let is_nan = |bits| self.result.is_float() && float_value(self.result, bits).is_nan();
        let keeps_payload = matches!(self.op, Op::Select | Op::Cast(Cast::Bits));
        found == expected || !keeps_payload && is_nan(found) && is_nan(expected)
    }
}

fn edges(ty: Scalar) -> Vec<u64> {
    let mut edges: Vec<u64> = if ty.is_float() {
        let powers = [0, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64].map(|exponent| ty.float_bits(2f64.powi(exponent)));
        let others = [0.0, 0.3, 0.5, 1.5, 2.5, 129.0, 1e-40, 1e300].map(|value| ty.float_bits(value));
        let (infinity, sign) = (ty.float_bits(f64::INFINITY), ty.float_bits(-0.0));
        let extremes = [1, infinity - 1, infinity, infinity + 1, ty.float_bits(f64::NAN)];
        let positive = powers.into_iter().flat_map(|bits| [bits - 1, bits]).chain(others).chain(extremes);
        positive.flat_map(|bits| [bits, bits | sign]).collect()
    } else {
        let (width, max) = (i64::from(ty.bits()), ty.signed_max());
        // The last rounds to `f32` wrongly if it is first rounded to `f64`.
        let positive =
            [0, 1, 2, 3, 7, width - 1, width, width + 1, 256, max / 3, max - 1, max, (1 << 60) + (1 << 36) + 1];
        positive.into_iter().flat_map(|value| [value, !value]).map(|value| ty.wrap(value as u64)).collect()
    };
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// The `f32`s at and next to ties between two f16s.
fn half_boundaries() -> Vec<u64> {
    let value = |half| f32::from_bits(Cast::FromHalf.apply(Scalar::I16, Scalar::F32, half) as u32).min(65536.0);
    let ties =
        (0..0x7c00).step_by(7).chain([0x3ff, 0x7bff]).map(|half| value(half).midpoint(value(half + 1)).to_bits());
    ties.flat_map(|tie| [tie - 1, tie, tie + 1, tie | 1 << 31]).map(u64::from).collect()
}

fn types(is_float: bool) -> impl Iterator<Item = Scalar> {
    Scalar::ALL.into_iter().filter(move |ty| ty.is_float() == is_float)
}

/// Runs each case on scalars, on vectors of 16, and on one other width, in turn.
fn check(cases: Vec<Case>) {
    let widths = |position: usize| [1, 16, [2, 8, 3, 32, 4, 64][position % 6]];
    let runs = cases.iter().enumerate().flat_map(|(position, case)| widths(position).map(|lanes| (case, lanes)));
    let runs: Vec<_> = runs.collect();
    let module = module(runs.iter().map(|(case, lanes)| case.function(*lanes)));
    let loaded: Vec<_> =
        Target::runnable_on_host().into_iter().map(|target| (load(&module, &target), target)).collect();
    for (entry, (case, lanes)) in runs.into_iter().enumerate() {
        let rows = case.rows(lanes);
        let expected: Vec<_> = rows.iter().map(|row| case.expected(row)).collect();
        let column =
            |(position, &ty)| tensor(ty, &rows.iter().map(|row: &Vec<u64>| row[position]).collect::<Vec<u64>>());
        for (loaded, target) in &loaded {
            let found = call(loaded, entry, case.operands.iter().enumerate().map(column).collect()).unwrap().remove(0);
            for ((row, found), &expected) in rows.iter().zip(found).zip(&expected) {
                let agrees = case.agrees(found, expected);
                assert!(agrees, "{case:?} x {lanes} on {target}: {row:x?} gives {found:x}, not {expected:x}");
            }
        }
    }
}

#[test]
fn unary() {
    let cases = |&op: &Unary| types(op.is_float()).map(move |ty| Case::new(Op::Unary(op), &[ty], ty));
    check(Unary::ALL.iter().flat_map(cases).collect());
}

fn binary_cases(op: Binary) -> impl Iterator<Item = Case> {
    types(op.is_float()).map(move |ty| Case::new(Op::Binary(op), &[ty, ty], ty))
}

#[test]
fn binary() {
    check(Binary::ALL.iter().copied().flat_map(binary_cases).collect());
}

#[test]
fn guards_with_constant_operands() {
    use Binary::*;
    let mut cases = Vec::new();
    let mut add = |ops: &[Binary], ty: Scalar, position: usize, constants: &[u64]| {
        for (&op, &bits) in ops.iter().flat_map(|op| constants.iter().map(move |bits| (op, bits))) {
            cases.push(Case { constant: Some((position, ty.wrap(bits))), ..Case::new(Op::Binary(op), &[ty, ty], ty) });
        }
    };
    add(&[DivS, DivU, RemS, RemU], Scalar::I32, 1, &[0, 7, u64::MAX]);
    add(&[DivS, DivU, RemS, RemU], Scalar::I64, 1, &[0, 8, 1009, 3u64.wrapping_neg(), 1 << 63, u64::MAX]);
    add(&[Shl, ShrS, ShrU], Scalar::I16, 1, &[15, 16]);
    let extremes = [MinimumF, MaximumF, MinNumF, MaxNumF];
    add(&extremes, Scalar::F32, 1, &[0.0, -0.0, 2.5, f64::NAN].map(|value| Scalar::F32.float_bits(value)));
    add(&extremes, Scalar::F64, 0, &[0.0, -0.0].map(f64::to_bits));
    check(cases);
}

#[test]
fn comparisons() {
    let cases = |&op: &Predicate| types(op.is_float()).map(move |ty| Case::new(Op::Compare(op), &[ty, ty], Scalar::I1));
    check(Predicate::ALL.iter().flat_map(cases).collect());
}

#[test]
fn casts() {
    let converts = |cast, from: Scalar, to: Scalar| match (cast, from.is_float(), to.is_float()) {
        (Cast::ExtS | Cast::ExtU, false, false) | (Cast::ExtF, true, true) => from < to,
        (Cast::Trunc, false, false) | (Cast::TruncF, true, true) => from > to,
        (Cast::SToF | Cast::UToF, false, true) | (Cast::FToS | Cast::FToU, true, false) => true,
        (Cast::Bits, ..) => from != to && from.bits() == to.bits(),
        (Cast::FromHalf, ..) => (from, to) == (Scalar::I16, Scalar::F32),
        (Cast::ToHalf, ..) => (from, to) == (Scalar::F32, Scalar::I16),
        _ => false,
    };
    let mut cases = Vec::new();
    for &cast in Cast::ALL {
        for from in Scalar::ALL {
            let targets = Scalar::ALL.into_iter().filter(|&to| converts(cast, from, to));
            cases.extend(targets.map(|to| Case::new(Op::Cast(cast), &[from], to)));
        }
    }
    check(cases);
}

#[test]
fn select_multiply_adds_and_libm() {
    let mut cases = Scalar::ALL.map(|ty| Case::new(Op::Select, &[Scalar::I1, ty, ty], ty)).to_vec();
    cases.push(Case::new(Op::DotBytes, &[Scalar::I32; 3], Scalar::I32));
    for ty in FLOATS {
        cases.push(Case::new(Op::Fma, &[ty; 3], ty));
        cases.push(Case::new(Op::Libm(MathFn::Tan), &[ty], ty));
        cases.push(Case::new(Op::Libm(MathFn::Atan2), &[ty; 2], ty));
    }
    check(cases);
}
