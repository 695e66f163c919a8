//! The one table of actions. Dispatch, `help`, MCP and every provider's schema come from it.

use std::sync::OnceLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::{
    Action, Context, Plan, arguments, command, delete, diff, list, meta, r#move, patch, read, search, undo, write,
};
use crate::policy::Nature::{self, Changes, Looks, Meta, Runs};
use crate::policy::{Permission, Policy};
use crate::settings::commands::{CommandSettings, SandboxMode, TEST};
use crate::types::failure::{Failure, Result};

pub static TOOLS: [Tool; 14] = [
    Tool::of::<read::Read>("read", Looks),
    Tool::of::<list::List>("list", Looks),
    Tool::of::<search::Search>("search", Looks),
    Tool::of::<patch::Patch>("patch", Changes),
    Tool::of::<write::Write>("write", Changes),
    Tool::of::<r#move::Move>("move", Changes),
    Tool::of::<delete::Delete>("delete", Changes),
    Tool::of::<diff::Diff>("diff", Looks),
    Tool::of::<undo::Undo>("undo", Changes),
    Tool::of::<command::Test>("test", Runs),
    Tool::of::<command::Run>("run", Runs),
    Tool::of::<meta::Help>("help", Meta),
    Tool::of::<meta::Pwd>("pwd", Meta),
    Tool::of::<meta::Quit>("quit", Meta),
];

const NICKNAMES: [(&str, &str); 3] = [("ls", "list"), ("grep", "search"), ("edit", "patch")];

pub struct Tool {
    pub name: &'static str,
    pub nature: Nature,
    plan: fn(&Value, &Context) -> Result<Plan>,
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
}

impl Tool {
    const fn of<A: Action>(name: &'static str, nature: Nature) -> Self {
        Self { name, nature, plan: plan::<A>, make_schema: schema::<A>, schema: OnceLock::new() }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        let nickname = NICKNAMES.iter().find(|(nickname, _)| nickname.eq_ignore_ascii_case(name));
        let name = nickname.map_or(name, |(_, name)| name);
        TOOLS.iter().find(|tool| tool.name.eq_ignore_ascii_case(name))
    }

    pub fn natures() -> impl Iterator<Item = (&'static str, Nature)> {
        TOOLS.iter().map(|tool| (tool.name, tool.nature))
    }

    /// The arguments under their proper names and types, in the schema's order, so equal calls compare equal.
    pub fn normalise(&self, arguments: &Value) -> Result<Value> {
        arguments::normalise(self.name, self.schema(), arguments)
    }

    pub fn takes(&self, argument: &str) -> bool {
        arguments::proper_name(self.schema(), argument).is_some()
    }

    /// `arguments` come from `normalise`.
    pub fn plan(&self, arguments: &Value, context: &Context) -> Result<Plan> {
        (self.plan)(arguments, context)
    }

    fn schema(&self) -> &Value {
        self.schema.get_or_init(self.make_schema)
    }
}

/// A tool as a model is told of it.
pub struct Definition {
    pub name: &'static str,
    pub nature: Nature,
    pub description: String,
    pub reaches_network: bool,
    /// Single types and nothing referenced, which every provider takes.
    pub parameters: Value,
}

/// The tools that can do something here: allowed by policy, and in the case of `run`, with a command to name.
pub fn definitions(policy: &Policy, settings: &CommandSettings) -> Vec<Definition> {
    let runnable = settings.commands.iter().filter(|(_, command)| command.permission != Permission::Deny);
    let (test, others): (Vec<_>, Vec<_>) = runnable.map(|(name, _)| name).partition(|name| *name == TEST);
    let define = |tool: &Tool| {
        let mut parameters = portable(tool.schema());
        let description = parameters.as_object_mut()?.shift_remove("description")?.as_str()?.to_owned();
        let commands = if tool.name == TEST { &test } else { &others };
        if tool.nature == Runs && commands.is_empty() {
            return None;
        }
        if let Some(command) = parameters["properties"].get_mut("command") {
            command["enum"] = json!(commands);
        }
        let is_unconfined = settings.sandbox.mode == SandboxMode::None;
        let reaches_network =
            tool.nature == Runs && (is_unconfined || commands.iter().any(|name| settings.commands[*name].network));
        Some(Definition { name: tool.name, nature: tool.nature, description, reaches_network, parameters })
    };
    policy.offered().filter_map(Tool::named).filter_map(define).collect()
}

fn plan<A: Action>(arguments: &Value, context: &Context) -> Result<Plan> {
    A::deserialize(arguments).map_err(|error| Failure::arguments(error.to_string()))?.plan(context)
}

fn schema<A: Action>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<A>().to_value()
}

fn portable(schema: &Value) -> Value {
    let mut plain = Map::new();
    plain.insert("type".into(), arguments::type_of(schema).into());
    if let Some(description) = schema["description"].as_str() {
        plain.insert("description".into(), description.replace('\n', " ").into());
    }
    if let Some(properties) = schema["properties"].as_object() {
        plain.insert(
            "properties".into(),
            properties.iter().map(|(name, schema)| (name.clone(), portable(schema))).collect(),
        );
    }
    plain.extend(schema.get("items").map(|items| ("items".into(), portable(items))));
    plain.extend(schema.get("required").map(|required| ("required".into(), required.clone())));
    plain.into()
}
