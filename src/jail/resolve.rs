//! From a path as a model spelled it to the place that it means.
//!
//! Nothing outside the workspace is ever looked at, so an escape reads the same whether or not its target exists.

use std::collections::VecDeque;

use super::folder::{FileKind, Stat};
use super::root::Jail;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::PATH_BYTES;
use crate::types::path::RelPath;
use crate::types::reply::clipped;

/// The kernel's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FinalLink {
    Follow,
    Keep,
}

#[derive(Debug)]
pub struct Resolved {
    /// Free of symlinks, but for a final one that was kept.
    pub path: RelPath,
    /// The same place as spelled before each symlink was followed. Policy judges these too.
    pub aliases: Vec<RelPath>,
    /// `None` if nothing is there.
    pub stat: Option<Stat>,
}

impl Jail {
    pub fn resolve(&self, spelled: &str, final_link: FinalLink) -> Result<Resolved> {
        if spelled.contains('\0') {
            return Err(Failure::arguments("a path cannot hold a NUL character. Send the path without it."));
        }
        if spelled.len() > PATH_BYTES {
            return Err(Failure::arguments(format!("a path may hold {PATH_BYTES} bytes. Send a shorter one.")));
        }
        let unreadable = |error| Failure::io(format_args!("look up {}", clipped(spelled, 300)), error);
        let mut remaining = VecDeque::new();
        let mut here = self.start(RelPath::root(), spelled, &mut remaining).ok_or_else(|| escape(spelled, false))?;
        let mut aliases = Vec::new();
        let mut links = 0;
        while let Some(name) = remaining.pop_front() {
            if name == ".." {
                here = here
                    .parent()
                    .or_else(|| self.step_out(&mut remaining))
                    .ok_or_else(|| escape(spelled, links > 0))?;
                continue;
            }
            let next = here.join(&name);
            let stat = self.stat(&next).map_err(unreadable)?;
            let is_link = stat.is_some_and(|stat| stat.kind == FileKind::Symlink);
            if remaining.is_empty() && (!is_link || final_link == FinalLink::Keep) {
                return Ok(Resolved { path: next, aliases, stat });
            }
            if !is_link {
                here = next;
                continue;
            }
            links += 1;
            if links > MAX_LINKS {
                let message = format!("{} leads into a loop of symlinks. Name the real file.", clipped(spelled, 300));
                return Err(Failure::new(Code::Io, message));
            }
            let target = self.link_target(&next).map_err(unreadable)?;
            aliases.extend(lexically_joined(next, &remaining));
            here = self.start(here, &target, &mut remaining).ok_or_else(|| escape(spelled, true))?;
        }
        let stat = self.stat(&here).map_err(unreadable)?;
        Ok(Resolved { path: here, aliases, stat })
    }

    /// Queues the names of `path` and says where walking them begins.
    fn start(&self, here: RelPath, path: &str, remaining: &mut VecDeque<String>) -> Option<RelPath> {
        for name in path.rsplit('/').filter(|name| !matches!(*name, "" | ".")) {
            remaining.push_front(name.to_owned());
        }
        if path.starts_with('/') { self.reenter(Vec::new(), remaining) } else { Some(here) }
    }

    /// Takes `..` at the root, for a path such as `../project/a.txt`.
    fn step_out(&self, remaining: &mut VecDeque<String>) -> Option<RelPath> {
        let mut outside: Vec<String> = self.location().iter().skip(1).map(String::from).collect();
        outside.pop();
        self.reenter(outside, remaining)
    }

    /// Walks from a folder above the workspace, only ever along the workspace's own path, until it is entered.
    fn reenter(&self, mut outside: Vec<String>, remaining: &mut VecDeque<String>) -> Option<RelPath> {
        loop {
            let spellings = || self.spellings().iter().map(|spelling| spelling.iter().skip(1));
            if spellings().any(|names| names.eq(&outside)) {
                return Some(RelPath::root());
            }
            if !spellings().any(|names| names.take(outside.len()).eq(&outside)) {
                return None;
            }
            match remaining.pop_front()? {
                name if name == ".." => drop(outside.pop()),
                name => outside.push(name),
            }
        }
    }
}

fn lexically_joined(from: RelPath, remaining: &VecDeque<String>) -> Option<RelPath> {
    remaining.iter().try_fold(from, |path, name| if name == ".." { path.parent() } else { Some(path.join(name)) })
}

fn escape(spelled: &str, by_link: bool) -> Failure {
    let how = if by_link { "leads through a symlink to a place" } else { "is" };
    let spelled = clipped(spelled, 300);
    let advice = "Use a path inside it, relative to its root; `list` shows them.";
    Failure::new(Code::PathEscape, format!("path escapes root: {spelled} {how} outside the workspace. {advice}"))
}
