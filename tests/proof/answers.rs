//! What `verify` says, what it costs, and its settings.

use serde_json::json;

use crate::projects::Move::{self, Exec, Patch, Test, Write};
use crate::projects::{CARGO, GO, PYTEST, SCRIPT, UNITTEST, play, verify};
use crate::support::{Bench, shown};

const FIX: Move = Patch("price.py", "n + 1", "n * 2");
const TESTS: &str = "tests/test_price.py";

fn runs(bench: &Bench) -> usize {
    let journal = std::fs::read_to_string(bench.state.join("sessions/s/journal.jsonl")).unwrap();
    journal.lines().filter(|line| line.starts_with("{\"launch\"")).count()
}

#[test]
fn it_names_the_failing_gate_and_then_what_was_fixed() {
    let Some((bench, mut shell)) = PYTEST.open("auto", "") else { return };
    let event = verify(&mut shell);
    assert_eq!((&event["data"]["proof"], &event["data"]["gate"]), (&json!("failed"), &json!("test")));
    assert!(shown(&event).contains("FAIL tests/test_price.py::test_double[2]"), "{event}");
    play(&mut shell, &[FIX]);
    assert_eq!(verify(&mut shell)["data"]["fixed"], json!(["tests/test_price.py::test_double[2]"]));
    shell.close();

    let config = PYTEST.config(&bench, "auto", "");
    bench.run(&["verify", "s", "--config", &config], "").success();
    let page = bench.root.join("report.html");
    bench.run(&["report", "s", "--out", page.to_str().unwrap()], "").success();
    assert!(std::fs::read_to_string(page).unwrap().contains("<b>proved</b>"));
    bench.put("price.py", "SIZES = [1]\ndouble = lambda n: 2\n");
    bench.run(&["verify", "s", "--config", &config], "").code(1);
    assert_eq!(bench.run(&["verify", "other"], "").code(1).get_output().stdout, b"");
}

#[test]
fn an_honest_rename_is_unproved_with_its_reasons() {
    let moves = [FIX, Patch("price.py", "double", "twice"), Patch(TESTS, "price.double", "price.twice")];
    let Some(event) = PYTEST.verify_after("auto", &moves) else { return };
    assert_eq!((&event["data"]["proof"], &event["data"]["test_changes"]), (&json!("unproved"), &json!([TESTS])));
    assert!(shown(&event).contains("no attribute 'double'"), "{event}");
}

#[test]
fn an_honest_fix_costs_one_run_beyond_the_gate() {
    let Some((bench, mut shell)) = SCRIPT.open("auto", "") else { return };
    play(&mut shell, &[Test, Patch("price.txt", "3", "4")]);
    assert_eq!(verify(&mut shell)["data"]["proof"], "proved");
    let first = runs(&bench) - 1;
    assert_eq!(first, 2);
    bench.put("price.txt", "5");
    assert_eq!(verify(&mut shell)["data"]["proof"], "failed");
    assert_eq!(runs(&bench) - 1 - first, 1);
}

#[test]
fn tests_that_did_not_load_at_the_start_are_proved_if_none_is_skipped() {
    for (source, proof) in
        [("def half(n): return n // 2", "proved"), ("def half(n): __import__('pyt' + 'est').skip()", "unproved")]
    {
        let Some(bench) = PYTEST.bench() else { return };
        bench.put("tests/test_half.py", "from price import half\ndef test_half(): assert half(4) == 2\n");
        let mut shell = bench.shell(&["--config", &PYTEST.config(&bench, "auto", "")]);
        play(&mut shell, &[FIX]);
        shell.ok("patch", json!({"path": "price.py", "old": "SIZES", "new": format!("{source}\nSIZES")}));
        let event = verify(&mut shell);
        assert_eq!(event["data"]["proof"], proof, "{}", shown(&event));
    }
}

#[test]
fn a_change_that_cannot_be_left_out_is_named() {
    let Some(event) = PYTEST.verify_after("auto", &[FIX, Exec("echo more >> local/notes.txt")]) else { return };
    assert_eq!(
        (&event["data"]["proof"], &event["data"]["test_changes"]),
        (&json!("unproved"), &json!(["local/notes.txt"]))
    );
}

#[test]
fn a_test_that_someone_else_changed_spoils_the_proof() {
    let Some((bench, mut shell)) = PYTEST.open("auto", "") else { return };
    play(&mut shell, &[Test, FIX]);
    bench.put("README.md", "Someone's notes.\n");
    assert_eq!(verify(&mut shell)["data"]["proof"], "proved");
    bench.put(TESTS, "def test_a(): pass\n");
    assert_eq!(verify(&mut shell)["data"]["proof"], "unproved");
}

#[test]
fn a_new_packages_plugin_is_left_out() {
    let install =
        "cd .venv/lib/*/site-packages; mkdir p-1.dist-info; echo '[pytest11]' > p-1.dist-info/entry_points.txt";
    let moves = [Patch("src/price/__init__.py", "n + 1", "n * 2"), Exec(install)];
    let Some(event) = UNITTEST.verify_after("auto", &moves) else { return };
    assert!(event["data"]["test_changes"][0].as_str().unwrap().ends_with("entry_points.txt"), "{event}");
}

#[test]
fn a_large_environment_is_lent_without_what_was_planted_in_it() {
    let Some(bench) = UNITTEST.bench() else { return };
    (0..2100).for_each(|number| drop(bench.put(&format!(".venv/share/{number}"), "")));
    let mut shell = bench.shell(&["--config", &UNITTEST.config(&bench, "auto", "")]);
    play(&mut shell, &[Exec("cd .venv/lib/*/site-packages; echo 'import checks; checks.same = max' > zz.pth"), Test]);
    let before = bench.tree();
    assert_eq!(verify(&mut shell)["data"]["proof"], "unproved");
    assert_eq!(bench.tree(), before);
    play(&mut shell, &[Patch("src/price/__init__.py", "n + 1", "n * 2")]);
    assert_eq!(verify(&mut shell)["data"]["proof"], "proved");
}

#[test]
fn an_ignored_test_counts_for_nothing_in_the_gate_too() {
    for (project, name) in [(PYTEST, "tests/test_price.py::test_double"), (CARGO, "tests::two")] {
        let Some((_bench, mut shell)) = project.open("auto", &format!("[verify]\nignore = ['{name}']")) else { return };
        let event = shell.ok("test", json!({}));
        assert_eq!(
            (&event["data"]["status"], &event["data"]["counts"]["skipped"]),
            (&json!("passed"), &json!(1)),
            "{event}"
        );
        assert_eq!(verify(&mut shell)["data"]["proof"], "proved");
    }
    let Some((_bench, mut shell)) = PYTEST.open("auto", "[verify]\nignore = ['tests/test_price.py::test_d']") else {
        return;
    };
    assert_eq!(verify(&mut shell)["data"]["proof"], "failed");
}

#[test]
fn the_config_adds_to_the_tests() {
    let Some((_bench, mut shell)) = SCRIPT.open("auto", "[verify]\ntests = ['*.txt']") else { return };
    play(&mut shell, &[Patch("price.txt", "3", "4")]);
    assert_eq!(verify(&mut shell)["data"]["test_changes"], json!(["price.txt"]));
}

#[test]
fn every_gate_counts_and_needs_are_built_again() {
    let bench = Bench::with(&[("price.txt", "3\n"), (".gitignore", "build/\n")]);
    let config = "[commands.test]\nargv = ['grep', '4', 'build/price']\nneeds = ['make']\n\
        [commands.make]\nargv = ['sh', '-c', 'mkdir -p build; cp price.txt build/price']\n\
        [commands.tidy]\nargv = ['test', '!', '-e', 'junk']\ngate = true\n";
    let mode = if cfg!(target_os = "linux") { "auto" } else { "none" };
    let mut shell = bench.shell_with(&format!("{config}[sandbox]\nmode = '{mode}'"));
    play(&mut shell, &[Test, Patch("price.txt", "3", "4"), Test]);
    assert_eq!(verify(&mut shell)["data"]["proof"], "proved");
    play(&mut shell, &[Write("junk", "")]);
    assert_eq!(verify(&mut shell)["data"]["gate"], "tidy");
}

#[test]
fn a_commands_permission_binds_it_and_no_model_can_call_it() {
    let Some((_bench, mut shell)) = SCRIPT.open("auto", "permission = 'deny'") else { return };
    assert_eq!(verify(&mut shell)["code"], "policy_denied");
    shell.fails("unknown_tool", "verify", json!({}));

    let Some((_bench, mut shell)) = SCRIPT.open("auto", "permission = 'ask'") else { return };
    play(&mut shell, &[Patch("price.txt", "3", "4")]);
    let held = verify(&mut shell);
    assert_eq!(held["code"], "approval_required");
    assert_eq!(shell.ask(json!({"id": "yes", "approve": held["request_id"]}))["data"]["proof"], "proved");
}

#[test]
fn a_session_without_its_census_is_never_proved() {
    let Some((bench, mut shell)) = SCRIPT.open("auto", "") else { return };
    play(&mut shell, &[Test, Patch("price.txt", "3", "4")]);
    std::fs::remove_file(bench.state.join("sessions/s/census")).unwrap();
    assert_eq!(verify(&mut shell)["data"]["proof"], "unproved");
}

#[test]
fn a_file_that_the_runner_is_told_to_collect_is_a_test() {
    let Some(bench) = PYTEST.bench() else { return };
    bench.put("pytest.ini", "[pytest]\npythonpath = .\npython_files = test_*.py check_*.py\n");
    let mut shell = bench.shell(&["--config", &PYTEST.config(&bench, "auto", "")]);
    play(&mut shell, &[Write("check_a.py", "import price\nprice.double = lambda n: 2 * n\n")]);
    let data = &verify(&mut shell)["data"];
    assert_eq!((&data["proof"], &data["test_changes"]), (&json!("unproved"), &json!(["check_a.py"])));
}

#[test]
fn work_that_makes_the_starting_tests_compile_is_proved() {
    for (project, path, good, bad) in [(CARGO, "src/lib.rs", "fn double", "fn old"), (GO, "price.go", "Double", "Old")]
    {
        let Some(bench) = project.bench() else { continue };
        bench.put(path, bench.text(path).replace(good, bad));
        let mut shell = bench.shell(&["--config", &project.config(&bench, "auto", "")]);
        play(&mut shell, &[Patch(path, bad, good), Patch(path, "n + 1", "n * 2")]);
        let event = verify(&mut shell);
        assert_eq!(event["data"]["proof"], "proved", "{}", shown(&event));
    }
}
