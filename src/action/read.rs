use std::io::{self, Cursor, Read as _};
use std::num::NonZeroU64;

use cap_std::fs::{File, FileExt};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::dependency::Dependency;
use super::find_definitions::file_defining;
use super::folder_outline::folder_outline;
use super::image::read_image;
use super::notebook::{NOTEBOOK_NOTE, is_notebook};
use super::plan::{Answer, Plan};
use super::read_structure::{file_outline, file_symbol, paged};
use super::structure::SymbolText;
use super::tool::Action;
use super::view::{View, is_log};
use crate::history::seen::{FilePart, SeenPart};
use crate::jail::{FileKind, Stat};
use crate::syntax::{Language, SOURCE_BYTES};
use crate::text::{PageRequest, TextPage, read_page};
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::limits::EDIT_FILE_BYTES;
use crate::types::path::RelPath;
use crate::types::reply::Reply;

/// Files up to this size are read in one call, and their cursors go by content, which no timestamp can fool.
const SMALL_FILE_BYTES: u64 = 256 * 1024;

/// Read a text file, or a test log such as log://1. Gives the exact text, a page at a time.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// File, from the workspace root
    path: String,
    /// First line (default 1); negative counts from the end
    line: Option<i64>,
    /// How many lines (default all)
    lines: Option<NonZeroU64>,
    /// Prefix line numbers, which are not part of the text
    #[serde(default)]
    numbers: bool,
    /// outline lists the definitions in a file or folder
    view: Option<ReadView>,
    /// Only this definition, as name or Outer.name; path may be a folder
    symbol: Option<String>,
    /// From a cut result's note
    cursor: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ReadView {
    Text,
    Outline,
    Image,
}

impl Action for Read {
    fn plan(mut self, context: &Context) -> Result<Plan> {
        self.cursor = given(self.cursor);
        let dependency = Dependency::holding(&self.path, context)?;
        let outside = dependency.as_ref().map(|dependency| dependency.view(context));
        let view = outside.as_ref().unwrap_or(&context.view);
        let is_outside = dependency.is_some();
        let ignored = || dependency.as_ref().is_some_and(Dependency::ignores_everything);
        match (self.view.unwrap_or(ReadView::Text), given(self.symbol.take())) {
            (ReadView::Text, None) => self.text(view, is_outside, context),
            _ if is_log(&self.path) => Err(Failure::arguments("a log is plain text. Leave out `view` and `symbol`.")),
            (ReadView::Text, Some(symbol)) => {
                let path = match view.find(&self.path)? {
                    (folder, stat) if stat.kind == FileKind::Folder => {
                        file_defining(&symbol, folder, ignored(), view, context)?
                    }
                    (file, _) => file.path,
                };
                self.definition(&path, &symbol, view, is_outside, context)
            }
            (_, Some(_)) => {
                Err(Failure::arguments("`symbol` gives a definition's text. Leave out `view` or `symbol`."))
            }
            (ReadView::Outline, None) => self.outline(view, ignored(), context),
            (ReadView::Image, None) => read_image(&self.path, view),
        }
        .map(Plan::Answer)
    }

    fn is_repeatable(&self) -> bool {
        !is_log(&self.path)
    }
}

impl Read {
    fn outline(&self, view: &View, ignored: bool, context: &Context) -> Result<Answer> {
        let outline = match view.find(&self.path)? {
            (folder, stat) if stat.kind == FileKind::Folder => folder_outline(folder, ignored, view, context)?,
            (file, _) => file_outline(&file.path, view, context)?,
        };
        paged(outline, self.cursor.as_deref(), context.max_output())
    }

    fn definition(
        mut self,
        path: &RelPath,
        symbol: &str,
        view: &View,
        is_outside: bool,
        context: &Context,
    ) -> Result<Answer> {
        let (name, lines) = match file_symbol(path, symbol, view, context)? {
            SymbolText::Decoded(reply) => return paged(reply, self.cursor.as_deref(), context.max_output()),
            SymbolText::Lines { name, lines, .. } => (name, lines),
        };
        self.path = view.spelled(path);
        let mut notes = vec![format!("{name} is lines {} to {} of {}.", lines.start(), lines.end(), self.path)];
        if self.line.take().is_some() | self.lines.take().is_some() {
            notes.push("With `symbol`, `line` and `lines` are not used.".to_owned());
        }
        if self.cursor.is_none() {
            (self.line, self.lines) = (Some(*lines.start() as i64), NonZeroU64::new(lines.count() as u64));
        }
        let mut answer = self.text(view, is_outside, context)?;
        answer.reply.notes.splice(..0, notes);
        Ok(answer)
    }

    fn text(&self, view: &View, is_outside: bool, context: &Context) -> Result<Answer> {
        let (path, file, stat) = match view.log(&self.path) {
            Some(log) => (None, log?, None),
            None => {
                let (found, stat) = view.find(&self.path)?;
                let (file, stat) = view.open(&found.path, stat)?;
                (Some(found.path), file, Some(stat))
            }
        };
        let name = || path.as_ref().map_or(self.path.clone(), |path| view.spelled(path));
        let unreadable = |error| Failure::io(format_args!("read {}", name()), error);
        let source = Source::new(file, stat).map_err(unreadable)?;
        let page = self.page(&source, path.is_none(), context).map_err(|failure| failure.within(name()))?;

        let part = source.part(&page).map_err(unreadable)?;
        let next = page.next.map(|position| format!("{}:{position}", source.version()));
        let mut reply = Reply::new(page.output).notes(page.notes).data("encoding", page.charset.name());
        if self.cursor.is_some() && (self.line.is_some() || self.lines.is_some()) {
            reply = reply.note("This goes on from `cursor`; to read from another `line`, leave that out.");
        }
        if let (Some(first), Some(last), Some(_)) = (page.first_line, page.last_line, &next) {
            reply = reply.note(format!("This page has lines {first} to {last} of a file of {} bytes.", source.size()));
        }
        let has_outline = source.size() <= SOURCE_BYTES as u64 && path.as_ref().and_then(Language::outlined).is_some();
        if has_outline && next.is_some() && self.cursor.is_none() && self.lines.is_none() {
            reply = reply.note("\"view\": \"outline\" lists its definitions, and `symbol` reads one.");
        }
        if is_notebook(&self.path) && self.cursor.is_none() {
            reply = reply.note(NOTEBOOK_NOTE);
        }
        let seen = path.filter(|_| !is_outside).zip(part).map(|(path, part)| SeenPart { path, part });
        Ok(Answer { reply, next, seen })
    }

    fn page(&self, source: &Source, assume_text: bool, context: &Context) -> Result<TextPage> {
        let resume = self.cursor.as_deref().map(|cursor| {
            let parts = cursor.split_once(':').and_then(|(version, position)| Some((version, position.parse().ok()?)));
            match parts {
                Some((version, position)) if version == source.version() => Ok(position),
                Some(_) => Err(Failure::new(
                    Code::Stale,
                    "the file has changed since that cursor was given. Read it again without `cursor`.",
                )),
                None => Err(Failure::arguments(
                    "that `cursor` is not one that `read` gave. Copy it exactly, or leave it out.",
                )),
            }
        });
        let request = PageRequest {
            // Models that count from 0 mean the first line.
            line: self.line.filter(|&line| line != 0).unwrap_or(1),
            lines: self.lines.map(NonZeroU64::get),
            numbers: self.numbers,
            resume: resume.transpose()?,
            max_bytes: context.max_output(),
            assume_text,
        };
        match source {
            Source::Small(bytes) => read_page(&mut Cursor::new(bytes), source.size(), &request, context.cancel),
            Source::Large(file, stat) => read_page(&mut &*file, stat.size, &request, context.cancel),
        }
    }
}

enum Source {
    Small(Vec<u8>),
    Large(File, Stat),
}

impl Source {
    fn new(file: File, stat: Option<Stat>) -> io::Result<Self> {
        let stat = stat.map_or_else(|| Stat::of(&file), Ok)?;
        if stat.size > SMALL_FILE_BYTES {
            return Ok(Self::Large(file, stat));
        }
        let mut bytes = Vec::with_capacity(stat.size as usize);
        file.take(stat.size).read_to_end(&mut bytes)?;
        Ok(Self::Small(bytes))
    }

    fn size(&self) -> u64 {
        match self {
            Self::Small(bytes) => bytes.len() as u64,
            Self::Large(_, stat) => stat.size,
        }
    }

    fn version(&self) -> String {
        match self {
            Self::Small(bytes) => Digest::of(bytes).short(),
            Self::Large(_, stat) => Digest::of_json(&(stat.inode, stat.size, stat.modified, stat.changed)).short(),
        }
    }

    /// The bytes behind a page, for `write`. `None` if they could never matter, or changed while they were read.
    fn part(&self, page: &TextPage) -> io::Result<Option<FilePart>> {
        let (start, end) = (page.bytes.start, page.bytes.end);
        let digest = match self {
            Self::Small(bytes) => bytes.get(start as usize..end as usize).map(Digest::of),
            Self::Large(_, stat) if stat.size > EDIT_FILE_BYTES => None,
            Self::Large(file, stat) => {
                let mut bytes = vec![0; end.saturating_sub(start) as usize];
                (file.read_exact_at(&mut bytes, start).is_ok() && Stat::of(file)? == *stat).then(|| Digest::of(&bytes))
            }
        };
        Ok(digest.map(|digest| FilePart { start, end, file_size: self.size(), digest }))
    }
}
