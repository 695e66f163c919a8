//! The fixed limits that several layers share. docs/protocol.md lists them for users.

pub const MIB: usize = 1 << 20;

pub const REQUEST_BYTES: usize = 16 * MIB;
pub const DEFAULT_OUTPUT_BYTES: usize = 16 * 1024;
pub const MIN_OUTPUT_BYTES: usize = 1024;
pub const NOTE_BYTES: usize = 1024;
pub const PATH_BYTES: usize = 4096;
/// Edits hold a file in memory.
pub const EDIT_FILE_BYTES: u64 = 64 * MIB as u64;
/// Everything that a change replaces, moves or deletes is first copied for undo.
pub const CHANGE_BYTES: u64 = 1024 * MIB as u64;
pub const CHANGE_PATHS: usize = 50_000;
/// How much of a workspace is copied, so that what commands replace can be put back.
pub const BASELINE_BYTES: u64 = 512 * MIB as u64;
/// How much of one command's work is recorded, old and new contents together.
pub const CAPTURE_BYTES: u64 = 256 * MIB as u64;
pub const CAPTURE_PATHS: usize = 20_000;
/// Once a session has stored this much, its side effects are no longer recorded.
pub const SIDE_EFFECT_BYTES: u64 = 1024 * MIB as u64;
pub const LOG_BYTES: u64 = 64 * MIB as u64;
/// Entries in any list inside an event's `data`.
pub const DATA_ITEMS: usize = 200;
