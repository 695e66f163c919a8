//! What a kind of file must supply for `view: "outline"` and `symbol` to work on it.

use std::ops::RangeInclusive;

use crate::edit::Replacement;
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
    /// Lines of the file itself, with the part's full name.
    Lines(String, RangeInclusive<usize>),
    /// Text that the file holds in another form.
    Decoded(Reply),
}
