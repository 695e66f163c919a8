//! What the targets in fuzz/ check. It exists only in their builds.

use std::sync::OnceLock;

use crate::action::tool_named;
use crate::edit::{self, PatchBody};
use crate::front::decode::{Message, decode};
use crate::jail::{FileKind, FinalLink, Jail};
use crate::sandbox::{closing_response, parse_request, read_head};
use crate::settings::network::Host;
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

/// A host that the proxy accepts has one plain spelling, and what it sends on is one head that names that host alone.
pub fn proxy_request(mut bytes: &[u8]) {
    let head = read_head(&mut bytes).unwrap();
    let is_one_head = |head: &[u8]| read_head(&mut &*head).unwrap() == head && head.ends_with(b"\r\n\r\n");
    assert!(closing_response(&head).is_none_or(|response| response.len() > 1 << 16 || is_one_head(&response)));
    let Ok(request) = parse_request(&head) else { return };
    assert_eq!(request.host.to_string().parse().as_ref(), Ok(&request.host));
    if let Host::Name(name) = &request.host {
        assert!(name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')), "{name:?}");
    }
    if let Some(sent) = request.head.filter(|sent| sent.len() <= 1 << 16) {
        assert!(is_one_head(&sent));
        let text = String::from_utf8_lossy(&sent).to_ascii_lowercase();
        let hosts: Vec<_> = text.lines().skip(1).filter_map(|line| line.strip_prefix("host: ")).collect();
        assert_eq!(hosts.len(), 1);
        assert_eq!(crate::settings::network::host_and_port(hosts[0]).unwrap().0, request.host);
    }
}
