//! `mlvet validate-profile`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use mlvet::{Consumer, ExpectedRanks, ProfileKind, ProfileOptions};

use super::check::CheckFlags;

/// Check Torch, Ascend and NVTX profiler traces
///
/// Reads every byte of every trace, plain or compressed with gzip or zstd, and then compares the
/// ranks of each folder. Files are told by their content; unrelated ones are passed over.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mlvet validate-profile runs/step-100/
  mlvet validate-profile 'runs/**/*.json.gz' --expect-ranks all --strict
  mlvet validate-profile runs/step-100/ --for rl-insight --format json
  ssh node3 cat /tmp/rank24.json.gz | mlvet validate-profile -")]
pub(super) struct Args {
    /// Files, folders, globs, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Check only this kind, and read files that are named directly as it
    #[arg(long)]
    kind: Option<Kind>,

    /// Make errors of all that this program cannot read
    #[arg(long = "for", value_name = "PROGRAM")]
    consumer: Option<Program>,

    /// Fail if a capture lacks any of these ranks: all, or a list such as 0-7,16
    #[arg(long, value_name = "RANKS")]
    expect_ranks: Option<ExpectedRanks>,

    #[command(flatten)]
    check: CheckFlags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Kind {
    /// Chrome traces from torch.profiler (also multi_json_torch)
    #[value(alias = "multi_json_torch")]
    Torch,
    /// *_ascend_pt folders from torch_npu (also multi_json_mstx)
    #[value(alias = "multi_json_mstx")]
    Mstx,
    /// JSON lines from nsys export (also multi_json_nvtx)
    #[value(alias = "multi_json_nvtx")]
    Nvtx,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Program {
    RlInsight,
}

impl Args {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let mut options = ProfileOptions::new(self.paths);
        options.kind = self.kind.map(|kind| match kind {
            Kind::Torch => ProfileKind::Torch,
            Kind::Mstx => ProfileKind::Mstx,
            Kind::Nvtx => ProfileKind::Nvtx,
        });
        options.consumer = self.consumer.map(|Program::RlInsight| Consumer::RlInsight);
        options.expect_ranks = self.expect_ranks;
        self.check.run(move |run| {
            options.run = run;
            mlvet::validate_profile(&options)
        })
    }
}
