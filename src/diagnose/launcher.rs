//! What launchers and shells say of how a process ended.

use std::sync::OnceLock;

use regex::{Captures, Regex};

pub(super) const SIGKILL: i32 = 9;
pub(super) const SIGABRT: i32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Status {
    Code(i32),
    Signal(i32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Exit {
    pub(super) status: Status,
    pub(super) rank: Option<u64>,
    pub(super) host: Option<String>,
    pub(super) pid: Option<u64>,
    pub(super) line: u64,
    /// Whether it is a row of torchrun's table, which has the global rank.
    pub(super) is_row: bool,
}

/// The exits in one log.
#[derive(Debug, Default)]
pub(super) struct Launcher {
    pub(super) exits: Vec<Exit>,
    /// The host and the rank of the row that is being read.
    pub(super) row: (Option<String>, Option<u64>),
    /// The processes that torchrun killed itself, when they ignored SIGTERM.
    forced: Vec<u64>,
}

/// More than any job has ranks that fail at once.
const MAX_EXITS: usize = 20_000;

/// Each pattern comes with a literal of it, and is compiled only once a line has that.
#[rustfmt::skip]
const FORMS: [(&str, &str); 13] = [
    ("exitcode  : ", r"^\s*exitcode  : (?<code>-?\d+) \(pid: (?<pid>\d+)"),
    ("failed (exitcode", r"failed \(exitcode: (?<code>-?\d+)\) local_rank: (?<rank>\d+) \(pid: (?<pid>\d+)"),
    ("srun: error: ",
     r"srun: error: (?<host>\S+): tasks? (?<rank>\d+)\S*: (?:Exited with exit code (?<code>\d+)|(?<name>[A-Z][a-z]+))"),
    (" exited on signal ",
     r"process rank (?<rank>\d+) with PID \d+ on node (?<host>\S+) exited on signal (?<signal>\d+)"),
    (" terminated with ", r"process (?<rank>\d+) terminated with (?:signal (?<name>SIG\w+)|exit code (?<code>\d+))"),
    ("Child process", r"rank: (?<rank>\d+)\] Child process with PID \d+ terminated with code (?<code>-?\d+)"),
    (" exits with return", r" exits with return code = (?<code>-?\d+)"),
    ("KILLED BY", r"KILLED BY SIGNAL: (?<signal>\d+)"),
    ("died with <", r"died with <Signals\.\w+: (?<signal>\d+)>"),
    ("EXIT STRING", r"EXIT STRING: .*\(signal (?<signal>\d+)\)"),
    (": line ", r": line \d+: +\d+ (?<name>Aborted|Bus error|Illegal instruction|Floating point exception)"),
    ("(core dumped)", r"^(?<name>Aborted|Bus error|Illegal instruction|Floating point exception) *\(core dumped\)"),
    ("Fatal Python error",
     r"^Fatal Python error: (?<name>Aborted|Bus error|Illegal instruction|Floating point exception)"),
];

fn signal_called(name: &str) -> Option<i32> {
    let names = [
        (4, "SIGILL Illegal"),
        (SIGABRT, "SIGABRT Aborted"),
        (7, "SIGBUS Bus"),
        (8, "SIGFPE Floating"),
        (SIGKILL, "SIGKILL Killed"),
        (11, "SIGSEGV Segmentation"),
        (15, "SIGTERM Terminated"),
    ];
    let word = name.split(' ').next()?;
    names.into_iter().find(|(_, known)| known.split(' ').any(|known| known == word)).map(|(signal, _)| signal)
}

fn status(found: &Captures) -> Option<Status> {
    let number = |name| found.name(name)?.as_str().parse::<i32>().ok();
    Some(match number("code") {
        Some(0) => return None,
        // Python gives a signal as a negative code, a shell adds 128, and `sys.exit(-9)` wraps around.
        Some(code @ -64..0) => Status::Signal(-code),
        Some(code @ 129..=143) => Status::Signal(code - 128),
        Some(code @ (245 | 247 | 249 | 250)) => Status::Signal(256 - code),
        Some(code) => Status::Code(code),
        None => Status::Signal(number("signal").or_else(|| signal_called(found.name("name")?.as_str()))?),
    })
}

impl Launcher {
    /// Notes the fields that come before the exit code in a row of torchrun's table.
    pub(super) fn read_field(&mut self, body: &str) {
        match body.trim_start().split_once("      : ") {
            Some((key, value)) if key.ends_with("host") => self.row.0 = Some(value.trim().chars().take(255).collect()),
            Some((key, value)) if key.ends_with("rank") => {
                self.row.1 = value.split(' ').next().and_then(|it| it.parse().ok())
            }
            _ => {}
        }
    }

    /// `writer` is the rank whose line it is, for the forms that name none.
    pub(super) fn read(&mut self, body: &str, line: u64, writer: Option<u64>) {
        static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
        if self.exits.len() + self.forced.len() >= MAX_EXITS {
            return;
        }
        if let Some((_, rest)) = body.split_once("Unable to shutdown process ") {
            self.forced.extend(rest.split(' ').next().and_then(|pid| pid.parse::<u64>().ok()));
        }
        let try_form = |form: usize| {
            let (_, pattern) = Some(FORMS[form]).filter(|(literal, _)| body.contains(literal))?;
            Some((form, COMPILED[form].get_or_init(|| Regex::new(pattern).unwrap()).captures(body)?))
        };
        let Some((form, found)) = (0..FORMS.len()).find_map(try_form) else { return };
        let Some(status) = status(&found) else { return };
        let number = |name| found.name(name)?.as_str().parse().ok();
        let host = found.name("host").map(|host| host.as_str().chars().take(255).collect());
        let (is_row, pid) = (form == 0, number("pid"));
        let (host, rank) = if is_row { self.row.clone() } else { (host, number("rank").or(writer)) };
        let status = if pid.is_some_and(|pid| self.forced.contains(&pid)) { Status::Signal(15) } else { status };
        // The table repeats the line above it, and knows more.
        let recent = self.exits.len().saturating_sub(64);
        if let Some(at) = self.exits[recent..].iter().position(|it| is_row && !it.is_row && it.pid == pid) {
            self.exits.remove(recent + at);
        }
        self.exits.push(Exit { status, rank, host, pid, line, is_row });
    }
}
