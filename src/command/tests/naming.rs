//! Asks each real runner to name every test. The sandbox needs the real binary, so these start the runner themselves.

#[allow(dead_code)]
#[path = "../../../tests/commands/samples.rs"]
mod samples;

use std::process::Command;

use camino::Utf8Path;

use self::samples::Sample;
use crate::command::project_files::{ProjectFiles, is_on_path};
use crate::command::recognise::recognise;
use crate::command::reports::naming;
use crate::jail::Jail;
use crate::types::path::RelPath;
use crate::verdict::{Parser, RunnerKind, TestOutcome, json_report};

fn names_every_test(sample: &Sample, command: &str) {
    if let Some(program) = sample.programs.iter().find(|program| !is_on_path(program)) {
        assert!(std::env::var_os("ACTION_SHELL_NO_SKIP").is_none(), "{program} is not installed");
        return eprintln!("SKIPPED: {program} is not installed");
    }
    let folder = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(folder.path()).unwrap().canonicalize_utf8().unwrap();
    for (name, text) in sample.files {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), text).unwrap();
    }
    let (jail, argv, json) = (Jail::open(&root).unwrap(), shlex::split(command).unwrap(), root.join("report.json"));
    let recognised = recognise(&argv, &ProjectFiles::new(&jail, RelPath::root())).unwrap();
    let argv = naming(argv, &recognised, Some(json.as_str()));
    let mut runner = Command::new("sh");
    runner.args(["-c", "\"$@\" 2>&1", "sh"]).args(&argv).current_dir(&root).env_remove("CARGO_TARGET_DIR");
    let log = String::from_utf8(runner.env("NO_COLOR", "1").output().unwrap().stdout).unwrap();
    let mut parser = Parser::new(root.as_str());
    parser.push(&log);
    let mut findings = parser.finish();
    if let Ok(json) = std::fs::read(json) {
        json_report(&json, recognised.runner, root.as_str(), &mut findings).unwrap();
    }
    let list = findings.test_list();
    let named = |outcomes: &[TestOutcome]| {
        let tests = list.tests.iter().filter(|test| outcomes.contains(&test.outcome));
        let mut names: Vec<&str> = tests.map(|test| test.name.as_str()).collect();
        names.sort();
        names
    };
    let failures = named(&[TestOutcome::Failed, TestOutcome::Error]);
    let found = [failures, named(&[TestOutcome::Passed]), named(&[TestOutcome::Skipped])];
    assert_eq!(found, [sample.failures, sample.passes, sample.skips], "{argv:?}\n{log}");
    assert!(list.is_complete, "{argv:?}\n{log}");
}

#[test]
fn python_runners_name_every_test() {
    names_every_test(&samples::PYTEST, samples::PYTEST.given);
    names_every_test(&samples::PYTEST, "pytest --capture=fd");
    names_every_test(&samples::UNITTEST, samples::UNITTEST.given);
}

#[test]
fn compiled_runners_name_every_test() {
    names_every_test(&samples::CARGO, "cargo test -q");
    names_every_test(&samples::GO, "go test ./...");
    names_every_test(&samples::GO, samples::GO.given);
    let build = "ctest --build-and-test . build --build-generator 'Unix Makefiles' --test-command ctest";
    names_every_test(&samples::CTEST, build);
}

#[test]
fn javascript_runners_name_every_test() {
    for sample in [samples::NODE, samples::JEST, samples::VITEST, samples::MOCHA] {
        names_every_test(&sample, "npm test");
    }
    names_every_test(&samples::BUN, samples::BUN.given);
}

#[test]
fn a_runner_is_known_through_launchers_and_not_as_an_argument() {
    let folder = tempfile::tempdir().unwrap();
    let scripts = r#"{"scripts": {"test": "tsc && pnpm run unit", "unit": "CI=1 c8 vitest", "jest": "tape",
        "piped": "jest | tee log", "nested": "npm run unit", "loop": "pnpm loop"}}"#;
    std::fs::write(folder.path().join("package.json"), scripts).unwrap();
    let jail = Jail::open(Utf8Path::from_path(folder.path()).unwrap()).unwrap();
    for (command, runner) in [
        ("uv run --frozen coverage run -m pytest", Some(RunnerKind::Pytest)),
        ("env A=1 .venv/bin/python3.12 -m unittest", Some(RunnerKind::Unittest)),
        ("cargo +nightly nextest run", Some(RunnerKind::Nextest)),
        ("node node_modules/jest/bin/jest.js", Some(RunnerKind::Jest)),
        ("./gradlew test", Some(RunnerKind::Gradle)),
        ("npm t", Some(RunnerKind::Vitest)),
        ("npm run jest", None),
        ("npm run piped", None),
        ("npm run nested", None),
        ("pnpm loop", None),
        ("make pytest", None),
        ("cargo build", None),
    ] {
        let found = recognise(&shlex::split(command).unwrap(), &ProjectFiles::new(&jail, RelPath::root()));
        assert_eq!(found.map(|found| found.runner), runner, "{command}");
    }
}
