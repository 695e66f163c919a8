//! The definitions in a file, a namespace or a class.

use std::ops::Range;

use super::head::{CName, DeclarationHead, HeadPart};
use super::lexer::{Branch, CToken, lex};
use crate::syntax::brackets::opener_of;
use crate::syntax::definition::{MAX_DEPTH, Symbol, SymbolKind, joined};
use crate::syntax::extent::SourceLines;

pub fn definitions(lines: &mut SourceLines) -> Vec<Symbol> {
    let lexed = lex(lines.text, Branch::First);
    for comment in lexed.comments {
        lines.add_preamble(comment);
    }
    let mut scan = ScopeScan { tokens: &lexed.tokens, partners: partners(&lexed.tokens), lines, symbols: Vec::new() };
    scan.members(0..lexed.tokens.len(), &CScope::default());
    let mut symbols = scan.symbols;
    for (name, whole) in lexed.macros {
        let rest = lines.slice(name.end()..whole.end);
        let parameters = rest.find(')').filter(|_| rest.starts_with('(')).map_or(0, |end| end + 1);
        let head = lines.slice(whole.start..name.end() + parameters);
        symbols.push(lines.symbol(name.text, name.start, SymbolKind::Macro, head, whole));
    }
    symbols.sort_by_key(|symbol| (symbol.first_line, symbol.depth));
    symbols
}

/// For each opening bracket, the index of the one that closes it, or else of the last token.
fn partners(tokens: &[CToken]) -> Vec<usize> {
    let (mut partners, mut open) = (vec![tokens.len().saturating_sub(1); tokens.len()], Vec::new());
    for (index, bracket) in tokens.iter().enumerate().filter_map(|(index, it)| Some((index, it.bracket()?))) {
        let Some(opener) = opener_of(bracket) else {
            open.push((index, bracket));
            continue;
        };
        // A brace also ends the brackets that were left open inside it.
        while let Some((start, closed)) = open.pop_if(|(_, top)| *top == opener || opener == b'{') {
            partners[start] = if closed == opener { index } else { start };
            if closed == opener {
                break;
            }
        }
    }
    partners
}

#[derive(Clone, Default)]
struct CScope {
    name: String,
    /// Namespaces do not count, so that what they hold is at the top level.
    depth: usize,
    nesting: usize,
    is_local: bool,
}

struct ScopeScan<'a> {
    tokens: &'a [CToken<'a>],
    partners: Vec<usize>,
    lines: &'a SourceLines<'a>,
    symbols: Vec<Symbol>,
}

impl<'a> ScopeScan<'a> {
    fn members(&mut self, range: Range<usize>, scope: &CScope) {
        let mut at = range.start;
        while at < range.end && scope.nesting < MAX_DEPTH {
            at = self.member(at..range.end, scope);
        }
    }

    /// Reads one declaration, and gives the index after it.
    fn member(&mut self, range: Range<usize>, scope: &CScope) -> usize {
        let (first, mut at, mut head) = (range.start, range.start, DeclarationHead::default());
        while at < range.end {
            match self.tokens[at].text {
                ";" => {
                    self.declaration(&head, first..at, scope);
                    return at + 1;
                }
                "}" => return at + 1,
                ":" if at > first
                    && matches!(self.tokens[at - 1].text, "public" | "protected" | "private" | "slots" | "signals") =>
                {
                    return at + 1;
                }
                "{" if head.assignment().is_none() && !head.expects_braced_value() => {
                    return self.block(&head, first..at, range.end, scope);
                }
                _ => at = self.take(&mut head, at),
            }
        }
        at
    }

    fn take(&self, head: &mut DeclarationHead<'a>, at: usize) -> usize {
        let token = self.tokens[at];
        let last = if matches!(token.text, "(" | "[" | "{") { self.partners[at] } else { at };
        let inner_name = match &self.tokens[at..=last] {
            [_, star, name, ..] if star.text == "*" => Some(*name),
            [_, _, star, name, _] if star.text == "*" && self.tokens.get(last + 1).is_some_and(|it| it.text == "(") => {
                Some(*name)
            }
            [_, name, _] => Some(*name),
            _ => None,
        };
        head.push(HeadPart { token, inner_name: inner_name.filter(|name| token.text == "(" && name.is_word()) });
        last + 1
    }

    /// `span` ends at the `;`.
    fn declaration(&mut self, head: &DeclarationHead<'a>, span: Range<usize>, scope: &CScope) {
        let is_alias = head.has("typedef") || head.has("using") && head.assignment().is_some();
        let found = match head.function() {
            function if is_alias => function.or_else(|| head.declarator()).map(|name| (name, SymbolKind::Type)),
            _ if head.has("using") || head.has("friend") || scope.is_local => None,
            Some(name) if name.token.is_macro_like() && name.token.start == self.tokens[span.start].start => None,
            Some(name) => Some((name, SymbolKind::Prototype)),
            None if scope.depth > 0 => None,
            None if head.has("extern") => head.declarator().map(|name| (name, SymbolKind::Prototype)),
            None => head.declarator().map(|name| (name, SymbolKind::Variable)),
        };
        if let Some((name, kind)) = found {
            let head_end = head.assignment().unwrap_or(self.tokens[span.end]).start;
            self.add(&name, kind, head_end, span, scope);
        }
    }

    /// `span` ends at the `{`. Gives the index after the declaration.
    fn block(&mut self, head: &DeclarationHead<'a>, span: Range<usize>, limit: usize, scope: &CScope) -> usize {
        let (open, close) = (span.end, self.partners[span.end]);
        let (head_end, body) = (self.tokens[open].start, open + 1..close);
        let mut inner = CScope { nesting: scope.nesting + 1, ..scope.clone() };
        if head.is_linkage() {
            self.members(body, &inner);
        } else if head.is_empty() {
            self.old_style_function(close);
        } else if let Some(tag) = head.container() {
            let is_namespace = head.has("namespace");
            let (last, alias) = if is_namespace { (close, None) } else { self.after_type(close, limit) };
            let alias = alias.filter(|it| head.has("typedef") && tag.as_ref().is_none_or(|tag| tag.text != it.text));
            let kind = if is_namespace { SymbolKind::Extension } else { SymbolKind::Type };
            for name in alias.iter().chain(&tag) {
                self.add(name, kind, head_end, span.start..last, scope);
                let Some(added) = self.symbols.last_mut() else { continue };
                if name.token.start > head_end {
                    added.signature += &format!(" {{…}} {}", added.name);
                }
                inner.name = added.full_name();
            }
            inner.depth += usize::from(!is_namespace);
            if !head.has("enum") {
                self.members(body, &inner);
            }
            return last + 1;
        } else if let Some(name) = head.function() {
            self.add(&name, SymbolKind::Function, head_end, span.start..close, scope);
            let name = joined(&joined(&scope.name, &name.owner), &name.text);
            self.local_types(body, &CScope { name, depth: scope.depth + 1, is_local: true, ..inner });
        }
        close + 1
    }

    fn local_types(&mut self, body: Range<usize>, scope: &CScope) {
        let mut at = body.start;
        while at < body.end && scope.nesting < MAX_DEPTH {
            let is_type = matches!(self.tokens[at].text, "struct" | "class" | "union" | "enum" | "typedef" | "using");
            let starts_statement = matches!(self.tokens[at - 1].text, ";" | "{" | "}" | "static");
            at = if is_type && starts_statement { self.member(at..body.end, scope) } else { at + 1 };
        }
    }

    /// The last token of a type's definition, and the name that follows its body.
    fn after_type(&self, close: usize, limit: usize) -> (usize, Option<CName<'a>>) {
        let (mut tail, mut at) = (DeclarationHead::default(), close);
        while at < limit && !matches!(self.tokens[at].text, ";" | "{") {
            at = self.take(&mut tail, at);
        }
        if at < limit && self.tokens[at].text == ";" { (at, tail.declarator()) } else { (close, None) }
    }

    /// In `int f(a) int a; { … }`, the head was taken for a prototype and the parameters for variables.
    fn old_style_function(&mut self, close: usize) {
        let head = self.symbols.iter().rposition(|symbol| symbol.kind != SymbolKind::Variable);
        if let Some(head) = head.filter(|&head| self.symbols[head].kind == SymbolKind::Prototype) {
            self.symbols.truncate(head + 1);
            let (function, end) = (&mut self.symbols[head], self.tokens[close].end());
            (function.kind, function.bytes.end) = (SymbolKind::Function, end);
            function.last_line = self.lines.line_at(end);
        }
    }

    /// `span` ends at the definition's last token.
    fn add(&mut self, name: &CName, kind: SymbolKind, head_end: usize, span: Range<usize>, scope: &CScope) {
        // A macro that stands apart, with no semicolon, is no part of what follows.
        let before_name =
            self.tokens[span.clone()].windows(2).take_while(|pair| pair[1].start <= name.token.start.min(head_end));
        let is_apart = |pair: &&[CToken]| {
            (pair[0].is_macro_like() || pair[0].text == ")")
                && self.lines.line_at(pair[1].start) > self.lines.line_at(pair[0].start) + 1
        };
        let start = before_name.filter(is_apart).last().map_or(self.tokens[span.start].start, |pair| pair[1].start);
        let words =
            self.tokens[span.clone()].iter().skip_while(|it| it.start < start).take_while(|it| it.start < head_end);
        let (mut head, mut end) = (String::new(), start);
        for word in words {
            head.extend([if word.start > end { " " } else { "" }, word.text]);
            end = word.end();
        }
        let symbol = self.lines.symbol(&name.text, name.token.start, kind, &head, start..self.tokens[span.end].end());
        self.symbols.push(Symbol {
            scope: joined(&scope.name, &name.owner),
            depth: scope.depth,
            is_local: scope.is_local,
            ..symbol
        });
    }
}
