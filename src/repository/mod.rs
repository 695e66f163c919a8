//! Where a folder's git repository is, and which files it tracks. Nothing here starts git.

mod index_file;
mod locate;
mod tracked;

pub use self::locate::Repository;
pub use self::tracked::TrackedFiles;
