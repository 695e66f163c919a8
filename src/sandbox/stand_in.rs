//! A tree that takes the workspace's place in the sandbox.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::job::{Job, Work};
use crate::types::path::RelPath;

/// A tree that the `namespaces` mode shows at the workspace's own path, so that absolute paths keep their meaning.
#[derive(Clone, Serialize, Deserialize)]
pub struct StandInMount {
    pub folder: Utf8PathBuf,
    /// Folders that are empty there. The workspace's own are shown, and writes to them are discarded.
    pub borrowed: Vec<RelPath>,
    /// What is not shown of those, a folder after what it holds. A folder that is not left empty stays.
    pub removed: Vec<RelPath>,
}

/// For a stand-in that lies elsewhere: makes the job's paths into the workspace lead into the copy.
pub fn relocate(job: &mut Job, workspace: &Utf8Path, copy: &Utf8Path) {
    let Ok(whole_path) =
        regex::Regex::new(&format!(r#"(^|[\s:='"]){}($|[\s/:'"])"#, regex::escape(workspace.as_str())))
    else {
        return;
    };
    let argv = if let Work::Run(argv) = &mut job.work { &mut argv[..] } else { &mut [] };
    for text in argv.iter_mut().chain(job.env.values_mut()) {
        *text =
            whole_path.replace_all(text, |found: &regex::Captures| format!("{}{copy}{}", &found[1], &found[2])).into();
    }
}
