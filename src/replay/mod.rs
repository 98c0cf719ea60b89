//! `replay-transform`: run LLM data through its training transform, and see what the model gets.
//!
//! [`source`] streams records in the loader's order. [`engine`] turns each into samples and flaws on
//! any thread, with [`model`] and [`chat`]. [`collect`] and [`state`] then take the outcomes in
//! order, so that the report and the output are the same for any number of threads.

mod chat;
mod collect;
mod command;
mod engine;
mod flaw;
mod judge;
mod model;
mod options;
mod record;
mod sample;
mod source;
mod state;
mod summary;
mod wrapper;

use std::ops::ControlFlow;
use std::sync::Arc;

use self::collect::Collector;
use self::engine::Engine;
pub use self::options::{Labels, Mask, ReplayOptions, Trainer, Transform, Truncate};
pub use self::sample::Sample;
use self::source::stream::{BATCH, Record, Records, Shuffled};
use self::source::{File, NO_RECORDS};
use self::state::Journal;
pub use self::summary::{
    Alternative, Counts, LengthRange, Percentile, ReplaySummary, Settings, ShownSample, Span, SplitSummary,
};
pub use self::wrapper::{SampleStream, TransformDataset};
use crate::report::words::{counted, number};
use crate::report::{Error, Finding, Levels, Report, Rule, rules};
use crate::run::threads;

rules! {
    PARTIAL = "replay/partial", Note, Dataset,
    what: "Only some records were replayed, because of `--index`, `--limit` or a resumed state. It is an error if \
           the runs before this one had errors, or if the transform command was given up.",
    why: "The findings and the summary speak for those records alone.";
}

pub(crate) fn all_rules() -> Vec<&'static [&'static Rule]> {
    let own = [RULES, collect::RULES, command::RULES, judge::RULES, model::RULES, record::RULES, sample::RULES];
    [&own[..], &[source::RULES, wrapper::RULES], chat::ALL_RULES].concat()
}

pub(crate) fn check(options: &ReplayOptions, levels: &Levels) -> Result<Report<ReplaySummary>, Error> {
    if options.splits().next().is_none() {
        return Err(Error::InvalidOption("no data was given".to_owned()));
    }
    if options.index.is_some() && options.state.is_some() {
        return Err(Error::InvalidOption("one record has no state to save".to_owned()));
    }
    let mut findings = Vec::new();
    let splits = options.splits().take(if options.index.is_some() { 1 } else { 3 }).enumerate();
    let files: Arc<[File]> = splits
        .flat_map(|(split, (_, paths))| source::discover(paths, &options.run.config, split, &mut findings))
        .collect();
    state::check_paths(options, &files)?;
    let summary = match replay(options, &files, levels, &mut findings) {
        Err(Error::Rejected { findings: fatal }) => {
            findings.extend(fatal);
            ReplaySummary::default()
        }
        summary => summary?,
    };
    // With no transform, no file was read through.
    let inputs = files.iter().filter(|file| {
        summary.settings.is_some() || findings.iter().any(|it| it.path.as_deref() == file.path.to_str())
    });
    let inputs = inputs.map(|file| (file.path.display().to_string(), "records")).collect();
    Ok(Report::new("replay-transform", levels, findings, inputs, summary))
}

fn replay(
    options: &ReplayOptions,
    files: &Arc<[File]>,
    levels: &Levels,
    findings: &mut Vec<Finding>,
) -> Result<ReplaySummary, Error> {
    let Some(first) = files.first() else { return Ok(ReplaySummary::default()) };
    let partial = |message: String, fix: &str| PARTIAL.finding(message, fix).in_file(&first.path);
    if let Some(index) = options.index {
        let record = wrapper::locate(files, options, index)?;
        let engine = if files.iter().any(|file| file.is_stream) {
            let inferred = || engine::infer(options, record.payload.peek().into_iter());
            Engine::new(options, options.transform.clone().unwrap_or_else(inferred))?
        } else {
            Engine::for_records(options, &mut Records::open(files.clone(), options.text_key.as_deref(), &options.run)?)?
        };
        findings.push(partial(
            format!("only record {} was replayed", record.origin.index),
            "leave out --index to check them all.",
        ));
        let mut run = Run::new(options, files, &engine, levels)?;
        run.feed(&mut std::iter::once(record))?;
        return run.finish(false, findings);
    }

    let mut records = Records::open(files.clone(), options.text_key.as_deref(), &options.run)?;
    if records.peek(1).next().is_none() && !records.is_cancelled {
        findings.extend(empty_files(files, &records.empty));
        return Err(Error::Rejected { findings: records.damage });
    }
    let engine = Engine::for_records(options, &mut records)?;
    let mut run = Run::new(options, files, &engine, levels)?;
    let (start, earlier_errors) = run.journal.state().map_or((0, 0), |state| (state.position, state.errors));
    let mut stream = Shuffled::new(records, options.shuffle_buffer, options.seed, options.epoch);
    stream.by_ref().take(start as usize).for_each(drop);
    run.feed(&mut stream.by_ref().take(options.limit.map_or(usize::MAX, |limit| limit as usize)))?;

    let has_given_up = engine.command().is_some_and(|command| command.has_given_up());
    let is_drained = !has_given_up && stream.is_drained();
    if stream.records.is_cancelled {
        return run.journal.save().and(Err(Error::Cancelled));
    }
    let done = counted(run.collector.summary.total.records, "record");
    if has_given_up {
        findings.push(
            partial(
                format!("the transform command kept failing, and was given up after {done}"),
                "mend it, and run again.",
            )
            .into_error(),
        );
    } else if !is_drained {
        findings
            .push(partial(format!("only {done} of the data were replayed"), "leave out --limit to check the rest."));
    }
    if start > 0 {
        let errors = if earlier_errors > 0 {
            format!(", of which {} had errors", number(earlier_errors))
        } else {
            String::new()
        };
        let finding = partial(
            format!("the run resumed after {}{errors}", counted(start, "record")),
            "run without --state for the findings of all records.",
        );
        findings.push(if earlier_errors > 0 { finding.into_error() } else { finding });
    }
    findings.extend(empty_files(files, &stream.records.empty));
    findings.append(&mut stream.records.damage);
    run.finish(is_drained && start == 0, findings)
}

fn empty_files<'a>(files: &'a [File], empty: &'a [usize]) -> impl Iterator<Item = Finding> + 'a {
    empty.iter().map(move |&position| {
        let file = &files[position];
        let finding = NO_RECORDS.finding("the file has no record", "check the step that wrote it.").in_file(&file.path);
        let has_company =
            files.iter().enumerate().any(|(at, other)| other.split == file.split && empty.binary_search(&at).is_err());
        if has_company { finding.into_warning() } else { finding }
    })
}

struct Run<'a> {
    options: &'a ReplayOptions,
    engine: &'a Engine,
    splits: Vec<&'static str>,
    levels: &'a Levels,
    collector: Collector<'a>,
    journal: Journal,
}

impl<'a> Run<'a> {
    fn new(
        options: &'a ReplayOptions,
        files: &'a [File],
        engine: &'a Engine,
        levels: &'a Levels,
    ) -> Result<Self, Error> {
        let splits: Vec<_> =
            options.splits().map(|(name, _)| name).take(if options.index.is_some() { 1 } else { 3 }).collect();
        let (collector, journal) =
            (Collector::new(engine, files, &splits, options.show, levels), Journal::open(options, files, engine)?);
        Ok(Run { options, engine, splits, levels, collector, journal })
    }

    fn feed(&mut self, records: &mut dyn Iterator<Item = Record>) -> Result<(), Error> {
        let Run { options, engine, splits, collector, journal, .. } = self;
        let has_given_up = || engine.command().is_some_and(|command| command.has_given_up());
        // A command may be slow, and the state is saved only between batches.
        let batch_bytes = if engine.command().is_some() { 1 } else { BATCH };
        let batches = std::iter::from_fn(|| {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while let Some(record) = (bytes < batch_bytes).then(|| records.next()).flatten() {
                bytes += record.size + 64;
                batch.push(record);
            }
            Some(batch).filter(|batch| !batch.is_empty())
        });
        let transform = |batch: Vec<Record>| {
            let outcomes: Vec<_> =
                batch.into_iter().take_while(|_| !has_given_up()).map(|record| engine.apply(record)).collect();
            let mut lines = Vec::new();
            for outcome in outcomes.iter().filter(|_| options.output.is_some()) {
                let split = (splits.len() > 1).then_some(splits[outcome.origin.split]);
                outcome.samples.iter().for_each(|sample| sample.write_line(&mut lines, outcome.origin.index, split));
            }
            (outcomes, lines)
        };
        // A command may keep state of its own, so it gets the records in order.
        let threads = if engine.command().is_some() { 1 } else { options.run.threads() };
        let ending = threads::in_order(batches, threads, transform, |(outcomes, lines)| {
            let (count, errors) = (outcomes.len() as u64, collector.errors);
            outcomes.into_iter().for_each(|outcome| collector.add(outcome));
            match journal.advance(&lines, count, collector.errors - errors) {
                Ok(()) if !has_given_up() => ControlFlow::Continue(()),
                result => ControlFlow::Break(result),
            }
        });
        ending.break_value().unwrap_or(Ok(()))
    }

    fn finish(mut self, is_whole: bool, findings: &mut Vec<Finding>) -> Result<ReplaySummary, Error> {
        let mut command = self.engine.command();
        let is_written =
            !command.as_ref().is_some_and(|command| command.has_given_up()) || self.options.state.is_some();
        let (before, had_errors) = (findings.len(), self.collector.errors > 0);
        findings.extend(command.as_mut().and_then(|command| command.finish()));
        findings.extend(self.engine.notes());
        let summary = self.collector.finish(is_whole, findings);
        if is_written {
            // An error of the run as a whole must fail the run that resumes it too.
            self.journal.advance(&[], 0, u64::from(!had_errors && self.levels.fail(&findings[before..])))?;
            self.journal.finish()?;
        }
        let output = self.options.output.as_ref().filter(|_| is_written).map(|path| path.display().to_string());
        Ok(ReplaySummary { output, ..summary })
    }
}
