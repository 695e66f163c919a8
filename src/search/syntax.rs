//! Questions about a parsed pattern.

use regex_syntax::hir::{Capture, Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind, Look};

/// `\w`, `\d` and most `\p{..}` have more ranges than this; `\s` and `.` have fewer.
const LARGE_CLASS: usize = 16;

pub fn is_ascii(syntax: &Hir) -> bool {
    match syntax.kind() {
        HirKind::Empty => true,
        HirKind::Literal(literal) => literal.0.is_ascii(),
        HirKind::Class(class) => match class {
            Class::Unicode(class) => class.is_ascii(),
            Class::Bytes(class) => class.is_ascii(),
        },
        // A word boundary depends on its neighbour, whose last byte may look like a letter in Shift-JIS.
        HirKind::Look(look) => matches!(look, Look::StartLF | Look::EndLF | Look::StartCRLF | Look::EndCRLF),
        kind => kind.subs().iter().all(is_ascii),
    }
}

pub fn has_large_class(syntax: &Hir) -> bool {
    match syntax.kind() {
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() > LARGE_CLASS,
        kind => kind.subs().iter().any(has_large_class),
    }
}

/// The pattern with each large class taking in all that is not ASCII. It matches whatever `syntax` does, and compiles
/// in a fraction of the time, which is most of the time of a search that opens few files.
pub fn loosened(syntax: &Hir) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(loosened).collect();
    match syntax.kind() {
        HirKind::Class(Class::Unicode(class)) if class.ranges().len() > LARGE_CLASS => {
            let mut pending = ClassUnicode::new([ClassUnicodeRange::new('\u{80}', char::MAX)]);
            pending.union(class);
            Hir::class(Class::Unicode(pending))
        }
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Capture(group) => loosened(&group.sub),
        HirKind::Repetition(repeat) => {
            let mut part = loosened(&repeat.sub);
            // Printed without a group, `(?:a+)?` would read as the lazy `a+?`.
            if matches!(part.kind(), HirKind::Repetition(_)) {
                part = Hir::capture(Capture { index: 1, name: None, sub: Box::new(part) });
            }
            Hir::repetition(repeat.with(part))
        }
        _ => syntax.clone(),
    }
}

/// The pattern with any character in place of each line break. A file may have CRLF there, and its sketch may be made
/// in parts that end there, so no gram can be required across one.
pub fn without_line_breaks(syntax: &Hir) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(without_line_breaks).collect();
    let any = || Hir::dot(Dot::AnyChar);
    match syntax.kind() {
        HirKind::Literal(literal) => {
            let lines = literal.0.split(|&byte| byte == b'\n');
            Hir::concat(lines.flat_map(|line| [any(), Hir::literal(line)]).skip(1).collect())
        }
        HirKind::Class(Class::Unicode(class)) if class.iter().any(|it| (it.start()..=it.end()).contains(&'\n')) => {
            any()
        }
        HirKind::Class(Class::Bytes(class)) if class.iter().any(|it| (it.start()..=it.end()).contains(&b'\n')) => any(),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        HirKind::Capture(group) => without_line_breaks(&group.sub),
        HirKind::Repetition(repeat) => Hir::repetition(repeat.with(without_line_breaks(&repeat.sub))),
        _ => syntax.clone(),
    }
}
