//! Locations in source files, and which of them are the workspace's own.

use std::fmt;

use crate::text::pattern;
use crate::types::limits::PATH_BYTES;

/// Code in these folders is someone else's, even inside the workspace.
const FOREIGN: [&str; 6] = ["site-packages", "dist-packages", "node_modules", ".cargo", ".rustup", ".."];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub path: String,
    pub line: Option<u32>,
}

impl SourceLocation {
    /// Finds the folder that Go and the JVM leave out. False if a guess at it names no file.
    pub fn complete(&mut self, package: &str, is_file: impl Fn(&str) -> bool) -> bool {
        if self.path.ends_with(".java") || self.path.ends_with(".kt") {
            if !is_file(&self.path) {
                self.path = self.path.replacen("src/main/", "src/test/", 1);
            }
            return is_file(&self.path);
        }
        if self.path.ends_with(".go") && !self.path.contains('/') {
            // Some end of the package's import path is its folder.
            let folders = std::iter::successors(Some(package), |path| Some(path.split_once('/')?.1));
            if let Some(path) = folders.map(|folder| format!("{folder}/{}", self.path)).find(|path| is_file(path)) {
                self.path = path;
            }
        }
        true
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// The workspace's absolute path, ending in a slash.
#[derive(Clone, Debug, Default)]
pub struct WorkspacePrefix(String);

impl WorkspacePrefix {
    pub fn new(workspace: &str) -> Self {
        Self(format!("{}/", workspace.trim_end_matches('/')))
    }

    /// `None` unless the file is the workspace's own. `line` may be empty.
    pub fn location(&self, path: &str, line: &str) -> Option<SourceLocation> {
        let path = path.strip_prefix("file://").map_or_else(|| path.to_owned(), percent_decoded);
        let path = path.strip_prefix(&self.0).unwrap_or(&path).trim_start_matches("./");
        let foreign = path.is_empty()
            || path.len() > PATH_BYTES
            || path.starts_with(['/', '<'])
            || path.starts_with("node:")
            || path.split('/').any(|name| FOREIGN.contains(&name));
        (!foreign).then(|| SourceLocation { path: path.to_owned(), line: line.parse().ok() })
    }

    /// Reads `path:line` or `path:line:column`.
    pub fn position(&self, text: &str) -> Option<SourceLocation> {
        let (_, [path, line]) = pattern!(r"^(.+?):([0-9]+)(?::[0-9]+)?:?$").captures(text)?.extract();
        self.location(path, line)
    }

    /// Reads `File "path", line 3`.
    pub fn python_frame(&self, line: &str) -> Option<SourceLocation> {
        let (path, rest) = line.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
        self.location(path, rest.split(',').next()?)
    }

    /// Reads `function (path:line:column)`, Vitest's `❯ function path:line:column`, or a bare position.
    pub fn script_frame(&self, frame: &str) -> Option<SourceLocation> {
        if frame.starts_with("❯ ") {
            return self.position(frame.rsplit(' ').next()?);
        }
        let inner = frame.trim_end_matches(" {").strip_suffix(')').and_then(|call| call.split_once(" ("));
        self.position(inner.map_or(frame.trim_start_matches("async "), |(_, position)| position))
    }

    /// `text` with the workspace's paths made relative.
    pub fn relative(&self, text: &str) -> String {
        let mut out = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once(&self.0).filter(|_| self.0.len() > 1) {
            out.push_str(before.strip_suffix("file://").unwrap_or(before));
            // The end of a longer path only looks like the workspace.
            if before.ends_with(|last: char| last.is_alphanumeric() || "._-".contains(last)) {
                out.push_str(&self.0);
            }
            rest = after;
        }
        out + rest
    }
}

/// The part of a stack line that `WorkspacePrefix::script_frame` reads, if `text` is one.
pub fn stack_frame(text: &str) -> Option<&str> {
    text.strip_prefix("at ").or(text.starts_with("❯ ").then_some(text))
}

fn percent_decoded(url: &str) -> String {
    let mut pieces = url.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece.bytes().skip(2))),
            None => bytes.extend(b"%".iter().copied().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
