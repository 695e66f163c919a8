//! The shell's side of parsing: it starts the worker at first use, bounds each parse, and remembers recent answers.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::analyse::{Analysis, SourceQuestion, analyse};
use super::language::Language;
use super::recent_trees::RecentTrees;
use crate::host::worker::WorkerProcess;
use crate::types::cancel::{Cancel, cancelled};
use crate::types::digest::Digest;
use crate::types::failure::{Code, Failure};
use crate::types::limits::MIB;

pub const SOURCE_BYTES: usize = 2 * MIB;
const PARSE_TIME: Duration = Duration::from_secs(5);
const WORKER: &str = "action-shell-parser";
/// The size of the remembered answers, as the worker sent them.
const REMEMBERED_BYTES: usize = MIB;
/// A worker keeps the memory of its largest tree, so it is let go after a text of this size.
const RETIRING_BYTES: usize = MIB / 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unparsed {
    #[error("it is over {} MiB, the most that is parsed", SOURCE_BYTES / MIB)]
    TooLarge,
    #[error("parsing it took over {} seconds", PARSE_TIME.as_secs())]
    TooSlow,
    #[error("the parser ran out of memory or failed on it")]
    Crashed,
    #[error("the parser's process could not be started ({0})")]
    NotStarted(ErrorKind),
    #[error("there was no time left to parse it")]
    Stopped,
}

impl From<Unparsed> for Failure {
    fn from(why: Unparsed) -> Self {
        let code = match why {
            Unparsed::Stopped => return cancelled(),
            Unparsed::TooLarge => Code::TooLarge,
            Unparsed::TooSlow => Code::Timeout,
            Unparsed::Crashed => Code::ResourceLimit,
            Unparsed::NotStarted(_) => Code::Io,
        };
        Self::new(code, format!("{why}. Use `search`, and `read` with `line`, in place of an outline or `symbol`."))
    }
}

/// A cancellation that also comes by itself, after a time.
pub struct Deadline<'a>(Instant, &'a dyn Cancel);

impl<'a> Deadline<'a> {
    pub fn after(time: Duration, cancel: &'a dyn Cancel) -> Self {
        Self(Instant::now() + time, cancel)
    }
}

impl Cancel for Deadline<'_> {
    fn requested(&self) -> bool {
        Instant::now() >= self.0 || self.1.requested()
    }
}

type Parsed = Result<Arc<Analysis>, Unparsed>;

/// Costs nothing until it is asked.
#[derive(Default)]
pub struct SourceParser(RefCell<ParserState>);

#[derive(Default)]
struct ParserState {
    worker: Option<WorkerProcess>,
    /// By the request's digest. One edit's new text is the next one's old text.
    answers: HashMap<Digest, Parsed>,
    answer_bytes: usize,
}

impl SourceParser {
    /// Gives an exit status if this process was started as the worker.
    pub fn enter() -> Option<u8> {
        let mut recent = RecentTrees::default();
        WorkerProcess::serve(WORKER, |request| answer(request, &mut recent))
    }

    pub fn symbols(&self, language: Language, text: &str, stop: &dyn Cancel) -> Parsed {
        self.ask(language, SourceQuestion::Symbols, text, stop)
    }

    pub fn symbols_and_faults(&self, language: Language, text: &str, stop: &dyn Cancel) -> Parsed {
        self.ask(language, SourceQuestion::SymbolsAndFaults, text, stop)
    }

    /// Also gives the symbols.
    pub fn mentions(&self, language: Language, text: &str, names: &[String], stop: &dyn Cancel) -> Parsed {
        self.ask(language, SourceQuestion::Mentions(names.to_vec()), text, stop)
    }

    fn ask(&self, language: Language, question: SourceQuestion, text: &str, stop: &dyn Cancel) -> Parsed {
        if text.len() > SOURCE_BYTES {
            return Err(Unparsed::TooLarge);
        }
        let request = format!("{}\n{text}", serde_json::json!([language, question])).into_bytes();
        let (key, mut state) = (Digest::of(&request), self.0.borrow_mut());
        if let Some(known) = state.answers.get(&key) {
            return known.clone();
        }
        let reply = state.exchange(&request, stop);
        if let Err(why @ (Unparsed::Stopped | Unparsed::NotStarted(_))) = reply {
            return Err(why);
        }
        let size = reply.as_ref().map_or(0, Vec::len);
        let parsed = reply.and_then(|it| serde_json::from_slice(&it).map(Arc::new).map_err(|_| Unparsed::Crashed));
        if state.answer_bytes + size > REMEMBERED_BYTES {
            (state.answers, state.answer_bytes) = Default::default();
        }
        if size <= REMEMBERED_BYTES {
            state.answer_bytes += size;
            state.answers.insert(key, parsed.clone());
        }
        parsed
    }
}

impl ParserState {
    fn exchange(&mut self, request: &[u8], stop: &dyn Cancel) -> Result<Vec<u8>, Unparsed> {
        // There, the running binary is a test harness and cannot be the worker.
        if cfg!(any(test, fuzzing)) {
            return answer(request, &mut RecentTrees::default()).ok_or(Unparsed::Crashed);
        }
        if stop.requested() {
            return Err(Unparsed::Stopped);
        }
        self.worker.take_if(|worker| !worker.is_alive());
        let worker = self.worker.take().map_or_else(|| WorkerProcess::start(WORKER), Ok);
        let mut worker = worker.map_err(|error| Unparsed::NotStarted(error.kind()))?;
        let reply = worker.ask(request, &Deadline::after(PARSE_TIME, stop)).map_err(|error| match error.kind() {
            ErrorKind::TimedOut if stop.requested() => Unparsed::Stopped,
            ErrorKind::TimedOut => Unparsed::TooSlow,
            _ => Unparsed::Crashed,
        })?;
        self.worker = Some(worker).filter(|_| request.len() < RETIRING_BYTES);
        Ok(reply)
    }
}

fn answer(request: &[u8], recent: &mut RecentTrees) -> Option<Vec<u8>> {
    let (head, text) = str::from_utf8(request).ok()?.split_once('\n')?;
    let (language, question) = serde_json::from_str(head).ok()?;
    serde_json::to_vec(&analyse(language, &question, text, recent)).ok()
}
