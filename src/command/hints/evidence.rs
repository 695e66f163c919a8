//! What a log and the project's source say that a run wanted.

use std::io::Read;

use crate::jail::{FileKind, Jail};
use crate::policy::{FileRules, is_git};
use crate::search::Tree;
use crate::types::path::RelPath;

const FILE_BYTES: u64 = 128 * 1024;
/// These bound the time that a hint may add to a failed run.
const MENTIONED_FILES: usize = 20;
const SOURCE_FILES: usize = 2000;
const SOURCE_ENDINGS: [&str; 18] = [
    "py", "js", "mjs", "cjs", "jsx", "ts", "mts", "tsx", "go", "rs", "java", "kt", "rb", "php", "c", "sh", "ini", "cfg",
];
const SOURCE_NAMES: [&str; 4] = ["package.json", "pyproject.toml", "Makefile", "justfile"];

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || "'\"`‘’()[]<>:,;".contains(letter))
}

/// The texts of the files that `log` names, such as those of the failed tests. Dependencies are left out.
pub fn mentioned_files(jail: &Jail, rules: &FileRules, log: &str) -> Vec<String> {
    let (mut seen, mut texts) = (Vec::new(), Vec::new());
    for word in words(log) {
        let word = word.split_once(jail.location().as_str()).map_or(word, |(_, rest)| rest.trim_start_matches('/'));
        let Ok(path) = word.trim_start_matches("./").parse::<RelPath>() else { continue };
        let is_new = is_source(&path) && !path.names().any(is_dependency) && !seen.contains(&path);
        if is_new && seen.len() < MENTIONED_FILES && rules.hiding_rule(&path, false).is_none() {
            texts.extend(text_of(jail, &path));
            seen.push(path);
        }
    }
    texts
}

/// The first answer that `find` gives for the text of one of the project's source files, with that file.
pub fn find_in_source<T>(
    jail: &Jail,
    rules: &FileRules,
    tree: &Tree,
    find: impl Fn(&str) -> Option<T>,
) -> Option<(RelPath, T)> {
    let (mut found, mut files_left) = (None, SOURCE_FILES);
    tree.survey(&mut |entry| {
        let (path, is_folder) = (&entry.path, entry.kind == FileKind::Folder);
        let is_done = found.is_some() || files_left == 0;
        if is_done || entry.ignored || is_git(path.name()) || rules.hides_entry(path, is_folder) {
            return false;
        }
        if entry.kind == FileKind::File && is_source(path) {
            files_left -= 1;
            found = text_of(jail, path).and_then(|text| Some((path.clone(), find(&text)?)));
        }
        is_folder && !is_dependency(path.name())
    });
    found
}

fn is_dependency(name: &str) -> bool {
    matches!(name, "node_modules" | "site-packages" | ".venv")
}

fn is_source(path: &RelPath) -> bool {
    let name = path.name();
    SOURCE_NAMES.contains(&name) || name.rsplit_once('.').is_some_and(|(_, end)| SOURCE_ENDINGS.contains(&end))
}

fn text_of(jail: &Jail, path: &RelPath) -> Option<String> {
    let mut bytes = Vec::new();
    jail.file(path).ok()?.0.take(FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
