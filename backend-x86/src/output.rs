//! Replacing a file in one step.

use std::path::{Path, PathBuf};
use std::{fs, io};

use isobit_ir::Report;
use tempfile::TempDir;

/// Lets `write` fill a new file for `path`. If that fails or is cut short, an earlier file stays whole.
pub fn replace_file(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> Result<(), Report> {
    let staging = Staging::new(path)?;
    fs::File::create(staging.draft()).and_then(|mut file| write(&mut file)).map_err(|error| staging.report(error))?;
    staging.publish()
}

/// A temporary folder in which a file is made before it takes its destination's place.
struct Staging {
    folder: TempDir,
    destination: PathBuf,
    /// A device or a pipe is written to, never replaced.
    is_stream: bool,
}

impl Staging {
    fn new(path: &Path) -> Result<Staging, Report> {
        let is_stream = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
        let stage = || {
            // A symbolic link stays, and the file behind it is replaced.
            let destination = if path.is_file() { fs::canonicalize(path) } else { std::path::absolute(path) }?;
            let folder = match destination.parent() {
                Some(parent) if !is_stream => {
                    // Left to `TempDir`, the error would name the temporary folder.
                    fs::metadata(parent)?;
                    TempDir::with_prefix_in(".isobit-", parent)
                }
                _ => TempDir::new(),
            }?;
            Ok(Staging { folder, destination, is_stream })
        };
        stage().map_err(|error| cannot_write(path, error))
    }

    /// Where to make the file.
    fn draft(&self) -> PathBuf {
        self.folder.path().join("draft")
    }

    fn publish(self) -> Result<(), Report> {
        let copy = || io::copy(&mut fs::File::open(self.draft())?, &mut fs::File::create(&self.destination)?);
        let result = if self.is_stream { copy().map(drop) } else { fs::rename(self.draft(), &self.destination) };
        result.map_err(|error| self.report(error))
    }

    fn report(&self, error: io::Error) -> Report {
        cannot_write(&self.destination, error)
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Report {
    Report::new(format!("cannot write {}: {error}", path.display()))
}
