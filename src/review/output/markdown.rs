//! Text that stays text in GitHub's Markdown.

use crate::text::visible;

/// GitHub looks for mentions, references, emoji and links after it has undone escapes, so only this stops them.
const NO_WIDTH: &str = "&#8203;";

/// On one line. It must not start one, where it could open a list or a heading.
pub fn plain(text: &str) -> String {
    let text = visible(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let follows = |word: &str| {
            let start = before.len().saturating_sub(word.len());
            before.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes())
        };
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '|' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
        let may_link = matches!(character, '@' | '#' | ':')
            || (character == '.' && follows("www"))
            || (character == '-' && follows("gh"));
        if may_link && after.starts_with(|next: char| next != ' ') {
            escaped += NO_WIDTH;
        }
    }
    escaped
}

/// A code block that nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat((longest + 1).max(3));
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{language}\n{text}{end}{fence}")
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    const HOSTILE: &str =
        "@team #12 <b>x</b> ![a](https://x.example) www.x.example :tada: **b** `c` $d$ ~~e~~ &lt; \\\n\n# h\n````\n- i";

    fn rendered(markdown: &str) -> String {
        let text = |event| match event {
            Event::Text(text) => text.into_string(),
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) | Event::End(TagEnd::Paragraph | TagEnd::CodeBlock) => {
                String::new()
            }
            other => panic!("{other:?} in {markdown}"),
        };
        Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH).map(text).collect()
    }

    #[test]
    fn text_renders_as_itself_and_names_nobody() {
        let shown = rendered(&plain(HOSTILE));
        assert_eq!(shown.replace('\u{200b}', ""), HOSTILE.split_whitespace().collect::<Vec<_>>().join(" "));
        assert!(["@t", "#1", "://", "www.x", ":tada"].iter().all(|live| !shown.contains(live)), "{shown}");
        assert_eq!(rendered(&fenced("", HOSTILE)), format!("{HOSTILE}\n"));
    }
}
