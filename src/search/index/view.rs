//! The catalog as a source for one walk.

use std::sync::Arc;

use super::catalog::{Catalog, FolderRecord};
use super::gram_query::GramQuery;
use super::records::RecordTable;
use crate::search::node::{FolderNode, TreeEntry};
use crate::search::walk::{FolderSource, Interest};

pub struct CatalogView<'a> {
    folders: &'a RecordTable<FolderRecord>,
    /// By id. `None` shows everything.
    selection: Option<SelectedEntries>,
}

struct SelectedEntries {
    files: Vec<bool>,
    folders: Vec<Interest>,
}

impl Catalog {
    /// The tree, less the files that fail `query` and the folders that hold nothing else.
    pub fn view(&self, query: Option<&GramQuery>) -> CatalogView<'_> {
        CatalogView { folders: &self.folders, selection: query.map(|query| self.select(query)) }
    }

    fn select(&self, query: &GramQuery) -> SelectedEntries {
        let mut files = vec![false; self.files.slots.len()];
        let mut folders = vec![Interest::Nothing; self.folders.slots.len()];
        // Raises the interest of a folder and of those above it, so that the walk goes down to it.
        let mut raise_interest = |mut id: u32, interest| {
            while folders[id as usize] < interest {
                folders[id as usize] = interest;
                id = self.folders[id].parent;
            }
        };
        self.store.lock().find(query, |file| {
            files[file as usize] = true;
            raise_interest(self.files[file].folder, Interest::MayMatch);
        });
        for (id, folder) in self.folders.iter().filter(|(_, folder)| folder.has_problem || folder.has_ignored) {
            raise_interest(id, if folder.has_problem { Interest::MayMatch } else { Interest::OnlyIgnored });
        }
        SelectedEntries { files, folders }
    }
}

impl FolderSource for CatalogView<'_> {
    fn enter(&self, folder: &TreeEntry, _: &FolderNode) -> Arc<FolderNode> {
        Arc::clone(&self.folders[folder.id].node)
    }

    fn interest(&self, entry: &TreeEntry) -> Interest {
        match &self.selection {
            _ if entry.ignored => Interest::OnlyIgnored,
            Some(selection) if entry.is_folder() => selection.folders[entry.id as usize],
            Some(selection) if !selection.files[entry.id as usize] => Interest::Nothing,
            _ => Interest::MayMatch,
        }
    }
}
