//! Reading a recorded session without resuming it.

use std::io;

use super::exit::EarlyExit;
use crate::history::journal::Records;
use crate::history::record::Record;
use crate::host::state::StateFolder;
use crate::types::session_name::SessionName;

pub fn each_record(
    name: &SessionName,
    state: &StateFolder,
    mut visit: impl FnMut(Record) -> Result<(), EarlyExit>,
) -> Result<(), EarlyExit> {
    let unreadable = |error: io::Error| {
        EarlyExit::Failed(match error.kind() {
            io::ErrorKind::NotFound => {
                format!("there is no session {name} in {}; `action-shell sessions` lists them", state.location())
            }
            _ => format!("cannot read session {name}: {error}"),
        })
    };
    let journal = state.session(name).read_journal().map_err(unreadable)?;
    let mut records = Records::new(&journal).map_err(unreadable)?;
    while let Some((_, record)) = records.next().map_err(unreadable)? {
        visit(record)?;
    }
    Ok(())
}

/// In UTC, to the second.
pub fn timestamp(unix_ms: u64) -> String {
    // The formatter refuses years past 9999.
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs((unix_ms / 1000).min(253_402_300_799));
    humantime::format_rfc3339_seconds(time).to_string()
}
