//! The native part of the Python package. `isobit/_native.pyi` has its types, and `isobit/` the part in Python.

mod arrays;
mod function;
mod interrupt;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use isobit::{Module, Pipeline, Report};
use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use super::{Executable, Program, function::Function, run_command, trim_memory};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// An imported program.
#[pyclass(frozen, module = "isobit._native")]
struct Program(isobit::Program);

/// A program in either engine.
#[pyclass(frozen, module = "isobit._native")]
struct Executable(Arc<isobit::Executable>);

#[pymethods]
impl Program {
    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> PyResult<Program> {
        slowly(py, || isobit::Program::read(path).map(Program))
    }

    #[staticmethod]
    fn from_mlir(py: Python, name: &str, text: &str) -> PyResult<Program> {
        slowly(py, || isobit::Program::from_mlir(name, text).map(Program))
    }

    #[staticmethod]
    fn from_onnx(py: Python, name: &str, model: &[u8]) -> PyResult<Program> {
        slowly(py, || isobit::Program::from_onnx(name, model.to_vec()).map(Program))
    }

    fn text(&self, py: Python) -> String {
        py.detach(|| self.0.to_string())
    }

    fn compile(&self, py: Python, target_cpu: &str, cache: bool) -> PyResult<Executable> {
        let stop = interrupt::StopIfSet(interrupt::arm(py));
        slowly(py, || {
            let pipeline = Pipeline { target: target_cpu.parse()?, observer: Some(&stop), ..Pipeline::default() };
            let compile = if cache { Pipeline::compile_cached } else { Pipeline::compile };
            compile(&pipeline, self.0.clone()).map(Executable::native)
        })
    }

    fn interpreter(&self) -> Executable {
        Executable(Arc::new(isobit::Executable::Interpreted(self.0.clone())))
    }
}

#[pymethods]
impl Executable {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Executable> {
        slowly(py, || Module::load(path).map(Executable::native))
    }

    #[staticmethod]
    fn from_bytes(py: Python, library: &[u8]) -> PyResult<Executable> {
        slowly(py, || Module::from_bytes(library).map(Executable::native))
    }

    /// The shared library, or `None` for the interpreter.
    fn library(&self) -> PyResult<Option<Vec<u8>>> {
        let isobit::Executable::Native(module) = &*self.0 else { return Ok(None) };
        let mut bytes = Vec::new();
        module.library()?.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        slowly(py, || match &*self.0 {
            isobit::Executable::Native(module) => {
                isobit::replace_file(&path, |file| io::copy(&mut module.library()?, file).map(drop))
            }
            isobit::Executable::Interpreted(_) => Err(Report::new("the interpreter has no compiled code to save")),
        })
    }

    /// JSON: a list of pairs of a name and a signature.
    fn entries(&self) -> String {
        serde_json::to_string(&self.0.entries()).expect("signatures are plain data")
    }

    fn select(&self, py: Python, function: Option<&str>) -> PyResult<usize> {
        self.0.select(function).map_err(|report| exception(py, "RunError", &report))
    }
}

impl Executable {
    fn native(module: Module) -> Executable {
        Executable(Arc::new(isobit::Executable::Native(module)))
    }
}

#[pyfunction]
fn run_command(py: Python, program: PathBuf, options: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| isobit::command::main(program, options, arguments))
}

/// Gives the memory that is kept for later calls back to the system.
#[pyfunction]
fn trim_memory() {
    isobit_runtime::trim_memory();
}

/// Compiles, loads or saves while other Python threads run. A Ctrl-C in that time comes before any error.
fn slowly<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Report> + Send) -> PyResult<T> {
    let outcome = py.detach(work);
    py.check_signals()?;
    outcome.map_err(|report| exception(py, "CompileError", &report))
}

/// An instance of one of the classes in `isobit/_errors.py`.
fn exception(py: Python, class: &str, report: &Report) -> PyErr {
    let place = report.excerpts.first();
    let (file, line) = (place.map(|place| &place.file), place.map(|place| place.line));
    let fields = (report.to_string(), &report.message, file, line, &report.help);
    py.import("isobit._errors")
        .and_then(|errors| errors.call_method1(class, fields))
        .map_or_else(|e| e, PyErr::from_value)
}
