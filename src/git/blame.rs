//! `blame`: each line of a file, with the commit that last changed it.

use std::collections::HashMap;
use std::time::{Duration, UNIX_EPOCH};

use super::program::GitProgram;
use super::revision::CommitId;
use super::view::{RepositoryView, unquoted};
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::{Reply, clipped};

const ID_LENGTH: usize = 8;
const NOTED_COMMITS: usize = 5;
/// The end of the year 9999, past which no date can be written.
const LAST_SECOND: i64 = 253_402_300_799;

/// Without `commit`, the file as it is now. `line` counts from 1.
pub fn blame(
    git: &GitProgram,
    view: &RepositoryView,
    commit: Option<&CommitId>,
    line: u64,
    lines: Option<u64>,
) -> Result<Reply> {
    let range = match lines {
        Some(lines) => Some(format!("-L{line},+{lines}")),
        None => (line > 1).then(|| format!("-L{line},")),
    };
    let mut arguments = vec!["blame", "--line-porcelain", "--no-textconv"];
    let pathspec = view.pathspec();
    arguments.extend(range.as_deref().into_iter().chain(commit.map(CommitId::as_str)).chain(["--", &pathspec]));
    let printed = git.text(&arguments)?;
    if printed.contains('\0') {
        let message = format!("git takes {} for binary, so it has no lines to blame. `log` works on it.", view.path);
        return Err(Failure::new(Code::Binary, message));
    }

    let (mut output, mut subjects) = (String::new(), Vec::new());
    let (mut first, mut fields) = (None, HashMap::new());
    for row in printed.split_terminator('\n') {
        let Some(text) = row.strip_prefix('\t') else {
            first = first.or(Some(row));
            fields.extend(row.split_once(' '));
            continue;
        };
        let mut words = first.take().unwrap_or_default().split(' ');
        let (id, number) = (words.next().and_then(|id| id.get(..ID_LENGTH)).unwrap_or_default(), words.nth(1));
        let field = |name| fields.get(name).copied().unwrap_or_default();
        let origin = if id.bytes().all(|digit| digit == b'0') {
            "(not committed)".to_owned()
        } else if unquoted(field("filename")).and_then(|path| view.shown_from_top(&path)).is_none() {
            // git follows a rename to wherever the file was before.
            "(from a path that is not shown)".to_owned()
        } else {
            let subject = format!("{id} {:?}", clipped(field("summary"), 80));
            if subjects.len() <= NOTED_COMMITS && !subjects.contains(&subject) {
                subjects.push(subject);
            }
            format!("{id} {} {}", date(field("author-time"), field("author-tz")), field("author"))
        };
        output += &format!("{origin} {}:{text}\n", number.unwrap_or_default());
        fields.clear();
    }
    let note = (1..=NOTED_COMMITS).contains(&subjects.len()).then(|| format!("Commits: {}.", subjects.join(", ")));
    Ok(Reply::new(output).notes(note))
}

/// The day where the author was, as `log` gives it. `zone` is like `-0530`.
fn date(seconds: &str, zone: &str) -> String {
    let zone = i64::from(zone.parse::<i16>().unwrap_or(0));
    let local = seconds.parse::<i64>().unwrap_or(0).saturating_add(zone / 100 * 3600 + zone % 100 * 60);
    let time = UNIX_EPOCH + Duration::from_secs(local.clamp(0, LAST_SECOND) as u64);
    humantime::format_rfc3339_seconds(time).to_string()[.."2000-01-01".len()].to_owned()
}
