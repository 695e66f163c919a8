//! The lines that git puts between `diff --git` and a file's hunks, and its binary patches.

use super::names::{git_pair, path};
use super::reader::LineCursor;
use crate::edit::base85;
use crate::edit::binary::BinaryPatch;
use crate::edit::patch::GitMode;
use crate::types::failure::Result;

pub const SUBMODULE: &str = "a submodule cannot be changed here. Leave it out of the diff.";
const SHA1_DIGITS: usize = 40;

#[derive(Default)]
pub struct GitHeader {
    /// From the `diff --git` line, prefixes and all.
    pub names: Option<(String, String)>,
    /// From `rename` or `copy` lines, which have no prefixes.
    pub from: Option<String>,
    pub to: Option<String>,
    pub copy: bool,
    pub adds: bool,
    pub deletes: bool,
    pub mode: Option<GitMode>,
    pub is_symlink: bool,
    pub is_submodule: bool,
    /// Of the old content and the new.
    pub ids: Option<(String, String)>,
}

impl GitHeader {
    pub fn read(at: &mut LineCursor) -> Result<Self> {
        Self::read_lines(at, false)
    }

    pub fn read_with_submodules(at: &mut LineCursor) -> Result<Self> {
        Self::read_lines(at, true)
    }

    fn read_lines(at: &mut LineCursor, takes_submodules: bool) -> Result<Self> {
        let opening = *at;
        let names = at.line().and_then(|line| line.strip_prefix("diff --git ")).and_then(git_pair);
        let mut header = Self { names, ..Self::default() };
        let mut is_file = false;
        at.advance();
        while let Some(line) = at.line() {
            let after = |starts: &[&str]| starts.iter().find_map(|start| line.strip_prefix(start));
            let mut mode = after(&["old mode ", "new mode ", "new file mode ", "deleted file mode "]);
            if let Some(name) = after(&["rename from ", "rename old ", "copy from "]) {
                (header.from, header.copy) = (Some(path(name, *at)?), line.starts_with("copy"));
            } else if let Some(name) = after(&["rename to ", "rename new ", "copy to "]) {
                header.to = Some(path(name, *at)?);
            } else if let Some(rest) = after(&["index "]) {
                let mut words = rest.split_whitespace();
                header.ids = words.next().and_then(ids);
                mode = words.next();
            } else if mode.is_none() && after(&["similarity index ", "dissimilarity index "]).is_none() {
                break;
            }
            header.adds |= line.starts_with("new file");
            header.deletes |= line.starts_with("deleted file");
            if takes_submodules && mode == Some("160000") {
                header.is_submodule = true;
            } else if let Some(digits) = mode {
                let mode = read_mode(digits, *at)?;
                header.is_symlink |= mode.is_none();
                is_file |= mode.is_some();
                header.mode = if line.starts_with("new ") { mode } else { header.mode };
            }
            at.advance();
        }
        if header.is_symlink && is_file {
            return Err(
                opening.refuse("a mode cannot turn a file into a symlink or back. Delete one and add the other.")
            );
        }
        if header.from.is_some() != header.to.is_some() {
            return Err(opening.refuse("a rename or copy needs both its `from` line and its `to` line."));
        }
        if [header.adds, header.deletes, header.from.is_some()].into_iter().filter(|&is| is).count() > 1 {
            return Err(opening.refuse("one section can add, delete or rename a file, but only one of these."));
        }
        Ok(header)
    }

    /// Reads from the `GIT binary patch` line on.
    pub fn read_binary(&self, at: &mut LineCursor) -> Result<BinaryPatch> {
        let Some((old_id, new_id)) = self.ids.clone().filter(|(old, _)| old.len() <= SHA1_DIGITS) else {
            return Err(at.refuse("a binary patch needs an `index` line with SHA-1 ids, to check the file against."));
        };
        let diff_line = at.number;
        at.advance();
        let (is_delta, inflated_bytes, deflated) = read_block(at)?;
        if at.starts_with("literal ") || at.starts_with("delta ") {
            // The way back, for `git apply --reverse`.
            read_block(at)?;
        }
        Ok(BinaryPatch { diff_line, is_delta, inflated_bytes, deflated, old_id, new_id })
    }
}

fn ids(text: &str) -> Option<(String, String)> {
    let is_id = |id: &str| (4..=64).contains(&id.len()) && id.bytes().all(|digit| digit.is_ascii_hexdigit());
    text.split_once("..").filter(|(old, new)| is_id(old) && is_id(new)).map(|(old, new)| (old.into(), new.into()))
}

/// None for a symlink.
fn read_mode(digits: &str, at: LineCursor) -> Result<Option<GitMode>> {
    match u32::from_str_radix(digits.trim(), 8) {
        Ok(0o120000) => Ok(None),
        Ok(0o160000) => Err(at.refuse(SUBMODULE)),
        Ok(mode @ (0o100000..=0o100777 | 0..=0o777)) => {
            Ok(Some(if mode & 0o100 == 0 { GitMode::Plain } else { GitMode::Executable }))
        }
        _ => Err(at.refuse("the mode must be 100644, 100755 or 120000.")),
    }
}

fn read_block(at: &mut LineCursor) -> Result<(bool, u64, Vec<u8>)> {
    const DAMAGED: &str = "the binary patch is damaged. Send it exactly as `git diff --binary` wrote it.";
    let opening = at.line().and_then(|line| line.split_once(' '));
    let Some((kind @ ("literal" | "delta"), Ok(size))) = opening.map(|(kind, size)| (kind, size.parse())) else {
        return Err(at.refuse(DAMAGED));
    };
    at.advance();
    let mut deflated = Vec::new();
    while let Some(line) = at.line() {
        let bytes =
            if line.is_empty() { None } else { Some(base85::read_line(line).ok_or_else(|| at.refuse(DAMAGED))?) };
        at.advance();
        let Some(bytes) = bytes else { break };
        deflated.extend(bytes);
    }
    Ok((kind == "delta", size, deflated))
}
