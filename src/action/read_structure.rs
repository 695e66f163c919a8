//! `read` by structure: a file's outline, or one of its symbols.

use super::answer::Answer;
use super::context::Context;
use super::file_kinds::structure_of;
use super::structure::{Structure, SymbolText};
use super::view::View;
use crate::text::detect;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::{Reply, prefix};

pub fn file_outline(path: &RelPath, view: &View, context: &Context) -> Result<Reply> {
    with_structure(path, view, context, |structure| Ok(structure.outline()))
}

pub fn file_symbol(path: &RelPath, symbol: &str, view: &View, context: &Context) -> Result<SymbolText> {
    with_structure(path, view, context, |structure| structure.symbol(symbol))
}

fn with_structure<T>(
    path: &RelPath,
    view: &View,
    context: &Context,
    ask: impl FnOnce(&dyn Structure) -> Result<T>,
) -> Result<T> {
    let (bytes, _) = view.load(path)?;
    let binary = || Failure::new(Code::Binary, "it is not text, so it has no outline or symbols. Name a source file.");
    let answer = detect(&bytes).ok_or_else(binary).and_then(|charset| {
        let text = charset.decode(&bytes);
        ask(&*structure_of(path, &text, context)?)
    });
    answer.map_err(|failure| failure.within(view.spelled(path)))
}

/// One page of a reply that was made whole. The cursor is `digest:offset`.
pub fn paged(mut reply: Reply, cursor: Option<&str>, max_bytes: usize) -> Result<Answer> {
    let version = Digest::of(reply.output.as_bytes()).short();
    let start = cursor.map_or(Some(0), |cursor| cursor.strip_prefix(&version)?.strip_prefix(':')?.parse().ok());
    let Some((start, rest)) = start.and_then(|start| Some((start, reply.output.get(start..)?))) else {
        let message = "that `cursor` is from another call, or the file has changed. Read it again without `cursor`.";
        return Err(Failure::new(Code::Stale, message));
    };
    let mut page = prefix(rest, max_bytes);
    let mut next = None;
    if page.len() < rest.len() {
        page = page.rfind('\n').map_or(page, |end| &page[..=end]);
        next = Some(format!("{version}:{}", start + page.len()));
    }
    reply.output = page.to_owned();
    Ok(Answer { reply, next, seen: None })
}
