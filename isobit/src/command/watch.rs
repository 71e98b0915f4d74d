//! What the user sees of a compilation: progress, timings and the IR after each phase.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::source::read_program;
use super::{note, write_text};
use crate::{Observer, Phase, Pipeline, Program, Report, Target};

/// A compilation that is over sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(700);

#[derive(Args, Default)]
pub struct WatchOptions {
    /// Write the IR after each phase to a numbered file in this folder
    #[arg(long, value_name = "FOLDER")]
    dump_compilation_phases_to: Option<PathBuf>,
    /// Print the IR after each phase on standard error
    #[arg(long, aliases = ["mlir-print-ir-after-all", "print-ir-after-all"])]
    print_after_all: bool,
    /// Print the time that each phase takes on standard error
    #[arg(long, aliases = ["mlir-timing", "time-passes", "pass-timing"])]
    timing: bool,
    /// Verify the IR after each phase
    #[arg(long)]
    verify_each: bool,
}

pub struct Watch {
    options: WatchOptions,
    progress: ProgressBar,
}

impl Default for Watch {
    fn default() -> Watch {
        Watch::new(WatchOptions::default())
    }
}

impl Watch {
    pub fn new(options: WatchOptions) -> Watch {
        let status = |state: &ProgressState, line: &mut dyn std::fmt::Write| {
            if state.elapsed() >= QUIET_TIME {
                _ = write!(line, "compiling: {} phases done in {:.1?}", state.pos(), state.elapsed());
            }
        };
        let style = ProgressStyle::with_template("{status}").expect("a valid template").with_key("status", status);
        let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        if !progress.is_hidden() {
            progress.enable_steady_tick(Duration::from_millis(100));
        }
        Watch { options, progress }
    }

    pub fn import(&self, path: &Path) -> Result<Program, Report> {
        let start = Instant::now();
        let program = read_program(path)?;
        self.after(Phase { name: "import", time: start.elapsed(), ir: Some(program.ir()) })?;
        Ok(program)
    }

    pub fn pipeline(&self, target: &Target) -> Pipeline<'_> {
        Pipeline { target: target.clone(), verify_each: self.options.verify_each, observer: Some(self) }
    }
}

impl Observer for Watch {
    fn after(&self, Phase { name, time, ir }: Phase) -> Result<(), Report> {
        let number = self.progress.position();
        self.progress.inc(1);
        if self.options.timing {
            self.progress.suspend(|| note(format_args!("// {:10.3} ms  {name}", time.as_secs_f64() * 1e3)));
        }
        let Some(ir) = ir else { return Ok(()) };
        if self.options.print_after_all {
            self.progress.suspend(|| note(format!("// -----// IR Dump After {name} //----- //\n{ir}")));
        }
        if let Some(folder) = &self.options.dump_compilation_phases_to {
            let cannot_create = |error| Report::new(format!("cannot create `{}`: {error}", folder.display()));
            fs::create_dir_all(folder).map_err(cannot_create)?;
            write_text(&folder.join(format!("{number:02}-{name}.mlir")), ir)?;
        }
        Ok(())
    }
}
