use camino::{Utf8Path, Utf8PathBuf};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::RuleKind::{Forbids, Grants};
use super::*;
use crate::types::path::RelPath;

/// A workspace at /home/me/app, which /mnt/link also leads to. In it, `current` is a symlink to `src/gen`.
struct Imagined {
    spellings: Vec<Utf8PathBuf>,
    files: Vec<&'static str>,
}

const FILES: [&str; 9] =
    ["a.py", "src/a.py", "src/a.js", "src/gen/a.py", "src/gen/b/a.js", "gen/a.py", "lib/src/a.py", "é/a.py", "[id]/a"];

fn site(more: &[&'static str]) -> Imagined {
    Imagined { spellings: vec!["/home/me/app".into()], files: [&FILES[..], more].concat() }
}

impl Site for Imagined {
    fn spellings(&self) -> &[Utf8PathBuf] {
        &self.spellings
    }

    fn home(&self) -> Option<Utf8PathBuf> {
        Some("/home/me".into())
    }

    fn in_workspace(&self, path: &str) -> Option<RelPath> {
        let path: RelPath = path.trim_start_matches("./").replace("current", "src/gen").parse().ok()?;
        self.files.iter().any(|file| Utf8Path::new(file).starts_with(path.as_str())).then_some(path)
    }

    fn on_machine(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        match path.as_str() {
            "/mnt/link" => Some(self.spellings[0].clone()),
            "/mnt" | "/home" | "/home/me" | "/tmp" => Some(path.to_owned()),
            _ => None,
        }
    }
}

fn read(globs: &[&str], kind: RuleKind, site: &Imagined) -> Result<Vec<String>, BadGlob> {
    read_rules(&globs.iter().map(|glob| glob.to_string()).collect::<Vec<_>>(), kind, site)
}

/// The files that a list of rules takes in.
#[track_caller]
fn matched(globs: &[&str], kind: RuleKind) -> String {
    let globs = Globs::new(&read(globs, kind, &site(&[])).unwrap()).unwrap();
    let is_in = |file: &&str| match (file.parse().unwrap(), kind) {
        (path, Grants) => globs.grants(&path, false),
        (path, Forbids) => globs.covering(&path, false).is_some(),
    };
    FILES.into_iter().filter(is_in).collect::<Vec<_>>().join(" ")
}

/// A glob from the root in its plainest form, and in any other.
fn spellings() -> impl Strategy<Value = (String, String)> {
    let name = select(vec![
        ("src", "src"),
        ("src", "{src}"),
        ("gen", "{ gen , none }"),
        ("{src,gen}", "{src, gen}"),
        ("{src,gen}", "{gen,{src,\tnone}}"),
        ("é", "e\u{301}"),
        ("*", "*"),
        ("**", "**"),
        ("*.{py,js}", "*.{py, js}"),
        ("*.{py,js}", "{*.py ,*.js}"),
        ("a.py", "a{,.py}"),
    ]);
    let slash = select(vec!["/", "/", "//", "/./"]);
    let start = select(vec!["/", "./", "/home/me/app/", "//home/./me//app/", "~/app/", "/mnt/link/"]);
    let names = prop::collection::vec((name, slash), 1..4);
    (start, names, select(vec!["", " "]), any::<bool>()).prop_map(|(start, names, space, in_braces)| {
        let plain: String = names.iter().map(|((plain, _), _)| format!("/{plain}")).collect();
        let rest: String = names[1..].iter().map(|((_, odd), slash)| format!("{slash}{odd}")).collect();
        let odd = format!("{start}{}{rest}", names[0].0.1);
        (plain, if in_braces { format!("{{./none, {odd}}}") } else { format!("{space}{odd}{space}") })
    })
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_spelling_of_a_glob_gives_the_same_verdicts((plain, odd) in spellings()) {
        for kind in [Grants, Forbids] {
            prop_assert_eq!(matched(&[&odd], kind), matched(&[&plain], kind));
            let except = |glob: &str| matched(&["**", &format!("!{glob}")], kind);
            prop_assert_eq!(except(&odd), except(&plain));
        }
        // A search reads the same spellings, but for those that take a look outside the workspace.
        if !odd.contains(['~', 'k']) {
            let site = site(&[]);
            let found = Globs::new(&normalise(&odd, site.spellings(), Reach::Wide).unwrap()).unwrap();
            let found = FILES.into_iter().filter(|file| found.covering(&file.parse().unwrap(), false).is_some());
            prop_assert_eq!(found.collect::<Vec<_>>().join(" "), matched(&[&plain], Forbids));
        }
    }
}

#[test]
fn a_rule_that_needs_no_reading_is_stored_as_written() {
    let globs = ["./docs", "*.{js,ts}", "!/src/gen/", "#x", "/tmp/", "/tmp/**", "*.py,cover", "My Files/*.txt", "."];
    assert_eq!(read(&globs, Forbids, &site(&[])).unwrap(), globs);
}

#[test]
fn where_reach_is_unsure_the_stricter_reading_holds() {
    assert_eq!(matched(&["src/**.js"], Forbids), "src/a.js src/gen/b/a.js");
    assert_eq!(matched(&["src/**.js"], Grants), "src/a.js");
    assert_eq!(matched(&["{lib/**,*.js}"], Forbids), "src/a.js src/gen/b/a.js lib/src/a.py");
    assert_eq!(matched(&["{lib/**,*.js}"], Grants), "lib/src/a.py");
    assert_eq!(matched(&["current/*.py"], Forbids), "src/gen/a.py");
    assert_eq!(matched(&["current/*.py"], Grants), "");
}

#[test]
fn an_exception_to_the_scope_holds_wherever_it_stands() {
    assert_eq!(matched(&["!src/gen/**", "src/**"], Grants), "src/a.py src/a.js");
    assert_eq!(matched(&["!*.js", "src/**"], Grants), "src/a.py src/gen/a.py");
    assert_eq!(matched(&["gen/**", "!src/gen/**", "src/**"], Grants), "src/a.py src/a.js gen/a.py");
    assert_eq!(matched(&["src/**", "!src/gen/**", "src/gen/a.py"], Grants), "src/a.py src/a.js src/gen/a.py");
    assert_eq!(matched(&["!*.py", "src/**", "gen/a.py"], Grants), "src/a.js src/gen/b/a.js gen/a.py");
    assert!(read(&["!src/**"], Grants, &site(&[])).is_err());
}

#[test]
fn a_rule_with_two_readings_is_refused_with_both() {
    let site = site(&["home/me/app/main.py", "~/a", "mnt/link/a"]);
    let plain = self::site(&[]);
    for (site, glob, first, second) in [
        (&site, "/home/me/app/**", "`./**`", "`./home/me/app/**`"),
        (&site, "~/app/src/**", "way into", "`./~/app/src/**`"),
        (&site, "/mnt/link/src/**", "way into", "`./mnt/link/src/**`"),
        (&plain, "/home/me/other/keys/**", "absolute path", "`./home/me/other/keys/**`"),
        (&plain, "/home/*/app/src/**", "absolute path", "`./home/*/app/src/**`"),
        (&plain, "~/.ssh/**", "home folder", "`./~/.ssh/**`"),
        (&plain, "$PWD/src/**", "variable", "`./$PWD/src/**`"),
        (&plain, "app/src/**", "`./src/**`", "`/app/src/**`"),
        (&plain, "src\\gen\\**", "`src/gen/**`", "escaped"),
        (&plain, "'src/**'", "`src/**`", "quotes"),
        (&plain, "src/**,gen/**", "`src/**` and `gen/**`", "`src/**\\,gen/**`"),
        (&plain, "*.py *.js", "`*.py` and `*.js`", "one path"),
        (&plain, "src/ gen/", "`src/` and `gen/`", "one path"),
        (&plain, "app/**", "`./**`", "`/app/**`"),
        (&plain, "$WORKSPACE/src/**", "variable", "folder"),
        (&plain, "file:///home/me/app/src/**", "`/home/me/app/src/**`", "folder"),
        (&plain, "src/*.py # generated", "`src/*.py`", "one path"),
        (&plain, "@(src)/**", "extended glob", "backslash"),
        (&plain, "*.(py|js)", "regex", "backslash"),
        (&plain, "[id]/**", "`\\[id\\]/**`", "choice"),
    ] {
        let refusal = read(&[glob], Forbids, site).unwrap_err().to_string();
        assert!(refusal.contains(first) && refusal.contains(second), "{refusal}");
    }
    for glob in ["./**", "./home/me/app/**", "/home/me/app/src/**"] {
        assert!(read(&[glob], Forbids, &site).is_ok(), "{glob}");
    }
    for glob in ["./home/me/other/**", "./~/.ssh", "./$PWD/src", "/app/src/**", "src/**\\,gen/**", "\\'src\\'"] {
        assert!(read(&[glob], Forbids, &plain).is_ok(), "{glob}");
    }
    assert_eq!(matched(&["\\[id\\]/**"], Forbids), "[id]/a");
}

#[test]
fn unusual_names_and_choices_mean_what_they_seem_to() {
    assert_eq!(matched(&["**/[id]/**"], Forbids), "[id]/a");
    assert_eq!(matched(&["{src/gen,}/**"], Grants), "src/gen/a.py src/gen/b/a.js");
    assert_eq!(matched(&["{gen,}"], Forbids), "src/gen/a.py src/gen/b/a.js gen/a.py");
    assert!(read(&["**/my docs/*.md", "*.[ch]", "[{]a", "$RECYCLE.BIN/"], Forbids, &site(&["*.[ch]"])).is_ok());
    assert!(read(&["{src,gen}/**", "a.[ch]"], Forbids, &site(&["{src,gen}/x", "a.[ch]"])).is_ok());
    assert_eq!(matched(&["**/[id]/*[ab]"], Forbids), "[id]/a");
}

#[test]
fn stored_rules_keep_the_reading_that_they_had() {
    let stored = ["src/**", "!/home/me/app/src/gen/**", "{a, b}"].map(String::from);
    let globs = Globs::new(&stored).unwrap();
    let grants = |path: &str| globs.grants(&path.parse().unwrap(), false);
    assert_eq!(["src/gen/a.py", "b", " b"].map(grants), [true, false, true]);
}
