//! Which files under the user's paths are archives to check.

use std::collections::HashSet;
use std::path::{Path, PathBuf, absolute};

use super::archive::NOT_AN_ARCHIVE;
use crate::report::{Finding, rules};
use crate::run::Config;
use crate::run::walk::{self, Walk, What};

rules! {
    NOTHING = "dataset/nothing-to-check", Error, Dataset,
    what: "A folder or a pattern has no `*.npz` file.",
    why: "A pass on an empty folder would hide that the data is not where the job will look for it.";
}

fn is_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // macOS keeps a file's attributes in `._NAME` on other systems' disks.
    name.to_ascii_lowercase().ends_with(".npz") && !name.starts_with("._")
}

/// The files that were named, and the `*.npz` among those that were found.
pub(super) fn discover(paths: &[PathBuf], config: &Config, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = Vec::new();
    let mut spellings = HashSet::new();
    for tree in (Walk { config, is_leaf: &|_| false, is_input: &is_archive }).over(paths) {
        let (first_file, first_finding) = (files.len(), findings.len());
        // A `val.npz` that is a link to `train.npz` is the very leak that is looked for.
        if tree.entries.is_empty() && tree.argument.is_file() && !spellings.contains(&absolute(&tree.argument).ok()) {
            files.push(tree.argument.clone());
        }
        let excluded = tree.exclusions(is_archive);
        for entry in tree.entries {
            let is_wanted =
                is_archive(&entry.path) || (entry.depth == 0 && (!tree.is_pattern || entry.path == tree.argument));
            match entry.what {
                What::File { .. } if is_wanted => files.push(entry.path),
                What::Stream if is_wanted => {
                    let message = "this is a stream, and an archive's directory is at its end";
                    findings.push(
                        NOT_AN_ARCHIVE.finding(message, "save it to a file, and check that.").in_file(&entry.path),
                    );
                }
                What::Failed(error) if is_wanted || !entry.path.is_symlink() => {
                    findings.push(walk::failure(&entry.path, &error))
                }
                _ => {}
            }
        }
        spellings.extend(files[first_file..].iter().map(|file| absolute(file).ok()));
        if (files.len(), findings.len()) == (first_file, first_finding) && !tree.has_repeats {
            let fix = "give the folder that holds the archives, or name a file directly if it has another ending.";
            let why = if excluded.is_some() { "all that is here is excluded" } else { "there is no `*.npz` here" };
            findings.push(NOTHING.finding(format!("nothing to check: {why}"), fix).in_file(&tree.argument));
        }
        findings.extend(excluded);
    }
    files
}
