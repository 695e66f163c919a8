//! One `.gitignore` or `.ignore`, read and compiled.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use cap_std::fs::File;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::jail::Stat;
use crate::text;
use crate::types::limits::MIB;
use crate::types::sync::locked;

const FILE_BYTES: u64 = 4 * MIB as u64;
const CACHE_BYTES: usize = MIB;

pub struct IgnoreFile {
    text: String,
    pub matcher: Gitignore,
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
