//! Cuts a log into lines and shows each to every runner's parser.

use std::mem;

use super::compiler::CompilerErrors;
use super::excerpt::{shortened, suffix};
use super::findings::Findings;
use super::location::WorkspacePrefix;
use super::runner_parser::{ParseContext, RunnerParser};
use super::runners;
use super::runs::TestRuns;
use crate::types::reply::prefix;

/// A longer line loses its middle.
const LINE_BYTES: usize = 16 * 1024;

pub struct Parser {
    partial: String,
    parsers: Vec<Box<dyn RunnerParser>>,
    compilers: CompilerErrors,
    context: ParseContext,
    findings: Findings,
}

impl Parser {
    /// `workspace` is absolute; paths under it are reported as relative.
    pub fn new(workspace: &str) -> Self {
        Self {
            partial: String::new(),
            parsers: runners::all(),
            compilers: CompilerErrors::default(),
            context: ParseContext {
                root: WorkspacePrefix::new(workspace),
                line: 0,
                after_blank: true,
                runs: TestRuns::default(),
            },
            findings: Findings::default(),
        }
    }

    /// Takes a [`Cleaner`](super::Cleaner)'s text, cut anywhere.
    pub fn push(&mut self, clean_text: &str) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', clean_text.as_bytes()) {
            let line = &clean_text[start..end];
            start = end + 1;
            if self.partial.is_empty() {
                self.read(line);
            } else {
                self.buffer(line);
                let line = mem::take(&mut self.partial);
                self.read(&line);
            }
        }
        self.buffer(&clean_text[start..]);
    }

    pub fn finish(mut self) -> Findings {
        if !self.partial.is_empty() {
            self.push("\n");
        }
        let Self { parsers, compilers, mut context, mut findings, .. } = self;
        parsers.into_iter().for_each(|mut parser| parser.finish(&mut context));
        findings.errors = compilers.finish();
        for run in context.runs.real() {
            // Tests of a compiler, or that start one, print errors that are not the build's.
            findings.errors.retain(|error| !run.lines.contains(&error.log_line));
            if !findings.runners.contains(&run.runner) {
                findings.runners.push(run.runner);
            }
            findings.results.add(run.results);
        }
        for failure in &mut findings.results.failures {
            failure.message = context.root.relative(&failure.message);
        }
        findings
    }

    fn buffer(&mut self, text: &str) {
        self.partial.push_str(text);
        if self.partial.len() > 4 * LINE_BYTES {
            let start = prefix(&self.partial, LINE_BYTES).len();
            let end = self.partial.len() - suffix(&self.partial, LINE_BYTES).len();
            self.partial.drain(start..end);
        }
    }

    fn read(&mut self, line: &str) {
        if line.len() > LINE_BYTES {
            return self.read(&shortened(line, LINE_BYTES));
        }
        self.context.line += 1;
        self.findings.log.push(line);
        let line = line.trim_end();
        let mut reported = self.compilers.read(line, &self.context);
        for parser in &mut self.parsers {
            reported |= parser.read(line, &mut self.context);
        }
        if !reported && !line.is_empty() {
            self.findings.printed.push(line);
        }
        self.context.after_blank = line.is_empty();
    }
}
