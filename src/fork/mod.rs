//! Copies of a workspace whose tests run the copy's own code.
//!
//! The original is only ever read. The copy is reached through handles that follow no symlink and cross no mount, and
//! a file in it is replaced, never written over, so nothing that was planted there can lead a write elsewhere.

#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod content;
mod error;
mod git;
mod git_check;
mod handle;
mod links;
mod mirror;
mod place;
mod record;
mod relocate;
mod stamp;
mod target;
mod workers;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::error::ForkError;
use self::error::{At, ForkResult};
use self::handle::FolderHandle;
pub use self::mirror::ForkSummary;
use self::mirror::Mirror;
use self::record::ForkRecord;
use self::relocate::Relocation;
use self::stamp::CopyStamps;
use crate::host::spellings;
use crate::host::state::StateFolder;
use crate::types::cancel::{Cancel, Never};

#[derive(Clone, Copy, Default)]
pub struct ForkOptions {
    /// Bring an earlier fork back to match the workspace.
    pub reset: bool,
    /// Keep only each repository's present commit.
    pub no_history: bool,
}

/// Copies `workspace` to the new or empty folder `to`, and keeps no record of it. `left_out` holds real, absolute
/// paths.
pub fn copy_tree(
    workspace: &Utf8Path,
    to: &Utf8Path,
    left_out: &[Utf8PathBuf],
    cancel: &dyn Cancel,
) -> ForkResult<ForkSummary> {
    let (source, copy) = target::locate(workspace, to)?;
    let folder = target::open_empty(&copy)?;
    let relocation = Relocation::new(source, copy, spellings(workspace));
    let (summary, _) = fill(&relocation, folder, left_out, &CopyStamps::default(), false, cancel)?;
    Ok(summary)
}

/// Makes or resets a fork. The state folder remembers it, which is what allows a later reset.
pub fn fork(workspace: &Utf8Path, to: &Utf8Path, options: ForkOptions, state: &StateFolder) -> ForkResult<ForkSummary> {
    let (source, copy) = target::locate(workspace, to)?;
    if state.location().starts_with(&copy) {
        return Err(ForkError::Refused(format!("{copy} holds the state folder; choose another --state-dir")));
    }
    let lock = state.lock_workspace(&copy, &Never).map_err(|failure| ForkError::Failed(failure.reply.output))?;
    let (folder, mut record) = if options.reset && copy.exists() {
        let folder = FolderHandle::open(copy.as_std_path()).at(&copy).map_err(ForkError::into_refusal)?;
        let record = ForkRecord::find(state, &source, &copy, &folder)?;
        (folder, record)
    } else {
        let folder = target::open_empty(&copy)?;
        let record = ForkRecord::new(&source, &copy, &folder);
        ForkRecord::forget_removed(state);
        (folder, record)
    };
    // A reset that forgets the option must not bring the history in.
    record.no_history |= options.no_history;
    record.save(state)?;
    // A change that a crash cut short there is about to be wiped, so it must not be recovered later.
    lock.clear().at(lock.location())?;

    let relocation = Relocation::new(source, copy, spellings(workspace));
    // Another attempt's work must not show in this one.
    let mut left_out = ForkRecord::forks_inside(state, &relocation.source);
    left_out.push(state.location().to_owned());
    let filled = fill(&relocation, folder, &left_out, &record.stamps, record.no_history, &Never);
    let (mut summary, stamps) = filled.map_err(|error| {
        ForkError::Failed(format!("the copy in {to} is incomplete: {error}. Once that is mended, --reset finishes it"))
    })?;
    if stamps != record.stamps {
        record.stamps = stamps;
        record.save(state)?;
        stamp::wait_for_next_tick(&relocation.copy);
    }
    summary.notes.extend(relocation.environment_warning());
    Ok(summary)
}

fn fill(
    relocation: &Relocation,
    folder: FolderHandle,
    left_out: &[Utf8PathBuf],
    known: &CopyStamps,
    no_history: bool,
    cancel: &dyn Cancel,
) -> ForkResult<(ForkSummary, CopyStamps)> {
    let mut left_out = [left_out, std::slice::from_ref(&relocation.copy)].concat();
    if no_history {
        left_out.extend(git::folders_of(&relocation.source));
    }
    let is_rebuilt = |top: &std::path::Path| git::is_rebuilt(top, &relocation.source, no_history);
    let mirror = Mirror { relocation, known, left_out: &left_out, is_rebuilt: &is_rebuilt, only: None };
    let mut tally = mirror.run(folder, cancel)?;
    for top in std::mem::take(&mut tally.repositories) {
        tally.absorb(git::rebuild(&top, relocation, known, no_history, cancel)?);
    }
    tally.summary.notes.extend(relocation.warning(tally.summary.relocated));
    Ok((tally.summary, CopyStamps::new(tally.stamps)))
}
