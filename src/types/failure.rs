//! Why a request was not served, in a form that both a program and a model can act on.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

use crate::types::reply::Reply;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidJson,
    InvalidRequest,
    RequestTooLarge,
    DuplicateId,
    UnknownTool,
    InvalidArguments,
    PathEscape,
    PolicyDenied,
    ApprovalRequired,
    LoopDetected,
    BudgetExhausted,
    SandboxUnavailable,
    NotFound,
    NotAFile,
    NotADirectory,
    Binary,
    TooLarge,
    Encoding,
    NoMatch,
    Ambiguous,
    Exists,
    Stale,
    Syntax,
    NothingToUndo,
    NoCommand,
    Timeout,
    Cancelled,
    ResourceLimit,
    SandboxViolation,
    Io,
    Internal,
}

impl Code {
    /// True when the request was never tried, false when it was tried and failed.
    pub fn is_rejection(self) -> bool {
        use Code::*;
        matches!(
            self,
            InvalidJson
                | InvalidRequest
                | RequestTooLarge
                | DuplicateId
                | UnknownTool
                | InvalidArguments
                | PathEscape
                | PolicyDenied
                | ApprovalRequired
                | LoopDetected
                | BudgetExhausted
                | SandboxUnavailable
        )
    }
}

/// A code, and a reply whose `output` says what went wrong and what to do next.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", reply.output)]
pub struct Failure {
    pub code: Code,
    pub reply: Box<Reply>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self::with_reply(code, Reply::new(message))
    }

    pub fn with_reply(code: Code, reply: Reply) -> Self {
        Self { code, reply: Box::new(reply) }
    }

    pub fn arguments(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    /// `doing` completes "could not ...", as in "read src/lib.rs".
    pub fn io(doing: impl Display, error: impl Into<io::Error>) -> Self {
        use io::ErrorKind::*;
        let error = error.into();
        let advice = match error.kind() {
            PermissionDenied | ReadOnlyFilesystem => "The operating system forbids it; ask the user to allow it.",
            StorageFull | QuotaExceeded | FileTooLarge => "There is no room for it; ask the user to free space.",
            InvalidFilename => "Use a shorter name.",
            _ => "Try again; if it fails the same way, tell the user.",
        };
        Self::new(Code::Io, format!("could not {doing}: {error}. {advice}"))
    }

    pub fn data(mut self, key: &str, value: impl Serialize) -> Self {
        *self.reply = self.reply.data(key, value);
        self
    }

    /// Says which part of a request failed, as in "edit 2 of 3, b.txt".
    pub fn within(mut self, place: impl Display) -> Self {
        self.reply.output = format!("{place}: {}", self.reply.output);
        self
    }
}
