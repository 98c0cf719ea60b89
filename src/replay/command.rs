//! The user's own transform: one long-lived process, a line in and a line out.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use minijinja::Value;
use rustix::process::{Pid, Signal, kill_process_group};

use super::flaw::Flaw;
use crate::report::words::{counted, quoted};
use crate::report::{Finding, rules};

rules! {
    FAILS = "replay/transform-fails", Error, Dataset,
    what: "The user's transform exits, hangs, or answers with something that is not one line of JSON.",
    why: "The same code stops the job on the same record. The command is started again for the next.";
}

const MAX_ANSWER: u64 = 256 << 20;
/// A command that has never answered is given up after this many tries, and any after this many in a row.
const MAX_FAILURES: [u32; 2] = [5, 100];
/// How long the last words of a process that has closed its output may take.
const GRACE: Duration = Duration::from_secs(2);

struct Process {
    child: Child,
    /// A thread writes, so that a command which answers before it has read all cannot block us both.
    questions: Option<Sender<Vec<u8>>>,
    answers: Receiver<Vec<u8>>,
    /// Its last line of standard error, once that has ended.
    last_words: Receiver<String>,
}

impl Process {
    fn start(line: &str) -> io::Result<Self> {
        let mut command = Command::new("sh");
        // A group of its own, so that all of a pipeline can be ended. Closing its input ends it too.
        command.args(["-c", line]).env("PYTHONUNBUFFERED", "1").process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let ((questions, asked), (answer, answers), (tell, last_words)) =
            (channel::<Vec<u8>>(), sync_channel(1), channel());
        let process = Process { child, questions: Some(questions), answers, last_words };
        let (Some(mut input), Some(output), Some(errors)) = pipes else { return Err(io::ErrorKind::BrokenPipe.into()) };
        thread::Builder::new().spawn(move || asked.iter().try_for_each(|question| input.write_all(&question)))?;
        thread::Builder::new().spawn(move || lines(output, MAX_ANSWER).try_for_each(|line| answer.send(line)))?;
        thread::Builder::new().spawn(move || {
            tell.send(String::from_utf8_lossy(&lines(errors, 400).last().unwrap_or_default()).into_owned())
        })?;
        Ok(process)
    }

    /// How it has ended, unless that was with status 0 or is not within `limit`.
    fn failure(&mut self, limit: Duration) -> Option<String> {
        let started = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && started.elapsed() < limit {
            thread::sleep(Duration::from_millis(1));
        }
        let status = self.child.try_wait().ok()?.filter(|status| !status.success())?;
        let words = self.last_words.recv_timeout(GRACE).unwrap_or_default();
        Some(format!(" with {status}{}{}", if words.is_empty() { "" } else { ": " }, words.trim()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Once it has been waited for, its id may be another's.
        if matches!(self.child.try_wait(), Ok(None)) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// The lines that are not blank, each cut at `limit`.
fn lines(reader: impl Read, limit: u64) -> impl Iterator<Item = Vec<u8>> {
    let mut reader = BufReader::new(reader);
    let next = move || {
        let mut line = Vec::new();
        if reader.by_ref().take(limit).read_until(b'\n', &mut line).ok()? as u64 == limit && !line.ends_with(b"\n") {
            reader.skip_until(b'\n').ok()?;
        }
        Some(line).filter(|line| !line.is_empty())
    };
    std::iter::from_fn(next).filter(|line| !line.trim_ascii().is_empty())
}

pub(super) struct Transformer {
    line: String,
    limit: Duration,
    process: Option<Process>,
    has_answered: bool,
    failures: u32,
}

impl Transformer {
    pub(super) fn new(line: &str, limit: Duration) -> Self {
        Transformer { line: line.to_owned(), limit, process: None, has_answered: false, failures: 0 }
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.failures >= MAX_FAILURES[usize::from(self.has_answered)]
    }

    pub(super) fn transform(&mut self, record: &Value) -> Result<Value, Flaw> {
        let answer = self.ask(record);
        if answer.is_ok() {
            (self.has_answered, self.failures) = (true, 0);
        } else {
            // Its next answer might be to this record, so only a new process can be trusted.
            (self.process, self.failures) = (None, self.failures + 1);
        }
        answer
    }

    fn ask(&mut self, record: &Value) -> Result<Value, Flaw> {
        let fail =
            |cause, what: String, fix: &str| Flaw::new(&FAILS, cause, format!("the transform command {what}"), fix);
        let process = match &mut self.process {
            Some(process) => process,
            None => {
                let started = Process::start(&self.line).map_err(|it| {
                    fail("start", format!("cannot start: {it}"), "check `sh` and the limits on processes.")
                });
                self.process.insert(started?)
            }
        };
        let mut question = serde_json::to_vec(record).unwrap_or_default();
        question.push(b'\n');
        // If it has gone, its output says so next.
        let _ = process.questions.as_ref().map(|questions| questions.send(question));
        match process.answers.recv_timeout(self.limit) {
            Ok(line) => serde_json::from_slice(&line).map_err(|_| {
                let fix = "print one line of JSON for each record, and everything else to standard error.";
                fail("json", format!("answers {}, which is not JSON", quoted(line.trim_ascii())), fix)
            }),
            Err(RecvTimeoutError::Timeout) => {
                // Waiting as long for each further record would be a hang of our own.
                self.failures += MAX_FAILURES[usize::from(self.has_answered)] / if self.has_answered { 3 } else { 1 };
                let fix = "have it print and flush one line for each that it reads. If it is only slow, raise --transform-timeout.";
                Err(fail("hang", format!("gives no answer in {} s", self.limit.as_secs_f64()), fix))
            }
            Err(RecvTimeoutError::Disconnected) => {
                let fix = "run it on this record alone to see all that it prints. It must read until its input ends.";
                Err(fail("exit", format!("ends{}", process.failure(GRACE).unwrap_or_default()), fix))
            }
        }
    }

    /// Ends its input, and says what is wrong with how it ends.
    pub(super) fn finish(&mut self) -> Option<Finding> {
        let mut process = self.process.take()?;
        process.questions = None;
        let spare = std::iter::from_fn(|| process.answers.recv_timeout(GRACE).ok()).take(1000).count() as u64;
        if spare > 0 {
            let message = format!(
                "the transform command printed {} than it was given records, so its answers are out of step",
                counted(spare, "more line")
            );
            return Some(FAILS.finding(message, "put several samples into one list, on one line."));
        }
        let how = process.failure(GRACE)?;
        Some(FAILS.finding(
            format!("after the last record, the transform command ends{how}"),
            "run it by hand to see all that it prints.",
        ))
    }
}
