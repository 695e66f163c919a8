//! What the tokens before a `{` or `;` declare.

use super::lexer::{CToken, CTokenKind};

/// Words before a bracket that name no function.
const NOT_NAMES: [&str; 31] = [
    "__attribute__",
    "__attribute",
    "__declspec",
    "__asm__",
    "__asm",
    "asm",
    "alignas",
    "_Alignas",
    "decltype",
    "typeof",
    "__typeof__",
    "__typeof",
    "noexcept",
    "throw",
    "requires",
    "explicit",
    "sizeof",
    "static_assert",
    "_Static_assert",
    "__nonnull",
    "if",
    "while",
    "for",
    "switch",
    "return",
    "void",
    "int",
    "char",
    "long",
    "bool",
    "const",
];

/// A token outside all brackets. A bracket stands for its whole group.
#[derive(Clone, Copy)]
pub struct HeadPart<'a> {
    pub token: CToken<'a>,
    /// For `(*name)` or `(name)`.
    pub inner_name: Option<CToken<'a>>,
}

pub struct CName<'a> {
    pub token: CToken<'a>,
    pub text: String,
    /// From `Outer::name`.
    pub owner: String,
}

/// The parts of a declaration, without template arguments.
#[derive(Default)]
pub struct DeclarationHead<'a> {
    parts: Vec<HeadPart<'a>>,
    angles: usize,
    is_in_operator: bool,
}

impl<'a> DeclarationHead<'a> {
    pub fn push(&mut self, part: HeadPart<'a>) {
        let follows_word = self.parts.last().is_some_and(|last| last.token.is_word());
        match part.token.text {
            "<" if !self.is_in_operator && (follows_word || self.angles > 0) => self.angles += 1,
            ">" if self.angles > 0 => self.angles -= 1,
            _ if self.angles > 0 => {}
            text => {
                self.is_in_operator = text == "operator" || self.is_in_operator && text != "(";
                self.parts.push(part);
            }
        }
    }

    fn text(&self, index: usize) -> &str {
        self.parts.get(index).map_or("", |part| part.token.text)
    }

    fn position(&self, words: &[&str]) -> Option<usize> {
        self.parts.iter().position(|part| words.contains(&part.token.text))
    }

    pub fn has(&self, word: &str) -> bool {
        self.position(&[word]).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn is_linkage(&self) -> bool {
        matches!(self.parts[..], [.., word, text] if word.token.text == "extern" && text.token.kind == CTokenKind::Literal)
    }

    /// The `=` before a value.
    pub fn assignment(&self) -> Option<CToken<'a>> {
        self.position(&["="]).filter(|_| !self.has("operator")).map(|at| self.parts[at].token)
    }

    /// Whether a `{` now would hold a member's value, or a constraint, and not the body.
    pub fn expects_braced_value(&self) -> bool {
        let Some(last) = self.parts.last().map(|part| part.token) else { return false };
        let before_last = self.text(self.parts.len().wrapping_sub(2));
        let is_initialiser = last.is_word() && matches!(before_last, ":" | "," | "::") && self.initialisers().is_some();
        self.angles > 0
            || is_initialiser
            || last.text == "requires"
            || last.text == "("
                && before_last == "requires"
                && self.text(self.parts.len().wrapping_sub(3)) == "requires"
    }

    /// The `:` after a constructor's parameters.
    fn initialisers(&self) -> Option<usize> {
        let colon = self.position(&[":"])?;
        (self.position(&["("])? < colon && self.position(&["class", "struct"]).is_none()).then_some(colon)
    }

    pub fn function(&self) -> Option<CName<'a>> {
        if let Some(at) = self.position(&["operator"]) {
            let sign = self.parts[at + 1..].iter().map(|part| part.token.text).take_while(|&text| text != "(");
            let sign = match sign.collect::<String>().replace('[', "[]") {
                none if none.is_empty() => "()".to_owned(),
                word if word.starts_with(|it: char| it.is_alphabetic() || it == '_') => format!(" {word}"),
                sign => sign,
            };
            return Some(CName { text: format!("operator{sign}"), ..self.name_at(at) });
        }
        let end = self.initialisers().into_iter().chain(self.position(&["->", "="])).min().unwrap_or(self.parts.len());
        let is_called = |&at: &usize| self.text(at + 1) == "(";
        if let Some(token) = (0..end).filter(is_called).find_map(|at| self.parts[at].inner_name) {
            return Some(CName { token, text: token.text.to_owned(), owner: String::new() });
        }
        let is_name = |&at: &usize| self.parts[at].token.is_word() && !NOT_NAMES.contains(&self.text(at));
        let called: Vec<usize> = (0..end).filter(is_called).filter(is_name).collect();
        // Macros stand both before and after a function's name, but only the name follows a type.
        let follows_type = |&&at: &&usize| {
            at > 0 && (self.parts[at - 1].token.is_word() || matches!(self.text(at - 1), "*" | "&" | "::" | "~"))
        };
        let plain = || called.iter().filter(|&&at| !self.parts[at].token.is_macro_like());
        let at = plain()
            .find(follows_type)
            .or_else(|| plain().next_back())
            .or_else(|| called.iter().find(follows_type))
            .or(called.last());
        at.map(|&at| self.name_at(at))
    }

    /// For the head of a namespace, class, struct, union or enum: its name, if it has one.
    pub fn container(&self) -> Option<Option<CName<'a>>> {
        let keyword = self.position(&["namespace", "class", "struct", "union", "enum"])?;
        let end = (keyword..self.parts.len()).find(|&at| self.text(at) == ":").unwrap_or(self.parts.len());
        let is_function = self
            .function()
            .is_some_and(|name| name.token.start > self.parts[keyword].token.start && !name.token.is_macro_like());
        if is_function {
            return None;
        }
        let is_name = |&at: &usize| {
            let is_keyword = matches!(self.text(at), "final" | "class" | "struct");
            self.parts[at].token.is_word() && !is_keyword && self.text(at + 1) != "("
        };
        let names = || (keyword + 1..end).rev().filter(is_name);
        let name = names().find(|&at| !self.parts[at].token.is_macro_like()).or_else(|| names().next());
        Some(name.map(|at| self.name_at(at)))
    }

    /// The name that a typedef or a variable's declaration ends with.
    pub fn declarator(&self) -> Option<CName<'a>> {
        let end = self.position(&["=", ","]).unwrap_or(self.parts.len());
        let is_name = |&at: &usize| self.parts[at].token.is_word() && self.text(at + 1) != "(";
        let at = (1..end).rev().find(is_name)?;
        let is_tag = matches!(self.text(at - 1), "class" | "struct" | "union" | "enum" | "namespace");
        (!is_tag).then(|| self.name_at(at))
    }

    fn name_at(&self, at: usize) -> CName<'a> {
        let token = self.parts[at].token;
        let is_destructor = at > 0 && self.text(at - 1) == "~";
        let (mut first, mut owners) = (at - usize::from(is_destructor), Vec::new());
        while first >= 2 && self.text(first - 1) == "::" && self.parts[first - 2].token.is_word() {
            first -= 2;
            owners.push(self.text(first));
        }
        owners.reverse();
        CName {
            token,
            text: format!("{}{}", if is_destructor { "~" } else { "" }, token.text),
            owner: owners.join("."),
        }
    }
}
