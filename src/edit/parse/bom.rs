//! A byte-order mark is part of line 1 to git, but no part of a file's text to us.

use crate::edit::patch::{FilePatch, Hunk, HunkLine, LineKind, PatchBody};
use crate::text::BOM;

/// Takes the BOM out of the hunks, and records whether the diff adds or drops it.
pub fn extract(file: &mut FilePatch) {
    let (Some(_), PatchBody::Hunks(hunks)) = (&file.from, &mut file.body) else { return };
    let is_marked = |line: Option<&HunkLine>| line.is_some_and(|line| line.text.starts_with(BOM));
    let is_at_top = |hunk: &Hunk| hunk.stated.map_or_else(|| is_marked(hunk.old().next()), |above| above == 0);
    let Some(hunk) = hunks.iter_mut().find(|hunk| is_at_top(hunk)) else { return };
    let (had, has) = (is_marked(hunk.old().next()), is_marked(hunk.new_lines().next()));
    if !had && !has {
        return;
    }
    file.bom = (had != has).then_some(has);

    // A context line may be first on one side only, so each side gets its own copy.
    let context = hunk.lines.iter().position(|line| line.kind == LineKind::Context);
    if let Some(at) = context.filter(|&at| at > 0 && is_marked(hunk.lines.get(at))) {
        hunk.lines[at].kind = LineKind::Added;
        hunk.lines.insert(at, HunkLine { kind: LineKind::Removed, ..hunk.lines[at].clone() });
    }
    let mut firsts =
        [LineKind::Added, LineKind::Removed].map(|other| hunk.lines.iter().position(|line| line.kind != other));
    if firsts[0] == firsts[1] {
        firsts[1] = None;
    }
    for at in firsts.into_iter().flatten() {
        if hunk.lines[at].text.starts_with(BOM) {
            hunk.lines[at].text.remove(0);
        }
    }
    // A file that holds only the BOM has no lines.
    hunk.lines.retain(|line| !line.text.is_empty() || line.end.is_some());
}
