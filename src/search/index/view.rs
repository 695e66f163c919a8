//! The catalog as a source for one walk.

use std::sync::Arc;

use super::catalog::{Catalog, FolderRecord, Table};
use super::need::Need;
use crate::search::disk::{Entry, Level};
use crate::search::walk::{Interest, Source};

pub struct View<'a> {
    folders: &'a Table<FolderRecord>,
    /// By id. `None` shows everything.
    chosen: Option<Chosen>,
}

struct Chosen {
    files: Vec<bool>,
    folders: Vec<Interest>,
}

impl Catalog {
    /// The tree, less the files that do not meet `need` and the folders that hold nothing else.
    pub fn view(&self, need: Option<&Need>) -> View<'_> {
        View { folders: &self.folders, chosen: need.map(|need| self.choose(need)) }
    }

    fn choose(&self, need: &Need) -> Chosen {
        let mut files = vec![false; self.files.slots.len()];
        let mut folders = vec![Interest::Nothing; self.folders.slots.len()];
        let mut lead_to = |mut id: u32, interest| {
            while folders[id as usize] < interest {
                folders[id as usize] = interest;
                id = self.folders[id].parent;
            }
        };
        self.library.stock().find(need, |file| {
            files[file as usize] = true;
            lead_to(self.files[file].folder, Interest::Some);
        });
        for (id, folder) in self.folders.iter().filter(|(_, folder)| folder.has_flaw || folder.has_ignored) {
            lead_to(id, if folder.has_flaw { Interest::Some } else { Interest::OnlyIgnored });
        }
        Chosen { files, folders }
    }
}

impl Source for View<'_> {
    fn enter(&self, folder: &Entry, _: &Level) -> Arc<Level> {
        Arc::clone(&self.folders[folder.id].level)
    }

    fn interest(&self, entry: &Entry) -> Interest {
        match &self.chosen {
            _ if entry.ignored => Interest::OnlyIgnored,
            Some(chosen) if entry.is_folder() => chosen.folders[entry.id as usize],
            Some(chosen) if !chosen.files[entry.id as usize] => Interest::Nothing,
            _ => Interest::Some,
        }
    }
}
