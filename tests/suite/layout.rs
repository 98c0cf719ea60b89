//! Imports point one way, as ARCHITECTURE.md says.

use std::fs;

/// Each folder may import those in later groups.
const LAYERS: [&[&str]; 6] =
    [&["config"], &["merge"], &["profile", "dataset", "node", "replay", "diagnose"], &["run"], &["input"], &["report"]];

#[test]
fn no_folder_imports_one_above_or_beside_it() {
    let layer = |folder: &str| LAYERS.iter().position(|group| group.contains(&folder));
    let import = regex::Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    let mut imports = 0;
    for entry in walkdir::WalkDir::new("src").min_depth(2).into_iter().map(Result::unwrap) {
        let own = entry.path().iter().nth(1).unwrap().to_str().unwrap();
        let Some(text) = layer(own).and(fs::read_to_string(entry.path()).ok()) else { continue };
        // Comments link to the public functions.
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<String>();
        for found in import.captures_iter(&code) {
            for other in found[1].split(|c: char| !c.is_alphanumeric()).filter(|it| *it != own && layer(it).is_some()) {
                assert!(
                    layer(other) > layer(own) || (own, other) == ("node", "diagnose"),
                    "{:?}: {other}",
                    entry.path()
                );
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "{imports}");
}
