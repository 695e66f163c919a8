//! The result of a `tools/call`.

use serde_json::{Map, Value, json};

use crate::types::event::{Event, EventKind};

pub fn event_result(mut event: Event) -> Value {
    let (image, is_error) = (event.data.image.take(), event.kind != EventKind::Ok);
    let mut result = tool_result(if event.note.is_empty() { event.output } else { event.text() }, is_error);
    if let Some((image, content)) = image.and_then(|image| Some((image, result["content"].as_array_mut()?))) {
        content.push(json!({"type": "image", "data": image.base64, "mimeType": image.media_type}));
    }
    result
}

/// Text alone: given `structuredContent` too, some clients would show a model only that.
pub fn tool_result(text: String, is_error: bool) -> Value {
    // `json!` would copy the text.
    let content = Map::from_iter([("type".into(), "text".into()), ("text".into(), text.into())]);
    Map::from_iter([("content".into(), vec![content].into()), ("isError".into(), is_error.into())]).into()
}
