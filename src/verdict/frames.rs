//! The places in the workspace's own files through which a failure passed.

use super::location::SourceLocation;
use crate::text::pattern;

/// A deeper stack loses its middle.
const MAX_FRAMES: usize = 12;
/// The packages of the JVM itself, and of the usual test tools.
const JVM_LIBRARIES: [&str; 11] = [
    "java.",
    "jdk.",
    "sun.",
    "kotlin.",
    "junit.",
    "org.junit.",
    "org.opentest4j.",
    "org.hamcrest.",
    "org.assertj.",
    "org.apache.maven.surefire.",
    "org.gradle.",
];

/// Innermost first. Each place is there once, however often a recursion came by it.
#[derive(Clone, Debug, Default)]
pub struct Frames(pub Vec<SourceLocation>);

impl Frames {
    pub fn add_inner(&mut self, frame: &SourceLocation) {
        self.0.retain(|known| known != frame);
        self.insert(0, frame);
    }

    pub fn add_outer(&mut self, frame: &SourceLocation) {
        if !self.0.contains(frame) {
            self.insert(self.0.len(), frame);
        }
    }

    fn insert(&mut self, at: usize, frame: &SourceLocation) {
        if frame.line.is_some() {
            self.0.insert(at, frame.clone());
        }
        if self.0.len() > MAX_FRAMES {
            self.0.remove(MAX_FRAMES * 2 / 3);
        }
    }

    /// Reads `at package.Class.method(File.java:3)`. Its folder is a guess, which `Findings::locate` checks.
    pub fn add_jvm(&mut self, line: &str, module: &str) {
        let frame = pattern!(r"^\s*at (?:\S*/)?((?:[^\s(.]+\.)*)[^\s(.]+\.[^(.]+\((\w+\.(java|kt)):([0-9]+)\)");
        let Some(found) = frame.captures(line) else { return };
        let (_, [package, file, language, number]) = found.extract();
        if !JVM_LIBRARIES.iter().any(|library| package.starts_with(library)) {
            let language = if language == "kt" { "kotlin" } else { "java" };
            let path = format!("{module}/src/main/{language}/{}{file}", package.replace('.', "/"));
            self.add_outer(&SourceLocation { path: path.trim_start_matches('/').into(), line: number.parse().ok() });
        }
    }
}
