//! Reports as text. Each format is a file; each command's summary says how it is shown.

mod dataset;
mod diagnose;
pub(crate) mod human;
pub(crate) mod json;
pub(crate) mod markdown;
mod probe;
mod profile;
mod replay;
mod repro;
pub(crate) mod rules;
mod style;
mod sysinfo;

use std::io::{self, Write};

pub(crate) use self::style::{Detail, Style, escape};

/// The summary of one command.
pub(crate) trait Summary: serde::Serialize {
    /// What one of its inputs is called, in the singular.
    const INPUT: &'static str;

    /// A line that must be read before the findings.
    fn preamble(&self) -> Option<String> {
        None
    }

    /// Writes it for people, between the findings and the verdict.
    fn write(&self, out: &mut dyn Write, style: Style) -> io::Result<()>;

    /// The same for a bug tracker.
    fn write_markdown(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        let mut plain = Vec::new();
        self.write(&mut plain, style)?;
        if plain.is_empty() { Ok(()) } else { markdown::fenced(out, &String::from_utf8_lossy(&plain)) }
    }

    /// The verdict where one that counts the inputs that passed would mislead.
    fn verdict(&self, _is_ok: bool) -> Option<String> {
        None
    }
}
