//! One file's section of a git diff.

use miniz_oxide::deflate::compress_to_vec_zlib;

use super::hunks::{LongLines, write_hunks};
use crate::edit::base85;
use crate::edit::binary::blob_id;
use crate::edit::quote::{label, quote};
use crate::types::path::RelPath;

const FILE_TYPE_BITS: u32 = 0o170000;
const SHORT_ID: usize = 7;
const FULL_ID: usize = 40;
/// The fastest: binary files are often compressed already, and each page of a diff renders them again.
const DEFLATE_LEVEL: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side<'a> {
    pub path: &'a RelPath,
    /// 0o100644, 0o100755, or 0o120000 for a symlink, whose content is its target.
    pub git_mode: u32,
    pub content: &'a [u8],
}

/// What `git apply` needs to turn `old` into `new`. Empty if nothing differs.
pub fn git_diff(old: Option<Side>, new: Option<Side>) -> String {
    let (Some(first), Some(last)) = (old.or(new), new.or(old)) else { return String::new() };
    if old == new {
        return String::new();
    }
    if (first.git_mode ^ last.git_mode) & FILE_TYPE_BITS != 0 {
        // git has no header for a file that becomes a link, or the reverse.
        return git_diff(old, None) + &git_diff(None, new);
    }
    let mut out = format!("diff --git {} {}\n", label("a", Some(first.path)), label("b", Some(last.path)));
    let mut mode_on_index_line = String::new();
    match (old, new) {
        (None, _) => out += &format!("new file mode {:o}\n", last.git_mode),
        (_, None) => out += &format!("deleted file mode {:o}\n", first.git_mode),
        _ if first.git_mode == last.git_mode => mode_on_index_line = format!(" {:o}", last.git_mode),
        _ => out += &format!("old mode {:o}\nnew mode {:o}\n", first.git_mode, last.git_mode),
    }
    let is_same = old.map(|side| side.content) == new.map(|side| side.content);
    if first.path != last.path {
        out += if is_same { "similarity index 100%\n" } else { "" };
        out += &format!("rename from {}\nrename to {}\n", quote(first.path.as_str()), quote(last.path.as_str()));
    }
    if is_same {
        return out;
    }

    let (before, after) = (old.map_or(&[][..], |side| side.content), new.map_or(&[][..], |side| side.content));
    let texts = as_text(before).zip(as_text(after));
    let digits = if texts.is_some() { SHORT_ID } else { FULL_ID };
    out += &format!("index {}..{}{mode_on_index_line}\n", id(old, digits), id(new, digits));
    match texts {
        Some(("", "")) => {}
        Some((before, after)) => {
            out += &format!("--- {}\n+++ {}\n", header_name("a", old), header_name("b", new));
            write_hunks(before, after, LongLines::Keep, &mut out);
        }
        None => {
            out += "GIT binary patch\n";
            // The second block serves `git apply --reverse`.
            for content in [after, before] {
                out += &format!("literal {}\n", content.len());
                base85::write_lines(&compress_to_vec_zlib(content, DEFLATE_LEVEL), &mut out);
                out.push('\n');
            }
        }
    }
    out
}

fn as_text(content: &[u8]) -> Option<&str> {
    str::from_utf8(content).ok().filter(|_| memchr::memchr(0, content).is_none())
}

fn id(side: Option<Side>, digits: usize) -> String {
    side.map_or_else(|| "0".repeat(digits), |side| blob_id(&[side.content])[..digits].to_owned())
}

/// A tab tells `patch` where a name with spaces ends.
fn header_name(prefix: &str, side: Option<Side>) -> String {
    let name = label(prefix, side.map(|side| side.path));
    if name.contains(' ') { name + "\t" } else { name }
}
