//! The JSON reports of Jest, Vitest and Mocha, which name every test.

use serde::Deserialize;

use super::clean::cleaned;
use super::findings::Findings;
use super::location::WorkspacePrefix;
use super::runners::JsError;
use super::test_results::{FailureKind, RunnerKind, TestFailure, TestResults};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct MochaReport {
    passes: Vec<MochaTest>,
    pending: Vec<MochaTest>,
    failures: Vec<MochaTest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MochaTest {
    full_title: String,
    #[serde(default)]
    err: serde_json::Value,
}

/// Replaces the results in `findings`. On an error, which says what is wrong, they stay as they were.
pub fn json_report(json: &[u8], runner: RunnerKind, folder: &str, findings: &mut Findings) -> Result<(), String> {
    let root = WorkspacePrefix::new(folder);
    let results = match runner {
        // Other output may follow a report that was printed.
        RunnerKind::Mocha => {
            MochaReport::deserialize(&mut serde_json::Deserializer::from_slice(json)).map(|report| mocha(report, &root))
        }
        RunnerKind::Jest => serde_json::from_slice(json).map(|report| jest(report, " › ", &root)),
        _ => serde_json::from_slice(json).map(|report| jest(report, " > ", &root)),
    };
    let results = results.map_err(|error| format!("it is not a report that we know: {error}"))?;
    (findings.runners, findings.results) = (vec![runner], TestResults { stopped: findings.results.stopped, ..results });
    Ok(())
}

/// Vitest writes Jest's form.
fn jest(report: JestReport, separator: &str, root: &WorkspacePrefix) -> TestResults {
    let mut results = TestResults::default();
    for file in report.test_results {
        let (path, failed_before) = (root.relative(&file.name), results.counts.failed);
        for test in file.assertion_results {
            let titles = test.ancestor_titles.iter().filter(|title| !title.is_empty());
            let name = Vec::from_iter([&path].into_iter().chain(titles).chain([&test.title]).map(String::as_str));
            let name = name.join(separator);
            match test.status.as_str() {
                "passed" => results.count_pass("", &name),
                "failed" => {
                    let trace = test.failure_messages.unwrap_or_default().join("\n");
                    results.count_failure(explained(TestFailure::new(&name), &trace, root));
                }
                _ => results.count_skip("", &name),
            }
        }
        if file.status == "failed" && results.counts.failed == failed_before {
            let failure = explained(TestFailure::new(&path), &file.message, root);
            results.count_failure(TestFailure { kind: FailureKind::Suite, ..failure });
        }
    }
    results
}

fn mocha(report: MochaReport, root: &WorkspacePrefix) -> TestResults {
    let mut results = TestResults::default();
    report.passes.iter().for_each(|test| results.count_pass("", &test.full_title));
    report.pending.iter().for_each(|test| results.count_skip("", &test.full_title));
    for test in report.failures {
        let trace = test.err["stack"].as_str().or(test.err["message"].as_str()).unwrap_or_default();
        results.count_failure(explained(super::runners::mocha_failure(&test.full_title), trace, root));
    }
    results
}

fn explained(failure: TestFailure, trace: &str, root: &WorkspacePrefix) -> TestFailure {
    let mut error = JsError::new(failure);
    cleaned(&root.relative(trace)).lines().for_each(|line| error.read(line, root));
    error.failure
}
