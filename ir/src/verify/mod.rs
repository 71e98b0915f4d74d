//! Checks that a module is well formed. The rules:
//!
//! - Every op has the operands, regions and results that [`Op`] gives it, with the right types.
//! - A value is defined once, where its record says, and is used only after that, in its region or one inside it.
//! - A stack buffer is at most [`MAX_STACK_BYTES`](crate::MAX_STACK_BYTES), and its region does not yield it.
//! - A region that computes elements writes only buffers that it made.
//! - No `Tick` runs in such a region or in a parallel loop, not even through a call.
//! - Entries have distinct names, and the parameters and results that their signatures call for.

mod entry;
mod typing;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use crate::print::{headline, value_name};
use crate::{Diagnostic, FuncId, Function, Inst, LoopKind, Module, Op, Region, Value};

/// Reports the first broken rule, and the op at fault as it appears in the printed module.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    let ticking = functions_reaching(module, |op| *op == Op::Tick);
    let writing = functions_reaching(module, |op| matches!(op, Op::Store | Op::SortInto));
    let mut entry_names = FxHashSet::default();
    for func in module.functions.values() {
        let mut verifier = Verifier {
            module,
            func,
            ticking: &ticking,
            writing: &writing,
            states: SecondaryMap::new(),
            owners: SecondaryMap::new(),
            seen_regions: EntitySet::new(),
        };
        verifier.region(func.body, None, Place::default())?;
        if let Some(signature) = &func.signature {
            entry::check(func, signature).map_err(|problem| verifier.blame(None, problem))?;
            if !entry_names.insert(&func.name) {
                return Err(verifier.blame(None, "another entry has this name".into()));
            }
        }
    }
    Ok(())
}

/// The functions that hold an op which passes `test`, and all that call them.
fn functions_reaching(module: &Module, test: impl Fn(&Op) -> bool) -> EntitySet<FuncId> {
    let mut callers = SecondaryMap::<FuncId, Vec<FuncId>>::new();
    let mut pending = Vec::new();
    for (id, func) in &module.functions {
        func.walk(func.body, &mut |inst| match &func[inst].op {
            Op::Call(callee) => callers[*callee].push(id),
            op if test(op) => pending.push(id),
            _ => {}
        });
    }
    let mut reaching = EntitySet::new();
    while let Some(id) = pending.pop() {
        if reaching.insert(id) {
            pending.extend(&callers[id]);
        }
    }
    reaching
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Undefined,
    Visible,
    OutOfScope,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// How many regions that compute elements are open.
    element_depth: usize,
    is_unordered: bool,
}

struct Verifier<'a> {
    module: &'a Module,
    func: &'a Function,
    ticking: &'a EntitySet<FuncId>,
    writing: &'a EntitySet<FuncId>,
    states: SecondaryMap<Value, State>,
    /// For a buffer, the least element depth at which its memory may have been made.
    owners: SecondaryMap<Value, usize>,
    seen_regions: EntitySet<Region>,
}

impl Verifier<'_> {
    fn region(&mut self, region: Region, parent: Option<Inst>, place: Place) -> Result<(), Diagnostic> {
        let func = self.func;
        if !self.seen_regions.insert(region) {
            return Err(self.blame(parent, "its region belongs to another op too".into()));
        }
        let data = &func[region];
        let owner = parent.map_or(0, |parent| self.least_owner(parent, place));
        self.define(&data.params, region, None, owner).map_err(|problem| self.blame(parent, problem))?;
        for &inst in &data.insts {
            self.inst(inst, region, place)?;
        }
        self.check_yields(region).map_err(|problem| self.blame(parent, problem))?;
        for &value in data.params.iter().chain(data.insts.iter().flat_map(|&inst| &func[inst].results)) {
            self.states[value] = State::OutOfScope;
        }
        Ok(())
    }

    fn inst(&mut self, inst: Inst, region: Region, place: Place) -> Result<(), Diagnostic> {
        let data = &self.func[inst];
        self.check_visible(&data.operands)
            .and_then(|()| typing::check(self.module, self.func, data))
            .and_then(|()| self.check_effects(inst, place))
            .map_err(|problem| self.blame(Some(inst), problem))?;
        let inner = Place {
            element_depth: place.element_depth + usize::from(data.op.has_element_regions()),
            is_unordered: place.is_unordered
                || data.op.has_element_regions()
                || matches!(data.op, Op::Parallel | Op::For(LoopKind::Independent)),
        };
        for &child in &data.regions {
            self.region(child, Some(inst), inner)?;
        }
        let owner = if data.op == Op::Clone { place.element_depth } else { self.least_owner(inst, place) };
        self.define(&data.results, region, Some(inst), owner).map_err(|problem| self.blame(Some(inst), problem))
    }

    fn define(&mut self, values: &[Value], region: Region, inst: Option<Inst>, owner: usize) -> Result<(), String> {
        for &value in values {
            let record = self.func.values[value];
            if self.states[value] != State::Undefined {
                return Err(format!("{} is defined twice", value_name(self.func, value)));
            }
            if (record.region, record.inst) != (region, inst) {
                return Err(format!("{} is recorded as defined elsewhere", value_name(self.func, value)));
            }
            self.states[value] = State::Visible;
            self.owners[value] = owner;
        }
        Ok(())
    }

    /// The least owner of the buffers that `inst` may pass on, as far as they are known.
    fn least_owner(&self, inst: Inst, place: Place) -> usize {
        let data = &self.func[inst];
        let yields = data.regions.iter().flat_map(|&region| &self.func[region].yields);
        let sources = data.operands.iter().chain(yields);
        let buffers =
            sources.filter(|&&value| self.func.ty(value).is_buffer() && self.states[value] != State::Undefined);
        buffers.map(|&buffer| self.owners[buffer]).fold(place.element_depth, usize::min)
    }

    fn check_visible(&self, values: &[Value]) -> Result<(), String> {
        match values.iter().find(|&&value| self.states[value] != State::Visible) {
            Some(&value) => {
                Err(format!("the definition of {} does not dominate this use", value_name(self.func, value)))
            }
            None => Ok(()),
        }
    }

    fn check_yields(&self, region: Region) -> Result<(), String> {
        let yields = &self.func[region].yields;
        self.check_visible(yields).map_err(|problem| format!("in a yield, {problem}"))?;
        let escapes = |&value: &Value| {
            self.func.values[value].region == region
                && matches!(self.func.definition(value), Some((Op::StackAlloc(_), _)))
        };
        if yields.iter().any(escapes) { Err("a stack buffer outlives its region".into()) } else { Ok(()) }
    }

    fn check_effects(&self, inst: Inst, place: Place) -> Result<(), String> {
        let data = &self.func[inst];
        let (ticks, written) = match data.op {
            Op::Tick => (true, &[][..]),
            Op::Store => (false, &data.operands[..1]),
            Op::SortInto => (false, &data.operands[3..4]),
            Op::Call(callee) if self.writing.contains(callee) => (self.ticking.contains(callee), &data.operands[..]),
            Op::Call(callee) => (self.ticking.contains(callee), &[][..]),
            _ => return Ok(()),
        };
        if ticks && place.is_unordered {
            return Err("it ticks inside a tensor op or a parallel loop".into());
        }
        if written.iter().any(|&value| self.func.ty(value).is_buffer() && self.owners[value] < place.element_depth) {
            return Err("it writes memory that outlives the element being computed".into());
        }
        Ok(())
    }

    fn blame(&self, inst: Option<Inst>, problem: String) -> Diagnostic {
        let message = format!("invalid IR in @{}: {problem}", self.func.name);
        let Some(inst) = inst else { return Diagnostic::error(message) };
        let op = headline(self.module, self.func, inst);
        Diagnostic::error(format!("{message}, at `{op}`")).at(self.func[inst].location)
    }
}
