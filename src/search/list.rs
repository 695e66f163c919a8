//! A page of `list`.

use super::cursor::Cursors;
use super::glob::Glob;
use super::walk::{FolderSource, Scope, Walk};
use super::{ListQuery, ResultPage};
use crate::jail::FileKind;
use crate::types::cancel::Cancel;
use crate::types::failure::Result;

const LONG_PATH_NOTE: &str = "A path too long for a page is shown without its start.";

pub fn page(source: &dyn FolderSource, scope: &Scope, query: &ListQuery, cancel: &dyn Cancel) -> Result<ResultPage> {
    let cursors = Cursors::of_list(&query.path);
    let from = cursors.resume(query.cursor.as_deref(), source, scope, cancel)?;
    let mut walk = Walk::new(source, scope, from.as_ref().map(|place| &place.path), cancel);
    let mut page = ResultPage::default();
    let mut end = None;
    while let Some((path, kind)) = walk.next_entry()? {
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

impl ResultPage {
    /// Adds `line` if it fits. A first line is made to fit, so that paging always gets on.
    pub(super) fn add(&mut self, line: &str, max_bytes: usize) -> bool {
        if self.output.len() + line.len() <= max_bytes {
            self.output.push_str(line);
        } else if self.output.is_empty() {
            let excess = line.len() - max_bytes + '…'.len_utf8();
            let start = (excess..line.len()).find(|&start| line.is_char_boundary(start));
            self.output = format!("…{}", &line[start.unwrap_or(line.len())..]);
            self.notes.push(LONG_PATH_NOTE.to_owned());
        } else {
            return false;
        }
        true
    }
}
