//! Takes the slips of a model that have one meaning, and names the rest. An action's schema drives both.

use serde_json::{Map, Value};

use crate::types::failure::{Failure, Result};
use crate::types::reply::clipped;

const OTHER_NAMES: [(&str, &str); 9] = [
    ("file_path", "path"),
    ("old_string", "old"),
    ("old_str", "old"),
    ("oldText", "old"),
    ("new_string", "new"),
    ("new_str", "new"),
    ("newText", "new"),
    ("offset", "line"),
    ("limit", "lines"),
];

pub fn normalise(tool: &str, schema: &Value, arguments: &Value) -> Result<Value> {
    let normalised = match arguments {
        Value::Null => object(schema, &Map::new()),
        Value::String(text) if text.trim().is_empty() => object(schema, &Map::new()),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(Value::Object(arguments)) => object(schema, &arguments),
            Ok(other) => Err(format!("the arguments must be a JSON object, not {}", shown(&other))),
            Err(error) if error.is_eof() => Err(format!("the arguments were cut off ({error}); send less at a time")),
            Err(error) => Err(format!("the arguments are not valid JSON ({error})")),
        },
        Value::Object(arguments) => object(schema, arguments),
        other => Err(format!("the arguments must be a JSON object, not {}", shown(other))),
    };
    normalised.map_err(|fault| Failure::arguments(format!("{tool}: {fault}. {}", valid_names(schema))))
}

pub fn proper_name<'a>(schema: &'a Value, name: &str) -> Option<&'a str> {
    let name = OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |(_, proper)| proper);
    schema["properties"].as_object()?.get_key_value(name).map(|(name, _)| name.as_str())
}

/// The type apart from the `null` that an optional argument allows.
pub fn type_of(schema: &Value) -> &str {
    let kind = &schema["type"];
    kind.as_str().or_else(|| kind[0].as_str()).unwrap_or_default()
}

fn object(schema: &Value, given: &Map<String, Value>) -> Result<Value, String> {
    if let Some(unknown) = given.keys().find(|name| proper_name(schema, name).is_none()) {
        let closeness = |name: &str| strsim::jaro_winkler(name, &clipped(unknown, 60).to_lowercase());
        let names = properties(schema).map(|(name, _)| name).filter(|name| closeness(name) > 0.8);
        let guess = names.max_by(|a, b| closeness(a).total_cmp(&closeness(b)));
        let guess = guess.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
        return Err(format!("unknown argument `{}`{guess}", clipped(unknown, 60)));
    }
    let mut normalised = Map::new();
    for (name, property) in properties(schema) {
        let mut first: Option<(&str, Value)> = None;
        for (spelling, value) in
            given.iter().filter(|(key, value)| !value.is_null() && proper_name(schema, key) == Some(name))
        {
            let value = convert(property, value).map_err(|fault| format!("`{spelling}` {fault}"))?;
            match &first {
                Some((other, kept)) if *kept != value => {
                    return Err(format!(
                        "`{other}` and `{spelling}` are the same argument, but they disagree; send `{name}` alone"
                    ));
                }
                _ => first = Some((spelling, value)),
            }
        }
        match first {
            Some((_, value)) => drop(normalised.insert(name.clone(), value)),
            None if is_required(schema, name) => return Err(format!("`{name}` is missing or null")),
            None => {}
        }
    }
    Ok(normalised.into())
}

fn convert(schema: &Value, value: &Value) -> Result<Value, String> {
    let wrong = |expected: &str| format!("must be {expected}, not {}", shown(value));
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
        ("array", Value::Array(items)) => {
            let item =
                |(index, item)| convert(&schema["items"], item).map_err(|fault| format!("item {} {fault}", index + 1));
            items.iter().enumerate().map(item).collect()
        }
        ("array", Value::String(text)) => match serde_json::from_str(text) {
            Ok(items @ Value::Array(_)) => convert(schema, &items),
            _ if text.is_empty() => Ok(Value::Array(Vec::new())),
            _ if type_of(&schema["items"]) == "string" => Ok(vec![value.clone()].into()),
            _ => Err(wrong("an array")),
        },
        ("array", _) => Err(wrong("an array")),
        (_, Value::Object(fields)) => {
            object(schema, fields).map_err(|fault| format!("is wrong: {fault} (an item has {})", names(schema)))
        }
        _ => Err(wrong(&format!("an object with {}", names(schema)))),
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
