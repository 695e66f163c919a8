//! What the workbench adds to another action's result: a folder's instructions, and the facts that cite a file.

use std::collections::BTreeSet;

use serde_json::Value;

use super::citations::{Sources, cites_hidden};
use super::fact_store::FactStore;
use super::instructions::{instructions_in, spellings};
use crate::action::context::Context;
use crate::action::plan::Plan;
use crate::jail::{FileKind, FinalLink, Resolved};
use crate::settings::features::Feature;
use crate::types::path::RelPath;
use crate::types::reply::Reply;
use crate::workbench::successor;

/// A note has little room. Instruction files that do not fit are named by the next action.
const LIST_BYTES: usize = 250;

pub fn add_reminders(plan: &mut Plan, tool: &str, arguments: &Value, context: &Context) {
    let has_context = context.policy.is_on(Feature::Context);
    let has_facts = tool == "read" && context.policy.is_on(Feature::Memory) && context.policy.allows("memory");
    match plan {
        Plan::Answer(answer) if has_context || has_facts => {
            let Some(Resolved { path, stat, .. }) = target(tool, arguments, context) else { return };
            let is_folder = stat.is_some_and(|stat| stat.kind == FileKind::Folder);
            if has_context {
                let folder = if is_folder { Some(path.clone()) } else { path.parent() };
                let files = instructions_above(folder.into_iter(), context);
                name_unread(files.iter().filter(|file| tool != "read" || **file != path), &mut answer.reply, context);
            }
            if has_facts && !is_folder && arguments["cursor"].as_str().is_none_or(str::is_empty) {
                answer.reply.notes.extend(citing_facts(&path, context));
            }
        }
        Plan::Change(proposal) if has_context && proposal.change.reversal.is_none() && tool != "memory" => {
            let steps = proposal.change.steps.iter().filter(|step| step.has_content());
            let changed: BTreeSet<&RelPath> = steps.map(|step| &step.path).collect();
            let mut files = instructions_above(changed.iter().filter_map(|path| path.parent()), context);
            files.retain(|file| !changed.contains(file));
            name_unread(files.iter(), &mut proposal.reply, context);
            if !proposal.dry_run {
                question(&files, &mut proposal.reply, context);
            }
        }
        _ => {}
    }
}

fn target(tool: &str, arguments: &Value, context: &Context) -> Option<Resolved> {
    let spelled = arguments["path"].as_str().or(matches!(tool, "list" | "search").then_some("."))?;
    context.view.locate(spelled, FinalLink::Follow).ok().filter(|found| found.stat.is_some())
}

/// From the root down.
fn instructions_above(folders: impl Iterator<Item = RelPath>, context: &Context) -> Vec<RelPath> {
    let folders = folders.collect::<BTreeSet<_>>().into_iter();
    let folders: BTreeSet<_> = folders.flat_map(|it| std::iter::successors(Some(it), RelPath::parent)).collect();
    folders.iter().flat_map(|folder| instructions_in(folder, context)).collect()
}

fn name_unread<'a>(files: impl Iterator<Item = &'a RelPath>, reply: &mut Reply, context: &Context) {
    let is_new =
        |file: &&RelPath| !context.workbench.progress.named.contains(file.as_str()) && !context.seen.has_any(file);
    let (files, names) = fitting(files.filter(is_new));
    if !files.is_empty() {
        reply.notes.push(format!("Instructions that apply here, and that you have not read: {names}."));
        reply.data.workbench.context_named = spellings(&files);
    }
}

fn question(files: &[RelPath], reply: &mut Reply, context: &Context) {
    let (files, names) =
        fitting(files.iter().filter(|file| !context.workbench.progress.questioned.contains(file.as_str())));
    if !files.is_empty() {
        reply.notes.push(format!("After this change, does what {names} says still hold? If not, update it."));
        reply.data.workbench.context_questioned = spellings(&files);
    }
}

fn citing_facts(path: &RelPath, context: &Context) -> Option<String> {
    let (store, mut sources) = (FactStore::open(context).ok()?, Sources::new(context));
    let mut names = Vec::new();
    for fact in &store.facts {
        let cites_it = fact.citations.iter().any(|it| it.path == path.as_str() || sources.has_moved_to(it, path));
        if cites_it && successor(fact, &store.facts).is_none() && !cites_hidden(fact, context) {
            names.push(format!("{}{}", fact.name, if sources.is_stale(fact) { " (stale)" } else { "" }));
        }
    }
    let (shown, mut list) = fitting(names.iter());
    if shown.len() < names.len() {
        list += &format!(" and {} more", names.len() - shown.len());
    }
    (!names.is_empty()).then(|| format!("Facts in `memory` that cite this file: {list}."))
}

/// The first items, at least one, and their list.
fn fitting<'a, T: ToString + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> (Vec<T>, String) {
    let (mut taken, mut list) = (Vec::new(), String::new());
    for item in items {
        let name = item.to_string();
        if !taken.is_empty() && list.len() + name.len() > LIST_BYTES {
            break;
        }
        list = if taken.is_empty() { name } else { format!("{list}, {name}") };
        taken.push(item.clone());
    }
    (taken, list)
}
