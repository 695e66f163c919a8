//! Checks citations against the workspace as it is now.

use std::collections::HashMap;
use std::rc::Rc;

use camino::Utf8Path;

use super::wording::file_text;
use crate::action::context::Context;
use crate::jail::{FileKind, FinalLink};
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::MIB;
use crate::types::path::RelPath;
use crate::types::reply::{clipped, counted};
use crate::workbench::{Citation, Fact, TrimmedLines};

const CITED_FILE_BYTES: usize = 8 * MIB;
const CITED_LINES: usize = 500;
/// How much one request reads of other files, to find text that has left its own.
const SEARCH_BYTES: u64 = 16 * MIB as u64;
/// Shorter text may stand in another file by chance.
const TELLING_BYTES: usize = 40;

pub enum CitedText {
    At(Citation),
    /// A person wrote the citation, so what the lines held is not known.
    Unchecked,
    Gone,
}

/// Reads each file once.
pub struct Sources<'a> {
    context: &'a Context<'a>,
    files: HashMap<String, Option<Rc<TrimmedLines>>>,
    /// Each file that is not ignored, with when it last changed; the latest first.
    others: Option<Rc<[(i64, RelPath)]>>,
    searched_bytes: u64,
}

/// A new citation, tied to the text that it names.
pub fn cite(spelled: &str, context: &Context) -> Result<Citation> {
    let form = "write it as path:line or path:first-last, counting from 1.";
    let citation = Citation::parse(spelled).ok_or_else(|| Failure::arguments(form));
    let sealed = citation.and_then(|mut citation| {
        if citation.last - citation.first >= CITED_LINES {
            return Err(Failure::arguments(format!("cite the lines that matter, {CITED_LINES} at most.")));
        }
        let (path, text) = file_text(&context.view, &citation.path, CITED_FILE_BYTES)?;
        citation.path = path.as_str().to_owned();
        let source = TrimmedLines::new(&text);
        if source.bytes_of(&citation) == Some(0) {
            return Err(Failure::arguments("it is blank. `read` with `numbers` shows the line that you mean."));
        }
        let past_end =
            format!("{path} has only {}. `read` with `numbers` shows them.", counted(source.count(), "line"));
        citation.sealed(&source).ok_or_else(|| Failure::arguments(past_end))
    });
    sealed.map_err(|failure| failure.within(format_args!("the citation {}", clipped(spelled, 200))))
}

/// A fact that rests on a hidden file may tell what is in it, so it is hidden too.
pub fn cites_hidden(fact: &Fact, context: &Context) -> bool {
    let locate = |citation: &Citation| context.view.locate(&citation.path, FinalLink::Follow);
    fact.citations.iter().any(|citation| locate(citation).is_err_and(|failure| failure.code == Code::PolicyDenied))
}

impl<'a> Sources<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, files: HashMap::new(), others: None, searched_bytes: 0 }
    }

    pub fn is_stale(&mut self, fact: &Fact) -> bool {
        fact.citations.iter().any(|citation| matches!(self.find(citation), CitedText::Gone))
    }

    pub fn find(&mut self, citation: &Citation) -> CitedText {
        let own = self.lines(&citation.path);
        if !citation.is_sealed() {
            let is_there = own.is_some_and(|own| own.bytes_of(citation).is_some());
            return if is_there { CitedText::Unchecked } else { CitedText::Gone };
        }
        let found = own.as_ref().and_then(|own| citation.follow(&citation.path, own));
        found.or_else(|| self.find_elsewhere(citation, own.is_none())).map_or(CitedText::Gone, CitedText::At)
    }

    /// Whether the cited text stands in the file at `path`, its own file being gone.
    pub fn has_moved_to(&mut self, citation: &Citation, path: &RelPath) -> bool {
        let is_gone = self.context.view.locate(&citation.path, FinalLink::Follow).is_ok_and(|it| it.stat.is_none());
        is_gone && self.lines(path.as_str()).is_some_and(|lines| citation.follow(path.as_str(), &lines).is_some())
    }

    /// Looks in files of the same type: first those of the same name, then those that changed last.
    fn find_elsewhere(&mut self, citation: &Citation, file_is_gone: bool) -> Option<Citation> {
        let (old, others) = (Utf8Path::new(&citation.path), self.others());
        let paths = others.iter().map(|(_, path)| path);
        let alike = paths.filter(|path| Utf8Path::new(path.as_str()).extension() == old.extension());
        let (namesakes, rest): (Vec<_>, Vec<_>) = alike.partition(|path| Some(path.name()) == old.file_name());
        let mut found = None;
        for path in namesakes.into_iter().chain(rest).filter(|path| path.as_str() != old) {
            if !self.files.contains_key(path.as_str()) {
                if self.searched_bytes > SEARCH_BYTES || self.context.cancel.requested() {
                    break;
                }
                // Opening a file costs about as much as reading a page of it.
                self.searched_bytes += 4096 + self.context.view.stat(path).ok().flatten().map_or(0, |stat| stat.size);
            }
            let Some(lines) = self.lines(path.as_str()) else { continue };
            let is_telling = |now: &Citation| file_is_gone || lines.bytes_of(now) >= Some(TELLING_BYTES);
            if let Some(now) = citation.follow(path.as_str(), &lines).filter(is_telling)
                && found.replace(now).is_some()
            {
                // With two candidates, neither can be trusted.
                return None;
            }
        }
        found
    }

    fn others(&mut self) -> Rc<[(i64, RelPath)]> {
        let list = || {
            let inventory = self.context.view.tree.inventory();
            let files = inventory.entries().filter(|entry| entry.kind == FileKind::File);
            let mut files: Vec<_> = files.filter_map(|it| Some((it.stamp?.changed_ns(), it.path.clone()))).collect();
            files.sort_unstable_by(|a, b| b.cmp(a));
            files.into()
        };
        self.others.get_or_insert_with(list).clone()
    }

    fn lines(&mut self, path: &str) -> Option<Rc<TrimmedLines>> {
        let view = &self.context.view;
        let read = || {
            // Looking first spares the search for similar names that a missing file's failure makes.
            view.locate(path, FinalLink::Follow).ok()?.stat?;
            Some(Rc::new(TrimmedLines::new(&file_text(view, path, CITED_FILE_BYTES).ok()?.1)))
        };
        self.files.entry(path.to_owned()).or_insert_with(read).clone()
    }
}
