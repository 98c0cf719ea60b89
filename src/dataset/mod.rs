//! `check-dataset`: will this SEEDS archive load, and is it worth training on?
//!
//! [`archive`] reads each file's directory and headers, which [`contract`] and [`shapes`] judge.
//! [`scan`] then reads every byte once, and leaves figures for each channel and a digest of each
//! field. [`values`] and [`samples`] judge those, and never open a file.

mod archive;
mod contract;
mod discover;
mod options;
mod plan;
mod reader;
mod samples;
mod scan;
mod shapes;
mod slips;
mod summary;
mod values;

use std::path::{Path, PathBuf};

use self::archive::Archive;
pub use self::options::{DatasetOptions, Dimensions, LoaderOptions};
pub use self::plan::LoaderPlan;
use self::plan::Pass;
pub use self::reader::{Array, Dataset, Samples};
use self::shapes::Expected;
pub use self::summary::{ArchiveSummary, ArraySummary, DatasetSummary, Statistics};
use crate::report::words::{number, run_list};
use crate::report::{Error, Finding, Levels, Report, Rule};
use crate::run::{Meter, threads};

pub(crate) static RULES: &[&[&Rule]] =
    &[archive::RULES, contract::RULES, discover::RULES, plan::RULES, samples::RULES, shapes::RULES, values::RULES];

/// The arrays that the loader reads, in its order.
const ARRAYS: [&str; 3] = ["seeds", "targets", "climate"];
const SEEDS: usize = 0;
const TARGETS: usize = 1;
const CLIMATE: usize = 2;

pub(crate) fn check(options: &DatasetOptions, levels: &Levels) -> Result<Report<DatasetSummary>, Error> {
    if options.paths.is_empty() {
        return Err(Error::InvalidOption("no path to check was given".to_owned()));
    }
    options.loader.iter().try_for_each(plan::check_options)?;
    let mut findings = Vec::new();
    let files = discover::discover(&options.paths, &mut findings);
    Ok(check_files(files, findings, options, levels)?.0)
}

fn check_files(
    files: Vec<PathBuf>,
    mut findings: Vec<Finding>,
    options: &DatasetOptions,
    levels: &Levels,
) -> Result<(Report<DatasetSummary>, Vec<Archive>), Error> {
    let threads = options.run.threads();
    let mut archives = Vec::new();
    for (archive, found) in threads::map(&files, threads, |_| 0, |file| open(file)) {
        archives.extend(archive);
        findings.extend(found);
    }
    let meter = Meter::new(&options.run, scan::size(&archives));
    let scanned = scan::scan(&archives, threads, &meter, &mut findings);
    meter.check()?;

    let expected = Expected::new(options.dimensions, archives.iter());
    let loader = options.loader.or(options.list_batches.then(LoaderOptions::default));
    let (mut summary, mut prints) = (DatasetSummary::default(), Vec::new());
    for ((index, archive), scanned) in (0..).zip(&archives).zip(scanned) {
        let mut found = Vec::new();
        let sound = expected.check(archive, &mut found);
        let arrays = [SEEDS, TARGETS, CLIMATE].map(|which| scanned[which].as_ref().filter(|_| sound[which]));
        let has_zeros = samples::check(arrays, index, &mut prints, &mut found);
        values::check(&scanned, sound, has_zeros, &mut found);

        let counts = arrays.map(|array| array.map(|array| array.geometry.samples));
        let samples = counts[0].filter(|_| counts == [counts[0]; 3]);
        let mut described = ArchiveSummary::new(archive, &scanned, samples);
        if let Some((loader, samples)) = loader.zip(samples) {
            let pass = Pass::new(loader, samples)?;
            found.extend(pass.check());
            described.plan = Some(pass.plan(described.loader_bytes / samples));
            if options.list_batches && archive.path == files[0] {
                summary.batches = Some(pass.batches().collect());
            }
        }
        summary.archives.push(described);
        findings.extend(found.into_iter().map(|finding| finding.in_file(&archive.path)));
    }
    let paths: Vec<_> = summary.archives.iter().map(|archive| archive.path.clone()).collect();
    samples::check_repeats(prints, &paths, &mut findings);

    let inputs = files.iter().map(|file| (file.display().to_string(), "seeds")).collect();
    Ok((Report::new("check-dataset", levels, findings, inputs, summary), archives))
}

/// The archive in `file`, if it is one, and what its directory and headers show to be wrong.
fn open(file: &Path) -> (Option<Archive>, Vec<Finding>) {
    let mut findings = Vec::new();
    let archive = Archive::open(file, &mut findings).map_err(|finding| findings.push(*finding)).ok();
    archive.iter().for_each(|archive| contract::check(archive, &mut findings));
    (archive, findings.into_iter().map(|finding| finding.in_file(file)).collect())
}

/// Ascending indices as `sample 3` or `12 samples (0-7,16-19)`.
fn listed(noun: &str, indices: impl IntoIterator<Item = u64>) -> String {
    // More runs than `run_list` shows, so that it knows to cut the list short.
    const KEPT: usize = 64;
    let (mut runs, mut count) = (Vec::<(u64, u64)>::new(), 0);
    for index in indices {
        count += 1;
        match (runs.len(), runs.last_mut()) {
            (_, Some((_, last))) if *last + 1 == index => *last = index,
            (..KEPT, _) => runs.push((index, index)),
            _ => {}
        }
    }
    match count {
        1 => format!("{noun} {}", run_list(&runs)),
        _ => format!("{} {noun}s ({})", number(count), run_list(&runs)),
    }
}
