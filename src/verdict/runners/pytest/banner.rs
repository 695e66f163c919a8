//! The lines with which pytest divides its output.

/// The title in a line such as `=== title ===`.
pub fn banner_title(line: &str, mark: char) -> Option<&str> {
    line.strip_prefix(mark)?.strip_suffix(mark)?.trim_matches(mark).strip_prefix(' ')?.strip_suffix(' ')
}
