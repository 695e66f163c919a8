//! Holds the source to the shape that docs/architecture.md describes.

#![allow(clippy::disallowed_methods)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Each source file outside the tests, by its path from `src/` without `.rs`.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sources, mut folders) = (BTreeMap::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
            if path.file_stem().is_some_and(|stem| stem == "tests") {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if let Some(name) = name.strip_suffix(".rs") {
                let text = std::fs::read_to_string(&path).unwrap();
                sources.insert(name.to_owned(), text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
            }
        }
    }
    sources
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn modules_import_only_those_before_them_in_the_map() {
    let page = include_str!("../docs/architecture.md");
    let order = captures(r"(?m)^\| `(\w+)/` \|", page);
    let place = |module: &str| {
        order.iter().position(|known| known == module).unwrap_or_else(|| panic!("the map lacks `{module}/`"))
    };
    for (name, text) in sources() {
        let Some((module, _)) = name.split_once('/') else { continue };
        for imported in captures(r"\bcrate::(\w+)", &text) {
            assert!(place(&imported) <= place(module), "src/{name}.rs imports `{imported}`, which comes after it");
        }
    }
}

#[test]
fn files_in_a_folder_import_each_other_in_no_circle() {
    let sources = sources();
    let mut imports: BTreeMap<&String, BTreeSet<String>> = BTreeMap::new();
    for (name, text) in sources.iter().filter(|(name, _)| !name.ends_with("/mod")) {
        let Some((folder, _)) = name.rsplit_once('/') else { continue };
        let siblings = captures(r"(?m)^use super::(?:r#)?(\w+)", text).into_iter();
        imports.insert(name, siblings.map(|sibling| format!("{folder}/{sibling}")).collect());
    }
    // Take away each file that imports none of those left. What stays is in a circle, or leads to one.
    while let Some(&leaf) = imports.keys().find(|name| imports[**name].iter().all(|it| !imports.contains_key(it))) {
        imports.remove(leaf);
    }
    assert_eq!(imports.into_keys().collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (name, text) in sources() {
        for kind in captures(r"(?m)^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type) (\w+)", &text) {
            homes.entry(kind).or_default().insert(name.clone());
        }
    }
    homes.retain(|_, files| files.len() > 1);
    assert_eq!(homes, BTreeMap::new());
}

#[test]
fn only_the_executor_commits_or_runs_and_only_the_sandbox_starts_processes() {
    for (pattern, homes) in [
        (r"(committer\.commit\(|commands\.run\(|commands\.probe\()", &["session/execute"][..]),
        (r"(process::Command\b|\bCommand::new\()", &["sandbox/", "host/pruner", "host/worker", "fork/git"]),
        (r"(allow\(unsafe_code\))", &["sandbox/mod"]),
        (r"(allow\(clippy::disallowed)", &["jail/", "sandbox/", "host/", "fork/"]),
    ] {
        let users: Vec<_> = sources().into_iter().filter(|(_, text)| !captures(pattern, text).is_empty()).collect();
        assert!(!users.is_empty(), "nothing matches {pattern}");
        for (name, _) in users {
            assert!(homes.iter().any(|home| name.starts_with(home)), "src/{name}.rs has {pattern}");
        }
    }
}

#[test]
fn there_is_no_async_runtime() {
    let packages = captures(r#"(?m)^name = "(.*)""#, include_str!("../Cargo.lock"));
    assert!(!packages.iter().any(|name| ["tokio", "async-std", "smol"].contains(&name.as_str())));
}
