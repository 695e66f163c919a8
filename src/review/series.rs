//! What a series of patches comes to, file by file. A plain diff is a series of one.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use super::rows::{DiffRow, FileRows};
use crate::edit::{ExactFile, ExactHunk, LineKind};
use crate::text::BOM;
use crate::text::compare::changes;
use crate::types::failure::{Failure, Result};

#[derive(Default)]
struct PatchedFile {
    file: FileRows,
    patches: usize,
    last_patch: u64,
    /// git's id for the content so far.
    id: Option<String>,
}

pub fn net_rows(patches: Vec<ExactFile>) -> Result<BTreeMap<String, FileRows>> {
    let (mut files, hasher) = (BTreeMap::<String, PatchedFile>::new(), RandomState::new());
    for patch in patches {
        let Some(path) = patch.to.clone().or(patch.from.clone()) else {
            return Err(Failure::arguments("both headers of a file in the diff are /dev/null. Make the diff again."));
        };
        let hash = hasher.hash_one(&patch);
        // Diffs that were joined may each have the same section.
        if files.get(&path).is_some_and(|known| known.last_patch == hash) {
            continue;
        }
        let source = patch.from.as_ref().unwrap_or(&path);
        let mut known = if patch.copy { None } else { files.remove(source) }.unwrap_or_default();
        if *source != path {
            known.file.origin.get_or_insert_with(|| source.clone());
        }
        known.apply(patch).ok_or_else(|| {
            Failure::arguments(format!(
                "the diff changes {path} more than once, and a later patch does not follow from the one before. Give \
                 all patches, oldest first (`git log -p --reverse`), or one `git diff` of them all."
            ))
        })?;
        files.insert(path, PatchedFile { last_patch: hash, ..known });
    }
    Ok(files.into_iter().map(|(path, known)| (path, known.finish())).collect())
}

impl PatchedFile {
    fn apply(&mut self, patch: ExactFile) -> Option<()> {
        if self.patches > 0 && self.file.is_deleted != patch.from.is_none() {
            return None;
        }
        if let Some((old, new)) = patch.ids {
            let follows = self.id.as_ref().is_none_or(|id| id.starts_with(&old) || old.starts_with(id));
            self.id = Some(follows.then_some(new)?);
        } else if !patch.hunks.is_empty() {
            self.id = None;
        }
        let earlier = std::mem::take(&mut self.file.rows);
        self.file.is_deleted = patch.to.is_none();
        if patch.unshown.is_some() || patch.from.is_none() {
            self.file.unshown = patch.unshown;
        }
        if patch.unshown.is_none() && !(self.file.is_deleted && patch.hunks.is_empty()) {
            self.file.rows = followed_by(earlier, patch.hunks)?;
        }
        self.patches += 1;
        Some(())
    }

    fn finish(mut self) -> FileRows {
        if self.patches > 1 {
            self.file.rows = self.file.hunks().flat_map(compared_again).collect();
        }
        // To git a byte-order mark is part of line 1. To a reader it is not.
        for row in self.file.rows.iter_mut().take_while(|row| row.number == 1) {
            if row.text.starts_with(BOM) {
                row.text.remove(0);
            }
        }
        self.file
    }
}

/// The rows of both changes together. `None` if `hunks` expect other lines than `earlier` left.
fn followed_by(earlier: Vec<DiffRow>, hunks: Vec<ExactHunk>) -> Option<Vec<DiffRow>> {
    let mut rows = Vec::with_capacity(earlier.len());
    let mut earlier = earlier.into_iter().peekable();
    // One place in the file, as it is numbered before `hunks` and after.
    let (mut old, mut new) = (1, 1);
    for hunk in hunks {
        if earlier.peek().is_some() && hunk.old_start - old != hunk.new_start - new {
            return None;
        }
        while let Some(row) = earlier.next_if(|row| row.number < hunk.old_start) {
            rows.push(DiffRow { number: row.number - old + new, ..row });
        }
        (old, new) = (hunk.old_start, hunk.new_start);
        for (mut kind, text) in hunk.lines {
            while let Some(row) = earlier.next_if(|row| row.number == old && row.is_removed()) {
                rows.push(DiffRow { number: new, ..row });
            }
            let number = new;
            let known = earlier.next_if(|row| row.number == old && kind != LineKind::Added);
            old += usize::from(kind != LineKind::Added);
            new += usize::from(kind != LineKind::Removed);
            match known {
                Some(row) if row.text != text => return None,
                Some(row) if row.is_added() && kind == LineKind::Removed => continue,
                Some(row) if row.is_added() => kind = LineKind::Added,
                _ => {}
            }
            rows.push(DiffRow { kind, number, text });
        }
    }
    rows.extend(earlier.map(|row| DiffRow { number: row.number - old + new, ..row }));
    Some(rows)
}

/// The rows of a whole file's change.
pub fn compared(old: &str, new: &str) -> Vec<DiffRow> {
    let rows = |kind, text: &str| Vec::from_iter(text.lines().map(|it| DiffRow { kind, number: 1, text: it.into() }));
    let all = [rows(LineKind::Removed, old), rows(LineKind::Added, new)].concat();
    if all.is_empty() { all } else { compared_again(&all) }
}

/// A line that one patch took out and another put back is no change.
fn compared_again(hunk: &[DiffRow]) -> Vec<DiffRow> {
    let [old, new] = [LineKind::Added, LineKind::Removed].map(|other| {
        hunk.iter().filter(|row| row.kind != other).flat_map(|row| [row.text.as_str(), "\n"]).collect::<String>()
    });
    let (mut rows, mut number, mut copied) = (Vec::new(), hunk[0].number, 0);
    let mut add = |kind, text: &str| {
        for line in text.split_terminator('\n') {
            rows.push(DiffRow { kind, number, text: line.to_owned() });
            number += usize::from(kind != LineKind::Removed);
        }
    };
    for change in changes(&old, &new) {
        add(LineKind::Context, &new[copied..change.new.start]);
        copied = change.new.end;
        add(LineKind::Removed, &old[change.old]);
        add(LineKind::Added, &new[change.new]);
    }
    add(LineKind::Context, &new[copied..]);
    rows
}
