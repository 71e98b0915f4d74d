//! The processors that code is generated for.

use std::fmt;
use std::str::FromStr;

use inkwell::targets::TargetMachine;
use isobit_ir::{Report, VectorIsa};
use isobit_runtime::{CPU_FEATURES, host_has};

const NATIVE: &str = "native";

/// The x86-64 levels, each with the features that it adds to the one before.
const LEVELS: [(&str, VectorIsa, &[&str]); 3] = [
    ("x86-64-v2", VectorIsa::Sse, &["sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cx16"]),
    ("x86-64-v3", VectorIsa::Avx2, &["avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"]),
    ("x86-64-v4", VectorIsa::Avx512, &["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]),
];

/// This processor (the default), or an x86-64 level. Parses from `native`, `x86-64-v2`, `x86-64-v3` or `x86-64-v4`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    name: &'static str,
    isa: VectorIsa,
    features: Vec<&'static str>,
}

impl Target {
    pub fn native() -> Target {
        let Some(level) = levels().rfind(Target::runs_on_host) else {
            // The runtime refuses this code, and names the missing feature.
            return level(0);
        };
        // A part of AVX-512 is of no use without the rest.
        let is_usable = |feature: &str| match level.isa {
            VectorIsa::Sse => level.has(feature),
            VectorIsa::Avx2 => host_has(feature) && !feature.starts_with("avx512"),
            VectorIsa::Avx512 => host_has(feature),
        };
        let features = CPU_FEATURES.iter().copied().filter(|feature| is_usable(feature)).collect();
        Target { name: NATIVE, isa: level.isa, features }
    }

    /// The levels that this processor can run, lowest first, and then [`Target::native`].
    pub fn runnable_on_host() -> Vec<Target> {
        levels().chain([Target::native()]).filter(Target::runs_on_host).collect()
    }

    pub fn isa(&self) -> VectorIsa {
        self.isa
    }

    /// What the code may need of a processor, under LLVM's names.
    pub fn features(&self) -> &[&'static str] {
        &self.features
    }

    pub(crate) fn has(&self, feature: &str) -> bool {
        self.features.contains(&feature)
    }

    /// LLVM's name of the highest level within the target, and the features beyond that level.
    pub(crate) fn level_and_extras(&self) -> (&'static str, Vec<&'static str>) {
        let level = levels().find(|level| level.isa == self.isa).expect("each instruction set has a level");
        (level.name, self.features.iter().copied().filter(|feature| !level.has(feature)).collect())
    }

    /// LLVM's name of the processor whose timings choose between instructions.
    pub(crate) fn tuning(&self) -> String {
        if self.name == NATIVE { TargetMachine::get_host_cpu_name().to_string() } else { self.name.to_owned() }
    }

    fn runs_on_host(&self) -> bool {
        self.features.iter().all(|feature| host_has(feature))
    }
}

fn level(position: usize) -> Target {
    let (name, isa, _) = LEVELS[position];
    Target { name, isa, features: LEVELS[..=position].iter().flat_map(|level| level.2).copied().collect() }
}

fn levels() -> impl DoubleEndedIterator<Item = Target> {
    (0..LEVELS.len()).map(level)
}

impl Default for Target {
    fn default() -> Target {
        Target::native()
    }
}

impl FromStr for Target {
    type Err = Report;

    fn from_str(name: &str) -> Result<Target, Report> {
        if name == NATIVE {
            return Ok(Target::native());
        }
        levels().find(|level| level.name == name).ok_or_else(|| Report {
            help: Some(format!("the choices are {NATIVE}, {}", LEVELS.map(|level| level.0).join(", "))),
            ..Report::new(format!("unknown target processor `{name}`"))
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
