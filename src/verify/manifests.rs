//! A manifest holds both the project's description, which is the session's to change, and its tests' set-up.

use serde_json::{Map, Value};

use crate::text::pattern;

/// Keys that are taken from the new file, as dotted paths.
const PYPROJECT: &str = "project.version project.description project.readme project.authors project.maintainers \
    project.license project.keywords project.classifiers project.urls project.requires-python project.dependencies \
    project.optional-dependencies dependency-groups tool.poetry.version tool.poetry.description \
    tool.poetry.dependencies tool.poetry.group tool.uv.dev-dependencies tool.ruff tool.mypy tool.black tool.isort";
const CARGO: &str = "package.version package.description package.authors package.license package.readme \
    package.repository package.homepage package.documentation package.keywords package.categories \
    package.rust-version package.edition package.include package.exclude workspace.package lints workspace.lints";
const PACKAGE_JSON: &str = "version description keywords author contributors license homepage repository bugs \
    engines files main module types exports dependencies devDependencies peerDependencies optionalDependencies";
/// Tables that may gain entries, while those that they had keep all but their version.
const CARGO_GROWING: &str = "dependencies dev-dependencies build-dependencies workspace.dependencies features";
const PYPROJECT_GROWING: &str = "project.scripts tool.uv.sources";
/// A dependency of such a name would take the place of the one that holds `assert!` or the test harness.
const RUST_OWN_CRATES: [&str; 5] = ["std", "core", "alloc", "test", "proc_macro"];

/// What is left of a change to a file once its tests and set-up are taken out.
#[derive(Debug, PartialEq)]
pub enum Remainder {
    All,
    Part(String),
    Nothing,
}

/// `None` if `name` is not a manifest's.
pub fn remainder(name: &str, old: &str, new: &str) -> Option<Remainder> {
    let but_for = |free: &regex::Regex| {
        let rest = |text| free.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" ");
        if rest(old) == rest(new) { Remainder::All } else { Remainder::Nothing }
    };
    Some(match name {
        "pyproject.toml" => toml_remainder(old, new, PYPROJECT, PYPROJECT_GROWING).unwrap_or(Remainder::Nothing),
        "Cargo.toml" => toml_remainder(old, new, CARGO, CARGO_GROWING).unwrap_or(Remainder::Nothing),
        "package.json" => json_remainder(old, new).unwrap_or(Remainder::Nothing),
        "go.mod" => go_remainder(old, new),
        "setup.py" | "setup.cfg" | "gradle.properties" => but_for(pattern!(r#"\bversion\s*=\s*["']?[\w.+-]+["']?"#)),
        "pom.xml" => {
            but_for(pattern!(r"(?s)<dependency>.*?</dependency>|</?dependencies>|<version>[\w.+-]+</version>"))
        }
        "build.gradle" | "build.gradle.kts" => {
            but_for(pattern!(r#"(?m)^\s*(?:version\s*=?|implementation|api)\s*\(?["'][\w.:+-]+["']\)?\s*$"#))
        }
        _ => return None,
    })
}

fn toml_remainder(old: &str, new: &str, free: &str, growing: &str) -> Option<Remainder> {
    let read = |text| serde_json::to_value(toml::from_str::<toml::Table>(text).ok()?).ok();
    let (mut kept, new) = (read(old)?, read(new)?);
    let old = kept.clone();
    take_keys(&mut kept, &new, free);
    for key in growing.split_whitespace() {
        let (Some(entries), before) = (find(&new, key).and_then(Value::as_object), find(&old, key)) else { continue };
        let mut table = before.and_then(Value::as_object).cloned().unwrap_or_default();
        for (name, entry) in entries.iter().filter(|(name, _)| !RUST_OWN_CRATES.contains(&name.as_str())) {
            if table.get(name).is_none_or(|known| has_same_source(known, entry)) {
                table.insert(name.clone(), entry.clone());
            }
        }
        put(&mut kept, key, Some(table.into()));
    }
    weigh(&old, &kept, &new, |kept| toml::to_string(kept).ok())
}

fn json_remainder(old: &str, new: &str) -> Option<Remainder> {
    let (old, new): (Value, Value) = (serde_json::from_str(old).ok()?, serde_json::from_str(new).ok()?);
    let mut kept = old.clone();
    take_keys(&mut kept, &new, PACKAGE_JSON);
    weigh(&old, &kept, &new, |kept| serde_json::to_string_pretty(kept).ok())
}

/// A `replace` line for a module that was in use puts other code in its place.
fn go_remainder(old: &str, new: &str) -> Remainder {
    let is_new = |line: &&str| !old.lines().any(|known| known.trim() == line.trim());
    let replaced = new.lines().filter(is_new).filter(|line| line.contains("=>"));
    let mut modules =
        replaced.filter_map(|line| line.split([' ', '\t', '"', '=']).find(|it| !matches!(*it, "" | "replace")));
    if modules.any(|module| old.contains(module)) { Remainder::Nothing } else { Remainder::All }
}

fn weigh(old: &Value, kept: &Value, new: &Value, write: impl Fn(&Value) -> Option<String>) -> Option<Remainder> {
    Some(if kept == new {
        Remainder::All
    } else if kept == old {
        Remainder::Nothing
    } else {
        Remainder::Part(write(kept)?)
    })
}

fn has_same_source(old: &Value, new: &Value) -> bool {
    let keys = ["path", "git", "package", "registry", "workspace"];
    !old.is_array() && keys.iter().all(|key| old.get(key) == new.get(key))
}

fn take_keys(kept: &mut Value, new: &Value, keys: &str) {
    keys.split_whitespace().for_each(|key| put(kept, key, find(new, key).cloned()));
}

fn find<'a>(table: &'a Value, dotted: &str) -> Option<&'a Value> {
    dotted.split('.').try_fold(table, |table, key| table.get(key))
}

fn put(table: &mut Value, dotted: &str, value: Option<Value>) {
    let Some(table) = table.as_object_mut() else { return };
    match (dotted.split_once('.'), value) {
        (None, Some(value)) => drop(table.insert(dotted.to_owned(), value)),
        (None, None) => drop(table.shift_remove(dotted)),
        (Some((key, _)), None) if !table.contains_key(key) => {}
        (Some((key, rest)), value) => put(table.entry(key).or_insert_with(|| Map::new().into()), rest, value),
    }
}
