// The test sets up its files by name.
#![allow(clippy::disallowed_methods)]

use std::sync::atomic::{AtomicUsize, Ordering};

use camino::Utf8Path;
use serde_json::json;

use super::{Session, Setup};
use crate::action::{TOOLS, Tool};
use crate::host::state::StateFolder;
use crate::jail::Jail;
use crate::policy::Policy;
use crate::types::cancel::{Cancel, Never};
use crate::types::failure::Code;
use crate::types::request::{Body, Call, Id, Request};

/// Panics when it has been asked so many times, which reaches each stage of a request in turn.
struct PanicAfter(AtomicUsize);

impl Cancel for PanicAfter {
    fn requested(&self) -> bool {
        assert!(self.0.fetch_sub(1, Ordering::Relaxed) != 0, "planted in `secret text`");
        false
    }
}

#[test]
fn a_panic_at_any_stage_becomes_an_internal_event_and_the_session_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(folder.path()).unwrap();
    std::fs::create_dir(root.join("ws")).unwrap();
    let mut session = Session::open(Setup {
        jail: Jail::open(&root.join("ws")).unwrap(),
        policy: Policy::new(Default::default(), TOOLS.iter().map(Tool::profile)).unwrap(),
        commands: Default::default(),
        index: false,
        state: StateFolder::open(Some(&root.join("state"))).unwrap(),
        state_cap_bytes: None,
        name: None,
        ids_may_repeat: true,
    })
    .unwrap();
    let mut write = |id: usize, path: &str, cancel: &dyn Cancel| {
        let body = Body::Call(Call { tool: "write".into(), arguments: json!({"path": path, "content": "x"}) });
        session.serve(Ok(Request { id: Id::text(&id.to_string()), body }), cancel).event
    };

    let mut panics = 0;
    while let event = write(panics, "a/b.txt", &PanicAfter(panics.into()))
        && event.code.is_some()
    {
        assert_eq!(event.code, Some(Code::Internal));
        assert!(event.output.contains("planted") && !event.output.contains("secret"), "{}", event.output);
        assert!(!root.join("ws/a").exists());
        panics += 1;
    }
    assert!(panics >= 3, "admitting, planning and executing each ask at least once");
    assert!(root.join("ws/a/b.txt").exists());
    assert_eq!(write(1000, "c.txt", &Never).code, None);
}
