//! The text around a diff: explanations, code fences, heredocs and commit messages.

use super::reader::DiffReader;
use crate::types::failure::Result;

const SKIPPED: &str = "Skipped text that is not part of any change";
/// What `git format-patch` puts after the last hunk.
pub const SIGNATURE: &str = "-- ";
pub const UNMARKED: &str = "each line of a hunk must start with a space (context), - or +.";

#[derive(Default)]
pub struct Prose<'a> {
    /// The line that will close the open fence or heredoc.
    closer: Option<&'a str>,
    /// A commit message may hold anything.
    pub in_message: bool,
    /// Nothing has yet set this text apart from the hunk before it.
    pub follows_hunk: bool,
}

impl<'a> Prose<'a> {
    pub fn closes(&self, line: &str) -> bool {
        self.closer.is_some_and(|closer| line.trim_end() == closer)
    }

    /// Passes over the current line, unless it may be a piece of a change.
    pub fn skip(&mut self, reader: &mut DiffReader<'a>) -> Result<()> {
        let line = reader.at.line().unwrap_or_default();
        if self.closes(line) {
            (self.closer, self.follows_hunk) = (None, false);
        } else if opens_commit(line) || line == SIGNATURE {
            (self.in_message, self.follows_hunk) = (true, false);
        } else if !self.in_message {
            let is_list_or_rule = line.starts_with("- ") || line.trim_end() == "---";
            if line.starts_with(['+', '-']) && (self.follows_hunk || !is_list_or_rule) {
                return Err(reader.at.refuse(&format!(
                    "this looks like a change, but is in no hunk. Put it under its file's header and an `@@` line; \
                     {UNMARKED}"
                )));
            }
            self.closer = self.closer.or_else(|| closer_of(line));
        }
        if !line.trim().is_empty() {
            reader.note(SKIPPED, reader.at.number);
        }
        reader.at.advance();
        Ok(())
    }
}

/// The first line of a commit from `git format-patch`, `git show` or `git log`.
pub fn opens_commit(line: &str) -> bool {
    let id = line.strip_prefix("From ").or_else(|| line.strip_prefix("commit "));
    id.is_some_and(|id| id.bytes().take_while(u8::is_ascii_hexdigit).count() >= 40)
}

fn closer_of(line: &str) -> Option<&str> {
    if line.starts_with("```") || line.starts_with("~~~") {
        return Some(&line[..line.len() - line.trim_start_matches(['`', '~']).len()]);
    }
    let word = line.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"']);
    word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().filter(|word| !word.is_empty())
}
