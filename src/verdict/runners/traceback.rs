//! Python's tracebacks.

use crate::verdict::location::WorkspacePrefix;
use crate::verdict::test_results::TestFailure;

/// Of chained exceptions, the last gives the message.
#[derive(Default)]
pub struct Traceback {
    in_frames: bool,
}

impl Traceback {
    pub const START: &str = "Traceback (most recent call last):";

    pub fn read(&mut self, line: &str, failure: &mut TestFailure, root: &WorkspacePrefix) {
        // An exception group is drawn inside a margin.
        let line = line.strip_prefix("  | ").unwrap_or(line);
        if line == Self::START || line.starts_with("  + Exception Group Traceback") {
            self.in_frames = true;
            failure.message.clear();
            failure.frames.0.clear();
        } else if line.starts_with("  File \"") && (self.in_frames || failure.location.is_none()) {
            self.in_frames = true;
            failure.add_inner_frame(root.python_frame(line));
        } else if !(self.in_frames && line.starts_with(' ')) {
            self.in_frames = false;
            failure.add_message(line);
        }
    }
}
