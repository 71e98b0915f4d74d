//! Reads back what [`Module`] prints, op for op and at any stage.

mod ops;
mod signature;

use isobit_ir::{
    CORE_ATTRIBUTE, CORE_VERSION, Diagnostic, FuncId, Function, Module, Region, RegionData, Scalar, Type, Value, verify,
};
use rustc_hash::FxHashMap;

use super::syntax::{self, Attr, Block, Document, Operation, Result, Signedness, Ssa, Ty, Use};

const TERMINATORS: [&str; 4] = ["func.return", "scf.yield", "scf.condition", "isobit.yield"];

/// The module op that holds core IR, if the text has one. Of a series of dumps, the last counts.
pub fn find(document: &Document) -> Option<&Operation> {
    document.parts.iter().flat_map(|part| &part.ops).rfind(|op| op.attrs.get(CORE_ATTRIBUTE).is_some())
}

/// Reads and verifies a module that [`find`] gave.
pub fn read(document: &Document, module_op: &Operation) -> Result<Module> {
    if attribute(module_op, CORE_ATTRIBUTE, Attr::as_int)? != CORE_VERSION {
        let message = format!("this is core IR of another version than {CORE_VERSION}");
        return Err(Diagnostic::error(message).at(module_op.location).help("print it again from its source program"));
    }
    let functions: Vec<&Operation> =
        module_op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.ops).collect();
    let mut symbols = FxHashMap::default();
    for (position, &op) in functions.iter().enumerate() {
        if symbols.insert(attribute(op, "sym_name", Attr::as_str)?, FuncId::from_u32(position as u32)).is_some() {
            return Err(Diagnostic::error("another function has this name").at(op.location));
        }
    }
    let mut module = Module::default();
    for op in functions {
        let ("func.func", [body]) = (&*op.name, &op.regions[..]) else {
            return Err(Diagnostic::error("core IR has only functions with bodies at its top level").at(op.location));
        };
        let mut func = Function::new(attribute(op, "sym_name", Attr::as_str)?);
        func.signature = signature::read(op)?;
        let mut reader = Reader { document, symbols: &symbols, func, values: FxHashMap::default() };
        reader.region(body, reader.func.body).map_err(|error| error.or_at(op.location))?;
        module.functions.push(reader.func);
    }
    verify(&module)?;
    Ok(module)
}

struct Reader<'a> {
    document: &'a Document,
    symbols: &'a FxHashMap<&'a str, FuncId>,
    func: Function,
    values: FxHashMap<Ssa, Value>,
}

impl Reader<'_> {
    fn region(&mut self, source: &syntax::Region, region: Region) -> Result<()> {
        let Block { arguments, ops } = match &source.blocks[..] {
            [] => return Ok(()),
            [block] => block,
            _ => return Err(Diagnostic::error("a region of core IR has one block")),
        };
        for &argument in arguments {
            let param = self.func.add_param(region, self.ty(argument)?);
            self.values.insert(argument, param);
        }
        let (ops, yields) = match ops.split_last() {
            Some((last, rest)) if TERMINATORS.contains(&&*last.name) => (rest, &last.operands[..]),
            _ => (&ops[..], &[][..]),
        };
        for op in ops {
            self.inst(op, region).map_err(|error| error.or_at(op.location))?;
        }
        self.func[region].yields = self.operands(yields)?.into();
        Ok(())
    }

    /// Makes the regions first, so that each value is numbered after those that it is computed from.
    fn inst(&mut self, op: &Operation, region: Region) -> Result<()> {
        let types = op.results.iter().map(|&result| self.ty(result)).collect::<Result<Vec<_>>>()?;
        let (core_op, operands) = (ops::read(op, types.first().copied(), self.symbols)?, self.operands(&op.operands)?);
        let count = op.regions.len().max(if &*op.name == "scf.if" { 2 } else { 0 });
        let regions: Vec<Region> = (0..count).map(|_| self.func.regions.push(RegionData::default())).collect();
        op.regions.iter().zip(&regions).try_for_each(|(source, &inner)| self.region(source, inner))?;
        let inst = self.func.make_inst(region, core_op, &operands, &regions, &types, op.location);
        self.func[region].insts.push(inst);
        self.values.extend(op.results.iter().copied().zip(self.func[inst].results.iter().copied()));
        Ok(())
    }

    fn operands(&self, uses: &[Use]) -> Result<Vec<Value>> {
        let undefined =
            |operand: &Use| Diagnostic::error("this value is not defined earlier in its function").at(operand.location);
        uses.iter().map(|operand| self.values.get(&operand.value).copied().ok_or_else(|| undefined(operand))).collect()
    }

    fn ty(&self, value: Ssa) -> Result<Type> {
        let ty = self.document.ty(value);
        core_type(ty).ok_or_else(|| {
            Diagnostic::error(format!("core IR has no type `{ty}`")).at(self.document.values[value.0].location)
        })
    }
}

fn core_type(ty: &Ty) -> Option<Type> {
    let element = Scalar::ALL.into_iter().find(|scalar| match *ty.element() {
        Ty::Int(bits, Signedness::Signless) => !scalar.is_float() && scalar.bits() == bits,
        Ty::Float(dtype) => scalar.is_float() && dtype.storage() == *scalar,
        _ => false,
    })?;
    let Some(shaped) = ty.shaped() else { return Some(element.into()) };
    match (ty, shaped.shape.as_deref().filter(|_| shaped.layout.is_none())?) {
        (Ty::Tensor(_), sizes) if sizes.iter().all(Option::is_none) => {
            Some(Type::Tensor(element, sizes.len().try_into().ok()?))
        }
        (Ty::MemRef(_), [None]) => Some(Type::Buffer(element)),
        (Ty::Vector(_), &[Some(lanes @ 1..=64)]) => Some(Type::Vector(element, lanes as u8)),
        _ => None,
    }
}

fn attribute<'a, T>(op: &'a Operation, name: &str, read: impl FnOnce(&'a Attr) -> Option<T>) -> Result<T> {
    let missing = || Diagnostic::error(format!("`{}` needs a valid `{name}` in core IR", op.name)).at(op.location);
    op.attrs.get(name).and_then(read).ok_or_else(missing)
}
