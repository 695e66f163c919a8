use super::*;
use crate::types::failure::Code;

fn names(tree: &Tree, query: &ListQuery) -> String {
    tree.listed(query).output.trim_end().replace('\n', " ")
}

fn of_empty_files(paths: &str) -> Workspace {
    Workspace::new(&paths.split(' ').map(|path| (path, "")).collect::<Vec<_>>())
}

#[test]
fn entries_come_depth_first_by_name() {
    let workspace = of_empty_files("a.b a/z a/b/c B .dot .git/HEAD a/.git .env .action-shell-1");
    std::os::unix::fs::symlink("a", workspace.at("link")).unwrap();
    let tree = workspace.plain();
    assert_eq!(names(&tree, &list("")), ".dot B a/ a/b/ a/b/c a/z a.b link");
    assert_eq!(names(&tree, &ListQuery { depth: Some(1), ..list("") }), ".dot B a/ a.b link");
    assert_eq!(names(&tree, &ListQuery { depth: Some(1), path: path("a"), ..list("") }), "a/b/ a/z");
    assert_eq!(names(&tree, &ListQuery { path: path(".git"), ..list("") }), ".git/HEAD");
}

#[test]
fn the_nearest_and_strongest_ignore_rule_wins() {
    let workspace = of_empty_files("a.log b.tmp keep.tmp own.txt top sub/top sub/keep.log sub/x.log sub/own.txt sub/w");
    workspace.put(".git/info/exclude", "*.tmp");
    workspace.put(".gitignore", "\u{feff}*.log\r\n!keep.tmp\r\n/top\r\n[\r\n.*ignore\r\n");
    workspace.put(".ignore", utf16("own.txt\r\n"));
    workspace.put("sub/.gitignore", "!keep.log\n!own.txt\n/w\n");
    let tree = workspace.plain();
    assert_eq!(names(&tree, &list("")), "keep.tmp sub/ sub/keep.log sub/top");
    assert_eq!(names(&tree, &ListQuery { path: path("sub"), ..list("") }), "sub/keep.log sub/top");
    assert!(tree.is_ignored(&path("new/deep/a.log"), false) && tree.is_ignored(&path("top/inner"), false));
    assert!(!tree.is_ignored(&path("sub/keep.log"), false) && !tree.is_ignored(&RelPath::root(), true));
}

#[test]
fn a_named_folder_is_used_however_it_is_ignored() {
    let workspace = of_empty_files("gen/a.py gen/a.log out/sub/a.py venv/lib/a.py logs/a.log");
    workspace.put(".gitignore", "gen/\nout/**\n*.log\n");
    workspace.put("venv/.gitignore", "*\n");
    let tree = workspace.plain();
    let under = |folder| names(&tree, &ListQuery { path: path(folder), ..list("a.*") });
    assert_eq!(["gen", "out", "venv/lib", "logs"].map(under), ["gen/a.py", "out/sub/a.py", "venv/lib/a.py", ""]);
    let notes = tree.listed(&ListQuery { path: path("logs"), ..list("") }).notes;
    assert_eq!(notes, ["Ignore rules skipped logs/a.log; set \"ignored\" to true to include them."]);
}

#[test]
fn globs_have_gitignore_syntax() {
    let workspace = of_empty_files("a.py src/b.py src/c.js src/lib/d.py tests/e.txt #f");
    let tree = workspace.plain();
    let absolute = format!("{}/src/*.js", tree.disk.jail.location());
    for (folder, glob, expected) in [
        ("", "*.py", "a.py src/b.py src/lib/d.py"),
        ("", "/*.py", "a.py"),
        ("", "./src/*.{js,py}", "src/b.py src/c.js"),
        ("", &absolute, "src/c.js"),
        ("", "lib/", "src/lib/ src/lib/d.py"),
        ("", "!src/", "#f a.py tests/ tests/e.txt"),
        ("", "*.py\n!lib", "a.py src/b.py"),
        ("", "#f", "#f"),
        ("src", "lib/*.py", "src/lib/d.py"),
        ("src", "src/lib/*.py", "src/lib/d.py"),
        ("src/lib", "src/", "src/lib/d.py"),
        ("tests", "test*", ""),
    ] {
        assert_eq!(names(&tree, &ListQuery { path: path(folder), ..list(glob) }), expected, "{glob} in {folder}");
    }
    assert!(tree.listed(&list("*.js,*.py")).notes[0].contains("braces"));
    for glob in ["[a", "{a", "../*", "!"] {
        assert_eq!(tree.list(&list(glob), &Never).unwrap_err().code, Code::InvalidArguments, "{glob}");
    }
}

#[test]
fn what_is_hidden_under_an_alias_is_hidden() {
    let workspace =
        Workspace { hide: vec!["link/keys/".into(), "*.pem".into()], ..of_empty_files("d/keys/k d/a.pem d/b") };
    let query = ListQuery { path: path("d"), ignored: true, ..list("") };
    assert_eq!(names(&workspace.plain(), &query), "d/b d/keys/ d/keys/k");
    assert_eq!(names(&workspace.plain(), &ListQuery { aliases: vec![path("link")], ..query }), "d/b");
}

#[test]
fn pages_get_on_past_long_paths_and_removed_entries() {
    let workspace = Workspace::new(&[]);
    let deep = vec!["é".repeat(100); 4].join("/");
    (0..6).for_each(|n| workspace.put(&format!("{deep}/{n} \"{}\n", "x".repeat(50 * (n % 2) + 180)), ""));
    let tree = workspace.plain();
    let query = ListQuery { max_bytes: 1024, ..list("") };
    let pages = tree.list_pages(&query);
    assert_eq!(joined(&pages).lines().count(), 10);
    assert!(pages.iter().all(|page| page.output.len() <= 1024 && page.next.as_ref().is_none_or(|c| c.len() < 300)));

    let workspace = of_empty_files("a b/c b/d e");
    let (tree, query) = (workspace.plain(), ListQuery { max_bytes: 6, ..list("") });
    let cursor = tree.listed(&query).next;
    fs::remove_dir_all(workspace.at("b")).unwrap();
    assert_eq!(names(&tree, &ListQuery { cursor, ..query }), "e");
}

#[cfg(target_os = "linux")]
#[test]
fn what_cannot_be_shown_is_noted() {
    use std::os::unix::ffi::OsStrExt;
    let workspace = of_empty_files("odd/fine");
    fs::write(workspace.at("odd").join(std::ffi::OsStr::from_bytes(b"\xff")), "").unwrap();
    let mut folder = cap_std::fs::Dir::open_ambient_dir(workspace.at(""), cap_std::ambient_authority()).unwrap();
    for depth in 1..=500 {
        folder.create_dir("123456789").unwrap();
        folder = folder.open_dir("123456789").unwrap();
        folder.write(format!("f{depth}"), "").unwrap();
    }
    let page = workspace.plain().listed(&list("f4?0"));
    assert_eq!(page.output.lines().map(|line| &line[line.len() - 4..]).collect::<Vec<_>>(), ["f400"]);
    assert!(page.notes[0].contains("4096 bytes") && page.notes[1].ends_with("not UTF-8, in: odd."), "{:?}", page.notes);
}

#[test]
fn near_names_are_suggested() {
    let workspace =
        of_empty_files("src/Parser.py src/lexer.py lib/caf\u{e9}.txt lib/util/io.rs x/io.rs gen/out.js .env");
    workspace.put(".gitignore", "gen/");
    let tree = workspace.plain();
    for (missing, expected) in [
        ("src/parser.py", "src/Parser.py"),
        ("lib/cafe\u{301}.txt", "lib/caf\u{e9}.txt"),
        ("scr/lexre.py", "src/lexer.py"),
        ("src\\lexer.py", "src/lexer.py"),
        ("src/lexer", "src/lexer.py"),
        ("util/io.rs", "lib/util/io.rs x/io.rs"),
        ("gen/Out.js", "gen/out.js"),
        (".enb", ""),
        ("src/.env", ""),
        ("unrelated.md", ""),
    ] {
        let paths: Vec<String> = tree.similar_paths(&path(missing)).iter().map(RelPath::to_string).collect();
        assert_eq!(paths.join(" "), expected, "{missing}");
    }
}

#[test]
fn a_survey_sees_everything_that_it_enters() {
    let workspace = of_empty_files(".env .git/HEAD gen/a skip/b");
    workspace.put(".ignore", "gen/");
    let mut seen = Vec::new();
    workspace.plain().survey(&mut |entry| {
        seen.push(format!("{}{}", entry.path, if entry.ignored { "*" } else { "" }));
        entry.path.name() != "skip"
    });
    assert_eq!(seen.join(" "), ".env .git .git/HEAD .ignore gen* gen/a* skip");
}

#[test]
fn later_pages_of_a_large_folder_see_what_changed_meanwhile() {
    let workspace = Workspace::new(&[]);
    (1000..3000).for_each(|n| workspace.put(&format!("d/{n}"), ""));
    let tree = workspace.plain();
    let is_kept = || Arc::ptr_eq(&tree.disk.node_at(&path("d")).unwrap(), &tree.disk.node_at(&path("d")).unwrap());
    for (top, (file, text), expected) in
        [("d", ("d/1002a", ""), "d/1002 d/1002a"), ("", (".ignore", "1002"), "d/1002a d/1003")]
    {
        let query = ListQuery { path: path(top), max_bytes: 17, ..list("") };
        let cursor = tree.listed(&query).next;
        while !is_kept() {
            std::thread::yield_now();
        }
        workspace.put(file, text);
        assert_eq!(names(&tree, &ListQuery { cursor, ..query }), expected);
    }
}
