//! Finishes or rolls back a change that a crash cut short.

use std::io;

use super::journal::{Journal, entry_at};
use super::record::{Entry, Header, Intent};
use super::store::Store;
use super::transaction::Transaction;
use crate::host::lock::WorkspaceLock;
use crate::host::state::StateFolder;
use crate::host::stdio::tell;
use crate::jail::Jail;
use crate::types::failure::{Code, Failure, Result};

pub fn recover(jail: &Jail, state: &StateFolder, lock: &WorkspaceLock) -> Result<()> {
    settle_intent(jail, state, lock).map_err(|error| {
        // The state folder's location is for the operator, not the model.
        tell(format_args!("to give up on the unfinished change, delete {}", lock.location()));
        let message = format!("an earlier change was cut short and could not be rolled back: {error}. Tell the user.");
        Failure::new(Code::Io, message)
    })
}

fn settle_intent(jail: &Jail, state: &StateFolder, lock: &WorkspaceLock) -> io::Result<()> {
    let (bytes, is_swapping) = lock.intent()?;
    if bytes.is_empty() {
        return Ok(());
    }
    // A torn intent was never durable, so its commit had not begun.
    if let Ok(header) = serde_json::from_slice::<Header>(&bytes) {
        header.check()?;
        finish_or_roll_back(jail, state, &serde_json::from_slice(&bytes)?, is_swapping)?;
    }
    lock.clear()
}

fn finish_or_roll_back(jail: &Jail, state: &StateFolder, intent: &Intent<Entry>, is_swapping: bool) -> io::Result<()> {
    let Some(commit) = &intent.entry.commit else { return Ok(()) };
    let folder = state.session(&intent.session);
    let recorded = match folder.read_journal() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        journal => entry_at(&journal?, intent.journal_length)?,
    };
    if recorded.and_then(|entry| entry.commit).is_some_and(|recorded| recorded.token == commit.token) {
        return Ok(());
    }

    let transaction = Transaction { jail, store: &Store::new(folder.clone()), commit };
    if !is_swapping {
        return transaction.remove_staged().map_err(io::Error::other);
    }
    // People may have built on a change that looked whole, so that one is kept. But a session that is live, or has
    // gone on, has already reported this change as failed.
    if transaction.is_complete().map_err(io::Error::other)?
        && let Ok(Some(file)) = folder.try_lock(false)
        && let mut journal = Journal::resume(&folder, file, |_, _| {})?
        && journal.length() == intent.journal_length
    {
        transaction.settle(&commit.steps).map_err(io::Error::other)?;
        journal.append_durably(&intent.entry)?;
        tell(format_args!("finished a change of session {} that was cut short", intent.session));
        return Ok(());
    }
    let foreign = transaction.roll_back().map_err(io::Error::other)?;
    tell(format_args!("rolled back a change of session {} that was cut short", intent.session));
    for path in foreign {
        tell(format_args!("left {path} as it is: someone has changed it since"));
    }
    Ok(())
}
