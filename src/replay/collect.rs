//! Folds the outcomes of all records into findings and counts, in flat memory but for the duplicate index.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::engine::{Engine, Outcome};
use super::flaw::Flaw;
use super::judge::{NO_LABEL, TRUNCATED};
use super::source::File;
use super::source::stream::Origin;
use super::summary::{Counts, ReplaySummary, ShownSample, SplitSummary, spans};
use crate::report::words::{counted, number};
use crate::report::{Finding, Levels, Place, rules};

rules! {
    DUPLICATE = "replay/duplicate", Warning, Dataset,
    what: "A record gives the same text or tokens as an earlier one of its split.",
    why: "It is trained on more often than the others, and a shard that was added twice doubles an epoch.";

    SHARED = "replay/shared-between-splits", Warning, Dataset,
    what: "A record gives the same text or tokens as one of an earlier split.",
    why: "The model is evaluated on what it was trained on.";
}

/// The samples of one record that are shown.
const MAX_SHOWN: usize = 8;
/// A place in the duplicate index has its file above this many bits, and its line or row below them.
const LINE_BITS: u32 = 40;

struct Folded {
    finding: Finding,
    /// The last record that had it, which counts once however many of its parts do.
    last: (usize, u64),
    lost: u64,
}

pub(super) struct Collector<'a> {
    engine: &'a Engine,
    files: &'a [File],
    /// By file, unless it is general, and by rule and cause.
    folded: BTreeMap<(Option<usize>, &'static str, &'static str), Folded>,
    /// Where each digest was first seen.
    seen: HashMap<u64, u64>,
    lengths: BTreeMap<u64, u64>,
    /// For each split, whether any sample has something to train on.
    teaches: [bool; 3],
    wants_shown: bool,
    pub(super) summary: ReplaySummary,
    levels: &'a Levels,
    /// The records that have an error.
    pub(super) errors: u64,
}

impl<'a> Collector<'a> {
    pub(super) fn new(
        engine: &'a Engine,
        files: &'a [File],
        splits: &[&'static str],
        wants_shown: bool,
        levels: &'a Levels,
    ) -> Self {
        let splits = splits.iter().map(|name| SplitSummary { name, counts: Counts::default() }).collect();
        let summary = ReplaySummary { settings: Some(engine.settings.clone()), splits, ..ReplaySummary::default() };
        let (folded, seen, lengths) = Default::default();
        Collector { engine, files, folded, seen, lengths, teaches: [false; 3], wants_shown, summary, levels, errors: 0 }
    }

    pub(super) fn add(&mut self, outcome: Outcome) {
        let origin = outcome.origin;
        self.summary.total.add(&outcome);
        self.summary.splits[origin.split].counts.add(&outcome);
        self.teaches[origin.split] |= outcome.samples.iter().any(|sample| sample.is_trainable());
        if let Some(length) = outcome.length {
            *self.lengths.entry(length).or_default() += 1;
        }
        if self.wants_shown && self.summary.shown.is_empty() {
            let (path, line) =
                (self.files[origin.file].path.display().to_string(), Some(origin.spot.line).filter(|it| *it > 0));
            let show = |sample| ShownSample {
                source_index: origin.index,
                path: path.clone(),
                line,
                spans: spans(self.engine, sample),
            };
            self.summary.shown = outcome.samples.iter().take(MAX_SHOWN).map(show).collect();
        }
        let repeat = outcome.digest.and_then(|digest| self.repeat(digest, origin));
        let flaws = outcome.flaws.into_iter().chain(repeat);
        let errors = flaws.map(|flaw| self.fold(flaw, origin, outcome.lost)).filter(|is_error| *is_error).count();
        self.errors += u64::from(errors > 0);
    }

    fn repeat(&mut self, digest: u64, origin: Origin) -> Option<Flaw> {
        // The lowest bit tells a row of a table from a line.
        let inside = if origin.spot.line > 0 { origin.spot.line << 1 } else { origin.spot.element? << 1 | 1 };
        let first = match self.seen.entry(digest) {
            Entry::Occupied(first) => *first.get(),
            Entry::Vacant(slot) => {
                slot.insert((origin.file as u64) << LINE_BITS | inside & ((1 << LINE_BITS) - 1));
                return None;
            }
        };
        let (file, at) = (&self.files[(first >> LINE_BITS) as usize], (first & ((1 << LINE_BITS) - 1)) >> 1);
        let place = format!("{} {at} of `{}`", if first & 1 == 1 { "row" } else { "line" }, file.path.display());
        let split = self.summary.splits[file.split].name;
        Some(match file.split == origin.split {
            true => Flaw::new(
                &DUPLICATE,
                "same",
                format!("the record is a duplicate of the one at {place}"),
                "drop the repeats, unless they are meant as weights.",
            ),
            false => {
                let message = format!("the record is shared with the {split} split, at {place}");
                Flaw::new(&SHARED, split, message, "drop duplicates first, and split the data after.")
            }
        })
    }

    /// Returns whether it is an error.
    fn fold(&mut self, flaw: Flaw, origin: Origin, lost: u64) -> bool {
        let (record, file) = ((origin.split, origin.index), &self.files[origin.file]);
        let key = ((!flaw.is_general).then_some(origin.file), flaw.finding.rule, flaw.cause);
        match self.folded.get_mut(&key) {
            Some(folded) if folded.last == record => {}
            Some(folded) => {
                (folded.finding.count, folded.last, folded.lost) =
                    (folded.finding.count + 1, record, folded.lost + lost);
                if folded.finding.related.len() < Finding::MAX_RELATED {
                    let Finding { path, line, pointer, .. } = placed(flaw, origin, file);
                    let (path, pointer) = (
                        path.filter(|path| Some(path) != folded.finding.path.as_ref()),
                        pointer.filter(|_| line.is_none()),
                    );
                    folded.finding.related.push(Place { path, line, column: None, pointer });
                }
            }
            None => drop(self.folded.insert(key, Folded { finding: placed(flaw, origin, file), last: record, lost })),
        }
        self.levels.fail(std::slice::from_ref(&self.folded[&key].finding))
    }

    /// `is_whole` is whether every record was replayed.
    pub(super) fn finish(mut self, is_whole: bool, findings: &mut Vec<Finding>) -> ReplaySummary {
        for Folded { mut finding, lost, .. } in self.folded.into_values() {
            if finding.rule == TRUNCATED.id && lost > 0 {
                finding.message +=
                    &format!("; {} of this file lose {} in all", number(finding.count), counted(lost, "token"));
            }
            findings.push(finding);
        }
        for (index, SplitSummary { name, counts }) in self.summary.splits.iter().enumerate() {
            let file = self.files.iter().find(|file| file.split == index);
            if let Some(file) =
                file.filter(|_| is_whole && !self.teaches[index] && counts.records > counts.failed_records)
            {
                let fix = "the other findings say why. `--index 0 --show` marks what is trained.";
                findings.push(
                    NO_LABEL
                        .finding(format!("no sample of the {name} split has a trainable label"), fix)
                        .into_error()
                        .in_file(&file.path),
                );
            }
        }
        self.summary.describe(&self.lengths, &self.engine.settings);
        self.summary
    }
}

/// The finding with its place in `file`. A syntax error comes with a line and a column in the record.
pub(super) fn placed(flaw: Flaw, origin: Origin, file: &File) -> Finding {
    let finding = *flaw.finding;
    let line = Some(origin.spot.line)
        .filter(|line| *line > 0)
        .map(|line| line + finding.line.map_or(0, |it| it.saturating_sub(1)));
    let pointer = match (origin.spot.element, &finding.pointer) {
        (Some(element), Some(inside)) => Some(format!("[{element}].{inside}")),
        (element, inside) => element.map(|element| format!("[{element}]")).or(inside.clone()),
    };
    // In an array on one line, a record's columns are not the file's.
    let column = finding.column.filter(|_| origin.spot.element.is_none() || finding.line > Some(1));
    Finding { line, column, pointer, ..finding }.in_file(&file.path)
}
