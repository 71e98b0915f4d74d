//! From an imported program to native code.

use std::path::Path;
use std::time::{Duration, Instant};

use isobit_backend_x86::{Format, Target};
use isobit_ir::{Report, verify};
use isobit_midend::{Context, Evaluator, PIPELINE, Pass};
use isobit_runtime::{CallOptions, Module};

use crate::{Cache, Program, on_large_stack};

/// How to compile. The default is for this processor, with nothing observed.
#[derive(Clone, Default)]
pub struct Pipeline<'a> {
    pub target: Target,
    /// Verify the IR after each pass, and not only where it enters and leaves the midend.
    pub verify_each: bool,
    pub observer: Option<&'a dyn Observer>,
}

/// Sees each phase end. An error stops the compilation.
pub trait Observer: Sync {
    fn after(&self, phase: Phase) -> Result<(), Report>;
}

/// A step of a compilation that has just ended.
pub struct Phase<'a> {
    pub name: &'a str,
    pub time: Duration,
    /// What the phase left, if that is IR.
    pub ir: Option<&'a isobit_ir::Module>,
}

impl Pipeline<'_> {
    /// Compiles the program and loads the result.
    pub fn compile(&self, mut program: Program) -> Result<Module, Report> {
        self.optimize(&mut program)?;
        self.compile_lowered(&program)
    }

    /// For a program that has been through the whole midend.
    pub(crate) fn compile_lowered(&self, program: &Program) -> Result<Module, Report> {
        let folder = temporary_folder()?;
        let path = folder.path().join("module.so");
        self.run_backend(program, Format::SharedLibrary, &path)?;
        Module::load(path)
    }

    /// Like [`Pipeline::compile`], through the user's [`Cache`].
    pub fn compile_cached(&self, program: Program) -> Result<Module, Report> {
        match Cache::from_environment()? {
            Some(cache) => cache.compile(self, program),
            None => self.compile(program),
        }
    }

    /// Compiles the program to a file. One that is already there is replaced in one step, or left as it was.
    pub fn emit(&self, mut program: Program, format: Format, path: &Path) -> Result<(), Report> {
        self.optimize(&mut program)?;
        self.run_backend(&program, format, path)
    }

    fn run_backend(&self, program: &Program, format: Format, path: &Path) -> Result<(), Report> {
        on_large_stack(|| {
            let start = Instant::now();
            isobit_backend_x86::compile(&program.ir, &self.target, format, path)?;
            self.observe(Phase { name: "backend", time: start.elapsed(), ir: None })
        })
    }

    /// Runs the midend, or the rest of it for a program that has been through a part.
    pub fn optimize(&self, program: &mut Program) -> Result<(), Report> {
        self.run_passes(program, &program.remaining_passes().iter().collect::<Vec<_>>())
    }

    /// Runs these passes, each of which has to find the IR in a form that it expects.
    pub fn run_passes(&self, program: &mut Program, passes: &[&Pass]) -> Result<(), Report> {
        self.run_passes_with(Some(evaluate), program, passes)
    }

    fn run_passes_with(
        &self,
        evaluator: Option<Evaluator>,
        program: &mut Program,
        passes: &[&Pass],
    ) -> Result<(), Report> {
        on_large_stack(|| {
            let (ir, mut context) = (&mut program.ir, Context { evaluator, ..Context::new(self.target.isa()) });
            verify_after("import", ir)?;
            for (position, pass) in passes.iter().enumerate() {
                let start = Instant::now();
                (pass.run)(ir, &mut context);
                self.observe(Phase { name: pass.name, time: start.elapsed(), ir: Some(ir) })?;
                if self.verify_each || position + 1 == passes.len() {
                    verify_after(pass.name, ir)?;
                }
            }
            Ok(())
        })
    }

    fn observe(&self, phase: Phase) -> Result<(), Report> {
        self.observer.map_or(Ok(()), |observer| observer.after(phase))
    }
}

/// Computes constants with code for this processor, whatever the target.
fn evaluate(ir: isobit_ir::Module) -> Option<Vec<Vec<u8>>> {
    let (pipeline, mut program) = (Pipeline::default(), Program { ir });
    pipeline.run_passes_with(None, &mut program, &PIPELINE.iter().collect::<Vec<_>>()).ok()?;
    let module = pipeline.compile_lowered(&program).ok()?;
    let results = module.entry(None).ok()?.call(&mut [], &CallOptions { threads: 1, ..CallOptions::default() }).ok()?;
    Some(results.into_iter().map(|tensor| tensor.bytes().to_vec()).collect())
}

fn verify_after(phase: &str, ir: &isobit_ir::Module) -> Result<(), Report> {
    verify(ir).map_err(|fault| {
        let report = fault.help("this is a fault in isobit, not in the program").report(&ir.source);
        Report { message: format!("the IR is invalid after `{phase}`: {}", report.message), ..report }
    })
}

pub(crate) fn temporary_folder() -> Result<tempfile::TempDir, Report> {
    tempfile::tempdir().map_err(|error| Report::new(format!("cannot make a temporary folder: {error}")))
}
