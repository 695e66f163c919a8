//! One `.gitignore` or `.ignore`, read and compiled.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock};

use cap_std::fs::File;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::name_filter::NameFilter;
use crate::jail::Stat;
use crate::text;
use crate::types::limits::MIB;
use crate::types::sync::locked;

const FILE_BYTES: u64 = 4 * MIB as u64;
const CACHE_BYTES: usize = MIB;

pub struct IgnoreFile {
    text: String,
    names: NameFilter,
    matcher: OnceLock<Gitignore>,
}

/// Compiled rules by their text. The files are read every time, so this cannot go stale.
#[derive(Default)]
pub struct IgnoreCache(Mutex<(HashMap<String, Arc<IgnoreFile>>, usize)>);

impl IgnoreCache {
    pub fn rules(&self, text: String) -> Arc<IgnoreFile> {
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
        Self { names: NameFilter::new(text.lines()), matcher: OnceLock::new(), text }
    }

    /// Whether its rules ignore `path`, which starts from its folder. `None` if none of them speaks of it.
    pub fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        let name = path.rsplit('/').next().unwrap_or_default();
        self.names.may_match(name).then(|| self.ruling(path, is_folder))?
    }

    fn ruling(&self, path: &str, is_folder: bool) -> Option<bool> {
        let rule = self.matcher.get_or_init(|| compiled(&self.text)).matched(path, is_folder);
        (!rule.is_none()).then(|| rule.is_ignore())
    }
}

fn compiled(text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in text.lines() {
        // Git passes over a malformed line too.
        // It takes braces literally, where the library would see alternatives.
        let line = if line.contains('\\') { line.to_owned() } else { line.replace('{', "\\{").replace('}', "\\}") };
        builder.add_line(None, &line).ok();
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

impl PartialEq for IgnoreFile {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.text == other.text
    }
}

/// Whole lines, or nothing if the file cannot be read.
pub fn read(opened: io::Result<(File, Stat)>) -> String {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_name_filter_changes_no_ruling(
            rule in r"[!#]?(a|b|\.|/|\*|\*\*|\?|\[ab\]|\[!a\]|\[.-b\]|\\|\\#|\{a,b\}| ){1,5}",
            paths in prop::collection::vec("([ab]{1,2}/){0,2}(a|b|\\.a|#| |\\{a,b\\}){1,3}", 60),
        ) {
            let file = IgnoreFile::new(rule);
            for (path, is_folder) in paths.iter().flat_map(|path| [(path, false), (path, true)]) {
                prop_assert_eq!(file.ignores(path, is_folder), file.ruling(path, is_folder), "{}", path);
            }
        }
    }

    #[test]
    fn usual_rules_are_not_tried_on_source_files() {
        let file = IgnoreFile::new("# built\n\n.*\n*.o\n*.tab.[ch]\n/build/\n!keep.o\n\\#*#\n".to_owned());
        assert_eq!((file.ignores("src/main.c", false), file.matcher.get().is_some()), (None, false));
        assert_eq!([file.ignores("src/a.o", false), file.ignores("keep.o", false)], [Some(true), Some(false)]);
    }
}
