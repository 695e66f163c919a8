use super::*;
use crate::search::Mark;
use crate::search::changes::Stamp;

#[test]
fn made_changed_and_removed_files_are_named() {
    for is_indexed in [false, true] {
        let names = ["same", "edited", "gone/a", "moved/b", "later.tmp", ".env", "out/c"];
        let sample = Sample::new(&names.map(|name| (name, "old")));
        sample.put(".gitignore", "out/\n");
        let tree = if is_indexed { sample.indexed(Settings::default()) } else { sample.plain() };
        let mark = tree.mark();
        for name in ["edited", "new/deep/d", "brief", ".env", "out/c", ".git/index"] {
            sample.put(name, "new");
        }
        sample.put(".gitignore", "out/\n*.tmp\n");
        fs::remove_file(sample.at("brief")).unwrap();
        fs::remove_dir_all(sample.at("gone")).unwrap();
        fs::rename(sample.at("moved"), sample.at("there")).unwrap();
        let expected = [".gitignore", "edited", "gone/a", "moved/b", "new/deep/d", "there/b"];
        assert_eq!(tree.changed_since(mark), expected.map(path));
        assert_eq!(tree.changed_since(tree.mark()), []);
    }
}

#[test]
fn a_write_within_one_tick_of_the_clock_is_found_by_content() {
    let sample = Sample::new(&[("f", "old")]);
    let tree = sample.plain();
    // A clock that counts whole seconds, and stands still.
    let mut levels = tree.disk.stamped_levels();
    let stat = tree.disk.jail.stat(&path("f")).unwrap().unwrap();
    let second = (stat.changed.0 + 1, 0);
    Arc::make_mut(&mut levels[0]).entries[0].stamp = Some(Stamp::new(&crate::jail::Stat { changed: second, ..stat }));
    let mark = Mark::new(&tree.disk, levels.clone());
    sample.put("f", "new");
    assert_eq!(mark.changes(&tree.disk, &levels), [path("f")]);
}
