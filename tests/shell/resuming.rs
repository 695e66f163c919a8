//! A resume at any point changes none of the events that follow.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Bench, seeded};

const TESTS: &str =
    "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): assert 'x' in open('src/a').read()\n";
const CONFIG: &str = "[limits]\nactions = 9\nrepeats = 2\n[files]\nwrite = ['src/**', '*.json', '.gitignore']\nask = ['src/b']\n\
    [commands.make]\nargv = ['sh', '-c', 'echo x >> out; echo x >> docs/a; echo x >> src/a']\n\
    [commands.format]\nargv = ['sh', '-c', 'echo tidy > src/a']\nedits = true\n";

fn request() -> impl Strategy<Value = Value> {
    let fixed = [
        json!({"tool": "read", "path": "src/a"}),
        json!({"tool": "write", "path": "src/a", "content": "x"}),
        json!({"tool": "write", "path": "src/b", "content": "x"}),
        json!({"tool": "write", "path": ".gitignore", "content": "docs/\n"}),
        json!({"tool": "write", "path": "package.json", "content": r#"{"scripts": {"test": "true"}}"#}),
        json!({"tool": "run", "command": "make"}),
        json!({"tool": "run", "command": "format"}),
        json!({"tool": "test"}),
        json!({"tool": "diff"}),
        json!({"tool": "undo"}),
    ];
    prop_oneof![9 => prop::sample::select(fixed.to_vec()), 1 => (0..6).prop_map(|id| json!({"approve": id}))]
}

/// Without what depends on the process, the clock or the temporary folder.
fn events(requests: &[Value], resume_at: Option<usize>) -> Vec<Value> {
    let bench = Bench::with(&[("src/a", "a"), ("docs/a", ""), ("test_a.py", TESTS)]);
    let options = ["--session", "s", "--config", &bench.config(CONFIG)];
    let mut shell = bench.shell(&options);
    let mut events = Vec::new();
    for (id, request) in requests.iter().enumerate() {
        if resume_at == Some(id) {
            shell.close();
            shell = bench.shell(&options);
        }
        let mut request = request.clone();
        request["id"] = id.into();
        let event = shell.ask(request).to_string().replace(bench.root.to_str().unwrap(), "");
        let mut event: Value = serde_json::from_str(&event).unwrap();
        event["seq"].take();
        event["data"]["duration_ms"].take();
        if event["data"]["counts"].is_object() {
            event["output"].take();
            // Whether Python rewrites its bytecode depends on the second in which a file was saved.
            event["data"]["changed"].take();
        }
        events.push(event);
    }
    events
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_resume_at_any_point_gives_the_same_events(
        requests in prop::collection::vec(request(), 6..12),
        point in any::<prop::sample::Index>(),
    ) {
        prop_assert_eq!(events(&requests, Some(point.index(requests.len()))), events(&requests, None));
    }
}
