//! JavaScript's errors: a message, perhaps some source, then a stack with the innermost frame first.

use crate::text::pattern;
use crate::verdict::location::{WorkspacePrefix, stack_frame};
use crate::verdict::test_results::TestFailure;

pub struct JsError {
    pub failure: TestFailure,
    past_message: bool,
}

impl JsError {
    pub fn new(failure: TestFailure) -> Self {
        Self { failure, past_message: false }
    }

    pub fn read(&mut self, line: &str, root: &WorkspacePrefix) {
        let text = line.trim_start();
        let framed = |frame: &&str| pattern!(r"(?::[0-9]+|<anonymous>)\)?(?: \{)?$").is_match(frame);
        if let Some(frame) = stack_frame(text).filter(framed) {
            self.past_message = true;
            self.failure.add_outer_frame(root.script_frame(frame));
        } else if !self.past_message && !pattern!(r"^(?:>? *[0-9]+ ?\||\| +\^)").is_match(text) {
            self.failure.add_message(line);
        }
    }
}
