//! Edits that keep a program well typed.

use rustc_hash::FxHashSet;

use crate::program::{Block, Statement, Var};
use crate::{Case, Program};

/// The most replacements to try for one statement.
const CANDIDATES: usize = 3;

impl Case {
    /// The program up to the top-level statement at `position`, returning `outputs`.
    pub(super) fn returning(&self, position: usize, outputs: &[Var]) -> Case {
        let mut case = self.clone();
        case.program.body.statements.truncate(position + 1);
        case.program.outputs = outputs.to_vec();
        case
    }

    /// Ways to do without a statement: each result that has a use gives way to another value of its type, which is one
    /// that the statement mentions unless `any_value` allows others.
    pub(super) fn without(&self, path: &[usize], any_value: bool) -> Vec<Case> {
        let mut rest = self.clone();
        let mut visible = Vec::new();
        let (block, position) = rest.program.body.descend(path, &mut visible);
        let statement = block.statements.remove(position);
        let mut mentioned = FxHashSet::default();
        Block { params: Vec::new(), statements: vec![statement.clone()] }
            .walk(&mut |inner| mentioned.extend(inner.mentions()));
        visible.retain(|var| any_value || mentioned.contains(var));
        visible.sort_by_key(|var| mentioned.contains(var));

        let (used, types) = (rest.program.used(), &self.program.types);
        let needed: Vec<Var> = statement.results.iter().copied().filter(|result| used.contains(result)).collect();
        let replace = |choice: usize| {
            let mut case = rest.clone();
            for &result in &needed {
                let other = *visible.iter().rev().filter(|other| types[other.0] == types[result.0]).nth(choice)?;
                case.program.body.statements.iter_mut().for_each(|statement| statement.substitute(result, other));
                case.program.outputs.iter_mut().filter(|output| **output == result).for_each(|output| *output = other);
            }
            Some(case)
        };
        (0..if needed.is_empty() { 1 } else { CANDIDATES }).map_while(replace).collect()
    }

    /// Drops the statements and the parameters that nothing uses.
    pub(super) fn prune(&mut self) {
        let mut used = self.program.used();
        while self.program.body.drop_unused(&used) {
            used = self.program.used();
        }
        let params = &mut self.program.body.params;
        for position in (0..params.len()).rev() {
            if !used.contains(&params[position]) {
                params.remove(position);
                self.calls.iter_mut().for_each(|call| drop(call.arguments.remove(position)));
            }
        }
    }
}

impl Program {
    fn used(&self) -> FxHashSet<Var> {
        let mut used: FxHashSet<Var> = self.outputs.iter().copied().collect();
        self.body.walk(&mut |statement| used.extend(statement.mentions()));
        used
    }

    /// The program with ones in every `tensor.empty`.
    pub(super) fn soiled(&self) -> Program {
        let mut program = self.clone();
        program.body.soil(&mut program.types);
        program.callees = self.callees.iter().map(Program::soiled).collect();
        program
    }
}

impl Block {
    /// A path is a statement's position, then for each level of nesting a block's position and a statement's.
    pub(super) fn editable_paths(&self) -> Vec<Vec<usize>> {
        let mut paths = Vec::new();
        for (position, statement) in self.statements.iter().enumerate().filter(|(_, statement)| !statement.is_guard) {
            for (inner, block) in statement.blocks.iter().enumerate() {
                paths.extend(block.editable_paths().into_iter().map(|path| [vec![position, inner], path].concat()));
            }
            paths.push(vec![position]);
        }
        paths
    }

    /// The block that holds the statement at `path`, and its position. `visible` gets the values that it can see.
    fn descend(&mut self, path: &[usize], visible: &mut Vec<Var>) -> (&mut Block, usize) {
        visible.extend(
            self.params.iter().chain(self.statements[..path[0]].iter().flat_map(|statement| &statement.results)),
        );
        match *path {
            [position, inner, ref rest @ ..] => self.statements[position].blocks[inner].descend(rest, visible),
            _ => (self, path[0]),
        }
    }

    fn drop_unused(&mut self, used: &FxHashSet<Var>) -> bool {
        let count = self.statements.len();
        self.statements.retain(|statement| {
            statement.results.is_empty() || statement.results.iter().any(|result| used.contains(result))
        });
        let has_dropped = self.statements.len() < count;
        let inner = self.statements.iter_mut().flat_map(|statement| &mut statement.blocks);
        inner.map(|block| block.drop_unused(used)).fold(has_dropped, |a, b| a | b)
    }

    fn soil(&mut self, types: &mut Vec<String>) {
        for mut statement in std::mem::take(&mut self.statements) {
            statement.blocks.iter_mut().for_each(|block| block.soil(types));
            if let Some((sizes, ty)) =
                statement.text.strip_prefix("tensor.empty(").and_then(|rest| rest.split_once(") : "))
            {
                let element = ty.trim_end_matches('>').rsplit(['x', '<']).next().unwrap_or_default();
                let (one, literal) = (Var(types.len()), if element.contains('f') { "1.0" } else { "1" });
                types.push(element.to_owned());
                let text = format!("arith.constant {literal} : {element}");
                self.statements.push(Statement { results: vec![one], text, blocks: Vec::new(), is_guard: false });
                let sizes = if sizes.is_empty() { String::new() } else { format!("[{sizes}]") };
                statement.text = format!("tensor.splat {one}{sizes} : {ty}");
            }
            self.statements.push(statement);
        }
    }
}
