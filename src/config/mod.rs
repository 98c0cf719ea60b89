//! The list of all rules, and the levels that a run's settings give them.

use crate::report::{Error, Levels, Rule};
use crate::run::{RunOptions, walk};
use crate::{dataset, node, profile};

/// Every rule, by id.
pub(crate) fn rules() -> Vec<&'static Rule> {
    let mut rules = [&[walk::RULES], dataset::RULES, &node::rules(), profile::RULES].concat().concat();
    rules.sort_by_key(|rule| rule.id);
    rules
}

pub(crate) fn levels(options: &RunOptions) -> Result<Levels, Error> {
    Levels::new(&rules(), &options.levels, options.strict)
}
