//! Checks the folders that `--also-read` names.

use camino::Utf8Path;

use super::exit::EarlyExit;
use crate::host::links_on_the_way;
use crate::host::state::StateFolder;
use crate::jail::Jail;
use crate::settings::rules::ReadableFolder;

/// `None` for a folder in the workspace, which can be read already.
pub fn readable_folder(
    named: &Utf8Path,
    workspace: &Jail,
    state: &StateFolder,
) -> Result<Option<ReadableFolder>, EarlyExit> {
    let refusal = |cause: String| EarlyExit::Usage(format!("cannot also read {named}: {cause}"));
    let folder = Jail::open(named).map_err(|error| refusal(format!("{error}. Name a folder that exists.")))?;
    let real = folder.location();
    if real.starts_with(workspace.location()) {
        return Ok(None);
    }
    if real.starts_with(state.location()) {
        return Err(refusal("it lies in the state folder, which is hidden".to_owned()));
    }
    if let Some(link) = links_on_the_way(named).iter().find(|link| link.starts_with(workspace.location())) {
        return Err(refusal(format!(
            "a model could point the symlink {link} elsewhere. If you mean {real}, name that."
        )));
    }
    let state_folder = state.location().strip_prefix(real).ok().and_then(|rest| rest.as_str().parse().ok());
    Ok(Some(ReadableFolder { spellings: folder.spellings().to_vec(), state_folder: Vec::from_iter(state_folder) }))
}
