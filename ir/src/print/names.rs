//! The names that values and functions print as.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::attributes::Quoted;
use crate::{FuncId, Function, Module, Region, Scalar, Value};

/// Integer constants are named after their value, and the rest are numbered in print order.
pub(super) fn value_names(func: &Function) -> SecondaryMap<Value, String> {
    let names = SecondaryMap::with_default("%undefined".to_owned());
    let mut namer = Namer { func, names, taken: FxHashSet::default(), count: 0 };
    namer.region(func.body);
    namer.names
}

/// Entries keep their names. Another function gets a suffix if its name is taken.
pub(super) fn function_symbols(module: &Module) -> SecondaryMap<FuncId, String> {
    let mut taken = module.entries().map(|(_, func, _)| func.name.clone()).collect();
    let mut symbols = SecondaryMap::new();
    for (id, func) in &module.functions {
        let name = if func.signature.is_some() { func.name.clone() } else { claim(&mut taken, &func.name) };
        let is_bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        symbols[id] = if is_bare { format!("@{name}") } else { format!("@{}", Quoted(&name)) };
    }
    symbols
}

fn claim(taken: &mut FxHashSet<String>, wanted: &str) -> String {
    let mut name = wanted.to_owned();
    while !taken.insert(name.clone()) {
        name = format!("{name}_{}", taken.len());
    }
    name
}

struct Namer<'a> {
    func: &'a Function,
    names: SecondaryMap<Value, String>,
    taken: FxHashSet<String>,
    count: usize,
}

impl Namer<'_> {
    fn region(&mut self, region: Region) {
        let func = self.func;
        func[region].params.iter().for_each(|&param| self.value(param));
        for &inst in &func[region].insts {
            func[inst].results.iter().for_each(|&result| self.value(result));
            func[inst].regions.iter().for_each(|&inner| self.region(inner));
        }
    }

    fn value(&mut self, value: Value) {
        self.names[value] = match (self.func.const_int(value), self.func.ty(value).element()) {
            (Some(int), Scalar::I1) => claim(&mut self.taken, if int == 0 { "%false" } else { "%true" }),
            (Some(int), Scalar::I64) => claim(&mut self.taken, &format!("%c{int}")),
            (Some(int), ty) if !ty.is_float() => claim(&mut self.taken, &format!("%c{int}_{ty}")),
            _ => {
                self.count += 1;
                format!("%{}", self.count - 1)
            }
        };
    }
}
