//! Listing and searching the workspace.
//!
//! One walk serves both. It takes each folder from a `FolderSource`: the disk, or the index's copy of the tree, which
//! also rules out files that cannot match. Hits always come from the real files.

mod buffer;
mod chunks;
mod closer;
mod cursor;
mod disk;
mod files;
mod glob;
mod hits;
mod ignore_file;
mod ignore_reader;
mod ignores;
mod index;
mod inventory;
mod large_folders;
mod lines;
mod list;
mod name_filter;
mod node;
mod page;
mod passage;
mod pattern;
mod prefilter;
mod query;
mod scan;
mod similar;
mod skipped;
mod stamp;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;
mod threads;
mod walk;

use std::sync::Arc;

use self::cursor::Cursors;
use self::disk::Disk;
use self::files::ChosenFiles;
use self::glob::Glob;
pub use self::hits::search_file;
use self::index::{Catalog, GramQuery, Index, IndexSettings};
pub use self::inventory::{FolderVersion, Inventory, InventoryEntry, InventoryFolder};
pub use self::page::ResultPage;
use self::pattern::Pattern;
pub use self::query::{ListQuery, SearchQuery};
pub use self::stamp::Stamp;
pub use self::survey::SurveyEntry;
use self::walk::{FolderSource, Scope};
use crate::jail::{FileKind, Jail};
use crate::policy::FileRules;
use crate::types::cancel::{Cancel, Never};
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

/// The workspace, for listing and searching.
pub struct Tree {
    disk: Arc<Disk>,
    index: Index,
}

impl Tree {
    /// Does no I/O and starts no thread. With `index` false, every request reads the tree.
    pub fn new(jail: Arc<Jail>, rules: Arc<FileRules>, index: bool) -> Self {
        Self { disk: Arc::new(Disk::new(jail, rules)), index: Index::new(index.then(IndexSettings::default)) }
    }

    pub fn list(&self, query: &ListQuery, cancel: &dyn Cancel) -> Result<ResultPage> {
        if query.depth == Some(0) {
            return Err(Failure::arguments("`depth` starts at 1, which lists the folder's own entries."));
        }
        if self.kind_of(&query.path)? != FileKind::Folder {
            let message = format!("{} is not a folder. Use `read` for a file, or list its folder.", query.path);
            return Err(Failure::new(Code::NotADirectory, message));
        }
        if query.cursor.is_none() {
            self.disk.large_folders.forget();
        }
        let is_deep = !query.ignored && query.depth.is_none_or(|depth| depth > 2);
        let catalog = if is_deep { self.index.current_if_watched(&query.path, cancel)? } else { None };
        let (scope, catalog) =
            self.scope(catalog.as_deref(), &query.path, &query.aliases, query.glob.as_deref(), query.ignored)?;
        let scope = Scope { depth: query.depth, ..scope };
        list::page(&*self.source(catalog, None), &scope, query, cancel)
    }

    pub fn search(&self, query: &SearchQuery, cancel: &dyn Cancel) -> Result<ResultPage> {
        let pattern = Pattern::new(query)?;
        if self.kind_of(&query.path)? != FileKind::Folder {
            return hits::in_named_file(&self.disk.jail, &pattern, query, cancel);
        }
        if query.cursor.is_none() {
            self.disk.large_folders.forget();
        }
        let (page, work) = self.search_folder(&pattern, query, cancel)?;
        self.index.build_if_large(&self.disk, work);
        self.index.start_background_work();
        Ok(page)
    }

    /// The files under `folder` that a search with `glob` would look in. It reads the disk, never the index.
    pub fn files(&self, folder: &RelPath, aliases: &[RelPath], glob: &str, cancel: &dyn Cancel) -> Result<ChosenFiles> {
        self.disk.large_folders.forget();
        let (scope, _) = self.scope(None, folder, aliases, Some(glob), false)?;
        files::chosen(&*self.source(None, None), &scope, cancel)
    }

    /// Up to three paths that a model may have meant.
    pub fn similar_paths(&self, missing: &RelPath) -> Vec<RelPath> {
        let root = RelPath::root();
        let catalog = self.index.current_if_watched(&root, &Never).ok().flatten();
        let Ok((scope, catalog)) = self.scope(catalog.as_deref(), &root, &[], None, false) else { return Vec::new() };
        similar::paths(&self.disk, &*self.source(catalog, None), scope.top, missing)
    }

    /// The tree as it is now.
    pub fn inventory(&self) -> Inventory {
        let inventory = match self.index.current_if_watched(&RelPath::root(), &Never) {
            Ok(Some(catalog)) => Inventory::new(catalog.nodes(), true),
            _ => Inventory::new(self.disk.stamped_nodes(), false),
        };
        self.index.start_background_work();
        inventory
    }

    /// Visits everything, even what is hidden or ignored, in walk order. A folder is entered if `visit` returns true.
    pub fn survey(&self, visit: &mut dyn FnMut(&SurveyEntry) -> bool) {
        survey::run(&self.disk, visit);
    }

    /// Whether ignore rules match `path`, which need not exist, or a folder above it.
    pub fn is_ignored(&self, path: &RelPath, is_folder: bool) -> bool {
        self.disk.is_ignored(path, is_folder)
    }

    fn kind_of(&self, path: &RelPath) -> Result<FileKind> {
        match self.disk.jail.stat(path).map_err(|error| Failure::io(format_args!("look up {path}"), error))? {
            Some(stat) => Ok(stat.kind),
            None => Err(Failure::new(Code::NotFound, format!("{path} does not exist. `list` shows what does."))),
        }
    }

    /// Also gives the work that an index could have saved.
    fn search_folder(&self, pattern: &Pattern, query: &SearchQuery, cancel: &dyn Cancel) -> Result<(ResultPage, u64)> {
        let gram_query = pattern.gram_query.as_ref();
        let catalog = match gram_query {
            _ if query.ignored => None,
            Some(_) => self.index.current(&query.path, cancel)?,
            None => self.index.current_if_watched(&query.path, cancel)?,
        };
        let (scope, catalog) =
            self.scope(catalog.as_deref(), &query.path, &query.aliases, query.glob.as_deref(), query.ignored)?;
        let all = self.source(catalog, None);
        let from = Cursors::of_search(query).resume(query.cursor.as_deref(), &*all, &scope, cancel)?;
        let found = scan::run(&*self.source(catalog, gram_query), &scope, pattern, query, from.as_ref(), cancel)?;
        let is_indexable = catalog.is_some() || !scope.ignored && !self.is_ignored(&query.path, true);
        let work = if is_indexable { found.work } else { 0 };
        Ok((hits::in_folder(found, &*all, &scope, query, cancel)?, work))
    }

    /// The scope of a request, and `catalog` again if it holds all of that scope.
    fn scope<'a>(
        &self,
        catalog: Option<&'a Catalog>,
        path: &RelPath,
        aliases: &[RelPath],
        glob: Option<&str>,
        ignored: bool,
    ) -> Result<(Scope<'_>, Option<&'a Catalog>)> {
        let glob = Glob::new(glob.unwrap_or_default(), path, self.disk.jail.location())?;
        let (top, catalog) = match catalog.and_then(|catalog| catalog.node_at(path)) {
            Some(top) => (top, catalog),
            None => (self.disk.node_at(path).map_err(|error| Failure::io(format_args!("list {path}"), error))?, None),
        };
        let ignored = ignored || top.is_wholly_ignored();
        let scope = Scope { disk: &self.disk, top, aliases: aliases.to_vec(), glob, ignored, depth: None };
        Ok((scope, catalog.filter(|_| !ignored)))
    }

    fn source<'a>(
        &'a self,
        catalog: Option<&'a Catalog>,
        gram_query: Option<&GramQuery>,
    ) -> Box<dyn FolderSource + 'a> {
        match catalog {
            Some(catalog) => Box::new(catalog.view(gram_query)),
            None => Box::new(&*self.disk),
        }
    }
}
