//! A file as text that can be edited.

use super::view::check_editable;
use crate::text::Document;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::splice::Splice;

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
