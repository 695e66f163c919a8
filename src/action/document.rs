//! A file as text that can be edited.

use super::view::check_editable;
use crate::edit::{Replacement, replace_series};
use crate::text::Document;
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::splice::Splice;

/// For fewer edits than this, an index costs more than it saves.
const SERIES_EDITS: usize = 64;

pub fn as_document(path: &RelPath, bytes: Vec<u8>) -> Result<Document> {
    let message = || format!("{path} is not text, so it cannot be patched. `write` with `overwrite` replaces it.");
    Document::new(bytes).ok_or_else(|| Failure::new(Code::Binary, message()))
}

pub fn splice(path: &RelPath, document: &mut Document, splices: &[Splice]) -> Result<()> {
    document
        .splice(splices)
        .and_then(|()| document.check_reads_back(splices))
        .map_err(|failure| failure.within(path))?;
    check_editable(path, document.bytes().len() as u64)
}

/// Makes as many of a long series' first edits as can be made at once, and says how many. Any fault is left for the
/// caller to meet, one edit at a time.
pub fn splice_series(document: &mut Document, series: &[Replacement], cancel: &dyn Cancel) -> usize {
    if series.len() < SERIES_EDITS || !document.takes_whole_text(series.iter().map(|edit| edit.new)) {
        return 0;
    }
    let (text, made) = replace_series(document.text(), series, cancel);
    let whole = Splice { range: 0..document.text().len(), text };
    if made > 0 && document.splice(&[whole]).is_ok() { made } else { 0 }
}
