//! Compiled modules, kept on disk between processes.
//!
//! A module's file is named after everything that its code depends on, and appears by a rename. So processes need no
//! lock, and one that is killed leaves at most a temporary folder, which a later one removes.

use std::fs::{self, DirBuilder, File};
use std::hash::{Hash, Hasher};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use isobit_ir::{Function, Op, Report};
use isobit_runtime::Module;
use twox_hash::XxHash3_128;

use crate::{Pipeline, Program, Target, replace_file};

const KEY_DIGITS: usize = 32;
/// No write to the cache takes this long, so its writer is gone.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// A folder of compiled modules, which any number of processes may share.
pub struct Cache {
    pub folder: PathBuf,
    /// The modules used longest ago are removed to stay below this.
    pub max_bytes: u64,
}

impl Cache {
    /// The cache in `$ISOBIT_CACHE_DIR`, or else in `isobit` under the user's cache folder, of `$ISOBIT_CACHE_MB`
    /// megabytes, or else 4096.
    pub fn from_environment() -> Result<Option<Cache>, Report> {
        let megabytes = env::var("ISOBIT_CACHE_MB").map_or(Ok(4096), |text| {
            text.parse::<u64>().map_err(|_| Report::new(format!("ISOBIT_CACHE_MB is `{text}`, not a whole number")))
        })?;
        let chosen = env::var_os("ISOBIT_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::cache_dir()?.join("isobit")));
        Ok(folder.map(|folder| Cache { folder, max_bytes: megabytes.saturating_mul(1 << 20) }))
    }

    /// Loads the program's module, which is compiled first if it is missing or damaged.
    pub fn compile(&self, pipeline: &Pipeline, program: Program) -> Result<Module, Report> {
        let path = self.folder.join(format!("{:0KEY_DIGITS$x}.so", key(&program, &pipeline.target)));
        // A cache that cannot be written only costs time, so its errors are dropped.
        if let Ok(module) = Module::load(&path) {
            _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(module);
        }
        let module = pipeline.compile(program)?;
        _ = self.store(&module, &path);
        Ok(module)
    }

    fn store(&self, module: &Module, path: &Path) -> io::Result<()> {
        let mut library = module.library()?;
        let Some(room) = self.max_bytes.checked_sub(library.metadata()?.len()) else { return Ok(()) };
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.shrink_to(room)?;
        replace_file(path, |file| io::copy(&mut library, file).map(drop)).map_err(io::Error::other)
    }

    fn shrink_to(&self, bytes: u64) -> io::Result<()> {
        let is_key = |stem: &str| stem.len() == KEY_DIGITS && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
        let mut files = Vec::new();
        // Other processes remove files too, so any may be gone at any step.
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let (Ok(name), Ok(file)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
            let used = file.modified()?;
            if name.strip_suffix(".so").is_some_and(is_key) {
                files.push((used, file.len(), entry.path()));
            } else if name.starts_with(".isobit-") && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
        files.sort_unstable();
        let mut kept = 0;
        for (_, length, path) in files.into_iter().rev() {
            kept += length;
            if kept > bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Hashes the imported program, not its file, so that weights in other files count too. The source text is included
/// because error messages quote it.
fn key(program: &Program, target: &Target) -> u128 {
    let mut key = Key(XxHash3_128::new());
    let source = &program.ir.source;
    (env!("ISOBIT_BUILD"), format!("{target:?}"), &source.name, &source.text).hash(&mut key);
    program.ir.functions.values().for_each(|func| hash_function(func, &mut key));
    key.0.finish_128()
}

fn hash_function(func: &Function, key: &mut Key) {
    (&func.name, format!("{:?}", func.signature), func.body).hash(key);
    (func.values.len(), func.regions.len(), func.insts.len()).hash(key);
    func.values.values().for_each(|value| value.ty.hash(key));
    func.regions.values().for_each(|region| (&region.params, &region.insts, &region.yields).hash(key));
    for inst in func.insts.values() {
        (&inst.operands, &inst.results, &inst.regions, inst.location).hash(key);
        match &inst.op {
            // `Data` hashes as its address.
            Op::Constant(data) => (std::mem::discriminant(&inst.op), &data.0[..]).hash(key),
            op => op.hash(key),
        }
    }
}

struct Key(XxHash3_128);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finish_128() as u64
    }
}
