//! A page of `list`.

use super::cursor::Cursors;
use super::glob::Glob;
use super::node::TreeEntry;
use super::page::ResultPage;
use super::query::ListQuery;
use super::walk::{FolderSource, Scope, Walk};
use crate::jail::FileKind;
use crate::types::cancel::Cancel;
use crate::types::failure::Result;

pub fn page(source: &dyn FolderSource, scope: &Scope, query: &ListQuery, cancel: &dyn Cancel) -> Result<ResultPage> {
    let cursors = Cursors::of_list(&query.path);
    let from = cursors.resume(query.cursor.as_deref(), source, scope, cancel)?;
    let mut walk = Walk::new(source, scope, from.as_ref().map(|place| &place.path), cancel);
    let mut page = ResultPage::default();
    let mut end = None;
    while let Some(TreeEntry { path, kind, .. }) = walk.next_entry()? {
        if !page.add(&format!("{path}{}\n", if kind == FileKind::Folder { "/" } else { "" }), query.max_bytes) {
            end = Some(path);
            break;
        }
    }
    let found_nothing = page.output.is_empty() && from.is_none();
    page.notes.extend(walk.skipped.notes(end.as_deref(), found_nothing));
    if found_nothing {
        page.notes.extend(scope.glob.as_ref().map(Glob::note_on_matching_nothing));
    }
    page.next = end.map(|path| cursors.at(&path, 0));
    Ok(page)
}
