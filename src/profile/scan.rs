//! Reads one unit, and returns its findings and facts.

use std::path::Path;

use super::discover::sniff::{self, Content};
use super::discover::{Shape, Unit};
use super::facts::Facts;
use super::text::Reading;
use super::{ProfileKind, ascend, nvtx, torch};
use crate::report::{Finding, Tally};

pub(super) struct Scan {
    pub(super) findings: Vec<Finding>,
    pub(super) facts: Facts,
}

/// `forced` is the kind to read a stream as.
pub(super) fn scan(unit: &Unit, forced: Option<ProfileKind>, reading: Reading) -> Scan {
    let kind = match unit.shape {
        Shape::File(kind) => Some(kind),
        Shape::Stream => forced,
        Shape::AscendFolder => Some(ProfileKind::Mstx),
    };
    let mut facts = Facts { bytes: unit.size, ..Facts::new(&unit.path, kind.unwrap_or(ProfileKind::Torch)) };
    let mut findings = match unit.shape {
        Shape::AscendFolder => ascend::scan(&unit.path, reading, &mut facts),
        Shape::File(_) | Shape::Stream => placed(&unit.path, file(&unit.path, kind.is_none(), reading, &mut facts)),
    };
    for finding in &mut findings {
        finding.rank = facts.rank;
    }
    Scan { findings, facts }
}

fn file(path: &Path, tell_kind: bool, reading: Reading, facts: &mut Facts) -> Result<Tally, Box<Finding>> {
    let mut source = reading.open(path)?;
    if tell_kind && let Content::Trace(kind) = sniff::head(&mut source) {
        facts.kind = kind;
    }
    match facts.kind {
        ProfileKind::Torch => torch::scan(path, source, reading, facts),
        ProfileKind::Mstx => ascend::trace_view::scan(path, source, reading, facts),
        ProfileKind::Nvtx => nvtx::scan(path, source, reading, facts),
    }
}

/// The findings of one file, each with its `path`.
pub(super) fn placed(path: &Path, scanned: Result<Tally, Box<Finding>>) -> Vec<Finding> {
    match scanned {
        Ok(tally) => tally.into_findings().map(|finding| finding.in_file(path)).collect(),
        Err(finding) => vec![finding.in_file(path)],
    }
}
