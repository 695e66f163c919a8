//! One program's lines, shown to every runner's parser. A log holds several when a wrapper runs packages side by side.

use std::ops::RangeInclusive;

use super::compiler::CompilerErrors;
use super::findings::Findings;
use super::location::WorkspacePrefix;
use super::runner_parser::{ParseContext, RunnerParser};
use super::runners;
use super::runs::TestRuns;

pub struct LineStream {
    parsers: Vec<Box<dyn RunnerParser>>,
    compilers: CompilerErrors,
    context: ParseContext,
}

impl LineStream {
    pub fn new(folder: &str) -> Self {
        let context =
            ParseContext { root: WorkspacePrefix::new(folder), line: 0, after_blank: true, runs: TestRuns::default() };
        Self { parsers: runners::all(), compilers: CompilerErrors::default(), context }
    }

    /// The number of the last line.
    pub fn line(&self) -> usize {
        self.context.line
    }

    /// True if a runner or compiler wrote the line.
    pub fn read(&mut self, line: &str) -> bool {
        self.context.line += 1;
        let mut reported = self.compilers.read(line, &self.context);
        for parser in &mut self.parsers {
            reported |= parser.read(line, &mut self.context);
        }
        self.context.after_blank = line.is_empty();
        reported
    }

    pub fn pass_over(&mut self, lines: usize) {
        self.context.line += lines;
    }

    /// What it found, and the lines of each real run.
    pub fn finish(self) -> (Findings, Vec<RangeInclusive<usize>>) {
        let Self { parsers, compilers, mut context } = self;
        parsers.into_iter().for_each(|mut parser| parser.finish(&mut context));
        let (mut findings, mut spans) = (Findings { errors: compilers.finish(), ..Findings::default() }, Vec::new());
        for run in context.runs.real() {
            // Tests of a compiler, or that start one, print errors that are not the build's.
            findings.errors.retain(|error| !run.lines.contains(&error.log_line));
            if !findings.runners.contains(&run.runner) {
                findings.runners.push(run.runner);
            }
            findings.results.add(run.results);
            spans.push(run.lines);
        }
        for failure in &mut findings.results.failures {
            failure.message = context.root.relative(&failure.message);
        }
        (findings, spans)
    }
}
