//! The report for people: findings, then the summary, then the verdict.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use mlvet::{Consequence, Finding, Place, Report, Severity, Status};
use owo_colors::Style as Look;

use super::{Detail, Style, Summary, escape};
use crate::words::{counted, number, ranks_in_words};

/// A problem in more files than this is shown once, with this many further places.
const FOLD_ABOVE: usize = 3;

pub(crate) fn report<S: Summary>(out: &mut dyn Write, report: &Report<S>, style: Style) -> io::Result<()> {
    // Most users never run rl-insight, and nearly every trace has a note about it.
    let is_aside = |finding: &&Finding| match style.detail {
        Detail::Quiet => finding.severity == Severity::Note,
        Detail::Normal => finding.severity == Severity::Note && finding.rule.starts_with("rl-insight/"),
        Detail::Verbose => false,
    };
    let (aside, shown): (Vec<_>, Vec<_>) = report.findings.iter().partition(is_aside);
    if let Some(preamble) = report.summary.preamble().filter(|_| style.detail != Detail::Quiet) {
        style.paragraph(out, (0, 2), &escape(&preamble))?;
        writeln!(out)?;
    }
    for alike in fold(shown) {
        if alike.len() > FOLD_ABOVE && style.detail != Detail::Verbose {
            finding(out, alike[0], &alike[1..], style)?;
        } else {
            alike.iter().try_for_each(|each| finding(out, each, &[], style))?;
        }
    }
    if style.detail == Detail::Quiet {
        return Ok(());
    }
    report.summary.write(out, style)?;
    if !aside.is_empty() {
        let rules: BTreeSet<_> = aside.iter().filter_map(|it| it.rule.split_once('/')).map(|(_, name)| name).collect();
        let text = format!(
            "Only for rl-insight: {} ({}). --verbose shows them; --for rl-insight makes them errors.",
            counted(aside.len() as u64, "note"),
            Vec::from_iter(rules).join(", ")
        );
        style.paragraph(out, (0, 0), &text)?;
    }
    verdict(out, report, style)
}

/// Groups findings that differ only in their place and their numbers, in order of first appearance.
fn fold(findings: Vec<&Finding>) -> Vec<Vec<&Finding>> {
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    let mut known = HashMap::new();
    for finding in findings {
        let gist = finding.message.split(", near `").next().unwrap_or_default();
        let key = (finding.rule, gist.replace(|c: char| c.is_ascii_digit() || c == ',', ""));
        let index = *known.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(finding);
    }
    groups
}

fn finding(out: &mut dyn Write, finding: &Finding, alike: &[&Finding], style: Style) -> io::Result<()> {
    let (mark, label, look) = match finding.severity {
        Severity::Error => ("❌", finding.class.to_string(), Look::new().red()),
        Severity::Warning => ("🔶", "Warning".to_owned(), Look::new().yellow()),
        _ => ("🔹", "Note".to_owned(), Look::new().cyan()),
    };
    let label = style.paint(&format!("{label} [{}]", finding.rule), look.bold());
    style.paragraph(out, (0, 3), &format!("{mark} {label}: {}", escape(&finding.message)))?;
    let arrow = style.paint("-->", Look::new().blue().bold());
    if finding.path.is_some() {
        writeln!(out, "   {arrow} {}", own_place(finding))?;
    }
    origin(finding).iter().try_for_each(|line| style.paragraph(out, (7, 7), &escape(line)))?;
    let further: Vec<_> = finding.related.iter().map(related_place).collect();
    match (finding.count, further.join(", ")) {
        (1, list) if list.is_empty() => {}
        (1, list) => style.paragraph(out, (7, 7), &format!("see also {list}"))?,
        (count, list) if list.is_empty() => writeln!(out, "       {} times", number(count))?,
        (count, list) => {
            let more = if count > further.len() as u64 + 1 { ", ..." } else { "" };
            style.paragraph(out, (7, 7), &format!("{} times; also at {list}{more}", number(count)))?;
        }
    }
    for other in alike.iter().take(FOLD_ABOVE) {
        writeln!(out, "   {arrow} {}", own_place(other))?;
    }
    if alike.len() > FOLD_ABOVE {
        let rest = &alike[FOLD_ABOVE..];
        let ranks: BTreeSet<_> = rest.iter().filter_map(|other| other.rank).collect();
        let noun = match () {
            _ if ranks.len() == rest.len() => "more rank",
            _ if rest.iter().all(|other| other.path == finding.path) || finding.rule.starts_with("probe/") => {
                "more place"
            }
            _ => "more file",
        };
        writeln!(out, "       and {} (--verbose lists them)", counted(rest.len() as u64, noun))?;
    }
    if !finding.consequences.is_empty() {
        writeln!(out, "   {}", style.bold("Consequences:"))?;
    }
    for each in &finding.consequences {
        style.paragraph(out, (5, 7), &format!("- {}", escape(&consequence(each))))?;
    }
    if let Some(fix) = &finding.fix {
        style.paragraph(out, (3, 3), &format!("{} {}", style.bold("Suggested fix:"), escape(fix)))?;
    }
    writeln!(out)
}

/// Which process of a job an error in a log comes from, and which line of its code.
pub(super) fn origin(finding: &Finding) -> Option<String> {
    let all = if finding.ranks.is_empty() { finding.rank.as_slice() } else { &finding.ranks };
    let parts = [
        (!all.is_empty()).then(|| ranks_in_words(all)),
        finding.host.as_ref().filter(|_| all.len() < 2).map(|host| format!("on {host}")),
        finding.attempt.map(|attempt| format!("attempt {attempt}")),
        finding.frame.as_ref().map(|it| format!("at {}:{} in {}", it.path, it.line, it.function)),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    // A trace's rank is in its file's name.
    (finding.rule.starts_with("diagnose/") && !parts.is_empty()).then(|| parts.join(", "))
}

pub(super) fn consequence(each: &Consequence) -> String {
    let who = match &each.ranks[..] {
        [] if each.count > 1 => format!("{} times, ", number(each.count)),
        [] => String::new(),
        all => format!("{}, ", ranks_in_words(all)),
    };
    format!("{} ({who}{}:{})", each.message, each.path, each.line)
}

pub(super) fn own_place(finding: &Finding) -> String {
    let mut text = finding.path.clone().unwrap_or_default();
    text.extend(finding.line.iter().chain(&finding.column).map(|number| format!(":{number}")));
    text.extend(finding.pointer.iter().map(|pointer| format!("  {pointer}")));
    text.extend(finding.offset.iter().map(|offset| format!("  byte {}", number(*offset))));
    escape(&text)
}

fn related_place(place: &Place) -> String {
    let inside = place.pointer.clone().or(place.line.map(|line| format!("line {line}")));
    escape(&place.path.iter().cloned().chain(inside).collect::<Vec<_>>().join(" "))
}

pub(super) fn verdict<S: Summary>(out: &mut dyn Write, report: &Report<S>, style: Style) -> io::Result<()> {
    let inputs = counted(report.inputs.len() as u64, S::INPUT);
    let failed = report.inputs.iter().filter(|input| input.status == Status::Failed).count();
    let (mark, look, text) = match failed {
        _ if report.ok() => ("✅", Look::new().green(), format!("{inputs} passed")),
        _ if report.inputs.is_empty() => ("❌", Look::new().red(), "Nothing was checked".to_owned()),
        0 => ("❌", Look::new().red(), format!("{inputs} checked")),
        _ => ("❌", Look::new().red(), format!("{} of {inputs} failed", number(failed as u64))),
    };
    let text = report.summary.verdict(report.ok()).unwrap_or(text);
    let counts = [Severity::Error, Severity::Warning, Severity::Note].map(|it| (report.count(it) as u64, it));
    let counts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, it)| counted(*count, &it.to_string())).collect();
    let counts = if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
    writeln!(out, "{mark} {}{counts}", style.paint(&text, look.bold()))
}
