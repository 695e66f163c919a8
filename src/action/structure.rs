//! What a kind of file must supply for `view: "outline"` and `symbol` to work on it.

use std::ops::{Range, RangeInclusive};

use crate::edit::Replacement;
use crate::text::lines::{LineEnd, fold};
use crate::types::failure::Result;
use crate::types::reply::Reply;
use crate::types::splice::Splice;

/// A file's text, seen as named parts. Failures do not name the file.
pub trait Structure {
    /// A line for each part, however long that gets.
    fn outline(&self) -> Reply;

    fn symbol(&self, symbol: &str) -> Result<SymbolText>;

    /// The splices of the whole text that make `edit` inside one part.
    fn replace(&self, symbol: &str, edit: &Replacement) -> Result<Vec<Splice>>;
}

pub enum SymbolText {
    /// Lines of the file itself, with the part's full name. `bytes` leaves out other code on those lines.
    Lines { name: String, lines: RangeInclusive<usize>, bytes: Range<usize> },
    /// Text that the file holds in another form.
    Decoded(Reply),
}

/// Turns splices of `text[part]` into splices of `text`.
pub fn splices_in_whole(text: &str, part: &Range<usize>, splices: Vec<Splice>) -> Vec<Splice> {
    // A part with no line end of its own cannot tell which kind the file has.
    let nearest_end = text[part.start..].find('\n').map(|at| part.start + at).or_else(|| text.rfind('\n'));
    let needs_crlf = nearest_end.is_some_and(|at| !part.contains(&at) && LineEnd::at(text, at) == LineEnd::Crlf);
    let moved = |Splice { range, text }| Splice {
        range: part.start + range.start..part.start + range.end,
        text: if needs_crlf { fold(&text).replace('\n', "\r\n") } else { text },
    };
    splices.into_iter().map(moved).collect()
}
