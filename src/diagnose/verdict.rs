//! Chooses the cause from the facts of all logs, and folds what follows from it beneath it.

use super::catalog::Catalog;
use super::classify::headline;
use super::exits;
use super::launcher::Exit;
use super::ledger::{Event, Form};
use super::scan::Log;
use super::sighting::{Group, Sighting, group, sightings};
use super::stage::Context;
use super::work::Doubt;
use crate::report::words::number;
use crate::report::{Finding, Severity, rules};

rules! {
    HANDLED = "diagnose/handled", Note, Training,
    what: "A traceback after which its process worked on, or which Python ignored.",
    why: "It did not end the job, but it may stand for samples that were skipped or a step that was left out.";

    SURVIVED = "diagnose/survived", Warning, Training,
    what: "A known failure after which the job worked on, or was restarted.",
    why: "It cost time or changed the run, as when CUDA does not start and the job goes on on the CPU.";

    CROWDED = "diagnose/too-many-errors", Warning, Configuration,
    what: "A log has more different errors than are kept, which is 8,000 symptoms and as many causes, or than \
           are listed, which is 50.",
    why: "The first ones were judged, and the cause is usually among those.";
}

/// A traceback that seemed handled is the cause after all if the job fails within this many lines.
const NEAR: u64 = 300;
/// So many causes are listed, and as many errors that were survived.
const MAX_FINDINGS: usize = 50;
const FEWER: &str = "give it the logs of fewer jobs or ranks at a time.";

/// The findings in the order in which to read them.
pub(super) fn judge(catalog: &Catalog, logs: &[Log], context: Option<Context>) -> Vec<Finding> {
    let last_attempt = logs.iter().filter(|log| log.lines > 0).filter_map(|log| log.attempt_at(u64::MAX)).max();
    let is_current = |attempt: Option<u32>| attempt.is_none() || attempt >= last_attempt;
    let exits = logs.iter().flat_map(|log| log.exits.iter().map(move |exit| (log, exit)));
    let rows: Vec<_> = exits.clone().map(|(_, exit)| exit).filter(|exit| exit.is_row).collect();
    let exits: Vec<_> =
        exits.filter(|(log, exit)| is_current(log.attempt_at(exit.line)) && !log.has_outlived(exit)).collect();

    let (mut live, mut earlier, mut survived) = (Vec::new(), Vec::new(), Vec::new());
    for sighting in sightings(logs, &rows) {
        match () {
            _ if sighting.event.is_survived => survived.push(sighting),
            _ if is_current(sighting.attempt) => live.push(sighting),
            _ => earlier.push(sighting),
        }
    }
    if exits.is_empty() && live.iter().all(|it| is_outlived_by_others(it, logs)) {
        survived.append(&mut live);
    }
    // Whatever breaks once Slurm has begun to end a job breaks because of that.
    let notices: Vec<_> =
        live.iter().filter(|it| it.event.entry.is_some_and(|entry| entry.id.starts_with("slurm-"))).copied().collect();
    let is_late = |it: &Sighting| {
        let is_before = |notice: &Sighting| notice.log.path == it.log.path && notice.event.last_line < it.event.line;
        it.event.is_exception && notices.iter().any(|notice| is_before(notice) && !notice.event.is_symptom())
    };
    let (symptoms, mut causes): (Vec<_>, Vec<_>) =
        live.into_iter().partition(|it| it.event.is_symptom() || is_late(it));
    let has_failed = !(symptoms.is_empty() && causes.is_empty() && exits.is_empty());
    if has_failed {
        // That CUDA did not start is the reason if the job then dies for lack of a GPU.
        let explains =
            |it: &Sighting| causes.iter().any(|cause| Group(vec![*cause]).is_explained_by(&Group(vec![*it])));
        let reasons: Vec<_> = survived.extract_if(.., |it| it.event.form == Form::Warning && explains(it)).collect();
        causes.extend(reasons);
    }

    let mut findings = Vec::new();
    if causes.is_empty() && has_failed {
        let current: Vec<_> = logs.iter().filter(|log| is_current(log.attempt)).collect();
        let died = exits::blame(catalog, &exits, &symptoms);
        // A signal is better evidence than a traceback that seemed to be handled. A bare status is not.
        let is_signal = |finding: &Finding| finding.rule != exits::EXIT.id;
        if !died.as_ref().is_some_and(is_signal) {
            causes.extend(reconsider(&mut survived, &symptoms, &exits));
        }
        if causes.is_empty() {
            findings.extend(died.or_else(|| exits::suspect(&current, &symptoms)));
        }
        if causes.is_empty() && findings.is_empty() {
            causes.extend(earlier.extract_if(.., |it| !it.event.is_symptom()));
        }
    }
    rank_and_fold(&mut findings, group(causes), group(symptoms), context, &rows);

    let earlier = group(earlier.into_iter().filter(|it| !it.event.is_symptom()));
    findings.extend(
        earlier.iter().map(|group| outlived(group.finding(context, &rows), "the job was restarted after this")),
    );
    findings.extend(logs.iter().flat_map(|log| restarts_with_no_cause(catalog, log)));
    findings.extend(group(survived).iter().filter_map(|group| aside(group, context)).take(MAX_FINDINGS));
    findings.extend(logs.iter().filter(|log| log.dropped > 0).map(|log| {
        let message = format!("{} further errors were not kept", number(log.dropped));
        CROWDED.finding(message, FEWER).in_file(&log.path)
    }));
    findings
}

/// Often only one rank prints steps, or prints them to another file. So where nothing else has failed,
/// a traceback that was caught is survived if the job went on around it.
fn is_outlived_by_others(sighting: &Sighting, logs: &[Log]) -> bool {
    let Sighting { event, log, .. } = sighting;
    let mut others = logs.iter().filter(|other| other.path != log.path && other.lines > 0);
    let is_alive = |other: &Log| other.rank != log.rank && other.events.iter().all(|event| event.is_survived);
    let has_gone_on = match event.is_logged {
        true => event.around.steps >= 5 || others.any(|other| other.ends_well || is_alive(other)),
        false => others.any(|other| other.ends_well),
    };
    // torchrun, whose prefix this is, would have reported the rank's death in the same log.
    let has_gone_on = has_gone_on || (event.is_logged && event.who.local.is_some() && event.who.pid.is_none());
    let has_ended = event.around.ends > 0 && event.around.is_progress();
    event.doubt == Doubt::Caught && event.form == Form::Traceback && (has_gone_on || has_ended)
}

impl Log<'_> {
    /// Whether the job in this log worked on after `exit`, as when Slurm has put it in the queue again.
    fn has_outlived(&self, exit: &Exit) -> bool {
        let is_later = |event: &&Event| event.doubt == Doubt::Deadly && event.last_line + NEAR >= exit.line;
        let mut later = self.events.iter().filter(is_later).peekable();
        later.peek().is_some() && later.all(|event| event.is_survived)
    }
}

/// The last traceback that other ranks' lines made look handled, just before the job failed.
fn reconsider<'a>(
    survived: &mut Vec<Sighting<'a>>,
    symptoms: &[Sighting],
    exits: &[(&Log, &Exit)],
) -> Option<Sighting<'a>> {
    let ends = symptoms.iter().filter(|it| !it.event.is("slurm-cancelled")).map(|it| (it.log, it.event.line));
    let ends: Vec<_> = ends.chain(exits.iter().map(|(log, exit)| (*log, exit.line))).collect();
    let is_candidate = |it: &Sighting| {
        let is_near = |(log, line): &(&Log, u64)| log.path == it.log.path && line.abs_diff(it.event.last_line) <= NEAR;
        let has_company = it.event.who == Default::default() && it.log.rank.is_none();
        let is_uncaught = it.event.doubt == Doubt::TopLevel && has_company;
        let is_last =
            it.event.doubt == Doubt::Caught && it.event.count == 1 && !symptoms.iter().any(Sighting::is_timeout);
        it.event.form == Form::Traceback
            && !it.event.is_symptom()
            && (is_uncaught || is_last)
            && ends.iter().any(is_near)
    };
    let at =
        (0..survived.len()).filter(|&at| is_candidate(&survived[at])).max_by_key(|&at| survived[at].event.last_line)?;
    Some(survived.remove(at))
}

/// Puts the causes in order after any in `findings`, and hangs the rest beneath the first.
fn rank_and_fold(
    findings: &mut Vec<Finding>,
    causes: Vec<Group>,
    mut symptoms: Vec<Group>,
    context: Option<Context>,
    rows: &[&Exit],
) {
    let is_explained: Vec<_> = causes
        .iter()
        .map(|it| it.0[0].event.entry.is_some() && causes.iter().any(|other| it.is_explained_by(other)))
        .collect();
    let (explained, causes): (Vec<_>, Vec<_>) =
        causes.into_iter().zip(is_explained).partition(|(_, is_explained)| *is_explained);
    let [explained, mut causes]: [Vec<_>; 2] =
        [explained, causes].map(|it| it.into_iter().map(|(group, _)| group).collect());
    let tier = |group: &Group| match group.0[0].event {
        _ if explained.iter().any(|other| other.is_explained_by(group) && other.0[0].event.is_exception) => 0,
        event if event.text.is_empty() || event.is("process-killed") => 4,
        // An abort with no exception is how an unjoined thread ends, after whatever went wrong.
        event if event.is("thread-not-joined") => 4,
        event if event.is_exception && event.doubt != Doubt::Caught => 0,
        event if event.is_exception && event.around.steps >= 20 => 3,
        event if event.is_exception => 1,
        event if event.is("nan-loss") => 3,
        _ => 2,
    };
    causes.sort_by_key(tier);
    // The launcher's remarks say least, whatever came first.
    symptoms.sort_by_key(|group| {
        (group.0[0].is_from_launcher() && !group.0[0].event.is("slurm-cancelled"), !group.0[0].is_timeout())
    });
    if findings.is_empty() && causes.is_empty() && !symptoms.is_empty() {
        causes.push(symptoms.remove(0));
    }
    for cause in causes.iter().take(MAX_FINDINGS) {
        let mut finding = cause.finding(context, rows);
        // A kernel's assertion has no frame, but the exception that it led to has.
        if let Some(effect) = explained.iter().find(|it| it.is_explained_by(cause)).map(|it| it.finding(context, rows))
        {
            (finding.frame, finding.rank) = (finding.frame.or(effect.frame), finding.rank.or(effect.rank));
        }
        findings.push(finding);
    }
    if let Some(next) = causes.get(MAX_FINDINGS) {
        let message = format!("{} further errors are not listed", number((causes.len() - MAX_FINDINGS) as u64));
        findings.push(CROWDED.finding(message, FEWER).in_file(&next.0[0].log.path));
    }
    if let Some(first) = findings.first_mut() {
        first.consequences = explained.iter().chain(&symptoms).map(Group::consequence).collect();
    }
}

fn outlived(finding: Finding, how: &str) -> Finding {
    let message = format!("{how}: {}", finding.message);
    Finding { rule: SURVIVED.id, severity: Severity::Warning, message, ..finding }
}

/// A warning for the first restart in `log`, if no error there accounts for it.
fn restarts_with_no_cause(catalog: &Catalog, log: &Log) -> Option<Finding> {
    let stop = *log.restarts.first()?;
    let has_cause =
        log.events.iter().any(|event| event.line <= stop && !event.is_symptom() && event.last_line + NEAR > stop);
    let exits: Vec<_> =
        log.exits.iter().filter(|exit| exit.line <= stop && !has_cause).map(|exit| (log, exit)).collect();
    Some(outlived(exits::blame(catalog, &exits, &[])?, "the job was restarted after this"))
}

/// The note or the warning for an error that its process survived.
fn aside(group: &Group, context: Option<Context>) -> Option<Finding> {
    let (event, finding) = (group.0[0].event, group.finding(context, &[]));
    if group.0[0].log.restarts.iter().any(|stop| (event.line..event.last_line + NEAR).contains(stop))
        && !event.is_symptom()
    {
        return Some(outlived(finding, "the job was restarted after this"));
    }
    match event.form {
        Form::Traceback if !event.is_symptom() || event.doubt != Doubt::Deadly => {
            let how =
                if event.doubt == Doubt::Harmless { "Python ignored this" } else { "the job worked on after this" };
            let text = if event.text.is_empty() { "a traceback".to_owned() } else { headline(&event.text) };
            Some(Finding {
                rule: HANDLED.id,
                severity: Severity::Note,
                message: format!("{how}: {text}"),
                fix: None,
                ..finding
            })
        }
        // An old PyTorch says this on every machine that has no GPU.
        Form::Warning if event.is("cuda-no-driver") => None,
        Form::Warning | Form::Line if !event.is_exception && !event.is_symptom() => {
            let finding = outlived(finding, "the job worked on after this");
            Some(if event.doubt == Doubt::Loss { finding.into_note() } else { finding })
        }
        _ => None,
    }
}
