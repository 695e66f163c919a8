//! Text made safe to show to a person. What a model reads never passes through here.

use std::fmt::Write;

/// Emoji put a variation selector and a joiner in a row. No script needs more.
const HONEST_MODIFIERS: usize = 2;

/// Shows control codes, bidi marks and invisible characters as escapes, and ends every line with LF.
///
/// The escapes are JSON's, so JSON text keeps its meaning.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut modifiers_left = 0;
    for character in text.replace("\r\n", "\n").chars() {
        let is_plain = if is_modifier(character) {
            let is_honest = modifiers_left > 0;
            modifiers_left -= usize::from(is_honest);
            is_honest
        } else {
            let is_plain = !is_unseen(character);
            modifiers_left = if is_plain && !character.is_ascii() { HONEST_MODIFIERS } else { 0 };
            is_plain
        };
        if is_plain {
            shown.push(character);
        } else {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(shown, "\\u{unit:04x}");
            }
        }
    }
    shown
}

fn is_unseen(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // Bidi marks, embeddings and isolates, and the separators of lines and paragraphs.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{206f}' => true,
        // Characters of no width, and blank ones that count as letters.
        '\u{ad}' | '\u{180e}' | '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => true,
        '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => true,
        // Annotations and tags, which can carry a whole hidden text.
        '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}' => true,
        _ => character.is_control(),
    }
}

/// Joiners and variation selectors, which emoji, Persian and Indic text need.
fn is_modifier(character: char) -> bool {
    matches!(character, '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn what_could_steer_or_hide_is_escaped() {
        assert_eq!(visible("a\x1b[2J\r\u{9b}\x7f\tb\r\n"), "a\\u001b[2J\\u000d\\u009b\\u007f\tb\n");
        assert_eq!(visible("x\u{202e}y\u{2066}\u{200d}"), "x\\u202ey\\u2066\\u200d");
        assert_eq!(visible("é\u{200d}\u{200d}\u{200d}"), "é\u{200d}\u{200d}\\u200d");
    }

    #[test]
    fn honest_text_is_untouched() {
        let text = "می\u{200c}خواهم ❤\u{fe0f}\u{200d}🔥 re\u{301}sume\u{301} שלום";
        assert_eq!(visible(text), text);
    }

    #[test]
    fn json_keeps_its_meaning() {
        let value = serde_json::json!({"path": "a\\\u{202e}\u{e0041}\u{85}\r\n"});
        let shown = visible(&format!("{value:#}"));
        assert!(shown.is_ascii());
        assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
    }
}
