//! The source that a model needs in order to mend a failure without reading any file.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use super::causes::Cause;
use super::listing;
use super::location::SourceLocation;
use crate::text::pattern;
use crate::types::reply::clipped;

/// So many causes get their frames, and so many of those their code.
const TRACED_CAUSES: usize = 5;
const LISTED_CAUSES: usize = 3;
/// How many of a cause's innermost frames get their code.
const LISTED_FRAMES: usize = 2;
const LINE_BYTES: usize = 160;
/// How many of the names that a test calls are looked up, and how many functions are shown for them.
const NAMES_TRIED: usize = 8;
const CALLED_FUNCTIONS: usize = 3;

/// The workspace's files, as far as policy shows them.
pub trait SourceFiles {
    fn text(&self, path: &str) -> Option<String>;

    /// For each name that just one function has, that function's path and first line, in the order of `names`.
    fn functions(&self, names: &[String]) -> Vec<(String, u32)>;
}

/// Gathers numbered lines of source, the most useful first, while they fit.
pub struct CodeListing<'a> {
    files: &'a dyn SourceFiles,
    texts: HashMap<String, Option<String>>,
    /// For each file, its lines by number.
    shown: Vec<(String, BTreeMap<usize, String>)>,
    room: usize,
}

impl<'a> CodeListing<'a> {
    pub fn new(files: &'a dyn SourceFiles, room: usize) -> Self {
        Self { files, texts: HashMap::new(), shown: Vec::new(), room }
    }

    /// Gives the first causes their traces, and gathers their code.
    pub fn explain(&mut self, causes: &mut [Cause]) {
        for cause in causes.iter_mut().take(TRACED_CAUSES) {
            let stack = cause.first.stack();
            let is_news = |line: &String| stack.len() > 1 || line.contains(": ");
            cause.trace = stack.iter().map(|frame| self.frame_line(frame)).filter(is_news).collect();
        }
        let stacks = Vec::from_iter(causes.iter().take(LISTED_CAUSES).map(|cause| cause.first.stack()));
        for stack in &stacks {
            let own = stack.iter().filter(|frame| !is_test_file(&frame.path));
            own.take(LISTED_FRAMES).for_each(|frame| self.add_frame(frame));
        }
        // A wrong value leaves no frame in the function that made it, so look at what the test called.
        for stack in stacks.iter().filter(|stack| stack.len() == 1 || stack.iter().all(|it| is_test_file(&it.path))) {
            self.add_called(stack);
            if let Some(frame) = stack.first() {
                self.add(&frame.path, frame.line, listing::nearby);
            }
        }
    }

    /// Each file's path, then its lines. A file that does not fit in `room` is left out.
    pub fn text(&self, mut room: usize) -> String {
        let mut text = String::new();
        for (path, lines) in &self.shown {
            let mut part = format!("{path}\n");
            let mut next = None;
            for (&number, line) in lines {
                if next.replace(number + 1).is_some_and(|next| next != number) {
                    part.push_str("…\n");
                }
                part.push_str(&format!("{number}\t{line}\n"));
            }
            if let Some(left) = room.checked_sub(part.len()) {
                room = left;
                text.push_str(&part);
            }
        }
        text.trim_end_matches('\n').to_owned()
    }

    /// The lines of a file, and the index of `line` among them.
    fn lines(&mut self, path: &str, line: Option<u32>) -> Option<(Vec<&str>, usize)> {
        let text = self.texts.entry(path.to_owned()).or_insert_with(|| self.files.text(path));
        let lines = Vec::from_iter(text.as_deref()?.lines());
        let at = (line? as usize).checked_sub(1).filter(|&at| at < lines.len())?;
        Some((lines, at))
    }

    fn frame_line(&mut self, frame: &SourceLocation) -> String {
        match self.lines(&frame.path, frame.line) {
            Some((lines, at)) => format!("{frame}: {}", clipped(lines[at].trim(), LINE_BYTES)),
            None => frame.to_string(),
        }
    }

    fn add_frame(&mut self, frame: &SourceLocation) {
        if !self.add(&frame.path, frame.line, listing::around) {
            self.add(&frame.path, frame.line, listing::nearby);
        }
    }

    /// The functions that are called at `stack` or just before it, and then those that they call.
    fn add_called(&mut self, stack: &[SourceLocation]) {
        let mut names = Vec::new();
        for frame in stack.iter().take(LISTED_FRAMES) {
            if let Some((lines, at)) = self.lines(&frame.path, frame.line) {
                let (first, last) = listing::nearby(&lines, at).into_inner();
                let nearest_first = (first..=at).rev().chain(at + 1..=last);
                nearest_first.for_each(|at| add_calls(lines[at], &mut names));
            }
        }
        let mut left = CALLED_FUNCTIONS;
        for _depth in 0..2 {
            let found = self.files.functions(&std::mem::take(&mut names));
            for (path, line) in found.into_iter().filter(|(path, _)| !is_test_file(path)) {
                if left > 0 && self.add(&path, Some(line), listing::body) {
                    left -= 1;
                    let Some((lines, at)) = self.lines(&path, Some(line)) else { continue };
                    lines[listing::body(&lines, at)].iter().skip(1).for_each(|line| add_calls(line, &mut names));
                }
            }
        }
    }

    /// Shows the lines that `choose` picks for `line`. False if they do not fit.
    fn add(&mut self, path: &str, line: Option<u32>, choose: fn(&[&str], usize) -> RangeInclusive<usize>) -> bool {
        let Some((lines, at)) = self.lines(path, line) else { return false };
        let mut new = Vec::from_iter(choose(&lines, at).map(|at| (at + 1, clipped(lines[at], LINE_BYTES))));
        let known = self.shown.iter().position(|(shown, _)| shown == path);
        new.retain(|(number, _)| known.is_none_or(|file| !self.shown[file].1.contains_key(number)));
        let bytes: usize = new.iter().map(|(_, line)| line.len() + "999\t\n".len()).sum();
        let Some(room) = self.room.checked_sub(bytes + known.map_or(path.len(), |_| 0)) else { return false };
        self.room = room;
        match known {
            Some(file) => self.shown[file].1.extend(new),
            None => self.shown.push((path.to_owned(), new.into_iter().collect())),
        }
        true
    }
}

fn add_calls(line: &str, names: &mut Vec<String>) {
    for call in pattern!(r"((?:def|fn|func|function) )?([A-Za-z_][A-Za-z0-9_]*)\(").captures_iter(line) {
        if call.get(1).is_none() && names.len() < NAMES_TRIED && !names.iter().any(|name| *name == call[2]) {
            names.push(call[2].to_owned());
        }
    }
}

fn is_test_file(path: &str) -> bool {
    pattern!(r"(?:^|[/_.-])(?:tests?|specs?|conftest)[/_.-]|Tests?\.[a-z]+$").is_match(path)
}
