//! Takes the slips of a model that have one meaning, and names the rest. An action's schema drives both.

use serde_json::{Map, Value};

use crate::types::failure::{Failure, Result};
use crate::types::json_size::check_values;
use crate::types::reply::clipped;

/// Some clients add this to every tool, to order calls. No action has a use for it.
const CLIENT_ARGUMENT: &str = "wait_for_previous";
/// For these, an empty value is an instruction, so it never gives way to another spelling's value.
const MEANT_WHEN_EMPTY: [&str; 2] = ["new", "content"];

/// Another name for an argument, and its proper one.
pub type Alias = (&'static str, &'static str);

/// What one value may be: an action's arguments, or a part of them.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub schema: &'a Value,
    pub aliases: &'a [Alias],
}

impl<'a> Signature<'a> {
    pub fn normalise(self, tool: &str, arguments: &Value) -> Result<Value> {
        let not_an_object = |other: &Value| Err(format!("the arguments must be a JSON object, not {}", shown(other)));
        let normalised = match arguments {
            Value::Null => self.object(&Map::new()),
            Value::String(text) if text.trim().is_empty() => self.object(&Map::new()),
            Value::String(text) => match parsed(text) {
                Ok(Ok(Value::Object(arguments))) => self.object(&arguments),
                Ok(Ok(other)) => not_an_object(&other),
                Ok(Err(error)) if error.is_eof() => {
                    Err(format!("the arguments were cut off ({error}); send less at a time"))
                }
                Ok(Err(error)) => Err(format!("the arguments are not valid JSON ({error})")),
                Err(too_large) => Err(format!("the text of the arguments {too_large}")),
            },
            Value::Object(arguments) => self.object(arguments),
            other => not_an_object(other),
        };
        normalised.map_err(|fault| Failure::arguments(format!("{tool}: {fault}. {}", valid_names(self.schema))))
    }

    pub fn proper_name(self, name: &str) -> Option<&'a str> {
        let name = self.aliases.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, proper)| proper);
        self.schema["properties"].as_object()?.get_key_value(name).map(|(name, _)| name.as_str())
    }

    fn part(self, schema: &'a Value) -> Self {
        Self { schema, ..self }
    }

    fn object(self, given: &Map<String, Value>) -> Result<Value, String> {
        if let Some(unknown) = given.keys().find(|name| *name != CLIENT_ARGUMENT && self.proper_name(name).is_none()) {
            return Err(unknown_argument(self.schema, &clipped(unknown, 60)));
        }
        let mut normalised = Map::new();
        for (name, property) in properties(self.schema) {
            match self.property(name, property, given)? {
                Some(value) => drop(normalised.insert(name.clone(), value)),
                None if is_required(self.schema, name) => return Err(format!("`{name}` is missing or null")),
                None => {}
            }
        }
        Ok(normalised.into())
    }

    /// The value that `given` has for `name`, under any of its spellings.
    fn property(self, name: &str, schema: &'a Value, given: &Map<String, Value>) -> Result<Option<Value>, String> {
        let spellings = || given.iter().filter(|(key, value)| !value.is_null() && self.proper_name(key) == Some(name));
        let is_optional = || !is_required(self.schema, name);
        let is_given_too = || !MEANT_WHEN_EMPTY.contains(&name) && spellings().any(|(_, value)| !is_blank(value));
        let mut first: Option<(&str, Value)> = None;
        for (spelling, value) in spellings() {
            let converted = self.part(schema).convert(value);
            if is_blank(value) && is_optional() && (converted.is_err() || is_given_too()) {
                continue;
            }
            let value = converted.map_err(|fault| format!("`{spelling}` {fault}"))?;
            if let Some((other, _)) = first.filter(|(_, kept)| *kept != value) {
                return Err(format!(
                    "`{other}` and `{spelling}` are the same argument, but they disagree; send `{name}` alone"
                ));
            }
            first = Some((spelling, value));
        }
        Ok(first.map(|(_, value)| value))
    }

    fn convert(self, value: &Value) -> Result<Value, String> {
        let schema = self.schema;
        let wrong = |expected: &str| format!("must be {expected}, not {}", shown(value));
        if let Some(choices) = choices(schema) {
            let word = value.as_str().unwrap_or_default().trim();
            let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(word));
            return chosen.map(|&choice| choice.into()).ok_or_else(|| wrong(&format!("one of {}", choices.join(", "))));
        }
        match (type_of(schema), value) {
            ("string", Value::String(_)) | ("boolean", Value::Bool(_)) => Ok(value.clone()),
            ("string", _) => Err(wrong("a string")),
            ("boolean", _) => {
                let flag = value.as_str().and_then(|text| text.trim().to_ascii_lowercase().parse::<bool>().ok());
                flag.map(Value::from).ok_or_else(|| wrong("true or false"))
            }
            ("integer", _) => match (whole_number(value), schema["minimum"].as_i64()) {
                (Some(number), Some(least)) if number < least => Err(wrong(&format!("{least} or more"))),
                (number, _) => number.map(Value::from).ok_or_else(|| wrong("a whole number")),
            },
            ("array", Value::Array(items)) => self.items(items),
            ("array", Value::String(text)) => match parsed(text)? {
                Ok(Value::Array(items)) => self.items(&items),
                _ if text.is_empty() => Ok(Value::Array(Vec::new())),
                _ if type_of(&schema["items"]) == "string" => Ok(vec![value.clone()].into()),
                _ => Err(wrong("an array")),
            },
            ("array", _) => Err(wrong("an array")),
            (_, Value::Object(fields)) => {
                self.object(fields).map_err(|fault| format!("is wrong: {fault} (an item has {})", names(schema)))
            }
            _ => Err(wrong(&format!("an object with {}", names(schema)))),
        }
    }

    fn items(self, items: &[Value]) -> Result<Value, String> {
        let each = self.part(&self.schema["items"]);
        let convert = |(index, item)| each.convert(item).map_err(|fault| format!("item {} {fault}", index + 1));
        items.iter().enumerate().map(convert).collect()
    }
}

/// What some clients send for every argument that a model left out.
fn is_blank(value: &Value) -> bool {
    value.as_f64() == Some(0.0) || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// JSON that came as a string, which the limit on a request's values has not seen yet.
fn parsed(text: &str) -> Result<serde_json::Result<Value>, String> {
    if text.trim_start().starts_with(['[', '{']) {
        check_values(text.as_bytes()).map_err(|limit| format!("is too large: {limit}; send it in smaller parts"))?;
    }
    Ok(serde_json::from_str(text))
}

/// Models that must fill in every argument send `""` for one that they do not want.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

/// The type apart from the `null` that an optional argument allows.
pub fn type_of(schema: &Value) -> &str {
    let kind = &schema["type"];
    kind.as_str().or_else(|| kind[0].as_str()).unwrap_or_default()
}

/// The words that an enum allows. Its variants must have no doc comments, which would change its schema's shape.
pub fn choices(schema: &Value) -> Option<Vec<&str>> {
    Some(schema["enum"].as_array()?.iter().filter_map(Value::as_str).collect())
}

fn unknown_argument(schema: &Value, unknown: &str) -> String {
    let closeness = |name: &str| strsim::jaro_winkler(name, &unknown.to_lowercase());
    let close = properties(schema).map(|(name, _)| name).filter(|name| closeness(name) > 0.8);
    match close.max_by(|a, b| closeness(a).total_cmp(&closeness(b))) {
        Some(name) => format!("unknown argument `{unknown}` (did you mean `{name}`?)"),
        None => format!("unknown argument `{unknown}`"),
    }
}

fn whole_number(value: &Value) -> Option<i64> {
    // Some providers send every number as a float. Past 2^63 the cast saturates, which suits counts and limits.
    let whole = |number: f64| (number.fract() == 0.0).then_some(number as i64);
    value.as_i64().or_else(|| whole(value.as_f64()?)).or_else(|| value.as_str()?.trim().parse().ok())
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|required| required.iter().any(|required| required == name))
}

fn names(schema: &Value) -> String {
    let mark = |name: &String| if is_required(schema, name) { format!("{name} (required)") } else { name.clone() };
    properties(schema).map(|(name, _)| mark(name)).collect::<Vec<_>>().join(", ")
}

fn valid_names(schema: &Value) -> String {
    match names(schema) {
        names if names.is_empty() => "It takes no arguments.".to_owned(),
        names => format!("Valid arguments: {names}."),
    }
}

fn shown(value: &Value) -> String {
    clipped(&value.to_string(), 60)
}
