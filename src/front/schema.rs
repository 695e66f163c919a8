//! Tool definitions in each provider's shape.

use serde_json::{Value, json};

use crate::action::Definition;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    JsonSchema,
    Openai,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

pub fn render(tools: &[Definition], format: Format) -> Value {
    let render = |Definition { name, description, parameters, .. }: &Definition| {
        let plain = json!({"name": name, "description": description, "parameters": parameters});
        match format {
            Format::JsonSchema | Format::Gemini => plain,
            Format::Openai => json!({"type": "function", "function": plain}),
            // Unless told otherwise, this API tries strict mode, in which a model must fill in every argument.
            Format::OpenaiResponses => {
                json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
            }
            Format::Anthropic => json!({"name": name, "description": description, "input_schema": parameters}),
        }
    };
    tools.iter().map(render).collect()
}
