//! The tokens of C and C++, without directives, and with one branch of each `#if` whose branches cannot all stand.

use std::ops::Range;

use crate::syntax::brackets::opener_of;

const PAIRS: [&str; 9] = ["::", "->", "==", "!=", "<=", ">=", "&&", "||", "<<"];

#[derive(Clone, Copy, PartialEq)]
pub enum Branch {
    First,
    Last,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CTokenKind {
    Word,
    Literal,
    Punctuation,
}

#[derive(Clone, Copy)]
pub struct CToken<'a> {
    pub kind: CTokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl CToken<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.kind == CTokenKind::Word
    }

    pub fn is_macro_like(&self) -> bool {
        self.is_word() && self.text.len() > 1 && !self.text.bytes().any(|byte| byte.is_ascii_lowercase())
    }

    pub fn bracket(&self) -> Option<u8> {
        self.text.bytes().next().filter(|byte| b"()[]{}".contains(byte))
    }
}

#[derive(Default)]
pub struct Lexed<'a> {
    pub tokens: Vec<CToken<'a>>,
    pub comments: Vec<Range<usize>>,
    /// Each `#define`: its name, and all of it.
    pub macros: Vec<(CToken<'a>, Range<usize>)>,
    /// Where each thing starts that has no end, and what it is.
    pub unclosed: Vec<(usize, &'static str)>,
}

struct Conditional {
    offset: usize,
    /// The index of each branch's first token.
    starts: Vec<usize>,
    /// This branch is `#if 0`, which may hold anything.
    is_dead: bool,
}

struct CLexer<'a> {
    text: &'a str,
    at: usize,
    lexed: Lexed<'a>,
    open: Vec<Conditional>,
    branch: Branch,
}

pub fn lex(text: &str, branch: Branch) -> Lexed<'_> {
    let mut lexer = CLexer { text, at: 0, lexed: Lexed::default(), open: Vec::new(), branch };
    while let Some(token) = lexer.token(false) {
        if token.text == "#" {
            lexer.directive(token.start);
        } else if !lexer.is_dead() {
            if token.text.starts_with('"') && (token.text.len() == 1 || !token.text.ends_with('"')) {
                lexer.lexed.unclosed.push((token.start, "a string"));
            }
            lexer.lexed.tokens.push(token);
        }
    }
    lexer.lexed.unclosed.extend(lexer.open.iter().map(|conditional| (conditional.offset, "`#if`")));
    lexer.lexed
}

impl<'a> CLexer<'a> {
    fn is_dead(&self) -> bool {
        self.open.last().is_some_and(|conditional| conditional.is_dead)
    }

    fn token(&mut self, within_line: bool) -> Option<CToken<'a>> {
        loop {
            let (start, rest) = (self.at, &self.text[self.at..]);
            let (kind, length) = match rest.as_bytes() {
                [] => return None,
                [b'\n', ..] if within_line => return None,
                [b'\\', b'\n', ..] => (None, 2),
                [b'\\', b'\r', b'\n', ..] => (None, 3),
                [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
                [b'/', b'/', ..] => (None, self.comment(rest.find('\n').unwrap_or(rest.len()))),
                [b'/', b'*', ..] => {
                    let length = rest[2..].find("*/").map(|end| end + 4);
                    self.lexed.unclosed.extend(length.is_none().then_some((start, "a comment")));
                    (None, self.comment(length.unwrap_or(rest.len())))
                }
                [b'"' | b'\'', ..] => (Some(CTokenKind::Literal), quoted_length(rest.as_bytes())),
                [b'0'..=b'9', ..] => (Some(CTokenKind::Literal), word_length(rest, b"'.")),
                _ => match word_length(rest, b"") {
                    0 => (Some(CTokenKind::Punctuation), 1 + usize::from(PAIRS.iter().any(|it| rest.starts_with(it)))),
                    word => raw_string_length(rest, word)
                        .map_or((Some(CTokenKind::Word), word), |raw| (Some(CTokenKind::Literal), raw)),
                },
            };
            self.at += length;
            if let Some(kind) = kind {
                return Some(CToken { kind, text: &rest[..length], start });
            }
        }
    }

    fn comment(&mut self, length: usize) -> usize {
        self.lexed.comments.push(self.at..self.at + length);
        length
    }

    fn directive(&mut self, offset: usize) {
        let words: Vec<_> = std::iter::from_fn(|| self.token(true)).collect();
        let (next, word) = (self.lexed.tokens.len(), |index: usize| words.get(index).map_or("", |word| word.text));
        match word(0) {
            "define" if words.len() > 1 && !self.is_dead() => self.lexed.macros.push((words[1], offset..self.at)),
            "if" | "ifdef" | "ifndef" => {
                let is_dead = self.is_dead() || word(1) == "0" && words.len() == 2;
                self.open.push(Conditional { offset, starts: if is_dead { Vec::new() } else { vec![next] }, is_dead });
            }
            "else" | "elif" | "elifdef" | "elifndef" => {
                if let Some(mut conditional) = self.open.pop() {
                    conditional.is_dead = self.is_dead();
                    conditional.starts.push(next);
                    self.open.push(conditional);
                }
            }
            "endif" => {
                if let Some(Conditional { mut starts, .. }) = self.open.pop().filter(|it| it.starts.len() > 1) {
                    starts.push(next);
                    self.settle_branches(&starts);
                }
            }
            _ => {}
        }
    }

    fn settle_branches(&mut self, bounds: &[usize]) {
        let tokens = &mut self.lexed.tokens;
        if bounds.windows(2).all(|branch| stands_alone(&tokens[branch[0]..branch[1]])) {
            return;
        }
        match self.branch {
            Branch::First => tokens.truncate(bounds[1]),
            Branch::Last => drop(tokens.drain(bounds[0]..bounds[bounds.len() - 2])),
        }
    }
}

/// Whether these are whole declarations or statements.
fn stands_alone(tokens: &[CToken]) -> bool {
    let step =
        |depth: usize, bracket| if opener_of(bracket).is_some() { depth.checked_sub(1) } else { Some(depth + 1) };
    tokens.iter().filter_map(CToken::bracket).try_fold(0, step) == Some(0)
        && tokens.last().is_none_or(|last| matches!(last.text, ";" | "}") || last.is_macro_like())
}

fn word_length(text: &str, also: &[u8]) -> usize {
    let is_inside =
        |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$".contains(byte) || also.contains(byte);
    text.bytes().take_while(is_inside).count()
}

/// Up to the closing quote, or the end of the line.
fn quoted_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match &bytes[at.min(bytes.len())..] {
            [] | [b'\n', ..] => return at.min(bytes.len()),
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [byte, ..] if *byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
}

fn raw_string_length(text: &str, word: usize) -> Option<usize> {
    let rest = text[word..].strip_prefix('"').filter(|_| matches!(&text[..word], "R" | "LR" | "uR" | "UR" | "u8R"))?;
    let end = format!("){}\"", &rest[..rest.bytes().take(17).position(|byte| byte == b'(')?]);
    Some(text.find(&end)? + end.len())
}
