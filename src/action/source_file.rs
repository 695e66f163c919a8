//! The structure of source code and of Markdown.

use std::sync::Arc;

use super::context::Context;
use super::structure::{Structure, SymbolText, splices_in_whole};
use crate::edit::{self, Replacement};
use crate::syntax::{Analysis, Language, OUTLINED, Symbol, Unparsed, choose_symbol};
use crate::text::lines::count_lines;
use crate::types::failure::{Code, Failure, Result};
use crate::types::path::RelPath;
use crate::types::reply::{Reply, counted};
use crate::types::splice::Splice;

pub struct SourceFile<'a> {
    text: &'a str,
    analysis: Arc<Analysis>,
}

impl<'a> SourceFile<'a> {
    pub fn parse(path: &RelPath, text: &'a str, context: &Context) -> Result<Self> {
        let language = Language::outlined(path).ok_or_else(|| {
            Failure::arguments(format!(
                "outlines and symbols are for {OUTLINED}, and this file's name shows none of those. Use `search`, \
                 and `read` with `line`."
            ))
        })?;
        Ok(Self { text, analysis: context.parser.symbols(language, text, context.cancel)? })
    }

    fn find(&self, symbol: &str) -> Result<&Symbol> {
        let known: Vec<_> = self.analysis.symbols.iter().map(|it| ("", it)).collect();
        let found = known[choose_symbol(symbol, &known)?].1;
        // The offsets come from another process.
        self.text.get(found.bytes.clone()).ok_or(Unparsed::Crashed)?;
        Ok(found)
    }
}

impl Structure for SourceFile<'_> {
    fn outline(&self) -> Reply {
        let mut symbols: Vec<_> = self.analysis.symbols.iter().collect();
        // One statement may define several names, as `typedef struct a {…} b` does.
        symbols.dedup_by(|next, first| next.bytes == first.bytes && first.signature.starts_with(&next.signature));
        let lines: Vec<_> = symbols.iter().map(|it| outline_line(it, it.depth)).collect();
        let size = counted(count_lines(self.text), "line");
        let note = if lines.is_empty() {
            format!("There are no definitions in its {size}.")
        } else {
            format!("The file has {size}.")
        };
        Reply::new(lines.concat()).note(note)
    }

    fn symbol(&self, symbol: &str) -> Result<SymbolText> {
        let found = self.find(symbol)?;
        let lines = found.first_line..=found.last_line;
        Ok(SymbolText::Lines { name: found.full_name(), lines, bytes: found.bytes.clone() })
    }

    fn replace(&self, symbol: &str, edit: &Replacement) -> Result<Vec<Splice>> {
        let found = self.find(symbol)?;
        let part = &self.text[found.bytes.clone()];
        let replace_in = |text: &str| edit::replace(text, edit.old, edit.new, edit.count);
        let splices = replace_in(part).map_err(|failure| {
            // With blank lines for all that is above, the message has the file's own line numbers.
            let in_place = "\n".repeat(found.first_line.saturating_sub(1)) + part;
            let mut failure = replace_in(&in_place).err().filter(|it| it.code == failure.code).unwrap_or(failure);
            if failure.code == Code::NoMatch && self.text.contains(edit.old) {
                failure.reply.notes.push("`old` is in the file, but not inside this `symbol`.".to_owned());
            }
            failure.within(format_args!("in {} (lines {} to {})", found.full_name(), found.first_line, found.last_line))
        })?;
        Ok(splices_in_whole(self.text, &found.bytes, splices))
    }
}

pub fn outline_line(symbol: &Symbol, indent: usize) -> String {
    let Symbol { first_line, last_line, signature, .. } = symbol;
    let lines = if first_line == last_line { first_line.to_string() } else { format!("{first_line}-{last_line}") };
    format!("{}{lines} {signature}\n", "  ".repeat(indent))
}
