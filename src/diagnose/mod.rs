//! From an error message to its likely cause and a fix.

mod catalog;

use self::catalog::Catalog;

/// The id and the fix of the known failure that `message` tells of.
pub(crate) fn identify(message: &str) -> Option<(&'static str, &'static str)> {
    Catalog::built_in().find(message).map(|entry| (&entry.id[..], &entry.fix[..]))
}

pub(crate) fn fix_for(message: &str) -> Option<&'static str> {
    identify(message).map(|(_, fix)| fix)
}
