//! One file of a change, as the detectors see it.

/// A line of the new file that the diff shows.
#[derive(Clone, Debug, PartialEq)]
pub struct NewLine {
    /// Counts from 1.
    pub number: usize,
    /// Without its line end.
    pub text: String,
    pub added: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ReviewedFile {
    pub path: String,
    /// The added and unchanged lines of each hunk.
    pub hunks: Vec<Vec<NewLine>>,
    /// The lines that the change took out.
    pub removed: Vec<String>,
    /// The new file's full text, when a repository or a session gives it.
    pub whole: Option<String>,
}
