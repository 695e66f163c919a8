use std::fs;

use serde_json::json;

use crate::assert_has;
use crate::support::Bench;

#[test]
fn undo_walks_back_and_no_number_is_used_twice() {
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    let write = |path| json!({"path": path, "content": ""});
    ["a", "b"].into_iter().for_each(|path| drop(shell.ok("write", write(path))));
    shell.ok("undo", json!({}));
    assert_eq!(shell.ok("write", write("c"))["data"]["change"], 3);
    shell.fails("nothing_to_undo", "undo", json!({"to": 3}));
    shell.ok("undo", json!({}));
    assert_eq!(bench.tree().keys().collect::<Vec<_>>(), ["a"]);
    shell.ok("undo", json!({}));
    shell.fails("nothing_to_undo", "undo", json!({}));
}

#[test]
fn a_folder_that_someone_else_has_used_stays() {
    let bench = Bench::new();
    let mut shell = bench.shell(&[]);
    shell.ok("write", json!({"path": "d/e/ours", "content": ""}));
    bench.put("d/theirs", "");
    shell.ok("undo", json!({}));
    assert_eq!(bench.tree().keys().collect::<Vec<_>>(), ["d", "d/theirs"]);
}

#[test]
fn any_outside_change_to_those_files_stops_the_whole_undo() {
    let meddlers: [fn(&Bench); 5] = [
        |bench| drop(bench.put("patched", "theirs")),
        |bench| bench.chmod("patched", 0o600),
        |bench| fs::remove_file(bench.path("patched")).unwrap(),
        |bench| drop(bench.put("d/deleted", "theirs")),
        |bench| bench.link("d", "../outside"),
    ];
    for meddle in meddlers {
        let bench = Bench::with(&[("patched", "a"), ("d/deleted", "b")]);
        let mut shell = bench.shell(&[]);
        shell.ok("patch", json!({"path": "patched", "old": "a", "new": "b"}));
        shell.ok("delete", json!({"path": "d", "recursive": true}));
        meddle(&bench);
        let before = bench.tree();
        shell.fails("stale", "undo", json!({"to": 0}));
        assert_eq!(bench.tree(), before);
    }
}

#[test]
fn work_done_between_two_of_our_changes_is_not_lost() {
    let bench = Bench::with(&[("f", "a\n")]);
    let mut shell = bench.shell(&[]);
    shell.ok("patch", json!({"path": "f", "old": "a", "new": "b"}));
    bench.put("f", "b\ntheirs\n");
    shell.ok("patch", json!({"path": "f", "old": "b", "new": "c"}));
    shell.fails("stale", "undo", json!({"to": 0}));
    shell.ok("undo", json!({}));
    assert_eq!(bench.text("f"), "b\ntheirs\n");
}

#[test]
fn missing_or_damaged_undo_data_is_an_error() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 2] =
        [|_| Vec::new(), |pack| pack.iter().map(|&byte| if byte == b'~' { b'!' } else { byte }).collect()];
    for damage in damages {
        let bench = Bench::with(&[("f", "~~~~")]);
        bench.shell(&["--session", "s"]).ok("patch", json!({"path": "f", "old": "~~~~", "new": "new"}));
        let pack = bench.state.join("sessions/s/contents.pack");
        fs::write(&pack, damage(fs::read(&pack).unwrap())).unwrap();
        assert_has(&bench.shell(&["--session", "s"]).fails("io", "undo", json!({})), "undo data");
        bench.run(&["undo", "s"], "").code(1);
        assert_eq!(bench.text("f"), "new");
    }
}

#[test]
fn shells_that_share_a_workspace_lose_no_update() {
    let bench = Bench::with(&[("f", "end")]);
    let mut shells: Vec<_> = (0..3).map(|_| bench.shell(&[])).collect();
    (0..60).for_each(|id| {
        shells[id % 3].send(json!({"id": id, "tool": "patch", "path": "f", "old": "end", "new": "x end"}))
    });
    (0..60).for_each(|id| assert_eq!(shells[id % 3].receive()["kind"], "ok"));
    assert_eq!(bench.text("f").matches('x').count(), 60);
}
