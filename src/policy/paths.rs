//! The file rules applied to one path, with the words of each refusal.

use super::files::{Access, FileRules};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

pub fn check_visible(files: &FileRules, path: &RelPath, is_folder: bool) -> Result<()> {
    files.hiding_rule(path, is_folder).map_or(Ok(()), |rule| Err(hidden(path, rule)))
}

/// Whether `path` may change, and if so, any reason to ask first. Scopes such as `*.py` say nothing of folders, so
/// a folder that changes along with its contents is judged by those.
pub fn check_change(files: &FileRules, path: &RelPath, is_folder: bool, by_contents: bool) -> Result<Option<String>> {
    let scope = || match files.write_scope() {
        Some([]) => "No path may change.".to_owned(),
        Some(globs) => format!("Only paths that match these may change: {}", globs.join(", ")),
        None => "Make the change in another file, or tell the user what is needed.".to_owned(),
    };
    match files.access(path, is_folder) {
        Access::Hidden(rule) => Err(hidden(path, rule)),
        _ if files.is_read_only() => Err(denied("the session is read-only. Describe the change instead.".into())),
        Access::Protected(rule) => {
            if let Some(reservation) = files.reservation(path, is_folder).filter(|it| it.rule == rule) {
                return Err(reservation.refusal(path));
            }
            Err(denied(format!("{path} is protected (rule: {rule}): it can be read, but not changed. {}", scope())))
        }
        Access::OutOfScope if !by_contents => Err(denied(format!("{path} is outside the write scope. {}", scope()))),
        Access::Ask(glob) if !by_contents => Ok(Some(format!("{path} matches the ask rule {glob}"))),
        _ => Ok(None),
    }
}

fn hidden(path: &RelPath, rule: &str) -> Failure {
    denied(format!(
        "{path} is hidden (rule: {rule}): it cannot be read, listed, searched or changed. Work with the files that \
         `list` shows, or ask the user for what you need."
    ))
}

pub(super) fn denied(message: String) -> Failure {
    Failure::new(Code::PolicyDenied, format!("denied by policy: {message}"))
}
