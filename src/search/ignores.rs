//! The ignore rules in force in one folder.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use cap_std::fs::File;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::threads::locked;
use crate::jail::{Folder, Stat};
use crate::text;
use crate::types::limits::MIB;
use crate::types::path::RelPath;

const FILE_BYTES: u64 = 4 * MIB as u64;
const CACHE_BYTES: usize = MIB;

/// As in ripgrep, any `.ignore` beats any `.gitignore`. Within each kind the nearest folder wins.
#[derive(Clone, Default, PartialEq)]
pub struct Ignores(Arc<[Vec<IgnoreLayer>; 2]>);

#[derive(Clone, PartialEq)]
struct IgnoreLayer {
    /// The length of the folder's path and its slash.
    base: usize,
    rules: Arc<IgnoreFile>,
}

struct IgnoreFile {
    text: String,
    matcher: Gitignore,
}

/// Compiled rules by their text. The files are read every time, so this cannot go stale.
#[derive(Default)]
pub struct IgnoreCache(Mutex<(HashMap<String, Arc<IgnoreFile>>, usize)>);

impl Ignores {
    /// These rules and those of `folder`, which is at `path`. `may_hold` saves looking for absent files.
    pub fn within(
        &self,
        folder: &Folder,
        path: &RelPath,
        may_hold: impl Fn(&str) -> bool,
        cache: &IgnoreCache,
    ) -> Self {
        let own = |name| if may_hold(name) { read(folder.file(name)) } else { String::new() };
        let mut git = own(".gitignore");
        if may_hold(".git") {
            let excluded = read(folder.folder(".git").and_then(|git| git.folder("info")?.file("exclude")));
            git.insert_str(0, &excluded);
        }
        let base = if path.is_root() { 0 } else { path.as_str().len() + 1 };
        let mut ignores = self.clone();
        for (kind, text) in [own(".ignore"), git].into_iter().enumerate().filter(|(_, text)| !text.is_empty()) {
            Arc::make_mut(&mut ignores.0)[kind].push(IgnoreLayer { base, rules: cache.rules(text) });
        }
        ignores
    }

    /// Whether an entry of the folder is ignored by its own path, whatever holds for the folders above it.
    pub fn matches(&self, path: &RelPath, is_folder: bool) -> bool {
        let nearest_first = self.0.iter().flat_map(|layers| layers.iter().rev());
        for layer in nearest_first {
            match layer.rules.matcher.matched(&path.as_str()[layer.base..], is_folder) {
                Match::None => {}
                rule => return rule.is_ignore(),
            }
        }
        false
    }
}

impl IgnoreCache {
    fn rules(&self, text: String) -> Arc<IgnoreFile> {
        let (known, bytes) = &mut *locked(&self.0);
        if let Some(rules) = known.get(&text) {
            return Arc::clone(rules);
        }
        if *bytes > CACHE_BYTES {
            known.clear();
            *bytes = 0;
        }
        // A matcher has a fixed cost too.
        *bytes += text.len() + 1024;
        let rules = Arc::new(IgnoreFile::new(text.clone()));
        known.insert(text, Arc::clone(&rules));
        rules
    }
}

impl IgnoreFile {
    fn new(text: String) -> Self {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines() {
            // Git passes over a malformed line too.
            // It takes braces literally, where the library would see alternatives.
            let line = if line.contains('\\') { line.to_owned() } else { line.replace('{', "\\{").replace('}', "\\}") };
            builder.add_line(None, &line).ok();
        }
        Self { matcher: builder.build().unwrap_or_else(|_| Gitignore::empty()), text }
    }
}

impl PartialEq for IgnoreFile {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.text == other.text
    }
}

/// Whole lines, or nothing if the file cannot be read.
fn read(opened: io::Result<(File, Stat)>) -> String {
    let Ok((file, stat)) = opened else { return String::new() };
    let mut bytes = Vec::with_capacity(stat.size.min(FILE_BYTES) as usize + 1);
    if file.take(FILE_BYTES).read_to_end(&mut bytes).is_err() {
        return String::new();
    }
    let mut text = text::detect(&bytes).map(|charset| charset.decode(&bytes).into_owned()).unwrap_or_default();
    if stat.size > FILE_BYTES {
        text.truncate(text.rfind('\n').unwrap_or(0));
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}
