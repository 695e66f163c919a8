//! Mistakes that a model makes throughout a text when it copies that text from a file into a request.

use crate::text::pattern;

/// `old` with each possible mistake undone, and a sentence that names the mistake.
pub fn undone(old: &str) -> impl Iterator<Item = (String, &'static str)> {
    type Correction = fn(&str) -> String;
    let mistakes: [(Correction, &str); 5] = [
        (without_line_numbers, "Yours has line numbers, which are not part of the file."),
        (
            unescaped,
            "Yours has literal backslash escapes, such as \\n or \\\", for plain characters: escape once only.",
        ),
        (|old| old.replace("\\\\", "\\"), "Yours has doubled backslashes: escape once only."),
        (without_signs, "Yours has a diff's + or - signs, which are not in the file."),
        (without_entities, "Yours has HTML entities, such as &lt;, for plain characters."),
    ];
    mistakes.into_iter().map(move |(undo, mistake)| (undo(old), mistake)).filter(move |(undone, _)| undone != old)
}

/// As `cat -n`, grep and the usual file viewers print them.
fn without_line_numbers(old: &str) -> String {
    pattern!(r"(?m)^ *(?:L?[0-9]+(?: ?[:|│→]|[-\t ]|$)|[^\s:]+:[0-9]+:)").replace_all(old, "").into()
}

fn unescaped(old: &str) -> String {
    let escapes = [("\\r\\n", "\n"), ("\\n", "\n"), ("\\t", "\t"), ("\\\"", "\""), ("\\'", "'")];
    old.split("\\\\").map(|part| replaced(part, &escapes)).collect::<Vec<_>>().join("\\")
}

fn without_signs(old: &str) -> String {
    pattern!(r"(?m)^[-+ ]").replace_all(old, "").into()
}

fn without_entities(old: &str) -> String {
    replaced(old, &[("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&amp;", "&")])
}

fn replaced(text: &str, pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}
