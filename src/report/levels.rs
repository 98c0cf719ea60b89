//! The user's say on how severe each rule is.

use super::{Error, Finding, Rule, Severity};

/// What to do with the findings of a rule, in place of its default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Report them as errors.
    Deny,
    /// Report them as warnings.
    Warn,
    /// Leave them out.
    Allow,
}

/// Decides each finding's severity: default < other options < chosen levels < strict.
#[derive(Clone, Debug, Default)]
pub(crate) struct Levels {
    raised: Vec<&'static str>,
    chosen: Vec<(String, Level)>,
    strict: bool,
}

impl Levels {
    /// Fails if a prefix in `chosen` names none of `rules`.
    pub(crate) fn new(rules: &[&'static Rule], chosen: &[(String, Level)], strict: bool) -> Result<Self, Error> {
        for (prefix, _) in chosen {
            Rule::select(rules, prefix)?;
        }
        Ok(Levels { raised: Vec::new(), chosen: chosen.to_vec(), strict })
    }

    /// Makes errors of the rules under `prefix`, unless the user chose a level for them.
    pub(crate) fn raise(&mut self, prefix: &'static str) {
        self.raised.push(prefix);
    }

    /// Whether any of `findings` will be an error.
    pub(crate) fn fail(&self, findings: &[Finding]) -> bool {
        findings.iter().any(|finding| self.severity(finding) == Some(Severity::Error))
    }

    pub(super) fn apply(&self, finding: Finding) -> Option<Finding> {
        Some(Finding { severity: self.severity(&finding)?, ..finding })
    }

    fn severity(&self, finding: &Finding) -> Option<Severity> {
        let mut severity = finding.severity;
        if self.raised.iter().any(|prefix| finding.rule.starts_with(prefix)) {
            severity = Severity::Error;
        }
        // Of prefixes that are equally long, `max_by_key` takes the last.
        let matching = self.chosen.iter().filter(|(prefix, _)| finding.rule.starts_with(prefix.as_str()));
        match matching.max_by_key(|(prefix, _)| prefix.len()) {
            Some((_, Level::Deny)) => severity = Severity::Error,
            Some((_, Level::Warn)) => severity = Severity::Warning,
            Some((_, Level::Allow)) => return None,
            None => {}
        }
        if self.strict && severity == Severity::Warning {
            severity = Severity::Error;
        }
        Some(severity)
    }
}
