//! The files in which a project tells agents how to work, such as `AGENTS.md`.

use crate::action::context::Context;
use crate::jail::{FileKind, FinalLink};
use crate::types::path::RelPath;

/// The visible ones in `folder`. Of two names for one file, only the first.
pub fn instructions_in(folder: &RelPath, context: &Context) -> Vec<RelPath> {
    let (mut paths, mut real) = (Vec::new(), Vec::new());
    for path in context.policy.rules.context.names().map(|name| folder.join(name)) {
        if let Ok(found) = context.view.locate(path.as_str(), FinalLink::Follow)
            && found.stat.is_some_and(|stat| stat.kind == FileKind::File)
            && !real.contains(&found.path)
        {
            real.push(found.path);
            paths.push(path);
        }
    }
    paths
}

/// Those below the root that are not ignored.
pub fn nested_instructions(context: &Context) -> Vec<RelPath> {
    let inventory = context.view.tree.inventory();
    let is_named = |path: &RelPath| context.policy.rules.context.names().any(|name| name == path.name());
    let files = inventory.entries().filter(|entry| !entry.is_opaque && is_named(entry.path));
    let mut folders: Vec<_> = files.filter_map(|entry| entry.path.parent()).filter(|it| !it.is_root()).collect();
    folders.sort();
    folders.dedup();
    folders.iter().flat_map(|folder| instructions_in(folder, context)).collect()
}

/// As an event's `data` holds them.
pub fn spellings(paths: &[RelPath]) -> Vec<String> {
    paths.iter().map(|path| path.as_str().to_owned()).collect()
}
