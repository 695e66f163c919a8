//! Finding and loading source files, for the actions that look through many.

use super::view::View;
use crate::search::{ListQuery, SearchQuery};
use crate::syntax::{Language, SOURCE_BYTES, Unparsed};
use crate::text::detect;
use crate::types::cancel::Cancel;
use crate::types::failure::Result;
use crate::types::limits::MIB;
use crate::types::path::RelPath;

/// The most that the paths of one look may take: about 100,000 files.
const PATHS_BYTES: usize = 8 * MIB;

pub struct SourcePaths {
    /// Those with an outline, in walk order.
    pub files: Vec<(RelPath, Language)>,
    pub is_whole: bool,
}

impl SourcePaths {
    pub fn listed(query: ListQuery, view: &View, cancel: &dyn Cancel) -> Result<Self> {
        let page = view.tree.list(&ListQuery { max_bytes: PATHS_BYTES, ..query }, cancel)?;
        Ok(Self::from_lines(&page.output, page.next.is_none()))
    }

    /// The files in which `query` finds something. Only these need to be parsed.
    pub fn matching(query: SearchQuery, view: &View, cancel: &dyn Cancel) -> Result<Self> {
        let query = SearchQuery { files_only: true, context: 0, cursor: None, max_bytes: PATHS_BYTES, ..query };
        let page = view.tree.search(&SearchQuery { max: PATHS_BYTES, ..query }, cancel)?;
        Ok(Self::from_lines(&page.output, page.next.is_none()))
    }

    fn from_lines(paths: &str, is_whole: bool) -> Self {
        let paths = paths.lines().filter(|line| !line.ends_with('/')).filter_map(|line| line.parse().ok());
        let files = paths.filter_map(|path| Language::outlined(&path).map(|language| (path, language)));
        Self { files: files.collect(), is_whole }
    }
}

/// `None` if it is not a text file that can be read.
pub fn source_text(path: &RelPath, view: &View) -> Option<Result<String, Unparsed>> {
    if view.stat(path).ok()??.size > 2 * SOURCE_BYTES as u64 {
        return Some(Err(Unparsed::TooLarge));
    }
    decoded(&view.load(path).ok()?.0).map(Ok)
}

pub fn decoded(bytes: &[u8]) -> Option<String> {
    Some(detect(bytes)?.decode(bytes).into_owned())
}
