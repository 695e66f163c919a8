//! That the index saves work, and each way in which it stays true when notices fail.

use std::io::Write;
use std::time::Duration;

use super::*;
use crate::search::changes::COARSE_TICK;
use crate::search::pattern::Pattern;
use crate::types::cancel::Cancel;
use crate::types::failure::Code;

const FILES: usize = 200;

fn sample() -> Sample {
    let sample = Sample::new(&[]);
    (0..FILES).for_each(|n| sample.put(&format!("d{}/f{n}", n % 10), format!("filler {n}\n")));
    sample
}

/// How many small files a search opens.
fn opened(tree: &Tree, query: &SearchQuery) -> usize {
    let (_, work) = tree.search_folder(&Pattern::new(query).unwrap(), query, &Never).unwrap();
    (work / crate::search::scan::OPEN_BYTES) as usize
}

#[test]
fn only_likely_files_are_opened() {
    let sample = sample();
    sample.put("d3/wanted", "a Rare_Phrase, ПРИВЕТ 1234\n");
    let tree = sample.indexed(Settings::default());
    let patterns = ["Rare_Phrase", "(?i)rare_phrase", "(?i)привет", r"\bRare_\w+, .*1234", "(Rare|Odd)_[A-Z]hrase"];
    for pattern in patterns.into_iter().chain([r"absent.*phrase|Rare_P+hrase"]) {
        assert_eq!(opened(&tree, &regex(pattern)), 1, "{pattern}");
    }
    assert_eq!(opened(&tree, &regex(r"\d{4}")), FILES + 1);
}

#[test]
fn no_index_is_built_for_a_small_tree_or_when_turned_off() {
    let sample = sample();
    for settings in [Some(Settings::default()), None] {
        let tree = sample.tree(settings);
        tree.found(&search("absent"));
        assert_eq!(tree.index.settle(), None);
    }
}

#[test]
fn an_overflowed_queue_falls_back_to_a_sweep() {
    let sample = sample();
    let tree = sample.indexed(Settings::default());
    let queue: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    // The kernel merges only like events that come in a row.
    let mut noisy = ["d0/f0", "d1/f1"].map(|name| fs::File::options().append(true).open(sample.at(name)).unwrap());
    (0..=queue.min(1 << 18)).for_each(|n| noisy[n % 2].write_all(b".").unwrap());
    sample.put("d2/f2", "unheard!\n");
    sample.put("d3/new/f", "unheard!\n");
    assert_eq!(tree.files_with("unheard"), ["d2/f2", "d3/new/f"]);
}

#[test]
fn folders_without_a_watch_are_swept() {
    let sample = sample();
    std::thread::sleep(COARSE_TICK + Duration::from_millis(50));
    for watches in [0, 4] {
        let tree = sample.indexed(Settings { watches: Some(watches), ..Settings::default() });
        assert!(opened(&tree, &search("absent")) <= 1, "old stamps are trusted");
        let modified = fs::metadata(sample.at("d9/f9")).unwrap().modified().unwrap();
        for text in ["same size", "SAME_SIZE"] {
            sample.put("d9/f9", text);
            fs::File::open(sample.at("d9/f9")).unwrap().set_modified(modified).unwrap();
            assert_eq!(tree.files_with(text), ["d9/f9"]);
            tree.index.settle();
        }
    }
}

#[test]
fn a_file_system_without_reliable_notices_gets_no_index() {
    let jail = Arc::new(Jail::open("/proc/sys/fs/inotify".into()).unwrap());
    let disk = Arc::new(Disk::new(jail, Arc::new(FileRules::new(&FileSettings::default()).unwrap())));
    let tree = Tree { disk, index: Index::new(Some(Settings { large: 0, ..Settings::default() })) };
    assert_eq!(tree.found(&regex(r"^\d+$")).output.lines().count(), 3);
    assert_eq!(tree.index.settle(), None);
}

#[test]
fn past_its_memory_caps_the_index_scans() {
    let sample = sample();
    let tree = sample.indexed(Settings { sketch_bytes: 1000, ..Settings::default() });
    assert!(tree.index.sketch_bytes() < 1500 && (FILES / 2..FILES).contains(&tree.index.settle().unwrap()));
    assert_eq!(tree.files_with("filler").len(), FILES);

    let tree = sample.indexed(Settings { catalog_bytes: 60_000, ..Settings::default() });
    assert_eq!(tree.index.settle(), Some(0));
    (0..FILES).for_each(|n| sample.put(&format!("more/f{n}"), "filler\n"));
    assert_eq!(tree.files_with("filler").len(), 2 * FILES);
    assert_eq!(tree.index.settle(), None);
}

#[test]
fn rewritten_files_give_their_memory_back() {
    let sample = sample();
    let tree = sample.indexed(Settings::default());
    let first = tree.index.sketch_bytes();
    for round in 0..10 {
        (round % 3..FILES).step_by(3).for_each(|n| sample.put(&format!("d{}/f{n}", n % 10), format!("filler {n}\n")));
        assert_eq!(tree.index.settle(), Some(0));
    }
    assert!(tree.index.sketch_bytes() < 2 * first);
    assert_eq!(tree.files_with("filler").len(), FILES);
}

#[test]
fn writes_through_other_hard_links_are_seen() {
    let sample = sample();
    sample.put(".gitignore", "");
    for (name, link) in [("d1/f1", "../early"), (".gitignore", "../rules")] {
        fs::hard_link(sample.at(name), sample.at(link)).unwrap();
    }
    let tree = sample.indexed(Settings::default());
    sample.put("../early", "through a link\n");
    fs::hard_link(sample.at("d2/f2"), sample.at("inside")).unwrap();
    sample.put("inside", "through a link\n");
    assert_eq!(tree.files_with("through"), ["d1/f1", "d2/f2", "inside"]);

    fs::hard_link(sample.at("d3/f3"), sample.at("../late")).unwrap();
    sample.put("../late", "through a link\n");
    sample.put("../rules", "inside\n");
    tree.index.audit_now();
    assert_eq!(tree.files_with("through"), ["d1/f1", "d2/f2", "d3/f3"]);
}

#[test]
fn a_file_is_not_sketched_while_a_writer_has_it_open() {
    let sample = sample();
    let tree = sample.indexed(Settings::default());
    let writer = fs::File::options().write(true).open(sample.at("d1/f1")).unwrap();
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
    let sample = sample();
    let tree = sample.indexed(Settings::default());
    sample.put("../other/f1", "swapped in\n");
    fs::rename(sample.at("d1"), sample.at("d1-moved")).unwrap();
    fs::rename(sample.at("../other"), sample.at("d1")).unwrap();
    assert_eq!(tree.files_with("swapped"), ["d1/f1"]);
    tree.index.settle();
    ["d1/f1", "d1-moved/f11"].iter().for_each(|name| sample.put(name, "written later\n"));
    assert_eq!(tree.files_with("later"), ["d1/f1", "d1-moved/f11"]);
}

#[test]
fn what_cannot_be_read_is_noted_until_it_can() {
    use std::os::unix::fs::PermissionsExt;
    // Root reads anything. This binds only the test's thread, and those that it starts.
    let powers = rustix::thread::capabilities(None).unwrap();
    let effective = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(None, rustix::thread::CapabilitySets { effective, ..powers }).unwrap();
    let sample = sample();
    let tree = sample.indexed(Settings::default());
    let chmod = |mode| {
        ["d1", "d2/f2"].map(|name| fs::set_permissions(sample.at(name), PermissionsExt::from_mode(mode)).unwrap())
    };
    chmod(0);
    for tree in [&tree, &sample.plain()] {
        tree.index.settle();
        let notes = ["Skipped folders that could not be read: d1.", "Skipped files that could not be read: d2/f2."];
        assert_eq!(tree.found(&search("absent")).notes, notes);
    }
    chmod(0o700);
    assert_eq!(
        tree.found(&regex("filler [12]$")),
        Page { output: "d1/f1:1:filler 1\nd2/f2:1:filler 2\n".into(), ..Page::default() }
    );
    rustix::thread::set_capabilities(None, powers).unwrap();
}

#[test]
fn a_cancelled_refresh_loses_no_news() {
    struct Now;
    impl Cancel for Now {
        fn requested(&self) -> bool {
            true
        }
    }
    let sample = sample();
    let tree = sample.indexed(Settings::default());
    sample.put("d1/f1", "news\n");
    assert_eq!(tree.search(&search("news"), &Now).unwrap_err().code, Code::Cancelled);
    assert_eq!(tree.files_with("news"), ["d1/f1"]);
    assert_eq!(tree.index.settle(), Some(0));
}
