//! A survey that passes over marked folders, held equal to the plain one while the tree changes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::sync::Arc;

use camino::Utf8Path;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rustix::fs::{CWD, FileType, Mode, RenameFlags};
use tempfile::TempDir;

use crate::command::folder_marks::FolderMarks;
use crate::command::survey::{ScopeFacts, SurveyInput, SurveyMarks};
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::search::Tree;
use crate::settings::globs::Globs;
use crate::settings::rules::FileSettings;
use crate::types::path::RelPath;

const FOLDERS: [&str; 9] = [".", "a", "a/b", "a/b/c", "b", "b/c", "gen", "gen/a", "gen/a/b"];
const PLAIN_NAMES: [&str; 4] = ["a", "b", "c", "f"];
const RULED_NAMES: [&str; 6] = [".env", ".git", "kept", "asked", "__pycache__", ".gitignore"];

#[derive(Clone, Debug)]
enum TreeEdit {
    Write(String),
    MakeFolder(String),
    Remove(String),
    Rename(String, String),
    Exchange(String, String),
    Symlink(String),
    Fifo(String),
    /// It binds only where the tests do not run as root.
    Chmod(String, u32),
}

/// What may differ from one run to the next.
#[derive(Clone, Debug)]
struct Run {
    approved: bool,
    shows: bool,
    holds_state: bool,
}

fn place() -> impl Strategy<Value = String> {
    let name = prop_oneof![4 => select(&PLAIN_NAMES[..]), 1 => select(&RULED_NAMES[..])];
    (select(&FOLDERS[..]), name).prop_map(|(folder, name)| format!("{folder}/{name}"))
}

fn edit() -> impl Strategy<Value = TreeEdit> {
    prop_oneof![
        6 => place().prop_map(TreeEdit::Write),
        3 => place().prop_map(TreeEdit::MakeFolder),
        3 => place().prop_map(TreeEdit::Remove),
        4 => (place(), place()).prop_map(|(from, to)| TreeEdit::Rename(from, to)),
        4 => (place(), place()).prop_map(|(one, other)| TreeEdit::Exchange(one, other)),
        1 => place().prop_map(TreeEdit::Symlink),
        1 => place().prop_map(TreeEdit::Fifo),
        1 => (place(), select(&[0, 0o400, 0o700][..])).prop_map(|(place, mode)| TreeEdit::Chmod(place, mode)),
    ]
}

fn run() -> impl Strategy<Value = Run> {
    let rarely = || prop::bool::weighted(0.2);
    (rarely(), any::<bool>(), rarely()).prop_map(|(approved, shows, holds_state)| Run { approved, shows, holds_state })
}

fn file_settings() -> impl Strategy<Value = FileSettings> {
    let globs = |all: &'static [&str]| {
        prop::sample::subsequence(all, 0..=2).prop_map(|globs| Vec::from_iter(globs.into_iter().map(str::to_owned)))
    };
    let write = prop::option::of(globs(&["a/**", "b/c/**", "f"]));
    (write, globs(&["kept", "/b/", "gen/a/**"]), globs(&["a/b/c/**", "gen/a/b/f"]), globs(&["asked", "a/b/**"]))
        .prop_map(|(write, protect, hide, ask)| FileSettings { write, protect, hide, ask, ..FileSettings::default() })
}

/// An edit that the tree does not allow does nothing.
fn apply(edit: &TreeEdit, jail: &Jail) -> std::io::Result<()> {
    let at = |place: &str| jail.location().join(place).into_std_path_buf();
    match edit {
        TreeEdit::Write(place) => {
            fs::create_dir_all(at(place).parent().unwrap())?;
            std::io::Write::write_all(&mut fs::File::create_new(at(place))?, b"gen/\nc\n")
        }
        TreeEdit::MakeFolder(place) => fs::create_dir_all(at(place)),
        TreeEdit::Remove(place) => fs::remove_file(at(place)).or_else(|_| fs::remove_dir_all(at(place))),
        TreeEdit::Rename(from, to) => fs::rename(at(from), at(to)),
        TreeEdit::Exchange(a, b) => Ok(rustix::fs::renameat_with(CWD, at(a), CWD, at(b), RenameFlags::EXCHANGE)?),
        TreeEdit::Symlink(place) => symlink("nowhere/at/all", at(place)),
        TreeEdit::Fifo(place) => Ok(rustix::fs::mknodat(CWD, at(place), FileType::Fifo, Mode::RUSR, 0)?),
        TreeEdit::Chmod(place, mode) => fs::set_permissions(at(place), Permissions::from_mode(*mode)),
    }
}

fn workspace(settings: &FileSettings) -> (TempDir, Arc<Jail>, Arc<FileRules>, Tree) {
    let folder = tempfile::tempdir().unwrap();
    let jail = Arc::new(Jail::open(Utf8Path::from_path(folder.path()).unwrap()).unwrap());
    FOLDERS.iter().for_each(|path| apply(&TreeEdit::Write(format!("{path}/f")), &jail).unwrap());
    apply(&TreeEdit::Write(".gitignore".into()), &jail).unwrap();
    let rules = Arc::new(FileRules::new(settings).unwrap());
    (folder, jail.clone(), rules.clone(), Tree::new(jail, rules, false))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn marks_change_no_survey(
        settings in file_settings(),
        rounds in prop::collection::vec((prop::collection::vec(edit(), 0..4), run()), 5..30),
        large_entries in select(&[0, 0, 20][..]),
        limit in select(&[None, None, None, Some(0), Some(5)][..]),
    ) {
        let (_folder, jail, rules, tree) = workspace(&settings);
        let (mut facts, mut marks) = (ScopeFacts::default(), SurveyMarks::new(large_entries, limit));
        let shown = Globs::new(&[".env".to_owned()]).unwrap();
        for (edits, Run { approved, shows, holds_state }) in rounds {
            edits.iter().for_each(|edit| drop(apply(edit, &jail)));
            let input = SurveyInput {
                approved,
                shown: shows.then_some(&shown),
                state_folder: holds_state.then(|| "gen/a/b".parse().unwrap()),
                ..SurveyInput::plain(&jail, &rules, &tree)
            };
            let plain = facts.survey(&input, &mut SurveyMarks::off()).unwrap();
            prop_assert_eq!(&facts.survey(&input, &mut marks).unwrap(), &plain);
            facts.extend(facts.news(&plain, |path| path.name() == "a").unwrap_or_default());
        }
    }
}

#[test]
fn a_change_takes_the_marks_above_it_and_lost_events_take_all() {
    let (_folder, jail, ..) = workspace(&FileSettings::default());
    let folders = Vec::from_iter(FOLDERS[1..].iter().map(|path| path.parse::<RelPath>().unwrap()));
    let mut marks = FolderMarks::new(0, Some(100));
    let mut first = marks.begin(&jail);
    assert!(!first.count_entry() && first.must_start_again());
    let mut unmarked = || {
        let mut round = marks.begin(&jail);
        let unmarked = Vec::from_iter(folders.iter().filter(|folder| !round.is_marked(folder, &())));
        unmarked.iter().for_each(|folder| round.enter(folder, ()));
        round.finish();
        Vec::from_iter(unmarked.iter().map(|folder| folder.as_str())).join(" ")
    };
    let all = FOLDERS[1..].join(" ");
    assert_eq!(unmarked(), all);
    fs::write(jail.location().join("a/b/f"), "only the text changes").unwrap();
    assert_eq!(unmarked(), "");
    apply(&TreeEdit::Write("gen/a/new".into()), &jail).unwrap();
    assert_eq!(unmarked(), "gen gen/a");

    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    for _ in 0..=queue / 4 {
        apply(&TreeEdit::Rename("b/f".into(), "b/g".into()), &jail).unwrap();
        apply(&TreeEdit::Rename("b/g".into(), "b/f".into()), &jail).unwrap();
    }
    assert_eq!(unmarked(), all);
    assert_eq!(unmarked(), "");
}
