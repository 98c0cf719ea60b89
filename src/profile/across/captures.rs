//! Sorts a role's traces into captures: the traces that its ranks recorded together.

use std::collections::HashSet;
use std::path::Path;

use crate::profile::facts::{Facts, Span};
use crate::profile::{ProfileKind, names};

/// How far apart, in nanoseconds, the clocks of two hosts may put one capture.
const SKEW: i64 = 500_000_000;
/// The same where both have recorded the same steps, which is stronger evidence than a clock.
const SKEW_WITH_STEPS: i64 = 30_000_000_000;
/// How many of the latest captures a trace is tried against. It keeps the grouping linear.
const RECENT: usize = 64;

pub(in crate::profile) struct Capture<'a> {
    pub(in crate::profile) traces: Vec<&'a Facts>,
    pub(in crate::profile) ranks: HashSet<u64>,
    pub(in crate::profile) steps: Option<(u64, u64)>,
    /// The ranks that it should have and lacks, as inclusive runs.
    pub(in crate::profile) missing: Vec<(u64, u64)>,
    span: Span,
}

impl<'a> Capture<'a> {
    fn of(trace: &'a Facts) -> Self {
        // A file that broke before its rank was read is still there, so its name has to do.
        let named = || Path::new(&trace.path).iter().rev().take(2).find_map(|it| names::rank_in(&it.to_string_lossy()));
        let rank = trace.rank.or_else(|| named().filter(|_| !trace.complete));
        let (steps, span) = if is_timed(trace) { (trace.steps, trace.span) } else { (None, None) };
        Capture {
            traces: vec![trace],
            ranks: rank.into_iter().collect(),
            steps,
            missing: Vec::new(),
            span: span.unwrap_or(Span::EMPTY),
        }
    }

    fn absorb(&mut self, other: Capture<'a>) {
        self.traces.extend(other.traces);
        self.ranks.extend(other.ranks);
        self.span = self.span.join(other.span);
        self.steps = match (self.steps, other.steps) {
            (Some(ours), Some(theirs)) => Some((ours.0.min(theirs.0), ours.1.max(theirs.1))),
            (ours, theirs) => ours.or(theirs),
        };
    }

    fn world_size(&self) -> Option<u64> {
        self.traces[0].world_size
    }

    /// Whether no rank is in both, and their steps, where both have any, overlap.
    fn could_join(&self, other: &Capture) -> bool {
        let steps_meet = |(ours, theirs): ((u64, u64), (u64, u64))| ours.0 <= theirs.1 && theirs.0 <= ours.1;
        self.steps.zip(other.steps).is_none_or(steps_meet) && self.ranks.is_disjoint(&other.ranks)
    }

    /// How long it lasted. Clocks that cannot be compared leave only the longest trace to go by.
    pub(in crate::profile) fn length(&self) -> i64 {
        let longest = self.traces.iter().filter_map(|trace| trace.span).map(Span::length).max();
        longest.unwrap_or(0).max(self.span.length())
    }
}

/// Whether the trace's time can be compared with another host's. NVTX counts from a node's boot.
fn is_timed(trace: &Facts) -> bool {
    trace.complete && trace.span.is_some() && trace.kind != ProfileKind::Nvtx
}

/// The N of `worker_process_PID.N.jsonl`: nsys numbers the captures of a process.
fn series(trace: &Facts) -> Option<u64> {
    let name = names::of(Path::new(&trace.path));
    name.split(".json").next()?.rsplit_once('.')?.1.parse().ok().filter(|_| trace.kind == ProfileKind::Nvtx)
}

pub(super) fn group<'a>(traces: &[&'a Facts]) -> Vec<Capture<'a>> {
    let (mut timed, mut untimed): (Vec<&Facts>, Vec<&Facts>) = traces.iter().partition(|trace| is_timed(trace));
    timed.sort_by_key(|trace| trace.span);
    // The clear cases go first, so that two jobs in one folder each collect their own ranks. What
    // is left apart after that only by a clock or a world size is one capture all the same.
    let clear = gather(Vec::new(), timed.into_iter().map(Capture::of), |ours, theirs| {
        ours.world_size() == theirs.world_size() && ours.span.gap(theirs.span) <= 0
    });
    let captures = gather(Vec::new(), clear, |ours, theirs| {
        let gap = ours.span.gap(theirs.span);
        let skew = if ours.steps.is_some() && ours.steps == theirs.steps { SKEW_WITH_STEPS } else { SKEW };
        gap <= 0 || (gap <= skew && ours.world_size() == theirs.world_size())
    });

    untimed.sort_by_key(|trace| (series(trace), !trace.complete));
    gather(captures, untimed.into_iter().map(Capture::of), |ours, theirs| {
        let same_world = ours.world_size().zip(theirs.world_size()).is_none_or(|(a, b)| a == b);
        same_world && series(ours.traces[0]) == series(theirs.traces[0])
    })
}

/// Joins each of `parts` to the nearest capture that it `fits`, or else makes it a new one.
fn gather<'a>(
    mut captures: Vec<Capture<'a>>,
    parts: impl IntoIterator<Item = Capture<'a>>,
    fits: impl Fn(&Capture, &Capture) -> bool,
) -> Vec<Capture<'a>> {
    for part in parts {
        let first = captures.len().saturating_sub(RECENT);
        let candidates =
            captures[first..].iter_mut().filter(|capture| fits(capture, &part) && capture.could_join(&part));
        let start = part.traces[0].span.map_or(0, |span| span.start);
        match candidates.min_by_key(|capture| (capture.steps != part.steps, capture.span.start.abs_diff(start))) {
            Some(capture) => capture.absorb(part),
            None => captures.push(part),
        }
    }
    captures
}
