//! Tests that need material from outside the repository: real traces, and the reference programs.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

fn shared() -> PathBuf {
    env::var_os("MLVET_SHARED").map_or_else(|| "../shared".into(), PathBuf::from)
}

/// Runs a script of `tests/reference`, which gets the binary and the shared folder.
fn python(script: &str) {
    let mut command = Command::new(env::var_os("MLVET_PYTHON").unwrap_or_else(|| "python3".into()));
    command.arg("-B").arg(format!("tests/reference/{script}")).arg(env!("CARGO_BIN_EXE_mlvet")).arg(shared());
    assert!(command.status().unwrap().success(), "{script} failed");
}

#[test]
#[ignore = "needs the corpus in ../shared"]
fn real_traces_pass_strictly_with_the_counts_of_a_full_parse() {
    let verdict = Verdict::of(&run_in(shared(), "validate-profile corpus --strict --format json", b""));
    assert_eq!(verdict.loud(), NONE);
    let roles = verdict.roles().iter().filter(|role| role["kind"] == "torch");
    let traces: Vec<_> = roles.flat_map(|role| role["traces"].as_array().unwrap()).collect();
    assert_eq!(traces.len(), 20);
    for trace in traces {
        let path = shared().join(trace["path"].as_str().unwrap());
        let bytes = std::fs::read(&path).unwrap();
        let document: serde_json::Value = match path.extension().unwrap().to_str() {
            Some("gz") => serde_json::from_reader(std::io::BufReader::new(flate2::read::GzDecoder::new(&bytes[..]))),
            _ => serde_json::from_slice(&bytes),
        }
        .unwrap();
        assert_eq!(trace["events"], document["traceEvents"].as_array().unwrap().len(), "{path:?}");
        assert_eq!(trace["rank"], document["distributedInfo"]["rank"], "{path:?}");
    }
}

#[test]
#[ignore = "needs the reference in ../shared, and Python with pandas"]
fn nothing_that_rl_insight_rejects_passes_for_it() {
    python("profile_differential.py");
}

#[test]
#[ignore = "needs the reference in ../shared, and Python with pandas"]
fn exports_load_in_pandas() {
    python("export_in_pandas.py");
}

#[test]
#[ignore = "needs Python with NumPy"]
fn archives_in_every_form_agree_with_numpy() {
    python("dataset_differential.py");
}
