//! A rule: one kind of problem, with its documentation.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Error, Finding, words};

/// How much a finding matters. The most severe sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// A consumer of the input will fail or be misled.
    Error,
    /// Probably a mistake.
    Warning,
    /// Information.
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        })
    }
}

impl Serialize for Severity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The part of a job that a finding concerns. It prints as `ProfileError` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Paths, flags and settings.
    Configuration,
    /// Training data.
    Dataset,
    /// Weights, tokenizers and templates.
    Model,
    /// The training loop.
    Training,
    /// The evaluation loop.
    Evaluation,
    /// Ranks and their communication.
    Distributed,
    /// Profiler output.
    Profile,
    /// Accelerators and their drivers.
    Device,
}

impl Class {
    pub(crate) const ALL: [Class; 8] = [
        Class::Configuration,
        Class::Dataset,
        Class::Model,
        Class::Training,
        Class::Evaluation,
        Class::Distributed,
        Class::Profile,
        Class::Device,
    ];
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}Error")
    }
}

impl Serialize for Class {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One kind of problem that mlvet looks for.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// The stable name, such as `trace/truncated`.
    pub id: &'static str,
    /// The severity of its findings unless an option changes it.
    pub level: Severity,
    /// The part of a job that it concerns.
    pub class: Class,
    /// What it means. The first sentence can stand alone.
    pub what: &'static str,
    /// Why it matters.
    pub why: &'static str,
}

impl Rule {
    /// A finding of this rule that has no place yet.
    pub(crate) fn finding(&self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding::new(self, message.into(), fix.into())
    }

    /// Those of `rules` whose id starts with `prefix`; there is at least one.
    pub(crate) fn select(rules: &[&'static Rule], prefix: &str) -> Result<Vec<&'static Rule>, Error> {
        let chosen: Vec<_> = rules.iter().copied().filter(|rule| rule.id.starts_with(prefix)).collect();
        if !chosen.is_empty() && !prefix.is_empty() {
            return Ok(chosen);
        }
        let ids = || rules.iter().map(|rule| rule.id);
        let without_group = ids().find(|id| id.split_once('/').is_some_and(|(_, name)| name == prefix));
        let nearest = without_group.or_else(|| words::nearest(prefix, ids()));
        Err(Error::UnknownRule { name: prefix.to_owned(), nearest })
    }
}

/// Declares a module's rules, and `RULES`, which lists them.
macro_rules! rules {
    ($($name:ident = $id:literal, $level:ident, $class:ident, what: $what:literal, why: $why:literal;)+) => {
        $(pub(crate) static $name: $crate::report::Rule = $crate::report::Rule {
            id: $id,
            level: $crate::report::Severity::$level,
            class: $crate::report::Class::$class,
            what: $what,
            why: $why,
        };)+
        pub(crate) static RULES: &[&$crate::report::Rule] = &[$(&$name),+];
    };
}
pub(crate) use rules;
