use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::plan::{Answer, Plan};
use super::tool::Action;
use crate::edit::{Side, git_diff};
use crate::history::NetStep;
use crate::jail::FinalLink;
use crate::types::change::Node;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{DATA_ITEMS, EDIT_FILE_BYTES};
use crate::types::path::RelPath;
use crate::types::reply::{Reply, prefix};

/// Show all that you have changed so far, as a git diff.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// Only this file or folder
    #[serde(default)]
    path: String,
    /// From a cut result's note, to continue it
    cursor: Option<String>,
}

impl Action for Diff {
    fn plan(self, context: &Context) -> Result<Plan> {
        let view = &context.view;
        let named = view.locate(&self.path, FinalLink::Keep)?;
        let followed = view.locate(&self.path, FinalLink::Follow).map_or(named.path.clone(), |found| found.path);
        let mut steps = context.changes.net();
        steps.retain(|step| step.sides().any(|(path, _)| path.is_within(&named.path) || path.is_within(&followed)));
        // A resumed session may hide more than it did.
        steps.retain(|step| step.sides().all(|(path, _)| view.rules.hiding_rule(path, false).is_none()));
        if steps.is_empty() && named.stat.is_none() {
            return Err(view.not_found(&named.path));
        }

        let revision = context.changes.revision();
        let (first, mut skip) = given(self.cursor).map_or(Ok((0, 0)), |cursor| position(&cursor, revision))?;
        let files: BTreeSet<_> = steps.iter().flat_map(NetStep::sides).map(|(path, _)| path).collect();
        let mut reply = Reply::default()
            .data("files", files.iter().take(DATA_ITEMS).collect::<Vec<_>>())
            .data("file_count", files.len());
        if steps.is_empty() {
            reply = reply.note("This session's actions have changed no file here. What commands change is not shown.");
        }
        for (index, step) in steps.iter().enumerate().skip(first) {
            context.cancel.check()?;
            let section = section(step, context, &mut reply.notes)?;
            let rest = section.get(skip..).ok_or_else(bad_cursor)?;
            let fits = prefix(rest, context.max_output() - reply.output.len());
            if fits.len() < rest.len() {
                let whole_lines = fits.rfind('\n').map(|end| end + 1);
                let taken = whole_lines.unwrap_or(if reply.output.is_empty() { fits.len() } else { 0 });
                reply.output += &rest[..taken];
                let next = Some(format!("{revision}:{index}:{}", skip + taken));
                return Ok(Plan::Answer(Answer { reply, next, seen: None }));
            }
            reply.output += rest;
            skip = 0;
        }
        Ok(reply.into())
    }
}

fn section(step: &NetStep, context: &Context, notes: &mut Vec<String>) -> Result<String> {
    let path = step.path().cloned().unwrap_or_default();
    let is_pure_rename = step.old.zip(step.new).is_some_and(|((_, old), (_, new))| old.same_content(new));
    if !is_pure_rename && step.sides().any(|(_, node)| node.file().is_some_and(|file| file.size > EDIT_FILE_BYTES)) {
        notes.push(format!("{path} is left out: it is too large for a diff."));
        return Ok(String::new());
    }
    if step.follows_outside_change {
        notes.push(format!("Something else changed {path} between your changes, so it appears more than once."));
    }
    let load = |(path, node): (&RelPath, &Node)| match node {
        Node::File(file) => {
            let content = if is_pure_rename { Ok(Vec::new()) } else { context.store.read(file) };
            let content = content.map_err(|error| Failure::io(format_args!("show {path}"), error))?;
            Ok((if file.mode & 0o100 == 0 { 0o100644 } else { 0o100755 }, content))
        }
        Node::Symlink { target, .. } => Ok((0o120000, target.clone().into_bytes())),
        _ => Err(Failure::new(Code::Internal, format!("{path} is recorded without content"))),
    };
    let (old, new) = (step.old.map(load).transpose()?, step.new.map(load).transpose()?);
    let [old, new] = [(step.old, &old), (step.new, &new)].map(|(side, loaded)| {
        side.zip(loaded.as_ref()).map(|((path, _), (git_mode, content))| Side { path, git_mode: *git_mode, content })
    });
    Ok(git_diff(old, new))
}

fn position(cursor: &str, revision: u64) -> Result<(usize, usize)> {
    match cursor.split(':').map(str::parse).collect::<Result<Vec<usize>, _>>().as_deref() {
        Ok(&[given, index, offset]) if given as u64 == revision => Ok((index, offset)),
        Ok([_, _, _]) => {
            Err(Failure::new(Code::Stale, "files have changed since that cursor was given. Call `diff` without it."))
        }
        _ => Err(bad_cursor()),
    }
}

fn bad_cursor() -> Failure {
    Failure::arguments("that `cursor` is not one that `diff` gave. Copy it exactly, or leave it out.")
}
