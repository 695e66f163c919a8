//! What an action must provide, and its row in the table.

use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::arguments::{Alias, Signature};
use super::context::Context;
use super::plan::Plan;
use super::schema::{Definition, portable, schema_of};
use crate::policy::{Audience, ToolKind, ToolProfile};
use crate::settings::commands::CommandSettings;
use crate::settings::features::Feature;
use crate::types::change::Operation;
use crate::types::failure::{Failure, Result};

/// The argument that continues a cut result, in every action that pages.
const CURSOR: &str = "cursor";

/// Implemented by the struct of an action's arguments.
pub trait Action: DeserializeOwned + JsonSchema {
    fn plan(self, context: &Context) -> Result<Plan>;

    /// Fits the definition to the operator's settings. `None` keeps the action from being offered.
    fn offer(definition: Definition, _: &CommandSettings) -> Option<Definition> {
        Some(definition)
    }

    /// False if this call's result may rightly differ in a replay.
    fn is_repeatable(&self) -> bool {
        true
    }
}

/// What a replay compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Nothing,
    /// The kind, the code, a command's status and the files' contents.
    Outcome,
    /// The output too.
    Output,
}

/// All that the rest of the program knows of an action.
pub struct Tool {
    pub name: &'static str,
    pub kind: ToolKind,
    /// Outside the budget, and not for `[tools]` to refuse.
    pub is_outside_budget: bool,
    /// It can be answered while an earlier request's command still runs.
    pub may_overtake: bool,
    pub audience: Audience,
    is_destructive: bool,
    aliases: &'static [&'static str],
    argument_aliases: &'static [Alias],
    key_arguments: &'static [&'static str],
    governs: Option<Operation>,
    comparison: Comparison,
    plan: fn(&Value, &Context) -> Result<Plan>,
    offer: fn(Definition, &CommandSettings) -> Option<Definition>,
    is_repeatable: fn(&Value) -> bool,
    make_schema: fn() -> Value,
    schema: OnceLock<Value>,
}

/// The parts of a row.
impl Tool {
    pub(super) fn of<A: Action>(name: &'static str, kind: ToolKind) -> Self {
        Self {
            name,
            kind,
            is_outside_budget: false,
            may_overtake: kind == ToolKind::Reads,
            audience: Audience::default(),
            is_destructive: matches!(kind, ToolKind::Changes | ToolKind::Runs),
            aliases: &[],
            argument_aliases: &[],
            key_arguments: &[],
            governs: None,
            comparison: Comparison::Outcome,
            plan: |arguments, context| parse::<A>(arguments)?.plan(context),
            offer: A::offer,
            is_repeatable: |arguments| parse::<A>(arguments).as_ref().map_or(true, A::is_repeatable),
            make_schema: schema_of::<A>,
            schema: OnceLock::new(),
        }
    }

    /// Other names that models use for it.
    pub(super) fn aliases(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    /// Other names that models use for its arguments, at any depth.
    pub(super) fn argument_aliases(mut self, aliases: &'static [Alias]) -> Self {
        self.argument_aliases = aliases;
        self
    }

    /// The arguments that a report shows beside the name.
    pub(super) fn key_arguments(mut self, names: &'static [&'static str]) -> Self {
        self.key_arguments = names;
        self
    }

    /// Its permission also binds any other change that does this.
    pub(super) fn governs(mut self, operation: Operation) -> Self {
        self.governs = Some(operation);
        self
    }

    /// A replay must give the same output.
    pub(super) fn same_output_in_replay(mut self) -> Self {
        self.comparison = Comparison::Output;
        self
    }

    /// It never replaces or removes anything.
    pub(super) fn not_destructive(mut self) -> Self {
        self.is_destructive = false;
        self
    }

    /// It is off, even for the host, until the operator turns this on.
    pub(super) fn needs(mut self, feature: Feature) -> Self {
        self.audience.feature = Some(feature);
        self
    }

    /// Only the host or a subcommand can call it. A model is never told of it, and `[tools]` has no key for it.
    pub(super) fn host_only(mut self) -> Self {
        self.audience.is_host_only = true;
        self
    }

    /// Some of its calls only read. It must refuse the others itself in a read-only session.
    pub(super) fn also_reads(mut self) -> Self {
        self.audience.also_reads = true;
        self
    }

    /// It changes no file, but does change what later calls are told, so it waits for a running command.
    pub(super) fn never_overtakes(mut self) -> Self {
        self.may_overtake = false;
        self
    }

    pub(super) fn outside_budget(mut self) -> Self {
        self.is_outside_budget = true;
        self
    }
}

impl Tool {
    pub fn answers_to(&self, name: &str) -> bool {
        [self.name].iter().chain(self.aliases).any(|known| known.eq_ignore_ascii_case(name))
    }

    pub fn profile(&self) -> ToolProfile {
        ToolProfile { name: self.name, kind: self.kind, governs: self.governs, audience: self.audience }
    }

    pub fn definition(&self, settings: &CommandSettings) -> Option<Definition> {
        let mut parameters = portable(self.signature().schema);
        let description = parameters.shift_remove("description")?.as_str()?.to_owned();
        let Self { name, kind, is_destructive, .. } = *self;
        let parameters = parameters.into();
        (self.offer)(
            Definition { name, kind, description, is_destructive, reaches_network: false, parameters },
            settings,
        )
    }

    /// The arguments under their proper names and types, in the schema's order, so equal calls compare equal.
    pub fn normalise(&self, arguments: &Value) -> Result<Value> {
        self.signature().normalise(self.name, arguments)
    }

    pub fn takes(&self, argument: &str) -> bool {
        self.signature().proper_name(argument).is_some()
    }

    // The rest take arguments that come from `normalise`.

    pub fn plan(&self, arguments: &Value, context: &Context) -> Result<Plan> {
        (self.plan)(arguments, context)
    }

    pub fn comparison(&self, arguments: &Value) -> Comparison {
        if (self.is_repeatable)(arguments) { self.comparison } else { Comparison::Nothing }
    }

    /// The values that say what a call is about.
    pub fn key_values<'a>(&self, arguments: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.key_arguments.iter().filter_map(|name| arguments.get(name))
    }

    pub fn cursor(arguments: &Value) -> Option<&str> {
        arguments[CURSOR].as_str()
    }

    pub fn with_cursor(mut arguments: Value, cursor: &str) -> Value {
        arguments[CURSOR] = cursor.into();
        arguments
    }

    /// Slips in the row or the struct that the compiler cannot see.
    #[cfg(test)]
    pub fn faults(&self) -> Vec<String> {
        let named = self.key_arguments.iter().chain(self.argument_aliases.iter().map(|(_, proper)| proper));
        let mut faults: Vec<_> = named.filter(|name| !self.takes(name)).map(|name| format!("no `{name}`")).collect();
        let is_for_models = self.kind != ToolKind::Meta && !self.audience.is_host_only;
        if is_for_models && !self.signature().schema["description"].is_string() {
            faults.push("the struct has no doc comment, so it is never offered".to_owned());
        }
        faults
    }

    fn signature(&self) -> Signature<'_> {
        Signature { schema: self.schema.get_or_init(self.make_schema), aliases: self.argument_aliases }
    }
}

fn parse<A: Action>(arguments: &Value) -> Result<A> {
    A::deserialize(arguments).map_err(|error| Failure::arguments(error.to_string()))
}
