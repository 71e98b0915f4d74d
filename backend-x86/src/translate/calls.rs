//! How routines call each other. Each takes the context first and returns a status.
//!
//! - A callee is `(context, results, depth, parts of the arguments..)`, and writes its results' parts to a record.
//! - A task is `(context, record, index)`. Its record holds its first site and the call depth, then its inputs.
//!   A segment is a task that has no use for the index, and leaves its results in place of its inputs.

use std::mem::offset_of;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use inkwell::{GlobalVisibility, IntPredicate};
use isobit_ir::{FuncId, Inst, MAX_CALL_DEPTH, Op, Region, RegionData, Scalar, Type};
use isobit_runtime::abi::{ISOBIT_OK, isobit_context};

use super::{Translator, part_types};
use crate::Target;
use crate::llvm::{Opcode, Ty, Val, function_type, lanes_of, llvm_type, result_of};
use crate::plan::{Launch, LaunchId, Plan, Role, RoutineId};

pub const WHOLE_FUNCTION: AttributeLoc = AttributeLoc::Function;

/// Offsets in a task's record.
const FIRST_SITE: usize = 0;
const DEPTH: usize = 8;
const INPUTS: usize = 16;

pub fn attributes(context: &Context, target: &Target) -> Vec<Attribute> {
    vec![
        flag_attribute(context, "nounwind"),
        context.create_string_attribute("tune-cpu", &target.tuning()),
        context.create_string_attribute("prefer-vector-width", "512"),
        // A large frame then meets the guard page, and cannot step over it.
        context.create_string_attribute("probe-stack", "inline-asm"),
    ]
}

fn flag_attribute(context: &Context, name: &str) -> Attribute {
    context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0)
}

pub fn declare<'c>(
    plan: &Plan,
    target: &Target,
    routine: RoutineId,
    context: &'c Context,
    module: &Module<'c>,
) -> FunctionValue<'c> {
    let name = plan.symbol(routine);
    module.get_function(&name).unwrap_or_else(|| {
        let (pointer, index) = (llvm_type(context, Type::Buffer(Scalar::I8)), llvm_type(context, Type::INDEX));
        let func = &plan.module.functions[plan.routines[routine].func];
        let params = match plan.routines[routine].role {
            Role::Entry => vec![pointer; 3],
            Role::Callee => {
                [vec![pointer, pointer, index], part_types(context, target, func, &func[func.body].params)].concat()
            }
            Role::Task(_) => vec![pointer, pointer, index],
        };
        let function =
            module.add_function(&name, function_type(context, Some(context.i32_type().into()), &params), None);
        function.as_global_value().set_visibility(GlobalVisibility::Hidden);
        function
    })
}

/// The offsets in a record of parts of these types from `start` on, and then its end.
fn layout<'c>(start: usize, types: impl IntoIterator<Item = Ty<'c>>) -> Vec<usize> {
    let mut offsets = vec![start];
    for ty in types {
        let lanes = if ty.is_vector_type() { lanes_of(ty.const_zero()) } else { 1 };
        offsets.push(offsets[offsets.len() - 1] + lanes * size_of::<u64>());
    }
    offsets
}

impl<'c> Translator<'c, '_> {
    pub(super) fn define_callee(&self) {
        let arguments = self.emit.function.get_param_iter().skip(3).collect();
        self.write_record(self.emit.param(1), 0, &self.function_body(arguments));
        self.emit.ret(ISOBIT_OK);
    }

    pub(super) fn call(&self, inst: Inst, callee: FuncId) -> Vec<Val<'c>> {
        let (emit, data, depth) = (&self.emit, &self.func[inst], self.depth());
        if !self.plan.module.functions[callee].is_helper() {
            self.check(inst, emit.compare(IntPredicate::ULT, depth, emit.index(MAX_CALL_DEPTH as usize)), &[]);
            self.fail_if_interrupted();
        }
        let types = part_types(emit.context, self.target, self.func, &data.results);
        let record = self.scratch_record(0, types.iter().copied());
        let leading = vec![self.context(), record, emit.binary(Opcode::Add, depth, emit.index(1))];
        let arguments = [leading, self.parts(&data.operands)].concat();
        self.pass_on_failure(result_of(emit.call(self.routine(self.plan.callees[&callee]), &arguments)));
        self.read_record(record, 0, &types)
    }

    pub(super) fn define_task(&self, launch: &Launch) {
        let (emit, outline) = (&self.emit, &launch.outline);
        let types = outline.inputs.iter().flat_map(|&input| {
            part_types(emit.context, self.target, self.func, &[input]).into_iter().take(outline.parts_of(input))
        });
        let mut parts = self.read_record(emit.param(1), INPUTS, &types.collect::<Vec<_>>()).into_iter();
        for &input in &outline.inputs {
            // An owner that was left out is never looked at.
            self.bind_parts(&[input], parts.by_ref().take(outline.parts_of(input)).chain([emit.null()]).collect());
        }
        self.write_record(emit.param(1), INPUTS, &self.body(&launch.body, &launch.segments, vec![emit.param(2)]));
        emit.ret(ISOBIT_OK);
    }

    pub(super) fn parallel(&self, inst: Inst) {
        let (emit, launch, count) =
            (&self.emit, &self.plan.launches[self.plan.parallels[&(self.func_id, inst)]], self.func[inst].operands[0]);
        let (task, record) = (self.routine(launch.routine), self.task_record(launch));
        let alone = || vec![self.run_once(launch, record)];
        let pooled = || {
            let arguments =
                [self.context(), task.as_global_value().as_pointer_value().into(), record, self.value(count)];
            vec![self.ask(offset_of!(isobit_context, parallel_for), emit.ty(Scalar::I32), &arguments)]
        };
        let status = match self.func.const_int(count) {
            Some(1) => alone(),
            Some(_) => pooled(),
            None => emit.choose(emit.compare(IntPredicate::EQ, self.value(count), emit.index(1)), alone, pooled),
        };
        self.pass_on_failure(status[0]);
    }

    fn run_once(&self, launch: &Launch, record: Val<'c>) -> Val<'c> {
        result_of(self.emit.call(self.routine(launch.routine), &[self.context(), record, self.emit.index(0)]))
    }

    /// Like [`Translator::region`], for the function's own.
    pub(super) fn function_body(&self, params: Vec<Val<'c>>) -> Vec<Val<'c>> {
        self.body(&self.func[self.func.body], &self.plan.segments[&self.func_id], params)
    }

    /// Like [`Translator::region`], for that of a loop or a branch.
    pub(super) fn inner_region(&self, region: Region, params: Vec<Val<'c>>) -> Vec<Val<'c>> {
        let Some(&launch) = self.plan.long_regions.get(&(self.func_id, region)) else {
            return self.region(&self.func[region], params);
        };
        self.bind_parts(&self.func[region].params, params);
        self.run_for_results(&self.plan.launches[launch])
    }

    fn run_for_results(&self, launch: &Launch) -> Vec<Val<'c>> {
        let types = part_types(self.emit.context, self.target, self.func, &launch.body.yields);
        let record = self.scratch_record(INPUTS, types.iter().copied());
        self.pass_on_failure(self.run_once(launch, self.task_record(launch)));
        self.read_record(record, INPUTS, &types)
    }

    /// All of a routine, which is calls of its segments if it has any.
    fn body(&self, body: &RegionData, segments: &[LaunchId], params: Vec<Val<'c>>) -> Vec<Val<'c>> {
        let emit = &self.emit;
        if segments.is_empty() {
            return self.region(body, params);
        }
        // What is left only hands values on, and optimizing it would take time that grows with its square.
        for flag in ["noinline", "optnone"] {
            emit.function.add_attribute(WHOLE_FUNCTION, flag_attribute(emit.context, flag));
        }
        self.bind_parts(&body.params, params);
        body.insts
            .iter()
            .filter(|&&inst| matches!(self.func[inst].op, Op::StackAlloc(_)))
            .for_each(|&inst| self.inst(inst));
        for launch in segments.iter().map(|&launch| &self.plan.launches[launch]) {
            self.bind_parts(&launch.body.yields, self.run_for_results(launch));
        }
        self.parts(&body.yields)
    }

    fn task_record(&self, launch: &Launch) -> Val<'c> {
        let (emit, outline) = (&self.emit, &launch.outline);
        let mut parts = Vec::new();
        for &input in &outline.inputs {
            parts.extend(self.parts(&[input]).into_iter().take(outline.parts_of(input)));
        }
        let record = self.scratch_record(INPUTS, parts.iter().map(Val::get_type));
        if !launch.sites.is_empty() {
            emit.store(emit.offset(record, FIRST_SITE), self.site(launch.sites.start));
        }
        if outline.calls {
            emit.store(emit.offset(record, DEPTH), self.depth());
        }
        self.write_record(record, INPUTS, &parts);
        record
    }

    /// The site of this number in the routine's own function, or its counterpart in the launch that started it.
    pub(super) fn site(&self, number: usize) -> Val<'c> {
        let Role::Task(launch) = self.role else { return self.emit.index(number) };
        let position = self.emit.index(number - self.plan.launches[launch].sites.start);
        self.emit.binary(Opcode::Add, self.task_field(FIRST_SITE), position)
    }

    /// How many calls are open around the routine.
    fn depth(&self) -> Val<'c> {
        match self.role {
            Role::Entry => self.emit.index(0),
            Role::Callee => self.emit.param(2),
            Role::Task(_) => self.task_field(DEPTH),
        }
    }

    fn task_field(&self, offset: usize) -> Val<'c> {
        self.emit.load(self.emit.ty(Type::INDEX), self.emit.offset(self.emit.param(1), offset))
    }

    fn routine(&self, routine: RoutineId) -> FunctionValue<'c> {
        declare(self.plan, self.target, routine, self.emit.context, self.emit.module)
    }

    fn scratch_record(&self, start: usize, types: impl IntoIterator<Item = Ty<'c>>) -> Val<'c> {
        self.scratch(layout(start, types).pop().expect("a layout has an end"))
    }

    fn write_record(&self, record: Val<'c>, start: usize, parts: &[Val<'c>]) {
        for (&part, offset) in parts.iter().zip(layout(start, parts.iter().map(Val::get_type))) {
            self.emit.store(self.emit.offset(record, offset), part);
        }
    }

    fn read_record(&self, record: Val<'c>, start: usize, types: &[Ty<'c>]) -> Vec<Val<'c>> {
        let fields = types.iter().zip(layout(start, types.iter().copied()));
        fields.map(|(&ty, offset)| self.emit.load(ty, self.emit.offset(record, offset))).collect()
    }
}
