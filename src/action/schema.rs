//! A tool as a model is told of it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use super::arguments::{choices, type_of};
use crate::policy::ToolKind;

pub struct Definition {
    pub name: &'static str,
    pub kind: ToolKind,
    pub description: String,
    /// Whether it may replace or remove what was there.
    pub is_destructive: bool,
    pub reaches_network: bool,
    /// Single types and nothing referenced, which every provider takes.
    pub parameters: Value,
}

pub fn schema_of<A: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<A>().to_value()
}

/// The part of a schema that every provider understands.
pub fn portable(schema: &Value) -> Map<String, Value> {
    let mut plain = Map::new();
    plain.insert("type".into(), type_of(schema).into());
    if let Some(description) = schema["description"].as_str() {
        plain.insert("description".into(), description.replace('\n', " ").into());
    }
    if let Some(choices) = choices(schema) {
        plain.insert("enum".into(), choices.into());
    }
    if let Some(properties) = schema["properties"].as_object() {
        let properties = properties.iter().map(|(name, schema)| (name.clone(), portable(schema)));
        plain.insert("properties".into(), properties.collect());
    }
    if let Some(items) = schema.get("items") {
        plain.insert("items".into(), portable(items).into());
    }
    if let Some(required) = schema.get("required") {
        plain.insert("required".into(), required.clone());
    }
    plain
}
