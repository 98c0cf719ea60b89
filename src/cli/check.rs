//! What every checking command shares: its flags, its progress bar and its exit status.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::str::FromStr;
use std::time::{Duration, Instant};

use clap::{ColorChoice, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mlvet::{Report, RunOptions};

use super::levels::LevelFlags;
use crate::render::{self, Detail, Style, Summary};

/// A run that ends sooner than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Human,
    Json,
    Markdown,
}

#[derive(Debug, clap::Args)]
pub(super) struct CheckFlags {
    /// Work on N inputs at once [default: one for each core; for probe-gpu, all]
    #[arg(short, long, value_name = "N", value_parser = positive::<NonZeroUsize>)]
    jobs: Option<NonZeroUsize>,

    /// Make errors of all warnings
    #[arg(long, help_heading = "Levels")]
    strict: bool,

    #[command(flatten)]
    levels: LevelFlags,

    /// The form of the report
    #[arg(long, default_value = "human", help_heading = "Output")]
    format: Format,

    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    color: ColorChoice,

    /// Print only errors and warnings, and no progress bar
    #[arg(short, long, conflicts_with = "verbose", help_heading = "Output")]
    quiet: bool,

    /// Print every finding and every table in full, and any files passed over
    #[arg(short, long, help_heading = "Output")]
    verbose: bool,

    #[arg(skip)]
    hides_progress: bool,
}

impl CheckFlags {
    /// Runs `check` with these flags, and prints its report.
    pub(super) fn run<S: Summary>(
        self,
        check: impl FnOnce(RunOptions) -> Result<Report<S>, mlvet::Error>,
    ) -> anyhow::Result<ExitCode> {
        let report = check(self.options()?)?;
        let detail = match (self.quiet, self.verbose) {
            (true, _) => Detail::Quiet,
            (_, true) => Detail::Verbose,
            _ => Detail::Normal,
        };
        let style = Style::for_stdout(self.color, detail);
        super::print(|out| match self.format {
            Format::Human => render::human::report(out, &report, style),
            Format::Json => render::json::report(out, &report),
            Format::Markdown => render::markdown::report(out, &report, style),
        })?;
        Ok(status(&report))
    }

    pub(super) fn is_for_people(&self) -> bool {
        self.format == Format::Human
    }

    /// For a run during which something else writes to the terminal.
    pub(super) fn hide_progress(&mut self) {
        self.hides_progress = true;
    }

    pub(super) fn options(&self) -> anyhow::Result<RunOptions> {
        let mut options = RunOptions::default();
        options.jobs = self.jobs;
        options.strict = self.strict;
        options.levels = self.levels.0.clone();
        if !self.quiet && !self.hides_progress && io::stderr().is_terminal() {
            show_progress(&mut options)?;
        }
        Ok(options)
    }

    /// Prints the errors and warnings to standard error, for a command whose output is something else.
    pub(super) fn warn<S: Summary>(&self, report: &Report<S>) {
        // With no stderr, the status is all that can be said.
        let _ = render::human::report(&mut io::stderr(), report, Style::for_stderr(self.color, Detail::Quiet));
    }
}

pub(super) fn status<S>(report: &Report<S>) -> ExitCode {
    if report.ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Parses a `NonZero` type, whose own error speaks of Rust's types.
pub(super) fn positive<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "it must be a whole number from 1")
}

/// The bar lives in `options`, and clears itself when they are dropped.
fn show_progress(options: &mut RunOptions) -> anyhow::Result<()> {
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta:>4}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let (started, for_pipes) = (Instant::now(), ProgressStyle::with_template("{spinner} {decimal_bytes}")?);
    options.on_progress(move |progress| {
        if started.elapsed() >= BAR_DELAY {
            if progress.total == 0 {
                bar.set_style(for_pipes.clone());
            }
            bar.update(|state| {
                state.set_len(progress.total.max(progress.done));
                state.set_pos(progress.done);
            });
        }
        ControlFlow::Continue(())
    });
    Ok(())
}
