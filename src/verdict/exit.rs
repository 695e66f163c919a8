//! How a command ended.

use std::fmt;

use crate::types::reply::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// A signal counts as 128 plus its number, as in a shell.
    fn code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.saturating_add(128),
        }
    }

    pub(super) fn add_to(self, reply: Reply) -> Reply {
        let reply = reply.data("exit_code", self.code());
        if let Self::Signal(signal) = self { reply.data("signal", signal) } else { reply }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(out, "exit status {code}"),
            Self::Signal(signal) => {
                let name = match signal {
                    libc::SIGABRT => " (SIGABRT)",
                    libc::SIGBUS => " (SIGBUS)",
                    libc::SIGFPE => " (SIGFPE)",
                    libc::SIGILL => " (SIGILL)",
                    libc::SIGKILL => " (SIGKILL)",
                    libc::SIGSEGV => " (SIGSEGV)",
                    libc::SIGTERM => " (SIGTERM)",
                    _ => "",
                };
                write!(out, "killed by signal {signal}{name}")
            }
        }
    }
}
