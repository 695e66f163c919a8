//! The catalog as a source for one walk.

use std::sync::Arc;

use super::catalog::{Catalog, FolderRecord};
use super::gram_query::GramQuery;
use super::records::RecordTable;
use crate::search::node::{FolderNode, TreeEntry};
use crate::search::passage::PassageSpan;
use crate::search::walk::{FolderSource, Interest};

pub struct CatalogView<'a> {
    folders: &'a RecordTable<FolderRecord>,
    /// By id. `None` shows everything.
    selection: Option<SelectedEntries>,
}

struct SelectedEntries {
    /// By id: `RULED_OUT`, `WHOLE`, or one more than the place in `passages` of the last that was found.
    files: Vec<u32>,
    /// Each with what `files` held before it. Most searches end after a few files, so these are not sorted up front.
    passages: Vec<(PassageSpan, u32)>,
    folders: Vec<Interest>,
}

const RULED_OUT: u32 = 0;
const WHOLE: u32 = u32::MAX;

impl Catalog {
    /// The tree, less the files that fail `query` and the folders that hold nothing else.
    pub fn view(&self, query: Option<&GramQuery>) -> CatalogView<'_> {
        CatalogView { folders: &self.folders, selection: query.map(|query| self.select(query)) }
    }

    fn select(&self, query: &GramQuery) -> SelectedEntries {
        let (mut files, mut passages) = (vec![RULED_OUT; self.files.slots.len()], Vec::new());
        let mut folders = vec![Interest::Nothing; self.folders.slots.len()];
        // Raises the interest of a folder and of those above it, so that the walk goes down to it.
        let mut raise_interest = |mut id: u32, interest| {
            while folders[id as usize] < interest {
                folders[id as usize] = interest;
                id = self.folders[id].parent;
            }
        };
        self.store.lock().find(&query.hashed(self.store.frequencies()), |file, passage| {
            let selected = &mut files[file as usize];
            match passage {
                Some(passage) if *selected != WHOLE => {
                    passages.push((passage, *selected));
                    *selected = passages.len() as u32;
                }
                _ => *selected = WHOLE,
            }
            raise_interest(self.files[file].folder, Interest::MayMatch);
        });
        for (id, folder) in self.folders.iter().filter(|(_, folder)| folder.has_problem || folder.has_ignored) {
            raise_interest(id, if folder.has_problem { Interest::MayMatch } else { Interest::OnlyIgnored });
        }
        SelectedEntries { files, passages, folders }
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
            Some(selection) if selection.files[entry.id as usize] == RULED_OUT => Interest::Nothing,
            _ => Interest::MayMatch,
        }
    }

    fn is_selective(&self) -> bool {
        self.selection.is_some()
    }

    fn passages(&self, file: &TreeEntry) -> Option<Vec<PassageSpan>> {
        let SelectedEntries { files, passages, .. } = self.selection.as_ref()?;
        let at = |link: u32| passages.get((link as usize).checked_sub(1)?);
        let found = std::iter::successors(Some(at(files[file.id as usize])?), |(_, earlier)| at(*earlier));
        Some(found.map(|(passage, _)| *passage).collect())
    }
}
