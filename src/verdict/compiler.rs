//! The first errors of rustc, go, tsc, gcc, clang, javac and Python's own parser, wherever they stand in a log.

use super::findings::Diagnostic;
use super::message::add_line;
use super::runner_parser::ParseContext;
use crate::text::pattern;

const MAX_ERRORS: usize = 50;
/// Messages that only repeat that an earlier step failed.
const FOLLOW_UP_ERRORS: [&str; 8] = [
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
pub struct CompilerErrors {
    errors: Vec<Diagnostic>,
    within: Option<DiagnosticLevel>,
    /// The last Python frame and its source lines, which are an error's start if `SyntaxError` follows.
    frame: Option<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq)]
enum DiagnosticLevel {
    Error,
    Warning,
}

impl CompilerErrors {
    /// True if a compiler wrote the line, which is then left out of the reply's "other output".
    pub fn read(&mut self, line: &str, context: &ParseContext) -> bool {
        if self.continues_diagnostic(line, context) {
            return true;
        }
        self.within = None;
        if line.starts_with("For more information about") || line.starts_with("Some errors have detailed") {
            return true;
        }
        if line.starts_with("warning: ") {
            self.within = Some(DiagnosticLevel::Warning);
            return true;
        }
        if self.errors.len() == MAX_ERRORS {
            return false;
        }
        let in_frame = self.frame.is_some() || line.starts_with("  File \"");
        (in_frame && self.python(line, context)) || self.error(line, context)
    }

    /// True if the line belongs to the error or warning before it. An error's lines are added to its text.
    fn continues_diagnostic(&mut self, line: &str, context: &ParseContext) -> bool {
        let Some(level) = self.within else { return false };
        let is_continuation =
            line.starts_with([' ', '\t']) || pattern!(r"^(?:[0-9]+ +[|+~-]|\.\.\.|help: |note: )").is_match(line);
        if !is_continuation {
            return false;
        }
        let Some(error) = self.errors.last_mut().filter(|_| level == DiagnosticLevel::Error) else {
            return line.trim_start().starts_with(|first: char| !first.is_alphabetic());
        };
        if let Some(position) = line.trim_start().strip_prefix("--> ") {
            error.location = error.location.take().or_else(|| context.root.position(position));
        }
        if line.trim() != "|" {
            add_line(&mut error.text, &context.root.relative(line));
        }
        true
    }

    fn error(&mut self, line: &str, context: &ParseContext) -> bool {
        let location = if let Some(rest) = line.strip_prefix("error").filter(|rest| rest.starts_with([':', '['])) {
            let message = rest.trim_start_matches(": ");
            if FOLLOW_UP_ERRORS.iter().any(|start| message.starts_with(start))
                || pattern!("^[0-9]+ targets? failed").is_match(message)
            {
                self.within = Some(DiagnosticLevel::Warning);
                return true;
            }
            None
        } else if line.starts_with("error TS") {
            None
        } else if let Some(rest) = line.strip_prefix("[ERROR] /") {
            let Some(found) = pattern!(r"^(.+\.\w+):\[([0-9]+)[,\]]").captures(rest) else { return false };
            context.root.location(&format!("/{}", &found[1]), &found[2])
        } else if pattern!(r"error(?::| TS)|\.go:|undefined reference").is_match(line) {
            let located = pattern!(
                r"(?x) ^(\S[^:]*?) [:(] ([0-9]+) (?:[:,][0-9]+)? \)? (?: :|\ -) \ (?:fatal\ )? error (?: :|\ TS[0-9])
                     | ^(?:vet:\ )? (\S+\.go) : ([0-9]+) : [0-9]+ :\ \S
                     | ^(?:\S*ld:\ )? ([^\s:]+) : ([0-9]*) \S* \ undefined\ reference"
            );
            let Some(found) = located.captures(line) else { return false };
            let (_, [path, number]) = found.extract();
            context.root.location(path, number)
        } else {
            return false;
        };
        let mut error = Diagnostic { location, text: String::new(), log_line: context.line };
        add_line(&mut error.text, &context.root.relative(line));
        self.errors.push(error);
        self.within = Some(DiagnosticLevel::Error);
        true
    }

    /// True for a syntax error, and for frames outside the workspace.
    fn python(&mut self, line: &str, context: &ParseContext) -> bool {
        if line.starts_with("  File \"") {
            self.frame = Some(Diagnostic { location: context.root.python_frame(line), ..Diagnostic::default() });
        }
        let Some(mut frame) = self.frame.take() else { return false };
        add_line(&mut frame.text, &context.root.relative(line));
        if line.starts_with(' ') {
            return self.frame.insert(frame).location.is_none();
        } else if ["SyntaxError:", "IndentationError:", "TabError:"].iter().any(|name| line.starts_with(name)) {
            self.errors.push(Diagnostic { log_line: context.line, ..frame });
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
