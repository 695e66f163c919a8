use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::apply_diff::apply_diff;
use super::arguments::given;
use super::context::Context;
use super::document::{as_document, splice, splice_series};
use super::draft::Draft;
use super::file_kinds::structure_of;
use super::file_summary::file_summary;
use super::notebook::is_notebook;
use super::plan::{Plan, Proposal};
use super::replace_many::{PatchTarget, replace_many};
use super::tool::Action;
use super::view::check_editable;
use crate::edit::{self, Replacement};
use crate::jail::FinalLink;
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::prefix;

const UNSAVED: &str = " (its text and line numbers here are as the earlier edits would leave them, not as saved)";

/// Change files by exact text. Give path, old and new; or edits; or diff. All of it applies, or none. Gives a diff.
#[derive(Deserialize, JsonSchema)]
pub struct Patch {
    /// File
    path: Option<String>,
    /// Exact text to replace; add nearby lines until it is unique
    old: Option<String>,
    /// Text to put in its place; empty deletes
    new: Option<String>,
    /// How many times old occurs (default 1); all are replaced
    count: Option<NonZeroUsize>,
    /// Match old only inside this definition
    symbol: Option<String>,
    /// Change all matching files; count is the total
    glob: Option<String>,
    /// old is a Rust regex; new may use $1
    #[serde(default)]
    regex: bool,
    /// Replacements in order, in one file or many
    #[serde(default)]
    edits: Vec<Edit>,
    /// A unified diff or *** Begin Patch block; may add, delete and rename files
    diff: Option<String>,
    /// Only show the diff
    #[serde(default)]
    dry_run: bool,
    /// A line per file, not the diff
    #[serde(default)]
    quiet: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    /// Default: the outer one
    path: Option<String>,
    /// Exact text
    old: String,
    /// Its replacement
    new: String,
    /// Default 1
    count: Option<NonZeroUsize>,
    /// Default: the outer one
    symbol: Option<String>,
}

impl Edit {
    fn count(&self) -> usize {
        self.count.map_or(1, NonZeroUsize::get)
    }
}

impl Action for Patch {
    fn plan(self, context: &Context) -> Result<Plan> {
        let mut draft = Draft::new(context);
        let path = given(self.path);
        let has_replacement =
            [&self.old, &self.new].iter().any(|text| text.as_ref().is_some_and(|text| !text.is_empty()));
        let has_count = self.count.is_some_and(|count| count.get() > 1);
        let (symbol, mut edits) = (given(self.symbol), self.edits);
        for edit in &mut edits {
            edit.symbol = given(edit.symbol.take()).or_else(|| symbol.clone());
        }
        let glob = given(self.glob);
        let is_plain = glob.is_none() && !self.regex;
        let apply = |draft: &mut Draft, edits: &[Edit]| {
            if is_plain {
                apply_edits(draft, edits, path.as_deref(), context)
            } else {
                apply_widely(draft, edits, (path.as_deref(), glob.as_deref()), self.regex, context)
            }
        };
        match (given(self.diff), edits, self.old, self.new) {
            (Some(_), ..) if !is_plain => return Err(misshapen("`glob` and `regex` do not go with `diff`")),
            (Some(diff), edits, ..) if edits.is_empty() && !has_replacement && !has_count && symbol.is_none() => {
                apply_diff(&mut draft, &diff, path.as_deref(), context)?;
            }
            (None, edits, Some(old), Some(new)) if edits.is_empty() => {
                let edit = Edit { path: None, old, new, count: self.count, symbol };
                apply(&mut draft, &[edit])?;
            }
            (None, edits, old, _) if edits.is_empty() => {
                return Err(misshapen(if old.is_some() {
                    "`new` is missing or null (\"\" deletes)"
                } else {
                    "`old` is missing"
                }));
            }
            (None, edits, ..) if !has_replacement && !has_count => apply(&mut draft, &edits)?,
            _ => return Err(misshapen("these arguments do not go together")),
        }

        let mut proposal = Proposal { dry_run: self.dry_run, ..draft.finish("") };
        let change = &proposal.change;
        let mut shown = if self.quiet { file_summary(change, context) } else { context.preview(change) };
        if shown.len() > context.max_output() {
            let fits = prefix(&shown, context.max_output());
            shown.truncate(fits.rfind('\n').map_or(fits.len(), |end| end + 1));
            let rest = if self.dry_run { "" } else { " All of the change was made, and `diff` shows it whole." };
            proposal.reply.notes.insert(0, format!("Only the start of the diff is shown.{rest}"));
        }
        proposal.reply.output = shown;
        Ok(Plan::Change(proposal))
    }
}

fn apply_edits(draft: &mut Draft, edits: &[Edit], outer_path: Option<&str>, context: &Context) -> Result<()> {
    let in_edit = |index| in_edit(index, edits.len());
    let mut located: BTreeMap<String, RelPath> = BTreeMap::new();
    let locate = |(index, edit): (usize, &Edit)| {
        let spelled = edit.path.as_deref().filter(|path| !path.is_empty()).or(outer_path);
        let is_in_cell = edit.symbol.is_some() && spelled.is_some_and(is_notebook);
        match spelled {
            None => Err(misshapen("`path` is missing")),
            Some(_) if edit.old.is_empty() && !is_in_cell => Err(Failure::arguments(
                "`old` is empty. To insert, put a nearby line in both `old` and `new`; to make a file, use `write`.",
            )),
            Some(spelled) => match located.entry(spelled.to_owned()) {
                Entry::Occupied(known) => Ok(known.get().clone()),
                Entry::Vacant(place) => draft.locate(spelled, FinalLink::Follow).map(|path| place.insert(path).clone()),
            },
        }
        .map_err(in_edit(index))
    };
    let paths: Vec<RelPath> = edits.iter().enumerate().map(locate).collect::<Result<_>>()?;

    let mut series: BTreeMap<&RelPath, Vec<Replacement>> = BTreeMap::new();
    for (edit, path) in edits.iter().zip(&paths) {
        series.entry(path).or_default().push(Replacement { old: &edit.old, new: &edit.new, count: edit.count() });
    }
    let has_symbols = edits.iter().any(|edit| edit.symbol.is_some());
    let mut open = BTreeMap::new();
    for (index, (edit, path)) in edits.iter().zip(&paths).enumerate() {
        context.cancel.check()?;
        let unsaved = if open.contains_key(path) { UNSAVED } else { "" };
        let (_, document, made_ahead) = match open.entry(path) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(place) => {
                let (file, bytes) = draft.read(path).map_err(in_edit(index))?;
                let mut document = as_document(path, bytes).map_err(in_edit(index))?;
                let made_ahead =
                    if has_symbols { 0 } else { splice_series(&mut document, &series[path], context.cancel) };
                place.insert((file, document, made_ahead))
            }
        };
        if *made_ahead > 0 {
            *made_ahead -= 1;
            continue;
        }
        let count = edit.count();
        let growth = edit.new.len().saturating_sub(edit.old.len()).saturating_mul(count.min(document.text().len()));
        // Checked first, or a short request could ask for terabytes.
        check_editable(path, growth as u64)
            .and_then(|()| {
                match &edit.symbol {
                    None => edit::replace(document.text(), &edit.old, &edit.new, count),
                    Some(symbol) => structure_of(path, document.text(), context)
                        .and_then(|file| file.replace(symbol, &Replacement { old: &edit.old, new: &edit.new, count })),
                }
                .map_err(|failure| failure.within(format_args!("{path}{unsaved}")))
            })
            .and_then(|splices| splice(path, document, &splices))
            .map_err(in_edit(index))?;
    }
    for (path, (file, document, _)) in open {
        draft.notes.extend(document.notes().into_iter().map(|note| format!("{path}: {note}")));
        draft.put_file(path, document.into_bytes(), Some(file))?;
    }
    Ok(())
}

/// With a regex, or a glob. An edit that has its own path does not use the glob.
fn apply_widely(
    draft: &mut Draft,
    edits: &[Edit],
    (path, glob): (Option<&str>, Option<&str>),
    regex: bool,
    context: &Context,
) -> Result<()> {
    for (index, edit) in edits.iter().enumerate() {
        let own = edit.path.as_deref().filter(|path| !path.is_empty());
        let target =
            PatchTarget { path: own.or(path), glob: glob.filter(|_| own.is_none()), symbol: edit.symbol.as_deref() };
        let replacement = Replacement { old: &edit.old, new: &edit.new, count: edit.count() };
        replace_many(draft, target, &replacement, regex, context).map_err(in_edit(index, edits.len()))?;
    }
    Ok(())
}

fn in_edit(index: usize, count: usize) -> impl Fn(Failure) -> Failure {
    move |failure| match count {
        1 => failure,
        _ => failure.within(format_args!("no edit was made; edit {} of {count}", index + 1)).data("edit", index + 1),
    }
}

fn misshapen(fault: &str) -> Failure {
    Failure::arguments(format!(
        "patch: {fault}. Give one of: `path`, `old`, `new` and optionally `count`; `edits`, an array of those; or `diff`."
    ))
}
