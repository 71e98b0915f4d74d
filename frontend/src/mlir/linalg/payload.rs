//! The bodies that the custom forms of named ops leave out, written as the ops that their generic forms show.

use isobit_ir::{DType, Diagnostic, Location};

use crate::mlir::dialects::elementwise::width;
use crate::mlir::syntax::{Attr, Attrs, Block, Operation, Parser, Region, Result, Signedness, Ssa, Ty, Use};

const F64: Ty = Ty::Float(DType::F64);
const I32: Ty = Ty::Int(32, Signedness::Signless);

/// What a named op computes for each element.
#[derive(Clone, Copy)]
pub enum Payload<'n> {
    /// The first input.
    Copy,
    /// Adds the product of two inputs, less the zero points that follow them, if any.
    Product,
    /// Combines the output with the first input, by a [function](FUNCTIONS).
    Fold(&'n str),
    /// A function of the inputs.
    Function(&'n str),
    /// A linear congruential hash of the indices and a seed, scaled to a range.
    Random,
}

/// The functions that are not `math.NAME`, and their ops for floats, integers and booleans.
const FUNCTIONS: &[(&str, [&str; 3])] = &[
    ("add", ["addf", "addi", "ori"]),
    ("sum", ["addf", "addi", "ori"]),
    ("sub", ["subf", "subi", "subi"]),
    ("mul", ["mulf", "muli", "andi"]),
    ("div", ["divf", "divsi", "divsi"]),
    ("div_unsigned", ["divui", "divui", "divui"]),
    ("max", ["maximumf", "maxsi", "maxsi"]),
    ("max_signed", ["maximumf", "maxsi", "maxsi"]),
    ("max_unsigned", ["maximumf", "maxui", "maxui"]),
    ("min", ["minimumf", "minsi", "minsi"]),
    ("min_signed", ["minimumf", "minsi", "minsi"]),
    ("min_unsigned", ["minimumf", "minui", "minui"]),
    ("negf", ["negf", "negf", "negf"]),
];

/// A scalar with its type.
type Typed = (Ssa, Ty);

pub struct Writer<'p, 't> {
    parser: &'p mut Parser<'t>,
    location: Location,
    ops: Vec<Operation>,
    pub arguments: Vec<Typed>,
}

impl<'p, 't> Writer<'p, 't> {
    /// Starts a body with an argument for an element of each of `types`.
    pub fn new(parser: &'p mut Parser<'t>, location: Location, types: &[Ty]) -> Writer<'p, 't> {
        let elements = types.iter().map(|ty| ty.element().clone());
        let arguments = elements.map(|ty| (parser.unnamed(ty.clone(), location), ty)).collect();
        Writer { parser, location, ops: Vec::new(), arguments }
    }

    /// The body of an op with one output. Inputs are first converted to the output's type.
    pub fn named(mut self, payload: Payload, is_unsigned: bool) -> Result<Region> {
        let arguments = self.arguments.clone();
        let wrong_count = || Diagnostic::error("the op has the wrong number of operands");
        let (output, inputs) = arguments.split_last().ok_or_else(wrong_count)?;
        let mut converted = |inputs: &[Typed]| -> Vec<Typed> {
            inputs.iter().map(|input| self.convert(input, &output.1, is_unsigned)).collect()
        };
        let result = match (payload, inputs) {
            (Payload::Copy, [_]) => converted(inputs).remove(0),
            (Payload::Product, [_, _] | [_, _, _, _]) => {
                let mut factors = converted(inputs);
                for (position, zero) in factors.split_off(2).into_iter().enumerate() {
                    factors[position] = self.function("sub", &[factors[position].clone(), zero]);
                }
                let product = self.function("mul", &factors);
                self.function("add", &[output.clone(), product])
            }
            (Payload::Fold(name), [_, _]) => {
                let operands = [vec![output.clone()], converted(&inputs[..1])].concat();
                self.function(name, &operands)
            }
            (Payload::Function("select"), [_, _, _]) => self.op("arith.select", inputs, &output.1, Attrs::default()),
            (Payload::Function(name), [_] | [_, _]) => {
                let operands = converted(inputs);
                self.function(name, &operands)
            }
            (Payload::Random, [low, high, seed]) => {
                let random = self.random(low, high, seed);
                self.convert(&random, &output.1, false)
            }
            _ => return Err(wrong_count().at(self.location)),
        };
        Ok(self.finish(result))
    }

    pub fn op(&mut self, name: &str, operands: &[Typed], ty: &Ty, attrs: Attrs) -> Typed {
        let result = self.parser.unnamed(ty.clone(), self.location);
        self.ops.push(Operation { results: vec![result], attrs, ..self.operation(name, operands) });
        (result, ty.clone())
    }

    pub fn finish(mut self, result: Typed) -> Region {
        self.ops.push(self.operation("linalg.yield", &[result]));
        let arguments = self.arguments.into_iter().map(|(argument, _)| argument).collect();
        Region { blocks: vec![Block { arguments, ops: self.ops }] }
    }

    fn operation(&self, name: &str, operands: &[Typed]) -> Operation {
        let operands = operands.iter().map(|&(value, _)| Use { value, location: self.location }).collect();
        Operation { name: name.into(), location: self.location, operands, ..Operation::default() }
    }

    fn function(&mut self, name: &str, operands: &[Typed]) -> Typed {
        let (first, ty) = (operands[0].clone(), &operands[0].1);
        let kind = if let Ty::Float(_) = ty { 0 } else { 1 + usize::from(*ty == Ty::BOOL) };
        let name = match (name, FUNCTIONS.iter().find(|(known, _)| *known == name)) {
            (_, Some((_, ops))) => format!("arith.{}", ops[kind]),
            ("square", _) => return self.function("mul", &[operands, operands].concat()),
            ("reciprocal", _) => {
                let one = self.float(1.0);
                let one = self.convert(&one, ty, false);
                return self.function("div", &[&[one], operands].concat());
            }
            ("abs", _) => format!("math.abs{}", if kind == 0 { 'f' } else { 'i' }),
            _ => format!("math.{name}"),
        };
        self.op(&name, operands, &first.1, Attrs::default())
    }

    fn convert(&mut self, x: &Typed, to: &Ty, is_unsigned: bool) -> Typed {
        let by_sign = |signed, unsigned| if is_unsigned { unsigned } else { signed };
        let widens = width(to) > width(&x.1);
        let name = match (&x.1, to) {
            (from, to) if from == to => return x.clone(),
            (Ty::Float(_), Ty::Float(_)) if widens => "arith.extf",
            (Ty::Float(_), Ty::Float(_)) => "arith.truncf",
            (Ty::Float(_), _) => by_sign("arith.fptosi", "arith.fptoui"),
            (_, Ty::Float(_)) => by_sign("arith.sitofp", "arith.uitofp"),
            (Ty::Index, _) | (_, Ty::Index) => "arith.index_cast",
            _ if widens => by_sign("arith.extsi", "arith.extui"),
            _ => "arith.trunci",
        };
        self.op(name, std::slice::from_ref(x), to, Attrs::default())
    }

    fn nullary(&mut self, name: &str, attr: &str, value: Attr, ty: &Ty) -> Typed {
        let mut attrs = Attrs::default();
        attrs.set(attr, value);
        self.op(name, &[], ty, attrs)
    }

    fn float(&mut self, value: f64) -> Typed {
        self.nullary("arith.constant", "value", Attr::Float(value.to_bits(), DType::F64), &F64)
    }

    fn random(&mut self, low: &Typed, high: &Typed, seed: &Typed) -> Typed {
        let [multiplier, increment] =
            [1_103_515_245, 12_345].map(|value| self.nullary("arith.constant", "value", Attr::Int(value, I32), &I32));
        let hash = (0..2).fold(seed.clone(), |hash, dim| {
            let index = self.nullary("linalg.index", "dim", Attr::int(dim), &Ty::Index);
            let index = self.convert(&index, &I32, false);
            let sum = self.function("add", &[index, hash]);
            let product = self.function("mul", &[sum, multiplier.clone()]);
            self.function("add", &[product, increment.clone()])
        });
        let (hash, offset, unit) =
            (self.convert(&hash, &F64, false), self.float(2_147_483_647.0), self.float(2.328_306_4e-10));
        let (shifted, range) =
            (self.function("add", &[offset, hash]), self.function("sub", &[high.clone(), low.clone()]));
        let scale = self.function("mul", &[range, unit]);
        let scaled = self.function("mul", &[shifted, scale]);
        self.function("add", &[scaled, low.clone()])
    }
}
