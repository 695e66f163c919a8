//! When an index is built, and how large it may grow.

use crate::types::limits::MIB;

#[derive(Clone, Copy, Debug)]
pub struct IndexSettings {
    /// A search that costs as much as reading this many bytes shows the tree to be large.
    pub large_tree_bytes: u64,
    /// For the sketches. Files that find no room are searched every time.
    pub sketch_bytes: usize,
    /// For the copy of the folders. A larger tree gets no index.
    pub catalog_bytes: usize,
    /// How many folders may be watched. `None` is half of what the system allows.
    pub watches: Option<usize>,
}

impl Default for IndexSettings {
    fn default() -> Self {
        Self { large_tree_bytes: 32 * MIB as u64, sketch_bytes: 384 * MIB, catalog_bytes: 256 * MIB, watches: None }
    }
}
