//! The list of all rules, and the levels that a run's settings give them.

use crate::report::{Error, Levels, Rule};
use crate::run::{RunOptions, walk};
use crate::{dataset, diagnose, node, profile, replay};

/// Every rule, by id.
pub(crate) fn rules() -> Vec<&'static Rule> {
    let mut rules =
        [&[walk::RULES], dataset::RULES, &node::rules(), profile::RULES, &replay::all_rules()].concat().concat();
    rules.extend(diagnose::rules());
    rules.sort_by_key(|rule| rule.id);
    rules
}

pub(crate) fn levels(options: &RunOptions) -> Result<Levels, Error> {
    levels_with(options, Vec::new())
}

/// The same, where the user has `more` rules of their own.
pub(crate) fn levels_with(options: &RunOptions, more: Vec<&'static Rule>) -> Result<Levels, Error> {
    // The list parses the catalogue, which is worth it only if there is a name to check.
    let known = if options.levels.is_empty() { more } else { [rules(), more].concat() };
    Levels::new(&known, &options.levels, options.strict)
}
