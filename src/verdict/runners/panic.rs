//! Why a Rust test failed, from what it printed.

use crate::text::pattern;
use crate::verdict::location::WorkspacePrefix;
use crate::verdict::test_results::TestFailure;

#[derive(Default)]
pub struct Panic {
    pub failure: TestFailure,
    stage: PanicStage,
}

#[derive(Default, PartialEq)]
enum PanicStage {
    #[default]
    Printing,
    Message,
    Backtrace,
}

impl Panic {
    pub fn new(test: &str) -> Self {
        Self { failure: TestFailure::new(test), stage: PanicStage::Printing }
    }

    /// The thread that a line says has panicked or overflowed its stack. A test's thread has the test's name.
    pub fn thread(line: &str) -> Option<&str> {
        let (name, rest) = line.strip_prefix("thread '")?.split_once("' ")?;
        (rest.contains("panicked at ") || rest.ends_with("overflowed its stack")).then_some(name)
    }

    /// Call this when the runner prints a line of its own, which ends any panic message.
    pub fn end_message(&mut self) {
        self.stage = PanicStage::Printing;
    }

    /// False if the test itself printed the line.
    pub fn read(&mut self, line: &str, root: &WorkspacePrefix) -> bool {
        let failure = &mut self.failure;
        if Self::thread(line).is_some() {
            self.stage = PanicStage::Message;
            match line.split_once("panicked at ") {
                Some((_, position)) => failure.add_inner_frame(root.position(position)),
                None => failure.add_message("overflowed its stack"),
            }
        } else if line == "stack backtrace:" || line.starts_with("note: run with `RUST_BACKTRACE") {
            self.stage = PanicStage::Backtrace;
        } else if let Some(note) = line.strip_prefix("note: ").filter(|note| note.contains("did not")) {
            let (note, position) = note.split_once(" at ").unwrap_or((note, ""));
            failure.add_message(note);
            failure.add_inner_frame(root.position(position));
            self.stage = PanicStage::Message;
        } else if self.stage == PanicStage::Backtrace {
            if let Some(position) = line.trim_start().strip_prefix("at ") {
                failure.add_outer_frame(root.position(position));
            }
            return line.starts_with([' ', '\t']) || line.starts_with("note: ");
        } else if self.stage == PanicStage::Message || pattern!(r"^(?:Error: |error(?:\[E[0-9]+\])?: )").is_match(line)
        {
            self.stage = PanicStage::Message;
            failure.add_message(line);
        } else {
            return matches!(line, "stderr:" | "stdout:") || line.starts_with("Test executable failed");
        }
        true
    }
}
