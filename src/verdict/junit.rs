//! JUnit XML reports, which almost any runner can write.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use super::clean::cleaned;
use super::findings::Findings;
use super::location::{SourceLocation, WorkspacePrefix, stack_frame};
use super::test_results::{FailureKind, NAMED_FAILURES, RunnerKind, TestFailure, TestResults};
use crate::text::pattern;
use crate::types::reply::{clipped, prefix};
use crate::types::status::Counts;

/// How much of a failure's text is searched for its message and location.
const TRACE_BYTES: usize = 64 * 1024;

/// Replaces the counts and failures in `findings`. On an error, which says what is wrong, they stay as they were.
pub fn junit(xml: &[u8], folder: &str, findings: &mut Findings) -> Result<(), String> {
    let results = parse(xml, JunitParser { root: WorkspacePrefix::new(folder), ..JunitParser::default() })?;
    findings.results = TestResults { stopped: findings.results.stopped, ..results };
    findings.runners = vec![RunnerKind::Junit];
    Ok(())
}

/// The same for Maven and Gradle, which write a file for each class. Each comes with its module's folder.
pub fn junit_files(
    files: impl Iterator<Item = Result<(String, Vec<u8>), String>>,
    runner: RunnerKind,
    folder: &str,
    findings: &mut Findings,
) -> Result<(), String> {
    let mut all = TestResults { stopped: findings.results.stopped, ..TestResults::default() };
    for file in files {
        let (module, xml) = file?;
        let root = WorkspacePrefix::new(folder);
        let mut results = parse(&xml, JunitParser { root, module: Some(module.clone()), ..JunitParser::default() })?;
        results.put_in_scope(&module);
        all.add(results);
    }
    (findings.runners, findings.results) = (vec![runner], all);
    Ok(())
}

fn parse(xml: &[u8], mut parser: JunitParser) -> Result<TestResults, String> {
    let text = decoded(xml);
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => parser.open(&tag),
            Ok(Event::End(tag)) => parser.close(&tag),
            Ok(Event::Text(text)) => parser.text(&text),
            Ok(Event::CData(text)) => parser.text(&text),
            Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                Ok(Some(character)) => parser.text(character.encode_utf8(&mut [0; 4])),
                _ => parser.text(resolve_predefined_entity(&name).unwrap_or_default()),
            },
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(error) => {
                let before = text.bytes().take(reader.error_position() as usize);
                let line = before.filter(|&byte| byte == b'\n').count() + 1;
                return Err(clipped(&format!("it is not valid XML at line {line}: {error}"), 300));
            }
        }
    }
    if !parser.has_suite {
        return Err("it has no <testsuite> or <testsuites> element".to_owned());
    }
    if parser.depth > 0 {
        return Err("it is cut off before its last closing tag".to_owned());
    }
    Ok(parser.results)
}

fn decoded(xml: &[u8]) -> Cow<'_, str> {
    let start = String::from_utf8_lossy(&xml[..xml.len().min(200)]);
    let declared = pattern!(r#"^<\?xml[^>]*encoding=["']([^"']+)"#).captures(&start);
    let encoding = declared.and_then(|found| Encoding::for_label(found[1].as_bytes()));
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    encoding.map_or(UTF_8, Encoding::output_encoding).decode(xml).0
}

#[derive(Default)]
struct JunitParser {
    root: WorkspacePrefix,
    /// The folder of a JVM module, whose sources lie in the usual places.
    module: Option<String>,
    results: TestResults,
    has_suite: bool,
    depth: usize,
    /// The innermost suite's name and its tests, failures and skips, which count only if it lists no cases.
    declared: Option<(String, [usize; 3])>,
    case: Option<JunitCase>,
}

#[derive(Default)]
struct JunitCase {
    class: String,
    name: String,
    location: Option<SourceLocation>,
    skipped: bool,
    failed: bool,
    is_error: bool,
    summary: String,
    trace: String,
    in_trace: bool,
}

impl JunitParser {
    fn open(&mut self, tag: &BytesStart) {
        self.depth += 1;
        let get = |key| attribute(tag, key);
        let number = |key| get(key).parse::<usize>().unwrap_or(0);
        match (tag.name().0, &mut self.case) {
            ("testsuite" | "testsuites", _) => {
                self.has_suite = true;
                let failed = number("failures").saturating_add(number("errors"));
                self.declared = Some((get("name"), [number("tests"), failed, number("skipped")]));
            }
            ("testcase", _) => {
                self.declared = None;
                let (class, name) = (get("classname"), get("name"));
                self.case = Some(JunitCase {
                    name: self.root.relative(&qualified(&class, name)),
                    location: self.root.location(&get("file"), &get("line")),
                    skipped: matches!(&*get("status"), "notrun" | "disabled" | "skipped"),
                    class,
                    ..JunitCase::default()
                });
            }
            ("failure" | "error", Some(case)) if !case.failed => {
                (case.failed, case.in_trace, case.summary) = (true, true, get("message"));
                case.is_error = tag.name().0 == "error";
            }
            ("skipped", Some(case)) => {
                case.skipped = true;
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        if let Some(case) = self.case.as_mut().filter(|case| case.in_trace) {
            case.trace.push_str(prefix(text, TRACE_BYTES.saturating_sub(case.trace.len())));
        }
    }

    fn close(&mut self, name: &str) {
        self.depth = self.depth.saturating_sub(1);
        let counts = &mut self.results.counts;
        match (name.trim_end(), self.case.take()) {
            // Node reports a to-do test as skipped and failed; pytest, a skipped one whose teardown failed.
            ("testcase", Some(case)) if case.skipped && (!case.failed || !case.summary.contains("teardown")) => {
                self.results.count_skip("", &case.name);
            }
            ("testcase", Some(case)) if case.failed => {
                counts.failed = counts.failed.saturating_add(1);
                if self.results.failures.len() < NAMED_FAILURES {
                    self.results.fail(case.failure(&self.root, self.module.as_deref()));
                }
            }
            ("testcase", Some(case)) => self.results.count_pass("", &case.name),
            (_, Some(case)) => self.case = Some(JunitCase { in_trace: false, ..case }),
            ("testsuite" | "testsuites", None) => {
                let Some((name, [tests, failed, skipped])) = self.declared.take() else { return };
                let passed = tests.saturating_sub(failed).saturating_sub(skipped);
                counts.add(Counts { passed, failed, skipped });
                if failed > 0 {
                    self.results.fail(TestFailure::suite(&name, ""));
                }
            }
            _ => {}
        }
    }
}

impl JunitCase {
    fn failure(self, root: &WorkspacePrefix, module: Option<&str>) -> TestFailure {
        let mut failure = TestFailure { is_error: self.is_error, ..TestFailure::new(&self.name) };
        let trace = cleaned(&self.trace);
        if let Some(module) = module {
            let is_class =
                self.name == self.class || pattern!(r"\.(?:initializationError|classMethod)$").is_match(&self.name);
            failure.kind = if is_class { FailureKind::Suite } else { FailureKind::Test };
            failure.location = jvm_location(&trace, &self.class, module);
            trace.lines().for_each(|line| failure.frames.add_jvm(line, module));
            // The trace starts with the message, and names the exception too.
            let message = trace.trim().lines().take_while(|line| stack_frame(line.trim_start()).is_none());
            message.for_each(|line| failure.add_message(&root.relative(line)));
            if !failure.message.is_empty() {
                return failure;
            }
        }
        let message = if matches!(self.summary.trim(), "" | "Failed") { trace.trim() } else { &self.summary };
        message.lines().for_each(|line| failure.add_message(&root.relative(line)));
        for line in trace.lines() {
            let text = line.trim_start();
            if let Some(frame) = stack_frame(text) {
                // The JVM's `method(File.java:3)` names no folder, so it gives no location.
                let has_folder = |location: &SourceLocation| !location.path.contains('(') || frame.contains(" (");
                failure.add_outer_frame(root.script_frame(frame).filter(has_folder));
            } else if let Some(found) =
                pattern!(r"(?:^\s*|panicked at )([^\s:]+\.[a-z]+):([0-9]+)(?::|$)").captures(line)
            {
                failure.add_inner_frame(root.location(&found[1], &found[2]));
            } else {
                failure.add_inner_frame(root.python_frame(line));
            }
        }
        failure.fill_location(self.location);
        failure
    }
}

/// The innermost frame in the test's own class.
fn jvm_location(trace: &str, class: &str, module: &str) -> Option<SourceLocation> {
    let mut frames = pattern!(r"at (?:\S*/)?([^\s(]+)\((\w+\.(java|kt)):([0-9]+)\)").captures_iter(trace);
    let (_, [_, file, language, line]) = frames.find(|frame| frame[1].starts_with(class))?.extract();
    let package = class.rsplit_once('.').map_or("", |(package, _)| package).replace('.', "/");
    let parts = [module, "src/test", if language == "kt" { "kotlin" } else { "java" }, &package, file];
    let path = Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/");
    Some(SourceLocation { path, line: line.parse().ok() })
}

fn attribute(tag: &BytesStart, key: &str) -> String {
    let Ok(Some(found)) = tag.try_get_attribute(key) else { return String::new() };
    let value = unescape(&found.value).unwrap_or(Cow::Borrowed(&found.value));
    if value.contains(char::is_control) { cleaned(&value) } else { value.into_owned() }
}

fn qualified(class: &str, name: String) -> String {
    match class {
        _ if name.is_empty() => class.to_owned(),
        // Node gives every test the same class.
        _ if class == "test" || name.starts_with(class) => name,
        _ if pattern!(r"[/ ]|\.[cm]?[jt]sx?$").is_match(class) => format!("{class} > {name}"),
        _ => format!("{class}.{name}"),
    }
}
