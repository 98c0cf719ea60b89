//! `mlvet merge`.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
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
        // The merged report lists what the shards read, so it cannot tell which files were merged.
        for path in self.check.report_paths() {
            ensure!(!can_be_merged(path), "cannot write `{}`: it is the report of a shard or node", path.display());
        }
        self.check.uses(&self.paths);
        let mut options = MergeOptions::new(self.paths);
        options.expect_nodes = self.expect_nodes.unwrap_or(0);
        self.check.run(move |run| {
            options.run = run;
            mlvet::merge(&options)
        })
    }
}

fn can_be_merged(path: &Path) -> bool {
    #[derive(serde::Deserialize)]
    struct Report {
        command: String,
        shard: Option<serde::de::IgnoredAny>,
    }
    let is_part = |report: Report| report.shard.is_some() || ["sysinfo", "probe-gpu"].contains(&&report.command[..]);
    path.is_file()
        && File::open(path).is_ok_and(|file| serde_json::from_reader(BufReader::new(file)).is_ok_and(is_part))
}
