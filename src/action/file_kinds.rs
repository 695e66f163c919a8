//! The one place where each kind of file supplies its structure.

use super::context::Context;
use super::notebook::{Notebook, is_notebook};
use super::source_file::SourceFile;
use super::structure::Structure;
use crate::types::failure::Result;
use crate::types::path::RelPath;

/// Failures do not name the file.
pub fn structure_of<'a>(path: &RelPath, text: &'a str, context: &Context) -> Result<Box<dyn Structure + 'a>> {
    if is_notebook(path.as_str()) {
        return Ok(Box::new(Notebook::parse(text)?));
    }
    Ok(Box::new(SourceFile::parse(path, text, context)?))
}
