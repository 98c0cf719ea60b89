//! The known failures, which are data: the files in `catalog/`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

/// In the order in which they are tried.
const FILES: [&str; 7] = [
    include_str!("catalog/cuda.toml"),
    include_str!("catalog/accelerators.toml"),
    include_str!("catalog/distributed.toml"),
    include_str!("catalog/host.toml"),
    include_str!("catalog/data.toml"),
    include_str!("catalog/model.toml"),
    include_str!("catalog/training.toml"),
];

#[derive(Debug, Deserialize)]
pub(super) struct Entry {
    pub(super) id: String,
    literals: Vec<String>,
    pattern: Option<String>,
    unless: Option<String>,
    pub(super) fix: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Catalog {
    failure: Vec<Entry>,
}

impl Catalog {
    pub(super) fn built_in() -> &'static Self {
        static PARSED: LazyLock<Catalog> =
            LazyLock::new(|| toml::from_str(&FILES.join("\n")).expect("a test parses it"));
        &PARSED
    }

    /// The first entry that `text` matches.
    pub(super) fn find(&self, text: &str) -> Option<&Entry> {
        let matches = |pattern: &String| Regex::new(pattern).is_ok_and(|regex| regex.is_match(text));
        self.failure.iter().find(|entry| {
            entry.literals.iter().any(|literal| text.contains(literal))
                && entry.pattern.iter().all(matches)
                && !entry.unless.iter().any(matches)
        })
    }
}
