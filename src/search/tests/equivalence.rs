//! The index, held equal to the plain scan while the tree changes.

use std::io::Write;

use proptest::prelude::*;
use proptest::sample::select;

use super::reference::{content, query};
use super::*;

const FOLDERS: [&str; 6] = ["", "a", "a/b", "a/b/c", "b", "gen"];
const NAMES: [&str; 7] = ["a", "b", "c", "f.txt", "g.log", "h.txt", ".env"];
const RULES: [&str; 7] = ["", "*.log", "gen/", "!g.log", "/b", "*", "b/**"];
const GLOBS: [&str; 6] = ["", "", "", "*.txt", "!b/", "b/*"];

#[derive(Clone, Debug)]
enum Step {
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

fn step() -> impl Strategy<Value = Step> {
    let rules = (select(&FOLDERS[..]), select(&[".gitignore", ".ignore", ".git/info/exclude"][..]), select(&RULES[..]));
    prop_oneof![
        6 => (place(), content()).prop_map(|(place, bytes)| Step::Write(place, bytes)),
        2 => rules.prop_map(|(folder, file, rule)| Step::Write(format!("./{folder}/{file}"), rule.into())),
        3 => (place(), content()).prop_map(|(place, bytes)| Step::Append(place, bytes)),
        2 => place().prop_map(Step::Remove),
        5 => (place(), place()).prop_map(|(from, to)| Step::Rename(from, to)),
        1 => (place(), place()).prop_map(|(from, to)| Step::HardLink(from, to)),
        1 => place().prop_map(Step::Symlink),
        3 => Just(Step::Settle),
    ]
}

/// A step that the tree does not allow does nothing.
fn take(step: &Step, sample: &Sample, indexed: &Tree) -> std::io::Result<()> {
    match step {
        Step::Write(place, bytes) => {
            fs::create_dir_all(sample.at(place).parent().unwrap())?;
            fs::write(sample.at(place), bytes)
        }
        Step::Append(place, bytes) => fs::File::options().append(true).open(sample.at(place))?.write_all(bytes),
        Step::Remove(place) => fs::remove_file(sample.at(place)).or_else(|_| fs::remove_dir_all(sample.at(place))),
        Step::Rename(from, to) => fs::rename(sample.at(from), sample.at(to)),
        Step::HardLink(from, to) => {
            fs::hard_link(sample.at(from), sample.at(to))?;
            // Docs name the blind spots: a link that is gone by the next request, and one in an unwatched place.
            if to.ends_with(".env") || indexed.is_ignored(&path(to), false) {
                indexed.index.audit_now();
            }
            indexed.index.settle();
            Ok(())
        }
        Step::Symlink(place) => std::os::unix::fs::symlink("nowhere/at/all", sample.at(place)),
        Step::Settle => indexed.index.settle().map(drop).ok_or_else(|| panic!("the index was dropped")),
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
        let sample = Sample::new(&[]);
        let plain = sample.plain();
        for (place, bytes) in start {
            take(&Step::Write(place, bytes), &sample, &plain).ok();
        }
        let indexed = sample.indexed(Settings { watches, ..Settings::default() });
        prop_assert_eq!(indexed.index.settle(), Some(0));
        for (steps, query) in rounds {
            let marks = (indexed.mark(), plain.mark());
            steps.iter().for_each(|step| drop(take(step, &sample, &indexed)));
            let stat = plain.disk.jail.stat(&query.path).unwrap();
            if stat.is_some_and(|stat| stat.kind == crate::jail::FileKind::Folder) {
                prop_assert_eq!(indexed.search_pages(&query), plain.search_pages(&query));
                let listing = ListQuery { path: query.path, glob: query.glob, max_bytes: 40, ..list("") };
                prop_assert_eq!(indexed.list_pages(&listing), plain.list_pages(&listing));
            }
            prop_assert_eq!(indexed.changed_since(marks.0), plain.changed_since(marks.1));
        }
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    /// Enough files of one size to fill slabs, and enough patterns to try each kind of need.
    #[test]
    fn sketches_rule_out_no_hit(
        files in prop::collection::vec(content(), 150),
        queries in prop::collection::vec(query(), 60),
    ) {
        let sample = Sample::new(&[]);
        files.iter().enumerate().for_each(|(n, bytes)| sample.put(&format!("f{n}"), bytes));
        let (indexed, plain) = (sample.indexed(Settings::default()), sample.plain());
        for query in queries {
            let query = SearchQuery { files_only: true, max: 200, ..query };
            prop_assert_eq!(indexed.found(&query), plain.found(&query));
        }
    }
}
