//! Reports as text. Each format is a file; each command's summary says how it is shown.

mod dataset;
pub(crate) mod human;
pub(crate) mod json;
mod profile;
pub(crate) mod rules;
mod style;

use std::io::{self, Write};

pub(crate) use self::style::{Detail, Style, escape};

/// The summary of one command.
pub(crate) trait Summary: serde::Serialize {
    /// What one of its inputs is called, in the singular.
    const INPUT: &'static str;

    /// Writes it for people, between the findings and the verdict.
    fn write(&self, out: &mut dyn Write, style: Style) -> io::Result<()>;
}
