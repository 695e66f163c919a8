//! JavaScript's errors: a message, perhaps some source, then a stack with the innermost frame first.

use crate::verdict::findings::Failed;
use crate::verdict::pattern;
use crate::verdict::place::Root;

pub struct Thrown {
    pub failure: Failed,
    past_message: bool,
}

impl Thrown {
    pub fn new(failure: Failed) -> Self {
        Self { failure, past_message: false }
    }

    pub fn read(&mut self, line: &str, root: &Root) {
        let text = line.trim_start();
        let framed = |frame: &&str| pattern!(r"(?::[0-9]+|<anonymous>)\)?(?: \{)?$").is_match(frame);
        if let Some(frame) = text.strip_prefix("at ").or(text.starts_with("❯ ").then_some(text)).filter(framed) {
            self.past_message = true;
            self.failure.settle_at(root.script_frame(frame));
        } else if !self.past_message && !pattern!(r"^(?:>? *[0-9]+ ?\||\| +\^)").is_match(text) {
            self.failure.say(line);
        }
    }
}
