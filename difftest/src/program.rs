//! A source function as a tree of statements: enough structure to shrink it, and none that is special to a dialect.

use std::fmt::{self, Write};

/// Stands in a statement's text for its next block.
pub const BLOCK: &str = "§";
pub const CALLEE: &str = "@callee";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub usize);

#[derive(Clone, Default)]
pub struct Program {
    /// Each variable's type, as the source spells it.
    pub types: Vec<String>,
    /// Its parameters are the function's.
    pub body: Block,
    pub outputs: Vec<Var>,
    /// Private functions, which statements call as [`CALLEE`] followed by a position.
    pub callees: Vec<Program>,
    /// What follows the function's type.
    pub attributes: &'static str,
}

#[derive(Clone, Default)]
pub struct Block {
    pub params: Vec<Var>,
    pub statements: Vec<Statement>,
}

#[derive(Clone)]
pub struct Statement {
    pub results: Vec<Var>,
    /// What follows the `=`. It holds the headers and the terminators of the blocks.
    pub text: String,
    pub blocks: Vec<Block>,
    /// Whether it keeps a later op within what MLIR defines, and so has to stay as long as that does.
    pub is_guard: bool,
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%v{}", self.0)
    }
}

impl Program {
    /// The text of a function of this name.
    pub fn function(&self, name: &str) -> String {
        let params = join(self.body.params.iter().map(|param| format!("{param}: {}", self.types[param.0])));
        let types = join(self.outputs.iter().map(|output| &self.types[output.0]));
        let mut text = format!("func.func @{name}({params}) -> ({types}){} {{", self.attributes);
        self.body.write(&mut text, 1);
        let returned =
            if self.outputs.is_empty() { String::new() } else { format!(" {} : {types}", join(&self.outputs)) };
        text += &format!("\n  return{returned}\n}}\n");
        let callees = self
            .called()
            .map(|(position, callee)| callee.function(&format!("{name}.{position}")).replacen('@', "private @", 1));
        text.replace(CALLEE, &format!("@{name}.")) + &callees.collect::<String>()
    }

    /// The callees that shrinking has left a call to.
    fn called(&self) -> impl Iterator<Item = (usize, &Program)> {
        self.callees.iter().enumerate().filter(|(position, _)| {
            let (call, mut is_called) = (format!("func.call {CALLEE}{position}("), false);
            self.body.walk(&mut |statement| is_called |= statement.text.starts_with(&call));
            is_called
        })
    }

    /// The names of its ops, without terminators.
    pub fn op_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.body.walk(&mut |statement| names.push(statement.op_name()));
        names.extend(self.called().flat_map(|(_, callee)| callee.op_names()));
        names
    }
}

impl Block {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Statement)) {
        for statement in &self.statements {
            visit(statement);
            statement.blocks.iter().for_each(|block| block.walk(visit));
        }
    }

    fn write(&self, out: &mut String, depth: usize) {
        let margin = format!("\n{}", "  ".repeat(depth));
        for statement in &self.statements {
            out.push_str(&margin);
            if !statement.results.is_empty() {
                write!(out, "{} = ", join(&statement.results)).expect("a string takes any text");
            }
            for (position, part) in statement.text.split(BLOCK).enumerate() {
                out.push_str(&part.replace('\n', &margin));
                statement.blocks.get(position).into_iter().for_each(|block| block.write(out, depth + 1));
            }
        }
    }
}

impl Statement {
    pub fn op_name(&self) -> &str {
        let text = self.text.strip_prefix("torch.operator").unwrap_or(&self.text).trim_start_matches([' ', '"']);
        text.split([' ', '(', '"']).next().unwrap_or_default()
    }

    /// The variables in its own text, which include the parameters of its blocks.
    pub fn mentions(&self) -> impl Iterator<Item = Var> {
        self.text.split("%v").skip(1).map(|rest| split_number(rest).0)
    }

    /// Renames variables here and in its blocks.
    pub fn substitute(&mut self, old: Var, new: Var) {
        let mut parts = self.text.split("%v");
        let start = parts.next().unwrap_or_default().to_owned();
        self.text = parts
            .map(split_number)
            .fold(start, |text, (var, rest)| format!("{text}{}{rest}", if var == old { new } else { var }));
        self.blocks.iter_mut().flat_map(|block| &mut block.statements).for_each(|inner| inner.substitute(old, new));
    }
}

fn split_number(text: &str) -> (Var, &str) {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    (Var(digits.parse().expect("a number follows %v")), rest)
}

pub fn join(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
