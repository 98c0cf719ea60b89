//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;
use std::io::{self, Write};

use mlvet::{Finding, Report};
use serde_json::{Value, json};

use super::escape::percent;
use super::github::in_workspace;
use super::{describe, escape, rules};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub(super) fn report<S>(out: &mut dyn Write, report: &Report<S>) -> io::Result<()> {
    let used: BTreeMap<_, _> = report.findings.iter().map(|finding| (finding.rule, finding)).collect();
    let (ids, known) = (Vec::from_iter(used.keys()), mlvet::rules(None).map_err(io::Error::other)?);
    let rule = |finding: &&Finding| match known.iter().find(|rule| rule.id == finding.rule) {
        Some(rule) => json!({
            "id": rule.id,
            "shortDescription": message([rules::gist(rule).to_owned()]),
            "fullDescription": message([rule.what.to_owned()]),
            "help": message([rule.what.to_owned(), rule.why.to_owned()]),
            "defaultConfiguration": {"level": rule.level},
            "properties": {"tags": [rule.class]},
        }),
        // It is from the user's own catalogue.
        None => json!({"id": finding.rule}),
    };
    let result = |finding: &Finding| {
        // Code scanning refuses a result with no location.
        let file = describe::file(report, finding);
        let path = file.unwrap_or(".");
        let name = finding.path.clone().filter(|_| file.is_none()).or(finding.pointer.clone());
        let related = finding.related.iter().filter(|_| file.is_some()).enumerate().map(|(id, it)| {
            let mut location = location(it.path.as_deref().unwrap_or(path), it.line, &it.pointer);
            location["id"] = json!(id);
            location
        });
        json!({
            "ruleId": finding.rule,
            "ruleIndex": ids.partition_point(|id| **id < finding.rule),
            "level": finding.severity,
            "message": message([finding.message.clone()].into_iter().chain(describe::details(finding))),
            "locations": [location(path, finding.line, &name)],
            "relatedLocations": Vec::from_iter(related),
            "occurrenceCount": finding.count.max(1),
        })
    };
    let run = json!({
        "tool": {"driver": {
            "name": "mlvet",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Vec::from_iter(used.values().map(rule)),
        }},
        "columnKind": "unicodeCodePoints",
        "results": Vec::from_iter(report.findings.iter().map(result)),
    });
    super::json(out, &json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

/// In a message, `{0}` is a placeholder and `[text](target)` a link.
fn message(lines: impl IntoIterator<Item = String>) -> Value {
    let safe = |line: String| escape(&line).replace('{', "{{").replace('}', "}}").replace("](", "] (");
    json!({"text": lines.into_iter().map(safe).collect::<Vec<_>>().join("\n")})
}

fn location(path: &str, line: Option<u64>, pointer: &Option<String>) -> Value {
    let uri = percent(&in_workspace(path), |c| c.is_ascii_alphanumeric() || "/-._~".contains(c));
    let uri = if uri.starts_with('/') { format!("file://{uri}") } else { uri };
    let mut location = json!({"physicalLocation": {"artifactLocation": {"uri": uri}}});
    // SARIF has no column in bytes, so only the message gives it.
    if let Some(line) = line.filter(|&line| line > 0) {
        location["physicalLocation"]["region"] = json!({"startLine": line});
    }
    if let Some(pointer) = pointer {
        location["logicalLocations"] = json!([{"fullyQualifiedName": pointer}]);
    }
    location
}
