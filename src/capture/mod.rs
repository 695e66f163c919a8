//! Records what a command changes, with the old contents.
//!
//! Before a command, the workspace's `baseline` is brought up to date: a copy of its files in the state folder, which
//! all sessions share. Afterwards, `compare` finds what differs from it, and `keep` turns that into steps. A `marker`
//! stands while the command runs. Through it other shells tell of their changes, and a resume finds an interrupted run.

mod authors;
mod baseline;
mod compare;
mod keep;
mod manifest;
mod marker;
mod read;
mod set_aside;
mod tracker;
mod workplace;

pub use self::marker::{announce, running_beside};
pub use self::tracker::{Capture, CapturedChanges, Tracker};
pub use self::workplace::Workplace;
