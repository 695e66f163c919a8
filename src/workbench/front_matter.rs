//! The YAML at the top of a fact's file. It is read leniently, since a slip of the hand must not lose the fact.

const KEYS: [&str; 6] = ["kind", "supersedes", "session", "date", "digest", "cites"];

/// The lines between two `---` at the top, and the rest. Without one of our keys they may be prose, and stay text.
pub fn front_matter(file: &str) -> Option<(&str, &str)> {
    let (first, rest) = file.trim_start().split_once('\n')?;
    let is_rule = |line: &str| line.trim_end() == "---";
    let length = rest.split_inclusive('\n').take_while(|line| !is_rule(line)).map(str::len).sum();
    let (head, text) = rest.split_at(length);
    let text = text.strip_prefix("---")?;
    (is_rule(first) && fields(head).iter().any(|(key, _)| KEYS.contains(key))).then_some((head, text))
}

/// Each outermost key with its value, on one line. A list gives a pair for each item.
pub fn fields(head: &str) -> Vec<(&str, String)> {
    let lines = head.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let outermost = lines.clone().map(indent).min();
    let (mut fields, mut key) = (Vec::new(), "");
    for line in lines {
        let value;
        (key, value) = match (line.trim().strip_prefix("- "), line.split_once(':')) {
            (Some(item), _) => (key, item),
            (None, Some((key, value))) if Some(indent(line)) == outermost => (key.trim(), value),
            _ => continue,
        };
        let values = items(value.trim()).into_iter().map(unquoted).filter(|value| !value.is_empty());
        fields.extend(values.map(|value| (key, value)));
    }
    fields
}

/// The items of `[a, b]`, or else the one value, without a comment at the end.
fn items(value: &str) -> Vec<&str> {
    let is_list = value.starts_with('[');
    let (mut items, mut start, mut end) = (Vec::new(), usize::from(is_list), value.len());
    let (mut quote, mut is_escaped) = (None, false);
    for (at, character) in value.char_indices().skip(start) {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') if value[start..at].trim().is_empty() => quote = Some(character),
            (None, ',') if is_list => {
                items.push(&value[start..at]);
                start = at + 1;
            }
            (None, ']' | '#') if (character == ']' && is_list) || (character == '#' && starts_word(value, at)) => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    items.push(&value[start..end]);
    items
}

fn starts_word(text: &str, at: usize) -> bool {
    text[..at].chars().next_back().is_none_or(char::is_whitespace)
}

fn unquoted(value: &str) -> String {
    let plain = || value.trim().trim_matches(['\'', '"']).to_owned();
    let value: String = serde_json::from_str(value).unwrap_or_else(|_| plain());
    value.replace(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'], " ")
}
