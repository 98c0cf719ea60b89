//! Tests that make files and run the real binary, or the public library, on them.

mod ascend;
mod command_line;
mod damage;
mod discovery;
mod library;
mod nvtx;
mod outside;
mod ranks;
mod support;
mod torch;
