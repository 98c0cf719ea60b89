//! What the checked profiles hold.

use std::collections::BTreeSet;

use serde::Serialize;

use super::across::{Capture, Role};
use super::facts::Facts;
use super::{ProfileKind, names};
use crate::report::words::merged;

/// The summary of [`validate_profile`](crate::validate_profile).
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProfileSummary {
    /// The traces, by role.
    pub roles: Vec<RoleSummary>,
    /// The files that were seen and not checked.
    pub passed_over: Vec<PassedOver>,
}

/// The traces of one kind in one folder, with its per-rank or per-host subfolders.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RoleSummary {
    /// The folder's name, unless the traces name their role themselves.
    pub name: String,
    /// The folder.
    pub path: String,
    /// The kind of its traces.
    pub kind: ProfileKind,
    /// The ranks that have a trace, ascending.
    pub ranks: Vec<u64>,
    /// The `ProfilerStep#` numbers, as ascending pairs of first and last.
    pub steps: Vec<(u64, u64)>,
    /// The number of times that the ranks recorded together.
    pub captures: u64,
    /// The lengths of those captures, added up.
    pub duration_ns: i64,
    /// Its traces, by path.
    pub traces: Vec<TraceSummary>,
}

/// One trace file, or one `*_ascend_pt` folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceSummary {
    /// The file or folder.
    pub path: String,
    /// The rank that it records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u64>,
    /// The world size that it records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world_size: Option<u64>,
    /// Its events, damaged ones included.
    pub events: u64,
    /// The kernels, copies and fills among them.
    pub device_events: u64,
    /// Its first start, with the file's base time added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_ns: Option<i64>,
    /// Its last end, on the same clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_ns: Option<i64>,
    /// Its size as stored; 0 for a pipe.
    pub bytes: u64,
}

/// A file that was not checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    /// The file.
    pub path: String,
    /// What it is instead.
    pub reason: String,
}

impl RoleSummary {
    pub(super) fn new(role: &Role, captures: &[Capture]) -> Self {
        let path = role.folder.display().to_string();
        let folder_name = Some(names::of(role.folder).into_owned()).filter(|name| !name.is_empty());
        let ranks: BTreeSet<_> = role.traces.iter().filter_map(|trace| trace.rank).collect();
        RoleSummary {
            name: role.name.map(str::to_owned).or(folder_name).unwrap_or_else(|| path.clone()),
            path,
            kind: role.kind,
            ranks: ranks.into_iter().collect(),
            steps: merged(role.traces.iter().filter_map(|trace| trace.steps).collect()),
            captures: captures.len() as u64,
            duration_ns: captures.iter().map(Capture::length).fold(0, i64::saturating_add),
            traces: role.traces.iter().map(|trace| TraceSummary::new(trace)).collect(),
        }
    }
}

impl TraceSummary {
    fn new(facts: &Facts) -> Self {
        TraceSummary {
            path: facts.path.clone(),
            rank: facts.rank,
            world_size: facts.world_size,
            events: facts.events,
            device_events: facts.device_events,
            start_ns: facts.span.map(|span| span.start),
            end_ns: facts.span.map(|span| span.end),
            bytes: facts.bytes,
        }
    }
}
