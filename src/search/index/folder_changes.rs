//! What is known to have changed in one folder since the catalog last read it.

use std::collections::HashMap;

use crate::jail::watch::EntryChange;

/// Why a folder is to be read again.
#[derive(Default)]
pub struct FolderChanges {
    /// Any entry may have changed unnoticed.
    pub rescan: bool,
    /// These entries have changed.
    pub names: HashMap<String, EntryChange>,
}

impl FolderChanges {
    pub fn touch(&mut self, name: &str, change: EntryChange) {
        let known = self.names.entry(name.to_owned()).or_insert(change);
        if change != EntryChange::Attributes {
            *known = change;
        }
    }
}
