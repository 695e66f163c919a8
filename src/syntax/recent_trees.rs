//! The trees of the texts that were checked last. An edit changes little, so most of a tree can be used again.

use tree_sitter::{InputEdit, Point, Tree};

use super::language::Language;
use super::tree::{parse, parse_again, parse_with};

const MAX_TREES: usize = 32;
/// Of all the texts together. A tree takes some 30 times its text's size.
const MAX_BYTES: usize = 256 * 1024;

/// Oldest first. None has an error.
#[derive(Default)]
pub struct RecentTrees(Vec<ParsedText>);

struct ParsedText {
    language: Language,
    text: String,
    tree: Tree,
}

impl RecentTrees {
    /// Gives the same tree as `parse`.
    pub fn parse(&mut self, language: Language, text: &str) -> Option<Tree> {
        // `parse` would add the missing line end, and the tree would be of another text.
        if !text.ends_with('\n') || text.len() > MAX_BYTES {
            return parse(language, text);
        }
        let tree = match self.take_nearest(language, text).map(|old| old.updated(text)) {
            Some(Some(tree)) if !tree.root_node().has_error() => tree,
            // How the parser recovers from an error depends on the tree that it was given.
            Some(_) => return parse(language, text),
            None => match parse_with(language, text, None)? {
                tree if tree.root_node().has_error() => return parse_again(language, text, tree),
                tree => tree,
            },
        };
        self.0.push(ParsedText { language, text: text.to_owned(), tree: tree.clone() });
        while self.0.len() > MAX_TREES || self.0.iter().map(|it| it.text.len()).sum::<usize>() > MAX_BYTES {
            self.0.remove(0);
        }
        Some(tree)
    }

    fn take_nearest(&mut self, language: Language, text: &str) -> Option<ParsedText> {
        let candidates = self.0.iter().enumerate().filter(|(_, old)| old.language == language);
        let shared = candidates.map(|(index, old)| (shared_ends(&old.text, text), index));
        let (bytes, index) = shared.map(|((start, end), index)| (start + end, index)).max()?;
        (bytes > text.len() / 2).then(|| self.0.remove(index))
    }
}

impl ParsedText {
    fn updated(mut self, text: &str) -> Option<Tree> {
        let (start_byte, end) = shared_ends(&self.text, text);
        let (old_end_byte, new_end_byte) = (self.text.len() - end, text.len() - end);
        let line_start = |text: &str, offset| Point {
            row: memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count(),
            column: 0,
        };
        self.tree.edit(&InputEdit {
            start_byte,
            old_end_byte,
            new_end_byte,
            start_position: line_start(text, start_byte),
            old_end_position: line_start(&self.text, old_end_byte),
            new_end_position: line_start(text, new_end_byte),
        });
        parse_with(self.language, text, Some(&self.tree))
    }
}

/// The bytes of the whole lines that both texts start with, and of those that they then end with.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    fn same_bytes<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let start = same_bytes(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    (start, same_bytes(old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev())))
}
