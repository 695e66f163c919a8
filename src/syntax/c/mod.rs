//! C and C++, read as tokens. Macros derail a grammar in many real files, but leave their brackets paired.

mod head;
mod lexer;
mod scopes;

use self::lexer::{Branch, CToken, CTokenKind, lex};
pub use self::scopes::definitions;
use super::brackets::unpaired;
use super::extent::SourceLines;
use super::fault::SyntaxFault;

/// Only what no ordinary macro could explain.
pub fn faults(lines: &SourceLines) -> Vec<SyntaxFault> {
    let in_branch = |branch| {
        let lexed = lex(lines.text, branch);
        let unclosed = lexed
            .unclosed
            .iter()
            .map(|(at, what)| SyntaxFault::cause(lines.line_at(*at), format!("{what} is never closed")));
        let brackets = lexed.tokens.iter().filter_map(|token| Some((token.bracket()?, token.start)));
        unclosed.chain(unpaired(brackets, lines)).chain(missing_semicolons(&lexed.tokens, lines)).collect::<Vec<_>>()
    };
    Some(in_branch(Branch::First)).filter(|faults| !faults.is_empty()).unwrap_or_else(|| in_branch(Branch::Last))
}

/// A value at the end of a line, where the next line starts with what can only start a statement.
fn missing_semicolons(tokens: &[CToken], lines: &SourceLines) -> Vec<SyntaxFault> {
    let mut faults = Vec::new();
    // The `return` or `=` that shows the statement so far to need one.
    let (mut sign, mut has_macro, mut depth) = (None, false, 0usize);
    for pair in tokens.windows(2) {
        let (token, next) = (&pair[0], &pair[1]);
        match token.text {
            ";" | "{" | "}" | "," if depth == 0 => (sign, has_macro) = (None, false),
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            "return" | "=" if depth == 0 => sign = sign.or(Some(token.text)),
            _ => has_macro |= depth == 0 && token.is_macro_like(),
        }
        let ends_value = token.kind != CTokenKind::Punctuation || matches!(token.text, ")" | "]");
        let starts_statement = matches!(next.text, "return" | "if" | "for" | "while" | "switch" | "break" | "goto");
        let ends_block = next.text == "}" && sign == Some("return");
        if sign.is_some() && !has_macro && depth == 0 && ends_value && (starts_statement || ends_block) {
            faults.push(SyntaxFault::cause(lines.line_at(token.start), "missing `;`"));
            sign = None;
        }
    }
    faults
}
