//! A changed file, read once for all the detectors.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};

use super::dialect::Dialect;
use super::passage::Passage;
use crate::review::file::ReviewedFile;
use crate::types::path::RelPath;

pub struct ChangedSource<'a> {
    pub file: &'a ReviewedFile,
    pub path: RelPath,
    pub dialect: Option<&'static Dialect>,
    pub passages: Vec<Passage>,
    // Each question about the whole file is answered once, which keeps the time linear.
    mentions: RefCell<HashMap<&'static str, bool>>,
    functions: OnceCell<HashSet<String>>,
}

impl<'a> ChangedSource<'a> {
    pub fn new(file: &'a ReviewedFile) -> Self {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let path = file.path.parse().or_else(|_| name.parse()).unwrap_or_else(|_| RelPath::root());
        let first_shown = file.hunks.iter().flatten().next().map(|line| line.text.as_str());
        let first_line = file.whole.as_deref().and_then(|whole| whole.lines().next()).or(first_shown);
        let dialect = Dialect::of(&path, first_line.unwrap_or_default());
        let passages = Passage::all(file, dialect);
        Self { file, path, dialect, passages, mentions: RefCell::default(), functions: OnceCell::new() }
    }

    pub fn mentions(&self, text: &'static str) -> bool {
        let search = || self.passages.iter().any(|passage| passage.text.contains(text));
        *self.mentions.borrow_mut().entry(text).or_insert_with(search)
    }

    /// Whether the file has its own function of this name, which hides the built-in one.
    pub fn defines(&self, name: &str) -> bool {
        let find = || {
            let all = self.passages.iter().flat_map(|it| (0..it.tokens.len()).map(move |index| (it, index)));
            all.filter(|(it, index)| matches!(it.word(*index), "def" | "function") && it.word(index + 2) == "(")
                .filter(|(it, index)| it.tokens[*index].parent().is_none())
                .filter(|(it, index)| {
                    it.word(*index) != "def" || it.line_of(*index).range.start == it.tokens[*index].range().start
                })
                .map(|(it, index)| it.word(index + 1).to_owned())
                .collect()
        };
        self.functions.get_or_init(find).contains(name)
    }
}
