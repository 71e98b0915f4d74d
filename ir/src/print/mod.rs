//! Prints a module as MLIR text.
//!
//! Ops that upstream has keep its spelling. The others are `isobit.*` ops in the generic form, so that any MLIR
//! parser can read them. A module that fails verification still prints.

mod attributes;
mod names;

use std::fmt::{self, Write};

pub use attributes::PLAIN_OPS;
use attributes::{Quoted, constant, ports, properties};
use cranelift_entity::SecondaryMap;
use names::{function_symbols, value_names};

use crate::{Cast, FuncId, Function, Inst, InstData, LoopKind, Module, Op, Region, Value};

/// The module attribute that marks text as core IR. Its value is [`CORE_VERSION`].
pub const CORE_ATTRIBUTE: &str = "isobit.core";
/// The version of the printed form.
pub const CORE_VERSION: i64 = 1;

/// The alternate form, `{:#}`, leaves out the data of large constants, and so can't be read back.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "module attributes {{{CORE_ATTRIBUTE} = {CORE_VERSION}}} {{")?;
        let symbols = function_symbols(self);
        for (id, func) in &self.functions {
            Printer::new(func, &symbols, f.alternate(), f).function(id)?;
        }
        writeln!(f, "}}")
    }
}

/// The first line that `inst` prints as, with the names that its values have in the printed module.
pub(crate) fn headline(module: &Module, func: &Function, inst: Inst) -> String {
    let mut text = String::new();
    Printer::new(func, &function_symbols(module), true, &mut text).inst(inst).expect("a string takes any text");
    text.lines().next().unwrap_or_default().trim().to_owned()
}

/// The name that `value` has in the printed module.
pub(crate) fn value_name(func: &Function, value: Value) -> String {
    value_names(func)[value].clone()
}

struct Printer<'a> {
    func: &'a Function,
    symbols: &'a SecondaryMap<FuncId, String>,
    names: SecondaryMap<Value, String>,
    elides_data: bool,
    depth: usize,
    out: &'a mut dyn Write,
}

impl<'a> Printer<'a> {
    fn new(
        func: &'a Function,
        symbols: &'a SecondaryMap<FuncId, String>,
        elides_data: bool,
        out: &'a mut dyn Write,
    ) -> Printer<'a> {
        Printer { func, symbols, names: value_names(func), elides_data, depth: 1, out }
    }

    fn function(&mut self, id: FuncId) -> fmt::Result {
        let func = self.func;
        let body = &func[func.body];
        let visibility = if func.signature.is_some() { "" } else { "private " };
        write!(self.out, "  func.func {visibility}{}({})", self.symbols[id], self.declarations(&body.params))?;
        if !body.yields.is_empty() {
            write!(self.out, " -> {}", self.result_types(&body.yields))?;
        }
        if let Some(signature) = &func.signature {
            write!(self.out, "\n      attributes {{isobit.inputs = {},", ports(&signature.inputs))?;
            write!(self.out, "\n                  isobit.outputs = {}}}", ports(&signature.outputs))?;
        }
        self.out.write_char(' ')?;
        self.region(func.body, false, &self.terminator("return", &body.yields))?;
        self.out.write_char('\n')
    }

    /// A region in braces, with its parameters as a block label if `is_labelled`.
    fn region(&mut self, region: Region, is_labelled: bool, terminator: &str) -> fmt::Result {
        let data = &self.func[region];
        let indent = "  ".repeat(self.depth);
        self.out.write_str("{\n")?;
        if is_labelled && !data.params.is_empty() {
            writeln!(self.out, "{indent}^bb0({}):", self.declarations(&data.params))?;
        }
        self.depth += 1;
        data.insts.iter().try_for_each(|&inst| self.inst(inst))?;
        self.depth -= 1;
        write!(self.out, "{indent}  {terminator}\n{indent}}}")
    }

    fn inst(&mut self, inst: Inst) -> fmt::Result {
        let inst = &self.func[inst];
        self.out.write_str(&"  ".repeat(self.depth))?;
        if !inst.results.is_empty() {
            write!(self.out, "{} = ", self.list(&inst.results))?;
        }
        match self.upstream_line(inst) {
            Some(line) => self.out.write_str(&line)?,
            None => self.structured(inst)?,
        }
        self.out.write_char('\n')
    }

    /// The text of an op without regions that upstream has.
    fn upstream_line(&self, inst: &InstData) -> Option<String> {
        let operands = self.list(&inst.operands);
        if let Op::Call(callee) = inst.op {
            return Some(format!("func.call {}({operands}) : {}", self.symbols[callee], self.function_type(inst)));
        }
        let ty = self.func.ty(*inst.results.first()?);
        let first = inst.operands.first().map(|&operand| self.func.ty(operand));
        let name = inst.op.name();
        Some(match inst.op {
            Op::Const(bits) => format!("{name} {}", constant(ty.element(), bits)),
            Op::Compare(predicate) => format!("{name} {}, {operands} : {}", predicate.name(), first?),
            Op::Select if first?.is_vector() => format!("{name} {operands} : {}, {ty}", first?),
            Op::Unary(_) | Op::Binary(_) | Op::Math(_) | Op::Fma | Op::Select => format!("{name} {operands} : {ty}"),
            Op::Cast(Cast::FromHalf | Cast::ToHalf) => return None,
            Op::Cast(_) => format!("{name} {operands} : {} to {ty}", first?),
            _ => return None,
        })
    }

    fn structured(&mut self, inst: &InstData) -> fmt::Result {
        let func = self.func;
        let results =
            if inst.results.is_empty() { String::new() } else { format!(" -> ({})", self.types(&inst.results)) };
        match (&inst.op, &inst.operands[..], &inst.regions[..]) {
            (Op::If, &[condition], &[then, otherwise]) => {
                write!(self.out, "scf.if {}{results} ", self.names[condition])?;
                self.scf_region(then)?;
                if func[otherwise].insts.is_empty() && inst.results.is_empty() {
                    return Ok(());
                }
                self.out.write_str(" else ")?;
                self.scf_region(otherwise)
            }
            (&Op::For(kind), &[start, end, step, ref inits @ ..], &[body]) if !func[body].params.is_empty() => {
                let [index, start, end, step] = [func[body].params[0], start, end, step].map(|v| &self.names[v]);
                write!(self.out, "scf.for {index} = {start} to {end} step {step}")?;
                if !inits.is_empty() {
                    write!(self.out, " iter_args({})", self.bindings(&func[body].params[1..], inits))?;
                }
                write!(self.out, "{results} : i64 ")?;
                self.scf_region(body)?;
                self.out.write_str(if kind == LoopKind::Independent { " {isobit.independent}" } else { "" })
            }
            (Op::While, inits, &[before, after]) if !func[before].yields.is_empty() => {
                let bindings = self.bindings(&func[before].params, inits);
                write!(self.out, "scf.while ({bindings}) : {} ", self.function_type(inst))?;
                let condition = format!("scf.condition({})", self.names[func[before].yields[0]]);
                self.region(before, false, &self.terminator(&condition, &func[before].yields[1..]))?;
                self.out.write_str(" do ")?;
                self.region(after, true, &self.terminator("scf.yield", &func[after].yields))
            }
            _ => self.generic(inst),
        }
    }

    fn scf_region(&mut self, region: Region) -> fmt::Result {
        self.region(region, false, &self.terminator("scf.yield", &self.func[region].yields))
    }

    fn generic(&mut self, inst: &InstData) -> fmt::Result {
        write!(self.out, "{}({})", Quoted(inst.op.name()), self.list(&inst.operands))?;
        if let Some(properties) = properties(&inst.op, self.elides_data) {
            write!(self.out, " <{{{properties}}}>")?;
        }
        for (position, &region) in inst.regions.iter().enumerate() {
            self.out.write_str(if position == 0 { " (" } else { ", " })?;
            let yields = &self.func[region].yields;
            let terminator = format!("\"isobit.yield\"({}) : ({}) -> ()", self.list(yields), self.types(yields));
            self.region(region, true, &terminator)?;
        }
        write!(self.out, "{} : {}", if inst.regions.is_empty() { "" } else { ")" }, self.function_type(inst))
    }

    fn terminator(&self, name: &str, values: &[Value]) -> String {
        if values.is_empty() {
            name.to_owned()
        } else {
            format!("{name} {} : {}", self.list(values), self.types(values))
        }
    }

    fn function_type(&self, inst: &InstData) -> String {
        format!("({}) -> {}", self.types(&inst.operands), self.result_types(&inst.results))
    }

    fn result_types(&self, values: &[Value]) -> String {
        if values.len() == 1 { self.types(values) } else { format!("({})", self.types(values)) }
    }

    fn list(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| &self.names[value]))
    }

    fn types(&self, values: &[Value]) -> String {
        join(self.func.types(values))
    }

    fn declarations(&self, params: &[Value]) -> String {
        join(params.iter().map(|&param| format!("{}: {}", self.names[param], self.func.ty(param))))
    }

    fn bindings(&self, params: &[Value], inits: &[Value]) -> String {
        join(params.iter().zip(inits).map(|(&param, &init)| format!("{} = {}", self.names[param], self.names[init])))
    }
}

pub(crate) fn join(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
