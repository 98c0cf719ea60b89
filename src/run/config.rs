//! A project's settings, as the checks use them. `config/file.rs` reads them.

use std::path::{Path, PathBuf};

use crate::report::{Layer, Patterns};

/// The settings in `mlvet.toml`, or under `[tool.mlvet]` in `pyproject.toml`. The default is none.
/// Other options win over them.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub(crate) path: Option<PathBuf>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) excludes: Vec<Patterns>,
    /// The seed count, channels, faces, height and width of datasets.
    pub(crate) dimensions: [Option<u64>; 5],
}

impl Config {
    /// The file that they came from.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(super) fn excludes(&self, path: &Path) -> bool {
        self.excludes.iter().any(|patterns| patterns.name(path))
    }

    /// Whether `path` is excluded, or lies in a folder that is.
    pub(super) fn covers(&self, path: &Path) -> bool {
        self.excludes.iter().any(|patterns| patterns.cover(path))
    }
}
