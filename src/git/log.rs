//! `log`: a line for each commit, newest first.

use super::program::GitProgram;
use super::revision::Revisions;
use super::view::RepositoryView;
use crate::types::failure::Result;

/// No path starts with a slash, so that marks a commit among the paths.
const FORMAT: &str = "--format=/%h %ad %an%d: %s";

/// The first `count` commits that changed something which may be shown, or all if there are fewer.
/// `follows` goes on past the renames of a file.
pub fn log(
    git: &GitProgram,
    view: &RepositoryView,
    revisions: &Revisions,
    follows: bool,
    count: usize,
) -> Result<Vec<String>> {
    let (revisions, limit) = (revisions.argument(), view.limit());
    let renames = if follows { "--follow" } else { "--no-renames" };
    let mut asked = count.saturating_add(16);
    loop {
        let most = format!("--max-count={}", asked.min(i32::MAX as usize));
        let command = ["log", FORMAT, "--date=short", "--name-only", "-z", "-c", renames, &most, &revisions, "--"];
        let printed = git.text(&[&command[..], limit.as_deref().as_slice()].concat())?;
        let commits = commits(&printed);
        // An empty commit, or a merge that adds nothing of its own, has no paths. When git follows a file, it gives
        // even the merges that have nothing to do with it.
        let is_shown = |paths: &[&str]| match paths {
            [] => !follows,
            _ => paths.iter().any(|path| view.shown_from_top(path).is_some()),
        };
        let shown = commits.iter().filter(|(_, paths)| is_shown(paths)).take(count);
        let lines: Vec<_> = shown.map(|(line, _)| format!("{line}\n")).collect();
        if lines.len() == count || commits.len() < asked {
            return Ok(lines);
        }
        asked = asked.saturating_mul(4);
    }
}

fn commits(printed: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commits: Vec<(&str, Vec<&str>)> = Vec::new();
    for field in printed.split('\0').filter(|field| !field.is_empty()) {
        match (field.strip_prefix('/'), commits.last_mut()) {
            (Some(line), _) => commits.push((line, Vec::new())),
            (None, Some((_, paths))) if paths.is_empty() => paths.push(field.strip_prefix('\n').unwrap_or(field)),
            (None, Some((_, paths))) => paths.push(field),
            (None, None) => {}
        }
    }
    commits
}
