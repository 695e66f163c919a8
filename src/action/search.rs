use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::dependency::Dependency;
use super::find_definitions::search_definitions;
use super::plan::Plan;
use super::tool::Action;
use super::view::{is_log, not_a_file};
use crate::jail::FileKind;
use crate::search::{SearchQuery, search_file};
use crate::types::failure::{Failure, Result};
use crate::types::path::RelPath;

const DEFAULT_MAX_LINES: usize = 50;

/// Search file contents. Gives path:line:text.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Text to find; literal unless regex is true
    pattern: String,
    /// Folder, file or log (default all)
    #[serde(default)]
    path: String,
    /// pattern is a Rust regex
    #[serde(default)]
    regex: bool,
    /// Match any letter case
    #[serde(default)]
    ignore_case: bool,
    /// Let a match span lines
    #[serde(default)]
    multiline: bool,
    /// Only lines that define a matching name
    #[serde(default)]
    definitions: bool,
    /// Only matching files, such as *.py
    glob: Option<String>,
    /// Lines around each match
    #[serde(default)]
    context: usize,
    /// Give only paths
    #[serde(default)]
    files_only: bool,
    /// Include ignored files
    #[serde(default)]
    ignored: bool,
    /// Most matching lines (default 50)
    max: Option<NonZeroUsize>,
    /// From a cut result's note
    cursor: Option<String>,
}

impl Action for Search {
    fn plan(self, context: &Context) -> Result<Plan> {
        let mut query = SearchQuery {
            path: RelPath::root(),
            aliases: Vec::new(),
            pattern: self.pattern,
            regex: self.regex,
            ignore_case: self.ignore_case,
            multiline: self.multiline,
            glob: given(self.glob),
            context: self.context,
            files_only: self.files_only,
            ignored: self.ignored,
            max: self.max.map_or(DEFAULT_MAX_LINES, NonZeroUsize::get),
            cursor: given(self.cursor),
            max_bytes: context.max_output(),
        };
        if self.definitions && (self.multiline || is_log(&self.path)) {
            return Err(Failure::arguments("`definitions` matches names in source files: not logs, nor `multiline`."));
        }
        if let Some(log) = context.view.log(&self.path) {
            return Ok(search_file(log?, &query, context.cancel)?.into());
        }
        let dependency = Dependency::holding(&self.path, context)?;
        let outside = dependency.as_ref().map(|dependency| dependency.view(context));
        let view = outside.as_ref().unwrap_or(&context.view);
        let (found, stat) = view.find(&self.path)?;
        if stat.kind == FileKind::Special {
            return Err(not_a_file(&found.path, stat.kind));
        }
        (query.path, query.aliases) = (found.path, found.aliases);
        query.ignored |= dependency.as_ref().is_some_and(Dependency::ignores_everything);
        let page_of = |max_bytes| {
            let query = SearchQuery { max_bytes, ..query.clone() };
            match self.definitions {
                true => search_definitions(&query, stat.kind == FileKind::Folder, view, context),
                false => view.tree.search(&query, context.cancel),
            }
        };
        let shows_paths = stat.kind == FileKind::Folder || query.files_only;
        let page = match &dependency {
            Some(dependency) if shows_paths => dependency.absolute_page(query.max_bytes, page_of),
            _ => page_of(query.max_bytes),
        };
        Ok(page?.into())
    }

    fn is_repeatable(&self) -> bool {
        !is_log(&self.path)
    }
}
