//! The JSON report. Its fields are a promise: they may be added to, and never changed.

use std::io::{self, Write};

use mlvet::{Finding, Input, Report, Severity};
use serde::Serialize;

#[derive(Serialize)]
struct Document<'a, S> {
    schema_version: u32,
    tool: Tool,
    command: &'a str,
    ok: bool,
    counts: Counts,
    findings: &'a [Finding],
    inputs: &'a [Input],
    summary: &'a S,
}

#[derive(Serialize)]
struct Tool {
    name: &'static str,
    version: &'static str,
}

#[derive(Serialize)]
struct Counts {
    error: usize,
    warning: usize,
    note: usize,
}

pub(crate) fn report<S: Serialize>(out: &mut dyn Write, report: &Report<S>) -> io::Result<()> {
    let [error, warning, note] = [Severity::Error, Severity::Warning, Severity::Note].map(|it| report.count(it));
    let document = Document {
        schema_version: 1,
        tool: Tool { name: "mlvet", version: env!("CARGO_PKG_VERSION") },
        command: report.command,
        ok: report.ok(),
        counts: Counts { error, warning, note },
        findings: &report.findings,
        inputs: &report.inputs,
        summary: &report.summary,
    };
    write(out, &document)
}

pub(crate) fn write(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
