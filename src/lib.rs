//! Finds in seconds what would otherwise waste a GPU job.
//!
//! Each command of the `mlvet` binary is one function here. It takes its options and returns a
//! [`Report`]; it never prints, exits or changes an input. A broken input is a [`Finding`] in the
//! report, and [`Error`] is only for when no report can be made.
//!
//! ```
//! use mlvet::{ProfileOptions, validate_profile};
//!
//! let mut options = ProfileOptions::new(["samples/damaged"]);
//! options.expect_ranks = Some("all".parse()?);
//! let report = validate_profile(&options)?;
//!
//! assert!(!report.ok());
//! assert!(report.findings.iter().any(|finding| finding.rule == "trace/truncated"));
//! # Ok::<(), mlvet::Error>(())
//! ```

mod config;
mod dataset;
mod input;
mod profile;
mod report;
mod run;

pub use dataset::{
    ArchiveSummary, Array, ArraySummary, Dataset, DatasetOptions, DatasetSummary, Dimensions, LoaderOptions,
    LoaderPlan, Samples, Statistics,
};
pub use profile::{
    Consumer, DevicePeak, ExpectedRanks, GroupList, MemorySummary, OperatorLoad, OperatorMemory, PassedOver,
    ProfileKind, ProfileOptions, ProfileSummary, RoleSummary, TableSummary, TraceSummary,
};
pub use report::{Class, Error, Finding, Input, Level, Place, Report, Rule, Severity, Status};
pub use run::{Progress, RunOptions};

/// Checks profiler output and the tables made from it, each file to its last byte and then across ranks.
///
/// # Errors
///
/// If an option is invalid, the export cannot be written, or the progress callback cancels the run.
pub fn validate_profile(options: &ProfileOptions) -> Result<Report<ProfileSummary>, Error> {
    profile::validate(options, config::levels(&options.run)?)
}

/// Checks that SEEDS archives will load and are worth training on, in flat memory.
///
/// # Errors
///
/// If an option is invalid, or the progress callback cancels the run.
pub fn check_dataset(options: &DatasetOptions) -> Result<Report<DatasetSummary>, Error> {
    dataset::check(options, &config::levels(&options.run)?)
}

/// Every rule, by id, or those whose id starts with `prefix`.
///
/// # Errors
///
/// If no id starts with `prefix`.
pub fn rules(prefix: Option<&str>) -> Result<Vec<&'static Rule>, Error> {
    let all = config::rules();
    prefix.map_or_else(|| Ok(all.clone()), |prefix| Rule::select(&all, prefix))
}
