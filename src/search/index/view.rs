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
    chosen: Option<Selection>,
}

struct Selection {
    files: Vec<bool>,
    folders: Vec<Interest>,
}

impl Catalog {
    /// The tree, less the files that do not meet `gram_query` and the folders that hold nothing else.
    pub fn view(&self, gram_query: Option<&GramQuery>) -> CatalogView<'_> {
        CatalogView { folders: &self.folders, chosen: gram_query.map(|gram_query| self.choose(gram_query)) }
    }

    fn choose(&self, gram_query: &GramQuery) -> Selection {
        let mut files = vec![false; self.files.slots.len()];
        let mut folders = vec![Interest::Nothing; self.folders.slots.len()];
        let mut lead_to = |mut id: u32, interest| {
            while folders[id as usize] < interest {
                folders[id as usize] = interest;
                id = self.folders[id].parent;
            }
        };
        self.store.lock().find(gram_query, |file| {
            files[file as usize] = true;
            lead_to(self.files[file].folder, Interest::MayMatch);
        });
        for (id, folder) in self.folders.iter().filter(|(_, folder)| folder.has_problem || folder.has_ignored) {
            lead_to(id, if folder.has_problem { Interest::MayMatch } else { Interest::OnlyIgnored });
        }
        Selection { files, folders }
    }
}

impl FolderSource for CatalogView<'_> {
    fn enter(&self, folder: &TreeEntry, _: &FolderNode) -> Arc<FolderNode> {
        Arc::clone(&self.folders[folder.id].node)
    }

    fn interest(&self, entry: &TreeEntry) -> Interest {
        match &self.chosen {
            _ if entry.ignored => Interest::OnlyIgnored,
            Some(chosen) if entry.is_folder() => chosen.folders[entry.id as usize],
            Some(chosen) if !chosen.files[entry.id as usize] => Interest::Nothing,
            _ => Interest::MayMatch,
        }
    }
}
