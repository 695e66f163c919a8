//! What other sessions left unfinished, read from their journals.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;

use camino::Utf8Path;

use super::progress::Progress;
use crate::history::ChangeLog;
use crate::history::journal::Records;
use crate::history::record::Record;
use crate::host::state::StateFolder;
use crate::types::cancel::Cancel;
use crate::types::failure::{Failure, Result};
use crate::types::session_name::SessionName;
use crate::types::workbench::PlanStep;

pub struct EarlierSession {
    pub name: SessionName,
    pub is_live: bool,
    pub progress: Progress,
    pub changes: ChangeLog,
}

/// The sessions but `own` whose plans have open steps, newest first, and a sentence for each unreadable journal.
/// A step is also closed once a later plan has completed one with the same words.
pub fn unfinished_sessions(
    state: &StateFolder,
    workspace: &Utf8Path,
    own: &SessionName,
    cancel: &dyn Cancel,
) -> Result<(Vec<EarlierSession>, Vec<String>)> {
    let names = state.notebook(workspace).planners().map_err(|error| Failure::io("list earlier plans", error))?;
    let (mut sessions, mut faults) = (Vec::new(), Vec::new());
    for name in names {
        cancel.check()?;
        match read(&name, state, workspace) {
            Ok(session) => sessions.extend(session),
            // It has been pruned.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => faults.push(format!("The plan of session {name} cannot be read: {error}.")),
        }
    }
    sessions.sort_by_key(|(session, _)| Reverse(session.progress.planned_ms));
    let (mut completed_later, mut unfinished) = (HashSet::new(), Vec::new());
    for (session, completed) in sessions {
        let is_left = |step: &PlanStep| step.is_open() && !completed_later.contains(&words(step));
        if session.name != *own && session.progress.steps.iter().any(is_left) {
            unfinished.push(session);
        }
        completed_later.extend(completed);
    }
    Ok((unfinished, faults))
}

/// With every step that the session ever completed. `None` if its name now belongs to another workspace.
fn read(
    name: &SessionName,
    state: &StateFolder,
    workspace: &Utf8Path,
) -> io::Result<Option<(EarlierSession, HashSet<String>)>> {
    let folder = state.session(name);
    let journal = folder.read_journal()?;
    let mut records = Records::new(&journal)?;
    let (mut progress, mut changes, mut completed) = (Progress::default(), ChangeLog::default(), HashSet::new());
    while let Some((_, record)) = records.next()? {
        match &record {
            Record::Start(start) if start.workspace.first().is_none_or(|own| own != workspace) => return Ok(None),
            Record::Ran(ran) => ran.commits.iter().for_each(|commit| progress.absorb_commit(commit)),
            Record::Entry(entry) if !entry.event.repeat => {
                progress.absorb(entry);
                let steps = entry.event.data.workbench.steps.iter().flatten();
                completed.extend(steps.filter(|step| !step.is_open()).map(words));
            }
            _ => {}
        }
        changes.absorb_record(record);
    }
    Ok(Some((EarlierSession { name: name.clone(), is_live: folder.is_live(), progress, changes }, completed)))
}

fn words(step: &PlanStep) -> String {
    step.step.trim_end_matches('.').to_lowercase()
}
