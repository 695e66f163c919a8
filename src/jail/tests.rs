//! Opening through `openat2`, held equal to the manual walk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::Dir;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rustix::fs::{CWD, FileType, Mode, OFlags};
use tempfile::TempDir;

use super::folder::{Folder, Stat, is_absent};
use crate::types::path::RelPath;

/// Few names, so that a path often leads through whatever else the tree holds.
const NAMES: [&str; 3] = ["a", "b", "c"];
const LINK_TARGETS: [&str; 8] = ["a", "b", "a/b", ".", "..", "../a", "../outside", "missing"];

#[derive(Clone, Debug)]
enum Planted {
    Folder,
    File,
    Fifo,
    Symlink(&'static str),
    AbsoluteSymlinkToOutside,
}

/// What callers can tell about an open. The two ways may give different codes for a symlink, but both mean absent.
#[derive(Debug, PartialEq, Eq)]
enum OpenOutcome {
    Opened { inode: u64 },
    Absent,
    Failed(io::ErrorKind),
}

impl From<io::Result<Stat>> for OpenOutcome {
    fn from(opened: io::Result<Stat>) -> Self {
        match opened {
            Ok(stat) => Self::Opened { inode: stat.inode },
            Err(error) if is_absent(&error) => Self::Absent,
            Err(error) => Self::Failed(error.kind()),
        }
    }
}

/// The root, and every path of up to `depth` names.
fn paths(depth: usize) -> Vec<RelPath> {
    let mut all = vec![RelPath::root()];
    if depth > 0 {
        all.extend(paths(depth - 1).iter().flat_map(|parent| NAMES.map(|name| parent.join(name))));
    }
    all
}

fn trees() -> impl Strategy<Value = Vec<(RelPath, Planted)>> {
    let planted = prop_oneof![
        6 => Just(Planted::Folder),
        3 => Just(Planted::File),
        1 => Just(Planted::Fifo),
        3 => select(&LINK_TARGETS[..]).prop_map(Planted::Symlink),
        1 => Just(Planted::AbsoluteSymlinkToOutside),
    ];
    prop::collection::vec((select(paths(3).split_off(1)), planted), 0..60)
}

/// Makes the entries, parents first. One whose name is taken, or whose parent is not a real folder, is left out.
fn plant(workspace: &Path, outside: &Path, mut tree: Vec<(RelPath, Planted)>) {
    tree.sort_by_key(|(path, _)| path.names().count());
    let mut folders = vec![RelPath::root()];
    for (path, planted) in tree {
        let place = workspace.join(path.as_str());
        if !folders.contains(&path.parent().unwrap()) || place.symlink_metadata().is_ok() {
            continue;
        }
        match planted {
            Planted::Folder => {
                fs::create_dir(place).unwrap();
                folders.push(path);
            }
            Planted::File => fs::write(place, "").unwrap(),
            Planted::Fifo => rustix::fs::mknodat(CWD, place, FileType::Fifo, Mode::RUSR, 0).unwrap(),
            Planted::Symlink(target) => std::os::unix::fs::symlink(target, place).unwrap(),
            Planted::AbsoluteSymlinkToOutside => std::os::unix::fs::symlink(outside, place).unwrap(),
        }
    }
}

fn open(path: &Path) -> Folder {
    Folder::new(Dir::open_ambient_dir(path, cap_std::ambient_authority()).unwrap())
}

/// Without `openat2`, both sides of the comparison would be the manual walk.
fn has_openat2() -> bool {
    let folder = TempDir::new().unwrap();
    open(folder.path()).open_in_one_call(&RelPath::root(), OFlags::RDONLY | OFlags::CLOEXEC).is_some()
}

#[test]
fn openat2_agrees_with_the_manual_walk() {
    if !has_openat2() {
        assert!(std::env::var_os("ACTION_SHELL_NO_SKIP").is_none(), "this test cannot run here: no `openat2`");
        let _ = writeln!(io::stderr(), "SKIPPED openat2_agrees_with_the_manual_walk: no `openat2`");
        return;
    }
    let config = Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let compared = TestRunner::new(config).run(&trees(), |tree| {
        let home = TempDir::new().unwrap();
        let (workspace, outside) = (home.path().join("workspace"), home.path().join("outside"));
        fs::create_dir(&workspace).unwrap();
        fs::create_dir_all(outside.join("a")).unwrap();
        fs::write(outside.join("b"), "").unwrap();
        plant(&workspace, &outside, tree);

        let root = open(&workspace);
        let of_folder = |opened: io::Result<Folder>| OpenOutcome::from(opened.and_then(|folder| folder.stat(".")));
        let of_file = |opened: io::Result<(_, Stat)>| OpenOutcome::from(opened.map(|(_, stat)| stat));
        for path in paths(4) {
            prop_assert_eq!(of_folder(root.folder_at(&path)), of_folder(root.walk_to_folder(&path)), "folder {}", path);
            prop_assert_eq!(of_file(root.file_at(&path)), of_file(root.walk_to_file(&path)), "file {}", path);
        }
        Ok(())
    });
    compared.unwrap();
}
