//! Reads one log, and keeps the facts that the verdict needs.
//!
//! Most of a log is only searched for the triggers. From a line that has one, it is read line by
//! line until each traceback is whole and it is clear whether its process worked on.

use std::collections::BTreeSet;
use std::io::Read;

use foldhash::HashMap;
use regex::bytes::Regex;

use super::catalog::{Catalog, Seen};
use super::last_words::{self, Last};
use super::launcher::{Exit, Launcher, SIGKILL, Status};
use super::ledger::{Event, Form, Ledger};
use super::lines::Lines;
use super::prefix::{self, Who};
use super::stage::Context;
use super::traceback::{HEADER, Traceback, exception_name};
use super::work::{Doubt, Work};
use crate::report::Error;

/// More tracebacks than this at once are not interleaved, and the oldest is closed.
const MAX_OPEN: usize = 2048;
/// A traceback whose process is silent for this many lines is over.
const MAX_SILENCE: u64 = 20_000;
const MAX_RANKS: usize = 1 << 17;

/// What to look for.
pub(super) struct Search<'a> {
    pub(super) catalog: Catalog<'a>,
    triggers: Regex,
}

impl<'a> Search<'a> {
    pub(super) fn new(catalog: Catalog<'a>) -> Result<Self, Error> {
        let entries = catalog.entries.iter().filter(|entry| entry.seen == Seen::Line);
        let literals = entries.flat_map(|entry| entry.literals.iter().map(String::as_str));
        let literals: BTreeSet<_> = include_str!("triggers.txt").lines().chain(literals).map(regex::escape).collect();
        let triggers = Regex::new(&Vec::from_iter(literals).join("|"));
        let too_many = |_| Error::InvalidOption("the catalogues have too many literals".to_owned());
        Ok(Search { catalog, triggers: triggers.map_err(too_many)? })
    }
}

/// The facts of one log.
#[derive(Debug, Default)]
pub(super) struct Log<'a> {
    pub(super) path: String,
    /// From the path.
    pub(super) rank: Option<u64>,
    pub(super) attempt: Option<u32>,
    /// The number of its last line with text; 0 if it has none.
    pub(super) lines: u64,
    pub(super) events: Vec<Event<'a>>,
    pub(super) exits: Vec<Exit>,
    /// The lines after which torchrun started the job again.
    pub(super) restarts: Vec<u64>,
    /// The ranks that were seen to write to it.
    pub(super) ranks: BTreeSet<u64>,
    /// The size of the largest communicator that NCCL has logged.
    pub(super) world_size: Option<u64>,
    /// Whether its last lines say that the work is done.
    pub(super) ends_well: bool,
    /// The errors that there was no room for.
    pub(super) dropped: u64,
}

struct Open {
    traceback: Traceback,
    form: Form,
    /// Whose it is, which for a copy in torchrun's table is not whose lines they are.
    owner: Who,
    before: Work,
    around: Work,
    is_logged: bool,
    last_line: u64,
}

struct Scanner<'a, 's> {
    search: &'s Search<'a>,
    log: Log<'a>,
    ledger: Ledger<'a>,
    launcher: Launcher,
    open: HashMap<Who, Open>,
    /// The line at which torchrun last gave up its workers, and the steps that have followed.
    stop: Option<(u64, u64)>,
    stops: usize,
    /// The rank that `torch.multiprocessing.spawn` has just named.
    spawned: Option<u64>,
    /// The last line that was part of an error.
    claimed: u64,
    seen: u64,
}

/// `log` has what the path tells.
pub(super) fn scan<'a>(search: &Search<'a>, log: Log<'a>, text: impl Read) -> Log<'a> {
    let (ledger, launcher, open) = Default::default();
    let mut scanner =
        Scanner { search, log, ledger, launcher, open, stop: None, stops: 0, spawned: None, claimed: 0, seen: 0 };
    let mut lines = Lines::new(text);
    loop {
        if !scanner.is_attentive() {
            lines.skip_to(&search.triggers);
        }
        let Some(number) = lines.advance() else { break };
        scanner.read(&lines, number);
    }
    scanner.finish(&lines)
}

impl<'a> Scanner<'a, '_> {
    fn is_attentive(&self) -> bool {
        let awaits_restart = self.stop.is_some_and(|(line, steps)| steps < 10 && self.seen < line + MAX_SILENCE);
        !self.open.is_empty() || self.ledger.is_watching() || awaits_restart
    }

    fn read(&mut self, lines: &Lines<impl Read>, number: u64) {
        let line = prefix::plain(lines.current());
        let (who, body) = prefix::split(&line);
        self.note_rank(who);
        if self.seen / 1024 != number / 1024 {
            self.close_where(|open| open.last_line + MAX_SILENCE < number);
        }
        self.seen = number;

        let is_telling = self.search.triggers.is_match(body.as_bytes());
        if is_telling {
            self.read_launcher(who, body, number);
        }
        match self.open.get_mut(&who).map(|open| (open.traceback.feed(body, number), open)) {
            Some((Some(true), open)) => {
                // The work that counts comes after the whole chain.
                (open.last_line, open.before, self.claimed) = (number, self.ledger.work_of(who), number);
                return self.ledger.watch(who, open.traceback.doubt, open.before);
            }
            Some((None, _)) => self.close(who),
            _ => {}
        }
        if is_telling && self.read_error(lines, who, body, number) {
            self.claimed = number;
            return;
        }
        self.ledger.observe(who, body);
        if let Some((_, steps @ ..10)) = &mut self.stop {
            *steps += u64::from(Work::of(body).is_progress());
        }
    }

    fn note_rank(&mut self, who: Who) {
        if self.log.ranks.len() < MAX_RANKS {
            self.log.ranks.extend(who.rank.or(who.local.filter(|_| who.task.is_none())));
        }
    }

    fn read_launcher(&mut self, who: Who, body: &str, number: u64) {
        self.launcher.read_field(body);
        let size = body.split_once(" nranks ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        self.log.world_size = self.log.world_size.max(size);
        self.launcher.read(body, number, who.best_rank(self.log.rank));
        if body.contains("failed (exitcode") {
            self.confirm_restart();
            // All of its workers are dead, so their tracebacks are whole.
            self.close_where(|open| !open.traceback.awaits_exception());
            (self.stop, self.stops) = (Some((number, 0)), self.stops + 1);
        } else if body.contains("ChildFailedError") {
            self.stop = self.stop.filter(|(_, steps)| *steps >= 10);
        } else if let Some((start, _)) = body.split_once(" terminated with the following error") {
            self.spawned = start.rsplit(' ').next().and_then(|rank| rank.parse().ok());
        }
    }

    fn confirm_restart(&mut self) {
        let restart = self.stop.take().filter(|(_, steps)| *steps >= 3 && self.log.restarts.len() < MAX_RANKS);
        self.log.restarts.extend(restart.map(|(line, _)| line));
    }

    /// Returns whether the line is, or starts, an error.
    fn read_error(&mut self, lines: &Lines<impl Read>, who: Who, body: &str, number: u64) -> bool {
        let previous = || {
            let earlier = lines.before().take(8).map(prefix::plain);
            let mut own = earlier.filter(|line| prefix::split(line).0.unmarked() == who.unmarked());
            own.next().unwrap_or_default()
        };
        if let Some((lead, _)) = body.split_once(HEADER) {
            let doubt = announced(lead, &previous());
            let (form, owner) = match lead.contains("traceback :") {
                true => (Form::Echo, Who { rank: self.launcher.row.1, ..who }),
                false => (Form::Traceback, who),
            };
            self.start(who, owner, form, Traceback::new(lead, number, doubt), number);
        } else if body.starts_with("terminate called") {
            let text = body.replace("terminate called after throwing an instance of '", "").replace('\'', ":");
            self.start(who, who, Form::Line, Traceback::bare(&text, number, Doubt::Deadly, None), number);
        } else if exception_name(body, false).is_some() {
            let traceback = Traceback::bare(body, number, Doubt::Caught, Context::of_code(&previous()));
            self.start(who, who, Form::Line, traceback, number);
        } else {
            return self.read_known(lines, who, body, number);
        }
        true
    }

    fn read_known(&mut self, lines: &Lines<impl Read>, who: Who, body: &str, number: u64) -> bool {
        let catalog = &self.search.catalog;
        let (form, entry, text, doubt) = if let Some(at) = body.find("CUDA initialization: ") {
            (Form::Warning, catalog.find(&body[at..]), &body[at..], Doubt::Caught)
        } else if body.contains("thread terminated with exception: ") {
            (Form::Line, catalog.find(body), body, Doubt::Deadly)
        } else {
            let entry = catalog.find_in_line(body);
            (
                Form::Line,
                entry,
                body,
                if entry.is_some_and(|it| it.id == "nan-loss") { Doubt::Loss } else { Doubt::Deadly },
            )
        };
        let Some(known) = entry else { return false };
        let owner = Who { rank: who.rank.or(named_rank(body)), ..who };
        if known.id.ends_with("-timeout") && self.log.ranks.len() < 2 {
            lines.before().for_each(|line| self.note_rank(prefix::split(&prefix::plain(line)).0));
        }
        // In a very long line, the place that matched is what tells.
        let at = known.literals.iter().find_map(|it| text.find(it)).filter(|at| *at > 400).map_or(0, |at| at - 100);
        let event = Event::new(form, entry, &text[text.floor_char_boundary(at)..], number, owner, doubt);
        self.ledger.add(Event { before: self.ledger.work_of(owner), around: self.ledger.around, ..event }, self.stops);
        true
    }

    fn start(&mut self, who: Who, owner: Who, form: Form, traceback: Traceback, number: u64) {
        self.close(who);
        if self.open.len() >= MAX_OPEN {
            let mut lines: Vec<_> = self.open.values().map(|open| open.last_line).collect();
            let middle = *lines.select_nth_unstable(MAX_OPEN / 2).1;
            self.close_where(|open| open.last_line <= middle);
        }
        let before = self.ledger.work_of(who);
        let (around, is_logged) = (self.ledger.around, traceback.doubt == Doubt::Caught);
        self.ledger.watch(who, traceback.doubt, before);
        self.open.insert(who, Open { traceback, form, owner, before, around, is_logged, last_line: number });
    }

    fn close_where(&mut self, is_over: impl Fn(&Open) -> bool) {
        let mut over: Vec<_> =
            self.open.iter().filter(|(_, it)| is_over(it)).map(|(who, it)| (it.last_line, *who)).collect();
        over.sort_unstable();
        over.into_iter().for_each(|(_, who)| self.close(who));
    }

    fn close(&mut self, who: Who) {
        let Some(Open { traceback, form, mut owner, before, around, is_logged, .. }) = self.open.remove(&who) else {
            return;
        };
        let mut doubt = traceback.doubt;
        let verdict = traceback.finish(&self.search.catalog);
        let exception = verdict.exception;
        owner.rank = self.spawned.take().or(owner.rank).or(named_rank(&exception.text));
        let is_mute = form == Form::Line && doubt == Doubt::Deadly && !exception.text.contains("what():");
        let entry = verdict.entry.or_else(|| self.search.catalog.called("native-abort").filter(|_| is_mute));
        if form == Form::Echo || verdict.entry.is_some_and(|entry| entry.id == "child-failed") {
            doubt = Doubt::Deadly;
        }
        let ended_as = verdict.ended_as.and_then(|text| Some(text.lines().next()?.chars().take(200).collect()));
        let event = Event::new(form, entry, &exception.text, exception.line, owner, doubt);
        let (frame, context) = (exception.frame, exception.context);
        let before = if owner == who { before } else { self.ledger.work_of(owner) };
        self.ledger.add(
            Event { is_exception: true, ended_as, frame, context, before, around, is_logged, ..event },
            self.stops,
        );
    }

    fn finish(mut self, lines: &Lines<impl Read>) -> Log<'a> {
        self.close_where(|_| true);
        self.confirm_restart();
        let has_text = |(_, line): &(u64, &[u8])| line.iter().any(|byte| *byte > b' ');
        self.log.lines = lines.tail().find(has_text).map_or(lines.has_text.into(), |(number, _)| number);
        self.log.ends_well = last_words::read(&self.search.catalog, lines, self.claimed, |found| match found {
            Last::Error(event) => self.ledger.add(
                Event { before: self.ledger.work_of(event.who), around: self.ledger.around, ..*event },
                self.stops,
            ),
            Last::Kill(who, line) => {
                let (status, rank) = (Status::Signal(SIGKILL), who.best_rank(self.log.rank));
                self.launcher.exits.push(Exit { status, rank, host: None, pid: None, line, is_row: false });
            }
        });
        let dropped = self.ledger.dropped;
        Log { events: self.ledger.finish(), exits: self.launcher.exits, dropped, ..self.log }
    }
}

/// The watchdog of an older PyTorch names its rank only in its text, as `[Rank 3]`.
fn named_rank(text: &str) -> Option<u64> {
    text.split_once("Rank ")?.1.split_once(']')?.0.parse().ok()
}

/// What the words before a traceback say of its fate.
fn announced(lead: &str, previous: &str) -> Doubt {
    let has = |words: &[&str]| words.iter().any(|word| lead.contains(word) || previous.contains(word));
    let is_warning =
        lead.contains("WARNING") || (lead.starts_with('W') && lead[1..].starts_with(|c: char| c.is_ascii_digit()));
    if has(&["Exception ignored", "--- Logging error ---", "Error in atexit"]) || is_warning {
        Doubt::Harmless
    } else if has(&["Error executing job with overrides"]) {
        // Hydra prints the traceback itself, without its own frames, and exits.
        Doubt::Deadly
    } else if has(&["ERROR", "WARNING", "etrying", "kipping"]) && !Work::of(previous).is_progress() {
        Doubt::Caught
    } else {
        Doubt::TopLevel
    }
}
