//! `mlvet merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use mlvet::MergeOptions;

use super::check::CheckFlags;

/// Join the JSON reports of shards or nodes, and check across them
///
/// The shards of validate-profile or check-dataset give the findings of one whole run, at the levels
/// that they ran with. The reports of sysinfo and probe-gpu show the odd node out.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  srun mlvet validate-profile runs/step-100/ --shard auto --exit-zero --report json=shards/{shard}.json
  mlvet merge shards/ --report html=report.html
  srun --ntasks-per-node=1 mlvet sysinfo --exit-zero --report json=nodes/{host}.json
  mlvet merge nodes/ --expect-nodes 16")]
pub(super) struct Args {
    /// JSON reports, folders of *.json, or globs
    #[arg(value_name = "REPORT", required = true)]
    paths: Vec<PathBuf>,

    /// Fail unless N nodes have a report
    #[arg(long, value_name = "N")]
    expect_nodes: Option<u64>,

    #[command(flatten)]
    check: CheckFlags,
}

impl Args {
    pub(super) fn run(mut self) -> anyhow::Result<ExitCode> {
        self.check.uses(&self.paths);
        let mut options = MergeOptions::new(self.paths);
        options.expect_nodes = self.expect_nodes.unwrap_or(0);
        self.check.run(move |run| {
            options.run = run;
            mlvet::merge(&options)
        })
    }
}
