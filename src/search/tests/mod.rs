#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

#[cfg(target_os = "linux")]
mod equivalence;
#[cfg(target_os = "linux")]
mod freshness;
mod listing;
mod reference;
mod repositories;
mod searching;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use super::index::{Index, IndexSettings};
use super::{Disk, ListQuery, ResultPage, SearchQuery, Tree};
use crate::jail::Jail;
use crate::policy::FileRules;
use crate::settings::rules::FileSettings;
use crate::types::cancel::Never;
use crate::types::path::RelPath;

/// A workspace, with room beside it for what lies outside.
struct Workspace {
    home: TempDir,
    hide: Vec<String>,
}

impl Workspace {
    fn new(files: &[(&str, &str)]) -> Self {
        let workspace = Self { home: TempDir::new().unwrap(), hide: Vec::new() };
        fs::create_dir(workspace.at("")).unwrap();
        files.iter().for_each(|(path, text)| workspace.put(path, text));
        workspace
    }

    fn at(&self, path: &str) -> PathBuf {
        self.home.path().join("workspace").join(path)
    }

    fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), bytes).unwrap();
    }

    fn tree(&self, settings: Option<IndexSettings>) -> Tree {
        let jail = Jail::open(self.at("").to_str().unwrap().as_ref()).unwrap();
        let rules = FileRules::new(&FileSettings { hide: self.hide.clone(), ..FileSettings::default() }).unwrap();
        Tree { disk: Arc::new(Disk::new(Arc::new(jail), Arc::new(rules))), index: Index::new(settings) }
    }

    fn plain(&self) -> Tree {
        self.tree(None)
    }

    /// A tree whose index has been built, however small the workspace.
    fn indexed(&self, settings: IndexSettings) -> Tree {
        let tree = self.tree(Some(IndexSettings { large_tree_bytes: 0, ..settings }));
        tree.found(&search("warm up"));
        tree.index.settle();
        tree
    }
}

impl Tree {
    fn found(&self, query: &SearchQuery) -> ResultPage {
        self.search(query, &Never).unwrap()
    }

    fn listed(&self, query: &ListQuery) -> ResultPage {
        self.list(query, &Never).unwrap()
    }

    fn files_with(&self, pattern: &str) -> Vec<String> {
        let page = self.found(&SearchQuery { files_only: true, max: usize::MAX, ..search(pattern) });
        page.output.lines().map(String::from).collect()
    }

    fn search_pages(&self, query: &SearchQuery) -> Vec<ResultPage> {
        pages(|cursor| self.found(&SearchQuery { cursor, ..query.clone() }))
    }

    fn list_pages(&self, query: &ListQuery) -> Vec<ResultPage> {
        pages(|cursor| self.listed(&ListQuery { cursor, ..query.clone() }))
    }
}

fn pages(get: impl Fn(Option<String>) -> ResultPage) -> Vec<ResultPage> {
    std::iter::successors(Some(get(None)), |page| Some(get(Some(page.next.clone()?)))).collect()
}

fn joined(pages: &[ResultPage]) -> String {
    pages.iter().map(|page| page.output.as_str()).collect()
}

fn path(text: &str) -> RelPath {
    text.parse().unwrap()
}

fn search(pattern: &str) -> SearchQuery {
    SearchQuery { pattern: pattern.to_owned(), max: 50, max_bytes: 16384, ..SearchQuery::default() }
}

fn regex(pattern: &str) -> SearchQuery {
    SearchQuery { regex: true, ..search(pattern) }
}

fn list(glob: &str) -> ListQuery {
    ListQuery { glob: Some(glob.to_owned()), max_bytes: 16384, ..ListQuery::default() }
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
