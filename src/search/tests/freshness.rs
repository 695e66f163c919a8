//! That the index saves work, and each way in which it stays true when events fail.

use std::io::Write;
use std::time::Duration;

use super::*;
use crate::search::pattern::Pattern;
use crate::search::stamp::COARSE_TICK;
use crate::types::cancel::Cancel;
use crate::types::failure::Code;

const FILES: usize = 200;

fn workspace() -> Workspace {
    let workspace = Workspace::new(&[]);
    (0..FILES).for_each(|n| workspace.put(&format!("d{}/f{n}", n % 10), format!("filler {n}\n")));
    workspace
}

/// How many small files a search opens.
fn opened(tree: &Tree, query: &SearchQuery) -> usize {
    let (_, work) = tree.search_folder(&Pattern::new(query).unwrap(), query, &Never).unwrap();
    (work / crate::search::scan::OPEN_BYTES) as usize
}

#[test]
fn only_likely_files_are_opened() {
    let workspace = workspace();
    workspace.put("d3/wanted", "a Rare_Phrase, ПРИВЕТ 1234\n");
    let tree = workspace.indexed(IndexSettings::default());
    let patterns = ["Rare_Phrase", "(?i)rare_phrase", "(?i)привет", r"\bRare_\w+, .*1234", "(Rare|Odd)_[A-Z]hrase"];
    for pattern in patterns.into_iter().chain([r"absent.*phrase|Rare_P+hrase"]) {
        assert_eq!(opened(&tree, &regex(pattern)), 1, "{pattern}");
    }
    assert_eq!(opened(&tree, &regex(r"\d{4}")), FILES + 1);
}

#[test]
fn no_index_is_built_for_a_small_tree_or_when_turned_off() {
    let workspace = workspace();
    for settings in [Some(IndexSettings::default()), None] {
        let tree = workspace.tree(settings);
        tree.found(&search("absent"));
        assert_eq!(tree.index.settle(), None);
    }
}

#[test]
fn an_overflowed_queue_falls_back_to_a_rescan() {
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings::default());
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    // The kernel merges only like events that come in a row.
    let mut noisy = ["d0/f0", "d1/f1"].map(|name| fs::File::options().append(true).open(workspace.at(name)).unwrap());
    (0..=queue.min(1 << 18)).for_each(|n| noisy[n % 2].write_all(b".").unwrap());
    workspace.put("d2/f2", "unheard!\n");
    workspace.put("d3/new/f", "unheard!\n");
    assert_eq!(tree.files_with("unheard"), ["d2/f2", "d3/new/f"]);
}

#[test]
fn folders_without_a_watch_are_rescanned() {
    let workspace = workspace();
    std::thread::sleep(COARSE_TICK + Duration::from_millis(50));
    for watches in [0, 4] {
        let tree = workspace.indexed(IndexSettings { watches: Some(watches), ..IndexSettings::default() });
        assert!(opened(&tree, &search("absent")) <= 1, "old stamps are trusted");
        let modified = fs::metadata(workspace.at("d9/f9")).unwrap().modified().unwrap();
        for text in ["same size", "SAME_SIZE"] {
            workspace.put("d9/f9", text);
            fs::File::open(workspace.at("d9/f9")).unwrap().set_modified(modified).unwrap();
            assert_eq!(tree.files_with(text), ["d9/f9"]);
            tree.index.settle();
        }
    }
}

#[test]
fn a_file_system_without_reliable_events_gets_no_index() {
    let jail = Arc::new(Jail::open("/proc/sys/fs/inotify".into()).unwrap());
    let disk = Arc::new(Disk::new(jail, Arc::new(FileRules::new(&FileSettings::default()).unwrap())));
    let tree =
        Tree { disk, index: Index::new(Some(IndexSettings { large_tree_bytes: 0, ..IndexSettings::default() })) };
    assert_eq!(tree.found(&regex(r"^\d+$")).output.lines().count(), 3);
    assert_eq!(tree.index.settle(), None);
}

#[test]
fn past_its_memory_caps_the_index_scans() {
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings { sketch_bytes: 1000, ..IndexSettings::default() });
    assert!(tree.index.sketch_bytes() < 1500 && (FILES / 2..FILES).contains(&tree.index.settle().unwrap()));
    assert_eq!(tree.files_with("filler").len(), FILES);

    let tree = workspace.indexed(IndexSettings { catalog_bytes: 60_000, ..IndexSettings::default() });
    assert_eq!(tree.index.settle(), Some(0));
    (0..FILES).for_each(|n| workspace.put(&format!("more/f{n}"), "filler\n"));
    assert_eq!(tree.files_with("filler").len(), 2 * FILES);
    assert_eq!(tree.index.settle(), None);
}

#[test]
fn rewritten_files_give_their_memory_back() {
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings::default());
    let first = tree.index.sketch_bytes();
    for round in 0..10 {
        (round % 3..FILES)
            .step_by(3)
            .for_each(|n| workspace.put(&format!("d{}/f{n}", n % 10), format!("filler {n}\n")));
        assert_eq!(tree.index.settle(), Some(0));
    }
    assert!(tree.index.sketch_bytes() < 2 * first);
    assert_eq!(tree.files_with("filler").len(), FILES);
}

#[test]
fn writes_through_other_hard_links_are_seen() {
    let workspace = workspace();
    workspace.put(".gitignore", "");
    for (name, link) in [("d1/f1", "../early"), (".gitignore", "../rules")] {
        fs::hard_link(workspace.at(name), workspace.at(link)).unwrap();
    }
    let tree = workspace.indexed(IndexSettings::default());
    workspace.put("../early", "through a link\n");
    fs::hard_link(workspace.at("d2/f2"), workspace.at("inside")).unwrap();
    workspace.put("inside", "through a link\n");
    assert_eq!(tree.files_with("through"), ["d1/f1", "d2/f2", "inside"]);

    fs::hard_link(workspace.at("d3/f3"), workspace.at("../late")).unwrap();
    workspace.put("../late", "through a link\n");
    workspace.put("../rules", "inside\n");
    tree.index.audit_now();
    assert_eq!(tree.files_with("through"), ["d1/f1", "d2/f2", "d3/f3"]);
}

#[test]
fn a_file_is_not_sketched_while_a_writer_has_it_open() {
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings::default());
    let writer = fs::File::options().write(true).open(workspace.at("d1/f1")).unwrap();
    writer.set_len(4).unwrap();
    assert_eq!(tree.index.settle(), Some(1));
    drop(writer);
    // A command that another test is starting may hold a copy of the handle for a moment.
    assert!((0..1000).any(|_| tree.index.settle() == Some(0) || {
        std::thread::sleep(Duration::from_millis(5));
        false
    }));
}

#[test]
fn a_folder_swapped_for_another_is_watched_afresh() {
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings::default());
    workspace.put("../other/f1", "swapped in\n");
    fs::rename(workspace.at("d1"), workspace.at("d1-moved")).unwrap();
    fs::rename(workspace.at("../other"), workspace.at("d1")).unwrap();
    assert_eq!(tree.files_with("swapped"), ["d1/f1"]);
    tree.index.settle();
    ["d1/f1", "d1-moved/f11"].iter().for_each(|name| workspace.put(name, "written later\n"));
    assert_eq!(tree.files_with("later"), ["d1/f1", "d1-moved/f11"]);
}

#[test]
fn what_cannot_be_read_is_noted_until_it_can() {
    use std::os::unix::fs::PermissionsExt;
    // Root reads anything. This binds only the test's thread, and those that it starts.
    let powers = rustix::thread::capabilities(None).unwrap();
    let effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, rustix::thread::CapabilitySets { effective, ..powers }).unwrap();
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings::default());
    let chmod = |mode| {
        ["d1", "d2/f2"].map(|name| fs::set_permissions(workspace.at(name), PermissionsExt::from_mode(mode)).unwrap())
    };
    chmod(0);
    for tree in [&tree, &workspace.plain()] {
        tree.index.settle();
        let notes = ["Skipped folders that could not be read: d1.", "Skipped files that could not be read: d2/f2."];
        assert_eq!(tree.found(&search("absent")).notes, [&["There are no matches."], &notes[..]].concat());
    }
    chmod(0o700);
    assert_eq!(
        tree.found(&regex("filler [12]$")),
        ResultPage { output: "d1/f1:1:filler 1\nd2/f2:1:filler 2\n".into(), ..ResultPage::default() }
    );
    rustix::thread::set_capabilities(None, powers).unwrap();
}

#[test]
fn a_cancelled_refresh_loses_no_change() {
    struct Now;
    impl Cancel for Now {
        fn requested(&self) -> bool {
            true
        }
    }
    let workspace = workspace();
    let tree = workspace.indexed(IndexSettings::default());
    workspace.put("d1/f1", "news\n");
    assert_eq!(tree.search(&search("news"), &Now).unwrap_err().code, Code::Cancelled);
    assert_eq!(tree.files_with("news"), ["d1/f1"]);
    assert_eq!(tree.index.settle(), Some(0));
}
