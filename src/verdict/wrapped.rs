//! The lines of several packages in one log: behind a prefix, from pnpm, turbo, Yarn or Bun, or in `go test -json`.

use std::collections::HashMap;

use serde::Deserialize;

use super::findings::Findings;
use super::stream::LineStream;
use crate::text::pattern;

/// The lines of any further package are read as they stand.
const PACKAGES: usize = 1000;

pub struct WrappedStreams {
    root: String,
    packages: Vec<PackageStream>,
    /// Positions in `packages`.
    by_prefix: HashMap<String, usize>,
}

struct PackageStream {
    /// Empty if its runner tells packages apart itself.
    name: String,
    /// From the root, where the log says.
    folder: String,
    first_line: usize,
    stream: LineStream,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoEvent {
    #[serde(rename = "Action")]
    _action: String,
    #[serde(default)]
    package: String,
    output: Option<String>,
}

impl WrappedStreams {
    pub fn new(root: &str) -> Self {
        Self { root: root.trim_end_matches('/').to_owned(), packages: Vec::new(), by_prefix: HashMap::new() }
    }

    /// `None` if the line is no package's. Otherwise, whether a runner or the wrapper wrote it.
    pub fn read(&mut self, line: &str, number: usize) -> Option<bool> {
        if line.starts_with("{\"Time\":") || line.starts_with("{\"ImportPath\":") {
            let event: GoEvent = serde_json::from_str(line).ok()?;
            let at = self.open(&event.package, "", "", number)?;
            return Some(event.output.is_none_or(|output| self.packages[at].stream.read(output.trim_end())));
        }
        if let Some((at, rest)) = self.behind_prefix(line) {
            // turbo does not say where a package lies, but pnpm's heading does.
            let heading = pattern!(r"^> \S+ \S+ (/.*)$").captures(rest).filter(|_| self.packages[at].stream.line() < 3);
            let below = heading.as_ref().and_then(|found| found[1].strip_prefix(&self.root)?.strip_prefix('/'));
            if let Some(folder) = below {
                self.packages[at].stream = LineStream::new(&format!("{}/{folder}", self.root));
                self.packages[at].folder = folder.to_owned();
            }
            return Some(self.packages[at].stream.read(rest) || rest.is_empty() || rest.starts_with("> "));
        }
        // Only a prefix that the wrapper has announced counts, since any output may start with a word and a colon.
        if line.contains("$ ")
            && let Some(found) = pattern!(r"^((\S+) [\w:.-]+?) ?\$ \S").captures(line)
        {
            self.open(&found[1], &found[2], &found[2], number);
        } else if line.contains(": ")
            && let Some(found) =
                pattern!(r"^((\S+?):[\w:.-]+): cache (?:miss|hit|bypass)|^(\[(\S+)\]): Process started$").captures(line)
        {
            let (_, [prefix, name]) = found.extract();
            self.open(prefix, name, "", number);
            return Some(true);
        }
        None
    }

    fn behind_prefix<'a>(&self, line: &'a str) -> Option<(usize, &'a str)> {
        if self.packages.is_empty() {
            return None;
        }
        let (prefix, rest) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
        Some((*self.by_prefix.get(prefix)?, rest))
    }

    fn open(&mut self, prefix: &str, name: &str, folder: &str, first_line: usize) -> Option<usize> {
        if !self.by_prefix.contains_key(prefix) && self.packages.len() < PACKAGES {
            let folder = if folder.starts_with(['.', '@', '/']) { "" } else { folder };
            let stream = LineStream::new(&format!("{}/{folder}", self.root));
            self.by_prefix.insert(prefix.to_owned(), self.packages.len());
            self.packages.push(PackageStream { name: name.to_owned(), folder: folder.to_owned(), first_line, stream });
        }
        self.by_prefix.get(prefix).copied()
    }

    /// What each package found, with the line where it began.
    pub fn finish(mut self) -> impl Iterator<Item = (usize, Findings)> {
        // They start in any order.
        self.packages.sort_by(|one, other| one.name.cmp(&other.name));
        self.packages.into_iter().map(|package| {
            let (mut findings, _) = package.stream.finish();
            findings.move_below(&package.folder);
            findings.results.put_in_scope(&package.name);
            (package.first_line, findings)
        })
    }
}
