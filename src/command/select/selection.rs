//! What each runner's translation of `select` takes and gives.

use crate::command::project_files::ProjectFiles;
use crate::command::recognise::Recognised;
use crate::command::seen::SeenFailure;

pub struct Selection<'a> {
    pub picks: Vec<Pick<'a>>,
    pub files: &'a ProjectFiles<'a>,
    pub command: &'a Recognised,
    /// In a command that the operator gave, a word that is no test's name is added as it is.
    pub is_detected: bool,
}

/// A word of `select`.
#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub word: &'a str,
    /// Set if a run has reported a failure of this name.
    pub failure: Option<&'a SeenFailure>,
}

impl Pick<'_> {
    pub fn is_suite(&self) -> bool {
        self.failure.is_some_and(|failure| failure.is_suite)
    }
}

/// A change to the runner's words.
#[derive(Default)]
pub struct Rewording {
    /// Positions in `Recognised::words` of those that would run other tests as well.
    pub dropped: Vec<usize>,
    /// Options that must come before any file.
    pub leading: Vec<String>,
    pub added: Vec<String>,
    /// A regex that some passed test's name must match, for a runner that may count a pass when nothing matched.
    pub wanted: Option<String>,
}

impl Rewording {
    pub fn adding(added: Vec<String>) -> Self {
        Self { added, ..Self::default() }
    }
}

/// A path that was cut out of a longer word must not turn into an option, or into a file of options.
pub fn operand(path: &str) -> String {
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() }
}

/// A regex for `name` itself, which Go, JavaScript and CMake all read alike. A name that was too long lost its middle.
pub fn literal(name: &str) -> String {
    let mut regex = String::new();
    for letter in name.chars() {
        match letter {
            '…' => regex.push_str(".*"),
            '\\' | '^' | '$' | '.' | '|' | '?' | '*' | '+' | '(' | ')' | '[' | ']' | '{' | '}' => {
                regex.extend(['\\', letter])
            }
            _ => regex.push(letter),
        }
    }
    regex
}
