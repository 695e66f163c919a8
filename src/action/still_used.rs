//! Definitions that a change removes or renames, and that other code still uses.
//!
//! Names are matched without resolving types, so a use counts only where little else could be meant.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::sources::{SourcePaths, decoded, source_text};
use crate::search::SearchQuery;
use crate::syntax::{Analysis, Deadline, Language, Mention, MentionRole, Symbol, SymbolKind};
use crate::types::cancel::Cancel;
use crate::types::change::{ChangeSet, step_at};
use crate::types::path::RelPath;
use crate::types::reply::{clipped, first_few};

const LOOK_TIME: Duration = Duration::from_secs(2);
const MAX_NAMES: usize = 50;
const MAX_FILES: usize = 100;
const NAMED: usize = 3;
/// The languages' own types have these, so a call to one says nothing about which class is meant.
const COMMON_MEMBERS: [&str; 58] = [
    "add",
    "append",
    "clear",
    "clone",
    "close",
    "contains",
    "copy",
    "count",
    "delete",
    "empty",
    "end",
    "equals",
    "extend",
    "filter",
    "find",
    "flush",
    "format",
    "get",
    "has",
    "index",
    "insert",
    "is_empty",
    "isEmpty",
    "items",
    "iter",
    "join",
    "keys",
    "len",
    "length",
    "map",
    "name",
    "next",
    "open",
    "parse",
    "pop",
    "push",
    "put",
    "read",
    "remove",
    "replace",
    "set",
    "size",
    "sort",
    "split",
    "start",
    "take",
    "toString",
    "to_string",
    "hashCode",
    "update",
    "values",
    "write",
    "Close",
    "Error",
    "Len",
    "Read",
    "String",
    "Write",
];

pub struct EditedSource {
    pub path: RelPath,
    pub language: Language,
    pub before: Arc<Analysis>,
    pub after: Arc<Analysis>,
}

struct Removed<'a> {
    source: &'a EditedSource,
    symbol: &'a Symbol,
}

/// A file that holds one of the names, as the change leaves it.
struct NameHolder {
    path: RelPath,
    text: String,
    analysis: Arc<Analysis>,
}

pub fn still_used(sources: &[EditedSource], change: &ChangeSet, context: &Context) -> Option<String> {
    let removed = removed(sources, change);
    let deadline = Deadline::after(LOOK_TIME, context.cancel);
    let mut families: Vec<_> = removed.iter().map(|it| it.source.language.family()).collect();
    families.sort_by_key(|&family| family as u8);
    families.dedup();
    let mut found = Vec::new();
    for family in families {
        let removed: Vec<_> = removed.iter().filter(|it| it.source.language.family() == family).collect();
        let names: Vec<_> = removed.iter().map(|it| it.symbol.name.clone()).collect();
        let holders = holders(&names, family, sources, change, context, &deadline);
        found.extend(removed.iter().filter_map(|it| it.describe_uses(&holders)));
    }
    let more = found.len().checked_sub(NAMED).filter(|&more| more > 0).map(|more| format!("; and {more} more"));
    found.truncate(NAMED);
    let found = found.join("; ");
    (!found.is_empty()).then(|| format!("No longer defined, but still used: {found}{}.", more.unwrap_or_default()))
}

fn removed<'a>(sources: &'a [EditedSource], change: &ChangeSet) -> Vec<Removed<'a>> {
    let moved: HashSet<_> = change.steps.iter().filter_map(|step| step.moved_from.as_ref()).collect();
    let mut removed = Vec::new();
    for source in sources.iter().filter(|it| !moved.contains(&it.path)) {
        let mut known: HashSet<_> = source.after.symbols.iter().map(|it| &it.name).collect();
        let scopes: HashSet<_> = source.after.symbols.iter().map(Symbol::full_name).collect();
        for symbol in source.before.symbols.iter().filter(|it| it.is_primary() && !it.is_local) {
            let is_word = symbol.name.chars().all(|it| it.is_alphanumeric() || it == '_') && symbol.name.len() > 1;
            let is_called_unseen = symbol.name.starts_with("__") && symbol.name.ends_with("__")
                || ["main", "init", "constructor", "default"].contains(&&*symbol.name);
            let is_vague = symbol.kind == SymbolKind::Variable
                && (symbol.depth > 0 || !is_distinctive(&symbol.name))
                && symbol.name.chars().any(char::is_lowercase);
            // For the members of a class that is gone, the class speaks.
            let went_with_owner = symbol.depth > 0 && !scopes.contains(&symbol.scope);
            if is_word && !is_called_unseen && !is_vague && !went_with_owner && known.insert(&symbol.name) {
                removed.push(Removed { source, symbol });
            }
        }
    }
    removed.truncate(MAX_NAMES);
    removed
}

/// Made of several words, so that something unrelated is unlikely to have the same name.
fn is_distinctive(name: &str) -> bool {
    name.len() >= 8 && name.trim_matches('_').chars().skip(1).any(|it| it == '_' || it.is_uppercase())
}

fn holders(
    names: &[String],
    family: Language,
    sources: &[EditedSource],
    change: &ChangeSet,
    context: &Context,
    stop: &dyn Cancel,
) -> Vec<NameHolder> {
    let pattern = format!(r"(?-u:\b{{start-half}})({})(?-u:\b{{end-half}})", names.join("|"));
    let query = SearchQuery { pattern, regex: true, glob: Some(family.family_glob()), ..SearchQuery::default() };
    let saved = SourcePaths::matching(query, &context.view, stop).map(|it| it.files).unwrap_or_default();
    let changed = sources.iter().filter(|it| it.language.family() == family).map(|it| (it.path.clone(), it.language));
    let others = saved.into_iter().filter(|(path, _)| !sources.iter().any(|it| it.path == *path));
    let load = |(path, language): (RelPath, Language)| {
        let text = match step_at(&change.steps, &path) {
            Some(step) => decoded(change.contents.get(&step.after.file()?.digest)?)?,
            None => source_text(&path, &context.view)?.ok()?,
        };
        names.iter().find(|name| text.contains(*name))?;
        Some(NameHolder { analysis: context.parser.mentions(language, &text, names, stop).ok()?, path, text })
    };
    changed.chain(others).take_while(|_| !stop.requested()).filter_map(load).take(MAX_FILES).collect()
}

impl Removed<'_> {
    fn describe_uses(&self, holders: &[NameHolder]) -> Option<String> {
        let name = &self.symbol.name;
        let defines =
            |holder: &NameHolder| holder.analysis.symbols.iter().any(|it| it.name == *name && it.is_primary());
        let is_import = |it: &Mention| it.name == *name && it.role == MentionRole::Import;
        let is_still_offered = |it: &NameHolder| match self.source.language.family() {
            Language::C => defines(it),
            Language::Go => defines(it) && it.path.parent() == self.source.path.parent(),
            _ if self.is_member() => defines(it),
            _ => it.path == self.source.path && it.analysis.mentions.iter().any(is_import),
        };
        if holders.iter().any(is_still_offered) {
            return None;
        }
        let is_unique = is_distinctive(name) && !COMMON_MEMBERS.contains(&&**name) && !holders.iter().any(defines);
        let mut uses = BTreeMap::new();
        for holder in holders.iter().filter(|it| !defines(it)) {
            let mentions = || holder.analysis.mentions.iter().filter(|it| it.name == *name);
            let is_shadowed = mentions().any(|it| it.role == MentionRole::Binding);
            let first = mentions().find(|it| self.is_meant(it, holder, is_unique, is_shadowed));
            uses.extend(first.map(|mention| (&holder.path, mention.line)));
        }
        let places = first_few(&uses, NAMED, |(path, line)| format!("{}:{line}", clipped(path.as_str(), 80)));
        (!uses.is_empty()).then(|| format!("`{}` in {places}", clipped(name, 60)))
    }

    fn is_member(&self) -> bool {
        !self.symbol.scope.is_empty() && (self.symbol.depth > 0 || self.source.language == Language::Go)
    }

    fn is_meant(&self, mention: &Mention, holder: &NameHolder, is_unique: bool, is_shadowed: bool) -> bool {
        let (home, family) = (&self.source.path, self.source.language.family());
        let line = holder.text.lines().nth(mention.line.saturating_sub(1)).unwrap_or_default();
        let follows = |owner: &str| [".", "::"].iter().any(|it| line.contains(&format!("{owner}{it}{}", mention.name)));
        let is_home = holder.path == *home;
        if self.is_member() {
            let owner = self.symbol.scope.rsplit('.').next().unwrap_or_default();
            let is_access = mention.role == MentionRole::Member
                || mention.role == MentionRole::Plain && !is_shadowed && matches!(family, Language::Java | Language::C);
            let is_named_so = || {
                line.to_lowercase()
                    .replace('_', "")
                    .contains(&format!("{owner}.{}", mention.name).to_lowercase().replace('_', ""))
            };
            let knows_owner =
                || (is_home || has_word(&holder.text, owner)) && !COMMON_MEMBERS.contains(&&*mention.name);
            let is_on_self = is_home && ["self", "Self", "this"].into_iter().any(follows);
            return follows(owner) || is_on_self || is_access && (is_unique || is_named_so() || knows_owner());
        }
        let module = module_name(home, family);
        let shares_names = family == Language::C
            || matches!(family, Language::Go | Language::Java) && holder.path.parent() == home.parent();
        let is_imported =
            holder.analysis.mentions.iter().any(|it| it.name == mention.name && it.role == MentionRole::Import);
        let imports_all = || [" import *", "::*"].iter().any(|all| holder.text.contains(&format!("{module}{all}")));
        match mention.role {
            MentionRole::Binding => false,
            MentionRole::Member => follows(module) || is_unique && !is_shadowed && has_word(&holder.text, module),
            MentionRole::Import => is_unique || has_word(import_around(&holder.text, mention.line).as_str(), module),
            MentionRole::Plain if follows(module) => true,
            MentionRole::Plain => {
                !is_shadowed && !is_imported && (is_home || shares_names || is_unique || imports_all())
            }
        }
    }
}

/// What other files call this one when they import it.
fn module_name(path: &RelPath, family: Language) -> &str {
    let stem = path.name().split('.').next().unwrap_or_default();
    let is_folders = family == Language::Go || ["__init__", "index", "mod"].contains(&stem);
    if is_folders {
        path.names().rev().nth(1).unwrap_or(stem)
    } else if stem == "lib" {
        "crate"
    } else {
        stem
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let is_inside = |it: char| it.is_alphanumeric() || it == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside))
}

/// An import's line, or all of its lines if it lists its names one below the other.
fn import_around(text: &str, line: usize) -> String {
    let lines: Vec<_> = text.lines().collect();
    let is_inner = |at: usize| lines.get(at).is_some_and(|line| line.starts_with([' ', '\t']));
    let (mut first, mut last) = (line.saturating_sub(1), line.saturating_sub(1));
    if is_inner(first) && !["import", "use", "require"].iter().any(|word| has_word(lines[first], word)) {
        first = (0..first).rfind(|&at| !is_inner(at)).unwrap_or(0);
        last = (last..lines.len()).find(|&at| !is_inner(at)).unwrap_or(last);
    }
    lines.get(first..=last).unwrap_or_default().join("\n")
}
