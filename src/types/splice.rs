//! The unit of an edit.

use std::ops::Range;

/// Replaces a byte range of decoded text. Lists of splices are sorted and do not overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}
