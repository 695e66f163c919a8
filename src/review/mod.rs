//! Reviewing a diff: a finding stands only on a line that the change added, quoted exactly.

#![allow(dead_code)]

pub mod file;
pub mod finding;
