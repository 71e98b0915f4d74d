//! Writing files so that a failure loses nothing.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use isobit_ir::Report;

/// What the names of unfinished files start with.
pub(crate) const UNFINISHED: &str = ".isobit-";

/// Lets `write` fill a new file, which takes the place of `path` only once it is complete.
pub fn write_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Report> {
    replace(path, write).map_err(|error| Report::new(format!("cannot write `{}`: {error}", path.display())))
}

fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe has to stay what it is.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut File::create(path)?);
    }
    let path = if old.is_some() { &fs::canonicalize(path)? } else { path };
    let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let folder = path.parent().unwrap_or(path);
    let mut new = tempfile::Builder::new().prefix(UNFINISHED).permissions(permissions).tempfile_in(folder)?;
    write(new.as_file_mut())?;
    new.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write_file(&path, |file| file.write_all(b"old")).unwrap();
        let failure = write_file(&path, |file| file.write_all(b"new").and(Err(io::ErrorKind::StorageFull.into())));
        assert!(failure.unwrap_err().message.starts_with("cannot write"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
