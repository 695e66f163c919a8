//! Writes JSON as serde_json does, but without a branch at each escape. Source text is full of those, and they would
//! be the largest cost of a read.

use std::sync::LazyLock;

use serde_json::Value;

const CHUNK_BYTES: usize = 256;
/// `\u001f` is the longest spelling, and a whole word is quickest to copy.
const SLOT_BYTES: usize = 8;

/// How each byte is spelled in a string, and the length of that.
static SPELLINGS: LazyLock<[([u8; SLOT_BYTES], u8); 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let (byte, mut slot) = (byte as u8, [0; SLOT_BYTES]);
        let quoted = Value::String(char::from(byte).into()).to_string();
        let spelling = if byte.is_ascii() { &quoted.as_bytes()[1..quoted.len() - 1] } else { &[byte] };
        slot[..spelling.len()].copy_from_slice(spelling);
        (slot, spelling.len() as u8)
    })
});

pub fn encode(value: &Value, to: &mut Vec<u8>) {
    match value {
        Value::String(text) if text.len() > CHUNK_BYTES => encode_text(text, to),
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                to.push(if index == 0 { b'[' } else { b',' });
                encode(item, to);
            }
            to.push(b']');
        }
        Value::Object(fields) if !fields.is_empty() => {
            for (index, (key, item)) in fields.iter().enumerate() {
                to.push(if index == 0 { b'{' } else { b',' });
                serde_json::to_writer(&mut *to, key).expect("a Vec takes any bytes");
                to.push(b':');
                encode(item, to);
            }
            to.push(b'}');
        }
        other => serde_json::to_writer(to, other).expect("a Vec takes any bytes"),
    }
}

fn encode_text(text: &str, to: &mut Vec<u8>) {
    let (spellings, mut spelled) = (&*SPELLINGS, [0; CHUNK_BYTES * SLOT_BYTES]);
    to.push(b'"');
    for chunk in text.as_bytes().chunks(CHUNK_BYTES) {
        let mut end = 0;
        for &byte in chunk {
            let (slot, length) = &spellings[usize::from(byte)];
            spelled[end..end + SLOT_BYTES].copy_from_slice(slot);
            end += usize::from(*length);
        }
        to.extend_from_slice(&spelled[..end]);
    }
    to.push(b'"');
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_bytes_are_those_of_serde_json() {
        let every: String = ('\0'..'\u{900}').chain(['𝄞']).collect();
        let value = json!({"a\"": [every, "\u{1f}".repeat(999), "", [], {}, null], "b": {"c": 1.5, "d": true}});
        let mut encoded = Vec::new();
        encode(&value, &mut encoded);
        assert_eq!(String::from_utf8(encoded).unwrap(), value.to_string());
    }
}
