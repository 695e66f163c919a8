use schemars::JsonSchema;
use serde::Deserialize;

use super::context::Context;
use super::plan::Plan;
use super::tool::Action;
use crate::claims::{ClaimRequest, MAX_CLAIMS};
use crate::jail::{FileKind, FinalLink};
use crate::policy::check_change;
use crate::types::failure::{Failure, Result};
use crate::types::reply::clipped;

/// Keep other agents from changing paths until you release them or end.
#[derive(Deserialize, JsonSchema)]
pub struct Claim {
    /// Files and folders
    paths: Vec<String>,
    /// Give them up
    #[serde(default)]
    release: bool,
}

impl Action for Claim {
    fn plan(self, context: &Context) -> Result<Plan> {
        if !(1..=MAX_CLAIMS).contains(&self.paths.len()) || self.paths.iter().any(|path| path.trim().is_empty()) {
            return Err(Failure::arguments(format!(
                "`paths` takes 1 to {MAX_CLAIMS} files or folders, none of them blank. \".\" is the whole workspace."
            )));
        }
        let others = context.claims.of_others()?;
        let mut paths = Vec::new();
        for spelled in &self.paths {
            // A symlink is claimed with what it leads to.
            for final_link in [FinalLink::Keep, FinalLink::Follow] {
                let found = context.view.locate(spelled, final_link)?;
                if found.stat.is_none() && spelled.contains(['*', '?']) && !self.release {
                    let glob = clipped(spelled, 200);
                    return Err(Failure::arguments(format!("{glob} looks like a glob. Name its files, or a folder.")));
                }
                if !self.release {
                    let may_be_folder = found.stat.is_none_or(|stat| stat.kind != FileKind::File);
                    let checked = check_change(context.view.rules, &found.path, may_be_folder, may_be_folder)
                        .and_then(|_| others.check_path(&found.path, may_be_folder))
                        .and_then(|()| others.check_below(&found.path));
                    checked.map_err(|mut failure| {
                        failure.reply.notes.push("Nothing was claimed.".to_owned());
                        failure
                    })?;
                }
                paths.push(found.path);
            }
        }
        paths.sort();
        paths.dedup();
        Ok(Plan::Claim(ClaimRequest { paths, release: self.release }))
    }
}
