//! Settles the paths that a diff's headers leave in doubt, by what the workspace holds.

use super::view::View;
use crate::edit::{ParsedDiff, PathAmbiguity};
use crate::jail::FinalLink;
use crate::types::failure::{Failure, Result};

pub fn settle(diff: &mut ParsedDiff, view: &View) -> Result<()> {
    let find = |name: &str| view.locate(name, FinalLink::Keep).ok().filter(|found| found.stat.is_some());
    let exists = |name: &str| find(name).is_some();
    let is_made = |folder: &str| {
        diff.files
            .iter()
            .any(|file| file.ambiguity.is_none() && file.to.as_ref().is_some_and(|to| to.starts_with(folder)))
    };
    let folders: Vec<_> = ["a/", "b/"].into_iter().filter(|folder| exists(folder) || is_made(folder)).collect();
    // Under a root such as /app, `b/app/x` is far more likely a folder named app.
    let root = view.location().as_str().strip_prefix('/').filter(|root| root.contains('/'));
    let root = root.filter(|root| !exists(root)).map(|root| format!("{root}/"));

    for file in &mut diff.files {
        if let Some(to) = file.to.as_ref().filter(|to| to.ends_with('/') || to.ends_with("/.")) {
            return Err(Failure::arguments(format!(
                "{to} names a folder, and a diff holds only files. Add a file inside it; its folders are made with it."
            )));
        }
        let Some(name) = file.to.clone().or_else(|| file.from.clone()) else { continue };
        let mut prefix = 0;
        match &file.ambiguity {
            Some(PathAmbiguity::SharedTail(names @ [old, new])) => {
                let taken = find(&name).map(|found| found.path);
                if names.iter().filter_map(|name| find(name)).any(|found| Some(found.path) != taken) {
                    return Err(Failure::arguments(format!(
                        "the diff's headers name two different files, {old} and {new}. Give the same path in both; to \
                         rename, put `diff --git a/OLD b/NEW`, `rename from OLD` and `rename to NEW` above them."
                    )));
                }
            }
            Some(PathAmbiguity::Prefix) if name.len() > 2 && !exists(&name) => {
                let is_folder = folders.iter().any(|folder| name.starts_with(folder));
                if !is_folder || (file.from.is_some() && !file.adds_if_missing() && exists(&name[2..])) {
                    prefix = 2;
                    diff.notes.push(format!("{name} was taken to mean {}.", &name[2..]));
                }
            }
            _ => {}
        }
        for name in file.from.iter_mut().chain(&mut file.to) {
            *name = name.get(prefix..).unwrap_or(name).to_owned();
            // `b/` before an absolute path takes its first slash away.
            if root.as_ref().is_some_and(|root| name.starts_with(root)) {
                name.insert(0, '/');
            }
        }
    }
    Ok(())
}
