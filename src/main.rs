//! The `mlvet` command: flags in, one library call, a rendered report out.

mod cli;
#[allow(dead_code, reason = "the library uses the rest")]
#[path = "run/output.rs"]
mod output;
mod render;
#[allow(dead_code, reason = "the library uses the rest")]
#[path = "report/words.rs"]
mod words;

use std::process::ExitCode;

fn main() -> ExitCode {
    mlvet::serve_as_child().unwrap_or_else(cli::main)
}
