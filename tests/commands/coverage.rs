//! `data.coverage`, from the report that a test run writes.

use serde_json::json;

use crate::kit::{assert_shows, has_mode};
use crate::running;
use crate::support::{Bench, has_program, shown};

const LCOV: &str = "SF:a.py\nDA:1,1\nDA:2,0\nDA:3,4\nend_of_record\n";

#[test]
fn the_report_counts_only_if_this_run_wrote_it_in_or_out_of_the_scope() {
    let script = format!("if sys.argv[1:]: open('lcov.info', 'w').write({LCOV:?})");
    for rules in ["", "[files]\nwrite = ['src/**']"] {
        let (bench, mut shell) = running(&script, &format!("coverage = 'lcov.info'\n{rules}"));
        bench.put("lcov.info", LCOV);
        let stale = shell.ok("test", json!({}));
        assert!(stale["data"].get("coverage").is_none());
        assert_shows(&shown(&stale), &["coverage file", "this run did not write it"]);
        assert_eq!(shell.ok("test", json!({"select": ["write"]}))["data"]["coverage"], 66.67);
    }
}

#[test]
fn a_damaged_report_leaves_the_verdict_alone() {
    let (_bench, mut shell) = running("open('c', 'w').write('SF:a\\nDA:1,1\\n')", "coverage = 'c'");
    let event = shell.ok("test", json!({}));
    assert_eq!((&event["data"]["status"], event["data"].get("coverage")), (&json!("passed"), None));
    assert_shows(&shown(&event), &["ends in the middle"]);
}

#[test]
fn a_read_only_run_reads_the_report_and_discards_it() {
    if has_mode("namespaces") {
        let bench = Bench::with(&[("t.py", &format!("open('c', 'w').write({LCOV:?})"))]);
        let config = bench.config("[commands.test]\nargv = ['python3', 't.py']\ncoverage = 'c'");
        let event = bench.shell(&["--config", &config, "--read-only"]).ok("test", json!({}));
        assert_eq!(event["data"]["coverage"], 66.67);
        assert!(!bench.path("c").exists());
    }
}

#[test]
fn a_real_go_profile_is_read() {
    if has_program("go") {
        let source = "package m\nfunc A() int { return 1 }\nfunc B() int { return 2 }\n";
        let test = "package m\nimport \"testing\"\nfunc TestA(t *testing.T) { A() }\n";
        let bench = Bench::with(&[("go.mod", "module m\n"), ("m.go", source), ("m_test.go", test)]);
        let config = bench.config("[commands.test]\nargv = ['go', 'test', '-coverprofile=c.out']\ncoverage = 'c.out'");
        let event = bench.shell(&["--config", &config, "--sandbox", "none"]).ok("test", json!({}));
        assert_eq!(event["data"]["coverage"], 50, "{event}");
    }
}

#[test]
fn a_key_that_could_never_work_is_refused_at_the_start() {
    let bench = Bench::new();
    for table in ["test]\ncoverage = '../c'", "test]\ncoverage = ''", "lint]\nargv = ['true']\ncoverage = 'c'"] {
        let refused = bench.run(&["--config", &bench.config(&format!("[commands.{table}"))], "").code(2);
        assert_shows(&String::from_utf8_lossy(&refused.get_output().stderr), &["`coverage`"]);
    }
}
