//! The table of `validate-profile`.

use std::collections::HashSet;
use std::io::{self, Write};

use indicatif::DecimalBytes;
use mlvet::{ProfileSummary, RoleSummary, TraceSummary};

use super::{Detail, Style, Summary, escape};
use crate::words::{duration, merged, number, run_list};

/// More rows than this are shown only with `--verbose`.
const MAX_ROWS: usize = 40;

impl Summary for ProfileSummary {
    const INPUT: &'static str = "input";

    fn write(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        if style.detail == Detail::Verbose && !self.passed_over.is_empty() {
            writeln!(out, "{}", style.bold("Passed over:"))?;
            for file in &self.passed_over {
                writeln!(out, "  {}: {}", escape(&file.path), escape(&file.reason))?;
            }
            writeln!(out)?;
        }
        if self.roles.is_empty() {
            return Ok(());
        }
        let names: HashSet<_> = self.roles.iter().map(|role| (&role.name, role.kind)).collect();
        let by_path = names.len() < self.roles.len();
        let shown = if style.detail == Detail::Verbose { usize::MAX } else { MAX_ROWS };
        let header = ["role", "kind", "ranks", "steps", "files", "events", "device events", "time span", "size"];
        style.table(out, &header, 4, self.roles.iter().take(shown).map(|role| row(role, by_path)))?;
        if self.roles.len() > shown {
            writeln!(out, "and {} more (--verbose lists them)", number((self.roles.len() - shown) as u64))?;
        }
        writeln!(out)
    }
}

fn row(role: &RoleSummary, by_path: bool) -> Vec<String> {
    let total = |field: fn(&TraceSummary) -> u64| role.traces.iter().map(field).sum::<u64>();
    let or_dash = |text: String| if text.is_empty() { "-".to_owned() } else { text };
    let name = match by_path {
        false => role.name.clone(),
        true if role.path.ends_with(&role.name) => role.path.clone(),
        true => format!("{} ({})", role.path, role.name),
    };
    let bytes = total(|trace| trace.bytes);
    vec![
        name,
        role.kind.name().to_owned(),
        or_dash(run_list(&merged(role.ranks.iter().map(|&rank| (rank, rank)).collect()))),
        or_dash(run_list(&role.steps)),
        number(role.traces.len() as u64),
        number(total(|trace| trace.events)),
        number(total(|trace| trace.device_events)),
        if role.duration_ns == 0 { "-".to_owned() } else { duration(role.duration_ns) },
        if bytes == 0 { "-".to_owned() } else { DecimalBytes(bytes).to_string() },
    ]
}
