//! `mlvet sysinfo`.

use std::process::ExitCode;
use std::time::Duration;

use mlvet::{Size, SysinfoOptions};

use super::check::CheckFlags;
use super::node::{TorchFlags, seconds};

/// Show what this node has, and check that the pieces fit
///
/// Lists the system, its limits, each GPU or NPU, the driver and the PyTorch that a job would use,
/// without importing it. No GPU and no PyTorch are facts; the gates make errors of them.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  mlvet sysinfo
  mlvet sysinfo --deep --format markdown > report.md
  mlvet sysinfo --require-gpus 8 --min-free-memory 90% --require-torch --quiet")]
pub(super) struct Args {
    #[command(flatten)]
    torch: TorchFlags,

    /// Import PyTorch in a child, for what only it can tell
    #[arg(long)]
    deep: bool,

    /// Give a driver or Python this long to answer [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,

    /// Fail unless N GPUs or NPUs are usable
    #[arg(long, value_name = "N", help_heading = "Gates")]
    require_gpus: Option<u32>,

    /// Fail unless each usable one has this much free, such as 70GiB or 90%
    #[arg(long, value_name = "SIZE", help_heading = "Gates")]
    min_free_memory: Option<Size>,

    /// Fail unless PyTorch is installed
    #[arg(long, help_heading = "Gates")]
    require_torch: bool,

    #[command(flatten)]
    check: CheckFlags,
}

impl Args {
    pub(super) fn run(self) -> anyhow::Result<ExitCode> {
        let mut options = SysinfoOptions::default();
        options.torch = self.torch.choice();
        options.deep = self.deep;
        options.timeout = self.timeout.unwrap_or(options.timeout);
        options.require_gpus = self.require_gpus.unwrap_or(0);
        options.min_free_memory = self.min_free_memory;
        options.require_torch = self.require_torch;
        self.check.run(move |run| {
            options.run = run;
            mlvet::sysinfo(&options)
        })
    }
}
