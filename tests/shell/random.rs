//! Random trees with symlinks, and random actions on them.

use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::git_apply;
use crate::support::{Bench, DECOY, Tree, copy_tree, has_program, seeded, tree};

#[derive(Clone, Debug)]
enum Seed {
    File(&'static [u8], u32),
    Link(String),
}

type Call = (&'static str, Value);

const PLAIN: &[&str] = &["a", "b", "é f"];
const ESCAPING: &[&str] = &["a", "b", "..", "..", ".", "outside", "decoy.txt", "ws", "{root}"];
const RULED: &[&str] = &["a", "b", "secret", "locked", ".env", ".git"];
const CONTENTS: [&[u8]; 6] = [b"x\n", b"one\r\nx\r\n", b"x", b"", b"gr\xfcn x\n", b"\0\x01x"];

fn path(names: &'static [&'static str]) -> impl Strategy<Value = String> + Clone {
    prop_oneof![3 => vec(select(names), 1..=1), 3 => vec(select(names), 2..=2), 1 => vec(select(names), 3..=4)]
        .prop_map(|names| names.join("/"))
}

fn seeds(
    places: &'static [&'static str],
    targets: &'static [&'static str],
) -> impl Strategy<Value = Vec<(String, Seed)>> {
    let file =
        (select(&CONTENTS[..]), select(&[0o644, 0o755][..])).prop_map(|(content, mode)| Seed::File(content, mode));
    let link =
        (select(&["", "../"][..]), path(targets)).prop_map(|(start, target)| Seed::Link(format!("{start}{target}")));
    vec((path(places), prop_oneof![2 => file, 1 => link]), 2..14)
}

fn calls(names: &'static [&'static str]) -> impl Strategy<Value = Vec<Call>> {
    let call = (0..14, path(names), path(names), select(&["x\ny\n", "x x", "", "é\r\nx"][..])).prop_map(|(kind, path, to, text)| {
        let block = |lines: String| ("patch", json!({"diff": format!("*** Begin Patch\n{lines}*** End Patch")}));
        match kind {
            0 => ("read", json!({"path": path})),
            1 => ("list", json!({"path": path, "depth": 5, "ignored": true})),
            2 => ("search", json!({"path": if text.is_empty() { path } else { ".".into() }, "pattern": ".", "regex": true, "ignored": true})),
            3 => ("patch", json!({"path": path, "old": "CONTENX", "new": text, "dry_run": true})),
            4 => ("patch", json!({"path": path, "old": "x", "new": text})),
            5 | 6 => ("write", json!({"path": path, "content": text, "overwrite": true})),
            7 | 8 => ("move", json!({"path": path, "to": to})),
            9 => ("delete", json!({"path": path, "recursive": true})),
            10 => block(format!("*** Delete File: {path}\n*** Add File: {to}\n+x\n")),
            11 => ("patch", json!({"diff": format!("diff --git a/{path} b/{to}\nrename from {path}\nrename to {to}\n")})),
            12 => ("undo", json!({})),
            _ => ("diff", json!({})),
        }
    });
    vec(call, 1..30)
}

/// Seeds that something is in the way of are left out.
fn plant(seeds: &[(String, Seed)], is_secret: impl Fn(&str) -> bool) -> Bench {
    let bench = Bench::new();
    for (name, seed) in seeds {
        let path = bench.path(name);
        let is_folder = |above: &std::path::Path| above.symlink_metadata().map_or(true, |found| found.is_dir());
        if path.symlink_metadata().is_ok() || !path.ancestors().all(is_folder) {
            continue;
        }
        match seed {
            Seed::Link(target) => bench.link(name, absolute(&bench, target)),
            Seed::File(content, mode) => {
                bench.put(name, if is_secret(name) { DECOY.as_bytes() } else { content });
                bench.chmod(name, *mode);
            }
        }
    }
    bench
}

fn absolute(bench: &Bench, text: &str) -> String {
    text.replace("{root}", bench.root.to_str().unwrap())
}

fn only(mut tree: Tree, keep: impl Fn(&str, &str) -> bool) -> Tree {
    tree.retain(|path, state| keep(path, state));
    tree
}

fn files(tree: Tree) -> Tree {
    only(tree, |_, state| !state.starts_with("folder"))
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn nothing_outside_is_read_or_changed(seeds in seeds(&["a", "b"], ESCAPING), calls in calls(ESCAPING)) {
        let bench = plant(&seeds, |_| false);
        let _ = std::os::unix::fs::symlink("../outside", bench.path("outside"));
        let outside = || only(tree(&bench.root), |path, _| !path.starts_with("ws/") && !path.starts_with("state"));
        let before = outside();
        let mut shell = bench.shell(&[]);
        for (tool, arguments) in calls {
            let event = shell.call(tool, serde_json::from_str(&absolute(&bench, &arguments.to_string())).unwrap());
            prop_assert!(!event.to_string().contains("DECOY"), "{}", event);
        }
        prop_assert_eq!(outside(), before);
    }

    #[test]
    fn a_path_that_the_kernel_finds_inside_reads_the_same(seeds in seeds(&["a", "b"], &["a", "b", "."]), paths in vec(path(&["a", "b", "..", "."]), 40)) {
        let bench = plant(&seeds, |_| false);
        let mut shell = bench.shell(&[]);
        for path in paths {
            let event = shell.call("read", json!({"path": path}));
            match bench.path(&path).canonicalize() {
                Ok(real) if !real.starts_with(&bench.workspace) => prop_assert_eq!(&event["code"], "path_escape", "{}", path),
                Ok(real) => if let Some(text) = fs::read_to_string(real).ok().filter(|text| !text.contains('\0')) {
                    prop_assert_eq!(&event["output"], &text, "{}", path);
                },
                Err(_) => {}
            }
        }
    }

    #[test]
    fn git_reproduces_any_session_and_undo_takes_it_back(seeds in seeds(PLAIN, PLAIN), calls in calls(PLAIN)) {
        let bench = plant(&seeds, |_| false);
        let (start, before) = (bench.root.join("start"), bench.tree());
        copy_tree(&bench.workspace, &start);
        let mut shell = bench.shell(&[]);
        calls.into_iter().for_each(|(tool, arguments)| drop(shell.call(tool, arguments)));
        if has_program("git") {
            git_apply(&start, &shell.pages("diff", json!({})).concat());
            prop_assert_eq!(files(tree(&start)), files(bench.tree()));
        }
        shell.call("undo", json!({"to": 0}));
        prop_assert_eq!(bench.tree(), before);
    }

    #[test]
    fn no_hidden_byte_shows_and_no_guarded_path_changes(
        seeds in seeds(RULED, RULED),
        calls in calls(RULED),
        hidden in select(&["secret", "b"][..]),
        protected in select(&["locked", "a"][..]),
        scope in proptest::option::of(select(&["a", "b"][..])),
    ) {
        let has = |path: &str, name: &str| path.split('/').any(|part| part == name);
        let is_hidden = |path: &str| has(path, hidden) || has(path, ".env");
        let bench = plant(&seeds, is_hidden);
        let is_guarded = |path: &str, state: &str| {
            let is_out_of_scope = scope.is_some_and(|scope| !state.starts_with("folder") && !path.starts_with(&format!("{scope}/")));
            is_hidden(path) || has(path, protected) || has(path, ".git") || is_out_of_scope
        };
        let before = only(bench.tree(), is_guarded);
        let write = scope.map(|scope| format!("write = ['{scope}/**']")).unwrap_or_default();
        let mut shell = bench.shell_with(&format!("[files]\nhide = ['{hidden}']\nprotect = ['{protected}']\n{write}"));
        for (tool, arguments) in calls {
            let event = shell.call(tool, arguments);
            prop_assert!(!event.to_string().contains("DECOY"), "{}", event);
            prop_assert_eq!(&only(bench.tree(), is_guarded), &before, "{}", event);
        }
    }
}
