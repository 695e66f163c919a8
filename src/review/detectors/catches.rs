//! The ways to catch an error and do nothing. A comment in the handler is taken as the reason, and excuses it.

use super::dialect::{C, CSHARP, GO, JAVA, JS, PHP, PYTHON, RUBY, RUST};
use super::sequence::{Match, Row};
use super::token::Kind;
use crate::text::is_among;

/// Python uses these to say that something is absent or over, so to pass is to handle them.
const SIGNALS: &str = "ImportError ModuleNotFoundError StopIteration StopAsyncIteration GeneratorExit SystemExit \
    KeyboardInterrupt CancelledError KeyError IndexError AttributeError NameError LookupError FileNotFoundError \
    FileExistsError ProcessLookupError BlockingIOError InterruptedError Empty DoesNotExist";

pub const EMPTY_CATCHES: &[Row] = &[
    (JS | JAVA | C | CSHARP | PHP, "catch (..)? { ;? }", is_silent_block),
    (JS, ". catch ( async? (..) = > { } )", is_unexplained),
    (JS, ". catch ( NAME = > { } )", is_unexplained),
    (JS, ". catch ( function NAME? (..) { } )", is_unexplained),
    (PYTHON, "except (..)? .. : pass", is_silent_suite),
    (PYTHON, "except (..)? .. : . . .", is_silent_suite),
    (RUST, "Err ( _|_e|_err ) = > { }", is_unexplained),
    (RUST, "Err ( _|_e|_err ) = > ( )", is_unexplained),
    (RUST, "if let Err ( NAME ) = .. { }", |it| is_unexplained(it) && !it.is_followed_by("else")),
    (GO, "err ! = nil { }", |it| is_unexplained(it) && !it.is_followed_by("else")),
    (GO, "func ( ) { _? =? recover ( ) }", is_unexplained),
    (RUBY, "rescue NAME? =? >? NAME? end", |it| is_unexplained(it) && has_no_body(it)),
];

fn is_unexplained(found: &Match) -> bool {
    let (passage, last) = (found.passage, found.tokens.end - 1);
    // Long headers are rare, and a bound keeps nested ones linear.
    let has_comment = found.tokens.clone().skip(1).rev().take(32).any(|index| passage.tokens[index].follows_comment);
    let rest = passage.text[passage.tokens[last].range().end..].trim_start_matches([' ', '\t', ';', ',']);
    !has_comment && !["//", "/*", "#"].iter().any(|mark| rest.starts_with(mark))
}

fn is_silent_block(found: &Match) -> bool {
    // A test that expects the error ends its `try` with `fail()`.
    let expects_error = (2..8).any(|places| found.before(places) == "fail");
    let is_named_so = found.has("ignored ignore expected unused");
    matches!(found.before(1), "}" | "") && !expects_error && !is_named_so && is_unexplained(found)
}

fn is_silent_suite(found: &Match) -> bool {
    let passage = found.passage;
    let column = |index: usize| passage.tokens[index].range().start - passage.line_of(index).range.start;
    let next = found.tokens.end;
    let ends_suite =
        passage.tokens.get(next).is_none_or(|it| it.starts_line && column(next) <= column(found.tokens.start));
    // With an `else`, the handler is one branch of a choice.
    let has_else = passage.word(next) == "else" && column(next) == column(found.tokens.start);
    passage.tokens[found.tokens.start].starts_line
        && ends_suite
        && !has_else
        && !catches_signals(found)
        && is_unexplained(found)
}

fn catches_signals(found: &Match) -> bool {
    let passage = found.passage;
    let header = found.tokens.clone().skip(1).take_while(|&index| !matches!(passage.word(index), ":" | "as"));
    let mut types = header.filter(|&it| passage.kind(it) == Some(Kind::Word) && passage.word(it + 1) != ".").peekable();
    types.peek().is_some() && types.all(|index| is_among(SIGNALS, passage.word(index)))
}

fn has_no_body(found: &Match) -> bool {
    let mut header = found.tokens.start + 1..found.tokens.end - 1;
    !found.has("LoadError") && header.all(|index| !found.passage.tokens[index].starts_line)
}
