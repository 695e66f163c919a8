use std::io::Cursor;
use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::given;
use super::context::Context;
use super::inquiry::Inquiry;
use super::plan::{Answer, Plan};
use super::tool::Action;
use crate::git::{self, CommitId, CommittedEntry, GitProgram, RepositoryView, Revisions};
use crate::jail::{FileKind, FinalLink};
use crate::text::{PageRequest, read_page};
use crate::types::cancel::Cancel;
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure, Result};
use crate::types::reply::Reply;

/// Commits on a page of `log`, unless `lines` says otherwise.
const LOG_PAGE: usize = 30;

/// Read git's state and history.
#[derive(Deserialize, JsonSchema)]
pub struct Git {
    op: GitOp,
    path: Option<String>,
    /// Default HEAD. A..B for diff or log; REV:path shows a file
    rev: Option<String>,
    line: Option<u64>,
    lines: Option<NonZeroU64>,
    cursor: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum GitOp {
    Status,
    Diff,
    Log,
    Show,
    Blame,
}

/// A call, checked as far as it can be without git.
struct GitQuestion {
    op: GitOp,
    view: RepositoryView,
    /// What is at the path now.
    kind: Option<FileKind>,
    /// Empty if none was given.
    rev: String,
    /// It was spelled `REV:path`.
    names_content: bool,
    line: u64,
    lines: Option<u64>,
    cursor: Option<GitCursor>,
    max_bytes: usize,
}

struct GitCursor {
    /// Tells the result that it belongs to from any other.
    version: String,
    /// Commits of a log that earlier pages had.
    skipped: usize,
    /// Where to go on in the text. Empty for its start.
    position: String,
}

impl Action for Git {
    fn plan(self, context: &Context) -> Result<Plan> {
        let (mut rev, mut path) = (given(self.rev).unwrap_or_default().trim().to_owned(), given(self.path));
        let content = rev.split_once(':').filter(|(commit, _)| self.op == GitOp::Show && !commit.is_empty());
        let names_content = content.is_some();
        if let Some((commit, inner)) = content {
            if path.is_some_and(|path| path != inner) {
                return Err(Failure::arguments("`rev` already names a path after its colon. Leave `path` out."));
            }
            (rev, path) = (commit.to_owned(), Some(inner.to_owned()));
        }
        git::check_spelling(&rev)?;
        let path = path.unwrap_or_default();
        // git tracks a symlink itself, and never what it leads to.
        let found = context.view.locate(&path, FinalLink::Keep)?;
        let kind = found.stat.map(|stat| stat.kind);
        match self.op {
            GitOp::Status if !matches!(rev.as_str(), "" | "HEAD") => {
                return Err(Failure::arguments("`status` takes no `rev`. Use `diff` to compare with a commit."));
            }
            GitOp::Blame if matches!(kind, Some(FileKind::Folder | FileKind::Special)) => {
                return Err(Failure::new(Code::NotAFile, "`blame` needs a file. Name one as `path`."));
            }
            GitOp::Blame if kind.is_none() && rev.is_empty() => return Err(context.view.not_found(&found.path)),
            _ => {}
        }
        let question = GitQuestion {
            op: self.op,
            view: context.view.repository_view(found.path, context.policy.files.clone())?,
            kind,
            rev,
            names_content,
            line: self.line.unwrap_or(1).clamp(1, i32::MAX as u64),
            lines: self.lines.map(|lines| lines.get().min(i32::MAX as u64)),
            cursor: given(self.cursor).as_deref().map(GitCursor::parse).transpose()?,
            max_bytes: context.max_output(),
        };
        Ok(Plan::Inquiry(Inquiry::new(move |access, cancel| {
            let git = GitProgram::new(access, &question.view.repository, &question.view.location, cancel)?;
            question.answer(&git, cancel)
        })))
    }

    /// A copy of the tree need not have the same history, or any.
    fn is_repeatable(&self) -> bool {
        false
    }
}

impl GitQuestion {
    fn answer(&self, git: &GitProgram, cancel: &dyn Cancel) -> Result<Answer> {
        let Self { view, rev, .. } = self;
        let window = self.window();
        let mut answer = match self.op {
            GitOp::Status => self.text_page(git::status(git, view)?, window, cancel),
            GitOp::Diff => self.text_page(git::diff(git, view, rev)?, window, cancel),
            GitOp::Log => self.log(git, cancel),
            GitOp::Show => self.show(git, cancel),
            GitOp::Blame => {
                let commit = (!rev.is_empty()).then(|| CommitId::of(rev, git)).transpose()?;
                let reply = git::blame(git, view, commit.as_ref(), self.line, self.lines)?;
                self.text_page(reply, PageRequest { line: 1, lines: None, ..window }, cancel)
            }
        }?;
        // A misspelt path must not pass for one with no changes.
        if self.kind.is_none() && self.cursor.is_none() {
            answer.reply.notes.push(format!("{} does not exist in the working tree.", view.path));
        }
        Ok(answer)
    }

    fn show(&self, git: &GitProgram, cancel: &dyn Cancel) -> Result<Answer> {
        let (commit, path) = (CommitId::of(&self.rev, git)?, &self.view.path);
        let mut reply = Reply::default();
        if !self.names_content {
            if let Some(reply) = git::show(git, &self.view, &commit)? {
                return self.text_page(reply, self.window(), cancel);
            }
            reply = reply.note(format!("That commit changed nothing that can be shown in {path}"));
        }
        let stored = git::stored_at(git, &self.view, &commit)?.ok_or_else(|| {
            let message =
                format!("that commit has no {path}. `log` with that `path` lists the commits that changed it.");
            Failure::new(Code::NotFound, message)
        })?;
        match stored {
            CommittedEntry::File(bytes) => {
                reply.notes.iter_mut().for_each(|note| *note += ", so this is the file as it was then.");
                let request = PageRequest { assume_text: false, ..self.window() };
                self.page(&bytes, &Digest::of(&bytes).short(), reply, request, cancel).map_err(|it| it.within(path))
            }
            CommittedEntry::Folder(entries) if self.names_content => {
                self.text_page(Reply::new(entries), self.window(), cancel)
            }
            CommittedEntry::Folder(_) => {
                let note = "That commit changed nothing that can be shown here. `log` lists the commits that did.";
                Ok(Answer { reply: Reply::default().note(note), ..Answer::default() })
            }
        }
    }

    fn log(&self, git: &GitProgram, cancel: &dyn Cancel) -> Result<Answer> {
        let revisions = Revisions::of(&self.rev, git)?;
        let version = Digest::of_json(&(revisions.argument(), &self.view.path)).short();
        let start = self.cursor.as_ref().map_or(0, |cursor| cursor.skipped).saturating_add(self.line as usize - 1);
        let count = self.lines.map_or(LOG_PAGE, |lines| lines as usize);
        let end = start.saturating_add(count);
        let is_file = self.kind == Some(FileKind::File);
        let commits = git::log(git, &self.view, &revisions, is_file, end.saturating_add(1))?;
        let text: String = commits.iter().skip(start).take(count).map(String::as_str).collect();
        let note = text.is_empty().then(|| "There is no commit to list.".to_owned());
        let request = PageRequest { line: 1, lines: None, ..self.window() };
        let mut answer = self.page(text.as_bytes(), &version, Reply::default().notes(note), request, cancel)?;
        if answer.next.is_none() && self.lines.is_none() && commits.len() > end {
            answer.next = Some(format!("{version}:{}:", end + 1 - self.line as usize));
        }
        Ok(answer)
    }

    fn window(&self) -> PageRequest {
        let (line, lines, max_bytes) = (self.line as i64, self.lines, self.max_bytes);
        PageRequest { line, lines, numbers: false, resume: None, max_bytes, assume_text: true }
    }

    fn text_page(&self, mut reply: Reply, request: PageRequest, cancel: &dyn Cancel) -> Result<Answer> {
        let text = std::mem::take(&mut reply.output).into_bytes();
        self.page(&text, &Digest::of(&text).short(), reply, request, cancel)
    }

    /// Puts a page of `bytes` into `reply`.
    fn page(
        &self,
        bytes: &[u8],
        version: &str,
        mut reply: Reply,
        mut request: PageRequest,
        cancel: &dyn Cancel,
    ) -> Result<Answer> {
        let mut skipped = 0;
        if let Some(cursor) = &self.cursor {
            if cursor.version != version {
                let message = "the result has changed since that cursor was given. Call `git` again without it.";
                return Err(Failure::new(Code::Stale, message));
            }
            request.resume = (!cursor.position.is_empty()).then(|| cursor.position.parse()).transpose()?;
            skipped = cursor.skipped;
        }
        if bytes.is_empty() && !reply.notes.is_empty() {
            return Ok(Answer { reply, ..Answer::default() });
        }
        let page = read_page(&mut Cursor::new(bytes), bytes.len() as u64, &request, cancel)?;
        reply.output = page.output;
        let next = page.next.map(|position| format!("{version}:{skipped}:{position}"));
        Ok(Answer { reply: reply.notes(page.notes), next, seen: None })
    }
}

impl GitCursor {
    fn parse(cursor: &str) -> Result<Self> {
        let parsed = cursor.split_once(':').and_then(|(version, rest)| {
            let (skipped, position) = rest.split_once(':')?;
            Some(Self { version: version.to_owned(), skipped: skipped.parse().ok()?, position: position.to_owned() })
        });
        let advice = "Copy it exactly, or leave it out";
        parsed.ok_or_else(|| Failure::arguments(format!("that `cursor` is not one that `git` gave. {advice}.")))
    }
}
