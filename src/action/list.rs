use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::dependency::Dependency;
use super::plan::Plan;
use super::tool::Action;
use crate::jail::FileKind;
use crate::search::ListQuery;
use crate::types::failure::{Code, Failure, Result};

/// List a folder, or find files by name with glob. Folders end in /.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Folder (default the root)
    #[serde(default)]
    path: String,
    /// Levels to show (default 1; all with glob)
    depth: Option<NonZeroUsize>,
    /// Only matching paths; *.py matches at any depth
    glob: Option<String>,
    /// Include ignored files
    #[serde(default)]
    ignored: bool,
    /// From a cut result's note
    cursor: Option<String>,
}

impl Action for List {
    fn plan(self, context: &Context) -> Result<Plan> {
        let dependency = Dependency::holding(&self.path, context)?;
        let outside = dependency.as_ref().map(|dependency| dependency.view(context));
        let view = outside.as_ref().unwrap_or(&context.view);
        let (found, stat) = view.find(&self.path)?;
        if stat.kind != FileKind::Folder {
            return Err(Failure::new(
                Code::NotADirectory,
                format!("{} is not a folder. Use `read` for a file.", view.spelled(&found.path)),
            ));
        }
        let glob = given(self.glob);
        let query = ListQuery {
            path: found.path,
            aliases: found.aliases,
            depth: self.depth.map(NonZeroUsize::get).or(glob.is_none().then_some(1)),
            glob,
            ignored: self.ignored || dependency.as_ref().is_some_and(Dependency::ignores_everything),
            cursor: given(self.cursor),
            max_bytes: context.max_output(),
        };
        let page_of = |max_bytes| view.tree.list(&ListQuery { max_bytes, ..query.clone() }, context.cancel);
        let page = match &dependency {
            Some(dependency) => dependency.absolute_page(query.max_bytes, page_of),
            None => page_of(query.max_bytes),
        };
        Ok(page?.into())
    }
}
