//! The errors of one log, folded as they come, and whether each was survived.

use std::collections::hash_map::Entry as Slot;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::catalog::{Entry, Role};
use super::prefix::Who;
use super::stage::Context;
use super::work::{Doubt, Work};
use crate::report::Frame;

/// What is kept of an error's text.
const MAX_TEXT: usize = 1200;
/// Beyond this many different errors in one log, further ones are only counted.
const MAX_LIVE: usize = 8000;
const MAX_SURVIVED: usize = 100;
/// How many lines after an error are read for signs that it was survived.
const PATIENCE: u32 = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Traceback,
    /// An exception with no frames, or words of the catalogue on a line.
    Line,
    /// PyTorch's warning that CUDA did not start.
    Warning,
    /// The launcher's copy of a rank's traceback.
    Echo,
    /// A last line that sounds fatal, and is not in the catalogue.
    LastWords,
}

#[derive(Clone, Debug)]
pub(super) struct Event<'a> {
    pub(super) form: Form,
    pub(super) entry: Option<&'a Entry>,
    /// Empty if a traceback stops before its exception.
    pub(super) text: String,
    pub(super) is_exception: bool,
    /// The last exception of the chain, if that is another.
    pub(super) ended_as: Option<String>,
    pub(super) line: u64,
    /// How many came before it in its log. Lines that end in a carriage return share their number.
    pub(super) serial: u64,
    pub(super) who: Who,
    pub(super) frame: Option<Frame>,
    pub(super) context: Option<Context>,
    pub(super) doubt: Doubt,
    pub(super) count: u64,
    pub(super) last_line: u64,
    pub(super) is_survived: bool,
    /// What its process had done by then.
    pub(super) before: Work,
    /// The same for all processes of its log; once the log is read, what they have done since.
    pub(super) around: Work,
    /// Whether a logger printed it, which Python itself does not do.
    pub(super) is_logged: bool,
}

impl<'a> Event<'a> {
    pub(super) fn new(form: Form, entry: Option<&'a Entry>, text: &str, line: u64, who: Who, doubt: Doubt) -> Self {
        Event {
            form,
            entry,
            text: text[..text.floor_char_boundary(MAX_TEXT)].trim().to_owned(),
            is_exception: false,
            ended_as: None,
            line,
            serial: 0,
            who,
            frame: None,
            context: None,
            doubt,
            count: 1,
            last_line: line,
            is_survived: false,
            before: Work::default(),
            around: Work::default(),
            is_logged: false,
        }
    }

    pub(super) fn is_symptom(&self) -> bool {
        self.form == Form::LastWords || self.entry.is_some_and(|entry| entry.role == Role::Symptom)
    }

    pub(super) fn is(&self, id: &str) -> bool {
        self.entry.is_some_and(|entry| entry.id == id)
    }

    /// The same for errors that differ only in their numbers.
    pub(super) fn gist(&self) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        match self.entry {
            Some(entry) => hasher.write(entry.id.as_bytes()),
            None => {
                let words = self.text.lines().next().unwrap_or_default().split(|c: char| !c.is_alphanumeric());
                let words = words.filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit()));
                words.for_each(|word| hasher.write(word.as_bytes()));
            }
        }
        hasher.finish()
    }
}

/// What one process has done since its first error.
#[derive(Debug, Default)]
struct Process {
    work: Work,
    /// For each kind of doubt that is open, the work at its latest error.
    open: Vec<(Doubt, Work)>,
}

#[derive(Debug, Default)]
pub(super) struct Ledger<'a> {
    live: HashMap<(u64, Form, Who, usize), Event<'a>>,
    survived: HashMap<(u64, Form), Event<'a>>,
    processes: HashMap<Who, Process>,
    /// The processes that have an open doubt.
    doubted: usize,
    patience: u32,
    added: u64,
    /// The work of all processes, on the lines that were watched.
    pub(super) around: Work,
    /// The errors that there was no room for, and that were not seen to be survived.
    pub(super) dropped: u64,
}

impl<'a> Ledger<'a> {
    /// Whether the next line could change a verdict.
    pub(super) fn is_watching(&self) -> bool {
        self.doubted > 0 && self.patience > 0
    }

    pub(super) fn work_of(&self, who: Who) -> Work {
        self.processes.get(&who).map(|process| process.work).unwrap_or_default()
    }

    /// Starts to count the work of `who`.
    pub(super) fn watch(&mut self, who: Who, doubt: Doubt, before: Work) {
        if self.processes.len() >= 4 * MAX_LIVE && !self.processes.contains_key(&who) {
            return;
        }
        let open = &mut self.processes.entry(who).or_default().open;
        self.doubted += usize::from(open.is_empty());
        open.retain(|(other, _)| *other != doubt);
        open.push((doubt, before));
        self.patience = PATIENCE;
    }

    /// Counts a line of `who` that is no error.
    pub(super) fn observe(&mut self, who: Who, body: &str) {
        if !self.is_watching() {
            return;
        }
        self.patience -= 1;
        let work = Work::of(body);
        self.around += work;
        for who in [Some(who), who.rank.map(|_| who.unmarked())].into_iter().flatten() {
            let Some(process) = self.processes.get_mut(&who).filter(|it| !it.open.is_empty()) else { continue };
            process.work += work;
            process.open.retain(|(doubt, before)| !doubt.is_dispelled(process.work - *before));
            self.doubted -= usize::from(process.open.is_empty());
        }
    }

    /// Errors fold only within one `era`, which changes whenever torchrun may have restarted the job.
    pub(super) fn add(&mut self, mut event: Event<'a>, era: usize) {
        (event.serial, self.added) = (self.added, self.added + 1);
        self.watch(event.who, event.doubt, event.before);
        let key = (event.gist(), event.form, event.who, era);
        if self.live.len() >= MAX_LIVE && self.dropped.is_multiple_of(MAX_LIVE as u64) {
            self.retire_survived();
        }
        // Room is kept for causes, however many symptoms there are.
        let has_room = self.live.len() < MAX_LIVE * if event.is_symptom() { 1 } else { 2 };
        match self.live.entry(key) {
            Slot::Occupied(slot) if slot.get().doubt.is_dispelled(event.before - slot.get().before) => {
                let earlier = std::mem::replace(slot.into_mut(), event);
                self.retire(earlier);
            }
            Slot::Occupied(slot) => {
                let first = slot.into_mut();
                (first.count, first.last_line) = (first.count + 1, event.line);
                (first.before, first.around, first.doubt) = (event.before, event.around, event.doubt);
            }
            Slot::Vacant(slot) if has_room => drop(slot.insert(event)),
            Slot::Vacant(_) => self.dropped += 1,
        }
    }

    fn retire(&mut self, event: Event<'a>) {
        let has_room = self.survived.len() < MAX_SURVIVED;
        match self.survived.entry((event.gist(), event.form)) {
            Slot::Occupied(slot) => {
                let kept = slot.into_mut();
                let (count, last_line) = (kept.count + event.count, kept.last_line.max(event.last_line));
                *kept = Event {
                    count,
                    last_line,
                    is_survived: true,
                    ..if event.line < kept.line { event } else { kept.clone() }
                };
            }
            Slot::Vacant(slot) if has_room => drop(slot.insert(Event { is_survived: true, ..event })),
            Slot::Vacant(_) => {}
        }
    }

    fn retire_survived(&mut self) {
        let processes = &self.processes;
        let since = |event: &Event| processes.get(&event.who).map(|it| it.work - event.before).unwrap_or_default();
        let mut survived: Vec<_> =
            self.live.extract_if(|_, it| it.doubt.is_dispelled(since(it))).map(|(_, it)| it).collect();
        // The latest have the first claim on the room, since one of them may have been fatal after all.
        survived.sort_by_key(|event| (std::cmp::Reverse(event.last_line), event.serial));
        survived.into_iter().for_each(|event| self.retire(event));
    }

    /// All errors, by line.
    pub(super) fn finish(mut self) -> Vec<Event<'a>> {
        self.retire_survived();
        let mut events: Vec<_> = self.live.into_values().chain(self.survived.into_values()).collect();
        events.iter_mut().for_each(|event| event.around = self.around - event.around);
        events.sort_by_key(|event| (event.line, event.serial));
        events
    }
}
