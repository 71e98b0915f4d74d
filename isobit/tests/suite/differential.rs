//! `isobit fuzz` and `isobit check`, and the findings under `tests/findings`, which have all been fixed.

use std::fs;
use std::path::Path;
use std::process::Command;

use isobit_difftest::{Setup, Source, Subject, Worker, WorkerCommand, check};
use libtest_mimic::{Failed, Trial};
use serde_json::Value;

type Test = fn(&Path) -> Result<(), Failed>;

const TESTS: &[(&str, Test)] = &[
    ("mlir_campaign", |folder| clean_campaign(folder, "--seed=1")),
    ("onnx_campaign", |folder| clean_campaign(folder, "--seed=1 --onnx")),
    ("shards_and_restarts_change_nothing", shards_and_restarts_change_nothing),
    ("planted_fault_is_shrunk_and_replayed", planted_fault_is_shrunk_and_replayed),
    ("workers_retire", workers_retire),
    ("check_draws_related_sizes", check_draws_related_sizes),
    ("check_names_the_pass_and_the_op", check_names_the_pass_and_the_op),
    ("check_fails_if_all_calls_are_refused", check_fails_if_all_calls_are_refused),
];

pub fn trials() -> Vec<Trial> {
    let in_folder = |&(name, test): &(&str, Test)| {
        Trial::test(format!("differential/{name}"), move || test(tempfile::tempdir()?.path()))
    };
    let findings = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/findings")).expect("a folder of findings");
    let replays = findings.map(|entry| entry.expect("a readable folder")).map(|entry| {
        Trial::test(format!("findings/{}", entry.file_name().display()), move || {
            isobit(&entry.path(), "fuzz --replay=.", 0).map(drop)
        })
    });
    TESTS.iter().map(in_folder).chain(replays).collect()
}

/// Gives standard output and standard error.
fn isobit(folder: &Path, words: &str, status: i32) -> Result<(String, String), Failed> {
    let output = Command::new(env!("CARGO_BIN_EXE_isobit")).args(words.split(' ')).current_dir(folder).output()?;
    let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    if output.status.code() != Some(status) {
        return Err(format!("`isobit {words}` ended with {}:\n{stdout}{stderr}", output.status).into());
    }
    Ok((stdout, stderr))
}

fn fuzz(folder: &Path, words: &str, status: i32) -> Result<Value, Failed> {
    let mut tally: Value = serde_json::from_str(&isobit(folder, &format!("fuzz --json {words}"), status)?.0)?;
    tally["seconds"].take();
    Ok(tally)
}

fn clean_campaign(folder: &Path, words: &str) -> Result<(), Failed> {
    let tally = fuzz(folder, &format!("{words} --programs=160"), 0)?;
    assert_eq!((&tally["programs"], &tally["mismatches"]), (&160.into(), &0.into()));
    assert!(tally["outcomes"]["telling"].as_u64() > Some(160 * 5), "most calls should tell something: {tally}");
    Ok(())
}

fn shards_and_restarts_change_nothing(folder: &Path) -> Result<(), Failed> {
    let whole = fuzz(folder, "--seed=2 --first=12 --programs=24", 0)?;
    fuzz(folder, "--seed=2 --first=12 --programs=4 --shard=0/2 --out=a", 0)?;
    fuzz(folder, "--first=12 --programs=24 --shard=0/2 --out=a", 0)?;
    fuzz(folder, "--seed=2 --first=12 --programs=24 --shard=1/2 --out=b", 0)?;
    assert_eq!(fuzz(folder, "--merge a b --out=both", 0)?, whole);
    assert!(isobit(folder, "fuzz --merge a a --out=twice", 1)?.1.contains("not the 2 shards of one campaign"));
    assert!(isobit(folder, "fuzz --seed=3 --out=a", 1)?.1.contains("a campaign with other settings"));
    Ok(())
}

fn planted_fault_is_shrunk_and_replayed(folder: &Path) -> Result<(), Failed> {
    let tally = fuzz(folder, "--seed=1 --plant=bound-off-by-one --max-findings=1 --jobs=1 --out=.", 1)?;
    let (name, finding) =
        tally["findings"].as_object().and_then(|findings| findings.iter().next()).ok_or("no finding")?;
    assert!(finding["ops"].as_u64() <= Some(10), "{finding}");
    let (_, replayed) = isobit(folder, &format!("fuzz --replay=findings/{name}"), 1)?;
    assert!(replayed.contains("in `bufferize`"), "{replayed}");
    Ok(())
}

fn workers_retire(folder: &Path) -> Result<(), Failed> {
    let starts = folder.join("starts");
    let script = r#"echo >> "$0" && exec "$1" worker"#;
    let arguments = vec!["-c".into(), script.into(), starts.clone().into(), env!("CARGO_BIN_EXE_isobit").into()];
    let mut worker = Worker::new(WorkerCommand { program: "sh".into(), arguments });
    for job in 0..65 {
        let source = Source::Text("func.func @f(%x: i8) -> i8 { return %x : i8 }".into());
        let setup = Setup { subject: Subject::Native, target: "native".into(), task_work: None, planted: None };
        assert_eq!(check(&mut worker, source, None, setup, Some(1), job)?.counts.agreed, 1);
        assert_eq!(fs::metadata(&starts)?.len(), 1 + job / 64, "a process does 64 jobs");
    }
    Ok(())
}

/// Looks up rows, so that the sizes have to agree in three ways and the indices have to be in range.
const LOOKUP: &str = "
func.func @lookup(%table: tensor<?x?xf32>, %rows: tensor<?xi32>, %front: tensor<?x?xf32>, %back: tensor<?x?xf32>)
    -> tensor<?x?xf32> {
  %bias = tensor.concat dim(1) %front, %back : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %found = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = [\"parallel\", \"parallel\"]} ins(%rows : tensor<?xi32>) outs(%bias : tensor<?x?xf32>) {
  ^bb0(%row: i32, %unused: f32):
    %i = arith.index_cast %row : i32 to index
    %j = linalg.index 1 : index
    %element = tensor.extract %table[%i, %j] : tensor<?x?xf32>
    linalg.yield %element : f32
  } -> tensor<?x?xf32>
  %centred = arith.subf %found, %bias : tensor<?x?xf32>
  %result = arith.mulf %centred, %centred : tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}";

fn check_draws_related_sizes(folder: &Path) -> Result<(), Failed> {
    fs::write(folder.join("lookup.mlir"), LOOKUP)?;
    let (counts, _) = isobit(folder, "check lookup.mlir --seed=1", 0)?;
    let numbers: Vec<u64> = counts.split([' ', '(']).filter_map(|word| word.parse().ok()).collect();
    assert!(numbers[0] >= 60 && numbers[2] >= 2, "most calls should give results, and some be refused: {counts}");
    Ok(())
}

fn check_names_the_pass_and_the_op(folder: &Path) -> Result<(), Failed> {
    let program = "func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
        %sum = arith.addf %x, %y : tensor<?xf32>
        %ratio = arith.divf %sum, %y : tensor<?xf32>
        %result = arith.mulf %ratio, %x : tensor<?xf32>
        return %result : tensor<?xf32>
    }";
    fs::write(folder.join("f.mlir"), program)?;
    let (_, message) = isobit(folder, "check f.mlir --seed=1 --plant=swapped-operands", 1)?;
    for part in ["wrong-result in `form-kernels`: element [", "(0x", "ULPs away", "%ratio = arith.divf", "--input="] {
        assert!(message.contains(part), "`{part}` is missing from: {message}");
    }
    Ok(())
}

fn check_fails_if_all_calls_are_refused(folder: &Path) -> Result<(), Failed> {
    let program = "func.func @f(%x: i32) -> i32 {
        %never = arith.constant false
        cf.assert %never, \"closed\"
        return %x : i32
    }";
    fs::write(folder.join("f.mlir"), program)?;
    let (_, message) = isobit(folder, "check f.mlir --runs=5", 1)?;
    assert!(message.contains("no call gave results") && message.contains("closed"), "{message}");
    Ok(())
}
