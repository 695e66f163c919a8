//! Signs that a model's new text is not what it meant. A false alarm costs a turn, so each needs strong evidence.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

/// In these, an elision may be part of an example.
const PROSE: [&str; 9] = ["md", "mdx", "markdown", "rst", "txt", "adoc", "tex", "diff", "patch"];
/// In these, a column of numbers may be the data.
const TABLES: [&str; 4] = ["tsv", "csv", "tab", "dat"];
const RECORDINGS: [&str; 10] = ["", "txt", "log", "out", "snap", "golden", "expected", "stdout", "stderr", "data"];
/// In these, one line with `\n` in it is usual.
const ONE_LINERS: [&str; 6] = ["tex", "sed", "map", "snap", "golden", "log"];
/// An ellipsis with no words is a sign only if so many lines went.
const MANY_LINES: usize = 10;
const COMMENT_BYTES: usize = 120;
const NUMBERED_LINES: usize = 3;
const ESCAPES: usize = 2;
/// If the escapes are further apart than this on average, the file is minified.
const LINE_BYTES: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub enum Damage<'a> {
    /// A comment such as `# ... rest unchanged ...`. The file has `lost` fewer lines.
    Elision {
        line: usize,
        text: &'a str,
        lost: usize,
    },
    LineNumbers {
        line: usize,
    },
    EscapedNewlines {
        count: usize,
    },
}

/// `old` is empty for a new file. What it already had is never reported.
pub fn damage<'a>(file_name: &str, old: &str, new: &'a str) -> Option<Damage<'a>> {
    let extension = file_name.rsplit_once('.').map_or(String::new(), |(_, end)| end.to_ascii_lowercase());
    let escaped =
        escaped_newlines(new).filter(|_| !ONE_LINERS.contains(&&*extension) && escaped_newlines(old).is_none());
    let known = LazyCell::new(|| old.lines().map(str::trim).collect::<HashSet<_>>());
    let known = |line: &str| known.contains(line);
    escaped.or_else(|| line_numbers(&extension, old, &known, new)).or_else(|| elision(&extension, old, &known, new))
}

fn elision<'a>(extension: &str, old: &str, known: &dyn Fn(&str) -> bool, new: &'a str) -> Option<Damage<'a>> {
    let lost = old.lines().count().saturating_sub(new.lines().count());
    let is_prose = PROSE.contains(&extension);
    let lines = Vec::from_iter(new.lines().map(str::trim));
    // Inside a longer comment, an ellipsis is a part of an example.
    let stands_alone = |at: usize| {
        let neighbours = [at.checked_sub(1), Some(at + 1)].map(|other| lines.get(other?));
        neighbours.iter().flatten().all(|other| other.chars().next() != lines[at].chars().next())
    };
    let is_sign = |at: usize| match ElisionSign::of(lines[at]) {
        Some(ElisionSign::Plain) => lost > 0 || !is_prose,
        Some(ElisionSign::Likely) => lost > 0,
        Some(ElisionSign::Ellipsis) => lost >= MANY_LINES && !is_prose && stands_alone(at),
        None => false,
    };
    let at = (0..lines.len()).find(|&at| lines[at].len() <= COMMENT_BYTES && is_sign(at) && !known(lines[at]))?;
    Some(Damage::Elision { line: at + 1, text: lines[at], lost })
}

enum ElisionSign {
    /// `// ... existing code ...`
    Plain,
    /// `// other methods omitted`, which a person might write too.
    Likely,
    /// `// ...`
    Ellipsis,
}

impl ElisionSign {
    fn of(line: &str) -> Option<Self> {
        const WHICH: &str = "rest of|remainder of|remaining|existing|previous|other|original|unchanged|same";
        const WHAT: &str = "code|file|functions?|methods?|class(?:es)?|module|implementation|imports|contents?|tests|\
                            logic|config(?:uration)?|script|component|document|sections|lines|fields|styles|routes";
        const STATE: &str = "unchanged|unmodified|(?:remains?|stays?|is|are) (?:the same|as is)|as before|omitted|here";
        static PHRASES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let subject = format!("(?:(?:keep|all|the) )*(?:{WHICH})(?: [a-z0-9_]+){{0,3}} (?:{WHAT})");
            let state = format!("(?:(?:is|are|remains?|stays?|goes|go|left|kept) )?(?:{STATE})(?: for brevity)?");
            let vague = format!("(?:the )?(?:rest|everything else|{WHAT})");
            [
                format!("^(?:{subject}|{vague} {state}|{subject} {state}|unchanged|same as before)$"),
                format!(" {state}$"),
            ]
            .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
        });

        let opener = ["{/*", "<!--", "/*", "//", "--", "#", ";", "%"].iter().find(|mark| line.starts_with(**mark));
        let body = line[opener.map_or(0, |mark| mark.len())..].trim_start_matches([' ', '[', '(']);
        let body = body.trim_end_matches([' ', '*', '/', '}', '-', '>', ']', ')']);
        let leads = body.starts_with("...") || body.starts_with('…');
        let trails = body.ends_with("...") || body.ends_with('…');
        // JavaScript spreads a value with `...rest`.
        if opener.is_none() && !(leads && body.contains(' ') || line.starts_with('[')) {
            return None;
        }
        let words = body.split([' ', '.', '…', '(', ')', '[', ']', ',']).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words).join(" ").to_ascii_lowercase();
        if words.is_empty() {
            return (leads && opener.is_some()).then_some(Self::Ellipsis);
        }
        // Most comments end here, and need no regex.
        let last = words.rsplit(' ').next().unwrap_or_default();
        if !(leads || trails || STATE.contains(last) || last == "brevity" || words.starts_with("rest of")) {
            return None;
        }
        let [whole, state] = &*PHRASES;
        match whole.is_match(&words) {
            true if leads => Some(Self::Plain),
            true if trails || words.starts_with("rest of") || state.is_match(&words) => Some(Self::Likely),
            _ => (leads && (state.is_match(&words) || words.starts_with("rest of"))).then_some(Self::Likely),
        }
    }
}

/// A line's number, the mark after it, and its text.
fn numbered(line: &str) -> Option<(usize, char, &str)> {
    let line = line.trim_start_matches(' ');
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    let number = digits.parse().ok()?;
    let mut rest = rest.strip_prefix(' ').filter(|rest| rest.starts_with('|')).unwrap_or(rest).chars();
    let mark = rest.next().map_or(Some('\t'), |mark| "\t→:|".contains(mark).then_some(mark))?;
    Some((number, mark, rest.as_str()))
}

fn line_numbers(extension: &str, old: &str, known: &dyn Fn(&str) -> bool, new: &str) -> Option<Damage<'static>> {
    if TABLES.contains(&extension) || !new.lines().any(|line| numbered(line).is_some()) {
        return None;
    }
    if old.lines().filter_map(numbered).filter(|it| it.1 == '\t').count() > 2 {
        return None;
    }
    let lines = Vec::from_iter(new.lines().map(|line| numbered(line).filter(|_| !known(line.trim()))));
    let follows = |one: &Option<(usize, char, &str)>, next: &Option<(usize, char, &str)>| {
        one.zip(*next).is_some_and(|(one, next)| one.0.checked_add(1) == Some(next.0))
    };
    let mut line = 1;
    for run in lines.chunk_by(follows) {
        let texts = || run.iter().flatten().map(|(.., text)| text.trim()).filter(|text| !text.is_empty());
        let repeated = texts().filter(|text| known(text)).count();
        let repeats_old = repeated >= 2 && repeated * 2 >= texts().count();
        let fills_file = run.len() >= NUMBERED_LINES
            && run.len() * 2 > lines.len()
            && !RECORDINGS.contains(&extension)
            && run.iter().flatten().all(|(_, mark, _)| matches!(mark, '\t' | '→'))
            && texts().any(|text| text.contains(char::is_alphabetic))
            && !texts().all(|text| text.contains('\t'));
        if repeats_old || fills_file {
            return Some(Damage::LineNumbers { line });
        }
        line += run.len();
    }
    None
}

/// Escapes inside quotes are a program's own, and do not count as evidence.
fn escaped_newlines(text: &str) -> Option<Damage<'static>> {
    let line = text.trim_end();
    if line.contains(['\n', '\r']) {
        return None;
    }
    let (mut quote, mut count, mut bare) = (None, 0, 0);
    let (mut bytes, mut last) = (line.bytes(), b' ');
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if bytes.next() == Some(b'n') => (count, bare) = (count + 1, bare + usize::from(quote.is_none())),
            b'"' | b'\'' if quote == Some(byte) => quote = None,
            b'\'' if last.is_ascii_alphabetic() => {}
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => {}
        }
        last = byte;
    }
    let is_path = line.get(1..3) == Some(":\\") && line.matches('\\').count() > count;
    (bare >= ESCAPES && bare * 3 >= count && line.len() <= bare * LINE_BYTES && !is_path)
        .then_some(Damage::EscapedNewlines { count })
}
