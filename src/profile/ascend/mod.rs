//! One capture of `torch_npu.profiler`: an `*_ascend_pt` folder.

pub(super) mod info;
pub(super) mod trace_view;

use std::fs;
use std::path::{Path, PathBuf};

use super::facts::Facts;
use super::names::{self, ASCEND_OUTPUT};
use super::scan::placed;
use super::text::Reading;
use super::trace::document::{HALF_WRITTEN, HALF_WRITTEN_FIX};
use crate::report::{Finding, rules};
use crate::run::walk;

rules! {
    NOT_ANALYSED = "mstx/not-analysed", Error, Profile,
    what: "An `*_ascend_pt` folder has no `trace_view.json`. It was never analysed, or was exported only as a database.",
    why: "The folder holds raw data that no viewer reads. torch_npu skips the analysis in a daemon process, which is \
          where vLLM runs its workers.";

    NO_INFO = "mstx/no-info", Error, Profile,
    what: "An `*_ascend_pt` folder has no `profiler_info*.json`.",
    why: "It is written when the profiler stops, and is the only record of the capture's rank and settings.";
}

/// The files of a capture that are checked.
struct Parts {
    infos: Vec<PathBuf>,
    metadata: Option<PathBuf>,
    trace_view: Option<PathBuf>,
    /// The names in the output folder.
    outputs: Vec<String>,
}

impl Parts {
    fn of(folder: &Path) -> Result<Self, Box<Finding>> {
        let output = folder.join(ASCEND_OUTPUT);
        let names = list(folder)?;
        let outputs = if output.is_dir() { list(&output)? } else { Vec::new() };
        let is_info = |name: &&String| name.starts_with("profiler_info") && name.ends_with(".json");
        let is_trace = |name: &&String| matches!(name.strip_prefix("trace_view.json"), Some("" | ".gz" | ".zst"));
        Ok(Parts {
            infos: names.iter().filter(is_info).map(|name| folder.join(name)).collect(),
            metadata: names.iter().find(|name| *name == "profiler_metadata.json").map(|name| folder.join(name)),
            trace_view: outputs.iter().find(is_trace).map(|name| output.join(name)),
            outputs,
        })
    }
}

fn list(folder: &Path) -> Result<Vec<String>, Box<Finding>> {
    let names = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(names::of(&entry?.path()).into_owned())).collect::<Result<Vec<_>, _>>()
    });
    let mut names = names.map_err(|error| walk::failure(folder, &error))?;
    names.sort();
    Ok(names)
}

/// The bytes that [`scan`] will read.
pub(super) fn size(folder: &Path) -> u64 {
    let Ok(parts) = Parts::of(folder) else { return 0 };
    let files = parts.infos.iter().chain(&parts.metadata).chain(&parts.trace_view);
    files.filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum()
}

pub(super) fn scan(folder: &Path, reading: Reading, facts: &mut Facts) -> Vec<Finding> {
    let parts = match Parts::of(folder) {
        Ok(parts) => parts,
        Err(finding) => return vec![*finding],
    };
    let mut findings = Vec::new();
    let small = Reading { beside: false, ..reading };
    for path in &parts.infos {
        findings.extend(placed(path, info::scan(path, small, facts)));
    }
    if parts.infos.is_empty() {
        let fix = "copy the whole folder. If the source lacks it too, the job died before the profiler stopped: \
                   profile again.";
        findings.push(NO_INFO.finding("the capture has no `profiler_info_*.json`", fix).in_file(folder));
    }
    if let Some(path) = &parts.metadata {
        findings.extend(placed(path, info::scan_metadata(path, small, facts)));
    }
    match &parts.trace_view {
        Some(path) => {
            let scanned = reading.open(path).and_then(|source| trace_view::scan(path, source, reading, facts));
            findings.extend(placed(path, scanned));
        }
        None => findings.push(no_trace_view(folder, &parts.outputs)),
    }
    findings
}

fn no_trace_view(folder: &Path, outputs: &[String]) -> Finding {
    // The name of the first stage's output until August 2025.
    if let Some(half) = outputs.iter().find(|name| *name == "trace_view_temp.json") {
        let message = "only the first half of `trace_view.json` was written, under this name";
        return HALF_WRITTEN.finding(message, HALF_WRITTEN_FIX).in_file(folder.join(ASCEND_OUTPUT).join(half));
    }
    let (message, arguments) = if outputs.iter().any(|name| name.ends_with(".db")) {
        ("the capture was exported only as a database, and has no `trace_view.json`", ", export_type='text'")
    } else if outputs.is_empty() {
        ("the capture was never analysed, so it has no `trace_view.json`", "")
    } else {
        ("the analysis of the capture left no `trace_view.json`", "")
    };
    let fix = format!(
        "where CANN is installed, run `python -c \"from torch_npu.profiler.profiler import analyse; \
         analyse('{}'{arguments})\"`.",
        folder.display()
    );
    NOT_ANALYSED.finding(message, fix).in_file(folder)
}
