//! The first errors of rustc, go, tsc, gcc, clang and Python's own parser, wherever they stand in a log.

use super::findings::{Diagnostic, add_line};
use super::pattern;
use super::runners::Scan;

const ERRORS: usize = 50;
/// Tools that only pass on the news that something else failed.
const ECHOES: [&str; 8] = [
    "could not compile",
    "aborting due to",
    "test failed",
    "doctest failed",
    "test run failed",
    "command `",
    "Recipe `",
    "no tests to run",
];

#[derive(Default)]
pub struct Compilers {
    errors: Vec<Diagnostic>,
    within: Option<Block>,
    /// The last Python frame and its source lines, which are an error's start if `SyntaxError` follows.
    frame: Option<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Error,
    Warning,
}

impl Compilers {
    /// True if the line needs no showing beyond the errors.
    pub fn read(&mut self, line: &str, scan: &Scan) -> bool {
        if let Some(block) = self.within {
            if line.starts_with([' ', '\t']) || pattern!(r"^(?:[0-9]+ +[|+~-]|\.\.\.|help: |note: )").is_match(line) {
                if let Some(error) = self.errors.last_mut().filter(|_| block == Block::Error) {
                    if let Some(position) = line.trim_start().strip_prefix("--> ") {
                        error.place = error.place.take().or_else(|| scan.root.position(position));
                    }
                    if line.trim() != "|" {
                        add_line(&mut error.text, &scan.root.relative(line));
                    }
                    return true;
                } else if line.trim_start().starts_with(|first: char| !first.is_alphabetic()) {
                    return true;
                }
            }
            self.within = None;
        }
        if line.starts_with("For more information about") || line.starts_with("Some errors have detailed") {
            return true;
        }
        if line.starts_with("warning: ") {
            self.within = Some(Block::Warning);
            return true;
        }
        if self.errors.len() == ERRORS {
            return false;
        }
        let in_frame = self.frame.is_some() || line.starts_with("  File \"");
        (in_frame && self.python(line, scan)) || self.error(line, scan)
    }

    fn error(&mut self, line: &str, scan: &Scan) -> bool {
        let place = if let Some(rest) = line.strip_prefix("error").filter(|rest| rest.starts_with([':', '['])) {
            let message = rest.trim_start_matches(": ");
            if ECHOES.iter().any(|echo| message.starts_with(echo))
                || pattern!("^[0-9]+ targets? failed").is_match(message)
            {
                self.within = Some(Block::Warning);
                return true;
            }
            None
        } else if line.starts_with("error TS") {
            None
        } else if pattern!(r"error(?::| TS)|\.go:|undefined reference").is_match(line) {
            let placed = pattern!(
                r"(?x) ^(\S[^:]*?) [:(] ([0-9]+) (?:[:,][0-9]+)? \)? (?: :|\ -) \ (?:fatal\ )? error (?: :|\ TS[0-9])
                     | ^(?:vet:\ )? (\S+\.go) : ([0-9]+) : [0-9]+ :\ \S
                     | ^(?:\S*ld:\ )? ([^\s:]+) : ([0-9]*) \S* \ undefined\ reference"
            );
            let Some(found) = placed.captures(line) else { return false };
            let (_, [path, number]) = found.extract();
            scan.root.place(path, number)
        } else {
            return false;
        };
        let mut error = Diagnostic { place, text: String::new(), log_line: scan.line };
        add_line(&mut error.text, &scan.root.relative(line));
        self.errors.push(error);
        self.within = Some(Block::Error);
        true
    }

    /// True for a syntax error, and for frames outside the workspace.
    fn python(&mut self, line: &str, scan: &Scan) -> bool {
        if line.starts_with("  File \"") {
            self.frame = Some(Diagnostic { place: scan.root.python_frame(line), ..Diagnostic::default() });
        }
        let Some(mut frame) = self.frame.take() else { return false };
        add_line(&mut frame.text, &scan.root.relative(line));
        if line.starts_with(' ') {
            return self.frame.insert(frame).place.is_none();
        } else if ["SyntaxError:", "IndentationError:", "TabError:"].iter().any(|name| line.starts_with(name)) {
            self.errors.push(Diagnostic { log_line: scan.line, ..frame });
            return true;
        }
        false
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        // Cargo builds a library twice for its tests, and may report each error twice.
        let mut distinct: Vec<Diagnostic> = Vec::new();
        for error in self.errors {
            if distinct.iter().all(|earlier| earlier.text != error.text) {
                distinct.push(error);
            }
        }
        distinct
    }
}
