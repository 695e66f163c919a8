use std::collections::{BTreeSet, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::diff_pages::{DiffPages, DiffQuery};
use super::plan::{Answer, Plan};
use super::tool::Action;
use crate::edit::{Side, git_diff};
use crate::history::{NetStep, net};
use crate::jail::FinalLink;
use crate::types::caches::is_cache;
use crate::types::change::Node;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::{DATA_ITEMS, EDIT_FILE_BYTES};
use crate::types::path::{RelPath, listed};
use crate::types::reply::{Reply, prefix};

/// Show all that you have changed so far, as a git diff.
#[derive(Deserialize, JsonSchema)]
pub struct Diff {
    /// Only this file or folder
    #[serde(default)]
    path: String,
    /// Also commands' side effects in other files
    #[serde(default)]
    all: bool,
    /// From a cut result's note
    cursor: Option<String>,
}

impl Action for Diff {
    fn plan(self, context: &Context) -> Result<Plan> {
        let view = &context.view;
        let named = view.locate(&self.path, FinalLink::Keep)?;
        let followed = view.locate(&self.path, FinalLink::Follow).map_or(named.path.clone(), |found| found.path);
        let revision = context.changes.revision();
        let query = DiffQuery { revision, folders: [named.path.clone(), followed], all: self.all };
        let kept = context.diff_pages.take().filter(|pages| pages.query == query);
        let mut pages = kept.unwrap_or_else(|| pages_for(query, context));
        if pages.steps.is_empty() && named.stat.is_none() {
            return Err(view.not_found(&named.path));
        }

        let cursor = given(self.cursor);
        let (first, mut skip) = cursor.as_ref().map_or(Ok((0, 0)), |cursor| position(cursor, revision))?;
        let mut reply = Reply::default().data("files", &pages.files).data("file_count", pages.file_count);
        if cursor.is_none() {
            reply = reply.notes(left_out(&pages, context));
        }
        for index in first..pages.steps.len() {
            context.cancel.check()?;
            let section = match pages.cut_section.take() {
                Some((cut_at, text)) if cut_at == index && skip > 0 => text,
                _ => section(&pages.steps[index], context, &mut reply.notes)?,
            };
            let rest = section.get(skip..).ok_or_else(bad_cursor)?;
            let fits = prefix(rest, context.max_output() - reply.output.len());
            if fits.len() < rest.len() {
                let whole_lines = fits.rfind('\n').map(|end| end + 1);
                let taken = whole_lines.unwrap_or(if reply.output.is_empty() { fits.len() } else { 0 });
                reply.output += &rest[..taken];
                pages.cut_section = Some((index, section));
                context.diff_pages.set(Some(pages));
                let next = Some(format!("{revision}:{index}:{}", skip + taken));
                return Ok(Plan::Answer(Answer { reply, next, seen: None }));
            }
            reply.output += rest;
            skip = 0;
        }
        Ok(reply.into())
    }
}

fn pages_for(query: DiffQuery, context: &Context) -> DiffPages {
    let steps = chosen_steps(&query, query.all, context);
    let files: BTreeSet<_> = steps.iter().flat_map(NetStep::sides).map(|(path, _)| path).collect();
    let (file_count, files) = (files.len(), files.into_iter().take(DATA_ITEMS).cloned().collect());
    DiffPages { query, steps, files, file_count, cut_section: None }
}

fn chosen_steps(query: &DiffQuery, all: bool, context: &Context) -> Vec<NetStep> {
    let mut steps = net(context.changes.steps(all));
    steps.retain(|step| step.sides().any(|(path, _)| is_chosen(path, query)));
    // A resumed session may hide more than it did.
    steps.retain(|step| step.sides().all(|(path, _)| context.view.rules.hiding_rule(path, false).is_none()));
    steps
}

fn is_chosen(path: &RelPath, query: &DiffQuery) -> bool {
    query.folders.iter().any(|folder| path.is_within(folder))
}

/// Notes on what the diff does not show.
fn left_out(DiffPages { query, steps, .. }: &DiffPages, context: &Context) -> Vec<String> {
    let mut notes = Vec::new();
    if steps.is_empty() {
        notes.push("No change of this session is in effect here.".to_owned());
    }
    if !query.all {
        let shown: HashSet<_> = steps.iter().flat_map(NetStep::sides).map(|(path, _)| path).collect();
        let every = chosen_steps(query, true, context);
        let others = every.iter().filter_map(NetStep::path).filter(|path| !shown.contains(path) && !is_cache(path));
        let others: BTreeSet<_> = others.collect();
        if !others.is_empty() {
            notes.push(format!("Commands' side effects in {} are left out; `all`: true shows them.", listed(others)));
        }
    }
    let is_visible = |path: &RelPath| context.view.rules.hiding_rule(path, false).is_none();
    let uncovered =
        context.changes.uncovered().iter().filter(|it| is_chosen(it, query) && !is_cache(it) && is_visible(it));
    let uncovered: Vec<_> = uncovered.collect();
    if !uncovered.is_empty() {
        notes.push(format!("What commands did to {} was not recorded, so it is not shown.", listed(uncovered)));
    }
    notes
}

fn section(step: &NetStep, context: &Context, notes: &mut Vec<String>) -> Result<String> {
    let path = step.path().cloned().unwrap_or_default();
    let is_pure_rename =
        step.old.as_ref().zip(step.new.as_ref()).is_some_and(|((_, old), (_, new))| old.same_content(new));
    if !is_pure_rename && step.sides().any(|(_, node)| node.file().is_some_and(|file| file.size > EDIT_FILE_BYTES)) {
        notes.push(format!("{path} is left out: it is too large for a diff."));
        return Ok(String::new());
    }
    if step.follows_outside_change {
        notes.push(format!("Something else changed {path} between your changes, so it appears more than once."));
    }
    let load = |(path, node): &(RelPath, Node)| match node {
        Node::File(file) => {
            let content = if is_pure_rename { Ok(Vec::new()) } else { context.store.read(file) };
            let content = content.map_err(|error| Failure::io(format_args!("show {path}"), error))?;
            Ok((if file.mode & 0o100 == 0 { 0o100644 } else { 0o100755 }, content))
        }
        Node::Symlink { target, .. } => Ok((0o120000, target.clone().into_bytes())),
        _ => Err(Failure::new(Code::Internal, format!("{path} is recorded without content"))),
    };
    let (old, new) = (step.old.as_ref().map(load).transpose()?, step.new.as_ref().map(load).transpose()?);
    let [old, new] = [(step.old.as_ref(), &old), (step.new.as_ref(), &new)].map(|(side, loaded)| {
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
