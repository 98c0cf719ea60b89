//! No false pass and no crash: properties of every format, the limits, and a file system that misbehaves.

mod files;
mod limits;
mod properties;
