//! Cursors name the first line that a page did not show, so they outlive the process and changes to the tree.
//!
//! The form is `check:line:path`, with no path for a file that the request names.
//! A long path is replaced by its start, a `:` and a digest of the whole.

use super::query::SearchQuery;
use super::walk::{FolderSource, Scope, Walk};
use crate::types::cancel::Cancel;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;

const SPELLED_BYTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResumePoint {
    pub path: RelPath,
    pub line: u64,
}

/// Makes and reads the cursors of one request. The check catches another request's cursor, or a mistyped one.
pub struct Cursors(String);

impl Cursors {
    pub fn of_list(path: &RelPath) -> Self {
        Self(format!("list\0{}", path.as_str()))
    }

    pub fn of_search(query: &SearchQuery) -> Self {
        Self(format!("search\0{}\0{}", query.path.as_str(), query.pattern))
    }

    pub fn at(&self, path: &RelPath, line: u64) -> String {
        let mut spelled = String::new();
        for character in path.as_str().chars() {
            if spelled.len() >= SPELLED_BYTES {
                spelled = format!("{spelled}:{}", digest(path.as_str(), 16));
                break;
            } else if character.is_ascii_alphanumeric() || "/._-+@".contains(character) {
                spelled.push(character);
            } else {
                spelled.extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
            }
        }
        let body = if path.is_root() { line.to_string() } else { format!("{line}:{spelled}") };
        format!("{}:{body}", self.check(&body))
    }

    /// Where to go on in a file that was named in `path`.
    pub fn resume_line(&self, cursor: Option<&str>) -> Result<u64> {
        Ok(self.read(cursor)?.map_or(0, |(line, _, _)| line))
    }

    pub fn resume(
        &self,
        cursor: Option<&str>,
        source: &dyn FolderSource,
        scope: &Scope,
        cancel: &dyn Cancel,
    ) -> Result<Option<ResumePoint>> {
        let Some((line, start, whole)) = self.read(cursor)? else { return Ok(None) };
        let Some(whole) = whole else {
            let path = start.parse().ok().filter(|path: &RelPath| path.is_within(&scope.top.path));
            return path.map(|path| Some(ResumePoint { path, line })).ok_or_else(not_ours);
        };
        let start = start.trim_end_matches(['/', '.']);
        let from = start.parse().ok().filter(|path: &RelPath| path.is_within(&scope.top.path));
        let mut walk = Walk::new(source, scope, from.as_ref(), cancel);
        while let Some(path) =
            walk.next_entry()?.map(|entry| entry.path).filter(|path| path.as_str().starts_with(start))
        {
            if digest(path.as_str(), 16) == whole {
                return Ok(Some(ResumePoint { path: RelPath::clone(&path), line }));
            }
        }
        Err(Failure::new(Code::Stale, "the file at this cursor is gone. Send the call again without `cursor`."))
    }

    /// The line, the path or its start, and the digest that goes with a start.
    fn read<'a>(&self, cursor: Option<&'a str>) -> Result<Option<(u64, String, Option<&'a str>)>> {
        let Some(cursor) = cursor.map(str::trim).filter(|cursor| !cursor.is_empty()) else { return Ok(None) };
        let parse = || {
            let (_, body) = cursor.split_once(':').filter(|(check, body)| *check == self.check(body))?;
            let mut parts = body.split(':');
            Some((parts.next()?.parse().ok()?, unescape(parts.next().unwrap_or_default())?, parts.next()))
        };
        parse().map(Some).ok_or_else(not_ours)
    }

    fn check(&self, body: &str) -> String {
        digest(&format!("{}\0{body}", self.0), 4)
    }
}

fn digest(text: &str, digits: usize) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..digits].to_owned()
}

fn unescape(spelled: &str) -> Option<String> {
    let mut parts = spelled.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}

fn not_ours() -> Failure {
    Failure::arguments(
        "`cursor` does not continue this call. Copy it exactly from the last page and keep the other arguments, \
         or leave it out to start again.",
    )
}
