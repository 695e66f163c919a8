//! A folder's outline: a map of its source files, in as much detail as one page holds.

use std::collections::BTreeSet;
use std::time::Duration;

use super::context::Context;
use super::source_file::outline_line;
use super::sources::{SourcePaths, source_text};
use super::view::View;
use crate::jail::Resolved;
use crate::search::ListQuery;
use crate::syntax::{Deadline, Language, OUTLINED, Symbol, SymbolKind};
use crate::types::failure::Result;
use crate::types::path::{RelPath, listed};
use crate::types::reply::{Reply, counted};

/// The room that a file needs for its line to say something.
const ENTRY_BYTES: usize = 60;
const MAP_TIME: Duration = Duration::from_secs(10);

enum MapEntry {
    /// Its top-level definitions, in source order. `None` if it was not parsed.
    File(RelPath, Option<Vec<Symbol>>),
    /// It stands for this many files.
    Folder(RelPath, usize),
}

pub fn folder_outline(folder: Resolved, ignored: bool, view: &View, context: &Context) -> Result<Reply> {
    let query = ListQuery { path: folder.path.clone(), aliases: folder.aliases, ignored, ..ListQuery::default() };
    let SourcePaths { files, is_whole } = SourcePaths::listed(query, view, context.cancel)?;
    if files.is_empty() {
        return Ok(Reply::default().note(format!("Outlines are for {OUTLINED}, and no such file is here. Use `list`.")));
    }
    let room = context.max_output();
    let opened = folders_to_open(&folder.path, &files, room);
    let deadline = Deadline::after(MAP_TIME, context.cancel);
    let mut entries = Vec::new();
    for (path, language) in files {
        let closed = path
            .folders_above()
            .filter(|it| it.is_within(&folder.path) && !it.is_root() && !opened.contains(it))
            .last();
        match (closed, entries.last_mut()) {
            (Some(closed), Some(MapEntry::Folder(last, count))) if *last == closed => *count += 1,
            (Some(closed), _) => entries.push(MapEntry::Folder(closed, 1)),
            (None, _) => {
                let text = source_text(&path, view).and_then(Result::ok);
                let parsed = text.and_then(|text| context.parser.symbols(language, &text, &deadline).ok());
                entries.push(MapEntry::File(path, parsed.map(|it| top_level(&it.symbols))));
            }
        }
        context.cancel.check()?;
    }

    let render = |names| entries.iter().map(|entry| entry.line(names, view)).collect::<String>();
    let mut reply = Reply::new(render(None));
    if reply.output.len() > room {
        let fitting = [usize::MAX, 64, 32, 24, 16, 12, 8, 6, 4, 3, 2, 1].into_iter().map(|names| render(Some(names)));
        reply.output = fitting.into_iter().find(|map| map.len() <= room).unwrap_or_else(|| render(Some(0)));
        reply = reply.note("To fit the page, this has only names and their lines. A file's own outline has more.");
    }
    if entries.iter().any(|entry| matches!(entry, MapEntry::Folder(..))) {
        reply = reply.note("A folder that is only counted has an outline of its own.");
    }
    let unparsed =
        listed(entries.iter().filter_map(|it| if let MapEntry::File(path, None) = it { Some(path) } else { None }));
    reply =
        reply.notes((!unparsed.is_empty()).then(|| format!("Too large or slow to parse, or not text: {unparsed}.")));
    Ok(reply.notes((!is_whole).then(|| "There are more files than one map covers; name a folder inside.".to_owned())))
}

/// Opens folders while their entries fit: the shallowest first, and the project's own code before the rest.
fn folders_to_open(top: &RelPath, files: &[(RelPath, Language)], room: usize) -> BTreeSet<RelPath> {
    const ASIDES: [&str; 12] = [
        "test",
        "tests",
        "__tests__",
        "testdata",
        "fixtures",
        "docs",
        "doc",
        "examples",
        "benches",
        "vendor",
        "third_party",
        "node_modules",
    ];
    let mut children = std::collections::BTreeMap::<RelPath, BTreeSet<RelPath>>::new();
    for (path, _) in files {
        let mut child = path.clone();
        while let Some(parent) = child.parent().filter(|_| child != *top) {
            if !children.entry(parent.clone()).or_default().insert(child) {
                break;
            }
            child = parent;
        }
    }
    let cost = |path: &RelPath| path.as_str().len() + ENTRY_BYTES;
    let mut folders: Vec<_> = children.iter().collect();
    folders.sort_by_cached_key(|(folder, inside)| {
        let is_aside = folder.names().skip(top.names().count()).any(|it| ASIDES.contains(&it) || it.starts_with('.'));
        (is_aside, folder.names().count(), *folder != top, inside.len())
    });
    let (mut opened, mut used) = (BTreeSet::from([top.clone()]), cost(top));
    for (folder, inside) in folders {
        let after = (used + inside.iter().map(cost).sum::<usize>()).saturating_sub(cost(folder));
        let is_shown = folder.parent().is_some_and(|parent| opened.contains(&parent));
        if folder == top || is_shown && (after <= room || inside.len() == 1) {
            opened.insert(folder.clone());
            used = after;
        }
    }
    opened
}

fn top_level(symbols: &[Symbol]) -> Vec<Symbol> {
    let is_shown = |it: &&Symbol| it.depth == 0 && !it.is_local && it.kind != SymbolKind::Extension;
    symbols.iter().filter(is_shown).cloned().collect()
}

impl MapEntry {
    /// With at most so many `names` on one line, or else with a line for each definition.
    fn line(&self, names: Option<usize>, view: &View) -> String {
        let (path, symbols) = match self {
            Self::Folder(path, count) => return format!("{}/ ({})\n", view.spelled(path), counted(*count, "file")),
            Self::File(path, symbols) => (view.spelled(path), symbols.as_deref().unwrap_or_default()),
        };
        let Some(names) = names else {
            return format!("{path}\n{}", symbols.iter().map(|it| outline_line(it, 1)).collect::<String>());
        };
        if names == 0 || symbols.is_empty() {
            return format!("{path}\n");
        }
        let mut shown: Vec<_> = symbols.iter().collect();
        shown.sort_by_key(|it| {
            let is_minor = !matches!(it.kind, SymbolKind::Function | SymbolKind::Type | SymbolKind::Heading);
            (is_minor, it.name.starts_with('_'), std::cmp::Reverse(it.last_line - it.first_line))
        });
        shown.truncate(names);
        shown.sort_by_key(|it| it.line);
        let mut words: Vec<_> = shown.iter().map(|it| format!("{} {}", it.full_name(), it.line)).collect();
        words.extend((symbols.len() > names).then(|| format!("+{}", symbols.len() - names)));
        format!("{path}: {}\n", words.join(", "))
    }
}
