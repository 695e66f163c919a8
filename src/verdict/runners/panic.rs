//! Why a Rust test failed, from what it printed.

use crate::verdict::findings::Failed;
use crate::verdict::pattern;
use crate::verdict::place::Root;

#[derive(Default)]
pub struct Panic {
    pub failure: Failed,
    stage: Stage,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Printing,
    Message,
    Backtrace,
}

impl Panic {
    pub fn new(test: &str) -> Self {
        Self { failure: Failed::new(test), stage: Stage::Printing }
    }

    /// The thread that a line says has panicked or overflowed its stack. A test's thread has the test's name.
    pub fn thread(line: &str) -> Option<&str> {
        let (name, rest) = line.strip_prefix("thread '")?.split_once("' ")?;
        (rest.contains("panicked at ") || rest.ends_with("overflowed its stack")).then_some(name)
    }

    /// The harness has spoken, so any message is over.
    pub fn pause(&mut self) {
        self.stage = Stage::Printing;
    }

    /// False if the test itself printed the line.
    pub fn read(&mut self, line: &str, root: &Root) -> bool {
        let failure = &mut self.failure;
        if Self::thread(line).is_some() {
            self.stage = Stage::Message;
            match line.split_once("panicked at ") {
                Some((_, position)) => failure.move_to(root.position(position)),
                None => failure.say("overflowed its stack"),
            }
        } else if line == "stack backtrace:" || line.starts_with("note: run with `RUST_BACKTRACE") {
            self.stage = Stage::Backtrace;
        } else if let Some(note) = line.strip_prefix("note: ").filter(|note| note.contains("did not")) {
            let (note, position) = note.split_once(" at ").unwrap_or((note, ""));
            failure.say(note);
            failure.move_to(root.position(position));
            self.stage = Stage::Message;
        } else if self.stage == Stage::Backtrace {
            if let Some(position) = line.trim_start().strip_prefix("at ") {
                failure.settle_at(root.position(position));
            }
            return line.starts_with([' ', '\t']) || line.starts_with("note: ");
        } else if self.stage == Stage::Message || pattern!(r"^(?:Error: |error(?:\[E[0-9]+\])?: )").is_match(line) {
            self.stage = Stage::Message;
            failure.say(line);
        } else {
            return matches!(line, "stderr:" | "stdout:") || line.starts_with("Test executable failed");
        }
        true
    }
}
