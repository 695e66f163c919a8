//! Finds the markers of a merge conflict.

use super::passage::Passage;
use super::rules::{CONFLICT_MARKER, Hit};

/// One hit for each conflict. `=======` alone is none, since it also underlines headings.
pub fn hits(passage: &Passage, is_prose: bool) -> Vec<Hit<'_>> {
    let (mut hits, mut is_open, mut fence_is_added) = (Vec::new(), false, None);
    for line in &passage.lines {
        let text = passage.line_text(line);
        if is_prose && text.trim_start().starts_with("```") {
            fence_is_added = fence_is_added.is_none().then_some(line.added);
        }
        let marks = |marker| text.strip_prefix(marker).is_some_and(|it| it.is_empty() || it.starts_with(' '));
        let (opens, closes) = (marks("<<<<<<<"), marks(">>>>>>>"));
        if !line.added || !(opens || closes) {
            continue;
        }
        // A string or a code block that is new together with its markers shows a conflict, and is not one.
        let string = passage.string_at(line.range.start).map(|it| it.range().start).filter(|&start| start > 0);
        let in_new_string = string.is_some_and(|start| passage.lines[passage.line_index(start)].added);
        let is_shown = in_new_string || fence_is_added == Some(true) || matches!(&text[7..], " SEARCH" | " REPLACE");
        if !is_shown && (opens || (!is_open && text.len() > 7)) {
            hits.push(Hit {
                rule: &CONFLICT_MARKER,
                number: line.number,
                line: text,
                range: 0..text.len(),
                detail: None,
            });
        }
        is_open = opens;
    }
    hits
}
