//! JUnit XML reports, which almost any runner can write.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use super::clean::cleaned;
use super::findings::{Counts, Failed, Findings, NAMED_FAILURES, Results, Runner};
use super::pattern;
use super::place::{Place, Root};
use crate::types::reply::{clipped, prefix};

/// How much of a failure's text is searched for its message and place.
const TRACE_BYTES: usize = 64 * 1024;

/// Replaces the counts and failures in `findings`. On an error, which says what is wrong, they stay as they were.
pub fn junit(xml: &[u8], workspace: &str, findings: &mut Findings) -> Result<(), String> {
    let text = decoded(xml);
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let mut report = Report { root: Root::new(workspace), ..Report::default() };
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => report.open(&tag),
            Ok(Event::End(tag)) => report.close(&tag),
            Ok(Event::Text(text)) => report.text(&text),
            Ok(Event::CData(text)) => report.text(&text),
            Ok(Event::GeneralRef(name)) => match name.resolve_char_ref() {
                Ok(Some(character)) => report.text(character.encode_utf8(&mut [0; 4])),
                _ => report.text(resolve_predefined_entity(&name).unwrap_or_default()),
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
    if !report.has_suite {
        return Err("it has no <testsuite> or <testsuites> element".to_owned());
    }
    if report.depth > 0 {
        return Err("it is cut off before its last closing tag".to_owned());
    }
    report.results.stopped = findings.results.stopped;
    (findings.runners, findings.results) = (vec![Runner::Junit], report.results);
    Ok(())
}

fn decoded(xml: &[u8]) -> Cow<'_, str> {
    let start = String::from_utf8_lossy(&xml[..xml.len().min(200)]);
    let declared = pattern!(r#"^<\?xml[^>]*encoding=["']([^"']+)"#).captures(&start);
    let encoding = declared.and_then(|found| Encoding::for_label(found[1].as_bytes()));
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    encoding.map_or(UTF_8, Encoding::output_encoding).decode(xml).0
}

#[derive(Default)]
struct Report {
    root: Root,
    results: Results,
    has_suite: bool,
    depth: usize,
    /// The innermost suite's name and its tests, failures and skips, which count only if it lists no cases.
    declared: Option<(String, [usize; 3])>,
    case: Option<Case>,
}

#[derive(Default)]
struct Case {
    name: String,
    place: Option<Place>,
    skipped: bool,
    failed: bool,
    summary: String,
    trace: String,
    in_trace: bool,
}

impl Report {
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
                self.case = Some(Case {
                    name: self.root.relative(&qualified(&class, name)),
                    place: self.root.place(&get("file"), &get("line")),
                    skipped: matches!(&*get("status"), "notrun" | "disabled" | "skipped"),
                    ..Case::default()
                });
            }
            ("failure" | "error", Some(case)) if !case.failed => {
                (case.failed, case.in_trace, case.summary) = (true, true, get("message"));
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
                counts.skipped = counts.skipped.saturating_add(1);
            }
            ("testcase", Some(case)) if case.failed => {
                counts.failed = counts.failed.saturating_add(1);
                if self.results.failures.len() < NAMED_FAILURES {
                    self.results.fail(case.failure(&self.root));
                }
            }
            ("testcase", Some(case)) => {
                counts.passed = counts.passed.saturating_add(1);
                self.results.pass("", &case.name);
            }
            (_, Some(case)) => self.case = Some(Case { in_trace: false, ..case }),
            ("testsuite" | "testsuites", None) => {
                let Some((name, [tests, failed, skipped])) = self.declared.take() else { return };
                let passed = tests.saturating_sub(failed).saturating_sub(skipped);
                counts.add(Counts { passed, failed, skipped });
                if failed > 0 {
                    self.results.fail(Failed::suite(&name, ""));
                }
            }
            _ => {}
        }
    }
}

impl Case {
    fn failure(self, root: &Root) -> Failed {
        let mut failure = Failed::new(&self.name);
        let trace = cleaned(&self.trace);
        let message = if matches!(self.summary.trim(), "" | "Failed") { trace.trim() } else { &self.summary };
        message.lines().for_each(|line| failure.say(&root.relative(line)));
        for line in trace.lines() {
            let text = line.trim_start();
            if let Some(frame) = text.strip_prefix("at ").or(text.starts_with("❯ ").then_some(text)) {
                // The JVM's `method(File.java:3)` names no folder, so it gives no place.
                failure.settle_at(
                    root.script_frame(frame).filter(|place| !place.path.contains('(') || frame.contains(" (")),
                );
            } else if let Some(found) =
                pattern!(r"(?:^\s*|panicked at )([^\s:]+\.[a-z]+):([0-9]+)(?::|$)").captures(line)
            {
                failure.move_to(root.place(&found[1], &found[2]));
            } else {
                failure.move_to(root.python_frame(line));
            }
        }
        failure.settle_at(self.place);
        failure
    }
}

fn attribute(tag: &BytesStart, key: &str) -> String {
    let Ok(Some(found)) = tag.try_get_attribute(key) else { return String::new() };
    let value = unescape(&found.value).unwrap_or(Cow::Borrowed(&found.value));
    if value.contains(char::is_control) { cleaned(&value) } else { value.into_owned() }
}

fn qualified(class: &str, name: String) -> String {
    match class {
        // Node gives every test the same class.
        _ if class == "test" || name.starts_with(class) => name,
        _ if pattern!(r"[/ ]|\.[cm]?[jt]sx?$").is_match(class) => format!("{class} > {name}"),
        _ => format!("{class}.{name}"),
    }
}
