//! Decides, before any code is made, which routines there are, and numbers the constants and the failure sites.

use std::ops::Range;

use isobit_ir::{
    Data, Diagnostic, FuncId, Inst, InstData, MAX_CALL_DEPTH, Module, Op, Region, RegionData, Report, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::outline::{Outline, Shape, outline};
use crate::{polls, segments};

/// What the blocks and branches of a region or a check add to a routine's size.
const REGION_SIZE: usize = 6;

/// A position in [`Plan::routines`].
pub type RoutineId = usize;
/// A position in [`Plan::launches`].
pub type LaunchId = usize;

pub struct Plan<'m> {
    pub module: &'m Module,
    pub routines: Vec<Routine>,
    /// In the order of [`Module::entries`].
    pub entries: Vec<RoutineId>,
    pub callees: FxHashMap<FuncId, RoutineId>,
    pub launches: Vec<Launch>,
    /// The launch of each `Parallel`.
    pub parallels: FxHashMap<(FuncId, Inst), LaunchId>,
    /// The launches that make up each function, or none if it was left whole.
    pub segments: FxHashMap<FuncId, Vec<LaunchId>>,
    pub polled_loops: FxHashSet<(FuncId, Inst)>,
    /// The launch of each long body of a loop or a branch.
    pub long_regions: FxHashMap<(FuncId, Region), LaunchId>,
    pub constants: Vec<&'m Data>,
    pub constant_numbers: FxHashMap<&'m Data, usize>,
    /// What to report for each op that can fail.
    pub sites: Vec<Diagnostic>,
    pub site_numbers: FxHashMap<(FuncId, Inst), usize>,
}

/// One function of machine code.
#[derive(Clone, Copy)]
pub struct Routine {
    pub func: FuncId,
    pub role: Role,
    /// About how many instructions it has, not counting those of its tasks.
    pub size: usize,
}

#[derive(Clone, Copy)]
pub enum Role {
    /// The function as the runtime calls it.
    Entry,
    /// The function as other functions call it.
    Callee,
    /// The body of this launch, and of every other of its shape.
    Task(LaunchId),
}

/// One use of a task: the body of a `Parallel`, a segment, or a long region.
pub struct Launch {
    pub body: RegionData,
    /// The launches that make up the body, if it was cut.
    pub segments: Vec<LaunchId>,
    pub routine: RoutineId,
    pub outline: Outline,
    /// The sites inside it. Its routine may be shared, so it is told the first one.
    pub sites: Range<usize>,
}

impl<'m> Plan<'m> {
    pub fn new(module: &'m Module) -> Result<Plan<'m>, Report> {
        let plan = Plan {
            module,
            routines: Vec::new(),
            entries: Vec::new(),
            callees: FxHashMap::default(),
            launches: Vec::new(),
            parallels: FxHashMap::default(),
            segments: FxHashMap::default(),
            polled_loops: FxHashSet::default(),
            long_regions: FxHashMap::default(),
            constants: Vec::new(),
            constant_numbers: FxHashMap::default(),
            sites: Vec::new(),
            site_numbers: FxHashMap::default(),
        };
        let mut planner =
            Planner { plan, shapes: FxHashMap::default(), called: Vec::new(), sizes: FxHashMap::default() };
        for (func, ..) in module.entries() {
            let routine = planner.add_function(func, Role::Entry)?;
            planner.plan.entries.push(routine);
        }
        while let Some(func) = planner.called.pop() {
            if !planner.plan.callees.contains_key(&func) {
                let routine = planner.add_function(func, Role::Callee)?;
                planner.plan.callees.insert(func, routine);
            }
        }
        Ok(planner.plan)
    }

    pub fn all_routines(&self) -> Vec<RoutineId> {
        (0..self.routines.len()).collect()
    }

    /// Users' names are only in the metadata.
    pub fn symbol(&self, routine: RoutineId) -> String {
        let role = match self.routines[routine].role {
            Role::Entry => "entry",
            Role::Callee => "function",
            Role::Task(_) => "task",
        };
        format!("isobit_{role}_{routine}")
    }
}

struct Planner<'m> {
    plan: Plan<'m>,
    shapes: FxHashMap<Shape, RoutineId>,
    called: Vec<FuncId>,
    /// Of the functions visited so far. One can be both an entry and a callee.
    sizes: FxHashMap<FuncId, usize>,
}

impl Planner<'_> {
    fn add_function(&mut self, func: FuncId, role: Role) -> Result<RoutineId, Report> {
        let size = match self.sizes.get(&func) {
            Some(&size) => size,
            None => self.visit_function(func)?,
        };
        self.sizes.insert(func, size);
        self.plan.routines.push(Routine { func, role, size });
        Ok(self.plan.routines.len() - 1)
    }

    fn visit_function(&mut self, func: FuncId) -> Result<usize, Report> {
        let function = &self.plan.module.functions[func];
        self.plan.polled_loops.extend(polls::polled_loops(function).into_iter().map(|inst| (func, inst)));
        let (body, may_cut) = (&function[function.body], function.signature.is_some());
        let pieces = if may_cut { segments::cut(function, body) } else { Vec::new() };
        let (size, launches) = self.visit_body(func, body, pieces, may_cut)?;
        self.plan.segments.insert(func, launches);
        Ok(size)
    }

    /// Gives the size of a routine, and the launches of the `segments` that it was cut into.
    fn visit_body(
        &mut self,
        func: FuncId,
        body: &RegionData,
        segments: Vec<RegionData>,
        may_cut: bool,
    ) -> Result<(usize, Vec<LaunchId>), Report> {
        if segments.is_empty() {
            return Ok((self.visit(func, body, may_cut)?, Vec::new()));
        }
        let launches = segments.into_iter().map(|body| self.add_launch(func, body, Vec::new(), may_cut));
        let launches: Vec<_> = launches.collect::<Result<_, _>>()?;
        Ok((launches.iter().map(|&launch| self.plan.launches[launch].outline.inputs.len()).sum(), launches))
    }

    /// A long region becomes a routine, since one that only calls segments is not optimized and the code around it is.
    fn visit_inner(&mut self, func: FuncId, region: Region, may_cut: bool) -> Result<usize, Report> {
        let function = &self.plan.module.functions[func];
        let body = &function[region];
        let is_long = may_cut && segments::is_worth_cutting(function, body);
        let pieces = if is_long { segments::cut(function, body) } else { Vec::new() };
        if pieces.is_empty() {
            return self.visit(func, body, may_cut);
        }
        // Its parameters are inputs like any other.
        let launch = self.add_launch(func, RegionData { params: Values::new(), ..body.clone() }, pieces, may_cut)?;
        self.plan.long_regions.insert((func, region), launch);
        Ok(self.plan.launches[launch].outline.inputs.len())
    }

    /// Gives the size of `region`.
    fn visit(&mut self, func: FuncId, region: &RegionData, may_cut: bool) -> Result<usize, Report> {
        let module = self.plan.module;
        let function = &module.functions[func];
        let mut size = 0;
        for &inst in &region.insts {
            let data = &function[inst];
            if !is_lowered(data, data.results.iter().any(|&result| function.ty(result).is_tensor())) {
                let message = format!("internal error: the backend was given {:?}, which the midend lowers", data.op);
                return Err(Diagnostic::error(message).at(data.location).report(&module.source));
            }
            size += usize::from(!matches!(data.op, Op::Const(_))) + data.regions.len() * REGION_SIZE;
            if let Some(message) = failure_message(&data.op) {
                size += REGION_SIZE;
                self.plan.site_numbers.insert((func, inst), self.plan.sites.len());
                self.plan.sites.push(Diagnostic::error(message).at(data.location));
            }
            match &data.op {
                Op::Call(callee) => self.called.push(*callee),
                Op::Constant(constant) => {
                    self.plan.constant_numbers.entry(constant).or_insert_with(|| {
                        self.plan.constants.push(constant);
                        self.plan.constants.len() - 1
                    });
                }
                Op::Parallel => {
                    let launch = self.add_launch(func, function.body_of(inst).clone(), Vec::new(), false)?;
                    self.plan.parallels.insert((func, inst), launch);
                    size += self.plan.launches[launch].outline.inputs.len();
                }
                _ => {
                    for &inner in &data.regions {
                        size += self.visit_inner(func, inner, may_cut)?;
                    }
                }
            }
        }
        Ok(size)
    }

    fn add_launch(
        &mut self,
        func: FuncId,
        body: RegionData,
        segments: Vec<RegionData>,
        may_cut: bool,
    ) -> Result<LaunchId, Report> {
        let first_site = self.plan.sites.len();
        let (size, segments) = self.visit_body(func, &body, segments, may_cut)?;
        let (outline, shape) = outline(&self.plan.module.functions[func], &body);
        let launch = self.plan.launches.len();
        let routine = *self.shapes.entry(shape).or_insert_with(|| {
            self.plan.routines.push(Routine { func, role: Role::Task(launch), size: size + outline.inputs.len() });
            self.plan.routines.len() - 1
        });
        self.plan.launches.push(Launch { body, segments, routine, outline, sites: first_site..self.plan.sites.len() });
        Ok(launch)
    }
}

fn is_lowered(inst: &InstData, makes_tensor: bool) -> bool {
    !makes_tensor && !matches!(inst.op, Op::Math(_) | Op::Reduce(..) | Op::ArgMax | Op::Dim(_) | Op::Extract)
}

fn failure_message(op: &Op) -> Option<String> {
    match op {
        Op::Assert(message) => Some(message.to_string()),
        Op::Alloc | Op::Clone | Op::Reuse | Op::SortInto => Some("out of memory".into()),
        Op::Call(_) => Some(format!("calls are nested more than {MAX_CALL_DEPTH} deep")),
        _ => None,
    }
}
