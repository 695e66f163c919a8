//! Splits source text into words, strings and punctuation, in one pass. Comments leave only a mark on the next token.

use super::dialect::{C, CONFIG, CSHARP, Dialect, GO, JS, PHP, PYTHON, Quote, RUBY, RUST, SHELL};
use super::dialect::{leads_expression, raw};
use super::token::{Kind, Token};

/// The longest delimiter of a raw string or a here-document.
const DELIMITER_BYTES: usize = 64;

/// The tokens of `text`, which starts inside a string if `inside` is given.
pub fn tokens(text: &str, dialect: &Dialect, inside: Option<Quote>) -> Vec<Token> {
    let at = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut lexer =
        Lexer { text, dialect, at, tokens: Vec::new(), open: Vec::new(), starts_line: true, follows_comment: false };
    if let Some(quote) = inside {
        lexer.string(at, quote, quote.close);
    }
    while let Some(&byte) = text.as_bytes().get(lexer.at) {
        lexer.step(byte);
    }
    lexer.tokens
}

struct Lexer<'a> {
    text: &'a str,
    dialect: &'a Dialect,
    at: usize,
    tokens: Vec<Token>,
    /// The open brackets, each with the string that resumes after it.
    open: Vec<(u32, Option<Box<Quote>>)>,
    starts_line: bool,
    follows_comment: bool,
}

impl<'a> Lexer<'a> {
    fn step(&mut self, byte: u8) {
        let (start, rest, dialect) = (self.at, self.rest(), self.dialect);
        if byte.is_ascii_whitespace() {
            // git takes a lone carriage return for part of a line, but Python and JavaScript end the line there.
            self.starts_line |= matches!(byte, b'\n' | b'\r');
            self.at += 1;
        } else if self.is_word(byte) {
            self.word();
        } else if dialect.line_comments.iter().any(|mark| rest.starts_with(mark.as_bytes())) && self.may_comment() {
            self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            self.follows_comment = true;
        } else if let Some((open, close)) = dialect.block_comment.filter(|it| rest.starts_with(it.0.as_bytes())) {
            self.block_comment(open, close);
        } else if let Some(quote) = self.quote() {
            self.at += quote.open.len();
            self.string(start, quote, quote.close);
        } else if let Some(length) = self.other_literal(byte) {
            self.at += length;
            self.push(Kind::Text, start);
        } else if byte == b'\\' {
            // A continued line is one line, and an escaped quote opens nothing.
            self.at += 1 + usize::from(matches!(rest.get(1), Some(b'\n' | b'"' | b'\'' | b'`' | b'\\' | b'/')));
        } else {
            self.punctuation(byte, None);
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn is_word(&self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii() || self.dialect.word_bytes.contains(&byte)
    }

    fn quote(&self) -> Option<Quote> {
        self.dialect.quotes.iter().find(|quote| self.rest().starts_with(quote.open.as_bytes())).copied()
    }

    /// `${#list}` in a shell and `{n:#x}` in a format string hold no comment.
    fn may_comment(&self) -> bool {
        let in_format = self.dialect.is(PYTHON) && self.open.last().is_some_and(|it| it.1.is_some());
        let needs_space = in_format || self.dialect.is(SHELL | CONFIG);
        !needs_space || self.text.as_bytes()[..self.at].last().is_none_or(u8::is_ascii_whitespace)
    }

    fn block_comment(&mut self, open: &str, close: &str) {
        let mut depth = 1;
        self.at += open.len();
        while depth > 0 && self.at < self.text.len() {
            let closes = self.rest().starts_with(close.as_bytes());
            let nests = self.dialect.is(RUST) && self.rest().starts_with(open.as_bytes());
            depth += i32::from(nests) - i32::from(closes);
            self.starts_line |= self.rest()[0] == b'\n';
            self.at += if closes || nests { close.len() } else { 1 };
        }
        self.follows_comment = true;
    }

    fn word(&mut self) {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| self.is_word(byte)).count();
        let word = &self.text[start..self.at];
        let is_prefix = matches!(self.rest().first(), Some(b'"' | b'\'' | b'#'))
            && self.dialect.prefixes.iter().any(|prefix| prefix.eq_ignore_ascii_case(word));
        if is_prefix && let Some((length, close)) = self.raw_delimiters(word) {
            self.at += length;
            self.string(start, raw("\""), &close);
        } else if is_prefix && let Some(quote) = self.quote() {
            self.at += quote.open.len();
            self.string(start, Quote { hole: word.contains(['f', 'F']).then_some("{"), ..quote }, quote.close);
        } else {
            self.push(Kind::Word, start);
        }
    }

    /// The length of what opens `r#"…"#` or `R"x(…)x"` after its prefix, and what closes it.
    fn raw_delimiters(&self, prefix: &str) -> Option<(usize, String)> {
        let mut head = self.rest().iter().take(DELIMITER_BYTES);
        if self.dialect.is(RUST) && prefix.ends_with('r') {
            let hashes = head.position(|&byte| byte != b'#')?;
            (self.rest()[hashes] == b'"').then(|| (hashes + 1, format!("\"{}", "#".repeat(hashes))))
        } else if self.dialect.is(C) && prefix.ends_with('R') && self.rest()[0] == b'"' {
            let bracket = head.position(|&byte| byte == b'(')?;
            Some((bracket + 1, format!("){}\"", &self.text[self.at + 1..self.at + bracket])))
        } else {
            None
        }
    }

    /// Reads to the end of a string, or to its next hole. One that must close on its line ends there anyway.
    fn string(&mut self, start: usize, quote: Quote, close: &str) {
        while let [byte, after @ ..] = self.rest() {
            let hole = quote.hole.filter(|hole| self.rest().starts_with(hole.as_bytes()));
            if *byte == close.as_bytes()[0] && self.rest().starts_with(close.as_bytes()) {
                self.at += close.len();
                break;
            } else if *byte == b'\n' && !quote.spans_lines {
                break;
            } else if (*byte == b'\\' && quote.escapes) || (hole == Some("{") && after.starts_with(b"{")) {
                self.at += 1 + after.len().min(1);
            } else if let Some(hole) = hole {
                self.at += hole.len() - 1;
                self.push(Kind::Text, start);
                return self.punctuation(b'{', Some(Box::new(quote)));
            } else {
                self.at += 1;
            }
        }
        self.push(Kind::Text, start);
    }

    /// The length of a character, a regex or a here-document that starts here.
    fn other_literal(&self, byte: u8) -> Option<usize> {
        match byte {
            b'\'' if self.dialect.is(RUST | GO | C | CSHARP) => character(&self.text[self.at..]),
            b'/' if self.dialect.is(JS | RUBY) && self.expects_value() => Some(regex(self.rest())),
            b'<' if self.dialect.is(RUBY | PHP | SHELL) => here_document(&self.text[self.at..]),
            _ => None,
        }
    }

    fn expects_value(&self) -> bool {
        self.tokens.last().is_none_or(|last| match last.kind {
            Kind::Word => leads_expression(last.text(self.text)),
            Kind::Text => false,
            Kind::Punctuation => !matches!(last.text(self.text), ")" | "]" | "}" | "<" | "+" | "-" | "*"),
        })
    }

    fn punctuation(&mut self, byte: u8, resumes: Option<Box<Quote>>) {
        let index = self.tokens.len() as u32;
        let pairs = |opener: u32| {
            let opener = self.text.as_bytes()[self.tokens[opener as usize].range().start];
            matches!((opener, byte), (b'(', b')') | (b'[', b']') | (b'{', b'}'))
        };
        let closed = if self.open.last().is_some_and(|it| pairs(it.0)) { self.open.pop() } else { None };
        self.at += 1;
        self.push(Kind::Punctuation, self.at - 1);
        if let Some((opener, quote)) = closed {
            Token::pair(&mut self.tokens, opener, index);
            if let Some(quote) = quote {
                self.string(self.at, *quote, quote.close);
            }
        } else if matches!(byte, b'(' | b'[' | b'{') {
            self.open.push((index, resumes));
        }
    }

    fn push(&mut self, kind: Kind, start: usize) {
        let mut token = Token::new(kind, start..self.at, self.open.last().map(|it| it.0));
        token.starts_line = std::mem::take(&mut self.starts_line);
        token.follows_comment = std::mem::take(&mut self.follows_comment);
        self.tokens.push(token);
    }
}

/// A lifetime and a digit separator are no character.
fn character(text: &str) -> Option<usize> {
    let first = text[1..].chars().next()?;
    let (from, reach) = if first == '\\' { (3, 9) } else { (1 + first.len_utf8(), 1) };
    Some(from + text.bytes().skip(from).take(reach).position(|byte| byte == b'\'')? + 1)
}

fn regex(text: &[u8]) -> usize {
    let (mut in_class, mut is_escaped) = (false, false);
    for (at, &byte) in text.iter().enumerate().skip(1) {
        match byte {
            b'\n' => return at,
            _ if is_escaped => {}
            b'[' | b']' => in_class = byte == b'[',
            b'/' if !in_class => return at + 1,
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

fn here_document(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("<<")?;
    let rest = rest.strip_prefix(['<', '-', '~']).unwrap_or(rest);
    let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
    let is_name = |byte: &u8| byte.is_ascii_uppercase() || *byte == b'_';
    let name = rest.get(..rest.bytes().take(DELIMITER_BYTES).take_while(is_name).count()).filter(|it| it.len() > 1)?;
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        if let Some(after) = line.trim_start().strip_prefix(name) {
            return Some(length + line.len() - after.len());
        }
        length += line.len();
    }
    Some(length)
}
