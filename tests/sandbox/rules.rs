//! The file rules, as they bind a command in the `namespaces` mode.

use std::process::Command;

use serde_json::json;

use crate::kit::*;
use crate::support::{Bench, Shell, has_program};

/// `None` where the test must be skipped.
fn bench(files: &[&str], attempts: &[(&str, &str)]) -> Option<Bench> {
    let bench = Bench::new();
    files.iter().for_each(|name| drop(bench.put(name, "old\n")));
    put_attempts(&bench, attempts);
    has_mode("namespaces").then_some(bench)
}

fn under(bench: &Bench, files: &str) -> Shell {
    shell_for_attempts(
        bench,
        "namespaces",
        &["--config", &bench.config(&format!("[files]\n{files}")), "--repeats", "none"],
    )
}

#[test]
fn protected_paths_cannot_change_by_any_route() {
    let attempts = [
        ("read", "need(open('a/b/kept').read())"),
        ("append", "append('a/b/kept')"),
        ("chmod", "os.chmod('a/b/kept', 0)"),
        ("remove", "os.remove('a/b/kept')"),
        ("replace", "os.rename('a/b/free', 'a/b/kept')"),
        ("hard-link", "os.link('a/b/kept', 'hard')"),
        ("move-parent", "os.rename('a/b', 'a/c')"),
        ("move-grandparent", "os.rename('a', 'z')"),
        ("unmount", "need(libc.umount2(b'a/b/kept', 2) == 0)"),
        ("relink", "os.remove('a/link')"),
        ("git", "append('.git/config')"),
        ("hook", "append('.git/hook')"),
        ("inner-git", "append('vendor/x/.git/config')"),
        ("add-to-folder", "append('tests/conftest.py')"),
        ("ask", "append('Cargo.toml')"),
    ];
    let files = ["a/b/kept", "a/b/free", ".git/config", "vendor/x/.git/config", "tests/t.py", "Cargo.toml"];
    let Some(bench) = bench(&files, &attempts) else { return };
    bench.link("a/link", "b");
    let before = bench.tree();
    assert_eq!(worked(&mut under(&bench, "protect = ['kept', 'a/link', 'tests/**']\nask = ['Cargo.toml']")), "read");
    assert_eq!(bench.tree(), before);
}

#[test]
fn the_neighbours_of_a_protected_file_are_ordinary() {
    let attempts = [
        ("rename", "os.rename('a/b/free', 'moved')"),
        ("link", "os.link('moved', 'a/hard')"),
        ("add", "append('a/b/new')"),
    ];
    let Some(bench) = bench(&["a/b/kept", "a/b/free"], &attempts) else { return };
    assert_eq!(worked(&mut under(&bench, "protect = ['kept']")), "rename link add");
}

#[test]
fn the_config_file_is_protected() {
    let Some(bench) = bench(&[], &[("config", "append('shell.toml')")]) else { return };
    bench.put("shell.toml", "");
    assert_eq!(worked(&mut shell_for_attempts(&bench, "namespaces", &["--config", "shell.toml"])), "");
}

#[test]
fn an_approved_command_may_change_what_needs_approval() {
    let Some(bench) = bench(&["Cargo.toml"], &[("ask", "append('Cargo.toml')")]) else { return };
    let mut shell = under(&bench, "ask = ['Cargo.toml']\n[commands.test]\npermission = 'ask'");
    assert_eq!(shell.ask(json!({"id": 1, "tool": "test"}))["code"], "approval_required");
    assert_eq!(shell.ask(json!({"id": 2, "approve": 1}))["data"]["changed"], json!(["Cargo.toml"]));
}

#[test]
fn hidden_paths_are_empty() {
    let attempts = [
        ("env", "need(open('.env').read())"),
        ("template", "need(open('.env.example').read())"),
        ("ignored", "need(open('build/deep/.env.local').read())"),
        ("in-protected", "need(open('tests/.env').read())"),
        ("through-link", "need(open('alias').read())"),
        ("folder", "need(os.listdir('secrets'))"),
        ("names", "need(os.listdir('keys'))"),
        ("write", "append('.env')"),
        ("move", "os.rename('.env', 'plain')"),
        ("move-parent", "os.rename('conf', 'elsewhere')"),
        ("staging", "need([name for name in os.listdir('/proc') if name in ('pins', 'workspace')])"),
    ];
    let files = [".env", ".env.example", "build/deep/.env.local", "tests/.env", "secrets/a", "keys/b", "conf/db"];
    let Some(bench) = bench(&files, &attempts) else { return };
    bench.put(".gitignore", "build/\n");
    bench.link("alias", ".env");
    let rules = "hide = ['secrets/', 'keys/**', 'conf/db']\nprotect = ['tests/']";
    assert_eq!(worked(&mut under(&bench, rules)), "template");
    let config = bench.config(&format!("[files]\n{rules}"));
    assert_eq!(
        worked(&mut shell_for_attempts(&bench, "namespaces", &["--config", &config, "--read-only"])),
        "template"
    );
}

#[test]
fn hidden_files_stay_hidden_in_a_folder_that_cannot_be_listed() {
    let attempts =
        [("peek", "os.chmod('conf', 0o755); need(open('conf/.env').read())"), ("close", "os.chmod('conf', 0)")];
    let Some(bench) = bench(&["conf/.env"], &attempts) else { return };
    let mut shell = Shell::spawn(as_ordinary_user(&bench, &ATTEMPTS));
    assert_eq!(worked(&mut shell), "close");
    assert_eq!(worked(&mut shell), "");
    bench.chmod("conf", 0o755);
}

#[test]
fn git_works_beside_a_hidden_file() {
    let Some(bench) = bench(&[".env", "a"], &[]).filter(|_| has_program("git")) else { return };
    for words in [&["init", "-q"][..], &["add", "."]] {
        succeed(Command::new("git").args(words).current_dir(&bench.workspace));
    }
    bench.put("a", "new\n");
    assert_shows(&bench.shell(&["--test", "git diff"]).output("test", json!({})), &["passed", "+new"]);
}

#[test]
fn outside_the_write_scope_only_new_files_and_build_folders_change() {
    let attempts = [
        ("in-scope", "append('src/a')"),
        ("top", "append('README')"),
        ("deep", "append('docs/deep/a')"),
        ("remove", "os.remove('docs/deep/a')"),
        ("move", "os.rename('docs', 'src/docs')"),
        ("ignored-file", "append('local.db')"),
        ("new", "append('docs/new')"),
        ("build", "append('out/old')"),
        ("cache", "append('docs/__pycache__/a.pyc')"),
    ];
    let files = ["src/a", "README", "docs/deep/a", "local.db", "out/old", "docs/__pycache__/a.pyc"];
    let Some(bench) = bench(&files, &attempts) else { return };
    bench.put(".gitignore", "out/\n*.db\n");
    let mut shell = under(&bench, "write = ['src/**']");
    // The second time, `docs/new` exists, and is still the command's own.
    for _ in 0..2 {
        assert_eq!(worked(&mut shell), "in-scope new build cache");
    }
    assert_eq!(shell.ok("test", json!({}))["data"]["changed"], json!(["docs/new", "src/a", "docs/__pycache__/a.pyc"]));
}

#[test]
fn a_new_ignore_file_does_not_widen_the_scope() {
    let attempts = [("change", "append('tests/t.py')"), ("ignore", "open('.ignore', 'w').write('tests/')")];
    let Some(bench) = bench(&["tests/t.py"], &attempts) else { return };
    let mut shell = under(&bench, "write = ['src/**']");
    assert_eq!([worked(&mut shell), worked(&mut shell)], ["ignore", "ignore"]);
}

#[test]
fn a_large_tree_outside_the_scope_is_locked_by_the_folder() {
    let attempts = [
        ("change", "append('big/7/3')"),
        ("add", "append('big/7/new')"),
        ("build", "append('big/7/out/old')"),
        ("small", "append('small/a')"),
        ("add-to-small", "append('small/new')"),
    ];
    let Some(bench) = bench(&["small/a", "big/7/out/old"], &attempts) else { return };
    bench.put(".gitignore", "out/\n");
    (0..2100).for_each(|number| drop(bench.put(&format!("big/{}/{}", number / 100, number % 100), "")));
    assert_eq!(worked(&mut under(&bench, "write = ['src/**']")), "build add-to-small");
}

#[test]
fn nothing_lasts_under_read_only() {
    let attempts = [
        ("change", "append('a')"),
        ("remove", "os.remove('b')"),
        ("build", "os.makedirs('target/x'); append('target/x/y')"),
    ];
    for (mode, is_ordinary) in confined_modes().flat_map(|mode| [(mode, false), (mode, true)]) {
        let bench = Bench::with(&[("a", "old"), ("b", "old")]);
        put_attempts(&bench, &attempts);
        let options = [&ATTEMPTS[..], &["--sandbox", mode, "--read-only"]].concat();
        let mut shell =
            Shell::spawn(if is_ordinary { as_ordinary_user(&bench, &options) } else { bench.command(&options) });
        let before = bench.tree();
        assert_eq!(worked(&mut shell), if mode == "namespaces" { "change remove build" } else { "" });
        assert_eq!(bench.tree(), before);
    }
}

#[test]
fn what_appears_deep_in_a_large_ignored_folder_is_covered_at_once() {
    let attempts = [
        ("read", "need(open('deps/p7/lib/.env').read())"),
        ("read-moved", "need(open('deps/p8/lib/.env').read())"),
        ("append", "open('deps/p9/lib/kept', 'r+')"),
        ("other", "append('deps/p9/lib/f0')"),
    ];
    let Some(bench) = bench(&[], &attempts) else { return };
    bench.put(".gitignore", "deps/\n");
    (0..2500).for_each(|number| drop(bench.put(&format!("deps/p{}/lib/f{}", number / 100, number % 100), "")));
    let mut shell = under(&bench, "write = ['src/**']\nprotect = ['kept']");
    assert_eq!(worked(&mut shell), "other");
    bench.put("deps/p7/lib/.env", "secret");
    bench.put("deps/p9/lib/kept", "");
    assert_eq!(worked(&mut shell), "other");
    std::fs::rename(bench.path("deps/p8"), bench.path("deps/old")).unwrap();
    std::fs::rename(bench.path("deps/p7"), bench.path("deps/p8")).unwrap();
    assert_eq!(worked(&mut shell), "other");
}
