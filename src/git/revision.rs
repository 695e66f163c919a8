//! From a revision as a model spelled it to commits.
//!
//! git is given only the ids of commits. A blob's id, or a tree's, would reach content without naming its path.

use super::program::GitProgram;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::clipped;

const REVISION_BYTES: usize = 256;

pub struct CommitId(String);

pub enum Revisions {
    One(CommitId),
    /// With `..` or `...` between them.
    Range(CommitId, &'static str, CommitId),
}

/// Refuses options, and the forms that look up a path or search the messages of all commits.
pub fn check_spelling(rev: &str) -> Result<()> {
    let is_odd = |part: &str| part.starts_with(['-', '^']);
    let has_odd_character = rev.contains(|c: char| c.is_control() || c == ':');
    if rev.len() > REVISION_BYTES || has_odd_character || rev.contains("^{/") || ends(rev).into_iter().any(is_odd) {
        return Err(Failure::arguments(format!(
            "{:?} is not a revision. `rev` takes no options, only a commit such as HEAD~2, main or an id; a range A..B \
             for diff and log; or REV:path for show.",
            clipped(rev, 80)
        )));
    }
    Ok(())
}

fn split(rev: &str) -> Option<(&str, &'static str, &str)> {
    ["...", ".."].into_iter().find_map(|dots| rev.split_once(dots).map(|(from, to)| (from, dots, to)))
}

fn ends(rev: &str) -> [&str; 2] {
    split(rev).map_or([rev; 2], |(from, _, to)| [from, to])
}

impl CommitId {
    /// An empty `rev` is HEAD.
    pub fn of(rev: &str, git: &GitProgram) -> Result<Self> {
        if split(rev).is_some() {
            return Err(Failure::arguments("only `diff` and `log` take a range. Name one commit as `rev`."));
        }
        Self::find(rev, git)?.ok_or_else(|| {
            let message = match rev {
                "" | "HEAD" => "this branch has no commit yet. `status` shows its files.".to_owned(),
                _ => {
                    let advice = "`log` lists them. A range is A..B, and a file goes in `path`";
                    format!("{:?} names no commit here. {advice}.", clipped(rev, 80))
                }
            };
            Failure::new(Code::NotFound, message)
        })
    }

    pub(super) fn find(rev: &str, git: &GitProgram) -> Result<Option<Self>> {
        check_spelling(rev)?;
        let rev = if rev.is_empty() { "HEAD" } else { rev };
        match git.run(&["rev-parse", "--verify", "--quiet", &format!("{rev}^{{commit}}")])? {
            (0, printed) => {
                let id = String::from_utf8_lossy(&printed).trim().to_owned();
                Ok(id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(Self(id)))
            }
            (1, _) => Ok(None),
            // git dies over a reflog entry or an upstream that is not there.
            _ if rev.contains("@{") => Ok(None),
            (status, _) => Err(git.failure(status)),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Revisions {
    pub fn of(rev: &str, git: &GitProgram) -> Result<Self> {
        Ok(match split(rev) {
            Some((from, dots, to)) => Self::Range(CommitId::of(from, git)?, dots, CommitId::of(to, git)?),
            None => Self::One(CommitId::of(rev, git)?),
        })
    }

    pub fn argument(&self) -> String {
        match self {
            Self::One(commit) => commit.0.clone(),
            Self::Range(from, dots, to) => format!("{}{dots}{}", from.0, to.0),
        }
    }
}
