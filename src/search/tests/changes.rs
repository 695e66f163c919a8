use std::time::{Duration, UNIX_EPOCH};

use super::*;
use crate::search::TreeSnapshot;
use crate::search::stamp::Stamp;

#[test]
fn made_changed_and_removed_files_are_named() {
    for is_indexed in [false, true] {
        let names = ["same", "edited", "gone/a", "moved/b", "later.tmp", ".env", "out/c"];
        let workspace = Workspace::new(&names.map(|name| (name, "old")));
        workspace.put(".gitignore", "out/\n");
        let tree = if is_indexed { workspace.indexed(IndexSettings::default()) } else { workspace.plain() };
        let mark = tree.snapshot();
        for name in ["edited", "new/deep/d", "brief", ".env", "out/c", ".git/index"] {
            workspace.put(name, "new");
        }
        workspace.put(".gitignore", "out/\n*.tmp\n");
        fs::remove_file(workspace.at("brief")).unwrap();
        fs::remove_dir_all(workspace.at("gone")).unwrap();
        fs::rename(workspace.at("moved"), workspace.at("there")).unwrap();
        let expected = [".gitignore", "edited", "gone/a", "moved/b", "new/deep/d", "there/b"];
        assert_eq!(tree.changed_since(mark), expected.map(path));
        assert_eq!(tree.changed_since(tree.snapshot()), []);
    }
}

#[test]
fn a_write_within_one_tick_of_the_clock_is_found_by_content() {
    let workspace = Workspace::new(&[("f", "old")]);
    let tree = workspace.plain();
    // A clock that counts whole seconds, and stands still.
    let mut nodes = tree.disk.stamped_nodes();
    let stat = tree.disk.jail.stat(&path("f")).unwrap().unwrap();
    let now = UNIX_EPOCH + Duration::from_secs(stat.changed.0 as u64 + 1);
    let second = (stat.changed.0 + 1, 0);
    Arc::make_mut(&mut nodes[0]).entries[0].stamp = Some(Stamp::new(&crate::jail::Stat { changed: second, ..stat }));
    let mark = TreeSnapshot::new(&tree.disk, nodes.clone(), now);
    workspace.put("f", "new");
    assert_eq!(mark.changes(&tree.disk, &nodes), [path("f")]);
}
