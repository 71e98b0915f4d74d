//! The files that are written.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Command;

use isobit_backend_x86::{Format, Target, compile, replace_file};
use isobit_ir::{Data, Function, Op, Scalar, Type};
use isobit_runtime::Tensor;

use crate::support::{Entry, call, index, load, module, text};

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

/// `weights[at] * x + 0.5`. It has every kind of part, and on `x86-64-v2` an import.
fn weighted(weights: &[f64]) -> Function {
    let mut entry = Entry::new();
    let (at, x) = (entry.scalar(Scalar::I64), entry.scalar(Scalar::F64));
    let bytes: Vec<u8> = weights.iter().flat_map(|weight| weight.to_le_bytes()).collect();
    let table = entry.b.op(Op::Constant(Data(bytes.into())), &[], Type::Buffer(Scalar::F64));
    let (weight, half) = (entry.b.load(table, at), entry.b.float(Scalar::F64, 0.5));
    let sum = entry.b.fma(weight, x, half);
    entry.return_scalar(sum);
    entry.finish()
}

#[test]
fn our_library_and_the_system_linkers_agree() {
    let weights: Vec<f64> = (0..5000).map(f64::from).collect();
    let module = module([weighted(&weights), double("f")]);
    for target in Target::runnable_on_host() {
        let folder = tempfile::tempdir().unwrap();
        let (object, library) = (folder.path().join("a.o"), folder.path().join("a.so"));
        compile(&module, &target, Format::Object, &object).unwrap();
        let mut link = Command::new("cc");
        link.args(["-shared", "-Wl,--fatal-warnings"]).arg(object).args(["-lm", "-o"]).arg(&library);
        assert!(link.status().unwrap().success());
        for loaded in [load(&module, &target), isobit_runtime::Module::load(library).unwrap()] {
            let arguments = vec![index(4999), Tensor::from_slice(&[], &[2.0_f64]).unwrap()];
            assert_eq!(call(&loaded, 0, arguments).unwrap(), [[9998.5_f64.to_bits()]]);
            assert_eq!(call(&loaded, 1, vec![index(4)]).unwrap(), [[8]]);
        }
    }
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
