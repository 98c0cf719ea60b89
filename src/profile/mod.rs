//! `validate-profile`: are these profiles whole, and do they belong together?
//!
//! [`discover`] turns paths into units. [`scan`] reads each unit once, on any thread, and returns
//! its findings and [`facts`]. [`across`] then compares the facts, and never opens a file.

mod across;
mod ascend;
mod discover;
mod export;
mod facts;
mod gmm;
mod id_set;
mod names;
mod nvtx;
mod options;
mod rl_insight;
mod scan;
mod summary;
mod syntax;
mod table;
mod text;
mod torch;
mod trace;

use self::discover::{Discovery, Shape, Unit};
use self::export::Export;
use self::facts::Facts;
pub use self::options::{Consumer, ExpectedRanks, GroupList, ProfileKind, ProfileOptions};
pub use self::summary::{
    DevicePeak, MemorySummary, OperatorLoad, OperatorMemory, PassedOver, ProfileSummary, RoleSummary, TableSummary,
    TraceSummary,
};
use self::table::parsed::MAX_FURTHER_COLUMNS;
use self::text::Reading;
use crate::report::{Error, Finding, Levels, Report, Rule};
use crate::run::{Meter, threads};

pub(crate) static RULES: &[&[&Rule]] = &[
    across::RULES,
    ascend::RULES,
    ascend::info::RULES,
    discover::RULES,
    export::RULES,
    gmm::RULES,
    gmm::operators::RULES,
    nvtx::RULES,
    rl_insight::RULES,
    syntax::RULES,
    table::RULES,
    table::header::RULES,
    table::number::RULES,
    table::sheet::RULES,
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
    check_options(options)?;
    let Discovery { mut units, mut findings, passed_over } = discover::discover(options);
    let export = options.export.as_ref().map(|path| Export::prepare(path, options, &mut units)).transpose()?;

    let (total, threads) = (units.iter().map(|unit| unit.size).sum(), options.run.threads());
    let meter = Meter::new(&options.run, total);
    let scan = |unit: &Unit| {
        let is_large = unit.size >= MIN_BYTES_FOR_TWO && threads::deserves_two(unit.size, total, threads);
        let beside = is_large || (unit.shape == Shape::Stream && threads > 1);
        scan::scan(unit, Reading { options, meter: &meter, beside }, export.as_ref())
    };
    let (mut facts, mut rows) = (Vec::with_capacity(units.len()), Vec::new());
    for scan in threads::map(&units, threads, |unit| unit.size, scan) {
        findings.extend(scan.findings);
        facts.push(scan.facts);
        rows.extend(export.is_some().then_some(scan.rows));
    }
    meter.check()?;

    let roles =
        across::check(facts.iter().filter(|facts| is_trace(facts)), options.expect_ranks.as_ref(), &mut findings);
    let operators = gmm::operators::check(&facts, options, &mut findings);
    let mut summary = ProfileSummary {
        roles: roles.iter().map(|(role, captures)| RoleSummary::new(role, captures)).collect(),
        gmm: operators.iter().map(|operator| operator.summary()).collect(),
        passed_over,
        ..ProfileSummary::default()
    };
    apply_options(options, &mut levels, &mut findings);
    if let Some(export) = &export {
        export.complete(&facts, &mut rows, &summary.roles, &operators);
        summary.export = export.finish(&facts, &rows, &levels, &mut findings)?;
    }

    let inputs = facts.iter().map(|facts| (facts.path.clone(), facts.kind.name())).collect();
    facts.into_iter().for_each(|facts| summary.add_detail(facts));
    Ok(Report::new("validate-profile", &levels, findings, inputs, summary))
}

fn check_options(options: &ProfileOptions) -> Result<(), Error> {
    let why = if options.paths.is_empty() {
        "no path to check was given".to_owned()
    } else if options.require_columns.len() > MAX_FURTHER_COLUMNS {
        format!("at most {MAX_FURTHER_COLUMNS} further columns can be required")
    } else if options.group_list == Some(GroupList::Pairs) {
        "a group list's shape tells whether it holds pairs; choose counts or cumulative".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::InvalidOption(why))
}

/// Whether the unit is one rank's record of a stretch of time.
fn is_trace(facts: &Facts) -> bool {
    match facts.kind {
        ProfileKind::Torch | ProfileKind::Mstx | ProfileKind::Nvtx => true,
        // A CSV that lies in no capture has neither.
        ProfileKind::AscendMemory => facts.rank.is_some() || facts.events > 0,
        _ => false,
    }
}

fn apply_options(options: &ProfileOptions, levels: &mut Levels, findings: &mut [Finding]) {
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
}
