//! Works out whether a hunk starts inside a comment or a string, from the hunk alone.

use super::dialect::{Dialect, PYTHON, Quote, RUST, leads_expression, raw};
use super::lexer::tokens;
use super::token::{Kind, Token};
use crate::text::is_among;

/// This many plain words in a row are a sentence, not code.
const SENTENCE_WORDS: usize = 4;

/// The tokens of lines from the middle of a file.
pub fn hunk_tokens(text: &str, dialect: &Dialect) -> Vec<Token> {
    let as_code = tokens(text, dialect, None);
    let open = open_comment(text, dialect, &as_code).or_else(|| open_raw_string(text, dialect));
    match open.or_else(|| open_string(text, dialect, &as_code)) {
        Some(quote) => tokens(text, dialect, Some(quote)),
        None => as_code,
    }
}

/// A comment is open if one closes that never opened, or if every line starts with a star.
fn open_comment(text: &str, dialect: &Dialect, as_code: &[Token]) -> Option<Quote> {
    dialect.block_comment.filter(|marks| marks.0 == "/*")?;
    let has_star = |line: &str| line == "*" || line.starts_with("* ");
    let is_open = match text.find("*/") {
        None => text.lines().map(str::trim).all(has_star),
        Some(end) => {
            let ends_line = text[end + 2..].lines().next().is_none_or(|rest| rest.trim().is_empty());
            let is_code = as_code.iter().any(|token| token.range().start == end);
            let in_line_comment = text[..end].rsplit('\n').next().is_some_and(|it| it.trim_start().starts_with("//"));
            let starts_with_star = text.lines().next().map(str::trim).is_some_and(has_star);
            starts_with_star || (ends_line && !in_line_comment && (is_code || !text[..end].contains("/*")))
        }
    };
    is_open.then(|| raw("*/"))
}

/// In Rust, `"#` ends a string that may hold plain quotes.
fn open_raw_string(text: &str, dialect: &Dialect) -> Option<Quote> {
    let (before, after) = text.split_once("\"#").filter(|_| dialect.is(RUST))?;
    (!before.contains("#\"") && after.starts_with([';', ',', ')', '.', '\n'])).then(|| raw("\"#"))
}

/// A string is open if the first mark of a long string stands where one would close.
fn open_string(text: &str, dialect: &Dialect, as_code: &[Token]) -> Option<Quote> {
    let long = || dialect.quotes.iter().filter(|quote| quote.spans_lines && quote.open == quote.close);
    let first = as_code.iter().enumerate().filter(|(_, token)| token.kind == Kind::Text).find_map(|(index, token)| {
        let literal = token.text(text).trim_start_matches(|it: char| it.is_ascii_alphabetic());
        let quote = long().find(|quote| literal.starts_with(quote.open))?;
        Some((index, token.range().end - literal.len(), *quote))
    });
    let leading = &as_code[..first.map_or(as_code.len(), |it| it.0)];
    if dialect.is(PYTHON) && has_sentence(text, leading) {
        // An apostrophe in the sentence may have hidden the closing mark from the lexer.
        return long().min_by_key(|quote| text.find(quote.close).unwrap_or(usize::MAX)).copied();
    }
    let (_, at, quote) = first?;
    closes(text, at, quote).then_some(quote)
}

fn closes(text: &str, at: usize, quote: Quote) -> bool {
    let (before, after) = (&text[..at], &text[at + quote.open.len()..]);
    let rest = after.lines().next().unwrap_or_default().trim();
    let lead = before.rsplit('\n').next().unwrap_or_default().trim_start();
    let invites = |code: &str| code.trim_end().ends_with(['=', '(', '[', '{', ',', ':', '+', '?']);
    let last_word = lead.trim_end().rsplit(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
    let is_unpaired = after.matches(quote.close).count().is_multiple_of(2);
    if rest.contains(quote.close) || invites(lead) || lead.trim_end().ends_with("=>") {
        false
    } else if !rest.is_empty() {
        rest.starts_with([';', ')', ',', ']', '}', '#']) || rest.starts_with(".format(") || rest.starts_with("% ")
    } else if !lead.is_empty() {
        // A word that touches the mark is a prefix or a template's tag.
        let is_tag = lead.ends_with(char::is_alphanumeric) && (quote.hole.is_some() || last_word.len() <= 2);
        !is_tag && !leads_expression(last_word) && (is_unpaired || !lead.ends_with(' '))
    } else if before.trim().is_empty() {
        after.lines().nth(1).is_none_or(|next| next.trim().is_empty()) || is_unpaired
    } else {
        !invites(before)
    }
}

fn has_sentence(text: &str, tokens: &[Token]) -> bool {
    let is_plain = |token: &Token| {
        let word = token.text(text);
        token.kind == Kind::Word && !leads_expression(word) && !is_among("import def class except", word)
    };
    let is_sentence = |run: &[Token]| {
        let is_words = run.iter().all(|it| it.kind == Kind::Word) && run[1..].iter().all(|it| !it.starts_line);
        is_words && run.windows(2).any(|pair| pair.iter().all(is_plain))
    };
    tokens.windows(SENTENCE_WORDS).any(is_sentence)
        || text.lines().next().is_some_and(|it| it.trim().starts_with(">>> "))
}
