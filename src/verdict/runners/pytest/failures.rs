//! pytest's failures. Tracebacks give the locations and messages, and the short summary the names that `select` takes.

use super::banner::banner_title;
use crate::text::pattern;
use crate::verdict::location::WorkspacePrefix;
use crate::verdict::runners::traceback::Traceback;
use crate::verdict::test_results::{
    FailureKind, NAMED_FAILURES, NAMED_PASSES, TestFailure, TestId, TestResults, bounded_name,
};

#[derive(Default)]
pub struct PytestFailures {
    section: PytestSection,
    captured: bool,
    blocks: Vec<TestFailure>,
    /// The lines being read belong to the last of `blocks`.
    in_block: bool,
    /// The last line was one of an exception's `E` lines.
    in_exception: bool,
    /// The indent of the exception's first line.
    margin: usize,
    /// Under `--tb=native`.
    native: Option<Traceback>,
    /// Each with the title that its block has.
    listed: Vec<(String, TestFailure)>,
    /// The passes that the short summary lists, under `-rp`.
    passes: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PytestSection {
    #[default]
    Other,
    Tracebacks,
    Warnings,
    ShortSummary,
}

impl PytestFailures {
    pub fn in_captured_output(&self) -> bool {
        self.captured
    }

    pub fn in_short_summary(&self) -> bool {
        self.section == PytestSection::ShortSummary
    }

    /// False if pytest has no such section, so that a test must have printed the banner.
    pub fn section(&mut self, title: &str) -> bool {
        self.section = match title {
            "FAILURES" | "ERRORS" => PytestSection::Tracebacks,
            "short test summary info" => PytestSection::ShortSummary,
            _ if title.starts_with("warnings summary") => PytestSection::Warnings,
            "test session starts" | "PASSES" | "XFAILURES" | "XPASSES" | "tests coverage" => PytestSection::Other,
            _ if title.starts_with("slowest ") => PytestSection::Other,
            _ => return false,
        };
        (self.captured, self.in_block) = (false, false);
        true
    }

    /// True if the line is pytest's own.
    pub fn read(&mut self, line: &str, root: &WorkspacePrefix) -> bool {
        if banner_title(line, '-').is_some_and(|title| title.starts_with("Captured ")) {
            self.captured = true;
            return true;
        }
        match self.section {
            PytestSection::Tracebacks => self.traceback(line, root),
            PytestSection::ShortSummary => self.list(line, root),
            PytestSection::Warnings => true,
            PytestSection::Other => false,
        }
    }

    fn traceback(&mut self, line: &str, root: &WorkspacePrefix) -> bool {
        if let Some(title) = banner_title(line, '_').filter(|title| !title.starts_with("_ ")) {
            let title = without_error_prefix(title);
            (self.captured, self.in_exception, self.native) = (false, false, None);
            self.in_block = self.blocks.len() < NAMED_FAILURES;
            self.blocks.extend(self.in_block.then(|| TestFailure::new(title)));
            return true;
        }
        let position =
            || pattern!(r"^([^\s>][^:]*\.[a-z]+):([0-9]+):(?: (.*))?$|^file (.+), line ([0-9]+)$").captures(line);
        let Some(block) = self.blocks.last_mut().filter(|_| self.in_block) else {
            // `--tb=line` has no titles: the message must find its test.
            let Some(found) = position().filter(|found| found.get(3).is_some()) else { return !self.captured };
            self.captured = false;
            if self.blocks.len() < NAMED_FAILURES {
                let mut block = TestFailure { location: root.location(&found[1], &found[2]), ..TestFailure::default() };
                block.add_message(&found[3]);
                self.blocks.push(block);
            }
            return true;
        };
        if self.captured {
            return false;
        }
        let exception = line.strip_prefix('E').filter(|rest| rest.is_empty() || rest.starts_with("   "));
        if line == Traceback::START && block.message.is_empty() || self.native.is_some() {
            self.native.get_or_insert_default().read(line, block, root);
        } else if let Some(text) = exception {
            let indent = text.len() - text.trim_start().len();
            if !self.in_exception {
                block.message.clear();
                self.margin = indent;
            }
            match root.python_frame(text) {
                Some(location) => block.add_inner_frame(Some(location)),
                None => add_exception_line(block, text.get(indent.min(self.margin)..).unwrap_or(text)),
            }
        } else if let Some(found) = position() {
            let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
            block.add_inner_frame(root.location(parts.next().unwrap_or_default(), parts.next().unwrap_or_default()));
        } else if line.starts_with("During handling of the above") || line.starts_with("The above exception was") {
            block.frames.0.clear();
        } else if block.name.starts_with("[doctest] ") {
            // Its report starts with the docstring's numbered lines, of which the last is the example that failed.
            if pattern!("^[0-9]{3,}(?: |$)").is_match(line) {
                block.message.clear();
            }
            block.add_message(line);
        }
        self.in_exception = exception.is_some();
        true
    }

    fn list(&mut self, line: &str, root: &WorkspacePrefix) -> bool {
        if let Some(id) = line.strip_prefix("PASSED ") {
            self.passes.extend((self.passes.len() < NAMED_PASSES).then(|| bounded_name(id)));
            return true;
        }
        let listing = pattern!(
            r"^(?:FAILED|ERROR|SUBFAIL(?:ED)?(.*?)) (\S+?(?:\.\w+|::.*?)(?: - .*)?|[\w./-]+(?: - .*)?|\S.*\.py(?:::.*)?)$"
        );
        let Some(found) = listing.captures(line) else { return true };
        if self.listed.len() == NAMED_FAILURES {
            return true;
        }
        // A parameter's id may hold the dash too.
        let entry = &found[2];
        let closed = |&at: &usize| !entry[..at].contains('[') || entry[..at].ends_with(']');
        let dash = entry.match_indices(" - ").map(|(at, _)| at).find(closed);
        let (id, message) = dash.map_or((entry, ""), |at| (&entry[..at], &entry[at + 3..]));
        let case = found.get(1).map(|case| format!(" {}", case.as_str().trim())).unwrap_or_default();
        let (path, test) = id.split_once("::").unwrap_or((id, ""));
        let (function, parameters) = test.split_at(test.find('[').unwrap_or(test.len()));

        let mut failure = TestFailure { location: root.location(path, ""), ..TestFailure::new(&format!("{id}{case}")) };
        failure.add_message(message);
        failure.is_error = line.starts_with("ERROR");
        let title = if test.is_empty() {
            failure.kind = FailureKind::Suite;
            path.to_owned()
        } else {
            if !case.is_empty() {
                failure.kind = FailureKind::CaseOf(TestId::new("", id));
            }
            format!("{}{parameters}{case}", function.replace("::", "."))
        };
        self.listed.push((bounded_name(&title), failure));
        true
    }

    pub fn finish(mut self, results: &mut TestResults) {
        for id in self.passes {
            if !results.passes.contains(&TestId::new("", &id)) {
                results.pass("", &id);
            }
        }
        for (title, mut failure) in self.listed {
            let titled = |block: &TestFailure| block.name.trim_start_matches("[doctest] ") == title;
            let worded = |block: &TestFailure| {
                block.name.is_empty() && block.message.starts_with(failure.message.trim_end_matches("..."))
            };
            if let Some(at) = self.blocks.iter().position(|block| titled(block) || worded(block)) {
                let block = self.blocks.remove(at);
                failure.take_place(block.location, block.frames);
                if !block.message.is_empty() {
                    failure.message = block.message;
                }
            }
            results.fail(failure);
        }
        // With `-r`, the short summary may list only some kinds of failure, or none.
        let unlisted = results.counts.failed.saturating_sub(results.failures.len());
        for block in self.blocks.into_iter().take(unlisted) {
            let name = block.location.as_ref().filter(|_| block.name.is_empty()).map(ToString::to_string);
            results.fail(if let Some(name) = name { block.named(&name) } else { block });
        }
    }
}

/// The test or file in a title such as `ERROR at setup of test_a`.
fn without_error_prefix(title: &str) -> &str {
    let Some(rest) = title.strip_prefix("ERROR ") else { return title };
    let phases = ["at setup of ", "at teardown of ", "collecting "];
    phases.iter().find_map(|phase| rest.strip_prefix(phase)).unwrap_or(rest)
}

/// Leaves out what tells a model nothing: objects' addresses, and advice on options that it cannot pass.
fn add_exception_line(failure: &mut TestFailure, line: &str) {
    if !pattern!(r"^ *(?:\+ +(?:where|and) +<(?:function|bound method|built-in|class)|Use -v+ to get)").is_match(line) {
        failure.add_message(&pattern!(r"<function (\S+) at 0x[0-9a-f]+>| at 0x[0-9a-f]+(>)").replace_all(line, "$1$2"));
    }
}
