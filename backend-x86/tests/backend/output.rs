//! The files that are written.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;

use isobit_backend_x86::{Format, Target, compile, replace_file};
use isobit_ir::{Function, Op, Scalar, Type};

use crate::support::{Entry, call, index, module, text};

const AWKWARD: &str = "-o \"a b\"; $(c) @é\\n";

fn double(name: &str) -> Function {
    let mut entry = Entry::new();
    let x = entry.scalar(Scalar::I64);
    let twice = entry.b.add(x, x);
    entry.return_scalar(twice);
    Function { name: name.into(), ..entry.finish() }
}

#[test]
fn names_stay_text() {
    let (folder, module) = (tempfile::Builder::new().prefix(AWKWARD).tempdir().unwrap(), module([double(AWKWARD)]));
    let path = folder.path().join(AWKWARD);
    compile(&module, &Target::native(), Format::SharedLibrary, &path).unwrap();
    let loaded = isobit_runtime::Module::load(&path).unwrap();
    assert_eq!(loaded.entry_at(0).name, AWKWARD);
    assert_eq!(call(&loaded, 0, vec![index(21)]).unwrap(), [[42]]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "nothing is left behind");
    assert!(!text(&module, "x86-64-v3", Format::Assembly).contains("$(c)"));
}

#[test]
fn an_object_links_into_a_module() {
    let folder = tempfile::tempdir().unwrap();
    let (object, library) = (folder.path().join("a.o"), folder.path().join("a.so"));
    compile(&module([double("f")]), &Target::native(), Format::Object, &object).unwrap();
    let status = std::process::Command::new("cc").arg("-shared").arg(object).arg("-o").arg(&library).status().unwrap();
    assert!(status.success());
    assert_eq!(call(&isobit_runtime::Module::load(library).unwrap(), 0, vec![index(4)]).unwrap(), [[8]]);
}

#[test]
fn a_failure_leaves_the_earlier_file() {
    let mut entry = Entry::new();
    let size = entry.scalar(Scalar::I64);
    entry.b.op(Op::Empty, &[size], Type::tensor(Scalar::F32, 1));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "earlier").unwrap();
    let report = compile(&module([entry.finish()]), &Target::native(), Format::Object, file.path()).unwrap_err();
    assert!(report.message.contains("Empty"), "{report}");
    assert_eq!(fs::read(&file).unwrap(), b"earlier");
}

#[test]
fn a_link_is_followed_and_a_missing_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    replace_file(&file, |file| file.write_all(b"first")).unwrap();
    symlink(&file, &link).unwrap();
    replace_file(&link, |file| file.write_all(b"second")).unwrap();
    assert_eq!(fs::read(file).unwrap(), b"second");

    let report = replace_file(&folder.path().join("absent/file"), |_| Ok(())).unwrap_err();
    assert!(report.message.contains("absent/file: No such file"), "{report}");
}

#[test]
fn an_unknown_target_lists_the_known_ones() {
    assert!("znver9".parse::<Target>().unwrap_err().help.unwrap().contains("x86-64-v3"));
    for target in Target::runnable_on_host() {
        assert_eq!(target.to_string().parse(), Ok(target));
    }
}
