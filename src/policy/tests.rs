use std::time::Duration;

use super::*;
use crate::settings::rules::{FileSettings, Permission};
use crate::types::change::{ChangeSet, Node, Operation, Step};
use crate::types::digest::Digest;
use crate::types::failure::Code;
use crate::types::path::RelPath;
use crate::types::request::{Body, Call, Id, Request};

fn path(text: &str) -> RelPath {
    text.parse().unwrap()
}

fn policy(rules: serde_json::Value) -> Policy {
    let tools = [
        ("read", ToolKind::Reads, None),
        ("patch", ToolKind::Changes, None),
        ("delete", ToolKind::Changes, Some(Operation::Delete)),
        ("help", ToolKind::Meta, None),
    ];
    let tools = tools.map(|(name, kind, governs)| ToolProfile { name, kind, governs, audience: Default::default() });
    Policy::new(serde_json::from_value(rules).unwrap(), tools).unwrap()
}

/// Creates each path; one that ends in a slash is a folder.
fn creating(paths: &[&str]) -> ChangeSet {
    let step = |name: &&str| match name.strip_suffix('/') {
        Some(folder) => Step::new(path(folder), Node::Absent, Node::Folder { mode: None, owner: None }),
        None => Step::new(path(name), Node::Absent, Node::Symlink { target: "x".into(), owner: None }),
    };
    ChangeSet { steps: paths.iter().map(step).collect(), ..ChangeSet::default() }
}

struct Lint(Permission);

impl Effect for Lint {
    fn subject(&self) -> Subject<'_> {
        Subject::Command { name: "lint", permission: self.0 }
    }

    fn fingerprint(&self) -> Digest {
        Digest::of(b"lint")
    }
}

fn ruling(policy: &Policy, tool: Option<&str>, effect: impl Effect) -> &'static str {
    match policy.judge(tool, effect, None) {
        Ok(Ruling::Go(_)) => "go",
        Ok(Ruling::Ask { .. }) => "ask",
        Err(_) => "deny",
    }
}

#[test]
fn the_strictest_file_rule_wins() {
    let policy = policy(serde_json::json!({"files": {
        "write": ["src/**", "./docs", "*.toml", "!src/generated/"],
        "protect": ["src/vendor/**", "!src/vendor/ours.rs"],
        "hide": ["secrets/", "!secrets/public.txt", "*.pem", "!.env.test", "!src/.*", "#draft"],
        "ask": ["*.toml", "*.pem"],
        "config_file": ["rules.toml"],
        "state_folder": ["var/state"],
    }}));
    for (name, expected) in [
        ("src/a.rs", Access::Open),
        ("docs/deep/a.md", Access::Open),
        ("other/docs/a.md", Access::OutOfScope),
        ("src/generated/a.rs", Access::OutOfScope),
        ("src/vendor/a.rs", Access::Protected("src/vendor/**")),
        ("src/vendor/ours.rs", Access::Open),
        ("Cargo.toml", Access::Ask("*.toml")),
        ("RULES.toml", Access::Protected("the config file")),
        ("src/.GIT/config", Access::Protected(".git")),
        ("src/.git", Access::Protected(".git")),
        ("src/.gitignore", Access::Open),
        ("src/key.pem", Access::Hidden("*.pem")),
        ("src/secrets/a.rs", Access::Hidden("secrets/")),
        ("secrets/public.txt", Access::Hidden("secrets/")),
        ("src/secrets", Access::Open),
        ("src/#draft", Access::Hidden("\\#draft")),
        ("src/.ENV", Access::Hidden(".env")),
        ("src/.env.local", Access::Hidden(".env.*")),
        ("src/.env/inner", Access::Hidden(".env")),
        ("src/.env.test", Access::Open),
        ("src/.env.Example", Access::Open),
        ("src/.envrc", Access::Open),
        ("src/.ené", Access::Open),
        ("var/State/journal", Access::Hidden("the state folder")),
    ] {
        assert_eq!(policy.files.access(&path(name), false), expected, "{name}");
    }
}

#[test]
fn globs_that_could_never_match_are_refused() {
    for glob in ["", "!", "../x", "src/[a", "a{b", "a//b", "a/./b"] {
        let settings = FileSettings { hide: vec![glob.to_owned()], ..FileSettings::default() };
        assert!(FileRules::new(&settings).is_err(), "{glob:?}");
    }
}

#[test]
fn each_budget_ends_at_its_limit() {
    let policy = policy(serde_json::json!({"limits": {"actions": 2, "total_output_bytes": 10, "milliseconds": 500}}));
    for (actions, output_bytes, ms, expected) in [
        (1, 9, 499, None),
        (2, 0, 0, Some("action budget exhausted")),
        (0, 10, 0, Some("output budget exhausted")),
        (0, 0, 500, Some("time budget exhausted")),
    ] {
        let refusal = policy.check_budget(Spent { actions, output_bytes, time: Duration::from_millis(ms) }).err();
        assert_eq!(refusal.as_ref().and_then(|refusal| refusal.reply.output.split(':').next()), expected);
    }
}

#[test]
fn permission_comes_before_repeats() {
    let policy = policy(serde_json::json!({"limits": {"repeats": 3}, "tools": {"delete": "deny"}}));
    for (tool, before, expected) in [
        ("read", 2, None),
        ("read", 3, Some(Code::LoopDetected)),
        ("delete", 0, Some(Code::PolicyDenied)),
        ("delete", 3, Some(Code::PolicyDenied)),
    ] {
        assert_eq!(policy.check_call(tool, before).err().map(|refusal| refusal.code), expected, "{tool} {before}");
    }
    assert!(policy.check_call("delete", 0).unwrap_err().to_string().ends_with("Allowed tools: read, patch."));
}

#[test]
fn a_change_is_judged_by_every_path_that_it_touches() {
    let policy =
        policy(serde_json::json!({"files": {"write": ["*.py", "*.toml"], "protect": ["locked/"], "ask": ["*.toml"]}}));
    for (paths, expected) in [
        (&["a.py"][..], "go"),
        (&["new/", "new/a.py"], "go"),
        (&["empty/"], "deny"),
        (&["a.py", "b.txt"], "deny"),
        (&["a.py", "b.toml"], "ask"),
        (&["a.toml", "z.txt"], "deny"),
        (&["locked/", "locked/a.py"], "deny"),
    ] {
        assert_eq!(ruling(&policy, Some("patch"), creating(paths)), expected, "{paths:?}");
    }
    let through_link = ChangeSet { aliases: vec![(path("locked/link"), path("free"))], ..creating(&["free/a.py"]) };
    assert_eq!(ruling(&policy, Some("patch"), through_link), "deny");
}

#[test]
fn tool_permissions_follow_the_effect_and_spare_the_host() {
    let deleting = || ChangeSet { operations: [Operation::Delete].into(), ..creating(&["a"]) };
    for (permission, tool, expected) in [
        ("allow", Some("patch"), "go"),
        ("ask", Some("patch"), "ask"),
        ("deny", Some("patch"), "deny"),
        ("deny", None, "go"),
    ] {
        let policy = policy(serde_json::json!({"tools": {"delete": permission}}));
        assert_eq!(ruling(&policy, tool, deleting()), expected, "{permission} {tool:?}");
    }
    for (permission, expected) in [(Permission::Allow, "go"), (Permission::Ask, "ask"), (Permission::Deny, "deny")] {
        assert_eq!(ruling(&policy(serde_json::json!({})), None, Lint(permission)), expected);
    }
}

#[test]
fn read_only_offers_and_permits_no_change() {
    let policy = policy(serde_json::json!({"files": {"read_only": true}}));
    assert_eq!(policy.offered().collect::<Vec<_>>(), ["read"]);
    assert_eq!(ruling(&policy, None, creating(&["a"])), "deny");
}

#[test]
fn an_approval_permits_only_the_effect_that_was_shown_and_only_once() {
    let policy = policy(serde_json::json!({"files": {"ask": ["*"], "protect": ["locked"]}}));
    let call = Body::Call(Call { tool: "patch".into(), arguments: serde_json::Value::Null });
    let approve = Request { id: Id::text("yes"), body: Body::Approve(Id::text("held")) };
    let mut approvals = Approvals::default();
    assert!(approvals.resolve(&approve.body).is_err());

    approvals.track(&Request { id: Id::text("held"), body: call }, Some(creating(&["a"]).fingerprint()));
    let (_, approval) = approvals.resolve(&approve.body).unwrap();
    let judged = |name| policy.judge(Some("patch"), creating(&[name]), approval);
    assert!(matches!(judged("a"), Ok(Ruling::Go(_))));
    assert_eq!(judged("b").unwrap_err().code, Code::Stale);
    assert_eq!(judged("locked").unwrap_err().code, Code::PolicyDenied);

    approvals.track(&approve, None);
    assert!(approvals.resolve(&approve.body).is_err());
}
