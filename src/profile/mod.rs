//! `validate-profile`: are these profiler traces whole, and do they belong together?
//!
//! [`discover`] turns paths into units. [`scan`] reads each unit once, on any thread, and returns
//! its findings and [`facts`]. [`across`] then compares the facts, and never opens a file.

mod across;
mod ascend;
mod discover;
mod facts;
mod id_set;
mod names;
mod nvtx;
mod options;
mod rl_insight;
mod scan;
mod summary;
mod syntax;
mod text;
mod torch;
mod trace;

use self::discover::{Discovery, Shape, Unit};
pub use self::options::{Consumer, ExpectedRanks, ProfileKind, ProfileOptions};
pub use self::summary::{PassedOver, ProfileSummary, RoleSummary, TraceSummary};
use self::text::Reading;
use crate::report::{Error, Levels, Report, Rule};
use crate::run::{Meter, threads};

pub(crate) static RULES: &[&[&Rule]] = &[
    across::RULES,
    ascend::RULES,
    ascend::info::RULES,
    discover::RULES,
    nvtx::RULES,
    rl_insight::RULES,
    syntax::RULES,
    text::RULES,
    torch::RULES,
    torch::launches::RULES,
    trace::document::RULES,
    trace::event::RULES,
    trace::timeline::RULES,
];

/// Below this size, a second thread takes longer to start than it saves.
const MIN_BYTES_FOR_TWO: u64 = 1 << 16;

pub(crate) fn validate(options: &ProfileOptions, mut levels: Levels) -> Result<Report<ProfileSummary>, Error> {
    if options.paths.is_empty() {
        return Err(Error::InvalidOption("no path to check was given".to_owned()));
    }
    let Discovery { units, mut findings, passed_over } = discover::discover(options);

    let (total, threads) = (units.iter().map(|unit| unit.size).sum(), options.run.threads());
    let meter = Meter::new(&options.run, total);
    let scan = |unit: &Unit| {
        let is_large = unit.size >= MIN_BYTES_FOR_TWO && threads::deserves_two(unit.size, total, threads);
        let beside = is_large || (unit.shape == Shape::Stream && threads > 1);
        scan::scan(unit, options.kind, Reading { meter: &meter, beside })
    };
    let mut facts = Vec::with_capacity(units.len());
    for scan in threads::map(&units, threads, |unit| unit.size, scan) {
        findings.extend(scan.findings);
        facts.push(scan.facts);
    }
    meter.check()?;

    let roles = across::check(&facts, options.expect_ranks.as_ref(), &mut findings);
    let roles = roles.iter().map(|(role, captures)| RoleSummary::new(role, captures)).collect();
    if options.expect_ranks.is_some() {
        levels.raise(across::MISSING.id);
    }
    match options.consumer {
        Some(Consumer::RlInsight) => levels.raise(rl_insight::PREFIX),
        None => {
            for finding in findings.iter_mut().filter(|finding| finding.rule.starts_with(rl_insight::PREFIX)) {
                finding.message.push_str(" (an error with --for rl-insight)");
            }
        }
    }
    let inputs = facts.iter().map(|facts| (facts.path.clone(), facts.kind.name())).collect();
    Ok(Report::new("validate-profile", &levels, findings, inputs, ProfileSummary { roles, passed_over }))
}
