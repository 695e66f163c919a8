//! What the targets in fuzz/ check. It exists only in their builds.

use std::sync::OnceLock;

use crate::action::tool_named;
use crate::edit::{self, PatchBody};
use crate::front::decode::{Message, decode};
use crate::jail::{FileKind, FinalLink, Jail};
use crate::types::failure::Code;
use crate::types::request::{self, Request};

/// A request that decodes survives the journal, and normalising its arguments twice changes nothing.
pub fn request(line: &[u8]) {
    let Message::Incoming(Ok(request)) = decode(line) else { return };
    let stored: Request = serde_json::from_slice(&serde_json::to_vec(&request).unwrap()).unwrap();
    assert!(stored.id == request.id);
    if let request::Body::Call(call) = request.body
        && let Some(tool) = tool_named(&call.tool)
        && let Ok(arguments) = tool.normalise(&call.arguments)
    {
        assert_eq!(tool.normalise(&arguments).unwrap(), arguments);
    }
}

/// A diff is refused as malformed, or gives splices that are in order and fall between characters of `text`.
pub fn diff(diff: &str, text: &str) {
    let files = match edit::parse(diff) {
        Ok(diff) => diff.files,
        Err(failure) => return assert!(matches!(failure.code, Code::InvalidArguments | Code::TooLarge), "{failure:?}"),
    };
    for file in files {
        match file.body {
            PatchBody::Hunks(hunks) => {
                let mut end = 0;
                for splice in edit::place(text, &hunks).unwrap_or_default() {
                    assert!(end <= splice.range.start && text.get(splice.range.clone()).is_some(), "{splice:?}");
                    end = splice.range.end;
                }
            }
            PatchBody::Binary(patch) => drop(patch.apply(text.as_bytes())),
            PatchBody::Unchecked => {}
        }
    }
}

/// Where a path leads according to the jail, from the root. No folder on the way there is a symlink.
pub fn resolve(workspace: &str, spelled: &str) -> Option<String> {
    static JAIL: OnceLock<Jail> = OnceLock::new();
    let jail = JAIL.get_or_init(|| Jail::open(workspace.into()).unwrap());
    let _ = jail.resolve(spelled, FinalLink::Keep);
    let path = jail.resolve(spelled, FinalLink::Follow).ok()?.path;
    for part in path.folders_above().chain([path.clone()]) {
        assert!(jail.stat(&part).unwrap().is_none_or(|stat| stat.kind != FileKind::Symlink), "{spelled:?}");
    }
    Some(path.as_str().to_owned())
}
