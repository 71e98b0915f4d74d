//! Functions that a pass generates once per module and calls from many places, which keeps compiling quick.

use isobit_ir::{Builder, FuncId, Function, Module};

pub struct Helpers {
    first_id: usize,
    functions: Vec<Function>,
}

impl Helpers {
    pub fn after(module: &Module) -> Helpers {
        Helpers { first_id: module.functions.len(), functions: Vec::new() }
    }

    /// The helper of this name, which returns nothing. `build` fills it in the first time.
    pub fn get(&mut self, name: &str, build: impl FnOnce(&mut Builder)) -> FuncId {
        let name = format!("{}{name}", Function::HELPER_PREFIX);
        let position = self.functions.iter().position(|func| func.name == name).unwrap_or_else(|| {
            let mut builder = Builder::new(name);
            build(&mut builder);
            self.functions.push(builder.into_function(&[], None));
            self.functions.len() - 1
        });
        FuncId::from_u32((self.first_id + position) as u32)
    }

    pub fn add_to(self, module: &mut Module) {
        for func in self.functions {
            module.functions.push(func);
        }
    }
}
