//! Brackets that do not pair. Indentation tells which one lost its partner.

use super::extent::SourceLines;
use super::fault::SyntaxFault;

const MAX_FAULTS: usize = 100;
/// How many open brackets a closing one may pass over to find its own.
const REACH: usize = 3;

struct OpenBracket {
    bracket: u8,
    line: usize,
    indent: usize,
    /// The line of a bracket inside this one that seems to have taken this one's partner.
    thief: Option<usize>,
}

impl OpenBracket {
    fn never_closed(&self) -> SyntaxFault {
        SyntaxFault::cause(self.thief.unwrap_or(self.line), format!("`{}` is never closed", self.bracket as char))
    }
}

pub fn opener_of(closer: u8) -> Option<u8> {
    b")]}".iter().position(|&known| known == closer).map(|index| b"([{"[index])
}

/// `brackets` are those outside comments and strings, each with its offset.
pub fn unpaired(brackets: impl IntoIterator<Item = (u8, usize)>, lines: &SourceLines) -> Vec<SyntaxFault> {
    let (mut open, mut faults) = (Vec::<OpenBracket>::new(), Vec::new());
    let (mut last_line, mut indent) = (0, 0);
    for (bracket, offset) in brackets {
        let line = lines.line_at(offset);
        if line != last_line {
            (last_line, indent) = (line, lines.line(line).bytes().take_while(u8::is_ascii_whitespace).count());
        }
        let Some(opener) = opener_of(bracket) else {
            open.push(OpenBracket { bracket, line, indent, thief: None });
            continue;
        };
        let Some(passed) = open.iter().rev().take(REACH).position(|it| it.bracket == opener) else {
            faults.push(SyntaxFault::cause(line, format!("`{}` closes nothing", bracket as char)));
            continue;
        };
        faults.extend(open.drain(open.len() - passed..).rev().map(|it| it.never_closed()));
        let Some(closed) = open.pop() else { continue };
        if let Some(outer) = open.last_mut().filter(|outer| outer.bracket == opener) {
            let is_outers = indent < closed.indent && lines.starts_line(offset);
            let is_last_on_line = outer.line == closed.line;
            outer.thief =
                if is_outers { closed.thief.or(Some(closed.line)) } else { closed.thief.filter(|_| is_last_on_line) };
        }
        indent = indent.min(closed.indent);
    }
    faults.extend(open.iter().rev().map(OpenBracket::never_closed));
    faults.truncate(MAX_FAULTS);
    faults
}
