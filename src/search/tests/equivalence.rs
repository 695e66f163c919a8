//! The index, held equal to the plain scan while the tree changes.

use std::io::Write;

use proptest::prelude::*;
use proptest::sample::select;

use super::reference::{content, multiline_query, query};
use super::*;

const FOLDERS: [&str; 6] = ["", "a", "a/b", "a/b/c", "b", "gen"];
const NAMES: [&str; 7] = ["a", "b", "c", "f.txt", "g.log", "h.txt", ".env"];
const RULES: [&str; 7] = ["", "*.log", "gen/", "!g.log", "/b", "*", "b/**"];
const GLOBS: [&str; 6] = ["", "", "", "*.txt", "!b/", "b/*"];

#[derive(Clone, Debug)]
enum TreeEdit {
    Write(String, Vec<u8>),
    Append(String, Vec<u8>),
    Remove(String),
    Rename(String, String),
    HardLink(String, String),
    Symlink(String),
    /// Lets the background finish, so that sketches decide the next search.
    Settle,
}

fn place() -> impl Strategy<Value = String> {
    (select(&FOLDERS[..]), select(&NAMES[..])).prop_map(|(folder, name)| path(folder).join(name).to_string())
}

fn step() -> impl Strategy<Value = TreeEdit> {
    let rules = (select(&FOLDERS[..]), select(&[".gitignore", ".ignore", ".git/info/exclude"][..]), select(&RULES[..]));
    prop_oneof![
        6 => (place(), content()).prop_map(|(place, bytes)| TreeEdit::Write(place, bytes)),
        2 => rules.prop_map(|(folder, file, rule)| TreeEdit::Write(format!("./{folder}/{file}"), rule.into())),
        3 => (place(), content()).prop_map(|(place, bytes)| TreeEdit::Append(place, bytes)),
        2 => place().prop_map(TreeEdit::Remove),
        5 => (place(), place()).prop_map(|(from, to)| TreeEdit::Rename(from, to)),
        1 => (place(), place()).prop_map(|(from, to)| TreeEdit::HardLink(from, to)),
        1 => place().prop_map(TreeEdit::Symlink),
        3 => Just(TreeEdit::Settle),
    ]
}

/// A step that the tree does not allow does nothing.
fn take(step: &TreeEdit, workspace: &Workspace, indexed: &Tree) -> std::io::Result<()> {
    match step {
        TreeEdit::Write(place, bytes) => {
            fs::create_dir_all(workspace.at(place).parent().unwrap())?;
            fs::write(workspace.at(place), bytes)
        }
        TreeEdit::Append(place, bytes) => fs::File::options().append(true).open(workspace.at(place))?.write_all(bytes),
        TreeEdit::Remove(place) => {
            fs::remove_file(workspace.at(place)).or_else(|_| fs::remove_dir_all(workspace.at(place)))
        }
        TreeEdit::Rename(from, to) => fs::rename(workspace.at(from), workspace.at(to)),
        TreeEdit::HardLink(from, to) => {
            fs::hard_link(workspace.at(from), workspace.at(to))?;
            // Docs name the blind spots: a link that is gone by the next request, and one in an unwatched place.
            if to.ends_with(".env") || indexed.is_ignored(&path(to), false) {
                indexed.index.audit_now();
            }
            indexed.index.settle();
            Ok(())
        }
        TreeEdit::Symlink(place) => std::os::unix::fs::symlink("nowhere/at/all", workspace.at(place)),
        TreeEdit::Settle => indexed.index.settle().map(drop).ok_or_else(|| panic!("the index was dropped")),
    }
}

fn scoped_query() -> impl Strategy<Value = SearchQuery> {
    let folder = prop_oneof![Just(""), select(&FOLDERS[..])];
    (query(), folder, select(&GLOBS[..])).prop_map(|(query, folder, glob)| SearchQuery {
        path: path(folder),
        glob: Some(glob.into()),
        ..query
    })
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_index_changes_no_result(
        start in prop::collection::vec((place(), content()), 10..30),
        rounds in prop::collection::vec((prop::collection::vec(step(), 0..6), scoped_query()), 1..12),
        watches in select(&[None, None, Some(0), Some(3)][..]),
    ) {
        let workspace = Workspace::new(&[]);
        let plain = workspace.plain();
        for (place, bytes) in start {
            take(&TreeEdit::Write(place, bytes), &workspace, &plain).ok();
        }
        let indexed = workspace.indexed(IndexSettings { watches, ..IndexSettings::default() });
        prop_assert_eq!(indexed.index.settle(), Some(0));
        for (steps, query) in rounds {
            indexed.inventory();
            steps.iter().for_each(|step| drop(take(step, &workspace, &indexed)));
            let stat = plain.disk.jail.stat(&query.path).unwrap();
            if stat.is_some_and(|stat| stat.kind == crate::jail::FileKind::Folder) {
                prop_assert_eq!(indexed.search_pages(&query), plain.search_pages(&query));
                let listing = ListQuery { path: query.path, glob: query.glob, max_bytes: 40, ..list("") };
                prop_assert_eq!(indexed.list_pages(&listing), plain.list_pages(&listing));
            }
            let inventories = [indexed.inventory(), plain.inventory()];
            let [by_index, by_walk] = inventories.each_ref().map(|inventory| {
                let mut entries = Vec::from_iter(inventory.entries());
                entries.sort_by_key(|entry| entry.path);
                entries
            });
            prop_assert_eq!(by_index, by_walk);
        }
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    /// Enough files of one size to fill blocks, and enough patterns to try each kind of gram query.
    #[test]
    fn sketches_rule_out_no_hit(
        files in prop::collection::vec(content(), 150),
        queries in prop::collection::vec(prop_oneof![query(), multiline_query()], 90),
    ) {
        let workspace = Workspace::new(&[]);
        files.iter().enumerate().for_each(|(n, bytes)| workspace.put(&format!("f{n}"), bytes));
        let (indexed, plain) = (workspace.indexed(IndexSettings::default()), workspace.plain());
        for query in queries {
            let query = SearchQuery { files_only: true, max: 200, ..query };
            prop_assert_eq!(indexed.found(&query), plain.found(&query));
        }
    }
}

const FILLER: &str = "................................................................\n";

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn reading_only_some_passages_changes_no_line(
        files in prop::collection::vec(prop::collection::vec((content(), 0..400usize), 2..8), 8),
        queries in prop::collection::vec(prop_oneof![4 => query(), 1 => multiline_query()], 30),
    ) {
        let workspace = Workspace::new(&[]);
        for (n, parts) in files.iter().enumerate() {
            let parts = parts.iter().flat_map(|(bytes, lines)| [bytes.clone(), FILLER.repeat(*lines).into_bytes()]);
            let bytes = Vec::from_iter(parts.flatten());
            // The parts' encodings differ, so few of the files would otherwise be UTF-8.
            workspace.put(&format!("utf8-{n}"), String::from_utf8_lossy(&bytes).replace('\0', ""));
            workspace.put(&format!("any-{n}"), bytes);
        }
        let (indexed, plain) = (workspace.indexed(IndexSettings::default()), workspace.plain());
        for query in queries {
            let first = plain.found(&query);
            let second = SearchQuery { cursor: first.next.clone(), ..query.clone() };
            prop_assert_eq!(indexed.found(&query), first);
            prop_assert_eq!(indexed.found(&second), plain.found(&second));
        }
    }
}

#[test]
fn hits_deep_in_large_files_keep_their_line_numbers_in_every_encoding() {
    let text = format!("{0}café one\r\n{0}café two", FILLER.repeat(5000));
    let workspace = Workspace::new(&[("plain", &text), ("marked", &format!("\u{feff}{text}"))]);
    workspace.put("wide", utf16(&text));
    workspace.put("western", encoding_rs::WINDOWS_1252.encode(&text).0);
    let lines = |name| format!("{name}:5001:café one\n{name}:10002:café two\n");
    let found = workspace.indexed(IndexSettings::default()).found(&search("café "));
    assert_eq!(found.output, ["marked", "plain", "western", "wide"].map(lines).concat());
}

#[test]
fn a_match_across_lines_may_span_the_sketches_of_a_large_file() {
    let text = format!("first_marker\n{}last_marker\n", "0\n".repeat(300_000));
    let workspace = Workspace::new(&[("large", &text)]);
    let query = SearchQuery { multiline: true, files_only: true, ..regex("(?s)first_marker.*last_marker") };
    assert_eq!(workspace.indexed(IndexSettings::default()).found(&query).output, "large\n");
}
